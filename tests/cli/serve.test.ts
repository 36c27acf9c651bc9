import { expect, test } from 'bun:test'
import { hecSource, startCollector } from '../support/collector.ts'
import { freePort } from '../support/network.ts'

test('serve logs the ports of the sources that have their own', async () => {
  const port = freePort()
  await using collector = await startCollector({
    sources: [hecSource(), { id: 'network', type: 'syslog', tcpPort: port, udpPort: port }],
    defaultOutput: 'devnull',
  })
  expect(collector.stderr).toContain(`"sources":"network: TCP port ${port}, UDP port ${port}"`)
})
