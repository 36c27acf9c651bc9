import { expect, test } from 'bun:test'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { EXACT } from '../destinations/support.ts'
import { pipelineOf, setting } from '../support/builders.ts'
import { COMMANDS, EVENT, hecSource, startCollector } from '../support/collector.ts'
import { startHecSink, waitFor } from '../support/sink.ts'
import { archiveWith, commandIn, FILE, linesOf, refusing } from './support.ts'

const textsAt = (sink) => sink.events.map(({ event }) => event)

test.concurrent("beside a running collector, events pass only the destination's pipeline", async () => {
  using sink = startHecSink()
  await using collector = await startCollector({
    sources: [hecSource()],
    pipelines: [pipelineOf('mark', setting('replayed', 'true'))],
    destinations: [FILE, { ...sink.destination(), pipeline: 'mark', fallback: 'archive' }],
    defaultOutput: 'archive',
  })
  const exact = `"time":1700000000.120,"host":"a","index":"web","event":${EXACT},"fields":{"n":1.10`
  const others =
    '{"time":1700000001,"host":"b","event":"other"}{"time":1700000002,"host":"a","event":"bad"}'
  await collector.post(EVENT, `{${exact}}}${others}`)
  const archived = () => readFileSync(join(collector.folder.path, FILE.path), 'utf8')
  await waitFor(() =>
    Promise.try(archived).then(
      (text) => linesOf(text).length === 3,
      () => false,
    ),
  )
  const before = archived()

  sink.answer = refusing('"bad"')
  const run = commandIn(collector.folder)
  const replay = ['replay', 'archive', '--to', 'out', '--query', 'host=a']
  expect(await run(...replay, '--latest', '1700000002')).toMatchObject({ code: 0 })
  expect(sink.text).toBe(`{${exact},"replayed":true}}`)

  // What is refused doesn't go to the fallback, which is the archive.
  expect(await run(...replay, '--earliest', '1700000002')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 event became dead letters in refused.out'),
  })
  expect(JSON.parse((await run('queue', 'export')).stdout).record.event).toBe('bad')
  expect(archived()).toBe(before)
  expect(readdirSync(join(collector.folder.path, 'data/replays'))).toEqual([])
})

test.concurrent.each(['bun', 'deno'])(
  'on %s, no event gets back into the archive',
  async (runtime) => {
    using sink = startHecSink()
    const rules = [{ output: 'archive', final: false }, { output: 'out' }]
    const unused = { id: 'unused', type: 'datadog', apiKey: { env: 'NOT_SET' } }
    const destinations = [sink.destination(), { id: 'both', type: 'router', rules }, unused]
    using folder = archiveWith(['a', 'b'], { destinations })
    const run = commandIn(folder, { runtime })
    expect((await run('replay', 'archive', '--to', 'archive')).stderr).toContain('twice')
    expect(await run('replay', 'archive', '--to', 'both')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('2 events not archived again'),
    })
    expect(textsAt(sink)).toEqual(['a', 'b'])
    expect(linesOf(readFileSync(join(folder.path, FILE.path), 'utf8'))).toHaveLength(2)
  },
)

test.concurrent.each(['SIGKILL', 'SIGINT'])('a replay that %s ended resumes', async (signal) => {
  using sink = startHecSink()
  // More than a replay queues ahead, so that its reading is interrupted too.
  const texts = Array.from({ length: 6000 }, (_, n) => `${n} ${'x'.repeat(10_000)}`)
  using folder = archiveWith(texts, { destinations: [sink.destination()] })
  const counts = new Map()
  let child: Bun.Subprocess | undefined
  sink.answer = (_request, text) => {
    if (child && counts.size > 300) {
      child.kill(signal)
      return new Response(null, { status: 503 })
    }
    for (const [, n] of text.matchAll(/"event":"(\d+)/g)) counts.set(n, (counts.get(n) ?? 0) + 1)
    return Response.json({ code: 0 })
  }
  const args = ['replay', 'archive', '--to', 'out']
  const config = ['--config', join(folder.path, 'breakwater.json')]
  child = Bun.spawn([...COMMANDS.bun, ...args, ...config], { stderr: 'ignore' })
  expect(await child.exited).not.toBe(0)
  expect(counts.size).toBeLessThan(1000)
  child = undefined

  expect(await commandIn(folder)(...args)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Resuming'),
  })
  expect(counts.size).toBe(texts.length)
  expect([...counts.values()].filter((count) => count > 1).length).toBeLessThan(250)
})

test.concurrent('a damaged file is reported, and the same command tries only that again', async () => {
  using sink = startHecSink()
  using folder = archiveWith(['a'], { destinations: [sink.destination()] })
  const packed = gzipSync('{"_time":1,"_raw":"b"}\n')
  folder.write(`${FILE.path}.1.gz`, packed.subarray(0, 12))
  const replay = () => commandIn(folder)('replay', 'archive', '--to', 'out')
  expect(await replay()).toMatchObject({ code: 1, stderr: expect.stringContaining('.1.gz') })
  folder.write(`${FILE.path}.1.gz`, packed)
  expect(await replay()).toMatchObject({ code: 0 })
  expect(textsAt(sink)).toEqual(['a', 'b'])
})
