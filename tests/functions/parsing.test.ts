import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { STANDARD_PATTERNS } from '../../src/formats/grok/library/index.ts'
import { jsonEvent } from '../expressions/support.ts'
import { fieldsOf, one, pipeline, sent, through } from './support.ts'

const ACCESS =
  '10.0.0.1 - ann [10/Oct/2000:13:55:36 -0700] "GET /a?b=1 HTTP/1.0" 200 2326 "-" "Mozilla/5.0 (X11)"'
const SEEDED = { seed: 7, numRuns: 300 }

describe('regex_extract', () => {
  const extract = (conf, input) => fieldsOf('regex_extract', conf, input)

  test('named groups of every regex become fields', () => {
    const conf = {
      regex: '/(?<user>\\p{L}+)([(])(?<=\\()(?<none>x)?(?<id>\\d+)/u',
      regexList: [{ regex: '/(?<q>["\'])(?<text>.*)\\k<q>/' }],
    }
    expect(extract(conf, 'zoë(42) "hi"')).toEqual({ user: 'zoë', id: '42', q: '"', text: 'hi' })
  })

  test('an existing field becomes a list, is overwritten, or stays', () => {
    const found = (options) =>
      extract({ regex: '/(?<n>\\d)/g', ...options }, { _raw: '1 2', n: '0' }).n
    expect([found({}), found({ overwrite: true }), found({ override: false })]).toEqual([
      ['0', '1', '2'],
      '2',
      '0',
    ])
  })

  test('stops at iterations, and counts that', () => {
    const { run, counted } = pipeline([
      { id: 'regex_extract', conf: { regex: '/(?<n>\\d?)/g', iterations: 2 } },
    ])
    expect(run('123')[0].get('n')).toEqual(['1', '2'])
    expect(counted('more matches than iterations')).toBe(1)
  })

  test('name and value groups form pairs, whose names are only data', () => {
    const regex = '/(?<_NAME_0>[^=,]+)=(?<_VALUE_0>\\w+)/'
    expect(extract({ regex }, '_1a b=1,c=2')).toEqual({ ab: '1', c: '2' })
    const [event] = through('__inputId=x,a b=1', [
      'regex_extract',
      { regex, fieldNameExpression: "name.replace(' ', '_')" },
    ])
    expect([event.get('__inputId'), event.get('a_b')]).toEqual([undefined, '1'])
  })

  test('groupNames names plain groups', () => {
    expect(
      extract({ regex: 'realm \\[(\\w+)\\]', groupNames: ['auth.realm'] }, 'realm [demo]'),
    ).toEqual({ 'auth.realm': 'demo' })
  })

  test('extractions are copies beside a JSON _raw', () => {
    const [event] = through(jsonEvent('{"user":"id 7"}'), [
      'regex_extract',
      { source: 'user', regex: '/(?<user>\\d)/', overwrite: true },
    ])
    expect(sent(event)).toBe('{"event":{"user":"id 7"},"fields":{"user":"7"}}')
  })

  test('setting fields at once gives what setting them one by one does', () => {
    const regex = '/(?<a>x)?(?<host>y)?(?<constructor>z)?(?<__b>w)?/'
    const fields = fc.record(
      { a: fc.string(), host: fc.string(), other: fc.string() },
      { requiredKeys: [] },
    )
    fc.assert(
      fc.property(
        fc.stringMatching(/^[xyzw]{0,5}$/),
        fields,
        fc.boolean(),
        (_raw, given, overwrite) => {
          const oneByOne = { type: 'regex', regex, overwrite, fieldFilterExpr: 'true' }
          expect(one('regex_extract', { regex, overwrite }, { _raw, ...given })).toEqual(
            one('serde', oneByOne, { _raw, ...given }),
          )
        },
      ),
      { ...SEEDED, numRuns: 100 },
    )
  })

  test('a wrong regex is refused with its place', () => {
    expect(() => extract({ regex: '/a/', regexList: [{ regex: '/(/' }] }, '')).toThrow(
      'regexList[0].regex',
    )
  })
})

describe('grok', () => {
  const grok = (pattern, input, options) => fieldsOf('grok', { pattern, ...options }, input)

  test('reads an access line', () => {
    expect(grok('%{COMBINEDAPACHELOG}', ACCESS)).toEqual({
      clientip: '10.0.0.1',
      ident: '-',
      auth: 'ann',
      timestamp: '10/Oct/2000:13:55:36 -0700',
      verb: 'GET',
      request: '/a?b=1',
      httpversion: '1.0',
      response: '200',
      bytes: '2326',
      referrer: '"-"',
      agent: '"Mozilla/5.0 (X11)"',
    })
  })

  test.each([
    ['IP', '192.168.1.255'],
    ['IP', '2001:db8::8a2e:370:7334'],
    ['IP', '::ffff:10.0.0.1'],
    ['IP', '1:2:3:4:5:6:7:8'],
    ['IP', '::1'],
    ['MAC', '00:1a:2B:3c:4d:5e'],
    ['NUMBER', '-1.5'],
    ['EMAILADDRESS', 'a.b+c@example.org'],
    ['URI', 'https://ann@example.org:8443/a/b?c=d'],
    ['TIMESTAMP_ISO8601', '2024-05-01T12:30:45.123+02:00'],
    ['SYSLOGTIMESTAMP', 'May  1 12:30:45'],
    ['DATESTAMP', '12/31/2024 23:59:59'],
    ['LOGLEVEL', 'WARNING'],
    ['QS', '"a \\" b"'],
    ['PATH', '/var/log/app.log'],
    ['UUID', '123e4567-e89b-12d3-a456-426614174000'],
  ])('%s takes all of %s', (name, text) => {
    expect(grok(`<%{${name}:found}`, `<${text} >`).found).toBe(text)
  })

  test('every standard pattern compiles', () => {
    const patternList = [...STANDARD_PATTERNS.keys()].map((name) => ({ pattern: `%{${name}}` }))
    expect(grok('', 'May  1 12:30:45 web sshd[42]: hello', { patternList })).toMatchObject({
      program: 'sshd',
      pid: '42',
      logsource: 'web',
    })
  })

  test('takes custom patterns, types, plain groups and override', () => {
    const options = { customPatterns: { ORDER: 'ORD-%{INT:order:int}' } }
    expect(
      grok('%{ORDER} %{NUMBER:[price][net]:float} (?<rest>.*)', 'ORD-7 1.5 ok', options),
    ).toEqual({ order: 7, 'price.net': 1.5, rest: 'ok' })
    const kept = (override) => grok('%{WORD:w}', { _raw: 'new', w: 'old' }, { override }).w
    expect([kept(true), kept(false)]).toEqual(['new', 'old'])
  })

  test('refuses unknown and circular patterns', () => {
    expect(() => grok('%{WROD:a}', '')).toThrow('did you mean "WORD"')
    expect(() => grok('%{A}', '', { customPatterns: { A: '%{B}', B: '%{A}' } })).toThrow(
      'refers to itself',
    )
  })
})

describe('serde', () => {
  const parse = (conf, input) => fieldsOf('serde', conf, input)
  const rewritten = (conf, input) => one('serde', { mode: 'reserialize', ...conf }, input)._raw

  test('json gives typed fields, with internal names as plain data', () => {
    const json = '{"n":9007199254740993,"a":{"b":[true]},"__proto__":{"x":1},"__inputId":"fake"}'
    const [event] = through(json, ['serde', { type: 'json' }])
    expect(sent(event)).toEndWith(`"fields":${json}}`)
    expect(event.get('__inputId')).toBeUndefined()
  })

  test('bad input adds nothing, loses nothing and is counted', () => {
    const { run, counted } = pipeline([{ id: 'serde', conf: { type: 'json', dstField: '_raw' } }])
    expect(run('{"a" 1}', '{"a":1}').map((event) => event.raw)).toEqual(['{"a" 1}', { a: 1 }])
    expect(counted('not json')).toBe(1)
  })

  test('keep wins, then remove, then the expression, at any depth', () => {
    const json = '{"a":{"b":1,"c":""},"d":"","e":2}'
    expect(
      parse(
        { type: 'json', keep: ['d'], remove: ['e', 'd'], fieldFilterExpr: "value !== ''" },
        json,
      ),
    ).toEqual({ a: { b: 1 }, d: '' })
    expect(parse({ type: 'json', keep: ['a'] }, json)).toEqual({ a: { b: 1, c: '' } })
    expect(parse({ type: 'json', keep: ['a.b'] }, json)).toEqual({ a: { b: 1 } })
    expect(parse({ fields: ['a', 'b', 'c'], fieldFilterExpr: 'index != 1' }, '1,2,3')).toEqual({
      a: '1',
      c: '3',
    })
  })

  test('kvp skips other words and reads quoted values', () => {
    const text = `May 1 fw: a=1,b="x \\"y\\" = z" url=/p?q=1 empty= c='d e' name=o'neil path="C:\\dir" open="never`
    expect(parse({ type: 'kvp' }, text)).toEqual({
      a: '1',
      b: 'x "y" = z',
      url: '/p?q=1',
      empty: '',
      c: 'd e',
      name: "o'neil",
      path: 'C:\\dir',
      open: '"never',
    })
    expect(parse({ type: 'kvp' }, 'said "go a=1" b=2')).toMatchObject({ b: '2' })
  })

  test('kvp gives a pair that is alone on its line the whole line', () => {
    expect(
      parse({ type: 'kvp' }, 'May 1\r\nKeywords=Audit Success\r\na=1 x b=2\nTask=Log on'),
    ).toEqual({ Keywords: 'Audit Success', a: '1', b: '2', Task: 'Log on' })
  })

  test('kvp takes its own delimiters and characters', () => {
    expect(
      parse(
        { type: 'kvp', pairDelimiter: ';', keyValueDelimiter: ':', cleanFields: true },
        'a b:1 2; c.d:3',
      ),
    ).toEqual({ a_b: '1 2', c_d: '3' })
    expect(parse({ type: 'kvp', allowedValueChars: [','], dstField: 'out' }, 'a=1,2 b=3')).toEqual({
      out: { a: '1,2', b: '3' },
    })
  })

  test('rows are named in order', () => {
    const fields = ['a', 'b', 'c']
    expect(parse({ type: 'delim', fields }, 'x\\,y,z')).toEqual({ a: 'x,y', b: 'z' })
    expect(parse({ fields }, '"x,""y""",,-\r\n')).toEqual({ a: 'x,"y"', b: '', c: '-' })
    expect(parse({ type: 'delim', delimChar: '\\t', fields }, '"x\\"y"\t-\tz')).toEqual({
      a: 'x"y',
      c: 'z',
    })
    expect(parse({ type: 'elff', fields }, '1  "two words" -')).toEqual({
      a: '1',
      b: 'two words',
      c: '-',
    })
    expect(parse({ type: 'clf' }, ACCESS)).toMatchObject({
      timestamp: '10/Oct/2000:13:55:36 -0700',
      request: 'GET /a?b=1 HTTP/1.0',
      useragent: 'Mozilla/5.0 (X11)',
    })
  })

  test('regex, grok, xml and auto extract too', () => {
    expect(parse({ type: 'regex', regex: '/(?<n>\\d)/g', dstField: 'out' }, '1 2')).toEqual({
      out: { n: ['1', '2'] },
    })
    expect(parse({ type: 'grok', pattern: '%{INT:n:int}' }, 'a 1')).toEqual({ n: 1 })
    expect(parse({ type: 'xml' }, '<a id="1"><b>x</b></a>')).toEqual({ a: { id: '1', b: 'x' } })
    expect(
      ['{"a":"1"}', '<a>1</a>', '<13>x a=1'].map((text) => parse({ type: 'auto' }, text)),
    ).toEqual(Array(3).fill({ a: '1' }))
  })

  test('reserialize leaves out what is filtered, and keeps the rest exact', () => {
    expect(rewritten({ type: 'json', remove: ['a.b'] }, '{"a":{"b":1,"é":1.10}}')).toBe(
      '{"a":{"é":1.10}}',
    )
    expect(rewritten({ type: 'kvp', remove: ['b'] }, 'a="x y" b=2 c=3')).toBe('a="x y" c=3')
    const nested = 'a=In(b=1, c=2) d=[e=1 f=2]'
    expect(rewritten({ type: 'kvp', remove: ['b'] }, nested)).toBe('c=2 d="[e=1 f=2]"')
    expect(rewritten({ fields: ['a', 'b'], remove: ['b'] }, '"1",2,3')).toBe('"1",,3')
    const [event] = through(jsonEvent('{"a":1.0,"b":2}'), [
      'serde',
      { mode: 'reserialize', type: 'json', remove: ['b'] },
    ])
    expect(sent(event)).toBe('{"event":{"a":1.0}}')
  })
})

describe('serialize', () => {
  const written = (conf, input) => one('serialize', conf, input)._raw

  test('json and kvp take a wildcard list, and fields stay', () => {
    const event = { _raw: 'x', _time: 1, a: 'x y', user: { id: 1, pin: 2 }, __hidden: 3 }
    expect(one('serialize', { type: 'kvp', fields: ['!_*', '*'] }, event)).toMatchObject({
      _raw: 'a="x y" user="{\\"id\\":1,\\"pin\\":2}"',
      a: 'x y',
    })
    expect(written({ type: 'json' }, event)).toBe(
      '{"_raw":"x","_time":1,"a":"x y","user":{"id":1,"pin":2}}',
    )
    expect(written({ type: 'json', fields: ['!user.pin', 'user'] }, event)).toBe(
      '{"user":{"id":1}}',
    )
    expect(written({ type: 'json', fields: ['user.id', '__hidden'] }, event)).toBe(
      '{"user":{"id":1},"__hidden":3}',
    )
    expect(written({ type: 'json', srcField: 'user' }, event)).toBe('{"id":1,"pin":2}')
    expect(written({ type: 'json', fields: ['n'] }, jsonEvent('{"n":1.10,"m":1}'))).toBe(
      '{"n":1.10}',
    )
  })

  test('rows keep a place for what is missing', () => {
    const fields = ['a', 'absent', 'b.c']
    const event = { a: 'x "y"', b: { c: 0 } }
    expect(['csv', 'delim', 'elff'].map((type) => written({ type, fields }, event))).toEqual([
      '"x ""y""",,0',
      '"x \\"y\\"",-,0',
      '"x ""y""" - 0',
    ])
    expect(() => written({ type: 'csv' }, event)).toThrow('needs "fields"')
  })

  test.each(['json', 'kvp', 'csv', 'delim', 'elff', 'clf'])(
    'serde reads back what %s writes',
    (type) => {
      const fields = ['a', 'b', 'c']
      const { run } = pipeline([
        { id: 'serialize', conf: { type, fields } },
        { id: 'serde', conf: { type, dstField: 'back', fields } },
      ])
      const value = fc.string({ unit: fc.constantFrom(...'ab é"\'\\,=[]\t\n') })
      fc.assert(
        fc.property(fc.record({ a: value, b: value, c: value }), (event) => {
          expect(run({ ...event })[0].get('back')).toEqual({ ...event })
        }),
        SEEDED,
      )
    },
  )
})

test('auto reads the pairs of a Java map', () => {
  expect(fieldsOf('serde', { type: 'auto' }, '{id=7, user=kim}')).toEqual({ id: '7', user: 'kim' })
})

test("an object's only pair is a field, and can be removed", () => {
  const text = 'req=Login(password=hush) path=/Users(id=7) id=1'
  expect(fieldsOf('serde', { type: 'kvp' }, text)).toMatchObject({ password: 'hush', id: '1' })
  const conf = { type: 'kvp', mode: 'reserialize', remove: ['password'] }
  expect(one('serde', conf, text)._raw).toBe('path="/Users(id=7)" id=1')
})

test.each([
  ['kvp', 'to=ann to=bob', 'to=ann cc=bob', 'repeated name'],
  ['xml', '<a><b>1</b><c>cu', '<a><b>1</b></a>', 'flawed xml'],
])('serde counts the %s that it reads in part', (type, flawed, whole, reason) => {
  const { run, counted } = pipeline([{ id: 'serde', conf: { type } }])
  run(flawed, whole, flawed)
  expect(counted(reason)).toBe(2)
})
