import * as v from 'valibot'
import { described, option, section } from '../../../core/schema/section.ts'
import { DIALECTS, RowReader } from '../../../formats/csv/index.ts'
import { cleanKey } from '../../../formats/key-value/splunk.ts'
import type { OnField } from '../../../formats/splunk/json.ts'
import { editFunction } from '../function-type.ts'
import { compileExtraction, extractionOptions } from './extraction.ts'

const characters = v.pipe(v.string(), v.nonEmpty('Give at least one delimiter'))

const readerFor = (marks: string) =>
  new RowReader({
    ...DIALECTS.csv,
    delimiter: marks[0],
    otherDelimiters: marks.slice(1) || undefined,
    escape: '\\',
    keepsEscapes: true,
  })

export const splunkDelims = editFunction({
  schema: section({
    delimiters: described(characters, 'DELIMS: each of these characters ends a value or a pair.'),
    keyDelimiters: option(characters, 'Each of these characters separates a name from its value.'),
    fields: option(v.array(v.string()), 'FIELDS: the names of the values, in order.'),
    ...extractionOptions,
  }),
  edit(conf) {
    const { delimiters, keyDelimiters } = conf
    const clean = conf.cleanKeys ? cleanKey : (name: string) => name
    const names = conf.fields?.map(clean) ?? []
    const cells = readerFor(delimiters)
    const keys = readerFor(delimiters + (keyDelimiters ?? ''))

    function findColumns(text: string, onField: OnField): void {
      const { width } = cells.read(text, 0, text.length, names.length)
      for (let cell = 0; cell < width && cell < names.length; cell++) {
        onField(names[cell], cells.value(cell))
      }
    }

    function findPairs(text: string, onField: OnField): void {
      for (let at = 0; at < text.length; at++) {
        at = keys.read(text, at, text.length, 1).end
        if (at === text.length || !keyDelimiters?.includes(text[at])) continue
        at = cells.read(text, at + 1, text.length, 1).end
        onField(clean(keys.value(0).trim()), cells.value(0).trim())
      }
    }

    /** With neither names nor a second set of delimiters, names and values take turns. */
    function findAlternating(text: string, onField: OnField): void {
      const words = cells.read(text).values().filter(Boolean)
      for (let at = 1; at < words.length; at += 2) onField(clean(words[at - 1]), words[at])
    }

    const find = keyDelimiters ? findPairs : conf.fields ? findColumns : findAlternating
    return compileExtraction(conf, find)
  },
})
