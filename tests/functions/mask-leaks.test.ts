import { describe, expect, test } from 'bun:test'
import { encodeText } from '../../src/core/bytes.ts'
import { Event } from '../../src/event/event.ts'
import { jsonEvent } from '../expressions/support.ts'
import { EVENT, folderWith, hecSource, RAW, runCli, startRelay } from '../support/collector.ts'
import { textsOf, waitFor } from '../support/sink.ts'
import { pipeline, sent, through } from './support.ts'

const mask = (matchRegex, replaceExpr, fields?, more?) => [
  'mask',
  { rules: [{ matchRegex, replaceExpr }], fields, ...more },
]
const hide = (...fields) => mask('/.+/s', "'X'", fields)
const masked = (input, ...steps) => through(input, ...steps)[0]
const JSON_FIELDS = ['serde', { type: 'json' }]
const EMAIL = mask(String.raw`/[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}/g`, "'EMAIL'")
const CARD = mask(String.raw`/\d{16}/g`, "'CARD'")

function withData(event, fields) {
  for (const [name, value] of Object.entries(fields)) event.putData(name, value)
  return event
}

const relayWith = (steps, { compat = undefined, files = {}, ...config } = {}) =>
  startRelay(
    {
      pipelines: [
        { id: 'p', compat, conf: { functions: steps.map(([id, conf]) => ({ id, conf })) } },
      ],
      routes: [{ id: 'all', pipeline: 'p', output: 'out' }],
      ...config,
    },
    { files },
  )

describe('a copy in other escapes', () => {
  test.each([
    ["O'Brien", '<p>O&#39;Brien O&#x27;Brien O&apos;Brien O&amp;#039;Brien</p>', '<p>X X X X</p>'],
    ["O'Brien", String.raw`'O\'Brien' 'O''Brien' CORP\tO&#39;Brien`, String.raw`'X' 'X' CORP\tX`],
    ["tom's", String.raw`CORP\tom&#39;s`, String.raw`CORP\X`],
    [
      'a&b<c',
      String.raw`<13>app: {"n":"\/a\u0026b\u003Cc\u00e9"}`,
      String.raw`<13>app: {"n":"\/X\u00e9"}`,
    ],
    [
      'my pass!:',
      'GET /?a=my+pass%21%3a&b=my%20pass!%3A&c=my%2Bpass%2521%253A',
      'GET /?a=X&b=X&c=X',
    ],
    ['José"', String.raw`Jos\xC3\xA9\x22 Jos&eacute;&quot; Jos%E9%22 "José"""`, 'X X X "X"'],
    ['my own c++ pass', 'a+b=my+own%20c%2B%2b+pass&c=1+2', 'a+b=X&c=1+2'],
    ['secret', '%73%65%63%72%65%74', 'X'],
    ['ends\\', String.raw`{"a":"ends\\","b":"ends\u005c"}`, '{"a":"X","b":"X"}'],
  ])('of %s is masked', (user, _raw, expected) => {
    expect(masked({ _raw, user }, hide('user')).raw).toBe(expected)
  })

  test('gets its cover in those escapes', () => {
    const event = { _raw: '<a href="?u=a%26b%20c">a&amp;b c</a>', user: 'a&b c' }
    expect(masked(event, mask('/.+/', "'<no one>'", ['user'])).raw).toBe(
      '<a href="?u=%3Cno%20one%3E">&#60;no one&#62;</a>',
    )
  })

  test('is masked in the text that the rule ran on, as is a plain one', () => {
    const text = "pw=it's-me echo it's-me url=it%27s-me"
    expect(masked(text, mask('/pw=\\S+/g', "'pw=X'")).raw).toBe('pw=X echo X url=X')
  })

  test('is matched by a rule although no plain one is there', () => {
    expect(masked('GET /?to=ann%40example.org&n=a%20b', EMAIL).raw).toBe('GET /?to=EMAIL&n=a%20b')
  })

  test.each([
    ['regex_extract', { regex: '/name=(?<user>[^&]+)/' }],
    ['grok', { pattern: 'name=%{DATA:user}&' }],
  ])('is masked after %s took the escaped one', (...step) => {
    expect(masked("/?name=D%27Arcy+Lee&x=1 hello D'Arcy Lee", step, hide('user')).raw).toBe(
      '/?name=X&x=1 hello X',
    )
  })

  test('is masked by sed', () => {
    const event = { _raw: "name=O'Brien url=O%27Brien", page: '<b>O&#39;Brien</b>' }
    const sed = ['splunk_sed', { script: String.raw`s/name=\S+/name=XXX/` }]
    expect(masked(event, sed).toObject()).toEqual({ _raw: 'name=XXX url=XXX', page: '<b>XXX</b>' })
  })
})

describe('a masked value', () => {
  test('is no key and no name, and keys with one cover keep their values', () => {
    const json = '{"user":["ann@x.org","bob@x.org"],"quota":{"ann\\u0040x.org":1}}'
    const event = withData(jsonEvent(json), { 'ann@x.org': 1, 'bob@x.org': 2 })
    expect(sent(masked(event, hide('user')))).toBe(
      '{"event":{"user":["X","X"],"quota":{"X":1}},"fields":{"X":1,"X_2":2}}',
    )
  })

  test('is matched as a key', () => {
    const json = '{"4111111111111111":4111111111111112}'
    expect(masked(jsonEvent(json), CARD).raw).toBe('{"CARD":"CARD"}')
    const event = masked({ 'ann@x.org': 1, n: 2 }, mask(EMAIL[1].rules[0].matchRegex, "'E'", ['*']))
    expect(event.toObject()).toEqual({ E: 1, n: 2 })
  })

  test('may be all punctuation', () => {
    const event = { _raw: 'tried !@#$%^ ----', pw: '!@#$%^' }
    expect(masked(event, mask('/.+/', "'REDACTED'", ['pw'])).raw).toBe('tried REDACTED ----')
  })

  test('leaves no text that a rule without g has changed elsewhere', () => {
    const event = { _raw: '4111111111111111 4222222222222222', second: '4222222222222222' }
    expect(masked(event, mask('/\\d{16}/', "'X'", ['*'])).raw).toBe('X X')
  })

  test('leaves its own key, if it is that word', () => {
    const json = '{"password":"password"}'
    expect(masked(jsonEvent(json), hide('password')).raw).toBe('{"password":"X"}')
  })

  test.each(['*', '__user', '_raw'])("is not in a sender's __user, masked by %s", (term) => {
    const event = withData(Event.fromText(encodeText('ann@x.org')), { __user: 'ann@x.org' })
    expect(sent(masked(event, mask('/\\w+@x.org/', "'X'", [term])))).not.toContain('ann')
  })

  test('is not in metadata, but cannot change a plain index', () => {
    const event = { user: 'ann@x.org', host: 'ann@x.org', sourcetype: 'mail:ann@x.org' }
    expect(sent(masked(event, hide('user')))).not.toContain('ann')
    expect(masked({ user: 'security', index: 'security' }, hide('user')).get('index')).toBe(
      'security',
    )
  })

  test('is found at any depth, unless the mask sets one', () => {
    const json = `${'{"a":'.repeat(40)}{"pw":"hunter2"}${'}'.repeat(40)}`
    for (const input of [jsonEvent(json), JSON.parse(json)]) {
      expect(sent(masked(input, hide('*.pw')))).not.toContain('hunter2')
    }
    const shallow = mask('/.+/', "'X'", ['*'], { depth: 2 })
    expect(masked({ a: { b: 1, c: { d: 2 } } }, shallow).get('a')).toEqual({ b: 'X', c: { d: 2 } })
  })

  test('is found in all that a selected object holds, but for exceptions', () => {
    const json = '{"a":{"user":{"id":1,"mail":["m"]}}}'
    expect(masked(jsonEvent(json), hide('!*.id', '*.user')).raw).toBe(
      '{"a":{"user":{"id":1,"mail":["X"]}}}',
    )
  })

  test.each(['pw', 'p*'])('is found behind a field of the same name, by %s', (term) => {
    const event = withData(jsonEvent('{"pw":"abc and more"}'), { pw: 'abc' })
    expect(sent(masked(event, hide(term)))).toBe('{"event":{"pw":"X"},"fields":{"pw":"X"}}')
  })

  test('is found under a repeated key, and other keys keep their text', () => {
    const json = '{"pw":"one1", "p\\u0077":"two2","a":{"pw":1.10,"k":"x"},"a":{"k":"y"}}'
    const expected = '{"pw":"X", "p\\u0077":"X","a":{"pw":1.10,"k":"X"},"a":{"k":"X"}}'
    expect(masked(jsonEvent(json), hide('pw', 'a.k')).raw).toBe(expected)
    expect(masked(json, JSON_FIELDS, hide('pw', 'a.k')).raw).toBe(expected)
    const below = ['serde', { type: 'json', dstField: 'parsed' }]
    expect(masked('{"pw":"one1","pw":"two2"}', below, hide('parsed.pw')).raw).toBe(
      '{"pw":"X","pw":"X"}',
    )
    const pairs = ['serde', { type: 'kvp' }]
    expect(masked('to=ann@x.org to=none', pairs, mask('/.+@/', "'X@'", ['to'])).raw).toBe(
      'to=X@x.org to=none',
    )
  })

  test('gets one random cover in a field and in _raw', () => {
    const event = masked('{"pw":"hunter2"}', JSON_FIELDS, mask('/.+/', 'C.Mask.random(9)', ['pw']))
    expect(event.raw).toBe(`{"pw":"${event.get('pw')}"}`)
  })
})

describe('a field that no parser saw', () => {
  test.each([
    ['{"pw":"hunter2","a":{"pw":NaN},"b":-Infinity}', '{"pw":"X","a":{"pw":NaN},"b":-Infinity}'],
    ["{'pw': 'hunter2', 'ok': True}", "{'pw': 'X', 'ok': True}"],
    ['{"n":1,"pw":"hunt', '{"n":1,"pw":"X'],
    ['{"m":"say "hi","pw":1234}', '{"m":"say "hi","pw":"X"}'],
    ['{"dir":"C:\\","pw":"hunter2"}', '{"dir":"C:\\","pw":"X"}'],
    ['<13>app: {"pw":["hunter2",null]}', '<13>app: {"pw":["X",null]}'],
    ['Login(pw=hunter2, user=kim)', 'Login(pw=X, user=kim)'],
    ['no pw here', 'no pw here'],
  ])('is read from %s', (text, expected) => expect(masked(text, hide('pw')).raw).toBe(expected))

  test('is a dead letter if it is cut so that no rule can tell', () => {
    const { run, deadLetters } = pipeline([{ id: 'mask', conf: { ...CARD[1], fields: ['card'] } }])
    expect([run('{"card":"411111111111').length, deadLetters.length]).toEqual([0, 1])
  })
})

describe('through a collector', () => {
  const cutAt = (maxEventBytes) => ({
    sources: [hecSource({ breakerRulesets: ['r'] })],
    rulesets: [{ id: 'r', rules: [{ name: 'r', type: 'json', maxEventBytes }] }],
  })
  const rawOf = ({ sink }) => textsOf(sink.events).join('')

  test.each([
    ['a rule', mask('/password=\\w+/g', "'password=X'")],
    ['a field', hide('password')],
    ['redact', ['redact', {}]],
  ])('what %s hides late in a long line is hidden in its earlier pieces', async (_, step) => {
    await using collector = await relayWith([step], cutAt(2000))
    const filler = 'a=1 '.repeat(1500)
    await collector.post(
      RAW,
      `said=opensesame ${filler}opensesame ${filler}password=opensesame end\n`,
    )
    await waitFor(() => rawOf(collector).endsWith('end'))
    expect(rawOf(collector)).toStartWith('said=')
    expect(rawOf(collector)).not.toContain('sesame')
  })

  test('with compat cribl, a value that stands only escaped outside JSON is masked', async () => {
    await using collector = await relayWith([EMAIL], { compat: 'cribl' })
    await collector.post(
      RAW,
      'GET /?to=ann%40example.org&a=%20 bob&#64;example.org cy@example.org\n',
    )
    const [{ event }] = await collector.sink.received(1)
    expect(event).toBe('GET /?to=EMAIL&a=%20 EMAIL EMAIL')
  })

  test('an envelope of only fields is masked as _raw', async () => {
    await using collector = await relayWith([CARD])
    await collector.post(
      EVENT,
      '{"fields":{"card":4111111111111111,"__c":"4111111111111112","n":1}}',
    )
    const [{ event }] = await collector.sink.received(1)
    expect(event).toEqual({ card: 'CARD', __c: 'CARD', n: 1 })
  })

  test.each([['_raw'], ['card', 'a.card'], ['*']])(
    'no repeated key keeps a value that %s masks',
    async (...fields) => {
      await using collector = await relayWith([JSON_FIELDS, ['mask', { ...CARD[1], fields }]])
      const twice = (last) => `{"card":"4111111111111111","card":"${last}"}`
      const bodies = ['none', '4222222222222222'].flatMap((last) => [
        `{"event":${JSON.stringify(`{"a":${twice(last)}}`)}}`,
        `{"event":{"a":${twice(last)}}}`,
        `{"event":"card=4111111111111111","fields":${twice(last)}}`,
        `{"fields":${twice(last)}}`,
      ])
      await collector.post(EVENT, bodies.join(''))
      await collector.sink.received(bodies.length)
      expect(collector.sink.text).not.toContain('4111')
    },
  )

  test('a line over 1 MiB is masked in each piece, wherever the cut falls', async () => {
    await using collector = await relayWith([hide('pw'), CARD], cutAt(undefined))
    const tail = '","pw":"hunter2hunter2","card":"4111111111111111","z":"end"}'
    for (const before of [0, 5, 15, 40]) {
      const head = '{"pw":"first","pad":"'.padEnd(2 ** 20 - before, '.')
      await collector.post(RAW, `${head}${tail}\n`)
    }
    await collector.sink.received(8)
    expect(rawOf(collector).replace(/\.{9,}/g, '')).toBe(
      ['X","card":"CARD', 'X","card":"CARD', 'XX","card":"CARD', 'X","card":"CARDCARD']
        .map((middle) => `{"pw":"X","pad":"","pw":"${middle}","z":"end"}`)
        .join(''),
    )
  })

  test('pieces that lie deep inside a value are dead letters', async () => {
    await using collector = await relayWith([hide('pw')], cutAt(2000))
    await collector.post(RAW, `{"pw":"${'hunter2 '.repeat(700)}"}\nlast\n`)
    await waitFor(() => rawOf(collector).endsWith('last'))
    expect(rawOf(collector)).toBe('{"pw":"Xlast')
  })

  test('so are the pieces of a row, whose columns have no names', async () => {
    const rules = [{ name: 'r', type: 'csv', maxEventBytes: 2000 }]
    const config = { ...cutAt(), rulesets: [{ id: 'r', rules }] }
    await using collector = await relayWith([hide('pw')], config)
    await collector.post(RAW, `pw,pad,more\nhunter2,${'.'.repeat(3000)},hunter2\nhunter3,last,\n`)
    await waitFor(() => collector.sink.text.includes('last'))
    expect(collector.sink.text).not.toContain('hunter')
  })

  test.each([
    [undefined, 'a1 REDACTED guest'],
    ['cribl', 'a1 bob guest'],
  ])('with compat %p, a lookup that misses gives %s', async (compat, expected) => {
    const alias = "g0 == 'guest' ? undefined : C.Lookup('users', 'user').match(g0, 'alias')"
    await using collector = await relayWith([mask('/\\w+/g', alias)], {
      compat,
      lookups: [{ id: 'users', file: 'users.csv' }],
      files: { 'users.csv': 'user,alias\nann,a1\n' },
    })
    await collector.post(EVENT, '{"event":"ann bob guest"}')
    expect((await collector.sink.received(1))[0].event).toBe(expected)
  })

  test('a hex dump beside an address is masked and delivered', async () => {
    await using collector = await relayWith([EMAIL])
    const dumps = [64, 256].map((kilobytes) => '0123456789abcdef'.repeat(kilobytes * 64))
    for (const dump of dumps)
      await collector.post(EVENT, JSON.stringify({ event: `${dump} a@x.org` }))
    const events = await collector.sink.received(2)
    expect(textsOf(events)).toEqual(dumps.map((dump) => `${dump} EMAIL`))
  })
})

test('an event with tens of thousands of secrets and other values is masked', () => {
  const rows = Array.from({ length: 30_000 }, (_, n) => ({
    id: `order-${n}`,
    card: `${4e15 + n * 7919}`,
  }))
  const event = masked(JSON.stringify({ rows }), JSON_FIELDS, CARD)
  expect(event.get('rows')).toEqual(rows.map(({ id }) => ({ id, card: 'CARD' })))
  expect(event.raw).not.toMatch(/\d{16}/)
})

describe('an HMAC key', () => {
  const hmac = (key) => mask('/.+/', `C.Crypto.createHmac(g0, ${key})`)

  test.each(['C.env.KEY', '`v1${C.env.KEY}`', 'C.vars.key', "''"])(
    '%s is refused at load',
    (key) => {
      const vars = [{ id: 'key', value: 'C.env.KEY' }]
      expect(() => pipeline([{ id: 'mask', conf: hmac(key)[1] }], { vars })).toThrow('is not set')
    },
  )

  test('is needed by check', async () => {
    const pipelines = [
      { id: 'p', conf: { functions: [{ id: 'mask', conf: hmac('C.env.KEY')[1] }] } },
    ]
    const config = { sources: [hecSource()], pipelines, defaultOutput: 'devnull' }
    using folder = folderWith({ 'breakwater.json': config })
    const check = (KEY) =>
      runCli(['check', '-c', 'breakwater.json'], { cwd: folder.path, env: { KEY } })
    const [unset, set] = await Promise.all([check(''), check('the key')])
    expect([unset.code, set.code]).toEqual([1, 0])
    expect(unset.stderr).toContain('The environment variable KEY is not set')
  })
})

test.each([
  ['pw', '<e><u>kim</u><pw>Zq &amp; Wv</pw></e>', '<e><u>kim</u><pw>X</pw></e>'],
  ['*.pw', '<e><a><pw> ZqWv </pw></a><u>kim</u></e>', '<e><a><pw> X </pw></a><u>kim</u></e>'],
  ['e.a.pw', '<e><a pw="ZqWv"/><b pw="kim"/></e>', '<e><a pw="X"/><b pw="kim"/></e>'],
  ['e.a', '<e><a><b>Zq</b><c>Wv</c></a><b>kim</b></e>', '<e><a><b>X</b><c>X</c></a><b>kim</b></e>'],
  ['pw', 'INFO sent <s:pw><![CDATA[Zq<Wv]]></s:pw>', 'INFO sent <s:pw><![CDATA[X]]></s:pw>'],
  ['pw', '<E><Data Name="pw">ZqWv</Data>ok</E>', '<E><Data Name="pw">X</Data>ok</E>'],
  ['pw', '<e><pw>ZqWv</pw><m>try ZqWv</m></e>', '<e><pw>X</pw><m>try X</m></e>'],
])('a mask of %s reads XML that nothing has parsed: %s', (field, _raw, expected) => {
  expect(masked(_raw, hide(field)).raw).toBe(expected)
})

test('a replacement in XML stays text', () => {
  const { raw } = masked('<e><pw>ZqWv</pw></e>', mask('/.+/', "'<a&b>'", ['pw']))
  expect(raw).toBe('<e><pw>&#60;a&#38;b&#62;</pw></e>')
})

describe.each([undefined, 'cribl'])('with compat %s, nothing of a secret is sent', (compat) => {
  const text = (event, fields = '{}') => `{"event":${JSON.stringify(event)},"fields":${fields}}`
  const serde = (type, more?) => ['serde', { type, ...more }]
  const anyCard = ['mask', { ...CARD[1], fields: ['*'] }]
  const behindHeader = String.raw`<13>Jan  2 10:00:00 h app: {"m":"kept\nZq@Wv.org \u003cZq2@Wv.org\u003e"}`
  const cases = [
    [text(behindHeader), [serde('syslog'), EMAIL], String.raw`kept\\nEMAIL \\u003cEMAIL\\u003e`],
    [String.raw`{"event":{"Zq\u0040Wv.org":"kept"}}`, [JSON_FIELDS, EMAIL]],
    ['{"fields":{"_raw":"kept Zq@Wv.org"}}', [EMAIL]],
    [text('kept', '{"_raw":"Zq@Wv.org"}'), [EMAIL]],
    [text('kept', '{"card_4111111111111111":1}'), [anyCard], 'card_CARD'],
    [text('kept ZqWv', '{"pw":"ZqWv","pw":"other"}'), [hide('pw')]],
    [text(String.raw`kept Zq\303\251Wv Zq%u00E9Wv`, '{"pw":"ZqéWv"}'), [hide('pw')]],
    [text('{"k":"kept","pw":"ZqWv","pw":null}'), [JSON_FIELDS, hide('pw')]],
    [text(String.raw`k=kept m="a\nZq@Wv.org"`, '{"m":"a\\nZq@Wv.org"}'), [EMAIL]],
    [text('{"m":"Zq@Wv.org","k":"kept'), [['mask', { ...EMAIL[1], fields: ['*'] }]]],
    [text(`{"pw":"'ZqWv","k":"kept"}`), [JSON_FIELDS, hide('pw')], String.raw`\"kept\"}`],
    [text('k=kept pw=ZqWv pw='), [serde('kvp'), hide('pw')]],
    [text('{"k":"kept","pw":"ZqWv'), [JSON_FIELDS, hide('*pw')]],
    [text('{"k":"kept data","pw":"ZqWv'), [serde('json', { dstField: 'data' }), hide('data.pw')]],
    [text('{"k":"kept","pw":"Zq","pw":"Wv"}'), [serde('json', { dstField: 'p' }), hide('p.pw')]],
    [text('k=kept pw="Zq a Wv'), [serde('kvp'), hide('pw')]],
    [text('k=kept pw="Zq a Wv'), [hide('pw')]],
    [text('kept,"Zq1,Wv1'), [serde('csv', { fields: ['a', 'pw', 'c'] }), hide('pw')]],
    [text('CEF:0|a|b|1|2|n|3|pw=Zq a Wv pw=other k=kept'), [serde('cef'), hide('pw')]],
    [text('<e k="kept"><pw>Zq Wv'), [serde('xml'), hide('e.pw')]],
    [text('<e k="kept"><pw>Zq<![CDATA[<3]]>Wv</pw></e>'), [serde('xml'), hide('e.pw')]],
  ]

  test('through a collector', async () => {
    await using relay = await startRelay({
      pipelines: cases.map(([, steps], at) => ({
        id: `p${at}`,
        compat,
        conf: { functions: steps.map(([id, conf]) => ({ id, conf })) },
      })),
      routes: cases.map((_, at) => ({
        id: `r${at}`,
        filter: `source == 's${at}'`,
        pipeline: `p${at}`,
        output: 'out',
      })),
    })
    for (const [at, [body]] of cases.entries()) await relay.post(`${EVENT}?source=s${at}`, body)
    const { events } = relay.sink
    await waitFor(() => events.length === cases.length, 'every event')
    for (const event of events) {
      expect(JSON.stringify(event)).not.toMatch(/Zq|Wv|4111/)
      expect(JSON.stringify(event)).toContain(cases[event.source.slice(1)][2] ?? 'kept')
    }
  })
})

test.each([
  ['a copy in a later piece is masked', hide('pw')],
  ['a mask of * delivers every piece', ['mask', { ...EMAIL[1], fields: ['*'] }]],
])('in JSON that is over 1 MiB, %s', async (_, step) => {
  await using collector = await relayWith([JSON_FIELDS, step])
  const line = { pw: 'Zq@Wv.org', dump: 'f0'.repeat(600_000), copy: 'Zq@Wv.org' }
  await collector.post(RAW, JSON.stringify(line))
  const text = (await collector.sink.received(2)).map(({ event }) => event).join('')
  expect(text.replace(line.dump, '')).toMatch(/^{"pw":"(X|EMAIL)","dump":"","copy":"\1"}$/)
})

test.each([
  ['pw="" x=1', hide('pw'), 'pw="" x=1'],
  [`pw="'tis" x=1`, hide('pw'), 'pw="X" x=1'],
  ['<13>Jan 1 h: sent <pw> in <b>', hide('pw'), '<13>Jan 1 h: sent <pw> in <b>'],
  ['password=password ok', mask('/(password=)\\S+/g', "g1 + 'X'"), 'password=X ok'],
])('the rest of %s stays', (text, step, expected) => {
  expect(masked(text, step).raw).toBe(expected)
})

test('serde filters each of very many matches, and joins the rest', () => {
  const conf = {
    type: 'regex',
    regex: '/(?<n>\\d)/g',
    iterations: 1e6,
    fieldFilterExpr: "value != '1'",
  }
  expect(masked('1 2 '.repeat(200_000), ['serde', conf]).get('n')).toEqual(Array(200_000).fill('2'))
})

test('each of many values is followed into a copy, whatever its length and script', () => {
  const values = ['kız', ...Array.from({ length: 40 }, (_, at) => `ж${'k'.repeat(at)}-${at}z`)]
  const input = { _raw: values.map((value) => `key=${value}`).join(' '), copy: values.join(' ') }
  expect(masked(input, mask(String.raw`/key=\S+/g`, "'key=X'")).get('copy')).toBe(
    'X '.repeat(41).trim(),
  )
})

test("a long value is followed into a form's spelling", () => {
  const phrase = 'très long mot de passe '.repeat(8).trim()
  const input = { _raw: `said <${phrase}>`, copy: `q=${phrase.replaceAll(' ', '+')}` }
  expect(masked(input, mask('/<.*>/', "'<X>'")).get('copy')).toBe('q=X')
})
