import {
  bracketed,
  columns,
  either,
  maybe,
  orDash,
  type Patterns,
  spaced,
  template,
  use,
} from './notation.ts'

const MESSAGE = use('GREEDYDATA', 'message')
const slashed = (...parts: string[]) => parts.join('/')
const counts = (...fields: string[]) => columns('INT', ...fields)
/** A total has a `+` before it if the line was written before the end. */
const total = (field: string) => use('NOTSPACE', field)

const ACCEPTED = spaced(
  `${use('IP', 'client_ip')}:${use('INT', 'client_port')}`,
  bracketed(use('HAPROXYDATE', 'accept_date')),
  use('NOTSPACE', 'frontend_name'),
  slashed(...columns('NOTSPACE', 'backend_name', 'server_name')),
)
const LOAD = spaced(
  use('NOTSPACE', 'termination_state'),
  slashed(...counts('actconn', 'feconn', 'beconn', 'srvconn'), total('retries')),
  slashed(...counts('srv_queue', 'backend_queue')),
)
const SYSLOG_HEADER = spaced(
  either(use('SYSLOGTIMESTAMP', 'syslog_timestamp'), use('TIMESTAMP_ISO8601', 'timestamp8601')),
  use('IPORHOST', 'syslog_server'),
  `${use('SYSLOGPROG')}:`,
)
const REQUEST = [
  `${use('WORD', 'http_verb')} `,
  maybe(use('URIPROTO', 'http_proto'), '://'),
  maybe(use('USER', 'http_user'), maybe(':[^@]*'), '@'),
  maybe(use('URIHOST', 'http_host')),
  maybe(use('URIPATHPARAM', 'http_request')),
  maybe(' HTTP/', use('NUMBER', 'http_version')),
].join('')
const headers = (of: string) => maybe('\\{', use(`HAPROXYCAPTURED${of}HEADERS`), '\\} ?')

/** HAProxy's configuration manual, sections 8.2.2 and 8.2.3. */
const HAPROXY: Patterns = {
  HAPROXYTIME: ['HOUR', 'MINUTE', 'SECOND']
    .map((name) => use(name, `haproxy_${name.toLowerCase()}`))
    .join(':'),
  HAPROXYDATE: [
    slashed(
      ...['MONTHDAY', 'MONTH', 'YEAR'].map((name) => use(name, `haproxy_${name.toLowerCase()}`)),
    ),
    `:${use('HAPROXYTIME', 'haproxy_time')}\\.${use('INT', 'haproxy_milliseconds')}`,
  ].join(''),
  HAPROXYCAPTUREDREQUESTHEADERS: use('DATA', 'captured_request_headers'),
  HAPROXYCAPTUREDRESPONSEHEADERS: use('DATA', 'captured_response_headers'),
  HAPROXYHTTPBASE: spaced(
    ACCEPTED,
    slashed(
      ...counts('time_request', 'time_queue', 'time_backend_connect', 'time_backend_response'),
      total('time_duration'),
    ),
    use('INT', 'http_status_code'),
    total('bytes_read'),
    ...columns('NOTSPACE', 'captured_request_cookie', 'captured_response_cookie'),
    LOAD,
    // A long line is cut short.
    `${headers('REQUEST')}${headers('RESPONSE')}"${maybe(either('<BADREQ>', REQUEST))}"?`,
  ),
  HAPROXYHTTP: spaced(SYSLOG_HEADER, use('HAPROXYHTTPBASE')),
  HAPROXYTCP: spaced(
    SYSLOG_HEADER,
    ACCEPTED,
    slashed(...counts('time_queue', 'time_backend_connect'), total('time_duration')),
    total('bytes_read'),
    LOAD,
  ),
}

const OTHERS: Patterns = {
  // Squid's native format.
  SQUID3: [
    ...columns('NUMBER', 'timestamp', 'duration'),
    use('IP', 'client_address'),
    slashed(use('WORD', 'cache_result'), use('NONNEGINT', 'status_code')),
    use('NUMBER', 'bytes'),
    use('WORD', 'request_method'),
    ...columns('NOTSPACE', 'url', 'user'),
    slashed(use('WORD', 'hierarchy_code'), orDash(use('IPORHOST', 'server'))),
    use('NOTSPACE', 'content_type'),
  ].join('\\s+'),

  // 01-May-2024 12:30:45.123 queries: info: client @0x7f 10.0.0.1#501 (a.org): query: a.org IN A + (10.0.0.2)
  BIND9_TIMESTAMP: `${['MONTHDAY', 'MONTH', 'YEAR'].map((name) => use(name)).join('-')} ${use('TIME')}`,
  BIND9: spaced(
    template`<timestamp:BIND9_TIMESTAMP> queries: <loglevel:LOGLEVEL>: client${maybe(' @\\w+')}`,
    template`<clientip:IP>#<clientport> (${use('DATA')}):${maybe(' view \\S+:')}`,
    template`query: <query> IN <querytype> (<dns:IP>)`,
  ),

  // With the prefix `%t %u %c %p`.
  POSTGRESQL: template`<timestamp:DATESTAMP> ${use('TZ')} <user_id> <connection_id:GREEDYDATA> <pid:POSINT>`,

  // 1339518083.107412 [0 127.0.0.1:60866] "keys" "*"
  REDISMONLOG: spaced(
    use('NUMBER', 'timestamp'),
    bracketed(`${use('INT', 'database')} ${use('IP', 'client')}:${use('NUMBER', 'port')}`),
    `"${use('WORD', 'command')}" ?${use('GREEDYDATA', 'params')}`,
  ),
  REDISTIMESTAMP: spaced(use('MONTHDAY'), use('MONTH'), use('TIME')),
  REDISLOG: spaced(bracketed(use('POSINT', 'pid')), use('REDISTIMESTAMP', 'timestamp'), '\\* '),

  // 2024-05-01T12:30:45.123+0000 I NETWORK  [conn1] end connection
  MONGO3_SEVERITY: '\\w',
  MONGO3_COMPONENT: orDash(use('WORD')),
  MONGO3_LOG: spaced(
    use('TIMESTAMP_ISO8601', 'timestamp'),
    use('MONGO3_SEVERITY', 'severity'),
    `${use('MONGO3_COMPONENT', 'component')} *${maybe(bracketed(use('DATA', 'context')))}`,
    MESSAGE,
  ),

  // I, [2024-05-01T12:30:45.123456 #42]  INFO -- shop: started
  RUBY_LOGLEVEL: either('DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL'),
  RUBY_LOGGER: [
    `[DIWEF], ${bracketed(`${use('TIMESTAMP_ISO8601', 'timestamp')} #${use('POSINT', 'pid')}`)}`,
    ` *${use('RUBY_LOGLEVEL', 'loglevel')} -- +${use('DATA', 'progname')}: ${MESSAGE}`,
  ].join(''),
}

export const SERVERS: Patterns = { ...HAPROXY, ...OTHERS }
