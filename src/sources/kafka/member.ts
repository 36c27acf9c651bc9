import { Consumer } from '@platformatic/kafka'
import { sleep, waitAtMost } from '../../core/clock.ts'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import { untilAborted } from '../../core/until-aborted.ts'
import { isUnknownTopic, isWrongTopic } from '../../destinations/kafka/errors.ts'
import type { Listener, StartContext } from '../source.ts'
import { assign } from './assigner.ts'
import { Partitions } from './partitions.ts'
import type { ConsumerConfig } from './schema.ts'
import { type Subscription, subscriptionOf } from './subscription.ts'

const FAILURES: Metric = { name: 'kafka_failures_total', help: 'Times that reading Kafka failed' }
const LAG: Metric = {
  name: 'kafka_lag_messages',
  help: "Messages that are yet to be read from this process's partitions, as of the last fetch",
}

const FIRST_PAUSE_MILLISECONDS = 250
const LONGEST_PAUSE_MILLISECONDS = 10_000
/** A failure may be only a leader's move. After so many in a row, the member starts afresh. */
const MOST_FAILURES = 3
const TOPIC_CHECK_MILLISECONDS = 30_000
/** For the last commit and the goodbye, so that a broker that is down holds up no stop. */
const PARTING_MILLISECONDS = 3000
/** Ends a session that has not failed. */
const REJOIN = Symbol('rejoin')

/** Reads until it is stopped. Brokers that are down, now or later, are tried again. */
export function consume(config: ConsumerConfig, context: StartContext): Listener {
  const stop = new AbortController()
  const running = new Member(config, context).run(stop.signal)
  return {
    stop() {
      stop.abort()
      return running
    },
  }
}

/** This process's place in the consumer group. Its heartbeats go on while the queue is full. */
class Member {
  readonly #config: ConsumerConfig
  readonly #context: StartContext
  /** Of each topic, how many partitions it had when it was first looked for. */
  readonly #firstCounts = new Map<string, number>()
  #subscription: Subscription | undefined
  #partitions: Partitions | undefined
  #failures = 0

  constructor(config: ConsumerConfig, context: StartContext) {
    this.#config = config
    this.#context = context
  }

  async run(signal: AbortSignal): Promise<void> {
    const labels = { source: this.#config.id }
    const { metrics } = this.#context.host
    const removeGauge = metrics.gauge(LAG, labels, () => this.#partitions?.lag ?? 0)
    while (!signal.aborted) await this.#session(signal).catch((error) => this.#fail(error, signal))
    removeGauge()
  }

  /** From joining to leaving. It reads secrets and certificates anew. */
  async #session(stop: AbortSignal): Promise<void> {
    const config = this.#config
    const { clock } = this.#context.host
    const { sessionTimeout, rebalanceTimeout, heartbeatInterval } = config
    this.#subscription = subscriptionOf(config, this.#context)
    const { options, topics, groupId } = this.#subscription
    const consumer = new Consumer({
      ...options,
      // A request to join is answered only when all members have joined.
      requestTimeout: Math.max(config.requestTimeout, rebalanceTimeout + 5000),
      groupId,
      sessionTimeout,
      rebalanceTimeout,
      heartbeatInterval,
      partitionAssigner: assign,
    })
    const broken = new AbortController()
    const signal = AbortSignal.any([stop, broken.signal])
    consumer.on('error', (error) => broken.abort(error))
    consumer.on('consumer:heartbeat:stalled', ({ lastError }) =>
      broken.abort(lastError ?? new Error('The group answers no heartbeats')),
    )
    const partitions = new Partitions(consumer, options, config, this.#context, this.#firstCounts)
    this.#partitions = partitions
    try {
      const counts = await untilAborted(this.#countPartitions(consumer, topics), signal)
      if (counts.size === 0) throw new Error('None of its topics can be read')
      consumer.topics.trackAll(...counts.keys())
      await untilAborted(consumer.joinGroup({}), signal)
      void this.#watchTopics(consumer, topics, counts, signal).then(() => broken.abort(REJOIN))
      while (!signal.aborted) await this.#generation(consumer, partitions, signal)
      if (!stop.aborted && broken.signal.reason !== REJOIN) throw broken.signal.reason
    } finally {
      broken.abort(REJOIN)
      this.#partitions = undefined
      const committed = partitions.commit().catch(() => {})
      const left = committed.then(() => consumer.close(true))
      await waitAtMost(clock, PARTING_MILLISECONDS, left)
      void consumer.close(true).catch(() => {})
      void consumer.connections.close().catch(() => {})
    }
  }

  /** Reads what is assigned, until the group is rebalanced. */
  async #generation(consumer: Consumer, partitions: Partitions, session: AbortSignal) {
    const rebalanced = new AbortController()
    const signal = AbortSignal.any([session, rebalanced.signal])
    const end = () => rebalanced.abort()
    consumer.on('consumer:group:join', end)
    try {
      await partitions.read(signal, () => {
        this.#failures = 0
      })
    } catch (error) {
      if (signal.aborted) return
      if (this.#failures >= MOST_FAILURES) throw error
      consumer.clearMetadata()
      await this.#fail(error, signal)
    } finally {
      consumer.off('consumer:group:join', end)
    }
  }

  /** A topic that is missing or forbidden is reported, and blocks no other. */
  async #countPartitions(consumer: Consumer, topics: string[]): Promise<Map<string, number>> {
    const counts = new Map<string, number>()
    await consumer.metadata({ topics: [], forceUpdate: true })
    for (const topic of topics) {
      try {
        const metadata = await consumer.metadata({ topics: [topic], forceUpdate: true })
        counts.set(topic, metadata.topics.get(topic)?.partitionsCount ?? 0)
      } catch (error) {
        if (!isWrongTopic(error)) throw error
        const details = { subject: `${this.#config.id}/${topic}`, cause: this.#describe(error) }
        this.#context.host.log.error('A topic cannot be read', details)
        // One that is only forbidden may be old.
        if (!isUnknownTopic(error)) continue
      }
      if (!this.#firstCounts.has(topic)) this.#firstCounts.set(topic, counts.get(topic) ?? 0)
    }
    return counts
  }

  /** Resolves when a topic or partition has come or gone, which Kafka leaves members to notice. */
  async #watchTopics(
    consumer: Consumer,
    topics: string[],
    known: Map<string, number>,
    signal: AbortSignal,
  ): Promise<void> {
    for (let counts = known; String([...counts]) === String([...known]); ) {
      await sleep(this.#context.host.clock, TOPIC_CHECK_MILLISECONDS, signal)
      if (signal.aborted) return
      counts = await this.#countPartitions(consumer, topics).catch(() => known)
    }
  }

  async #fail(error: unknown, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return
    const { clock, log, metrics } = this.#context.host
    const { id } = this.#config
    metrics.counter(FAILURES, { source: id }).value++
    log.error('Reading from Kafka failed', { subject: id, cause: this.#describe(error) })
    const pause = FIRST_PAUSE_MILLISECONDS * 2 ** this.#failures++
    await sleep(clock, Math.min(pause, LONGEST_PAUSE_MILLISECONDS), signal)
  }

  #describe(error: unknown): string {
    return this.#subscription?.describe(error) ?? messageOf(error)
  }
}
