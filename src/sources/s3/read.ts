import { hash } from 'node:crypto'
import { release } from '../../core/bytes.ts'
import type { Host } from '../../core/host.ts'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import { type Bucket, StorageError, UnreachableKey } from '../../destinations/s3/bucket.ts'
import type { Event } from '../../event/event.ts'
import { Arrival } from '../../event/metadata.ts'
import { Slots } from '../../formats/slots/slots.ts'
import { encodingOf } from '../binary.ts'
import { decoding, selecting } from '../decoding.ts'
import { BATCH_BYTES, type Ingest } from '../ingest.ts'
import { filesIn } from '../unpack.ts'

const OBJECTS: Metric = {
  name: 's3_objects_total',
  help: 'Reads of objects, by result: read, damaged, missing or failed',
}

const PIECE_BYTES = 64 * 1024

/** How many of an object's events are safe, and a hash of the last. A further try skips them. */
export interface Progress {
  events: number
  last: string
}

export const noProgress = (): Progress => ({ events: 0, last: '' })

/** Why an object gave less than all its events. Only one that `failed` is likely to get better. */
export class Unreadable extends Error {
  readonly kind: 'damaged' | 'missing' | 'failed'

  constructor(kind: Unreadable['kind'], cause: unknown) {
    super(messageOf(cause), { cause })
    this.kind = kind
  }
}

/** The object or the rulesets are not those of the try before. */
class Changed extends Error {}

export interface ObjectRead {
  bucket: Bucket
  key: string
  /** `s3://BUCKET/KEY` */
  name: string
  /** It is kept up to date, also if the read fails. */
  progress: Progress
  open(): Ingest
  signal: AbortSignal
}

/** Resolves when all the object's events are safe, or with the reason why not all could be read. */
export async function readObject(read: ObjectRead): Promise<Unreadable | undefined> {
  const ingest = read.open().giveUpOn(read.signal)
  try {
    await readFrom(read, ingest).catch((error) => {
      if (!(error instanceof Changed)) throw error
      Object.assign(read.progress, noProgress())
      return readFrom(read, ingest)
    })
    return undefined
  } catch (error) {
    if (error instanceof Unreadable) return error
    throw error
  } finally {
    ingest.close()
  }
}

export function report(host: Host, source: string, name: string, problem?: Unreadable): void {
  host.metrics.counter(OBJECTS, { source, result: problem?.kind ?? 'read' }).value++
  if (!problem) return
  // A damaged object may not come again, so no report of one is held back.
  const subject = problem.kind === 'failed' ? source : `${source}: ${name}`
  host.log.error('An object could not be read', { subject, object: name, cause: problem.message })
}

const hashOf = (text: string): string => hash('sha256', text, 'base64').slice(0, 11)

async function readFrom({ bucket, key, name, progress, signal }: ObjectRead, ingest: Ingest) {
  const { origin, defaults, intake, encoding, invalidBodies } = ingest.sender
  const arrival = new Arrival({
    origin,
    metadata: { ...defaults, source: defaults.source ?? name },
  })
  const internal = Slots.fromObject({ __source: name })
  const skipped = { ...progress }
  let count = 0
  let lastText = ''
  let unmarkedBytes = 0

  function fresh(events: Event[]): Event[] {
    const toSkip = skipped.events - count
    count += events.length
    if (toSkip > 0 && toSkip <= events.length) {
      if (hashOf(String(events[toSkip - 1].raw)) !== skipped.last) throw new Changed()
    }
    const rest = toSkip > 0 ? events.slice(toSkip) : events
    if (rest.length > 0) lastText = String(rest[rest.length - 1].raw)
    for (const event of rest) event.shareInternal(internal)
    return rest
  }

  async function mark(): Promise<void> {
    await ingest.commit()
    unmarkedBytes = 0
    if (count > skipped.events) Object.assign(progress, { events: count, last: hashOf(lastText) })
  }

  async function* marking(chunks: AsyncIterable<Uint8Array>) {
    for await (const chunk of blaming(chunks, () => 'damaged')) {
      unmarkedBytes += chunk.length
      yield chunk
      if (unmarkedBytes >= BATCH_BYTES) await mark()
    }
  }

  const stored = blaming(inPieces(bucket.get(key, { signal })), kindOfDownload)
  try {
    for await (const { chunks, own } of blaming(textsIn(stored, encoding), () => 'damaged')) {
      const breaker = decoding(intake.breakerFor(arrival), own, invalidBodies)
      await ingest.read(marking(chunks), selecting(breaker, fresh))
    }
  } catch (error) {
    signal.throwIfAborted()
    if (error instanceof Unreadable) await mark()
    throw error
  }
  if (count < skipped.events) throw new Changed()
  await mark()
}

function kindOfDownload(error: unknown): Unreadable['kind'] {
  if (error instanceof UnreachableKey) return 'damaged'
  return error instanceof StorageError && error.status === 404 ? 'missing' : 'failed'
}

async function* textsIn(stored: AsyncIterable<Uint8Array>, encoding: string | undefined) {
  for await (const { start, chunks } of filesIn(stored))
    yield { chunks, own: encoding ?? encodingOf(start) }
}

/** Copies, so that each range is freed at once: large buffers would wait long for the collector. */
async function* inPieces(ranges: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  for await (const range of ranges) {
    for (let at = 0; at < range.length; at += PIECE_BYTES)
      yield new Uint8Array(range.subarray(at, at + PIECE_BYTES))
    release(range)
  }
}

async function* blaming<Item>(
  items: AsyncIterable<Item>,
  kindOf: (error: unknown) => Unreadable['kind'],
): AsyncIterable<Item> {
  try {
    yield* items
  } catch (error) {
    throw error instanceof Unreadable ? error : new Unreadable(kindOf(error), error)
  }
}
