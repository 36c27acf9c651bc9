import type { Buffer } from 'node:buffer'
import { type Fields, isRecord, tryParseJson } from '../../core/values.ts'
import { parsePath, valueAt } from '../../event/field-path.ts'
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../../formats/json/scanner.ts'
import { parseXml } from '../../formats/xml/index.ts'

const MAX_DEPTH = 8

export const isHtml = (text: string): boolean => /^\s*<(?:!doctype )?html/i.test(text)

/** A reply's JSON or XML, or the list of its lines of JSON. Undefined for any other text. */
export function documentOf(body: string): unknown {
  const text = body.trim()
  if (text.startsWith('<')) return isHtml(text) ? undefined : parseXml(text)
  const whole = tryParseJson(text)
  if (whole !== undefined) return whole
  const lines = text.split(/\s*\n\s*/).map((line) => tryParseJson(line))
  return lines.every(isRecord) ? lines : undefined
}

/** Whether a bracket is open at the end. */
function isOpen(json: Uint8Array): boolean {
  let depth = 0
  for (let at = 0; at < json.length; at++) {
    const code = json[at]
    if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--
    else if (code === QUOTE) {
      for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++
    }
  }
  return depth > 0
}

/** Whether JSON ends within a value. Of NDJSON only the last line counts: one bad record is no cut. */
export function isCut(json: Buffer): boolean {
  if (!/^\s*[[{]/.test(json.toString('utf8', 0, 64))) return false
  const firstEnd = json.indexOf('\n')
  if (firstEnd < 0 || isOpen(json.subarray(0, firstEnd))) return isOpen(json)
  return isOpen(json.subarray(json.lastIndexOf('\n') + 1))
}

/** The objects of a document from the top down, but for those in lists, which are its records. */
function envelopesOf(document: unknown): Fields[] {
  const all: Fields[] = []
  let level = [document].filter(isRecord)
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    for (const object of level) all.push(object)
    level = level.flatMap((object) => Object.values(object).filter(isRecord))
  }
  return all
}

/** By its name or path, at any depth: configs say `endCursor` for `data.logs.pageInfo.endCursor`. */
export function attributeIn(document: unknown, path: string): unknown {
  const keys = parsePath(path)
  for (const object of Array.isArray(document) ? [document] : envelopesOf(document)) {
    const value = valueAt(object, [path]) ?? valueAt(object, keys)
    if (value !== undefined) return value
  }
  return undefined
}

function* listsIn(value: unknown, path: string[] = []): Generator<[string[], unknown[]]> {
  if (!isRecord(value) || path.length >= MAX_DEPTH) return
  for (const [key, inner] of Object.entries(value)) {
    if (Array.isArray(inner)) yield [[...path, key], inner]
    else yield* listsIn(inner, [...path, key])
  }
}

/** The path of an object's first list of objects. Failing that, a page has an empty list. */
export function arrayPathIn(document: unknown, isPage: boolean): string[] | undefined {
  const lists = [...listsIn(document)]
  const found =
    lists.find(([, list]) => isRecord(list[0])) ??
    lists.find(([, list]) => isPage && list.length === 0)
  return found?.[0]
}

/** The length of a document's longest list, if it has one. */
export function recordsIn(document: unknown): number | undefined {
  const values = [document, ...envelopesOf(document).flatMap(Object.values)]
  const lists = values.filter(Array.isArray)
  return lists.length > 0
    ? lists.reduce((most, { length }) => Math.max(most, length), 0)
    : undefined
}

const namesError = (document: unknown): document is Fields =>
  isRecord(document) &&
  [document.error, document.errors].some(
    (value) => value && (typeof value !== 'object' || Object.keys(value).length > 0),
  )

/** Whether plain text, or an error without records, stands where the JSON `before` had a list. */
export function isErrorPage(text: string, before: string): boolean {
  const document = tryParseJson(text)
  const isError = namesError(document)
    ? !recordsIn({ ...document, error: undefined, errors: undefined })
    : document === undefined && /^\s*[^\s[{<]/.test(text)
  if (!isError) return false
  const usual = tryParseJson(before)
  return !namesError(usual) && Boolean(recordsIn(usual))
}
