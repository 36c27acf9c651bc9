import { expect, test } from 'bun:test'
import { PassThrough } from 'node:stream'
import { SocketConnection } from '../../../src/sources/sockets/connection.ts'
import { RUNTIMES } from '../../operation/support.ts'
import { folderWith, runCli } from '../../support/collector.ts'
import { dial, freePort, freePorts } from '../../support/network.ts'
import { eventually, textsOf, waitFor } from '../../support/sink.ts'
import { sendTcp, sendUdp, startSources } from './support.ts'

const LINE = '<86>1 2026-01-02T03:04:05.678Z gate sshd 42 - - Accepted'
const FIELDS = {
  message: 'Accepted',
  appname: 'sshd',
  procid: '42',
  severity: 6,
  severityName: 'info',
  facility: 10,
  facilityName: 'authpriv',
}
const TIME = Date.parse('2026-01-02T03:04:05.678Z') / 1000
const OPEN = '1 open 30 relp_version=0\ncommands=syslog\n'
const relp = (number, text) => `${number} syslog ${text.length} ${text}\n`
const syslog = (more) => ({ id: 'in', type: 'syslog', ...more })

test.each(RUNTIMES)('UDP, TCP and RELP give the same event on %s', async (runtime) => {
  const [port, relpPort] = freePorts(2)
  const metadata = [{ name: 'via', value: "__inputId + ' ' + __srcIpPort.replace(/\\d+$/, '')" }]
  const source = syslog({ udpPort: port, tcpPort: port, relpPort, sourcetype: 'syslog', metadata })
  await using collector = await startSources([source], {}, { runtime })
  await sendUdp(port, [`${LINE}\n`])
  await collector.texts(1)
  await sendTcp(port, `${LINE.length} ${LINE}`)
  await collector.texts(2)
  using connection = await dial(relpPort)
  await connection.write(`${OPEN}${relp(2, LINE)}3 close 0\n`)
  await connection.closed
  expect(connection.received).toMatch(/^1 rsp \d+ 200 OK\n.*\n2 rsp 6 200 OK\n3 rsp 6 200 OK\n/s)
  const event = { event: LINE, time: TIME, host: 'gate', sourcetype: 'syslog' }
  expect(await collector.sink.received(3)).toEqual(
    ['udp udp', 'tcp tcp', 'relp tcp'].map((way) => ({
      ...event,
      fields: { ...FIELDS, via: `syslog:in:${way}|127.0.0.1|` },
    })),
  )
})

test('line feeds divide a datagram unless told not to, and other text is counted', async () => {
  const [divided, whole] = freePorts(2)
  await using collector = await startSources([
    syslog({ udpPort: divided }),
    syslog({ id: 'whole', udpPort: whole, singleMsgUdpPackets: true }),
  ])
  await sendUdp(divided, ['<13>a\r\nb\n\n', ''])
  await collector.texts(2)
  await sendUdp(whole, ['<13>a\nb\n'])
  expect(await collector.texts(3)).toEqual(['<13>a', 'b', '<13>a\nb'])
  expect(await collector.metric(/syslog_unparsed_total/)).toBe(1)
})

test("a quiet connection's last line comes, but no part of a counted frame", async () => {
  const port = freePort()
  await using collector = await startSources([syslog({ tcpPort: port, staleChannelFlushMs: 1 })])
  using counted = await dial(port)
  await counted.write('9 <13>wh')
  using unended = await dial(port)
  await unended.write('<13>last')
  await collector.texts(1)
  await counted.write('ole')
  expect(await collector.texts(2)).toEqual(['<13>last', '<13>whole'])
})

test('a stall of the collector is no silence of the sender, and cuts no line', async () => {
  let now = 0
  const socket = new PassThrough()
  const owner = { clock: { now: () => now }, idleMilliseconds: 1000, hold() {}, report() {} }
  const connection = new SocketConnection(socket, {}, owner)
  const silences = []
  void connection.serve({ heldBytes: 0, quiet: (milliseconds) => void silences.push(milliseconds) })
  for (; now < 180_000; now += 60_000) connection.tick(250)
  expect(silences).toEqual([250, 500])
})

test('an oversized or malformed frame costs only its own connection', async () => {
  const [port, relpPort] = freePorts(2)
  await using collector = await startSources([syslog({ tcpPort: port, relpPort })])
  using bystander = await dial(port)
  const replies = []
  for (const [target, bytes] of [
    [port, '<13>a\n999999999 <13>'],
    [port, `<13>b\n${'x'.repeat(2_000_000)}`],
    [relpPort, `${OPEN}${relp(2, '<13>c')}3 syslog 999999999 `],
    [relpPort, `${OPEN}${relp(2, '<13>d')}GET / HTTP/1.1\r\n`],
  ]) {
    using connection = await dial(target)
    connection.write(bytes)
    await connection.closed
    replies.push(connection.received.includes('2 rsp 6 200 OK'))
  }
  await bystander.write('<13>e\n')
  expect((await collector.texts(5)).toSorted()).toEqual([...'abcde'].map((each) => `<13>${each}`))
  expect(replies).toEqual([false, false, true, true])
  expect(await collector.metric(/closed_total.*"oversized"/)).toBe(3)
  expect(await collector.metric(/closed_total.*"malformed"/)).toBe(1)
})

test('RELP acknowledges a message only once it is safe, and says when it stops', async () => {
  const relpPort = freePort()
  await using collector = await startSources([syslog({ relpPort })], { queue: { type: 'direct' } })
  let refusals = 0
  collector.sink.answer = () => new Response(`${++refusals}`, { status: 503 })
  using connection = await dial(relpPort)
  await connection.write(relp(9, '<13>too soon') + OPEN)
  await waitFor(() => connection.received.includes('commands=syslog'))
  expect(connection.received).toMatch(/^9 rsp \d+ 500 /)
  connection.received = ''
  await connection.write(relp(2, LINE))
  await waitFor(() => refusals >= 2)
  expect(connection.received).toBe('')
  collector.sink.answer = undefined
  await eventually(() => connection.received, '2 rsp 6 200 OK\n')
  expect(textsOf(collector.sink.events)).toEqual([LINE])
  await collector.stop()
  await connection.closed
  expect(connection.received).toEndWith('0 serverclose 0\n')
})

test('preview, config tests and serde read syslog as the source does', async () => {
  const expected = { _raw: LINE, _time: TIME, host: 'gate', sourcetype: 'syslog', ...FIELDS }
  using folder = folderWith({
    'sample.log': `${LINE}\n`,
    'breakwater.json': {
      sources: [
        syslog({ udpPort: 514, sourcetype: 'syslog' }),
        { id: 'plain', type: 'tcp', port: 5140, sourcetype: 'syslog', pipeline: 'parse' },
      ],
      pipelines: [
        { id: 'parse', conf: { functions: [{ id: 'serde', conf: { type: 'syslog' } }] } },
      ],
      defaultOutput: 'devnull',
      tests: ['in', 'plain'].map((sourceId) => ({
        name: sourceId,
        sourceId,
        text: LINE,
        expect: { devnull: [expected] },
      })),
    },
  })
  const run = (...args) => runCli([...args, '--config', 'breakwater.json'], { cwd: folder.path })
  const [preview, tests] = await Promise.all([run('preview', '--json', 'sample.log'), run('test')])
  expect(JSON.parse(preview.stdout)).toEqual(expected)
  expect(tests).toMatchObject({ code: 0 })
})

test("on Deno, the size of the kernel's buffer is not that of each read", async () => {
  const udpPort = freePort()
  const source = syslog({ udpPort, udpSocketRxBufSize: 1024 })
  await using collector = await startSources([source], {}, { runtime: 'deno' })
  const long = `<13>${'x'.repeat(8000)}`
  await sendUdp(udpPort, [long, long])
  expect(await collector.texts(2)).toEqual([long, long])
})
