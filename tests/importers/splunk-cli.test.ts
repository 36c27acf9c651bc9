import { expect, test } from 'bun:test'
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { create } from 'tar'
import { writeImport } from '../../src/tools/importers/output.ts'
import { importSplunk } from '../../src/tools/importers/splunk/index.ts'
import { folderWith, runCli, startCollector } from '../support/collector.ts'
import { startHecSink } from '../support/sink.ts'

const TIMEOUT = 30_000
const OWNERS = 'realm,owner\ndemo,Zoë\n'
const ADD_ON = {
  'TA/default/props.conf': `[app]
SEDCMD-pin = s/pin \\d+/pin #/
EXTRACT-realm = (?i:REALM) \\[(?<realm>[^]]++)]
LOOKUP-owner = owners realm`,
  'TA/default/transforms.conf': '[owners]\nfilename = owners.csv',
  'TA/lookups/owners.csv': OWNERS,
}
const LINE = '2024-01-02 03:04:05 realm [demo] pin 1234'
const configIn = (folder) => JSON.parse(readFileSync(join(folder, 'breakwater.json'), 'utf8'))
const tokenIn = (folder) =>
  readFileSync(join(folder, configIn(folder).sources[0].authTokens[0].token.file), 'utf8')

test.each(['bun', 'deno'])(
  'an archive imports to a config that check and preview take as it is, on %s',
  async (runtime) => {
    using folder = folderWith(ADD_ON)
    const options = { cwd: folder.path, runtime }
    create({ file: join(folder.path, 'ta.spl'), cwd: folder.path, gzip: true, sync: true }, ['TA'])
    const imported = await runCli(['import', 'splunk', 'ta.spl', '--out', 'out'], options)
    expect(imported).toMatchObject({ code: 0, stdout: '' })
    const config = ['--config', 'out/breakwater.json']
    expect((await runCli(['check', ...config], options)).code).toBe(0)
    const preview = ['preview', ...config, '--sourcetype', 'app', '--json', '-']
    const { stdout } = await runCli(preview, { ...options, input: LINE })
    expect(JSON.parse(stdout)).toMatchObject({ _time: 1704164645, realm: 'demo', owner: 'Zoë' })
  },
  TIMEOUT,
)

test(
  'serve gives the same fields to raw bodies and to events',
  async () => {
    using folder = folderWith(ADD_ON)
    using sink = startHecSink()
    const { config } = await importSplunk(join(folder.path, 'TA'))
    await using collector = await startCollector(
      { ...config, destinations: [sink.destination()] },
      { files: { 'lookups/owners.csv': OWNERS } },
    )
    const headers = { authorization: `Splunk ${config.sources[0].authTokens[0].token}` }
    await collector.post('/services/collector/raw?sourcetype=app', LINE, headers)
    const envelope = JSON.stringify({ sourcetype: 'app', event: LINE })
    await collector.post('/services/collector/event', envelope, headers)
    const expected = { event: LINE.replace('1234', '#'), fields: { realm: 'demo', owner: 'Zoë' } }
    expect(await sink.received(2)).toMatchObject([expected, expected])
    expect(sink.text).not.toContain('__')
  },
  TIMEOUT,
)

test(
  'gaps are printed and exit with 2; a wrong path exits with 1',
  async () => {
    using folder = folderWith({ 'TA/props.conf': '[app]\nKV_MODE = yaml', 'empty/a.txt': 'text' })
    const run = (path) => runCli(['import', 'splunk', path, '--out', 'out'], { cwd: folder.path })
    const { code, stdout } = await run('TA/props.conf')
    expect([code, stdout]).toEqual([2, expect.stringContaining('props.conf:2 [app]: KV_MODE')])
    expect(await run('empty')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('holds no props.conf'),
    })
  },
  TIMEOUT,
)

test('each import has a token of its own, and keeps the config that was there', async () => {
  using folder = folderWith(ADD_ON)
  const out = join(folder.path, 'out')
  const tokens = []
  for (let round = 0; round < 2; round++) {
    writeImport(out, await importSplunk(folder.path))
    tokens.push(tokenIn(out))
  }
  expect(tokens[0]).not.toBe(tokens[1])
  const { file } = configIn(out).sources[0].authTokens[0].token
  expect(readFileSync(join(out, `${file}.old1`), 'utf8')).toContain(tokens[0])
  expect(readFileSync(join(out, 'breakwater.json.old1'), 'utf8')).not.toContain(tokens[0])
  expect(statSync(join(out, file)).mode & 0o077).toBe(0)
  expect(statSync(join(out, 'breakwater.json')).mode & 0o077).toBe(0)
})

test('nothing is written outside the folder, by a name or through a link', () => {
  using folder = folderWith({ 'out/keep': '', 'beside/report.json': 'mine' })
  const [out, beside] = ['out', 'beside'].map((name) => join(folder.path, name))
  symlinkSync(beside, join(out, 'lookups'))
  symlinkSync(join(beside, 'report.json'), join(out, 'report.json'))
  const write = (path) =>
    writeImport(out, { config: {}, files: new Map([[path, 'x']]), report: [] })
  expect(() => write('../beside/a.csv')).toThrow('outside')
  expect(() => write('lookups/a.csv')).toThrow('must be a folder')
  write('tables/a.csv')
  expect(readdirSync(beside)).toEqual(['report.json'])
  expect(readFileSync(join(beside, 'report.json'), 'utf8')).toBe('mine')
})
