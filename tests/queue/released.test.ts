import { expect, setDefaultTimeout, test } from 'bun:test'
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { decodeMessage } from '../../src/delivery/queue/cloudflare/message.ts'
import { folderWith, ROOT, runCli, startCollector } from '../support/collector.ts'
import { startHecSink, textsOf } from '../support/sink.ts'

setDefaultTimeout(120_000)

// Release 0.1.0 wrote this queue under this config, and was then killed.
const FIXTURE = join(ROOT, 'fixtures/queue-0.1.0')
const released = await Bun.file(join(FIXTURE, 'config.json')).json()

const withStepAbove = ({ id, conf }) => ({
  id,
  conf: { functions: [{ id: 'eval', conf: {} }, ...conf.functions] },
})

test.each([
  ['the same config', released],
  ['one with more steps', { ...released, pipelines: released.pipelines.map(withStepAbove) }],
])('a queue of 0.1.0 is delivered whole under %s', async (_name, config) => {
  using folder = folderWith()
  using sink = startHecSink()
  cpSync(join(FIXTURE, 'queue'), folder.path, { recursive: true })
  await using collector = await startCollector({
    ...config,
    queue: { type: 'disk', path: folder.path },
    destinations: [sink.destination()],
  })
  const queue = (...args) =>
    runCli(['queue', ...args, '--config', 'breakwater.json'], { cwd: collector.folder.path })

  expect((await queue('replay', 'out')).stdout).toContain('Replayed 1 event from')
  await collector.post('/services/collector/event', '{"sourcetype":"beat","event":{"metric":4}}')
  await sink.received(5)
  await collector.stop()

  expect(sink.text).toContain('{"id":9007199254740993,"price":1.10}')
  const events = textsOf(sink.events)
  expect(events).toHaveLength(7)
  for (const text of ['pending 1 é✓', 'pending 2', 'refused 1']) expect(events).toContain(text)
  for (const total of [{ count: 3, bytes: 600 }, { count: 1, bytes: 7 }, { metric: 10 }]) {
    expect(events).toContainEqual(expect.objectContaining(total))
  }
  expect(JSON.parse((await queue('--json')).stdout)).toMatchObject([{ role: 'failed' }])
  expect(JSON.parse((await queue('export')).stdout)).toMatchObject({
    reason: 'mask failed with ReferenceError',
    record: { event: 'a secret' },
  })
})

test('a message that 0.1.0 left in Cloudflare Queues is read', () => {
  const about = '{"version":1,"count":1,"flat":true,"lane":"splunk_hec.out","sender":"in/a"}'
  const { bytes, ...label } = decodeMessage(Buffer.from(`${about}\n{"event":"a"}`))
  expect(label).toEqual({ count: 1, flat: true, lane: 'splunk_hec.out', sender: 'in/a' })
  expect(Buffer.from(bytes).toString()).toBe('{"event":"a"}')
})
