import { expect, test } from 'bun:test'
import { API_KEYS, startKafka } from '../../bench/kafka-cluster.ts'
import { numberedTexts } from '../support/builders.ts'
import { check } from '../support/check.ts'
import {
  EVENT,
  envelopes,
  folderWith,
  hecSource,
  runCli,
  startCollector,
} from '../support/collector.ts'
import { eventually } from '../support/sink.ts'
import { messagesIn, withKafka } from './support.ts'

const [MESSAGE_TOO_LARGE, NOT_ENOUGH_REPLICAS, TOPIC_AUTHORIZATION_FAILED] = [10, 19, 29]

const configFor = ({ brokers }, more = {}) => ({
  sources: [hecSource()],
  destinations: [{ id: 'out', type: 'kafka', brokers, topic: 'logs', format: 'raw', ...more }],
  defaultOutput: 'out',
})

const payloadsIn = async (kafka, topic = 'logs') =>
  (await messagesIn(kafka, topic)).map(({ payload }) => payload)

const deadLettersOf = async ({ folder }) =>
  (await runCli(['queue', 'export', 'out'], { cwd: folder.path })).stdout

withKafka('The Kafka destination', () => {
  test.each(['bun', 'deno'])('writes every codec so that kcat reads it, on %s', async (runtime) => {
    const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd']
    using kafka = startKafka(Object.fromEntries(codecs.map((codec) => [codec, 1])))
    const destinations = codecs.flatMap(
      (id) => configFor(kafka, { id, topic: id, compression: id }).destinations,
    )
    const routes = codecs.map((output) => ({ filter: 'true', final: false, output }))
    const config = { sources: [hecSource()], destinations, routes, defaultOutput: 'devnull' }
    await using collector = await startCollector(config, { runtime })
    const texts = numberedTexts(`é✓\n${'x'.repeat(500)}`, 300)
    await collector.post(EVENT, envelopes(...texts))
    await Promise.all(codecs.map((codec) => eventually(() => payloadsIn(kafka, codec), texts)))
  })

  test("chooses topics, and puts keys where Java's partitioner does", async () => {
    using kafka = startKafka({ logs: 1, web: 7, peer: 7, secret: 1 })
    kafka.setTopicError('secret', TOPIC_AUTHORIZATION_FAILED)
    const more = { topicExpr: 'app', keyExpr: 'user', format: 'json' }
    await using collector = await startCollector(configFor(kafka, more))
    const users = numberedTexts('user', 30)
    await collector.post(EVENT, envelopes({ app: 'secret' }, { app: 'no good' }))
    await collector.logged('TOPIC_AUTHORIZATION_FAILED')
    await collector.post(EVENT, envelopes({ n: 1 }, ...users.map((user) => ({ app: 'web', user }))))
    const lines = users.map((user) => `${user}:x`)
    await kafka.produce('peer', lines, '-K:', '-X', 'partitioner=murmur2')
    const places = async (topic) =>
      (await messagesIn(kafka, topic)).map(({ key, partition }) => `${key} ${partition}`).sort()
    await eventually(() => places('web'), await places('peer'))
    await eventually(async () => (await payloadsIn(kafka)).map((json) => JSON.parse(json).n), [1])
    expect(await deadLettersOf(collector)).toContain('no good')
    kafka.setTopicError('secret', 0)
    await eventually(async () => (await payloadsIn(kafka, 'secret')).length, 1)
  })

  test('retries through an outage, and dead-letters only what is too large', async () => {
    using kafka = startKafka({ logs: 1 })
    kafka.setDown()
    await using collector = await startCollector(configFor(kafka))
    await collector.post(EVENT, envelopes('large', 'b', 'c', 'd'))
    await collector.logged('ECONNREFUSED')
    const unsafe = Array(3).fill(NOT_ENOUGH_REPLICAS)
    kafka.failNext(API_KEYS.produce, ...unsafe, ...Array(3).fill(MESSAGE_TOO_LARGE))
    kafka.setUp()
    await eventually(() => payloadsIn(kafka), ['b', 'c', 'd'])
    await eventually(
      async () => (await deadLettersOf(collector)).match(/"event":"\w+"/g),
      ['"event":"large"'],
    )
    expect(await collector.stop()).toBe(0)
  })
})

const UNREACHED = { brokers: ['127.0.0.1:1'] }

test.each([
  [{ keyExpr: '__key' }, '__key is not queued'],
  [{ topic: undefined }, '"topic" is required'],
])('check refuses %j', async (more, cause) => {
  await expect(check(configFor(UNREACHED, more))).rejects.toThrow(cause)
})

test.concurrent('bundle refuses it', async () => {
  using folder = folderWith({ 'c.json': configFor(UNREACHED) })
  const { code, stderr } = await runCli(['bundle', '-o', 'out', '-c', 'c.json'], {
    cwd: folder.path,
  })
  expect([code, stderr]).toEqual([1, expect.stringContaining('keeps no connections to Kafka')])
})
