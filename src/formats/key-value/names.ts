import { remember } from '../../core/remember.ts'
import {
  CLOSES,
  ENDS_NAME,
  ENDS_PREFIX,
  EQUALS,
  MAY_SEPARATE,
  OPENS,
  QUOTE,
  trimEnd,
  trimStart,
} from './marks.ts'

/** Only so much is searched for an earlier pair, which keeps the work linear. */
const HEAD_LENGTH = 1000

export const cleanName = remember((name) => name.replace(/[^A-Za-z0-9]/g, '_'))

/** Finds the next name before an `=`, and follows the brackets of the words that it passes. */
export class NameFinder {
  start = 0
  end = 0
  openBrackets = 0
  /** As in `<User id=7>`. These also compare and point, so they hold no value together. */
  isInAngles = false
  readonly #marks: Uint8Array
  readonly #equals: string
  readonly #delimiter: string
  readonly #holdsSpaces: boolean

  constructor(marks: Uint8Array, equals: string, delimiter: string) {
    this.#marks = marks
    this.#equals = equals
    this.#delimiter = delimiter
    this.#holdsSpaces = (marks[0x20] & ENDS_NAME) === 0
  }

  /** Gives where the next `=` stands, or -1. The name is empty if that one makes no pair. */
  find(text: string, from: number, end: number): number {
    const marks = this.#marks
    const equals = this.#equals
    let start = from
    for (let at = from; at < end; at++) {
      const mark = marks[text.charCodeAt(at)]
      if (mark === 0) continue
      if (mark & EQUALS && (equals.length === 1 || text.startsWith(equals, at))) {
        this.start = start
        this.end = at
        if (start >= at || this.#holdsSpaces) this.#trim(text, from, at)
        return at
      }
      if (mark & ENDS_NAME) start = at + 1
      else if (at >= start) {
        const isQuoted = mark & QUOTE && (at === start || this.#holdsSpaces)
        let close = isQuoted ? this.quotedEnd(text, at, end) : -1
        if (close >= 0) start = at
        else if (mark & OPENS && at > start) close = this.#subscriptEnd(text, at)
        if (close >= 0) at = close
        else start = this.#startAfter(text, start, at, mark)
      }
    }
    return -1
  }

  #trim(text: string, from: number, equals: number): void {
    this.end = trimEnd(text, from, equals)
    if (this.start >= equals) this.start = this.#wordStart(text, from, this.end)
    this.start = trimStart(text, this.start, this.end)
    if (this.end < equals && this.#isProse(text, equals + this.#equals.length))
      this.end = this.start
  }

  /** `a == b` and `a => b` are no pairs, nor is a message's `user = x` after a real `user=y`. */
  #isProse(text: string, after: number): boolean {
    if (text[after] === '=' || text[after] === '>') return true
    if (this.#delimiter) return false
    const head = text.slice(0, Math.min(this.start, HEAD_LENGTH))
    const earlier = head.indexOf(text.slice(this.start, this.end) + this.#equals)
    return earlier >= 0 && this.#wordStart(text, 0, earlier) === earlier
  }

  #wordStart(text: string, from: number, end: number): number {
    const stops = ENDS_NAME | OPENS | CLOSES | QUOTE
    let at = end
    while (at > from && !(this.#marks[text.charCodeAt(at - 1)] & stops)) at--
    return at
  }

  /** The closing quote of a name that opens at `open`, or -1. */
  quotedEnd(text: string, open: number, end: number): number {
    if (text[open - 1] === '\\') return -1
    let at = open + 1
    while (at < end && text[at] !== '"') at += text[at] === '\\' ? 2 : 1
    const isName = [at + 1, trimStart(text, at + 1, end)].some((next) =>
      text.startsWith(this.#equals, next),
    )
    return isName ? at : -1
  }

  /** The end of a bracket that is part of a name, as in `tags[0]=a` but not `app[7]:user=a`; or -1. */
  #subscriptEnd(text: string, open: number): number {
    let at = open + 1
    while (this.#marks[text.charCodeAt(at)] === 0) at++
    if (!(this.#marks[text.charCodeAt(at)] & CLOSES)) return -1
    const isPrefix = /[\w:]/.test(text.charAt(at + 1)) && !text.startsWith(this.#equals, at + 1)
    return isPrefix ? -1 : at
  }

  /** Where the name starts, given a mark at `at` that was met on the way to the `=`. */
  #startAfter(text: string, start: number, at: number, mark: number): number {
    if (mark & MAY_SEPARATE && text.startsWith(this.#delimiter, at)) {
      return at + this.#delimiter.length
    }
    if (mark & OPENS) this.openBrackets++
    else if (mark & CLOSES && this.openBrackets > 0) this.openBrackets--
    else if (text[at] === '<' || text[at] === '>') this.isInAngles = text[at] === '<'
    const endsPrefix = text[at] !== ':' || text[at + 1] === ' ' || at === start
    return mark & (OPENS | CLOSES | QUOTE) || (mark & ENDS_PREFIX && endsPrefix) ? at + 1 : start
  }
}
