import type { Clock } from '../../../core/clock.ts'
import type { Fields } from '../../../core/values.ts'
import { DEFAULT_MAX_KEYS, Keyed } from '../../state/keyed.ts'
import { numberOf } from '../../state/readings.ts'
import { Window } from '../../state/window.ts'
import type { Correlation } from '../rules/compile.ts'
import { type Hit, hitFor } from './hit.ts'
import { Recent } from './recent.ts'
import { Span, valueKeyOf } from './span.ts'

/** A correlation whose condition was met. */
export interface Finding {
  correlation: Correlation
  /** The count, sum or the like. */
  value: number
  group: Fields
  /** Epoch seconds. */
  start: number
  last: Hit
}

export interface CorrelatorSetting {
  clock: Clock
  /** Of the rules that run now. */
  correlationOf(key: string): Correlation | undefined
  raise(finding: Finding): void
  /** Brings a hit that one correlation makes for another back to `add`. */
  chain(hit: Hit): void
  onEviction(): void
  /** A hit lacks a field that its correlation needs, or that correlation is gone. */
  onUnusable(): void
}

interface Open {
  key: string
  span: Span
  timer: Window
}

const MOST_HITS = DEFAULT_MAX_KEYS
/** Senders that lag behind each other get spans of their own, as does an event that is dated far off. */
const MOST_SPANS_A_GROUP = 4
/** How long a span outlasts its time, for events that are on their way. */
const SLIDING_LAG_SECONDS = 300
const WAITING_LAG_SECONDS = 10

function isUsable({ fields }: Hit, { spec }: Correlation): boolean {
  const needsNumber = /sum|avg/.test(spec.type) || spec.percentile !== undefined
  if (needsNumber && numberOf(fields[spec.fields[0]]) === undefined) return false
  const has = (name: string) => fields[name] != null
  // Some shippers leave out empty values, so a part of a group's fields will do.
  return spec.fields.every(has) && (spec.groupBy.length === 0 || spec.groupBy.some(has))
}

const spentBy =
  ({ correlation, last }: Finding) =>
  ({ time }: Hit): boolean =>
    time <= last.time && time >= last.time - correlation.spec.seconds

/** Runs correlations by event time. A group that raises an alert starts afresh. */
export class Correlator {
  readonly #setting: CorrelatorSetting
  readonly #groups = new Keyed<Open[]>(MOST_HITS, (group) => {
    for (const open of group) this.#forget(open)
    this.#recent.drop(group[0].key)
  })
  readonly #recent = new Recent()
  #hits = 0

  constructor(setting: CorrelatorSetting) {
    this.#setting = setting
  }

  add(hit: Hit): void {
    const { clock, correlationOf, onUnusable } = this.#setting
    const correlation = correlationOf(hit.key)
    if (!correlation || !isUsable(hit, correlation)) {
      onUnusable()
      return
    }
    const { groupBy, waits, seconds } = correlation.spec
    const key = hit.key + valueKeyOf(hit, groupBy)
    const { span, timer } =
      this.#groups.get(key)?.find((open) => open.span.admits(hit)) ?? this.#open(key, correlation)
    this.#hits -= span.size
    span.add(hit)
    this.#hits += span.size

    const left = Math.min(Math.max(0, span.first.time + seconds - clock.now() / 1000), seconds)
    const lag = Math.min(seconds, WAITING_LAG_SECONDS)
    timer.closeIn(1000 * (waits ? left + lag : seconds + SLIDING_LAG_SECONDS))
    if (!waits) {
      if (this.#findingsIn(span).length > 0) timer.close()
      else this.#slideOver(this.#recent.add(key, hit, span, seconds), key, correlation)
    }
    if (this.#hits > MOST_HITS) this.#makeRoom(span)
  }

  /** Ends every span, as if its time were over. */
  close(): void {
    while (this.#groups.size > 0) {
      for (const { timer } of this.#groups.states().flat()) timer.close()
    }
  }

  /** Every hit that may still count. Those of the spans come last, so that no other pushes them out. */
  get hits(): Hit[] {
    const held = this.#groups.states().flatMap((group) => group.flatMap(({ span }) => span.hits))
    return [...new Set(this.#recent.hits).difference(new Set(held)), ...held]
  }

  clear(): void {
    while (this.#groups.size > 0) this.#groups.evictOldest()
  }

  #open(key: string, { spec }: Correlation): Open {
    const earlier = this.#groups.get(key)
    if (earlier?.length === MOST_SPANS_A_GROUP) earlier[0].timer.close()
    const group = this.#groups.get(key) ?? this.#groups.set(key, [])
    const span = new Span(spec)
    const timer = new Window(this.#setting.clock, () => {
      if (span.size === 0) return
      const findings = this.#findingsIn(span)
      this.#remove(open)
      for (const finding of findings) this.#pass(key, finding)
    })
    const open = { key, span, timer }
    group.push(open)
    return open
  }

  #remove(open: Open): void {
    const group = this.#groups.get(open.key) ?? []
    group.splice(group.indexOf(open), 1)
    this.#forget(open)
    if (group.length > 0) return
    this.#groups.delete(open.key)
    this.#recent.drop(open.key)
  }

  /** Tests hits as if they had come in order. Those that raise an alert count no further. */
  #slideOver(hits: Hit[], key: string, { spec }: Correlation): void {
    if (hits.length === 0) return
    const trial = new Span(spec)
    let finding: Finding | undefined
    for (let at = 0; !finding && at < hits.length; at++) {
      trial.add(hits[at])
      finding = this.#findingsIn(trial)[0]
    }
    trial.release()
    if (!finding) return
    this.#pass(key, finding)
    for (const open of [...(this.#groups.get(key) ?? [])]) {
      this.#hits -= open.span.size
      open.span.drop(spentBy(finding))
      this.#hits += open.span.size
      if (open.span.size === 0) this.#remove(open)
    }
  }

  #findingsIn(span: Span): Finding[] {
    const correlation = this.#setting.correlationOf(span.first.key)
    if (!correlation) return []
    const { holds, groupBy, fields, type, percentile } = correlation.spec
    const isShare = type === 'value_percentile' && percentile === undefined
    return span.measures().flatMap(([value, last]) => {
      if (!holds(value)) return []
      const names = isShare ? [...groupBy, ...fields] : groupBy
      const group = Object.fromEntries(names.map((name) => [name, last.fields[name]]))
      return { correlation, value, group, start: span.first.time, last }
    })
  }

  #pass(key: string, finding: Finding): void {
    const { correlation, last } = finding
    this.#recent.drop(key, spentBy(finding))
    this.#setting.raise(finding)
    for (const feed of correlation.feeds) {
      this.#setting.chain(hitFor(feed, (name) => last.fields[name], last))
    }
  }

  #forget({ span, timer }: Open): void {
    this.#hits -= span.size
    span.release()
    timer.discard()
  }

  /** A span that has most of the hits gives up its own, so that it can't push out all others. */
  #makeRoom(span: Span): void {
    this.#setting.onEviction()
    if (span.size > MOST_HITS / 2) {
      span.dropFirst()
      this.#hits--
    } else this.#groups.evictOldest()
  }
}
