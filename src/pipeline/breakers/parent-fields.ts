import type { Event } from '../../event/event.ts'
import type { Emitter } from './emitter.ts'

/** Copies a document's top-level keys to its array's events. */
export class ParentFields {
  readonly #emitter: Emitter
  readonly #fields: ReadonlyMap<string, unknown>
  readonly #inherited: Event['metadata']
  #events = 0

  constructor(emitter: Emitter, fields: ReadonlyMap<string, unknown>) {
    this.#emitter = emitter
    this.#fields = new Map(fields)
    this.#inherited = emitter.arrival.metadataFor(this.#fields)
    emitter.intercept = (event, time) => {
      this.#copyTo(event)
      this.#events++
      emitter.finish(event, time)
    }
  }

  /** `all` is absent when the end of the document could not be read. */
  close(all = this.#fields): void {
    if (all.size > this.#fields.size) this.#emitter.countLateFields(this.#events)
    this.#emitter.intercept = undefined
  }

  #copyTo(event: Event): void {
    const { metadata } = this.#emitter.arrival
    for (const [name, value] of this.#fields) {
      const isMetadata = name === 'host' || name === 'source'
      if (isMetadata && event.metadata[name] === metadata[name]) {
        event.setCopy(name, this.#inherited[name])
      }
      if (!event.body?.has(name)) event.putData(name, value)
    }
  }
}
