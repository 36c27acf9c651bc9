import { expression } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import type { Event } from '../../event/event.ts'
import { fieldAt, parsePath } from '../../event/field-path.ts'
import { isReserved } from '../../event/names.ts'
import { namesOf, parseExpression } from '../../expressions/syntax.ts'
import { flowFunction } from './function-type.ts'
import { isHollow } from './support/hollow.ts'
import { text } from './support/schemas.ts'
import { exactAt, respell } from './support/spelling.ts'

const PLAIN_PATH = /^[A-Za-z][\w.]*$/

/** Any other list is one that the pipeline chose, so an empty one means that nothing is wanted. */
function isOwnField(source: string): boolean {
  const [first, second] = namesOf(parseExpression(source.trim() || 'undefined'))
  const name = first === '__e' ? second : first
  return first !== 'C' && name !== undefined && !name.startsWith('__')
}

/** Whether its text, its JSON or its fields say anything. */
function hasContent(event: Event): boolean {
  const { body, fieldSlots } = event
  if (!body && event.raw != null && event.raw !== '' && !isHollow(event.raw)) return true
  return [body, fieldSlots].some((slots) =>
    slots?.names().some((name) => !isHollow(slots.get(name))),
  )
}

export const unroll = flowFunction({
  schema: section({
    srcExpr: option(expression, 'An expression that gives the array.', '_raw'),
    dstField: option(text, 'The field that holds the element in each copy.', '_raw'),
  }),
  flow(conf, { expressions, next, drop, forEach, compat }) {
    const arrayOf = at(['srcExpr'], () => expressions.value(conf.srcExpr))
    const destination = fieldAt(conf.dstField || '_raw')
    const mayPass = !compat && isOwnField(conf.srcExpr)
    const path = !compat && PLAIN_PATH.test(conf.srcExpr) ? parsePath(conf.srcExpr) : undefined
    const isPart = isReserved(destination.keys[0])
    return (event) => {
      const elements = arrayOf(event)
      if (!Array.isArray(elements)) return next(event)
      if (elements.length === 0) return mayPass && hasContent(event) ? next(event) : drop(event)
      const exact = path && (exactAt(event, path, elements) as unknown[] | undefined)
      // Emptied once here, so that no copy has the whole array to replace.
      destination.set(event, '')
      forEach(elements, (element, index) => {
        const copy = event.clone()
        destination.set(copy, exact && isPart ? exact[index] : element)
        if (exact && !isPart) respell(copy, destination.keys, exact[index])
        next(copy)
      })
    }
  },
})
