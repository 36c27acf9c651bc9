import { Buffer } from 'node:buffer'
import { crc32 } from 'node:zlib'
import type { Parcel } from '../../../event/batch.ts'
import type { Patch } from './commit-file.ts'
import { HEADER_BYTES, MAGIC } from './format.ts'
import { draftFrames, fillBody } from './frames.ts'
import type { LaneFiles } from './lane-files.ts'
import type { Entry } from './lane-reader.ts'
import type { Ring } from './ring.ts'
import type { Segment } from './segment.ts'

const SEGMENT_BYTES = 16 << 20
const SCRATCH_BYTES = 1 << 20

/** A lane's part of a group commit. */
export interface Share {
  parcels: Parcel[]
  bytes: number
}

interface WriteOptions {
  time: number
  /** The records will be taken soon, and are worth keeping in memory. */
  isNearFront: boolean
  isDraft: boolean
}

let scratch: Buffer | undefined

function scratchOf(length: number): Buffer {
  if (length > SCRATCH_BYTES) return Buffer.allocUnsafe(length)
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES)
  return scratch.subarray(0, length)
}

/** Appends to a lane, one group of parcels at a time: `write`, `sync`, then `commit` or `undo`. */
export class LaneWriter {
  /** A segment from before the start is never appended to, as its tail may be torn. */
  active: Segment | undefined
  readonly #files: LaneFiles
  readonly #ring: Ring
  #written: Entry[] = []
  #isNameSynced = false

  constructor(files: LaneFiles, ring: Ring) {
    this.#files = files
    this.#ring = ring
  }

  write({ parcels, bytes }: Share, { time, isNearFront, isDraft }: WriteOptions): void {
    const segment = this.#segmentWithRoom(bytes)
    let offset = segment.end
    for (const draft of draftFrames(parcels)) {
      const { length, count, flat, label } = draft
      const span = isNearFront ? this.#ring.allocate(length) : undefined
      try {
        const body = span?.bytes ?? scratchOf(length)
        fillBody(draft, body)
        const contents = { length, bodyChecksum: crc32(body), count, flat, time, label }
        const frame = segment.writeFrame(offset, contents, body, isDraft)
        this.#written.push({ segment, frame, span })
        offset = frame.end
      } catch (error) {
        if (span) this.#ring.free(span)
        throw error
      }
    }
  }

  async sync(): Promise<void> {
    const synced = this.active?.sync()
    await (this.#isNameSynced ? synced : Promise.all([synced, this.#files.syncNames()]))
    this.#isNameSynced = true
  }

  /** What makes frames of the drafts that were written. */
  patches(): Patch[] {
    const text = MAGIC.toString('latin1')
    return this.#written.map(({ segment, frame }) => ({
      file: segment.path,
      offset: frame.offset,
      text,
    }))
  }

  commit(): Entry[] {
    for (const { segment, frame } of this.#written) {
      segment.count(frame, 1)
      segment.end = frame.end
    }
    return this.#written.splice(0)
  }

  /** Wipes the headers, lest a restart deliver what its sender was told to send again. */
  undo(): void {
    const written = this.#written.splice(0)
    for (const { span } of written) if (span) this.#ring.free(span)
    for (const { segment, frame } of written) {
      segment.write(new Uint8Array(HEADER_BYTES), frame.offset)
    }
  }

  /** Throws unless the disk has room for so many more bytes. */
  probe(length: number): void {
    const zeros = scratchOf(Math.min(length, SCRATCH_BYTES)).fill(0)
    const segment = this.#segmentWithRoom(zeros.length)
    segment.write(zeros, segment.end)
  }

  #segmentWithRoom(bytes: number): Segment {
    if (!this.active || this.active.end >= SEGMENT_BYTES || this.active.isDamaged) {
      this.active = this.#files.add()
      this.#isNameSynced = false
    }
    if (this.active.end + bytes > this.active.reusedBytes) this.#files.requireRoom(bytes)
    return this.active
  }
}
