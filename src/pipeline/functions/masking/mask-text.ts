import type { Event } from '../../../event/event.ts'
import { anyHidesUnescaped, mayBeEscaped, type View, viewsOf } from './escapes.ts'
import {
  afterEscape,
  areInStrings,
  inScalar,
  isJson,
  jsonStartIn,
  type Scalar,
  scalarsOf,
} from './json-text.ts'
import {
  applied,
  merged,
  NONE,
  outside,
  type Replacement,
  type Replacements,
} from './replacements.ts'
import type { Rule } from './rule.ts'
import { anyHides, hides } from './words.ts'

/** A rule's replacements in a text, and its covers for what it matches under escapes. */
export function findInText(text: string, rule: Rule, event: Event): Replacements {
  const found = rule.find(text, event)
  return mayBeEscaped(text) ? withEscaped(text, found, rule, event) : found
}

/** In JSON, the `n` of `\nann@example.org` is no part of the address, although a regex takes it. */
function splitsEscape(
  text: string,
  found: Replacements,
): ((each: Replacement) => boolean) | undefined {
  const splits = ({ start }: Replacement) => afterEscape(text, start) > start
  const jsonStart = found.some(splits) ? jsonStartIn(text) : -1
  return jsonStart < 0 ? undefined : (each) => each.start > jsonStart && splits(each)
}

export function withEscaped(
  text: string,
  found: Replacements,
  rule: Rule,
  event: Event,
  views?: View[],
) {
  const isSplit = splitsEscape(text, found)
  for (const view of (views ?? viewsOf(text)).slice(1)) {
    let covers = rule
      .find(view.text, event)
      .filter((each) => each.text !== '' && anyHidesUnescaped(view.text, [each]))
      .map((each) => view.written(each))
    // What a literal rule makes of a match as that is written stands.
    if (rule.isLiteral && !isSplit) covers = outside(covers, found)
    if (isSplit) {
      const uncovered = new Set(outside(found, covers))
      found = found.filter((each) => uncovered.has(each) || !isSplit(each))
    }
    const isSpent = !rule.isGlobal && found.length > 0 && outside(covers, found).length > 0
    if (covers.length > 0 && !isSpent) found = merged([...found, ...covers])
  }
  return found
}

/** The replacements in a scalar's value. */
interface Change extends Scalar {
  inner: Replacements
}

/**
 * Masks a JSON text so that it stays JSON. The rule has `found` matches in the text as it is, which
 * may span keys. Where they miss an escaped value or break the JSON, it sees the values one by one.
 */
export function findInJson(
  json: string,
  found: Replacements,
  matchesEscaped: boolean,
  rule: Rule,
  event: Event,
) {
  function editOf(direct: Replacements, changes: Change[]) {
    const inner = changes.flatMap((change) => inScalar(json, change, change.inner))
    const all = inner.length > 0 ? merged([...direct, ...inner]) : direct
    const result = applied(json, all)
    return { direct, changes, all, result, isJson: areInStrings(json, all) || isJson(result) }
  }
  const escaped = matchesEscaped ? inEscapedStrings(json, found, rule, event) : []
  const edit = editOf(escaped.length > 0 ? outside(found, escaped) : found, escaped)
  const isOnlyLayout = () => escaped.length === 0 && !anyHides(json, found)
  return edit.isJson || isOnlyLayout() ? edit : editOf(NONE, valueByValue(json, found, rule, event))
}

const changed = (scalar: Scalar, inner: Replacements): Change[] =>
  inner.length > 0 && applied(scalar.text, inner) !== scalar.text ? [{ ...scalar, inner }] : []

/** What a rule hides in the strings of a JSON text that have escapes. */
function inEscapedStrings(json: string, found: Replacements, rule: Rule, event: Event) {
  const changes = scalarsOf(json).flatMap((scalar) => {
    if (!mayBeEscaped(json.slice(scalar.start, scalar.end))) return []
    const inner = findInText(scalar.text, rule, event)
    return anyHides(scalar.text, inner) ? changed(scalar, inner) : []
  })
  // A match that reaches beyond a string was written for the JSON around it, and comes first.
  const reaching = found.filter(({ start, end }) => /(?<!\\)"/.test(json.slice(start, end)))
  return outside(changes, reaching)
}

/** Applies a rule to each value of a JSON text, as the matches `found` in the whole would break it. */
function valueByValue(json: string, found: Replacements, rule: Rule, event: Event) {
  const scalars = scalarsOf(json)
  const values = scalars.flatMap((scalar) => {
    if (scalar.kind === 'key') return []
    const inner = findInText(scalar.text, rule, event)
    return changed(scalar, inner.length > 0 ? inner : asMember(json, scalar, rule, event))
  })
  const others = outside(found, values)
  const unmatched = new Set(outside(scalars, others))
  const keys = scalars.flatMap((scalar) => {
    const isEscaped = mayBeEscaped(json.slice(scalar.start, scalar.end))
    const isTried = scalar.kind === 'key' && (isEscaped || !unmatched.has(scalar))
    return isTried ? changed(scalar, findInText(scalar.text, rule, event)) : []
  })
  if (anyHides(json, outside(others, keys))) {
    throw new Error('The replacement would break the JSON in _raw: match one value at a time')
  }
  return [...values, ...keys].sort((a, b) => a.start - b.start)
}

const LEADING_STRING = /^"((?:[^"\\]|\\.)*)"/

/** What a rule that needs the key, such as `"pin":\d+`, makes of the value. */
function asMember(json: string, scalar: Scalar, rule: Rule, event: Event): Replacements {
  const member = json.slice(scalar.memberStart, scalar.end + 1)
  const found = rule.find(member, event)
  if (found.length === 0) return NONE
  const value = applied(member, found)
    .replace(/^"(?:[^"\\]|\\.)*"\s*:\s*/, '')
    .replace(/[\s,\]}]$/, '')
  if (value.includes(json.slice(scalar.start, scalar.end))) return NONE
  const text = LEADING_STRING.exec(value)?.[1] ?? value
  return hides(scalar.text, text) ? [{ start: 0, end: scalar.text.length, text }] : NONE
}
