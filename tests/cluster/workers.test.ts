import { describe, expect, test } from 'bun:test'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { numbersTo } from '../support/builders.ts'
import { hecSource, relayTo, runProgram, startCollector, TOKEN } from '../support/collector.ts'
import { freePort } from '../support/network.ts'
import { busy, eventually, startHecSink, textsOf, waitFor } from '../support/sink.ts'
import { lacksNats, startNats } from './nats-servers.ts'
import {
  ADMIN,
  admin,
  CHANNEL,
  invalid,
  metric,
  post,
  queueCommand,
  queued,
  send,
  streamsTo,
} from './support.ts'

const EVENTS = numbersTo(40).map((number) => `event ${number}`)

async function sendEach(collector, events = EVENTS) {
  for (const event of events) expect((await send(collector, event)).status).toBe(200)
}

const pidsOf = ({ stderr }, worker = '\\d+') =>
  [...stderr.matchAll(new RegExp(`"worker":${worker},"pid":(\\d+)`, 'g'))].map(([, pid]) => +pid)

/** Whether another process has sent it something on a Unix socket that it has not read. */
async function hasUnreadCalls(pid) {
  const { stdout } = await runProgram(['ss', '--unix', '--processes'])
  return new RegExp(`ESTAB +[1-9].*pid=${pid},`).test(stdout)
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

const tagging = (value) => ({
  sources: [hecSource({ pipeline: 'tag' })],
  pipelines: [
    { id: 'tag', conf: { functions: [{ id: 'eval', conf: { add: [{ name: 'tag', value }] } }] } },
  ],
})

const withToken = (more) => [hecSource({ authTokens: [{ token: TOKEN, ...more }] })]

describe.skipIf(process.platform !== 'linux').concurrent('workers', () => {
  test.each(['bun', 'deno'])(
    'share a port, a reload, metrics and a shutdown on %s',
    async (runtime) => {
      using sink = startHecSink()
      const configWith = (tag) => relayTo(sink, { workers: 2, admin: ADMIN, ...tagging(tag) })
      await using collector = await startCollector(configWith("'old'"), { runtime })
      expect(await collector.reload(configWith("'broken"))).toBe(false)
      expect(collector.stderr).toMatch(/breakwater\.json:\d+:\d+: pipelines\[0\]/)
      await sendEach(collector)
      expect(await collector.reload(configWith("'new'"))).toBe(true)
      await sendEach(collector)
      await eventually(() => metric(collector, 'source_events_total'), 80)
      expect(await collector.stop()).toBe(0)
      const tags = sink.events.map(({ fields }) => fields.tag).sort()
      expect(tags).toEqual([...EVENTS.map(() => 'new'), ...EVENTS.map(() => 'old')])
      expect(pidsOf(collector).map(isRunning)).toEqual([false, false])
    },
  )

  test.each(['bun', 'deno'])('are restarted, and die with their parent, on %s', async (runtime) => {
    using sink = startHecSink()
    sink.answer = busy
    await using collector = await startCollector(relayTo(sink, { workers: 2, admin: ADMIN }), {
      runtime,
    })
    await sendEach(collector)
    await eventually(() => metric(collector, 'source_events_total'), 40)
    process.kill(pidsOf(collector, 1)[0], 'SIGTERM')
    process.kill(pidsOf(collector, 2)[0], 'SIGKILL')
    sink.answer = undefined
    await waitFor(() => pidsOf(collector).length === 4, 'two new workers')
    await sink.received(40)
    expect(await metric(collector, 'source_events_total')).toBe(40)
    expect(await metric(collector, 'worker_restarts_total')).toBe(2)
    await collector.stop('SIGKILL')
    await waitFor(() => !pidsOf(collector).some(isRunning), 'the workers to die')
  })

  test.each([2, 1])('strand no event or dead letter when lowered from 3 to %d', async (workers) => {
    using sink = startHecSink()
    sink.answer = (_request, text) => (text.includes('bad') ? invalid() : undefined)
    const config = relayTo(sink, { workers: 3, admin: ADMIN, listen: { port: freePort() } })
    await using collector = await startCollector(config)
    await sendEach(
      collector,
      EVENTS.map((event) => `bad ${event}`),
    )
    const letters = async () => (await admin(collector, '/api/dead-letters')).json()
    await waitFor(async () => (await letters()).length === 40, 'the dead letters')
    sink.answer = busy
    await sendEach(collector)
    await collector.stop()
    expect(await queued(collector)).toEqual({ 'refused.out': 40, 'splunk_hec.out': 40 })
    expect((await queueCommand(collector, 'show')).stdout).toContain('worker-3/splunk_hec.out')

    sink.answer = undefined
    collector.folder.write('breakwater.json', { ...config, workers })
    await collector.start()
    await waitFor(() => !existsSync(join(collector.folder.path, 'data/worker-3')))
    await waitFor(async () => (await letters()).length === 40, 'the dead letters')
    const replayed = await admin(collector, '/api/dead-letters/out/replay', 'POST')
    expect(await replayed.json()).toEqual({ events: 40 })
    await sink.received(80)
    expect(new Set(textsOf(sink.events)).size).toBe(80)
  })

  test.each(['bun', 'deno'])(
    'run the streams in one place, in order and safely, on %s',
    async (runtime) => {
      using sink = startHecSink()
      await using collector = await startCollector(
        streamsTo(sink, { stream: 'batch', count: 40, seconds: 86_400 }, { workers: 3 }),
        { runtime },
      )
      await sendEach(collector, EVENTS.slice(0, 25))
      await collector.stop('SIGKILL')
      await collector.start()
      await sendEach(collector, EVENTS.slice(25))
      await sink.received(40)
      expect(textsOf(sink.events)).toEqual(EVENTS)
    },
  )

  test("confirm each other's acks", async () => {
    using sink = startHecSink()
    await using collector = await startCollector(
      relayTo(sink, { workers: 2, sources: withToken({ useACK: true }) }),
    )
    for (const _round of numbersTo(20)) {
      const { ackId } = await post(collector, '{"event":"x"}', { headers: CHANNEL })
      const query = JSON.stringify({ acks: [ackId] })
      const reply = await post(collector, query, {
        path: '/services/collector/ack',
        headers: CHANNEL,
      })
      expect(reply.acks).toEqual({ [ackId]: true })
    }
  })

  test("hold a token's rate for the whole", async () => {
    using sink = startHecSink()
    const sources = withToken({ maxBytesPerSecond: 100 })
    await using collector = await startCollector(
      relayTo(sink, { workers: 2, admin: ADMIN, sources }),
    )
    expect((await send(collector, 'x'.repeat(100_000))).status).toBe(200)
    // Messages keep their order: one report follows the news to the parent, and the next one onward.
    await eventually(() => metric(collector, 'source_events_total'), 1)
    await metric(collector, 'source_events_total')
    for (const event of EVENTS) expect((await send(collector, event)).status).toBe(503)
  })

  test('print whole lines', async () => {
    const destinations = [{ id: 'out', type: 'stdout' }]
    await using collector = await startCollector({
      workers: 2,
      sources: [hecSource()],
      destinations,
      defaultOutput: 'out',
    })
    const events = EVENTS.map((event) => event.repeat(20_000))
    await Promise.all(events.map((event) => send(collector, event)))
    await waitFor(() => collector.stdout.split('\n').length > 40)
    const printed = collector.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)._raw)
    expect(printed.sort()).toEqual(events.sort())
  })

  test("refuse another collector's port", async () => {
    using sink = startHecSink()
    await using collector = await startCollector(relayTo(sink, { workers: 2 }))
    const listen = { port: Number(new URL(collector.url).port) }
    const failure = await startCollector(relayTo(sink, { workers: 2, listen })).then(
      (second) => second[Symbol.asyncDispose](),
      String,
    )
    expect(failure).toContain('another process has the port')
  })

  test.skipIf(lacksNats)('count a queue in NATS once', async () => {
    await using nats = await startNats()
    using sink = startHecSink()
    sink.answer = busy
    await using collector = await startCollector(
      relayTo(sink, { workers: 2, admin: ADMIN, queue: nats.queue() }),
    )
    await sendEach(collector)
    // At a start each worker learns the depth of the whole queue.
    await collector.stop()
    await collector.start()
    await eventually(() => metric(collector, 'queue_events{lane="splunk_hec.out"'), 40)
    sink.answer = undefined
    await sink.received(40)
  })
})

const lacksSs = !Bun.which('ss')
if (lacksSs) console.warn('ss is not installed, so the tests of workers in trouble are skipped')

describe.skipIf(lacksSs)('workers in trouble', () => {
  test.each(['bun', 'deno'])('die with a parent that had unread calls, on %s', async (runtime) => {
    using sink = startHecSink()
    const config = relayTo(sink, { workers: 2, destinations: [{ id: 'out', type: 'stdout' }] })
    await using collector = await startCollector(config, { runtime })
    collector.child.kill('SIGSTOP')
    await sendEach(collector)
    await waitFor(() => hasUnreadCalls(collector.child.pid))
    collector.child.kill('SIGKILL')
    await waitFor(() => !pidsOf(collector).some(isRunning), 'the workers to die').finally(() => {
      for (const pid of pidsOf(collector).filter(isRunning)) process.kill(pid, 'SIGKILL')
    })
  })

  test.each([1, 2])('take a reload during which worker %d dies', async (worker) => {
    using sink = startHecSink()
    const configWith = (tag) => relayTo(sink, { workers: 2, ...tagging(tag) })
    await using collector = await startCollector(configWith("'old'"))
    const [pid] = pidsOf(collector, worker)
    process.kill(pid, 'SIGSTOP')
    const reloaded = collector.reload(configWith("'new'"))
    await waitFor(() => hasUnreadCalls(pid))
    process.kill(pid, 'SIGKILL')
    expect(await reloaded).toBe(true)
    await waitFor(() => pidsOf(collector).length === 3, 'a new worker')
    await sendEach(collector)
    await sink.received(40)
    expect(sink.events.map(({ fields }) => fields.tag)).toEqual(EVENTS.map(() => 'new'))
  })
})
