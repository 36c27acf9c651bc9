import type { Host } from '../../core/host.ts'
import { at } from '../../core/schema/config-error.ts'
import { findById } from '../../core/schema/nearest.ts'
import { parseConfig } from '../../core/schema/section.ts'
import type { Event } from '../../event/event.ts'
import type { Arrival } from '../../event/metadata.ts'
import type { Expressions } from '../../expressions/index.ts'
import { timeZone, type Zone } from '../../formats/time/index.ts'
import { Breaker } from './breaker.ts'
import { compileRule, type Rule, type RuleContext } from './rule.ts'
import { type RulesetConfig, ruleSchema, rulesetSchema } from './schema.ts'
import { shippedRulesets } from './shipped.ts'

export interface BreakerContext {
  host: Host
  /** The zone of times that name none. */
  timezone?: Zone | string
  expressions: Expressions
}

/** Both methods compile what the ids name, so call them once, with the config. */
export interface Rulesets {
  /** With `detectJson`, the fallback breaks JSON by its structure, not its lines. */
  select(ids: readonly string[], detectJson?: boolean): (arrival: Arrival) => Breaker
  /** Reads a whole event's time, in seconds, as the first rule that matches it would. */
  timerFor(ids: readonly string[]): (event: Event) => number | undefined
}

/** Other JSON has a value a line. An array of plain values is a row, not a batch, so it stays whole. */
const JSON_RULES = [
  {
    condition: String.raw`/^\s*(?:\[\s*(?:\{\s*["}]|\]\s*$)|\{\s*\n\s*")/.test(_raw)`,
    type: 'json_array',
  },
  {
    condition: String.raw`/^\s*\[[\s[{]*\n[\s[{]*(?:["\d-]|true|false|null)/.test(_raw)`,
    eventBreakerRegex: String.raw`/(?<=\n\])\s+/`,
  },
]

export function compileRulesets(
  configs: readonly RulesetConfig[],
  { host, timezone, expressions }: BreakerContext,
  expressionsOf = (_id: string) => expressions,
): Rulesets {
  const zone = typeof timezone === 'object' ? timezone : timeZone(timezone)
  const context = { host, zone, expressions }
  const fallbackOf = (rule: object) =>
    compileRule(parseConfig(ruleSchema, rule), 'fallback', context)
  const fallback = fallbackOf({})

  const rulesById = new Map<string, () => Rule[]>()
  for (const shipped of shippedRulesets) {
    let rules: Rule[] | undefined
    const compile = () => compileRuleset(parseConfig(rulesetSchema, shipped), context)
    rulesById.set(shipped.id, () => (rules ??= compile()))
  }
  configs.forEach((config, position) => {
    const rules = at([position], () => {
      const isFirst = configs.findIndex(({ id }) => id === config.id) === position
      if (!isFirst) throw new Error(`Another ruleset has the id "${config.id}"`)
      return compileRuleset(config, { ...context, expressions: expressionsOf(config.id) })
    })
    rulesById.set(config.id, () => rules)
  })

  const rulesOf = (ids: readonly string[]): Rule[] =>
    ids.flatMap((id) => findById(rulesById, id, 'ruleset')())

  return {
    select(ids, detectJson) {
      const rules = [...rulesOf(ids), ...(detectJson ? JSON_RULES.map(fallbackOf) : []), fallback]
      return (arrival) => new Breaker(rules, arrival)
    },
    timerFor(ids) {
      const rules = rulesOf(ids)
      return (event) => {
        for (const rule of rules) if (rule.matches(event)) return rule.timeOf(event)
        return fallback.timeOf(event)
      }
    },
  }
}

function compileRuleset({ id, rules, minRawLength }: RulesetConfig, context: RuleContext): Rule[] {
  return rules.flatMap((rule, position) => {
    if (rule.disabled) return []
    const label = `${id}:${rule.name || position + 1}`
    return at(['rules', position], () => compileRule(rule, label, context, minRawLength))
  })
}
