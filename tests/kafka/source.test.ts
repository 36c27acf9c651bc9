import { expect, test } from 'bun:test'
import { API_KEYS, startKafka } from '../../bench/kafka-cluster.ts'
import { assign } from '../../src/sources/kafka/assigner.ts'
import { committedIn } from '../../src/sources/kafka/events.ts'
import { numberedTexts } from '../support/builders.ts'
import { check } from '../support/check.ts'
import { relayTo, startCollector, startRelay } from '../support/collector.ts'
import { eventually, sortedTextsAt, startHecSink, waitFor } from '../support/sink.ts'
import { startCoordinator } from './coordinator.ts'
import { kafkaSource, withKafka } from './support.ts'

const OFFSET_OUT_OF_RANGE = 1
const TOPIC_AUTHORIZATION_FAILED = 29

/** For tests that wait for a killed member's session to end, and that may see repeats. */
const SHORT_SESSION = { sessionTimeout: 2000 }

const distinctAt = (sink) => [...new Set(sortedTextsAt(sink))]
/** The partitions that each rebalance gave. */
const sharesOf = ({ stderr }) =>
  [...stderr.matchAll(/"partitions":"(.*?)"/g)].map(([, list]) => list.split(',').filter(Boolean))

async function spread(kafka, prefix, partitions = 4) {
  const lines = numberedTexts(prefix, 200)
  await kafka.produce(
    'logs',
    lines.map((line, n) => `${n % (5 * partitions)}:${line}`),
    '-K:',
  )
  return lines
}

withKafka('The Kafka source', () => {
  test.each(['bun', 'deno'])(
    'reads every codec, with fields and rulesets, on %s',
    async (runtime) => {
      using kafka = startKafka({ logs: 2, trail: 1 })
      const codecs = ['gzip', 'lz4', 'none', 'snappy', 'zstd']
      const texts = (codec) => numberedTexts(`${codec} é✓ ${'x'.repeat(50)}`, 20)
      await Promise.all(
        codecs.map((codec) => kafka.produce('logs', texts(codec), '-p0', '-z', codec)),
      )
      const json = '{"id":12345678901234567890,"ratio":1.10}'
      await kafka.produce('logs', ['gone|', `user|${json}`], '-p1', '-K|', '-Z', '-H', 'trace=t1')
      const seen = '[__topicIn, __partition, __offset, __key, __headers?.trace, ratio].join()'
      const source = kafkaSource(kafka, {
        index: 'main',
        metadata: [{ name: 'seen', value: seen }],
      })
      await kafka.produce('trail', ['{"Records":[{"eventName":"a"},{"eventName":"b"}]}'])
      const broken = kafkaSource(kafka, {
        id: 't',
        topics: ['trail'],
        breakerRulesets: ['cloudtrail'],
      })
      const before = Date.now() / 1000
      await using collector = await startRelay({ sources: [source, broken] }, { runtime })
      const { logs: events, trail } = Object.groupBy(
        await collector.sink.received(103),
        ({ source }) => source,
      )
      expect(trail.map(({ event }) => event.eventName)).toEqual(['a', 'b'])
      const [keyed] = events.filter(({ event }) => typeof event !== 'string')
      const plain = events.filter((each) => each !== keyed).map(({ event }) => event)
      expect(Object.groupBy(plain, (text) => text.split(' ')[0])).toEqual(
        Object.fromEntries(codecs.map((codec) => [codec, texts(codec)])),
      )
      expect(keyed).toMatchObject({ source: 'logs', index: 'main' })
      expect(keyed.fields.seen).toBe('logs,1,1,user,t1,1.1')
      expect(keyed.time).toBeWithin(before - 120, before)
      expect(collector.sink.text).toContain(json)
    },
  )

  test('repeats nothing after a reload or a stop', async () => {
    using kafka = startKafka({ logs: 4 })
    await using collector = await startRelay({ sources: [kafkaSource(kafka)] })
    const { sink } = collector
    const sent = await spread(kafka, 'a')
    await sink.received(200)
    await collector.reload(relayTo(sink, { sources: [kafkaSource(kafka, { maxBytes: 9999 })] }))
    sent.push(...(await spread(kafka, 'b')))
    await sink.received(400)
    expect(await collector.stop()).toBe(0)
    sent.push(...(await spread(kafka, 'c')))
    await collector.start()
    await eventually(() => sortedTextsAt(sink), sent.toSorted())
  })

  test('loses nothing to a kill', async () => {
    using kafka = startKafka({ logs: 4 })
    const source = kafkaSource(kafka, { ...SHORT_SESSION, maxBytes: 999 })
    const sent = await spread(kafka, 'a')
    await using collector = await startRelay({ sources: [source] })
    await collector.sink.received(1)
    await collector.stop('SIGKILL')
    sent.push(...(await spread(kafka, 'b')))
    await collector.start()
    await eventually(() => distinctAt(collector.sink), sent.toSorted())
  })

  test('commits nothing that is not safe, and stays in the group while it waits', async () => {
    using kafka = startKafka({ logs: 1 })
    using _ = await startCoordinator(kafka, 'breakwater-k')
    using sink = startHecSink()
    let refusals = 0
    sink.answer = () => {
      refusals++
      return new Response('', { status: 503 })
    }
    const config = relayTo(sink, {
      sources: [kafkaSource(kafka, SHORT_SESSION)],
      queue: { type: 'direct' },
    })
    await kafka.produce('logs', numberedTexts('m', 10))
    await using blocked = await startCollector(config)
    await waitFor(() => refusals > 0)
    // Only a member that is alive learns of the newcomer, and of its own new share.
    using other = startHecSink()
    await using newcomer = await startCollector({ ...config, destinations: [other.destination()] })
    await waitFor(() => sharesOf(blocked).length > 1 && sharesOf(newcomer).length > 0)
    await blocked.stop('SIGKILL')
    await eventually(() => distinctAt(other), numberedTexts('m', 10))
  })

  test('shares the partitions among workers', async () => {
    using kafka = startKafka({ logs: 4 }, 2)
    using _ = await startCoordinator(kafka, 'breakwater-k')
    await using collector = await startRelay({
      sources: [kafkaSource(kafka, SHORT_SESSION)],
      workers: 2,
    })
    await eventually(
      () =>
        sharesOf(collector)
          .slice(-2)
          .map(({ length }) => length),
      [2, 2],
    )
    const sent = await spread(kafka, 'm')
    await eventually(() => distinctAt(collector.sink), sent.toSorted())
    expect(collector.stderr).not.toContain('INVALID_REQUEST')
    expect(await collector.stop()).toBe(0)
  })

  test('waits for a broker that is down, follows a leader, and stops in an outage', async () => {
    using kafka = startKafka({ logs: 1 }, 2)
    const setAll = (set) => [1, 2].map((broker) => set(broker))
    kafka.setLeader('logs', 0, 1)
    await kafka.produce('logs', ['first'])
    setAll(kafka.setDown)
    await using collector = await startRelay({ sources: [kafkaSource(kafka)] })
    await collector.logged('Reading from Kafka failed')
    expect((await fetch(`${collector.url}/services/collector/health`)).status).toBe(200)
    setAll(kafka.setUp)
    await collector.sink.received(1)
    kafka.setLeader('logs', 0, 2)
    await kafka.produce('logs', ['second'])
    await eventually(() => distinctAt(collector.sink), ['first', 'second'])
    setAll(kafka.setDown)
    expect(await collector.stop()).toBe(0)
  })

  test('begins at the end if told to, and keeps that place through a kill', async () => {
    using kafka = startKafka({ logs: 1 })
    await kafka.produce('logs', ['old'])
    const source = kafkaSource(kafka, { ...SHORT_SESSION, fromBeginning: false })
    await using collector = await startRelay({ sources: [source] })
    await waitFor(() => sharesOf(collector).length > 0)
    await collector.stop('SIGKILL')
    await kafka.produce('logs', ['new'])
    await collector.start()
    await eventually(() => distinctAt(collector.sink), ['new'])
  })

  test('reports a forbidden topic and an offset that is gone, and reads on', async () => {
    using kafka = startKafka({ logs: 1, secret: 1 })
    kafka.setTopicError('secret', TOPIC_AUTHORIZATION_FAILED)
    await using collector = await startRelay({
      sources: [kafkaSource(kafka, { topics: ['secret', 'logs'] })],
    })
    await kafka.produce('logs', ['m'])
    await collector.sink.received(1)
    expect(collector.stderr).toMatch(
      /A topic cannot be read.*k\/secret.*TOPIC_AUTHORIZATION_FAILED/,
    )
    kafka.failNext(API_KEYS.fetch, OFFSET_OUT_OF_RANGE)
    await collector.logged('An offset is no longer in Kafka')
    await eventually(() => sortedTextsAt(collector.sink), ['m', 'm'])
  })
})

test('members of a group get only the topics that they read', () => {
  const members = new Map([
    ['one', { topics: ['a'] }],
    ['two', { topics: ['a', 'b'] }],
  ])
  const topics = new Map(['a', 'b'].map((topic) => [topic, { partitionsCount: 2 }]))
  const shares = assign('one', members, new Set(['a']), { topics })
  expect(shares.map(({ assignments }) => [...assignments.values()])).toEqual([
    [{ topic: 'a', partitions: [0] }],
    [
      { topic: 'a', partitions: [1] },
      { topic: 'b', partitions: [0, 1] },
    ],
  ])
})

test('messages of an aborted transaction are skipped, up to its marker', () => {
  const [plain, transactional, marker] = [0, 0x10, 0x30]
  const isCommitted = committedIn([
    { producerId: 1n, firstOffset: 6n },
    { producerId: 1n, firstOffset: 0n },
  ])
  const kept = [
    [1n, transactional],
    [2n, transactional],
    [-1n, plain],
    [1n, marker],
    [1n, transactional],
    [1n, marker],
    [1n, transactional],
  ].map(([producerId, attributes], offset) =>
    isCommitted({ producerId, attributes, firstOffset: BigInt(offset), lastOffsetDelta: 0 }),
  )
  expect(kept).toEqual([false, true, true, false, true, false, false])
})

test.each([
  [{ brokers: [] }, 'It needs "brokers"'],
  [{ brokers: ['a:1,b:2'] }, 'Expected one "host:port"'],
  [{ topics: [] }, 'It needs "topics"'],
  [{ sasl: { mechanism: 'SCRAM-SHA-256', username: 'u' } }, 'needs "password"'],
  [{ type: 'eventhub', connectionString: 'SharedAccessKey=k' }, 'Expected "Endpoint=sb://'],
])('check refuses %j', async (more, cause) => {
  const sources = [kafkaSource({ brokers: ['127.0.0.1:1'] }, more)]
  await expect(check({ sources, defaultOutput: 'devnull' })).rejects.toThrow(cause)
})
