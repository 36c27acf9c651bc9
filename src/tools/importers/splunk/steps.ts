import { parseConfig } from '../../../core/schema/section.ts'
import type { FlowContext, FunctionContext } from '../../../pipeline/functions/function-type.ts'
import { functionType } from '../../../pipeline/functions/index.ts'
import type { AddOn } from './add-on.ts'
import type { Tables } from './lookups.ts'
import type { Report } from './report.ts'
import { allOf, type Spec } from './stanzas.ts'

/** A function of a pipeline, as the config holds it. */
export interface Step {
  id: string
  description?: string
  filter?: string
  final?: boolean
  conf?: object
}

export interface Pipeline {
  id: string
  conf: { description?: string; functions: Step[] }
}

/** What every part of the conversion works with. */
export interface Conversion {
  addOn: AddOn
  specs: Spec[]
  tables: Tables
  report: Report
  /** For trying a function out. */
  context: FunctionContext
}

/** A step of a Splunk function. Throws what `check` would, so that only its setting is left out. */
export function splunkStep(id: `splunk_${string}`, conf: object, { context }: Conversion): Step {
  const type = functionType(id)
  const parsed = parseConfig(type.schema, JSON.parse(JSON.stringify(conf)))
  // Nothing flows in a trial, so the rest of a flow's context is not needed.
  if ('flow' in type) type.flow(parsed, context as FlowContext)
  else type.edit(parsed, context)
  return { id, conf }
}

export const evalStep = (fields: Record<string, string>): Step => ({
  id: 'eval',
  conf: { add: Object.entries(fields).map(([name, value]) => ({ name, value })) },
})

export const chainStep = (processor: string): Step => ({ id: 'chain', conf: { processor } })

/** The step for only some events, with its keys in reading order. */
export const labelled = (step: Step, description?: string, filter?: string): Step => ({
  id: step.id,
  description: step.description ?? description,
  filter: allOf(filter, step.filter),
  final: step.final,
  conf: step.conf,
})
