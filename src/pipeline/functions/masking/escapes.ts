import { Buffer, isUtf8 } from 'node:buffer'
import { decodeHTMLStrict } from 'entities/decode'
import { escapedJson } from '../../../core/values.ts'
import type { Replacement, Replacements } from './replacements.ts'
import { hides, narrowed } from './words.ts'

const HEX = '[0-9a-fA-F]'
/** A character of UTF-8, or else one byte, in hexadecimal after each mark. */
const bytesAfter = (mark: string) =>
  `${mark}[c-fC-F]${HEX}(?:${mark}[89abAB]${HEX}){1,3}|${mark}${HEX}{2}`
const OCTAL_CHARACTER = String.raw`\\3[0-6][0-7](?:\\2[0-7]{2}){1,3}`
const BACKSLASHED = String.raw`${bytesAfter('\\\\x')}|${OCTAL_CHARACTER}|\\(?:u${HEX}{4}|U000${HEX}{5}|[bfnrt]|[ -/:-@[-\x60{-~])`
const MARKUP = `${bytesAfter('%')}|%u${HEX}{4}|&#?\\w{2,24};`

export const BACKSLASH_ESCAPES = new RegExp(BACKSLASHED, 'g')
const MARKUP_ESCAPES = new RegExp(MARKUP, 'g')
/** A backslash before another escape is itself. */
const ALL_ESCAPES = new RegExp(`(?!\\\\(?:${MARKUP}))(?:${BACKSLASHED})|${MARKUP}`, 'g')

const DEEPEST_NESTING = 6
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }

function meaningOf(written: string): string {
  if (written.length === 2) return CONTROLS[written[1]] ?? written[1]
  if (written[0] === '&') return decodeHTMLStrict(written)
  if (written.length === 3) return String.fromCharCode(Number.parseInt(written.slice(1), 16))
  if (written[1] === 'u' || written[1] === 'U') {
    return String.fromCodePoint(Number.parseInt(written.slice(2), 16))
  }
  const bytes = written.startsWith('\\3')
    ? Buffer.from(written.match(/\d+/g)?.map((digits) => Number.parseInt(digits, 8)) ?? [])
    : Buffer.from(written.replace(/%|\\x/g, ''), 'hex')
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1')
}

export const escapedXml = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

/** Escapes a text in the ways that the example is. */
function escapedLike(example: string, text: string): string {
  if (/%[\da-f]{2}/i.test(example)) return encodeURIComponent(text.toWellFormed())
  if (/&#?\w+;/.test(example)) text = escapedXml(text)
  return example.includes('\\') ? escapedJson(text) : text
}

/** A text with one layer of escapes undone, which knows where each of its parts was written. */
export class View {
  readonly text: string
  readonly #source: View | undefined
  /** For each escape, where it ends here and where in the source. */
  readonly #ends: number[]

  constructor(text: string, source?: View, ends: number[] = []) {
    this.text = text
    this.#source = source
    this.#ends = ends
  }

  /** The next layer, if this one has such escapes. */
  decoded(escapes: RegExp): View | undefined {
    const ends: number[] = []
    let text = ''
    let copied = 0
    escapes.lastIndex = 0
    for (let match = escapes.exec(this.text); match; match = escapes.exec(this.text)) {
      const meaning = meaningOf(match[0])
      if (meaning === match[0]) continue
      text += this.text.slice(copied, match.index) + meaning
      copied = escapes.lastIndex
      ends.push(text.length, copied)
    }
    return copied > 0 ? new View(text + this.text.slice(copied), this, ends) : undefined
  }

  /** The same replacement for the text as it was written, escaped as what it replaces was. */
  written(replacement: Replacement): Replacement {
    const source = this.#source
    if (!source) return replacement
    const { start, end, text } = narrowed(this.text, replacement)
    const from = this.inSource(start)
    const to = this.inSource(end)
    const cover = escapedLike(source.text.slice(from, to), text)
    return source.written({ start: from, end: to, text: cover })
  }

  inSource(position: number): number {
    const ends = this.#ends
    let passed = 0
    for (let beyond = ends.length / 2; passed < beyond; ) {
      const middle = (passed + beyond) >> 1
      if (ends[middle * 2] <= position) passed = middle + 1
      else beyond = middle
    }
    return passed === 0 ? position : position - ends[passed * 2 - 2] + ends[passed * 2 - 1]
  }
}

/** A URL may write one space of a value as `+` and the next as `%20`. */
export const withPlusAsSpace = (view: View, depth: number): View[] =>
  depth > 0 && view.text.includes('+')
    ? [view, new View(view.text.replaceAll('+', ' '), view)]
    : [view]

const hasMarkup = (text: string): boolean => text.includes('%') || text.includes('&')

export const mayBeEscaped = (text: string): boolean => text.includes('\\') || hasMarkup(text)

/** The text, and what it says under each layer of backslash, URL and HTML escapes. */
export function viewsOf(text: string): View[] {
  const views = [new View(text)]
  const peel = (escapes: RegExp) => {
    let view: View | undefined = views[0]
    for (let depth = 0; depth < DEEPEST_NESTING && mayBeEscaped(view.text); depth++) {
      view = view.decoded(escapes)
      if (!view) return
      views.push(view)
    }
  }
  peel(ALL_ESCAPES)
  // In `CORP\tom&#39;s` the backslash is no escape.
  if (text.includes('\\') && hasMarkup(text)) peel(MARKUP_ESCAPES)
  return views
}

const unescaped = (text: string) => (mayBeEscaped(text) ? viewsOf(text).at(-1)?.text : text)

/** As `anyHides`, but that to add or undo an escape, as in `%20`, hides nothing either. */
export const anyHidesUnescaped = (text: string, replacements: Replacements): boolean =>
  replacements.some((each) => {
    const before = text.slice(each.start, each.end)
    return hides(before, each.text) && unescaped(before) !== unescaped(each.text)
  })
