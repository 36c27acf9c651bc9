import { release } from '../core/bytes.ts'
import { type Clock, sleep } from '../core/clock.ts'
import { Busy, QueueFull } from '../delivery/index.ts'
import type { Event } from '../event/event.ts'
import type { Chunks } from './codecs.ts'
import type { Framer } from './decoding.ts'
import type { Body } from './decompression.ts'
import { FREE_BYTES, type Reservation } from './memory.ts'
import { Refusal } from './replies.ts'
import { type Outbox, type Sender, tokenChanged } from './senders.ts'

/** A long stream is committed in batches of at most these sizes and this age. */
export const BATCH_BYTES = 1024 * 1024
export const BATCH_EVENTS = 20_000
const BATCH_MILLISECONDS = 1000
/** These bound the events that are made at once, however tiny they are. */
const WHOLE_BYTES = 512 * 1024
const PIECE_BYTES = 64 * 1024
/** A connection looks for room in a full queue soon, or the queue would run empty between looks. */
const FIRST_PAUSE_MILLISECONDS = 20
const LONGEST_PAUSE_MILLISECONDS = 1000

interface Batch {
  outbox: Outbox
  events: number
  bytes: number
  cancelTimer: (() => void) | undefined
}

/** What a framer has built into the events that it is yet to give. */
const termsOf = ({ defaults, token }: Sender) => JSON.stringify([defaults, token?.indexes])

/**
 * The way into the queue for one request, connection or run of a poller. It follows reloads, so
 * each event meets the config that runs when it is added. Whoever opens one must close it.
 */
export class Ingest {
  readonly memory: Reservation
  readonly #clock: Clock
  #sender: Sender
  /** The sender whose origin and defaults the events carry. */
  #first: Sender | undefined
  #batch: Batch | undefined
  /** The last commit. Each waits for the one before, and fails with it. */
  #committed: Promise<void> | undefined
  #isBlocked = false
  #unfinishedBytes = 0
  #unwatch: (() => void) | undefined

  constructor(sender: Sender, memory: Reservation) {
    this.#sender = sender
    this.#clock = memory.budget.clock
    this.memory = memory
    memory.holder = this
  }

  /** The sender in the config that runs now. Throws a `Refusal` once it may no longer send. */
  get sender(): Sender {
    const { latest = this.#sender } = this.#sender.successor
    if (latest === this.#sender) return latest
    if (latest instanceof Refusal) throw latest
    if (this.#first) {
      if (latest.token && termsOf(latest) !== termsOf(this.#first)) throw tokenChanged()
      // A token without an id of its own gets another when one above it is removed.
      Object.assign(this.#first.origin, latest.origin)
    }
    this.#sender = latest
    return latest
  }

  /** For a source that can fetch its events again: from then on, none waits for room in the queue. */
  giveUpOn(signal: AbortSignal): this {
    const giveUp = () => this.memory.interrupt(signal.reason)
    signal.addEventListener('abort', giveUp)
    this.#unwatch = () => signal.removeEventListener('abort', giveUp)
    return this
  }

  /** Takes events, and resolves when they and all before them are safe. */
  async save(events: Event[], bytes = 0): Promise<void> {
    this.#take(events, bytes)
    await this.commit()
  }

  /**
   * Takes the events that the last `bytes` of a stream gave, and commits them soon. If it gives a
   * promise, no more should be read until that resolves.
   */
  add(events: Event[], bytes: number): Promise<void> | undefined {
    this.#take(events, bytes)
    const batch = this.#batch
    if (batch) batch.cancelTimer ??= this.#clock.after(BATCH_MILLISECONDS, () => this.flush())
    return this.#isBatchFull || this.#isBlocked || this.#secondsOverRate > 0
      ? this.#catchUp()
      : this.#hold(events.length > 0 ? 0 : bytes)
  }

  /** Frames a body or a socket to its end, and resolves when its events are safe. */
  read(body: Body, framer: Framer): Promise<void> {
    this.#first ??= this.sender
    if (!(body instanceof Uint8Array)) return this.#readStream(body, framer)
    if (body.length > WHOLE_BYTES || this.memory.budget.isCongested)
      return this.#readStream([body], framer)
    const { length } = body
    const events = framer.push(body)
    release(body)
    const last = framer.end()
    this.#take(last.length > 0 ? events.concat(last) : events, length)
    this.memory.take(-this.memory.bytes)
    return this.commit()
  }

  /** Resolves when all that was added is safe. */
  commit(): Promise<void> {
    const batch = this.#batch
    this.#batch = undefined
    batch?.cancelTimer?.()
    if (batch) this.#committed = this.#commit(batch, this.#committed)
    return this.#committed ?? Promise.resolve()
  }

  /** As `commit`, but that a failure is left for the sender's next call. */
  flush(): Promise<void> {
    return this.commit().catch(() => {})
  }

  /** A request's sender will repeat what is not committed. Any other may not, so that is kept. */
  close(): void {
    if (!this.memory.isRequest)
      return void this.flush()
        .then(() => this.memory.close())
        .then(this.#unwatch)
    const batch = this.#batch
    this.#batch = undefined
    if (batch) {
      batch.cancelTimer?.()
      batch.outbox.abandon()
      this.memory.budget.bytes -= batch.bytes
    }
    this.memory.close()
  }

  get #isBatchFull(): boolean {
    const { bytes = 0, events = 0 } = this.#batch ?? {}
    return bytes > (this.memory.budget.isFull ? FREE_BYTES : BATCH_BYTES) || events > BATCH_EVENTS
  }

  /** A request that was let in is read to its end, and its token pays afterwards. */
  get #secondsOverRate(): number {
    return this.memory.isRequest ? 0 : (this.#sender.rate?.secondsToWait() ?? 0)
  }

  async #readStream(chunks: Chunks, framer: Framer): Promise<void> {
    const { memory } = this
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length && !framer.hasStopped; at += PIECE_BYTES) {
        const piece = chunk.subarray(at, at + PIECE_BYTES)
        if (memory.budget.isCongested) await memory.until(() => !memory.budget.isCongested)
        await this.add(framer.push(piece), piece.length)
      }
      if (framer.hasStopped) break
    }
    return this.save(framer.end())
  }

  #take(events: Event[], bytes: number): void {
    const { memory, sender } = this
    if (memory.failure) throw memory.failure
    this.#first ??= sender
    memory.received += bytes
    sender.bytes.value += bytes
    sender.rate?.spend(bytes)
    if (events.length === 0) return

    this.#batch ??= { outbox: sender.openOutbox(), events: 0, bytes: 0, cancelTimer: undefined }
    const batch = this.#batch
    batch.bytes += bytes + this.#unfinishedBytes
    memory.budget.bytes += bytes + this.#unfinishedBytes
    memory.take(-this.#unfinishedBytes)
    this.#unfinishedBytes = 0
    batch.outbox.fill(events, sender.intake.take)
    batch.events += events.length
  }

  /** Bytes that gave no event are held by the framer, which keeps no more than the largest event. */
  #hold(bytes: number): Promise<void> | undefined {
    const { memory } = this
    if (bytes === 0 || this.#unfinishedBytes > memory.budget.limits.maxEnvelopeBytes)
      return undefined
    this.#unfinishedBytes += bytes
    return memory.grow(bytes)
  }

  async #catchUp(): Promise<void> {
    // One that has events in the queue would repeat them if it were refused.
    if (!this.#committed) this.memory.pause()
    await this.commit()
    const seconds = this.#secondsOverRate
    if (seconds > 0) await sleep(this.#clock, seconds * 1000)
  }

  async #commit(
    { outbox, events, bytes }: Batch,
    before: Promise<void> | undefined,
  ): Promise<void> {
    const { memory } = this
    const { budget } = memory
    try {
      if (before) await before
      for (let pause = FIRST_PAUSE_MILLISECONDS; ; pause *= 2) {
        budget.committingEvents += events
        let milliseconds: number
        try {
          await outbox.commit()
          this.#sender.events.value += events
          return
        } catch (error) {
          if (memory.isRequest || memory.failure || !(error instanceof Busy)) throw error
          milliseconds =
            error instanceof QueueFull
              ? Math.min(pause, LONGEST_PAUSE_MILLISECONDS)
              : error.retryAfterSeconds * 1000
        } finally {
          budget.committingEvents -= events
        }
        this.#isBlocked = true
        await sleep(this.#clock, milliseconds)
      }
    } catch (error) {
      outbox.abandon()
      memory.interrupt(error)
      throw error
    } finally {
      this.#isBlocked = false
      budget.bytes -= bytes
    }
  }
}
