import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import { createHmac } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import { Client, HttpConnection } from '@elastic/elasticsearch'
import * as fc from 'fast-check'
import { Arrival } from '../../../src/event/metadata.ts'
import { encodeRecords } from '../../../src/event/record-writer.ts'
import { decoding } from '../../../src/sources/decoding.ts'
import { BulkReader } from '../../../src/sources/elastic/bulk-reader.ts'
import { Refusal } from '../../../src/sources/replies.ts'
import { folderWith, relayTo, runCli, startCollector, startRelay } from '../../support/collector.ts'
import { startHecSink, waitFor } from '../../support/sink.ts'
import { startWorker } from '../../support/worker.ts'
import { authTokens, bearer, damaged, inPieces, logsOf, SECRET, text } from './support.ts'

const KEY = Buffer.from('the key of the hook')
const files = { hook: 'hook-secret\n' }
const hook = (scheme, secret, more) => ({
  id: scheme,
  type: 'http',
  paths: [`/${scheme}`],
  signature: { scheme, secret },
  ...more,
})
const sources = [
  { id: 'otel', type: 'open_telemetry', authTokens },
  { id: 'aws', type: 'firehose', authTokens },
  {
    id: 'es',
    type: 'elastic',
    authTokens: [
      ...authTokens,
      { token: 'narrow', indexes: ['app-*'] },
      { token: 'fixed', index: 'main' },
    ],
  },
  hook('github', { file: 'hook' }, { headerFields: ['X-GitHub-Event'] }),
  hook('slack', 'slack-secret'),
  hook('standard', `whsec_${KEY.toString('base64')}`),
  { id: 'okta', type: 'http', paths: ['/okta'], authTokens },
]

const hmac = (key, data, form = 'hex') => createHmac('sha256', key).update(data).digest(form)
const github = (body, secret = 'hook-secret') => ({
  'x-hub-signature-256': `sha256=${hmac(secret, body)}`,
})
const seconds = (age = 0) => `${Math.floor(Date.now() / 1000) - age}`
const slack = (body, time = seconds()) => ({
  'x-slack-request-timestamp': time,
  'x-slack-signature': `v0=${hmac('slack-secret', `v0:${time}:${body}`)}`,
})
const standard = (body, time = seconds()) => ({
  'webhook-id': 'msg_1',
  'webhook-timestamp': time,
  'webhook-signature': `v1,b2xk v1,${hmac(KEY, `msg_1.${time}.${body}`, 'base64')}`,
})

const firehose = (...records) =>
  JSON.stringify({
    requestId: 'r-1',
    timestamp: 1,
    records: records.map((data) => ({ data: Buffer.from(data).toString('base64') })),
  })
const cloudWatch = (messageType, message) =>
  gzipSync(
    JSON.stringify({
      messageType,
      owner: '123',
      logGroup: '/aws/app',
      logStream: 's',
      logEvents: [
        {
          id: '31953106606966983378809025079804211143289615424298221568',
          timestamp: 1700000000123,
          message,
        },
      ],
    }),
  )
const FIREHOSE = firehose(
  'one\ntwo',
  'three',
  cloudWatch('CONTROL_MESSAGE', 'probe'),
  cloudWatch('DATA_MESSAGE', 'a\nb é'),
)

const BULK = [
  '{"create":{"_index":"app-1","_id":"7"}}',
  '{"@timestamp":"2023-11-14T22:13:20.123456789Z","host":{"name":"é"},"n":9007199254740993}\r',
  '',
  '{"index":{}}',
  '{"open":',
  '{"delete":{"_id":"7"}}',
  '{"update":{"_id":"7"}}',
  '{"doc":{}}',
  '{"index":{"_index":"audit"}}',
  '{"n":2}',
  '{"index":{}}',
  '{"n":3,"index":"audit"}',
].join('\n')

describe.each(['bun', 'deno', 'worker'])('on %s', (runtime) => {
  let sink: ReturnType<typeof startHecSink>
  let server: Awaited<ReturnType<typeof startCollector | typeof startWorker>>
  beforeAll(async () => {
    sink = startHecSink()
    const config = relayTo(sink, { sources, queue: { type: 'direct' } })
    server = await (runtime === 'worker'
      ? startWorker(config, { files })
      : startCollector(config, { files, runtime }))
  })
  afterAll(async () => {
    await server[Symbol.asyncDispose]()
    sink[Symbol.dispose]()
  })

  /** With no queue, the events are at the sink when the reply comes. */
  async function send(path, body, headers, method = 'POST') {
    const response = await fetch(server.url + path, { method, body, headers, keepalive: false })
    return { status: response.status, reply: await response.json(), events: sink.events.splice(0) }
  }

  test('OTLP arrives', async () => {
    const body = JSON.stringify(logsOf([{ body: text('hello') }]))
    expect(
      await send('/v1/logs', body, { ...bearer, 'content-type': 'application/json' }),
    ).toMatchObject({ status: 200, events: [{ event: 'hello' }] })
  })

  test('Firehose records are broken one by one, and CloudWatch Logs are unpacked', async () => {
    const { status, reply, events } = await send('/firehose', gzipSync(FIREHOSE), {
      'x-amz-firehose-access-key': SECRET,
      'x-amz-firehose-common-attributes': '{"commonAttributes":{"env":"prod","index":"audit"}}',
      'content-encoding': 'gzip',
    })
    expect([status, reply]).toEqual([200, { requestId: 'r-1', timestamp: expect.any(Number) }])
    expect(events.map(({ event, index, fields }) => [event, index, fields.env])).toEqual(
      ['one', 'two', 'three', 'a\nb é'].map((event) => [event, undefined, 'prod']),
    )
    expect(events[3]).toMatchObject({
      time: 1700000000.123,
      source: '/aws/app',
      fields: {
        owner: '123',
        logStream: 's',
        id: '31953106606966983378809025079804211143289615424298221568',
      },
    })
    const headers = { ...bearer, 'x-amz-firehose-request-id': 'r-2' }
    const failure = { reply: { requestId: 'r-2', errorMessage: expect.any(String) }, events: [] }
    expect(
      await send('/firehose', FIREHOSE, { ...headers, 'x-amz-firehose-access-key': 'no' }),
    ).toMatchObject({ status: 401, ...failure })
    expect(
      await send('/firehose', firehose('fine', gzipSync(Buffer.alloc(40e6))), headers),
    ).toMatchObject({ status: 400, ...failure })
    const packedTwice = firehose(gzipSync(gzipSync('text')))
    expect(await send('/firehose', packedTwice, headers)).toMatchObject({ status: 400, ...failure })
    const wide = firehose(Buffer.from('\ufeffé', 'utf16le'))
    expect((await send('/firehose', wide, headers)).events).toMatchObject([{ event: 'é' }])
  })

  test('_bulk gives a result for each item, and keeps a token to its indexes', async () => {
    const authorization = `ApiKey ${btoa('id:narrow')}`
    const { reply, events } = await send('/app-2/_bulk', BULK, { authorization })
    expect(reply.errors).toBe(true)
    expect(
      reply.items.flatMap(Object.entries).map(([name, { status }]) => `${name} ${status}`),
    ).toEqual(['create 201', 'index 400', 'delete 400', 'update 400', 'index 403', 'index 201'])
    expect(events).toMatchObject([
      { time: 1700000000.123, host: 'é', index: 'app-1', fields: { document_id: '7' } },
      { index: 'app-2', event: { n: 3 } },
    ])
    expect(sink.text).toContain('"n":9007199254740993')
    const fixed = await send('/_bulk', BULK, { authorization: `Basic ${btoa('beats:fixed')}` })
    expect(fixed.events.map(({ index }) => index)).toEqual(['main', 'main', 'main'])
    expect(await send('/_bulk', `{"index":{}}\n{}\n{"other":{}}\n{}\n`, bearer)).toMatchObject({
      status: 400,
      events: [],
    })
    expect((await send('/_bulk', BULK, {})).status).toBe(401)
    expect((await send('/_license', undefined, bearer, 'GET')).reply.license.status).toBe('active')
    for (const path of ['/_ilm/policy/beats', '/_index_template/beats', '/_nodes', '/_xpack']) {
      expect((await send(path, undefined, bearer, 'GET')).status).toBe(200)
    }
  })

  test("_bulk reads Vector's timestamp and Logstash's hostname", async () => {
    const body = '{"index":{}}\n{"timestamp":"2023-11-14T22:13:20Z","host":{"hostname":"web"}}\n'
    const { events } = await send('/_bulk', body, bearer)
    expect(events).toMatchObject([{ time: 1700000000, host: 'web' }])
  })

  test('_doc and _create take one document, of any number of lines', async () => {
    const narrow = { authorization: 'Bearer narrow' }
    expect(await send('/app-1/_doc', '{\n  "n": 1\n}\n', narrow)).toMatchObject({
      status: 201,
      reply: { _index: 'app-1', result: 'created' },
      events: [{ index: 'app-1', event: { n: 1 } }],
    })
    expect(await send('/app-1/_create/7', '{"n":2}', narrow, 'PUT')).toMatchObject({
      reply: { _id: '7' },
      events: [{ fields: { document_id: '7' } }],
    })
    expect(await send('/other/_doc', '{}', narrow)).toMatchObject({ status: 403, events: [] })
    expect(await send('/app-1/_doc', '{}\n{}', narrow)).toMatchObject({ status: 400, events: [] })
    const typed = await send('/app-1/_doc/_bulk', '{"index":{}}\n{"n":3}\n', narrow)
    expect(typed.events).toMatchObject([{ event: { n: 3 } }])
  })

  test('every index exists, a type in the path is ignored, and other paths stay unknown', async () => {
    const statusOf = async (path, method, headers = bearer) =>
      (await fetch(server.url + path, { method, headers })).status
    expect(await statusOf('/ecs-logstash', 'HEAD')).toBe(200)
    expect(await statusOf('/ecs-logstash', 'HEAD', {})).toBe(401)
    expect(await statusOf('/otka', 'PUT')).toBe(404)
    expect(
      (await send('/app/logevent/_bulk', '{"index":{}}\n{"a":1}\n', bearer)).events,
    ).toMatchObject([{ index: 'app' }])
  })

  test("Elastic's client connects and sends", async () => {
    const client = new Client({
      node: server.url,
      auth: { username: 'u', password: SECRET },
      Connection: HttpConnection,
      compression: runtime !== 'worker',
    })
    expect((await client.info()).version.number).toBe('8.19.0')
    expect(await client.ping()).toBe(true)
    const datasource = Array.from({ length: 300 }, (_, n) => ({ n }))
    const result = await client.helpers.bulk({
      datasource,
      onDocument: () => ({ create: { _index: 'logs' } }),
    })
    await client.close()
    expect(result).toMatchObject({ successful: 300, failed: 0 })
    expect(sink.events.splice(0).map(({ event }) => event)).toEqual(datasource)
  })

  test('only a body that is rightly signed gives an event', async () => {
    const body = '{\n  "action": "opened é"\n}'
    const event = { action: 'opened é' }
    for (const [path, sign] of Object.entries({
      '/github': github,
      '/slack': slack,
      '/standard': standard,
    })) {
      expect(await send(path, body, sign(body))).toMatchObject({ status: 200, events: [{ event }] })
      for (const headers of [{}, bearer, sign(`${body} `)]) {
        expect(await send(path, body, headers)).toMatchObject({ status: 401, events: [] })
      }
    }
    expect((await send('/slack', body, slack(body, seconds(400)))).status).toBe(401)
    expect((await send('/standard', body, standard(body, seconds(-400)))).status).toBe(401)

    const form = gzipSync(`payload=${encodeURIComponent(body)}`)
    const { events } = await send('/github?index=audit', form, {
      ...github(form),
      'x-github-event': 'issues',
      'content-encoding': 'gzip',
      'content-type': 'application/x-www-form-urlencoded',
    })
    expect(events).toMatchObject([{ event, fields: { 'x-github-event': 'issues' } }])
    expect(events[0].index).toBeUndefined()
  })

  test('Slack and Okta can verify the endpoint', async () => {
    const body = '{"type":"url_verification","challenge":"c"}'
    expect(await send('/slack', body, slack(body))).toEqual({
      status: 200,
      reply: { challenge: 'c' },
      events: [],
    })
    const challenge = { 'x-okta-verification-challenge': 'c' }
    expect(
      (await send('/okta', undefined, { ...challenge, authorization: SECRET }, 'GET')).reply,
    ).toEqual({ verification: 'c' })
    expect((await send('/okta', undefined, challenge, 'GET')).status).toBe(401)
  })

  test.each([0, 2, '\t'])('JSON gives the same events with the indent %j', async (indent) => {
    const alert = { title: 'down', tags: { team: 'db' } }
    const valuesOf = async (value) =>
      (await send('/okta', JSON.stringify(value, null, indent), bearer)).events.map(({ event }) =>
        typeof event === 'string' ? JSON.parse(event) : event,
      )
    for (const batch of [[], [alert], [{}, alert], Array(2000).fill(alert)])
      expect(await valuesOf(batch)).toEqual(batch)
    for (const whole of [alert, ['a', 'b'], [1, 2], [[alert], [alert]]])
      expect(await valuesOf(whole)).toEqual([whole])
  })

  test.each(['{\n}\n"a"', '["a",1]\n["b",2]', '[INFO] up\n[12] down', '[{main}] up\n[]'])(
    '%j is broken at its lines',
    async (body) => {
      const { events } = await send('/okta', body, bearer)
      expect(events.map(({ event }) => event)).toEqual(body.split('\n'))
    },
  )

  test('what cannot be made safe gets 503', async () => {
    sink.answer = () => new Response(null, { status: 503 })
    const replies = await Promise.all([
      send('/firehose', FIREHOSE, bearer),
      send('/_bulk', BULK, bearer),
      send('/github', 'x', github('x')),
    ])
    expect(replies.map(({ status }) => status)).toEqual([503, 503, 503])
  })
})

test('without detectJson, an array is a line', async () => {
  const source = { id: 'in', type: 'http', paths: ['/in'], anonymous: true, detectJson: false }
  await using relay = await startRelay({ sources: [source] })
  await fetch(`${relay.url}/in`, { method: 'POST', body: '[{"a":1},{"a":2}]' })
  await relay.stop()
  expect(relay.sink.events.map(({ event }) => event)).toEqual(['[{"a":1},{"a":2}]'])
})

test("a secret's file is read again by a reload", async () => {
  await using relay = await startRelay({ sources }, { files })
  relay.folder.write('hook', 'rotated')
  expect(await relay.reload()).toBe(true)
  expect((await relay.post('/github', 'x', github('x'))).status).toBe(401)
  expect((await relay.post('/github', 'x', github('x', 'rotated'))).status).toBe(200)
  relay.folder.write('hook', '\n')
  expect(await relay.reload()).toBe(false)
})

test('a header that holds credentials cannot be made a field', async () => {
  using folder = folderWith({
    'breakwater.json': { sources: [hook('github', 's', { headerFields: ['Authorization'] })] },
  })
  const { code, stderr } = await runCli(['check', '-c', 'breakwater.json'], { cwd: folder.path })
  expect([code, stderr]).toEqual([1, expect.stringContaining('holds credentials')])
})

function readBulk(bytes, sizes) {
  const reader = new BulkReader({ arrival: new Arrival(), maxBytes: 100, now: 0 })
  const framer = decoding(reader, undefined, { value: 0 })
  const events = []
  try {
    let at = 0
    for (const size of [...sizes, bytes.length]) {
      events.push(...framer.push(bytes.subarray(at, at + size)))
      at += size
    }
    events.push(...framer.end())
  } catch (error) {
    if (error instanceof Refusal) return error.message
    throw error
  }
  return [Buffer.from(encodeRecords(events).bytes).toString(), reader.items]
}

const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { size: 'medium' })
const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constant(10))), { maxLength: 3 })

test('a _bulk body gives the same events and results in any chunks, also when it is damaged', async () => {
  const body = Buffer.from(`{"index":{}}\n{"long":"${'x'.repeat(200)}"}\n${BULK}`)
  expect(readBulk(body, [])[1]).toHaveLength(7)
  const property = fc.property(sizes, edits, (sizes, edits) => {
    expect(readBulk(damaged(body, edits), sizes)).toEqual(readBulk(damaged(body, edits), []))
  })
  await fc.assert(property, { seed: 5, numRuns: 2000 })
})

test('Firehose and signed bodies come in any chunks, and damage costs only its request', async () => {
  await using relay = await startRelay({ sources }, { files })
  const body = Buffer.from(FIREHOSE)
  for (const cuts of await fc.sample(sizes, { seed: 6, numRuns: 10 })) {
    await relay.post('/firehose', inPieces(body, cuts), bearer)
    await relay.post(
      '/github',
      inPieces(
        Buffer.from('signed é'),
        cuts.map((size) => 1 + (size % 4)),
      ),
      github('signed é'),
    )
    await relay.sink.received(5)
    expect(relay.sink.events.splice(0).map(({ event }) => event)).toEqual([
      'one',
      'two',
      'three',
      'a\nb é',
      'signed é',
    ])
  }
  const sent = (await fc.sample(edits, { seed: 7, numRuns: 300 })).map((each) =>
    relay.post('/firehose', damaged(body, each), bearer),
  )
  expect([...new Set((await Promise.all(sent)).map(({ status }) => status))].sort()).toEqual([
    200, 400,
  ])
  await relay.post('/firehose', firehose('last'), bearer)
  await waitFor(() => relay.sink.events.at(-1)?.event === 'last')
})
