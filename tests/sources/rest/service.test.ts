import { afterAll, describe, expect, test } from 'bun:test'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { lacksNats, startNats } from '../../cluster/nats-servers.ts'
import { ADMIN, metric } from '../../cluster/support.ts'
import { numbersTo } from '../../support/builders.ts'
import { folderWith, ROOT, runCli, startCollector } from '../../support/collector.ts'
import { eventually, startHecSink, waitFor } from '../../support/sink.ts'
import { bundleWorker, startWorker } from '../../support/worker.ts'
import { OKTA_TOKEN, startOkta } from './stand-ins.ts'
import {
  EVERY_SECOND,
  isoOf,
  objectOf,
  recordsTo,
  START,
  sorted,
  startApi,
  status,
  TRACKING,
} from './support.ts'

/** Pages of three, newest first. */
const startLog = (logs) =>
  startApi(({ query: { since, skip = 0 }, headers }) => {
    if (headers['x-key'] !== 'the-key') return status(401)
    const found = logs
      .filter(({ n }) => START + n >= since)
      .toReversed()
      .slice(Number(skip))
    const link = `<?since=${since}&skip=${Number(skip) + 3}>; rel="next"`
    return status(200, found.slice(0, 3), found.length > 3 ? { link } : {})
  })

const configFor = (api, sink, more = {}, cronSchedule = EVERY_SECOND) => ({
  sources: [
    {
      id: 'My API',
      type: 'rest',
      secrets: { key: 'the-key' },
      collectUrl: `\`${api.url}?since=\${state.latestTime ?? 0}\``,
      collectRequestHeaders: [{ name: 'x-key', value: 'secrets.key' }],
      pagination: { type: 'response_header_link' },
      schedule: { cronSchedule, ...TRACKING },
    },
  ],
  destinations: [sink.destination()],
  defaultOutput: 'out',
  ...more,
})

const numbersIn = (sink) => sorted(sink.events.map((envelope) => objectOf(envelope).n))
const command = ({ folder }, ...words) =>
  runCli([...words, '--config', join(folder.path, 'breakwater.json')])
const stateOf = async (collector) =>
  JSON.parse((await command(collector, 'checkpoint', 'show', '--json')).stdout)[0].state
const asked = (api, since) =>
  waitFor(() => api.requests.some(({ query }) => query.since === `${since}`))

/** Holds the next request for a later page, until the result's `release`. */
async function holdLaterPage(api) {
  const [held, released] = [Promise.withResolvers(), Promise.withResolvers()]
  api.before = ({ query }) => {
    if (!query.skip) return undefined
    api.before = undefined
    held.resolve()
    return released.promise
  }
  await held.promise
  return { release: released.resolve }
}

describe.concurrent('a checkpoint', () => {
  test.each([
    ['on disk', {}, 'bun'],
    ['on Deno', {}, 'deno'],
    ['with workers', { workers: 2 }, 'bun'],
    ['with the direct queue', { queue: { type: 'direct' } }, 'bun'],
  ])(
    '%s survives kill -9, and a run that was cut short is made again',
    async (_, more, runtime) => {
      const logs = recordsTo(5)
      using api = startLog(logs)
      using sink = startHecSink()
      await using collector = await startCollector(configFor(api, sink, more), { runtime })
      await asked(api, START + 4)
      await eventually(() => numbersIn(sink), numbersTo(5))

      logs.push(...recordsTo(12).slice(5))
      const { release } = await holdLaterPage(api)
      await collector.stop('SIGKILL')
      release()
      api.requests.length = 0
      await collector.start()
      await eventually(() => [...new Set(numbersIn(sink))], numbersTo(12))
      expect(api.requests[0].query).toEqual({ since: `${START + 4}` })
      await eventually(() => stateOf(collector), { latestTime: START + 11 })
      expect(existsSync(join(collector.folder.path, 'data/checkpoints'))).toBe(true)
    },
  )

  test('is reset during a run, which then saves nothing, and while the collector is down', async () => {
    const logs = []
    using api = startLog(logs)
    using sink = startHecSink()
    await using collector = await startCollector(configFor(api, sink, { admin: ADMIN }))
    logs.push(...recordsTo(5))
    const { release } = await holdLaterPage(api)
    const state = JSON.stringify({ latestTime: START + 3 })
    expect((await command(collector, 'checkpoint', 'reset', 'My API', '--state', state)).code).toBe(
      0,
    )
    release()
    await asked(api, START + 3)
    await eventually(() => numbersIn(sink), [0, 1, 2, 3, 3, 4, 4])
    await waitFor(async () => (await metric(collector, 'poller_last_success_seconds')) > START)
    expect(await metric(collector, 'poller_runs_total')).toBeGreaterThan(1)
    expect(await metric(collector, 'poller_failures_total')).toBe(0)

    await collector.stop()
    await command(collector, 'checkpoint', 'reset', 'My API')
    expect((await command(collector, 'checkpoint')).stdout).toMatch(/My API\n.*never\n.*none/)
    expect((await command(collector, 'checkpoint', 'reset', 'My AP')).stderr).toContain(
      'did you mean "My API"',
    )
  })

  test.each([
    ['{"version":2}', 'has version 2'],
    ['{"vers', 'is damaged'],
  ])('that reads %s stops the poller until it is reset', async (text, cause) => {
    using api = startLog(recordsTo(2))
    using sink = startHecSink()
    const config = configFor(api, sink, { queue: { type: 'direct' } })
    config.sources[0].id = 'api'
    await using collector = await startCollector(config, {
      files: { 'data/checkpoints/api.json': text },
    })
    await collector.logged(cause)
    expect(api.requests).toEqual([])
    await command(collector, 'checkpoint', 'reset', 'api')
    await eventually(() => numbersIn(sink), [0, 1])
  })

  test('stands still while the queue is full, and no further page is fetched', async () => {
    using api = startLog(recordsTo(8))
    using sink = startHecSink()
    let refusals = 0
    sink.answer = () => ++refusals && status(503, { text: 'Server is busy', code: 9 })
    await using collector = await startCollector(
      configFor(api, sink, { queue: { type: 'direct' } }),
    )
    await waitFor(() => refusals > 1)
    expect([api.requests.length, await stateOf(collector)]).toEqual([1, null])
    sink.answer = undefined
    await eventually(() => numbersIn(sink), numbersTo(8))
  })

  test("stands still while a destination's quota on disk is full", async () => {
    using api = startLog(recordsTo(8))
    using sink = startHecSink()
    let refusals = 0
    sink.answer = () => ++refusals && status(503, { text: 'Server is busy', code: 9 })
    const destinations = [{ ...sink.destination(), maxQueueBytes: 100 }]
    await using collector = await startCollector(configFor(api, sink, { destinations }))
    await waitFor(() => refusals > 1 && api.requests.length > 1)
    expect([await stateOf(collector), api.requests.length]).toEqual([null, 2])
    sink.answer = undefined
    await eventually(() => numbersIn(sink), numbersTo(8))
  })

  test.each([
    ['room in the queue', {}],
    ['a token', { authentication: 'login' }],
  ])('a reload and a stop do not wait for %s', async (_, login) => {
    using api = startLog(recordsTo(8))
    api.before = ({ method }) => method === 'POST' && new Promise(() => {})
    using sink = startHecSink()
    let refusals = 0
    sink.answer = () => ++refusals && status(503)
    const [before, after] = [EVERY_SECOND, '0-59 * * * * *'].map((schedule) => {
      const config = configFor(api, sink, { queue: { type: 'direct' } }, schedule)
      Object.assign(config.sources[0], login, { loginUrl: api.url })
      return config
    })
    await using collector = await startCollector(before)
    await waitFor(() => refusals > 0 || api.requests[0]?.method === 'POST')
    await collector.reload(after)
    await waitFor(() => api.requests.length > 1)
    expect([await collector.stop(), await stateOf(collector)]).toEqual([0, null])
  })

  test('outlasts a reload that changes the source', async () => {
    const logs = recordsTo(2)
    using api = startLog(logs)
    using sink = startHecSink()
    const config = configFor(api, sink)
    await using collector = await startCollector(config)
    await asked(api, START + 1)
    config.sources[0].sourcetype = 'new'
    await collector.reload(config)
    logs.push(recordsTo(3)[2])
    await eventually(
      () => sink.events.map(({ sourcetype }) => sourcetype),
      [undefined, undefined, 'new'],
    )
  })
})

const nats = lacksNats ? undefined : await startNats()
afterAll(() => nats?.[Symbol.asyncDispose]())

test.skipIf(lacksNats)(
  'one node on NATS polls, and another goes on from its checkpoint',
  async () => {
    const logs = recordsTo(5)
    using api = startLog(logs)
    using sink = startHecSink()
    const config = configFor(api, sink, { queue: nats.queue({ name: 'polling', failoverSec: 3 }) })
    await using first = await startCollector(config)
    await first.logged('Polling')
    await using second = await startCollector(config)
    await asked(api, START + 4)
    expect(await stateOf(second)).toEqual({ latestTime: START + 4 })
    expect(second.stderr).not.toContain('Polling')

    await first.stop('SIGKILL')
    api.requests.length = 0
    logs.push(recordsTo(6)[5])
    await eventually(() => [...new Set(numbersIn(sink))], numbersTo(6))
    expect(api.requests[0].query).toEqual({ since: `${START + 4}` })
    await command(second, 'checkpoint', 'reset', 'My API')
    await asked(api, 0)
  },
)

describe.concurrent('on Cloudflare', () => {
  test.each(['direct', 'cloudflare'])(
    'Cron Triggers poll, one at a time, with %s delivery',
    async (type) => {
      const logs = recordsTo(5)
      using api = startLog(logs)
      using sink = startHecSink()
      await using worker = await startWorker(configFor(api, sink, { queue: { type } }, '0 3 * * 0'))
      const [cron] = JSON.parse(worker.folder.read('out/wrangler.jsonc')).triggers.crons
      expect(worker.folder.read('out/worker.js')).not.toContain('the-key')

      // The first invocation lasts until its counters are logged, which a trigger would wait for.
      const warmUp = () => worker.post('/', '')
      await warmUp()
      const holding = holdLaterPage(api)
      const first = worker.trigger(cron)
      const { release } = await holding
      await worker.trigger(cron)
      expect(api.requests).toHaveLength(2)
      release()
      await first
      await eventually(() => numbersIn(sink), numbersTo(5))

      await worker.start()
      await warmUp()
      logs.push(recordsTo(6)[5])
      api.before = () => status(400)
      await expect(worker.trigger(cron)).rejects.toThrow('The trigger failed')
      api.before = undefined
      await worker.trigger(cron)
      expect(api.requests.at(-1).query).toEqual({ since: `${START + 4}` })
      await eventually(() => [...new Set(numbersIn(sink))], numbersTo(6))
    },
  )

  test('a schedule with seconds is refused', async () => {
    using sink = startHecSink()
    using bundle = await bundleWorker(configFor({ url: 'https://api.example' }, sink))
    expect(bundle.stderr).toContain('no seconds')
  })
})

test.concurrent('preview makes one run of the Okta example, and saves nothing', async () => {
  using okta = startOkta(numbersTo(7).map((n) => ({ n, at: START + n })))
  using folder = folderWith({
    'breakwater.json': readFileSync(join(ROOT, 'examples/okta/breakwater.json'), 'utf8'),
  })
  const preview = (token) =>
    runCli(['preview', '--config', 'breakwater.json', '--json'], {
      cwd: folder.path,
      env: { OKTA_URL: okta.url, OKTA_TOKEN: token },
    })
  const { stdout, code } = await preview(OKTA_TOKEN)
  const published = stdout
    .trim()
    .split('\n')
    .map((line) => isoOf(JSON.parse(line)._time))
  expect([code, published]).toEqual([0, recordsTo(7).map(({ time }) => time)])
  expect(existsSync(join(folder.path, 'data'))).toBe(false)
  expect(await preview('wrong')).toMatchObject({ code: 1, stderr: expect.stringContaining('401') })
})
