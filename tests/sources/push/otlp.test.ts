import { describe, expect, test } from 'bun:test'
import { once } from 'node:events'
import http2 from 'node:http2'
import { gunzipSync, gzipSync } from 'node:zlib'
import { OTLPLogExporter as GrpcExporter } from '@opentelemetry/exporter-logs-otlp-grpc'
import { OTLPLogExporter as JsonExporter } from '@opentelemetry/exporter-logs-otlp-http'
import { OTLPLogExporter as ProtobufExporter } from '@opentelemetry/exporter-logs-otlp-proto'
import { LoggerProvider, SimpleLogRecordProcessor } from '@opentelemetry/sdk-logs'
import * as fc from 'fast-check'
import { encodeText } from '../../../src/core/bytes.ts'
import { writeJsonMessage } from '../../../src/formats/otlp/json.ts'
import { createWriter, decodeMessage } from '../../../src/formats/otlp/protobuf.ts'
import { relayTo, startCollector, startRelay } from '../../support/collector.ts'
import { freePort, makeCertificate } from '../../support/network.ts'
import { eventually, waitFor } from '../../support/sink.ts'
import { sendTcp, startSources } from '../sockets/support.ts'
import { authTokens, bearer, damaged, logsOf, pairs, SECRET, text } from './support.ts'

const EXPORT = '/opentelemetry.proto.collector.logs.v1.LogsService/Export'
const JSON_TYPE = { ...bearer, 'content-type': 'application/json' }
const PROTOBUF_TYPE = { ...bearer, 'content-type': 'application/x-protobuf' }

const sourceWith = (more = {}) => ({ id: 'otel', type: 'open_telemetry', authTokens, ...more })
const protobufOf = (logs) =>
  writeJsonMessage(
    createWriter(),
    'ExportLogsServiceRequest',
    encodeText(JSON.stringify(logs)),
  ).finish()
const line = (body) => logsOf([{ timeUnixNano: '1700000000000000001', body: text(body) }])

function framed(message, isCompressed = 0) {
  const frame = Buffer.concat([Buffer.of(isCompressed, 0, 0, 0, 0), message])
  frame.writeUInt32BE(message.length, 1)
  return frame
}

function openCall(session, headers = bearer) {
  const stream = session.request({
    ':method': 'POST',
    ':path': EXPORT,
    'content-type': 'application/grpc',
    ...headers,
  })
  const status = new Promise((resolve, reject) => {
    const read = (given) => 'grpc-status' in given && resolve(Number(given['grpc-status']))
    stream.on('response', read).on('trailers', read).on('error', reject).resume()
  })
  return { stream, status }
}

function call(session, frame, headers) {
  const { stream, status } = openCall(session, headers)
  stream.end(frame)
  return status
}

function connect(port, scheme = 'http', options = {}) {
  const session = http2.connect(`${scheme}://127.0.0.1:${port}`, options).on('error', () => {})
  return Object.assign(session, { [Symbol.dispose]: () => session.destroy() })
}

const WHOLE = {
  resourceLogs: [
    {
      resource: {
        attributes: pairs({
          'service.name': text('café'),
          'host.name': text('web-1'),
          pid: { intValue: '7' },
        }),
        droppedAttributesCount: 1,
      },
      schemaUrl: 'https://example.com/r',
      scopeLogs: [
        {
          scope: {
            name: 'app',
            version: '1.2',
            attributes: pairs({ a: { boolValue: true } }),
            droppedAttributesCount: 2,
          },
          schemaUrl: 'https://example.com/s',
          logRecords: [
            {
              timeUnixNano: '1700000000123456789',
              observedTimeUnixNano: '1700000001999999999',
              severityNumber: 10,
              severityText: 'Information',
              traceId: '5b8efff798038103d269b633813fc60c',
              spanId: 'eee19b7ec3c1b174',
              flags: 1,
              eventName: 'login',
              droppedAttributesCount: 3,
              body: text('a "line"\n\\ \u0001 ✓'),
              attributes: pairs({
                big: { intValue: '-9223372036854775808' },
                whole: { doubleValue: 5 },
                nan: { doubleValue: 'NaN' },
                bytes: { bytesValue: 'AP8=' },
                none: {},
                trace_id: text('own'),
                'resource.kind': text('own'),
                list: { arrayValue: { values: [text('x'), { intValue: '1' }] } },
                map: { kvlistValue: { values: pairs({ deep: { doubleValue: 1.5 } }) } },
              }),
            },
            ...[
              {
                kvlistValue: {
                  values: pairs({ host: text('h'), n: { intValue: '9007199254740993' } }),
                },
              },
              { arrayValue: { values: [text('é')] } },
              { intValue: '5' },
              { bytesValue: 'AP8=' },
              text(''),
              text(' \n'),
              undefined,
            ].map((body) => ({ observedTimeUnixNano: '1700000002000000001', body })),
          ],
        },
      ],
    },
  ],
}

/** Without what protobuf doesn't tell apart. */
const canonical = (protobuf) => decodeMessage('ExportLogsServiceRequest', Buffer.from(protobuf))

test.each(['json', 'protobuf'])(
  'a record leaves the otlp destination as it came, in %s',
  async (encoding) => {
    const received = []
    using backEnd = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      async fetch(request) {
        const body = gunzipSync(await request.bytes())
        received.push(canonical(encoding === 'json' ? protobufOf(JSON.parse(body)) : body))
        return Response.json({})
      },
    })
    await using collector = await startCollector({
      sources: [sourceWith()],
      destinations: [{ id: 'out', type: 'otlp', url: backEnd.url.href, encoding }],
      defaultOutput: 'out',
    })
    for (const [body, headers] of [
      [JSON.stringify(WHOLE), JSON_TYPE],
      [protobufOf(WHOLE), PROTOBUF_TYPE],
    ]) {
      expect((await collector.post('/v1/logs', body, headers)).status).toBe(200)
      expect(await waitFor(() => received.pop())).toEqual(canonical(protobufOf(WHOLE)))
    }
  },
)

test('a record becomes an event with all of its parts', async () => {
  await using relay = await startRelay({ sources: [sourceWith()] })
  const response = await relay.post('/v1/logs', JSON.stringify(WHOLE), JSON_TYPE)
  expect(await response.json()).toEqual({})
  const [first, ...rest] = await relay.sink.received(8)
  expect(first).toMatchObject({
    time: 1700000000.123456,
    host: 'web-1',
    event: 'a "line"\n\\ \u0001 ✓',
    fields: {
      'resource.service.name': 'café',
      'otel.scope.name': 'app',
      'otel.time_unix_nano': '1700000000123456789',
      'otel.attribute.trace_id': 'own',
      trace_id: '5b8efff798038103d269b633813fc60c',
      severity_number: 10,
    },
  })
  expect(relay.sink.text).toContain('"big":-9223372036854775808')
  expect(relay.sink.text).toContain('"n":9007199254740993')
  expect(rest.slice(1).map(({ event }) => event)).toEqual([
    '["é"]',
    '5',
    { bytesValue: 'AP8=' },
    '""',
    '" \\n"',
    'null',
  ])
})

test("ids and whole numbers may be spelled as in protobuf's own JSON", async () => {
  await using relay = await startRelay({ sources: [sourceWith()] })
  const post = (members) =>
    relay.post(
      '/v1/logs',
      `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{${members}}]}]}]}`,
      JSON_TYPE,
    )
  expect((await post('"severityNumber":9.5')).status).toBe(400)
  await post('"spanId":"AAECAwQFBv8=","severityNumber":9.0,"timeUnixNano":1.700000000123e+18')
  expect((await relay.sink.received(1))[0].fields).toMatchObject({
    span_id: '00010203040506ff',
    severity_number: 9,
    'otel.time_unix_nano': '1700000000123000000',
  })
})

test('any text, integer and time arrives exactly, and a damaged body costs only its request', async () => {
  await using relay = await startRelay({ sources: [sourceWith()] })
  const arbitrary = fc.tuple(
    fc.string({
      unit: fc.oneof(
        fc.constantFrom('"', '\\', '\n', '\0', '!', '#', ' '),
        fc.string({ unit: 'binary', maxLength: 1 }),
      ),
      size: 'medium',
    }),
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.bigInt(1n, 2n ** 64n - 1n),
  )
  const samples = await fc.sample(arbitrary, { seed: 1, numRuns: 500 })
  const records = samples.map(([string, integer, time]) => ({
    timeUnixNano: `${time}`,
    body: text(`x${string}`),
    attributes: pairs({ n: { intValue: `${integer}` }, [`k${string}`]: text(string) }),
  }))
  await relay.post('/v1/logs', protobufOf(logsOf(records)), PROTOBUF_TYPE)
  const events = await relay.sink.received(samples.length)
  for (const [place, [string, integer, time]] of samples.entries()) {
    expect(events[place].event).toBe(`x${string}`)
    expect(events[place].fields[`k${string}`]).toBe(string)
    expect(relay.sink.text).toContain(`"otel.time_unix_nano":"${time}","n":${integer},`)
  }

  const damage = fc.tuple(
    fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }),
    fc.option(fc.nat(900), { freq: 2 }),
  )
  const statuses = new Set()
  for (const [body, headers] of [
    [Buffer.from(JSON.stringify(WHOLE)), JSON_TYPE],
    [protobufOf(WHOLE), PROTOBUF_TYPE],
  ]) {
    const sent = (await fc.sample(damage, { seed: 2, numRuns: 200 })).map(
      async ([edits, length]) => {
        statuses.add((await relay.post('/v1/logs', damaged(body, edits, length), headers)).status)
      },
    )
    await Promise.all(sent)
  }
  expect([...statuses].sort()).toEqual([200, 400])
  await relay.post('/v1/logs', protobufOf(line('last')), PROTOBUF_TYPE)
  await waitFor(() => relay.sink.events.at(-1).event === 'last')
})

test('refusals are worded as OTLP does, and a resource cannot choose a forbidden index', async () => {
  const tokens = [{ token: SECRET, indexes: ['app'] }]
  await using relay = await startRelay({
    limits: { maxInflatedBytes: 100_000, maxEnvelopeBytes: 100_000 },
    sources: [sourceWith({ authTokens: tokens })],
  })
  const post = (body, headers) => relay.post('/v1/logs', body, { ...JSON_TYPE, ...headers })
  const wrong = await post('{}', { authorization: 'Bearer no' })
  expect([wrong.status, (await wrong.json()).code]).toEqual([401, 16])
  expect((await post('{}', { 'content-type': 'text/plain' })).status).toBe(415)
  expect((await post(gzipSync(Buffer.alloc(1e6)), { 'content-encoding': 'gzip' })).status).toBe(413)
  const repeated = logsOf(Array(1000).fill({}), { large: text('x'.repeat(1000)) })
  expect((await post(JSON.stringify(repeated))).status).toBe(413)
  const large = logsOf([{}, {}], { large: text('x'.repeat(70_000)) })
  expect((await (await post(JSON.stringify(large))).json()).partialSuccess.rejectedLogRecords).toBe(
    '2',
  )
  expect((await post(Buffer.alloc(500_000, Buffer.of(10, 0)), PROTOBUF_TYPE)).status).toBe(400)
  const broken = await post(Buffer.of(10, 99), PROTOBUF_TYPE)
  expect(decodeMessage('Status', await broken.bytes()).code).toBe(3)

  const resourceLogs = ['audit', 'app'].flatMap(
    (index) => logsOf([{ body: text(index) }], { 'com.splunk.index': text(index) }).resourceLogs,
  )
  expect(
    (await (await post(JSON.stringify({ resourceLogs }))).json()).partialSuccess.rejectedLogRecords,
  ).toBe('1')
  expect(await relay.sink.received(1)).toMatchObject([{ event: 'app', index: 'app' }])
})

test("a source's rulesets break the body, and each piece keeps the record's fields", async () => {
  await using relay = await startRelay({
    rulesets: [{ id: 'objects', rules: [{ name: 'json', condition: 'true', type: 'json' }] }],
    sources: [sourceWith({ breakerRulesets: ['objects'] })],
  })
  await relay.post('/v1/logs', JSON.stringify(line('{"a":1}\n{"a":2}')), JSON_TYPE)
  const fields = { 'otel.time_unix_nano': '1700000000000000001' }
  expect(await relay.sink.received(2)).toMatchObject(
    [1, 2].map((a) => ({ time: 1700000000, event: { a }, fields })),
  )
})

test.each([
  [{ tls: { cert: 'cert', key: 'key', ca: 'cert' } }, 404],
  [{ tls: { cert: 'cert', key: 'key', ca: 'cert' }, http: true }, 200],
  [{ http: false }, 404],
])('HTTP is no way round the guards of gRPC: %j', async (more, status) => {
  await using relay = await startRelay(
    { sources: [sourceWith({ grpcPort: freePort(), ...more })] },
    { files: makeCertificate('grpc') },
  )
  expect((await relay.post('/v1/logs', protobufOf(line('x')), PROTOBUF_TYPE)).status).toBe(status)
})

test('workers share the gRPC port', async () => {
  const grpcPort = freePort()
  await using relay = await startRelay({ workers: 2, sources: [sourceWith({ grpcPort })] })
  for (let count = 0; count < 8; count++) {
    using session = connect(grpcPort)
    expect(await call(session, framed(protobufOf(line('one'))))).toBe(0)
  }
  expect(await relay.sink.received(8)).toHaveLength(8)
})

describe.each(['bun', 'deno'])('on %s', (runtime) => {
  test("the SDK's three exporters send", async () => {
    const grpcPort = freePort()
    await using relay = await startRelay({ sources: [sourceWith({ grpcPort })] }, { runtime })
    const url = `${relay.url}/v1/logs`
    process.env.OTEL_EXPORTER_OTLP_LOGS_HEADERS = `authorization=Bearer ${SECRET}`
    const exporters = {
      json: new JsonExporter({ url }),
      protobuf: new ProtobufExporter({ url, compression: 'gzip' }),
      grpc: new GrpcExporter({ url: `http://127.0.0.1:${grpcPort}`, compression: 'gzip' }),
    }
    delete process.env.OTEL_EXPORTER_OTLP_LOGS_HEADERS
    for (const [name, exporter] of Object.entries(exporters)) {
      const provider = new LoggerProvider({
        processors: [new SimpleLogRecordProcessor({ exporter })],
      })
      provider.getLogger('shop', '2.0').emit({
        body: name,
        severityNumber: 9,
        timestamp: [1700000000, 123456789],
        attributes: { n: 5, ok: true },
      })
      await waitFor(() => relay.sink.events.at(-1)?.event === name, name)
      await provider.shutdown()
      expect(relay.sink.events.at(-1).fields).toMatchObject({
        'otel.scope.name': 'shop',
        'otel.time_unix_nano': '1700000000123456789',
        severity_number: 9,
        n: 5,
        ok: true,
      })
    }
  })

  test('gRPC takes any chunks, outlasts bad calls and a reload, and is drained by SIGTERM', async () => {
    const grpcPort = freePort()
    const configWith = (token) => ({
      sources: [
        sourceWith({ grpcPort, index: token === SECRET ? 'old' : 'new', authTokens: [{ token }] }),
      ],
    })
    await using relay = await startRelay(configWith(SECRET), { runtime })
    using session = connect(grpcPort)
    const frame = framed(protobufOf(line('one')))
    const cuts = await fc.sample(fc.integer({ min: 1, max: 9 }), { seed: 3, numRuns: 8 })
    for (const size of cuts) {
      const { stream, status } = openCall(session)
      for (let at = 0; at < frame.length; at += size)
        await new Promise((done) => stream.write(frame.subarray(at, at + size), done))
      stream.end()
      expect(await status).toBe(0)
    }
    expect((await relay.sink.received(cuts.length)).map(({ event }) => event)).toEqual(
      cuts.map(() => 'one'),
    )

    expect(await call(session, frame, {})).toBe(16)
    expect(await call(session, frame, { ...bearer, ':path': '/traces/Export' })).toBe(12)
    expect(await call(session, framed(gzipSync(Buffer.alloc(40e6)), 1))).toBe(8)
    for (let length = 0; length < frame.length; length += 3)
      expect(await call(session, frame.subarray(0, length))).toBe(3)
    for (const edit of await fc.sample(fc.tuple(fc.nat(), fc.nat(255)), { seed: 4, numRuns: 40 })) {
      expect([0, 3]).toContain(await call(session, damaged(frame, [edit])))
    }

    expect(await relay.reload(relayTo(relay.sink, configWith('next')))).toBe(true)
    expect(await call(session, frame)).toBe(16)
    const next = { authorization: 'Bearer next' }
    const last = openCall(session, next)
    last.stream.write(frame.subarray(0, 3))
    expect(await call(session, frame, next)).toBe(0)
    await waitFor(() => relay.sink.events.at(-1).index === 'new')
    const goneAway = once(session, 'goaway')
    const stopped = relay.stop()
    await goneAway
    last.stream.end(frame.subarray(3))
    expect([await last.status, await stopped]).toEqual([0, 0])
  })

  test('gRPC counts its connections, and those that fail the handshake', async () => {
    const grpcPort = freePort()
    const source = sourceWith({ grpcPort, tls: { cert: 'cert', key: 'key' } })
    const files = makeCertificate('grpc')
    await using relay = await startSources([source], {}, { runtime, files })
    using session = connect(grpcPort, 'https', { rejectUnauthorized: false })
    expect(await call(session, framed(protobufOf(line('x'))))).toBe(0)
    await sendTcp(grpcPort, 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n')
    await eventually(() => relay.metric(/connections_closed_total.*"tls"/), 1)
    await eventually(() => relay.metric(/source_connections\{/), 1)
  })

  test('gRPC over TLS answers UNAVAILABLE while nothing can be made safe', async () => {
    const [grpcPort, tls, files] = [
      freePort(),
      { cert: 'cert', key: 'key' },
      makeCertificate('grpc'),
    ]
    await using relay = await startRelay(
      { queue: { type: 'direct' }, sources: [sourceWith({ grpcPort, tls })] },
      { runtime, files },
    )
    using session = connect(grpcPort, 'https', { rejectUnauthorized: false })
    const large = protobufOf(line('x'.repeat(2e6)))
    expect(await call(session, framed(large))).toBe(0)
    relay.sink.answer = () => new Response(null, { status: 503 })
    expect(await call(session, framed(large))).toBe(14)
    const response = await relay.post('/v1/logs', large, PROTOBUF_TYPE)
    expect([response.status, response.headers.has('retry-after')]).toEqual([503, true])
  })
})
