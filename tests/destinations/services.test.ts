import { describe, expect, test } from 'bun:test'
import { createHmac } from 'node:crypto'
import * as fc from 'fast-check'
import { systemClock } from '../../src/core/clock.ts'
import { recordingLog } from '../support/log.ts'
import { configsAt } from './configs.ts'
import * as standIns from './stand-ins.ts'
import {
  EXACT,
  events,
  exactRecord,
  linesOf,
  NOW,
  numbered,
  open,
  refusedIn,
  reply,
  retriedIn,
  servers,
} from './support.ts'

const serve = servers()
const ISO_TIME = new Date(NOW * 1000).toISOString().replace('.000', '.123456')

function start(type, standIn, config = {}, context = {}) {
  const { url, requests } = serve(standIn.answer ?? standIn)
  const { send } = open({ ...configsAt(url)[type], ...config }, context)
  return { send, url, requests, stored: standIn.stored }
}

describe('sentinel', () => {
  test('sends columns, the whole text and exact keys, in calls of 1 MB at most', async () => {
    const { send, stored, requests } = start('sentinel', standIns.sentinel())
    expect(await send([exactRecord, ...events(...Array(40).fill('é'.repeat(30_000)))])).toEqual({})
    expect(stored[0]).toMatchObject({ TimeGenerated: ISO_TIME, Computer: 'web-1', RawData: EXACT })
    expect(requests[1].text).toContain(EXACT.slice(1, -1))
    expect([stored.length, requests.length]).toEqual([41, 4])
  })

  test('refuses a value that Azure would cut, by its bytes and not its escapes', async () => {
    const { send, stored } = start('sentinel', standIns.sentinel())
    const outcome = await send(events('é'.repeat(33_000), '"'.repeat(60_000)))
    expect(outcome.refused[0].reason).toContain('RawData is 66000')
    expect(stored).toHaveLength(1)
  })

  test('keeps a time that Azure would replace in a column of its own', async () => {
    const { log, logged } = recordingLog()
    const { send, stored } = start('sentinel', standIns.sentinel(), {}, { host: { log } })
    const times = [-49, -47, 23, 25].map((hours) => NOW + hours * 3600)
    expect(await send(times.map((time) => ({ time, event: 'x' })))).toEqual({})
    const [old, , , ahead] = times.map((time) => new Date(time * 1000).toISOString())
    expect(stored.map((row) => row.hec_time)).toEqual([old, undefined, undefined, ahead])
    expect(logged[0].message).toContain('hec_time')
  })

  test('shares one token, and renews it early and when it is refused', async () => {
    const azure = standIns.sentinel()
    let now = Date.now()
    const { send } = start(
      'sentinel',
      azure,
      {},
      { host: { clock: { ...systemClock, now: () => now } } },
    )
    const sendSeveral = async () => {
      expect(await Promise.all(numbered(3).map((one) => send([one])))).toEqual([{}, {}, {}])
      return azure.issued
    }
    expect(await sendSeveral()).toBe(1)
    azure.valid.clear()
    expect(await sendSeveral()).toBe(2)
    now += 3_550_000
    expect(await sendSeveral()).toBe(3)
  })

  test.each([{ clientSecret: 'wrong s3cret~' }, { stream: 'Other' }])(
    'holds events for %j',
    async (fault) => {
      const { retry } = await start('sentinel', standIns.sentinel(), fault).send(numbered(2))
      expect(retry.problem.kind).toBe('config')
      expect(retry.problem.message).not.toContain('s3cret')
    },
  )

  test('a call to an Auxiliary table spans 30 minutes at most', async () => {
    const { send, requests } = start('sentinel', standIns.sentinel(), { auxiliary: true })
    await send([0, 1801, 1].map((time) => ({ time, event: 'x' })))
    expect(requests.slice(1).map(({ text }) => JSON.parse(text).length)).toEqual([2, 1])
  })
})

describe('google_secops', () => {
  test('signs in, and sends each log type apart', async () => {
    const config = { logTypeField: 'kind', labelFields: ['host'] }
    const { send, stored } = start('google_secops', standIns.secops(), config)
    const outcome = await send([
      exactRecord,
      { event: 'é\nahead', time: NOW + 999, fields: { kind: 'NGINX' } },
      { event: 'unknown', fields: { kind: 'OTHER' } },
      { event: 'climbs', fields: { kind: '../x' } },
    ])
    expect(stored).toMatchObject([
      {
        logType: 'OKTA',
        data: EXACT,
        log_entry_time: ISO_TIME,
        labels: { host: { value: 'web-1' } },
      },
      { logType: 'NGINX', data: 'é\nahead' },
    ])
    expect(refusedIn(outcome)).toEqual(['climbs', 'unknown'])
  })

  test('holds events for a wrong configured log type', async () => {
    const { send } = start('google_secops', standIns.secops(), { logType: 'OTKA' })
    expect(retriedIn(await send(numbered(2)))).toEqual(['e0', 'e1'])
  })

  test("a broken key's error doesn't quote it", () => {
    const broken = () => start('google_secops', standIns.secops(), { credentials: '{"hush' })
    expect(broken).toThrow(
      /^Expected a service account's JSON key, with client_email and private_key$/,
    )
  })
})

describe('crowdstrike', () => {
  test('leaves out the index, flattens fields and keeps JSON exact', async () => {
    const { send, stored, requests } = start('crowdstrike', standIns.logscale())
    await send([exactRecord, { event: 'x', index: 'main', fields: { a: { b: [1, 2] } } }])
    expect(requests[0].text).toContain(EXACT)
    expect(stored[1]).toEqual({ time: NOW, event: 'x', fields: { 'a.b.0': 1, 'a.b.1': 2 } })
  })

  test('refuses what LogScale would cut', async () => {
    const { send, stored } = start('crowdstrike', standIns.logscale())
    const wide = { list: Array(8001).fill(0) }
    const outcome = await send([
      { event: 'x'.repeat(600_000), fields: { more: 'x'.repeat(400_000) } },
      { event: wide, fields: { onlyHere: 1 } },
      ...events(wide, 'fine'),
    ])
    expect(outcome.refused.map(({ reason }) => reason).join()).toMatch(/size.*number of fields/)
    expect(stored.map(({ event }) => event)).toEqual([wide, 'fine'])
  })

  test('takes the lower limit of an older LogScale', async () => {
    const { send } = start('crowdstrike', standIns.logscale(), { maxFields: 1000 })
    const withFields = (count) => ({ event: `${count}`, fields: { list: Array(count).fill(0) } })
    expect(refusedIn(await send([900, 1100].map(withFields)))).toEqual(['1100'])
  })

  test('sends lines to a raw URL', async () => {
    const logscale = standIns.logscale()
    const url = `${serve(logscale.answer).url}/services/collector/raw`
    await open(configsAt(url).crowdstrike).send([exactRecord, { event: 'two' }])
    expect(logscale.stored).toEqual([EXACT, 'two'])
  })
})

describe('datadog', () => {
  test('sends 1,000 logs a request at most', async () => {
    const config = { service: 'shop', ddtags: ['env:prod', 'team:a'] }
    const { send, stored, requests } = start('datadog', standIns.datadog(), config)
    await send([exactRecord, { event: 'x', fields: { service: 'own' } }, ...numbered(1500)])
    expect(stored[0]).toEqual({
      message: EXACT,
      timestamp: NOW * 1000 + 123,
      hostname: 'web-1',
      ddsource: 'app',
      service: 'shop',
      ddtags: 'env:prod,team:a',
    })
    expect([stored[1].service, stored.length, requests.length]).toEqual(['own', 1502, 2])
  })

  test('gives a field the key of a part only where the event lacks that part', async () => {
    const { send, stored } = start('datadog', standIns.datadog())
    await send([{ event: 'line', fields: { message: 'own', ddsource: 'nginx' } }])
    expect(stored[0]).toMatchObject({
      message: 'line',
      hec_field_message: 'own',
      ddsource: 'nginx',
    })
  })

  test('refuses what Datadog would cut or discard', async () => {
    const { send, stored } = start('datadog', standIns.datadog())
    const stale = { event: 'stale', time: NOW - 19 * 3600 }
    const outcome = await send([stale, ...events('é'.repeat(500_000), 'fine')])
    expect(outcome.refused.map(({ reason }) => reason).join()).toMatch(/18 hours.*size/)
    expect(stored).toHaveLength(1)
  })

  test('refuses a log that is more than two hours ahead', async () => {
    const { send, stored } = start('datadog', standIns.datadog())
    const outcome = await send([1, 3].map((hours) => ({ event: 'x', time: NOW + hours * 3600 })))
    expect(outcome.refused.map(({ reason }) => reason).join()).toContain('120 minutes')
    expect(stored).toMatchObject([{ timestamp: (NOW + 3600) * 1000 }])
  })
})

describe('loki', () => {
  test('sends streams with valid names, and keeps equal lines apart', async () => {
    const { send, stored } = start('loki', standIns.loki())
    const twin = { event: 'twin', fields: { 'a.b': 1, a_b: { c: 2 }, '9': true } }
    expect(await send([twin, exactRecord, twin])).toEqual({})
    const metadata = { a_b: '1', a_b_: '{"c":2}', x9: 'true' }
    expect(stored).toEqual([
      { stream: { job: 'breakwater' }, time: `${NOW}000000000`, line: 'twin', metadata },
      { stream: { job: 'breakwater' }, time: `${NOW}000000001`, line: 'twin', metadata },
      {
        stream: { job: 'breakwater', sourcetype: 'app' },
        time: `${NOW}123456000`,
        line: EXACT,
        metadata: { host: 'web-1' },
      },
    ])
  })

  test("refuses what is past Loki's limits before it spoils a request", async () => {
    const { send, stored } = start('loki', standIns.loki(), { maxLineBytes: 10 })
    const untimely = [
      { event: 'old', time: NOW - 8 * 86_400 },
      { event: 'ahead', time: NOW + 3600 },
    ]
    const outcome = await send([...untimely, ...events('éééééé', '"""""""""')])
    expect(refusedIn(outcome)).toEqual(['old', 'ahead', 'éééééé'])
    expect(stored).toHaveLength(1)
  })

  test('keeps numbers in fields as they were written, and refuses too many fields', async () => {
    const { send, stored } = start('loki', standIns.loki())
    const fields = Object.fromEntries(numbered(129).map(({ event }) => [event, 1]))
    const exact = `{"time":${NOW},"event":"x","fields":{"price":1.10,"id":9007199254740993}}`
    expect(refusedIn(await send([exact, { event: 'many', fields }]))).toEqual(['many'])
    expect(stored[0].metadata).toEqual({ price: '1.10', id: '9007199254740993' })
  })

  test.each([
    [260, 'ingestion blocked'],
    [400, `stream '{job="a"}' includes structured metadata, but this feature is disallowed.`],
  ])('holds events on %d %s', async (status, text) => {
    expect(retriedIn(await start('loki', () => reply(status, text)).send(numbered(1)))).toEqual([
      'e0',
    ])
  })

  const linesIn = (stored) => stored.map(({ line }) => line).sort()
  const timesSent = (requests) =>
    requests.flatMap(({ text }) => JSON.parse(text).streams.flatMap(({ values }) => values)).length

  test('refuses only the entries that a 400 describes, and sends no other again', async () => {
    const limits = { maxLineBytes: 12, maxMetadata: 2, maxLabelBytes: 20 }
    const { send, stored, requests } = start('loki', standIns.loki(limits))
    const outcome = await send([
      ...events('fine', 'long éééé é', 'long éééé è'),
      { event: 'wide', fields: { a: 1, b: 2, c: 3 } },
      { event: 'narrow', fields: { _: 1 } },
      { event: 'labelled', sourcetype: '"}, a="é'.repeat(3) },
      { event: 'other', sourcetype: 'app' },
    ])
    expect(refusedIn(outcome)).toEqual(['long éééé é', 'long éééé è', 'wide', 'labelled'])
    expect(outcome.refused[0].reason).toMatch(/400: max entry size '12'.*'16' bytes$/)
    expect([linesIn(stored), requests.length]).toEqual([['fine', 'narrow', 'other'], 1])
  })

  test('finds the late entries of every stream, past the ten that Loki lists', async () => {
    const { send, stored, requests } = start('loki', standIns.loki())
    await send(['a', 'b'].map((sourcetype) => ({ event: 'newest', sourcetype })))
    const behind = (minutes, sourcetype, count) =>
      numbered(count).map((_, n) => ({
        event: `${minutes}`,
        sourcetype,
        time: NOW - minutes * 60 - n / 8,
      }))
    const records = [
      behind(50, 'a', 5),
      behind(70, 'a', 25),
      behind(0, 'a', 2),
      behind(80, 'b', 3),
      behind(90, 'c', 4),
    ].flat()
    const outcome = await send(records)
    expect(refusedIn(outcome)).toEqual([...Array(25).fill('70'), '80', '80', '80'])
    expect(outcome.refused[0].reason).toContain('too far behind')
    expect([stored.length, timesSent(requests)]).toEqual([2 + 11, 2 + records.length])
  })

  test('whatever it refuses, no event is lost or stored twice', async () => {
    const record = fc.record({
      sourcetype: fc.constantFrom('a', 'b', undefined),
      minutes: fc.constantFrom(0, 20, 50, 70, 200, 400),
      padding: fc.constantFrom('', '', '', 'far too long a line'),
    })
    const property = fc.asyncProperty(
      fc.array(record, { minLength: 1, maxLength: 60, size: 'max' }),
      async (all) => {
        const { send, stored } = start('loki', standIns.loki({ maxLineBytes: 12, maxAgeHours: 5 }))
        await send([{ event: 'newest', sourcetype: 'a' }])
        stored.length = 0
        const records = all.map(({ sourcetype, minutes, padding }, n) => ({
          event: `${n}${padding}`,
          sourcetype,
          time: NOW - minutes * 60,
        }))
        const outcome = await send(records)
        const [lines, refused] = [linesIn(stored), refusedIn(outcome)]
        expect(new Set([...lines, ...refused])).toEqual(new Set(records.map(({ event }) => event)))
        expect(new Set(lines).size).toBe(lines.length)
        // A second try can find an entry behind those that the first one stored after it.
        const reasonsOfStored = (outcome.refused ?? []).filter((one) =>
          refusedIn({ refused: [one] }).some((line) => lines.includes(line)),
        )
        for (const { reason } of reasonsOfStored) expect(reason).toContain('too far behind')
      },
    )
    await fc.assert(property, { seed: 21, numRuns: 40 })
  })

  test('stores each repeat of a line once, across requests, halves and retries', async () => {
    const loki = standIns.loki()
    let losesReply = false
    const answer = async (request) => {
      if (request.text.split('same').length > 4) return reply(413)
      const answered = loki.answer(request)
      return losesReply ? reply(503) : answered
    }
    const { send } = start('loki', answer)
    const same = (count) => events(...Array(count).fill('same'))
    for (const count of [1, 2, 8]) expect(await send(same(count))).toEqual({})
    losesReply = true
    const { retry } = await send(same(2))
    losesReply = false
    expect(await send(retry.batches[0])).toEqual({})
    expect(loki.stored).toHaveLength(13)
  })

  test('takes labels from nested keys', async () => {
    const labelFields = ['kubernetes.labels.app.kubernetes.io/name', 'geo.country']
    const { send, stored } = start('loki', standIns.loki(), { labelFields })
    const event = { kubernetes: { labels: { 'app.kubernetes.io/name': 'shop' } } }
    await send([{ event, fields: { geo: { country: 'NL' } } }])
    expect(stored[0].stream).toEqual({
      job: 'breakwater',
      kubernetes_labels_app_kubernetes_io_name: 'shop',
      geo_country: 'NL',
    })
  })

  test("sends a stream's late entries before its fresh ones", async () => {
    const late = { event: 'late', sourcetype: 'b', time: NOW - 7200 }
    const { send } = start('loki', standIns.loki())
    expect(await send([{ event: 'a' }, late, { event: 'fresh', sourcetype: 'b' }])).toEqual({})
  })

  test('halves a request whose 400 names nothing', async () => {
    const { send } = start('loki', ({ text }) => reply(text.includes('e2') ? 400 : 204))
    expect(refusedIn(await send(numbered(5)))).toEqual(['e2'])
  })
})

describe('otlp', () => {
  test.each([undefined, 'json'])('sends one envelope with typed values as %s', async (encoding) => {
    const { send, stored, requests } = start('otlp', standIns.otlp(), { encoding })
    const fields = `{"level":"WARN","no":[[],{},null],"s":"\\"é\\n","n":[-1,1.5,9007199254740993,99999999999999999999],"o":{"é":true},"span_id":"00f067aa0ba902b7"}`
    await send([exactRecord, `{"time":1700000000,"event":"x","fields":${fields}}`])
    expect(requests.map(({ headers }) => headers['content-type'])).toEqual([
      encoding ? 'application/json' : 'application/x-protobuf',
    ])
    expect(stored).toMatchObject([
      { body: EXACT, timeUnixNano: `${NOW}123456000`, resource: { 'host.name': 'web-1' } },
      {
        severityNumber: 13,
        spanId: '00f067aa0ba902b7',
        attributes: {
          no: [[], {}, undefined],
          s: '"é\n',
          n: [-1n, 1.5, 9007199254740993n, '99999999999999999999'],
          o: { é: true },
        },
      },
    ])
  })

  test('knows the usual names of levels, and a refused record spoils no other', async () => {
    const { send, stored } = start('otlp', standIns.otlp())
    const levels = {
      crit: 18,
      SEVERE: 17,
      Information: 9,
      notice: 10,
      emerg: 21,
      FINE: 6,
      odd: undefined,
    }
    const records = Object.keys(levels).map((level) => ({ event: { log: { level } } }))
    expect(refusedIn(await send([{ event: 'early', time: -1 }, ...records]))).toEqual(['early'])
    expect(stored.map((log) => [log.severityText, log.severityNumber])).toEqual(
      Object.entries(levels),
    )
  })

  test.each([
    [{ rejectedLogRecords: 2, errorMessage: 'too old' }, ['it rejected these: too old']],
    [{ errorMessage: 'only a warning' }, []],
    [{}, []],
  ])('reads a partial success of %j in protobuf', async (partialSuccess, reasons) => {
    const body = standIns.OTLP.lookupType('Response').encode({ partialSuccess }).finish()
    const headers = { 'content-type': 'application/x-protobuf' }
    const outcome = await start('otlp', () => new Response(body, { headers })).send(numbered(2))
    expect((outcome.refused ?? []).map(({ reason }) => reason.split('200: ')[1])).toEqual(reasons)
    expect(outcome.retry).toBeUndefined()
  })

  test("keeps a number's text, and completes a gateway's base URL", async () => {
    const { url, requests } = serve(() => reply(200))
    await open({ type: 'otlp', url: `${url}/otlp`, encoding: 'json' }).send([
      '{"event":"x","fields":{"v":1.10}}',
    ])
    expect(requests[0].path).toBe('/otlp/v1/logs')
    expect(requests[0].text).toContain('{"key":"v","value":{"doubleValue":1.10}}')
  })

  test.each([
    [200, { partialSuccess: { rejectedLogRecords: '1' } }, 2, 0],
    [200, { partialSuccess: { errorMessage: 'only a warning' } }, 0, 0],
    [500, { code: 13 }, 0, 2],
    [500, 'Internal Server Error', 0, 2],
    [503, {}, 0, 2],
  ])('reads %d %j', async (status, body, refused, retried) => {
    const { send, requests } = start('otlp', () => reply(status, body))
    const outcome = await send(numbered(2))
    expect([refusedIn(outcome).length, retriedIn(outcome).length]).toEqual([refused, retried])
    expect(requests).toHaveLength(1)
  })

  test('after a partial success, smaller requests keep most good records out of dead letters', async () => {
    const received = []
    const { send, requests } = start('otlp', ({ text }) => {
      received.push(...text.match(/(?:good|bad) \d+/g))
      return reply(200, { partialSuccess: { rejectedLogRecords: text.split('bad').length - 1 } })
    })
    let serial = 0
    const sendWith = async (badEvery) => {
      const texts = numbered(2000).map(() => `${++serial % badEvery ? 'good' : 'bad'} ${serial}`)
      return refusedIn(await send(events(...texts)))
    }
    expect(await sendWith(500)).toHaveLength(2000)
    const refused = await sendWith(500)
    expect(refused.filter((text) => text.startsWith('bad'))).toHaveLength(4)
    expect(refused.length).toBeLessThanOrEqual(4 * 32)
    for (let round = 0; round < 10; round++) await sendWith(1e9)
    requests.length = 0
    await sendWith(1e9)
    expect([requests.length, received.length, new Set(received).size]).toEqual([2, serial, serial])
  })
})

describe('elasticsearch', () => {
  const actionsOf = ({ text }) =>
    linesOf(text)
      .filter((_, n) => n % 2 === 0)
      .map((line) => JSON.parse(line).create)

  test('sends again only the busy items, under the same ids', async () => {
    const rounds = [
      [201, 429, 400, 409, 403],
      [201, 201],
    ]
    const item = (status) => ({ create: { status, error: { type: 'kind', reason: 'why' } } })
    const { send, requests } = start('elasticsearch', () =>
      reply(200, { errors: true, items: rounds.shift().map(item) }),
    )
    const outcome = await send(numbered(5))
    expect([refusedIn(outcome), retriedIn(outcome)]).toEqual([['e2'], ['e1', 'e4']])
    expect(outcome.refused[0].reason).toContain('kind: why')
    expect(await send(outcome.retry.batches[0])).toEqual({})
    const [first, second] = requests.map(actionsOf)
    expect(second).toEqual([first[1], first[4]])
    expect(requests[0].headers.authorization).toBe('ApiKey api-key')
  })

  test.each([
    '{"errors":true,"items":[{"crea',
    '{"errors":true,"items":[]}',
    '{"errors":false,"items":[]}',
    '{}',
  ])('holds all on %s', async (body) => {
    const { send } = start('elasticsearch', () => reply(200, body))
    expect(retriedIn(await send(numbered(2)))).toHaveLength(2)
  })

  test('a document that went to the failure store is refused', async () => {
    const items = [{ status: 201 }, { status: 201, failure_store: 'used' }].map((create) => ({
      create,
    }))
    const { send, requests } = start('elasticsearch', () => reply(200, { errors: false, items }))
    expect(refusedIn(await send(numbered(2)))).toEqual(['e1'])
    expect(requests[0].query.filter_path).toContain('items.*.failure_store')
  })

  test('a key with too many dots loses them, and one that is far too long is refused', async () => {
    const { send, requests } = start('elasticsearch', () => reply(200, { errors: false }))
    const outcome = await send(
      [25, 500_000].map((dots) => ({ event: { [`${'a.'.repeat(dots)}b`]: 1 } })),
    )
    expect(requests[0].text).toContain(`"${'a_'.repeat(25)}b":1`)
    expect(outcome.refused.map(({ reason }) => reason)).toEqual([expect.stringContaining('1024')])
  })

  test.each([
    [{ message: 'own' }, { message: 'line', hec_field_message: 'own' }],
    [{ message: 'line' }, { message: 'line' }],
    [{ message: { id: 1 } }, { message: 'line', hec_field_message: { id: 1 } }],
    [{ 'message.id': 1 }, { message: 'line', message_id: 1 }],
    [{ 'host.name': 'own' }, { message: 'line', 'hec_field_host.name': 'own' }],
    [{ 'host.name': 'web' }, { message: 'line' }],
  ])('the text and the host keep their keys beside the fields %j', async (fields, expected) => {
    const config = { index: 'logs-app-default' }
    const { send, requests } = start('elasticsearch', () => reply(200, { errors: false }), config)
    await send([{ event: 'line', host: 'web', fields }])
    expect(JSON.parse(linesOf(requests[0].text)[1])).toEqual({
      '@timestamp': expect.any(String),
      'host.name': 'web',
      ...expected,
    })
  })

  test('refuses an impossible index name at load', () => {
    expect(() => start('elasticsearch', () => reply(200), { index: 'Logs-%Y' })).toThrow(
      'lower case',
    )
  })

  test('signs for a Serverless collection, which takes no ids', async () => {
    const aws = { service: 'aoss', region: 'eu-west-1', accessKeyId: 'id', secretAccessKey: 'key' }
    const config = { apiKey: undefined, aws, compress: false }
    const { send, requests } = start('elasticsearch', () => reply(200, { errors: false }), config)
    await send(numbered(1))
    const [{ headers, body }] = requests
    expect(headers.authorization).toMatch(
      /^AWS4-HMAC-SHA256 Credential=id\/\d{8}\/eu-west-1\/aoss\//,
    )
    expect(headers['x-amz-content-sha256']).toBe(Bun.SHA256.hash(body, 'hex'))
    expect(actionsOf(requests[0])).toEqual([{ _index: 'breakwater' }])
  })
})

test.each([
  ['s3', 503, '<Error><Code>SlowDown</Code></Error>', 'busy'],
  ['s3', 400, '<Error><Code>RequestTimeout</Code></Error>', 'busy'],
  ['s3', 400, '<Error><Code>ExpiredToken</Code></Error>', 'config'],
  ['clickhouse', 200, 'Code: 241. DB::Exception: Memory limit exceeded', 'busy'],
  ['clickhouse', 500, 'Code: 516. DB::Exception: Authentication failed', 'config'],
])('%s holds events on %d %s, under the same key', async (type, status, body, kind) => {
  const { send, requests } = start(type, () => reply(status, body))
  const { retry } = await send(numbered(2))
  await send(retry.batches[0])
  expect(retry.problem.kind).toBe(kind)
  const keys = requests.map(({ path, query }) => query.insert_deduplication_token ?? path)
  expect(keys).toEqual([expect.stringMatching(/[\da-f-]{36}/), keys[0]])
})

test("clickhouse refuses alone a row whose value is out of its type's range", async () => {
  const { send } = start('clickhouse', ({ text }) =>
    text.includes('e1') ? reply(400, 'Code: 321. DB::Exception: out of range') : reply(200),
  )
  expect(refusedIn(await send(numbered(3)))).toEqual(['e1'])
})

describe('webhook', () => {
  const [one, two] = ['a', 'b'].map((text) => `{"_time":${NOW},"_raw":"${text}"}`)
  test.each([
    [{}, 'application/x-ndjson', [`${one}\n${two}\n`]],
    [{ framing: 'array' }, 'application/json', [`[${one},${two}]`]],
    [{ framing: 'single' }, 'application/json', [one, two]],
    [{ framing: 'single', format: 'raw' }, 'text/plain; charset=utf-8', ['a', 'b']],
    [
      { format: 'hec', maxRequestEvents: 1 },
      'application/x-ndjson',
      ['a', 'b'].map((text) => `{"time":${NOW},"event":"${text}"}\n`),
    ],
  ])('frames by %j', async (config, contentType, bodies) => {
    const { send, requests } = start('webhook', () => reply(202, '<p>Thanks</p>'), config)
    expect(await send(events('a', 'b'))).toEqual({})
    expect(requests.map(({ text }) => text)).toEqual(bodies)
    expect(requests[0].headers['content-type']).toBe(contentType)
  })

  test('an echo of the event is no report of a failure', async () => {
    const { send } = start('webhook', ({ text }) => reply(201, text), { framing: 'single' })
    expect(await send(events({ status: 'error' }))).toEqual({})
    const failing = start('webhook', () => reply(200, { status: 'error' }), { format: 'raw' })
    expect(retriedIn(await failing.send(events({ status: 'ok' })))).toHaveLength(1)
  })

  test('signs as Standard Webhooks specifies, beside OAuth', async () => {
    const { url, requests } = serve(() => reply(200, { access_token: 'granted' }))
    const oauth = { tokenUrl: `${url}/token`, clientId: 'app', clientSecret: 'hush' }
    const signingSecret = `whsec_${btoa('the signing key')}`
    await open({ type: 'webhook', url, oauth, signingSecret, compress: true }).send([exactRecord])
    const { headers, text } = requests[1]
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${text}`
    const signature = createHmac('sha256', 'the signing key').update(signed).digest('base64')
    expect(headers).toMatchObject({
      'webhook-signature': `v1,${signature}`,
      authorization: 'Bearer granted',
    })
  })
})
