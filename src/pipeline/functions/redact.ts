import crypto from 'node:crypto'
import * as v from 'valibot'
import type { Metric } from '../../core/metrics.ts'
import { reveal, secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { editFunction } from './function-type.ts'
import { onMendedJson } from './masking/mended.ts'
import { KINDS, type Kind } from './redaction/detector.ts'
import { compileRedaction } from './redaction/event-redaction.ts'
import { Redactor } from './redaction/redactor.ts'
import { compileScreen } from './redaction/screen.ts'
import { names } from './support/schemas.ts'

const REDACTIONS: Metric = {
  name: 'redactions_total',
  help: 'Values that a redact function hid, by place and kind',
}

const NUMBERS: readonly Kind[] = ['card', 'iban', 'ssn']
const HASH_LENGTH = 16

/** So that a value has one hash however it is written. */
function normalised(kind: Kind, value: string): string {
  if (NUMBERS.includes(kind)) return value.replace(/\W/g, '').toUpperCase()
  return kind === 'email' || kind === 'ip' ? value.toLowerCase() : value
}

/** At most half of a number is kept. */
function withLast(count: number, value: string): string {
  const length = value.replace(/\W/g, '').length
  let hidden = length - Math.min(count, length >> 1)
  return value.replace(/\w/g, (character) => (hidden-- > 0 ? 'X' : character))
}

const keyName = v.pipe(
  v.string(),
  v.regex(/^[\p{L}\w .-]{3,64}$/u, 'Expected a name of 3 to 64 letters, digits, "_", "-" or "."'),
)

export const redact = editFunction({
  schema: section({
    kinds: option(
      v.pipe(v.array(v.picklist(KINDS)), v.nonEmpty('Name at least one kind')),
      'What to hide. `secret` is the value of a key such as `password`.',
      KINDS.filter((kind) => kind !== 'ip'),
    ),
    keys: option(
      v.array(keyName),
      'More keys whose values are secrets: how they end, in any case.',
      [],
    ),
    ignoreKeys: names('Keys whose values stay, at any depth.'),
    replacement: option(
      v.pipe(
        v.string(),
        v.regex(/^[^"'\\<>&\p{Cc}]*$/u, 'It must not need escaping: no quotes, \\, <, > or &'),
      ),
      'What a value becomes. By default `REDACTED_EMAIL` and so on.',
    ),
    keepLast: option(
      v.pipe(v.number(), v.integer(), v.minValue(0)),
      'Keeps so many last digits of a card, IBAN or SSN, at most half, and writes `X` for the others.',
      0,
    ),
    hashKey: option(
      secret,
      'Adds an HMAC-SHA256 of the value by this key, so that equal values stay equal.',
    ),
  }),
  failsClosed: true,
  edit(conf, { host, place }) {
    const { hashKey, keepLast } = conf
    const key = hashKey && at(['hashKey'], () => reveal(hashKey, host))
    const redactor = new Redactor(conf, (kind, value) => {
      if (keepLast > 0 && NUMBERS.includes(kind)) return withLast(keepLast, value)
      const cover = conf.replacement ?? `REDACTED_${kind.toUpperCase()}`
      if (!key) return cover
      const hash = crypto.createHmac('sha256', key).update(normalised(kind, value)).digest('hex')
      return `${cover}${cover && '_'}${hash.slice(0, HASH_LENGTH)}`
    })
    const counters = Object.fromEntries(
      conf.kinds.map((kind) => [kind, host.metrics.counter(REDACTIONS, { place, kind })]),
    )
    const isClean = compileScreen(redactor.scanner, conf.kinds.includes('ip'))
    const redactEvent = onMendedJson(compileRedaction(redactor, (kind) => counters[kind].value++))
    return (event) => {
      if (!isClean(event)) redactEvent(event)
    }
  },
})
