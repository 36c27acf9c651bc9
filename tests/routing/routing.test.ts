import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { encodeText } from '../../src/core/bytes.ts'
import { Event } from '../../src/event/event.ts'
import { encodeRecords } from '../../src/event/record-writer.ts'
import { parseObject } from '../../src/formats/json/object.ts'
import { openEngine } from '../streams/support.ts'

const source = { id: 'in', type: 'splunk_hec' }
const printing = (id, more) => ({ id, type: 'stdout', ...more })
const routing = (rules, more) => [
  printing('a', more),
  printing('b'),
  { id: 'r', type: 'router', rules },
]
const setting = (name, value, more) => ({ id: 'eval', conf: { add: [{ name, value }] }, ...more })
/** Adds a letter to the field `way`. */
const mark = (letter, more) => setting('way', `(way ?? '') + '${letter}'`, more)
const chain = (processor, more) => ({ id: 'chain', conf: { processor }, ...more })
const pipeline = (id, ...functions) => ({ id, conf: { functions } })
const conditional = (id, condition, ...functions) => ({ ...pipeline(id, ...functions), condition })
const using = (...pipelines) => openEngine({ pipelines, routes: [{ pipeline: 'p', output: 'a' }] })
const ways = ({ sent }) => sent.map(({ id, event }) => `${id}:${event.get('way') ?? ''}`)

describe('routes', () => {
  test('a final route consumes, another takes a copy, and a disabled one nothing', () => {
    const routes = [
      { output: 'c', disabled: true },
      { filter: 'x > 0', final: false, pipeline: 'p', output: 'a' },
      { filter: 'x > 1', output: 'b' },
    ]
    const run = openEngine({ routes, pipelines: [pipeline('p', mark('p'))], defaultOutput: 'c' })
    expect(ways(run.send({ x: 0 }, { x: 1 }, { x: 2 }))).toEqual(['c:', 'a:p', 'c:', 'a:p', 'b:'])
  })

  test('each entry of clones is one copy, with its fields', () => {
    const routes = [
      { final: false, output: 'a', clones: [{ way: "'one'" }, { way: 'two' }] },
      { output: 'b' },
    ]
    expect(ways(openEngine({ routes }).send({}))).toEqual(['a:one', 'a:two', 'b:'])
  })

  test('a filter that throws does not match, and is counted', () => {
    const run = openEngine({
      routes: [{ filter: 'JSON.parse(x)', output: 'a' }, { output: 'b' }],
    }).send({ x: '{' })
    expect([ways(run), run.count('errors_total')]).toEqual([['b:'], 1])
  })

  test("a route with no output, and Cribl's default destination, lead to the default output", () => {
    const destinations = [printing('a'), { id: 'default', type: 'default', defaultId: 'a' }]
    expect(ways(openEngine({ routes: [{}], defaultOutput: 'b' }).send({}))).toEqual(['b:'])
    expect(ways(openEngine({ sources: [source], destinations }).send({}))).toEqual(['a:'])
  })
})

describe('output routers', () => {
  test('rules work as routes do, and what none consumes goes to the default output', () => {
    const destinations = routing([
      { filter: 'x', output: 'a', final: false },
      { filter: 'x > 1', output: 'devnull' },
    ])
    const run = openEngine({ destinations, routes: [{ output: 'r' }], defaultOutput: 'b' })
    expect(ways(run.send({ x: 1 }, { x: 2 }))).toEqual(['a:', 'b:', 'a:', 'devnull:'])
  })

  test("a destination's pipeline runs last, and on its own copy", () => {
    const run = openEngine({
      sources: [{ ...source, pipeline: 'pre' }],
      pipelines: [
        ...['post', 'route', 'pre'].map((id) => pipeline(id, mark(`${id} `))),
        conditional('when', 'way=pre*', mark('when ')),
      ],
      routes: [{ pipeline: 'route', output: 'r' }],
      destinations: routing([{ output: 'a', final: false }, { output: 'b' }], { pipeline: 'post' }),
    })
    expect(ways(run.send({}))).toEqual(['a:pre when route post ', 'b:pre when route '])
  })

  test('system fields are added for the destination that asks', () => {
    const systemFields = ['cribl_pipe', 'cribl_route', 'cribl_output']
    const run = openEngine({
      pipelines: [pipeline('p')],
      routes: [{ id: 'all', pipeline: 'p', output: 'r' }],
      destinations: routing([{ output: 'a', final: false }, { output: 'b' }], { systemFields }),
    }).send({})
    expect([...run.at('a'), ...run.at('b')]).toEqual([
      { _time: 0, cribl_pipe: 'p', cribl_route: 'all', cribl_output: 'stdout:a' },
      { _time: 0 },
    ])
  })
})

describe('pipelines', () => {
  test('filter, final and disabled', () => {
    const run = using(
      pipeline(
        'p',
        mark('1', { disabled: true }),
        mark('2', { filter: 'x', final: true }),
        mark('3'),
      ),
    )
    expect(ways(run.send({ x: 1 }, {}))).toEqual(['a:2', 'a:3'])
  })

  test('a disabled group switches off its functions', () => {
    const functions = [mark('1', { groupId: 'off' }), mark('2', { groupId: 'on' })]
    const groups = { off: { disabled: true }, on: { name: 'On' } }
    expect(ways(using({ id: 'p', conf: { functions, groups } }).send({}))).toEqual(['a:2'])
  })

  test('a chain returns, unless a final function in it ends the caller too', () => {
    const inner = pipeline('q', mark('q', { filter: 'x', final: true }), mark('r'))
    const run = using(pipeline('p', chain('q'), chain('q'), mark('p')), inner)
    expect(ways(run.send({}, { x: 1 }))).toEqual(['a:rrp', 'a:q'])
  })

  test.each([
    ['rule', { conf: { rules: [{ matchRegex: '/\\d+/', replaceExpr: 'JSON.parse("{")' }] } }],
    [
      'filter',
      {
        filter: 'JSON.parse("{")',
        conf: { rules: [{ matchRegex: '/\\d+/', replaceExpr: "'x'" }] },
      },
    ],
  ])('a mask whose %s fails sends the event to dead letters alone', (_part, mask) => {
    for (const run of [
      using(pipeline('p', { id: 'mask', ...mask })),
      openEngine({
        pipelines: [conditional('p', 'card', { id: 'mask', ...mask })],
        defaultOutput: 'a',
      }),
    ]) {
      run.send({ _raw: 'card 4111' })
      expect(run.sent).toEqual([])
      expect(run.dead).toMatchObject([
        { _raw: 'card 4111', place: 'p/1:mask', reason: 'mask failed with SyntaxError' },
      ])
    }
  })

  test("an event that can't be queued is not passed on twice by the functions before", () => {
    let tries = 0
    const deliverTo = () => () => {
      tries++
      throw new TypeError('Cyclic')
    }
    const clone = { id: 'clone', conf: {} }
    const config = {
      pipelines: [pipeline('p', clone, clone)],
      routes: [{ pipeline: 'p', output: 'a' }],
    }
    const run = openEngine(config, { deliverTo }).send({ _raw: 'text' })
    expect([tries, run.count('errors_total')]).toEqual([1, 1])
    expect(run.dead).toMatchObject([{ _raw: 'text', place: 'destination:a' }])
  })
})

describe('conditional pipelines', () => {
  const through = (...pipelines) => openEngine({ pipelines, defaultOutput: 'a' })

  test('an event passes each that it matches, in order, and a later one sees earlier fields', () => {
    const run = through(
      conditional('early', 'way=1', mark('0')),
      conditional('one', 'x=1', mark('1')),
      conditional('two', 'way=1', mark('2')),
    )
    expect(ways(run.send({ x: 1 }, { x: 2 }))).toEqual(['a:12', 'a:'])
  })

  test('a function that fails is undone, and the next runs', () => {
    const add = [
      { name: 'way', value: "'half'" },
      { name: 'y', value: 'JSON.parse("{")' },
    ]
    const functions = [{ id: 'eval', conf: { add } }, mark('+')]
    const run = through(conditional('p', 'x=1', ...functions)).send({ x: 1 })
    expect([ways(run), run.count('errors_total')]).toEqual([['a:+'], 1])
    expect(ways(using(pipeline('p', ...functions)).send({}))).toEqual(['a:half+'])
  })

  test('a final function ends only its own pipeline', () => {
    const run = through(
      conditional('p', 'x=1', mark('1', { final: true }), mark('2')),
      conditional('q', 'x=1', mark('3')),
    )
    expect(ways(run.send({ x: 1 }))).toEqual(['a:13'])
  })

  test.each(['drop', 'clone', 'unroll'])('%s is refused', (id) => {
    expect(() => through(conditional('p', 'x=1', { id }))).toThrow(
      /functions\[0\]: .*one-in, one-out/,
    )
  })
})

test.each([
  [{}, /routes: Events that match nothing here would be lost/],
  [{ routes: [{ filter: 'x', output: 'a' }] }, /routes: Events that match nothing/],
  [{ routes: [{ final: false, output: 'a' }] }, /routes: Events that match nothing/],
  [{ routes: [{ disabled: true, output: 'a' }] }, /routes: Events that match nothing/],
  [
    { routes: [{ output: 'r' }], destinations: routing([{ filter: 'x', output: 'a' }]) },
    /destinations\[2\]\.rules: Events that/,
  ],
  [{ routes: [{}] }, /routes\[0\]\.output: No output is named/],
  [{ routes: [{ output: 'aa' }] }, /routes\[0\]\.output: .*did you mean "a"/],
  [{ routes: [{ output: 'a', pipeline: 'nope' }] }, /routes\[0\]\.pipeline: There is no pipeline/],
  [{ defaultOutput: 'z' }, /^defaultOutput: There is no destination "z"/],
  [{ defaultOutput: 'a', destinations: routing([{ output: 'r' }]) }, /loop: r -> r/],
  [{ defaultOutput: 'r', destinations: routing([{ filter: 'x', output: 'a' }]) }, /loop: r -> r/],
  [
    { defaultOutput: 'a', pipelines: [pipeline('p', chain('q')), pipeline('q', chain('p'))] },
    /loop: p -> q -> p/,
  ],
  [
    { defaultOutput: 'a', pipelines: [pipeline('unused', setting('x', '1 +'))] },
    /pipelines\[0\]\.conf\.functions\[0\]\.conf\.add\[0\]\.value/,
  ],
  [
    {
      defaultOutput: 'a',
      packs: [{ id: 'k', pipelines: [pipeline('unused', setting('x', '1 +'))] }],
    },
    /packs\[0\]\.pipelines\[0\]/,
  ],
])('%j is refused at load', (config, cause) => {
  expect(() => openEngine({ sources: [source], ...config })).toThrow(cause)
})

test('an edit to a clone never shows in the original', () => {
  const name = fc.constantFrom(
    '_raw',
    '_time',
    'host',
    'a',
    'a.b',
    'list',
    'list[0]',
    'extra',
    'extra.n',
    '__inner',
  )
  const edit = fc.oneof(
    fc
      .tuple(
        name,
        fc.constantFrom(
          '1',
          'undefined',
          '({b: 2})',
          'list.push(3)',
          'list.reverse()',
          'Object.assign(extra, {n: 9})',
        ),
      )
      .map(([field, value]) => setting(field, value)),
    fc.tuple(name, name).map(([currentName, newName]) => ({
      id: 'rename',
      conf: { rename: [{ currentName, newName }] },
    })),
    fc.constantFrom(
      { id: 'eval', conf: { remove: ['*'] } },
      { id: 'code', conf: { code: '__e.list.push(9); __e.extra.n++; delete __e.a.b' } },
      {
        id: 'mask',
        conf: { fields: ['*'], rules: [{ matchRegex: '/\\d/g', replaceExpr: "'x'" }] },
      },
      { id: 'flatten' },
      { id: 'numerify' },
      { id: 'serde', conf: { type: 'json' } },
    ),
  )
  const original = () => {
    const event = Event.fromJson(parseObject(encodeText('{"a":{"b":"1"},"list":[1,2],"host":"h"}')))
    event.time = 0
    event.setCopy('extra', { n: 1 })
    event.setCopy('__inner', [1])
    return event
  }
  const state = (event) => [encodeRecords([event]).bytes, event.toObject(), event.get('__inner')]
  const holds = fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
    const pipelines = [
      pipeline('p', ...edits),
      pipeline('copy', { id: 'clone', conf: { clones: [{ __copy: 'true' }] } }),
    ]
    for (const config of [
      { routes: [{ final: false, pipeline: 'p', output: 'a' }, { output: 'b' }] },
      {
        defaultOutput: 'r',
        destinations: routing([{ output: 'a', final: false }, { output: 'b' }], { pipeline: 'p' }),
      },
      {
        sources: [{ ...source, pipeline: 'copy' }],
        routes: [{ filter: '__copy', pipeline: 'p', output: 'a' }, { output: 'b' }],
      },
      {
        streams: [{ stream: 'output', output: 'a' }],
        defaultOutput: 'b',
        destinations: [printing('a', { pipeline: 'p' }), printing('b')],
      },
    ]) {
      const event = original()
      event.toObject()
      const { sent } = openEngine({ pipelines, ...config }).send(event)
      expect(state(sent.find(({ id }) => id === 'b').event)).toEqual(state(original()))
    }
  })
  fc.assert(holds, { seed: 11, numRuns: 200 })
})

describe('steps that test the same metadata or internal field', () => {
  const when = (filter, ...letters) => [...letters].map((letter) => mark(letter, { filter }))

  test('see each change to it, and each event anew', () => {
    const run = using(
      pipeline(
        'p',
        ...when("sourcetype === 'old'", 'a', 'b'),
        ...when('__seen', 'c'),
        setting('sourcetype', "'new'", { filter: "sourcetype === 'old' && x > 0" }),
        ...when("sourcetype === 'old'", 'd'),
        ...when("sourcetype === 'new'", 'e'),
        ...when('__seen', 'f'),
        setting('__seen', '1', { filter: "sourcetype === 'new'" }),
        ...when('__seen', 'g'),
        ...when('__seen && x > 1', 'h'),
        ...when('__seen || x === 0', 'i'),
      ),
    ).send({ sourcetype: 'old', x: 1 }, { sourcetype: 'old', x: 0 }, { sourcetype: 'other' }, {})
    expect(ways(run)).toEqual(['a:abegi', 'a:abdi', 'a:', 'a:'])
  })

  test('keep their order around a disabled and a final one, and are counted', () => {
    const steps = [
      ...when("host === 'x'", 'a'),
      mark('b', { disabled: true }),
      mark('c', { filter: "host === 'y'", final: true }),
      ...when('host', 'd'),
    ]
    const run = using(pipeline('p', ...steps)).send({ host: 'x' }, { host: 'y' }, { host: '' })
    expect([ways(run), run.count('function_events_total')]).toEqual([['a:ad', 'a:c', 'a:'], 3])
  })
})
