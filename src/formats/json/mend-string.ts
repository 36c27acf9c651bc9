import { type ByteText, fromBytes, toBytes } from '../../core/bytes.ts'
import { escapedJson } from '../../core/values.ts'
import { STRING } from './object.ts'

const KEY = String.raw`(?:${STRING}|'[^']*(?:'|$)|[\w$@.-]+)\s*(?::|=>|$)`
const LAST = String.raw`$|[}\]]`
/** What may follow a string's closing quote. */
const FOLLOWS = {
  key: /(?:)/y,
  member: new RegExp(String.raw`\s*(?:${LAST}|,[\s,]*(?:${LAST}|${KEY}))|\s+"\w+":`, 'ys'),
  element: new RegExp(String.raw`\s*(?:${LAST}|,)`, 'y'),
}

/** With the bytes that nginx and Apache escape, which leaves out the `\x64` of a path. */
const ESCAPE =
  /\\(?:["'\\/bfnrt]|u[\da-fA-F]{4})|(?:\\x(?:[0189a-fA-F][\da-fA-F]|22|5[cC]|7[fF]))+/g
const CUT_ESCAPE = /(?<!\\)((?:\\\\)*)\\(?:u[\da-fA-F]{0,3}|x[\da-fA-F]?)?$/
/** Windows names, whose backslashes may all look like escapes, as in `D:\new` and `CORP\tom`. */
const WINDOWS_NAME = /\b[A-Z]:\\(?:\w|$)|^\\\\[\w.-]+\\\w|^[A-Z]+\\[a-z]+$/

/** An escape as JSON has it; undefined for bytes that are no UTF-8. */
function escapeJson(written: string): string | undefined {
  if (written[1] !== 'x') return written[1] === "'" ? "'" : written
  const codes = written.split('\\x').slice(1)
  const bytes = codes.map((hex) => String.fromCharCode(Number.parseInt(hex, 16))).join('')
  return fromBytes(toBytes(bytes as ByteText)) === bytes ? escapedJson(bytes) : undefined
}

/** A backslash that escapes nothing shows that none beside it does, as in `C:\Users\tom`. */
const hasStrayBackslash = (text: string): boolean =>
  text.replace(ESCAPE, (each) => (escapeJson(each) ? '' : each)).includes('\\')

const keepingEscapes = (part: string) => (part.length > 1 ? part : escapedJson(part))

/** Reads the strings of a JSON text whose writer may have escaped nothing. */
export class StringMender {
  readonly #text: string
  #escapesNothing: boolean | undefined

  constructor(text: ByteText) {
    this.#text = text
  }

  /** The string that opens at `open`, as valid JSON; undefined if its end can't be told. */
  read(open: number, place: keyof typeof FOLLOWS): { json: string; end: number } | undefined {
    const { length } = this.#text
    const close = this.#closingQuote(open, FOLLOWS[place])
    if (close < 0) return undefined
    const written = this.#text.slice(open + 1, close)
    const whole = close < length ? written : written.replace(CUT_ESCAPE, '$1')
    const json = this.#isVerbatim(whole)
      ? written.replace(/\\"|["\\\0-\x1f]/g, keepingEscapes)
      : whole
          .replace(ESCAPE, (each) => escapeJson(each) as string)
          .replace(/\\.|["\0-\x1f]/g, keepingEscapes)
    return { json: `"${json}"`, end: Math.min(close + 1, length) }
  }

  #isVerbatim(written: string): boolean {
    if (!written.includes('\\')) return false
    if (hasStrayBackslash(written)) return true
    const name = WINDOWS_NAME.exec(written)
    if (!name) return false
    this.#escapesNothing ??= hasStrayBackslash(this.#text.replace(CUT_ESCAPE, ''))
    return this.#escapesNothing || (name.index === 0 && written[1] === ':')
  }

  /** Gives the text's length for a string that was cut short. */
  #closingQuote(open: number, follows: RegExp): number {
    const text = this.#text
    const fits = (at: number) => {
      follows.lastIndex = at + 1
      return text[at] === text[open] && follows.test(text)
    }
    /** The last backslash of `"C:\Temp\"` only seems to escape the quote. */
    let afterPath = -1
    let inner = -1
    let depth = 0
    for (let at = open + 1; at < text.length; at++) {
      if (text[at] === '\\') {
        if (fits(++at)) afterPath = at
      } else if (text[at] === '{' || text[at] === '[') depth++
      else if (text[at] === '}' || text[at] === ']') depth--
      else if (text[at] === text[open]) {
        // Unescaped JSON inside the string ends only with its brackets.
        if ((inner < 0 || depth <= 0) && fits(at)) return at
        if (inner < 0 && afterPath >= 0) return afterPath
        if (inner < 0) inner = at
      }
    }
    if (inner >= 0) return /["']\s*:/.test(text.slice(inner)) ? -1 : text.length
    return this.#endsPath(open, afterPath) ? afterPath : text.length
  }

  #endsPath(open: number, quote: number): boolean {
    const written = quote < 0 ? '' : this.#text.slice(open + 1, quote)
    return WINDOWS_NAME.test(written) || hasStrayBackslash(written.slice(0, -1))
  }
}
