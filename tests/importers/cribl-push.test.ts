import { expect, test } from 'bun:test'
import { importFiles, packWith } from './cribl-support.ts'

const sourcesOf = async (inputs) =>
  (await importFiles(packWith([], { 'default/inputs.yml': { inputs } }))).config.sources

test('Elasticsearch, Firehose and OpenTelemetry sources are carried over with their secrets', async () => {
  const sources = await sourcesOf({
    beats: {
      type: 'elastic',
      port: 9200,
      elasticAPI: '/es',
      apiVersion: '8.3.2',
      authType: 'basic',
      username: 'u',
      password: 'p',
      authTokens: ['stale'],
    },
    aws: { type: 'firehose', port: 9200, authTokens: ['key'] },
    grpc: {
      type: 'open_telemetry',
      port: 4317,
      authType: 'token',
      token: 't',
      tls: { disabled: false },
    },
    otel: { type: 'open_telemetry', port: 9200, protocol: 'http' },
  })
  expect(sources).toMatchObject([
    { type: 'elastic', elasticAPI: '/es', version: '8.3.2', authTokens: [{ token: 'p' }] },
    { type: 'firehose', paths: ['/aws'], authTokens: [{ token: 'key' }] },
    {
      type: 'open_telemetry',
      grpcPort: 4317,
      host: '127.0.0.1',
      http: false,
      authTokens: [{ token: 't' }],
    },
    { type: 'open_telemetry', anonymous: true },
  ])
})

test('a source whose secret is unreadable or missing lets nobody in', async () => {
  const sources = await sourcesOf({
    one: { type: 'elastic', authType: 'basic', password: '#42:abc' },
    other: { type: 'elastic', authType: 'authTokens', authTokens: [] },
  })
  expect(sources.map(({ anonymous, authTokens }) => [anonymous, authTokens.length])).toEqual([
    [undefined, 1],
    [undefined, 1],
  ])
})
