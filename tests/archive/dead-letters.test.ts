import { expect, test } from 'bun:test'
import { join } from 'node:path'
import { openDiskQueue } from '../../src/delivery/queue/disk/index.ts'
import { parcel, recordingHost } from '../queue/support.ts'
import { pipelineOf, setting } from '../support/builders.ts'
import { adminUrlOf, EVENT, folderWith, relayTo, startCollector } from '../support/collector.ts'
import { startHecSink, waitFor } from '../support/sink.ts'
import { commandIn, linesOf, refusing } from './support.ts'

const TAG = setting('_raw', "_raw + '!'")
const MEND = setting('index', "'good'")

const configOf = (sink, steps) =>
  relayTo(
    sink,
    { pipelines: [pipelineOf('shape', ...steps)], admin: { port: 0, token: 'admin-token' } },
    { pipeline: 'shape' },
  )

/** A collector with one dead letter, which has passed `TAG`. */
async function withDeadLetter(sink) {
  sink.answer = refusing('"bad"')
  const collector = await startCollector(configOf(sink, [TAG]))
  await collector.post(EVENT, '{"event":"a","index":"bad","fields":{"n":1.10}}')
  await collector.logged('dead letters')
  return collector
}

test.concurrent.each(['running', 'stopped'])(
  'only a new step runs, with the collector %s',
  async (state) => {
    using sink = startHecSink()
    await using collector = await withDeadLetter(sink)
    if (state === 'stopped') await collector.stop()
    // A running collector still has the old pipeline.
    collector.folder.write('breakwater.json', {
      ...configOf(sink, [TAG, MEND]),
      listen: { port: 0 },
    })
    const run = commandIn(collector.folder)
    const { stdout, code } = await run('queue', 'replay', 'out')
    expect([code, stdout]).toEqual([0, expect.stringMatching(/Replayed 1 .*from step 2 on\n$/s)])
    if (state === 'stopped') await collector.start()
    expect(await sink.received(1)).toMatchObject([{ event: 'a!', index: 'good' }])
    expect(sink.text).toContain('"n":1.10')
    expect((await run('queue', 'export')).stdout).toBe('')
  },
)

test.concurrent('an unchanged pipeline does not run again, and a step that does is told of', async () => {
  using sink = startHecSink()
  await using collector = await withDeadLetter(sink)
  const run = commandIn(collector.folder)
  expect((await run('queue', 'replay')).stdout).toContain('did not run again')
  const letters = () => run('queue', 'export', '--hec').then(({ stdout }) => stdout)
  expect(JSON.parse(await waitFor(letters)).event).toBe('a!')

  await collector.reload(configOf(sink, [MEND, TAG]))
  expect((await run('queue', 'replay')).stdout).toContain('changed them twice')
  expect(await sink.received(1)).toMatchObject([{ event: 'a!!', index: 'good' }])
})

test.concurrent("the console's replay runs the corrected pipeline too", async () => {
  using sink = startHecSink()
  await using collector = await withDeadLetter(sink)
  await collector.reload(configOf(sink, [TAG, MEND]))
  const response = await fetch(`${adminUrlOf(collector)}/api/dead-letters/out/replay`, {
    method: 'POST',
    headers: { authorization: 'Bearer admin-token' },
  })
  expect(response.status).toBe(200)
  expect(await sink.received(1)).toMatchObject([{ event: 'a!', index: 'good' }])
})

test.concurrent('letters of unknown past pass the whole pipeline, and failed ones only a named one', async () => {
  const mask = { id: 'mask', conf: { rules: [{ matchRegex: '/secret/g', replaceExpr: "'***'" }] } }
  using folder = folderWith({
    'breakwater.json': {
      pipelines: [pipelineOf('shape', TAG), pipelineOf('masks', mask)],
      destinations: [{ id: 'out', type: 'stdout', pipeline: 'shape' }],
    },
  })
  const stored = await openDiskQueue(join(folder.path, 'data'), recordingHost().host)
  await stored.append([
    parcel('refused.out', ['old'], { deadReason: 'refused' }),
    parcel('failed.main', ['a secret'], { deadReason: 'threw' }),
  ])
  await stored.close()
  const run = commandIn(folder)
  expect(await run('queue', 'replay')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('is not known, so a step may have changed them twice'),
    stderr: expect.stringContaining('unmasked'),
  })
  const named = ['queue', 'replay', 'failed.main', '--to', 'out']
  expect((await run(...named)).stderr).toContain('unmasked')
  expect((await run(...named, '--pipeline', 'maks')).stderr).toContain('did you mean "masks"')
  expect((await run(...named, '--pipeline', 'masks')).code).toBe(0)
  const { stdout } = await run('queue', 'export', '--queued', '--hec')
  expect(linesOf(stdout).map((line) => JSON.parse(line).event)).toEqual(['old!', 'a ***!'])
})
