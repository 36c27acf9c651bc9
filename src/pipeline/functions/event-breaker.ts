import * as v from 'valibot'
import { encodeText } from '../../core/bytes.ts'
import { at, ConfigError } from '../../core/schema/config-error.ts'
import { option, parseConfig, section } from '../../core/schema/section.ts'
import { textOf } from '../../core/values.ts'
import type { Event } from '../../event/event.ts'
import { Arrival } from '../../event/metadata.ts'
import { breakText, compileRulesets, type Rulesets, ruleSchema } from '../breakers/index.ts'
import { type FunctionContext, flowFunction } from './function-type.ts'
import { joined } from './support/extracted.ts'

const INLINE_RULE = 'event_breaker_func'

const { type, name, condition, disabled, ...ruleEntries } = ruleSchema.entries

const schema = section(
  {
    existingOrNew: option(
      v.picklist(['existing', 'new']),
      'Use a ruleset, or the rule that these keys describe.',
      'existing',
    ),
    existingRule: option(v.string(), 'The id of the ruleset.', ''),
    shouldMarkCriblBreaker: option(v.boolean(), 'Adds the rule to `cribl_breaker`.', true),
    ruleType: type,
    ...ruleEntries,
  },
  ruleSchema.leftovers,
)
type Conf = v.InferOutput<typeof schema>

export const eventBreaker = flowFunction({
  schema,
  flow(conf, context) {
    const isInline = conf.existingOrNew === 'new'
    const breakerFor = isInline
      ? inlineRulesets(conf, context).select([INLINE_RULE])
      : at(['existingRule'], () => context.rulesets.select([conf.existingRule]))
    return (event) => {
      if (event.raw == null) return context.next(event)
      const { origin, metadata, time } = event
      const arrival = new Arrival({ origin, metadata, defaultTime: time })
      const pieces = breakText(breakerFor(arrival), encodeText(textOf(event.raw)))
      if (pieces.length === 0) return context.next(event)
      const earlier = event.get('cribl_breaker')
      context.forEach(pieces, (piece) => {
        const label = isInline ? INLINE_RULE : piece.breaker
        inherit(piece, event)
        piece.setCopy(
          'cribl_breaker',
          conf.shouldMarkCriblBreaker ? joined(earlier, label) : earlier,
        )
        context.next(piece)
      })
    }
  },
})

function inlineRulesets(conf: Conf, context: FunctionContext): Rulesets {
  const rule = { ...parseConfig(ruleSchema, {}), ...conf, type: conf.ruleType }
  try {
    return compileRulesets([{ id: INLINE_RULE, rules: [rule], minRawLength: 1 }], context)
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    // The rule's keys stand in the conf itself, not at `[0].rules[0]`.
    throw new ConfigError(error.problems.map((each) => ({ ...each, path: each.path.slice(3) })))
  }
}

/** A piece gets the fields that it lacks. */
function inherit(piece: Event, whole: Event): void {
  const { fields } = whole
  for (const name in fields) {
    if (piece.get(name) === undefined) piece.putData(name, fields[name])
  }
  for (const name of whole.internalNames()) {
    if (piece.get(name) === undefined) piece.setCopy(name, whole.get(name))
  }
}
