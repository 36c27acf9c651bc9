import { Keyed } from '../../state/keyed.ts'
import type { Hit } from './hit.ts'
import { inOrder, type Span } from './span.ts'

const MOST_GROUPS = 1000
const MOST_HITS_A_GROUP = 100

/**
 * The last hits of the latest groups. Hits that come out of order get into different spans, or
 * after their span has slid on, and only here do they meet.
 */
export class Recent {
  readonly #groups = new Keyed<{ hit: Hit; span: Span }[]>(MOST_GROUPS, () => {})

  /** Gives the hits within `seconds` of this one, in order, unless its span has them all. */
  add(key: string, hit: Hit, span: Span, seconds: number): Hit[] {
    const entries = this.#groups.get(key) ?? this.#groups.set(key, [])
    if (entries.push({ hit, span }) > MOST_HITS_A_GROUP) entries.shift()
    const isNear = (other: Hit) => Math.abs(other.time - hit.time) <= seconds
    const isApart = entries.some(
      (entry) => isNear(entry.hit) && (entry.span !== span || !span.admits(entry.hit)),
    )
    return isApart
      ? entries.flatMap((entry) => (isNear(entry.hit) ? entry.hit : [])).sort(inOrder)
      : []
  }

  drop(key: string, isSpent: (hit: Hit) => boolean): void {
    const left = this.#groups.get(key)?.filter(({ hit }) => !isSpent(hit))
    if (left) this.#groups.set(key, left)
  }

  clear(): void {
    this.#groups.remove(() => true)
  }
}
