import { remember } from '../../../core/remember.ts'
import { wildcardList } from '../../../core/wildcards.ts'
import { type Event, isReserved } from '../../../event/event.ts'
import type { FieldPath } from '../../../event/field-path.ts'
import { PairReader } from '../../../formats/key-value/index.ts'
import { slotsWhere } from '../../../formats/slots/shape.ts'
import { CUT_CONTEXT } from '../../breakers/cut.ts'
import { lastKeysOf, QUOTED_KEY } from '../support/oversized.ts'
import { isJson, jsonStartIn, readScalars, type Scalar } from './json-text.ts'
import type { Masking } from './masking.ts'
import { EVERYWHERE, type Place } from './places.ts'
import { outside } from './replacements.ts'
import { readMarkup } from './xml-text.ts'

const JSON_START = /\{\s*["']|^\s*\[\s*\{/
/** Unlike a row or XML, JSON and `key=value` name each value where it stands. */
const NAMES_VALUES = /^(?!\s*<[?A-Za-z])[\s\S]*?(?:\{\s*["']|\w=[^\s=,])/
const DATA_NAME = /^[^\p{L}]{6,}$|.(?:@|%40).|\d[\d .:-]{5}\d|\d[a-zA-Z]+\d[a-zA-Z]+\d/u
const CEF_VALUE_END = /\s[\w.]+=|$/g
const XML_ROOT = /^(?:<\d+>[^<]*[:\]-] |\s*)(?:<[?!][^>]*>\s*)*<([A-Za-z][\w:.-]*)/
const XML_TEXT =
  /<(?:[\w.-]+:)?([\w.-]+)(?:\s[^<>]*)?(?<!\/)>((?:<!\[CDATA\[.*?(?:\]\]>|$)|[^<]+)+)/gs

const pairs = new PairReader({ keyValueDelimiter: '=' })
const ignore = () => {}

/** Whether a key holds data, such as an address, a long number or a token, and so is masked too. */
export const isDataName = remember((name) => DATA_NAME.test(name))

/** A selected value in `_raw`. Of a partial one, no rule can tell that it is harmless. */
export interface Member extends Scalar {
  isPartial?: boolean
}

export const plainAt = (text: string, start: number, end: number, key: string): Scalar => ({
  start,
  end,
  text: text.slice(start, end),
  key,
  memberStart: start,
  kind: 'plain',
})

/** A value whose quote is never closed was cut, and so runs to the end of its line. */
export function endOfUnclosed(text: string, start: number): number | undefined {
  if ((text[start] !== '"' && text[start] !== "'") || text.includes(text[start], start + 1)) return
  if (text[start - 1] === '"' || text[start - 1] === "'" || jsonStartIn(text) >= 0) return
  const lineEnd = text.indexOf('\n', start)
  return lineEnd < 0 ? text.length : lineEnd
}

function endOfCefValue(text: string, start: number): number | undefined {
  CEF_VALUE_END.lastIndex = start
  return CEF_VALUE_END.exec(text)?.index
}

function pairsIn(text: string, root: Place): Scalar[] {
  const found: Scalar[] = []
  const isCef = /CEF: ?\d\|/.test(text)
  const pair = (memberStart: number, nameEnd: number, start: number, end: number) => {
    const key = text.slice(memberStart, nameEnd)
    if (start < (found.at(-1)?.end ?? 0) || !root.child(key)?.isSelected) return
    const farEnd = isCef ? endOfCefValue(text, start) : endOfUnclosed(text, start)
    found.push(plainAt(text, start, Math.max(end, farEnd ?? end), key))
  }
  pairs.read(text, { pair, named: ignore, value: ignore })
  return found
}

/**
 * Compiles a tolerant reading of `_raw`. It also finds the selected values that a parser overwrote
 * or never saw: under a repeated key, in XML, and in JSON that is flawed or cut.
 */
export function compileMembers(
  terms: readonly string[],
  root: Place,
  exact: readonly FieldPath[],
  masksRaw: boolean,
) {
  const lastKeys = lastKeysOf(terms)
  const isLastKey = wildcardList(lastKeys)
  const literals = lastKeys.map((key) => /[\w.-]+/.exec(key)?.[0] ?? '')
  const hasWildcards = terms.some((term) => term.includes('*'))
  // The rules have seen every pair already.
  const readsPairs = !(masksRaw && hasWildcards)
  // With `*`, a value that is cut is no less seen than any text of `_raw`.
  const needsEnds = !(masksRaw && terms.includes('*'))
  const needsNames = !masksRaw && (hasWildcards || exact.some(({ keys }) => !isReserved(keys[0])))
  const slotsOf = slotsWhere((name) => root.child(name) !== undefined)
  const plainNames = new Set(exact.flatMap(({ keys }) => (keys.length === 1 ? keys : [])))
  const nested = exact
    .filter(({ keys }) => keys.length > 1)
    .map((path) => ({
      ...path,
      asKey: new RegExp(`(?<![\\w-])${path.keys[0].replace(/\W/g, '.')}(?:\\\\*["']\\s*:|[=.:>])`),
    }))

  /** Where the structure is unknown, so is a key's path, and its name alone must do. */
  function readKeys(text: string, from: number, scalars: Scalar[]): void {
    QUOTED_KEY.lastIndex = from
    for (let match = QUOTED_KEY.exec(text); match; match = QUOTED_KEY.exec(text)) {
      if (!isLastKey(match[1])) continue
      QUOTED_KEY.lastIndex = readScalars(text, QUOTED_KEY.lastIndex, EVERYWHERE, scalars, match[1])
    }
  }

  /** The texts of elements that no parser shows as they are written: in cut XML, and around CDATA. */
  function readElements(text: string): Scalar[] {
    const rootName = text.includes('<') && XML_ROOT.exec(text)?.[1]
    if (!rootName) return []
    const isWhole = text.trimEnd().endsWith(`</${rootName}>`)
    if (isWhole && !text.includes('<![CDATA[')) return []
    return [...text.matchAll(XML_TEXT)].flatMap(({ 0: { length }, 1: key, 2: value, index }) => {
      const isPlain = /^(?:<!\[CDATA\[(?:(?!\]\]>).)*\]\]>|[^<]*)$/s.test(value.trim())
      if (!isLastKey(key) || (isWhole && isPlain) || !value.trim()) return []
      return plainAt(text, index + length - value.length, index + length, key)
    })
  }

  /** A text that `continues` another may start anywhere in a structure. */
  function read(text: string, top: Place, continues: boolean): Scalar[] {
    const scalars: Scalar[] = []
    const start = continues ? -1 : text[0] === '{' ? 0 : text.search(JSON_START)
    const end = start < 0 ? 0 : readScalars(text, start, top, scalars)
    if (start === 0 && end === text.length) return scalars
    // The last quote may have opened a key, if a string before it was flawed.
    if (continues || start >= 0) readKeys(text, Math.max(0, end - 1), scalars)
    if (!readsPairs) return scalars
    const others = [readElements(text), pairsIn(text, top), readMarkup(text, top, plainNames)]
    return others.reduce(joined, scalars)
  }

  /** Where a JSON `_raw` is regular, its parser has noted where each key's value starts. */
  function readSlots(text: string, { body }: Event): Scalar[] | undefined {
    const source = body?.isEdited || hasWildcards ? undefined : body?.source
    if (!source?.isJson || source.notation === 'irregular' || body?.text !== text) return undefined
    const scalars: Scalar[] = []
    for (const slot of slotsOf(source.shape)) {
      const name = source.shape.nameAt(slot)
      readScalars(text, source.startOf(slot) - source.start, root.child(name), scalars, name)
    }
    return scalars
  }

  function readAll(text: string, event: Event, continues: boolean): Scalar[] {
    let scalars = readSlots(text, event) ?? read(text, root, continues)
    // `serde` may have put the text's keys below a field of another name.
    for (const { keys, get, asKey } of event.isText ? nested : []) {
      const mayBeBelow = get(event) !== undefined || (text[0] === '{' && !isJson(text))
      const top = mayBeBelow && !asKey.test(text) && root.child(keys[0])
      if (top) scalars = joined(scalars, read(text, top, continues))
    }
    return scalars.filter(({ kind, text }) =>
      kind === 'key' ? isDataName(text) : kind !== 'bare' || text !== 'null',
    )
  }

  /** Gives the members that are still as they came. */
  return (masking: Masking, event: Event): Member[] => {
    const { text, original, cut, start, end } = masking.raw
    if (cut && start === 0)
      cut.record.isOpaque ||= needsNames && !NAMES_VALUES.test(text.slice(0, CUT_CONTEXT))
    if (cut?.record.isOpaque && (start > 0 || !event.fieldSlots)) {
      throw new Error('A field to be masked may lie unseen in this piece of a long line')
    }
    if (!literals.some((each) => text.includes(each)) && !text.includes('\\u')) return []
    let members: Member[] = readAll(text, event, start > 0)
    if (needsEnds && cut?.after) {
      const from = Math.max(0, end - CUT_CONTEXT / 2)
      const seenNext = readAll(text.slice(from), event, true).filter((it) => it.end > end - from)
      cut.record.isOpaque ||= seenNext.length < members.filter((it) => it.end > end).length
    } else if (needsEnds && members.at(-1)?.kind === 'cut')
      members[members.length - 1].isPartial = true
    if (text === original) return members
    members = members.filter((member) => !masking.isResult(member.text))
    if (members.length === 0) return members
    const idOf = ({ key, text }: Scalar) => `${key}\n${text}`
    const unchanged = new Set(readAll(original, event, start > 0).map(idOf))
    return members.filter((member) => unchanged.has(idOf(member)))
  }
}

const joined = (scalars: Scalar[], more: Scalar[]): Scalar[] =>
  [...scalars, ...outside(more, scalars)].sort((a, b) => a.start - b.start)
