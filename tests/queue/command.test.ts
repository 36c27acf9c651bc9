import { expect, test } from 'bun:test'
import { join } from 'node:path'
import { systemClock } from '../../src/core/clock.ts'
import { openDiskQueue } from '../../src/delivery/queue/disk/index.ts'
import { folderWith, runCli, startRelay } from '../support/collector.ts'
import { parcel, recordingHost } from './support.ts'

const queueIn =
  (folder) =>
  (...args) =>
    runCli(['queue', ...args, '--config', join(folder.path, 'breakwater.json')])

test('shows, exports and replays dead letters while the collector runs', async () => {
  await using relay = await startRelay()
  const queue = queueIn(relay.folder)
  const refusal = { text: 'Incorrect index', code: 7, 'invalid-event-number': 1 }
  relay.sink.answer = () => Response.json(refusal, { status: 400 })
  await relay.post('/services/collector/event', '{"event":{\n"id":12345678901234567890,"é":1.10}}')
  await relay.logged('dead letters')

  expect((await queue()).stdout).toMatch(/refused\.out +1 +\d+ +\d+ s/)
  const { stdout } = await queue('export')
  expect(stdout).toContain('"id":12345678901234567890,"é":1.10')
  expect(stdout.trimEnd()).not.toContain('\n')
  expect(JSON.parse(stdout).reason).toContain('Incorrect index')

  relay.sink.answer = undefined
  expect((await queue('replay')).stdout).toContain('Replayed 1 event from')
  await relay.sink.received(1)
  expect(relay.sink.text).toContain('12345678901234567890')
  expect((await queue('export')).stdout).toBe('')
})

test('shows when a backlog will fill its quota', async () => {
  const destinations = [{ id: 'out', type: 'stdout', maxQueueBytes: 1000 }]
  using folder = folderWith({ 'breakwater.json': { destinations } })
  const anHourAgo = { ...systemClock, now: () => Date.now() - 3_600_000 }
  const { host } = recordingHost({ clock: anHourAgo })
  const stored = await openDiskQueue(join(folder.path, 'data'), host)
  await stored.append([parcel('stdout.out', ['.'.repeat(79)])])
  await stored.close()
  expect((await queueIn(folder)()).stdout).toMatch(/stdout\.out +1 +100 +6\d min +9 h/)
})

test('moves orphans only when told where, and never failed events, in any worker folder', async () => {
  using folder = folderWith({
    'breakwater.json': {
      pipelines: [{ id: 'masks', conf: { functions: [] } }],
      destinations: [{ id: 'new', type: 'devnull', pipeline: 'masks' }],
    },
  })
  const stored = await openDiskQueue(join(folder.path, 'data/worker-1'), recordingHost().host)
  await stored.append([
    parcel('webhook.old', ['a', 'b']),
    parcel('failed.new', ['secret'], { deadReason: 'threw' }),
  ])
  await stored.close()
  const queue = queueIn(folder)
  const lanes = async () =>
    JSON.parse((await queue('--json')).stdout).map(
      ({ name, role, events }) => `${name} ${role} ${events}`,
    )

  expect(await lanes()).toEqual(['failed.new failed 1', 'webhook.old orphaned 2'])
  expect((await queue('export', 'old', '--queued', '--hec')).stdout).toBe(
    '{"time":1,"event":"a"}\n{"time":1,"event":"b"}\n',
  )
  for (const [args, complaint] of [
    ['replay old', '--to'],
    ['replay odl', 'did you mean "old"'],
    ['replay new --to new --pipeline masks', 'unmasked'],
    ['replay failed.new --to new --skip-pipeline', 'unmasked'],
    ['discard new', 'failed.new'],
  ]) {
    expect(await queue(...args.split(' '))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(complaint),
    })
  }
  await queue('replay', 'old', '--to', 'new', '--skip-pipeline')
  await queue('discard', 'failed.new')
  expect(await lanes()).toEqual(['devnull.new destination 2'])
})
