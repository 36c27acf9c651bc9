import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import { once } from 'node:events'
import * as s2s from '../../../bench/traffic/s2s.ts'
import { hecSource, relayTo, TOKEN } from '../../support/collector.ts'
import { dial, freePort, makeCertificate } from '../../support/network.ts'
import { eventually, startHecSink, waitFor } from '../../support/sink.ts'
import { startWorker } from '../../support/worker.ts'
import { sendTcp, startSources } from '../sockets/support.ts'

const { channel, field, frame, join, key, number, opening, record, string } = s2s
const S2S = '/services/collector/s2s'
const APP = { source: '/var/log/app.log', host: 'web-1', sourcetype: 'app' }
const TIME = 1_790_000_000
const AMSTERDAM = `### SERIALIZED TIMEZONE FORMAT 1.0
Y3600 NW 43 45 54
Y7200 YW 43 45 53 54
@1774746000 1
@1792890000 0
B
F
$
`

async function forwarder(port, { secure, ...options } = {}) {
  const connection = await dial(port, { secure })
  const acks = []
  const read = s2s.ackReader()
  connection.socket.on('data', (chunk) => acks.push(...read(chunk)))
  await connection.write(opening(options))
  return Object.assign(connection, { acks: () => acks.toSorted((one, other) => one - other) })
}

describe.each(['bun', 'deno'])('on %s', (runtime) => {
  const [port, tlsPort, quickPort] = [freePort(), freePort(), freePort()]
  const { cert, key: privateKey } = makeCertificate('collector')
  let collector = null
  beforeAll(async () => {
    const tls = { cert: 'cert.pem', key: 'key.pem' }
    const authTokens = [{ token: 'forwarders', index: 'own', indexes: ['_*'] }]
    collector = await startSources(
      [
        { id: 'uf', type: 'splunk', port, staleChannelFlushMs: 600_000 },
        { id: 'secure', type: 'splunk', port: tlsPort, tls, authTokens },
        { id: 'quick', type: 'splunk', port: quickPort, staleChannelFlushMs: 700 },
        hecSource(),
      ],
      { limits: { maxEnvelopeBytes: 1_000_000 } },
      { runtime, files: { 'cert.pem': cert, 'key.pem': privateKey } },
    )
  })
  afterAll(() => collector[Symbol.asyncDispose]())
  const take = async (count) => (await collector.sink.received(count)).splice(0)
  const texts = async (count) => (await take(count)).map(({ event }) => event)

  test.each([false, true])('breaks each channel apart (compressed: %p)', async (isCompressed) => {
    const fields = [key('_MetaData:Index', 'web'), key('_path', '/x'), field('env', 'lab')]
    const accented = Buffer.from('café\n')
    const records = join(
      channel(1, APP),
      channel(2, { source: 'other' }, [], 1),
      record(1, 'first\nsec', { fields, time: TIME }),
      record(2, accented.subarray(0, 4)),
      record(1, 'ond\n  indented\n', { fields, time: TIME }),
      record(2, accented.subarray(4)),
      record(1, '', { isLast: true }),
      join(0xfd, 2),
    )
    using uf = await forwarder(port, { isCompressed })
    await uf.write(isCompressed ? s2s.compressed(records) : records)
    const labels = { ...APP, index: 'web', time: TIME, fields: { env: 'lab' } }
    expect(await take(3)).toMatchObject([
      { ...labels, event: 'first' },
      { ...labels, event: 'second\n  indented' },
      { ...APP, source: 'other', event: 'café' },
    ])
    await waitFor(() => uf.received.includes('v4=true'))
    expect(uf.acks()).toEqual([])
  })

  test('takes finished events with their time and every kind of indexed field', async () => {
    const text = 'a\\"b,c""d\nnext é'
    const fields = [
      join(0x42, 0, number(63356)),
      join(0x4a, 5, 24),
      join(0x62, 8, number(300)),
      join(0x03, string('big'), number(2n ** 63n + 1n)),
      join(0x0b, string('ok'), 62),
      join(0x1b, string('json'), 0, 4),
      join(0x11, 0, 5, 4),
      join(0x0f, string('tag'), 10, 4),
      field('tag', 'é'),
      field('index', 'data'),
    ]
    const metrics = Buffer.from(Float64Array.of(1.25, -3).buffer)
    const measured = [
      join(0x33, string('metric_name:a'), 8),
      join(number(0x1b3), string('metric_name:b'), 0, 3, 2),
    ]
    const heartbeat = [key('MetaData:Sourcetype', 'sourcetype::fwd-hb')]
    await sendTcp(
      port,
      join(
        opening(),
        channel(7, { host: '$decideOnStartup' }, ['column']),
        record(7, text, { isWhole: true, time: TIME, fields }),
        record(7, 'HB', { fields: heartbeat, isLast: true }),
        record(7, '', { isWhole: true, time: TIME, metrics, fields: measured }),
      ),
    )
    const [event, metric] = await take(2)
    expect(event).toMatchObject({ event: text, host: 'forwarder-1' })
    expect(event.time).toBeCloseTo(TIME + 0.007919, 2)
    expect(event.index).toBeUndefined()
    expect(event.fields).toMatchObject({
      date_month: 'september',
      date_zone: -300,
      ok: 'true',
      json: 'a"b',
      column: 'c"d',
      tag: ['next', 'é'],
    })
    expect(collector.sink.text).toContain('9223372036854775809')
    expect(metric).toMatchObject({
      event: 'metric',
      fields: { 'metric_name:a': -3, 'metric_name:b': 1.25 },
    })
  })

  test("reads times in the forwarder's zone, and no other sender's", async () => {
    const lines = '2026-07-01 12:00:00 a\n2026-12-01 12:00:00 b\n2026-12-01T12:00:00Z c\n'
    await sendTcp(port, join(opening(), s2s.zone(AMSTERDAM), channel(1), record(1, lines)))
    await sendTcp(port, join(opening(), channel(1), record(1, '2026-07-01 12:00:00 d')))
    const hours = (await take(4)).map(({ time }) => new Date(time * 1000).getUTCHours())
    expect(hours).toEqual([10, 11, 12, 12])
  })

  test.each([
    [2, false],
    [3, false],
    [3, true],
  ])('takes version %d (compressed: %p)', async (version, isCompressed) => {
    const names = { 'MetaData:Host': 'host::old', '_MetaData:Index': 'main', _time: `${TIME}` }
    const frames = [
      ...(version === 3 ? [{ __s2s_capabilities: 'ack=0;compression=0' }] : []),
      { ...names, _raw: 'one\ntw' },
      { ...names, _raw: 'o\n', _done: '_done' },
      { ...names, _raw: 'x\ny', _linebreaker: '_', _meta: '_subsecond::.25 a::b c::"d \\"e"' },
    ]
    await sendTcp(
      port,
      join(s2s.greeting(version), ...frames.map((each) => frame(each, isCompressed))),
    )
    expect(await take(3)).toMatchObject([
      { event: 'one', host: 'old', index: 'main', time: TIME },
      { event: 'two' },
      { event: 'x\ny', time: TIME + 0.25, fields: { a: 'b', c: 'd "e' } },
    ])
  })

  test('acknowledges a record only when all its text is in stored events', async () => {
    using uf = await forwarder(port, { ack: true })
    const whole = record(2, 'whole', { id: 3, isWhole: true })
    await uf.write(join(channel(1), channel(2), record(1, 'a\nb', { id: 2 }), whole))
    await eventually(uf.acks, [3])
    await uf.write(record(1, 'c\nunfinished', { id: 4 }))
    await eventually(uf.acks, [2, 3])
    uf.socket.end()
    await uf.closed
    expect(uf.acks()).toEqual([2, 3])
    await sendTcp(port, join(opening(), channel(1), record(1, 'no acks, so kept')))
    expect(await texts(4)).toEqual(['a', 'whole', 'bc', 'no acks, so kept'])
  })

  test("delivers and acknowledges a silent channel's last event", async () => {
    using uf = await forwarder(quickPort, { ack: true })
    await uf.write(join(channel(1), record(1, 'last', { id: 300 })))
    expect(await texts(1)).toEqual(['last'])
    await eventually(uf.acks, [300])
  })

  test('demands the token, over TLS, and holds it to its indexes', async () => {
    const secure = { ca: cert }
    const to = (index) => ({ fields: [key('_MetaData:Index', index)], isWhole: true })
    for (const [token, index] of [
      ['', 'own'],
      ['wrong', 'own'],
      ['forwarders', 'other'],
    ]) {
      using uf = await forwarder(tlsPort, { secure, token })
      uf.socket.write(join(channel(1), record(1, 'refused', to(index))))
      await uf.closed
    }
    using uf = await forwarder(tlsPort, { secure, token: 'forwarders' })
    await uf.write(s2s.compressed(join(channel(1), record(1, 'taken', to('default')))))
    expect(await take(1)).toMatchObject([{ event: 'taken', index: 'own' }])
    expect(await collector.metric(/closed_total.*token/)).toBe(3)
    expect(collector.stderr).not.toContain('wrong')
  })

  test('closes only the connection that sends what is unknown or too large', async () => {
    const v4 = (...parts) => join(opening(), channel(1), ...parts)
    const channels = Array.from({ length: 3000 }, (_, id) => channel(id))
    const again = Array(1000).fill(join(0x0f, string('a'), 0, number(100_000)))
    const faults = [
      ['malformed', 'GET / HTTP/1.1\r\n\r\n'],
      ['malformed', v4(0xf0)],
      ['malformed', v4(0xfc, 1, number(0x8000))],
      ['malformed', v4(record(2, 'no such channel'))],
      ['malformed', v4(record(1, 'x', { fields: [join(0x17, string('a'), 0)] }))],
      ['malformed', v4(record(1, 'x', { fields: [join(0x0f, string('a'), 0, 2)] }))],
      ['malformed', v4(0xf9, 'not zlib')],
      ['malformed', v4(s2s.compressed(s2s.compressed(channel(2))))],
      ['malformed', join(opening({ ack: true }), frame({ _raw: 'version 3 has no acks' }))],
      ['oversized', v4(0xfc, 1, 0, number(2 ** 40))],
      ['oversized', v4(...channels)],
      ['oversized', v4(record(1, 'x'.repeat(100_000), { isWhole: true, fields: again }))],
      ['oversized', join(s2s.greeting(), 0x7f, 0, 0, 0)],
      ['oversized', join(s2s.greeting(), frame({ _raw: Buffer.alloc(20e6) }, true))],
      [
        'oversized',
        join(opening(), s2s.compressed(join(channel(1), record(1, Buffer.alloc(20e6))))),
      ],
    ]
    using bystander = await forwarder(port, { ack: true })
    await bystander.write(join(channel(1), record(1, 'by', { id: 2 })))
    for (const [reason, bytes] of faults) {
      const count = () => collector.metric(new RegExp(`closed_total.*${reason}`))
      const before = await count()
      using connection = await dial(port)
      connection.socket.write(bytes)
      await Promise.race([connection.closed, once(connection.socket, 'end').catch(() => {})])
      expect(await count()).toBe(before + 1)
    }
    await sendTcp(port, v4(record(1, 'before the fault'), 0xf0))
    await bystander.write(record(1, 'stander', { id: 3, isLast: true }))
    expect(await texts(2)).toEqual(['before the fault', 'bystander'])
    await eventually(bystander.acks, [2, 3])
  })

  test('takes httpout', () => takesHttpout(collector, collector.sink))

  test('keeps a connection, and the line that it is in, through a reload and a stop', async () => {
    using uf = await forwarder(port)
    await uf.write(join(channel(1), record(1, 'one\nt')))
    const [own, ...others] = collector.config.sources
    const sources = [{ ...own, index: 'new' }, ...others]
    expect(await collector.reload({ ...collector.config, sources })).toBe(true)
    await uf.write(record(1, 'wo\nthree'))
    await collector.sink.received(2)
    expect(await collector.stop()).toBe(0)
    expect(await take(3)).toMatchObject([
      { event: 'one' },
      { event: 'two', index: 'new' },
      { event: 'three', index: 'new' },
    ])
  })
})

async function takesHttpout(collector, sink) {
  const records = join(channel(1, APP), record(1, 'one\ntwo'), 0xfc, 1, 0, 0)
  const post = async (...args) => (await (await collector.post(S2S, ...args)).json()).code
  expect(await post('')).toBe(0)
  expect(await post(s2s.compressed(records), { authorization: `Splunk x${TOKEN}` })).toBe(4)
  expect(await post(s2s.compressed(records.subarray(0, -6)))).toBe(6)
  expect(await post(join(0xf9, 'not zlib'))).toBe(6)
  expect(await post(s2s.compressed(join(channel(1), record(1, Buffer.alloc(6e6)))))).toBe(413)
  expect(await post(s2s.compressed(records))).toBe(0)
  expect((await sink.received(2)).splice(0)).toMatchObject([
    { ...APP, event: 'one' },
    { ...APP, event: 'two' },
  ])
  const lines = Array.from({ length: 5000 }, (_, line) => `line ${(line * 7919) % 10007}`)
  expect(await post(s2s.compressed(join(channel(1), record(1, lines.join('\n')))))).toBe(0)
  expect((await sink.received(5000)).splice(0).map(({ event }) => event)).toEqual(lines)
}

test('a forwarder that waits for acknowledgements is not taken for silent', async () => {
  const [port, otherPort] = [freePort(), freePort()]
  const sources = [
    { id: 'uf', type: 'splunk', port, staleChannelFlushMs: 1500 },
    {
      id: 'timer',
      type: 'splunk',
      port: otherPort,
      staleChannelFlushMs: 2000,
      maxS2Sversion: 'v3',
    },
  ]
  // An event is counted once it is accepted, so the timer's must not wait for the sink.
  const routes = [{ id: 'timer', filter: "_raw == 'timer'", output: 'devnull' }]
  await using collector = await startSources(sources, { queue: { type: 'direct' }, routes })
  const allowed = Promise.withResolvers()
  collector.sink.answer = () => allowed.promise
  using uf = await forwarder(port, { ack: true })
  using timer = await forwarder(otherPort)
  await uf.write(join(channel(1), record(1, 'a\nb', { id: 2 }), record(1, '\nc', { id: 3 })))
  await timer.write(frame({ _raw: 'timer' }))
  await waitFor(() => collector.metric(/source_events_total.*timer/))
  expect(timer.received).toContain('v4=false')
  expect(uf.acks()).toEqual([])
  await uf.write(record(1, 'd', { id: 4, isLast: true }))
  allowed.resolve()
  await eventually(uf.acks, [2, 3, 4])
  expect((await collector.texts(3)).toSorted()).toEqual(['a', 'b', 'cd'])
})

test('a Worker takes httpout', async () => {
  using sink = startHecSink()
  await using worker = await startWorker(relayTo(sink))
  await takesHttpout(worker, sink)
})
