import { at } from '../../core/schema/config-error.ts'
import type { Event, Sink } from '../../event/event.ts'
import type { Arrival } from '../../event/metadata.ts'
import type { Breaker } from '../breakers/index.ts'
import { compileAssignments, inOrder } from '../functions/support/assignments.ts'
import type { Pipelines } from '../routing/pipelines.ts'
import { expressionsAt, type Scope } from '../routing/scope.ts'
import { type SyslogConfig, SyslogParser, sampleBreaker } from '../syslog/index.ts'
import type { IntakeConfig } from './schema.ts'

/** The way in for one source's events. */
export interface Intake {
  breakerFor(arrival: Arrival): Pick<Breaker, keyof Breaker>
  /** Of a syslog source, which has it in place of rulesets. */
  syslog?: SyslogParser
  /** The time in an event's text, in epoch seconds. */
  timeIn(event: Event): number | undefined
  /** Whether the source names rulesets of its own. */
  hasRulesets: boolean
  take: Sink
  /** The first part of `take`, for a preview: adds the token's and the source's fields. */
  addingFields(next: Sink): Sink
}

const isSyslog = (source: IntakeConfig): source is IntakeConfig & SyslogConfig =>
  source.type === 'syslog'

export function compileIntake(
  source: IntakeConfig,
  scope: Scope,
  { pipelines, next }: { pipelines: Pipelines; next: Sink },
): Intake {
  const place = `source:${source.id}`
  const context = { host: scope.host, place, expressions: expressionsAt(scope, place) }
  const adding = (fields: IntakeConfig['metadata'], owner: string, rest: Sink): Sink => {
    if (fields.length === 0) return rest
    const assign = inOrder(at(['metadata'], () => compileAssignments(fields, context)))
    const next = scope.tap({ kind: 'function', place: `${owner}/metadata` }, rest)
    return (event) => {
      assign(event)
      next(event)
    }
  }
  const addingFields = (rest: Sink): Sink => {
    const take = adding(source.metadata, place, rest)
    const byToken = new Map<string | undefined, Sink>()
    source.authTokens.forEach(({ id, metadata }, index) => {
      if (metadata.length > 0)
        byToken.set(
          id,
          at(['authTokens', index], () => adding(metadata, `token:${id}`, take)),
        )
    })
    return byToken.size === 0 ? take : (event) => (byToken.get(event.origin.tokenId) ?? take)(event)
  }

  const pipeline = at(['pipeline'], () => pipelines.compile(source.pipeline, { by: place, next }))
  const take = addingFields(pipeline)
  const count = scope.meter({})
  const syslog = isSyslog(source) ? new SyslogParser(source, scope.host, scope.timezone) : undefined
  return at(['breakerRulesets'], () => ({
    syslog,
    breakerFor: syslog
      ? (arrival) => sampleBreaker(syslog, arrival)
      : scope.rulesets.select(source.breakerRulesets, source.detectJson),
    hasRulesets: source.breakerRulesets.length > 0,
    timeIn: scope.rulesets.timerFor(source.breakerRulesets),
    take(event: Event) {
      count(event)
      take(event)
    },
    addingFields,
  }))
}
