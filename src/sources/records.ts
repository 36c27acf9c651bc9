import { encodeText } from '../core/bytes.ts'
import type { Host } from '../core/host.ts'
import type { Metric } from '../core/metrics.ts'
import type { Event } from '../event/event.ts'
import { Arrival } from '../event/metadata.ts'
import { shared } from '../formats/slots/slots.ts'
import { breakText } from '../pipeline/breakers/index.ts'
import { BATCH_BYTES, BATCH_EVENTS, type Ingest } from './ingest.ts'
import { tooLarge } from './replies.ts'
import type { Sender } from './senders.ts'

// For protocols whose bodies are lists of records, each with its own time and fields.

export const UNTIMED: Metric = {
  name: 'source_untimed_events_total',
  help: 'Envelopes and records with no time, which got the time of arrival',
}
const SKIPPED: Metric = {
  name: 'source_records_skipped_total',
  help: 'Records of an accepted request that gave no event, by reason',
}

export function countUntimed(host: Host, count: number): void {
  if (count > 0) host.metrics.counter(UNTIMED).value += count
}

export function countSkipped(host: Host, sender: Sender, reason: string, count = 1): void {
  host.metrics.counter(SKIPPED, { source: sender.origin.sourceId, reason }).value += count
}

/** Some events of a body, and about how many bytes they take. */
export interface Part {
  events: Event[]
  size: number
}

/** Joins parts to batches. The last may be empty. */
function* batchesOf(parts: Iterable<Part>): Generator<Part> {
  let batch: Part = { events: [], size: 0 }
  for (const { events, size } of parts) {
    for (const event of events.splice(0)) batch.events.push(event)
    batch.size += size
    if (batch.size < BATCH_BYTES && batch.events.length < BATCH_EVENTS) continue
    yield batch
    batch = { events: [], size: 0 }
  }
  yield batch
}

/** Makes each batch only when the one before is safe, as a body may unpack to many times its size. */
export async function saveParts(ingest: Ingest, bodyBytes: number, parts: Iterable<Part>) {
  const { memory } = ingest
  const { budget } = memory
  const { maxInflatedBytes } = budget.limits
  let total = 0
  let uncounted = bodyBytes
  for (const { events, size } of batchesOf(parts)) {
    total += size
    if (total > maxInflatedBytes) throw tooLarge(maxInflatedBytes, 'once unpacked')
    if (budget.isCongested) await memory.until(() => !budget.isCongested)
    const waiting = memory.grow(size)
    if (waiting) await waiting
    // Emptied, so that the events don't stay in memory while they wait for the disk.
    await ingest.save(events.splice(0), uncounted)
    memory.take(-size)
    uncounted = 0
  }
}

/**
 * A record is one event, unless its source names rulesets. Then these break its text, and each
 * piece has the record's metadata and fields, and its time if the text holds none.
 */
export function brokenFurther(records: Event[], { intake, origin }: Sender): Event[] {
  if (!intake.hasRulesets) return records
  return records.flatMap((record) => {
    const { metadata, time } = record
    const breaker = intake.breakerFor(new Arrival({ origin, metadata, defaultTime: time }))
    const events = breakText(breaker, encodeText(String(record.raw)))
    const fields = shared(record.fieldSlots)
    for (const event of events) {
      if (fields) event.putAll(fields)
      for (const name of record.internalNames()) event.setCopy(name, record.get(name))
    }
    return events
  })
}
