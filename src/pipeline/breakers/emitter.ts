import { type ByteText, sliceText } from '../../core/bytes.ts'
import { Event, type Sink } from '../../event/event.ts'
import type { Arrival, Metadata } from '../../event/metadata.ts'
import type { Slots } from '../../formats/slots/slots.ts'
import { Ambiguities, type FoundTime } from '../../formats/time/index.ts'
import type { RuleCounters } from './counters.ts'
import type { Cut } from './cut.ts'
import type { Timer } from './timer.ts'

export interface EmitterRule {
  /** The value of `cribl_breaker`. */
  label: string
  maxBytes: number
  timer: Timer
  counters: RuleCounters
  addFields: Sink | undefined
}

/** How many events, or bytes of them, may wait for a date that tells day from month. */
const MAX_WAITING_EVENTS = 5000
const MAX_WAITING_BYTES = 2 << 20

/** Makes one request's events under one rule: gives them their time, label and fields. */
export class Emitter {
  readonly maxBytes: number
  readonly arrival: Arrival
  /** While set, takes the events that are added, and must `finish` each. */
  intercept: ((event: Event, time: FoundTime) => void) | undefined
  /** Where in the body the text that is being read starts. */
  offset = 0
  /** A breaker that keeps text which it said it was done with notes the `offset` of that here. */
  keptFrom: number | undefined
  /** Whether a time that is out of bounds gives way to the last good one, as in Splunk. */
  keepsLastTime = false
  /** A breaker that reads other times before it adds an event keeps `doubts.about(instant)`. */
  readonly ambiguities = new Ambiguities()
  #lastTime: number | undefined
  readonly #rule: EmitterRule
  #ready: Event[] = []
  #waiting: { event: Event; time: FoundTime }[] = []
  #waitingBytes = 0
  /** The pieces of a record share the time of the first. */
  #pieces: { time: FoundTime } | undefined

  constructor(rule: EmitterRule, arrival: Arrival) {
    this.maxBytes = rule.maxBytes
    this.arrival = arrival
    this.#rule = rule
  }

  /** To be called before each chunk is read, as the rule's timer serves other bodies too. */
  resume(): void {
    this.#rule.timer.begin(this.ambiguities, this.arrival.zone)
  }

  /** The events that have become ready since the last call. */
  take(final: boolean): Event[] {
    if (final) this.#release()
    const events = this.#ready
    this.#ready = []
    return events
  }

  textEvent(text: ByteText, start: number, end: number, metadata?: Metadata): Event {
    const { arrival } = this
    return Event.fromText(sliceText(text, start, end), arrival.origin, metadata ?? arrival.metadata)
  }

  jsonEvent(body: Slots): Event {
    return Event.fromJson(body, this.arrival.origin, this.arrival.metadataFor(body))
  }

  text(text: ByteText, start: number, end: number): void {
    this.add(this.textEvent(text, start, end), this.#rule.timer.ofText(text, start, end))
  }

  /** Forwards, as text, what the rule's type can't read. */
  invalid(text: ByteText, start: number, end: number): void {
    this.countInvalid()
    this.text(text, start, end)
  }

  countInvalid(): void {
    this.#rule.counters.invalid.value++
  }

  countCut(): void {
    this.#rule.counters.cut.value++
  }

  countTruncated(): void {
    this.#rule.counters.truncated.value++
  }

  countLateFields(events: number): void {
    this.#rule.counters.lateFields.value += events
  }

  beginPieces(): void {
    this.#pieces = undefined
  }

  /** A part of a record that is too large. */
  piece(text: ByteText, start: number, end: number, isLast: boolean, cut: Cut): void {
    const event = this.textEvent(text, start, end)
    cut.attachTo(event)
    if (!isLast) {
      this.countCut()
      event.setCopy('__isBroken', false)
    }
    this.#pieces ??= { time: this.ambiguities.about(this.#rule.timer.ofText(text, start, end)) }
    this.add(event, this.#pieces.time)
  }

  /** `found` is the time that the event holds, in milliseconds. */
  add(event: Event, found: FoundTime): void {
    const time = this.ambiguities.about(found)
    if (this.intercept) this.intercept(event, time)
    else this.finish(event, time)
  }

  finish(event: Event, time: FoundTime): void {
    if (this.arrival.time !== undefined) this.#emit(event, undefined)
    else if (typeof time === 'object' || this.#waiting.length > 0) this.#wait(event, time)
    else this.#emit(event, time)
  }

  /** Counts events and not chunks, so that the same events wait however the body is cut. */
  #wait(event: Event, time: FoundTime): void {
    const count = this.#waiting.push({ event, time })
    this.#waitingBytes += (event.rawBytes ?? event.body?.text)?.length ?? 0
    const isFull = count >= MAX_WAITING_EVENTS || this.#waitingBytes >= MAX_WAITING_BYTES
    if (isFull || !this.ambiguities.isOrderOpen(this.#waiting[0].time)) this.#release()
  }

  #release(): void {
    for (const { event, time } of this.#waiting) {
      this.#emit(event, this.ambiguities.settle(time, this.#rule.counters))
    }
    this.#waiting = []
    this.#waitingBytes = 0
  }

  #emit(event: Event, instant: number | undefined): void {
    const rule = this.#rule
    event.time = this.arrival.time ?? this.#timeOf(event, instant)
    event.breaker = rule.label
    if (this.arrival.internal) event.shareInternal(this.arrival.internal)
    rule.addFields?.(event)
    rule.counters.events.value++
    this.#ready.push(event)
  }

  #timeOf(event: Event, instant: number | undefined): unknown {
    const { timer, counters } = this.#rule
    if (instant !== undefined && timer.allows(instant)) {
      if (this.keepsLastTime) this.#lastTime = instant
      return instant / 1000
    }
    if (!timer.usesClock) {
      if (this.arrival.defaultTime !== undefined) return this.arrival.defaultTime
      const counter = instant === undefined ? counters.noTime : counters.outOfBounds
      counter.value++
      event.setCopy('__timestampExtracted', false)
    }
    return ((instant === undefined ? undefined : this.#lastTime) ?? timer.now()) / 1000
  }
}
