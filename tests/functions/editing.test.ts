import { describe, expect, test } from 'bun:test'
import { Metrics } from '../../src/core/metrics.ts'
import { jsonEvent } from '../expressions/support.ts'
import { all, fieldsOf, one, pipeline, sent, through } from './support.ts'

const EXACT = '{"id":9007199254740993,"price":1.10,"user":{"name":"zoë","rate":2.50},"pin":"1234"}'
const asCribl = (functions) =>
  pipeline([{ id: 'chain', conf: { processor: 'theirs' } }], {
    pipelines: [{ id: 'theirs', compat: 'cribl', conf: { functions } }],
  })
const edited = (id, conf) => through(jsonEvent(EXACT), [id, conf])[0]

test('C.confVersion changes with the pipelines', () => {
  const versionWith = (name) => one('eval', { add: [{ name, value: 'C.confVersion' }] }, 'x')[name]
  expect(versionWith('a')).toMatch(/^[\da-f]{7}$/)
  expect(versionWith('a')).toBe(versionWith('a'))
  expect(versionWith('a')).not.toBe(versionWith('b'))
})

test("only with Cribl's meaning does a pair's value lose its braces", () => {
  const text = 'id={1,2} json={"a":1}'
  const fieldsBy = (conf) => asCribl([{ id: 'serde', conf }]).run(text)[0].fields
  expect(fieldsBy({ type: 'kvp' })).toEqual({ id: '1,2', json: '{"a":1}' })
  expect(fieldsBy({ type: 'kvp', allowedValueChars: ['{', '}'] }).id).toBe('{1,2}')
  expect(fieldsOf('serde', { type: 'kvp' }, text).id).toBe('{1,2}')
})

describe('eval', () => {
  test('counts an index that is set from a name which no field has', () => {
    const add = [{ name: 'index', value: 'netfw' }]
    const { run, counted } = pipeline([{ id: 'eval', conf: { add } }])
    const events = run({ index: 'main' }, { index: 'main', netfw: 'edge' })
    expect(events.map((event) => event.get('index'))).toEqual([undefined, 'edge'])
    expect(counted('no field netfw to set index from; text needs quotes')).toBe(1)
  })

  test('adds in order, clears on undefined, and then removes', () => {
    const add = [
      { name: 'twice', value: 'count * 2' },
      { name: 'more', value: 'twice + 1' },
      { name: 'stale', value: 'undefined' },
      { name: 'never', value: '1', disabled: true },
      { name: 'absent.child', value: '1' },
    ]
    expect(one('eval', { add, remove: ['count'] }, { count: 2, stale: 1 })).toEqual({
      twice: 4,
      more: 5,
      absent: { child: 1 },
    })
  })

  test('keep shields from remove, and children need their own term', () => {
    const event = { _raw: 'x', user: { id: 1, name: 'a' }, tags: ['t'], other: 1 }
    const kept = (...keep) => one('eval', { remove: ['*'], keep }, event)
    expect(kept('_raw', 'user*', 'tags')).toEqual({ _raw: 'x', user: event.user, tags: ['t'] })
    expect(kept('user')).toEqual({ user: {} })
    expect(kept('user.id')).toEqual({ user: { id: 1 } })
    expect(one('eval', { remove: ['!_raw', '!other', '*'] }, event)).toEqual({
      _raw: 'x',
      other: 1,
    })
  })

  test('removes an internal field only by its exact name', () => {
    const left = (...remove) => through({ __note: 1 }, ['eval', { remove }])[0].get('__note')
    expect([left('*', '__*'), left('__note')]).toEqual([1, undefined])
  })

  test('an exact name edits the JSON that is sent and keeps the rest exact', () => {
    const event = edited('eval', { add: [{ name: 'user.name', value: "'ann'" }], remove: ['pin'] })
    expect(sent(event)).toBe(
      '{"event":{"id":9007199254740993,"price":1.10,"user":{"name":"ann","rate":2.50}}}',
    )
  })

  test('a wildcard hides fields and never edits _raw', () => {
    const event = edited('eval', { remove: ['*'], keep: ['_raw', 'id'] })
    expect(event.names()).toEqual(['_raw', 'id'])
    expect(sent(event)).toBe(`{"event":${EXACT}}`)
  })

  test('override and skipMissing map attributes', () => {
    const mapped = (options, event) =>
      one('eval', { add: [{ name: 'out', value: 'from', skipMissing: true, ...options }] }, event)
        .out
    expect(mapped({}, { from: '', out: 'old' })).toBe('')
    expect(mapped({}, { from: null, out: 'old' })).toBe('old')
    expect(mapped({ override: false }, { from: 'new', out: 'old' })).toBe('old')
    expect(mapped({ override: false }, { from: 'new' })).toBe('new')
  })

  test('a bad expression is refused with its place', () => {
    expect(() => one('eval', { add: [{ name: 'a', value: '1 +' }] }, {})).toThrow(
      'conf.add[0].value',
    )
  })
})

describe('rename', () => {
  const pairs = (...list) => ({
    rename: list.map(([currentName, newName]) => ({ currentName, newName })),
  })

  test('replaces only if told to, and skips absent and internal fields', () => {
    const conf = pairs(['a', 'b'], ['absent', 'c'], ['__hidden', 'd'])
    const event = { a: 1, b: 2, c: 3, __hidden: 4 }
    expect(one('rename', conf, event)).toEqual({ b: 1, b_2: 2, c: 3 })
    expect(one('rename', { ...conf, override: true }, event)).toEqual({ b: 1, c: 3 })
    expect(one('rename', { ...conf, override: false }, { a: 1, b: 2 })).toEqual({ a: 1, b: 2 })
  })

  test('renames in the JSON that is sent, nested keys too', () => {
    expect(edited('rename', pairs(['price', 'cost'], ['user.name', 'login'])).raw).toBe(
      '{"id":9007199254740993,"cost":1.10,"user":{"rate":2.50},"pin":"1234","login":"zoë"}',
    )
  })

  test('loses no value for want of a parent', () => {
    expect(one('rename', pairs(['status', 'http.status']), { status: 1, http: 2 })).toEqual({
      http: 2,
      'http.status': 1,
    })
    expect(one('rename', pairs(['status', 'http.status']), { status: 1, http: {} })).toEqual({
      http: { status: 1 },
    })
  })

  test('an expression renames every key, of the event or of base fields', () => {
    const renameExpr = "name.startsWith('m_') ? name.slice(2) : undefined"
    const event = { m_a: 1, b: 2, one: { m_c: 3 }, two: { deep: { m_d: 4 } } }
    expect(one('rename', { renameExpr }, event)).toEqual({ ...event, m_a: undefined, a: 1 })
    expect(one('rename', { renameExpr, baseFields: ['one', 'two.*'] }, event)).toEqual({
      ...event,
      one: { c: 3 },
      two: { deep: { d: 4 } },
    })
    expect(edited('rename', { renameExpr: "name == 'pin' ? 'code' : name" }).raw).toBe(
      EXACT.replace('pin', 'code'),
    )
  })
})

describe('flow', () => {
  test('drop discards and counts; comment does nothing', () => {
    const { run, counted } = pipeline([
      { id: 'comment' },
      { id: 'drop', filter: "level == 'debug'" },
    ])
    expect(run({ level: 'debug' }, { level: 'info' }).map((event) => event.get('level'))).toEqual([
      'info',
    ])
    expect(counted('drop')).toBe(1)
  })

  test('clone passes the original, then copies whose edits stay their own', () => {
    const clones = [{ to: 'special siem', pin: 'price * 10' }, { to: 'absent' }]
    const [original, first, second] = through(jsonEvent(EXACT), ['clone', { clones }])
    expect(sent(original)).toBe(`{"event":${EXACT}}`)
    expect([first.get('to'), first.get('pin'), second.get('to')]).toEqual([
      'special siem',
      11,
      'absent',
    ])
    expect(second.raw).toBe(EXACT)
  })

  test("with Cribl's meaning, __cloneCount tells the original from each copy", () => {
    const functions = [
      { id: 'clone', conf: { clones: [{}, {}] } },
      { id: 'eval', conf: { add: [{ name: 'count', value: '__cloneCount' }] } },
    ]
    expect(
      asCribl(functions)
        .run({ a: 1 })
        .map((event) => event.get('count')),
    ).toEqual([0, 1, 2])
  })

  test('chain runs another pipeline and returns', () => {
    const append = (letter) => ({
      id: 'eval',
      conf: { add: [{ name: '_raw', value: `_raw + '${letter}'` }] },
    })
    const { run } = pipeline([{ id: 'chain', conf: { processor: 'inner' } }, append('c')], {
      pipelines: [{ id: 'inner', conf: { functions: [append('b')] } }],
    })
    expect(run('a')[0].raw).toBe('abc')
  })

  test('sampling keeps one in rate by the first rule, and counts the rest', () => {
    const rules = [
      { filter: 'noisy', rate: 5 },
      { filter: 'noisy', rate: 2 },
    ]
    const { run, counted } = pipeline([{ id: 'sampling', conf: { rules } }])
    const kept = run(...Array(20).fill({ noisy: true }), {})
    expect(kept.map((event) => event.get('sampled'))).toEqual([5, 5, 5, 5, 1])
    expect(counted('sampling')).toBe(16)
  })

  test('regex_filter drops what any regex matches, also with a g flag', () => {
    const conf = { regex: '/debug/gi', regexList: [{ regex: '/^ping/' }] }
    const kept = pipeline([{ id: 'regex_filter', conf }]).run('DEBUG', 'DEBUG', 'ping', 'error', {})
    expect(kept.map((event) => event.raw)).toEqual(['error', undefined])
  })

  test('code keeps its changes so far when it throws', () => {
    const { run, failures } = pipeline([
      { id: 'code', conf: { code: '__e.seen = 1; while (true) {}' } },
    ])
    expect(run({})[0].toObject()).toEqual({ seen: 1 })
    expect(failures).toHaveLength(1)
  })
})

describe('reshaping', () => {
  test('flatten joins paths, and writes what is too deep as JSON', () => {
    const event = { a: { b: [1, { c: 2 }], d: null }, other: { e: 3 } }
    expect(one('flatten', {}, event)).toEqual({ a_b_0: 1, a_b_1_c: 2, a_d: null, other_e: 3 })
    expect(
      one('flatten', { fields: ['a'], depth: 2, delimiter: '.', prefix: 'p.' }, event),
    ).toEqual({
      'p.a.b': '[1,{"c":2}]',
      'p.a.d': null,
      other: { e: 3 },
    })
  })

  test('foldkeys nests dotted names, and leaves one that has no room', () => {
    expect(
      one('foldkeys', {}, { 'a.b': 1, 'a.c.d': 2, e: 3, 'e.f': 4, 'x.__proto__.y': 5 }),
    ).toEqual({
      a: { b: 1, c: { d: 2 } },
      e: 3,
      'e.f': 4,
      x: JSON.parse('{"__proto__":{"y":5}}'),
    })
  })

  test('numerify converts numerals only, and keeps every digit', () => {
    const event = {
      a: '1.256',
      empty: '',
      yes: true,
      none: null,
      word: '1a',
      deep: { b: ['2'] },
      zip: '10',
    }
    expect(one('numerify', { format: 'fix', ignoreFields: ['zip'] }, event)).toEqual({
      ...event,
      a: 1.26,
      deep: { b: [2] },
    })
    expect(one('numerify', { filterExpr: "name == 'zip'" }, event)).toEqual({ ...event, zip: 10 })
    expect(sent(through({ id: '9007199254740993' }, ['numerify', {}])[0])).toBe(
      '{"event":{"id":9007199254740993}}',
    )
    expect(edited('numerify', {}).raw).toBe(EXACT.replace('"1234"', '1234'))
  })

  test('numerify leaves phone numbers and hashes, and keeps the digits before an exponent', () => {
    const ids = {
      phone: '+15550100123',
      commit: '4821e37',
      id: '0b11',
      tag: '0e12',
      rc: '0x0000001F',
    }
    expect(one('numerify', {}, { ...ids, a: '+5', b: '25e3' })).toEqual({ ...ids, a: 5, b: 25_000 })
    expect(sent(through({ tiny: '1e-400' }, ['numerify', {}])[0])).toContain(':1e-400}')
    const long = '1.234567890123456789e+02'
    expect(sent(through({ long }, ['numerify', {}])[0])).toContain(`:${long}}`)
  })

  test('unroll makes a copy an element, passes a non-array and drops an empty one', () => {
    const conf = { srcExpr: 'items', dstField: 'items' }
    const copies = through(jsonEvent('{"n":1.0,"items":[1,{"a":2}]}'), ['unroll', conf])
    expect(copies.map((event) => event.raw)).toEqual([
      '{"n":1.0,"items":1}',
      '{"n":1.0,"items":{"a":2}}',
    ])
    expect(all('unroll', conf, { items: 'text' })).toEqual([{ items: 'text' }])
    expect(all('unroll', conf, { items: [] })).toEqual([])
  })

  test('json_unroll merges each element with the rest, exactly', () => {
    const json = '{"n":1.10,"data":{"é":1,"rows":[{"n":9007199254740993},7]}}'
    const raws = (conf, input = json) => all('json_unroll', conf, input).map((event) => event._raw)
    expect(raws({ path: 'data.rows' })).toEqual([
      '{"n":9007199254740993,"data":{"é":1},"n_2":1.10}',
      '{"n":1.10,"data":{"é":1},"value":7}',
    ])
    expect(raws({ path: 'data.rows', name: 'row' })[1]).toBe('{"n":1.10,"data":{"é":1},"row":7}')
    expect(raws({}, ' [{"a":1},{"a":2}]')).toEqual(['{"a":1}', '{"a":2}'])
    expect([
      raws({ path: 'n' }),
      raws({ path: 'a' }, '{"a":['),
      raws({ path: 'a' }, '{"a":[]}'),
    ]).toEqual([[json], ['{"a":['], []])
    expect(all('json_unroll', { path: 'data.rows' }, jsonEvent(json))[1].value).toBe(7)
  })

  test("json_unroll keeps the parent's value of a shared key, unless it acts as Cribl", () => {
    const json = '{"id":1,"id_2":2,"same":3,"rows":[{"id":4,"same":3}]}'
    const functions = [{ id: 'json_unroll', conf: { path: 'rows' } }]
    expect(pipeline(functions).run(json)[0].raw).toBe('{"id":4,"id_2":2,"same":3,"id_3":1}')
    const { run } = asCribl(functions)
    expect(run(json)[0].raw).toBe('{"id":4,"id_2":2,"same":3}')
  })

  test.each([
    ['json_unroll', { path: 'data.items' }],
    ['unroll', { srcExpr: 'data.items', dstField: 'item' }],
    ['unroll', { srcExpr: 'data.items' }],
    ['unroll', { srcExpr: "(__e[ 'data' ]?.['items']) // the list" }],
  ])('%s %j loses no content beside an empty array, unless it acts as Cribl', (id, conf) => {
    const json = '{"id":1.0,"data":{"items":[]}}'
    const own = pipeline([{ id, conf }])
    const passed = own.run(jsonEvent(json), jsonEvent('{"data":{"items":[]}}'))
    expect([passed.map(({ raw }) => raw), own.counted(id)]).toEqual([[json], 1])
    const theirs = asCribl([{ id, conf }])
    expect([theirs.run(jsonEvent(json)), theirs.counted(id)]).toEqual([[], 1])
  })

  test.each([
    'items.slice(1)',
    '__chosen',
    "__e['__chosen']",
    '__e?.__chosen',
    '__e[ "__chosen" ]',
  ])('unroll drops an event of which %s selects nothing', (srcExpr) => {
    const { run, counted } = pipeline([
      { id: 'eval', conf: { add: [{ name: '__chosen', value: '[]' }] } },
      { id: 'unroll', conf: { srcExpr, dstField: 'item' } },
    ])
    expect([run({ id: 1, items: [1] }), counted('unroll')]).toEqual([[], 1])
  })

  test('xml_unroll makes an event of each element, with those it inherits', () => {
    const xml = '<P><id>é😀</id><C k="a>b"><n>1 &amp; 2</n></C><C/></P>'
    expect(all('xml_unroll', { unroll: '^P\\.C$', inherit: '^P\\.id$' }, xml)).toEqual([
      { _raw: '<C k="a>b"><id>é😀</id><n>1 &amp; 2</n></C>', unroll_idx: 0 },
      { _raw: '<C><id>é😀</id></C>', unroll_idx: 1 },
    ])
    expect(all('xml_unroll', { unroll: 'C' }, '<P><C>')).toEqual([{ _raw: '<P><C>' }])
    expect(all('xml_unroll', { unroll: 'C' }, '<P><C>a & b</C></P>')[0]._raw).toBe('<C>a & b</C>')
  })

  test('xml_unroll leaves an event whole if its copies would be quadratic', () => {
    const _raw = `<P>${'<id>1</id><C/>'.repeat(8000)}</P>`
    expect(all('xml_unroll', { unroll: 'C', inherit: 'id' }, _raw)).toEqual([{ _raw }])
    expect(all('xml_unroll', { unroll: 'C' }, _raw)).toHaveLength(8000)
  })

  test('event_breaker breaks _raw again; pieces inherit fields and a missing time', () => {
    const event = {
      _raw: '2024-05-01T00:00:00Z one\ntwo',
      _time: 5,
      host: 'web',
      env: 'prod',
      cribl_breaker: 'first',
    }
    const inherited = { host: 'web', env: 'prod', cribl_breaker: ['first', 'event_breaker_func'] }
    expect(all('event_breaker', { existingOrNew: 'new' }, event)).toEqual([
      { _raw: '2024-05-01T00:00:00Z one', _time: 1714521600, ...inherited },
      { _raw: 'two', _time: 5, ...inherited },
    ])
    expect(all('event_breaker', { existingOrNew: 'new' }, { env: 1 })).toEqual([{ env: 1 }])
  })

  test('event_breaker takes a ruleset, and places the errors of a rule', () => {
    const rulesets = [
      { id: 'records', rules: [{ name: 'each', type: 'json_array', jsonArrayField: 'Records' }] },
    ]
    const { run } = pipeline([{ id: 'event_breaker', conf: { existingRule: 'records' } }], {
      rulesets,
    })
    const pieces = run(jsonEvent('{"Records":[{"a":1},{"a":2}]}'))
    expect(pieces.map((piece) => [piece.get('a'), piece.get('Records'), piece.breaker])).toEqual([
      [1, undefined, 'records:each'],
      [2, undefined, 'records:each'],
    ])
    expect(() =>
      all('event_breaker', { existingOrNew: 'new', eventBreakerRegex: '/(/' }, ''),
    ).toThrow('conf.eventBreakerRegex')
  })

  test('publish_metrics edits only __criblMetrics', () => {
    const fields = [
      { inFieldName: 'cpu' },
      { inFieldName: 'hits', metricType: 'counter', outFieldExpr: "'h'" },
    ]
    const [event] = through(
      { cpu: 1 },
      ['publish_metrics', { fields, dimensions: ['host', 'pod'] }],
      [
        'publish_metrics',
        { removeMetrics: ['c*'], dimensions: ['zone'], removeDimensions: ['pod'] },
      ],
    )
    expect(event.toObject()).toEqual({ cpu: 1 })
    expect(event.get('__criblMetrics')).toEqual([
      { values: ['hits'], nameExpr: ["'h'"], types: ['counter'], dims: ['host', 'zone'] },
    ])
  })

  test('cef escapes its header and extension', () => {
    const conf = {
      outputField: 'out',
      header: [{ name: 'name', value: 'text' }],
      extension: [{ name: 'msg', value: 'text' }],
    }
    expect(fieldsOf('cef', conf, { text: 'a|b=c\nd' }).out).toBe(
      'CEF:0|||||a\\|b=c d||msg=a|b\\=c\\nd',
    )
  })
})

test('trim_timestamp cuts off a time only where it starts the event', () => {
  const event = { _raw: '12:30 up', timestartpos: '0', timeendpos: '5' }
  expect(one('trim_timestamp', { field: 'at' }, event)).toEqual({ _raw: 'up', at: '12:30' })
  for (const other of [{ ...event, timestartpos: '1' }, { _raw: '12:30 up' }]) {
    expect(one('trim_timestamp', {}, other)).toEqual(other)
  }
})

test('code that throws before its mask makes a dead letter, and other code lets the event go on', () => {
  const outcomeOf = (rest) => {
    const code = `JSON.parse(__e._raw); ${rest}`
    const { run, deadLetters } = pipeline([{ id: 'code', conf: { code } }])
    return [run({ _raw: 'not JSON', password: 'hush' }).length, deadLetters.length]
  }
  expect(outcomeOf('__e.password = C.Mask.sha256(__e.password)')).toEqual([0, 1])
  expect(outcomeOf('__e.seen = true')).toEqual([1, 0])
})

test("a piece that takes the whole's time is not counted as having none", () => {
  const metrics = new Metrics()
  const step = { id: 'event_breaker', conf: { existingOrNew: 'new' } }
  const { run } = pipeline([step], { host: { metrics } })
  const counted = (reason) =>
    metrics
      .snapshot()
      .filter(({ labels }) => labels.reason === reason)
      .reduce((sum, { value }) => sum + value, 0)
  expect(run({ _raw: 'a\nb', _time: 5 }).map(({ time }) => time)).toEqual([5, 5])
  expect(counted('not_found')).toBe(0)
  run('c')
  expect(counted('not_found')).toBe(1)
})

describe('numbers keep their digits through', () => {
  const NUMBERS = '{"n":1.10,"pi":3.14159265358979323846}'
  const json = `{"rows":[${NUMBERS}],"one":${NUMBERS},"text":${JSON.stringify(NUMBERS)}}`
  const after = (...steps) => through(jsonEvent(json), ...steps)[0]

  test.each([
    ['unroll', { srcExpr: 'rows', dstField: 'rows' }, `"rows":${NUMBERS}`],
    ['unroll', { srcExpr: 'rows', dstField: 'row' }, `"row":${NUMBERS}`],
    ['unroll', { srcExpr: 'rows' }, `"event":${NUMBERS}`],
    ['serde', { type: 'json', srcField: 'text', dstField: 'text' }, `"text":${NUMBERS}`],
  ])('%s with %j', (id, conf, expected) => {
    expect(sent(after([id, conf]))).toContain(expected)
  })

  test.each([
    [{ type: 'json', srcField: 'one' }, NUMBERS],
    [{ type: 'kvp', srcField: 'one' }, 'n=1.10 pi=3.14159265358979323846'],
    [{ type: 'kvp', fields: ['one'] }, `one=${JSON.stringify(NUMBERS)}`],
    [{ type: 'csv', fields: ['one.n', 'rows[0].pi'] }, '1.10,3.14159265358979323846'],
  ])('serialize with %j', (conf, expected) => {
    expect(after(['serialize', conf]).raw).toBe(expected)
  })

  test.each(['extract', 'reserialize'])(
    'serde in the mode %s, but not a value that a repeated key hid',
    (mode) => {
      const text = '{"n":1.10,"user":{"pin":"hush"},"user":{}}'
      const conf = { type: 'json', mode, dstField: 'kept', remove: ['user.pin'] }
      const [event] = through(text, ['serde', conf])
      event.set('_raw', '')
      expect(sent(event)).toContain('1.10')
      expect(sent(event)).not.toContain('hush')
    },
  )

  test('and are still numbers to expressions', () => {
    const event = after(['unroll', { srcExpr: 'rows', dstField: 'row' }])
    expect(event.get('row').n).toBe(1.1)
  })
})

test("rename brings a sender's __ name into view", () => {
  const rename = ['rename', { rename: [{ currentName: '__tag', newName: 'tag' }] }]
  const [pairs] = through('__tag=a', ['serde', { type: 'kvp' }], rename)
  expect(pairs.fields).toEqual({ tag: 'a' })
  expect(through(jsonEvent('{"__tag":1}'), rename)[0].raw).toBe('{"tag":1}')
})
