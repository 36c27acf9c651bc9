import { crc32 } from 'node:zlib'
import { remember } from '../../core/remember.ts'
import type { Entry } from '../sender/parts.ts'

/** At least so many of the latest entries are known, and at most twice as many. */
const REMEMBERED_ENTRIES = 50_000
/** More than are ever under way. */
const REMEMBERED_BATCHES = 64

const hashOfLabels = remember((labels) => crc32(labels))

/** Counts equal entries across requests. If two others share a hash, one is a nanosecond late. */
export class Repeats {
  #counts = new Map<number, number>()
  #olderCounts = new Map<number, number>()
  /** By batch and position, so that a retry is equal to the first try, and Loki ignores it. */
  readonly #answers = new Map<string, number[]>()

  /** Gives for each of a batch's entries how many equal ones came before it. */
  counterFor(batchKey: string): (entry: Entry) => number {
    const answers = this.#answers.get(batchKey) ?? []
    this.#answers.set(batchKey, answers)
    const [oldest] = this.#answers.keys()
    if (this.#answers.size > REMEMBERED_BATCHES) this.#answers.delete(oldest)
    return (entry) => (answers[entry.position] ??= this.#count(entry))
  }

  #count({ encoded, from, to, heading }: Entry): number {
    // Signed, as a small integer is the cheapest key.
    const hash = crc32(encoded.bytes.subarray(from, to), hashOfLabels(heading)) | 0
    const earlier = this.#counts.get(hash) ?? this.#olderCounts.get(hash) ?? 0
    if (this.#counts.set(hash, earlier + 1).size >= REMEMBERED_ENTRIES) {
      this.#olderCounts = this.#counts
      this.#counts = new Map()
    }
    return earlier
  }
}
