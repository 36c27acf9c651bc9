import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { event, framed, OK, query } from '../../../bench/traffic/riemann.ts'
import { join, number } from '../../../bench/traffic/s2s.ts'
import { runProgram } from '../../support/collector.ts'
import { dial, freePort, makeCertificate } from '../../support/network.ts'
import { eventually, waitFor } from '../../support/sink.ts'
import { sendUdp, startSources } from '../sockets/support.ts'

const CLIENT = Bun.which('riemann-client')
if (!CLIENT) console.warn('riemann-client is not installed, so the tests that need it are skipped')

const streams = [{ stream: 'prn' }, { stream: 'index', ttl: 600 }]
const oks = (count) => OK.toString('latin1').repeat(count)

async function client(...args) {
  const { stdout, stderr, code } = await runProgram([CLIENT, ...args.map(String)])
  return code === 0 ? stdout : `Failed: ${stderr}`
}

/** A query waits only a second for the streams, so one that took so long may be asked again. */
async function answerWith(text, ask) {
  for (let tries = 0; ; tries++) {
    const start = performance.now()
    const answer = await ask()
    if (answer.includes(text) || performance.now() - start < 900 || tries > 20) return answer
  }
}

describe.each(['bun', 'deno'])('on %s', (runtime) => {
  const [port, tlsPort] = [freePort(), freePort()]
  const { cert, key } = makeCertificate('127.0.0.1')
  let collector = null
  beforeAll(async () => {
    const tls = { cert: 'cert.pem', key: 'key.pem', ca: 'cert.pem' }
    collector = await startSources(
      [
        { id: 'plain', type: 'riemann', port },
        { id: 'secure', type: 'riemann', port: tlsPort, tls },
      ],
      { streams },
      { runtime, files: { 'cert.pem': cert, 'key.pem': key } },
    )
  })
  afterAll(() => collector[Symbol.asyncDispose]())
  const take = async (count) =>
    (await collector.sink.received(count)).splice(0).map(({ event }) => event)

  test.skipIf(!CLIENT)('a real client sends by TCP, UDP and TLS, and prn prints it', async () => {
    const file = (name) => `${collector.folder.path}/${name}.pem`
    const files = [`cafile=${file('cert')}`, `certfile=${file('cert')}`, `keyfile=${file('key')}`]
    const ways = [
      ['--tcp', '127.0.0.1', port],
      ['--udp', '127.0.0.1', port],
      ['--tls', ...files.flatMap((each) => ['-o', each]), '127.0.0.1', tlsPort],
    ]
    const posts = { host: 'rrees.me', service: 'posts', metric: 5 }
    for (const way of ways) {
      expect(await client('send', '-h', 'rrees.me', '-S', 'posts', '-i', 5, ...way)).toBe('')
      expect(await take(1)).toMatchObject([{ ...posts, time: expect.any(Number) }])
    }
    await waitFor(() => collector.stdout.split('\n').length > 3)
    expect(JSON.parse(collector.stdout.split('\n')[0])).toMatchObject(posts)
  })

  test.skipIf(!CLIENT)('a real client finds in the index what it has just sent', async () => {
    const fields = ['-h', 'db', '-S', 'disk é', '-s', 'ok', '-D', 'full', '-f', 0.1, '-L', 90]
    await client('send', ...fields, '-t', 'a', '-t', 'b', '-a', 'rack=7', '127.0.0.1', port)
    const ask = (text) => client('query', '--json', text, '127.0.0.1', port)
    const sent = { host: 'db', service: 'disk é', state: 'ok', description: 'full', ttl: 90 }
    const found = JSON.parse(
      await answerWith('disk', () => ask('service =~ "disk%" and tagged "b"')),
    )
    expect(found).toMatchObject([{ ...sent, tags: ['a', 'b'], attributes: { rack: '7' } }])
    expect(found[0].metric_d).toBeCloseTo(0.1)
    expect(found[0].time).toBeCloseTo(Date.now() / 1000, -3)
    expect(JSON.parse(await ask('state = "none"'))).toEqual([])
    expect(await ask('state =')).toContain('Expected a quoted string')
    expect(await take(1)).toMatchObject([{ ...sent, metric: 0.1, tags: ['a', 'b'], rack: '7' }])
  })

  test('keeps times and numbers exact, and attributes as data', async () => {
    using connection = await dial(port)
    const micros = join(0x50, number(1_790_000_000_250_000))
    const attributes = { index: 'other', service: 'other', _raw: 'other' }
    await connection.write(
      framed(
        event({ service: 's', metric: -3, attributes }, join(0x08, 1), micros),
        event({}, join(0x68, number(2n ** 63n + 2n))),
      ),
    )
    const [first] = (await collector.sink.received(2)).splice(0)
    expect(first.event).toEqual({ ...attributes, service: 's', metric: -3, time: 1_790_000_000.25 })
    expect([first.time, first.index]).toEqual([1_790_000_000.25, undefined])
    expect(collector.sink.text).toContain('"metric":4611686018427387905')
  })

  test('answers in order, however the bytes are cut', async () => {
    using connection = await dial(port)
    const sizes = fc.array(fc.nat(3), { minLength: 1, maxLength: 5 })
    const steps = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 })
    const property = fc.asyncProperty(sizes, steps, async (counts, cuts) => {
      let sent = 0
      const next = () => event({ service: 'é', metric: sent++ })
      const messages = counts.map((length) => framed(...Array.from({ length }, next)))
      const bytes = join(...messages, framed(query('(')), framed())
      connection.received = ''
      for (let at = 0, cut = 0; at < bytes.length; cut++) {
        const from = at
        at += cuts[cut % cuts.length]
        await connection.write(bytes.subarray(from, at))
        await new Promise(setImmediate)
      }
      await waitFor(() => connection.received.endsWith(`query${oks(1)}`))
      expect(connection.received).toStartWith(oks(counts.length))
      expect((await take(sent)).map(({ metric }) => metric)).toEqual([...Array(sent).keys()])
    })
    await fc.assert(property, { seed: 1, numRuns: 12 })
  })

  test('a bad message costs only its own connection or datagram', async () => {
    using bystander = await dial(port)
    const faults = [join(0x7f, 0, 0, 0), framed(join(0x32, 9, 1)), framed(Buffer.alloc(4e6, '2\0'))]
    for (const fault of faults) {
      using connection = await dial(port)
      connection.socket.write(join(framed(event({ service: 'before' })), fault))
      await connection.closed
      expect(connection.received).toBe(oks(1))
    }
    await sendUdp(port, [join(0x32, 9, 1), event({ service: 'udp' })])
    await collector.sink.received(4)
    await bystander.write(framed(event({ service: 'after' })))
    const services = (await take(5)).map(({ service }) => service)
    expect(services).toEqual(['before', 'before', 'before', 'udp', 'after'])
    expect(await collector.metric(/closed_total.*(malformed|oversized)/)).toBe(3)
    expect(await collector.metric(/dropped_total.*malformed/)).toBe(1)
  })
})

test('replies only once the events are safe', async () => {
  const port = freePort()
  const sources = [{ id: 'in', type: 'riemann', port }]
  await using collector = await startSources(sources, { queue: { type: 'direct' } })
  const [asked, allowed] = [Promise.withResolvers(), Promise.withResolvers()]
  collector.sink.answer = () => asked.resolve() ?? allowed.promise
  using connection = await dial(port)
  await connection.write(framed(event({ service: 'slow' })))
  await asked.promise
  await collector.metric(/./)
  expect(connection.received).toBe('')
  allowed.resolve()
  await eventually(() => connection.received, oks(1))
})

test('any worker answers from the one index', async () => {
  const port = freePort()
  const sources = [{ id: 'in', type: 'riemann', port }]
  await using _collector = await startSources(sources, { streams, workers: 2 })
  for (let round = 0; round < 10; round++) {
    const service = `service-${round}`
    const ask = async () => {
      using connection = await dial(port)
      await connection.write(
        join(framed(event({ service })), framed(query(`service = "${service}"`))),
      )
      await waitFor(() => connection.received.length > OK.length)
      return connection.received
    }
    expect(await answerWith(service, ask)).toContain(service)
  }
})

test('where a route masks, only a source that allows queries answers them', async () => {
  const ports = [freePort(), freePort()]
  const sources = [
    { id: 'default', type: 'riemann', port: ports[0] },
    { id: 'trusted', type: 'riemann', port: ports[1], queries: true },
  ]
  await using _collector = await startSources(sources, {
    streams,
    pipelines: [{ id: 'p', conf: { functions: [{ id: 'redact' }] } }],
    routes: [{ pipeline: 'p', output: 'out' }],
  })
  const ask = async (port) => {
    using connection = await dial(port)
    await connection.write(join(framed(event({ service: 'pwd=hunter2' })), framed(query('true'))))
    await waitFor(() => connection.received.length > OK.length)
    return connection.received
  }
  expect(await answerWith('hunter2', () => ask(ports[1]))).toContain('hunter2')
  expect(await ask(ports[0])).toEndWith('queries need "queries": true')
})

test('a client that reads no answers is asked no more, and holds up nobody', async () => {
  const port = freePort()
  await using collector = await startSources([{ id: 'in', type: 'riemann', port }], {
    streams: streams.slice(1),
  })
  using deaf = await dial(port)
  using other = await dial(port)
  deaf.socket.pause()
  const queries = Array(500).fill(framed(query('true')))
  const large = framed(event({ service: 'large', description: 'x'.repeat(1e6) }))
  await deaf.write(join(large, ...queries, framed(event({ service: 'never read' }))))
  await collector.sink.received(1)
  await other.write(framed(event({ service: 'other' })))
  await eventually(() => other.received, oks(1))
  expect(await collector.stop()).toBe(0)
  expect(collector.sink.events.map(({ event }) => event.service)).toEqual(['large', 'other'])
})
