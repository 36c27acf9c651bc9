import { EVENTS_DROPPED, type Metric } from '../../core/metrics.ts'
import { at } from '../../core/schema/config-error.ts'
import type { Event, Sink } from '../../event/event.ts'
import {
  type EditType,
  type FlowContext,
  type FunctionContext,
  UnsafeToSend,
} from '../functions/function-type.ts'
import { functionType } from '../functions/index.ts'
import type { FunctionConfig } from './schema.ts'
import { failureReporter, kindOfError, rescued, rethrow, type Scope } from './scope.ts'

const FUNCTION_EVENTS: Metric = {
  name: 'function_events_total',
  help: 'Events that a function ran on',
}

export interface FunctionSetting {
  place: string
  instance: string
  /** In a conditional pipeline, a function that fails is undone. */
  conditional: boolean
  /** Takes the events that the function ran on. */
  next: Sink
  /** Takes the events that its filter passed over. */
  skip: Sink
  chain: FlowContext['chain']
}

/** One function of a pipeline, with its filter and what happens when it fails. */
export function compileFunction(
  config: FunctionConfig,
  scope: Scope,
  setting: FunctionSetting,
): Sink {
  const { place, conditional, skip } = setting
  const next = scope.tap({ kind: 'function', place }, setting.next)
  const type = functionType(config.id)
  if (conditional && !('edit' in type || type.passesEachEvent)) {
    throw new Error(
      `A pipeline with a condition may hold only one-in, one-out functions, and "${config.id}" is not one`,
    )
  }
  const guard = 'edit' in type ? type.failsClosed : undefined
  const failsClosed = guard === true || guard?.(config.conf)
  const report = failureReporter(scope, place)
  const expressions = scope.expressions.reportingTo(conditional || failsClosed ? rethrow : report, {
    isStrict: guard === true,
  })
  const context: FunctionContext = { ...scope, expressions, place }
  const matches = at(['filter'], () => expressions.filter(config.filter))
  const seen = scope.host.metrics.counter(FUNCTION_EVENTS, { place })

  if ('flow' in type) {
    const dropped = scope.host.metrics.counter(EVENTS_DROPPED, { place, reason: config.id })
    const drop = scope.tap({ kind: 'dropped', place }, () => void dropped.value++)
    const step = { instance: setting.instance, definition: [config.filter, config.conf] }
    const throughQueue = (read: Sink, options?: { isCentral: boolean }) =>
      scope.throughLane({ ...step, ...options }, rescued(read, report))
    const flow = at(['conf'], () =>
      type.flow(config.conf, { ...scope, ...context, ...setting, next, drop, throughQueue }),
    )
    return (event) => {
      if (!matches(event)) return skip(event)
      seen.value++
      try {
        flow(event)
      } catch (error) {
        // Later steps catch their own errors, so this one is the function's.
        report(error)
        next(event)
      }
    }
  }

  const edit = at(['conf'], () => (type as EditType).edit(config.conf, context))
  const reason = type.holdsBack?.(config.conf)
  const onward: Sink = reason ? (event) => scope.deadLetter(event, place, reason) : next
  return (event) => {
    let edited: Event | undefined
    try {
      if (matches(event)) {
        seen.value++
        edited = conditional ? event.clone() : event
        edit(edited)
      }
    } catch (error) {
      report(error)
      if (error instanceof UnsafeToSend) return scope.deadLetter(event, place, error.message)
      if (failsClosed)
        return scope.deadLetter(event, place, `${config.id} failed with ${kindOfError(error)}`)
      if (conditional) return skip(event)
    }
    if (edited) onward(edited)
    else skip(event)
  }
}
