import { describe, expect, test } from 'bun:test'
import { Event } from '../../src/event/event.ts'
import { openEngine } from './support.ts'

const running = (id, conf) =>
  openEngine({
    pipelines: [{ id: 'p', conf: { functions: [{ id, conf }] } }],
    routes: [{ pipeline: 'p', output: 'a' }],
  })
const counting = (conf) => running('aggregation', { aggregations: ['count()'], ...conf })
const at = (...times) => times.map((_time) => ({ _time, host: 'h' }))
const column = (run, name) => run.at('a').map((event) => event[name])

test("with Cribl's meaning, __criblEventType tells aggregates from the events that pass", () => {
  const functions = [
    { id: 'aggregation', conf: { aggregations: ['count()'], passthrough: true } },
    { id: 'eval', conf: { add: [{ name: 'kind', value: '__criblEventType' }] } },
  ]
  const run = openEngine({
    pipelines: [{ id: 'p', compat: 'cribl', conf: { functions } }],
    routes: [{ pipeline: 'p', output: 'a' }],
  })
  run.send(...at(1)).close()
  expect(column(run, 'kind')).toEqual(['event', 'stats'])
})

describe('aggregation', () => {
  const events = [
    { _time: 2, x: 4, word: 'b' },
    { _time: 1, x: '2', word: 'a' },
    { _time: 5, x: 10, word: 'a' },
    { _time: 3, x: 4 },
    { _time: 4, x: null },
  ]
  test.each([
    ['count()', 5],
    ['count(x)', 4],
    ['sum(x)', 20],
    ["sum('x').where(word == 'a')", 12],
    ['sum(x * 2)', 40],
    ['sum(missing)', undefined],
    ['sumsq(x)', 136],
    ['avg(x)', 5],
    ['min(x)', 2],
    ['max(x)', 10],
    ['median(x)', 4],
    ['perc(75, x)', 5.5],
    ['mode(word)', 'a'],
    ['dc(word)', 2],
    ['distinct_count(x, 0.01)', 3],
    ['first(x)', 4],
    ['last(word)', 'a'],
    ['earliest(x)', '2'],
    ['latest(x)', 10],
    ['list(word)', ['b', 'a', 'a']],
    ['list(word, 2)', ['b', 'a']],
    ['list(word, 0, false)', ['b', 'a', 'a', null, null]],
    ['values(word)', ['b', 'a']],
    ['top(word, 1)', ['a']],
    ['variance(x)', 12],
    ['variancep(x)', 9],
    ['stdev(x)', Math.sqrt(12)],
    ['stdevp(x)', 3],
    ['per_second(x)', 2],
    ["rate(x, '1m')", 120],
  ])('%s', (aggregate, expected) => {
    const run = running('aggregation', { aggregations: [`${aggregate}.as(result)`] })
    const [result] = column(run.send(...events).close(), 'result')
    expect(result).toEqual(typeof expected === 'number' ? expect.closeTo(expected, 9) : expected)
  })

  test('histogram and summary, under their default names', () => {
    const aggregations = ['histogram(x, [2, 5])', 'summary(x, [0.5])']
    expect(
      running('aggregation', { aggregations })
        .send(...events)
        .close()
        .at('a'),
    ).toMatchObject([
      {
        x_histogram: 5,
        x_histogram_data: { _count: 4, _sum: 20, _buckets: { 2: 1, 5: 3, Infinity: 4 } },
        x_summary_data: { _quantiles: { 0.5: 4 } },
      },
    ])
  })

  test('one event for each window and group, once late events have had their time', () => {
    const run = counting({
      groupbys: ['host'],
      prefix: 'n_',
      add: [{ name: 'twice', value: 'n_count * 2' }],
    })
    run.send(...at(1, 12, 9), { _time: 3, host: 'other' })
    expect(run.until(21).at('a')).toEqual([])
    expect(run.until(22).at('a')).toEqual([
      { _time: 0, starttime: 0, endtime: 10, host: 'h', n_count: 2, twice: 4 },
      { _time: 0, starttime: 0, endtime: 10, host: 'other', n_count: 1, twice: 2 },
    ])
    expect(column(run.until(30), 'starttime')).toEqual([0, 0, 10])
  })

  test('a window that is dated far ahead still closes', () => {
    const run = counting()
    run.engine.take(Event.fromObject({ _time: 9e9 }))
    expect(column(run.until(20), 'count')).toEqual([1])
  })

  test('groups by nested fields and wildcards', () => {
    const grouped = (conf) =>
      counting(conf)
        .send({ a: { b: 1 }, k1: 1 }, { a: { b: 1 }, k1: 2 })
        .close()
        .at('a')
    expect(grouped({ groupbys: ['a.b'] })).toMatchObject([{ 'a.b': 1, count: 2 }])
    expect(grouped({ groupbys: ['a.b'], preserveGroupBys: true })).toMatchObject([{ a: { b: 1 } }])
    expect(grouped({ groupbys: ['k*'] })).toMatchObject([{ k1: 1 }, { k1: 2 }])
  })

  test('passthrough, cumulative and flushEventLimit', () => {
    const counts = (conf) =>
      column(
        counting(conf)
          .send(...at(1, 2, 11, 3, 95))
          .close(),
        'count',
      )
    expect(counts({})).toEqual([3, 1, 1])
    expect(counts({ passthrough: true }).filter((count) => !count)).toHaveLength(5)
    expect(counts({ cumulative: true })).toEqual([2, 4, 5])
    expect(counts({ flushEventLimit: 2 })).toEqual([2, 1, 1, 1])
    expect(counts({ cumulative: true, flushEventLimit: 1 })).toEqual([1, 2, 3, 4, 5])
  })

  test('at its memory limit it closes windows early, and loses no count', () => {
    const run = counting({ groupbys: ['key'], flushMemLimit: '4KB' })
    for (let key = 0; key < 100; key++) run.send({ key })
    expect(run.at('a').length).toBeGreaterThan(80)
    expect(run.count('state_evictions_total')).toBeGreaterThan(5)
    expect(column(run.close(), 'count')).toEqual(Array(100).fill(1))
  })

  test('past 100,000 values, distinct counts and percentiles are close', () => {
    const run = running('aggregation', { aggregations: ['dc(x)', 'median(x)'] })
    for (let x = 0; x < 250_000; x++) run.send({ x })
    const [{ x_dc, x_median }] = run.close().at('a')
    expect(Math.abs(x_dc / 250_000 - 1)).toBeLessThan(0.02)
    expect(Math.abs(x_median / 125_000 - 1)).toBeLessThan(0.03)
  })

  test.each([
    ['summ(x)', 'did you mean "sum"'],
    ['sum()', 'needs a field'],
    ['sum(x).when(y)', 'Write an aggregate as'],
    ['perc(101, x)', 'from 0 to 100'],
  ])('%s is refused', (aggregate, cause) => {
    expect(() => running('aggregation', { aggregations: [aggregate] })).toThrow(cause)
  })
})

describe('suppress', () => {
  test('passes the first of each period, and tells the next how many were held', () => {
    const run = running('suppress', { keyExpr: 'host' }).send(...at(0, 1, 29, 30), {})
    expect(run.at('a')).toEqual([
      { _time: 0, host: 'h', suppress: 0 },
      { _time: 30, host: 'h', suppress: 0, suppressCount: 2 },
      { _time: 30 },
    ])
    expect(run.count('events_dropped_total')).toBe(2)
  })

  test('can mark in place of dropping', () => {
    const run = running('suppress', { keyExpr: 'host', allow: 2, dropEventsMode: false })
    run.send(...at(0, 0, 0, 0))
    expect([column(run, 'suppress'), column(run, 'suppressCount')]).toEqual([
      [0, 0, 1, 1],
      [undefined, undefined, 1, 2],
    ])
  })

  test('is bounded', () => {
    const run = running('suppress', { keyExpr: 'key', maxCacheSize: 1 }).send(
      { key: 1 },
      { key: 2 },
      { key: 1 },
    )
    expect([run.at('a').length, run.count('state_evictions_total')]).toEqual([3, 2])
  })
})

test.each([
  [{ mode: 'sqrt' }, 10],
  [{ mode: 'log' }, 5],
  [{ mode: 'sqrt', maxSampleRate: 4 }, 4],
  [{ minEvents: 100 }, 1],
])(
  'dynamic_sampling %j follows the last period, and starts again after an idle one',
  (conf, rate) => {
    const run = running('dynamic_sampling', conf).send(
      ...at(...Array(100).fill(0), ...Array(100).fill(30), 95),
    )
    expect(column(run, 'sampled')).toEqual([
      ...Array(100).fill(1),
      ...Array(100 / rate).fill(rate),
      1,
    ])
  },
)

describe('rollup_metrics', () => {
  test('merges HEC metrics by the dimensions that it keeps, and passes other events', () => {
    const metric = (value, core) => ({ 'metric_name:cpu': value, host: 'h', core })
    const run = running('rollup_metrics', { dimensions: ['!core', '*'], gaugeRollup: 'max' })
    run.send(metric(1, 0), metric(7, 1), metric(3, 0), { _raw: 'log' })
    expect(run.close().at('a')).toEqual([
      { _time: 0, _raw: 'log' },
      { _time: 0, host: 'h', 'metric_name:cpu': 7 },
    ])
  })

  test('sums the counters that publish_metrics declared', () => {
    const __criblMetrics = [
      { values: ['hits', 'load'], types: ['counter', 'gauge'], dims: ['site'] },
    ]
    const metric = (hits, site) => ({ __criblMetrics, hits, load: hits, site, other: hits })
    const run = running('rollup_metrics', {}).send(metric(1, 'x'), metric(2, 'x'), metric(5, 'y'))
    expect(run.close().at('a')).toEqual([
      { _time: 0, site: 'x', hits: 3, load: 2 },
      { _time: 0, site: 'y', hits: 5, load: 5 },
    ])
  })
})

test('metrics that have no _raw reach a HEC destination in its form for metrics', () => {
  const hec = { id: 'a', type: 'splunk_hec', url: 'https://siem.example', token: 'secret' }
  const sent = (id, conf) =>
    openEngine({
      pipelines: [{ id: 'p', conf: { functions: [{ id, conf }] } }],
      routes: [{ pipeline: 'p', output: 'a' }],
      destinations: [hec],
    })
      .send({ site: 'x', size: 2 }, { site: 'x', size: 3, _raw: 'text' })
      .close()
      .at('a')
  const sum = { aggregations: ['sum(size)'], groupbys: ['site'], metricsMode: true }
  expect(sent('aggregation', sum)).toEqual([{ _time: 0, site: 'x', 'metric_name:size_sum': 5 }])
  const fields = [{ inFieldName: 'size', outFieldExpr: '`${site}.bytes`' }]
  expect(sent('publish_metrics', { fields })).toEqual([
    { _time: 0, 'metric_name:x.bytes': 2 },
    { _time: 0, site: 'x', size: 3, _raw: 'text' },
  ])
})
