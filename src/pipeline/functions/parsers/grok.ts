import * as v from 'valibot'
import { at } from '../../../core/schema/config-error.ts'
import { option, section } from '../../../core/schema/section.ts'
import { compileGrok, type GrokCapture } from '../../../formats/grok/index.ts'
import { ALL_NAMED, columnReader, type Read, type Take } from '../support/extracted.ts'
import { numberIn } from '../support/numbers.ts'

export const grokEntries = {
  pattern: option(v.string(), 'A grok pattern, whose `%{PATTERN:field}` captures become fields.'),
  patternList: option(
    v.array(section({ pattern: option(v.string(), 'A grok pattern.') })),
    'More grok patterns. Each one that matches sets its fields.',
    [],
  ),
  customPatterns: option(v.record(v.string(), v.string()), 'Your own patterns, by name.', {}),
}
type GrokConf = v.InferOutput<v.ObjectSchema<typeof grokEntries, undefined>>

function typed(text: string, type: GrokCapture['type']): unknown {
  if (type === 'boolean') return /^(?:true|false)$/i.test(text) ? text.length === 4 : text
  const number = numberIn(text) ?? text
  return type === 'integer' && typeof number === 'number' ? Math.trunc(number) : number
}

/** Runs every pattern of the conf over a text, and hands over each capture. */
export function compileGrokReader(conf: GrokConf, take: Take): Read {
  const patterns = [conf, ...conf.patternList].flatMap(({ pattern }, position) => {
    const path = position === 0 ? ['pattern'] : ['patternList', position - 1, 'pattern']
    if (!pattern) return []
    const { regex, captures } = at(path, () => compileGrok(pattern, conf.customPatterns))
    const columns = captures.map(({ name, index, type }) => ({
      name,
      index,
      convert: type && ((text: string) => typed(text, type)),
    }))
    return { regex, fieldsOf: columnReader(columns) }
  })
  if (patterns.length === 0) throw new Error('The key "pattern" is required')
  return (text, event) => {
    for (const { regex, fieldsOf } of patterns) {
      const match = regex.exec(text)
      if (match) take(event, fieldsOf(match), ALL_NAMED)
    }
  }
}
