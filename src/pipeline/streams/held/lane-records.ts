import { ByteWriter } from '../../../core/byte-writer.ts'
import { type ByteText, decodeText, encodeText } from '../../../core/bytes.ts'
import { type Fields, parseJson, stringifyJson } from '../../../core/values.ts'
import { Envelope } from '../../../event/envelope.ts'
import { EVENT, FIELDS } from '../../../event/envelope-keys.ts'
import { Event } from '../../../event/event.ts'
import { Arrival, type Origin } from '../../../event/metadata.ts'
import { encodeRecords, RecordWriter } from '../../../event/record-writer.ts'
import { forbidReuseUnlessFlat, type Records } from '../../../event/records.ts'
import { parseLoosely } from '../../../formats/json/mend.ts'
import { JsonScanner } from '../../../formats/json/scanner.ts'

// An event that is still on its way has parts that a destination's record leaves out. If it has
// any, its record is wrapped: {"event":<record>,"unsent_v1":<those parts>}.

interface Unsent {
  internal?: Fields
  /** Keys of a JSON `_raw` that were removed as fields. */
  hidden?: string[]
  /** `_raw` is absent, or is a value that a function wrote, or is text that was read as JSON. */
  raw?: 'none' | 'value' | 'json'
}

/** An envelope that has only fields gets an `event` once they are written anew. */
const hasNewRaw = ({ changed, envelope }: Event): boolean =>
  (changed & (envelope?.hasEvent ? EVENT : EVENT | FIELDS)) !== 0

function unsentOf(event: Event): Unsent | undefined {
  let unsent: Unsent | undefined
  const names = event.internalNames()
  if (names.length > 0) {
    unsent = { internal: Object.fromEntries(names.map((name) => [name, event.get(name)])) }
  }
  if (event.body) {
    const hidden = event.hiddenNames()
    if (hidden.length > 0) unsent = { ...unsent, hidden }
    if (event.isText) unsent = { ...unsent, raw: 'json' }
  } else if (hasNewRaw(event) && event.rawBytes === undefined && typeof event.raw !== 'string') {
    unsent = { ...unsent, raw: event.raw == null ? 'none' : 'value' }
  }
  return unsent
}

function restore(event: Event, { internal = {}, hidden = [], raw }: Unsent): void {
  if (raw === 'none') {
    // Its keys were fields, also one that only repeats the `host` or the like.
    const fields = event.body?.copy()
    event.rewriteRaw('')
    event.setCopy('_raw', undefined)
    if (fields) event.putAll(fields)
  }
  if (raw === 'value') {
    const value = parseJson(decodeText(event.rawJson as ByteText))
    event.rewriteRaw('')
    event.setCopy('_raw', value)
  }
  const body = raw === 'json' && parseLoosely(encodeText(String(event.raw)))
  if (body) event.readAsJson(body)
  if (event.body) for (const name of hidden) event.hideKeys().put(name, undefined)
  for (const [name, value] of Object.entries(internal)) event.setCopy(name, value)
}

/** Collects events as records from which they can be made again, but for their origin. */
export class LaneWriter {
  /** The events since the last one that was wrapped. */
  #plain: RecordWriter | undefined
  #earlier: ByteWriter | undefined
  #count = 0
  #flat = true

  get length(): number {
    return (this.#earlier?.length ?? 0) + (this.#plain?.length ?? 0)
  }

  add(event: Event): void {
    const unsent = unsentOf(event)
    if (unsent) {
      const record = encodeRecords([event])
      const ending = `,"unsent_v1":${stringifyJson(unsent)}}`
      const output = this.#endPlain()
      output.utf8('{"event":')
      this.#append(output, record)
      output.utf8(ending)
    } else {
      this.#plain ??= new RecordWriter()
      this.#plain.add(event)
    }
  }

  finish(): Records {
    if (this.#plain && !this.#earlier) return this.#plain.finish()
    return { bytes: this.#endPlain().finish(), count: this.#count, flat: this.#flat }
  }

  #endPlain(): ByteWriter {
    this.#earlier ??= new ByteWriter()
    if (this.#plain) this.#append(this.#earlier, this.#plain.finish())
    this.#plain = undefined
    return this.#earlier
  }

  #append(output: ByteWriter, { bytes, count, flat }: Records): void {
    output.append(bytes)
    this.#count += count
    this.#flat &&= flat
  }
}

/** `flat` promises that no record has nested `fields` or a blank event. */
export function decodeLaneRecords(text: ByteText, origin: Origin, flat: boolean): Event[] {
  const arrival = new Arrival({ origin, final: true })
  const scanner = new JsonScanner(text, { limited: false })
  const read = (at: number): Envelope => {
    const envelope = Envelope.read(scanner, at, arrival)
    if (!envelope) throw new Error(`The record at byte ${at} of a batch is ${scanner.fault}`)
    if (!flat) forbidReuseUnlessFlat(envelope)
    return envelope
  }
  const events: Event[] = []
  for (let at = 0; at < text.length; ) {
    const outer = read(at)
    const unsent = outer.strays?.get('unsent_v1') as Unsent | undefined
    const event = Event.fromEnvelope(unsent ? read(outer.eventStart) : outer)
    if (unsent) restore(event, unsent)
    events.push(event)
    at = scanner.space(outer.end)
  }
  return events
}
