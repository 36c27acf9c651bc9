import { isNested, stringifyJson, textOf, tryParseJson } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { rowFilter } from '../../../formats/csv/index.ts'
import { editedJson } from '../../../formats/json/exact.ts'
import { mendText } from '../../../formats/json/mend.ts'
import { pairFilter } from '../../../formats/key-value/index.ts'
import { Cut } from '../../breakers/cut.ts'
import type { FunctionContext } from '../function-type.ts'
import { oversizedJsonCheck } from '../support/oversized.ts'
import { flawCounter } from './documents.ts'
import { compileFieldFilter } from './field-filter.ts'
import { columnsOf, type SerdeConf } from './serde-schema.ts'
import { dialectOf, isRowType, pairSyntaxOf } from './syntax.ts'

/** Gives the text without the fields that are filtered out, or undefined if it isn't of the type. */
type Reserialize = (value: unknown, event: Event) => string | undefined

export function compileReserialize(conf: SerdeConf, context: FunctionContext): Reserialize {
  const { type } = conf
  const filter = compileFieldFilter(conf, context.expressions)

  if (type === 'json') {
    const rewrite = (value: unknown, event: Event) => {
      const parsed = typeof value === 'string' ? tryParseJson(value) : value
      if (!isNested(parsed)) return undefined
      const kept = filter ? filter.prune(event, parsed) : parsed
      return typeof value === 'string' ? editedJson(value, parsed, kept) : stringifyJson(kept)
    }
    const flawed = flawCounter(context)
    const checkOversized = oversizedJsonCheck(
      filter && conf.remove.length === 0 ? ['*'] : conf.remove,
    )
    return (value, event) => {
      const text = rewrite(value, event)
      if (text !== undefined) return text
      if (Cut.of(event)) return void checkOversized(event)
      // A flaw must not save a field from being removed.
      const mended = mendText(textOf(value).trimStart())
      if (mended) flawed.value++
      return rewrite(mended, event)
    }
  }

  if (type !== 'kvp' && !isRowType(type)) throw new Error(`The type ${type} can only extract`)
  const rewrite =
    type === 'kvp'
      ? pairFilter(pairSyntaxOf(conf))
      : rowFilter(dialectOf(type, conf), columnsOf(conf))
  return (value, event) =>
    rewrite(textOf(value), (name, cell, index) => filter?.keeps(event, name, cell, index) !== false)
}
