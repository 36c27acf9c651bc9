import { expect, test } from 'bun:test'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { importCribl } from '../../src/tools/importers/cribl/index.ts'
import { sendTcp, startSources } from '../sources/sockets/support.ts'
import { freePort } from '../support/network.ts'
import { sharedPath } from '../support/shared.ts'
import { importFiles, importPath } from './cribl-support.ts'

test('syslog and TCP sources are carried over, and guarded ones stay closed', async () => {
  const syslog = { type: 'syslog', host: '0.0.0.0', udpPort: 514, tcpPort: 514 }
  const usual = { maxBufferSize: 1000, inferFraming: true, socketEndingMaxWait: 30 }
  const quick = { sendToRoutes: false, connections: [{ output: 'devnull' }] }
  const inputs = {
    net: { ...syslog, ...usual, ...quick, ipWhitelistRegex: '/^10\\./', tls: { disabled: true } },
    secure: {
      type: 'syslog',
      host: '::',
      tcpPort: '6514',
      udpPort: -1,
      tls: { disabled: false, certPath: '/c.pem' },
    },
    off: { ...syslog, disabled: true },
    text: { type: 'tcp', port: '5140', enableHeader: false, staleChannelFlushMs: '10000' },
    guarded: { type: 'tcp', port: 5141, enableHeader: true },
  }
  const { config, gaps } = await importFiles({ 'local/cribl/inputs.yml': { inputs } })
  expect(config.sources).toEqual([
    { id: 'net', ...syslog, ipWhitelistRegex: '/^10\\./' },
    { id: 'secure', type: 'syslog', host: '127.0.0.1', tcpPort: 6514 },
    { id: 'text', type: 'tcp', host: '0.0.0.0', port: 5140, staleChannelFlushMs: 10_000 },
    { id: 'guarded', type: 'tcp', host: '127.0.0.1', port: 5141 },
  ])
  expect(config.routes[0].filter).toBe('__inputId.startsWith("syslog:net:")')
  expect(gaps.toSorted()).toEqual(['outside secure', 'unsupported guarded', 'unsupported off'])
})

test('sources of forwarders are carried over, open or with their tokens', async () => {
  const splunk = { type: 'splunk', host: '0.0.0.0', port: 9997 }
  const usual = { maxS2Sversion: 'v3', compress: 'disabled', dropControlFields: true }
  const guarded = { ...splunk, port: 9998, authTokens: [{ token: 'abc' }], useFwdTimezone: false }
  const inputs = { open: { ...splunk, ...usual, staleChannelFlushMs: 10_000 }, guarded }
  const { config, gaps } = await importFiles({ 'local/cribl/inputs.yml': { inputs } })
  expect(config.sources).toEqual([
    { id: 'open', ...splunk },
    { id: 'guarded', ...guarded },
  ])
  expect(gaps).toEqual([])
})

const packs = sharedPath('packs')

test.if(!!packs).each([
  ['cribl-syslog-input', '3wMQWc', { _raw: expect.stringMatching(/^dhcpd3: DHCPACK/) }],
  ['cribl-ubiquiti-syslog', 'sviW2K', { host: 'LoftAP6' }],
])("%s does to lines from a socket what it does to Cribl's events", async (name, id, first) => {
  const folder = join(packs, name)
  const sample = JSON.parse(readFileSync(join(folder, `data/samples/${id}.json`), 'utf8'))
  const { events: expected } = (await importPath(folder)).run(sample)
  expect(expected[0]).toMatchObject(first)

  const { config, files } = await importCribl(folder)
  const { sources: _sources, destinations: _destinations, listen: _listen, ...engine } = config
  const source = { id: 'in_syslog', type: 'syslog', tcpPort: freePort(), enableProxyHeader: true }
  await using collector = await startSources([source], engine, { files: Object.fromEntries(files) })
  for (const { _raw, __srcIpPort } of sample) {
    const [, address, port] = __srcIpPort.split('|')
    await sendTcp(source.tcpPort, `PROXY TCP4 ${address} 192.0.2.1 ${port} 514\r\n${_raw}`)
  }
  const textOf = (raw) => (typeof raw === 'string' ? raw.trimEnd() : raw)
  const received = await collector.sink.received(expected.length)
  expect(
    received.map(({ event, host, index, sourcetype }) => [textOf(event), host, index, sourcetype]),
  ).toEqual(
    expected.map(({ _raw, host, index, sourcetype }) => [textOf(_raw), host, index, sourcetype]),
  )
})
