import { afterAll, describe, expect, test } from 'bun:test'
import { join } from 'node:path'
import { expiringOverAndOver, output } from '../streams/support.ts'
import { numbersTo } from '../support/builders.ts'
import {
  EVENT,
  envelopes,
  folderWith,
  hecSource,
  relayTo,
  runCli,
  startCollector,
  startRelay,
} from '../support/collector.ts'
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

/** For tests in which a live collector must not be taken for dead. */
const FAILOVER_SECONDS = 5

const nats = lacksNats ? undefined : await startNats({ settings: 'max_payload: 65536' })
afterAll(() => nats?.[Symbol.asyncDispose]())

describe.skipIf(lacksNats).concurrent('a queue in NATS', () => {
  test.each(['bun', 'deno'])(
    'carries batches and events above the payload limit on %s',
    async (runtime) => {
      using sink = startHecSink()
      const queue = nats.queue({ name: `large-${runtime}` })
      await using node = await startCollector(relayTo(sink, { queue }), { runtime })
      const nearLimit = numbersTo(12).map((step) => 'x'.repeat(65_000 + 50 * step))
      const many = numbersTo(3000).map((number) => `event ${number} ${'é'.repeat(50)}`)
      const huge = '潮'.repeat(250_000)
      for (const events of [...nearLimit.map((event) => [event]), many, [huge]]) {
        expect((await send(node, ...events)).status).toBe(200)
      }
      await sink.received(3013)
      expect(textsOf(sink.events).sort()).toEqual([...nearLimit, ...many, huge].sort())
      expect(await node.stop()).toBe(0)
      expect(await queued(node)).toEqual({})
    },
  )

  test("lets any node deliver a dead one's events and confirm its acks", async () => {
    using down = startHecSink()
    using sink = startHecSink()
    down.answer = busy
    const sources = [hecSource({ authTokens: [{ ...hecSource().authTokens[0], useACK: true }] })]
    const shared = { queue: nats.queue({ name: 'any', failoverSec: FAILOVER_SECONDS }), sources }
    await using first = await startCollector(relayTo(down, shared))
    const { ackId } = await post(first, '{"event":"kept"}', { headers: CHANNEL })
    await first.stop('SIGKILL')
    await using second = await startCollector(relayTo(sink, shared))
    const query = JSON.stringify({ acks: [ackId, 7] })
    const { acks } = await post(second, query, {
      path: '/services/collector/ack',
      headers: CHANNEL,
    })
    expect(acks).toEqual({ [ackId]: true, 7: false })
    await sink.received(1)
    expect(textsOf(sink.events)).toEqual(['kept'])
  })

  test.each([
    ['stream', { maxStreamBytes: 100_000 }, {}],
    ['quota', {}, { maxQueueBytes: 100_000 }],
  ])('refuses senders at a full %s, and discards nothing', async (name, limit, quota) => {
    using sink = startHecSink()
    sink.answer = busy
    const queue = nats.queue({ name, ...limit })
    await using node = await startCollector(relayTo(sink, { queue, admin: ADMIN }, quota))
    const events = numbersTo(8).map((number) => `${number}`.repeat(30_000))
    for (const [index, event] of events.entries()) {
      expect((await send(node, event)).status).toBe(index < 3 ? 200 : 503)
      // A write that meets a refresh of the depth is miscounted until the next refresh.
      await eventually(
        () => metric(node, 'queue_events{lane="splunk_hec.out"'),
        Math.min(index + 1, 3),
      )
    }
    expect((await fetch(`${node.url}/services/collector/health`)).status).toBe(503)
    sink.answer = undefined
    await sink.received(3)
    await waitFor(async () => (await send(node, 'later')).status === 200, 'room')
    await sink.received(4)
    expect(textsOf(sink.events).sort()).toEqual([...events.slice(0, 3), 'later'])
  })

  test('drains each destination on its own, and keeps a slow delivery to one node', async () => {
    using slow = startHecSink()
    using quick = startHecSink()
    const { promise, resolve } = Promise.withResolvers()
    let tries = 0
    slow.answer = () => tries++ >= 0 && promise
    const config = {
      queue: nats.queue({ name: 'slow', failoverSec: FAILOVER_SECONDS }),
      sources: [hecSource()],
      routes: [{ id: 'copy', filter: 'true', final: false, output: 'slow' }],
      destinations: [slow.destination('slow'), quick.destination('quick')],
      defaultOutput: 'quick',
    }
    await using first = await startCollector(config)
    await using _second = await startCollector(config)
    await send(first, 'once')
    await quick.received(1)
    await waitFor(() => tries > 0)
    await Bun.sleep(1.5 * FAILOVER_SECONDS * 1000)
    resolve()
    await slow.received(1)
    expect(tries).toBe(1)
  })

  test('keeps dead letters for the queue command', async () => {
    using sink = startHecSink()
    sink.answer = invalid
    const config = relayTo(sink, { queue: nats.queue({ name: 'dead' }), admin: ADMIN })
    await using node = await startCollector(config)
    await send(node, 'refused')
    await waitFor(async () => (await metric(node, 'queue_events{lane="refused.out"')) === 1)
    await node.stop()
    expect(await queued(node)).toEqual({ 'refused.out': 1 })
    const letter = JSON.parse((await queueCommand(node, 'export')).stdout)
    expect(letter).toMatchObject({ lane: 'refused.out', record: { event: 'refused' } })
    expect(Math.abs(Date.parse(letter.queuedAt) - Date.now())).toBeLessThan(60_000)
    expect((await queueCommand(node, 'replay')).stdout).toContain('Replayed 1 event from')
    expect(await queued(node)).toEqual({ 'splunk_hec.out': 1 })
    sink.answer = undefined
    await node.start()
    await sink.received(1)
  })

  test('runs streams on one node, whose successor starts with what they held', async () => {
    using sink = startHecSink()
    const config = streamsTo(
      sink,
      { stream: 'batch', count: 10, seconds: 86_400 },
      { queue: nats.queue({ name: 'streams', failoverSec: FAILOVER_SECONDS }) },
    )
    await using first = await startCollector(config)
    await first.logged('The streams run here')
    await using second = await startCollector(config)
    const events = numbersTo(30).map((number) => `event ${number}`)
    const sendToBoth = async (some) => {
      for (const [index, event] of some.entries()) await send(index % 2 ? first : second, event)
    }
    await sendToBoth(events.slice(0, 10))
    await sink.received(10)
    // What is still queued at the kill would rightly be repeated.
    await eventually(() => queued(second), {})
    await sendToBoth(events.slice(10, 15))
    expect(second.stderr).not.toContain('The streams run here')
    await first.stop('SIGKILL')
    for (const event of events.slice(15)) await send(second, event)
    await sink.received(30)
    expect(textsOf(sink.events)).toEqual(events)
  })

  test('refuses senders while NATS is down, and carries on when it is back', async () => {
    using sink = startHecSink()
    sink.answer = busy
    await using own = await startNats()
    await using node = await startCollector(relayTo(sink, { queue: own.queue({ failoverSec: 2 }) }))
    await send(node, 'before')
    await own.servers[0].kill()
    expect((await send(node, 'during')).status).toBe(503)
    expect((await fetch(`${node.url}/services/collector/health`)).status).toBe(503)
    await own.servers[0].start()
    sink.answer = undefined
    await waitFor(async () => (await send(node, 'after')).status === 200, 'NATS to be back')
    await waitFor(() => ['before', 'after'].every((event) => textsOf(sink.events).includes(event)))
  })

  test('hands the streams and what the index watches to another node at a shutdown', async () => {
    using sink = startHecSink()
    const queue = nats.queue({ name: 'index', failoverSec: FAILOVER_SECONDS })
    const config = {
      ...streamsTo(sink, {}, { queue, admin: ADMIN }),
      streams: expiringOverAndOver(2, output('out')),
    }
    await using first = await startCollector(config)
    await first.logged('The streams run here')
    await using second = await startCollector(config)
    await post(second, '{"event":"alive","host":"web"}')
    await waitFor(async () => (await (await admin(first, '/api/index')).text()).includes('web'))
    await first.stop()
    const stoppedAt = Date.now() / 1000
    const alert = await waitFor(() => sink.events.find(({ time }) => time > stoppedAt))
    expect(alert).toMatchObject({ host: 'web', event: { state: 'expired' } })
  })

  test.each([
    [{ description: 'Breakwater queue 2, lane splunk_hec.out' }, 'has format version 2'],
    [{ discard: 'old' }, 'must have the discard policy "new"'],
  ])('refuses a stream that was changed to %j', async (change, cause) => {
    using sink = startHecSink()
    await using own = await startNats()
    await using node = await startCollector(relayTo(sink, { queue: own.queue() }))
    await send(node, 'first')
    await node.stop()
    await own.manage('splunk_hec.out', ({ streams }, name) => streams.update(name, change))
    const { stderr, code } = await runCli([
      'serve',
      '-c',
      join(node.folder.path, 'breakwater.json'),
    ])
    expect(code).toBe(1)
    expect(stderr).toContain(cause)
  })

  test('logs in again with the new token in a file', async () => {
    await using nats = await startNats({ settings: 'authorization { token: first }' })
    const queue = nats.queue({ token: { file: 'token' } })
    await using relay = await startRelay({ queue }, { files: { token: 'first' } })
    const [server] = nats.servers
    const settings = Bun.file(server.settingsFile)
    await server.kill()
    await settings.write((await settings.text()).replace('token: first', 'token: second'))
    relay.folder.write('token', 'second')
    await server.start()
    await waitFor(async () => (await relay.post(EVENT, envelopes('again'))).ok)
    expect((await relay.sink.received(1))[0].event).toBe('again')
  })

  test.each(['bun', 'deno'])('uses a password and a private authority on %s', async (runtime) => {
    using folder = folderWith()
    const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder.path, name))
    await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${key} -out ${cert} -subj /CN=nats -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false`.quiet()
    await using secure = await startNats({
      settings: `tls { cert_file: "${cert}", key_file: "${key}" }\nauthorization { user: ours, password: right-password }`,
    })
    using sink = startHecSink()
    const access = { user: 'ours', password: { env: 'PASSWORD' }, tls: { ca: cert } }
    const start = (queue, PASSWORD = 'right-password') =>
      startCollector(relayTo(sink, { queue }), { runtime, env: { PASSWORD } })
    const failureOf = (started) => started.then((node) => node[Symbol.asyncDispose](), String)
    await using node = await start(secure.queue(access))
    await send(node, 'private')
    await sink.received(1)
    const failures = await Promise.all([
      failureOf(start(secure.queue(access), 'wrong-password')),
      failureOf(start(secure.queue({ ...access, tls: {} }))),
      failureOf(start(nats.queue({ servers: [nats.servers[0].url.replace('nats:', 'tls:')] }))),
    ])
    expect(failures).toEqual(
      [/authorization/i, /certificate/i, /tls/].map((cause) => expect.stringMatching(cause)),
    )
    expect(failures.join()).not.toContain('-password')
  })
})
