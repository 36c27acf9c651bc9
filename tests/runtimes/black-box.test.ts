import { afterAll, beforeAll, describe, expect, test } from 'bun:test'
import { createHash, createHmac } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { crc32, gunzipSync, gzipSync } from 'node:zlib'
import { configsAt } from '../destinations/configs.ts'
import {
  EVENT,
  envelopes,
  hecSource,
  RAW,
  ROOT,
  relayTo,
  runCli,
  TOKEN,
} from '../support/collector.ts'
import { startHecSink, waitFor } from '../support/sink.ts'
import { type Relay, RUNTIMES, startOrderedRelay } from './support.ts'

const LOGS = join(ROOT, 'fixtures/logs')
const SAMPLES = readdirSync(LOGS).map((file) => ({ id: parse(file).name, path: join(LOGS, file) }))
const ACK_TOKEN = 'token-with-acks'

const hashOf = (name) => createHash(name).update('zoë').digest('hex')

/** Expressions that lean on the runtime, with what they give for the user zoë. */
const LIBRARY = {
  md5: ['C.Mask.md5(user)', hashOf('md5')],
  sha2: ['C.Mask.sha256(user)', hashOf('sha256')],
  sha3: ['C.Mask.sha3_256(user)', hashOf('sha3-256')],
  crc: ["C.Mask.crc32('\\ud800')", crc32('\ufffd').toString(16)],
  ...Object.fromEntries(
    ['sha224', 'sha512-256', 'sha3-224', 'sha3-384', 'ripemd160'].map((name) => [
      name.replace('-', '_'),
      [
        `C.Crypto.createHmac(user, 'key', '${name}')`,
        createHmac(name, 'key').update('zoë').digest('hex'),
      ],
    ]),
  ),
  unpacked: ['C.Decode.gzip(C.Encode.gzip(user))', 'zoë'],
  zoned: ["C.Time.strftime(0, '%H:%M', 'Asia/Kolkata')", '05:30'],
}

const previews = new Map()
/** What `preview` makes of a sample: every runtime must give the same. */
function previewOf({ id, path }) {
  if (!previews.has(id)) previews.set(id, runCli(['preview', '--ruleset', id, '--json', path]))
  return previews.get(id).then(({ stdout }) => stdout.trim().split('\n').map(JSON.parse))
}

const inPieces = (bytes, size) =>
  new ReadableStream({
    async start(controller) {
      for (let at = 0; at < bytes.length; at += size) {
        controller.enqueue(bytes.subarray(at, at + size))
        await Bun.sleep(1)
      }
      controller.close()
    },
  })

const routed = (sink, special) => ({
  sources: [
    hecSource({ authTokens: [{ token: TOKEN }, { token: ACK_TOKEN, useACK: true }] }),
    { id: 'aws', type: 'firehose', paths: ['/aws'], authTokens: [{ token: 'clé-1' }] },
    {
      id: 'hook',
      type: 'http',
      paths: ['/hook'],
      authTokens: [{ token: 'clé-2' }],
      headerFields: ['X-Team'],
    },
    ...SAMPLES.map(({ id }) => ({
      id: `sample-${id}`,
      type: 'splunk_hec',
      authTokens: [{ token: `token-${id}` }],
      breakerRulesets: [id],
    })),
  ],
  lookups: [{ id: 'nets.csv', file: 'nets.csv' }],
  pipelines: [
    {
      id: 'access',
      conf: {
        functions: [
          { id: 'regex_extract', conf: { regex: '/^(?<ip>\\S+) (?<user>\\S+)/' } },
          { id: 'drop', filter: "user == 'probe'" },
          {
            id: 'eval',
            conf: { add: Object.entries(LIBRARY).map(([name, [value]]) => ({ name, value })) },
          },
          { id: 'mask', conf: { rules: [{ matchRegex: '/card=\\d+/', replaceExpr: "'card=X'" }] } },
        ],
      },
    },
  ],
  routes: [
    { filter: "C.Lookup('nets.csv', 'ip').match(src_ip)", final: false, output: 'special' },
    { filter: { query: 'sourcetype=access' }, pipeline: 'access', output: 'by-user' },
  ],
  destinations: [
    sink.destination(),
    { ...special.destination('special'), compress: true },
    {
      id: 'by-user',
      type: 'router',
      rules: [
        { filter: "user == 'root'", output: 'special', final: true },
        { filter: 'true', output: 'out', final: true },
      ],
    },
  ],
})

describe.each(Object.entries(RUNTIMES))('on %s', (_runtime, start) => {
  let relay: Relay
  let special: ReturnType<typeof startHecSink>
  beforeAll(async () => {
    special = startHecSink()
    const files = { 'nets.csv': '\ufeffip;owner\r\n10.0.0.9;Zoë\r\n' }
    relay = await startOrderedRelay(start, (sink) => routed(sink, special), { files })
  })
  afterAll(async () => {
    await relay[Symbol.asyncDispose]()
    special[Symbol.dispose]()
  })
  const texts = async () => (await relay.delivered()).events.map(({ event }) => event)
  const answerTo = async (sending) => {
    const response = await sending
    return [response.status, (await response.json()).code]
  }

  test("answers with Splunk's codes", async () => {
    const answers = await Promise.all(
      [
        fetch(`${relay.url}/services/collector/health`, { keepalive: false }),
        fetch(relay.url + EVENT, { method: 'POST', body: envelopes('one'), keepalive: false }),
        relay.post(EVENT, envelopes('one'), { authorization: 'Splunk wrong' }),
        relay.post(EVENT, ''),
        relay.post(EVENT, '{"event":'),
        relay.post(EVENT, '{"host":"web"}'),
        relay.post(EVENT, 'not gzip', { 'content-encoding': 'gzip' }),
      ].map(answerTo),
    )
    expect(answers.join(' ')).toBe('200,17 401,2 403,4 400,5 400,6 400,12 400,6')
    expect(await texts()).toEqual([])
  })

  test('leaves an untouched event as it was, and gives it the address of its sender', async () => {
    const event = '{"id":9007199254740993,"price":1.10,"z":"Ünï 日本 🎉","a":null}'
    await relay.post(EVENT, `{"time":1700000000.123456,"event":${event}}`)
    const { events, text } = await relay.delivered()
    expect(text).toContain(`"event":${event}`)
    expect(events).toMatchObject([{ time: 1700000000.123456, host: '127.0.0.1' }])
  })

  test('reads gzip of several members, and a body cut within its characters', async () => {
    const members = Buffer.concat(['one', 'two'].map((text) => gzipSync(envelopes(text))))
    await relay.post(EVENT, members, { 'content-encoding': 'gzip' })
    await relay.post(RAW, inPieces(Buffer.from('日本語\r\n  über\r\n🎉 end'), 2))
    const [one, two, first, last] = await texts()
    expect([one, two, last]).toEqual(['one', 'two', '🎉 end'])
    expect(first).toMatch(/^日本語\r?\n {2}über$/)
  })

  test.each(['Zürich', '日本 🎉'])('reads %s in a header as UTF-8', async (team) => {
    const asBytes = (text) => Buffer.from(text).toString('latin1')
    await relay.post('/hook', 'one', {
      authorization: asBytes('Bearer clé-2'),
      'x-team': asBytes(team),
    })
    await relay.post('/aws', JSON.stringify({ requestId: '1', records: [{ data: btoa('two') }] }), {
      'x-amz-firehose-access-key': asBytes('clé-1'),
      'x-amz-firehose-common-attributes': asBytes(JSON.stringify({ commonAttributes: { team } })),
    })
    expect((await relay.delivered()).events).toMatchObject([
      { event: 'one', fields: { 'x-team': team } },
      { event: 'two', fields: { team } },
    ])
  })

  test('takes a body of several megabytes', async () => {
    const lines = Array.from({ length: 12_000 }, (_, index) => `${index} ${'é'.repeat(150)}`)
    expect((await relay.post(RAW, lines.join('\n'))).status).toBe(200)
    expect(await texts()).toEqual(lines)
  })

  test('acknowledges on the channel of the request only', async () => {
    const on = (channel) => ({
      authorization: `Splunk ${ACK_TOKEN}`,
      'x-splunk-request-channel': channel,
    })
    const [own, other] = ['1', '2'].map((digit) => digit.repeat(32))
    const { ackId } = await (await relay.post(EVENT, envelopes('one'), on(own))).json()
    const ask = async (channel) =>
      (await relay.post('/services/collector/ack', `{"acks":[${ackId}]}`, on(channel))).json()
    expect(await ask(other)).toEqual({ acks: { [ackId]: false } })
    expect(await ask(own)).toEqual({ acks: { [ackId]: true } })
    expect(await texts()).toEqual(['one'])
  })

  test('breaks and times every sample log as preview does', async () => {
    for (const sample of SAMPLES) {
      await relay.post(RAW, readFileSync(sample.path), {
        authorization: `Splunk token-${sample.id}`,
      })
      const [{ events }, expected] = await Promise.all([relay.delivered(), previewOf(sample)])
      const parsed = (raw, like) => (typeof like === 'object' ? JSON.parse(raw) : raw)
      expect(events.map(({ event, time }) => [event, time])).toEqual(
        expected.map(({ _raw, _time }, index) => [parsed(_raw, events[index]?.event), _time]),
      )
    }
  })

  test('routes by lookup, query and router, through a pipeline', async () => {
    await relay.post(EVENT, envelopes({ src_ip: '10.0.0.9' }, { src_ip: '10.0.0.1' }))
    await relay.post(`${RAW}?sourcetype=access`, '::1 zoë card=4111\n::2 probe\n::3 root')
    const computed = Object.entries(LIBRARY).map(([name, [, value]]) => [name, value])
    expect((await relay.delivered()).events).toMatchObject([
      { event: { src_ip: '10.0.0.9' } },
      { event: { src_ip: '10.0.0.1' } },
      {
        event: '::1 zoë card=X',
        fields: { ip: '::1', user: 'zoë', ...Object.fromEntries(computed) },
      },
    ])
    const copies = (await special.received(2)).map(({ event }) => JSON.stringify(event))
    expect(copies.sort()).toEqual(['"::3 root"', '{"src_ip":"10.0.0.9"}'])
  })
})

test('every HTTP destination sends the same on each runtime', async () => {
  const time = Math.floor(Date.now() / 1000) - 60
  const requestsFrom = async (start) => {
    const requests = []
    using server = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      async fetch(request) {
        const { pathname } = new URL(request.url)
        if (pathname === '/token') return Response.json({ access_token: 'granted' })
        const bytes = await request.bytes()
        const body = Buffer.from(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString()
        const scheme = request.headers.get('authorization')?.split(' ')[0]
        const text = [request.method, scheme, request.headers.get('content-type'), body].join()
        // Ids, and the time of sending, differ from run to run.
        requests.push(
          text.replace(/[\da-f-]{36}|"(?:collection_time|observedTimeUnixNano)":"[^"]*"/g, ''),
        )
        const isSilent =
          request.method === 'PUT' || /dataCollectionRules|\?.*query=/.test(request.url)
        if (isSilent) return new Response(null, { status: 204, headers: { etag: '"1"' } })
        return Response.json({ code: 0, errors: false, items: [{ create: { status: 201 } }] })
      },
    })
    const destinations = Object.entries(configsAt(server.url.origin)).map(([id, config]) => ({
      id,
      ...config,
    }))
    await using collector = await start({
      queue: { type: 'direct' },
      sources: [hecSource()],
      destinations: [...destinations, { id: 'none', type: 'devnull' }],
      routes: destinations.map(({ id }) => ({ output: id, final: false })),
      defaultOutput: 'none',
    })
    const { status } = await collector.post(EVENT, JSON.stringify({ time, event: 'zoë' }))
    if (status !== 200) throw new Error(collector.log ?? collector.stderr)
    expect(requests).toHaveLength(destinations.length)
    return requests.sort()
  }
  const [onBun, ...others] = await Promise.all(Object.values(RUNTIMES).map(requestsFrom))
  expect(others).toEqual([onBun, onBun])
})

const DELIVERIES = Object.entries(RUNTIMES).flatMap(([runtime, start]) =>
  ['direct', runtime === 'workerd' ? 'cloudflare' : 'disk'].map((type) => [runtime, type, start]),
)

describe.concurrent.each(DELIVERIES)('on %s with a %s queue', (_runtime, type, start) => {
  test('what got 200 arrives once through an outage, and a refusal goes to the fallback', async () => {
    using sink = startHecSink()
    using spare = startHecSink()
    const destinations = [{ ...sink.destination(), fallback: 'spare' }, spare.destination('spare')]
    await using collector = await start(relayTo(sink, { queue: { type }, destinations }))
    let failures = 0
    sink.answer = () => ++failures && Response.json({ text: 'Busy', code: 9 }, { status: 503 })
    const send = async () => (await collector.post(EVENT, envelopes('one', 'bad', 'two'))).status
    expect(await send()).toBe(type === 'direct' ? 503 : 200)
    await waitFor(() => failures > 0, 'a failed try')

    sink.answer = (_request, text) =>
      text.includes('bad') && Response.json({ text: 'Invalid', code: 6 }, { status: 400 })
    if (type === 'direct') expect(await send()).toBe(200)
    expect(await spare.received(1)).toMatchObject([{ event: 'bad' }])
    expect(sink.events).toMatchObject([{ event: 'one' }, { event: 'two' }])
  })
})
