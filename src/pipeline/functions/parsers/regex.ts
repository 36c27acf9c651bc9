import * as v from 'valibot'
import { remember } from '../../../core/remember.ts'
import { expression, positiveInteger } from '../../../core/schema/common.ts'
import { at } from '../../../core/schema/config-error.ts'
import { option } from '../../../core/schema/section.ts'
import { textOf } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import {
  execAfter,
  type NamedGroup,
  Regex,
  regexOf,
  withoutNames,
} from '../../../formats/regex/index.ts'
import { Slots } from '../../../formats/slots/slots.ts'
import type { FunctionContext } from '../function-type.ts'
import {
  ALL_NAMED,
  columnReader,
  combineOf,
  joined,
  NONE_NAMED,
  type Read,
  type Take,
} from '../support/extracted.ts'
import { missCounter } from '../support/misses.ts'
import { names, regexList } from '../support/schemas.ts'

export const regexEntries = {
  regex: option(v.string(), 'A regex, as `/source/flags`, whose named groups become fields.'),
  regexList,
  groupNames: names('Field names for the capture groups of `regex`, in order.'),
  iterations: option(positiveInteger, 'The most matches of a regex with the `g` flag.', 100),
  overwrite: option(
    v.boolean(),
    'Replaces an existing field, which otherwise becomes a list.',
    false,
  ),
  fieldNameExpression: option(
    expression,
    'Gives a field name from the `name` in a `_NAME_x` group.',
  ),
}
export type RegexConf = v.InferOutput<v.ObjectSchema<typeof regexEntries, undefined>>

interface Extraction {
  regex: RegExp
  groups: NamedGroup[]
  /** Where the `_NAME_x` and `_VALUE_x` groups are. */
  pairs: { name: number; value: number }[]
}

const PAIR_NAME = /^_(?:NAME|KEY)_/
const PAIR_VALUE = /^_(?:VALUE|VAL)_/

/** Compiles the `regex` and `regexList` of a conf, each by `compile`. */
export function eachRegex<Result>(
  conf: Pick<RegexConf, 'regex' | 'regexList'>,
  compile: (regex: RegExp, isFirst: boolean) => Result,
): Result[] {
  const results = [conf, ...conf.regexList].flatMap(({ regex }, position) => {
    const path = position === 0 ? ['regex'] : ['regexList', position - 1, 'regex']
    return regex ? [at(path, () => compile(regexOf(regex), position === 0))] : []
  })
  if (results.length === 0) throw new Error('The key "regex" is required')
  return results
}

function extractionOf(written: RegExp, groupNames: string[]): Extraction {
  const { regex, groups } = withoutNames(written)
  const pairs = groups
    .filter((group) => PAIR_NAME.test(group.name))
    .map((key) => {
      const suffix = key.name.replace(PAIR_NAME, '')
      const value = groups.find(
        ({ name }) => PAIR_VALUE.test(name) && name.replace(PAIR_VALUE, '') === suffix,
      )
      if (!value) throw new Error(`The group ${key.name} needs a group _VALUE_${suffix}`)
      return { name: key.index, value: value.index }
    })
  const needsFlag = pairs.length > 0 && !regex.global
  return {
    regex: needsFlag ? new Regex(regex, `${regex.flags}g`) : regex,
    groups: [
      ...groups.filter(({ name }) => !PAIR_NAME.test(name) && !PAIR_VALUE.test(name)),
      ...groupNames.flatMap((name, position) => (name ? { name, index: position + 1 } : [])),
    ],
    pairs,
  }
}

const cleanName = remember((name) => name.replace(/\W+/g, '').replace(/^[\d_]+/, ''))

/** Joins the captures of one name, without the copy of the list that `joined` makes each time. */
function append(gathered: Slots, name: string, capture: unknown): void {
  const earlier = gathered.get(name)
  if (Array.isArray(earlier)) earlier.push(capture)
  else gathered.put(name, joined(earlier, capture))
}

/** Runs every regex of the conf over a text, and hands over each capture that `prune` leaves. */
export function compileRegexReader(
  conf: RegexConf & { override: boolean },
  context: FunctionContext,
  take: Take,
  prune?: (event: Event, found: Slots) => void,
): Read {
  const combine = combineOf(conf)
  const extractions = eachRegex(conf, (regex, isFirst) => {
    const extraction = extractionOf(regex, isFirst ? conf.groupNames : [])
    return { ...extraction, fieldsOf: columnReader(extraction.groups) }
  })
  const cut = missCounter(context, 'more matches than iterations')
  const source = conf.fieldNameExpression?.trim()
  const nameOf: (event: Event, name: string) => unknown = source
    ? at(['fieldNameExpression'], () => context.expressions.value(source, { locals: ['name'] }))
    : (_event, name) => cleanName(name)

  return (text, event) => {
    for (const { regex, groups, fieldsOf, pairs } of extractions) {
      regex.lastIndex = 0
      let left = conf.iterations
      let later: Slots | undefined
      let paired: Slots | undefined
      for (let match = regex.exec(text); match; match = execAfter(regex, match)) {
        if (left-- === 0) {
          cut.value++
          break
        }
        const found = groups.length > 0 ? fieldsOf(match) : undefined
        if (found) prune?.(event, found)
        if (found && combine === joined && left < conf.iterations - 1) {
          later ??= new Slots()
          for (const name of found.names()) append(later, name, found.get(name))
        } else if (found) take(event, found, ALL_NAMED)
        for (const pair of pairs) {
          if (match[pair.name] === undefined || match[pair.value] === undefined) continue
          const name = textOf(nameOf(event, match[pair.name]) ?? '')
          paired ??= new Slots()
          if (name && combine === joined) append(paired, name, match[pair.value])
          else if (name) paired.put(name, combine(paired.get(name), match[pair.value]))
        }
      }
      if (later) take(event, later, ALL_NAMED)
      if (!paired) continue
      prune?.(event, paired)
      take(event, paired, NONE_NAMED)
    }
  }
}
