import { distance } from 'fastest-levenshtein'
import { messageOf } from '../../../core/log.ts'
import { remember } from '../../../core/remember.ts'
import { type Fields, isRecord, stringifyJson } from '../../../core/values.ts'
import { digest } from '../../../expressions/index.ts'
import { type Condition, joined } from '../../../expressions/query/condition.ts'
import { type CorrelationSpec, correlationOf } from './correlation.ts'
import { detectionOf } from './detection.ts'
import type { RuleFile } from './files.ts'
import type { Placeholders } from './strings.ts'

/** What an event's `sigma` field says of a rule. */
export interface Alert {
  id: string
  title: string
  level: string | null
  author: string | null
  tags: string[]
}

export interface LogSource {
  product?: string
  category?: string
  service?: string
  /** Any but Sigma's own, whose names the built-in sources have. */
  taxonomy?: string
}

interface Named {
  alert: Alert
  file: string
  /** Its id and name, by which other rules refer to it. */
  references: string[]
  /** It only feeds correlations. */
  isSilent: boolean
  feeds: Feed[]
}

export interface Rule extends Named {
  logSource: LogSource
  condition: Condition
}

export interface Correlation extends Named {
  spec: CorrelationSpec
  /** Names its state. It changes with what is counted, but not with the bounds. */
  key: string
}

/** A rule's part in a correlation. */
export interface Feed {
  correlation: Correlation
  /** Among the correlation's `rules`. */
  position: number
  /** The correlation's names for fields that this rule calls otherwise. */
  aliases: Map<string, string>
}

/** A rule that can't run. */
export interface Problem {
  file: string
  rule?: string
  reason: string
}

export interface CompileOptions {
  placeholders?: Placeholders
  /** Why correlations can't run here, if they can't. */
  noCorrelations?: string
}

const LOG_SOURCE_KEYS = ['taxonomy', 'product', 'category', 'service'] as const

const textIn = (value: unknown): string | undefined =>
  value == null ? undefined : [value].flat().join(', ')

function namedOf(document: Fields, file: string): Named {
  const references = [document.id, document.name].flatMap((each) => textIn(each) ?? [])
  const title = textIn(document.title) ?? references.at(-1)
  if (title === undefined) throw new Error('It has no title')
  const alert = {
    id: references[0] ?? title,
    title,
    level: textIn(document.level) ?? null,
    author: textIn(document.author) ?? null,
    tags: [document.tags ?? []].flat().map(String),
  }
  return { alert, file, references, isSilent: false, feeds: [] }
}

function logSourceOf({ logsource, taxonomy }: Fields): LogSource {
  if (logsource != null && !isRecord(logsource)) throw new Error('Its logsource must be a map')
  for (const key in logsource ?? {}) {
    // Without its misspelt key, a rule would run on events that it wasn't written for.
    // Other keys, such as `definition`, are notes.
    const meant = LOG_SOURCE_KEYS.find((each) => distance(each, key.toLowerCase()) <= 2)
    if (meant && meant !== key) {
      throw new Error(`Its logsource has the unknown key "${key}"; did you mean "${meant}"?`)
    }
  }
  const given: Fields = {
    ...logsource,
    taxonomy: /^(?:sigma)?$/i.test(textIn(taxonomy) ?? '') ? null : taxonomy,
  }
  return Object.fromEntries(LOG_SOURCE_KEYS.map((key) => [key, textIn(given[key])?.toLowerCase()]))
}

const itemsOf = remember((list) => list.split(', '))

/** Whether `inner` is `outer`, or a part of it. Some rules give a list, of which any will do. */
export const covers = (outer: LogSource, inner: LogSource): boolean =>
  LOG_SOURCE_KEYS.every((key) => {
    const [wanted, given] = [outer[key], inner[key]]
    return wanted === undefined || wanted === given || itemsOf(wanted).includes(given ?? '')
  })

export const nameOf = (source: LogSource): string =>
  LOG_SOURCE_KEYS.flatMap((key) => source[key] ?? []).join('/')

/** The rules of some files, with their filters applied and their correlations linked. */
export class CompiledRules {
  readonly rules: Rule[] = []
  readonly correlations: Correlation[] = []
  readonly correlationsByKey = new Map<string, Correlation>()
  readonly problems: Problem[] = []
  readonly #byReference = new Map<string, Rule | Correlation>()
  readonly #options: CompileOptions

  constructor(files: readonly RuleFile[], options: CompileOptions) {
    this.#options = options
    const filters: (() => void)[] = []
    const correlations: Correlation[] = []
    const seen = new Set<string>()
    for (const { name: file, documents, problem, noCorrelations } of files) {
      if (problem) this.problems.push({ file, reason: problem })
      for (const document of documents) {
        // A copy of a rule, as in two packs, would double its alerts.
        if (seen.size === seen.add(stringifyJson(document)).size && document.title) continue
        const attempt = (work: () => void) => this.#attempt(file, textIn(document.title), work)
        // Some rules have a note under `correlation`.
        if (document.detection ? isRecord(document.correlation) : document.correlation)
          attempt(() => correlations.push(this.#correlation(document, file, noCorrelations)))
        else if (document.detection || !isRecord(document.filter))
          attempt(() => this.#addRule(document, file))
        else filters.push(() => attempt(() => this.#applyFilter(document)))
      }
    }
    for (const apply of filters) apply()
    this.#linkAll(correlations)
  }

  #attempt(file: string, rule: string | undefined, work: () => void): void {
    try {
      work()
    } catch (error) {
      this.problems.push({ file, rule, reason: messageOf(error) })
    }
  }

  #register<Each extends Rule | Correlation>(rule: Each): Each {
    for (const reference of rule.references) {
      if (!this.#byReference.has(reference)) this.#byReference.set(reference, rule)
    }
    return rule
  }

  #addRule(document: Fields, file: string): void {
    if (!isRecord(document.detection)) throw new Error('It has no detection, correlation or filter')
    const { timeframe: _, ...detection } = document.detection
    const condition = detectionOf(detection, this.#options.placeholders ?? {})
    this.rules.push(
      this.#register({ ...namedOf(document, file), logSource: logSourceOf(document), condition }),
    )
  }

  #correlation(
    document: Fields,
    file: string,
    refusal = this.#options.noCorrelations,
  ): Correlation {
    if (refusal) throw new Error(refusal)
    const spec = correlationOf(document.correlation)
    spec.generate ??= textIn(document.generate)
    const named = namedOf(document, file)
    // Its state is kept by its id.
    if (this.#byReference.has(named.alert.id)) throw new Error('Another rule has the same id')
    const key = digest(
      'sha1',
      stringifyJson([named.alert.id, { ...spec, generate: undefined }]),
    ).slice(0, 16)
    return this.#register({
      ...named,
      references: [named.alert.id, ...named.references],
      spec,
      key,
    })
  }

  #applyFilter(document: Fields): void {
    const { rules, ...detection } = document.filter as Fields
    if (rules == null) throw new Error('A filter needs rules')
    const condition = detectionOf(detection, this.#options.placeholders ?? {})
    const logSource = logSourceOf(document)
    const references = [rules].flat().map(String)
    const isForAll = references.length === 0 || rules === 'any'
    const chosen = this.rules.filter(
      (rule) =>
        covers(logSource, rule.logSource) &&
        (isForAll || rule.references.some((each) => references.includes(each))),
    )
    for (const rule of chosen) rule.condition = joined('and', [rule.condition, condition])
    const found = chosen.flatMap((rule) => rule.references)
    const missing = isForAll ? [] : references.filter((each) => !found.includes(each))
    if (missing.length > 0) {
      throw new Error(`It filters ${missing.join(', ')}, but no such rule of its log source runs`)
    }
  }

  /** Each is linked after those that it names, so what is left at the end can't run. */
  #linkAll(correlations: Correlation[]): void {
    const waiting = new Set<Named>(correlations)
    const isMissing = (reference: string) => {
      const rule = this.#byReference.get(reference)
      return !rule || waiting.has(rule)
    }
    const generated = new Set<Named>()
    for (let before = -1; before !== waiting.size; ) {
      before = waiting.size
      for (const correlation of correlations) {
        if (!waiting.has(correlation) || correlation.spec.rules.some(isMissing)) continue
        waiting.delete(correlation)
        this.#link(correlation, generated)
        this.#attempt(correlation.file, correlation.alert.title, () =>
          this.#checkAliases(correlation),
        )
      }
    }
    for (const { file, alert, spec } of correlations.filter((each) => waiting.has(each))) {
      const reason = `It needs the rule ${spec.rules.find(isMissing)}, which is missing, cannot run, or needs this one`
      this.problems.push({ file, rule: alert.title, reason })
    }
  }

  #checkAliases({ spec }: Correlation): void {
    const known = spec.rules.flatMap((each) => this.#byReference.get(each)?.references ?? [])
    const named = Object.values(spec.aliases).flatMap((byRule) => Object.keys(byRule))
    const stray = named.find((each) => !known.includes(each))
    if (stray) throw new Error(`Its aliases name ${stray}, which is not one of its rules`)
  }

  #link(correlation: Correlation, generated: Set<Named>): void {
    const { spec, alert } = correlation
    const authors = new Set([alert.author])
    for (const [position, reference] of spec.rules.entries()) {
      const rule = this.#byReference.get(reference) as Named
      const aliases = Object.entries(spec.aliases).flatMap(([alias, byRule]) =>
        Object.entries(byRule)
          .filter(([each]) => rule.references.includes(each))
          .map(([, field]): [string, string] => [alias, field]),
      )
      rule.feeds.push({ correlation, position, aliases: new Map(aliases) })
      if (/^(?:true|yes)$/i.test(spec.generate ?? '')) generated.add(rule)
      rule.isSilent = !generated.has(rule)
      authors.add(rule.alert.author)
    }
    // The alert stems from their rules too, whose licence may ask for their names.
    alert.author = [...authors].filter(Boolean).join(', ') || null
    this.correlations.push(correlation)
    this.correlationsByKey.set(correlation.key, correlation)
  }
}
