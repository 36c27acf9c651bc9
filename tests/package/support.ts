import { expect } from 'bun:test'
import { join } from 'node:path'
import { CASES, FILES } from '../../bench/function-cases.ts'
import {
  adminUrlOf,
  EVENT,
  envelopes,
  folderWith,
  hecSource,
  ROOT,
  relayTo,
  runProgram,
  startProgram,
} from '../support/collector.ts'
import { freePort } from '../support/network.ts'
import { startHecSink } from '../support/sink.ts'

/** The PATH of a machine that has Node and npm, and neither Bun nor this checkout's tools. */
const PATH = process.env.PATH.split(':')
  .filter((folder) => !folder.includes('node_modules') && !Bun.which('bun', { PATH: folder }))
  .join(':')

/** Without what `npm test` says about this checkout. */
export const ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(?!config_(?:registry|cache))/.test(name),
    ),
  ),
  PATH,
}

export async function run(command, cwd) {
  const { stdout, stderr, code } = await runProgram(command, { cwd, env: ENV })
  if (code !== 0)
    throw Object.assign(new Error(`${command.join(' ')}: ${stderr}${stdout}`), { code })
  return stdout
}

const MODULE = `import { callRescue } from 'breakwater'
export default (_options: unknown, children) => (event) => callRescue({ ...event, seen: 'yes' }, children)`

/** What any release must do, in a folder that has nothing of the checkout. */
export const RELEASE_CHECKS = {
  async 'previews with a shipped ruleset'(command) {
    const sample = join(ROOT, 'fixtures/logs/csv.csv')
    const args = ['preview', '--ruleset', 'csv', '--json', sample]
    const expected = await run([process.execPath, join(ROOT, 'main.ts'), ...args], ROOT)
    expect(await run([command, ...args], '/')).toBe(expected)
  },

  async 'loads and compiles each function'(command) {
    const functions = Object.entries(CASES).map(([name, { conf }]) => ({
      id: name.split(' ')[0],
      conf,
    }))
    using folder = folderWith({
      ...FILES,
      'b.json': {
        lookups: Object.keys(FILES).flatMap((id) => (id.endsWith('.csv') ? { id, file: id } : [])),
        pipelines: [
          { id: 'all', conf: { functions } },
          { id: 'empty', conf: { functions: [] } },
        ],
      },
    })
    expect(await run([command, 'check', '-c', 'b.json'], folder.path)).toContain('b.json')
  },

  async 'passes on its exit code'(command) {
    await expect(run([command, 'check', '-c', 'none.json'], '/')).rejects.toMatchObject({ code: 1 })
  },

  async "serves with a user's stream and the console, reloads and drains"(command) {
    using sink = startHecSink()
    const streams = [{ module: './seen.ts', children: [{ stream: 'output', output: 'out' }] }]
    const config = relayTo(sink, {
      listen: { port: 0 },
      admin: { port: 0, token: 'admin' },
      streams,
    })
    using folder = folderWith({
      'b.json': config,
      'seen.ts': MODULE,
      'bunfig.toml': 'preload = ["./missing.ts"]',
    })
    await using program = await startProgram([command, 'serve', '-c', 'b.json'], {
      cwd: folder.path,
      env: ENV,
    })
    await program.post(EVENT, envelopes('one'))
    const seen = (await sink.received(2)).map(({ fields }) => fields?.seen)
    expect(seen.sort()).toEqual(['yes', undefined])

    expect((await fetch(`${adminUrlOf(program)}/page.js`)).status).toBe(200)

    folder.write('seen.ts', MODULE.replace('yes', 'edited'))
    program.child.kill('SIGHUP')
    await program.logged('Reloaded')
    await program.post(EVENT, envelopes('two'))
    expect(await program.stop()).toBe(0)
    expect(sink.events.map(({ fields }) => fields?.seen)).toContain('edited')
  },

  async 'serves from two workers'(command) {
    using sink = startHecSink()
    using folder = folderWith({
      'b.json': relayTo(sink, { listen: { port: freePort() }, workers: 2 }),
    })
    await using program = await startProgram([command, 'serve', '-c', 'b.json'], {
      cwd: folder.path,
      env: ENV,
    })
    await program.post(EVENT, envelopes('one'))
    expect(await program.stop()).toBe(0)
    expect(sink.events).toMatchObject([{ event: 'one' }])
  },

  async 'bundles a Worker'(command) {
    using folder = folderWith({
      'b.json': {
        queue: { type: 'direct' },
        sources: [hecSource()],
        streams: [{ module: './seen.ts' }],
        destinations: [{ id: 'none', type: 'devnull' }],
        defaultOutput: 'none',
      },
      'seen.ts': MODULE,
    })
    await run([command, 'bundle', '-c', 'b.json', '-o', 'out'], folder.path)
    const { runWorker } = await import('../../scripts/run-worker.ts')
    const env = { SOURCES_IN_AUTH_TOKENS_1_TOKEN: 'token' }
    const worker = runWorker(join(folder.path, 'out'), { env, log() {} })
    try {
      const response = await fetch(new URL(EVENT, await worker.ready), {
        method: 'POST',
        headers: { authorization: 'Splunk token' },
        body: envelopes('one'),
      })
      expect(response.status).toBe(200)
    } finally {
      await worker.dispose()
    }
  },
}
