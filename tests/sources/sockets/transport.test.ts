import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { readProxyHeader } from '../../../src/sources/sockets/proxy-header.ts'
import { RUNTIMES } from '../../operation/support.ts'
import { folderWith, runCli } from '../../support/collector.ts'
import { dial, freePort, freePorts, makeCertificate } from '../../support/network.ts'
import { eventually, waitFor } from '../../support/sink.ts'
import { freeze, sendTcp, sendUdp, startSources } from './support.ts'

const V1 = 'PROXY TCP4 192.0.2.7 192.0.2.1 4711 514\r\n'
const v2 = (hex) => Buffer.from(`0d0a0d0a000d0a515549540a${hex.replaceAll(' ', '')}`, 'hex')
const V2 = v2('21 11 0010 c0000208 c0000201 1267 0202 04000100')
const V2_IPV6 = v2(`21 21 0024 20010db8${'0'.repeat(23)}9 ${'0'.repeat(32)} 1267 0202`)

const syslog = (more, id = 'in') => ({ id, type: 'syslog', ...more })
const closedFor = (reason) => new RegExp(`connections_closed_total.*"${reason}"`)
const numbered = (count, pad = '') => Array.from({ length: count }, (_, n) => `<13>${n}${pad}`)

describe('the PROXY header', () => {
  test.each([
    [Buffer.from(V1), { address: '192.0.2.7', port: 4711 }],
    [Buffer.from('PROXY TCP6 2001:db8::1 ::1 1 2\r\n'), { address: '2001:db8::1', port: 1 }],
    [Buffer.from('PROXY UNKNOWN\r\n'), undefined],
    [V2, { address: '192.0.2.8', port: 4711 }],
    [V2_IPV6, { address: '2001:db8::9', port: 4711 }],
    [v2('20 00 0000'), undefined],
  ])('is read once it is whole, and no sooner: %#', (header, peer) => {
    for (let end = 0; end < header.length; end++) {
      expect(readProxyHeader(header.subarray(0, end))).toBeUndefined()
    }
    const read = readProxyHeader(Buffer.concat([header, Buffer.from('<13>x\r\n')]))
    expect(read).toEqual({ length: header.length, peer })
  })

  test('with any bytes changed is read, awaited or refused as malformed', () => {
    const edits = fc.array(fc.tuple(fc.nat(60), fc.nat(255)), { maxLength: 4 })
    const holds = (header, changes) => {
      const bytes = Buffer.from(header)
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte
      try {
        return (readProxyHeader(bytes)?.length ?? 0) <= bytes.length
      } catch (error) {
        return error.code === 'malformed'
      }
    }
    const headers = fc.constantFrom(V1, V2, V2_IPV6)
    fc.assert(fc.property(headers, edits, holds), { seed: 1, numRuns: 3000 })
  })
})

describe.each(RUNTIMES)('on %s', (runtime) => {
  test('TLS demands a client certificate, follows a PROXY header and is renewed', async () => {
    const [server, renewed, client] = ['server', 'renewed', 'client'].map((n) => makeCertificate(n))
    const [plain, proxied] = freePorts(2)
    const files = { 'cert.pem': server.cert, 'key.pem': server.key, 'ca.pem': client.cert }
    const cribl = { certPath: 'cert.pem', privKeyPath: 'key.pem' }
    const sources = [
      syslog({
        tcpPort: plain,
        maxActiveCxn: 3,
        tls: { cert: 'cert.pem', key: 'key.pem', ca: 'ca.pem' },
      }),
      syslog({ tcpPort: proxied, tls: cribl, enableProxyHeader: true }, 'proxied'),
    ]
    await using collector = await startSources(sources, {}, { files, runtime })
    const trusting = { ca: server.cert }
    await sendTcp(plain, '<13>no certificate\n', { secure: trusting })
    await sendTcp(plain, '<13>a stranger\n', { secure: { ...trusting, ...renewed } })
    await sendTcp(plain, '<13>not TLS at all\n')
    await eventually(() => collector.metric(closedFor('tls')), 3)
    await sendTcp(plain, '<13>known\n', { secure: { ...trusting, ...client } })
    await collector.texts(1)
    await sendTcp(proxied, '<13>proxied', { header: V2, secure: trusting })
    await collector.texts(2)
    collector.folder.write('cert.pem', renewed.cert)
    collector.folder.write('key.pem', renewed.key)
    await sendTcp(proxied, '<13>renewed\n', { header: V1, secure: { ca: renewed.cert } })
    expect((await collector.sink.received(3)).map(({ event, host }) => [event, host])).toEqual([
      ['<13>known', '127.0.0.1'],
      ['<13>proxied', '192.0.2.8'],
      ['<13>renewed', '192.0.2.7'],
    ])
  })

  test('only allowed addresses may send', async () => {
    const [port, proxied] = freePorts(2)
    const behindProxy = { enableProxyHeader: true, trustedProxies: ['127.0.0.1'] }
    const sources = [
      syslog({ tcpPort: port, udpPort: port, allowedAddresses: ['127.0.0.2/31'] }),
      syslog({ tcpPort: proxied, ...behindProxy, ipWhitelistRegex: '/\\.7$/' }, 'proxied'),
    ]
    await using collector = await startSources(sources, {}, { runtime })
    await sendTcp(port, '<13>refused\n')
    await sendUdp(port, ['<13>refused'])
    await sendTcp(proxied, '<13>refused\n', { header: V2 })
    await sendTcp(proxied, '<13>refused\n', { header: V1, localAddress: '127.0.0.2' })
    await sendTcp(proxied, '<13>no header\n')
    await sendTcp(port, '<13>a\n', { localAddress: '127.0.0.2' })
    await sendUdp(port, ['<13>b'], '127.0.0.3')
    await sendTcp(proxied, `${V1}<13>c\n`)
    expect((await collector.texts(3)).toSorted()).toEqual(['<13>a', '<13>b', '<13>c'])
    const refusals = [closedFor('address'), closedFor('malformed'), /datagrams_dropped.*"address"/]
    expect(await Promise.all(refusals.map(collector.metric))).toEqual([3, 1, 1])
  })

  test.if(process.platform === 'linux')("the kernel's drops are counted", async () => {
    const port = freePort()
    await using collector = await startSources(
      [syslog({ udpPort: port, udpSocketRxBufSize: 4096 })],
      {},
      { runtime },
    )
    await freeze(collector)
    await sendUdp(port, numbered(500))
    collector.child.kill('SIGCONT')
    const drops = () => collector.metric(/datagrams_dropped.*"kernel"/)
    await eventually(async () => collector.sink.events.length + (await drops()), 500)
    expect(await drops()).toBeGreaterThan(0)
  })

  test.each(['TCP', 'TLS'])('megabytes at once arrive whole by %s', async (protocol) => {
    const { cert, key } = makeCertificate('server')
    const port = freePort()
    const isTls = protocol === 'TLS'
    const source = syslog({ tcpPort: port, tls: { cert: 'cert', key: 'key', disabled: !isTls } })
    await using collector = await startSources([source], {}, { runtime, files: { cert, key } })
    const lines = numbered(3000, 'é'.repeat(500))
    using connection = await dial(port, { secure: isTls && { ca: cert } })
    connection.socket.end(`${lines.join('\n')}\n`)
    expect(await collector.texts(lines.length)).toEqual(lines)
  })

  test('a connection lives through a reload, and a stop reads it to its end', async () => {
    const port = freePort()
    await using collector = await startSources([syslog({ tcpPort: port })], {}, { runtime })
    using connection = await dial(port, { allowHalfOpen: true })
    await connection.write('<13>before\n<13>acr')
    await collector.texts(1)
    const metadata = [{ name: 'index', value: "'new'" }]
    await collector.reload({ ...collector.config, sources: [syslog({ tcpPort: port, metadata })] })
    await connection.write('oss\n')
    expect((await collector.sink.received(2))[1]).toMatchObject({
      event: '<13>across',
      index: 'new',
    })

    // The collector is held until the rest is written, as a slow test would pass for a silent one.
    const last = numbered(100, 'x'.repeat(200))
    connection.socket.on('end', () => connection.socket.end())
    await freeze(collector)
    await connection.write(last.join('\n'))
    const stopped = collector.stop()
    collector.child.kill('SIGCONT')
    expect(await stopped).toBe(0)
    await collector.start()
    expect((await collector.texts(102)).slice(2)).toEqual(last)
  })

  test.each([
    ['adds a port', (port) => syslog({ udpPort: port, tcpPort: port, relpPort: freePort() })],
    ['renames the source', (port) => syslog({ udpPort: port, tcpPort: port }, 'other')],
  ])('a reload that %s refuses no datagram and no connection', async (_, sourceAt) => {
    const port = freePort()
    const source = syslog({ udpPort: port, tcpPort: port })
    await using collector = await startSources([source], {}, { runtime })
    // It ignores the request to close, so the old listener drains for as long as it may.
    using stubborn = await dial(port, { allowHalfOpen: true })
    await eventually(() => collector.metric(/source_connections\{/), 1)
    const sent = []
    const line = () => {
      sent.push(`<13>${sent.length}`)
      return `${sent.at(-1)}\n`
    }
    let isReloaded = false
    const reloaded = collector
      .reload({ ...collector.config, sources: [sourceAt(port)] })
      .finally(() => (isReloaded = true))
    for (let after = 0; after < 20; after += Number(isReloaded)) {
      await sendUdp(port, [line()])
      await sendTcp(port, line())
    }
    expect(await reloaded).toBe(true)
    stubborn.socket.end()
    expect((await collector.texts(sent.length)).toSorted()).toEqual(sent.toSorted())
  })

  test('a sender that outlasts a drain is counted, and is not left writing to nobody', async () => {
    const port = freePort()
    await using collector = await startSources([syslog({ tcpPort: port })], {}, { runtime })
    using connection = await dial(port, { allowHalfOpen: true })
    await eventually(() => collector.metric(/source_connections\{/), 1)
    await collector.reload({ ...collector.config, sources: [syslog({ tcpPort: port }, 'other')] })
    let sent = 0
    while (!connection.socket.destroyed) {
      connection.socket.write(`<13>${sent++}\n`)
      await Bun.sleep(50)
    }
    expect(await collector.metric(closedFor('drain'))).toBe(1)
    expect(await collector.texts(1)).toContain('<13>0')
  })

  test('a port passes from gRPC to syslog', async () => {
    const port = freePort()
    const grpc = { id: 'otel', type: 'open_telemetry', grpcPort: port, anonymous: true }
    await using collector = await startSources([grpc], {}, { runtime })
    await collector.reload({ ...collector.config, sources: [syslog({ tcpPort: port })] })
    await sendTcp(port, '<13>moved')
    expect(await collector.texts(1)).toEqual(['<13>moved'])
  })

  test('a source that gets another type drains as the old one', async () => {
    const port = freePort()
    await using collector = await startSources([syslog({ tcpPort: port })], {}, { runtime })
    using connection = await dial(port)
    await connection.write('<13>first\n<13>held')
    await collector.texts(1)
    await collector.reload({ ...collector.config, sources: [{ id: 'in', type: 'tcp', port }] })
    await sendTcp(port, 'plain\n')
    expect((await collector.texts(3)).toSorted()).toEqual(['<13>first', '<13>held', 'plain'])
  })
})

test('connections stay open through new defaults, and take them', async () => {
  const [tcpPort, relpPort, port] = freePorts(3)
  const sourcesWith = (more) => [
    syslog({ tcpPort, relpPort, ...more }),
    { id: 'text', type: 'tcp', port, staleChannelFlushMs: 1, ...more },
  ]
  await using collector = await startSources(sourcesWith({ index: 'old', source: 'old' }))
  using lines = await dial(tcpPort)
  using relp = await dial(relpPort)
  using text = await dial(port)
  await relp.write('1 open 0\n')
  const send = () =>
    Promise.all([lines.write('<13>a\n'), relp.write('2 syslog 5 <13>b\n'), text.write('c\n')])
  await send()
  await collector.texts(3)
  const sources = sourcesWith({ index: 'new', sourcetype: 'new' })
  expect(await collector.reload({ ...collector.config, sources })).toBe(true)
  await send()
  const after = (await collector.sink.received(6)).slice(3)
  expect(after.map(({ index, source, sourcetype }) => [index, source, sourcetype])).toEqual(
    Array(3).fill(['new', undefined, 'new']),
  )
})

test('new allowed addresses close only the connections that they leave out', async () => {
  const port = freePort()
  const sourcesWith = (allowedAddresses) => [
    syslog({ tcpPort: port, udpPort: port, allowedAddresses }),
  ]
  await using collector = await startSources(sourcesWith(['127.0.0.1']))
  using connection = await dial(port)
  await collector.reload({ ...collector.config, sources: sourcesWith(['127.0.0.0/8']) })
  await connection.write('<13>kept\n')
  await collector.texts(1)
  expect(connection.socket.readableEnded).toBe(false)
  await collector.reload({ ...collector.config, sources: sourcesWith(['192.0.2.1']) })
  await connection.closed
  await sendUdp(port, ['<13>refused'])
  await eventually(() => collector.metric(/reason="address"/), 2)
})

test('connections past the limit, and silent ones, are closed', async () => {
  const port = freePort()
  await using collector = await startSources([
    syslog({ tcpPort: port, maxActiveCxn: 1 }),
    syslog({ tcpPort: freePort(), socketIdleTimeout: 0.3 }, 'impatient'),
  ])
  using _first = await dial(port)
  await eventually(() => collector.metric(/source_connections\{/), 1)
  await (await dial(port)).closed
  using silent = await dial(collector.config.sources[1].tcpPort)
  await silent.closed
  const counts = await Promise.all([closedFor('limit'), closedFor('idle')].map(collector.metric))
  expect(counts).toEqual([1, 1])
})

test('when unfinished messages fill the memory, the largest one goes', async () => {
  const port = freePort()
  const source = syslog({ tcpPort: port, staleChannelFlushMs: 600_000 })
  await using collector = await startSources([source], { limits: { maxActiveBytes: 300_000 } })
  using small = await dial(port)
  await small.write('<13>sm')
  using large = await dial(port)
  large.write(`<13>${'x'.repeat(400_000)}`)
  await large.closed
  await small.write('all\n')
  await waitFor(() => collector.sink.events.some(({ event }) => event === '<13>small'))
  expect(await collector.metric(closedFor('memory'))).toBe(1)
})

test('while the destination is down TCP waits, and UDP counts what it drops', async () => {
  const port = freePort()
  const more = { queue: { type: 'direct' }, limits: { maxActiveBytes: 200_000 } }
  await using collector = await startSources([syslog({ tcpPort: port, udpPort: port })], more)
  collector.sink.answer = () => new Response('', { status: 503 })
  const lines = numbered(20_000, 'x'.repeat(1000))
  using connection = await dial(port)
  const written = connection.write(`${lines.join('\n')}\n`)
  let sent = 0
  await waitFor(async () => {
    await sendUdp(port, Array(50).fill(`<14>${'u'.repeat(1000)}`))
    sent += 50
    return collector.metric(/datagrams_dropped.*"buffer"/)
  })
  expect(await collector.metric(/source_bytes_total/)).toBeLessThan(8_000_000)

  collector.sink.answer = undefined
  await written
  const arrived = (priority) => collector.sink.events.filter(({ event }) => event[2] === priority)
  await waitFor(() => arrived('3').length >= lines.length)
  expect(arrived('3').map(({ event }) => event)).toEqual(lines)
  await eventually(async () => arrived('4').length + (await collector.metric(/datagrams_dr/)), sent)
})

test('TCP fills a small queue again as soon as it has room', async () => {
  const port = freePort()
  await using collector = await startSources([syslog({ tcpPort: port })])
  const destinations = [{ ...collector.sink.destination(), maxQueueBytes: 100_000 }]
  await collector.reload({ ...collector.config, destinations })
  const lines = numbered(10_000, 'x'.repeat(1000))
  await sendTcp(port, `${lines.join('\n')}\n`)
  expect(await collector.texts(lines.length)).toEqual(lines)
})

test.if(process.platform === 'linux')('workers share the ports', async () => {
  const port = freePort()
  const source = syslog({ tcpPort: port, udpPort: port })
  await using collector = await startSources([source], { workers: 2 })
  const lines = numbered(40)
  await Promise.all(lines.map((line, n) => (n % 2 ? sendTcp(port, line) : sendUdp(port, [line]))))
  expect((await collector.texts(40)).toSorted()).toEqual(lines.toSorted())
})

test.each([
  [{}, 'Give a "udpPort", "tcpPort" or "relpPort"'],
  [{ tcpPort: 1, tls: { cert: 'absent.pem', key: 'absent.pem' } }, 'sources[0].tls.cert'],
  [{ tcpPort: 1, allowedAddresses: ['10.0.0/8'] }, 'Expected an address or a CIDR range'],
  [{ udpPort: 1 }, "can't share a UDP port", 'deno'],
])('check refuses %j', async (...[source, cause, runtime]) => {
  using folder = folderWith({
    'breakwater.json': { workers: 2, sources: [syslog(source)], defaultOutput: 'devnull' },
  })
  const options = { cwd: folder.path, runtime }
  const { stderr, code } = await runCli(['check', '--config', 'breakwater.json'], options)
  expect(stderr).toContain(cause)
  expect(code).not.toBe(0)
})
