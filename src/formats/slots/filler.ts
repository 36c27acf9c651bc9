import type { Decode, FieldSpans } from '../spans.ts'
import { Shape } from './shape.ts'
import { Slots } from './slots.ts'
import { Positions, Source } from './source.ts'

/** Turns what a reader finds in a text into slots. Of a repeated name, the last value counts. */
export class SlotFiller implements FieldSpans {
  /** Whether a value of the last text gave way to another of its name. */
  hasRepeats = false
  readonly #positions = new Positions()
  #text = ''
  #cells: unknown[] | undefined

  start(text: string): this {
    this.#positions.shape = Shape.EMPTY
    this.hasRepeats = false
    this.#text = text
    this.#cells = undefined
    return this
  }

  finish(): Slots {
    const text = this.#text
    this.#text = ''
    return new Slots(new Source(text, this.#positions), undefined, this.#cells)
  }

  pair(nameStart: number, nameEnd: number, start: number, end: number, decode?: Decode): void {
    const positions = this.#positions
    const expected = positions.shape.expected(this.#text, nameStart)
    if (decode || expected?.lastName.length !== nameEnd - nameStart) {
      this.named(this.#text.slice(nameStart, nameEnd), start, end, decode)
    } else {
      positions.shape = expected
      positions.put(expected.size - 1, start, end)
    }
  }

  named(name: string, start: number, end: number, decode?: Decode): void {
    if (decode) {
      this.value(name, decode(this.#text.slice(start, end)))
      return
    }
    const slot = this.#slotFor(name)
    this.#positions.put(slot, start, end)
    if (this.#cells && slot < this.#cells.length) this.#cells[slot] = undefined
  }

  value(name: string, value: unknown): void {
    if (value === undefined) return
    const slot = this.#slotFor(name)
    this.#positions.put(slot, 0, 0)
    this.#cells ??= []
    this.#cells[slot] = value
  }

  #slotFor(name: string): number {
    const { size } = this.#positions.shape
    const slot = this.#positions.slotFor(name)
    if (slot < size) this.hasRepeats = true
    return slot
  }
}
