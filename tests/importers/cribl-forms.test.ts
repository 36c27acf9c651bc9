import { describe, expect, test } from 'bun:test'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { create, Header } from 'tar'
import { setting } from '../support/builders.ts'
import { runCli, startCollector } from '../support/collector.ts'
import { startHecSink, waitFor } from '../support/sink.ts'
import { criblFolder, importExport, importFiles, importPath, packWith } from './cribl-support.ts'

const TOKEN = 'a-real-token'
const naming = { id: 'lookup', conf: { file: 'names.csv', inFields: [{ eventField: 'host' }] } }
const hecOutput = (more) => ({
  type: 'splunk_hec',
  url: 'https://splunk.example:8088/services/collector/event',
  token: 'out',
  ...more,
})

describe('a worker group', () => {
  const group = {
    'default/cribl/inputs.yml': {
      inputs: {
        hec: { type: 'splunk_hec', disabled: true, host: '0.0.0.0', port: 8088 },
        syslog: { type: 'syslog', disabled: true },
      },
    },
    'default/cribl/outputs.yml': {
      outputs: { devnull: { type: 'devnull' }, default: { type: 'default', defaultId: 'devnull' } },
    },
    'default/cribl/limits.yml': { samples: 1 },
    'default/cribl/pipelines/tag/conf.yml': { functions: [setting('layer', "'default'")] },
    'local/cribl/pipelines/tag/conf.yml': { functions: [setting('layer', "'local'"), naming] },
    'local/cribl/vars.yml': { site: { type: 'string', value: "'group'" }, zone: { value: '3' } },
    'local/cribl/inputs.yml': {
      inputs: {
        hec: {
          disabled: false,
          authTokens: [{ token: TOKEN, metadata: [{ name: 'team', value: "'web'" }] }],
        },
      },
    },
    'local/cribl/outputs.yml': {
      outputs: {
        default: { defaultId: 'splunk' },
        splunk: hecOutput({ systemFields: ['cribl_pipe'] }),
      },
    },
    'local/cribl/pipelines/route.yml': {
      routes: [
        { id: 'web', filter: "sourcetype == 'web'", pipeline: 'pack:web', output: 'default' },
        { id: 'rest', filter: 'true', pipeline: 'tag', output: 'splunk' },
      ],
    },
    'data/lookups/names.csv': 'host,owner\nh1,group\n',
    'default/web/pipelines/route.yml': {
      routes: [{ id: 'web', filter: 'true', pipeline: 'tag', output: '__group' }],
    },
    'default/web/pipelines/tag/conf.yml': {
      functions: [
        naming,
        setting('where', '`${C.vars.site}/${C.vars.zone}`'),
        setting('valid', "C.Schema('shape').validate(host)"),
      ],
    },
    'default/web/vars.yml': { site: { value: "'shipped'" } },
    'local/web/vars.yml': { site: { value: "'pack'" } },
    'default/web/schemas/shape.json': { type: 'string' },
    'data/packs/web/lookups/names.csv': 'host,owner\nh1,pack\n',
  }
  const withLocal = (name, entries) =>
    importFiles({ ...group, [`local/cribl/${name}.yml`]: { [name]: entries } })

  test('lays local over default, and gives each pack its own names', async () => {
    const { config, gaps, run } = await importFiles(group)
    expect(gaps).toEqual([])
    expect(config.listen).toEqual({ host: '0.0.0.0', port: 8088 })
    expect(config.sources[0].authTokens[0].token).toBe(TOKEN)
    expect(run([{ host: 'h1' }, { host: 'h1', sourcetype: 'web' }])).toMatchObject({
      outputs: ['splunk', 'splunk'],
      events: [
        { layer: 'local', owner: 'group', team: 'web', cribl_pipe: 'tag' },
        { owner: 'pack', where: 'pack/3', valid: true },
      ],
    })
  })

  test('reads files with a BOM and CRLF as it does clean ones', async () => {
    using folder = criblFolder(group)
    const clean = await importPath(folder.path)
    for (const name of Object.keys(group)) {
      const text = readFileSync(join(folder.path, name), 'utf8')
      folder.write(name, `\uFEFF${text.replaceAll('\n', '\r\n')}`)
    }
    expect((await importPath(folder.path)).config).toEqual(clean.config)
  })

  test('an encrypted secret is listed, and is neither used nor shown', async () => {
    const { config, report, gaps } = await importFiles({
      ...group,
      'local/cribl/inputs.yml': {
        inputs: { hec: { disabled: false, authTokens: [{ token: '#42:aW4=' }] } },
      },
      'local/cribl/outputs.yml': {
        outputs: { splunk: hecOutput({ authType: 'secret', textSecret: 'hec' }) },
      },
      'local/cribl/secrets.yml': { hec: { secretType: 'text', secrets: { value: '#42:b3V0' } } },
    })
    expect(gaps).toEqual(['outside hec', 'outside splunk'])
    expect(JSON.stringify([config, report])).not.toContain('#42')
    expect(config.destinations.at(-1)).toMatchObject({ type: 'splunk_hec', token: 'REPLACE-ME' })
  })

  test.each([
    ['TLS', { tls: { disabled: false, certPath: '/etc/cert.pem' } }],
    ['a list of addresses', { ipAllowlistRegex: '/^10\\./' }],
  ])('a source that had %s listens on loopback alone', async (_, more) => {
    const { config, gaps } = await withLocal('inputs', {
      hec: { disabled: false, authTokens: [TOKEN], ...more },
    })
    expect([config.listen.host, gaps.length]).toEqual(['127.0.0.1', 1])
  })

  test('a token that two sources share stays with the one that is on', async () => {
    const source = { type: 'splunk_hec', port: 8088, authTokens: [TOKEN] }
    const { config, gaps } = await withLocal('inputs', {
      old: { ...source, disabled: true },
      current: source,
    })
    expect(gaps).toEqual(['unsupported old'])
    expect(config.sources[0]).toMatchObject({ id: 'current', authTokens: [{ token: TOKEN }] })
  })

  test('collects by HEC and forwards, as imported', async () => {
    using sink = startHecSink()
    const { url, token } = sink.destination()
    const { config, files } = await withLocal('outputs', {
      splunk: hecOutput({ url, token }),
      default: { defaultId: 'splunk' },
    })
    await using collector = await startCollector(
      { ...config, listen: {} },
      { files: Object.fromEntries(files) },
    )
    const body = JSON.stringify({ event: 'hello', host: 'h1', sourcetype: 'web' })
    await collector.post('/services/collector/event', body, { authorization: `Splunk ${TOKEN}` })
    await waitFor(() => sink.events.length > 0, 'the event')
    expect(sink.events).toMatchObject([{ event: 'hello', fields: { owner: 'pack', team: 'web' } }])
  })

  test('QuickConnect leads past the routes', async () => {
    const connections = [{ output: 'splunk' }, { output: 'devnull', pipeline: 'tag' }]
    const { run } = await withLocal('inputs', {
      raw: { type: 'http_raw', port: 10080, sendToRoutes: false, connections },
    })
    expect(run([{ sourcetype: 'web', host: 'h1' }])).toMatchObject({
      outputs: ['splunk', 'devnull'],
      events: [{ host: 'h1' }, { layer: 'local' }],
    })
  })

  test('a router drops what it does not match, and a file stands in for an unknown type', async () => {
    const { config, gaps, run } = await withLocal('outputs', {
      splunk: { type: 'router', rules: [{ filter: 'keep', output: 'bus', final: true }] },
      bus: { type: 'kinesis', pipeline: 'main' },
    })
    expect(gaps).toEqual(['outside bus'])
    expect(config.destinations.at(-1)).toMatchObject({ id: 'bus', type: 'file', pipeline: 'main' })
    expect(run([{ keep: true }, { keep: false }]).outputs).toEqual(['bus', 'devnull'])
  })

  const url = 'https://back.example/in'
  const roleAndKey = {
    assumeRoleArn: 'arn:aws:iam::111122223333:role/logs',
    assumeRoleExternalId: 'outside',
    durationSeconds: 900,
    serverSideEncryption: 'aws:kms',
    kmsKeyId: 'alias/logs',
  }
  test.each([
    [
      hecOutput({
        loadBalanced: true,
        urls: [{ url }, { url: `${url}2` }, { url: 'https://off', weight: 0 }],
        extraHttpHeaders: [{ name: 'x-team', value: 'a' }],
        onBackpressure: 'drop',
      }),
      { urls: [url, `${url}2`], headers: { 'x-team': 'a' }, whenFull: 'drop' },
    ],
    [
      {
        type: 'elastic',
        url,
        index: "'logs'",
        auth: { authType: 'manual', username: 'u', password: 'p' },
      },
      { type: 'elasticsearch', index: 'logs', username: 'u', password: 'p' },
    ],
    [
      { type: 'datadog', apiKey: 'k', site: 'eu' },
      { site: 'datadoghq.eu', apiKey: 'k' },
    ],
    [
      { type: 'loki', url, authType: 'token', token: 't' },
      { type: 'loki', token: 't' },
    ],
    [
      { type: 'open_telemetry', protocol: 'http', endpoint: url },
      { type: 'otlp', url },
    ],
    [
      { type: 'click_house', url, database: 'd', tableName: 't' },
      { type: 'clickhouse', table: 't' },
    ],
    [
      { type: 'crowdstrike_next_gen_siem', url, token: 't', format: 'JSON' },
      { type: 'crowdstrike' },
    ],
    [
      { type: 'webhook', url, format: 'json_array', method: 'PUT' },
      { framing: 'array', method: 'PUT' },
    ],
    [
      {
        type: 's3',
        bucket: "'logs'",
        region: 'eu-west-1',
        awsAuthenticationMethod: 'manual',
        awsApiKey: 'AKIA',
        awsSecretKey: 's',
        compress: 'gzip',
        storageClass: 'STANDARD',
        partitionExpr: "C.Time.strftime(_time ? _time : Date.now()/1000, '%Y/%m/%d/%H')",
      },
      { bucket: 'logs', accessKeyId: 'AKIA', compress: true, partition: '%Y/%m/%d/%H' },
    ],
    [
      {
        type: 's3',
        bucket: "'logs'",
        awsAuthenticationMethod: 'manual',
        awsApiKey: 'AKIA',
        awsSecretKey: 's',
        enableAssumeRole: true,
        ...roleAndKey,
      },
      roleAndKey,
    ],
    [
      {
        type: 'sentinel',
        url: `${url}/dataCollectionRules/dcr-1/streams/Custom-A?api-version=1`,
        loginUrl: 'https://login.example/tenant/oauth2/v2.0/token',
        client_id: "'app'",
        secret: 's',
      },
      { url, ruleId: 'dcr-1', stream: 'Custom-A', tenantId: 'tenant', clientId: 'app' },
    ],
  ])('maps the destination %#', async (given, expected) => {
    const { config, gaps } = await withLocal('outputs', { splunk: given })
    expect(gaps).toEqual([])
    expect(config.destinations.at(-1)).toMatchObject(expected)
  })
})

test('routes may be a bare list', async () => {
  const files = { 'default/pipelines/route.yml': [{ filter: 'true', pipeline: 'main' }] }
  const { gaps, run } = await importFiles(packWith([setting('seen', '1')], files))
  expect(gaps).toEqual([])
  expect(run([{ _raw: 'x' }]).events).toEqual([{ _raw: 'x', seen: 1 }])
})

test('a setting that Cribl never reads is listed only if it asks for something else', async () => {
  const { gaps, run, config } = await importFiles(
    packWith([
      { id: 'regex_extract', conf: { type: 'regex', regex: '/(?<letter>x)/' } },
      { id: 'grok', conf: { srcField: '_raw', pattern: '%{INT:digit}' } },
      { id: 'grok', conf: { srcField: 'other', pattern: '%{IP:client}' } },
      { id: 'suppress', conf: { keyExpr: 'letter', suppressPeriodSec: 'C.vars.period || 5' } },
    ]),
  )
  expect(gaps).toEqual(['unsupported grok'])
  expect(config.pipelines[0].conf.functions[3].description).toContain('not evaluated')
  expect(run([0, 299, 300].map((_time) => ({ _raw: 'x1', _time }))).events).toMatchObject([
    { _time: 0, letter: 'x', digit: '1' },
    { _time: 300 },
  ])
})

test("functions get the pack's grok patterns and parsers", async () => {
  const { gaps, run, files } = await importFiles(
    packWith(
      [
        { id: 'grok', conf: { pattern: '%{TICKET:ticket}' } },
        { id: 'serde', conf: { library: 'pair' } },
      ],
      {
        'default/grok-patterns/mine': '# Ours\r\nQUEUE [A-Z]+\r\nTICKET %{QUEUE}-%{INT}\r\n',
        'default/parsers.yml': { pair: { type: 'csv', fields: ['left', 'right'] } },
      },
    ),
  )
  expect(gaps).toEqual([])
  expect(run([{ _raw: 'OPS-12,b' }]).events).toMatchObject([{ ticket: 'OPS-12', right: 'b' }])
  expect([...files.keys()]).toContain('library/parsers.json')
})

test('a gzipped lookup imports, and one that is empty or absent is listed', async () => {
  const { gaps, run } = await importFiles(
    packWith(
      [{ id: 'lookup', conf: { ...naming.conf, file: '$CRIBL_HOME/data/lookups/names.csv.gz' } }],
      {
        'data/lookups/names.csv.gz': gzipSync('host,owner\nh1,ops\n'),
        'data/lookups/names.yml': { rows: 1 },
        'data/lookups/empty.csv': '',
        'data/lookups/large.yml': { rows: 9 },
      },
    ),
  )
  expect(gaps).toEqual(['unsupported empty.csv', 'outside large'])
  expect(run([{ host: 'h1' }]).events).toMatchObject([{ owner: 'ops' }])
})

describe('an export', () => {
  const pipeline = { id: 'tag', conf: { functions: [setting('site', 'C.vars.site')] } }
  const routes = {
    id: 'default',
    routes: [{ id: 'all', filter: 'true', pipeline: 'tag', output: 'splunk' }],
  }
  const ruleset = {
    id: 'app',
    lib: 'custom',
    rules: [{ name: 'lines', type: 'json', disabled: null }],
  }

  test('of one thing lists what it names but lacks', async () => {
    expect((await importExport(ruleset)).config.rulesets).toEqual([
      { id: 'app', rules: [{ name: 'lines', type: 'json' }] },
    ])
    expect((await importExport(pipeline)).gaps).toEqual(['outside eval'])
    expect((await importExport(routes)).gaps.sort()).toEqual(['outside splunk', 'outside tag'])
  })

  test('of many things joins them', async () => {
    const source = {
      id: 'in',
      type: 'splunk_hec',
      port: 8088,
      authTokens: [{ token: TOKEN }],
      breakerRulesets: ['app'],
    }
    const items = [
      pipeline,
      routes,
      ruleset,
      source,
      hecOutput({ id: 'splunk' }),
      { id: 'site', type: 'string', value: "'ams'" },
    ]
    const { gaps, run } = await importExport({ count: items.length, items })
    expect(gaps).toEqual([])
    expect(run([{ _raw: 'x' }])).toMatchObject({ events: [{ site: 'ams' }], outputs: ['splunk'] })
  })

  test('of something else is refused', async () => {
    await expect(importExport({ hello: 'world' })).rejects.toThrow('holds no Cribl')
  })
})

describe('an archive', () => {
  function archiveOf(entries) {
    const blocks = entries.flatMap(({ content = '', ...fields }) => {
      const header = new Header({ type: 'File', size: content.length, mode: 0o644, ...fields })
      header.encode()
      return [
        header.block,
        Buffer.from(content.padEnd(Math.ceil(content.length / 512) * 512, '\0')),
      ]
    })
    return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]))
  }
  const pipeline = { path: 'default/pipelines/main/conf.yml', content: 'functions: []' }

  test.each(['bun', 'deno'])(
    'imports, checks and previews on %s',
    async (runtime) => {
      using folder = criblFolder(
        packWith([naming], { 'data/lookups/names.csv': 'host,owner\nh1,ops\n' }),
      )
      create({ file: join(folder.path, 'demo.crbl'), cwd: folder.path, gzip: true, sync: true }, [
        'default',
        'data',
      ])
      const cli = (line, input) => runCli(line.split(' '), { cwd: folder.path, runtime, input })
      expect(await cli('import cribl demo.crbl --out out')).toMatchObject({ code: 0, stdout: '' })
      const preview = await cli(
        'preview --config out/breakwater.json --pipeline main --events --json -',
        '[{"host":"h1"}]',
      )
      expect(JSON.parse(preview.stdout)).toMatchObject({ owner: 'ops' })
    },
    30_000,
  )

  test('writes nothing outside the output folder, and says what it passed over', async () => {
    using folder = criblFolder({ 'work/private.csv': 'a\nhidden\n' })
    const content = 'a,b\n1,2\n'
    const escapes = ['../../up.csv', 'data/lookups/../../../../up.csv', join(folder.path, 'up.csv')]
    const link = {
      path: 'data/lookups/link.csv',
      type: 'SymbolicLink',
      linkpath: join(folder.path, 'work/private.csv'),
    }
    writeFileSync(
      join(folder.path, 'work/odd.crbl'),
      archiveOf([pipeline, link, ...escapes.map((path) => ({ path, content }))]),
    )
    const { code, stdout } = await runCli(['import', 'cribl', 'odd.crbl', '--out', 'out'], {
      cwd: join(folder.path, 'work'),
    })
    expect(code).toBe(2)
    for (const path of [...escapes, link.path]) expect(stdout).toContain(path)
    expect(readdirSync(folder.path, { recursive: true }).sort()).toEqual([
      'work',
      'work/odd.crbl',
      'work/out',
      'work/out/breakwater.json',
      'work/out/report.json',
      'work/out/secrets',
      'work/out/secrets/sources-hec-auth-tokens-imported-token',
      'work/private.csv',
    ])
  })

  test('that is too large or cut short is refused, with nothing written', async () => {
    using folder = criblFolder({
      'large.crbl': archiveOf([pipeline, { path: 'data/lookups/large.csv', size: 2 ** 31 }]),
      'padded.crbl': Buffer.concat([
        archiveOf([pipeline]),
        ...Array(257).fill(gzipSync(Buffer.alloc(2 ** 22))),
      ]),
      'cut.crbl': archiveOf([
        pipeline,
        { path: 'data/lookups/a.csv', content: 'a,b\n'.repeat(999) },
      ]).subarray(0, -40),
    })
    for (const [name, cause] of [
      ['large.crbl', 'more than 1 GiB'],
      ['padded.crbl', 'more than 1 GiB'],
      ['cut.crbl', "can't be read"],
    ]) {
      const { code, stderr } = await runCli(['import', 'cribl', name, '--out', 'out'], {
        cwd: folder.path,
      })
      expect([code, stderr]).toEqual([1, expect.stringContaining(cause)])
    }
    expect(existsSync(join(folder.path, 'out'))).toBe(false)
  })
})
