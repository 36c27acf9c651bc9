import * as v from 'valibot'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import { remember } from '../../core/remember.ts'
import { filePath, filter } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { isRecord } from '../../core/values.ts'
import type { Event } from '../../event/event.ts'
import type { Expressions } from '../../expressions/index.ts'
import type { Hit } from '../sigma/correlations/hit.ts'
import { hitsOf } from '../sigma/correlations/hits-of.ts'
import { openCorrelations } from '../sigma/correlations/queued.ts'
import { LiveRules } from '../sigma/live-rules.ts'
import type { RuleSetOptions } from '../sigma/rule-set.ts'
import type { Alert } from '../sigma/rules/compile.ts'
import { type FlowContext, flowFunction } from './function-type.ts'
import { text } from './support/schemas.ts'

const ALERTS: Metric = { name: 'sigma_alerts_total', help: 'Matches of Sigma rules, by level' }

/** An internal field of each event that a rule matched, also a silent one, and of each correlation's alert. */
export const MATCHED = '__sigma'

const name = v.pipe(text, v.toLowerCase())

const logSourceSchema = section({
  filter: described(filter, 'Which events belong to this log source.'),
  product: option(name, "As in the rules' `logsource`, such as `linux`."),
  category: option(name, 'Such as `webserver`.'),
  service: option(name, 'Such as `sshd`.'),
  taxonomy: option(name, 'For rules that name another than `sigma`.'),
  fields: option(v.record(v.string(), text), "By a rule's name for a field, the event's.", {}),
})

const schema = section({
  rules: described(
    v.pipe(v.array(filePath), v.nonEmpty('Name a folder or file of rules')),
    'Folders and files of Sigma rules. They are read again when they change.',
  ),
  logSources: option(
    v.array(logSourceSchema),
    'Log sources besides Windows, CloudTrail and Okta.',
    [],
  ),
  placeholders: option(
    v.record(v.string(), v.array(v.string())),
    'The values of each `%name%`, for the `expand` modifier.',
    {},
  ),
})

export type SigmaConfig = v.InferOutput<typeof schema>

export const ruleSetOptionsOf = (conf: SigmaConfig, expressions: Expressions): RuleSetOptions => ({
  placeholders: conf.placeholders,
  logSources: conf.logSources.map((source, index) => ({
    ...source,
    matches: at(['logSources', index, 'filter'], () => expressions.filter(source.filter)),
  })),
})

/** All uses of a pipeline share its rules. */
const loaded = new WeakMap<SigmaConfig, LiveRules>()

function rulesFor(conf: SigmaConfig, context: FlowContext, noCorrelations?: string): LiveRules {
  const { host, place, expressions } = context
  const known = loaded.get(conf)
  if (known?.host === host) return known
  const options = { ...ruleSetOptionsOf(conf, expressions), noCorrelations }
  const rules = at(['rules'], () => new LiveRules(conf.rules, host, place, options))
  loaded.set(conf, rules)
  return rules
}

export const sigma = flowFunction({
  schema,
  passesEachEvent: true,
  flow(conf, context) {
    const { host, place, next } = context
    const counterFor = remember((level) => host.metrics.counter(ALERTS, { place, level }))

    function pass(event: Event, ...alerts: Alert[]): void {
      event.setCopy(MATCHED, true)
      if (alerts.length > 0) mark(event, alerts)
      next(event)
    }

    function mark(event: Event, alerts: Alert[]): void {
      for (const { level } of alerts) counterFor(level ?? '').value++
      const earlier = event.fieldSlots?.get('sigma')
      const isOther = (each: unknown) => isRecord(each) && !alerts.some(({ id }) => id === each.id)
      event.setCopy(
        'sigma',
        Array.isArray(earlier) ? [...earlier.filter(isOther), ...alerts] : alerts,
      )
    }

    const open = () => openCorrelations(context, () => rules.refreshed(), pass)
    let correlate: ((hit: Hit) => void) | undefined
    let noCorrelations: string | undefined
    try {
      // Where files can change, a correlation may come later, when no lane can be added.
      if (host.fileVersion) correlate = open()
    } catch (error) {
      noCorrelations = messageOf(error)
    }
    const rules: LiveRules = rulesFor(conf, context, noCorrelations)
    if (rules.current.correlations.length > 0) correlate ??= open()

    return (event) => {
      const matches = rules.refreshed().match(event)
      if (matches.length === 0) return next(event)
      const hits = hitsOf(event, matches, host.clock)
      const alerts = new Set(matches.flatMap(({ rule }) => (rule.isSilent ? [] : rule.alert)))
      pass(event, ...alerts)
      for (const hit of hits) correlate?.(hit)
    }
  },
})
