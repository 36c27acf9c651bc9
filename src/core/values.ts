import { type ByteText, encodeText } from './bytes.ts'

declare global {
  interface JSON {
    rawJSON(text: string): unknown
  }
}

export type Fields = Record<string, unknown>

/** An integer too large for a double. It computes as a number, and is written with every digit. */
export class ExactNumber {
  readonly #digits: string

  constructor(digits: string) {
    this.#digits = digits
  }

  [Symbol.toPrimitive](hint: string): string | number {
    return hint === 'number' ? Number(this.#digits) : this.#digits
  }

  toString(): string {
    return this.#digits
  }

  toJSON(): unknown {
    return JSON.rawJSON(this.#digits)
  }
}

/** Whether a value is an object of named values, not an array, a date or an exact number. */
export function isRecord(value: unknown): value is Fields {
  if (typeof value !== 'object' || value === null) return false
  return !(Array.isArray(value) || value instanceof ExactNumber || value instanceof Date)
}

export function isNested(value: unknown): value is Fields | unknown[] {
  return Array.isArray(value) || isRecord(value)
}

/** Sets a key of a plain object, also when data chose a name such as `__proto__`. */
export function setKey(record: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') record[key] = value
  else
    Object.defineProperty(record, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    })
}

/** A copy that may be changed in place. */
export function copyValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyValue)
  if (!isRecord(value)) return value
  const copy: Fields = {}
  for (const key of Object.keys(value)) setKey(copy, key, copyValue(value[key]))
  return copy
}

/** Strings as they are, objects and arrays as JSON. */
export function textOf(value: unknown): string {
  if (typeof value === 'string') return value
  if (value instanceof Date) return value.toJSON() ?? ''
  return isNested(value) ? stringifyJson(value) : String(value)
}

/** It looks behind, as trying at every colon and comma takes ten times as long. */
const LONG_NUMBER = /\d{16}(?<=(?:^|[:,[])\s*-?\d{16})/
const INTEGER = /^-?\d+$/

function keepExact(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value
  return context?.source && INTEGER.test(context.source) ? new ExactNumber(context.source) : value
}

/** `JSON.parse`, but large integers keep their digits. */
export function parseJson(text: string): unknown {
  return LONG_NUMBER.test(text) ? JSON.parse(text, keepExact) : JSON.parse(text)
}

/** Undefined for text that is no JSON. */
export function tryParseJson(text: string, parse: (text: string) => unknown = parseJson): unknown {
  try {
    return parse(text)
  } catch {
    return undefined
  }
}

const writeBigInt = (_key: string, value: unknown): unknown =>
  typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value

export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? 'null'
  } catch {
    // A replacer is several times slower, so only values that hold a BigInt pay for it.
    return JSON.stringify(value, writeBigInt)
  }
}

export function encodeJson(value: unknown): ByteText {
  return encodeText(stringifyJson(value))
}

/** A text as it stands between the quotes of a JSON string. */
export const escapedJson = (text: string): string => JSON.stringify(text).slice(1, -1)
