import type { Host } from '../core/host.ts'
import { messageOf } from '../core/log.ts'
import { byId, findById } from '../core/schema/nearest.ts'
import type { Parcel } from '../event/batch.ts'
import { eventsIn, parcelOf } from '../event/batch.ts'
import { Admission } from './admission.ts'
import type { BackEnd } from './back-end.ts'
import { listDeadLetters } from './dead-letters.ts'
import {
  type Delivery,
  type DeliveryStatus,
  type Divert,
  type Handle,
  type LaneReport,
  passOn,
  type Target,
  type TargetConfig,
} from './delivery.ts'
import { Dispatcher, type DispatcherContext, type Refusals } from './dispatcher.ts'
import { publishStatus } from './gauges.ts'
import { describeLanes, holdsSomething } from './lane-report.ts'
import { countDeadLetters } from './metrics.ts'
import { laneName, REFUSED, STREAM } from './queue/lane-names.ts'
import { moveLane, type Transform } from './queue/move.ts'
import type { Checkpoint, Label, Queue } from './queue/queue.ts'
import { subscribe } from './subscription.ts'

/** Delivery through a queue, which it closes when it is closed. */
export function queuedDelivery(queue: Queue, host: Host): Delivery {
  return new QueuedDelivery(queue, host)
}

class QueuedDelivery implements Delivery, DispatcherContext {
  readonly queue: Queue
  readonly host: Host
  readonly #admission: Admission
  readonly #closed = new AbortController()
  /** By lane. */
  readonly #dispatchers = new Map<string, Dispatcher>()
  readonly #streamLanes = new Set<string>()
  readonly #stopping = new Set<Promise<void>>()
  readonly #removeGauges: () => void

  constructor(queue: Queue, host: Host) {
    this.queue = queue
    this.host = host
    this.#admission = new Admission(queue, host, (lane) => this.#dispatchers.get(lane)?.flush())
    this.#removeGauges = publishStatus(() => this.#status(), host)
  }

  configure(targets: Target[], divert: Divert): void {
    this.#admission.configure(targets, divert)
    const byLane = new Map(
      targets.map((target) => [laneName(target.config.type, target.config.id), target]),
    )
    for (const [lane, dispatcher] of this.#dispatchers)
      if (!byLane.has(lane)) this.#retire(dispatcher)
    for (const [lane, target] of byLane) {
      const dispatcher = this.#dispatchers.get(lane)
      if (dispatcher) dispatcher.update(target)
      else this.#dispatchers.set(lane, new Dispatcher(lane, target, this))
    }
    for (const { name, role, events } of this.status().lanes) {
      if (role !== 'orphaned' || events === 0) continue
      const message = 'The queue keeps events for a destination that was removed or retyped'
      this.host.log.warn(message, { subject: name, events })
    }
  }

  accept(parcels: Parcel[], checkpoint?: Checkpoint): Promise<void> {
    return this.#admission.accept(parcels, checkpoint)
  }

  get takesCheckpoints(): boolean | undefined {
    return this.queue.takesCheckpoints
  }

  get full(): boolean {
    return (
      this.#configs.some(({ id }) => this.#admission.refuses(id)) ||
      [...this.#streamLanes].some((lane) => this.queue.lacksRoom(lane))
    )
  }

  subscribe(id: string, handle: Handle): () => void {
    const lane = laneName(STREAM, id)
    const stop = new AbortController()
    this.#streamLanes.add(lane)
    void subscribe(this, lane, handle, AbortSignal.any([stop.signal, this.#closed.signal]))
    return () => stop.abort()
  }

  knowsLane(id: string): boolean {
    return this.queue.lanes().some(({ name }) => name === laneName(STREAM, id))
  }

  status(): DeliveryStatus {
    const { destinations, lanes } = this.#status()
    return { destinations, lanes: lanes.filter(holdsSomething) }
  }

  #status(): DeliveryStatus {
    const lanes = this.#lanes()
    const destinations = [...this.#dispatchers.values()].map(({ lane, backEnd, throttle }) => {
      const { events = 0, bytes = 0, oldest } = lanes.find(({ name }) => name === lane) ?? {}
      const { id, type } = backEnd.config
      const full = this.#admission.isFull(id)
      return {
        id,
        type,
        events,
        bytes,
        oldest,
        full,
        concurrency: throttle.limit,
        ...backEnd.health,
      }
    })
    return { destinations, lanes }
  }

  deadLetters(limit: number) {
    return listDeadLetters(this.queue, limit)
  }

  async replay(destinationId: string, transform?: Transform): Promise<number> {
    const { type, id } = findById(byId(this.#configs), destinationId, 'destination')
    return moveLane(
      this.queue,
      { from: laneName(REFUSED, id), to: laneName(type, id) },
      this.queue,
      transform,
    )
  }

  async close(graceMilliseconds: number): Promise<void> {
    const dispatchers = [...this.#dispatchers.values()]
    await Promise.all(dispatchers.map((dispatcher) => dispatcher.drain(graceMilliseconds)))
    this.#closed.abort()
    for (const dispatcher of dispatchers) this.#retire(dispatcher)
    await Promise.all(this.#stopping)
    this.#removeGauges()
    await this.queue.close()
  }

  /** A batch must name its sender if its token may be passed on, or its dead letters may stop it. */
  needsSender({ id, fallback, tokenPassthrough }: TargetConfig): boolean {
    return (
      tokenPassthrough === true ||
      (fallback !== undefined && this.#configs.some((config) => config.tokenPassthrough)) ||
      this.#admission.overfullQuota(laneName(REFUSED, id)) !== undefined
    )
  }

  /** Refused events go to the fallback if it can take them, and else to dead letters. */
  async setAside(backEnd: BackEnd, refusals: Refusals, { diverted, passed }: Label): Promise<void> {
    const { id, fallback } = backEnd.config
    if (fallback !== undefined && !diverted) {
      try {
        return await this.#divert(backEnd, fallback, refusals)
      } catch (error) {
        const details = { subject: id, cause: messageOf(error) }
        this.host.log.warn("A destination's fallback can't take its refused events", details)
      }
    }
    const lane = laneName(REFUSED, id)
    await this.#admission.keepRefused(
      refusals.map(({ batch, reason }) => ({
        ...parcelOf(batch, lane),
        deadReason: reason,
        passed,
      })),
    )
    for (const { batch, reason } of refusals) countDeadLetters(id, batch.count, reason, this.host)
  }

  async #divert(backEnd: BackEnd, fallback: string, refusals: Refusals): Promise<void> {
    const { divert } = this.#admission
    const parcels = refusals.flatMap(({ batch }) => passOn(divert, fallback, batch, true))
    await this.#admission.accept(parcels)
    backEnd.counters.diverted.refused.value += eventsIn(refusals.map(({ batch }) => batch))
    const details = { subject: backEnd.config.id, reason: refusals[0].reason }
    this.host.log.warn('A destination refused events, which go to its fallback', details)
  }

  get #configs(): TargetConfig[] {
    return [...this.#dispatchers.values()].map((dispatcher) => dispatcher.backEnd.config)
  }

  #retire(dispatcher: Dispatcher): void {
    this.#dispatchers.delete(dispatcher.lane)
    const stopped = dispatcher.stop().finally(() => this.#stopping.delete(stopped))
    this.#stopping.add(stopped)
  }

  /** Every lane, also those that nothing was written to yet. */
  #lanes(): LaneReport[] {
    const { queue } = this
    const lanes = queue.lanes()
    for (const name of [...this.#dispatchers.keys(), ...this.#streamLanes]) {
      if (!lanes.some((lane) => lane.name === name)) lanes.push({ name, events: 0, bytes: 0 })
    }
    const now = this.host.clock.now()
    return describeLanes(lanes, {
      destinations: this.#configs,
      freeBytes: queue.freeBytes?.(),
      now,
    })
  }
}
