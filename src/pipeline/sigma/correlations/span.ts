import { Hold } from '../../state/hold.ts'
import { keyOfAll } from '../../state/keyed.ts'
import { numberOf } from '../../state/readings.ts'
import type { CorrelationSpec } from '../rules/correlation.ts'
import type { Hit } from './hit.ts'

interface Entry {
  hit: Hit
  hold: Hold
  /** Of hits that are alike in this, only one counts. */
  likeness: string | undefined
  number: number
}

/** Sigma ignores case. */
export const valueKeyOf = ({ fields }: Hit, names: readonly string[]): string =>
  keyOfAll(names.map((name) => fields[name])).toLowerCase()

export const inOrder = (one: Hit, other: Hit): number =>
  one.time - other.time || one.serial - other.serial || one.position - other.position

const isAfter = (one: Hit, other: Hit): boolean => inOrder(one, other) > 0

/** The hits of one group that lie within a timespan, in order. Each stays in the queue while it is here. */
export class Span {
  readonly #spec: CorrelationSpec
  readonly #entries: Entry[] = []
  readonly #byLikeness = new Map<string, Entry>()
  #sum = 0

  constructor(spec: CorrelationSpec) {
    this.#spec = spec
  }

  get size(): number {
    return this.#entries.length
  }

  get first(): Hit {
    return this.#entries[0].hit
  }

  get last(): Hit {
    return this.#entries[this.size - 1].hit
  }

  get hits(): Hit[] {
    return this.#entries.map(({ hit }) => hit)
  }

  /** A span that waits for its end is fixed by its first hit. Any other slides. */
  admits({ time }: Hit): boolean {
    const { seconds, waits } = this.#spec
    return (
      time >= this.last.time - seconds && time <= (waits ? this.first : this.last).time + seconds
    )
  }

  add(hit: Hit): void {
    const { type, fields, seconds, waits } = this.#spec
    const entries = this.#entries
    let likeness = type === 'temporal' ? String(hit.position) : undefined
    if (type === 'value_count') likeness = valueKeyOf(hit, fields)
    const twin = likeness === undefined ? undefined : this.#byLikeness.get(likeness)
    if (twin && (waits || isAfter(twin.hit, hit))) return
    if (twin) this.#remove(entries.indexOf(twin))

    const entry = { hit, hold: new Hold(), likeness, number: numberOf(hit.fields[fields[0]]) ?? 0 }
    entry.hold.keep()
    entries.splice(entries.findLastIndex((each) => !isAfter(each.hit, hit)) + 1, 0, entry)
    if (likeness !== undefined) this.#byLikeness.set(likeness, entry)
    this.#sum += entry.number
    while (this.first.time < this.last.time - seconds) this.dropFirst()
  }

  dropFirst(): void {
    this.#remove(0)
  }

  drop(isSpent: (hit: Hit) => boolean): void {
    for (let at = this.size - 1; at >= 0; at--) if (isSpent(this.#entries[at].hit)) this.#remove(at)
  }

  release(): void {
    for (const { hold } of this.#entries.splice(0)) hold.release()
  }

  /** What the condition is tested on, each with the hit that stands for it. Only shares are several. */
  measures(): [value: number, hit: Hit][] {
    const { type, percentile, fields } = this.#spec
    if (type !== 'value_percentile' || percentile !== undefined)
      return [[this.#measure(), this.last]]
    const byValue = Map.groupBy(this.hits, (hit) => valueKeyOf(hit, fields))
    return Array.from(byValue.values(), (hits) => [(100 * hits.length) / this.size, hits[0]])
  }

  #measure(): number {
    const { type, percentile } = this.#spec
    if (type === 'value_sum') return this.#sum
    if (type === 'value_avg') return this.#sum / this.size
    if (type === 'temporal_ordered') return this.#rulesInOrder()
    if (type !== 'value_percentile') return this.size
    const numbers = Float64Array.from(this.#entries, ({ number }) => number).sort()
    return numbers[Math.max(0, Math.ceil(((percentile ?? 0) * this.size) / 100) - 1)]
  }

  /** The most rules that matched in the order in which they are listed. */
  #rulesInOrder(): number {
    // By position, how many of the rules before it did. An event takes one step, whatever it matches.
    let counts = new Array(this.#spec.rules.length + 1).fill(0)
    let before = counts
    let serial: number | undefined
    for (const { hit } of this.#entries) {
      if (hit.serial !== serial) before = counts
      serial = hit.serial
      const count = before[hit.position] + 1
      if (count <= counts[hit.position + 1]) continue
      counts = counts.map((each, at) => (at > hit.position ? Math.max(each, count) : each))
    }
    return counts[counts.length - 1]
  }

  #remove(at: number): void {
    const entry = at === 0 ? (this.#entries.shift() as Entry) : this.#entries.splice(at, 1)[0]
    if (entry.likeness !== undefined) this.#byLikeness.delete(entry.likeness)
    this.#sum -= entry.number
    entry.hold.release()
  }
}
