import { decodeAttribute, decodeCdata, decodeContent } from './escapes.ts'
import { nameAt, standsAt } from './names.ts'

type Decode = (written: string) => string

/** Takes the parts of a document in order. Every element that is opened is also closed. */
export interface XmlVisitor {
  /** The element's attributes follow, and then its content. */
  open(name: string, start: number): void
  attribute?(name: string, start: number, end: number, decode?: Decode): void
  /** The start tag ends at `end`. True says that the element has no content, as HTML's `<br>`. */
  opened?(end: number): boolean | undefined
  text?(start: number, end: number, decode?: Decode): void
  /** Without `isWhole`, the element lacks its end tag, and ends where its parent or the text does. */
  close(end: number, isWhole: boolean): void
}

const NAME_START = 1
const NAME = 2
const SPACE = 4
const NEEDS_DECODING = 8
/** Only in an attribute, where a line break or a tab means a space. */
const NEEDS_NORMALIZING = 16
const ENDS_TEXT = 32

const KINDS = new Uint8Array(0x10000).fill(NAME_START | NAME, 0xc0)
for (const [pattern, kind] of [
  [/[A-Za-z_]/, NAME_START],
  [/[\w:.-]/, NAME],
  [/[ \t\r\n]/, SPACE],
  [/[&\0-\x08\v-\x1f]/, NEEDS_DECODING],
  [/[\t\n]/, NEEDS_NORMALIZING],
  [/</, ENDS_TEXT],
] as const) {
  for (let code = 0; code < 0x80; code++) {
    if (pattern.test(String.fromCharCode(code))) KINDS[code] |= kind
  }
}

const DOUBLE_QUOTE = 0x22
const SINGLE_QUOTE = 0x27
const SLASH = 0x2f
const LESS = 0x3c
const EQUALS = 0x3d
const GREATER = 0x3e

/** An end tag closes at most this many elements that were left open, which keeps the work linear. */
const MOST_LEFT_OPEN = 16
const ASIDE = /<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)|<!DOCTYPE[^[>]*(?:\[.*?(?:\]\s*>|$)|>|$)/isy
const CDATA = '<![CDATA['
const UNQUOTED = /(?:[^\s<>/]|\/(?!>))*/y

/**
 * Reads XML as logs hold it: a flaw costs only the part that it is in. Declared entities are not
 * expanded. Gives whether every element had its end tag, and every end tag its element.
 */
export const readXml = (text: string, visitor: XmlVisitor): boolean =>
  new Reader(text, visitor).read()

class Reader {
  readonly #text: string
  readonly #visitor: XmlVisitor
  readonly #open: string[] = []
  #isBalanced = true

  constructor(text: string, visitor: XmlVisitor) {
    this.#text = text
    this.#visitor = visitor
  }

  read(): boolean {
    const text = this.#text
    for (let at = 0; at < text.length; ) {
      const end = text.charCodeAt(at) === LESS ? this.#markup(at) : at
      at = end > at ? end : this.#content(at)
    }
    this.#closeDownTo(0, text.length)
    return this.#isBalanced
  }

  /** The first character is text even if it is a `<`, which then opened no markup. */
  #content(start: number): number {
    const text = this.#text
    let seen = KINDS[text.charCodeAt(start)]
    let at = start + 1
    for (; at < text.length; at++) {
      const kind = KINDS[text.charCodeAt(at)]
      if (kind & ENDS_TEXT) break
      seen |= kind
    }
    if (this.#open.length > 0) {
      this.#visitor.text?.(start, at, seen & NEEDS_DECODING ? decodeContent : undefined)
    }
    return at
  }

  /** Gives the end of the markup at `start`, or `start` if there is none. */
  #markup(start: number): number {
    const text = this.#text
    if (start + 1 === text.length) return text.length
    const code = text.charCodeAt(start + 1)
    if (KINDS[code] & NAME_START) return this.#startTag(start)
    if (code === SLASH) return this.#endTag(start)
    if (!text.startsWith(CDATA, start)) {
      ASIDE.lastIndex = start
      return ASIDE.test(text) ? ASIDE.lastIndex : start
    }
    const close = text.indexOf(']]>', start)
    const end = close < 0 ? text.length : close
    if (this.#open.length > 0) this.#visitor.text?.(start + CDATA.length, end, decodeCdata)
    return end + ']]>'.length
  }

  #startTag(start: number): number {
    const text = this.#text
    let at = skip(text, start + 1, NAME)
    if (at === text.length) return at
    if (!endsWord(text, at)) return start
    const name = nameAt(text, start + 1, at)
    this.#visitor.open(name, start)
    while (at < text.length) {
      const code = text.charCodeAt(at)
      if (code === GREATER || code === LESS) break
      at = KINDS[code] & NAME ? this.#attribute(at) : at + 1
    }
    const isEmpty = text.charCodeAt(at - 1) === SLASH
    if (at < text.length && text.charCodeAt(at) === GREATER) at++
    if (this.#visitor.opened?.(at) || isEmpty) this.#visitor.close(at, true)
    else this.#open.push(name)
    return at
  }

  #attribute(nameStart: number): number {
    const text = this.#text
    const nameEnd = skip(text, nameStart, NAME)
    const equals = skip(text, nameEnd, SPACE)
    if (equals === text.length || text.charCodeAt(equals) !== EQUALS) return equals
    const start = skip(text, equals + 1, SPACE)
    if (start === text.length) return start
    const name = nameAt(text, nameStart, nameEnd)
    const quote = text.charCodeAt(start)
    if (quote !== DOUBLE_QUOTE && quote !== SINGLE_QUOTE) {
      UNQUOTED.lastIndex = start
      UNQUOTED.test(text)
      const end = UNQUOTED.lastIndex
      this.#visitor.attribute?.(name, start, end, decodeAttribute)
      return end
    }
    let seen = 0
    for (let at = start + 1; at < text.length; at++) {
      const code = text.charCodeAt(at)
      // A quote inside a word, as in 'O'Neil', was not escaped.
      if (code === quote && (endsWord(text, at + 1) || opensAttribute(text, at + 1))) {
        const isPlain = (seen & (NEEDS_DECODING | NEEDS_NORMALIZING)) === 0
        this.#visitor.attribute?.(name, start + 1, at, isPlain ? undefined : decodeAttribute)
        return at + 1
      }
      seen |= KINDS[code]
    }
    return text.length
  }

  #endTag(start: number): number {
    const text = this.#text
    const open = this.#open
    const nameEnd = skip(text, start + 2, NAME)
    const last = skip(text, nameEnd, SPACE)
    if (last === text.length) return last
    if (text.charCodeAt(last) !== GREATER) return start
    const length = nameEnd - start - 2
    const lowest = Math.max(0, open.length - MOST_LEFT_OPEN)
    for (let depth = open.length - 1; depth >= lowest; depth--) {
      const name = open[depth]
      // SGML's `</>` closes whatever is open.
      if (length > 0 && (name.length !== length || !standsAt(text, start + 2, name))) continue
      this.#closeDownTo(depth + 1, start)
      open.pop()
      this.#visitor.close(last + 1, true)
      return last + 1
    }
    this.#isBalanced = false
    return last + 1
  }

  #closeDownTo(depth: number, end: number): void {
    while (this.#open.length > depth) {
      this.#open.pop()
      this.#isBalanced = false
      this.#visitor.close(end, false)
    }
  }
}

function endsWord(text: string, at: number): boolean {
  if (at + 1 >= text.length) return true
  const code = text.charCodeAt(at)
  if (code === SLASH) return text.charCodeAt(at + 1) === GREATER
  return code === GREATER || (KINDS[code] & SPACE) !== 0
}

function opensAttribute(text: string, at: number): boolean {
  const end = skip(text, at, NAME)
  return end > at && text.charCodeAt(end) === EQUALS && text[end + 1] === text[at - 1]
}

function skip(text: string, start: number, kind: number): number {
  let at = start
  while (at < text.length && KINDS[text.charCodeAt(at)] & kind) at++
  return at
}
