import { endOfMatch } from '../../../core/sticky.ts'
import { viewsOf, withPlusAsSpace } from '../masking/escapes.ts'
import { findAroundAts, findIps } from './addresses.ts'
import { Anchors } from './anchors.ts'
import { COMMANDS } from './commands.ts'
import type { Cue, Finding, Findings, Kind } from './detector.ts'
import type { SecretKeys } from './keys.ts'
import { findNumbers, ibans, LABELLED_NUMBERS } from './numbers.ts'
import { doubtfulKeys } from './random.ts'
import { findHashes, TOKENS } from './tokens.ts'

export type Spot = Pick<Finding, 'start' | 'end'>

const NOTHING: Finding[] = []
const NOWHERE: Spot[] = []
/** A key this near the end of a finding may have its value beyond it. */
const OVERLAP = 32

/** An escape that may stand for a letter or a digit, unlike `\n` and `\"`. */
const CODED = /%u?[\da-fA-F]{2}|\\(?:[uUx][\da-fA-F]{2}|3[0-6][0-7])|&#?\w{2,24};/y

function hasCoded(text: string, mark: string): boolean {
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
    if (endOfMatch(CODED, text, at) > 0) return true
  }
  return false
}

/** Runs the detectors of some kinds over a text as it is written. */
export class Scanner implements Findings {
  readonly #kinds: ReadonlySet<Kind>
  readonly #anchors: Anchors
  readonly #keys: SecretKeys
  readonly #findsNumbers: boolean
  readonly #findsIps: boolean
  #found = NOTHING
  /** Where something was found or suspected, in the text that was scanned last. */
  #spots = NOWHERE
  #text = ''
  #coveredFrom = 0
  #coveredUntil = 0

  constructor(kinds: readonly Kind[], keys: SecretKeys) {
    const detectors = [keys, doubtfulKeys, ibans, ...TOKENS, ...COMMANDS, ...LABELLED_NUMBERS]
    this.#keys = keys
    this.#kinds = new Set(kinds)
    this.#anchors = new Anchors(detectors.filter(({ kind }) => kinds.includes(kind)))
    this.#findsNumbers = kinds.includes('card') || kinds.includes('ssn')
    this.#findsIps = kinds.includes('ip')
  }

  /** Findings may overlap, and are in no order. */
  scan(text: string, isBytes = false): readonly Finding[] {
    if (text === this.#text) return this.#found
    this.#text = text
    this.#found = NOTHING
    this.#spots = NOWHERE
    this.#coveredUntil = 0
    this.#anchors.scan(text, this)
    // This pass starts again from the text's start.
    this.#coveredUntil = 0
    if (!isBytes && this.#kinds.has('secret')) this.#keys.findWide(text, this)
    findAroundAts(text, this)
    findHashes(text, this)
    if (this.#findsNumbers) findNumbers(text, this)
    if (this.#findsIps) findIps(text, this)
    return this.#found
  }

  /** False if nothing would be found in a text or its UTF-8, however it were parsed or decoded. */
  mayHold(text: string, isBytes = false): boolean {
    if (this.#mayHoldPlainly(text, isBytes)) return true
    if (!hasCoded(text, '\\') && !hasCoded(text, '%') && !hasCoded(text, '&')) return false
    return viewsOf(text)
      .flatMap(withPlusAsSpace)
      .some((view, depth) => depth > 0 && this.#mayHoldPlainly(view.text))
  }

  /** In order. A JSON string without escapes holds nothing unless it overlaps one of them. */
  spotsIn(text: string): readonly Spot[] {
    this.scan(text)
    return this.#spots.sort((a, b) => a.start - b.start)
  }

  add(kind: Kind, start: number, end: number, cue?: Cue): void {
    if (end > this.#coveredUntil) [this.#coveredFrom, this.#coveredUntil] = [start, end]
    if (!this.#kinds.has(kind)) return
    this.suspect(start, end)
    if (this.#found === NOTHING) this.#found = []
    this.#found.push({ kind, start, end, cue })
  }

  suspect(start: number, end = start + 1): void {
    if (this.#spots === NOWHERE) this.#spots = []
    this.#spots.push({ start, end })
  }

  isCovered(at: number): boolean {
    return at > this.#coveredFrom + OVERLAP && at < this.#coveredUntil - OVERLAP
  }

  #mayHoldPlainly(text: string, isBytes = false): boolean {
    this.scan(text, isBytes)
    return this.#spots.length > 0
  }
}
