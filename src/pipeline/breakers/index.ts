export {
  type BodyBreaker,
  type Breaker,
  breakerStream,
  breakText,
  type Deferred,
  selectedFrom,
  withDeferred,
} from './breaker.ts'
export { compileRulesets, type Rulesets } from './rulesets.ts'
export { type RuleConfig, type RulesetConfig, ruleSchema, rulesetSchema } from './schema.ts'
export { shippedRulesets } from './shipped.ts'
