import { describe, expect, test } from 'bun:test'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadConfig } from '../../src/collector/config/load.ts'
import { importCribl } from '../../src/tools/importers/cribl/index.ts'
import { writeImport } from '../../src/tools/importers/output.ts'
import {
  DUO,
  ENTRA,
  OKTA_TOKEN,
  startActivityApi,
  startDuo,
  startEntra,
  startGraph,
  startOkta,
} from '../sources/rest/stand-ins.ts'
import {
  objectOf,
  once,
  openPoller,
  QUICK_RETRIES,
  recordsTo,
  sorted,
  startApi,
  status,
} from '../sources/rest/support.ts'
import { numbersTo } from '../support/builders.ts'
import { folderWith } from '../support/collector.ts'
import { sharedPath } from '../support/shared.ts'
import { criblFolder, importExport, importPath } from './cribl-support.ts'

/** Checkouts of Cribl's collector templates and REST packs, each as OWNER/REPOSITORY. */
const checkouts = process.env.CRIBL_COLLECTORS ?? sharedPath('collectors')
const packs = sharedPath('packs')
const list = sharedPath('inputs', 'rest-collectors.csv')
const template = (path) => join(checkouts, 'criblio/collector-templates/collectors/rest', path)

const job = (conf, more = {}) => ({
  id: 'api',
  type: 'collection',
  schedule: { enabled: true, cronSchedule: '*/5 * * * *' },
  collector: { type: 'rest', conf },
  ...more,
})

/**
 * Imports, and does what the report asks: `texts` are replaced in the config, and `secrets` are
 * written to the files whose names hold their keys. Then opens one of the sources.
 */
async function openImport(path, id, { texts = {}, secrets = {}, vars = {}, run = {} } = {}) {
  using out = folderWith()
  const imported = await importCribl(path)
  let text = JSON.stringify(imported.config)
  for (const [old, value] of Object.entries(texts)) text = text.replaceAll(old, value)
  for (const [key, value] of Object.entries(secrets)) {
    for (const file of imported.files.keys())
      if (file.includes(key)) imported.files.set(file, value)
  }
  writeImport(out.path, { ...imported, config: JSON.parse(text) })
  const { config } = loadConfig(join(out.path, 'breakwater.json'))
  const { authTokens: _, ...source } = config.sources.find((each) => each.id === id)
  const { collectUrl, loginUrl, discovery } = source
  // Nothing may be left that leads to the vendor.
  expect([collectUrl, loginUrl, discovery.discoverUrl].join()).not.toContain('https:')
  const { rulesets, pipelines, lookups, packs } = config
  const given = Object.entries(vars).map(([id, value]) => ({ id, value: JSON.stringify(value) }))
  const routes = config.routes.map((route) => ({ ...route, output: 'out' }))
  return await openPoller(
    {
      ...source,
      retryRules: { ...source.retryRules, ...QUICK_RETRIES },
      schedule: { ...source.schedule, enabled: true, run: { ...source.schedule.run, ...run } },
    },
    { rulesets, pipelines, lookups, packs, routes, vars: [...config.vars, ...given] },
  )
}

test.each([
  [50, undefined],
  [7, 7],
])('a maxPages of %d is imported as %p', async (maxPages, expected) => {
  const pagination = { type: 'response_header_link', maxPages }
  const { config } = await importExport(job({ collectUrl: "'https://api.example/'", pagination }))
  expect(config.sources[1].pagination).toEqual({ ...pagination, maxPages: expected })
})

describe('secrets', () => {
  const SECRET = 'canary0123456789abcdef'
  const header = (name, value) => ({ collectRequestHeaders: [{ name, value }] })
  const login = { authentication: 'login', loginUrl: "'https://api.example/login'", username: 'u' }
  test.each([
    header('Authorization', `'SSWS ${SECRET}'`),
    header('Authorization', `'Basic ' + C.Encode.base64('user:${SECRET}')`),
    header('X-PagerDuty-Token', SECRET),
    header('X-ApiKeys', `'accessKey=${SECRET};secretKey=${SECRET}'`),
    header('X-Forwarded', `'Bearer ${SECRET}'`),
    { collectRequestParams: [{ name: 'apikey', value: `\`${SECRET}\`` }] },
    { collectUrl: `\`https://api.example/?sig=${SECRET}&since=\${earliest}\`` },
    { collectUrl: `'https://user:${SECRET}@api.example/'` },
    { collectMethod: 'post_with_body', collectBody: `'{"api_key": "${SECRET}"}'` },
    { collectMethod: 'post_with_body', collectBody: `JSON.stringify({token: '${SECRET}'})` },
    { authentication: 'basic', username: 'u', password: SECRET },
    { authentication: 'basic', username: SECRET },
    { ...login, password: SECRET },
    { ...login, loginBody: `\`client_id=1&client_secret=${SECRET}\`` },
    { ...login, authentication: 'oauth', clientSecretParamValue: SECRET },
    {
      ...login,
      authentication: 'oauth',
      authRequestParams: [{ name: 'refresh_token', value: `'${SECRET}'` }],
    },
    {
      discovery: { discoverType: 'http', discoverUrl: `'https://api.example/?token=${SECRET}'` },
    },
  ])('go to a file: %j', async (conf) => {
    const { config, files, report } = await importExport(
      job({ collectUrl: "'https://api.example/'", ...conf }),
    )
    expect(config.sources.map(({ type }) => type)).toEqual(['splunk_hec', 'rest'])
    expect(JSON.stringify([config, report])).not.toContain(SECRET)
    expect([...files.values()].map((bytes) => Buffer.from(bytes)).join()).toContain(SECRET)
  })

  test('of a kind that was once chosen are left behind', async () => {
    const conf = { collectUrl: "'https://api.example/'", authentication: 'none', password: SECRET }
    expect(JSON.stringify(await importExport(job(conf)))).not.toContain(SECRET)
  })

  test('that Cribl encrypted switch the schedule off, and the report names the file', async () => {
    const { config, report } = await importExport(
      job({ ...login, collectUrl: "'https://api.example/'", password: '#42:abcdef' }),
    )
    expect(config.sources[1].schedule.enabled).toBe(false)
    expect(report[0].reason).toContain('secrets/api.password')
  })
})

test('the report names what may lose events or credentials, and other kinds of collector', async () => {
  const { report } = await importExport([
    job({ collectUrl: '`https://api.example/?from=${earliest ?? 0}`', rejectUnauthorized: false }),
    { id: 'sql', type: 'collection', collector: { type: 'database', conf: {} } },
  ])
  expect(report.map(({ name, reason }) => `${name}: ${reason}`)).toEqual([
    expect.stringMatching(/^api: .*failed run is not made up/),
    expect.stringMatching(/^api: .*certificate/),
    expect.stringMatching(/^sql: .*only REST/),
  ])
})

test("a pack's collector in a worker group has the pack's variables, ruleset and routes", async () => {
  using api = startApi(({ headers }) =>
    headers.authorization === 'Bearer the-token' ? { logs: recordsTo(2) } : status(401),
  )
  const conf = {
    collectUrl: '`${C.vars.base}/logs`',
    collectRequestHeaders: [{ name: 'Authorization', value: '`Bearer ${C.vars.token}`' }],
  }
  const pack = 'default/demo'
  using folder = criblFolder({
    'local/cribl/pipelines/route.yml': {
      routes: [{ id: 'all', filter: 'true', output: 'default' }],
    },
    [`${pack}/package.json`]: { name: 'demo' },
    [`${pack}/jobs.yml`]: { api: job(conf, { input: { breakerRulesets: ['Logs'] } }) },
    [`${pack}/breakers.yml`]: { Logs: { rules: [{ type: 'json_array', condition: 'true' }] } },
    [`${pack}/vars.yml`]: {
      base: { value: `'${api.url}'` },
      token: { type: 'encryptedString', value: 'the-token' },
    },
    [`${pack}/pipelines/route.yml`]: { routes: [{ id: 'all', filter: 'true', pipeline: 'tag' }] },
    [`${pack}/pipelines/tag/conf.yml`]: {
      functions: [{ id: 'eval', conf: { add: [{ name: 'sourcetype', value: "'tagged'" }] } }],
    },
  })
  await using poller = await openImport(folder.path, 'demo/api')
  expect(await poller.run()).toBe(true)
  expect(poller.sink.events.map(({ sourcetype }) => sourcetype)).toEqual(['tagged', 'tagged'])
})

test.skipIf(!checkouts || !list)('the listed public collectors import and load', async () => {
  const rows = readFileSync(list, 'utf8').trim().split(/\r?\n/).slice(1)
  const byPath = Map.groupBy(
    rows.map((row) => row.split(',')),
    ([repository, path]) => join(checkouts, repository, path.includes('#') ? '' : path),
  )
  const missing = []
  for (const [path, wanted] of byPath) {
    const { config } = existsSync(path) ? await importPath(path) : { config: { sources: [] } }
    const ids = config.sources.filter(({ type }) => type === 'rest').map(({ id }) => id)
    const isThere = ([, file]) => (file.includes('#') ? ids.includes(file.split('#')[1]) : ids[0])
    missing.push(...wanted.filter((row) => !isThere(row)))
  }
  expect([rows.length, missing]).toEqual([125, []])
})

describe.concurrent("the vendors' collectors as published", () => {
  /** Within the last five minutes, which is as far as some of them look. */
  const recentLogs = (count) => {
    const first = Math.floor(Date.now() / 1000) - 100
    return numbersTo(count).map((n) => ({ n, at: first + Math.floor(n / 2) }))
  }
  /** A pack's pipeline may have made fields of the text. */
  const taken = ({ sink }) =>
    sorted(
      sink.events.splice(0).map((envelope) => Number(envelope.fields?.n ?? objectOf(envelope).n)),
    )

  /** A run fails between two pages and moves nothing. In the next, `meanwhile` happens there. */
  async function recovers(poller, api, isLaterPage, meanwhile = () => status(503)) {
    api.before = (request) => isLaterPage(request) && status(502)
    expect(await poller.run()).toBe(false)
    expect(poller.log).toContain('answered 502')
    expect(poller.state).toBeUndefined()
    poller.sink.events.length = 0
    api.before = once(isLaterPage, meanwhile)
    expect(await poller.run()).toBe(true)
    expect(taken(poller)).toEqual(numbersTo(9))
  }

  async function goesOn(poller, logs) {
    logs.push({ n: 9, at: logs[8].at }, { n: 10, at: logs[8].at + 1 })
    expect(await poller.run()).toBe(true)
    expect(taken(poller)).toEqual([9, 10])
    expect(await poller.run()).toBe(true)
    expect(taken(poller)).toEqual([])
  }

  test.skipIf(!checkouts)("Okta's System Log", async () => {
    const logs = recentLogs(9)
    using okta = startOkta(logs)
    await using poller = await openImport(template('okta/collector.json'), 'Okta-API', {
      texts: { 'https://<Domain>.okta.com': okta.url },
      secrets: { authorization: `SSWS ${OKTA_TOKEN}` },
      run: { earliest: '-5m' },
    })
    await recovers(poller, okta, ({ query }) => query.after)
    expect(await poller.run(Date.now() + 300_000)).toBe(true)
    expect(taken(poller)).toEqual([])
  })

  test.skipIf(!packs)("Duo's authentication logs", async () => {
    const logs = recentLogs(9)
    using duo = startDuo(logs)
    await using poller = await openImport(
      join(packs, 'cribl-duo-rest-io'),
      'in_duo_authentication',
      {
        texts: { "https://${C.vars['duo_api_hostname']}.duosecurity.com": duo.url },
        secrets: { 'integration-key': DUO.ikey, 'secret-key': DUO.skey },
      },
    )
    await recovers(poller, duo, ({ query }) => query.next_offset)
    await goesOn(poller, logs)
  })

  test.skipIf(!checkouts).each([
    ['in_azure_graph_signins', false],
    ['in_azure_graph_security_alerts_v2', true],
  ])('Microsoft Graph: %s', async (id, readsState) => {
    const logs = recentLogs(9)
    using entra = startEntra()
    using graph = startGraph(logs, entra)
    const pack = join(checkouts, 'criblpacks/cribl-microsoft-graph-rest-io')
    const tenant = '432739cb-8e35-44eb-95d1-2d31400c599b'
    await using poller = await openImport(pack, id, {
      texts: {
        [`https://login.microsoftonline.com/${tenant}`]: `${entra.url}/${ENTRA.tenant}`,
        'https://graph.microsoft.com/v1.0': `${graph.url}/v1.0`,
        YOUR_CLIENT_ID: ENTRA.client,
        // The pack's OCSF has no place for the number of a record.
        '"pipeline":"cribl_azure_graph_signins",': '',
        '"pipeline":"cribl_azure_graph_alerts_v2",': '',
      },
      secrets: { password: ENTRA.secret },
    })
    await recovers(poller, graph, ({ query }) => query.$skiptoken, entra.expire)
    expect(entra.requests).toHaveLength(2)
    if (readsState) await goesOn(poller, logs)
  })

  test.skipIf(!checkouts)("Office 365's activity", async () => {
    const logs = recentLogs(9)
    using entra = startEntra()
    using office = startActivityApi(logs, entra)
    const id = 'O365_Activity-Exchange'
    await using poller = await openImport(template(`o365_activity/${id}.json`), id, {
      texts: {
        'https://login.microsoftonline.com': entra.url,
        'https://manage.office.com/api': `${office.url}/api`,
      },
      secrets: { 'client-secret': ENTRA.secret },
      vars: { o365_tenant_id: ENTRA.tenant, o365_publisher_id: ENTRA.client },
    })
    await recovers(poller, office, ({ query }) => query.nextPage, entra.expire)
    expect(entra.requests).toHaveLength(2)
    await goesOn(poller, logs)
  })
})
