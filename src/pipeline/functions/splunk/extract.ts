import * as v from 'valibot'
import { positiveInteger } from '../../../core/schema/common.ts'
import { described, option, section } from '../../../core/schema/section.ts'
import { cleanKey } from '../../../formats/key-value/splunk.ts'
import { fill, parseFormat, type Template } from '../../../formats/regex/dialects/template.ts'
import {
  indexOfGroup,
  type Translation,
  translatePcre,
} from '../../../formats/regex/dialects/translate.ts'
import { execAfter, execFirst } from '../../../formats/regex/index.ts'
import { editFunction } from '../function-type.ts'
import { compileExtraction, extractionOptions } from './extraction.ts'

type Pair = { name: Template; value: Template }

const FORMAT_PAIR = /(?:"([^"]*)"|([^\s"]+?))::(?:"((?:\\.|[^"\\])*)"|(\S*))/g

export const splunkExtract = editFunction({
  schema: section({
    regex: described(v.string(), 'A PCRE pattern. Its named groups become fields.'),
    format: option(v.string(), 'FORMAT: `name::value` pairs, in which `$1` is a group.', ''),
    repeatMatch: option(
      v.boolean(),
      'Use every match. By default, with `mvAdd` or where the text supplies the names.',
    ),
    lookahead: option(
      positiveInteger,
      'LOOKAHEAD: how many characters to search. By default, all.',
    ),
    defaultValue: option(v.string(), 'DEFAULT_VALUE: `name::value` pairs for a miss.', ''),
    ...extractionOptions,
  }),
  edit(conf) {
    const translation = translatePcre(conf.regex, 'g')
    const pairs = [...pairsOfFormat(conf.format, translation), ...pairsOfGroups(translation)]
    if (pairs.length === 0) throw new Error('Neither a named group nor a FORMAT names a field')
    const clean = conf.cleanKeys ? cleanKey : (name: string) => name
    const outputs = pairs.map(({ name, value }) => ({
      name,
      value,
      fixedName: name.every((piece) => typeof piece === 'string') && clean(name.join('')),
    }))
    const repeats = conf.repeatMatch ?? (conf.mvAdd || outputs.some(({ fixedName }) => !fixedName))
    const { regex } = translation
    const defaults = pairsOfFormat(conf.defaultValue, translation)

    return compileExtraction(conf, (whole, onField) => {
      const text = whole.slice(0, conf.lookahead)
      const first = execFirst(regex, text)
      if (!first) for (const { name, value } of defaults) onField(fill(name, []), fill(value, []))
      for (let match = first; match; match = execAfter(regex, match)) {
        for (const { name, value, fixedName } of outputs) {
          const isUnset = value.length === 1 && match[value[0] as number] === undefined
          if (isUnset && typeof value[0] === 'number') continue
          onField(fixedName || clean(fill(name, match)), fill(value, match).trim())
        }
        if (!repeats) break
      }
    })
  },
})

function pairsOfFormat(format: string, translation: Translation): Pair[] {
  return [...format.matchAll(FORMAT_PAIR)].map(([, quotedName, name, quotedValue, value]) => ({
    name: parseFormat(quotedName ?? name, translation),
    value: parseFormat(quotedValue?.replace(/\\(["\\])/g, '$1') ?? value, translation),
  }))
}

/** A named group is a field; `_KEY_x` and `_VAL_x` are a name and its value. */
function pairsOfGroups({ groups }: Translation): Pair[] {
  const templateOf = (name: string) =>
    groups.filter((group) => group.name === name).map(indexOfGroup)
  return groups.flatMap((group): Pair[] => {
    const { name } = group
    if (!name || name.startsWith('_VAL_')) return []
    if (!name.startsWith('_KEY_')) return [{ name: [name], value: [indexOfGroup(group)] }]
    return [{ name: [indexOfGroup(group)], value: templateOf(name.replace('_KEY_', '_VAL_')) }]
  })
}
