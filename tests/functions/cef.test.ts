import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { fieldsOf, one, pipeline } from './support.ts'

const raw = String.raw
const CEF = 'CEF:0|Acme|Wall|2.1|900|Blocked|5|'
const DEVICE = { device_vendor: 'Acme', device_product: 'Wall', device_version: '2.1' }
const CEF_CELLS = {
  cef_version: '0',
  ...DEVICE,
  device_event_class_id: '900',
  name: 'Blocked',
  severity: '5',
}
const leef = (version, rest) => `LEEF:${version}|Acme|Wall|2.1|Login|${rest}`
const read = (text, type = 'auto') => one('serde', { type, dstField: 'out' }, text).out

describe('CEF', () => {
  test.each([
    ['', {}],
    [' msg=by rule 7 e= spt=443 \r\n', { msg: 'by rule 7', e: '', spt: '443' }],
    [
      raw`a=x\=y b\=c d=C:\\new\\ e=1\n2 f=a|b`,
      { a: 'x=y b=c', d: 'C:\\new\\', e: '1\n2', f: 'a|b' },
    ],
    [
      raw`p=C:\new\report u=CORP\kim s=\\nas\tools`,
      { p: raw`C:\new\report`, u: raw`CORP\kim`, s: raw`\\nas\tools` },
    ],
    [
      'url=GET /p?a=1&b=2 t=key YQ== m=a = b n=1',
      { url: 'GET /p?a=1&b=2', t: 'key YQ==', m: 'a = b', n: '1' },
    ],
    ['ad.user[0]=kim  my-key=1', { 'ad.user[0]': 'kim ', 'my-key': '1' }],
  ])('the extension %p', (extension, fields) =>
    expect(read(CEF + extension)).toEqual({ ...CEF_CELLS, ...fields }),
  )

  test.each([
    '<134>Mar 14 15:09:26 fw ',
    '<134>1 2026-03-14T15:09:26Z fw app - - [meta@1 seq="7"] \ufeff',
    'Mar 14 15:09:26 fw app[7]: ',
  ])('stands behind %p', (prefix) =>
    expect(read(`${prefix}${CEF}a=1`)).toEqual({ ...CEF_CELLS, a: '1' }),
  )

  test('a header has escapes, and may lack cells', () => {
    expect(read(raw`CEF: 1|A\|B|C\\|a=b`)).toEqual({
      cef_version: '1',
      device_vendor: 'A|B',
      device_product: 'C\\',
      a: 'b',
    })
    expect(read(CEF.slice(0, -1))).toEqual(CEF_CELLS)
  })

  test('a pair that quotes CEF is a pair, and other text is counted', () => {
    expect(read(`got="${CEF}"`)).toEqual({ got: CEF })
    const { run, counted } = pipeline([{ id: 'serde', conf: { type: 'cef' } }])
    run('a=1')
    expect(counted('not cef')).toBe(1)
  })

  test('reads back what the cef function writes', () => {
    const rows = (...names) => names.map((name) => ({ name, value: name }))
    const { run } = pipeline([
      { id: 'cef', conf: { header: rows('cef_version', 'name'), extension: rows('a', 'b') } },
      { id: 'serde', conf: { type: 'cef', dstField: 'back' } },
    ])
    const text = (marks) => fc.string({ unit: fc.constantFrom(...`nCé |=\\${marks}`) })
    const event = fc.record({ name: text(''), a: text('\r\n'), b: text('\n').map((b) => `${b}.`) })
    fc.assert(
      fc.property(event, (fields) => {
        const given = { cef_version: '1', ...fields }
        expect(run({ ...given })[0].get('back')).toMatchObject(given)
      }),
      { seed: 1, numRuns: 2000 },
    )
  })
})

describe('LEEF', () => {
  test.each([
    ['1.0', 'a=x y\tb=2\t'],
    ['1.0', '\ta=x y\tb=2'],
    ['1.0', 'a=x y b=2'],
    ['1.0', 'a=x y|b=2'],
    ['1.0', 'a=x y#011b=2'],
    ['2.0', 'a=x y\tb=2'],
    ['2.0', '|a=x y\tb=2'],
    ['2.0', '^|a=x y^b=2'],
    ['2.0', '||a=x y|b=2'],
    ['2.0', 'x5E|a=x y^b=2'],
    ['2.0', '0x09|a=x y\tb=2'],
    ['2.0', 'xa6|a=x y¦b=2'],
    ['2.0', '\\t|a=x y\tb=2'],
  ])('%s with %p', (version, rest) =>
    expect(read(`<13>Mar 14 15:09:26 fw ${leef(version, rest)}`)).toEqual({
      leef_version: version,
      ...DEVICE,
      event_id: 'Login',
      a: 'x y',
      b: '2',
    }),
  )

  test('values keep their backslashes, tabs and equal signs', () => {
    const text = leef('1.0', 'u=CORP\\nancy\td=C:\\Temp\\\tm=Result:\tok, n=1\tp=C:\\\\x')
    expect(read(text, 'leef')).toMatchObject({
      u: raw`CORP\nancy`,
      d: 'C:\\Temp\\',
      m: 'Result:\tok, n=1',
      p: raw`C:\x`,
    })
  })
})

test.each([
  [`${CEF}end=1 rt=1773500966120 a=1`, 1773500966.12],
  [`${CEF}rt=Mar 14 2026 15:09:26 a=1`, 1773500966],
  [`${CEF}rt=Mar 14 2026 16:09:26.120 GMT+01:00`, 1773500966.12],
  [`${CEF}start=Mar 14 2026 10:09:26 EST`, 1773500966],
  [`${CEF}rt=never`, 7],
  [leef('1.0', 'devTime=1773500966'), 1773500966],
  [leef('1.0', 'devTime=04/03/2026 15:09:26\tdevTimeFormat=dd/MM/yyyy HH:mm:ss'), 1772636966],
  [leef('1.0', 'devTimeFormat=Milliseconds\tdevTime=1773500966120'), 1773500966.12],
])('the time of %p', (_raw, time) => {
  const timeAfter = (conf) => one('serde', { type: 'auto', ...conf }, { _raw, _time: 7 })._time
  expect([{ keep: ['a'] }, { override: false }, { dstField: 'x' }].map(timeAfter)).toEqual([
    time,
    7,
    7,
  ])
})

test.each([
  ['1.0', 'a=1\tcs(User-Agent)=x y\tin/out=2', { a: '1', 'cs(User-Agent)': 'x y', 'in/out': '2' }],
  ['1.0', '5|a=1\tb=5 c=5', { a: '1', b: '5 c=5' }],
  ['2.0', '^|a=1\tb=2', { a: '1', b: '2' }],
  ['2.0', '^|a=1 b=2', { a: '1 b=2' }],
])('LEEF %s keeps apart the attributes of %p', (version, rest, fields) =>
  expect(read(leef(version, rest))).toMatchObject(fields),
)

test.each([
  ['cef', 'CEF:0|a|b|1|2|n|5|dtz=Europe/Berlin rt=Mar 14 2026 16:09:26'],
  ['cef', 'CEF:0|a|b|1|2|n|5|rt=Mar 14 2026 15:09:26 GMT dtz=Europe/Berlin'],
  ['cef', 'CEF:0|a|b|1|2|n|5|rt=1773500966000 dtz=Europe/Berlin'],
  ['cef', 'CEF:0|a|b|1|2|n|5|rt=0 start=1773500966000'],
  ['leef', 'LEEF:1.0|a|b|1|e|devTime=14 03 26 16:09:26 CET\tdevTimeFormat=dd MM yy HH:mm:ss'],
  ['leef', 'LEEF:1.0|a|b|1|e|devTime=14 03 26 03:09:26 PM\tdevTimeFormat=dd MM yy hh:mm:ss'],
  ['leef', 'LEEF:1.0|a|b|1|e|devTime=14/03/2026 15:09:26\tdevTimeFormat=dd/mm/yyyy HH:mm:ss'],
])('%s: %j is at 15:09:26 UTC', (type, text) => {
  expect(fieldsOf('serde', { type }, text)._time).toBe(1773500966)
})

test.each([
  ['ran ls | wc|High|src=1', { name: 'ran ls | wc', severity: 'High', src: '1' }],
  ['a|b|c|7|src=1|2|', { name: 'a|b|c', severity: '7', src: '1|2|' }],
  ['n|Info|msg=a|7|b', { name: 'n', severity: 'Info', msg: 'a|7|b' }],
  ['n|src=1 msg=a|b', { name: 'n', src: '1', msg: 'a|b' }],
])('a header that ends in %j keeps its cells apart', (rest, fields) => {
  expect(fieldsOf('serde', { type: 'cef' }, `CEF:0|a|b|1|2|${rest}`)).toMatchObject(fields)
})
