import { booleanOf, type Setting, wordsOf } from './conf.ts'
import type { Applied, Layers } from './layers.ts'
import { lookupConfs, withTableIds } from './lookups.ts'
import { expandModular } from './modular.ts'
import { multikvConf } from './multikv.ts'
import { pipelinesOf } from './phase.ts'
import { allOf, describe } from './stanzas.ts'
import { type Conversion, labelled, type Pipeline, type Step, splunkStep } from './steps.ts'
import { stepsOfList, type Transform } from './transform.ts'

export const SEARCH_TIME = 'search-time'
export const SEARCH_TIME_KEYS =
  /^(?:EXTRACT|REPORT|FIELDALIAS|EVAL-|(?i:LOOKUP)|(?:KV_MODE|AUTO_KV_JSON|KV_TRIM_SPACES)$)/

export function searchTimePipelines(conversion: Conversion): Pipeline[] {
  const { specs, report, addOn, tables } = conversion

  function stepsOf(layers: Layers): Step[] {
    return [
      ...layers.convert(/^EXTRACT/, report, (setting) => [inlineStep(setting, conversion)]),
      ...layers.convert(/^REPORT/, report, (list) =>
        stepsOfList(list, conversion, (each) => [reportStep(each, conversion)]),
      ),
      ...keyValueSteps(layers, conversion),
      ...aliasSteps(layers.find(/^FIELDALIAS/), conversion),
      ...calculationSteps(layers.find(/^EVAL-/), conversion),
      ...layers.convert(/^LOOKUP[-_]?/i, report, (setting) =>
        lookupConfs(setting, addOn, tables).map((conf) =>
          splunkStep('splunk_lookup', conf, conversion),
        ),
      ),
    ]
  }

  // Events of a renamed sourcetype never get here under that name.
  const reachable = specs.filter((spec) => spec.pattern || !renames(spec.settings.get('rename')))
  return pipelinesOf({ id: SEARCH_TIME, keys: SEARCH_TIME_KEYS, stepsOf }, reachable)

  function renames(rename: Setting | undefined): boolean {
    const isTarget = specs.some((spec) => spec.settings.get('rename')?.value === rename?.stanza)
    return Boolean(rename?.value) && !isTarget
  }
}

function inlineStep({ value }: Setting, conversion: Conversion): Step {
  const [, pattern = value, sourceKey] = /^(.*\S)\s+in\s+([\w.]+)$/s.exec(value) ?? []
  const regex = `(?ms)${expandModular(pattern, conversion.addOn.transforms)}`
  return splunkStep('splunk_extract', { regex, sourceKey }, conversion)
}

function reportStep(transform: Transform, conversion: Conversion): Step {
  const shared = {
    sourceKey: transform.text('SOURCE_KEY'),
    mvAdd: transform.flag('MV_ADD'),
    cleanKeys: transform.flag('CLEAN_KEYS'),
    keepEmptyVals: transform.flag('KEEP_EMPTY_VALS'),
  }
  const delims = transform.text('DELIMS')
  if (!delims) {
    const conf = { regex: transform.regex, format: transform.fieldFormat, ...shared }
    return splunkStep('splunk_extract', conf, conversion)
  }
  const [delimiters, keyDelimiters] = delims.includes('"')
    ? wordsOf(delims)
    : wordsOf(`"${delims}"`)
  const names = transform.text('FIELDS')
  const fields = names === undefined ? undefined : wordsOf(names)
  return splunkStep('splunk_delims', { delimiters, keyDelimiters, fields, ...shared }, conversion)
}

/** Splunk's default, KV_MODE auto, holds for the events that the add-on has a stanza for. */
function keyValueSteps(layers: Layers, conversion: Conversion): Step[] {
  const choicesOf = (key: string, amongOwn = false): Partial<Applied>[] => {
    const filter = layers.whereUnset(key, amongOwn)
    return [...layers.find(new RegExp(`^${key}$`)), ...(filter === false ? [] : [{ filter }])]
  }
  const { report, addOn } = conversion
  return choicesOf('KV_MODE', true).flatMap(({ setting, filter }) => {
    const mode = setting?.value.toLowerCase() ?? 'auto'
    const description = setting ? describe(setting) : 'KV_MODE is auto by default'
    if (mode === 'none') return []
    if (!mode.startsWith('auto')) {
      const step = report.attempt(setting, () => {
        const [isTable, name] = /^multi(?:[_:](.+))?$/.exec(mode) ?? []
        if (isTable)
          return splunkStep(
            'splunk_multikv',
            name ? multikvConf(name, addOn.multikv) : {},
            conversion,
          )
        if (mode !== 'json' && mode !== 'xml') throw new Error(`The mode ${mode} is not supported`)
        return splunkStep('splunk_kv', { mode }, conversion)
      })
      return step ? labelled(step, description, filter) : []
    }
    return choicesOf('AUTO_KV_JSON').flatMap((json) =>
      choicesOf('KV_TRIM_SPACES').map((trim) => {
        const conf = {
          mode: mode === 'auto_escaped' ? mode : 'auto',
          autoJson: report.attempt(json.setting, booleanOf),
          trimSpaces: report.attempt(trim.setting, booleanOf),
        }
        return labelled(
          { id: 'splunk_kv', conf },
          description,
          allOf(filter, json.filter, trim.filter),
        )
      }),
    )
  })
}

/** In Splunk this changes what a search shows. Here it would change where the event is stored. */
function refuseIndex(name: string): string {
  if (name === 'index') throw new Error('A search-time rule may not move an event to another index')
  return name
}

function aliasesOf({ value }: Setting) {
  const words = wordsOf(value)
  return Array.from({ length: Math.ceil(words.length / 3) }, (_, position) => {
    const [field, keyword, name] = words.slice(position * 3)
    if (!/^AS(?:NEW)?$/i.test(keyword) || !name)
      throw new Error('Expected `field AS name`, or ASNEW')
    return { field, as: refuseIndex(name), onlyNew: keyword.length > 2 || undefined }
  })
}

function aliasSteps(applied: Applied[], conversion: Conversion): Step[] {
  const runs: { filter?: string; aliases: object[] }[] = []
  for (const { setting, filter } of applied) {
    conversion.report.attempt(setting, () => {
      const aliases = aliasesOf(setting)
      splunkStep('splunk_alias', { aliases }, conversion)
      if (runs.length === 0 || runs[runs.length - 1].filter !== filter)
        runs.push({ filter, aliases: [] })
      runs[runs.length - 1].aliases.push(...aliases)
    })
  }
  return runs.map(({ filter, aliases }) =>
    labelled({ id: 'splunk_alias', conf: { aliases } }, 'FIELDALIAS', filter),
  )
}

function calculationSteps(applied: Applied[], conversion: Conversion): Step[] {
  const fields = applied.flatMap(
    ({ setting, filter }) =>
      conversion.report.attempt(setting, ({ key }) => {
        const value = withTableIds(setting.value, conversion.addOn)
        const name = refuseIndex(key.replace(/^EVAL-\s*(["']?)(.*)\1$/, '$2'))
        splunkStep('splunk_eval', { fields: [{ name, value }] }, conversion)
        return { name, value, filter }
      }) ?? [],
  )
  return fields.length ? [labelled({ id: 'splunk_eval', conf: { fields } }, 'EVAL')] : []
}
