import { type ByteText, toBytes } from '../../core/bytes.ts'
import type { Event } from '../../event/event.ts'
import type { Arrival } from '../../event/metadata.ts'
import type { Labels, S2sRecord } from '../../formats/s2s/record.ts'
import { type Slots, shared } from '../../formats/slots/slots.ts'
import type { Intake } from '../../pipeline/engine/engine.ts'
import { decoding, type Framer } from '../decoding.ts'
import type { Sender } from '../senders.ts'
import { renewDefaults } from '../sockets/defaults.ts'

/** What a record that waits for its acknowledgement takes of memory. */
const WAITING_BYTES = 48

/** Breaks the text of one file or other input, and knows which of its records are all events. */
export class Channel {
  readonly sender: Sender
  /** As the forwarder gave them. */
  readonly labels: Labels
  /** With the defaults of the config that runs now. */
  arrival: Arrival
  /** Whether any text has given no event yet. */
  isHolding = false
  endsInLine = false
  /** When it last got text, and when it last gave events or began to hold. */
  heardAt = 0
  heldSince = 0
  readonly #first: Arrival
  readonly #breaker: ReturnType<Intake['breakerFor']>
  readonly #encoding: string | undefined
  #framer: Framer | undefined
  #fields: Slots | undefined
  #time: number | undefined
  /** How much text the breaker has been given, and where in that each record ends. */
  #length = 0
  #waiting: { id: number; end: number }[] = []

  constructor(sender: Sender, labels: Labels, arrival: Arrival, encoding: string | undefined) {
    this.sender = sender
    this.labels = labels
    this.arrival = this.#first = arrival
    this.#breaker = sender.intake.breakerFor(arrival)
    this.#encoding = encoding
  }

  get heldBytes(): number {
    return this.#breaker.heldBytes + this.#waiting.length * WAITING_BYTES
  }

  /** Takes a part of the record's text. */
  push(record: S2sRecord, text: ByteText, now: number): Event[] {
    const breaker = this.#breaker
    const push = (decoded: ByteText) => {
      this.#length += decoded.length
      return breaker.push(decoded)
    }
    const end = () => breaker.flush()
    this.#framer ??= decoding({ push, end }, this.#encoding, this.sender.invalidBodies)
    this.#fields = record.fields
    this.#time = record.time
    // Events that waited for a later date would hold up acknowledgements, and so the forwarder.
    const events = this.#framer.push(toBytes(text)).concat(breaker.release())
    if (events.length > 0 || !this.isHolding) this.heldSince = now
    this.heardAt = now
    this.isHolding = true
    this.endsInLine = !text.endsWith('\n')
    return this.#finished(events)
  }

  /** Takes what is held as whole. */
  flush(): Event[] {
    const events = this.#framer?.end() ?? []
    this.#framer = undefined
    this.isHolding = false
    return this.#finished(events)
  }

  /** To be called when all of a record's text was pushed. */
  expect(id: number): void {
    // The decoder may hold the start of a character.
    this.#waiting.push({ id, end: this.#length + Number(this.endsInLine) })
  }

  /** Moves to the list the records whose text is all in the events that were given. */
  settle(ids: number[]): void {
    const waiting = this.#waiting
    const given = this.isHolding ? this.#length - this.#breaker.pendingBytes : Infinity
    let count = 0
    while (count < waiting.length && waiting[count].end <= given) ids.push(waiting[count++].id)
    if (count > 0) this.#waiting = waiting.slice(count)
  }

  #finished(events: Event[]): Event[] {
    renewDefaults(events, this.#first.given, this.arrival.given)
    const fields = shared(this.#fields)
    for (const event of events) {
      if (fields) event.putAll(fields)
      // As in Splunk, text that has no time gets that of its file.
      const isUntimed = event.getReserved('__timestampExtracted') === false
      if (isUntimed && this.#time !== undefined) event.time = this.#time
    }
    return events
  }
}
