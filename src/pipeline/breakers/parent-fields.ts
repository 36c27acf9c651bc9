import type { Event } from '../../event/event.ts'
import type { FoundTime } from '../../formats/time/index.ts'
import type { Emitter } from './emitter.ts'

/** Events wait for the keys that may follow their array, but only this many, of this much text. */
const MAX_WAITING_EVENTS = 50_000
const MAX_WAITING_BYTES = 8 << 20

/** Copies a document's top-level keys to its array's events, on whichever side of it they stand. */
export class ParentFields {
  readonly #emitter: Emitter
  #known: ReadonlyMap<string, unknown> = new Map()
  #waiting: [event: Event, time: FoundTime][] = []
  #waitingBytes = 0
  #leftEarly = 0

  constructor(emitter: Emitter) {
    this.#emitter = emitter
  }

  open(before: ReadonlyMap<string, unknown>): void {
    this.#known = new Map(before)
    this.#leftEarly = 0
    this.#emitter.intercept = (event, time) => {
      this.#emitter.keptFrom ??= this.#emitter.offset
      this.#waiting.push([event, time])
      this.#waitingBytes += event.rawJson?.length ?? 0
      const { length } = this.#waiting
      if (length < MAX_WAITING_EVENTS && this.#waitingBytes < MAX_WAITING_BYTES) return
      this.#leftEarly += length
      this.#release()
    }
  }

  /** `all` is absent when the end of the document could not be read. */
  close(all = this.#known): void {
    if (all.size > this.#known.size) this.#emitter.countLateFields(this.#leftEarly)
    this.#known = all
    this.#release()
    this.#emitter.intercept = undefined
  }

  #release(): void {
    const parents = { get: (name: string) => this.#known.get(name) }
    const inherited = this.#emitter.arrival.metadataFor(parents)
    const { metadata } = this.#emitter.arrival
    for (const [event, time] of this.#waiting) {
      for (const [name, value] of this.#known) {
        const isMetadata = name === 'host' || name === 'source'
        if (isMetadata && event.metadata[name] === metadata[name]) {
          event.setCopy(name, inherited[name])
        }
        if (!event.body?.has(name)) event.putData(name, value)
      }
      this.#emitter.finish(event, time)
    }
    this.#emitter.keptFrom = undefined
    this.#waiting = []
    this.#waitingBytes = 0
  }
}
