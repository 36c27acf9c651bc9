import { describe, expect, test } from 'bun:test'
import { createVerify, generateKeyPairSync } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import { Event } from '../../../src/event/event.ts'
import { timeZone } from '../../../src/formats/time/index.ts'
import { compileTimeModifier } from '../../../src/formats/time/modifier.ts'
import { Repeats } from '../../../src/sources/rest/repeats.ts'
import { numbersTo } from '../../support/builders.ts'
import {
  isoOf,
  once,
  openPoller,
  recordsTo,
  rulesetFor,
  START,
  sorted,
  startApi,
  status,
  TRACKING,
} from './support.ts'

const KEY = 'key-0123456789/abcdef+secret'
const inData = { rulesets: [rulesetFor('data')] }
const keyed = {
  collectRequestHeaders: [{ name: 'X-Tenant', value: { env: 'KEY' } }],
  collectRequestParams: [{ name: 'api_key', value: '`${C.env.API_KEY}`' }],
}
const env = { KEY, API_KEY: KEY }

describe.concurrent('paging', () => {
  const all = recordsTo(7)
  const slice = (start = 0, length = 3) => all.slice(Number(start), Number(start) + Number(length))
  const after = (start = 0) => (Number(start) + 3 < all.length ? Number(start) + 3 : null)
  const CASES = {
    'a nested cursor that a parameter reads': [
      {
        pagination: { type: 'response_body', attribute: 'meta.next' },
        collectRequestParams: [{ name: 'c', value: "`${__e['meta.next']}`" }],
      },
      ({ query }) => ({ data: slice(query.c), meta: { next: after(query.c) } }),
    ],
    'a cursor in the URL': [
      { pagination: { type: 'response_body', attribute: 'next' }, path: '?c=${next}' },
      ({ query }) => ({ data: slice(query.c), next: after(query.c) }),
    ],
    'a cursor in the body, and a last page': [
      {
        pagination: {
          type: 'response_body',
          attribute: ['end', 'more'],
          lastPageExpr: 'more === false',
        },
        collectMethod: 'post_with_body',
        collectBody: '{from: end}',
      },
      ({ body }) => {
        const { from = 0 } = JSON.parse(body)
        return { data: slice(from), page: { info: { end: from + 3, more: after(from) !== null } } }
      },
    ],
    'parameters as a JSON body': [
      { pagination: { type: 'request_offset', limit: 3 }, collectMethod: 'post' },
      ({ body }) => ({ data: slice(JSON.parse(body).offset, JSON.parse(body).limit) }),
    ],
    'a relative link': [
      { pagination: { type: 'response_body', attribute: 'next_uri' } },
      ({ path }) => ({
        data: slice(path.slice(1)),
        next_uri: after(path.slice(1)) && `/${after(path.slice(1))}`,
      }),
    ],
    'a header': [
      {
        pagination: { type: 'response_header', attribute: 'x-next' },
        collectRequestParams: [{ name: 'c', value: "__e['x-next']" }],
      },
      ({ query }) =>
        status(200, { data: slice(query.c) }, after(query.c) ? { 'x-next': after(query.c) } : {}),
    ],
    'a link among others': [
      { pagination: { type: 'response_header_link' } },
      ({ query }) =>
        status(
          200,
          { data: slice(query.c) },
          {
            link: `<?a=1,2>; title="next"; rel=last${after(query.c) ? `, <?c=${after(query.c)}>; rel="NEXT page"` : ''}`,
          },
        ),
    ],
    'offsets, where the API gives fewer than were asked for': [
      { pagination: { type: 'request_offset', limit: 5 } },
      ({ query }) => ({ data: slice(query.offset) }),
    ],
    'offsets from 1, with a total': [
      { pagination: { type: 'request_offset', offset: 1, limit: 3, totalRecordField: 'total' } },
      ({ query }) =>
        query.offset > 7 ? status(500) : { data: slice(query.offset - 1, query.limit), total: 7 },
    ],
    'pages, with a 404 after the last': [
      { pagination: { type: 'request_page', size: 3 } },
      ({ query }) =>
        query.page > 3 ? status(404) : { data: slice((query.page - 1) * 3, query.size) },
    ],
    'pages from 0, with a total and an empty one': [
      { pagination: { type: 'request_page', size: 3, zeroIndexed: true, totalPageField: 'pages' } },
      ({ query }) =>
        query.page > 3
          ? status(500)
          : { data: [slice(0), [], slice(3), slice(6)][query.page], pages: 4 },
    ],
  }

  test.each(Object.keys(CASES))('%s', async (name) => {
    const [{ path = '', ...source }, answer] = CASES[name]
    using api = startApi(answer)
    await using poller = await openPoller(
      { collectUrl: `${api.url}/${path}`, breakerRulesets: ['records'], ...source },
      inData,
    )
    expect([await poller.run(), poller.log]).toEqual([true, ''])
    expect(poller.taken()).toEqual(numbersTo(7))
  })

  const FAULTS = ['upstream busy', '{"ok":false,"error":"busy"}', '{"data":null,"errors":["busy"]}']
  const KINDS = [
    'a cursor in the URL',
    'a header',
    'a link among others',
    'parameters as a JSON body',
  ]
  test.each(KINDS.flatMap((name) => FAULTS.map((fault) => [name, fault])))(
    '%s: %s with status 200 fails the run, and the next gets all',
    async (name, fault) => {
      const [{ path = '', ...source }, answer] = CASES[name]
      using api = startApi(answer)
      api.before = once(Boolean, () => new Response(fault), 1)
      const more = { breakerRulesets: ['records'], schedule: TRACKING, ...source }
      await using poller = await openPoller({ collectUrl: `${api.url}/${path}`, ...more }, inData)
      expect([await poller.run(), poller.taken(), poller.state]).toEqual([
        false,
        [0, 1, 2],
        undefined,
      ])
      expect(poller.log).toContain('busy')
      expect([await poller.run(), poller.taken()]).toEqual([true, numbersTo(7)])
    },
  )

  test.each([[[]], [null], [{ code: 0 }]])(
    '"error": %j on each page is no failure',
    async (error) => {
      using api = startApi(({ query }) => ({
        data: all.slice(0, 6).splice(query.offset, 3),
        error,
      }))
      const pagination = { type: 'request_offset', limit: 3 }
      const source = { collectUrl: api.url, breakerRulesets: ['records'], pagination }
      await using poller = await openPoller(source, inData)
      expect([await poller.run(), poller.taken()]).toEqual([true, numbersTo(6)])
    },
  )

  test('a reply without a body, where a total promised more, fails the run', async () => {
    const [source, answer] = CASES['offsets from 1, with a total']
    using api = startApi(answer)
    api.before = once(Boolean, () => new Response(''), 1)
    const more = { breakerRulesets: ['records'], schedule: TRACKING, ...source }
    await using poller = await openPoller({ collectUrl: api.url, ...more }, inData)
    expect([await poller.run(), poller.state]).toEqual([false, undefined])
  })

  test('an API that ignores the paging fails the run, and saves no state', async () => {
    using api = startApi(() => slice())
    await using poller = await openPoller({
      collectUrl: api.url,
      pagination: { type: 'request_offset', limit: 3 },
      schedule: TRACKING,
    })
    expect(await poller.run()).toBe(false)
    expect([poller.taken(), poller.state]).toEqual([[0, 1, 2], undefined])
    expect(poller.log).toContain('the same page twice')
  })

  test('no page limit applies by default, where no later run would fetch the rest', async () => {
    using api = startApi(({ query: { page } }) => (page <= 55 ? [{ n: page - 1 }] : []))
    const pagination = { type: 'request_page', size: 1 }
    await using poller = await openPoller({ collectUrl: api.url, pagination })
    await poller.run()
    expect(poller.taken()).toEqual(numbersTo(55))
  })

  test('a last page that reads like the one before it is taken', async () => {
    using api = startApi(({ query }) => status(200, [{ n: 1 }], query.c ? {} : { 'x-next': 'b' }))
    await using poller = await openPoller({
      collectUrl: `\`${api.url}?c=\${__e['x-next']}\``,
      pagination: { type: 'response_header', attribute: 'x-next' },
    })
    expect([await poller.run(), poller.taken()]).toEqual([true, [1, 1]])
  })

  test('a gzipped page leads to the next', async () => {
    const pageAt = (c) => JSON.stringify({ data: slice(c), c: after(c) })
    using api = startApi(({ query }) => new Response(gzipSync(pageAt(query.c))))
    const pagination = { type: 'response_body', attribute: 'c' }
    const source = { collectUrl: api.url, pagination, breakerRulesets: ['records'] }
    await using poller = await openPoller(source, inData)
    expect([await poller.run(), poller.taken()]).toEqual([true, numbersTo(7)])
  })

  test('maxPages stops a run that keeps no state, and says so', async () => {
    using api = startApi(({ query }) => slice(query.offset))
    await using poller = await openPoller({
      collectUrl: api.url,
      pagination: { type: 'request_offset', maxPages: 2 },
    })
    await poller.run()
    expect(poller.taken()).toEqual(numbersTo(6))
    expect(poller.log).toContain('stopped at its maxPages')
  })
})

describe.concurrent('state', () => {
  test('no order, page limit or failure loses an event, and only a failure repeats one', async () => {
    const world = fc.record({
      gaps: fc.array(fc.nat(2), { minLength: 1, maxLength: 20 }),
      isNewestFirst: fc.boolean(),
      isInclusive: fc.boolean(),
      limit: fc.integer({ min: 1, max: 4 }),
      maxPages: fc.nat(3),
      failures: fc.uniqueArray(fc.nat(12), { maxLength: 2 }),
    })
    const property = fc.asyncProperty(
      world,
      async ({ gaps, isNewestFirst, isInclusive, limit, maxPages, failures }) => {
        let at = START
        const logs = gaps.map((gap, n) => {
          at += gap
          return { n, at, time: isoOf(at) }
        })
        using api = startApi(({ query }) => {
          if (failures.includes(api.requests.length)) return status(400)
          const found = logs.filter(({ at }) =>
            isInclusive ? at >= query.since : at > query.since,
          )
          const start = Number(query.offset ?? 0)
          return {
            data: (isNewestFirst ? found.toReversed() : found).slice(start, start + limit),
            total: found.length,
          }
        })
        const pagination = { type: 'request_offset', limit, maxPages, totalRecordField: 'total' }
        const collectUrl = `\`${api.url}?since=\${state.latestTime ?? 0}\``
        await using poller = await openPoller(
          { collectUrl, pagination, breakerRulesets: ['records'], schedule: TRACKING },
          inData,
        )
        for (let runs = 0; runs < 25 && poller.state?.latestTime !== at; runs++) await poller.run()
        await poller.run()
        const taken = sorted(poller.taken())
        expect(failures.length > 0 ? [...new Set(taken)] : taken).toEqual(numbersTo(logs.length))
      },
    )
    await fc.assert(property, { seed: 14, numRuns: 60 })
  })

  test('an event without a time, or from the future, does not move it', async () => {
    using api = startApi(() => [...recordsTo(2), { n: 2 }, { n: 3, time: isoOf(START + 86_400) }])
    await using poller = await openPoller({ collectUrl: api.url, schedule: TRACKING })
    await poller.run()
    expect([poller.taken(), poller.state]).toEqual([numbersTo(4), { latestTime: START + 1 }])
  })

  test('a 64-bit id keeps its digits', async () => {
    const id = '12345678901234567891'
    using api = startApi(() => new Response(`[{"id":${id}}]`))
    const run = { stateTracking: { enabled: true, stateUpdateExpression: '({id})' } }
    const collectUrl = `\`${api.url}?after=\${state.id ?? 0}\``
    await using poller = await openPoller({ collectUrl, schedule: { run } })
    for (let runs = 0; runs < 3; runs++) await poller.run()
    expect(api.requests.map(({ query }) => query.after)).toEqual(['0', id, id])
  })

  test('a request that looks back gets the events that came late, and no others', async () => {
    const logs = recordsTo(6)
    const late = logs.splice(2, 2)
    using api = startApi(({ query }) => logs.filter(({ n }) => START + n > query.since))
    const collectUrl = `\`${api.url}?since=\${(state.latestTime ?? 0) - 60}\``
    await using poller = await openPoller({ collectUrl, schedule: TRACKING })
    await poller.run()
    expect(poller.taken()).toEqual([0, 1, 4, 5])
    logs.push(...late, logs[0])
    await poller.run()
    await poller.run()
    expect(poller.taken()).toEqual([2, 3, 0])
  })

  test('only so many events are remembered, and those are the newest', () => {
    const eventAt = (n) => Event.fromObject({ _raw: `${n}`, _time: START + n / 10 })
    const first = new Repeats()
    for (const n of numbersTo(25_000)) first.isRepeat(eventAt((n * 7) % 25_000), Date.now())
    const second = new Repeats(first.remembered)
    expect(numbersTo(25_000).filter((n) => second.isRepeat(eventAt(n), Date.now()))).toEqual(
      numbersTo(25_000).slice(15_000),
    )
  })

  test('events that have no time are reported, as they would repeat for ever', async () => {
    using api = startApi(() => [{ n: 1 }])
    const collectUrl = `\`${api.url}?since=\${state.latestTime ?? 0}\``
    await using poller = await openPoller({ collectUrl, schedule: TRACKING })
    await poller.run()
    expect(poller.log).toContain('No event has a time')
  })

  test.each([
    [`[{"time":${START}},{"ti`, false],
    [`[\n{"time":${START}}\n`, false],
    [`{"time":${START}}\n{"a":"}`, false],
    [`{"a":1}\n{"b":\n{"time":${START}}\n`, true],
    [`[{"time":${START},"a":"[\\"{"}]`, true],
  ])('JSON that is cut short does not move it: %j', async (body, isWhole) => {
    const headers = { 'content-type': 'application/json' }
    using api = startApi(() => new Response(body, { headers }))
    await using poller = await openPoller({ collectUrl: api.url, schedule: TRACKING })
    expect(await poller.run()).toBe(isWhole)
    if (!isWhole)
      expect([poller.state, poller.log]).toEqual([undefined, expect.stringContaining('cut short')])
  })

  test('each item may have its own, and one that fails holds back no other', async () => {
    using api = startApi(({ path, query }) => [{ n: `${path}${query.from ?? ''}`, offset: 5 }])
    const stateTracking = {
      enabled: true,
      stateUpdateExpression: '{[__collectible.id]: offset}',
      stateMergeExpression: 'Object.assign(prevState, newState)',
    }
    await using poller = await openPoller({
      discovery: { discoverType: 'list', itemList: ['a', 'b'] },
      collectUrl: `'${api.url}/' + id`,
      collectRequestParams: [{ name: 'from', value: 'state[id]' }],
      schedule: { run: { stateTracking } },
    })
    api.before = once(
      () => true,
      () => status(400),
    )
    expect([await poller.run(), await poller.run(), await poller.run()]).toEqual([
      false,
      true,
      true,
    ])
    expect([poller.taken(), poller.state]).toEqual([
      ['/b', '/a', '/b', '/a5', '/b5'],
      { a: 5, b: 5 },
    ])
  })

  test('the time range drops and counts events, but not those that an old state asks for', async () => {
    const logs = recordsTo(4)
    using api = startApi(({ query }) => logs.filter(({ n }) => START + n > query.since))
    const collectUrl = `\`${api.url}?since=\${state.latestTime ?? 0}\``
    await using poller = await openPoller({
      collectUrl,
      schedule: { run: { ...TRACKING.run, earliest: '-2s', latest: 'now' } },
    })
    await poller.run((START + 3) * 1000)
    expect(poller.taken()).toEqual([1, 2])
    const dropped = poller.host.metrics
      .snapshot()
      .find(({ labels }) => labels.reason === 'time_range')
    expect(dropped.value).toBe(2)
    await poller.run()
    expect(poller.taken()).toEqual([3])
  })
})

describe.concurrent('discovery', () => {
  const CASES = {
    'a list of texts': [{}, '["a","b"]'],
    'a field': [
      { discoverDataField: 'result.files' },
      '{"result":{"files":[{"id":"a","state":"x"},{"id":"b"}]}}',
    ],
    XML: [
      { discoverDataField: 'files.file' },
      '<r><files><file><id>a</id></file><file><id>b</id></file></files></r>',
    ],
    NDJSON: [{}, '{"id":"a"}\r\n{"id":"b"}\r\n'],
    lines: [{}, '\uFEFFa\r\n\r\nb\r\n'],
    'code that gives a list a key': [
      {
        discoverDataField: 'names',
        enableDiscoverCode: true,
        formatResultCode: '__e.names = __e.map(({ Name }) => Name) // all',
      },
      '[{"Name":"a"},{"Name":"b"}]',
    ],
    'an item that is gone': [{}, '["a","gone","b"]'],
    'JSON in the config': [
      { discoverType: 'json', manualDiscoverResult: '{"all":["a","b"]}', discoverDataField: 'all' },
      '',
    ],
  }
  test.each(Object.keys(CASES))('%s', async (name) => {
    const [discovery, body] = CASES[name]
    using api = startApi(({ path }) =>
      path === '/' ? new Response(body) : status(path === '/gone' ? 404 : 200, { n: path }),
    )
    await using poller = await openPoller({
      discovery: { discoverType: 'http', discoverUrl: api.url, ...discovery },
      collectUrl: `${api.url}/\${id}`,
    })
    expect(await poller.run()).toBe(true)
    expect(poller.taken()).toEqual(['/a', '/b'])
  })
})

describe.concurrent('authentication', () => {
  const password = 'p"a\\ss&wörd'
  test('basic', async () => {
    using api = startApi(() => [])
    await using poller = await openPoller({
      collectUrl: api.url,
      authentication: 'basic',
      username: 'me',
      password,
    })
    await poller.run()
    expect(api.requests[0].headers.authorization).toBe(
      `Basic ${Buffer.from(`me:${password}`).toString('base64')}`,
    )
  })

  test.each([
    [
      {
        loginBody: '`{"username": "${username}", "password": "${password}"}`',
        tokenRespAttribute: 'data.jwt',
      },
      () => ({ data: { jwt: 'T' } }),
    ],
    [{}, () => new Response('T\n')],
    [{ getAuthTokenFromHeader: true }, () => status(200, {}, { authorization: 'Bearer T' })],
  ])('login: %j', async (more, answer) => {
    using api = startApi(({ path }) => (path === '/login' ? answer() : []))
    api.before = once(
      () => true,
      () => status(503),
    )
    const login = {
      authentication: 'login',
      loginUrl: `${api.url}/login`,
      username: 'me',
      password,
    }
    const use = {
      collectUrl: `${api.url}/\${authToken}`,
      authHeaderKey: 'X-Session',
      authHeaderExpr: '`id=${token}`',
    }
    await using poller = await openPoller({ ...login, ...use, ...more })
    expect(await poller.run()).toBe(true)
    expect(JSON.parse(api.requests[1].body)).toEqual({ username: 'me', password })
    expect(api.requests[2]).toMatchObject({ path: '/T', headers: { 'x-session': 'id=T' } })
  })

  test('of an assertion that is new at each login, only the last is kept to be hidden', async () => {
    const assertions = []
    using api = startApi(({ path, body }) => {
      if (path !== '/login') return status(401, { error: assertions.join(' ') })
      assertions.push(new URLSearchParams(body).get('client_assertion'))
      return { access_token: 'T' }
    })
    await using poller = await openPoller({
      collectUrl: api.url,
      authentication: 'oauth',
      loginUrl: `${api.url}/login`,
      authRequestParams: [{ name: 'client_assertion', value: '`signed-${Math.random()}`' }],
    })
    expect(await poller.run()).toBe(false)
    expect(assertions).toHaveLength(2)
    expect(poller.log).toContain(`${assertions[0]} ***`)
  })

  test("Google's service accounts", async () => {
    const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
    using api = startApi(({ path }) => (path === '/token' ? { access_token: 'T' } : []))
    const key = {
      client_email: 'robot@example.com',
      private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
      token_uri: `${api.url}/token`,
    }
    await using poller = await openPoller({
      collectUrl: api.url,
      authentication: 'google_oauth',
      serviceAccountCredentials: JSON.stringify(key),
      scopes: ['a', 'b'],
      subject: 'admin@example.com',
    })
    await poller.run()
    const [header, claims, signature] = new URLSearchParams(api.requests[0].body)
      .get('assertion')
      .split('.')
    expect(
      createVerify('sha256')
        .update(`${header}.${claims}`)
        .verify(publicKey, signature, 'base64url'),
    ).toBe(true)
    expect(JSON.parse(Buffer.from(claims, 'base64url'))).toMatchObject({
      scope: 'a b',
      sub: 'admin@example.com',
    })
    expect(api.requests[1].headers.authorization).toBe('Bearer T')
  })
})

describe.concurrent('secrets', () => {
  const redirect = (code, location) => new Response(null, { status: code, headers: { location } })
  const linked = { pagination: { type: 'response_body', attribute: 'next' } }
  const WAYS = {
    'a link in the body': [linked, (url) => ({ next: url })],
    'a link header': [
      { pagination: { type: 'response_header_link' } },
      (url) => status(200, [], { link: `<${url}>; rel=next` }),
    ],
    'a redirect': [{}, (url) => redirect(302, url)],
    'a link that the URL reads': [
      { ...linked, collectUrl: (home) => `next ?? '${home}'` },
      (url) => ({ next: url }),
    ],
    'a discovered URL': [{ collectUrl: () => '`${id}`', discovery: true }, (url) => [url]],
  }
  const open = (home, { collectUrl = String, discovery, ...source }, more = {}) =>
    openPoller(
      {
        ...keyed,
        ...source,
        ...more,
        collectUrl: collectUrl(home.url),
        discovery: discovery && { discoverType: 'http', discoverUrl: home.url },
        authentication: 'basic',
        username: 'me',
        password: KEY,
      },
      {},
      env,
    )

  test.each(Object.keys(WAYS))(
    '%s takes none to another origin, unless that is trusted',
    async (name) => {
      const [source, answer] = WAYS[name]
      using other = startApi(() => [{ n: 1 }])
      using home = startApi(() => answer(`${other.url}/more`))
      await using wary = await open(home, source)
      await using trusting = await open(home, source, { trustedOrigins: [other.url] })
      expect([await wary.run(), await trusting.run()]).toEqual([true, true])
      const [bare, full] = other.requests
      expect([bare.query, bare.headers.authorization, bare.headers['x-tenant']]).toEqual([
        {},
        undefined,
        undefined,
      ])
      expect(full.headers).toMatchObject({ 'x-tenant': KEY, authorization: expect.any(String) })
      expect(wary.taken()).toContain(1)
    },
  )

  test.each([
    [{}, (url) => redirect(302, `${url}/?k=${encodeURIComponent(KEY)}`)],
    [linked, (url) => ({ next: `${url}/?k=${encodeURIComponent(KEY)}` })],
    [{ collectMethod: 'post' }, (url) => redirect(307, url)],
  ])('a link that would carry one itself is refused: %j', async (source, answer) => {
    using other = startApi(() => [])
    using home = startApi(() => answer(other.url))
    await using poller = await open(home, source)
    expect([await poller.run(), other.requests]).toEqual([false, []])
    expect(poller.log).toContain('not in trustedOrigins')
  })

  test("a tenant's id from the environment stays in its events and its state", async () => {
    const org = crypto.randomUUID()
    using api = startApi(() => [{ n: org }])
    const source = {
      collectUrl: api.url,
      collectRequestHeaders: [{ name: 'X-Org-Id', value: { env: 'ORG' } }],
      secrets: { tenantId: { env: 'ORG' } },
      schedule: { run: { stateTracking: { enabled: true, stateUpdateExpression: '({n})' } } },
    }
    await using poller = await openPoller(source, {}, { ORG: org })
    await poller.run()
    expect([poller.taken(), poller.state]).toEqual([[org], { n: org }])
  })

  test('one that a reply escapes is hidden too', async () => {
    const key = 'abcd/EFGH+ijkl/MNOP=='
    const spellings = [
      key.replaceAll('/', '\\/'),
      key.replaceAll('+', '\\u002B'),
      key.replaceAll('=', '\\u003d'),
      encodeURIComponent(key).replaceAll('%2F', '/'),
    ]
    using api = startApi(() => new Response(`[${spellings.map((text) => `{"n":"é ${text}"}`)}]`))
    const collectRequestHeaders = [{ name: 'X-Api-Key', value: { env: 'KEY' } }]
    const source = { collectUrl: api.url, collectRequestHeaders }
    await using poller = await openPoller(source, {}, { KEY: key })
    await poller.run()
    expect(poller.taken()).toEqual(spellings.map(() => 'é ***'))
  })

  test('an API that echoes one gets it into no event, log or checkpoint', async () => {
    using api = startApi(({ url, headers }) =>
      status(api.requests.length > 1 ? 400 : 200, { n: 1, url, headers }),
    )
    const stateTracking = { enabled: true, stateUpdateExpression: '{url, headers}' }
    const metadata = [{ name: 'stats', value: 'JSON.stringify([__collectStats, __collectible])' }]
    await using poller = await open(api, {
      schedule: { run: { stateTracking } },
      metadata,
      captureHeaders: true,
    })
    expect([await poller.run(), await poller.run()]).toEqual([true, false])
    for (const text of [poller.sink.text, poller.log, [...poller.stored.values()].join()]) {
      expect(text).toContain('***')
      expect(text).not.toMatch(/0123456789|bWU6/)
    }
  })
})

describe.concurrent('replies', () => {
  test('Retry-After is waited for, and a long one fails the runs until then', async () => {
    const times = []
    using api = startApi(() => {
      times.push(performance.now())
      return status(429, {}, { 'retry-after': times.length > 1 ? '3600' : '1' })
    })
    await using poller = await openPoller({ collectUrl: api.url })
    expect([await poller.run(), await poller.run(), times.length]).toEqual([false, false, 2])
    expect(times[1] - times[0]).toBeGreaterThan(900)
  })

  test.each([
    ['latin1', 'ISO-8859-1'],
    ['utf8', 'ISO-8859-1'],
    ['utf16le', 'utf-16'],
  ])('text in %s that is declared as %s is read', async (encoding, charset) => {
    const headers = { 'content-type': `application/json; charset=${charset}` }
    using api = startApi(() => new Response(Buffer.from('[{"n":"é"}]', encoding), { headers }))
    await using poller = await openPoller({ collectUrl: api.url })
    expect([await poller.run(), poller.taken()]).toEqual([true, ['é']])
  })

  test('a binary reply fails the run', async () => {
    using api = startApi(() => new Response('PK\x03\x04\x14\0'))
    await using poller = await openPoller({ collectUrl: api.url })
    expect([await poller.run(), poller.log]).toEqual([
      false,
      expect.stringContaining('neither text'),
    ])
  })

  test('a gzipped file is unpacked, and large numbers keep their digits', async () => {
    using api = startApi(() => new Response(gzipSync('{"n":12345678901234567890,"x":1.10}\n')))
    await using poller = await openPoller({ collectUrl: api.url })
    await poller.run()
    expect(poller.sink.text).toContain('12345678901234567890')
    expect(poller.sink.text).toContain('1.10')
  })

  test.each([
    ['a web page', {}, '<!DOCTYPE html><p>Sign in'],
    [
      'no JSON or XML',
      { pagination: { type: 'response_body', attribute: 'next' } },
      '{"data":[{"n":1},{"n',
    ],
    ['over 10 bytes', { maxReplyBytes: 10 }, 'x'.repeat(11)],
  ])('a run fails on %s', async (cause, source, body) => {
    using api = startApi(() => new Response(body))
    await using poller = await openPoller({ collectUrl: api.url, ...source })
    expect(await poller.run()).toBe(false)
    expect(poller.log).toContain(cause)
  })

  test("rules see the request's URL and item, and the URL is the events' source", async () => {
    using api = startApi(() => ({ data: recordsTo(2) }))
    const rule = {
      type: 'json_array',
      jsonArrayField: 'data',
      condition:
        "__collectStats.url.endsWith('/logs') && source.endsWith('/logs') && __collectible.id",
      fields: [{ name: 'item', value: '__collectible.id' }],
    }
    await using poller = await openPoller(
      {
        collectUrl: `${api.url}/logs?a=1`,
        discovery: { discoverType: 'list', itemList: ['eu'] },
        breakerRulesets: ['own'],
      },
      { rulesets: [{ id: 'own', rules: [rule] }] },
    )
    await poller.run()
    const expected = { source: `${api.url}/logs`, fields: { item: 'eu' } }
    expect(poller.sink.events).toMatchObject([expected, expected])
  })

  const items = { discovery: { discoverType: 'list', itemList: ['eu'] } }
  test.each([
    [{ ids: ['a'], errors: [], 'a.b': { logs: [{ n: 1 }, { n: 2 }] } }, {}, [1, 2]],
    [{ n: 1, logs: [{ n: 2 }] }, { findJsonArray: false }, [1]],
    [[{ n: 1, targets: [{ n: 2 }] }], {}, [1]],
    [{ stat: 'OK', response: { logs: [] } }, {}, []],
    [{ n: 1, tags: [] }, items, [1]],
    [{ n: 1, tags: ['a'] }, {}, [1]],
  ])('findJsonArray on %j with %j', async (reply, more, expected) => {
    using api = startApi(() => reply)
    await using poller = await openPoller({ collectUrl: api.url, findJsonArray: true, ...more })
    await poller.run()
    expect(poller.taken()).toEqual(expected)
  })

  test('without a time range, earliest and latest have no value', async () => {
    using api = startApi(() => [])
    await using poller = await openPoller({
      collectUrl: `\`${api.url}?a=\${earliest}&b=\${latest}\``,
    })
    await poller.run()
    expect(api.requests[0].query).toEqual({})
  })

  test('plain text stays text in a request', async () => {
    using api = startApi(() => [])
    const texts = ['wiz-api', 'text/plain', '2026-01-01', 'a b&c=d', '*/*', 'latest']
    const collectRequestParams = texts.map((value, index) => ({ name: `p${index}`, value }))
    await using poller = await openPoller({ collectUrl: api.url, collectRequestParams })
    await poller.run()
    expect(Object.values(api.requests[0].query)).toEqual(texts)
  })
})

test.each([
  [{ collectUrl: 'example.com/logs' }, 'https://'],
  [{ collectUrl: '`https://x/${' }, 'collectUrl'],
  [{ collectRequestHeaders: [{ name: 'a', value: 'secrets.tokn' }] }, '"secrets" has no "tokn"'],
  [{ authentication: 'oauth' }, '"loginUrl" is required'],
  [{ pagination: { type: 'response_body' } }, 'needs an "attribute"'],
  [{ schedule: { run: { earliest: '-5 parsecs' } } }, 'Invalid time'],
  [{ schedule: { cronSchedule: 'often' } }, 'not a cron schedule'],
])('a wrong config is refused: %j', async (source, cause) => {
  await expect(openPoller({ collectUrl: 'http://127.0.0.1', ...source })).rejects.toThrow(cause)
})

test.each([
  ['now', 'UTC', '2026-03-31T10:17:42Z'],
  ['-6m@m', 'UTC', '2026-03-31T10:11:00Z'],
  ['-90', 'UTC', '2026-03-31T10:16:12Z'],
  ['+128m@h', 'UTC', '2026-03-31T12:00:00Z'],
  ['@h', 'Asia/Kolkata', '2026-03-31T09:30:00Z'],
  ['-3d@d+8h', 'Europe/Berlin', '2026-03-28T07:00:00Z'],
  ['@w', 'UTC', '2026-03-29T00:00:00Z'],
  ['@w3', 'UTC', '2026-03-25T00:00:00Z'],
  ['-1mon@d', 'UTC', '2026-02-28T00:00:00Z'],
  ['@q', 'UTC', '2026-01-01T00:00:00Z'],
  ['-1h30m', 'UTC', '2026-03-31T08:47:42Z'],
  ['now - 1.5 hours', 'UTC', '2026-03-31T08:47:42Z'],
  ['1767225600000', 'UTC', '2026-01-01T00:00:00Z'],
  ['1767225600', 'UTC', '2026-01-01T00:00:00Z'],
  ['2026-01-01T01:00', 'Europe/Berlin', '2026-01-01T00:00:00Z'],
])('the time %s in %s', (text, zone, expected) => {
  expect(compileTimeModifier(text, timeZone(zone))(Date.parse('2026-03-31T10:17:42Z'))).toBe(
    Date.parse(expected),
  )
})
