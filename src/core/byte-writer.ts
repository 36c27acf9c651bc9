import { Buffer } from 'node:buffer'
import { type ByteText, isAscii, release } from './bytes.ts'
import { SpareBuffers } from './spare-buffers.ts'
import { stringifyJson } from './values.ts'
import { escapesIn, type Literal } from './words.ts'
import { writeLatin1, writeUtf8 } from './write-text.ts'

const QUOTE = 0x22
const BACKSLASH = 0x5c
const LETTER_U = 0x75
const FIRST_CAPACITY = 1 << 16
/** Fewer bytes than this cost less to allocate than to recycle. */
const LEAST_RECYCLED = 1 << 14
/** Up to this length a loop is faster than a call. */
const LONGEST_LOOPED = 12
/** As `LONGEST_LOOPED`, for a loop that copies words. */
const LONGEST_BY_WORDS = 48
const NEEDS_ESCAPE = /["\\\x00-\x1f]/
const POWERS = Array.from({ length: 10 }, (_, exponent) => 10 ** exponent)
const WORD = 4

/** As `escapesIn`, for the first bytes of a word. */
const escapesInFirst = (word: number, count: number): number =>
  escapesIn(word) & ((1 << (8 * count)) - 1)

/** The bytes of the text that pieces are being taken from, if it is ASCII and fits. */
const staged = Buffer.allocUnsafeSlow(FIRST_CAPACITY)
const stagedWords = new DataView(staged.buffer)

/** Readies a text for `stagedString`, and tells whether it could. */
export const stage = (text: string): boolean =>
  text.length * 3 < staged.length && writeUtf8(staged, text, 0) === text.length

// Small writes are cheap only in a buffer that stays in the cache, so what must wait for the disk is
// moved out of it in one copy.
const drafts = new SpareBuffers()
const results = new SpareBuffers()

// Making a view costs a small request more than writing its records does.
const views = new WeakMap<Buffer, DataView>()

function wordsOf(buffer: Buffer): DataView {
  const words = views.get(buffer) ?? new DataView(buffer.buffer)
  views.set(buffer, words)
  return words
}

/** Takes back what `finish` gave, once nothing reads it any more. */
export function recycle(bytes: Uint8Array): void {
  // The move empties every view of it, so that none can show another writer's bytes.
  if (bytes.length >= LEAST_RECYCLED)
    results.keep(Buffer.from((bytes.buffer as ArrayBuffer).transfer()))
}

/** Gathers bytes. It costs half of what joining strings does, and leaves far less garbage. */
export class ByteWriter {
  bytes: Buffer<ArrayBuffer>
  words: DataView
  length = 0
  /** What `jsonString` wrote last, and where. */
  #line: string | undefined
  #isLineAscii: boolean | undefined
  #lineStart = 0
  #lineEnd = 0

  constructor(bytes = drafts.take(FIRST_CAPACITY)) {
    this.bytes = bytes
    this.words = wordsOf(bytes)
  }

  /** Makes room for so many bytes, and for a last word that reaches past them. */
  reserve(count: number): void {
    if (this.length + count + WORD > this.bytes.length) this.#grow(count + WORD)
  }

  byte(code: number): void {
    this.reserve(1)
    this.bytes[this.length++] = code
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length)
    this.bytes.set(bytes, this.length)
    this.length += bytes.length
  }

  byteText(text: ByteText, start = 0, end = text.length): void {
    this.reserve(end - start)
    const buffer = this.bytes
    let length = this.length
    if (end - start > LONGEST_LOOPED) length += writeLatin1(buffer, text.slice(start, end), length)
    // Without `| 0`, a start that was ever left to its default makes Bun's loop ten times as slow.
    else for (let at = start | 0; at < end; at++) buffer[length++] = text.charCodeAt(at)
    this.length = length
  }

  /** The text as a JSON string. Most lines have nothing to escape. */
  jsonString(text: ByteText): void {
    this.reserve(text.length + WORD)
    const start = this.length + 1
    if (NEEDS_ESCAPE.test(text)) this.byteText(JSON.stringify(text) as ByteText)
    else this.#enclose(start, start + writeLatin1(this.bytes, text, start))
    this.#line = text
    this.#isLineAscii = undefined
    this.#lineStart = start
    this.#lineEnd = this.length - 1
  }

  /**
   * As `string`, for a piece of a text, if it can be copied from where `jsonString` last wrote that
   * text. Tells whether it could.
   */
  repeat(text: string, start: number, end: number): boolean {
    if (text !== this.#line) return false
    this.#isLineAscii ??= isAscii(text)
    if (!this.#isLineAscii) return false
    let from = this.#lineStart + start
    let count = end - start
    if (this.#lineEnd - this.#lineStart > text.length) {
      // Escapes have moved the piece, and only a long last one is worth finding.
      if (end < text.length || count < start) return false
      from = this.#afterEscaped(this.#lineStart, start)
      count = this.#lineEnd - from
    }
    this.reserve(count + WORD)
    const words = this.words
    const to = this.length + 1
    if (count > LONGEST_BY_WORDS) this.bytes.copyWithin(to, from, from + count)
    else {
      for (let at = 0; at < count; at += WORD) {
        words.setInt32(to + at, words.getInt32(from + at, true), true)
      }
    }
    this.#enclose(to, to + count)
    return true
  }

  utf8(text: string): void {
    this.reserve(text.length * 3)
    this.length += writeUtf8(this.bytes, text, this.length)
  }

  literal({ words, length }: Literal): void {
    this.reserve(length)
    const target = this.words
    const start = this.length
    for (let word = 0; word < words.length; word++)
      target.setInt32(start + WORD * word, words[word], true)
    this.length = start + length
  }

  /** Decoded text as a JSON string. Most values are ASCII with nothing to escape. */
  string(text: string): void {
    this.reserve(text.length * 3 + WORD)
    const buffer = this.bytes
    const start = this.length + 1
    const end = start + text.length
    let wide = 0
    if (text.length > LONGEST_LOOPED) wide = writeUtf8(buffer, text, start) - text.length
    else {
      for (let at = 0; at < text.length; at++) {
        const code = text.charCodeAt(at)
        buffer[start + at] = code
        wide |= code >> 7
      }
    }
    if (wide === 0 && !this.#hasEscapes(start, end)) this.#enclose(start, end)
    else this.utf8(JSON.stringify(text))
  }

  /** As `string`, for a piece of the text that was staged last. */
  stagedString(text: string, start: number, end: number): void {
    this.reserve(end - start + WORD)
    const words = this.words
    const shift = this.length + 1 - start
    let escapes = 0
    for (let at = start; at < end; at += WORD) {
      const word = stagedWords.getInt32(at, true)
      escapes |= at + WORD <= end ? escapesIn(word) : escapesInFirst(word, end - at)
      words.setInt32(at + shift, word, true)
    }
    if (escapes) this.utf8(JSON.stringify(text.slice(start, end)))
    else this.#enclose(start + shift, end + shift)
  }

  json(value: unknown): void {
    if (typeof value === 'string') this.string(value)
    else if (typeof value === 'number' && (value & 0x3f) === value) this.digits(value)
    else if (Number.isFinite(value)) this.byteText(String(value) as ByteText)
    else this.utf8(stringifyJson(value))
  }

  /** A whole number below 2^31, with leading zeros up to `count` digits. */
  digits(number: number, count = 1): void {
    while (count < 10 && number >= POWERS[count]) count++
    this.reserve(count)
    const buffer = this.bytes
    const start = this.length
    this.length += count
    for (let at = start + count - 1, rest = number | 0; at >= start; at--) {
      const higher = (rest / 10) | 0
      buffer[at] = 0x30 + rest - higher * 10
      rest = higher
    }
  }

  /** Takes back the last byte, if it is this one. */
  dropLast(code: number): void {
    if (this.bytes[this.length - 1] === code) this.length--
  }

  /** Takes back what was written last. */
  truncate(length: number): void {
    this.length = length
    this.#line = undefined
  }

  /** The bytes as text. The writer starts afresh. */
  takeText(): ByteText {
    const text = this.bytes.toString('latin1', 0, this.length)
    this.truncate(0)
    return text as ByteText
  }

  /** The bytes, as the caller's own, which it may `recycle`. The writer must not be used again. */
  finish(): Uint8Array<ArrayBuffer> {
    const length = this.length
    const bytes =
      length < LEAST_RECYCLED
        ? Buffer.allocUnsafe(length)
        : results.take(length).subarray(0, length)
    this.bytes.copy(bytes, 0, 0, length)
    drafts.keep(this.bytes)
    return bytes
  }

  #hasEscapes(start: number, end: number): boolean {
    const words = this.words
    let at = start
    for (; at + WORD <= end; at += WORD) if (escapesIn(words.getInt32(at, true))) return true
    return escapesInFirst(words.getInt32(at, true), end - at) !== 0
  }

  /** The position after so many characters of a JSON string. */
  #afterEscaped(start: number, count: number): number {
    const buffer = this.bytes
    let at = start
    for (let left = count; left > 0; left--) {
      at += buffer[at] !== BACKSLASH ? 1 : buffer[at + 1] === LETTER_U ? 6 : 2
    }
    return at
  }

  #enclose(start: number, end: number): void {
    this.bytes[start - 1] = this.bytes[end] = QUOTE
    this.length = end + 1
  }

  protected largerBuffer(count: number): Buffer<ArrayBuffer> {
    return Buffer.allocUnsafeSlow(Math.max(this.bytes.length * 2, this.length + count))
  }

  #grow(count: number): void {
    const larger = this.largerBuffer(count)
    this.bytes.copy(larger, 0, 0, this.length)
    release(this.bytes)
    this.bytes = larger
    this.words = wordsOf(larger)
  }
}

let scratch: ByteWriter | undefined

function scratchFilledBy(write: (output: ByteWriter) => void): ByteWriter {
  const output = scratch ?? new ByteWriter()
  scratch = undefined
  write(output)
  if (output.length <= FIRST_CAPACITY) scratch = output
  return output
}

export const textWrittenBy = (write: (output: ByteWriter) => void): ByteText =>
  scratchFilledBy(write).takeText()

export function lengthWrittenBy(write: (output: ByteWriter) => void): number {
  const output = scratchFilledBy(write)
  const { length } = output
  output.truncate(0)
  return length
}
