import { describe, expect, test } from 'bun:test'
import { join } from 'node:path'
import { sumReports } from '../../src/console/admin/report.ts'
import { prebuiltConsole } from '../../src/console/build.ts'
import { EVENT, folderWith, hecSource, ROOT, runCli, TOKEN } from '../support/collector.ts'
import { waitFor } from '../support/sink.ts'
import { ADMIN_TOKEN, admin, EDIT_TOKEN, editable, linesOf, startAdmin } from './support.ts'

const DATA_PATHS = [
  'metrics',
  'api/status',
  'api/config',
  'api/config/files',
  'api/history',
  'api/files/file-1',
  'api/tail',
  'api/index',
  'api/dead-letters',
]

describe.each(['bun', 'deno'])('on %s', (runtime) => {
  test('metrics count by source, rule, route, function and destination; the page is built', async () => {
    await using collector = await startAdmin(
      {
        sources: [hecSource({ breakerRulesets: ['app'] })],
        rulesets: [{ id: 'app', rules: [{ name: 'say "hi"' }] }],
        pipelines: [{ id: 'tag', conf: { functions: [{ id: 'eval' }] } }],
        routes: [{ id: 'all', pipeline: 'tag', output: 'out' }],
      },
      { runtime },
    )
    await collector.post('/services/collector/raw?sourcetype=from-sender', 'one\ntwo')
    const metrics = await waitFor(async () => {
      const text = await (await collector.ask('/metrics')).text()
      return text.includes('breakwater_delivered_events_total{destination="out"} 2') && text
    })
    expect(metrics.split('\n')).toEqual(
      expect.arrayContaining([
        '# TYPE breakwater_source_events_total counter',
        '# TYPE breakwater_destination_healthy gauge',
        'breakwater_source_events_total{source="in"} 2',
        'breakwater_breaker_events_total{rule="app:say \\"hi\\""} 2',
        'breakwater_route_events_total{route="all"} 2',
        'breakwater_function_events_total{place="tag/1:eval"} 2',
      ]),
    )
    expect(metrics).not.toContain('from-sender')

    const page = await fetch(collector.adminUrl())
    expect(await page.text()).toContain('<title>Breakwater</title>')
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'/)
    expect(page.headers.get('content-security-policy')).not.toContain('unsafe')
  })
})

test('all data needs the admin token, and a HEC token will not do', async () => {
  await using collector = await startAdmin()
  expect(collector.stderr).toContain('"The console is open","host":"127.0.0.1"')
  for (const path of DATA_PATHS) {
    expect((await fetch(`${collector.adminUrl()}/${path}`)).status).toBe(401)
    for (const token of [TOKEN, ADMIN_TOKEN.slice(0, -1), ADMIN_TOKEN.repeat(2)]) {
      expect((await collector.ask(`/${path}`, { token })).status).toBe(401)
    }
  }
  const replay = await collector.ask('/api/dead-letters/out/replay', {
    method: 'POST',
    token: TOKEN,
  })
  expect(replay.status).toBe(401)
})

test('the token and the port follow reloads', async () => {
  await using collector = await startAdmin()
  const rest = {
    sources: [hecSource()],
    destinations: [collector.sink.destination()],
    defaultOutput: 'out',
  }
  const statusWith = async (token) => (await collector.ask('/metrics', { token })).status
  const tail = linesOf(await collector.ask('/api/tail'))
  await tail.next()

  expect(await collector.reload({ ...rest, admin: { ...admin, token: 'second' } })).toBe(true)
  expect([await statusWith(ADMIN_TOKEN), await statusWith('second')]).toEqual([401, 200])
  await collector.post(EVENT, '{"event":"after"}')
  expect(await Array.fromAsync(tail)).toEqual([])

  expect(await collector.reload({ ...rest, admin: { ...admin, token: TOKEN } })).toBe(false)
  expect([await statusWith(TOKEN), await statusWith('second')]).toEqual([401, 200])

  expect(await collector.reload(rest)).toBe(true)
  expect(await statusWith('second').catch(() => 'closed')).not.toBe(200)
})

test('check refuses an admin token that a source takes too', async () => {
  const config = {
    admin: { token: { env: 'ADMIN' } },
    sources: [hecSource()],
    defaultOutput: 'devnull',
  }
  using folder = folderWith({ 'config.json': config })
  const check = (ADMIN) =>
    runCli(['check', '-c', 'config.json'], { cwd: folder.path, env: { ADMIN } })
  const { code, stderr } = await check(TOKEN)
  expect(code).toBe(1)
  expect(stderr).toMatch(/config\.json:\d+.*sources\[0\].*also the admin token/)
  expect(stderr).not.toContain(TOKEN)
  expect((await check('another')).code).toBe(0)
})

test("the page's config holds no secret, and its lookups can be fetched", async () => {
  using table = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => new Response('ip\n10.0.0.1\n'),
  })
  const vars = [{ id: 'salt', type: 'encryptedString', value: 'SECRET-var' }]
  await using collector = await startAdmin(
    {
      vars,
      packs: [{ id: 'pack', vars }],
      pipelines: [
        {
          id: 'old',
          conf: { functions: [{ id: 'redis', disabled: true, conf: { password: 'SECRET' } }] },
        },
      ],
      lookups: [
        { id: 'bad.csv', url: `${table.url}?key=SECRET-url`, headers: { key: 'SECRET-header' } },
      ],
      streams: [
        {
          stream: 'with',
          fields: {},
          children: [{ module: './SECRET.ts', options: { key: 'SECRET-option' } }],
        },
      ],
      destinations: [
        {
          id: 'out',
          type: 'splunk_hec',
          url: `http://user:SECRET@${table.url.host}/SECRET`,
          token: 'SECRET',
          headers: { key: 'SECRET' },
        },
      ],
    },
    { files: { 'SECRET.ts': 'export default () => () => {}' } },
  )
  const text = await (await collector.ask('/api/config')).text()
  for (const secret of ['SECRET', TOKEN, ADMIN_TOKEN]) expect(text).not.toContain(secret)
  const { config, files } = JSON.parse(text)
  expect(files).toEqual([config.lookups[0].file])
  expect(await (await collector.ask(`/api/files/${files[0]}`)).text()).toBe('ip\n10.0.0.1\n')
  expect((await collector.ask('/api/files/breakwater.json')).status).toBe(404)
})

test('the tail filters by query, keeps numbers exact, and counts what it leaves out', async () => {
  await using collector = await startAdmin()
  const tail = linesOf(await collector.ask('/api/tail?query=level=error'))
  await tail.next()
  const wanted = '{"event":{"level":"error","id":9007199254740993}}'
  await collector.post(EVENT, `{"event":{"level":"info"}}${wanted.repeat(80)}`)
  const { events, skipped } = (await tail.next()).value
  expect([events.length, skipped]).toEqual([50, 30])
  expect(events[0].destination).toBe('out')
  expect(events[0].json).toContain('"id":9007199254740993')
  expect(await collector.sink.received(81)).toHaveLength(81)
})

test("the tail shows a sender's fields whatever their names", async () => {
  await using collector = await startAdmin()
  const tail = linesOf(await collector.ask('/api/tail'))
  await tail.next()
  await collector.post(EVENT, '{"event":"a","host":"web","fields":{"__user":"ann","host":"db"}}')
  const { value } = await waitFor(async () => {
    const next = await tail.next()
    return next.value.events.length > 0 && next
  })
  const shown = JSON.parse(value.events[0].json)
  expect([shown.__user, shown.host, shown['fields.host']]).toEqual(['ann', 'web', 'db'])
})

test('a wrong request is told why', async () => {
  await using collector = await startAdmin()
  const answers = {
    '/api/tail?query=(a': [400, /./],
    '/api/tail?query=process.exit(1) || x => 1': [400, /./],
    '/api/tail?destination=otu': [404, /did you mean "out"/],
    '/api/index?query=host =': [400, /column/],
    '/api/dead-letters?limit=0': [400, /from 1 to 1000/],
    '/api/index?limit=many': [400, /from 1 to 1000/],
  }
  for (const [path, [status, message]] of Object.entries(answers)) {
    const response = await collector.ask(path)
    expect([path, response.status]).toEqual([path, status])
    expect((await response.json()).error).toMatch(message)
  }
})

test('the reports of several processes add up', () => {
  const reportOf = (count, healthy, oldest, problem) => ({
    series: [
      { metric: { name: 'source_events_total' }, labels: { source: 'in' }, value: count },
      { metric: { name: 'destination_healthy' }, labels: { destination: 'out' }, value: healthy },
      { metric: { name: 'queue_age_seconds' }, labels: {}, value: count },
    ],
    destinations: [
      { id: 'out', events: count, bytes: 10, oldest, full: false, concurrency: 1, problem },
    ],
    lanes: [{ name: 'hec.out', events: count, bytes: 10, oldest }],
  })
  const problem = { kind: 'busy', message: 'Busy' }
  const sum = sumReports([reportOf(1, 1), reportOf(2, 0, 500, problem), reportOf(4, 1, 900)])
  expect(sum.series.map(({ value }) => value)).toEqual([7, 0, 4])
  expect(sum.destinations).toMatchObject([{ events: 7, bytes: 30, oldest: 500, problem }])
  expect(sum.lanes).toMatchObject([{ events: 7, oldest: 500 }])
})

test('a bundle can hold the built console', async () => {
  using folder = folderWith()
  const { outputs } = await Bun.build({
    entrypoints: [join(ROOT, 'src/console/admin/page.ts')],
    outdir: folder.path,
    target: 'node',
    plugins: [await prebuiltConsole()],
  })
  const { pageApp } = await import(outputs[0].path)
  expect(await (await pageApp().request('/page.js')).text()).toContain('Admin token')
})

test('only the edit token reads events that were held back before their masks', async () => {
  const functions = [{ id: 'dead_letter', conf: { reason: 'Not masked yet' } }, { id: 'redact' }]
  await using collector = await startAdmin({
    admin: editable,
    pipelines: [{ id: 'p', conf: { functions } }],
    routes: [{ pipeline: 'p', output: 'out' }],
  })
  await collector.post(EVENT, '{"event":"pwd=hunter22"}')
  const firstFor = async (token) =>
    (await (await collector.ask('/api/dead-letters', { token })).json())[0]
  const letter = await waitFor(() => firstFor(EDIT_TOKEN))
  expect(letter).toMatchObject({ reason: 'Not masked yet', replayable: false })
  expect(JSON.parse(letter.record).event).toBe('pwd=hunter22')
  expect(await firstFor(ADMIN_TOKEN)).toEqual({ ...letter, record: '{}', withheld: true })

  const metrics = await (await collector.ask('/metrics')).text()
  expect(metrics).toMatch(/dead_letters_total\{.*\} 1$/m)
  expect(metrics).not.toMatch(/errors_total\{.*\} [1-9]/)
  expect(collector.stderr).not.toContain('threw')
})

const masking = { pipelines: [{ id: 'p', conf: { functions: [{ id: 'redact' }] } }] }
const maskingRoute = { ...masking, routes: [{ pipeline: 'p', output: 'out' }] }

test.each([
  ['a route masks', { admin: editable, ...maskingRoute }, 403],
  [
    'a destination masks',
    { admin: editable, ...masking, destinations: [{ id: 'out', type: 'devnull', pipeline: 'p' }] },
    403,
  ],
  [
    'the source masks',
    { admin: editable, ...masking, sources: [hecSource({ pipeline: 'p' })] },
    200,
  ],
  [
    'a route passes all',
    { admin: editable, routes: [{ pipeline: 'passthru', output: 'out' }] },
    200,
  ],
  ['there is no edit token', maskingRoute, 200],
])('the index answers the token for looking as it should where %s', async (_, config, status) => {
  await using collector = await startAdmin({ streams: [{ stream: 'index' }], ...config })
  expect((await collector.ask('/api/index')).status).toBe(status)
  if (status === 403)
    expect((await collector.ask('/api/index', { token: EDIT_TOKEN })).ok).toBe(true)
})

test.each([
  ['masks', [{ id: 'chain', conf: { processor: 'p' } }], undefined, 400],
  ['removes a field', [{ id: 'eval', conf: { remove: ['note'] } }], undefined, 400],
  ['runs code', [{ id: 'code', conf: { code: 'delete __e.note' } }], undefined, 400],
  ['has an empty pipeline', [], 'pwd=hunter2', 200],
])(
  'a lone token reads the index as it should where a route %s',
  async (_, functions, note, status) => {
    await using collector = await startAdmin({
      streams: [{ stream: 'index' }],
      pipelines: [...masking.pipelines, { id: 'first', conf: { functions } }],
      routes: [{ pipeline: 'first', output: 'out' }],
    })
    await collector.post(EVENT, '{"event":{"service":"db","metric":5,"note":"pwd=hunter2"}}')
    const ask = (query) => collector.ask(`/api/index?${new URLSearchParams({ query })}`)
    const found = async () => (await (await ask('metric > 4')).json()).events
    await waitFor(async () => (await found()).length > 0)
    const [json] = await found()
    expect(JSON.parse(json)).toMatchObject({ service: 'db', metric: 5 })
    expect([JSON.parse(json).note, json.includes('hunter2')]).toEqual([note, note !== undefined])
    expect((await ask('note =~ "pwd=h%"')).status).toBe(status)
  },
)
