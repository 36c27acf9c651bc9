import protobuf, { type Reader } from 'protobufjs/minimal.js'
import { escapedJson } from '../../core/values.ts'
import { Bytes, escapesIn, Literal } from '../../core/words.ts'
import { Output } from '../../destinations/encoding/output.ts'
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../../formats/json/scanner.ts'
import { ATTRIBUTE_PREFIX, RECORD_FIELDS, TAKEN_PREFIXES } from '../../formats/otlp/fields.ts'
import { MESSAGES } from '../../formats/otlp/messages.ts'
import { tagOf } from '../../formats/otlp/protobuf.ts'

const { AnyValue, KeyValue, KeyValueList } = MESSAGES
const [KEY, VALUE, ELEMENT] = [KeyValue.key, KeyValue.value, KeyValueList.values].map(tagOf)
const [STRING, BOOL, INT, DOUBLE, ARRAY, MAP, BYTES] = Object.values(AnyValue).map(tagOf)
const MAX_DEPTH = 100

const [NULL, TRUE, FALSE] = ['null', 'true', 'false'].map((word) => new Literal(word))
const ESCAPED_ATTRIBUTE = new Literal(ATTRIBUTE_PREFIX)
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, byte) => {
  const escaped = escapedJson(String.fromCharCode(byte))
  return escaped.length > 1 ? new Literal(escaped) : undefined
})
const HEX_PAIRS = Uint16Array.from({ length: 256 }, (_, byte) => {
  const pair = byte.toString(16).padStart(2, '0')
  return pair.charCodeAt(0) | (pair.charCodeAt(1) << 8)
})

/** The three digits of each number below 1000, as a word. */
export const TRIPLES = Int32Array.from(
  { length: 1000 },
  (_, n) => new Literal(`${n}`.padStart(3, '0')).words[0],
)

/** The names that an attribute can't keep, by their first byte. */
const TAKEN = Array.from({ length: 256 }, (_, byte) =>
  [...TAKEN_PREFIXES, ...Object.keys(RECORD_FIELDS)]
    .filter((name) => name.charCodeAt(0) === byte)
    .map((name) => ({ literal: new Literal(name), isPrefix: TAKEN_PREFIXES.includes(name) })),
)

/** Writes parts of a protobuf message as JSON, without making objects or strings of them. */
export class ValueWriter {
  readonly input: Bytes
  readonly reader: Reader
  readonly out = new Output()

  constructor(message: Uint8Array) {
    this.input = new Bytes(message)
    this.reader = protobuf.Reader.create(this.input.bytes)
  }

  /** Nearly every tag and length is one byte. */
  varint(): number {
    const { reader } = this
    const byte = this.input.bytes[reader.pos]
    if (!(byte < 0x80)) return reader.uint32()
    reader.pos++
    return byte
  }

  /** Reads a length, and gives where its bytes end, which must be within `limit`. */
  end(limit: number): number {
    const end = this.varint() + this.reader.pos
    if (end > limit) throw new Error('A field is longer than its message')
    return end
  }

  /** Passes the value of a field. */
  skip(tag: number, limit: number): void {
    const { reader } = this
    if (tag < 8) throw new Error('A field has no number')
    if ((tag & 7) === 2) reader.pos = this.end(limit)
    else if ((tag & 7) === 1) reader.pos += 8
    else reader.skipType(tag & 7)
    if (reader.pos > limit) throw new Error('A field is longer than its message')
  }

  /** The `KeyValue` from here to `end`, with a comma after it. A log's own attribute has no prefix. */
  member(end: number, prefix: Literal | undefined, depth = 0): void {
    const { reader, out } = this
    if (!prefix && this.#usualMember(end, depth)) return
    let keyStart = 0
    let keyEnd = 0
    let valueStart = 0
    let valueEnd = 0
    while (reader.pos < end) {
      const tag = this.varint()
      if (tag === KEY) {
        keyEnd = this.end(end)
        keyStart = reader.pos
        reader.pos = keyEnd
      } else if (tag === VALUE) {
        valueEnd = this.end(end)
        valueStart = reader.pos
        reader.pos = valueEnd
      } else this.skip(tag, end)
    }
    out.byte(QUOTE)
    if (prefix) out.literal(prefix)
    else if (depth === 0 && this.#isTaken(keyStart, keyEnd)) out.literal(ESCAPED_ATTRIBUTE)
    this.#escaped(keyStart, keyEnd)
    out.byte(QUOTE)
    out.byte(COLON)
    reader.pos = valueStart
    this.value(valueEnd, depth)
    out.byte(COMMA)
    reader.pos = end
  }

  /** The `AnyValue` from here to `end`. What JSON has no type for stays as OTLP's JSON has it. */
  value(end: number, depth = 0): void {
    if (depth > MAX_DEPTH) throw new Error(`A value is nested more than ${MAX_DEPTH} deep`)
    const { reader, out } = this
    const start = out.length
    while (reader.pos < end) {
      const tag = this.varint()
      // Of several values, the last counts.
      if (tag <= BYTES) out.length = start
      if (tag === STRING) this.string(end)
      else if (tag === INT) this.#integer()
      else if (tag === BOOL) out.literal(reader.bool() ? TRUE : FALSE)
      else if (tag === DOUBLE) out.text(doubleJson(reader.double()))
      else if (tag === ARRAY || tag === MAP) this.#list(tag === MAP, this.end(end), depth + 1)
      else if (tag === BYTES) this.#base64(this.end(end))
      else this.skip(tag, end)
    }
    if (reader.pos > end) throw new Error('A field is longer than its message')
    if (out.length === start) out.literal(NULL)
  }

  /** The bytes whose length comes next, as a string. */
  string(limit: number): void {
    const end = this.end(limit)
    this.out.byte(QUOTE)
    this.#escaped(this.reader.pos, end)
    this.out.byte(QUOTE)
    this.reader.pos = end
  }

  /** The same, in hexadecimal. */
  hex(limit: number): void {
    const { out, reader } = this
    const end = this.end(limit)
    out.byte(QUOTE)
    out.reserve(2 * (end - reader.pos))
    const { bytes } = this.input
    const { words } = out
    let { length } = out
    for (let at = reader.pos; at < end; at++, length += 2) {
      words.setUint16(length, HEX_PAIRS[bytes[at]], true)
    }
    out.length = length
    out.byte(QUOTE)
    reader.pos = end
  }

  /** An integer of 32 bits. */
  number(number: number): void {
    const { out } = this
    if (number >= 0 && number < 1000) {
      const zeros = number < 10 ? 2 : number < 100 ? 1 : 0
      out.reserve(3)
      out.words.setInt32(out.length, TRIPLES[number] >> (8 * zeros), true)
      out.length += 3 - zeros
    } else if (number > 0 && number < 2 ** 31) out.digits(number)
    else out.text(`${number}`)
  }

  dropComma(): void {
    if (this.out.bytes[this.out.length - 1] === COMMA) this.out.length--
  }

  /** As `member`, in one pass, for a short key and then a value. Else it writes nothing. */
  #usualMember(end: number, depth: number): boolean {
    const { reader, out } = this
    const { bytes } = this.input
    const keyStart = reader.pos + 2
    if (keyStart > end || bytes[keyStart - 2] !== KEY || bytes[keyStart - 1] >= 0x80) return false
    const keyEnd = keyStart + bytes[keyStart - 1]
    if (keyEnd + 2 > end || bytes[keyEnd] !== VALUE || bytes[keyEnd + 1] >= 0x80) return false
    if (keyEnd + 2 + bytes[keyEnd + 1] !== end || this.#isTaken(keyStart, keyEnd)) return false
    this.#quoted(keyStart, keyEnd, COLON)
    const textStart = keyEnd + 4
    if (textStart <= end && bytes[keyEnd + 2] === STRING && textStart + bytes[keyEnd + 3] === end) {
      this.#quoted(textStart, end, COMMA)
    } else {
      reader.pos = keyEnd + 2
      this.value(end, depth)
      out.byte(COMMA)
    }
    reader.pos = end
    return true
  }

  /** Bytes as a string, and one more after it. Most hold nothing to escape. */
  #quoted(start: number, end: number, after: number): void {
    const { out } = this
    const { bytes, words } = this.input
    out.reserve(end - start + 3)
    const target = out.words
    const shift = out.length + 1 - start
    let found = end + 4 > bytes.length ? 1 : 0
    for (let at = start | 0; at < end && found === 0; at += 4) {
      const word = words.getInt32(at, true)
      target.setInt32(at + shift, word, true)
      // Shifts out the bytes that lie past the end.
      found = end - at < 4 ? escapesIn(word) << ((at - end) * 8) : escapesIn(word)
    }
    target.setUint8(start + shift - 1, QUOTE)
    if (found === 0) out.length = end + shift
    else {
      out.length = start + shift
      this.#escaped(start, end)
      out.reserve(2)
    }
    out.words.setUint16(out.length, QUOTE | (after << 8), true)
    out.length += 2
  }

  #isTaken(start: number, end: number): boolean {
    const { input } = this
    if (start === end) return false
    const names = TAKEN[input.bytes[start]]
    for (let place = 0; place < names.length; place++) {
      const { literal, isPrefix } = names[place]
      const fits = isPrefix ? end - start >= literal.length : end - start === literal.length
      if (fits && input.holds(literal, start)) return true
    }
    return false
  }

  #integer(): void {
    const { reader, out } = this
    const start = reader.pos
    const small = this.varint()
    if (reader.pos - start <= 4) this.number(small)
    else {
      reader.pos = start
      out.text(String(reader.int64()))
    }
  }

  #base64(end: number): void {
    this.out.text(`{"bytesValue":"${this.input.bytes.toString('base64', this.reader.pos, end)}"}`)
    this.reader.pos = end
  }

  #list(isMap: boolean, end: number, depth: number): void {
    const { reader, out } = this
    out.byte(isMap ? OPEN_BRACE : OPEN_BRACKET)
    while (reader.pos < end) {
      const tag = this.varint()
      if (tag !== ELEMENT) this.skip(tag, end)
      else if (isMap) this.member(this.end(end), undefined, depth)
      else {
        this.value(this.end(end), depth)
        out.byte(COMMA)
      }
    }
    this.dropComma()
    out.byte(isMap ? CLOSE_BRACE : CLOSE_BRACKET)
  }

  #escaped(start: number, end: number): void {
    const { out } = this
    const { bytes, words } = this.input
    const lastWord = bytes.length - 4
    for (let at = start | 0; at < end; ) {
      out.reserve(end - at)
      const target = out.words
      const shift = out.length - at
      // The last word may reach past the end, and what it wrote there is overwritten.
      for (; at < end && at <= lastWord; at += 4) {
        const word = words.getInt32(at, true)
        target.setInt32(at + shift, word, true)
        const found = escapesIn(word)
        if (found === 0) continue
        at += (31 - Math.clz32(found & -found)) >> 3
        break
      }
      out.length = Math.min(at, end) + shift
      if (at >= end) return
      const escaped = bytes[at] <= BACKSLASH ? ESCAPES[bytes[at]] : undefined
      if (escaped) out.literal(escaped)
      else out.byte(bytes[at])
      at++
    }
  }
}

/** A whole number gets a fraction, so that it stays a double. */
function doubleJson(number: number): string {
  if (!Number.isFinite(number)) return `{"doubleValue":"${number}"}`
  const text = Object.is(number, -0) ? '-0' : String(number)
  return Number.isInteger(number) && !text.includes('e') ? `${text}.0` : text
}
