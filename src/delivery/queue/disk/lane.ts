import { existsSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { steadyClock } from '../../../core/clock.ts'
import type { Host } from '../../../core/host.ts'
import { codeOf, messageOf } from '../../../core/log.ts'
import { Changes } from '../changes.ts'
import { HELD_LANE, parseLaneName, STREAM } from '../lane-names.ts'
import type { LaneStatus, Lease, Receipt, Wait } from '../queue.ts'
import type { Patch } from './commit-file.ts'
import { type FolderLock, laneFolder } from './folder.ts'
import { LaneFiles } from './lane-files.ts'
import { type Entry, LaneReader } from './lane-reader.ts'
import { LaneWriter, type Share } from './lane-writer.ts'
import { type DiskReceipt, finishedIn } from './progress.ts'
import { Ring } from './ring.ts'
import type { Segment } from './segment.ts'

const RING_BYTES = 6 << 20
const IDLE_MILLISECONDS = 2000

/** A lane on disk. Each has files of its own, so one that is stuck pins no other's space. */
export class Lane {
  readonly name: string
  /** Committed, and not yet done. */
  bytes: number
  /** Appended, and not yet committed. */
  incomingBytes = 0
  /** The size of the write that the disk last refused, until there is room for it. */
  lackedBytes = 0
  readonly #host: Host
  readonly #lock: FolderLock
  readonly #files: LaneFiles
  readonly #ring = new Ring(RING_BYTES)
  readonly #writer: LaneWriter
  readonly #reader: LaneReader
  readonly #changes: Changes
  #arrivals = 0
  #writtenAt = 0
  #isClosed = false

  constructor(name: string, lock: FolderLock, host: Host) {
    this.name = name
    this.#host = host
    this.#lock = lock
    this.#files = new LaneFiles(name, laneFolder(lock.path, name), host)
    this.#writer = new LaneWriter(this.#files, this.#ring)
    this.#reader = new LaneReader(this.#files, this.#ring)
    this.#changes = new Changes(host.clock)
    this.bytes = this.#total('bytes')
  }

  /** Resolves when the parcels are on disk. `commit` or `undo` must follow. */
  async write(share: Share, isDraft: boolean): Promise<void> {
    this.#writtenAt = steadyClock(this.#host.clock).now()
    const isNearFront = this.#waitingBytes < RING_BYTES && this.name !== HELD_LANE
    const options = { time: this.#host.clock.now(), isNearFront, isDraft }
    if (!this.#writer.active) this.#lock.renew()
    try {
      this.#writer.write(share, options)
      await this.#writer.sync()
      if (this.#isInPlace()) return
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error
    }
    this.#writer.undo()
    this.#restore()
    this.#writer.write(share, options)
    await this.#writer.sync()
    if (!this.#isInPlace()) throw new Error("The queue's files are being deleted")
  }

  patches(): Patch[] {
    return this.#writer.patches()
  }

  /** With `onTaken`, what was written is not handed out. */
  commit(onTaken?: (receipt: Receipt) => void): void {
    const entries = this.#writer.commit()
    for (const entry of entries) {
      if (onTaken) this.#reader.markTaken(entry)
      else this.#reader.remember(entry)
      this.bytes += entry.frame.length
    }
    onTaken?.(this.#receiptFor(entries))
    this.#tidy(() => this.#writer.active?.saveSummary())
    this.#announceArrival()
  }

  undo(): void {
    this.#tidy(() => this.#writer.undo())
  }

  async take(bytes: number, wait?: Wait): Promise<Lease | undefined> {
    while (!wait?.signal.aborted && !this.#isClosed) {
      const next = this.#reader.peek()
      if (!next) {
        this.#removeFinished()
        if (!wait) break
        const arrivals = this.#arrivals
        await this.#changes.until(() => this.#arrivals !== arrivals, wait.signal)
        continue
      }
      // Requests get their turn between the batches of a backlog.
      if (!next.span) await setImmediate()
      if (wait) await this.#linger(next.frame.time, bytes, wait)
      if (wait?.signal.aborted || this.#isClosed) break
      const taken = this.#reader.take(bytes, wait?.senders)
      if (!taken) continue
      const receipt = this.#receiptFor(taken.entries)
      return { batch: taken.batch, receipt, leftMore: this.#waitingBytes > 0 }
    }
    return undefined
  }

  status(): LaneStatus {
    let oldest: number | undefined
    this.#tidy(() => {
      oldest = this.#reader.oldest()
    })
    const { name, bytes } = this
    return { name, events: this.#total('events'), bytes, oldest, damaged: this.#files.damaged }
  }

  /** Gives back what an idle lane doesn't need, and looks for room. Not during a write. */
  maintain(): void {
    this.#tidy(() => this.#files.areInPlace() || this.#restore())
    const isIdle = steadyClock(this.#host.clock).now() - this.#writtenAt > IDLE_MILLISECONDS
    if (this.lackedBytes > 0 || isIdle) {
      this.giveSpaceBack()
      this.#ring.shrink()
    }
    // The newest file stays open, so that its events can be saved if it is deleted.
    this.#closeFiles(this.#writer.active)
    if (this.lackedBytes === 0) return
    try {
      this.#writer.probe(this.lackedBytes)
      this.lackedBytes = 0
      this.#host.log.info('The queue has room again', { subject: this.name })
    } catch {
      // It stays full until a later try.
    }
  }

  giveSpaceBack(): void {
    const { active } = this.#writer
    if (active && this.#reader.isFinished(active)) this.#writer.active = undefined
    this.#removeFinished()
    this.#tidy(() => this.#files.removeSpares())
  }

  close(): void {
    this.giveSpaceBack()
    this.#isClosed = true
    this.#closeFiles()
  }

  get #waitingBytes(): number {
    return this.bytes - this.#reader.takenBytes
  }

  async #linger(since: number, bytes: number, { lingerMilliseconds, signal }: Wait): Promise<void> {
    const left = lingerMilliseconds - Math.max(0, this.#host.clock.now() - since)
    if (left > 0) await this.#changes.until(() => this.#waitingBytes >= bytes, signal, left)
  }

  #receiptFor(entries: Entry[]): DiskReceipt {
    const settle = (how: (entries: Entry[]) => void) => () => {
      if (!this.#isClosed) how(entries.splice(0))
    }
    const finished = parseLaneName(this.name).kind === STREAM ? finishedIn(entries) : undefined
    return { done: settle(this.#done), release: settle(this.#release), entries, finished }
  }

  readonly #done = (entries: Entry[]): void => {
    for (const entry of entries) {
      this.#reader.settle(entry)
      this.#tidy(() => entry.segment.markDone(entry.frame))
    }
    for (const segment of new Set(entries.map((entry) => entry.segment))) {
      this.#tidy(() => segment.saveSummary())
    }
    this.#removeFinished()
  }

  readonly #release = (entries: Entry[]): void => {
    for (const entry of entries) this.#reader.putBack(entry)
    this.#announceArrival()
  }

  #announceArrival(): void {
    this.#arrivals++
    this.#changes.announce()
  }

  /** Also sets the depth right, which damage or a crash can leave too high. */
  #removeFinished(): void {
    for (const segment of [...this.#files.segments]) {
      if (!this.#reader.isFinished(segment)) continue
      segment.events = segment.bytes = 0
      if (segment !== this.#writer.active) this.#tidy(() => this.#files.remove(segment))
    }
    this.bytes = this.#total('bytes')
  }

  /**
   * A write to a deleted file succeeds, and is safe nowhere. Only upkeep compares the file's inode,
   * as Linux makes the next write dearer once anyone has asked for a file's times.
   */
  #isInPlace(): boolean {
    this.#lock.renew()
    return existsSync(this.#writer.active?.path ?? '')
  }

  #restore(): void {
    this.#lock.renew()
    this.#writer.active = undefined
    this.#files.restore()
  }

  #closeFiles(kept?: Segment): void {
    for (const segment of this.#files.segments) {
      if (segment !== kept) this.#tidy(() => segment.close())
    }
  }

  #total(key: 'events' | 'bytes'): number {
    return this.#files.segments.reduce((sum, segment) => sum + segment[key], 0)
  }

  /** For upkeep whose failure can repeat events or hold space, but loses nothing. */
  #tidy(task: () => void): void {
    if (this.#lock.loss) return
    try {
      task()
    } catch (error) {
      const details = { subject: this.name, cause: messageOf(error) }
      this.#host.log.error('A queue file could not be kept up to date', details)
    }
  }
}
