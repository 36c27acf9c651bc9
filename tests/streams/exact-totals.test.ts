import { describe, expect, setDefaultTimeout, test } from 'bun:test'
import { streaming } from '../support/builders.ts'
import { hecSource, runCli, startRelay } from '../support/collector.ts'
import { waitFor } from '../support/sink.ts'
import { output, prn } from './support.ts'

setDefaultTimeout(120_000)

const out = output('out')
const HOUR = 3600
const now = Math.floor(Date.now() / 1000)
const send = (collector, events) =>
  collector.post(
    '/services/collector/event',
    events.map(({ time = now, ...event }) => JSON.stringify({ time, event })).join(''),
  )
const piping = (...functions) => ({
  pipelines: [{ id: 'p', conf: { functions } }],
  routes: [{ pipeline: 'p', output: 'out' }],
})
const summing = (...children) => ({ stream: 'smap', fold: 'sum', children })
const each = (count, ...children) => ({ stream: 'fixed-event-window', count, children })
const aggregation = (conf) => ({
  id: 'aggregation',
  conf: {
    timeWindow: '1h',
    idleTimeLimit: '1h',
    aggregations: ['sum(metric).as(metric)'],
    ...conf,
  },
})
const ones = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({ metric: 1, ...more(index) }))

const lanesOf = async ({ folder }) =>
  JSON.parse((await runCli(['queue', '--json', '--path', `${folder.path}/data`])).stdout)

/** Results that are under way at a kill come again, as any event does. */
async function killOnceDelivered(collector, results) {
  await collector.sink.received(results)
  await waitFor(async () => (await lanesOf(collector)).every(({ role }) => role === 'stream'))
  await collector.stop('SIGKILL')
}

async function restartWith(collector, config) {
  const { sink } = collector
  const base = { listen: { port: 0 }, sources: [hecSource()], destinations: [sink.destination()] }
  collector.folder.write('breakwater.json', { ...base, ...config })
  await collector.start()
}

const totalsAt = ({ sink }) => sink.events.map(({ event }) => event.metric).sort((a, b) => a - b)

describe.concurrent('after kill -9, each event is counted once', () => {
  const inTwoHours = (index) => ({ time: now - (index % 4 === 0 ? 2 * HOUR : 0) })
  const byHost = (...children) => ({ stream: 'by', fields: 'key', children })
  const onTwoKeys = (index) => ({ key: index % 4 === 0 ? 'é"a' : 'b' })

  test.each([
    [
      'aggregation',
      piping(aggregation({ flushEventLimit: 6 })),
      ones(10, inTwoHours),
      1,
      [1, 3, 6],
    ],
    ['a stream beside a window', streaming(each(9, summing(out)), out), ones(2), 2, [1, 1, 2]],
    ['windows by key', streaming(byHost(each(6, summing(out)))), ones(10, onTwoKeys), 1, [1, 3, 6]],
    [
      'a window below another',
      streaming(each(2, summing(out, each(9, summing(out))))),
      ones(5),
      2,
      [1, 2, 2, 5],
    ],
    [
      'a window of time, with events out of order',
      streaming({ stream: 'fixed-time-window', seconds: 20, children: [summing(out)] }),
      ones(4, (index) => ({ time: now - [25, 0, 3, 4][index] })),
      1,
      [1, 3],
    ],
    [
      'a window below the index and prn',
      streaming({ stream: 'index', children: [{ ...prn, children: [each(3, summing(out))] }] }),
      ones(5, (index) => ({ service: `${index}` })),
      1,
      [2, 3],
    ],
    [
      'a window below a throttle',
      streaming({ stream: 'throttle', count: 3, seconds: '1h', children: [each(2, summing(out))] }),
      ones(9),
      1,
      [1, 2],
    ],
  ])('by %s', async (_name, config, events, resultsBefore, totals) => {
    await using collector = await startRelay(config)
    await send(collector, events)
    await killOnceDelivered(collector, resultsBefore)
    await collector.start()
    await collector.stop('SIGKILL')
    await collector.start()
    await collector.stop()
    expect(totalsAt(collector)).toEqual(totals)
    expect(await lanesOf(collector)).toEqual([])
  })

  const first = { id: 'eval', conf: {} }
  const other = aggregation({ groupbys: ['none'], passthrough: false })
  test.each([
    ['a step is added above', piping(first, aggregation())],
    [
      'a route with the same pipeline is added above',
      {
        ...piping(aggregation()),
        routes: [
          { filter: 'false', pipeline: 'p', output: 'devnull' },
          { pipeline: 'p', output: 'out' },
        ],
      },
    ],
    [
      'its route is edited',
      {
        ...piping(aggregation()),
        routes: [{ filter: 'metric', pipeline: 'p', output: 'out' }],
        defaultOutput: 'out',
      },
    ],
    ['it is edited', piping(aggregation({ prefix: '', timeWindow: '2h' }))],
    ['another is added above', piping({ ...other, filter: 'false' }, aggregation())],
    [
      'it moves to another pipeline',
      {
        pipelines: [{ id: 'q', conf: { functions: [aggregation()] } }],
        routes: [{ id: 'named', pipeline: 'q', output: 'out' }],
      },
    ],
  ])('by aggregation when %s', async (_name, config) => {
    await using collector = await startRelay(piping(aggregation()))
    await send(collector, ones(3))
    await collector.stop('SIGKILL')
    await restartWith(collector, config)
    await send(collector, ones(1))
    await collector.stop('SIGKILL')
    await collector.start()
    await collector.stop()
    expect(totalsAt(collector)).toEqual([4])
  })

  test('and not by the neighbour of an aggregation that was removed', async () => {
    const neighbour = { ...other, filter: 'false' }
    await using collector = await startRelay(piping(neighbour, aggregation()))
    await send(collector, ones(3))
    await collector.stop('SIGKILL')
    await restartWith(collector, piping(neighbour))
    await collector.stop()
    expect(totalsAt(collector)).toEqual([])
    expect(collector.stderr).toContain('keeps events for a stream or window that was removed')
  })

  const where = (filter, ...children) => ({ stream: 'where', filter, children })
  const total = each(9, summing(out))
  test.each([
    ['a step is put above it', byHost(total), where('metric', byHost(where('true', total)))],
    ['a step above it is removed', where('metric', where('true', total)), where('metric', total)],
    [
      'another takes its position',
      { ...where('metric', total), id: 'totals' },
      { ...where('metric', each(5), total), id: 'totals' },
    ],
    [
      'it is edited under an id',
      { ...byHost(total), id: 'totals' },
      { ...byHost(each(8, summing(out))), id: 'totals' },
    ],
  ])("by a stream's window when %s", async (_name, before, after) => {
    await using collector = await startRelay(streaming(before, out))
    await send(collector, ones(2))
    await killOnceDelivered(collector, 2)
    await restartWith(collector, streaming(after))
    await collector.stop()
    expect(totalsAt(collector)).toEqual([1, 1, 2])
    expect(await lanesOf(collector)).toEqual([])
  })

  test('by a stream that has moved, while what a removed one held becomes dead letters', async () => {
    await using collector = await startRelay(streaming(each(7, out), each(9, summing(out)), out))
    await send(collector, ones(2))
    await killOnceDelivered(collector, 2)
    await restartWith(collector, streaming(each(9, summing(out))))
    await collector.stop()
    expect(totalsAt(collector)).toEqual([1, 1, 2])
    expect(await lanesOf(collector)).toMatchObject([{ name: 'failed.streams', events: 2 }])
  })
})
