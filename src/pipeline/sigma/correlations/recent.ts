import { DEFAULT_MAX_KEYS, Keyed } from '../../state/keyed.ts'
import type { Hit } from './hit.ts'
import { inOrder, type Span } from './span.ts'

const MOST_HITS = DEFAULT_MAX_KEYS
const MOST_HITS_A_GROUP = 100

/**
 * The last hits of each open group. Hits that come out of order get into different spans, or
 * after their span has slid on, and only here do they meet.
 */
export class Recent {
  readonly #groups = new Keyed<{ hit: Hit; span: Span }[]>(MOST_HITS, ({ length }) => {
    this.#size -= length
  })
  #size = 0

  get hits(): Hit[] {
    return this.#groups.states().flatMap((entries) => entries.map(({ hit }) => hit))
  }

  /** Gives the hits within `seconds` of this one, in order, unless its span has them all. */
  add(key: string, hit: Hit, span: Span, seconds: number): Hit[] {
    const entries = this.#groups.get(key) ?? this.#groups.set(key, [])
    if (entries.push({ hit, span }) > MOST_HITS_A_GROUP) entries.shift()
    else this.#size++
    if (this.#size > MOST_HITS) this.#groups.evictOldest()
    const isNear = (other: Hit) => Math.abs(other.time - hit.time) <= seconds
    const isApart = entries.some(
      (entry) => isNear(entry.hit) && (entry.span !== span || !span.admits(entry.hit)),
    )
    return isApart
      ? entries.flatMap((entry) => (isNear(entry.hit) ? entry.hit : [])).sort(inOrder)
      : []
  }

  drop(key: string, isSpent: (hit: Hit) => boolean = () => true): void {
    const entries = this.#groups.get(key) ?? []
    const left = entries.filter(({ hit }) => !isSpent(hit))
    this.#size -= entries.length - left.length
    if (left.length > 0) this.#groups.set(key, left)
    else this.#groups.delete(key)
  }
}
