import { type ByteText, decodeText } from '../../core/bytes.ts'
import type { Event } from '../../event/event.ts'

/** How much of each neighbour a piece keeps. */
export const CUT_CONTEXT = 1024

/** What a record's pieces share. */
interface CutRecord {
  readonly isJson: boolean
  /** Set once a mask knows that it can't find its fields in the later pieces. */
  isOpaque: boolean
}

/** The text around a piece of a record that was too large. It is private, so it is never stored. */
export class Cut {
  readonly #before: string
  readonly #after: string
  readonly #ahead: string
  readonly #record: CutRecord

  constructor(record: CutRecord, before = '', after = '', ahead = '') {
    this.#ahead = ahead
    this.#before = before
    this.#after = after
    this.#record = record
  }

  static of(event: Event): Cut | undefined {
    const cut = event.getReserved('__cut')
    return cut instanceof Cut ? cut : undefined
  }

  get before(): string {
    return this.#before
  }

  get after(): string {
    return this.#after
  }

  /** The text to come that no earlier piece has shown, so that a mask can learn its values in time. */
  get ahead(): string {
    return decodeText(this.#ahead as ByteText)
  }

  get record(): CutRecord {
    return this.#record
  }

  with(before: string, after: string, ahead = this.#ahead): Cut {
    return new Cut(this.#record, before, after, ahead)
  }

  attachTo(event: Event): void {
    event.setCopy('__cut', this)
  }
}
