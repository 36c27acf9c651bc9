import { steadyClock } from '../core/clock.ts'
import { inSlices } from '../core/slices.ts'
import { stringifyJson } from '../core/values.ts'
import type { Delivery } from '../delivery/index.ts'
import { HELD_LANE, isCentral, STREAMS_LANE } from '../delivery/queue/lane-names.ts'
import type { IndexStore } from '../pipeline/streams/index-store.ts'
import { Streams } from '../pipeline/streams/streams.ts'
import type { Acks } from '../sources/hec/acks.ts'
import type { Connection } from '../sources/http/sender-address.ts'
import type { CheckpointStore } from '../sources/pollers/checkpoint.ts'
import { reply } from '../sources/replies.ts'
import { Sources } from '../sources/sources.ts'
import { editsAfterStreams } from './after-streams.ts'
import type { Config } from './config/schema.ts'
import { compileGeneration, type Generation, type Platform, type Services } from './generation.ts'
import { Lanes } from './lanes.ts'
import { Outboxes } from './outboxes.ts'
import { Probes } from './probes.ts'
import type { Volume } from './volume/volume.ts'

export interface CollectorSetting extends Platform {
  openDelivery(config: Config): Promise<Delivery>
  acks?: Acks
  /** Where the index outlasts a restart. */
  indexStoreOf?(config: Config): IndexStore | undefined
  checkpointsOf?(config: Config): CheckpointStore | undefined
  /** Where the platform keeps pollers' schedules, and calls `poll`. */
  hasCronTriggers?: boolean
  /** False for a collector that leaves streams and pollers to another, until `startStreams`. */
  runsStreams?: boolean
  /** Asks the collector that does run them. */
  queryIndex?(query: string, limit: number): Promise<string[]>
}

interface Running {
  generation: Generation
  stopLookups(): void
}

/** The part of the grace period in which windows may read their backlog. The rest stays queued. */
const CATCH_UP_SHARE = 0.25
const INDEX_PATIENCE_MILLISECONDS = 1000

/** Compiles a config as `serve` would, and throws what is wrong with it. */
export async function checkConfig(config: Config, platform: Platform): Promise<void> {
  const { host } = platform
  const streams = new Streams(host)
  const outboxes = new Outboxes(async () => {}, host)
  const { engine } = await compileGeneration(config, platform, {
    outboxes,
    streams,
    probes: new Probes(outboxes),
    sources: new Sources({ host, isQueueFull: () => false, queryIndex: async () => [] }),
  })
  streams.run(engine.streams)
  streams.stop()
}

/** Sources, engine and delivery, behind one `fetch`. It is the same on every runtime. */
export class Collector {
  readonly probes: Probes
  /** With the index, which the console queries. */
  readonly streams: Streams
  readonly #platform: CollectorSetting
  readonly #services: Services
  #delivery!: Delivery
  #lanes!: Lanes
  #running!: Running
  #retiring: Promise<unknown> = Promise.resolve()
  #runsStreams: boolean
  #closing = false

  private constructor(setting: CollectorSetting) {
    const outboxes = new Outboxes(
      (parcels, checkpoint) => this.#delivery.accept(parcels, checkpoint),
      setting.host,
    )
    outboxes.onStuck = (isStuck) => this.#lanes.setPaused(isStuck)
    this.streams = new Streams(setting.host)
    this.probes = new Probes(outboxes)
    this.#platform = setting
    this.#runsStreams = setting.runsStreams ?? true
    this.#services = {
      outboxes,
      streams: this.streams,
      probes: this.probes,
      sources: new Sources({
        host: setting.host,
        acks: setting.acks,
        checkpoints: () => setting.checkpointsOf?.(this.generation.config),
        isQueueFull: () => this.#delivery.full || outboxes.isStuck,
        queryIndex: async (query, limit, isAllowed) => {
          if (!(isAllowed ?? !editsAfterStreams(this.generation.config))) {
            throw new Error('The index may hold unmasked events, so queries need "queries": true')
          }
          if (this.#runsStreams) return this.queryIndex(query, limit)
          if (setting.queryIndex) return setting.queryIndex(query, limit)
          throw new Error('Another collector runs the streams, and has the index')
        },
      }),
    }
  }

  static async start(config: Config, setting: CollectorSetting): Promise<Collector> {
    const collector = new Collector(setting)
    const generation = await compileGeneration(config, setting, collector.#services)
    collector.#delivery = await setting.openDelivery(config)
    collector.#lanes = new Lanes(
      collector.#delivery,
      collector.#services.outboxes,
      collector.streams,
      setting.host,
    )
    collector.#adoptLanes(generation)
    collector.#run(generation)
    await collector.#services.sources.start().catch(async (error) => {
      await collector.close(0)
      throw error
    })
    if (collector.#runsStreams && !setting.hasCronTriggers)
      await collector.#services.sources.setLease(true)
    return collector
  }

  get generation(): Generation {
    return this.#running.generation
  }

  get volume(): Volume {
    return this.#services.outboxes.volume
  }

  get delivery(): Delivery {
    return this.#delivery
  }

  readonly fetch = (request: Request, connection: Connection = {}): Response | Promise<Response> =>
    this.#closing
      ? reply('shuttingDown', undefined, { 'retry-after': '1', connection: 'close' })
      : this.#running.generation.fetch(request, connection)

  /** If this throws, the old config goes on running. */
  async reload(config: Config): Promise<void> {
    const commit = await this.prepare(config)
    await commit()
  }

  /** Compiles a config, and gives the function that switches to it. */
  async prepare(config: Config): Promise<() => Promise<void>> {
    const generation = await compileGeneration(
      config,
      this.#platform,
      this.#services,
      this.generation,
    )
    return () => {
      const old = this.#running
      const handedOver = this.#run(generation)
      generation.lookups.succeed?.(old.generation.lookups)
      this.#retiring = Promise.all([this.#retiring, this.#retire(old, handedOver)]).then(() => {})
      return this.#services.sources.restart()
    }
  }

  /** The first entries that match, as JSON. What was queued just before is indexed first. */
  async queryIndex(query: string, limit: number): Promise<string[]> {
    const { compileRiemannQuery } = await import('../expressions/query/riemann.ts')
    const matches = compileRiemannQuery(query)
    const deadline = steadyClock(this.#platform.host.clock).now() + INDEX_PATIENCE_MILLISECONDS
    await this.#lanes.catchUp(() => [STREAMS_LANE], deadline)
    return (await inSlices(this.streams.index.find(matches, limit))).map(stringifyJson)
  }

  /** Queues a destination's dead letters again, through the steps of its pipeline that are new to them. */
  async replay(id: string): Promise<number> {
    const { host } = this.#platform
    const { config, lookups } = this.generation
    const target = config.destinations.find((destination) => destination.id === id)
    const rerun =
      target && (await import('./replaying.ts')).rerunFor(config, target, { host, lookups })
    const events = await this.#delivery.replay(id, rerun?.transform)
    const notes = [...(rerun?.notes ?? [])].join('. ')
    if (notes) host.log.warn('Dead letters were replayed', { subject: id, events, notes })
    return events
  }

  /** One run of a source's poller, for whoever holds its lease. Gives false if it failed. */
  poll(id: string, dueAt: number, signal: AbortSignal): Promise<boolean> {
    return this.#services.sources.polling(id).run(dueAt, signal)
  }

  /** Makes this the one collector that runs the top-level streams and the pollers. */
  startStreams(): void {
    this.#runsStreams = true
    void this.#services.sources.setLease(true)
    this.#runStreams(this.generation)
    this.#consume(this.generation)
  }

  /** Passes on what the streams hold, and leaves their lane to another collector. */
  async stopStreams(): Promise<void> {
    this.#runsStreams = false
    void this.#services.sources.setLease(false)
    for (const lane of this.#lanes.names.filter(isCentral)) this.#lanes.stop(lane)
    this.streams.stop()
    await this.#services.outboxes.saved()
  }

  /** Lets requests under way finish, and delivers what it can within the grace period. */
  async close(graceMilliseconds: number): Promise<void> {
    const clock = steadyClock(this.#platform.host.clock)
    const deadline = clock.now() + graceMilliseconds
    this.#closing = true
    const timeUp = Promise.withResolvers<void>()
    const cancel = clock.after(graceMilliseconds, timeUp.resolve)
    await Promise.race([this.#finish(graceMilliseconds * CATCH_UP_SHARE), timeUp.promise])
    cancel()
    this.#services.sources.interrupt()
    await this.#delivery.close(Math.max(0, deadline - clock.now()))
  }

  /** Resolves when no source uses the config before it. */
  #run(generation: Generation): Promise<void> {
    const { targets, engine, lookups, config } = generation
    // If all streams were removed, they first finish what is queued for them.
    if (this.#runsStreams && config.streams.length > 0) this.#runStreams(generation)
    generation.watch?.start()
    this.#delivery.configure(targets, (outputId, events) =>
      this.#services.outboxes.collect(events, engine.output(outputId)),
    )
    this.#running = { generation, stopLookups: lookups.watch() }
    this.#consume(generation)
    return this.#services.sources.switchTo(generation)
  }

  #runStreams({ engine, config, watch }: Generation): void {
    this.streams.run(engine.streams, this.#platform.indexStoreOf?.(config), watch?.stream)
  }

  #consume({ senders, readers }: Generation): void {
    for (const { name, origin } of senders) this.#lanes.origins.set(name, origin)
    for (const [lane, read] of readers.byLane) {
      if (!isCentral(lane) || this.#runsStreams) this.#lanes.consume(lane, read)
    }
  }

  #adoptLanes({ readers }: Generation): void {
    const delivery = this.#delivery
    const withEvents = delivery
      .status()
      .lanes.filter(({ role }) => role === 'stream')
      .map(({ id, name }) => (name === HELD_LANE ? STREAMS_LANE : id))
    readers.adopt(withEvents, (lane) => delivery.knowsLane?.(lane) ?? false)
    for (const subject of withEvents.filter((lane) => !readers.byLane.has(lane))) {
      const message = 'The queue keeps events for a stream or window that was removed'
      this.#platform.host.log.warn(message, { subject })
    }
  }

  /** A lane that the new config lacks is read to its end by the old one. */
  async #retire({ generation, stopLookups }: Running, handedOver: Promise<void>): Promise<void> {
    stopLookups()
    await handedOver
    const removed = () =>
      [...generation.readers.byLane.keys()].filter(
        (lane) => !this.generation.readers.byLane.has(lane),
      )
    const flush = () => {
      if (this.generation.config.streams.length === 0) this.streams.flush()
      generation.engine.close()
    }
    generation.readers.abandon(removed())
    await this.#lanes.drain(removed, flush, Number.POSITIVE_INFINITY)
    for (const lane of removed()) this.#lanes.stop(lane)
    flush()
    if (this.generation.config.streams.length === 0) this.streams.stop()
    await this.#services.outboxes.saved()
  }

  async #finish(catchUpMilliseconds: number): Promise<void> {
    const { generation, stopLookups } = this.#running
    stopLookups()
    await Promise.all([this.#retiring, this.#services.sources.drain()])
    const flush = () => {
      this.streams.flush()
      generation.engine.close()
    }
    const deadline = steadyClock(this.#platform.host.clock).now() + catchUpMilliseconds
    await this.#lanes.drain(() => this.#lanes.names, flush, deadline)
    for (const lane of this.#lanes.names) this.#lanes.stop(lane)
    flush()
    await this.stopStreams()
  }
}
