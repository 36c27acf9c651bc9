import { expect, test } from 'bun:test'
import { startKafka } from '../../bench/kafka-cluster.ts'
import { numberedTexts } from '../support/builders.ts'
import { folderWith, runCli, startRelay } from '../support/collector.ts'
import { eventually } from '../support/sink.ts'
import { kafkaSource, withKafka } from './support.ts'

function commandFor(...sources) {
  const folder = folderWith({ 'c.json': { sources, defaultOutput: 'devnull' } })
  const run = (...args) => runCli(['checkpoint', ...args, '-c', 'c.json'], { cwd: folder.path })
  const rows = async () => JSON.parse((await run('show', '--json')).stdout)
  return { run, rows, [Symbol.dispose]: () => folder[Symbol.dispose]() }
}

withKafka("A group's offsets", () => {
  test('are set, followed and shown, and are not reset under a member', async () => {
    using kafka = startKafka({ logs: 2 })
    await kafka.produce('logs', numberedTexts('a', 5), '-p0')
    await kafka.produce('logs', numberedTexts('b', 2), '-p1')
    const source = kafkaSource(kafka)
    using command = commandFor(source)
    expect(await command.run('reset', 'k', '--state', '{"logs":{"0":3}}')).toMatchObject({
      code: 0,
    })
    expect(await command.rows()).toEqual([{ source: 'k', state: { logs: { 0: 3 } }, lag: 4 }])
    await using collector = await startRelay({ sources: [source] })
    const events = await collector.sink.received(4)
    expect(events.map(({ event }) => event).sort()).toEqual(['a3', 'a4', 'b0', 'b1'])
    await eventually(command.rows, [{ source: 'k', state: { logs: { 0: 5, 1: 2 } }, lag: 0 }])
    expect((await command.run('reset', 'k')).stderr).toContain('breakwater-k has members')
  })

  test('go back to the oldest message, and never past the end', async () => {
    using kafka = startKafka({ logs: 1 })
    await kafka.produce('logs', numberedTexts('a', 5))
    const down = kafkaSource({ brokers: ['127.0.0.1:1'] }, { id: 'down' })
    using command = commandFor(down, kafkaSource(kafka, { fromBeginning: false }))
    const past = await command.run('reset', 'k', '--state', '{"logs":{"0":6}}')
    expect(past.stderr).toContain('logs/0 must be from 0 to 5')
    await command.run('reset', 'k')
    const { code, stdout, stderr } = await command.run()
    expect(stdout).toMatch(/^k\n +lag +5\n +state +\{"logs":\{"0":0\}\}\n$/)
    expect(stderr).toMatch(/^down: .*127\.0\.0\.1:1/)
    expect(code).toBe(1)
  })
})
