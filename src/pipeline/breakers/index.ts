export { type Breaker, breakerStream, breakText } from './breaker.ts'
export { compileRulesets, type Rulesets } from './rulesets.ts'
export { type RuleConfig, type RulesetConfig, ruleSchema, rulesetSchema } from './schema.ts'
export { shippedRulesets } from './shipped.ts'
