import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../json/scanner.ts'

/** Receives each field that a text holds. A name may come more than once. */
export type OnField = (name: string, value: string) => void

const TOKEN = /[\s,:]*(?:[{}[\]]|"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|true|false|null)/sy
const MAX_NAME_LENGTH = 2000

/** Each name repeats those of its parents, so unbounded ones would take quadratic memory. */
export function boundedName(name: string): string {
  if (name.length <= MAX_NAME_LENGTH) return name
  throw new Error(`A nested name is longer than ${MAX_NAME_LENGTH} characters`)
}

type Container = { path: string; isArray: boolean; start: number }

/** Of what `TOKEN` matches, only the gap before a token has such a character first. */
const isGap = (code: number): boolean =>
  code <= 0x20 || code > 0x7f || code === COMMA || code === COLON

function decode(text: string): string {
  try {
    return text.includes('\\') ? JSON.parse(`"${text}"`) : text
  } catch {
    return text
  }
}

/**
 * Finds the values of a JSON text under Splunk's names: `a.b` and `a.list{}`. Every value is its
 * text as written, `null` too. Like Splunk, it keeps what it read before a fault in the text.
 */
export function readJson(text: string, onField: OnField, onContainer?: OnField): void {
  if (!/^\s*[{[]/.test(text)) return
  const open: Container[] = []
  let key: string | undefined
  let position = 0
  do {
    TOKEN.lastIndex = position
    // A match's array would cost more than the rest of the work on a token.
    if (!TOKEN.test(text)) return
    let start = position
    while (isGap(text.charCodeAt(start))) start++
    position = TOKEN.lastIndex
    const first = text.charCodeAt(start)
    const parent = open.at(-1)
    if (parent && (first === CLOSE_BRACE || first === CLOSE_BRACKET)) {
      open.pop()
      onContainer?.(parent.path, text.slice(parent.start, position))
      continue
    }
    const value =
      first === QUOTE ? decode(text.slice(start + 1, position - 1)) : text.slice(start, position)
    if (parent && !parent.isArray && key === undefined) {
      if (first !== QUOTE) return
      key = value
      continue
    }
    const path = parent ? boundedName(childPath(parent, key)) : ''
    key = undefined
    const isArray = first === OPEN_BRACKET
    if (isArray || first === OPEN_BRACE) open.push({ path, isArray, start })
    else onField(path, value)
  } while (open.length)
}

function childPath({ path, isArray }: Container, key = ''): string {
  if (isArray) return `${path}{}`
  return path ? `${path}.${key}` : key
}
