import * as v from 'valibot'
import { expression } from '../../../core/schema/common.ts'
import { at } from '../../../core/schema/config-error.ts'
import { option, section } from '../../../core/schema/section.ts'
import type { Event } from '../../../event/event.ts'
import { fieldAt } from '../../../event/field-path.ts'
import { isMetadata } from '../../../event/names.ts'
import type { Evaluate } from '../../../expressions/index.ts'
import type { FunctionContext } from '../function-type.ts'
import { missCounter } from './misses.ts'
import { override, rowDisabled, text } from './schemas.ts'

export const assignmentSchema = section({
  name: option(text, 'The field to set. Without one, the value is only evaluated.', ''),
  value: option(expression, 'An expression. `undefined` clears the field.', ''),
  disabled: rowDisabled,
  override,
  skipMissing: option(v.boolean(), 'Leaves the field if the value is missing, null or NaN.', false),
})
type Assignment = v.InferOutput<typeof assignmentSchema>

type Context = Pick<FunctionContext, 'expressions' | 'host' | 'place'>

export type Edit = (event: Event) => void

/** One edit that makes all of these, in order. */
export function inOrder(edits: readonly Edit[]): Edit {
  if (edits.length === 1) return edits[0]
  return (event) => {
    for (const edit of edits) edit(event)
  }
}

export function compileAssignments(rows: readonly Assignment[], context: Context): Edit[] {
  return rows.flatMap((row, index) =>
    row.disabled ? [] : at([index, 'value'], () => compileAssignment(row, context)),
  )
}

const BARE_NAME = /^(?!undefined$)[A-Za-z]\w*$/

/** `"value": "netfw"` reads a field, and so clears the index that it was meant to set. */
function countingUnquoted(
  source: string,
  { name, skipMissing }: Assignment,
  context: Context,
): Evaluate {
  const evaluate = context.expressions.value(source)
  if (skipMissing || !isMetadata(name) || !BARE_NAME.test(source)) return evaluate
  const misses = missCounter(context, `no field ${source} to set ${name} from; text needs quotes`)
  return (event) => {
    const value = evaluate(event)
    if (value === undefined) misses.value++
    return value
  }
}

function compileAssignment(row: Assignment, context: Context): Edit {
  const source = row.value.trim() || 'undefined'
  // As a filter, its result isn't copied. For `Object.assign(__e, ...)` that is the whole event.
  if (!row.name.trim()) return context.expressions.filter(source)
  const evaluate = countingUnquoted(source, row, context)
  const field = fieldAt(row.name)
  if (row.override && !row.skipMissing) return (event) => field.set(event, evaluate(event))
  return (event) => {
    if (!row.override && field.get(event) != null) return
    const value = evaluate(event)
    if (!row.skipMissing || !(value == null || Number.isNaN(value))) field.set(event, value)
  }
}
