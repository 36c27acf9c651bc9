import { expect, test } from 'bun:test'
import { gunzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import { withMinio, withServer } from '../support/servers.ts'
import {
  batchOf,
  EXACT,
  events,
  exactRecord,
  linesOf,
  NOW,
  numbered,
  open,
  refusedIn,
  retriedIn,
} from './support.ts'

const unique = () => `t${crypto.randomUUID().slice(0, 8)}`

async function textOf(request) {
  const response = await request
  const text = await response.text()
  if (!response.ok) throw new Error(text)
  return text
}

withServer('OpenSearch', 'TEST_OPENSEARCH_URL', (url) => {
  const call = (method, path, body = undefined) =>
    textOf(
      fetch(new URL(path, url), {
        method,
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json' },
      }),
    )
  const opensearch = (index, more = {}) =>
    open({ type: 'opensearch', url: url.href, index, ...more })
  async function search(index) {
    await call('POST', `/${index}/_refresh`)
    const text = await call('GET', `/${index}/_search?size=100`)
    return { text, hits: JSON.parse(text).hits.hits }
  }

  test('stores JSON exactly and once, and only a mapping conflict is refused', async () => {
    const index = unique()
    const { send } = opensearch(`${index}-%Y`)
    const batch = batchOf([
      exactRecord,
      { event: { price: 'dear' } },
      '{"event":{\n  "z": 2\n}}',
      ...events('é\ntext'),
    ])
    for (const _try of [1, 2]) {
      const outcome = await send(batch)
      expect(refusedIn(outcome)).toEqual(['{"price":"dear"}'])
      expect(outcome.refused[0].reason).toContain('mapper_parsing_exception')
      expect(outcome.retry).toBeUndefined()
    }
    const { text, hits } = await search(`${index}-${new Date(NOW * 1000).getUTCFullYear()}`)
    expect(hits.map((hit) => hit._source.message ?? hit._source.z)).toEqual([1, 2, 'é\ntext'])
    expect(text).toContain(EXACT.slice(1))
  })

  const ORDINARY = [
    '"plain text"',
    '{"host":{"name":"k8s-1","ip":["10.0.0.1"]},"source":{"ip":"10.0.0.2"}}',
    '{"host.name":"dotted-1","source.ip":"10.0.0.3"}',
    '{"host":"own-1","source":"own-2","message":{"text":"nested"},"index":3}',
    '{"kubernetes":{"labels":{"app":"one","app.kubernetes.io/name":"two"}}}',
    '{"kubernetes":{"labels":{"app.kubernetes.io/part-of":"three"}}}',
    '{"kubernetes":{"labels":{"app":"four"}},"labels":"five"}',
    '{"_id":"own-id","_index":"own-index","_source":{"a":"six"},"":"seven",".a":"eight"}',
    '{"key":"first","key":"second","list":[{"k":"nine","k":"ten"},{"k.x":"eleven"}]}',
    '{"@timestamp":1700000001}',
    '{"@timestamp":"2020-01-02T03:04:05Z"}',
    '{"@timestamp":"Mar 14 12:00:00"}',
  ]
  test('stores what no mapping could hold as text', async () => {
    const index = unique()
    const values = ['[1,2.5]', '[1,"a"]', '[1,{"a":1}]', '[{"a":1},"b"]']
    const deep = `${'{"a":'.repeat(25)}1${'}'.repeat(25)}`
    const records = [...values, deep].map((value, n) => `{"event":{"key${n}":${value}}}`)
    expect(await opensearch(index).send(records)).toEqual({})
    const { text, hits } = await search(index)
    expect(hits).toHaveLength(5)
    for (const value of values) expect(text).toContain(`_text":${JSON.stringify(value)}`)
  })

  const ECS = {
    dynamic_templates: [{ text: { match_mapping_type: 'string', mapping: { type: 'keyword' } } }],
    properties: {
      message: { type: 'text' },
      host: { properties: { name: { type: 'keyword' }, ip: { type: 'ip' } } },
      source: { properties: { ip: { type: 'ip' } } },
      labels: { type: 'object' },
    },
  }

  test.each([
    ['a plain index', '', undefined],
    ['an index with ECS mappings', '', { template: { mappings: ECS } }],
    ['an ECS data stream', 'logs-', { template: { mappings: ECS }, data_stream: {} }],
  ])(
    '%s stores ordinary events whole and at their time, in any order',
    async (_, prefix, template) => {
      const records = ORDINARY.map(
        (event, n) =>
          `{"time":${NOW - n},"host":"web-1","source":"app.log","index":"main","event":${event},"fields":{"n":${n}}}`,
      )
      const shuffled = fc.shuffledSubarray(records, { minLength: records.length })
      const orders = [
        records,
        records.toReversed(),
        ...(await fc.sample(shuffled, { seed: 3, numRuns: 1 })),
      ]
      for (const [round, order] of orders.entries()) {
        const index = `${prefix}${unique()}-default`
        if (template)
          await call('PUT', `/_index_template/${index}`, { index_patterns: [index], ...template })
        const { send } = opensearch(index)
        for (const batch of round === 2 ? [order] : order.map((record) => [record])) {
          const { refused = [], retry } = await send(batch)
          expect([refused.map(({ reason }) => reason), retry?.problem]).toEqual([[], undefined])
        }
        const query = {
          size: 100,
          sort: 'n',
          docvalue_fields: [{ field: '@timestamp', format: 'epoch_second' }],
        }
        await call('POST', `/${index}/_refresh`)
        const { hits } = JSON.parse(await call('POST', `/${index}/_search`, query)).hits
        expect(hits.map(({ fields }) => Number(fields['@timestamp']))).toEqual(
          ORDINARY.map((_, n) => NOW - n),
        )
        for (const [n, { _source }] of hits.entries()) {
          const values = ORDINARY[n].match(/"[^"]*"(?=[,}\]]|$)|(?<=":)\d+/g)
          for (const value of [...values, '"web-1"', '"app.log"', '"main"']) {
            expect(JSON.stringify(_source)).toContain(value)
          }
        }
      }
    },
  )

  test('writes to a data stream', async () => {
    const stream = unique()
    await call('PUT', `/_index_template/${stream}`, { index_patterns: [stream], data_stream: {} })
    expect(await opensearch(stream).send(numbered(3))).toEqual({})
    expect((await search(stream)).hits).toHaveLength(3)
  })

  test('holds events for a blocked or closed index, or a missing pipeline', async () => {
    const index = unique()
    await call('PUT', `/${index}`, { settings: { 'index.blocks.write': true } })
    expect(retriedIn(await opensearch(index).send(numbered(2)))).toHaveLength(2)
    await call('POST', `/${index}/_close`)
    expect(retriedIn(await opensearch(index).send(numbered(2)))).toHaveLength(2)
    const piped = opensearch(unique(), { ingestPipeline: 'absent' })
    expect(retriedIn(await piped.send(numbered(2)))).toHaveLength(2)
  })
})

withMinio((newBucket) => {
  test('stores one gzipped object a partition, also when sent twice', async () => {
    const { config, get, keys } = await newBucket()
    const { send } = open({
      type: 's3',
      ...config,
      prefix: '/é a+b (c)/',
      partitionFields: ['host'],
    })
    const batch = batchOf([{ event: 'old', time: 86_400, host: '../up' }, exactRecord])
    expect([await send(batch), await send(batch)]).toEqual([{}, {}])
    const names = await keys()
    const today = new Date(NOW * 1000).toISOString().slice(0, 10).replaceAll('-', '/')
    expect(names.map((name) => name.replace(/\d{8}T\d\d-v2-[\da-f-]+\.ndjson\.gz$/, ''))).toEqual([
      'é a+b (c)/1970/01/02/host=.._up/',
      `é a+b (c)/${today}/host=web-1/`,
    ])
    const object = await get(names[1])
    expect(object.headers.get('content-encoding')).toBeNull()
    expect(`${gunzipSync(await object.bytes())}`).toContain(EXACT.slice(1))
  })

  test('stores in a bucket with Object Lock, under an assumed role', async () => {
    const { config, get, keys } = await newBucket({ 'x-amz-bucket-object-lock-enabled': 'true' })
    const headers = {
      'x-amz-object-lock-mode': 'GOVERNANCE',
      'x-amz-object-lock-retain-until-date': new Date(Date.now() + 3_600_000).toISOString(),
    }
    const assumeRoleArn = 'arn:aws:iam::123456789012:role/archive'
    const host = { env: { AWS_ENDPOINT_URL_STS: config.url } }
    const { send } = open({ type: 's3', ...config, headers, assumeRoleArn }, { host })
    expect(await send(numbered(2))).toEqual({})
    const [key] = await keys()
    expect(await textOf(get(key, '?retention'))).toContain('GOVERNANCE')
  })

  test.each([
    [{ bucket: 'absent' }, 'NoSuchBucket'],
    [{ secretAccessKey: 'wrong' }, 'SignatureDoesNotMatch'],
  ])('holds events for %j', async (fault, code) => {
    const { config } = await newBucket()
    const { retry } = await open({ type: 's3', ...config, ...fault }).send(numbered(2))
    expect(retry.problem).toMatchObject({
      kind: 'config',
      message: expect.stringContaining(code),
    })
  })
})

withServer('ClickHouse', 'TEST_CLICKHOUSE_URL', ({ origin, username, password }) => {
  const headers = { 'x-clickhouse-user': username, 'x-clickhouse-key': password }
  const query = (body) => textOf(fetch(origin, { method: 'POST', body, headers }))
  const clickhouse = (table, more = {}) =>
    open({ type: 'clickhouse', url: origin, table, username, password, ...more })

  test('inserts every good row once, and only bad ones are refused', async () => {
    const table = `${unique()} logs`
    const columns = '_time DateTime, host String, _raw String, id UInt64'
    await query(`CREATE TABLE \`${table}\` (${columns}) ENGINE = MergeTree ORDER BY id`)
    const rows = [{ id: 1, other: { a: [1] } }, { id: 'seven' }, { id: 2 }, { id: 3, host: [1] }]
    const outcome = await clickhouse(table, { database: 'default' }).send([
      exactRecord,
      ...events(...rows),
    ])
    expect(refusedIn(outcome)).toEqual(['{"id":"seven"}', '{"id":3,"host":[1]}'])
    expect(outcome.retry).toBeUndefined()
    const stored = await query(
      `SELECT id, toUInt32(_time) AS time, _raw FROM \`${table}\` ORDER BY id FORMAT JSONEachRow`,
    )
    expect(linesOf(stored).map((line) => JSON.parse(line))).toMatchObject([
      { id: '1' },
      { id: '2' },
      { id: '9007199254740993', time: NOW, _raw: EXACT },
    ])
  })

  test.each([{}, { password: 'wrong' }, { database: 'absent' }])(
    'holds events for a missing table and %j',
    async (fault) => {
      const outcome = await clickhouse('absent', fault).send(numbered(2))
      expect([retriedIn(outcome).length, outcome.retry.problem.kind]).toEqual([2, 'config'])
    },
  )
})
