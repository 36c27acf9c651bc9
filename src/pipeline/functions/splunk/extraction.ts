import * as v from 'valibot'
import { option } from '../../../core/schema/section.ts'
import type { Event } from '../../../event/event.ts'
import { listOf, textOf } from '../../../expressions/splunk/values.ts'
import type { OnField } from '../../../formats/splunk/json.ts'
import { addField, Multivalues, readKey } from './fields.ts'

/** The keys that `splunk_extract` and `splunk_delims` share. */
export const extractionOptions = {
  sourceKey: option(v.string(), 'SOURCE_KEY: the field or key to read.', '_raw'),
  mvAdd: option(v.boolean(), 'MV_ADD: add to a field that exists, instead of leaving it.', false),
  cleanKeys: option(v.boolean(), 'CLEAN_KEYS: keep names to letters, digits and `_`.', true),
  keepEmptyVals: option(v.boolean(), 'KEEP_EMPTY_VALS: let a field be empty text.', false),
}

interface Options {
  sourceKey: string
  mvAdd: boolean
  keepEmptyVals: boolean
}

/** Makes an edit that adds the fields which `find` reports in each value of the source. */
export function compileExtraction(
  { sourceKey, mvAdd, keepEmptyVals }: Options,
  find: (text: string, onField: OnField) => void,
): (event: Event) => void {
  const read = readKey(sourceKey)
  let current: Event
  let gathered: Multivalues | undefined

  const onField: OnField = (name, value) => {
    if (!name || (!value && !keepEmptyVals)) return
    if (mvAdd) {
      gathered ??= new Multivalues()
      gathered.add(name, value)
    } else addField(current, name, value)
  }

  return (event) => {
    current = event
    // Made at the first value, as most extractions find none.
    gathered = undefined as Multivalues | undefined
    const source = read(event)
    if (typeof source === 'string') find(source, onField)
    else if (source !== undefined) for (const value of listOf(source)) find(textOf(value), onField)
    if (gathered) for (const [name, value] of gathered) addField(event, name, value, true)
  }
}
