import type { Decode, FieldSpans } from '../spans.ts'
import { colourBlanker } from './colours.ts'
import {
  CLOSES,
  ENDS_NAME,
  ENDS_VALUE,
  EQUALS,
  MAY_SEPARATE,
  marksOf,
  OPENS,
  type PairSyntax,
  QUOTE,
  trimEnd,
  trimStart,
} from './marks.ts'
import { cleanName, NameFinder } from './names.ts'
import { closingQuote, isBeforePair, unescapeDouble, unescapeSingle } from './quotes.ts'

const MAY_END_VALUE = ENDS_VALUE | MAY_SEPARATE | CLOSES
const DOUBLE_QUOTE = 0x22
const SINGLE_QUOTE = 0x27
const BACKSLASH = 0x5c
const LESS = 0x3c
const MAX_DEPTH = 4
const AUDIT_RECORD = /audit\(|auid=/
/** A value such as `<User 7>`. With a pair inside, the angles are around pairs instead. */
const IN_ANGLES = /<[^<>="\n]{1,200}>(?![^\s,])/y
/** Goes on with a value that escapes its `=`, as in `CN\=gw,O\=acme`. */
const ESCAPED_PAIR = /, ?\w+\\=/y
const IN_BRACES = /^\{[^{}"]+\}$/
/** As in `Login(user=kim)`, which holds a pair even if it is one word. */
const OBJECT_START = /(?<=[=\s][A-Z]\w{0,80})[([{]\w+=/y
const JSON_START = /[[{\s]+"/y

/** Reads the `key=value` pairs of a text, and passes over other words. */
export class PairReader {
  readonly #marks: Uint8Array
  readonly #names: NameFinder
  readonly #equals: string
  readonly #delimiter: string
  readonly #cleans: boolean
  readonly #holdsSpaces: boolean
  readonly #dropsBraces: boolean
  readonly #withoutColours: (text: string) => string
  /** Finds a value right after its `=`. */
  readonly #tightPair: RegExp
  #isTight: boolean | undefined
  #isMultiline = false
  #escapesEquals = false
  #isAudit: boolean | undefined
  /** After one bracket that never closes, no other is looked into: this keeps the work linear. */
  #mayGroup = true
  // The last value.
  #start = 0
  #end = 0
  #decode: Decode | undefined
  /** Where the pairs that it holds start, or -1. */
  #inner = -1

  /** With `dropsBraces`, as in Cribl, `{a,b}` is the value `a,b`. */
  constructor(syntax: PairSyntax, dropsBraces = false) {
    this.#dropsBraces = dropsBraces && !syntax.allowedValueChars?.includes('{')
    this.#marks = marksOf(syntax)
    this.#equals = syntax.keyValueDelimiter
    this.#delimiter = syntax.pairDelimiter ?? ''
    this.#names = new NameFinder(this.#marks, this.#equals, this.#delimiter)
    this.#cleans = syntax.cleanFields ?? false
    this.#holdsSpaces = (this.#marks[0x20] & ENDS_VALUE) === 0
    this.#withoutColours = colourBlanker(this.#equals)
    this.#tightPair = new RegExp(`[A-Za-z]\\d*${RegExp.escape(this.#equals)}[^\\s/]`)
  }

  /** A value that holds pairs itself, in brackets or as auditd's `msg`, is followed by them. */
  read(text: string, spans: FieldSpans, start = 0, end = text.length): void {
    this.#isMultiline = !this.#delimiter && text.includes('\n') && text.trimEnd().includes('\n')
    this.#escapesEquals = !this.#delimiter && text.includes('\\=')
    this.#isAudit = this.#isTight = undefined
    this.#mayGroup = true
    this.#names.isInAngles = false
    const plain = text.includes('\x1b') ? this.#withoutColours(text) : text
    this.#read(plain, spans, start | 0, end | 0, 0)
  }

  #read(text: string, spans: FieldSpans, from: number, end: number, depth: number): void {
    const names = this.#names
    names.openBrackets = 0
    const marks = this.#marks
    const isPlain =
      this.#equals.length === 1 &&
      !this.#holdsSpaces &&
      !this.#cleans &&
      !this.#isMultiline &&
      !this.#escapesEquals
    for (let at = from; at < end; ) {
      if (isPlain && !names.isInAngles) {
        at = readPlainPairs(marks, text, spans, at, end, !this.#isTight)
      }
      at = names.find(text, at, end)
      if (at < 0) return
      const isSpaced = names.end < at
      at += this.#equals.length
      if (names.start >= names.end) {
        if (!this.#holdsSpaces) at = this.#bareEnd(text, at, end)
        continue
      }
      if (isSpaced || (this.#delimiter && this.#holdsSpaces)) at = this.#afterSpaces(text, at, end)
      else if (text[at] === ' ') at = this.#afterPadding(text, at, end)
      else this.#isTight = true
      this.#inner = -1
      const opener = at < end ? text.charCodeAt(at) : 0
      const isQuoted = opener === DOUBLE_QUOTE || opener === SINGLE_QUOTE
      at = isQuoted ? this.#quoted(text, at, end) : this.#bare(text, at, at, end)
      if (this.#cleans || text.charCodeAt(names.start) === DOUBLE_QUOTE) {
        spans.named(this.#name(text), this.#start, this.#end, this.#decode)
      } else spans.pair(names.start, names.end, this.#start, this.#end, this.#decode)
      if (this.#inner < 0 || depth === MAX_DEPTH) continue
      const { openBrackets } = names
      this.#read(text, spans, this.#inner, this.#end, depth + 1)
      names.openBrackets = openBrackets
    }
  }

  #name(text: string): string {
    const written = text.slice(this.#names.start, this.#names.end)
    const name = written[0] === '"' ? unescapeDouble(written.slice(1, -1)) : written
    return this.#cleans ? cleanName(name) : name
  }

  /** Passes the spaces after `=`, unless the value is empty and they lead to the next pair. */
  #afterSpaces(text: string, from: number, end: number): number {
    let start = from
    while (start < end && text[start] === ' ' && !this.#isLongDelimiter(text, start, end)) start++
    if (this.#holdsSpaces) return start
    let wordEnd = start
    while (wordEnd < end && this.#marks[text.charCodeAt(wordEnd)] === 0) wordEnd++
    const next = trimStart(text, wordEnd, end)
    return next > wordEnd && text.startsWith(this.#equals, next) ? from : start
  }

  /** `a= 1` is an empty value and a word, unless the text has several pairs and all are so. */
  #afterPadding(text: string, from: number, end: number): number {
    this.#isTight ??= this.#tightPair.test(text) || !text.includes(this.#equals, from)
    if (this.#isTight) return from
    const start = trimStart(text, from, end)
    const isName =
      isBeforePair(text, start, this.#equals) ||
      (text[start] === '"' && this.#names.quotedEnd(text, start, end) >= 0)
    return isName ? from : start
  }

  #quoted(text: string, open: number, end: number): number {
    const quote = text.charCodeAt(open)
    let close = open + 1
    let code = 0
    for (; close < end; close++) {
      code = text.charCodeAt(close)
      if (code === quote || code === BACKSLASH) break
    }
    if (
      code !== quote ||
      close + 1 >= end ||
      !(this.#marks[text.charCodeAt(close + 1)] & ENDS_VALUE)
    ) {
      close = closingQuote(text, open, end, this.#equals, this.#mayFollowQuote)
      if (close < 0) return this.#bare(text, open, open, end)
      if (this.#holdsSpaces && this.#goesOn(text, close + 1, end))
        return this.#bare(text, open, close, end)
    }
    this.#start = open + 1
    this.#end = close
    this.#decode =
      code !== BACKSLASH ? undefined : quote === DOUBLE_QUOTE ? unescapeDouble : unescapeSingle
    if (quote === SINGLE_QUOTE && this.#name(text) === 'msg') {
      this.#isAudit ??= AUDIT_RECORD.test(text)
      if (this.#isAudit) this.#inner = open + 1
    }
    return close + 1
  }

  readonly #mayFollowQuote = (text: string, at: number, end: number): boolean =>
    at >= end ||
    (this.#marks[text.charCodeAt(at)] & MAY_END_VALUE) !== 0 ||
    ' \t,;|'.includes(text[at])

  /** Up to a delimiter, words may follow the quotes, as in `"C:\a b.exe" -v`. */
  #goesOn(text: string, from: number, end: number): boolean {
    const at = trimStart(text, from, end)
    if (at >= end || this.#isLongDelimiter(text, from, end)) return false
    const marks =
      (this.#marks[text.charCodeAt(from)] & ENDS_VALUE) | this.#marks[text.charCodeAt(at)]
    return !(marks & MAY_END_VALUE) && !isBeforePair(text, at, this.#equals)
  }

  /** A value as it is written, which doesn't end before `from`. */
  #bare(text: string, start: number, from: number, end: number): number {
    const marks = this.#marks
    let at = from
    let mark = 0
    if (text.charCodeAt(at) === LESS && !this.#delimiter) {
      IN_ANGLES.lastIndex = at
      if (IN_ANGLES.test(text)) at = Math.min(IN_ANGLES.lastIndex, end)
    }
    for (; at < end; at++) {
      mark = marks[text.charCodeAt(at)]
      if (mark & (MAY_END_VALUE | OPENS)) break
    }
    if (at < end && !(mark & ENDS_VALUE)) at = this.#bareEnd(text, at, end)
    while (this.#escapesEquals && at < end) {
      ESCAPED_PAIR.lastIndex = at
      if (!ESCAPED_PAIR.test(text)) break
      at = this.#bareEnd(text, ESCAPED_PAIR.lastIndex, end)
    }
    if (this.#isMultiline) at = Math.max(at, this.#endOfSolePair(text, start))
    this.#start = start
    this.#end = this.#holdsSpaces || this.#isMultiline ? trimEnd(text, start, at) : at
    this.#decode = undefined
    if (this.#names.isInAngles && /^[^<]*>$/.test(text.slice(start, this.#end))) {
      this.#names.isInAngles = false
      this.#end--
    }
    if (this.#dropsBraces && text[start] === '{' && IN_BRACES.test(text.slice(start, this.#end))) {
      this.#start++
      this.#end--
    }
    return at
  }

  /** Brackets in a value hold its words together, and one around it ends it. */
  #bareEnd(text: string, from: number, end: number): number {
    for (let at = from; at < end; at++) {
      const mark = this.#marks[text.charCodeAt(at)]
      if (mark & ENDS_VALUE || this.#isLongDelimiter(text, at, end)) return at
      if (mark & CLOSES && this.#names.openBrackets > 0 && !/\w/.test(text.charAt(at + 1)))
        return at
      if (mark & OPENS && this.#mayGroup) at = this.#groupEnd(text, at, end)
    }
    return end
  }

  /** The bracket that closes the one at `open` on its line; else `open`. */
  #groupEnd(text: string, open: number, end: number): number {
    let depth = 0
    let isQuoted = false
    OBJECT_START.lastIndex = open
    let hasWords = OBJECT_START.test(text)
    for (let at = open; at < end && text[at] !== '\n'; at++) {
      const mark = this.#marks[text.charCodeAt(at)]
      if (mark & QUOTE && text.charCodeAt(at - 1) !== BACKSLASH) isQuoted = !isQuoted
      else if (isQuoted) continue
      if (mark & ENDS_VALUE || this.#isLongDelimiter(text, at, end)) hasWords = true
      else if (mark & OPENS) depth++
      else if (mark & CLOSES && --depth === 0) {
        JSON_START.lastIndex = open
        if (hasWords && this.#inner < 0 && !JSON_START.test(text)) this.#inner = open
        return at
      }
    }
    this.#mayGroup = false
    return open
  }

  /** At the end of the text, a delimiter such as `; ` has lost its space. */
  #isLongDelimiter(text: string, at: number, end: number): boolean {
    const delimiter = this.#delimiter
    if (!(this.#marks[text.charCodeAt(at)] & MAY_SEPARATE)) return false
    if (end - at >= delimiter.length) return text.startsWith(delimiter, at)
    return text.slice(at, end) === delimiter.trimEnd()
  }

  /** Where its line ends if the pair is alone on it, as in Windows' `Keywords=Audit Success`; else -1. */
  #endOfSolePair(text: string, start: number): number {
    if (this.#names.start > 0 && text[this.#names.start - 1] !== '\n') return -1
    const newline = text.indexOf('\n', start)
    const end = newline < 0 ? text.length : newline
    const rest = text.slice(start, end)
    return rest.includes(this.#equals) || rest.trimEnd().endsWith(',') ? -1 : end
  }
}

/** Most pairs are a word and a word or simple quotes. Reports such, and gives where others start. */
function readPlainPairs(
  marks: Uint8Array,
  text: string,
  spans: FieldSpans,
  from: number,
  end: number,
  mayBePadded: boolean,
): number {
  for (let nameStart = from; ; ) {
    while (nameStart < end && marks[text.charCodeAt(nameStart)] === (ENDS_NAME | ENDS_VALUE))
      nameStart++
    let equals = nameStart
    while (equals < end && marks[text.charCodeAt(equals)] === 0) equals++
    if (equals === nameStart || equals + 1 >= end || marks[text.charCodeAt(equals)] !== EQUALS)
      return from
    const opener = text.charCodeAt(equals + 1)
    const quotes = opener === DOUBLE_QUOTE ? 1 : 0
    const start = equals + 1 + quotes
    let stop = start
    if (quotes) {
      while (
        stop < end &&
        text.charCodeAt(stop) !== DOUBLE_QUOTE &&
        text.charCodeAt(stop) !== BACKSLASH
      )
        stop++
      if (stop === end || text.charCodeAt(stop) === BACKSLASH) return from
    } else while (stop < end && !(marks[text.charCodeAt(stop)] & (MAY_END_VALUE | OPENS))) stop++
    const after = stop + quotes
    if (opener === SINGLE_QUOTE || (after < end && !(marks[text.charCodeAt(after)] & ENDS_VALUE)))
      return from
    if (after === equals + 1 && mayBePadded) return from
    if (opener === LESS && text[stop - 1] !== '>') return from
    mayBePadded = false
    spans.pair(nameStart, equals, start, stop)
    from = nameStart = after
  }
}
