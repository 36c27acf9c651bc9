import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { Correlator } from '../../src/pipeline/sigma/correlations/correlator.ts'
import { hitsOf } from '../../src/pipeline/sigma/correlations/hits-of.ts'
import { correlate } from '../../src/pipeline/sigma/correlations/offline.ts'
import { SimulatedClock } from '../../src/tools/testing/simulated-clock.ts'
import { eventOf, rulesOf } from './support.ts'

const BASE = ['a', 'b'].map(
  (name) =>
    `{title: ${name}, name: ${name}, author: Team ${name}, detection: {s: {kind: ${name}}, condition: s}}`,
)
const correlation = (settings, name = 'c') =>
  `{title: ${name}, name: ${name}, correlation: {group-by: [user], timespan: 10s, ${settings}}}`
const setOf = (...correlations) => rulesOf([...correlations, ...BASE].join('\n---\n'))

/** `a3=7` is an event of kind `a` at second 3 with the value 7. Capitals are another user's. */
const eventsOf = (script) =>
  script.split(' ').map((word) => {
    const [, kind, time, value] = /(\w)(\d+)(?:=(\w+))?/.exec(word)
    const event = eventOf({ kind, user: /[A-Z]/.test(kind) ? 'bo' : 'al', owner: 'al', value })
    event.time = Number(time)
    return event
  })

const COUNT = 'type: event_count, rules: [a], condition: {gte: 3}'
const ORDERED = 'type: temporal_ordered, rules: [a, b]'
const valued = (type, bounds) =>
  `type: value_${type}, rules: [a], condition: {field: value, ${bounds}}`

test.each([
  [COUNT, 'a8 a9 a12', [12]],
  [COUNT, 'a1 a9 a12 a20 a31', []],
  [COUNT, 'a1 A2 a3 b4', []],
  [COUNT, 'a5 a1 a3 a6 a7 a8', [5, 8]],
  [COUNT, 'a30 a21 a19 a18', [21]],
  [COUNT, 'a1 a2 a11 a13 a14', [11]],
  [COUNT, 'a1 a5 a14 a3 a15', [5]],
  [COUNT, 'a1 a20 a10 a19', [20]],
  ['type: temporal, rules: [a, b]', 'a1 a9 a18 a27 b2', [2]],
  ['type: event_count, rules: [a, b], condition: {gt: 1, lte: 2}', 'a1 b2 A1 A2 A3', [2]],
  ['type: event_count, rules: [a], condition: {lt: 2}', 'a1 a2 a30', [30]],
  ['type: event_count, rules: [a], condition: {eq: 2}', 'a1 a2 A3', [2]],
  ['type: event_count, rules: [a], condition: {neq: 2}', 'a1 a2 A3', [3]],
  [valued('count', 'gte: 2'), 'a1=x a2=X a3 a4=y', [4]],
  [valued('sum', 'gt: 10'), 'a1=6 a12=6 a13=4 a14=1', [14]],
  [valued('avg', 'gt: 10'), 'a1=2 a2=12 a3=30', [3]],
  [valued('avg', 'gt: 10'), 'a1=30 a2=1 a3=1 a4=1', []],
  [valued('percentile', 'percentile: 50, gte: 5'), 'a1=1 a2=5 a3=6 A1=1 A2=2 A4=90', [3]],
  [valued('percentile', 'lte: 25'), 'a1=x a2=rare a3=x a4=x', [2]],
  ['type: temporal, rules: [a, b]', 'b1 b2 a3 A4 B15', [3]],
  ['type: temporal, rules: [a, b], aliases: {user: {a: user, b: owner}}', 'a1 B2', [2]],
  [ORDERED, 'b1 a2 A3 B4', [4]],
  [ORDERED, 'b2 a1', [2]],
])('%s on %s', (settings, script, times) => {
  const set = setOf(correlation(settings))
  expect(set.problems).toEqual([])
  expect(correlate(set, eventsOf(script)).map(({ time }) => time)).toEqual(times)
})

test.each([COUNT, ORDERED, valued('count', 'gte: 3'), valued('sum', 'gte: 5')])(
  '%s alerts whatever the order in which events come',
  (settings) => {
    const set = setOf(correlation(settings))
    const hit = fc.tuple(fc.constantFrom('a', 'b'), fc.nat(90), fc.nat(3))
    const alerts = (hits) => {
      const script = hits.map(([kind, time, value]) => `${kind}${time}=${value}`).join(' ')
      return correlate(set, eventsOf(script)).length > 0
    }
    const timeOf = ([, time]) => time
    fc.assert(
      fc.property(
        fc.uniqueArray(hit, { selector: timeOf, minLength: 1, maxLength: 20, size: 'max' }),
        (hits) => {
          expect(alerts(hits)).toBe(
            alerts(hits.toSorted((one, other) => timeOf(one) - timeOf(other))),
          )
        },
      ),
      { numRuns: 500 },
    )
  },
)

test('a late event finds its group after thousands of others', () => {
  const others = Array.from({ length: 3000 }, (_, user) => eventOf({ kind: 'a', user }))
  const events = [...eventsOf('a1 a5 a14'), ...others, ...eventsOf('a3')]
  expect(correlate(setOf(correlation(COUNT)), events).map(({ time }) => time)).toEqual([5])
})

test('hits that a window slid past are handed over, and forgotten with their group', () => {
  const set = setOf(correlation(COUNT))
  const clock = new SimulatedClock(0)
  const raised = []
  const started = (hits) => {
    const correlator = new Correlator({
      clock,
      correlationOf: (key) => set.correlationsByKey.get(key),
      raise: ({ start, last }) => raised.push([start, last.time]),
    })
    for (const hit of hits) correlator.add(hit)
    return correlator
  }
  const hits = (script) =>
    eventsOf(script).flatMap((event) => hitsOf(event, set.match(event), clock))
  const first = started(hits('a1 a5 a14'))
  started([...first.hits, ...hits('a3')])
  expect(raised).toEqual([[1, 5]])
  first.close()
  expect(first.hits).toEqual([])
})

test('a chain raises its last correlation, with the authors of its rules', () => {
  const set = setOf(
    correlation('type: temporal_ordered, rules: [many, b]'),
    correlation(COUNT, 'many'),
  )
  expect(correlate(set, eventsOf('a1 a2 b3 a4 b5 A1 A2 B6'))).toEqual([
    {
      alert: expect.objectContaining({ title: 'c', author: 'Team a, Team b' }),
      time: 5,
      group: { user: 'al' },
    },
  ])
})

test('an alias for a rule that the correlation lacks is listed', () => {
  const set = setOf(correlation('type: temporal, rules: [a, b], aliases: {user: {bb: owner}}'))
  expect(set.problems).toMatchObject([{ rule: 'c', reason: expect.stringContaining('name bb,') }])
})

test("a correlation's rules are silent unless it says generate", () => {
  const silent = (settings) => setOf(correlation(settings)).rules.map(({ isSilent }) => isSilent)
  expect(silent(COUNT)).toEqual([true, false])
  expect(silent(`${COUNT}, generate: true`)).toEqual([false, false])
})

test.each([
  ['user, station', [{ user: 'al' }]],
  ['station, port', []],
])('a group by %s needs one of its fields', (names, groups) => {
  const set = setOf(correlation(COUNT).replace('[user]', `[${names}]`))
  expect(correlate(set, eventsOf('a1 a2 A3 a4')).map(({ group }) => group)).toEqual(groups)
})
