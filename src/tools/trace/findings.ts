import { messageOf } from '../../core/log.ts'
import type { Labels, Metrics } from '../../core/metrics.ts'
import type { Event } from '../../event/event.ts'
import type { RuleConfig } from '../../pipeline/breakers/index.ts'
import { hasField, timeFieldsOf } from './rules.ts'

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

const WARNINGS = new Map<string, (events: string, labels: Labels) => string>(
  Object.entries({
    breaker_default_times_total: (events, { reason }) =>
      `${events} got the current time: ${reason === 'not_found' ? 'no time was found' : 'the time found is out of bounds'}`,
    breaker_guessed_times_total: (events, { reason }) =>
      reason === 'date_order'
        ? `${events} had an ambiguous date, such as 04/03, and no date near it told day from month: set timestamp.format`
        : `${events} named an unknown time zone, so the rule's was used: set timestampZoneAliases`,
    breaker_cut_events_total: (events) => `${events} hit maxEventBytes, and the rest is the next`,
    breaker_truncated_lines_total: (events) => `${events} lost the text past truncateBytes`,
    breaker_invalid_total: (events, { rule }) => `${events} did not fit the type of ${rule}`,
    events_dropped_total: (events, { place }) => `${events} dropped by ${place}`,
    function_misses_total: (events, { place, reason }) => `${events} missed by ${place}: ${reason}`,
  } satisfies Record<string, (events: string, labels: Labels) => string>),
)

/** What a preview has to say of a whole sample. */
export class Findings {
  events = 0
  /** Events by the rule that broke them. */
  readonly rules = new Map<string, number>()
  readonly failures = new Map<string, { count: number; first: string }>()
  /** Events by the place that made them dead letters, and its reason. */
  readonly #deadLetters = new Map<string, number>()
  readonly #configs: ReadonlyMap<string, RuleConfig>
  /** By rule: the time fields that none of its events had so far. */
  readonly #unseen = new Map<string, string[]>()

  /** `configs` are the rules by label. */
  constructor(configs: ReadonlyMap<string, RuleConfig> = new Map()) {
    this.#configs = configs
  }

  /** Takes each event as the breaker leaves it. */
  count(event: Event): void {
    this.events++
    const { breaker: label } = event
    if (typeof label !== 'string') return
    this.rules.set(label, (this.rules.get(label) ?? 0) + 1)
    const rule = this.#configs.get(label)
    const unseen = this.#unseen.get(label) ?? (rule ? timeFieldsOf(rule).names : [])
    this.#unseen.set(
      label,
      unseen.filter((name) => !hasField(event, name)),
    )
  }

  /** Settings of the rules that won which had no effect. */
  *#idleSettings(): Generator<string> {
    for (const [label, unseen] of this.#unseen) {
      const rule = this.#configs.get(label)
      if (!rule) continue
      const { type = 'format', format } = rule.timestamp
      if (format && type !== 'format') {
        yield `${label} ignores its timestamp.format, because timestamp.type is "${type}"`
      }
      for (const name of unseen) {
        yield `No event has "${name}", the ${timeFieldsOf(rule).key} of ${label}, so the time is sought elsewhere`
      }
    }
  }

  readonly onFailure = (place: string, error: unknown): void => {
    const failure = this.failures.get(place) ?? { count: 0, first: messageOf(error) }
    failure.count++
    this.failures.set(place, failure)
  }

  readonly deadLetter = (_event: Event, place: string, reason: string): void => {
    const why = `${place}: ${reason}`
    this.#deadLetters.set(why, (this.#deadLetters.get(why) ?? 0) + 1)
  }

  warnings(metrics: Metrics): string[] {
    const thrown = [...this.failures].map(
      ([place, { count, first }]) => `${place} threw ${counted(count, 'time')}, first: ${first}`,
    )
    const held = [...this.#deadLetters].map(
      ([why, count]) => `${counted(count, 'dead letter')} at ${why}`,
    )
    const noted = metrics
      .snapshot()
      .filter(({ value }) => value > 0)
      .flatMap(
        ({ metric, labels, value }) =>
          WARNINGS.get(metric.name)?.(counted(value, 'event'), labels) ?? [],
      )
    return [...thrown, ...held, ...this.#idleSettings(), ...noted]
  }
}
