import { describe, expect, test } from 'bun:test'
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { platformSchedule } from '../../src/runtimes/cron-triggers.ts'
import {
  EVENT,
  envelopes,
  folderWith,
  hecSource,
  relayTo,
  runCli,
  TOKEN,
} from '../support/collector.ts'
import { startHecSink } from '../support/sink.ts'
import { bundleWorker, startWorker } from '../support/worker.ts'

const hec = { id: 'out', type: 'splunk_hec', url: 'https://splunk.example', token: { env: 'OUT' } }
const valid = {
  queue: { type: 'direct' },
  sources: [hecSource()],
  destinations: [hec],
  defaultOutput: 'out',
}

describe.concurrent('bundle', () => {
  test('leaves every secret and local path out, and names the bindings', async () => {
    const config = {
      ...valid,
      vars: [{ id: 'salt', type: 'encryptedString', value: "'hidden-1'" }],
      lookups: [{ id: 'table', file: 'table.csv' }],
      streams: [{ module: './mine.js' }],
      destinations: [
        { ...hec, headers: { 'x-key': 'hidden-2' } },
        { ...hec, id: 'pool', url: undefined, urls: ['https://me:hidden-3@splunk.example'] },
        { id: 'chat', type: 'webhook', url: 'https://chat.example/hooks/hidden-4-abcdefghijklmn' },
        { id: 'hook', type: 'webhook', url: { env: 'HOOK' } },
        { id: 'archive', type: 's3', bucket: 'logs' },
      ],
    }
    const files = { 'table.csv': 'a\n1\n', 'mine.js': 'export default () => () => {}' }
    using bundled = await bundleWorker(config, { files, env: { OUT: 'hidden-5' } })
    expect(bundled.stderr).toBe('')
    const written = bundled.read('out/worker.js') + bundled.read('out/wrangler.jsonc')
    for (const text of [TOKEN, ...[1, 2, 3, 4, 5].map((n) => `hidden-${n}`), bundled.path]) {
      expect((written + bundled.stdout).includes(text)).toBe(false)
    }
    const secrets = JSON.parse(bundled.read('secrets.json'))
    expect(secrets).toMatchObject({
      SOURCES_IN_AUTH_TOKENS_1_TOKEN: TOKEN,
      VARS_SALT_VALUE: 'hidden-1',
      DESTINATIONS_OUT_HEADERS_X_KEY: 'hidden-2',
      DESTINATIONS_POOL_URLS_0: 'https://me:hidden-3@splunk.example',
      OUT: 'hidden-5',
    })
    expect(statSync(join(bundled.path, 'secrets.json')).mode & 0o777).toBe(0o600)
    for (const name of [...Object.keys(secrets), 'HOOK', 'AWS_SECRET_ACCESS_KEY']) {
      expect(bundled.stdout).toContain(`wrangler secret put ${name} `)
    }
  })

  test('names the variables that expressions read, and runs with or without each', async () => {
    using sink = startHecSink()
    const add = [{ name: 'at', value: "C.env.SITE + (C.env['RACK'] ?? '?')" }]
    const config = {
      ...relayTo(sink),
      sources: [hecSource({ pipeline: 'tag' })],
      pipelines: [{ id: 'tag', conf: { functions: [{ id: 'eval', conf: { add } }] } }],
    }
    await using worker = await startWorker(config, { env: { SITE: 'Köln' } })
    expect(worker.folder.stdout).toMatch(/secret put SITE .*secret put RACK /s)
    expect(worker.folder.read('out/wrangler.jsonc')).not.toContain('RACK')
    await worker.post(EVENT, envelopes('one'))
    expect(await sink.received(1)).toMatchObject([{ fields: { at: 'Köln?' } }])
  })

  test('runs from Deno too, and takes --queue for a config made for a disk', async () => {
    const args = ['--queue', 'cloudflare', '--name', 'logs']
    using bundled = await bundleWorker({ ...valid, queue: undefined }, { args, runtime: 'deno' })
    expect(bundled.code).toBe(0)
    expect(JSON.parse(bundled.read('out/wrangler.jsonc')).queues.consumers).toMatchObject([
      { queue: 'logs', dead_letter_queue: 'logs-exhausted' },
      { queue: 'logs-exhausted' },
    ])
  })

  test("runs a machine's config as it is, and says what differs", async () => {
    using sink = startHecSink()
    const machine = { queue: undefined, workers: 2, admin: { token: { env: 'ADMIN' } } }
    await using worker = await startWorker(relayTo(sink, machine))
    expect(worker.folder.stderr).toMatch(/^queue: .*"direct".*\nadmin: Left out.*\nworkers: Left/)
    expect(worker.folder.stdout).not.toContain('ADMIN')
    expect((await worker.post(EVENT, envelopes('one'))).status).toBe(200)
    expect(sink.events).toMatchObject([{ event: 'one' }])
  })

  const suppress = { id: 'suppress', conf: { keyExpr: 'host' } }
  const files = {
    'small.csv': 'a\n1\n',
    'large.csv': `a\n${'1234567\n'.repeat(1_000_001)}`,
    'disk.ts':
      "import { readFileSync } from 'node:fs'\nexport default () => () => readFileSync('x')",
  }
  test.each([
    ['queue: A Worker cannot use a disk queue', { queue: { type: 'disk' } }],
    ['queue: A Worker cannot use a disk queue', { queue: { path: 'spool' } }],
    ['queue: A Worker cannot use a nats queue', { queue: { type: 'nats' } }],
    [
      'would allow this rate',
      { sources: [hecSource({ authTokens: [{ token: TOKEN, maxBytesPerSecond: 9 }] })] },
    ],
    ['has no disk', { destinations: [{ id: 'out', type: 'file', path: 'out.log' }] }],
    ['cannot send through a proxy', { destinations: [{ ...hec, proxy: 'http://proxy.example' }] }],
    [
      'remove "rejectUnauthorized": false',
      {
        sources: [
          { id: 'api', type: 'rest', collectUrl: 'https://127.0.0.1', rejectUnauthorized: false },
        ],
      },
    ],
    [
      'remove "rejectUnauthorized": false',
      { destinations: [{ ...hec, tls: { rejectUnauthorized: false } }] },
    ],
    ['"suppress" keeps state', { pipelines: [{ id: 'once', conf: { functions: [suppress] } }] }],
    ['no seconds', { lookups: [{ id: 'a', file: 'small.csv', schedule: '*/5 * * * * *' }] }],
    ['a Worker can start with at most', { lookups: [{ id: 'a', file: 'large.csv' }] }],
    ['disk.ts imports node:fs', { streams: [{ module: './disk.ts' }] }],
  ])('refuses with "%s"', async (reason, change) => {
    const needed = Object.entries(files).filter(([name]) => JSON.stringify(change).includes(name))
    using bundled = await bundleWorker(
      { ...valid, ...change },
      { files: Object.fromEntries(needed) },
    )
    expect(bundled.stderr).toContain(reason)
    expect(bundled.code).toBe(1)
    expect(existsSync(join(bundled.path, 'out'))).toBe(false)
  })

  test('check holds a Cloudflare config to what Workers do, and serve refuses it', async () => {
    const config = { ...valid, listen: { port: 0 }, queue: { type: 'cloudflare' } }
    const quota = { ...config, destinations: [{ ...hec, whenFull: 'drop' }] }
    using folder = folderWith({ 'good.json': config, 'quota.json': quota })
    const run = (...args) => runCli(args, { cwd: folder.path, env: { OUT: 'token' } })
    expect((await run('check', '-c', 'good.json')).code).toBe(0)
    expect((await run('check', '-c', 'quota.json')).stderr).toMatch(/quota.json:\d+.*whenFull/)
    expect((await run('serve', '-c', 'good.json')).stderr).toContain('only in a Worker')
  })
})

test.each([
  ['*/5 * * * *', '*/5 * * * *'],
  ['0 30 2 * * 1-5', '30 2 * * MON,TUE,WED,THU,FRI'],
  ['0 0 ? jan 7', '0 0 * JAN SUN'],
  ['0 0 * * */2', '0 0 * * SUN,TUE,THU,SAT'],
  ['@weekly', '0 0 * * SUN'],
])('the schedule %s is the trigger %s', (schedule, trigger) => {
  expect(platformSchedule(schedule)).toBe(trigger)
})

test.each(['0 0 L * *', '0 0 * * 5#2', '0 0 1 * 1'])('the schedule %s is refused', (schedule) => {
  expect(() => platformSchedule(schedule)).toThrow('A schedule here')
})
