import { afterAll, expect, test } from 'bun:test'
import { pipelineOf, setting } from '../support/builders.ts'
import { COMMANDS, folderWith, hecSource, runCli } from '../support/collector.ts'

const LINE = '2026-03-01T12:00:00Z ERROR boom'

const folder = folderWith({
  'big.log': `${LINE}\n`.repeat(50_000),
  'config.json': {
    sources: [hecSource({ pipeline: 'tag' })],
    pipelines: [
      pipelineOf('tag', setting('team', "'web ops'")),
      pipelineOf('soc', setting('team', "'soc'")),
      pipelineOf('broken', setting('result', "JSON.parse('{')"), { id: 'drop' }),
    ],
    routes: [
      {
        id: 'errors',
        filter: '/ERROR/.test(_raw)',
        final: false,
        pipeline: 'soc',
        output: 'devnull',
      },
      { id: 'all', output: 'out' },
    ],
    destinations: [{ id: 'out', type: 'stdout' }],
  },
})
afterAll(() => folder[Symbol.dispose]())

const preview = (args, input = LINE, runtime = 'bun') =>
  runCli(['preview', ...args], { cwd: folder.path, input, runtime })

test.each(['bun', 'deno'])(
  'on %s, the table has the time first, and the summary stands apart',
  async (runtime) => {
    const { stdout, stderr, code } = await preview(
      ['-c', 'config.json', '-'],
      `${LINE}\n\tat main`,
      runtime,
    )
    expect(stdout).toBe(`TIME                     │ EVENT
2026-03-01T12:00:00.000Z │ ${LINE}
                         │     at main
                         └ → devnull  cribl_breaker=fallback  team=soc
2026-03-01T12:00:00.000Z │ ${LINE}
                         │     at main
                         └ → out  cribl_breaker=fallback  team="web ops"
`)
    expect([stderr, code]).toEqual(['1 event in, broken by fallback; 2 out\n', 0])
  },
)

test('an event with no time is marked and counted', async () => {
  const { stdout, stderr } = await preview(['-'], 'no time here')
  expect(stdout).toContain('(no time found)')
  expect(stderr).toContain('1 event got the current time: no time was found')
})

test('a time that rests on a guess is reported', async () => {
  const { stderr } = await preview(['-'], '04/03/2026 15:09:26 up\n2026-03-14 15:09:26 CHADT up')
  expect(stderr).toMatch(/1 event had an ambiguous date.*\n1 event named an unknown time zone/)
})

test.each([[[]], [['--json']], [['--trace']]])(
  'control characters never reach the terminal, with %j',
  async (flags) => {
    const text = 'a\x1b[2Jb\x07\x9b\x7f\u202e\rc'
    const input = JSON.stringify([{ _raw: text, [text]: text, cribl_breaker: text }])
    const { stdout, stderr } = await preview([...flags, '--events', '-'], input)
    expect(stdout).toContain('a\\u001b[2Jb')
    expect(stdout + stderr).not.toMatch(/[\0-\t\v-\x1f\x7f-\x9f\u202e]/)
    if (flags[0] === '--json') expect(JSON.parse(stdout)._raw).toBe(text)
  },
)

test("a trace shows each step's changes and each copy's destination", async () => {
  expect((await preview(['-c', 'config.json', '--trace', '-'])).stdout).toBe(`event fallback
    _raw = "${LINE}"
    _time = 1772366400
    cribl_breaker = "fallback"
function tag/1:eval
    + team = "web ops"
├─ route errors
│  function soc/1:eval
│      ~ team = "soc"  (was "web ops")
│  destination devnull
└─ route all
   destination out

`)
})

test('a parsed field that is named like a part is shown, as it is sent', async () => {
  const functions = [{ id: 'serde', conf: { type: 'kvp' } }]
  const config = JSON.stringify({ pipelines: [{ id: 'kv', conf: { functions } }] })
  await Bun.write(`${folder.path}/kv.json`, config)
  const shown = async (...more) =>
    (await preview(['-c', 'kv.json', '--pipeline', 'kv', ...more, '-'], 'index=audit\n')).stdout
  const event = JSON.parse(await shown('--json'))
  expect([event.index, event['fields.index']]).toEqual([undefined, 'audit'])
  expect(await shown('--trace')).toContain('+ fields.index = "audit"')
})

test('a trace shows errors and drops, and an error makes the exit code 1', async () => {
  const args = ['-c', 'config.json', '--pipeline', 'broken', '--trace', '-']
  const { stdout, stderr, code } = await preview(args)
  expect(stdout).toMatch(
    /error in broken\/1:eval: .+\nfunction broken\/1:eval\ndropped by broken\/2:drop\n/,
  )
  expect(stderr).toMatch(/0 out\nbroken\/1:eval threw 1 time, first: .+\n1 event dropped by/)
  expect(code).toBe(1)
  expect(JSON.parse((await preview(['--json', ...args])).stdout)).toMatchObject({ kind: 'in' })
})

test.each(['bun', 'deno'])('on %s, a closed pipe is not an error', (runtime) => {
  const script = 'set -o pipefail; "$@" preview big.log | head -1'
  const run = Bun.spawnSync(['bash', '-c', script, 'bash', ...COMMANDS[runtime]], {
    cwd: folder.path,
  })
  expect([run.exitCode, `${run.stderr}`]).toEqual([0, ''])
  expect(`${run.stdout}`).toStartWith('TIME')
})

test('bad input is named', async () => {
  expect((await preview(['absent.log'])).stderr).toStartWith('Cannot read absent.log')
  expect((await preview(['.'])).stderr).toBe('Cannot read .: it is a folder\n')
  expect(await preview(['--events', '-'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('JSON array'),
  })
  expect((await preview(['--events', '--json', '-'], '\ufeff[{"a":1}]')).stdout).toBe('{"a":1}\n')
})
