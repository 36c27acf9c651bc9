import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { encodeText } from '../../src/core/bytes.ts'
import { parseLoosely } from '../../src/formats/json/mend.ts'
import { run } from '../breakers/support.ts'
import { pipeline, sent } from '../functions/support.ts'

const fieldsOf = (text) => parseLoosely(encodeText(text))?.toObject()

test.each([
  ['{"a":1,"b":"hello wor', { a: 1, b: 'hello wor' }],
  ['{"a":1,"b":"tab\\', { a: 1, b: 'tab' }],
  ['{"a":"\\n\\u00', { a: '\n' }],
  ['{"a":{"b":[1,tru', { a: { b: [1, 'tru'] } }],
  ['{"a":1.', { a: '1.' }],
  ['{"a":1,', { a: 1 }],
  ['{"a":1,"b', { a: 1, b: null }],
  ['{"a":1, "b": ', { a: 1, b: null }],
  ['{"a":-Infinity,"b":NaN,}', { a: '-Infinity', b: 'NaN' }],
  ['{"a":1},', { a: 1 }],
  ['{"a":1}\0', { a: 1 }],
  ['{"a":+Inf,"b":-nan(ind),"c":,"d":-}', { a: '+Inf', b: '-nan(ind)', c: null, d: '-' }],
  ['{"status":000,"ip":10.0.0.1 ,"n":.5}', { status: '000', ip: '10.0.0.1', n: '.5' }],
  ['{"a":1,"b":2...[truncated]', { a: 1, b: '2...[truncated]' }],
  ['{"a":"x" "b":1 "c":2}', { a: 'x', b: 1, c: 2 }],
  [
    `{'a': None, 'b': [True], 'c': "it's", 'd': 'a "b"'}`,
    { a: null, b: [true], c: "it's", d: 'a "b"' },
  ],
  ["{'on': date(2026, 3, 14), 'n': 1}", { on: 'date(2026, 3, 14)', n: 1 }],
  ["{ id: 7, user: 'kim' }", { id: 7, user: 'kim' }],
  ['{"a"=>1, "b"=>"x"}', { a: 1, b: 'x' }],
  ['{"a":"say "hi", then go","b":"27"","c":1}', { a: 'say "hi", then go', b: '27"', c: 1 }],
  ['{"a":"{"b":"x","c":1}","d":2}', { a: '{"b":"x","c":1}', d: 2 }],
  [String.raw`{"a":"C:\Temp\"}`, { a: 'C:\\Temp\\' }],
  [
    String.raw`{"a":"D:\","b":"CORP\tom","c":"C:\Users"}`,
    { a: 'D:\\', b: 'CORP\\tom', c: 'C:\\Users' },
  ],
  [String.raw`{"a":"\\srv\x86\b","b":"lib\x64"}`, { a: '\\\\srv\\x86\\b', b: 'lib\\x64' }],
  [String.raw`{"a":"\x22\xC3\xA9\x5C","b":"\x16\xA5"}`, { a: '"é\\', b: '\\x16\\xA5' }],
  [String.raw`{"a":"it\'s\n\/"}`, { a: "it's\n/" }],
  [String.raw`{"a":"Plan B:\nwait","b":"{\"c\":\"d\"}`, { a: 'Plan B:\nwait', b: '{"c":"d"}' }],
  ['{"a":1} and more', undefined],
  ['{"a":"x"} and more', undefined],
  ['{"a":"x"}{"a":"y"}', undefined],
  ['{user} logged in', undefined],
])('%s has its fields', (text, fields) => {
  expect(fieldsOf(text)).toEqual(fields)
})

test('wherever an object is cut, the members before the cut keep their values', () => {
  const values = fc.array(fc.jsonValue({ maxDepth: 3 }), { minLength: 1, maxLength: 4 })
  fc.assert(
    fc.property(values, fc.constantFrom(0, 1), (list, indent) => {
      const object = Object.fromEntries(list.map((value, at) => [`key${at}`, value]))
      const json = JSON.stringify(object, null, indent)
      for (let end = json.indexOf('k'); end < json.length; end++) {
        const fields = fieldsOf(json.slice(0, end))
        const begun = json.slice(0, end).match(/"key\d"/g)?.length ?? 0
        expect(fields).toBeDefined()
        for (let at = 0; at < begun - 1; at++)
          expect(JSON.stringify(fields[`key${at}`])).toBe(JSON.stringify(list[at]))
      }
    }),
    { seed: 1, numRuns: 200 },
  )
})

const FLAWED = [
  '{"user":"bob","password":"hush","n":1.10,}',
  String.raw`{"user":"bob","password":"hush","n":1.10,"home":"C:\Users\bob"}`,
  '{"user":"bob","password":"hush","n":1.10,"message":"cut sho',
  '{"user":"bob","n":1.10,"password":"hush',
  '{"user":"bob","n":1.10,"say":"a "b" c","password":"hush","ok":True}',
  String.raw`{"user":"bob","n":1.10,"dir":"C:\Temp\","password":"hush"}`,
  "{'user': 'bob', 'n': 1.10, 'password': 'hush'}",
]
const REMOVE = { id: 'eval', conf: { remove: ['password'] } }
const MASK = { id: 'mask', conf: { rules: [{ matchRegex: '/bob/g', replaceExpr: "'X'" }] } }

test.each(FLAWED)('a field that is removed from %s is not sent', (text) => {
  const broken = () => run({ type: 'json' }, text).all[0]
  const ways = [
    [broken(), [REMOVE]],
    [broken(), [MASK, REMOVE]],
    [text, [{ id: 'serde', conf: { type: 'json' } }, REMOVE]],
    [text, [{ id: 'serde', conf: { type: 'json', mode: 'reserialize', remove: ['password'] } }]],
  ]
  for (const [event, functions] of ways) {
    const envelope = sent(pipeline(functions).run(event)[0])
    expect(envelope).not.toContain('hush')
    expect(JSON.parse(envelope).event).toMatch(/^\{"user":"(?:bob|X)","n":1\.10[,}]/)
  }
})

test.each(FLAWED)('%s is sent as it came if no key is edited', (text) => {
  const [event] = pipeline([{ id: 'serde', conf: { type: 'json' } }]).run(text)
  expect(JSON.parse(sent(event)).event).toBe(text)
  expect(run({ type: 'json' }, text).raws).toEqual([text])
})

test.each([
  [{ type: 'json' }, 'password'],
  [{ type: 'json', dstField: 'body' }, 'body.password'],
])('serde with %j reads a cut text, and counts it', (conf, name) => {
  const { run: through, counted } = pipeline([
    { id: 'serde', conf: { ...conf, srcField: 'body' } },
    { id: 'eval', conf: { add: [{ name: 'seen', value: name }] } },
  ])
  const events = through({ body: '{"password":"hush","n":"cu' }, { body: '{"password":"ok"}' })
  expect(events.map((event) => event.get('seen'))).toEqual(['hush', 'ok'])
  expect(counted('flawed json')).toBe(1)
})

test('json_unroll gives the elements of a cut array, and counts it', () => {
  const { run: through, counted } = pipeline([{ id: 'json_unroll', conf: { path: 'rows' } }])
  const raws = through('{"rows":[{"a":1},{"a":"cu').map((event) => event.raw)
  expect([raws, counted('flawed json')]).toEqual([['{"a":1}', '{"a":"cu"}'], 1])
})

describe.each([
  {
    id: 'mask',
    conf: { fields: ['password'], rules: [{ matchRegex: '/.+/', replaceExpr: "'X'" }] },
  },
  { id: 'redact', conf: { replacement: 'X' } },
])('$id', (step) => {
  const rawAfter = (text) => pipeline([step]).run(run({ type: 'json' }, text).all[0])[0].raw

  test.each([
    '{"password":"hun"ter22","n":1}',
    '{"password":hunter22 too,"n":1}',
    '{"password"=>"hunter22", "n"=>1}',
    String.raw`{"password":"hunter22\","n":1}`,
  ])('hides the whole value in %s', (text) => {
    expect(rawAfter(text)).toBe('{"password":"X","n":1}')
  })

  test('leaves a flawed text in which it hides nothing', () => {
    const text = '{"say":"a "password" here","n":1}'
    expect(rawAfter(text)).toBe(text)
  })
})

describe('JSON over maxEventBytes', () => {
  const filler = 'x'.repeat(3000)
  const line = JSON.stringify({ before: filler, password: 'hush'.repeat(800), after: filler })
  const reserialize = (conf) => ({
    id: 'serde',
    conf: { type: 'json', mode: 'reserialize', ...conf },
  })

  function outcome(step, text = line) {
    const pieces = run({ type: 'json', maxEventBytes: 2000 }, `${text}\n{"password":"hush"}`).all
    const { run: through, deadLetters } = pipeline([step])
    const passed = through(...pieces).map((event) => event.raw)
    return { passed, held: deadLetters.map((event) => event.raw) }
  }

  test.each([
    REMOVE,
    { id: 'eval', conf: { remove: ['pass*'] } },
    { id: 'eval', conf: { add: [{ name: 'password', value: 'undefined' }] } },
    reserialize({ remove: ['password'] }),
    reserialize({ keep: ['before'] }),
  ])('is held back from where it has a key that %j removes', (step) => {
    const { passed, held } = outcome(step)
    expect(passed.join('')).not.toContain('hush')
    expect([...passed.slice(0, -1), ...held].join('')).toBe(line)
    expect(passed.at(-1)).toBe('{}')
  })

  test('is held back in an array, and by a step that does not see its first piece', () => {
    const leaks = (...given) =>
      outcome(...given)
        .passed.join('')
        .includes('"password"')
    expect(leaks(reserialize({ remove: ['password', '*.password'] }), `[${line}]`)).toBe(false)
    expect(leaks({ ...REMOVE, filter: "_raw.includes('password')" })).toBe(false)
  })

  test('passes if it lacks the key, or if _raw is to be kept', () => {
    expect(outcome(REMOVE, line.replace('password', 'greeting')).held).toEqual([])
    expect(outcome({ id: 'eval', conf: { remove: ['*'], keep: ['_raw'] } }).held).toEqual([])
  })
})
