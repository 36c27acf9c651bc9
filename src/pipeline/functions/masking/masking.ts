import { type Fields, parseJson, stringifyJson } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { Cut } from '../../breakers/cut.ts'
import { anyHidesUnescaped, mayBeEscaped } from './escapes.ts'
import { findInJson, findInText, withEscaped } from './mask-text.ts'
import type { Place } from './places.ts'
import { RawText } from './raw-text.ts'
import { applied, NONE, type Replacements } from './replacements.ts'
import type { Rule } from './rule.ts'
import type { Results } from './search.ts'
import { type Origin, Secrets } from './secrets.ts'
import { type Reach, spread } from './spread.ts'
import { putField, readField } from './values.ts'
import { hides } from './words.ts'

/** One run of a mask's rules over one event. */
export class Masking {
  /** Some match was replaced by text. */
  replaced = false
  /** Empty where `_raw` is no text. */
  readonly raw: RawText
  readonly #rules: readonly Rule[]
  readonly #event: Event
  /** By rule, since a later rule may mask what an earlier one wrote. */
  #secrets: (Secrets | undefined)[] | undefined
  #results: Results | undefined
  /** What has been spread. */
  #spread: Secrets[] | undefined

  constructor(rules: readonly Rule[], event: Event, raw = event.raw) {
    this.#rules = rules
    this.#event = event
    const isJson = event.isText ? undefined : true
    this.raw = new RawText(typeof raw === 'string' ? raw : '', isJson, Cut.of(event))
  }

  isResult(text: string): boolean {
    return this.#results?.has(text) === true
  }

  /** A value, masked. */
  value(text: string, key: string, inRaw = false): string {
    let result = text
    let origin: Origin | undefined
    for (let position = 0; position < this.#rules.length; position++) {
      const rule = this.#rules[position]
      if (rule.layOut) result = rule.layOut(result)
      const found = rule.layOut ? NONE : findInText(result, rule, this.#event)
      if (found.length === 0) continue
      origin ??= { inRaw }
      this.#record(position, result, found, key, origin)
      result = applied(result, found)
    }
    if (origin && this.#secrets) this.#noteResult(result, origin)
    return result
  }

  /** Applies the rules to `_raw` as a whole. With `keepsJson`, a JSON text stays one. */
  maskRaw(keepsJson: boolean, raw = this.raw): void {
    const event = this.#event
    for (let position = 0; position < this.#rules.length; position++) {
      const { text } = raw
      const rule = this.#rules[position]
      if (rule.layOut && !raw.cut && !event.body) {
        raw.set(rule.layOut(text))
        continue
      }
      let found = rule.find(text, event)
      const matchesEscaped = mayBeEscaped(text) && raw.views.some(rule.matchesUnder)
      if (found.length === 0 && !matchesEscaped) continue
      raw.origin ??= { inRaw: true }
      if (keepsJson && raw.isJson) this.#maskJson(raw, raw.origin, position, found, matchesEscaped)
      else {
        if (matchesEscaped) found = withEscaped(text, found, rule, event, raw.views)
        else if (keepsJson && rule.isLiteral && text.includes('\\'))
          found = withEscaped(text, found, rule, event)
        this.#record(position, text, found, '', raw.origin)
        raw.edit(found)
      }
    }
  }

  /** With no `_raw`, the fields are what is sent as the event. Leaves out those selected `apart`. */
  maskFieldsAsRaw(apart?: Place): void {
    const event = this.#event
    const fields = event.fieldSlots
    for (const name of fields?.names() ?? []) {
      if (!fields || apart?.child(name)?.isSelected) continue
      const value = readField(event, fields, fields.shape.slotOf(name))
      const raw = new RawText(stringifyJson({ [name]: value }), true)
      this.maskRaw(true, raw)
      if (!raw.origin || !raw.isJson || !hides(raw.original, raw.text)) continue
      for (const [key, masked] of Object.entries(parseJson(raw.text) as Fields)) {
        putField(event, name, key, masked)
        this.#noteResult(String(masked), raw.origin)
      }
    }
  }

  /** Hides what was masked so far wherever else the event holds it, and says whether there was any. */
  spread(reach: Reach = 'event'): boolean {
    const all = this.#secrets
    if (!all) return false
    this.#secrets = undefined
    for (const secrets of all) {
      if (!secrets) continue
      spread(secrets, this.#event, this.raw, this.#results, reach)
      this.#spread ??= []
      this.#spread.push(secrets)
    }
    return true
  }

  /** Hides what the other pieces of a long line hold. */
  spreadFrom(line: Secrets): void {
    if (line.items.length > 0) spread(line, this.#event, this.raw, this.#results, 'event')
  }

  /** Passes what has been spread on to the other pieces of a long line. */
  passTo(line: Secrets): void {
    for (const secrets of this.#spread ?? []) line.adopt(secrets)
  }

  #maskJson(
    raw: RawText,
    origin: Origin,
    position: number,
    found: Replacements,
    matchesEscaped: boolean,
  ): void {
    const event = this.#event
    const edit = findInJson(raw.text, found, matchesEscaped, this.#rules[position], event)
    this.#record(position, raw.text, edit.direct, '', origin)
    for (const { text, inner, key, kind } of edit.changes)
      this.#record(position, text, inner, kind === 'key' ? '' : key, origin)
    // A new layout that is not JSON leaves the keys behind as fields, as they are masked so far.
    const detaches = !edit.isJson && raw === this.raw && event.body
    if (detaches) raw.saveTo(event)
    raw.edit(edit.all, edit.isJson, edit.result)
    if (detaches) event.set('_raw', raw.text)
  }

  #record(position: number, text: string, found: Replacements, key: string, origin: Origin): void {
    const rule = this.#rules[position]
    this.replaced ||= found.some((replacement) => replacement.text !== '')
    if (!rule.mayHide(text, found, this.#event) || !anyHidesUnescaped(text, found)) return
    this.#secrets ??= []
    this.#secrets[position] ??= new Secrets(rule)
    this.#secrets[position].record(text, found, key, origin)
  }

  #noteResult(text: string, origin: Origin): void {
    this.#results = (this.#results ?? new Map()).set(text, origin)
  }
}
