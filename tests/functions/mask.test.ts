import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { hasWording, isSameWording } from '../../src/pipeline/functions/masking/words.ts'
import { jsonEvent } from '../expressions/support.ts'
import { one, pipeline, sent, through } from './support.ts'

const mask = (matchRegex, replaceExpr, fields, options) => [
  'mask',
  { rules: [{ matchRegex, replaceExpr }], fields, ...options },
]
const masked = (input, ...steps) => through(input, ...steps)[0]
const result = (input, ...steps) => masked(input, ...steps).toObject()
const KVP = ['serde', { type: 'kvp' }]
const JSON_FIELDS = ['serde', { type: 'json' }]
const WHOLE = '/.+/s'

describe('a slip in an expression', () => {
  const open = (replaceExpr, filter?) =>
    pipeline([{ id: 'mask', filter, conf: mask('/pw=(\\S+)/', replaceExpr)[1] }], {
      vars: [{ id: 'hide', type: 'expression', value: 'C.Secret(1).value' }],
      host: { log: { warn() {} } },
    })

  test.each([
    ['C.Crypto.encrypt(g1, 1)', 'C.Crypto.encrypt is not defined'],
    ['C.mask.md5(g1)', 'C.mask is not defined'],
    ['C.Mask.md5(g1 + C.vars.salt)', 'C.vars.salt is not defined'],
    ['C.vars.hide()', 'In C.vars.hide, C.Secret'],
    ['g1.toUpperCas()', 'did you mean "toUpperCase"'],
    ['md5(g1)', 'no function "md5"'],
  ])('%s is refused at load, in a filter too', (source, cause) => {
    expect(() => open(source)).toThrow(cause)
    expect(() => open("'X'", source)).toThrow(cause)
  })

  test.each([
    'REDACTED',
    'g2',
    'C.Mask.md5(pw)',
    'event.usr.name',
    'g1.join()',
    'g1.match(/z/)[0]',
  ])('%s lets nothing through', (source) => {
    const { run, deadLetters } = open(source)
    expect([run('pw=hunter2').length, deadLetters.length]).toEqual([0, 1])
  })

  test.each(["event.usr.admin ? 'X' : undefined", 'event.alias ?? (undefined)'])(
    '%s is none, and keeps the match',
    (source) => expect(open(source).run('pw=hunter2')[0].raw).toBe('pw=hunter2'),
  )
})

test('encryption, which is absent, is refused in any function', () => {
  const code = '__e.ssn = C.Crypto.encrypt(__e.ssn, 1)'
  expect(() => one('code', { code }, 'x')).toThrow('C.Crypto.encrypt is not defined')
})

describe('a name that stands for several values', () => {
  const hide = (fields) => mask(WHOLE, "'X'", fields)

  test.each(['source', 'index', '_time', '__token'])('masks the key %s of the body', (name) => {
    const event = jsonEvent(`{"${name}":"hunter2","n":1.10}`)
    event.setCopy('source', 'app')
    expect(masked(event, hide([name])).raw).toBe(`{"${name}":"X","n":1.10}`)
  })

  test('masks a key behind a copy, a removed copy or a flat name', () => {
    const event = jsonEvent('{"pw":"hunter2","pin":"hunter3","user":{"mail":"hunter4"}}')
    event.setCopy('pw', 'hunter5')
    event.setCopy('pin', undefined)
    event.setCopy('user.mail', 'hunter6')
    expect(sent(masked(event, hide(['pw', 'pin', 'user.mail'])))).not.toContain('hunter')
  })

  test.each(['source', 'sour*'])('masks a column named source by %s', (term) => {
    const event = jsonEvent('{}')
    event.putData('source', 'hunter2')
    expect(masked(event, hide([term])).fields).toEqual({ source: 'X' })
  })
})

describe('rules', () => {
  test('with an empty list of fields do nothing, as in Cribl, and say so', () => {
    const warnings = []
    const host = { log: { warn: (message) => warnings.push(message) } }
    const { run } = pipeline([{ id: 'mask', conf: mask('/1/', "'X'", [])[1] }], { host })
    expect(run('pw=1')[0].raw).toBe('pw=1')
    expect(warnings).toContain('A mask names no fields, so it masks nothing')
  })

  test('replace once without g, in order, from groups and the event', () => {
    const rules = [
      { matchRegex: '/(\\w)(\\d+)/', replaceExpr: '`${g1}${event.cover}`' },
      { matchRegex: '/#/g', replaceExpr: "'*'" },
      { matchRegex: '/b/', replaceExpr: "cover ? 'seen' : undefined" },
      { matchRegex: '/./g', replaceExpr: "''", disabled: true },
    ]
    expect(one('mask', { rules }, { _raw: 'a123456 a123456 b', cover: '##' })._raw).toBe(
      'a** a123456 b',
    )
  })

  test('flags are set only when something was replaced', () => {
    const step = mask('/secret/', "'X'", ['_raw'], { flags: [{ name: 'masked', value: 'true' }] })
    expect([result('secret', step).masked, result('plain', step).masked]).toEqual([true, undefined])
  })

  test('reach nested values and lists, and leave other values their type', () => {
    const event = { _time: 123456, user: { ids: [123456, 7] }, other: { pin: 654321 } }
    expect(result(event, mask('/\\d{6}/', "'X'", ['user']))).toEqual({
      ...event,
      user: { ids: ['X', 7] },
    })
    expect(result(event, mask('/\\d{6}/', "'X'", ['*']))).toEqual({
      _time: 123456,
      user: { ids: ['X', 7] },
      other: { pin: 'X' },
    })
  })

  test('an event on which a mask fails is a dead letter', () => {
    const { run, deadLetters } = pipeline([
      { id: 'mask', conf: mask('/\\d+/', 'JSON.parse(`{${g0}`)')[1] },
    ])
    expect(run('card 1234', 'no digits').map((event) => event.raw)).toEqual(['no digits'])
    expect(deadLetters).toHaveLength(1)
  })
})

describe('masking a copy masks _raw', () => {
  test('in text, wherever the value stands', () => {
    expect(
      result(
        'user=ann ssn=123-45-6789 again 123-45-6789.',
        KVP,
        mask('/\\d(?=.{4})/g', "'X'", ['ssn']),
      ),
    ).toEqual({
      _raw: 'user=ann ssn=XXX-XX-6789 again XXX-XX-6789.',
      user: 'ann',
      ssn: 'XXX-XX-6789',
    })
  })

  test('in JSON, escaped, nested or numeric', () => {
    const json =
      '{"n":1.10,"a":{"name":"Zo\\u00eb \\"Z\\"","card":41111111111111111111},"in":"{\\"name\\":\\"Zoë \\\\\\"Z\\\\\\"\\"}"}'
    const event = masked(json, JSON_FIELDS, mask(WHOLE, "'X'", ['a.name', 'a.card']))
    expect(event.raw).toBe('{"n":1.10,"a":{"name":"X","card":"X"},"in":"{\\"name\\":\\"X\\"}"}')
    expect(sent(event)).not.toMatch(/Zo|4111/)
  })

  test('in a number that is written another way', () => {
    expect(
      masked('{"pay":1234.50,"bonus":2e6}', JSON_FIELDS, mask(WHOLE, "'X'", ['pay', 'bonus'])).raw,
    ).toBe('{"pay":"X","bonus":"X"}')
  })

  test('in quoted CSV and in JSON behind a syslog header', () => {
    expect(
      masked('1,"pa""ss,word"', ['serde', { fields: ['id', 'pw'] }], mask(WHOLE, "'X'", ['pw']))
        .raw,
    ).toBe('1,"X"')
    const extract = ['regex_extract', { regex: '/(?<__json>\\{.*)/' }]
    const parse = ['serde', { type: 'json', srcField: '__json' }]
    expect(
      masked('<13>app: {"pw":"s\\u00e9c\\/ret"}', extract, parse, mask(WHOLE, "'X'", ['pw'])).raw,
    ).toBe('<13>app: {"pw":"X"}')
  })

  test('also where the copy was cut from a longer word', () => {
    expect(
      masked(
        'by userbob',
        ['regex_extract', { regex: '/user(?<name>\\w+)/' }],
        mask(WHOLE, "'X'", ['name']),
      ).raw,
    ).toBe('by userX')
  })

  test('and leaves values that only look alike', () => {
    expect(
      result('at 10:42:07 age=42 retries=42 port=4242', KVP, mask(WHOLE, "'X'", ['age'])),
    ).toEqual({
      _raw: 'at 10:42:07 age=X retries=42 port=4242',
      age: 'X',
      retries: '42',
      port: '4242',
    })
    expect(masked('user=bob likes bobcats', KVP, mask(WHOLE, "'X'", ['user'])).raw).toBe(
      'user=X likes bobcats',
    )
    expect(
      masked(jsonEvent('{"age":42,"retries":42,"n":1.10}'), mask(WHOLE, "'X'", ['age'])).raw,
    ).toBe('{"age":"X","retries":42,"n":1.10}')
  })

  test('a number inside a text is not confused with that of another key', () => {
    expect(masked('count=3 msg="try 3 of 5"', KVP, mask('/\\d/g', "'X'", ['msg'])).raw).toBe(
      'count=3 msg="try X of X"',
    )
  })

  test('even if the replacement happens to contain the value', () => {
    expect(masked('pin=42', KVP, mask(WHOLE, "'a1f42c'", ['pin'])).raw).toBe('pin=a1f42c')
  })

  test('a key of a JSON _raw is masked there, by a wildcard too, and only once', () => {
    const json = '{"user":{"pw":"hunter2"},"note":"tried hunter2","n":1.10}'
    expect(sent(masked(jsonEvent(json), mask(WHOLE, "'X'", ['*.pw'])))).toBe(
      '{"event":{"user":{"pw":"X"},"note":"tried X","n":1.10}}',
    )
    expect(masked(jsonEvent('{"a":"123456"}'), mask('/\\d+/g', 'g0.length', ['*'])).raw).toBe(
      '{"a":"6"}',
    )
  })
})

describe('masking _raw masks copies', () => {
  test('whole, embedded, nested and internal ones', () => {
    const event = masked(
      {
        _raw: 'password=hunter2 ok',
        password: 'hunter2',
        note: 'used hunter2',
        deep: { list: ['hunter2'] },
        __kept: 'hunter2',
        source: '/hunter2/log',
      },
      mask('/(password=)\\S+/', '`${g1}X`'),
    )
    expect(event.toObject()).toEqual({
      _raw: 'password=X ok',
      password: 'X',
      note: 'used X',
      deep: { list: ['X'] },
      source: '/X/log',
    })
    expect(event.get('__kept')).toBe('X')
  })

  test('numbers, and pieces of what was masked', () => {
    const event = {
      _raw: 'ann@example.org cvv=123 took=123 4111111111111111',
      domain: 'example.org',
      cvv: 123,
      took: 123,
      card: 4111111111111111,
    }
    const steps = [
      mask('/\\S+@\\S+/', "'EMAIL'"),
      mask('/cvv=\\d+/', "'cvv=X'"),
      mask('/\\d{12}(?=\\d{4})/', "'*'"),
    ]
    expect(result(event, ...steps)).toEqual({
      _raw: 'EMAIL cvv=X took=123 *1111',
      domain: 'EMAIL',
      cvv: 'X',
      took: 123,
      card: '*1111',
    })
    expect(
      result('user=bob pw=hunter2', KVP, mask('/user=\\S+ pw=\\S+/', "'user=U pw=P'")),
    ).toMatchObject({ user: 'U', pw: 'P' })
    expect(result('a=1 ssn=123456789', KVP, mask('/ ssn=\\d+/', "''"))).toEqual({
      _raw: 'a=1',
      a: '1',
      ssn: '',
    })
  })

  test('decoded ones, and keys', () => {
    expect(
      result(
        '<a><pw>s&amp;cret</pw></a>',
        ['serde', { type: 'xml' }],
        mask('/<pw>.*<.pw>/', "'<pw>X</pw>'"),
      ).a,
    ).toEqual({ pw: 'X' })
    const event = masked(
      '{"ann@x.org":1,"by":{"bob@x.org":2}}',
      JSON_FIELDS,
      mask('/\\w+@x.org/g', "'X'"),
    )
    expect(event.toObject()).toEqual({ _raw: '{"X":1,"by":{"X":2}}', X: 1, by: { X: 2 } })
  })

  test('but tidying the text changes no field', () => {
    const event = {
      _raw: 'May 1 web-1 INFO group=a   b',
      host: 'web-1',
      level: 'INFO',
      text: 'a   b',
    }
    expect(result(event, mask('/^.*group=/', "'group='"), mask('/\\s+/g', "' '"))).toEqual({
      ...event,
      _raw: 'group=a b',
    })
  })

  test('a clone that was made before keeps its values', () => {
    const event = jsonEvent('{"pw":"hunter2"}')
    const copy = event.clone()
    masked(event, mask('/hunter2/', "'X'"))
    expect([event.get('pw'), copy.get('pw')]).toEqual(['X', 'hunter2'])
  })
})

describe('a JSON _raw stays JSON', () => {
  test.each([
    [
      'a number',
      '{"card":4111111111111111,"n":1.10}',
      '/\\d{16}/g',
      "'X'",
      '{"card":"X","n":1.10}',
    ],
    [
      'a number with its key',
      '{"pin":1234,"n":1234}',
      '/"pin":\\d+/',
      `'"pin":X'`,
      '{"pin":"X","n":1234}',
    ],
    ['a greedy match', '{"m":"pw=abc","u":"ann"}', '/pw=\\S+/', "'pw=X'", '{"m":"pw=X","u":"ann"}'],
    ['a quote in the replacement', '{"m":"abc"}', '/abc/', `'"'`, '{"m":"\\""}'],
    ['a quote in the value', '{"pw":"ab\\"cd"}', '/"pw":"[^"]+"/', `'"pw":"X"'`, '{"pw":"X"}'],
    [
      'an escape before the value',
      '{"m":"ssn\\n123-45"}',
      '/\\b\\d{3}-\\d\\d/g',
      "'X'",
      '{"m":"ssn\\nX"}',
    ],
    [
      'an escape in the value',
      '{"m":"jos\\u00e9@x.org"}',
      '/[\\p{L}]+@/gu',
      "'X@'",
      '{"m":"X@x.org"}',
    ],
    [
      'JSON in a string',
      '{"m":"{\\"pw\\":\\"abc\\"}"}',
      '/"pw":"\\w+"/g',
      `'"pw":"X"'`,
      '{"m":"{\\"pw\\":\\"X\\"}"}',
    ],
  ])('with %s', (_name, json, regex, replacement, expected) => {
    expect(sent(masked(jsonEvent(json), mask(regex, replacement)))).toBe(`{"event":${expected}}`)
    expect(masked(json, mask(regex, replacement)).raw).toBe(expected)
  })

  test('and the event is a dead letter if it cannot', () => {
    const { run, deadLetters } = pipeline([{ id: 'mask', conf: mask('/\\{"a.*?\\}/', "'X'")[1] }])
    expect(run('{"login":{"a":"ann","b":"pw"}}')).toEqual([])
    expect(deadLetters).toHaveLength(1)
  })

  test('and no secret leaves, whichever side is masked', () => {
    const noise = fc.string({ unit: fc.constantFrom(...'ab é"\\/\n{}:,=') })
    const side = fc.constantFrom('_raw', 'deep.secret', '*', 'deep.*')
    const secret = fc.tuple(fc.integer({ min: 100_000, max: 999_999 }), noise, noise, fc.boolean())
    fc.assert(
      fc.property(
        secret,
        side,
        fc.boolean(),
        fc.boolean(),
        ([number, before, after, isNumber], field, isBody, extracts) => {
          const value = isNumber ? number : `${before}${number}${after}`
          const json = JSON.stringify({
            deep: { secret: value },
            echo: [`${after} ${number}`],
            inner: JSON.stringify({ value }),
          })
          const steps = extracts || !isBody ? [JSON_FIELDS] : []
          const event = masked(
            isBody ? jsonEvent(json) : json,
            ...steps,
            mask('/\\d{6}/g', "'X'", [field]),
          )
          expect(sent(event)).not.toContain(String(number))
          expect(Object.keys(JSON.parse(event.raw))).toEqual(['deep', 'echo', 'inner'])
        },
      ),
      { seed: 11, numRuns: 300 },
    )
  })
})

test.each([
  ['/%20/g', "' '", 'web%20server', 'web server'],
  ['/%25/g', "'%'", 'up%2525to', 'up%25to'],
  ['/&amp;/g', "'&'", 'Smith&amp;Sons', 'Smith&Sons'],
  ['/&amp;/g', "'&'", 'write &amp;amp; for it', 'write &amp; for it'],
  ['/.+/', 'encodeURIComponent(g0)', 'web server', 'web%20server'],
])('%s as %s only changes escapes, so copies stay', (regex, replaceExpr, before, after) => {
  const event = result({ name: before, copy: before }, mask(regex, replaceExpr, ['name']))
  expect(event).toEqual({ name: after, copy: before })
})

test('wording is the letters and digits of a text, without escaped spacing', () => {
  const wordingOf = (text) => text.replace(/\\[nrt]|[^\p{L}\p{N}]/gu, '')
  const texts = fc.string({ unit: fc.constantFrom(...'an1 _\\é—٣𝒜😀'), maxLength: 4 })
  const agrees = (one, other) => {
    expect(hasWording(one)).toBe(wordingOf(one) !== '')
    expect(isSameWording(one, other)).toBe(wordingOf(one) === wordingOf(other))
  }
  fc.assert(fc.property(texts, texts, agrees), { seed: 1, numRuns: 3000 })
})

test('a rule that only lays text out gives what its expression would', () => {
  const pieces = fc.constantFrom(
    ...String.raw`\s+ : ^ $ (\w+) (a)? (\s|b) ((a)b) [,:] [^,] (?=a) a |`.split(' '),
  )
  const parts = fc.constantFrom('${g1}', '${g2}', '${g0}', '$1', '$&', ' ', '=', '0', 'X')
  const texts = fc.string({ unit: fc.constantFrom(...'ab :,\n') })
  const agrees = (regex, template, text) => {
    const outcome = (source) => {
      const [id, conf] = mask(`/${regex.join('')}/gm`, source)
      return pipeline([{ id, conf }]).run(text)[0]?.raw
    }
    const source = `\`${template.join('')}\``
    expect(outcome(source)).toBe(outcome(`${source}.valueOf()`))
  }
  const regexes = fc.array(pieces, { minLength: 1, maxLength: 3 })
  fc.assert(fc.property(regexes, fc.array(parts, { maxLength: 3 }), texts, agrees), {
    seed: 1,
    numRuns: 400,
  })
})
