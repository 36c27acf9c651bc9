import { endOfMatch } from '../../../core/sticky.ts'
import { KIND_KEYS, MESSAGE_KEYS, UNITS, VALUES } from './vocabulary.ts'

/** A `kind` is a value that belongs to the template, as a level does. */
export type Role = 'word' | 'key' | 'kind' | 'value'

export interface Token {
  role: Role
  /** The spacing and punctuation before it. */
  gap: string
  /** Empty for a value. */
  text: string
  hash: number
}

const MOST_WORDS = 96
const MOST_BYTES = 8192
const DEEPEST_MESSAGE = 2

// What a character says of its word. One without bits stands between words.
const LETTER = 1
const NOT_HEX = 2
const UPPER = 4
const DOT = 8
const SLASH = 16
const VARIES = 32
const MARK = 64
const CLASSES = new Uint8Array(256).map((_, code) => {
  const character = String.fromCharCode(code)
  if (/[a-f]/.test(character)) return LETTER
  if (/[A-F]/.test(character)) return LETTER | UPPER
  if (/[G-Z]/.test(character)) return LETTER | NOT_HEX | UPPER
  if (/[g-z\x80-\xff]/.test(character)) return LETTER | NOT_HEX
  if (/[\d\\]/.test(character)) return VARIES
  if (character === '.' || character === '@') return DOT | NOT_HEX
  if (character === '/') return SLASH | NOT_HEX
  return /[-_$%+~*#]/.test(character) ? MARK | NOT_HEX : 0
})

const [NEWLINE, SPACE, QUOTE, APOSTROPHE, COMMA, SOLIDUS, COLON, LESS, EQUALS, GREATER, BRACKET] =
  Array.from('\n "\',/:<=>[', (character) => character.charCodeAt(0))

const step = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193)

function hashOf(text: string, start = 0, end = text.length): number {
  let hash = 0
  for (let at = start; at < end; at++) hash = step(hash, text.charCodeAt(at))
  return hash
}

// The vocabulary by hash, so that no word need become a string.
const [VALUE, UNIT, KIND_KEY, MESSAGE_KEY] = [1, 2, 3, 4]
const TABLE_MASK = 4095
const knownHashes = new Int32Array(TABLE_MASK + 1)
const meanings = new Uint8Array(TABLE_MASK + 1)

function placeOf(hash: number): number {
  let place = (hash >>> 12) & TABLE_MASK
  while (meanings[place] && knownHashes[place] !== hash) place = (place + 1) & TABLE_MASK
  return place
}

for (const [index, words] of [VALUES, UNITS, KIND_KEYS, MESSAGE_KEYS].entries()) {
  for (const word of words) {
    const place = placeOf(hashOf(word))
    knownHashes[place] = hashOf(word)
    meanings[place] = index + 1
  }
}

/** Where the quote at `start` is closed, or -1. */
function closingQuote(text: string, start: number): number {
  const quote = text[start]
  for (let at = text.indexOf(quote, start + 1); at >= 0; at = text.indexOf(quote, at + 1)) {
    // An apostrophe before a letter opens an inner quote, or belongs to a word.
    if (quote === "'" && CLASSES[text.charCodeAt(at + 1)] & LETTER) continue
    let before = at - 1
    while (text[before] === '\\') before--
    if ((at - before) % 2 === 1) return at
  }
  return -1
}

/** Where a string such as Python's `b'x'` is closed, or -1. */
const endOfPrefixed = (text: string, start: number): number =>
  text.charCodeAt(start + 1) === APOSTROPHE && 'ubr'.includes(text[start])
    ? closingQuote(text, start + 1)
    : -1

/** After the bracket that closes the one at `start`. */
function listEnd(text: string, start: number, end: number): number {
  let depth = 0
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) at = Math.max(at, closingQuote(text, at))
    else if (code === BRACKET) depth++
    else if (code === BRACKET + 2 && --depth === 0) return at + 1
  }
  return end
}

const unescaped = (text: string): string =>
  text.includes('\\')
    ? text.replace(/\\([nrt"\\/])/g, (_, mark) => (mark === 'n' ? '\n' : mark > '\\' ? ' ' : mark))
    : text

const REQUEST = /(?:GET|POST|PUT|HEAD|DELETE|PATCH|OPTIONS|CONNECT) /y
/** Structured loggers, such as klog and zap, quote the message and put its fields after it. */
const HEADLINE = /\[?"[A-Za-z](?:[^"\\]|\\.){0,512}"\]?(?:$| \[?(?:[\w./-]{1,64}|"[^"]{1,64}")=)/y
const ENCLOSED = /<[^<>\s]{0,256}>|\([^()\s=]{0,256}\)/y
/** Capitals make a dotted name one of code, unless it ends as a host or a file does. */
const HOST = /@|\.(?:com|net|org|edu|gov|io|local|lan|exe|dll|sys|jar|xml|json|txt|log|[a-z]{2})$/i
/** Folders may have spaces in their names. */
const WINDOWS_PATH =
  /[A-Za-z]:\\(?:(?:[^\s\\"',;:]{0,64} ){0,3}[^\s\\"',;:]{0,128}\\)*[^\s"'<>,;)\]]*?(?=\}?(?:[\s"'<>,;)\]]|$))/y
/** An object as Python, Ruby and Objective-C print it, with its address. */
const OBJECT = /<[A-Za-z_][^<>="]{0,160}(?:[ :]0x[\da-f]{6,}|\d\))>/y
/** Where commas separate pairs, a value may have spaces. */
const WORDS_BEFORE_PAIR = /(?:(?: [^\s,=]{1,64}){1,8}(?=, [\w.-]{1,64}=))?/y
const KEY_STEM = /[A-Za-z_]{3,64}(?=\d\d?=)/y
const ADDRESS_END = /[\s"'<>,;)\]}]|$/g
const BARE_VALUE_END = /[\s"',;&|)\]}>]|$/g

function endOf(regex: RegExp, text: string, from: number): number {
  regex.lastIndex = from
  return (regex.exec(text) as RegExpExecArray).index
}

function endOfEnclosed(text: string, start: number): number {
  return CLASSES[text.charCodeAt(start)] === 0 ? endOfMatch(ENCLOSED, text, start) : -1
}

/**
 * Tells a line's words from its values, and hashes its skeleton: the words, with one mark for each
 * run of values. Lines of one skeleton share a template, so most need no tokens at all.
 */
export class Lexer {
  /** Two independent hashes of the skeleton. */
  hash = 0
  check = 0
  #words = 0
  #isAfterValue = false
  #tokens: Token[] | undefined
  #gap = ''
  /** How far the text has become tokens. */
  #taken = 0

  /** With a list, it adds the tokens to that. The last is a word without text, for its gap. */
  read(text: string, tokens?: Token[]): void {
    this.hash = this.check = this.#words = 0
    this.#isAfterValue = false
    this.#tokens = tokens
    this.#gap = ''
    this.#line(text.length > MOST_BYTES ? text.slice(0, MOST_BYTES) : text, 0)
    tokens?.push({ role: 'word', gap: this.#gap.trimEnd(), text: '', hash: 0 })
  }

  #line(text: string, depth: number): void {
    const end = text.length
    const isDocument = text[0] === '{' || text[0] === '<'
    let at = 0
    this.#taken = 0
    while (at < end && this.#words < MOST_WORDS) {
      const code = text.charCodeAt(at)
      if (CLASSES[code] !== 0) at = this.#word(text, at, depth)
      else if (code === QUOTE || code === APOSTROPHE) at = this.#quoted(text, at, depth)
      else if (code === LESS && !isDocument && endOfMatch(OBJECT, text, at) > 0)
        at = this.#value(text, at, OBJECT.lastIndex)
      // An indented line, as of a stack trace, only adds detail.
      else if (code === NEWLINE && !isDocument && this.#words > 2 && /[ \t]/.test(text[at + 1]))
        break
      else at++
    }
    if (this.#tokens) this.#gap += text.slice(this.#taken, at)
  }

  #word(text: string, start: number, depth: number): number {
    let bits = 0
    let hash = 0
    let at = start
    let end = start
    // Marks at the end, such as a full stop, are no part of it.
    for (let pending = 0, running = 0; at < text.length; at++) {
      const code = text.charCodeAt(at)
      const kind = CLASSES[code]
      if (kind === 0) break
      running = step(running, code)
      pending |= kind
      if ((kind & (LETTER | VARIES)) === 0) continue
      bits = pending
      hash = running
      end = at + 1
    }
    if (bits === 0) return at
    const next = text.charCodeAt(at)
    const previous = text.charCodeAt(start - 1)
    if (next === EQUALS && bits & LETTER && (bits & SLASH) === 0) {
      if (bits & VARIES) this.#numberedKey(text, start, end)
      else this.#add('key', text, start, end, hash)
      return this.#member(text, at + 1, hash, depth, text.charCodeAt(start - 2) === COMMA)
    }
    if (at === start + 1 && next === COLON && endOfMatch(WINDOWS_PATH, text, start) > 0)
      return this.#value(text, start, WINDOWS_PATH.lastIndex)
    const close = next === APOSTROPHE ? endOfPrefixed(text, start) : -1
    if (close > 0) return this.#value(text, at + 1, close) + 1
    const isPath = bits & SLASH && previous !== LESS
    if (isPath || (next === COLON && text.startsWith('//', at + 1))) {
      const isAddress = !isPath || text.charCodeAt(start) === SOLIDUS
      return this.#value(text, start, isAddress ? endOf(ADDRESS_END, text, at) : end)
    }
    if (bits & VARIES || (bits & DOT && (!(bits & UPPER) || HOST.test(text.slice(start, end)))))
      return this.#value(text, start, end)
    const meaning = meanings[placeOf(hash)]
    if (meaning === VALUE || (meaning === UNIT && this.#isAfterValue)) {
      return this.#value(text, start, end)
    }
    if ((bits & NOT_HEX) === 0) {
      const length = end - start
      const isGroup = (length === 2 || length === 4) && (next === COLON || previous === COLON)
      if (isGroup || length > 7) return this.#value(text, start, end)
    }
    // Without markup, brackets hold a placeholder or an object, as in `<none>`.
    const isTag = previous === LESS && (text[0] === '<' || text.includes('</'))
    this.#add(isTag ? 'key' : 'word', text, start, end, hash)
    return next === GREATER && isTag ? this.#content(text, at, hash) : at
  }

  /** The stem of `arg0` is a key. Other keys with digits are ids. */
  #numberedKey(text: string, start: number, end: number): void {
    const stemEnd = endOfMatch(KEY_STEM, text, start)
    if (stemEnd > 0) this.#add('key', text, start, stemEnd, hashOf(text, start, stemEnd))
    this.#value(text, Math.max(start, stemEnd), end)
  }

  /** The text of an XML element whose tag ends at `at`. */
  #content(text: string, at: number, key: number): number {
    const end = text.indexOf('<', at)
    if (end <= at + 1 || text.charCodeAt(end + 1) !== SOLIDUS) return at
    return this.#valueOf(key, text, at + 1, end)
  }

  /** A JSON key with its value, or else a quoted value. */
  #quoted(text: string, start: number, depth: number): number {
    if (CLASSES[text.charCodeAt(start - 1)] & (LETTER | VARIES)) return start + 1
    const close = closingQuote(text, start)
    if (close < 0) return start + 1
    let before = start - 1
    while (text.charCodeAt(before) <= SPACE) before--
    const colon = text.charCodeAt(close + 1) === SPACE ? close + 2 : close + 1
    if (text.charCodeAt(colon) === COLON && (text[before] === '{' || text[before] === ',')) {
      const hash = hashOf(text, start + 1, close)
      this.#add('key', text, start + 1, close, hash)
      return this.#member(text, colon + (text.charCodeAt(colon + 1) === SPACE ? 2 : 1), hash, depth)
    }
    REQUEST.lastIndex = start + 1
    if (REQUEST.test(text)) {
      this.#add('kind', text, start + 1, REQUEST.lastIndex - 1, hashOf(text, start, start + 4))
      return this.#value(text, REQUEST.lastIndex, close) + 1
    }
    if (start === 0 && close === text.length - 1) return start + 1
    if (start <= 1 && depth < DEEPEST_MESSAGE && endOfMatch(HEADLINE, text, 0) > 0)
      return this.#message(text, start, close, depth)
    return this.#value(text, start + 1, close) + 1
  }

  /** A line of its own, between the quotes at `start` and `close`. */
  #message(text: string, start: number, close: number, depth: number): number {
    if (this.#tokens) this.#gap += text.slice(this.#taken, start + 1)
    this.#line(unescaped(text.slice(start + 1, close)), depth + 1)
    this.#taken = close
    return close + 1
  }

  /** The value of a key. */
  #member(text: string, start: number, key: number, depth: number, isAfterComma = false): number {
    if (endOfPrefixed(text, start) > 0) start++
    const code = text.charCodeAt(start)
    const close = code === QUOTE || code === APOSTROPHE ? closingQuote(text, start) : -1
    const isMessage = meanings[placeOf(key)] === MESSAGE_KEY && depth < DEEPEST_MESSAGE
    if (close >= 0 && isMessage) return this.#message(text, start, close, depth)
    if (close >= 0) {
      const after = this.#valueOf(key, text, start + 1, close) + 1
      return text.charCodeAt(after) === GREATER ? this.#content(text, after, 0) : after
    }
    if (code === BRACKET) return this.#value(text, start, listEnd(text, start, text.length))
    const enclosedEnd = isMessage ? -1 : endOfEnclosed(text, start)
    if (enclosedEnd > 0) return this.#value(text, start + 1, enclosedEnd - 1) + 1
    if (isMessage || (CLASSES[code] === 0 && code > SPACE)) return start
    const end = endOf(BARE_VALUE_END, text, start)
    const mayGoOn = text.charCodeAt(end) === SPACE && isAfterComma && code > EQUALS
    return this.#valueOf(key, text, start, mayGoOn ? endOfMatch(WORDS_BEFORE_PAIR, text, end) : end)
  }

  #valueOf(key: number, text: string, start: number, end: number): number {
    const isKind = meanings[placeOf(key)] === KIND_KEY && end > start && end - start <= 64
    if (!isKind) return this.#value(text, start, end)
    this.#add('kind', text, start, end, hashOf(text, start, end))
    return end
  }

  #value(text: string, start: number, end: number): number {
    this.#add('value', text, start, end, 1)
    return end
  }

  #add(role: Role, text: string, start: number, end: number, hash: number): void {
    const isValue = role === 'value'
    if (!isValue || !this.#isAfterValue) {
      this.hash = Math.imul(this.hash ^ (this.hash >>> 15) ^ hash, 0x2c1b3c6d)
      this.check = Math.imul((this.check ^ (this.check >>> 13)) + hash, 0x297a2d39)
    }
    this.#isAfterValue = isValue
    if (!isValue) this.#words++
    if (!this.#tokens) return
    const gap = this.#gap + text.slice(this.#taken, start)
    this.#tokens.push({ role, gap, text: isValue ? '' : text.slice(start, end), hash })
    this.#gap = ''
    this.#taken = end
  }
}
