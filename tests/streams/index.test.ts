import { expect, test } from 'bun:test'
import { createHost } from '../../src/core/host.ts'
import { atOnce } from '../../src/core/slices.ts'
import { Event } from '../../src/event/event.ts'
import { compileRiemannQuery } from '../../src/expressions/query/riemann.ts'
import { EventIndex } from '../../src/pipeline/streams/event-index.ts'
import { SimulatedClock } from '../../src/tools/testing/simulated-clock.ts'
import { openEngine, prn } from './support.ts'

const expired = { stream: 'where', filter: "state == 'expired'", children: [prn] }
const watching = (index = {}, more = {}) =>
  openEngine({ streams: [{ stream: 'index', ...index }, expired], ...more })

test('an entry expires once, after the ttl of its latest event', () => {
  const run = watching({ keepKeys: ['site'] }).send(
    { host: 'a', service: 'cpu', site: 'ams', metric: 1 },
    { host: 'b', ttl: 5 },
    { host: 'b', ttl: 100, _time: 4 },
  )
  expect(run.until(60).printed).toEqual([])
  expect(run.until(600).printed).toEqual([
    { host: 'a', service: 'cpu', site: 'ams', state: 'expired', _time: 60.001 },
    { host: 'b', state: 'expired', _time: 104.001 },
  ])
})

test('the ttl can count from arrival, for a sender whose clock is behind', () => {
  const expiries = (from) =>
    watching({ from }).until(500).send({ host: 'a', _time: 0 }).until(550).printed
  expect([expiries('time').length, expiries('arrival').length]).toEqual([1, 0])
})

test('an expired event deletes its entry', () => {
  expect(
    watching().send({ host: 'a' }, { host: 'a', state: 'expired' }).until(600).printed,
  ).toHaveLength(1)
})

test('the index is bounded', () => {
  const run = watching({}, { index: { maxKeys: 2 } }).send(
    { host: 'a' },
    { host: 'b' },
    { host: 'c' },
  )
  expect(run.until(600).printed.map(({ host }) => host)).toEqual(['b', 'c'])
  expect(run.count('state_evictions_total')).toBe(1)
})

function filledIndex() {
  const index = new EventIndex(createHost({ clock: new SimulatedClock(0) }), () => {})
  for (const fields of [
    { host: 'a', service: 'disk /', metric: 91, tags: ['lab'] },
    { host: 'b', service: 'disk *', metric: 20, state: 'ok' },
    { host: 'c', service: 'cpu', metric: 'high' },
  ]) {
    index.insert(Event.fromObject(fields), { ttl: 1000, keepKeys: [] })
  }
  return index
}

const ask = (query, index = filledIndex()) => atOnce(index.find(compileRiemannQuery(query), 100))

test.each([
  ['true', 'abc'],
  ['state', 'b'],
  ['state = nil', 'ac'],
  ['host != "a"', 'bc'],
  ['host = "A"', ''],
  ['metric >= 20', 'ab'],
  ['metric<91', 'b'],
  ['metric_f > 20.5', 'a'],
  ['metric = 20.0', 'b'],
  ['metric > "a"', ''],
  ['state != "ok"', 'ac'],
  ['false or nil', ''],
  ['service =~ "disk%" and not tagged "lab"', 'b'],
  ['service =~ "disk *"', 'b'],
  ['service ~= "^c\\w+"', 'c'],
  ['host = "a" or host = "b" and metric > 50', 'a'],
  ['not (host = "a" or host = "b")', 'c'],
])('the query %s', (query, hosts) => {
  expect(
    ask(query)
      .map(({ host }) => host)
      .join(''),
  ).toBe(hosts)
})

test.each([
  ['host = a', 'column 8'],
  ['(true', '")"'],
  ['host = "a" host', 'column 12'],
  ['host = "a', 'column 8'],
  ['', 'a field'],
  ['host ~= "("', 'A ( is not closed'],
  ['('.repeat(50_000), '1000 parts'],
])('a wrong query is refused: %#', (query, cause) => {
  expect(() => ask(query)).toThrow(cause)
})

test('a regex that would backtrack for ever gives its answer', () => {
  const index = filledIndex()
  const event = Event.fromObject({ host: 'd', service: `${'a'.repeat(5000)}!` })
  index.insert(event, { ttl: 1000, keepKeys: [] })
  expect(ask('service ~= "^(?:(a+)+b|a*!)"', index).map(({ host }) => host)).toEqual(['d'])
})
