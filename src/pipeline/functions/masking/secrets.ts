import { Buffer } from 'node:buffer'
import { viewsOf } from './escapes.ts'
import { Finder } from './finder.ts'
import { afterEscape } from './json-text.ts'
import type { MaskedText } from './pieces.ts'
import { applied, type Replacement, type Replacements } from './replacements.ts'
import type { Rule } from './rule.ts'
import {
  anyHides,
  isCommon,
  isCover,
  labelBefore,
  narrowed,
  standsAlone,
  wordEdge,
} from './words.ts'

/** A text that the rules have run on. */
export interface Origin {
  inRaw: boolean
}

/** A masked value, in one of its spellings. */
export interface Secret {
  text: string
  cover: string
  /** It stood in `_raw` itself, not in a copy. */
  inRaw: boolean
  /** The text in which the rule has decided on each occurrence of this very spelling. */
  decidedIn: Origin | undefined
  /** For a common value, the keys that it was masked under; '' where it had none. */
  labels: Set<string> | undefined
  /** As in `password=password`, where hiding the key would give the value away. */
  isOwnKey: boolean
}

const HAS_OTHER_SPELLINGS = /[\\%&+ "']/

/** Escapes that no mark gives away: a form's spaces, and the doubled quotes of CSV and SQL. */
const RESPELLINGS = [
  [' ', '+'],
  ['""', '"'],
  ['"', '""'],
  ['""', '""""'],
  ["''", "'"],
  ["'", "''"],
]

const LONG_TEXT = 128

/** A table that is cut out has thousands of spaces, and `replaceAll` is slow for each. */
function respelled(text: string, from: string, to: string): string {
  if (from !== ' ' || text.length < LONG_TEXT || !text.isWellFormed())
    return text.replaceAll(from, to)
  const bytes = Buffer.from(text)
  const mark = to.charCodeAt(0)
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === 0x20) bytes[at] = mark
  return bytes.toString()
}

/** A text and its cover, with their own escapes undone and in the ways that no view shows. */
function spellingsOf(text: string, cover: string): string[][] {
  const covers = viewsOf(cover)
  const forms = text.includes('+') ? [text, text.replaceAll('+', ' ').trim()] : [text]
  const spellings = forms.flatMap((form) =>
    viewsOf(form).map((view, depth) => [view.text, (covers[depth] ?? covers.at(-1)).text]),
  )
  for (const [from, to] of RESPELLINGS) {
    for (const pair of spellings.filter(([spelling]) => spelling.includes(from))) {
      spellings.push(pair.map((each) => respelled(each, from, to)))
    }
  }
  return spellings
}

function isRepeated(text: string, { start, end }: Replacement): boolean {
  const match = text.slice(start, end)
  return text.indexOf(match) !== text.lastIndexOf(match)
}

/** What one rule hid in one event. */
export class Secrets extends Finder<Secret> {
  readonly maskedTexts: MaskedText[] = []
  readonly #rule: Pick<Rule, 'isGlobal' | 'isLiteral'>

  constructor(rule: Pick<Rule, 'isGlobal' | 'isLiteral'>) {
    super()
    this.#rule = rule
  }

  /** Learns from replacements that hide something, each widened to the whole word that it lies in. */
  record(text: string, replacements: Replacements, key: string, origin: Origin): void {
    // A rule without `g` leaves a repeat of its match on purpose.
    const isSpent = !this.#rule.isGlobal && isRepeated(text, replacements[0])
    for (let first = 0, last = 0; first < replacements.length; first = ++last) {
      let end = 0
      for (; ; last++) {
        const next = replacements.at(last + 1)?.start ?? Number.POSITIVE_INFINITY
        if (next === replacements[last].end) continue
        end = wordEdge(text, replacements[last].end, 1)
        if (next > end) break
      }
      const inWord = replacements.length > 1 ? replacements.slice(first, last + 1) : replacements
      if (inWord !== replacements && !anyHides(text, inWord)) continue
      const floor = first > 0 ? replacements[first - 1].end : 0
      const edge = Math.max(floor, wordEdge(text, inWord[0].start, -1))
      const unescaped = afterEscape(text, edge)
      const start = unescaped <= inWord[0].start ? unescaped : edge
      const word = { start, end, text: applied(text, inWord, start, end) }

      // `password=hunter2` became `password=X`: a copy may hold either that or just `hunter2`.
      const core = narrowed(text, word)
      const value = text.slice(core.start, core.end)
      const isShort = isCommon(value)
      this.maskedTexts.push({ before: value, after: core.text })
      if (value.length < end - start) this.#add(text.slice(start, end), word.text, origin, isSpent)
      if (!value || (isShort && !standsAlone(text, core.start, core.end))) continue
      const secret = this.#add(value, core.text, origin, isSpent)
      // Where the match took the `n` of a `\n`, a parsed copy has none.
      const rest = unescaped > core.start ? text.slice(unescaped, core.end) : ''
      if (rest && !isCommon(rest)) this.#add(rest, core.text, origin, isSpent)
      secret.isOwnKey ||= value === key || text.endsWith(`${value}=`, core.start)
      if (!isShort) continue
      secret.labels ??= new Set()
      secret.labels.add(core.start === 0 ? key : labelBefore(text, core.start))
    }
  }

  /** Takes over the values of another piece of the same line that can't be mistaken. */
  adopt(other: Secrets): void {
    for (const secret of other.items) {
      if (!secret.decidedIn && !this.get(secret.text)) this.add(secret)
    }
  }

  #add(text: string, cover: string, origin: Origin, isSpent: boolean): Secret {
    const secret = this.#spelled(text, cover, origin.inRaw)
    // Only a rule that is there to hide follows a value through the text that it has run on.
    const mayOnlyEdit = cover === '' || (this.#rule.isLiteral && !isCover(cover))
    if (isSpent || mayOnlyEdit || isCommon(text)) secret.decidedIn ??= origin
    if (!HAS_OTHER_SPELLINGS.test(text)) return secret
    for (const [spelling, itsCover] of spellingsOf(text, cover)) {
      if (spelling && !isCommon(spelling)) this.#spelled(spelling, itsCover, origin.inRaw)
    }
    return secret
  }

  #spelled(text: string, cover: string, inRaw: boolean): Secret {
    const secret =
      this.get(text) ??
      this.add({ text, cover, inRaw, decidedIn: undefined, labels: undefined, isOwnKey: false })
    secret.inRaw ||= inRaw
    return secret
  }
}
