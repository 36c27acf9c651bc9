import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { compileGrok } from '../../src/formats/grok/index.ts'
import { STANDARD_PATTERNS } from '../../src/formats/grok/library/index.ts'
import { padded, ranging } from '../../src/formats/grok/library/notation.ts'
import { fieldsOf, pipeline } from './support.ts'

function matcher(name) {
  const { run } = pipeline([{ id: 'grok', conf: { pattern: `^%{${name}:all}$` } }])
  return (text) => run(text)[0].get('all') === text
}

test.each([
  ['WORD', ['a_1'], ['a-b']],
  ['QS', ['"a \\" b"', "''", '`x`'], ['"a\\"', '"a\'']],
  ['LOGLEVEL', ['warn', 'Warning', 'CRIT', 'INF'], ['wARN', 'loud']],
  ['POSINT', ['10'], ['0', '01', '-1']],
  ['NUMBER', ['7', '-1.50', '+.5'], ['1.', '.', '1.2.3', '1e3']],
  ['BASE16NUM', ['0x1F', '-ff'], ['0x', 'g']],
  ['BASE16FLOAT', ['0x1F.8', 'a'], ['1.2.3']],
  ['UUID', ['123e4567-e89b-12d3-a456-426614174000'], ['123e4567-e89b-12d3-a456']],
  ['MAC', ['00:1a:2B:3c:4d:5e', '00-1a-2b-3c-4d-5e', '001a.2b3c.4d5e'], ['00:1a-2b:3c:4d:5e']],
  ['IPV4', ['0.9.199.255', '010.0.0.1'], ['1.2.3.256', '1.2.3']],
  ['IPV6', ['::', '1::', '::ffff:10.0.0.1', 'fe80::1%eth0'], ['1:2:3', '1::2::3', ':1']],
  ['HOSTNAME', ['a', 'web-1.example.org.'], ['-a', 'a..b', 'a'.repeat(64)]],
  ['HOSTPORT', ['web:80', '10.0.0.1:8088'], ['web']],
  ['EMAILADDRESS', ['a.b+c@example.org'], ['.a@example.org', 'a@']],
  ['URI', ['https://ann:pw@example.org:8443/a;b?c[]=d', 'file:///etc'], ['example.org/a']],
  ['URN', ['urn:isbn:0451450523'], ['urn:-a:b']],
  ['PATH', ['/var/log/a.log', '/srv/résumé', 'C:\\Program Files\\a', '\\\\host\\share'], ['a/b']],
  ['TTY', ['/dev/pts/3', '/dev/tty1'], ['/dev/null']],
  ['MONTH', ['Jan', 'september', 'Okt', 'März'], ['Janu', 'JAN']],
  ['TIME', ['0:00:00', '23:59:60,5'], ['24:00:00', '10:60:00']],
  ['DATE', ['12/31/2024', '31.12.24'], ['13/13/2024', '00/01/2024']],
  ['TIMESTAMP_ISO8601', ['2024-05-01T12:30:45.1+02:00', '2024-05-01 12:30Z'], ['2024-05-01']],
  ['DATESTAMP_RFC822', ['Wed May 1 2024 12:30:45 PDT'], ['Wed May 1 2024 12:30:45 XYZ']],
  ['DATESTAMP_RFC2822', ['Wed, 01 May 2024 12:30:45 +0200'], ['Wed, 01 May 2024']],
  ['DATESTAMP_OTHER', ['Wed May 01 12:30:45 UTC 2024'], ['Wed May 01 12:30:45 2024']],
  ['DATESTAMP_EVENTLOG', ['20240501123045'], ['2024-05-01']],
  ['HTTPDUSER', ['ann', '""', 'CORP\\ann', 'arn:aws:iam::1:user/a@b.co'], ['a b']],
  ['SYSLOG5424SD', ['[a b="c"][d]', '[a b="c[0]"]'], ['[a']],
  ['JAVACLASS', ['org.shop.Cart$Item'], ['org.1shop']],
])('%s takes %p and not %p', (name, taken, refused) => {
  expect([...taken, ...refused].filter(matcher(name))).toEqual(taken)
})

test('every pattern compiles', () => {
  for (const name of STANDARD_PATTERNS.keys()) compileGrok(`%{${name}}`)
})

test('any address is an IP', () => {
  const addresses = fc.oneof(fc.ipV4(), fc.ipV6())
  fc.assert(fc.property(addresses, matcher('IP')), { seed: 1, numRuns: 500 })
})

test.each([
  [1, 12],
  [1, 31],
  [0, 23],
  [0, 60],
  [0, 255],
])('the numbers from %d to %d are those and no others', (least, most) => {
  const width = String(most).length
  const [fixed, free] = [padded, ranging].map((make) => new RegExp(`^${make(least, most)}$`))
  for (let number = 0; number < 1100; number++) {
    const spellings = [String(number), String(number).padStart(width, '0')]
    const results = [free.test(spellings[0]), free.test(spellings[1]), fixed.test(spellings[1])]
    expect(results).toEqual(Array(3).fill(number >= least && number <= most))
  }
})

const SYSLOG = { timestamp: 'May  1 12:30:45', logsource: 'web', pid: '42' }
const REQUEST = { verb: 'GET', httpversion: '1.1' }

test.each([
  [
    'SYSLOGLINE',
    'May  1 12:30:45 <4.6> web postfix/smtpd[42]: lost it',
    { ...SYSLOG, facility: '4', priority: '6', program: 'postfix/smtpd', message: 'lost it' },
  ],
  [
    'CRONLOG',
    'May  1 12:30:45 web CRON[42]: (root) CMD (tidy up)',
    { ...SYSLOG, program: 'CRON', user: 'root', action: 'CMD', message: 'tidy up' },
  ],
  [
    'SYSLOGPAMSESSION',
    'May  1 12:30:45 web su[42]: pam_unix(su:session): session opened for user ann by bob',
    {
      ...SYSLOG,
      program: 'su',
      message: 'pam_unix(su:session): session opened for user ann by bob',
      pam_module: 'pam_unix',
      pam_caller: 'su:session',
      pam_session_state: 'opened',
      username: 'ann',
      pam_by: 'bob',
    },
  ],
  [
    'SYSLOG5424LINE',
    '<14>1 2024-05-01T12:30:45Z web shop - ID7 [a@1 b="\\]"][c@1] paid',
    {
      syslog5424_pri: '14',
      syslog5424_ver: '1',
      syslog5424_ts: '2024-05-01T12:30:45Z',
      syslog5424_host: 'web',
      syslog5424_app: 'shop',
      syslog5424_msgid: 'ID7',
      syslog5424_sd: '[a@1 b="\\]"][c@1]',
      syslog5424_msg: 'paid',
    },
  ],
  [
    'CISCO_TAGGED_SYSLOG',
    '<166>May  1 2024 12:30:45 edge : %ASA-6-302013: Built',
    {
      syslog_pri: '166',
      timestamp: 'May  1 2024 12:30:45',
      sysloghost: 'edge',
      ciscotag: 'ASA-6-302013',
    },
  ],
  [
    'COMMONAPACHELOG',
    '::1 - a@b.org [01/May/2024:12:30:45 +0000] "\\x16" 400 -',
    {
      clientip: '::1',
      ident: '-',
      auth: 'a@b.org',
      timestamp: '01/May/2024:12:30:45 +0000',
      rawrequest: '\\x16',
      response: '400',
    },
  ],
  [
    'HTTPD_ERRORLOG',
    '[Wed May 01 12:30:45 2024] [error] [client 10.0.0.1] No file',
    {
      timestamp: 'Wed May 01 12:30:45 2024',
      loglevel: 'error',
      clientip: '10.0.0.1',
      message: 'No file',
    },
  ],
  [
    'HTTPD_ERRORLOG',
    '[Wed May 01 12:30:45.5 2024] [proxy:warn] [pid 7:tid 9] (111)Refused: [client 10.0.0.1:501] AH00957: down',
    {
      timestamp: 'Wed May 01 12:30:45.5 2024',
      module: 'proxy',
      loglevel: 'warn',
      pid: '7',
      tid: '9',
      proxy_errorcode: '111',
      proxy_message: 'Refused',
      clientip: '10.0.0.1',
      clientport: '501',
      errorcode: 'AH00957',
      message: 'down',
    },
  ],
  [
    'S3_ACCESS_LOG',
    'ab12 photos [01/May/2024:12:30:45 +0000] 10.0.0.1 ann R1 REST.GET.OBJECT a.png "GET /a.png HTTP/1.1" 200 - 5 6 7 - "-" "curl" -',
    {
      ...REQUEST,
      owner: 'ab12',
      bucket: 'photos',
      timestamp: '01/May/2024:12:30:45 +0000',
      clientip: '10.0.0.1',
      requester: 'ann',
      request_id: 'R1',
      operation: 'REST.GET.OBJECT',
      key: 'a.png',
      request: '/a.png',
      response: 200,
      bytes: 5,
      object_size: 6,
      request_time_ms: 7,
      referrer: '"-"',
      agent: '"curl"',
    },
  ],
  [
    'ELB_ACCESS_LOG',
    '2024-05-01T12:30:45.1Z front 10.0.0.1:501 10.0.0.2:80 0.1 0.2 0.3 200 201 0 29 "GET http://shop:80/a?b HTTP/1.1"',
    {
      ...REQUEST,
      timestamp: '2024-05-01T12:30:45.1Z',
      elb: 'front',
      clientip: '10.0.0.1',
      clientport: 501,
      backendip: '10.0.0.2',
      backendport: 80,
      request_processing_time: 0.1,
      backend_processing_time: 0.2,
      response_processing_time: 0.3,
      response: 200,
      backend_response: 201,
      received_bytes: 0,
      bytes: 29,
      request: 'http://shop:80/a?b',
      proto: 'http',
      urihost: 'shop:80',
      port: '80',
      path: '/a',
      params: '?b',
    },
  ],
  [
    'JAVASTACKTRACEPART',
    '\tat org.shop.Cart.<init>(Cart.java:12)',
    { class: 'org.shop.Cart', method: '<init>', file: 'Cart.java', line: '12' },
  ],
  [
    'CATALINALOG',
    'May 1, 2024 2:30:45 PM org.shop.Cart add',
    { timestamp: 'May 1, 2024 2:30:45 PM', class: 'org.shop.Cart', logmessage: 'add' },
  ],
  [
    'TOMCATLOG',
    '2024-05-01 12:30:45,123 -0700 | ERROR | org.shop.Cart - is full',
    {
      timestamp: '2024-05-01 12:30:45,123 -0700',
      level: 'ERROR',
      class: 'org.shop.Cart',
      logmessage: 'is full',
    },
  ],
])('%s reads %p', (name, line, fields) => {
  expect(fieldsOf('grok', { pattern: `%{${name}}` }, line)).toEqual(fields)
})

test.each([
  [
    'HAPROXYHTTP',
    'May  1 12:30:45 lb haproxy[7]: 10.0.0.1:501 [01/May/2024:12:30:45.123] web shop/s1 1/0/2/3/+6 200 +512 - - ---- 4/3/2/1/0 0/0 {shop.example} "GET /a?b HTTP/1.1"',
    {
      client_port: '501',
      server_name: 's1',
      time_duration: '+6',
      captured_request_headers: 'shop.example',
      http_request: '/a?b',
    },
  ],
  [
    'HAPROXYTCP',
    'May  1 12:30:45 lb haproxy[7]: 10.0.0.1:501 [01/May/2024:12:30:45.123] db pool/s1 0/1/5007 212 -- 0/0/0/0/3 0/0',
    { haproxy_month: 'May', bytes_read: '212', retries: '3' },
  ],
  [
    'SQUID3',
    '1714566645.123     19 10.0.0.1 TCP_MISS/200 512 GET http://shop/a - HIER_DIRECT/10.0.0.2 text/html',
    { duration: '19', status_code: '200', server: '10.0.0.2' },
  ],
  [
    'REDISMONLOG',
    '1714566645.123456 [0 10.0.0.1:501] "get" "a"',
    { command: 'get', params: '"a"' },
  ],
  ['REDISLOG', '[7] 01 May 12:30:45 * Ready', { pid: '7', timestamp: '01 May 12:30:45' }],
  [
    'MONGO3_LOG',
    '2024-05-01T12:30:45.123+0000 I NETWORK  [conn1] end',
    { component: 'NETWORK', context: 'conn1', message: 'end' },
  ],
  [
    'RUBY_LOGGER',
    'I, [2024-05-01T12:30:45.123456 #42]  INFO -- shop: up',
    { loglevel: 'INFO', progname: 'shop' },
  ],
  [
    'ELB_ACCESS_LOG',
    '2024-05-01T12:30:45.1Z front 10.0.0.1:501 - -1 -1 -1 408 - 9 0 "PUT http://shop:80/a HTTP/1.1"',
    { response: 408, received_bytes: 9 },
  ],
  [
    'COMBINEDAPACHELOG',
    '10.0.0.1 - "" [01/May/2024:12:30:45 +0000] "GET /a HTTP/1.1" 401 38 "-" "curl/8"',
    { auth: '""', response: '401' },
  ],
  [
    'BIND9',
    '01-May-2024 12:30:45.123 queries: info: client @0x7f 10.0.0.1#501 (a.org): view lan: query: a.org IN A +E (10.0.0.2)',
    { clientip: '10.0.0.1', query: 'a.org', querytype: 'A +E', dns: '10.0.0.2' },
  ],
  ['POSTGRESQL', '2024-05-01 12:30:45 UTC ann 6632.2a 42', { user_id: 'ann', pid: '42' }],
  [
    'EXIM',
    '2024-05-01 12:30:45 1s2abc-00000001Xyz-0Abc <= a@b.org H=(pc) [10.0.0.1]:501 P=esmtp X="a b" S=812 for c@d.org',
    {
      remote_heloname: 'pc',
      remote_port: '501',
      exim_msg_size: '812',
      exim_recipient_email: 'c@d.org',
    },
  ],
  [
    'CLOUDFRONT_ACCESS_LOG',
    '2024-05-01 12:30:45 FRA2-C1 9 10.0.0.1 GET a.net / 200 - curl - - Hit x= a.org https 7 0.5 - TLSv1.3 AES Hit HTTP/2.0'.replaceAll(
      ' ',
      '\t',
    ),
    {
      x_edge_location: 'FRA2-C1',
      sc_status: 200,
      time_taken: 0.5,
      x_edge_response_result_type: 'Hit',
    },
  ],
  [
    'RT_FLOW1',
    'RT_FLOW_SESSION_CLOSE: TCP FIN: 10.0.0.1/501->10.0.0.2/80 junos-http 10.0.0.3/9->10.0.0.2/80 r1 None 6 web lan wan 77 3(120) 2(80) 5 UNKNOWN',
    { 'close-reason': 'TCP FIN', 'nat-src-ip': '10.0.0.3', 'to-zone': 'wan', received: '80' },
  ],
  [
    'RT_FLOW3',
    'RT_FLOW_SESSION_DENY: session denied 10.0.0.1/501->10.0.0.2/23 junos-telnet 6(0) no lan wan UNKNOWN',
    { 'dst-port': '23', 'policy-name': 'no', 'to-zone': 'wan' },
  ],
  [
    'NETSCREENSESSIONLOG',
    'May  1 12:30:45 fw fw: NetScreen device_id=fw [Root]traffic: start_time="2024-05-01 12:30:40" duration=5 policy_id=1 service=http proto=6 src zone=lan dst zone=wan action=Permit sent=1 rcvd=2 src=10.0.0.1 dst=10.0.0.2 src_port=501 dst_port=80 src-xlated ip=10.0.0.3 port=9 dst-xlated ip=10.0.0.2 port=80 session_id=77 reason=Close - AGE OUT',
    { dst_zone: 'wan', src_xlated_port: '9', reason: 'Close - AGE OUT' },
  ],
  ['CISCOFW105009', '(Primary) Testing on interface dmz Passed', { interface_name: 'dmz' }],
  [
    'CISCOFW106006_106007_106010',
    'Deny inbound UDP from 10.0.0.1/501 to 10.0.0.2/53 on interface wan',
    { action: 'Deny', direction: 'inbound', dst_port: '53', interface: 'wan' },
  ],
  [
    'CISCOFW106023',
    'Deny icmp src wan:2001:db8::1 dst lan:web(CORP\\ann) (type 8, code 0) by access-group "in" [0x1, 0x0]',
    {
      src_ip: '2001:db8::1',
      dst_ip: 'web',
      dst_fwuser: 'CORP\\ann',
      icmp_type: '8',
      policy_id: 'in',
    },
  ],
  [
    'CISCOFW106100_2_3',
    "access-list in denied tcp for user 'ann' wan/10.0.0.1(501) -> lan/10.0.0.2(22) hit-cnt 4 300-second interval [0x1, 0x0]",
    { src_fwuser: 'ann', dst_interface: 'lan', hit_count: '4', interval: '300-second interval' },
  ],
  [
    'CISCOFW302013_302014_302015_302016',
    'Built outbound TCP connection 7 for wan:10.0.0.2/443 (10.0.0.2/443) to lan:10.0.0.1/501 (10.0.0.3/9) (ann)',
    { connection_id: '7', src_interface: 'wan', dst_mapped_ip: '10.0.0.3', user: 'ann' },
  ],
  [
    'CISCOFW302013_302014_302015_302016',
    'Teardown TCP connection 7 for wan:10.0.0.2/443 to lan:10.0.0.1/501 duration 26:00:01 bytes 812 TCP Reset-O',
    { duration: '26:00:01', bytes: '812', reason: 'TCP Reset-O' },
  ],
  [
    'CISCOFW305011',
    'Built dynamic TCP translation from lan:10.0.0.1/501 to wan:10.0.0.3/9',
    { xlate_type: 'dynamic', src_port: '501', src_xlated_interface: 'wan', src_xlated_port: '9' },
  ],
  [
    'CISCOFW713172',
    'Group = hq, IP = 10.0.0.1, Automatic NAT Detection Status:  Remote end is NOT behind a NAT device  This  end  IS  behind a NAT device',
    { group: 'hq', is_remote_natted: 'is NOT', is_local_natted: 'IS' },
  ],
])('%s finds fields in %p', (name, line, fields) => {
  expect(fieldsOf('grok', { pattern: `%{${name}}` }, line)).toMatchObject(fields)
})
