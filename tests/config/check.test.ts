import { expect, test } from 'bun:test'
import { folderWith, hecSource, runCli, TOKEN } from '../support/collector.ts'

const valid = { sources: [hecSource()], defaultOutput: 'devnull' }
const withFunction = (step) => ({ ...valid, pipelines: [{ id: 'p', conf: { functions: [step] } }] })

async function check(config, files = {}) {
  using folder = folderWith({ 'breakwater.json': config, ...files })
  return await runCli(['check', '--config', 'breakwater.json'], { cwd: folder.path })
}

test('comments, trailing commas, a byte order mark, nulls and leftovers are accepted', async () => {
  const text =
    '\uFEFF// Mine\r\n{ "routes": [{ "output": "devnull", "disabled": null, "description": "x", }], }'
  expect(await check(text)).toMatchObject({ code: 0, stdout: 'breakwater.json is valid\n' })
})

test('a fault in an included file names that file, line and column', async () => {
  const included =
    '{ "id": "p", "conf": { "functions": [\n  { "id": "drop", "fliter": "true" }\n] } }'
  const { code, stderr } = await check(
    { ...valid, pipelines: ['parts/p.json'] },
    { 'parts/p.json': included },
  )
  expect(code).toBe(1)
  expect(stderr).toEndWith(
    'parts/p.json:2:19: pipelines[0].conf.functions[0].fliter: Unknown key "fliter"; did you mean "filter"?\n',
  )
})

test.each([
  ['broken JSON', '{\n  "routes": [}', 'breakwater.json:2:14: This is not valid JSON'],
  [
    'a key given twice',
    '{"routes": [],\n"routes": []}',
    'breakwater.json:2:1: The key "routes" is given twice',
  ],
  ['a list for a config', '[]', 'Expected an object'],
  [
    'a wrong type',
    { listen: { port: '80' } },
    'breakwater.json:3:5: listen.port: Expected a number, not a string',
  ],
  [
    'an unknown source type',
    { sources: [hecSource({ type: 'splunk_hex' })] },
    'sources[0].type: "splunk_hex" is not one of',
  ],
  [
    "a regex in PCRE's syntax",
    withFunction({ id: 'regex_extract', conf: { regex: '(?i)user=(?P<user>.*)' } }),
    'write (?i)a as /a/i',
  ],
  ['an unknown function', withFunction({ id: 'evl' }), 'did you mean "eval"?'],
  [
    'a broken expression',
    withFunction({ id: 'drop', filter: 'a ==' }),
    'pipelines[0].conf.functions[0].filter: ',
  ],
  [
    'a broken regex',
    withFunction({ id: 'regex_extract', conf: { regex: '/(/' } }),
    'functions[0].conf.regex: ',
  ],
  [
    'an unknown output',
    { routes: [{ output: 'devnul' }] },
    'routes[0].output: There is no destination "devnul"',
  ],
  [
    'an unknown ruleset',
    { ...valid, sources: [hecSource({ breakerRulesets: ['jav'] })] },
    'sources[0].breakerRulesets',
  ],
  [
    'an id given twice',
    { ...valid, pipelines: [{ id: 'p' }, { id: 'p' }] },
    'pipelines[1]: An earlier entry has the same id',
  ],
  [
    'routes that could lose events',
    { sources: [hecSource()] },
    'routes: Events that match nothing here would be lost',
  ],
  ['an unknown zone', { timezone: 'Mars/Olympus' }, 'timezone: '],
  [
    'a missing table',
    { lookups: [{ id: 't', file: 'gone.csv' }] },
    'gone.csv: there is no such file',
  ],
  ['a missing include', { pipelines: ['gone.json'] }, 'gone.json: there is no such file'],
  ['an empty file', ' \n', 'breakwater.json: The file is empty'],
  ['UTF-16', Buffer.from('\uFEFF{}', 'utf16le'), 'breakwater.json: This is not UTF-8'],
  ['a missing lookup', { lookups: [{ id: 'a.csv', file: 'a.csv' }] }, 'lookups[0]'],
  [
    'an unset secret',
    { ...valid, sources: [hecSource({ authTokens: [{ token: { env: 'NOT_SET' } }] })] },
    'authTokens[0].token: The environment variable NOT_SET is not set',
  ],
  [
    'a token given twice',
    { ...valid, sources: [hecSource(), hecSource({ id: 'two' })] },
    'in/1 and two/1 have the same token',
  ],
  [
    'a token in place of its entry',
    { ...valid, sources: [hecSource({ authTokens: [TOKEN] })] },
    'authTokens[0]: Expected an object',
  ],
  [
    'an HTTP source that nobody can use',
    { ...valid, sources: [{ id: 'h', type: 'http', paths: ['/in'] }] },
    'Nobody could send',
  ],
])('%s is refused with its place and cause', async (_name, config, message) => {
  const { code, stderr } = await check(config)
  expect(stderr).toContain(message)
  expect(stderr).toStartWith('breakwater.json:')
  expect(stderr).not.toContain(TOKEN)
  expect(code).toBe(1)
})

test('a folder given for a file, or a file for a folder, is named', async () => {
  using folder = folderWith({ 'logs/app.log': 'one' })
  const complaint = async (...args) => (await runCli(args, { cwd: folder.path })).stderr
  expect(await complaint('check', '--config', 'logs')).toBe('Cannot read logs: it is a folder\n')
  expect(await complaint('init', 'logs/app.log')).toStartWith('logs/app.log is a file')
})

test('two sources share a port only on different addresses or protocols', async () => {
  const tcp = { id: 'a', type: 'tcp', port: 5140 }
  const beside = (other, more) =>
    check({ ...valid, sources: [tcp, { id: 'b', ...other }], ...more })
  expect((await beside({ type: 'syslog', tcpPort: 5140 })).stderr).toContain(
    'sources[1]: The TCP port 5140 belongs to the source "a" already',
  )
  expect((await beside({ type: 'splunk', port: 8088 })).stderr).toContain('belongs to "listen"')
  expect((await beside({ type: 'syslog', udpPort: 5140 })).code).toBe(0)
  const apart = { type: 'riemann', port: 5140, host: '127.0.0.2' }
  expect((await beside(apart, { listen: { host: '127.0.0.1' } })).code).toBe(0)
})
