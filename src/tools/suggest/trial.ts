import { encodeText } from '../../core/bytes.ts'
import { systemClock } from '../../core/clock.ts'
import { createHost } from '../../core/host.ts'
import { parseConfig } from '../../core/schema/section.ts'
import { type Fields, textOf } from '../../core/values.ts'
import { Arrival } from '../../event/metadata.ts'
import type { Expressions } from '../../expressions/index.ts'
import { secondsToMilliseconds } from '../../formats/time/index.ts'
import { countersFor } from '../../pipeline/breakers/counters.ts'
import { breakText, compileRulesets, rulesetSchema } from '../../pipeline/breakers/index.ts'
import type { Clock } from './formats.ts'
import type { RuleKeys } from './layout.ts'

export interface TrialEvent {
  raw: string
  /** The keys of a JSON event, or the columns of a row. */
  fields: Fields
  isJson: boolean
  /** Absent where the rule found no time. */
  instant?: number
}

export interface Trial {
  events: TrialEvent[]
  /** How many records the rule's type could not read. */
  invalid: number
}

export type TryRule = (rule: RuleKeys) => Trial

/** A suggested rule always applies and adds no fields, so it needs no compiler of JavaScript. */
const NO_EXPRESSIONS: Expressions = {
  filter: () => () => true,
  value: () => () => undefined,
  guardOf: () => undefined,
  statements: () => () => undefined,
  reportingTo: () => NO_EXPRESSIONS,
}

/** Runs rules over a sample with the real breakers, so that what is suggested is what happens. */
export function trialsOn(sample: string, { zone, now }: Clock): TryRule {
  const text = encodeText(sample)
  return (rule) => {
    const host = createHost({ clock: { ...systemClock, now } })
    const ruleset = parseConfig(rulesetSchema, { id: 'trial', rules: [{ ...rule, name: '1' }] })
    const rulesets = compileRulesets([ruleset], {
      host,
      timezone: zone.name,
      expressions: NO_EXPRESSIONS,
    })
    const breaker = rulesets.select([ruleset.id])(new Arrival())
    const events = breakText(breaker, text).map((event): TrialEvent => {
      const raw = textOf(event.raw)
      const isTimed =
        rule.timestamp?.type !== 'current' && event.get('__timestampExtracted') !== false
      return {
        raw,
        fields: event.body ? event.body.toObject() : (event.fields ?? {}),
        isJson: event.body !== undefined,
        instant: isTimed ? secondsToMilliseconds(Number(event.time)) : undefined,
      }
    })
    return { events, invalid: countersFor('trial:1', host.metrics).invalid.value }
  }
}
