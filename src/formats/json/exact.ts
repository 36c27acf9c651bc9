import { decodeText, encodeText } from '../../core/bytes.ts'
import { ExactNumber, parseJson, stringifyJson } from '../../core/values.ts'
import { patchJson } from './patch.ts'

const FRACTION = /[:,[]\s*(-?\d+[.eE][\d.eE+-]*|-0)\s*(?=[,\]}])/g

/** Whether the JSON holds a number that would be written another way once parsed, such as `1.10`. */
export function hasFragileNumber(json: string): boolean {
  FRACTION.lastIndex = 0
  for (let match = FRACTION.exec(json); match; match = FRACTION.exec(json)) {
    if (String(Number(match[1])) !== match[1]) return true
  }
  return false
}

function keepText(_key: string, value: unknown, { source }: { source?: string } = {}): unknown {
  const isFragile = typeof value === 'number' && source && source !== String(value)
  return isFragile ? new ExactNumber(source) : value
}

/** Parses JSON that is only to be written again, so that every number keeps its text. */
export function parseExactly(json: string): unknown {
  return hasFragileNumber(json) ? JSON.parse(json, keepText) : parseJson(json)
}

/** Compact JSON for a value made from `json`, in which each unchanged number keeps its text. */
export function editedJson(json: string, before: unknown, after: unknown): string {
  if (!hasFragileNumber(json)) return stringifyJson(after)
  // Of a repeated key, `before` has only the last value, so the others must not stay in the text.
  const written = stringifyJson(JSON.parse(json, keepText))
  return decodeText(patchJson(encodeText(written), before, after))
}
