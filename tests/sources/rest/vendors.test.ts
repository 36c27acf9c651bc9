import { describe, expect, test } from 'bun:test'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { numbersTo } from '../../support/builders.ts'
import { ROOT } from '../../support/collector.ts'
import {
  DUO,
  ENTRA,
  OKTA_TOKEN,
  oktaRateLimit,
  startActivityApi,
  startDuo,
  startEntra,
  startGraph,
  startOkta,
} from './stand-ins.ts'
import {
  once,
  openPoller,
  QUICK_RETRIES,
  rulesetFor,
  START,
  sorted,
  status,
  TRACKING,
} from './support.ts'

/** Two a second, so that pages end within a second too. */
const logsTo = (count) => numbersTo(count).map((n) => ({ n, at: START + Math.floor(n / 2) }))
const since = (seconds) => `(state.latestTime ?? ${START}) * ${seconds}`

/** The API fails for good between two pages, recovers, gets new logs, and then has none. */
async function losesNothing(poller, api, logs, isLaterPage) {
  api.before = (request) => isLaterPage(request) && status(500)
  expect(await poller.run()).toBe(false)
  expect(poller.taken().length).toBeGreaterThan(0)
  expect(poller.state).toBeUndefined()

  api.before = undefined
  expect(await poller.run()).toBe(true)
  expect(sorted(poller.taken())).toEqual(numbersTo(9))
  expect(poller.state).toEqual({ latestTime: START + 4 })

  logs.push(...logsTo(12).slice(9))
  api.before = once(isLaterPage, () => status(503))
  expect(await poller.run()).toBe(true)
  expect(sorted(poller.taken())).toEqual([9, 10, 11])
  expect(await poller.run()).toBe(true)
  expect(poller.taken()).toEqual([])
}

describe.concurrent('Okta', () => {
  const example = Bun.JSONC.parse(readFileSync(join(ROOT, 'examples/okta/breakwater.json'), 'utf8'))
  const [source] = example.sources
  const open = (okta, more = {}, OKTA = OKTA_TOKEN) =>
    openPoller(
      { ...source, retryRules: { ...source.retryRules, ...QUICK_RETRIES }, ...more },
      { rulesets: example.rulesets },
      { OKTA_URL: okta.url, OKTA_TOKEN: OKTA },
    )

  test('the example gets each event, through a failure between pages', async () => {
    const logs = logsTo(9)
    using okta = startOkta(logs)
    await using poller = await open(okta)
    await losesNothing(poller, okta, logs, ({ query }) => query.after)
  })

  test('a polling request ends, though even its empty pages have a next link', async () => {
    using okta = startOkta(logsTo(7))
    await using poller = await open(okta, {
      collectRequestParams: source.collectRequestParams.slice(0, 1),
    })
    expect(await poller.run()).toBe(true)
    expect(poller.taken()).toEqual(numbersTo(7))
    expect(okta.requests.length).toBeLessThan(10)
  })

  test('it waits for the end of the rate limit', async () => {
    using okta = startOkta(logsTo(7))
    let reset = 0
    okta.before = ({ query }) => {
      if (!query.after || (reset && Date.now() >= reset)) return undefined
      const response = oktaRateLimit(1)
      reset ||= response.headers.get('x-rate-limit-reset') * 1000 - 50
      return response
    }
    await using poller = await open(okta)
    expect(await poller.run()).toBe(true)
    expect(poller.taken()).toEqual(numbersTo(7))
    expect(okta.requests).toHaveLength(4)
  })

  test("a wrong token fails the run with Okta's words", async () => {
    using okta = startOkta([])
    await using poller = await open(okta, {}, 'not-the-token')
    expect(await poller.run()).toBe(false)
    expect(poller.log).toContain('Invalid token provided')
    expect(okta.requests).toHaveLength(1)
  })
})

test.concurrent('Duo: signed requests, newest first, with an empty last page', async () => {
  const logs = logsTo(9)
  using duo = startDuo(logs)
  await using poller = await openPoller(
    {
      collectUrl: `${duo.url}/admin/v2/logs/authentication`,
      collectRequestParams: [
        { name: 'mintime', value: since(1000) },
        { name: 'maxtime', value: '`${Date.now()}`' },
      ],
      collectRequestHeaders: [{ name: 'Date', value: 'new Date().toUTCString()' }],
      pagination: { type: 'response_body', attribute: ['metadata.next_offset'] },
      authentication: 'hmac',
      secrets: DUO,
      hmacFunction: {
        stringBuilders: [
          'headers.date',
          'method',
          'urlObj.hostname',
          'urlObj.pathname',
          'urlObj.search.slice(1)',
        ],
        stringDelim: "'\\n'",
        headerName: 'Authorization',
        headerExpression:
          "'Basic ' + btoa(secrets.ikey + ':' + C.Crypto.createHmac(signatureString, secrets.skey, 'sha1'))",
      },
      breakerRulesets: ['records'],
      schedule: TRACKING,
    },
    { rulesets: [rulesetFor('response.authlogs', 'timestamp')] },
  )
  await losesNothing(poller, duo, logs, ({ query }) => query.next_offset)
})

describe.concurrent('Microsoft', () => {
  const oauth = (entra, resource) => ({
    authentication: 'oauth',
    loginUrl: entra.loginUrl,
    clientSecretParamValue: ENTRA.secret,
    authRequestParams: [
      { name: 'grant_type', value: 'client_credentials' },
      { name: 'client_id', value: ENTRA.client },
      { name: 'scope', value: `${resource}/.default` },
    ],
  })
  const openGraph = (graph, authentication) =>
    openPoller(
      {
        collectUrl: `${graph.url}/v1.0/auditLogs/signIns`,
        collectRequestParams: [
          {
            name: '$filter',
            value: `'createdDateTime ge ' + new Date(${since(1000)}).toISOString()`,
          },
        ],
        pagination: { type: 'response_body', attribute: ['@odata.nextLink'] },
        breakerRulesets: ['records'],
        schedule: TRACKING,
        ...authentication,
      },
      { rulesets: [rulesetFor('value', 'createdDateTime')] },
    )

  test('Graph: newest first, with empty pages in between', async () => {
    const logs = logsTo(9)
    using entra = startEntra()
    using graph = startGraph(logs, entra)
    await using poller = await openGraph(graph, oauth(entra, 'https://graph.microsoft.com'))
    await losesNothing(poller, graph, logs, ({ query }) => query.$skiptoken)
    expect(entra.requests).toHaveLength(1)
  })

  test('Graph: a token that expires mid-run is renewed, and the run goes on from its page', async () => {
    using entra = startEntra()
    using graph = startGraph(logsTo(9), entra)
    graph.before = once(() => true, entra.expire, 2)
    await using poller = await openGraph(graph, {
      authentication: 'login',
      loginUrl: entra.loginUrl,
      username: ENTRA.client,
      password: ENTRA.secret,
      loginBody:
        '`client_secret=${password}&scope=https://graph.microsoft.com/.default&client_id=${username}&grant_type=client_credentials`',
    })
    expect(await poller.run()).toBe(true)
    expect(poller.taken()).toEqual(numbersTo(9).toReversed())
    expect(entra.requests).toHaveLength(2)
  })

  test('Office 365: blobs are discovered, and the ranges of failed and skipped runs are made up', async () => {
    const hour = 3600
    const first = Math.floor(START / hour) * hour - 50 * hour
    const logs = numbersTo(150).map((n) => ({ n, at: first + n * 1200 }))
    using entra = startEntra()
    using office = startActivityApi(logs, entra)
    const time = (name) => `C.Time.strftime(${name}, '%Y-%m-%dT%H:%M:%S')`
    await using poller = await openPoller({
      ...oauth(entra, 'https://manage.office.com'),
      discovery: {
        discoverType: 'http',
        discoverUrl: `${office.url}/api/v1.0/${ENTRA.tenant}/activity/feed/subscriptions/content`,
        discoverRequestParams: [
          { name: 'contentType', value: 'Audit.Exchange' },
          { name: 'startTime', value: time('earliest') },
          { name: 'endTime', value: time('latest') },
        ],
        pagination: { type: 'response_header', attribute: ['nextpageuri'] },
      },
      collectUrl: '`${contentUri}`',
      schedule: { cronSchedule: '0 * * * *', run: { earliest: '-1h@h', latest: '@h' } },
    })
    office.before = ({ query }) => query.nextPage && status(500)
    expect(await poller.run((first + hour) * 1000)).toBe(false)
    office.before = once(({ path }) => path.endsWith('blob$4'), entra.expire)
    expect(await poller.run((first + 30 * hour) * 1000)).toBe(true)
    expect(poller.taken()).toEqual(numbersTo(90))
  })
})
