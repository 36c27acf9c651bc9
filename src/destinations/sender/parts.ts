import { Buffer } from 'node:buffer'
import type { ByteText } from '../../core/bytes.ts'
import { Bytes, Literal } from '../../core/words.ts'
import type { Batch } from '../../event/batch.ts'
import type { Output } from '../encoding/output.ts'
import { QueuedRecord } from '../encoding/reader.ts'
import { InvalidEvent } from '../encoding/record.ts'
import { RecordShapes } from '../encoding/shape.ts'

/** How a service's events become the body of a request. All text here is one character a byte. */
export interface Encoder {
  /** `key` and `position` are unique to the event, and the same on each try. May throw `InvalidEvent`. */
  encode(record: QueuedRecord, out: Output, key: Literal, position: number): void
  /** Follows each event. */
  separator: string
  /** How many levels of a JSON event's keys it reads. */
  bodyDepth?: number
  /** Events of different groups need different requests. Those of no group go last. */
  groupOf?(record: QueuedRecord): string
  /** No event may stand before this one in its request. */
  mustLead?(record: QueuedRecord): boolean
  /** Text that the body states once for all the events that share it. */
  headingOf?(record: QueuedRecord): string
  /** May add the headings. Without it, the body is the events and their separators. */
  frame?(entries: Entry[], group: string, batchKey: string): Chunk[]
  maxEvents?: number
  /** Flat records are the wire format, and are sent as they lie. */
  takesRecords?: boolean
}

export type Chunk = string | Uint8Array

export class Entry {
  /** Its place in the batch that it first came in. */
  readonly position: number
  /** Where its record lies. */
  readonly records: Uint8Array
  readonly start: number
  readonly end: number
  /** Where its encoded form lies, with the separator. */
  readonly encoded: Output | QueuedRecord
  from = 0
  to = 0
  heading = ''

  constructor(
    { bytes, start, end }: QueuedRecord,
    position: number,
    encoded: Output | QueuedRecord,
  ) {
    this.position = position
    this.records = bytes
    this.start = start
    this.end = end
    this.encoded = encoded
  }

  get text(): ByteText {
    return this.encoded.textAt(this.from, this.to)
  }
}

/** The events of one request. */
export interface Part {
  readonly entries: Entry[]
  readonly group: string
  readonly sender: string | undefined
  readonly batchKey: string
  /** The body, where that is a stretch of the batch as it lies. */
  readonly bytes?: Uint8Array
}

/** Unique to these events, and the same on each try. */
export function keyOf({ batchKey, entries }: Part): string {
  return `${batchKey}-${entries[0].position}-${entries.at(-1)?.position}-${entries.length}`
}

export function partWith({ group, sender, batchKey }: Part, entries: Entry[]): Part {
  return { group, sender, batchKey, entries }
}

export function halves(part: Part): Part[] {
  const middle = Math.ceil(part.entries.length / 2)
  return [part.entries.slice(0, middle), part.entries.slice(middle)]
    .filter((entries) => entries.length > 0)
    .map((entries) => partWith(part, entries))
}

/** The encoded entries, less `cut` bytes at the very end. Neighbours stay in one piece. */
export function joined(entries: Entry[], cut = 0): Uint8Array[] {
  const runs: Uint8Array[] = []
  for (let place = 0; place < entries.length; place++) {
    const { encoded, from } = entries[place]
    while (entries[place + 1]?.from === entries[place].to) place++
    const end = entries[place].to - (place === entries.length - 1 ? cut : 0)
    runs.push(encoded.bytes.subarray(from, end))
  }
  return runs
}

export function bodyOf(part: Part, encoder: Encoder): Uint8Array {
  if (part.bytes) return part.bytes
  const { entries, group, batchKey } = part
  const chunks = (encoder.frame?.(entries, group, batchKey) ?? joined(entries)).map((chunk) =>
    typeof chunk === 'string' ? Buffer.from(chunk, 'latin1') : chunk,
  )
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)
}

// A key is random, not a hash: two batches with the same content are both wanted.
const identities = new WeakMap<Batch, { key: string; positions?: number[] }>()

/** Some of a batch's events as a batch, which keeps their ids and keys. */
export function batchOf(entries: Entry[], whole: Batch): Batch {
  const bytes = Buffer.concat(
    entries.map(({ records, start, end }) => records.subarray(start, end)),
  )
  const batch = { bytes, count: entries.length, flat: whole.flat, sender: whole.sender }
  const key = identities.get(whole)?.key
  if (key) identities.set(batch, { key, positions: entries.map((entry) => entry.position) })
  return batch
}

/** Room for the punctuation around a heading. */
const HEADING_FRAME_BYTES = 96

/** Encodes batches, and packs them into requests. */
export class RequestBuilder {
  readonly #encoder: Encoder
  readonly #maxBytes: number
  readonly #separator: Literal
  readonly #shapes: RecordShapes

  constructor(encoder: Encoder, maxBytes: number) {
    this.#encoder = encoder
    this.#maxBytes = maxBytes
    this.#separator = new Literal(encoder.separator)
    this.#shapes = new RecordShapes(encoder.bodyDepth)
  }

  divide(batch: Batch, out: Output, refuse: (entry: Entry, reason: string) => void): Part[] {
    const encoder = this.#encoder
    const ends = encoder.takesRecords && batch.flat && cutRecords(batch.bytes, this.#maxBytes)
    if (ends)
      return ends.map((end, n) => new VerbatimPart(batch, ends[n - 1] ?? 0, end, this.#shapes))

    const identity = identities.get(batch) ?? { key: crypto.randomUUID() }
    identities.set(batch, identity)
    const key = new Literal(identity.key)
    const { maxEvents = Infinity } = encoder
    const frame = encoder.frame?.([], '', '') ?? []
    const room = frame.reduce((rest, { length }) => rest - length, this.#maxBytes)
    const parts: Part[] = []
    const filling = new Map<string, { entries: Entry[]; bytes: number }>()
    const record = new QueuedRecord(batch.bytes, this.#shapes)
    out.reserve(batch.bytes.length)
    for (let place = 0; record.next(); place++) {
      const entry = new Entry(record, identity.positions?.[place] ?? place, out)
      let group: string
      try {
        entry.from = out.length
        encoder.encode(record, out, key, entry.position)
        out.literal(this.#separator)
        entry.to = out.length
        entry.heading = encoder.headingOf?.(record) ?? ''
        group = encoder.groupOf?.(record) ?? ''
      } catch (error) {
        out.length = entry.from
        refuse(
          entry,
          error instanceof InvalidEvent ? error.reason : `It can't be encoded: ${error}`,
        )
        continue
      }
      let open = filling.get(group)
      if (
        !open ||
        encoder.mustLead?.(record) ||
        open.entries.length >= maxEvents ||
        open.bytes + sizeAfter(open.entries, entry) > room
      ) {
        open = { entries: [], bytes: 0 }
        filling.set(group, open)
        parts.push({ group, sender: batch.sender, batchKey: identity.key, entries: open.entries })
      }
      open.bytes += sizeAfter(open.entries, entry)
      open.entries.push(entry)
    }
    return parts.sort((one, other) => Number(!one.group) - Number(!other.group))
  }
}

function sizeAfter(entries: Entry[], { from, to, heading }: Entry): number {
  const isStated = heading === '' || entries.at(-1)?.heading === heading
  return to - from + (isStated ? 0 : heading.length + HEADING_FRAME_BYTES)
}

/** Its records are read only if the back end refuses some. */
class VerbatimPart implements Part {
  readonly group = ''
  readonly batchKey = ''
  readonly bytes: Uint8Array
  readonly sender: string | undefined
  readonly #read: () => Entry[]
  #entries: Entry[] | undefined

  constructor({ bytes, sender }: Batch, start: number, end: number, shapes: RecordShapes) {
    this.bytes = bytes.subarray(start, end)
    this.sender = sender
    this.#read = () => {
      const entries: Entry[] = []
      const record = new QueuedRecord(bytes, shapes)
      for (record.end = start; record.end < end && record.next(); ) {
        const entry = new Entry(record, entries.length, record)
        entries.push(Object.assign(entry, { from: entry.start, to: entry.end }))
      }
      return entries
    }
  }

  get entries(): Entry[] {
    this.#entries ??= this.#read()
    return this.#entries
  }
}

/**
 * Gives the ends of stretches of records without reading them; undefined if that fails. In valid
 * JSON, `}{"` before a letter lies between two values: within a string, the quote would have ended it.
 */
function cutRecords(records: Uint8Array, maxBytes: number): number[] | undefined {
  const ends: number[] = []
  for (let start = 0; records.length - start > maxBytes; ends.push(start)) {
    const { bytes } = new Bytes(records.subarray(start))
    let seam = maxBytes
    do seam = seam > 0 ? bytes.lastIndexOf('}{"', seam - 1) : -1
    while (seam >= 0 && !(bytes[seam + 3] >= 0x61 && bytes[seam + 3] <= 0x7a))
    if (seam < 0) return undefined
    start += seam + 1
  }
  return [...ends, records.length]
}
