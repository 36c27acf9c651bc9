import { stringifyJson } from '../../core/values.ts'
import type { Event } from '../../event/event.ts'
import { MESSAGE, namesIn } from '../../expressions/query/condition.ts'
import { correlate } from '../../pipeline/sigma/correlations/offline.ts'
import type { Match, Reads, RuleSet } from '../../pipeline/sigma/rule-set.ts'
import type { Alert, Feed, Problem, Rule } from '../../pipeline/sigma/rules/compile.ts'
import { type Field, type Specimen, serialOf } from './specimen.ts'

export interface LostAlerts {
  rule: Alert
  count: number
  /** The first events that raised them, counted from 1. A correlation has none. */
  events: number[]
}

export interface Readers {
  /** Rules that name a removed field, or a removed event's pair that no step parses, with those fields. */
  fields: { rule: Alert; fields: string[] }[]
  /** Rules that search all of an event that was changed. */
  keywords: Alert[]
  /** Rules for the log source of an event that was removed. */
  events: Alert[]
  /** Correlations that would have counted an event, had it not been removed or changed. */
  correlations: Alert[]
}

export interface Edit {
  /** Of the fields that are gone or changed. */
  names: string[]
  outcome: Specimen
}

export interface RuleSummary {
  loaded: number
  /** The sample's, correlations included. */
  alerts: number
  /** Events of no known log source, in which rules may miss the fields that a SIEM would parse. */
  unmappedEvents: number
  /** Rules that can't run, and so weren't checked. */
  problems: Problem[]
}

/** What the rules of one kind of event read. */
interface Watch {
  all: Reads[]
  byField: Map<string, Rule[]>
  hasGuesses: boolean
}

interface Verdict {
  event: Event
  /** A rule is here once for each record of the event that it matches. */
  matched: Rule[]
  watch?: Watch
}

/** Alerts, by keys that are the same before and after a cut. */
type Raised = Map<string, { rule: Alert; serial?: number }>

const MOST_EVENTS_NAMED = 10

/** The event as a SIEM reads it: with its pairs as fields, and without our own marks. */
function asSearched({ event, format, fields }: Specimen): Event {
  const copy = event.clone()
  if (copy.fieldSlots?.has('sigma')) copy.putData('sigma', undefined)
  for (const { name, value, isBeside } of format === 'kvp' ? fields.values() : []) {
    if (!isBeside && copy.getData(name) === undefined) copy.putData(name, value)
  }
  return copy
}

/** In XML, rules name an element alone, and an attribute with its element. */
function isAt(path: string, { keys }: Field, { format }: Specimen): boolean {
  if (format === 'xml' && (path === keys.at(-1) || path === keys.slice(-2).join('_'))) return true
  const name = keys.join('.')
  return name === path || name.startsWith(`${path}.`) || path.startsWith(`${name}.`)
}

/** Rules find its value in the JSON too. */
const repeatsKey = ({ isCopy, keys, text }: Field, { format, fields }: Specimen): boolean =>
  isCopy && format === 'json' && fields.get(keys.join('.'))?.text === text

/** A rule that only excludes would match every event that lacks its fields, whatever its log source. */
const isAbout = ({ rule, record }: Match): boolean =>
  namesIn(rule.condition).some((name) => name === MESSAGE || record.get(name) !== undefined)

const correlationsOf = ({ feeds }: { feeds: Feed[] }): Alert[] =>
  feeds.flatMap(({ correlation }) => [correlation.alert, ...correlationsOf(correlation)])

/** A rule, or for one that raises nothing itself, the correlations that it feeds. */
const alertsOf = (rule: Rule): Alert[] => [
  ...(rule.isSilent ? [] : [rule.alert]),
  ...correlationsOf(rule),
]

/** Tells what Sigma rules make of a sample, before and after a cut. */
export class Detector {
  readonly #sets: RuleSet[]
  readonly #isGuessed: (rule: Rule) => boolean
  readonly #verdicts = new WeakMap<Specimen, Verdict>()
  readonly #raised = new WeakMap<readonly Specimen[], Raised[]>()
  readonly #stages: Map<unknown, Specimen[]>[]
  readonly #watches = new Map<string, Watch>()
  readonly #sourceIds = new Map<object, number>()

  /**
   * `isGuessed` tells the rules that are only tried here, and that no `sigma` step would apply.
   * `stages` are the sample as it came, and as each such step saw it. A SIEM may parse or rename
   * by itself, so an event is needed for the alerts that it raised at any of them.
   */
  constructor(sets: RuleSet[], isGuessed: (rule: Rule) => boolean, stages: Specimen[][]) {
    this.#isGuessed = isGuessed
    this.#sets = sets
    this.#stages = stages.map((stage) => Map.groupBy(stage, serialOf))
  }

  summaryOf(sample: readonly Specimen[]): RuleSummary {
    const isUnmapped = (form: Specimen) => this.#watchOf(form).hasGuesses
    return {
      loaded: this.#sets.reduce((sum, set) => sum + set.rules.length + set.correlations.length, 0),
      alerts: new Set(this.#raisedBy(sample).flatMap((raised) => [...raised.keys()])).size,
      unmappedEvents: sample.filter((each) => this.#formsOf([each]).flat().every(isUnmapped))
        .length,
      problems: this.#sets.flatMap(({ problems }) => problems),
    }
  }

  /** Whether a rule names the field, or has found a keyword in one of the events. */
  needs(name: string, specimens: readonly Specimen[]): boolean {
    return specimens.some((specimen) => {
      if (this.#readersOf(name, specimen).length > 0) return true
      const { matched } = this.#verdictOf(specimen)
      if (matched.length === 0 || (specimen.fields.get(name)?.text.length ?? 0) < 4) return false
      return this.#watchOf(specimen).all.some(
        (each) => each.hasKeywords && matched.includes(each.rule),
      )
    })
  }

  /** Whether a `sigma` step has rules for such events. */
  watches(specimens: readonly Specimen[]): boolean {
    const forms = this.#formsOf(specimens).flat()
    return this.#readsOf(forms).some(({ rule }) => !this.#isGuessed(rule))
  }

  readersOf(edited: ReadonlyMap<Specimen, Edit>, removed: readonly Specimen[]): Readers {
    const namesByRule = new Map<Alert, Set<string>>()
    const seen = new Set<Rule[]>()
    const note = (specimen: Specimen, names: string[], withGuesses: boolean) => {
      for (const name of names) {
        const rules = this.#readersOf(name, specimen)
        if (seen.size === seen.add(rules).size) continue
        const chosen = rules.filter((rule) => withGuesses || !this.#isGuessed(rule))
        for (const alert of chosen.flatMap(alertsOf))
          namesByRule.set(alert, (namesByRule.get(alert) ?? new Set()).add(name))
      }
    }
    for (const [specimen, { names }] of edited) note(specimen, names, true)
    for (const specimen of removed) note(specimen, this.#unparsedIn(specimen), false)
    const unique = (reads: Reads[]) => [...new Set(reads.flatMap(({ rule }) => alertsOf(rule)))]
    const forms = this.#formsOf(removed).flat()
    const fed = forms.flatMap((specimen) => this.#verdictOf(specimen).matched)
    for (const [specimen, { outcome }] of edited) {
      const feeding = this.#verdictOf(specimen).matched.filter(({ feeds }) => feeds.length > 0)
      fed.push(...feeding.filter((rule) => !this.#verdictOf(outcome).matched.includes(rule)))
    }
    return {
      fields: Array.from(namesByRule, ([rule, names]) => ({ rule, fields: [...names] })),
      keywords: unique(this.#readsOf([...edited.keys()]).filter(({ hasKeywords }) => hasKeywords)),
      events: unique(this.#readsOf(forms)),
      correlations: [...new Set(fed.flatMap(correlationsOf))],
    }
  }

  lost(before: readonly Specimen[], after: readonly Specimen[]): LostAlerts[] {
    const kept = this.#raisedBy(after)
    const lost = new Map(
      this.#raisedBy(before).flatMap((raised, at) =>
        [...raised].filter(([key]) => !kept[at].has(key)),
      ),
    )
    return Array.from(
      Map.groupBy(lost.values(), ({ rule }) => rule),
      ([rule, all]) => ({
        rule,
        count: all.length,
        events: all
          .flatMap(({ serial }) => (serial === undefined ? [] : serial + 1))
          .slice(0, MOST_EVENTS_NAMED),
      }),
    ).sort((first, second) => second.count - first.count)
  }

  /** A SIEM reads these pairs, but a `sigma` step can't, and so would not spare their event. */
  #unparsedIn(specimen: Specimen): string[] {
    if (specimen.format !== 'kvp') return []
    const forms = this.#formsOf([specimen]).flat()
    return [...specimen.fields]
      .filter(
        ([name, { isBeside }]) =>
          !isBeside && forms.every(({ event }) => event.getData(name) === undefined),
      )
      .map(([name]) => name)
  }

  #readsOf(specimens: readonly Specimen[]): Reads[] {
    return [...new Set(specimens.map((each) => this.#watchOf(each)))].flatMap(({ all }) => all)
  }

  /** The events as they are, and then as they were at each stage. */
  #formsOf(specimens: readonly Specimen[]): (readonly Specimen[])[] {
    const serials = [...new Set(specimens.map(serialOf))]
    const earlier = this.#stages.map((stage) => serials.flatMap((each) => stage.get(each) ?? []))
    return [specimens, ...earlier]
  }

  /** For each of their forms. */
  #raisedBy(specimens: readonly Specimen[]): Raised[] {
    const raised =
      this.#raised.get(specimens) ?? this.#formsOf(specimens).map((form) => this.#alertsIn(form))
    this.#raised.set(specimens, raised)
    return raised
  }

  #alertsIn(specimens: readonly Specimen[]): Raised {
    const raised: Raised = new Map()
    const counts = new Map<string, number>()
    const raise = (key: string, rule: Alert, serial?: number) => {
      counts.set(key, (counts.get(key) ?? 0) + 1)
      raised.set(`${key} ${counts.get(key)}`, { rule, serial })
    }
    const feeding: Event[] = []
    for (const specimen of specimens) {
      const { event, matched } = this.#verdictOf(specimen)
      if (matched.length === 0) continue
      const serial = serialOf(specimen)
      for (const { alert, file, isSilent } of matched)
        if (!isSilent) raise(`${file} ${alert.id} ${serial}`, alert, serial)
      if (matched.some(({ feeds }) => feeds.length > 0)) feeding.push(event)
    }
    for (const { alert, group } of this.#sets.flatMap((set) => correlate(set, feeding)))
      raise(`${alert.id} ${stringifyJson(group)}`, alert)
    return raised
  }

  #verdictOf(specimen: Specimen): Verdict {
    let verdict = this.#verdicts.get(specimen)
    if (verdict) return verdict
    const event = asSearched(specimen)
    const matches = this.#sets
      .flatMap((set) => set.match(event))
      .filter((match) => !this.#isGuessed(match.rule) || isAbout(match))
    verdict = { event, matched: matches.map(({ rule }) => rule) }
    this.#verdicts.set(specimen, verdict)
    return verdict
  }

  #watchOf(specimen: Specimen): Watch {
    const verdict = this.#verdictOf(specimen)
    if (verdict.watch) return verdict.watch
    const { event } = verdict
    const ids = this.#sourceIds
    const sources = this.#sets
      .flatMap((set) => set.sourcesOf(event))
      .map((source) => ids.get(source) ?? ids.set(source, ids.size).size - 1)
    const layout = this.#sets.map((set) => set.layoutOf(event))
    const key = `${specimen.format} ${layout} ${sources}`
    verdict.watch = this.#watches.get(key) ?? this.#newWatch(event)
    this.#watches.set(key, verdict.watch)
    return verdict.watch
  }

  #newWatch(event: Event): Watch {
    const all = this.#sets.flatMap((set) => set.reads(event))
    return { all, byField: new Map(), hasGuesses: all.some(({ rule }) => this.#isGuessed(rule)) }
  }

  #readersOf(name: string, specimen: Specimen): Rule[] {
    const { all, byField } = this.#watchOf(specimen)
    const field = specimen.fields.get(name)
    if (!field || repeatsKey(field, specimen)) return []
    const rules =
      byField.get(name) ??
      all.flatMap(({ rule, fields }) =>
        fields.some((path) => isAt(path, field, specimen)) ? rule : [],
      )
    byField.set(name, rules)
    return rules
  }
}
