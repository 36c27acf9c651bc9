import { expect, test } from 'bun:test'
import { join } from 'node:path'
import { loadConfig } from '../../src/collector/config/load.ts'
import { folderWith, hecSource, runCli } from '../support/collector.ts'

function load(content) {
  using folder = folderWith({ 'breakwater.json': content })
  return loadConfig(join(folder.path, 'breakwater.json'))
}

const withToken = (token) => ({ sources: [hecSource({ authTokens: [{ token }] })] })
const withFunction = (step) => ({ pipelines: [{ id: 'p', conf: { functions: [step] } }] })
const variable = (name) => `$\{${name}}`

test.each([
  [{ sources: {} }, 'sources: Expected a list, not an object'],
  [{ queue: 'direct' }, 'queue: Expected an object, not a string'],
  [{ listen: { port: 99999 } }, 'listen.port: Expected at most 65535, not 99999'],
  [{ workers: 0 }, 'workers: Expected at least 1, not 0'],
  [{ workers: 1.5 }, 'workers: Expected a whole number, not 1.5'],
  [{ sources: [hecSource({ type: 'hec' })] }, 'did you mean "splunk_hec"?'],
  [{ sources: [{ id: 'in', type: 'syslog', port: 514 }] }, /"port"; did you mean "(udp|tcp)Port"/],
  [{ sources: [hecSource({ index: 'main' })] }, '"index"; does it belong in "authTokens"?'],
  [{ pipelines: [{ id: 'p', functions: [] }] }, '"functions"; does it belong in "conf"?'],
  [withFunction({ id: 'eval', add: [] }), '"add"; does it belong in "conf"?'],
  [{ port: 8088 }, /"port"; does it belong in "listen" or "admin"\?/],
  [{ sources: [hecSource({ port: 8088 })] }, '"port"; the keys here are type, id, '],
  [{ listen: { prot: 8088 } }, 'did you mean "port"?'],
  [withToken(12345678), 'token: Expected a string or an object, not a number'],
  [withToken(variable('HEC_TOKEN')), 'token: Variables are not filled into text; write {"env"'],
  [withToken(variable('HEC_TOKEN:-none')), 'token: Variables are not filled into text'],
  ['{“listen”: {}}', ':1:2: This is not valid JSON: keys and strings need straight double quotes'],
  ['listen:\n  port: 1', 'keys and strings need straight double quotes'],
  ['{\n# off\n}', ':2:1: This is not valid JSON: a comment starts with //'],
  ['{"timezone":\u00a0"UTC"}', '(U+00A0) does not belong here'],
  ['{"queue": {"path": "C:\\queue"}}', 'a backslash in a string must be doubled'],
  [
    '{"streams": [{"stream": "with", "fields": {"id": 12345678901234567891}}]}',
    ':1:44: streams[0].fields.id: This integer would lose digits',
  ],
])('%j is refused with its cause', (content, cause) => {
  expect(() => load(content)).toThrow(cause)
})

test('a secret may hold a dollar and braces', () => {
  const token = variable('k9x')
  expect(load(withToken(token)).config.sources[0].authTokens[0].token).toBe(token)
})

test('the console may not have the port of the sources', async () => {
  using folder = folderWith({ 'c.json': { admin: { port: 8088, token: 'admin' } } })
  const { stderr, code } = await runCli(['check', '-c', 'c.json'], { cwd: folder.path })
  expect(stderr).toContain('admin.port: This is the port of "listen"')
  expect(code).toBe(1)
})

test("a config's tests keep every digit of a large integer", async () => {
  const testOf = (name, expected) => `{
    "name": "${name}",
    "events": [{ "_raw": { "id": 12345678901234567891 } }],
    "expect": { "out": [{ "id": ${expected}, "_raw": "{\\"id\\":12345678901234567891}" }] }
  }`
  using folder = folderWith({
    'c.json': {
      destinations: [{ id: 'out', type: 'stdout' }],
      defaultOutput: 'out',
      tests: ['t.json'],
    },
    't.json': `[${testOf('same', '12345678901234567891')}, ${testOf('next', '12345678901234567892')}]`,
  })
  const { stdout } = await runCli(['test', '-c', 'c.json'], { cwd: folder.path })
  expect(stdout).toStartWith('ok   same\nFAIL next')
  expect(stdout).toMatch(/- id: 12345678901234567892\s+\+ id: 12345678901234567891/)
})

test('a test whose time is in milliseconds fails with that cause', async () => {
  using folder = folderWith({
    'c.json': {
      streams: [{ stream: 'fill-in', seconds: 1 }],
      tests: [{ name: 'slip', events: [{ _time: 1700000000 }, { _time: 1700000000000 }] }],
    },
  })
  const { stderr, code } = await runCli(['test', '-c', 'c.json'], { cwd: folder.path })
  expect(stderr).toMatch(/tests\[0\]: Moving the clock .* "_time" in milliseconds/)
  expect(code).toBe(1)
})
