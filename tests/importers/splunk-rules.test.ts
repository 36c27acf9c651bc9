import { describe, expect, test } from 'bun:test'
import { encodeText } from '../../src/core/bytes.ts'
import { Event } from '../../src/event/event.ts'
import { Metadata } from '../../src/event/metadata.ts'
import { parseObject } from '../../src/formats/json/object.ts'
import { addOn } from './splunk-support.ts'

/** The one event of `text`, less what the breaker gave it. */
async function fieldsOf(props, transforms, text, files) {
  const { run, report } = await addOn(`[app]\n${props}`, transforms, files)
  expect(report).toEqual([])
  const [{ _raw, _time, sourcetype, cribl_breaker, ...fields }, ...more] = run(text)
  expect(more).toEqual([])
  return _raw === text ? fields : { _raw, ...fields }
}

describe('stanzas', () => {
  test.each(['TRANSFORMS', 'REPORT'])(
    '%s under [source::...] applies to every event',
    async (key) => {
      const { run } = await addOn(
        `[source::...]\n${key}-realm = realm`,
        String.raw`[realm]
REGEX = realm\s\[([^\]]+)\]
FORMAT = realm::$1`,
      )
      expect(run('login to realm [demo]', {})).toMatchObject([{ realm: 'demo' }])
    },
  )

  test('source beats host, sourcetype and default; then priority, then ASCII order', async () => {
    const stanzas = [
      'default',
      '(?::){0}a*',
      'app',
      'host::web*',
      'source::...z...',
      'source::...a...',
    ]
    const { run } =
      await addOn(`${stanzas.map((name) => `[${name}]\nEVAL-by = "${name}"`).join('\n')}
[source::az]
EVAL-by = "literal"
[source::/top/*]
priority = 5
EVAL-by = "priority"`)
    const winner = (metadata) => run('x', metadata)[0].by
    expect(winner({ sourcetype: 'b' })).toBe('default')
    expect(winner({ sourcetype: 'ab' })).toBe('(?::){0}a*')
    expect(winner({ sourcetype: 'app' })).toBe('app')
    expect(winner({ sourcetype: 'app', host: 'WEB1' })).toBe('host::web*')
    expect(winner({ host: 'web1', source: 'z' })).toBe('source::...z...')
    expect(winner({ source: 'za' })).toBe('source::...a...')
    expect(winner({ source: 'az' })).toBe('literal')
    expect(winner({ source: '/top/a' })).toBe('priority')
    expect(winner({ source: '/top/deeper/a' })).toBe('source::...a...')
  })

  test('classes of different stanzas interleave, and match the event as it came', async () => {
    const { run } = await addOn(
      '[app]\nSEDCMD-a = s/$/a/\nSEDCMD-c = s/$/c/\nTRANSFORMS-a = move\n[host::one]\nSEDCMD-B = s/$/B/\nSEDCMD-b = s/$/b/\nTRANSFORMS-b = mark',
      '[move]\nINGEST_EVAL = host="two"\n[mark]\nINGEST_EVAL = seen=host',
    )
    expect(run('-', { sourcetype: 'app', host: 'one' })).toMatchObject([
      { _raw: '-Babc', seen: 'two' },
    ])
  })

  test('local wins key by key, and a blank value switches a key off', async () => {
    const local = '\ufeff# note\r\n[app]\r\nEVAL-b = 2 + \\\r\n 2\r\nEVAL-c =\r\n'
    const props = 'EVAL-a = 1\nEVAL-b = 1\n[default]\nEVAL-c = 1'
    expect(await fieldsOf(props, '', 'x', { 'local/props.conf': local })).toEqual({ a: 1, b: 4 })
  })

  test('a new sourcetype selects search-time rules only; rename swaps them', async () => {
    const { run } = await addOn(
      '[app]\nTRANSFORMS = retype\nEVAL-a = 1\n[new]\nSEDCMD-x = s/x/y/\nrename = final\nEVAL-b = 1\n[final]\nEVAL-c = 1\n[source::*.log]\nsourcetype = app',
      '[retype]\nREGEX = x\nDEST_KEY = MetaData:Sourcetype\nFORMAT = sourcetype::new',
    )
    const [event] = run('x', { source: 'a.log' })
    expect(event).toMatchObject({ _raw: 'x', sourcetype: 'final', _sourcetype: 'new', c: 1 })
    expect([event.a, event.b]).toEqual([undefined, undefined])
  })

  test('a built-in sourcetype that the add-on extends keeps its fields', async () => {
    const { run } = await addOn('[access_combined]\nEVAL-ok = if(status < 400, 1, 0)')
    const line =
      '10.0.0.1 - me [10/Oct/2020:13:55:36 -0700] "GET /a/b/c.gif?q=1 HTTP/1.1" 200 23 "http://x.example/p" "curl 8"'
    expect(run(line, { sourcetype: 'access_combined' })).toMatchObject([
      {
        _time: 1602363336,
        clientip: '10.0.0.1',
        user: 'me',
        method: 'GET',
        uri_path: '/a/b/c.gif',
        root: 'a',
        file: 'c.gif',
        uri_query: 'q=1',
        version: 'HTTP/1.1',
        referer_domain: 'http://x.example',
        useragent: 'curl 8',
        ok: 1,
      },
    ])
  })

  test('other sourcetypes stay untouched', async () => {
    const { run } = await addOn('[app]\nEVAL-a = 1')
    expect(Object.keys(run('k=v', { sourcetype: 'other' })[0])).not.toContain('k')
  })
})

describe('index time', () => {
  test.each([
    [String.raw`s/\d/#/`, 'a# 2 3/'],
    [String.raw`s/(\d)/<\1>/g y/a</A[/`, 'A[1> [2> [3>/'],
    [String.raw`s/\d/$&/2`, 'a1 $& 3/'],
    [String.raw`s/\//\\/ s|a\K\d|_|`, 'a_ 2 3\\'],
  ])('SEDCMD %s', async (script, _raw) => {
    expect(await fieldsOf(`SEDCMD-x = ${script}`, '', 'a1 2 3/')).toEqual({ _raw })
  })

  test('drop all, then keep some', async () => {
    const { run } = await addOn(
      '[app]\nSHOULD_LINEMERGE = 0\nTRANSFORMS-x = send_to_nullqueue, keep',
      '[keep]\nREGEX = sshd\nDEST_KEY = queue\nFORMAT = indexQueue',
    )
    expect(run('cron\nsshd\nntp').map((event) => event._raw)).toEqual(['sshd'])
  })

  test.each([
    ['REGEX = on (\\w+)\nDEST_KEY = MetaData:Host\nFORMAT = host::$1.lan', { host: 'web.lan' }],
    [
      'SOURCE_KEY = MetaData:Sourcetype\nREGEX = ^sourcetype::(.+)\nDEST_KEY = _MetaData:Index\nFORMAT = i_$1',
      { index: 'i_app' },
    ],
    ['REGEX = (\\d)\nDEST_KEY = _raw\nFORMAT = $1 $2 $0', { _raw: '1 $2 1 2 on web' }],
    [
      'REGEX = web\nLOOKAHEAD = 5\nDEST_KEY = _MetaData:Index\nFORMAT = a\nDEFAULT_VALUE = b',
      { index: 'b' },
    ],
    ['REGEX = (\\d)\nWRITE_META = true\nREPEAT_MATCH = true', { rule: ['1', '2'] }],
    ['REGEX = (\\d) (\\d)\nDEST_KEY = _meta\nFORMAT = $0 pair::"$1 and $2"', { pair: '1 and 2' }],
    [
      'INGEST_EVAL = a=5, a=a+2, b=1, b:=b+1, c=1, c:=null(), n[int]=2.7, index="x"',
      { a: [5, 7], b: 2, n: 2, index: 'x' },
    ],
    [
      'INGEST_EVAL = v=split("a,b", ","), first=v, all=mvjoin($mv:v$, "")',
      { v: ['a', 'b'], first: 'a', all: 'ab' },
    ],
  ])('%p', async (transform, expected) => {
    expect(await fieldsOf('TRANSFORMS-x = rule', `[rule]\n${transform}`, '1 2 on web')).toEqual(
      expected,
    )
  })

  test('rewriting _raw keeps the end of a long event', async () => {
    const transform = '[rule]\nREGEX = ^pin=\\d+(.*)\nDEST_KEY = _raw\nFORMAT = pin=$1'
    const rest = ' word'.repeat(1000)
    expect(
      (await fieldsOf('KV_MODE = none\nTRANSFORMS = rule', transform, `pin=1${rest}`))._raw,
    ).toBe(`pin=${rest}`)
  })

  test('INGEST_EVAL sets the time and the queue; STOP_PROCESSING_IF skips later rules', async () => {
    const { run } = await addOn(
      '[app]\nSHOULD_LINEMERGE = 0\nRULESET-a = late\nTRANSFORMS-z = early',
      `[early]
INGEST_EVAL = _time=1.5, queue=if(_raw=="drop", "nullQueue", queue)
STOP_PROCESSING_IF = _raw == "stop"
[late]
INGEST_EVAL = _raw=_raw."!"`,
    )
    expect(run('drop\nstop\ngo')).toMatchObject([{ _raw: 'stop', _time: 1.5 }, { _raw: 'go!' }])
  })

  test('CLONE_SOURCETYPE sends a copy through the rules of its own sourcetype', async () => {
    const { run } = await addOn(
      '[app]\nSHOULD_LINEMERGE = 0\nTRANSFORMS = copy, later\n[public]\nSEDCMD = s/\\d/#/g\nEVAL-safe = 1',
      '[copy]\nREGEX = pin\nCLONE_SOURCETYPE = public\n[later]\nINGEST_EVAL = own=1',
    )
    expect(
      run('pin 12\nother').map(({ _raw, sourcetype, own, safe }) => [_raw, sourcetype, own, safe]),
    ).toEqual([
      ['pin 12', 'app', 1, undefined],
      ['pin ##', 'public', undefined, 1],
      ['other', 'app', 1, undefined],
    ])
  })
})

describe('search time', () => {
  test('EXTRACT, REPORT, KV_MODE, FIELDALIAS, EVAL and LOOKUP run in that order', async () => {
    const props = `LOOKUP-a = sizes size OUTPUT label
EVAL-size = copy * 2
EVAL-blind = size
FIELDALIAS-a = n AS copy
REPORT-a = rule
EXTRACT-b = (?<n>\\d) in word
EXTRACT-a = (?<word>x\\d)`
    const transforms = '[rule]\nREGEX = n=(?<n>\\d) (?<k>\\w)\n[sizes]\nfilename = sizes.csv'
    const files = { 'lookups/sizes.csv': 'size,label\n6,six' }
    const expected = { word: 'x3', n: '3', k: 'k', copy: '3', size: 6, label: 'six' }
    expect(await fieldsOf(props, transforms, 'x3 n=9 k=8', files)).toEqual(expected)
  })

  test.each([
    ['REGEX = (\\S+):(\\S*)\nFORMAT = $1::$2', '1a.b:x c: d:y d:z', { a_b: 'x', d: 'y' }],
    [
      'REGEX = (?<_KEY_1>\\S+):(?<_VAL_1>\\S*)\nMV_ADD = 1\nCLEAN_KEYS = 0\nKEEP_EMPTY_VALS = 1',
      'a.b: d:y d:z',
      { 'a.b': '', d: ['y', 'z'] },
    ],
    ['REGEX = (a)|(b)\nFORMAT = x::$1 y::$2 z::"two words"', 'b', { y: 'b', z: 'two words' }],
    [
      'REGEX = [[ipv4:src_]] [[qstring:said]] [[int:n]]',
      '10.0.0.1:80 "hi" 0x1f',
      { src_ip: '10.0.0.1', src_port: '80', said: 'hi', n: '0x1f' },
    ],
    [
      'DELIMS = ","\nFIELDS = a, b, "c d", e',
      String.raw`1,,"x,""y""","C:\"`,
      { a: '1', c_d: 'x,"y"', e: 'C:\\' },
    ],
    ['DELIMS = "|\\t", "=:"', 'a=1|| b:"x|y"\tc=d=e|lone', { a: '1', b: 'x|y', c: 'd=e' }],
    [
      'REGEX = [[float:f]] [[uri]]',
      '.5 /a/b.c?d',
      {
        f: '.5',
        uri: '/a/b.c?d',
        uri_path: '/a/b.c',
        uri_root: '/a/',
        uri_file: 'b.c',
        uri_query: 'd',
      },
    ],
    ['DELIMS = " "', 'a 1  b 2', { a: '1', b: '2' }],
  ])('REPORT %p', async (transform, text, expected) => {
    expect(await fieldsOf('KV_MODE = none\nREPORT = rule', `[rule]\n${transform}`, text)).toEqual(
      expected,
    )
  })

  test.each([
    [
      'auto',
      'IN= a=1, b=" x y " c-d=2;e=/p?q=1&r=2 a=3',
      { a: '1', b: 'x y', c_d: '2', e: '/p?q=1&r=2' },
    ],
    ['auto_escaped', String.raw`a="say \"hi\""`, { a: 'say "hi"' }],
    ['auto', '{"a":{"b":[1.10,null]}}', { 'a.b{}': ['1.10', 'null'] }],
    ['auto\nAUTO_KV_JSON = false', '{"a":1}', {}],
    [
      'json',
      '{"index":"x","_time":1,"__queue":2,"constructor":3',
      { extracted_index: 'x', extracted__time: '1', extracted___queue: '2', constructor: '3' },
    ],
    [
      'xml',
      '<?xml?><a n="1"><b>x &amp; y</b><b><![CDATA[<z>]]></b><c/></a>',
      { 'a{@n}': '1', 'a.b': ['x & y', '<z>'] },
    ],
    ['none', 'a=1', {}],
  ])('KV_MODE = %p', async (mode, text, expected) => {
    expect(await fieldsOf(`KV_MODE = ${mode}`, '', text)).toEqual(expected)
  })

  test('AS overwrites or removes, and ASNEW keeps', async () => {
    const props =
      'FIELDALIAS-a = a AS b, gone as c a ASNEW d "a" ASNEW "e f" gone ASNEW a\nFIELDALIAS-w = x_* AS *_y'
    const expected = { a: '1', b: '1', d: '4', 'e f': '1', x_z: '5', z_y: '5' }
    expect(await fieldsOf(props, '', 'a=1 b=2 c=3 d=4 x_z=5')).toEqual(expected)
  })

  test.each([
    ['table key', '', 'key=a', { value: ['1', '2'], note: 'first' }],
    ['table key AS k OUTPUT value AS v', 'max_matches = 1', 'k=a v=old', { v: '1' }],
    ['table key OUTPUT value', '', 'key=A value=old', {}],
    ['table key OUTPUT value', '', 'value=old', { value: 'old' }],
    ['table key OUTPUTNEW value, note', '', 'key=a value=old', { value: 'old', note: 'first' }],
    ['table key OUTPUT value', 'min_matches = 1\ndefault_match = none', 'key=z', { value: 'none' }],
    [
      'table key OUTPUT value',
      'match_type = WILDCARD(key)\ncase_sensitive_match = false',
      'key=BCD',
      { value: '3' },
    ],
    [
      'table key note OUTPUT value',
      'match_type = CIDR(key)',
      'key=10.1.1.1 note=net',
      { note: 'net', value: '4' },
    ],
    ['t.csv key OUTPUT note', '', 'key=a', { note: 'first' }],
  ])('LOOKUP %p with %p on %p', async (lookup, options, text, expected) => {
    const files = { 'lookups/t.csv': 'key,value,note\na,1,first\na,2,\nb*,3,\n10.0.0.0/8,4,net\n' }
    const transforms = `[table]\nfilename = t.csv\n${options}`
    const { key, k, ...fields } = await fieldsOf(`LOOKUP-x = ${lookup}`, transforms, text, files)
    expect(fields).toEqual(expected)
  })

  test('lookup() reads a table of the add-on', async () => {
    const props =
      'EVAL-n = json_extract(lookup("table", json_object("key", _raw), json_array("n")), "n")'
    expect(
      await fieldsOf(props, '[table]\nfilename = t.csv', 'a', { 'lookups/t.csv': 'key,n\na,one' }),
    ).toEqual({ n: 'one' })
  })

  test('search-time rules never edit a JSON event', async () => {
    const { take } = await addOn(
      '[app]\nEVAL-level = upper(level)\nFIELDALIAS-a = gone AS id user.name AS who',
    )
    const _raw = '{"level": "info", "id": 1.10, "user": {"name": "é"}}'
    const event = Event.fromJson(
      parseObject(encodeText(_raw)),
      undefined,
      new Metadata({ sourcetype: 'app' }),
    )
    expect(take([event])).toMatchObject([{ _raw, level: 'INFO', who: 'é' }])
  })
})

test('an extracted value has no white space around it, and is absent if it has nothing else', async () => {
  const props = 'EXTRACT-a = user:(?<user>[^;]*);note:(?<note>[^;]*)'
  expect(await fieldsOf(props, '', 'user:\t ann lee ;note: ;')).toEqual({ user: 'ann lee' })
})

test('Windows events in text get the breaking and the fields that Splunk builds in', async () => {
  const { run, report } = await addOn('[WinEventLog:Security]\nFIELDALIAS-a = Account_Name AS user')
  const message = [
    'A password was reset.\r\n',
    'Subject:\r\n\tAccount Name:\t\tann',
    'Target:\r\n\tAccount Name:\t\tbo b',
    '\tLast Set:\t6/1/2025 1:00:00 PM',
    'path=C:',
  ].join('\r\n')
  const text = `06/15/2025 09:30:00 AM\r\nEventCode=4724\r\nKeywords=Audit Success\r\nMessage=${message}\r\n`
  const name = 'WinEventLog:Security'
  const events = run(text + text, { sourcetype: name, source: name })
  expect([report, events.length]).toEqual([[], 2])
  const { _raw, sourcetype, source, cribl_breaker, ...fields } = events[1]
  expect(fields).toEqual({
    _time: Date.parse('2025-06-15T09:30:00Z') / 1000,
    EventCode: '4724',
    Keywords: 'Audit Success',
    Message: message,
    Account_Name: ['ann', 'bo b'],
    Last_Set: '6/1/2025 1:00:00 PM',
    user: ['ann', 'bo b'],
  })
  const other = await addOn('[app]\nEVAL-a = 1')
  expect(other.run(text, { source: name })[0].EventCode).toBeUndefined()
})

describe('KV_MODE = multi', () => {
  test('makes an event of each row, before aliases; other events pass', async () => {
    const props = '[app]\nKV_MODE = multi\nFIELDALIAS-a = PID AS pid\nEXTRACT-a = (?<first>\\w+)'
    const { run } = await addOn(props)
    const names = '  PID  USER  COMMAND'
    expect(run(`${names}\n    1  root  init -x\n${names}\n   20  ann`)).toMatchObject([
      { _raw: '    1  root  init -x', first: 'PID', pid: '1', USER: 'root', COMMAND: 'init -x' },
      { _raw: '   20  ann', first: 'PID', pid: '20', USER: 'ann' },
    ])
    expect(run('no table')).toMatchObject([{ _raw: 'no table', first: 'no' }])
  })

  test('follows multikv.conf, where a cell may be empty', async () => {
    const tokens = '_tokenize_, -1, "\t", 0'
    const { run, report } = await addOn(
      '[app]\nKV_MODE = multi_tabs\n[b]\nKV_MODE = multi:chop',
      '',
      {
        'default/multikv.conf': `[tabs]\nheader.tokens = ${tokens}\n[chop]\nheader.tokens = _chop_, 0, 4`,
      },
    )
    const [row] = run('a.b\tgap\tc\nx y\t\t3')
    expect([row['a.b'], row.gap, row.c]).toEqual(['x y', undefined, '3'])
    expect(report.map(({ place }) => place)).toEqual(['default/props.conf:4 [b]'])
  })

  test("reads Windows' performance counters", async () => {
    const { run } = await addOn('[PerfmonMk:CPU]\nFIELDALIAS-a = %_Idle AS idle')
    const text =
      'collection=CPU\ncategory=CPU\nobject="Processor"\ninstance\t%_Idle\t\n0\t97\t\n1\t95\t'
    expect(run(text, { sourcetype: 'PerfmonMk:CPU', source: 'PerfmonMk:CPU' })).toMatchObject([
      { object: 'Processor', instance: '0', idle: '97' },
      { object: 'Processor', instance: '1', idle: '95' },
    ])
  })
})

test('all that is left out is reported by name and place, and the rest works', async () => {
  const { run, report } = await addOn(
    String.raw`[app]
EXTRACT-nested = (?<a>\((?R)\))
EVAL-geo = iplocation(ip)
EVAL-fine = 1
REPORT-x = undefined_one
LOOKUP-x = absent key
TRANSFORMS-x = route
KV_MODE = multi_absent
CHARSET = UTF-16LE
TZ = Mars/Olympus
SHOULD_LINEMERGE = maybe
stray words
[rule::guess]
MORE_THAN_50 = x`,
    '[absent]\nfilename = ../../absent.csv\n[route]\nREGEX = .\nDEST_KEY = _TCP_ROUTING\nFORMAT = a\n[dns]\nexternal_cmd = a.py',
  )
  expect(report.map(({ kind, name, place }) => `${kind} ${name} ${place}`)).toEqual([
    'unsupported EXTRACT-nested default/props.conf:2 [app]',
    'unsupported EVAL-geo default/props.conf:3 [app]',
    'unsupported undefined_one default/props.conf:5 [app]',
    'outside LOOKUP-x default/props.conf:6 [app]',
    'unsupported KV_MODE default/props.conf:8 [app]',
    'unsupported CHARSET default/props.conf:9 [app]',
    'unsupported TZ default/props.conf:10 [app]',
    'unsupported SHOULD_LINEMERGE default/props.conf:11 [app]',
    'unsupported stray words default/props.conf:12 [app]',
    'unsupported [rule::guess] default/props.conf:14 [rule::guess]',
    'outside absent default/transforms.conf:2 [absent]',
    'unsupported route default/transforms.conf:4 [route]',
    'outside dns default/transforms.conf:8 [dns]',
  ])
  expect(run('x')).toMatchObject([{ fine: 1 }])
})
