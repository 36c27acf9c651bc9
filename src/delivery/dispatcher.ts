import { sleep, steadyClock } from '../core/clock.ts'
import type { Host } from '../core/host.ts'
import { messageOf } from '../core/log.ts'
import type { Outcome } from '../destinations/destination.ts'
import type { Batch, Parcel } from '../event/batch.ts'
import { bytesIn, eventsIn, parcelOf } from '../event/batch.ts'
import { BackEnd } from './back-end.ts'
import type { Target, TargetConfig } from './delivery.ts'
import { Changes } from './queue/changes.ts'
import type { Lease, Queue, Receipt } from './queue/queue.ts'
import { Scheduler, type Track } from './scheduler.ts'
import type { Throttle } from './throttle.ts'

export const QUEUE_RETRY_MILLISECONDS = 1000

const MAX_PARKED_BYTES = 64 << 20
const SHARED_DRAIN_MILLISECONDS = 1000
const FAILURES_WHILE_DRAINING = 3

export type Refusals = NonNullable<Outcome['refused']>

export interface DispatcherContext {
  queue: Queue
  host: Host
  needsSender(config: TargetConfig): boolean
  /** Resolves when refused events are safe elsewhere. */
  setAside(
    backEnd: BackEnd,
    refusals: Refusals,
    from: Pick<Parcel, 'diverted' | 'passed'>,
  ): Promise<void>
}

/** A lease without its bytes, so that what stands aside holds only the events that are unsent. */
interface Job {
  unsent: Batch[]
  readonly events: number
  readonly bytes: number
  readonly diverted: boolean | undefined
  readonly queuedAt: number
  readonly hasBacklog: boolean
  readonly receipt: Receipt
  /** While this is above 0, the job leaves its place to another. */
  parkedBytes: number
}

const jobOf = ({ batch, receipt, leftMore }: Lease): Job => ({
  unsent: [batch],
  events: batch.count,
  bytes: batch.bytes.length,
  diverted: batch.diverted,
  queuedAt: batch.queuedAt,
  hasBacklog: leftMore,
  receipt,
  parkedBytes: 0,
})

/** Drains one lane into its destination. */
export class Dispatcher {
  readonly lane: string
  readonly backEnd: BackEnd
  readonly throttle: Throttle
  readonly #context: DispatcherContext
  readonly #changes: Changes
  readonly #scheduler: Scheduler
  readonly #stop = new AbortController()
  readonly #pumping: Promise<void>
  /** Interrupts the wait for records, when its terms have changed. */
  #wait = new AbortController()
  #leases = 0
  /** Jobs that only await acknowledgements, or stand aside. */
  readonly #parked = { leases: 0, bytes: 0 }
  /** Jobs that stand aside, with their bytes as the queue counts them. */
  readonly #aside = { leases: 0, bytes: 0 }
  /** Its pipeline, which what was queued before `since` may not have passed. */
  #pipeline: { steps: string | undefined; since: number }
  /** Its lane is full, so waiting would bring no more. */
  #isFlushing = false
  #isDraining = false
  #takesMore = true

  constructor(lane: string, target: Target, context: DispatcherContext) {
    const backEnd = new BackEnd(target, context.host)
    this.lane = lane
    this.backEnd = backEnd
    this.#pipeline = { steps: target.steps, since: context.host.clock.now() }
    this.#context = context
    this.#changes = new Changes(context.host.clock)
    this.#scheduler = new Scheduler(backEnd, steadyClock(context.host.clock), this.#changes)
    this.throttle = this.#scheduler.main.throttle
    this.#pumping = this.#pump()
  }

  update(target: Target): void {
    const { steps } = target
    if (steps !== this.#pipeline.steps)
      this.#pipeline = { steps, since: this.#context.host.clock.now() }
    this.backEnd.update(target)
    this.#tryAtOnce()
  }

  flush(): void {
    if (this.#isFlushing) return
    this.#isFlushing = true
    this.#interrupt()
  }

  #tryAtOnce(): void {
    if (this.backEnd.problem?.retryAfterMilliseconds === undefined) this.#scheduler.resetBackOff()
    this.#interrupt()
  }

  /** Sends on until the lane is empty, the back end fails or the time is up. */
  async drain(milliseconds: number): Promise<void> {
    const { queue } = this.#context
    const clock = steadyClock(this.#context.host.clock)
    const { main, aside } = this.#scheduler
    const { signal } = this.#stop
    const deadline = clock.now() + milliseconds
    this.#isDraining = true
    this.#tryAtOnce()
    const isDown = () =>
      (main.tries === 0 && main.throttle.failures >= FAILURES_WHILE_DRAINING) ||
      main.throttle.resumeAt > deadline
    const givenUp = (unit: 'leases' | 'bytes') =>
      aside.tries === 0 && aside.throttle.failures > 0 ? this.#aside[unit] : 0
    const isOver = () => queue.bytesIn(this.lane) <= givenUp('bytes') || isDown()
    if (!queue.isShared) return this.#changes.until(isOver, signal, milliseconds)
    // Other collectors keep such a lane filled, and go on with it.
    await this.#changes.until(isOver, signal, Math.min(milliseconds, SHARED_DRAIN_MILLISECONDS))
    this.#takesMore = false
    this.#interrupt()
    const isDone = () => this.#leases === givenUp('leases') || isDown()
    await this.#changes.until(isDone, signal, Math.max(0, deadline - clock.now()))
  }

  /** Aborts the tries under way. Whatever wasn't accepted stays in the queue. */
  async stop(): Promise<void> {
    this.#stop.abort()
    this.#interrupt()
    await this.#pumping
    await this.#changes.until(() => this.#leases === 0)
    await this.backEnd.close()
  }

  #interrupt(): void {
    this.#wait.abort()
    this.#wait = new AbortController()
    this.#changes.announce()
  }

  async #pump(): Promise<void> {
    const { signal } = this.#stop
    while (!signal.aborted) {
      await this.#changes.until(
        () => this.#leases - this.#parked.leases < this.throttle.limit,
        signal,
      )
      if (signal.aborted || !this.#takesMore) return
      const { destination, config } = this.backEnd
      // A batch must be due well before it fills the lane.
      const batchBytes = Math.min(
        destination.batchBytes,
        Math.ceil((config.maxQueueBytes ?? Infinity) / 2),
      )
      try {
        const lease = await this.#context.queue.take(this.lane, batchBytes, {
          lingerMilliseconds:
            this.#isDraining || this.#isFlushing ? 0 : destination.lingerMilliseconds,
          signal: this.#wait.signal,
          senders: this.#context.needsSender(this.backEnd.config) ? 'apart' : 'together',
        })
        if (!lease) continue
        this.#isFlushing &&= lease.leftMore
        void this.#deliver(jobOf(lease))
      } catch (error) {
        await this.#pauseAfter('The queue could not be read', error)
      }
    }
  }

  async #deliver(job: Job): Promise<void> {
    const { unsent, receipt } = job
    const { main, aside } = this.#scheduler
    let track = main
    this.#leases++
    while (unsent.length > 0 && (await this.#scheduler.take(track, this.#stop.signal))) {
      const standsAside = await this.#sendNext(job, track)
      if (standsAside && track === main) {
        track = aside
        aside.throttle.failed(aside.throttle.round, false)
        this.#countAside(job, 1)
      }
      if (track === aside) this.#park(job, bytesIn(unsent))
    }
    // A back end that takes one request at a time may need their order, which requeuing would upset.
    const mayRequeue = eventsIn(unsent) < job.events && this.backEnd.destination.maxConcurrency > 1
    if (unsent.length === 0 || (mayRequeue && (await this.#requeue(job)))) receipt.done()
    else receipt.release()
    if (track === aside) this.#countAside(job, -1)
    this.#leases--
    this.#park(job, 0)
  }

  /** Tries the first of a job's batches, and tells whether the job should stand aside. */
  async #sendNext(job: Job, track: Track): Promise<boolean> {
    const { unsent } = job
    const { refused = [], retry } = await this.#try(unsent.shift() as Batch, job, track)
    if (retry?.standsAside) unsent.push(...retry.batches)
    else unsent.unshift(...(retry?.batches ?? []))
    if (refused.length > 0 && !(await this.#setAside(refused, job))) {
      unsent.unshift(...refused.map((refusal) => refusal.batch))
    }
    return retry?.standsAside === true
  }

  async #try(batch: Batch, job: Job, track: Track): Promise<Outcome> {
    const scheduler = this.#scheduler
    const { round } = track.throttle
    let hasSlot = true
    const outcome = await this.backEnd.send(batch, this.#stop.signal, () => {
      if (!hasSlot || !this.#park(job, job.bytes)) return
      hasSlot = false
      scheduler.succeeded(track, job.hasBacklog)
      scheduler.giveBack(track)
    })
    const { retry } = outcome
    if (retry) scheduler.failed(track, round, eventsIn(retry.batches) < batch.count, retry.problem)
    else if (hasSlot) scheduler.succeeded(track, job.hasBacklog)
    if (hasSlot) scheduler.giveBack(track)
    else if (track === scheduler.main) this.#park(job, 0)
    return outcome
  }

  /** Lets another job take this one's place, if memory allows so many bytes. 0 takes it back. */
  #park(job: Job, bytes: number): boolean {
    const parked = this.#parked
    const before = job.parkedBytes
    job.parkedBytes = parked.bytes - before + bytes <= MAX_PARKED_BYTES ? bytes : 0
    parked.bytes += job.parkedBytes - before
    parked.leases += Math.sign(job.parkedBytes) - Math.sign(before)
    this.#changes.announce()
    return job.parkedBytes > 0
  }

  #countAside({ bytes }: Job, sign: 1 | -1): void {
    this.#aside.leases += sign
    this.#aside.bytes += sign * bytes
  }

  async #setAside(refusals: Refusals, { diverted, queuedAt }: Job): Promise<boolean> {
    const passed = queuedAt >= this.#pipeline.since ? this.#pipeline.steps : undefined
    do {
      try {
        await this.#context.setAside(this.backEnd, refusals, { diverted, passed })
        return true
      } catch (error) {
        await this.#pauseAfter('Refused events are held until they can be stored', error)
      }
    } while (!this.#stop.signal.aborted)
    return false
  }

  /** Keeps only the rest of a batch, so that the next start doesn't repeat what was accepted. */
  #requeue({ unsent, diverted }: Job): Promise<boolean> {
    const parcels = unsent.map((batch) => ({ ...parcelOf(batch, this.lane), diverted }))
    return this.#context.queue.append(parcels).then(
      () => true,
      () => false,
    )
  }

  #pauseAfter(message: string, error: unknown): Promise<void> {
    const details = { subject: this.backEnd.config.id, cause: messageOf(error) }
    this.#context.host.log.error(message, details)
    return sleep(this.#context.host.clock, QUEUE_RETRY_MILLISECONDS, this.#stop.signal)
  }
}
