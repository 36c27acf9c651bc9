import { describe, expect, setDefaultTimeout, test } from 'bun:test'
import { streaming } from '../support/builders.ts'
import { folderWith, hecSource, runCli, startRelay, TOKEN } from '../support/collector.ts'
import { textsOf, waitFor } from '../support/sink.ts'
import { expiringOverAndOver, output, prn } from './support.ts'

setDefaultTimeout(120_000)

const out = output('out')
const send = (collector, ...events) =>
  collector.post(
    '/services/collector/event',
    events.map((event) => JSON.stringify({ event })).join(''),
  )
const withSink = (collector, config) => ({
  sources: [hecSource()],
  destinations: [collector.sink.destination()],
  ...config,
})
const eventsAt = async ({ sink }, count) => (await sink.received(count)).map(({ event }) => event)
const printed = (collector, count) =>
  waitFor(() => collector.stdout.split('\n').length > count, 'prn')
const batch = (count, ...children) => ({ stream: 'batch', count, seconds: '1h', children })
const piping = (...functions) => ({
  pipelines: [{ id: 'p', conf: { functions } }],
  routes: [{ id: 'all', pipeline: 'p', output: 'out' }],
})
const aggregating = (aggregate) => ({
  id: 'aggregation',
  conf: { timeWindow: '10000d', aggregations: [aggregate] },
})

describe.concurrent('streams and windows in serve', () => {
  test.each(['bun', 'deno'])(
    'streams on %s see origin and internal fields, and send exact text',
    async (runtime) => {
      const files = {
        'mine.ts': 'export default (_options, [child]) => (event: object) => child(event)',
      }
      const mine = { module: './mine.ts', children: [batch(1, out)] }
      const where = { stream: 'where', filter: '__mark == 1', children: [mine] }
      const source = hecSource({
        authTokens: [{ id: 'k', token: TOKEN, attributes: { env: 'prod' } }],
        metadata: [{ name: '__mark', value: '1' }],
      })
      await using collector = await startRelay(
        {
          sources: [source],
          ...streaming({
            stream: 'where',
            filter: { query: '#env=prod #iamKeyId=k' },
            children: [where],
          }),
        },
        { files, runtime },
      )
      const envelope =
        '{"time":1700000000.123456,"host":"h","event":{"z":1.10,"id":12345678901234567890,"é":"😀"},"fields":{"f":1.50}}'
      await collector.post('/services/collector/event', envelope)
      await collector.sink.received(1)
      expect(collector.sink.text).toBe(envelope)
    },
  )

  test('kill -9 loses nothing that windows hold, also one after another', async () => {
    await using collector = await startRelay(streaming(batch(2, batch(4, out)), prn))
    for (const event of ['a', 'b', 'c']) expect((await send(collector, event)).status).toBe(200)
    await printed(collector, 3)
    await collector.stop('SIGKILL')
    await collector.start()
    await send(collector, 'd')
    expect(await eventsAt(collector, 4)).toEqual(['a', 'b', 'c', 'd'])
  })

  test('SIGTERM flushes windows, and a restart repeats nothing', async () => {
    await using collector = await startRelay(streaming(batch(9, out)))
    for (const event of ['a', 'b']) {
      await send(collector, event)
      await collector.stop()
      await collector.start()
    }
    expect(await eventsAt(collector, 2)).toEqual(['a', 'b'])
  })

  test('kill -9 loses no count, and SIGTERM flushes one aggregation through the next', async () => {
    await using collector = await startRelay(
      piping(aggregating('count()'), aggregating('sum(count).as(total)')),
    )
    await send(collector, 'a', 'b')
    await collector.stop('SIGKILL')
    await collector.start()
    await send(collector, 'c')
    await collector.stop()
    expect(await eventsAt(collector, 1)).toMatchObject([{ total: 3 }])
  })

  test('SIGHUP keeps the index and unchanged streams, which follow the new config', async () => {
    const label = { stream: 'adjust', field: 'label', value: 'C.vars.label', children: [out] }
    const config = (value, ...streams) => ({
      vars: [{ id: 'label', type: 'string', value: `'${value}'` }],
      ...streaming(...streams, {
        stream: 'where',
        filter: 'metric',
        children: [{ stream: 'counter', children: [label] }],
      }),
    })
    const held = { stream: 'where', filter: 'metric', children: [batch(9, out)] }
    await using collector = await startRelay(config('old', ...expiringOverAndOver(2), held))
    await send(collector, { metric: 2 })
    await collector.sink.received(1)
    const expired = { stream: 'expired', children: [prn] }
    expect(await collector.reload(withSink(collector, config('new', expired)))).toBe(true)
    await send(collector, { metric: 3 })
    const events = await collector.sink.received(3)
    expect(events.map(({ event, fields }) => [event.metric, fields?.label])).toEqual([
      [2, 'old'],
      [2, undefined],
      [5, 'new'],
    ])
    await printed(collector, 1)
    expect(JSON.parse(collector.stdout).state).toBe('expired')
  })

  test('SIGHUP takes an edited module, and keeps the old config if the module throws', async () => {
    const marking = (mark) =>
      `export default (_, [child]) => (event) => child({ ...event, mark: ${mark} })`
    const config = streaming({ module: './mine.ts', children: [out] })
    await using collector = await startRelay(config, { files: { 'mine.ts': marking(1) } })
    const reloadWith = (source) => {
      collector.folder.write('mine.ts', source)
      return collector.reload(withSink(collector, config))
    }
    expect(await reloadWith(marking(22))).toBe(true)
    expect(await reloadWith('export default () => { throw new Error("No options") }')).toBe(false)
    await send(collector, 'a')
    expect(await collector.sink.received(1)).toMatchObject([{ event: 'a', fields: { mark: 22 } }])
  })

  test('a reload that removes streams and windows first passes on what they hold', async () => {
    await using collector = await startRelay({
      ...piping(aggregating('count()')),
      streams: [batch(9, out)],
    })
    await send(collector, 'a')
    await collector.reload(withSink(collector, { defaultOutput: 'out' }))
    expect(await eventsAt(collector, 2)).toEqual(
      expect.arrayContaining(['a', expect.objectContaining({ count: 1 })]),
    )
  })

  test('while a stream finds its destination full, requests are refused and nothing is lost', async () => {
    await using collector = await startRelay(streaming(out))
    const destinations = [{ ...collector.sink.destination(), maxQueueBytes: 100 }]
    await collector.reload(withSink(collector, { ...streaming(out), destinations }))
    collector.sink.answer = () => new Response('', { status: 503 })
    const accepted = []
    await waitFor(async () => {
      const event = `event ${accepted.length}`
      const { status } = await send(collector, event)
      if (status === 200) accepted.push(event)
      return status === 503
    }, 'a refusal')
    collector.sink.answer = undefined
    expect(await eventsAt(collector, accepted.length)).toEqual(accepted)
  })

  test('with the direct queue, an event that was refused is not suppressed when it comes again', async () => {
    const streams = [
      {
        stream: 'changed',
        value: '_raw',
        children: [{ stream: 'throttle', count: 1, seconds: '1h', children: [out] }],
      },
    ]
    await using collector = await startRelay({
      queue: { type: 'direct' },
      streams,
      ...piping({ id: 'suppress', conf: { keyExpr: '_raw' } }),
    })
    collector.sink.answer = () => new Response('', { status: 503 })
    expect((await send(collector, 'a')).status).toBe(503)
    collector.sink.answer = undefined
    for (const _ of [1, 2]) expect((await send(collector, 'a')).status).toBe(200)
    expect(textsOf(collector.sink.events)).toEqual(['a', 'a'])
  })

  test.each([
    [
      streaming({ stream: 'sdo', children: [batch(9)] }),
      'streams[0].children[0]: This holds events',
    ],
    [piping(aggregating('count()')), 'functions[0].conf: This holds events'],
    [streaming({ module: './absent.ts' }), 'streams[0].module: The module could not be loaded'],
  ])('check refuses %j with the direct queue', async (config, cause) => {
    const destinations = [{ id: 'out', type: 'stdout' }]
    using folder = folderWith({ 'c.json': { queue: { type: 'direct' }, destinations, ...config } })
    const { code, stderr } = await runCli(['check', '--config', 'c.json'], { cwd: folder.path })
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)])
  })

  test('preview runs streams, flushes them, and ends', async () => {
    const rate = { stream: 'rate', seconds: '1h', children: [prn] }
    const streams = [
      { stream: 'index' },
      { stream: 'with', fields: { metric: 1800 }, children: [rate] },
    ]
    using folder = folderWith({ 'c.json': { streams } })
    const { stdout, stderr, code } = await runCli(['preview', '-c', 'c.json', '--json', '-'], {
      cwd: folder.path,
      input: 'a\nb\n',
    })
    expect([code, (stdout + stderr).match(/"metric":\d+/g)]).toEqual([0, ['"metric":1']])
  })
})
