import * as v from 'valibot'
import { option, section } from '../../core/schema/section.ts'
import type { Event } from '../../event/event.ts'
import { fieldAt } from '../../event/field-path.ts'
import type { Expressions } from '../../expressions/index.ts'
import { flowFunction } from './function-type.ts'
import { type Edit, inOrder } from './support/assignments.ts'
import { text } from './support/schemas.ts'

export const cloneFieldsSchema = v.record(v.string(), v.nullable(text))

export const clone = flowFunction({
  schema: section({
    clones: option(v.array(cloneFieldsSchema), 'For each copy, the fields to set on it.', []),
  }),
  flow(conf, { expressions, next, compat }) {
    const edits = conf.clones.map((fields) => compileCloneFields(fields, expressions))
    return (event) => {
      const copies = edits.map((edit, position) => {
        const copy = event.clone()
        if (compat) copy.set('__cloneCount', Number(event.get('__cloneCount')) + position + 1)
        edit(copy)
        return copy
      })
      next(event)
      for (const copy of copies) next(copy)
    }
  },
})

/** Sets a copy's fields. Each value is an expression if it gives something, and else plain text. */
export function compileCloneFields(
  fields: v.InferOutput<typeof cloneFieldsSchema>,
  expressions: Expressions,
): Edit {
  const edits = Object.entries(fields).flatMap(([name, source]): Edit | [] => {
    if (source === null) return []
    const field = fieldAt(name)
    const evaluate = compileIfValid(source, expressions)
    return (event) => {
      const value = evaluate?.(event)
      field.set(event, value == null || Number.isNaN(value) ? source : value)
    }
  })
  return inOrder(edits)
}

function compileIfValid(source: string, expressions: Expressions) {
  try {
    return expressions.reportingTo(() => {}).value(source) as (event: Event) => unknown
  } catch {
    return undefined
  }
}
