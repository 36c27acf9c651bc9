import { option, section } from '../../core/schema/section.ts'
import { type Fields, isRecord, stringifyJson, textOf, tryParseJson } from '../../core/values.ts'
import { parsePath, valueAt, withValueAt } from '../../event/field-path.ts'
import { flowFunction } from './function-type.ts'
import { documentReader, rewriteDocument } from './parsers/documents.ts'
import { mergedBeside } from './support/collisions.ts'
import { isHollow } from './support/hollow.ts'
import { missCounter } from './support/misses.ts'
import { text } from './support/schemas.ts'

export const jsonUnroll = flowFunction({
  schema: section({
    path: option(text, 'The dotted path of the array in `_raw`. Blank if `_raw` is the array.', ''),
    name: option(text, 'The key that holds the element. Without it, its keys are merged in.', ''),
  }),
  flow(conf, context) {
    const keys = conf.path.trim() ? parsePath(conf.path) : []
    const name = conf.name.trim()
    const noArray = missCounter(context, 'no JSON array')
    const documentIn = documentReader('exactJson', context)
    return (event) => {
      const document = documentIn(event.raw, event)
      const elements = valueAt(document, keys)
      if (!Array.isArray(elements)) {
        noArray.value++
        return context.next(event)
      }
      if (elements.length === 0) {
        const mayBeCut = tryParseJson(textOf(event.raw)) === undefined
        const isEmpty = !mayBeCut && (context.compat || isHollow(document))
        return isEmpty ? context.drop(event) : context.next(event)
      }
      const rest: Fields = { ...(withValueAt(document, keys, undefined) as Fields | undefined) }
      // Taken out once here, so that no copy has the whole array to compare or send.
      rewriteDocument(event, stringifyJson(rest))
      context.forEach(elements, (element) => {
        const own = !name && isRecord(element) ? element : { [name || 'value']: element }
        const copy = event.clone()
        rewriteDocument(
          copy,
          stringifyJson(context.compat ? { ...rest, ...own } : mergedBeside(rest, own)),
        )
        context.next(copy)
      })
    }
  },
})
