import type { ByteText } from '../../../core/bytes.ts'
import { remember } from '../../../core/remember.ts'
import { matchAt } from '../../../core/sticky.ts'
import { JsonScanner } from '../../../formats/json/scanner.ts'
import { mayBeEscaped, viewsOf, withPlusAsSpace } from '../masking/escapes.ts'
import { inScalar, readScalars, type Scalar } from '../masking/json-text.ts'
import { EVERYWHERE } from '../masking/places.ts'
import { merged, type Replacement } from '../masking/replacements.ts'
import { labelBefore } from '../masking/words.ts'
import { isNoMailbox } from './addresses.ts'
import type { Cue, Finding, Kind } from './detector.ts'
import { describes, isCustomKey, SecretKeys } from './keys.ts'
import { NUMBER_LABEL } from './numbers.ts'
import { isRandomUnder } from './random.ts'
import { Scanner } from './scanner.ts'

export interface Redaction extends Replacement {
  kind: Kind
  /** What was found and what it became, if only its label gave it away. */
  labelled?: { values: string[]; cover: string }
}

export interface RedactorOptions {
  kinds: readonly Kind[]
  keys: readonly string[]
  ignoreKeys: readonly string[]
}

const JSON_START = /\{\s*"|\[\s*["{]|^\[(?=[\d\s[-].*\]\s*$)/gs
const DEEPEST_NESTING = 16
/** Each try at JSON that fails may have read the rest of the text. */
const MOST_FAILED_TRIES = 16
const SHORTEST = 3
/** The start of a list in a list, such as a header's name and value. */
const PAIR = /(?<=[[,]\s{0,16}\[)"/y
const NUMBER = /^[\d .-]{9,32}$/
const FLAG = /^--?[\w-]{1,40}$/
const FARTHEST_NAME = 16
const NAMES_NEXT = /^(?:parameter)?(?:name|key|header|field)$/i

const isValueKey = remember((key) => /^(?:parameter|string|new|old|rejected)?_?values?$/i.test(key))

const shifted = (redactions: Redaction[], by: number): Redaction[] =>
  redactions.map((each) => ({ ...each, start: each.start + by, end: each.end + by }))

/** Finds what to hide in a text, also in JSON and under escapes, and keeps those valid. */
export class Redactor {
  readonly scanner: Scanner
  readonly #keys: SecretKeys | undefined
  readonly #ignored: ReadonlySet<string>
  readonly #coverOf: (kind: Kind, value: string) => string

  constructor(options: RedactorOptions, coverOf: (kind: Kind, value: string) => string) {
    const keys = new SecretKeys(options.keys)
    this.scanner = new Scanner(options.kinds, keys)
    this.#keys = options.kinds.includes('secret') ? keys : undefined
    this.#ignored = new Set(options.ignoreKeys)
    this.#coverOf = coverOf
  }

  /** The replacements to make, in order. */
  inText(text: string, depth = 0): Redaction[] {
    if (text.length < SHORTEST || !this.scanner.mayHold(text)) return []
    if (depth > DEEPEST_NESTING) throw new Error('JSON is nested in strings too deeply to redact')
    const spans = jsonSpansIn(text)
    if (spans.length === 0) return merged(this.#inPlainText(text))
    const inJson = spans.flatMap(({ start }) =>
      this.inJson(text, start, labelBefore(text, start), depth),
    )
    if (spans[0]?.start === 0 && spans[0].end === text.length) return merged(inJson)
    let next = 0
    const around = merged(this.#inPlainText(text)).filter(({ start }) => {
      while (spans[next]?.end <= start) next++
      return !(spans[next]?.start < start)
    })
    return merged([...inJson, ...around])
  }

  /** As `inText`, for the JSON value at `start`, which stands under a key. */
  inJson(json: string, start: number, key: string, depth = 0): Redaction[] {
    if (this.#ignored.has(key)) return []
    const scalars: Scalar[] = []
    const end = readScalars(json, start, EVERYWHERE, scalars, key)
    const whole = json.slice(start, end)
    const spots = this.scanner.spotsIn(whole)
    const items = this.scanner.scan(whole).filter(({ cue }) => cue === 'item')
    items.sort((a, b) => b.start - a.start)
    const redactions: Redaction[] = []
    const newKeys = new Map<string, string>()
    // How far the value of a secret key reaches, and that of an ignored one.
    let secret = { key, until: this.#keys?.hasAll(key) ? end : 0 }
    let ignoredUntil = 0
    // Under `credentials`, which holds more than secrets, `key` is judged as `credentials.key`.
    let owner = { key, until: this.#keys?.has(key) ? end : 0 }
    let spot = 0
    for (let index = 0; index < scalars.length; index++) {
      const scalar = scalars[index]
      if (scalar.start < ignoredUntil) continue
      while (spot < spots.length && start + spots[spot].end <= scalar.start) spot++
      const mayHold =
        (spot < spots.length && start + spots[spot].start < scalar.end) ||
        scalar.text.length < scalar.end - scalar.start - 2 ||
        mayBeEscaped(scalar.text)
      let found: Redaction[] | undefined
      if (scalar.kind === 'key') {
        const valueEnd = () => readScalars(json, json.indexOf(':', scalar.end) + 1, undefined, [])
        if (this.#ignored.has(scalar.text)) ignoredUntil = valueEnd()
        else if (scalar.start >= secret.until && this.#keys?.hasAll(scalar.text))
          secret = { key: scalar.text, until: valueEnd() }
        else if (scalar.start >= owner.until && this.#keys?.has(scalar.text))
          owner = { key: scalar.text, until: valueEnd() }
        if (mayHold) found = this.#inKey(scalar.text, newKeys, depth)
      } else {
        const label = this.#keys?.has(scalar.key) ? scalar.key : labelOf(json, scalars, index)
        const isSecret =
          (scalar.start < secret.until && !describes(scalar.key, secret.key)) ||
          (scalar.start < owner.until && this.#keys?.has(`${owner.key}.${scalar.key}`)) ||
          (this.#keys !== undefined && (this.#keys.has(label) || isRandomUnder(label, scalar.text)))
        if (mayHold || isSecret || NUMBER.test(scalar.text))
          found = this.#inValue(scalar.text, label, isSecret, depth)
        // Only the whole list shows that an argument is a password.
        while (start + (items.at(-1)?.start ?? end) < scalar.end) {
          const before = json.slice(scalar.start + 1, start + (items.pop() as Finding).start)
          if (scalar.memberStart !== scalar.start || /[\s"]/.test(before)) continue
          const from = before.replace(/\\(?:u....|.)/g, '.').length
          found = [this.#redaction('secret', scalar.text, from, scalar.text.length, 'item')]
        }
      }
      if (!found?.length) continue
      for (const [at, written] of inScalar(json, scalar, found).entries()) {
        redactions.push({ ...found[at], ...written })
      }
    }
    return redactions
  }

  /** The key by which a field is judged: its own, or the secret's that CEF gives it in another field. */
  keyOf(name: string, read: (name: string) => unknown): string {
    const label = isCustomKey(name) && !this.#ignored.has(name) && read(`${name}Label`)
    return typeof label === 'string' && this.#keys?.has(label) ? label : name
  }

  /** Keys that get the same cover must not overwrite each other, so they are numbered. */
  #inKey(key: string, newKeys: Map<string, string>, depth: number): Redaction[] {
    const found = this.inText(key, depth + 1)
    if (found.length === 0) return found
    const suffix = newKeys.get(key) ?? (newKeys.size > 0 ? `_${newKeys.size + 1}` : '')
    newKeys.set(key, suffix)
    found[0].text += suffix
    return found
  }

  #inValue(text: string, key: string, isSecret: boolean, depth: number): Redaction[] {
    if (isSecret && !(key === 'PWD' && text[0] === '/') && this.#keys?.hasValue(key, text))
      return [this.#redaction('secret', text, 0, text.length, 'label')]
    if (!NUMBER.test(text)) {
      const found = this.inText(text, depth + 1)
      const [first] = found
      const isKept = first?.kind === 'email' && isNoMailbox(text.slice(first.start, first.end), key)
      return isKept ? found.slice(1) : found
    }
    // Its key tells whether a number is a card or an id.
    const label = `${NUMBER_LABEL.exec(key)?.[0] ?? /\w{0,32}$/.exec(key.slice(-32))?.[0]}=`
    const found = this.inText(label + text, depth + 1).filter(
      ({ start, kind }) => start >= label.length && kind !== 'secret',
    )
    return shifted(found, -label.length)
  }

  #inPlainText(text: string): Redaction[] {
    const redactions: Redaction[] = []
    for (const view of mayBeEscaped(text) ? viewsOf(text).flatMap(withPlusAsSpace) : [undefined]) {
      const seen = view?.text ?? text
      for (const { kind, start, end, cue } of this.scanner.scan(seen)) {
        if (this.#ignored.size > 0 && this.#ignored.has(labelBefore(seen, start))) continue
        const redaction = this.#redaction(kind, seen, start, end, cue)
        redactions.push(view ? { ...redaction, ...view.written(redaction) } : redaction)
      }
    }
    return redactions
  }

  #redaction(kind: Kind, text: string, start: number, end: number, cue?: Cue): Redaction {
    const value = text.slice(start, end)
    const cover = this.#coverOf(kind, value)
    const values = cue === 'phrase' ? [value, value.slice(0, value.indexOf(' '))] : [value]
    return { kind, start, end, text: cover, labelled: cue && { values, cover } }
  }
}

/** What names a value: its key, the flag or name before it in a list, or a `name` or CEF's label beside it. */
function labelOf(json: string, scalars: readonly Scalar[], index: number): string {
  const { key, text } = scalars[index]
  const before = scalars[index - 1]
  if (
    before &&
    before.kind !== 'key' &&
    before.text[0] === '-' &&
    FLAG.test(before.text) &&
    text[0] !== '-'
  )
    return before.text
  if (before && json[scalars[index].end] === ']' && matchAt(PAIR, json, before.start))
    return before.text
  const isCustom = isCustomKey(key)
  if (!isCustom && !isValueKey(key)) return key
  const namesIt = (other: string) => (isCustom ? other === `${key}Label` : NAMES_NEXT.test(other))
  for (const step of [-1, 1]) {
    for (let at = index + step; scalars[at] && Math.abs(at - index) <= FARTHEST_NAME; at += step) {
      const [first, second] = step > 0 ? [at - 1, at] : [at, at + 1]
      if (json.slice(scalars[first].end, scalars[second].start).includes('}')) break
      if (scalars[at].kind !== 'key' && namesIt(scalars[at].key)) return scalars[at].text
    }
  }
  return key
}

/** Where valid JSON objects and arrays stand in a text. */
function jsonSpansIn(text: string): { start: number; end: number }[] {
  if (!text.includes('{') && !text.includes('[')) return []
  const spans = []
  const scanner = new JsonScanner(text as ByteText)
  JSON_START.lastIndex = 0
  for (let failed = 0; failed < MOST_FAILED_TRIES; ) {
    const start = JSON_START.exec(text)?.index
    if (start === undefined) break
    const end = scanner.value(start)
    if (end < 0) failed++
    else spans.push({ start, end })
    JSON_START.lastIndex = Math.max(end, start + 1)
  }
  return spans
}
