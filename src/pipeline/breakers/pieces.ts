import type { ByteText } from '../../core/bytes.ts'
import { isLineEnd } from '../../core/bytes.ts'
import { CUT_CONTEXT, Cut } from './cut.ts'
import type { Emitter } from './emitter.ts'
import { afterCharacters, characterStart, decodeSlice, isBlank } from './text.ts'

export type Take = (text: ByteText, start: number, end: number) => void

/** Room for the line ends after a record, which don't count toward its size. */
const SLACK = 1024
/** So many pieces, of a MiB at most, are read before the one ahead of them leaves. */
const PIECES_AHEAD = 7
const MIB = 1 << 20
const JSON_START = /^\s*(?:\[\s*)?\{/

/**
 * Turns the records that a splitter finds into events. Line ends around a record are dropped, and
 * so is a blank one. A record that fits goes to `take`; a larger one becomes pieces of text.
 */
export class Pieces {
  readonly #emitter: Emitter
  readonly #take: Take | undefined
  /** Whether the start of the open record has already left as a piece. */
  isCut = false
  /** For the next piece, as far as it is known. */
  #next: Cut | undefined
  /** How far beyond the last cut a piece has shown the text. */
  #shown = 0

  constructor(emitter: Emitter, take?: Take) {
    this.#emitter = emitter
    this.#take = take
  }

  /** For a record that reaches at least to `end`. Gives the position from which to keep it. */
  hold(text: ByteText, start: number, end: number): number {
    if (!this.isCut) while (start < end && isLineEnd(text.charCodeAt(start))) start++
    const { maxBytes } = this.#emitter
    const most = maxBytes + PIECES_AHEAD * Math.min(maxBytes, MIB) + SLACK
    while (end - start > most) start = this.#cut(text, start, end)
    return start
  }

  /** For a record that ends at `end`. */
  close(text: ByteText, start: number, end: number): void {
    start = this.hold(text, start, end)
    while (end > start && isLineEnd(text.charCodeAt(end - 1))) end--
    while (end - start > this.#emitter.maxBytes) start = this.#cut(text, start, end)
    const { isCut } = this
    this.isCut = false
    if (isBlank(text, start, end)) return
    if (isCut && this.#next) this.#emitter.piece(text, start, end, true, this.#next)
    else if (this.#take) this.#take(text, start, end)
    else this.#emitter.text(text, start, end)
  }

  /** For the record that the text stops in. Gives what a splitter returns. */
  rest(text: ByteText, start: number, final: boolean, knownEnd = text.length): number {
    if (!final) return this.hold(text, start, knownEnd)
    this.close(text, start, text.length)
    return text.length
  }

  #cut(text: ByteText, start: number, knownEnd: number): number {
    let end = characterStart(text, start + this.#emitter.maxBytes)
    if (end === start) end = afterCharacters(text, start, 1, text.length)
    if (!this.isCut) this.#emitter.beginPieces()
    const cut =
      (this.isCut && this.#next) ||
      new Cut({ isJson: JSON_START.test(text.slice(start, end)), isOpaque: false })
    const near = (by: number) => characterStart(text, Math.max(start, Math.min(knownEnd, end + by)))
    const tail = cut.before + decodeSlice(text, near(-4 * CUT_CONTEXT), end)
    const after = decodeSlice(text, end, near(CUT_CONTEXT))
    this.#next = cut.with(tail.slice(-CUT_CONTEXT), '', '')
    const shownEnd = this.isCut ? start + this.#shown : start
    const ahead =
      knownEnd > shownEnd ? text.slice(near(shownEnd - end - CUT_CONTEXT), near(knownEnd)) : ''
    const isShown = !isBlank(text, start, end)
    this.#shown = (isShown ? Math.max(shownEnd, knownEnd) : shownEnd) - end
    this.isCut = true
    if (isShown) this.#emitter.piece(text, start, end, false, cut.with(cut.before, after, ahead))
    return end
  }
}
