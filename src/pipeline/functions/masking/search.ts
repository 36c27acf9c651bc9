import { escapedXml, mayBeEscaped, View, viewsOf, withPlusAsSpace } from './escapes.ts'
import { inScalar, jsonStartIn, scalarsOf } from './json-text.ts'
import { merged, NONE, type Replacement, type Replacements } from './replacements.ts'
import type { Origin, Secret, Secrets } from './secrets.ts'
import { labelBefore, splitsRun, standsAlone } from './words.ts'

/** A value this long is no accident, even inside a longer word. */
const UNMISTAKABLE_LENGTH = 8
const XML = /^\s*<[?!A-Za-z]/
const MEMBER = /[^\\]"\s*:/

type Role = 'value' | 'raw' | 'key'

/** The texts that the rules have changed, and that so hold their covers. */
export type Results = Map<string, Origin>

/** Finds an event's secrets in its other values, and tells them from values that only look alike. */
export class Search {
  readonly #secrets: Secrets
  readonly #raw: string
  readonly #results: Results | undefined
  #labelsInRaw: Map<Secret, Set<string>> | undefined
  #covers: Set<string> | undefined

  constructor(secrets: Secrets, raw: string, results?: Results) {
    this.#secrets = secrets
    this.#raw = raw
    this.#results = results
  }

  /** The replacements that hide the secrets in a text, and keep it valid in its format. */
  find(text: string, key: string, role: Role, origin?: Origin): Replacements {
    const secrets = this.#secrets
    if (text.length < secrets.shortest) return NONE
    const isPlain = !mayBeEscaped(text)
    if (isPlain && !secrets.isIn(text)) return NONE
    const views = isPlain ? [new View(text)] : this.#viewsWithSecrets(text)
    if (views.length === 0) return NONE
    origin = this.#results?.get(text) ?? origin

    const isXml = XML.test(text)
    const found: Replacement[] = []
    for (const view of views) {
      secrets.scan(view.text, (secret, start, end) => {
        const hit = view.written({ start, end, text: secret.cover })
        const isEscaped = hit.end - hit.start > end - start
        if (origin && !isEscaped && this.#wasLeft(secret, origin, view.text, start, end)) return
        if (!this.#isMeant(secret, view.text, start, end, key, role)) return
        found.push(isXml && !isEscaped ? { ...hit, text: escapedXml(hit.text) } : hit)
      })
    }
    const hits = merged(found)
    const jsonStart = jsonStartIn(text)
    if (jsonStart < 0) return hits
    // A secret that is itself a part of the JSON lies in no one value.
    const isSpanned = hits.some(({ start, end }) => MEMBER.test(text.slice(start, end)))
    if (isSpanned || hits.some(({ start, end }) => start < jsonStart && end > jsonStart))
      return hits
    const inJson = scalarsOf(text, jsonStart).flatMap((scalar) => {
      const inner = scalar.kind === 'key' ? 'key' : role
      return inScalar(text, scalar, this.find(scalar.text, scalar.key, inner, origin))
    })
    return [...hits.filter((hit) => hit.end <= jsonStart), ...inJson]
  }

  #viewsWithSecrets(text: string): View[] {
    const secrets = this.#secrets
    const all = secrets.hasSpaces ? viewsOf(text).flatMap(withPlusAsSpace) : viewsOf(text)
    return all.filter((view) => secrets.isIn(view.text))
  }

  /** Whether a rule left it there on purpose, or it may be a part of a cover. */
  #wasLeft(secret: Secret, origin: Origin, text: string, start: number, end: number): boolean {
    if (secret.decidedIn === origin || secret.cover.includes(secret.text)) return true
    if (end - start < UNMISTAKABLE_LENGTH && !standsAlone(text, start, end)) return true
    this.#covers ??= new Set(this.#secrets.items.map(({ cover }) => cover))
    return this.#covers.has(secret.text)
  }

  #isMeant(secret: Secret, text: string, start: number, end: number, key: string, role: Role) {
    if (secret.isOwnKey && (role === 'key' || text[end] === '=')) return false
    if (end - start >= UNMISTAKABLE_LENGTH) return true
    const isAlone = standsAlone(text, start, end)
    if (role === 'key')
      return isAlone && !secret.labels && text[start - 1] !== '_' && text[end] !== '_'
    if (!secret.labels && !splitsRun(text, start) && !splitsRun(text, end)) return true
    if (isAlone) return !this.#isLookalike(secret, labelBefore(text, start) || key)
    // A copy that stands nowhere in `_raw` on its own came from inside a longer word.
    return role === 'raw' && end - start > 2 && !secret.inRaw && !this.#labelsOf(secret)
  }

  /** In `age=42 retries=42` with `age` masked, `_raw` shows that `retries` is another value. */
  #isLookalike(secret: Secret, label: string): boolean {
    if (!secret.labels || secret.labels.has(label)) return false
    const inRaw = this.#labelsOf(secret)
    return inRaw?.has(label) === true && (secret.inRaw || !secret.labels.isDisjointFrom(inRaw))
  }

  /** The keys under which a secret stands on its own in `_raw`. */
  #labelsOf(wanted: Secret): Set<string> | undefined {
    if (!this.#labelsInRaw) {
      const labels = new Map<Secret, Set<string>>()
      for (const { text } of viewsOf(this.#raw)) {
        this.#secrets.scan(text, (secret, start, end) => {
          if (!standsAlone(text, start, end)) return
          labels.set(secret, (labels.get(secret) ?? new Set()).add(labelBefore(text, start)))
        })
      }
      this.#labelsInRaw = labels
    }
    return this.#labelsInRaw.get(wanted)
  }
}
