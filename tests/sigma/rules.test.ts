import { describe, expect, test } from 'bun:test'
import { eventOf, inEachFormat, rulesOf, SYSMON } from './support.ts'

const rule = (detection, rest = '') => `title: T\n${rest}\ndetection: ${detection}`
const selecting = (selection, rest) => rule(`{s: ${selection}, condition: s}`, rest)
const titles = (set, input) => set.match(eventOf(input)).map(({ rule }) => rule.alert.title)

function matcher(yaml, options) {
  const set = rulesOf(yaml, options)
  expect(set.problems).toEqual([])
  return (input) => titles(set, input).length > 0
}

const base64 = (text, encoding) => Buffer.from(text, encoding).toString('base64')

describe('values and modifiers', () => {
  test.each([
    ['a: Ärger', ['äRGER', ['x', 'ärger']], ['ärgerlich', undefined]],
    ['a: 4688', [4688, '4688'], [46880]],
    ['a: 0x17', ['0X17'], [23]],
    ['a: true', [true, 'True'], [false]],
    ["a: 'x*z'", ['xz', 'x\ny z'], ['xzy']],
    ["a: 'x?z'", ['xyz', 'x😀z'], ['xz', 'xyyz']],
    [String.raw`a: 'x\*\?'`, ['x*?'], ['xyz']],
    [String.raw`a: 'c:\dir\\*'`, ['c:\\dir\\f'], ['c:\\dirf']],
    [String.raw`a: '\\\\x\\\*'`, ['\\\\x\\*'], ['\\x\\*', '\\\\x\\y']],
    ["a: ''", [''], [null, undefined, ' ']],
    ['a: null', [null, undefined], ['', 0]],
    ['a|exists: true', ['', null], [undefined]],
    ['a|exists: false', [undefined], [null]],
    ['a|startswith: [ab, cd]', ['abx', 'CDx'], ['xab']],
    ['a|endswith: ab', ['xAB'], ['abx']],
    ['a|contains|all: [ab, c]', ['c ab'], ['ab', 'c']],
    ['a|contains|cased: Ab', ['xAb'], ['xab']],
    ['a|hour: 13', ['5/21/2024 1:00:00 PM', '21/May/2024:13:00:00 +0200', 1716296400000000], ['x']],
    ['a|gte: 0x1F', [31, '32'], [30]],
    ['a|neq: [x, y]', ['z'], ['x', 'Y']],
    ["a|contains|windash: ' -e x-y'", ['p /e x-y', 'p \u2015E x-y'], ['p -e x/y']],
    ["a|windash: '-a -b -c*'", ['/a \u2013b \u2014cd'], ['+a -b -c']],
    [String.raw`a|re: 'b\d+$'`, ['ab12'], ['aB12', 'b1x']],
    ["a|re: '(?i)^ab'", ['ABc'], ['cab']],
    ["a|re|i|m|s: '^a.b$'", ['x\nA\nb\ny'], ['ab']],
    ['a|base64: héllo', [base64('héllo')], ['héllo']],
    [
      'a|base64offset|contains: /bin/sh',
      ['', 'x', 'xy'].map((start) => base64(`${start}/bin/sh -c`)),
      [base64('/bin/zsh')],
    ],
    ['a|wide|base64offset|contains: ping', [base64('x ping y', 'utf16le')], [base64('x ping y')]],
    ['a|utf16be|base64: cmd', ['AGMAbQBk'], ['YwBtAGQA']],
    ['a|utf16|base64: cmd', ['//5jAG0AZAA='], ['YwBtAGQA']],
    ['a|gt: 5, a|lte: 10', [10, '6'], [5, 11, 'seven', undefined]],
    ['a|gte: 5, a|lt: 10', [5], [10]],
    ["a|cidr: [10.0.0.0/8, 'fe80::/10']", ['10.2.3.4', 'fe80:0:0:0:1:2:3:4'], ['11.0.0.1', '-']],
    [
      'a|minute: 4, a|hour: 3, a|day: 2',
      ['2026-01-02T03:04:05+09:00', 1767323045],
      ['2026-01-02 03:05:05'],
    ],
    ['a|week: 53, a|month: 1, a|year|gte: 2027', ['2027-01-03'], ['2027-01-04', 'never']],
    ['a|fieldref: b', ['Other'], ['b', undefined]],
    ['a|fieldref|neq: b', ['b'], ['other']],
    ["a|expand: '%admins%@x'", ['root@x', 'adm_1@x'], ['%admins%@x']],
    ["a: '%admins%'", ['%admins%'], ['root']],
    ['a.b: 1', [{ b: 1 }, [{ b: 2 }, { b: 1 }]], [{ b: 2 }]],
  ])('%s', (entries, hits, misses) => {
    const matches = matcher(selecting(`{${entries}}`), {
      placeholders: { admins: ['root', 'adm_*'] },
    })
    expect([...hits, ...misses].filter((a) => matches({ a, b: 'other' }))).toEqual(hits)
  })
})

describe('keywords', () => {
  test('are found in any value, however it is written, but not in names', () => {
    const matches = matcher(selecting(String.raw`['evil::cmd', '\tools&more\x.dll']`))
    const forms = (Note) => inEachFormat(5, SYSMON, { Note }).map(([, form]) => form)
    const hits = [
      ...forms('an EVIL::cmd'),
      ...forms('c:\\tools&more\\x.dll'),
      'a line, evil::cmd',
      '{"a":"\\u0065vil::cmd"}',
      forms('Xvil::cmd')[0].replace('Xvil', '&#101;vil'),
    ]
    expect(hits.filter((each) => !matches(each))).toEqual([])
    expect([...forms('evil:cmd'), { 'evil::cmd': 1 }].filter(matches)).toEqual([])
  })

  test('are found in a field beside the text', () => {
    const event = eventOf('a line')
    event.setCopy('note', 'evil::cmd')
    expect(rulesOf(selecting("['evil::cmd']")).match(event)).toHaveLength(1)
  })

  test('are all needed under |all', () => {
    const matches = matcher(selecting("{'|all': [one, two]}"))
    expect([{ a: 'one', b: 'two' }, 'two one', 'one'].map(matches)).toEqual([true, true, false])
  })
})

test.each([
  ['s1 or s2 and _s3', (a, b, c) => a || (b && c)],
  ['not s1 and s2', (a, b) => !a && b],
  ['s1 or not (s2 or _s3)', (a, b, c) => a || !(b || c)],
  ['1 of them', (a, b) => a || b],
  ['all of them', (a, b) => a && b],
  ['all of *s* or not 1 of s*', (a, b, c) => (a && b && c) || !(a || b)],
  ['[s1, _s3]', (a, _, c) => a || c],
])('the condition %s', (condition, expected) => {
  const matches = matcher(
    rule(`{s1: {a: true}, s2: [{b: true}, {z: 1}], _s3: {c: true}, condition: ${condition}}`),
  )
  for (let bits = 0; bits < 8; bits++) {
    const [a, b, c] = [1, 2, 4].map((bit) => (bits & bit) > 0)
    expect(matches({ a, b, c })).toBe(expected(a, b, c))
  }
})

test('a filter adds its condition to the rules that it names', () => {
  const set = rulesOf(
    'title: F\nfilter: {rules: [one], selection: {user|startswith: adm_}, condition: not selection}\n---\n' +
      ['one', 'two']
        .map((name) => `{title: ${name}, name: ${name}, detection: {s: {a: 1}, condition: s}}`)
        .join('\n---\n'),
  )
  expect(['adm_al', 'al'].map((user) => titles(set, { a: 1, user }))).toEqual([
    ['two'],
    ['one', 'two'],
  ])
})

test.each([
  ['title: [', /not valid YAML/],
  ['# empty', /no rule/],
  ['title: T', /no detection/],
  [selecting('{a|nope: 1}'), /"nope" is not a modifier/],
  [selecting('{a|constructor: 1}'), /"constructor" is not a modifier/],
  [selecting("{a|re: '('}"), /^a\|re: /],
  [selecting('{a|cidr: x}'), /not a CIDR range/],
  [selecting('{a|gt: x}'), /not a number/],
  [selecting("{a|expand: '%x%'}"), /%x% has no values/],
  [rule('{s: {a: 1}, condition: s and t}'), /"t" in place of the name of a selection/],
  [rule('{s: {a: 1}, condition: s | count() > 5}'), /write a correlation/],
  [rule(`{s: {a: 1}, condition: ${'not '.repeat(200)}s}`), /nests at most/],
  ['title: F\nfilter: {rules: [gone], s: {a: 1}, condition: not s}', /gone/],
  [
    'title: C\nname: c\ncorrelation: {type: temporal, rules: [c], timespan: 1m}',
    /needs the rule c/,
  ],
  ['title: C\ncorrelation: {type: event_count, rules: [c], timespan: 1m}', /needs a bound/],
])('what cannot run is listed with its reason: %#', (yaml, reason) => {
  expect(rulesOf(yaml).problems.map((each) => each.reason)).toEqual([expect.stringMatching(reason)])
})

test.each([
  ['a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['CR', (text) => text.replaceAll('\n', '\r')],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16, big-endian', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['empty documents', (text) => `---\n${text}\n---\n`],
])('a file may be saved with %s', (_, save) => {
  expect(matcher(save(selecting('{a: Ärger}')))({ a: 'ärger' })).toBe(true)
})

describe('log sources', () => {
  const set = rulesOf(
    [
      [
        'process',
        'product: windows, category: process_creation',
        String.raw`Image|endswith: '\a&b.exe', ParentProcessId: 16, User: 'D\al', IntegrityLevel: High`,
      ],
      ['added', 'product: windows, category: registry_add', 'TargetObject: key'],
      ['deleted', 'product: windows, category: registry_delete', 'TargetObject: key'],
      ['script', 'product: windows, category: ps_script', 'ScriptBlockText|contains: iex'],
      [
        'system',
        'product: windows, service: system',
        'Provider_Name: System, EventRecordID: 7, NewValue: 1',
      ],
      [
        'aws',
        'product: aws, service: cloudtrail',
        'eventName: StopLogging, userIdentity.type: Root',
      ],
      ['okta', 'product: okta, service: okta', 'eventType: user.account.lock'],
      ['web', 'category: webserver', 'cs-method: PUT'],
    ]
      .map(
        ([title, source, entries]) =>
          `{title: ${title}, logsource: {${source}}, detection: {s: {${entries}}, condition: s}}`,
      )
      .join('\n---\n'),
    {
      logSources: [
        {
          category: 'webserver',
          matches: (event) => event.get('app') === 'shop',
          fields: { 'cs-method': 'request.verb' },
        },
      ],
    },
  )
  const process = {
    Image: 'C:\\a&b.exe',
    ParentProcessId: '16',
    User: 'D\\al',
    IntegrityLevel: 'High',
  }
  const audit = {
    NewProcessName: 'C:\\a&b.exe',
    ProcessId: '0x10',
    SubjectDomainName: 'D',
    SubjectUserName: 'al',
    MandatoryLabel: 'S-1-16-12288',
  }

  test.each([
    [1, SYSMON, process, ['process']],
    [5, SYSMON, process, []],
    [1, 'Application', process, []],
    [4688, 'Security', audit, ['process']],
    [12, SYSMON, { EventType: 'CreateKey', TargetObject: 'key' }, ['added']],
    [12, SYSMON, { EventType: 'DeleteValue', TargetObject: 'key' }, ['deleted']],
    [4104, 'Microsoft-Windows-PowerShell/Operational', { ScriptBlockText: 'IEX <x>' }, ['script']],
    [7, 'System', { 'New Value': 1 }, ['system']],
  ])('event %d of %s is known in each format', (id, channel, data, expected) => {
    // The second time, XML is read by the layout that the first has taught.
    for (const [format, form] of [1, 2].flatMap(() => inEachFormat(id, channel, data))) {
      expect([format, titles(set, form)]).toEqual([format, expected])
    }
  })

  test.each(['message', 'log'])('XML may stand in %s', (key) => {
    const [[, xml]] = inEachFormat(1, SYSMON, process)
    expect(titles(set, { [key]: xml })).toEqual(['process'])
    expect(set.reads(eventOf({ [key]: xml }))[0].fields).toContain(key)
  })

  const lowered = { image: 'C:\\\\a&b.exe', parentProcessId: '16', user: 'D\\\\al' }
  const entries = Object.entries(process)
  const header = { EventID: 1, Channel: SYSMON }
  const wazuh = {
    win: {
      system: { eventID: '1', channel: SYSMON },
      eventdata: { ...lowered, integrityLevel: 'High' },
    },
  }
  const inserts = [['CommandLine', 'x\nImage: fake'], ...entries]
  const elements = entries.map(([name, value]) => ({ '@Name': name, '#text': value }))
  test.each([
    ['Vector', { event_id: 1, channel: SYSMON, event_data: process }],
    [
      'OpenTelemetry',
      {
        event_id: { id: 1 },
        channel: SYSMON,
        event_data: { data: entries.map((entry) => Object.fromEntries([entry])) },
      },
    ],
    ['Wazuh', wazuh],
    ["Wazuh's alerts", { data: wazuh }],
    [
      'EvtxECmd',
      { EventId: 1, Channel: SYSMON, Payload: JSON.stringify({ EventData: { Data: elements } }) },
    ],
    [
      'Fluent Bit',
      {
        ...header,
        Message: ['Process Create:', ...inserts.map((entry) => entry.join(': '))].join('\r\n'),
        StringInserts: inserts.map(([, value]) => value),
      },
    ],
    [
      "Fluent Bit's 4688",
      {
        EventID: 4688,
        Channel: 'Security',
        StringInserts: [
          '',
          'al',
          'D',
          '',
          '',
          'C:\\a&b.exe',
          '',
          '0x10',
          ...Array(6).fill(''),
          'S-1-16-12288',
        ],
      },
    ],
    ["Fluent Bit's XML", { System: inEachFormat(1, SYSMON, process)[0][1], Message: '' }],
    ['Azure', { properties: { RawXml: inEachFormat(1, SYSMON, process)[0][1] } }],
    ['syslog', `<14>May  1 10:00:00 pc1 app: ${JSON.stringify({ ...header, ...process })}`],
    ['a line of a file', { message: JSON.stringify({ ...header, ...process }) }],
  ])('a process is known from %s', (_, input) => {
    expect(titles(set, input)).toEqual(['process'])
  })

  const okta = { eventType: 'user.account.lock', actor: {} }
  const trail = {
    eventSource: 'cloudtrail.amazonaws.com',
    eventName: 'StopLogging',
    userIdentity: { type: 'Root' },
  }
  test.each([
    [trail, ['aws']],
    [{ Records: [{ ...trail, eventName: 'Other' }, trail] }, ['aws']],
    [{ detail: trail }, ['aws']],
    [{ log: JSON.stringify(trail) }, ['aws']],
    [{ logEvents: [{ message: 'x' }, { message: JSON.stringify(trail) }] }, ['aws']],
    [{ eventType: 'com.okta.event_hook', data: { events: [okta] } }, ['okta']],
    [JSON.stringify([okta]), ['okta']],
    [{ eventType: 'user.account.lock', actor: {} }, ['okta']],
    [{ app: 'shop', request: { verb: 'put' } }, ['web']],
    [{ app: 'blog', request: { verb: 'put' } }, []],
  ])('%j', (input, expected) => {
    expect(titles(set, input)).toEqual(expected)
  })
})

test.each([
  ['title: T\ndetection:\n  s:\n    a: *.exe\n  condition: s', 'Put *.exe in single quotes'],
  [selecting(String.raw`{a: "C:\Windows"}`), 'with backslashes in single quotes'],
  [selecting('{a: 1, a: 2}'), 'give it a list'],
  [selecting('{a: 1}', 'logsource: {catgory: dns}'), '"category"'],
  ['{title: C, correlation: {type: temporal, rules: a, timespan: 1m, group_by: u}}', '"group-by"'],
])('a slip in %j is named with its remedy', (yaml, remedy) => {
  expect(rulesOf(yaml).problems[0].reason).toContain(remedy)
})

test('a rule file saved as ANSI keeps its accents', () => {
  expect(matcher(Buffer.from(selecting('{a: Ärger}'), 'latin1'))({ a: 'ärger' })).toBe(true)
})

test.each([
  'logsource: {definition: Needs auditing, description: A note}',
  'correlation: Compare with the logon before it',
])('a rule with the note %j runs', (note) => {
  expect(matcher(selecting('{a: 1}', note))({ a: 1 })).toBe(true)
})

test('a logsource may list several categories', () => {
  const source = 'logsource: {product: windows, category: [ps_module, ps_script]}'
  const matches = matcher(selecting('{a: 1}', source))
  const Channel = 'Microsoft-Windows-PowerShell/Operational'
  const ids = [4103, 4104, 4105].filter((EventID) => matches({ EventID, Channel, a: 1 }))
  expect(ids).toEqual([4103, 4104])
})

describe('data that a shipper does not name', () => {
  const holds = (source, fields) =>
    matcher(selecting(JSON.stringify(fields), `logsource: {product: windows, ${source}}`))
  const classic = (id, channel, message, provider = 'App') =>
    `01/02/2026 03:04:05 AM\r\nLogName=${channel}\r\nEventCode=${id}\r\nSourceName=${provider}\r\nMessage=${message}`
  const LOGON =
    'Logged on.\r\n\r\nSubject:\r\n\tSecurity ID:\t\tNULL SID\r\n\tAccount Name:\t\tpc$\r\n\r\nLogon Type:\t\t10\r\n\r\n' +
    'New Logon:\r\n\tAccount Name:\t\tzoë\r\n\tSource Network Address:\t::1\r\n\r\nAn explanation.'

  test.each([
    [
      4624,
      'Security',
      LOGON,
      'service: security',
      {
        SubjectUserSid: 'S-1-0-0',
        SubjectUserName: 'pc$',
        TargetUserName: 'zoë',
        LogonType: 10,
        IpAddress: '::1',
      },
    ],
    [
      4103,
      'Microsoft-Windows-PowerShell/Operational',
      'Invoked\r\nContext:\r\n  Host Name = X',
      'category: ps_module',
      { 'Payload|re': '^Invoked\\s*$', 'ContextInfo|contains': 'Host Name = X' },
    ],
  ])('is read from the message of event %d', (EventID, Channel, Message, source, fields) => {
    const forms = [
      classic(EventID, Channel, Message),
      { EventID, Channel, Message, StringInserts: [] },
    ]
    expect(forms.map(holds(source, fields))).toEqual([true, true])
  })

  test.each([
    [
      classic(
        4688,
        'Security',
        'New.\r\r\nCreator Subject:\r\r\n\tAccount Name:\tal\r\r\nProcess Information:\r\r\n\tNew Process Name:\tC:\\a.exe\r\r\n\tProcess Command Line:\ta\n\nb\r\r\n\r\r\nToken Elevation Type indicates more.',
      ),
      'category: process_creation',
      { Image: 'C:\\a.exe', CommandLine: 'a\n\nb', User: 'al' },
    ],
    [
      classic(
        4688,
        'Security',
        'New.\r\n\tProcess Command Line:\ta\r\n\r\nType 1 is a full token.',
      ),
      'category: process_creation',
      { CommandLine: 'a' },
    ],
    [
      classic(1, SYSMON, 'Process Create:\r\nImage: C:\\a.exe\r\nCommandLine: a\nImage: fake'),
      'category: process_creation',
      { Image: 'C:\\a.exe' },
    ],
    [
      classic(
        4104,
        'Microsoft-Windows-PowerShell/Operational',
        'Creating (1 of 1):\r\niex $a\r\n\r\nScriptBlock ID: 1',
      ),
      'category: ps_script',
      { ScriptBlockText: 'iex $a' },
    ],
    [
      classic(
        7045,
        'System',
        'Installed.\r\n\r\nService File Name:  a.sys',
        'Microsoft-Windows-Service Control Manager',
      ),
      'service: system',
      { Provider_Name: 'Service Control Manager', ImagePath: 'a.sys' },
    ],
    [
      { EventID: 400, Channel: 'Windows PowerShell', Message: 'HostName=X' },
      'category: ps_classic_start',
      { 'Data|contains': 'HostName=X' },
    ],
    [
      {
        winlog: { event_id: 13, channel: SYSMON },
        user: { domain: 'D', name: 'al' },
        network: { direction: 'egress' },
        process: { hash: { md5: 'ab' }, pe: { imphash: 'cd' } },
        registry: { data: { type: 'SZ_DWORD', strings: ['26'] } },
      },
      'category: registry_set',
      {
        User: 'D\\al',
        Initiated: true,
        Hashes: 'MD5=AB,IMPHASH=CD',
        Details: 'DWORD (0x0000001a)',
      },
    ],
  ])('is found in form %#', (input, source, fields) => {
    expect(holds(source, fields)(input)).toBe(true)
  })
})

test('a rule of another taxonomy runs only where that is mapped', () => {
  const yaml = (taxonomy) =>
    selecting('{Image: a}', `taxonomy: ${taxonomy}\nlogsource: {product: windows}`)
  const event = { EventID: 1, Channel: SYSMON, Image: 'a' }
  expect(matcher(yaml('sigma'))(event)).toBe(true)
  expect(matcher(yaml('ecs'))(event)).toBe(false)
  expect(rulesOf(yaml('ecs')).unmapped()).toHaveLength(1)
  const logSources = [{ taxonomy: 'ecs', product: 'windows', matches: () => true }]
  expect(matcher(yaml('ecs'), { logSources })(event)).toBe(true)
})
