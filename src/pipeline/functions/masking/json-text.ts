import type { ByteText } from '../../../core/bytes.ts'
import { escapedJson } from '../../../core/values.ts'
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  JsonScanner,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../../../formats/json/scanner.ts'
import { BACKSLASH_ESCAPES, View } from './escapes.ts'
import { EVERYWHERE, type Place } from './places.ts'
import { applied, type Replacement, type Replacements } from './replacements.ts'

/** A key, or a value that is no object or array, in a text. */
export interface Scalar extends Replacement {
  /** Its own key, or its array's. */
  key: string
  /** Where its key starts; for a key or an element of an array, where it does. */
  memberStart: number
  /** `cut` is a string that the text ends in, `markup` a value in XML, and `plain` any other that is not JSON. */
  kind: 'key' | 'string' | 'cut' | 'bare' | 'markup' | 'plain'
}

/** Whether the text, from a position on, is a JSON object or array. */
export function isJson(text: string, from = 0): boolean {
  const opener = text.charCodeAt(from)
  if (opener !== OPEN_BRACE && opener !== OPEN_BRACKET && opener > 0x20) return false
  // The scanner passes over whatever is beyond ASCII, so decoded text suits it as well.
  const scanner = new JsonScanner(text as ByteText, { limited: false })
  const start = scanner.space(from)
  const end = text[start] === '{' || text[start] === '[' ? scanner.value(start) : -1
  return end >= 0 && scanner.space(end) === text.length
}

/** Where the JSON starts that a text ends in, as behind a syslog header, or -1. */
export function jsonStartIn(text: string): number {
  const start = text[0] === '[' && isJson(text) ? 0 : text.indexOf('{')
  return start >= 0 && isJson(text, start) ? start : -1
}

/** If a position in JSON lies inside an escape, as after the backslash of `\n`, the escape's end. */
export function afterEscape(json: string, at: number): number {
  for (let start = at - 1; start > at - 6 && start >= 0; start--) {
    if (json.charCodeAt(start) !== BACKSLASH) continue
    let first = start
    while (json.charCodeAt(first - 1) === BACKSLASH) first--
    const isOpener = (start - first) % 2 === 0 && 'bfnrtu'.includes(json[start + 1])
    return isOpener ? Math.max(at, start + (json[start + 1] === 'u' ? 6 : 2)) : at
  }
  return at
}

const MOST_CHECKED = 8
const SPECIAL = /["\\\x00-\x1f]/

/** True if it shows at a glance that replacements lie inside strings, and so keep JSON valid. */
export function areInStrings(json: string, replacements: Replacements): boolean {
  const isInString = ({ start, end, text }: Replacement) => {
    const quote = json.lastIndexOf('"', end - 1)
    // Only punctuation may follow a closing quote.
    if (quote < 0 || quote >= start || isPunctuation(json.charCodeAt(quote + 1))) return false
    return !json.slice(Math.max(quote, start - 5), end).includes('\\') && !SPECIAL.test(text)
  }
  return replacements.length <= MOST_CHECKED && replacements.every(isInString)
}

/** After the quote that closes a string; past the end if there is none. */
function stringEnd(json: string, start: number): number {
  for (let end = start; ; ) {
    end = json.indexOf(json[start], end + 1)
    if (end < 0) return json.length + 1
    let before = end - 1
    while (json.charCodeAt(before) === BACKSLASH) before--
    if ((end - before) % 2 === 1) return end + 1
  }
}

const isPunctuation = (code: number): boolean =>
  code <= 0x20 || code === COMMA || code === COLON || code === CLOSE_BRACE || code === CLOSE_BRACKET

function bareEnd(json: string, at: number): number {
  while (at < json.length && !isPunctuation(json.charCodeAt(at))) at++
  return at
}

const viewOf = (written: string) => new View(written).decoded(BACKSLASH_ESCAPES)

const unescaped = (written: string): string =>
  written.includes('\\') ? (viewOf(written)?.text ?? written) : written

/** A field that was parsed from `1.10` holds `1.1`. */
const asNumber = (written: string): string =>
  written !== '' && /^-?\d+[.eE][\d.eE+-]+$/.test(written) ? String(Number(written)) : written

interface Container {
  place: Place | undefined
  key: string
  /** Of an array's element; -1 in an object. */
  index: number
}

/**
 * Reads the value at `at`, and adds its selected scalars to a list. It bears with `NaN`, single
 * quotes and a cut tail, and gives the position where the value ends or stops making sense.
 */
export function readScalars(
  json: string,
  at: number,
  root: Place | undefined,
  scalars: Scalar[],
  key = '',
): number {
  const open: Container[] = []
  let inner: Container | undefined
  let place = root
  let keyStart = -1
  let expectsMore = true
  while (at < json.length) {
    const start = at++
    const code = json.charCodeAt(start)
    if (code <= 0x20) continue
    if (code === COMMA || code === COLON) {
      expectsMore = true
      if (code === COLON || !inner) continue
      keyStart = -1
      key = inner.key
      if (inner.index >= 0) place = inner.place?.element(++inner.index)
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      inner = open.pop()
      if (!inner) return at
      expectsMore = false
    } else if (!expectsMore) return start
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (inner) open.push(inner)
      inner = { place, key, index: code === OPEN_BRACE ? -1 : 0 }
      keyStart = -1
      if (code === OPEN_BRACKET) place = place?.element(0)
    } else {
      const quotes = code === QUOTE || code === 0x27 ? 1 : 0
      const end = quotes ? stringEnd(json, start) : bareEnd(json, at)
      const isKey = inner?.index === -1 && keyStart < 0
      const isRead = isKey ? inner?.place : place?.isSelected
      const written = isRead ? json.slice(start + quotes, end - quotes) : ''
      const text = quotes ? unescaped(written) : asNumber(written)
      at = Math.min(end, json.length)
      expectsMore = false
      if (isKey) {
        key = text
        keyStart = start
        place = inner?.place?.child(key)
      }
      if (place?.isSelected) {
        const kind = isKey ? 'key' : end > at ? 'cut' : quotes ? 'string' : 'bare'
        const memberStart = keyStart < 0 ? start : keyStart
        scalars.push({ start, end: at, text, key, memberStart, kind })
      }
      if (!inner) return at
    }
  }
  return at
}

/** The keys and values of a JSON text, in order. */
export function scalarsOf(json: string, from = 0): Scalar[] {
  const scalars: Scalar[] = []
  readScalars(json, from, EVERYWHERE, scalars)
  return scalars
}

/** A replacement may repeat a part of the value, whose references are then left as they are. */
const escapedMarkup = (text: string) =>
  text.replace(/[<>"']|&(?!#?\w+;)/g, (character) => `&#${character.charCodeAt(0)};`)

/** Turns replacements in a scalar's value into those in the text. A number becomes a string. */
export function inScalar(json: string, scalar: Scalar, inner: Replacements): Replacement[] {
  const { start, end, kind } = scalar
  if (inner.length === 0) return []
  if (kind === 'plain') return [{ start, end, text: applied(scalar.text, inner) }]
  if (kind === 'markup') {
    const escaped = inner.map((each) => ({ ...each, text: escapedMarkup(each.text) }))
    return [{ start, end, text: applied(scalar.text, escaped) }]
  }
  if (json[start] !== '"' && json[start] !== "'") {
    return [{ start, end, text: JSON.stringify(applied(scalar.text, inner)) }]
  }
  const view = viewOf(json.slice(start + 1, kind === 'cut' ? end : end - 1))
  const written = (position: number) => start + 1 + (view?.inSource(position) ?? position)
  return inner.map((each) => ({
    start: written(each.start),
    end: written(each.end),
    text: escapedJson(each.text),
  }))
}
