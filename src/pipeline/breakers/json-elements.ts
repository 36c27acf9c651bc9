import { type ByteText, sliceText } from '../../core/bytes.ts'
import { type Event, isReserved } from '../../event/event.ts'
import { parseLoosely } from '../../formats/json/mend.ts'
import { Slots } from '../../formats/slots/slots.ts'
import type { Source } from '../../formats/slots/source.ts'
import type { Emitter } from './emitter.ts'
import type { JsonTime } from './json-time.ts'

export interface ElementOptions {
  time: JsonTime
  copiesKeys?: boolean
  isRemoved?: (name: string) => boolean
  /** Gives the objects that stand for an element, where one holds several events. */
  unroll?: (element: Slots) => Slots[]
}

/** Makes the events of JSON objects: a body's lines, or an array's elements. */
export class Elements {
  readonly #emitter: Emitter
  readonly #options: ElementOptions

  constructor(emitter: Emitter, options: ElementOptions) {
    this.#emitter = emitter
    this.#options = options
  }

  addObject(source: Source): void {
    const body = new Slots(source)
    const { unroll, copiesKeys } = this.#options
    if (!unroll) this.#add(this.#emitter.jsonEvent(body), body, copiesKeys)
    else for (const part of unroll(body)) this.#add(this.#emitter.jsonEvent(part), part, copiesKeys)
  }

  /** Stays the text that it is. If it can be mended, it has its fields as well. */
  addInvalid(text: ByteText, start: number, end: number): void {
    const emitter = this.#emitter
    const body = parseLoosely(sliceText(text, start, end))
    if (!body) {
      emitter.invalid(text, start, end)
      return
    }
    const event = emitter.textEvent(text, start, end, emitter.arrival.metadataFor(body))
    event.readAsJson(body)
    emitter.countInvalid()
    this.#add(event, body, this.#options.copiesKeys)
  }

  #add(event: Event, body: Slots, copiesKeys = false): void {
    const instant = this.#options.time.of(body)
    if (copiesKeys || this.#options.isRemoved) this.#copyKeys(body, event, copiesKeys)
    this.#emitter.add(event, instant)
  }

  #copyKeys(body: Slots, event: Event, copiesKeys: boolean): void {
    const { isRemoved } = this.#options
    const copies = body.copy()
    for (const name of body.names()) {
      const isHidden = !isReserved(name) && isRemoved?.(name)
      if (isHidden) event.putData(name, undefined)
      if (isHidden || isReserved(name)) copies.put(name, undefined)
    }
    if (copiesKeys) event.putAll(copies)
  }
}
