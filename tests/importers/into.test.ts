import { expect, setDefaultTimeout, test } from 'bun:test'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { importInto } from '../../src/cli/import/into.ts'
import { loadConfig } from '../../src/collector/config/load.ts'
import { importCribl } from '../../src/tools/importers/cribl/index.ts'
import { writeImport } from '../../src/tools/importers/output.ts'
import { setting } from '../support/builders.ts'
import { folderWith, RAW, runCli, startRelay } from '../support/collector.ts'
import { criblFolder, packWith } from './cribl-support.ts'

setDefaultTimeout(60_000)

const CONFIG = `\ufeff// Ours\r
{\r
\t"sources": [\r
\t\t{ "id": "in", "type": "splunk_hec", "authTokens": [{ "token": { "env": "UNSET" } }] } // senders\r
\t],\r
\t/* Ways out */\r
\t"destinations": [{ "id": "siem", "type": "stdout" }],\r
\t"defaultOutput": "siem", // the rest\r
}\r
`

/** All such packs use the same names for their pipeline, variable, lookup and ruleset. */
const packNamed = (name, files = {}) =>
  packWith(
    [setting('pack', 'C.vars.name'), setting('site', "C.Lookup('sites.csv').match('k', 'site')")],
    {
      'default/vars.yml': { name: { type: 'string', value: `'${name}'` } },
      'data/lookups/sites.csv': `key,site\nk,site of ${name}\n`,
      'default/breakers.yml': {
        own: {
          rules: [
            {
              condition: `sourcetype == '${name}'`,
              type: 'regex',
              eventBreakerRegex: '/;/',
              fields: [
                { name: 'cut', value: "C.vars.name + C.Lookup('sites.csv').match('k', 'key')" },
              ],
            },
          ],
        },
      },
      ...files,
    },
  )

const ADD_ON = {
  'default/props.conf':
    '[fw]\nSHOULD_LINEMERGE = false\nLINE_BREAKER = (;)\nEXTRACT-key = ^(?<key>k)\nLOOKUP-site = sites key OUTPUT site\n',
  'default/transforms.conf': '[sites]\nfilename = sites.csv\n',
  'lookups/sites.csv': 'key,site\nk,site of fw\n',
}

function configFolder() {
  const folder = folderWith({ 'breakwater.json': CONFIG })
  const path = join(folder.path, 'breakwater.json')
  return Object.assign(folder, {
    read: (name) => readFileSync(join(folder.path, name), 'utf8'),
    load: () => loadConfig(path).config,
    async add(id, files, wiring) {
      using pack = criblFolder(files)
      const imported = await importCribl(pack.path, undefined, id)
      return {
        notes: (await importInto(path, id, imported, wiring)).join('\n'),
        report: imported.report,
      }
    },
  })
}

test('three packs and an add-on join a running config, each with its own parts', async () => {
  await using relay = await startRelay()
  const path = join(relay.folder.path, 'breakwater.json')
  const ids = ['a', 'b', 'c', 'fw']
  for (const id of ids) {
    using pack = criblFolder(id === 'fw' ? ADD_ON : packNamed(id))
    const product = id === 'fw' ? 'splunk' : 'cribl'
    const { code, stderr } = await runCli([
      'import',
      product,
      pack.path,
      '--into',
      path,
      '--as',
      id,
      ...['--filter', `sourcetype == '${id}'`, '--source', 'in'],
    ])
    expect([code, stderr]).toEqual([0, expect.stringContaining(`The route "${id}"`)])
  }
  expect(await relay.reload(await Bun.file(path).json())).toBe(true)
  for (const id of ids) await relay.post(`${RAW}?sourcetype=${id}`, 'k1;k2')
  const events = await relay.sink.received(8)
  expect(
    events
      .slice(0, 6)
      .map(({ fields }) => fields.cut)
      .join(),
  ).toBe('ak,ak,bk,bk,ck,ck')
  expect(events.map(({ event, fields }) => [event, fields.pack, fields.site])).toEqual(
    ids.flatMap((id) =>
      ['k1', 'k2'].map((text) => [text, id === 'fw' ? undefined : id, `site of ${id}`]),
    ),
  )
})

test('the config keeps its comments and layout, and a second run changes nothing', async () => {
  using folder = configFolder()
  for (const id of ['a', 'b', 'a']) await folder.add(id, packNamed(id))
  const listOf = (key, name) =>
    `\t"${key}": [\r\n\t\t"packs/a/${name}.json",\r\n\t\t"packs/b/${name}.json"\r\n\t],\r\n`
  const added =
    listOf('packs', 'pack') + listOf('rulesets', 'rulesets') + listOf('lookups', 'lookups')
  expect(folder.read('breakwater.json')).toBe(CONFIG.replace(/(?=}\r\n$)/, added))
})

test('a route and rulesets go into included files, once, and follow an upgrade', async () => {
  using folder = configFolder()
  const routes = (own = '') =>
    `[\n  { "final": false, "output": "devnull" },\n  ${own}{ "output": "siem" } // the rest\n]`
  folder.write('routes.json', routes())
  folder.write(
    'breakwater.json',
    CONFIG.replace('"defaultOutput"', '"routes": ["routes.json"], $&'),
  )
  for (const [wiring, error] of [
    [{ filter: '1 +' }, /Nothing was written.*filter/s],
    [{ source: ['inn'] }, /"inn"/],
  ]) {
    await expect(folder.add('a', packNamed('a'), wiring)).rejects.toThrow(error)
  }
  expect([folder.read('routes.json'), existsSync(join(folder.path, 'packs'))]).toEqual([
    routes(),
    false,
  ])

  for (const filter of ['x', 'y']) await folder.add('a', packNamed('a'), { filter, source: ['in'] })
  const route = `{\n    "id": "a",\n    "filter": "y",\n    "pipeline": "pack:a",\n    "output": "siem"\n  },\n  `
  expect(folder.read('routes.json')).toBe(routes(route))
  expect(folder.load().sources[0].breakerRulesets).toEqual(['a/own'])
  await folder.add('a', packWith([]), { source: ['in'] })
  expect(folder.load().sources[0].breakerRulesets).toEqual([])
})

test('a ruleset that breaks all text says so, and hides no later one', async () => {
  using folder = configFolder()
  const all = { 'default/breakers.yml': { all: { rules: [{ condition: 'true', type: 'json' }] } } }
  const { notes } = await folder.add('a', packWith([], all), { source: ['in'] })
  expect(notes).toContain('"a/all" has no condition')
  await folder.add('b', packNamed('b'), { source: ['in'] })
  expect(folder.load().sources[0].breakerRulesets).toEqual(['b/own', 'a/all'])
})

test('an upgrade brings what changed, keeps edits and tokens, and removes what is gone', async () => {
  using folder = configFolder()
  const inputs = { 'default/inputs.yml': { inputs: { hec: { type: 'splunk_hec', port: 8088 } } } }
  await folder.add('a', packNamed('a', inputs))
  const tokenFile = folder.load().sources[1].authTokens[0].token.file
  const token = readFileSync(tokenFile, 'utf8')
  folder.write('packs/a/pack/vars.json', [{ id: 'name', value: "'mine'" }])
  folder.write('packs/a/lookups/sites.csv', 'key,site\nk,mine\n')

  const { 'default/breakers.yml': _gone, ...next } = packNamed('a', {
    ...inputs,
    'default/pipelines/main/conf.yml': { functions: [setting('version', '2')] },
    'data/lookups/sites.csv': 'key,site\nk,theirs\n',
  })
  const { notes } = await folder.add('a', next)
  const { packs, rulesets } = folder.load()
  expect(packs).toMatchObject([
    {
      vars: [{ value: "'mine'" }],
      pipelines: [{ conf: { functions: [setting('version', '2')] } }],
    },
  ])
  expect([rulesets, existsSync(join(folder.path, 'packs/a/rulesets.json'))]).toEqual([[], false])
  expect(readFileSync(tokenFile, 'utf8')).toBe(token)
  expect(folder.read('packs/a/lookups/sites.csv')).toContain('theirs')
  expect(folder.read('packs/a/lookups/sites.csv.old1')).toContain('mine')
  expect(notes).toMatch(/^Upgraded.*\n.*sites\.csv\.old1\.$/)
})

test('an upgrade that would break the config, or an id that is taken, writes nothing', async () => {
  using folder = configFolder()
  await folder.add('a', packNamed('a'))
  const text = folder
    .read('breakwater.json')
    .replace('"authTokens"', '"breakerRulesets": ["a/own"], $&')
    .replace('"packs": [', '$&{ "id": "ours" },')
  folder.write('breakwater.json', text)
  await expect(folder.add('a', packWith([]))).rejects.toThrow(/Nothing was written.*"a\/own"/s)
  await expect(folder.add('ours', packWith([]))).rejects.toThrow('choose another id')
  expect(folder.read('breakwater.json')).toBe(text)
  expect(folder.load().packs[1].pipelines[0].conf.functions.length).toBe(2)
})

test("a pack sends to the config's own destination, and leaves out a source whose port is taken", async () => {
  using folder = configFolder()
  const pack = packWith([], {
    'default/pipelines/route.yml': { routes: [{ filter: 'true', output: 'siem' }] },
    'default/inputs.yml': { inputs: { tcp: { type: 'tcp', host: '127.0.0.1', port: 5140 } } },
  })
  expect((await folder.add('a', pack)).report).toEqual([])
  expect((await folder.add('b', pack)).report).toMatchObject([
    { name: 'b/tcp', reason: expect.stringContaining('5140 belongs to the source "a/tcp"') },
  ])
  const { sources, destinations } = folder.load()
  expect([...sources, ...destinations].map(({ id }) => id)).toEqual(['in', 'a/tcp', 'siem'])
})

test('secrets are only in files that their owner alone may read', async () => {
  using folder = configFolder()
  const hook = {
    type: 'webhook',
    url: 'https://127.0.0.1:1/hook?key=sesame-1',
    extraHttpHeaders: [{ name: 'X-Team', value: 'sesame-2' }],
  }
  const files = packWith([{ id: 'redis', conf: { url: 'redis://:sesame-3@127.0.0.1:1' } }], {
    'default/vars.yml': { salt: { type: 'encryptedString', value: "'sesame-4'" } },
    'default/inputs.yml': { inputs: { hec: { type: 'splunk_hec', authTokens: ['sesame-5'] } } },
    'default/outputs.yml': {
      outputs: { hook, hec: { type: 'splunk_hec', url: 'https://127.0.0.1:1', token: 'sesame-6' } },
    },
  })
  await folder.add('a', files)
  using pack = criblFolder(files)
  writeImport(join(folder.path, 'alone'), await importCribl(pack.path))
  const holders = readdirSync(folder.path, { recursive: true }).filter(
    (name) => statSync(join(folder.path, name)).isFile() && folder.read(name).includes('sesame'),
  )
  expect(holders.length).toBe(12)
  for (const name of holders) {
    expect(name).toMatch(/^(?:alone|packs\/a)\/secrets\//)
    expect(statSync(join(folder.path, name)).mode & 0o077).toBe(0)
  }
  expect(readFileSync(folder.load().packs[0].vars[0].value.file, 'utf8')).toBe('sesame-4\n')
})
