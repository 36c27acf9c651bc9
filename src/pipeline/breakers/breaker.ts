import { appendText, type ByteText, ChunkDecoder, sliceText } from '../../core/bytes.ts'
import { Event } from '../../event/event.ts'
import type { Arrival } from '../../event/metadata.ts'
import { Emitter } from './emitter.ts'
import type { Rule } from './rule.ts'
import type { Splitter } from './splitter.ts'
import { characterStart } from './text.ts'

/** Breaks one body into events, which are the same however the body is cut into chunks. */
export class Breaker {
  readonly #rules: readonly Rule[]
  readonly #arrival: Arrival
  #candidate = 0
  #split: Splitter | undefined
  #emitter: Emitter | undefined
  #held = ''
  /** Held text is read again only once it has grown by half, which keeps the work linear. */
  #awaited = 0

  /** The last of the rules must match any request. */
  constructor(rules: readonly Rule[], arrival: Arrival) {
    this.#rules = rules
    this.#arrival = arrival
  }

  get heldBytes(): number {
    return this.#held.length
  }

  /** After `release`, all text but this many of the last bytes is in the events that it gave. */
  get pendingBytes(): number {
    const { offset = 0, keptFrom = offset } = this.#emitter ?? {}
    return this.#held.length + offset - keptFrom
  }

  /** The events that wait for a later date to tell day from month. */
  release(): Event[] {
    this.#emitter?.resume()
    return this.#emitter?.take(true) ?? []
  }

  push(text: ByteText): Event[] {
    this.#held = appendText(this.#held, text)
    return this.#held.length > this.#awaited ? this.#read(false) : []
  }

  /** For a stream that has fallen silent: takes what is held as whole, and keeps any header. */
  flush(): Event[] {
    return this.#held || this.#split ? this.#read(true) : []
  }

  /** Only for a body that really ended: it takes what is held as whole. */
  end(): Event[] {
    const events = this.#read(true)
    // While the request waits to be safe, nothing may keep its text alive.
    this.#split = undefined
    return events
  }

  #read(final: boolean): Event[] {
    const text = this.#held as ByteText
    this.#split ??= this.#select(text, final)
    this.#emitter?.resume()
    const done = this.#split?.(text, final) ?? 0
    this.#held = final ? '' : text.slice(done)
    if (this.#emitter) this.#emitter.offset += text.length - this.#held.length
    this.#awaited = this.#held.length * 1.5
    return this.#emitter?.take(final) ?? []
  }

  /** Starts the first rule that matches, once there is as much text as its condition sees. */
  #select(text: ByteText, final: boolean): Splitter | undefined {
    const arrival = this.#arrival
    for (; ; this.#candidate++) {
      const rule = this.#rules[this.#candidate]
      if (text.length < rule.rawBytes && !final) return undefined
      const raw = sliceText(text, 0, characterStart(text, rule.rawBytes))
      const sample = Event.fromText(raw, arrival.origin, arrival.metadata)
      if (arrival.internal) sample.shareInternal(arrival.internal)
      if (!rule.matches(sample)) continue
      this.#emitter = new Emitter(rule, arrival)
      return rule.start(this.#emitter)
    }
  }
}

/** The events of a whole body. */
export function breakText(breaker: Pick<Breaker, 'push' | 'end'>, text: ByteText): Event[] {
  return breaker.push(text).concat(breaker.end())
}

/** A body's bytes in, a batch of events a chunk out. An aborted body yields no cut event. */
export function breakerStream(
  breaker: Pick<Breaker, 'push' | 'end'>,
): TransformStream<Uint8Array, Event[]> {
  const decoder = new ChunkDecoder()
  return new TransformStream({
    transform(chunk, controller) {
      const events = breaker.push(decoder.push(chunk))
      if (events.length > 0) controller.enqueue(events)
    },
    flush(controller) {
      const events = breakText(breaker, decoder.end())
      if (events.length > 0) controller.enqueue(events)
    },
  })
}
