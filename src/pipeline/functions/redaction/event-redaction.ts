import { decodeText, encodeText } from '../../../core/bytes.ts'
import { remember } from '../../../core/remember.ts'
import { parseJson, stringifyJson } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { METADATA_NAMES } from '../../../event/metadata.ts'
import { Spelled } from '../../../formats/slots/slots.ts'
import { CUT_CONTEXT, Cut } from '../../breakers/cut.ts'
import { RawText } from '../masking/raw-text.ts'
import { applied, merged } from '../masking/replacements.ts'
import { Secrets } from '../masking/secrets.ts'
import { spread } from '../masking/spread.ts'
import { putField } from '../masking/values.ts'
import { isNoun, isWording } from '../patterns/vocabulary.ts'
import type { Kind } from './detector.ts'
import type { Redaction, Redactor } from './redactor.ts'

const RULE = { isGlobal: true, isLiteral: false }
const USUAL_NAME = /^(?:admin|root|guest|test|demo|sys|dev|prod|app|web|api|www)$/i
/** Room for the label before a value. */
const LABEL_LENGTH = 64

/** A short number or everyday word is too often another thing of the same name. */
function isFollowed(value: string): boolean {
  if (value.length >= 6) return true
  const word = value.toLowerCase()
  if (value.length < 3 || !/\p{L}/u.test(value)) return false
  return !isWording(word) && !isNoun(word) && !USUAL_NAME.test(word)
}

/** What the later pieces of a long line must know. */
interface Line {
  secrets: Secrets
  /** A value runs on into the next piece from further back than that can see. */
  isOpen: boolean
}

/** Compiles the redaction of all of an event that is sent: `_raw`, fields, their names, and metadata. */
export function compileRedaction(redactor: Redactor, count: (kind: Kind) => void) {
  const lines = new WeakMap<object, Line>()
  const mayHold = remember((text) => redactor.scanner.mayHold(text))
  let labelled: Secrets | undefined

  function note(redactions: readonly Redaction[]): void {
    for (const { kind } of redactions) count(kind)
    learn(redactions)
  }

  function learn(redactions: readonly Redaction[]): void {
    for (const { labelled: found } of redactions) {
      if (!found) continue
      for (const value of found.values.filter(isFollowed)) {
        const whole = { start: 0, end: value.length, text: found.cover }
        labelled ??= new Secrets(RULE)
        labelled.record(value, [whole], '', { inRaw: true })
      }
    }
  }

  function redacted(text: string, redactions = redactor.inText(text)): string {
    note(redactions)
    return applied(text, redactions)
  }

  const redactedJson = (json: string, key: string): string =>
    redacted(json, merged(redactor.inJson(json, 0, key)))

  function redactFields(event: Event): void {
    const fields = event.fieldSlots
    if (!fields || !redactor.scanner.mayHold(fields.text)) return
    // An edit drops the earlier values of repeated names, which would else be sent unseen.
    if (fields.source?.notation === 'irregular') event.editFields().copyFrom(fields, 0)
    for (const name of fields.names()) {
      const before = decodeText(fields.jsonOf(name) ?? encodeText('null'))
      const key = redactor.keyOf(name, (other) => fields.get(other))
      const [newName, after] = [redacted(name), redactedJson(before, key)]
      if (newName !== name || after !== before)
        putField(event, name, newName, new Spelled(encodeText(after)))
    }
  }

  function redactParts(event: Event): void {
    for (const name of typeof event.raw === 'string'
      ? METADATA_NAMES
      : ['_raw', ...METADATA_NAMES]) {
      const value = event.get(name)
      if (value == null || (typeof value === 'string' && !mayHold(value))) continue
      const before = stringifyJson(value)
      const after = redactedJson(before, name)
      if (after !== before) event.setCopy(name, parseJson(after))
    }
  }

  function redactRaw(raw: RawText, line: Line | undefined): void {
    if (line?.isOpen)
      throw new Error('A value to be redacted may run on into this piece of a long line')
    const found = redactor.inText(raw.text)
    const seenNext = raw.end - CUT_CONTEXT + LABEL_LENGTH
    if (line) line.isOpen = found.some(({ start, end }) => start < seenNext && end >= raw.end)
    note(line ? found.filter(({ start }) => start >= raw.start && start < raw.end) : found)
    raw.edit(found)
  }

  return (event: Event): void => {
    const { body } = event
    const cut = Cut.of(event)
    const raw = new RawText(typeof event.raw === 'string' ? event.raw : '', undefined, cut)
    const line = cut && (lines.get(cut.record) ?? { secrets: new Secrets(RULE), isOpen: false })
    if (cut && line) lines.set(cut.record, line)
    labelled = undefined
    if (cut) learn(redactor.inText(cut.ahead))
    redactRaw(raw, line)
    redactFields(event)
    redactParts(event)
    // Other kinds are found wherever they stand. These are followed to their copies.
    const secrets = line?.secrets ?? (labelled && new Secrets(RULE))
    if (labelled) secrets?.adopt(labelled)
    if (secrets?.items.length) spread(secrets, event, raw, undefined, 'event')
    raw.saveTo(event)
    if (body && !event.body) throw new Error('Redacting would break the JSON in _raw')
  }
}
