import {
  DASH,
  ESCAPE,
  isDigit,
  isLetter,
  MINUS_SIGNS,
  PLUS,
  SPACE,
  type WordTable,
  ZERO,
} from './characters.ts'

const LETTER_M = 109
const COLOURS = /(?:\x1b\[[\d;]{0,20}m){1,8}/y

/** A place in a window of a text. Outside the window every character reads as 0. */
export class Cursor {
  text = ''
  from = 0
  to = 0
  position = 0
  /** How many digits the latest number had. */
  digits = 0

  open(text: string, from: number, to: number): void {
    this.text = text
    // A position that was ever left to a default makes Bun read each character ten times as slowly.
    this.from = this.position = from | 0
    this.to = Math.min(to, text.length)
  }

  codeAt(index: number): number {
    return index < this.to && index >= this.from ? this.text.charCodeAt(index) : 0
  }

  peek(ahead = 0): number {
    const index = this.position + ahead
    return index < this.to ? this.text.charCodeAt(index) : 0
  }

  skip(code: number): boolean {
    if (this.peek() !== code) return false
    this.position++
    return true
  }

  /** Whether a sticky regex matches here, or at `index`. */
  isAt(regex: RegExp, index = this.position): boolean {
    regex.lastIndex = index
    return regex.test(this.text)
  }

  /** Passes the first of these texts that stands here. */
  skipAny(texts: readonly string[]): boolean {
    for (const text of texts) {
      if (this.peek() !== text.charCodeAt(0) || this.position + text.length > this.to) continue
      if (!this.text.startsWith(text, this.position)) continue
      this.position += text.length
      return true
    }
    return false
  }

  skipSpaces(): void {
    while (this.peek() === SPACE) this.position++
  }

  /** The position after any colour codes that stand at `index`. */
  afterColours(index: number): number {
    if (this.codeAt(index) !== ESCAPE) return index
    COLOURS.lastIndex = index
    return COLOURS.test(this.text) && COLOURS.lastIndex <= this.to ? COLOURS.lastIndex : index
  }

  /** Reads up to `mostDigits` digits; with none, gives 0 and sets `digits` to 0. */
  number(mostDigits: number): number {
    const { text, position: start } = this
    const end = Math.min(start + mostDigits, this.to)
    let index = start
    let value = 0
    for (; index < end; index++) {
      const code = text.charCodeAt(index)
      if (!isDigit(code)) break
      value = value * 10 + (code - ZERO)
    }
    this.digits = index - start
    this.position = index
    return value
  }

  /** Reads `+` as 1 and `-` as -1; else gives 0. */
  sign(): number {
    return this.skip(PLUS) ? 1 : this.skip(DASH) || this.skipAny(MINUS_SIGNS) ? -1 : 0
  }

  /** Reads the digits of a decimal fraction of a second, as whole milliseconds. */
  fraction(mostDigits = 12): number {
    const start = this.position
    const leading = this.number(Math.min(mostDigits, 3))
    const milliseconds = this.digits === 3 ? leading : leading * (this.digits === 2 ? 10 : 100)
    while (this.position - start < mostDigits && isDigit(this.peek())) this.position++
    this.digits = this.position - start
    return milliseconds
  }

  /** Reads a whole word if the table has it. */
  word<Value>(table: WordTable<Value>): Value | undefined {
    let end = this.position
    while (isLetter(this.codeAt(end))) end++
    if (end === this.position) return undefined
    const value = table.get(this.text, this.position, end)
    if (value !== undefined) this.position = end
    return value
  }

  /** Whether a letter stands right before `index`, other than the `m` that ends a colour code. */
  followsLetter(index: number): boolean {
    const code = this.codeAt(index - 1)
    return isLetter(code) && !(code === LETTER_M && isDigit(this.codeAt(index - 2)))
  }

  /** Where the run of letters that ends at `end` starts. */
  wordStart(end: number): number {
    let start = end
    while (this.followsLetter(start)) start--
    return start
  }
}
