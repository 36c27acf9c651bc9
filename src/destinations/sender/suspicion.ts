import type { Batch } from '../../event/batch.ts'
import { eventsIn } from '../../event/batch.ts'
import type { Outcome, Problem } from '../destination.ts'
import { halves, type Part, partWith } from './parts.ts'
import type { Tally } from './tally.ts'

/** How many failures make a batch stand aside. One timeout has held its lane long enough. */
export const SUSPECT_AFTER = { timeout: 1, error: 3, overload: 5 }

const STRIKES = 10
/** A back end that needs a second try for more than this share of its requests proves nothing. */
const MAX_TRANSIENT_SHARE = 0.05

/** What the earlier tries of a batch say about whether its events cause the failures. */
interface Suspicion {
  /** Tries in a row that ended in a problem which may be local to these events. */
  failures: number
  standsAside: boolean
  /** Each of its events has failed alone. */
  isCulprit: boolean
  /** How often they did so in a row, although the back end was sound. */
  strikes: number
  /** The back end's counts at the last failure. */
  accepted: number
  transients: number
}

/** Tells events that a back end always fails on from an outage, and from failures at random. */
export class PoisonDetector {
  #accepted = 0
  /** Requests that failed, and then passed unchanged. */
  #transients = 0
  readonly #byBatch = new WeakMap<Batch, Suspicion>()

  /** For a batch whose earlier failures this sender has not seen. */
  suspect(batch: Batch): void {
    const counts = { accepted: this.#accepted, transients: this.#transients }
    this.#byBatch.set(batch, {
      failures: 0,
      standsAside: true,
      isCulprit: false,
      strikes: 0,
      ...counts,
    })
  }

  /** The back end took a part of this batch. */
  noteAccepted(batch: Batch, part: Part): void {
    this.#accepted++
    const suspicion = this.#byBatch.get(batch)
    if (suspicion?.isCulprit && part.entries.length < batch.count) this.#transients++
  }

  /** Whether one event should be tried alone, as nothing else shows if the back end works. */
  needsProbe(batch: Batch, problem: Problem): boolean {
    const suspicion = this.#poisonIn(batch, problem)
    return suspicion?.accepted === this.#accepted && batch.count > 1 && mayAskAgain(problem)
  }

  /** If a part's events are to blame for its problem, gives the smaller parts to send next. */
  sift(batch: Batch, part: Part, problem: Problem, tally: Tally): Part[] | undefined {
    const suspicion = this.#poisonIn(batch, problem)
    if (!suspicion || suspicion.accepted === this.#accepted) return undefined
    if (part.entries.length > 1) return halves(part)
    const isProven = this.#strikesAfter(suspicion) >= STRIKES && !asksToWait(problem)
    const reason = `${problem.message} (${STRIKES} times for this event alone, while it took others)`
    if (isProven) tally.refuse(part.entries[0], reason)
    else tally.blame(part.entries[0], problem)
    return []
  }

  /** Learns from a try. If it found culprits, they are the last batch to retry. */
  note(batch: Batch, { retry, refused }: Outcome, hasCulprits: boolean): void {
    const before = this.#byBatch.get(batch)
    if (before && !retry && !refused) this.#transients++
    if (!retry) return
    const { suspectAfter, mayBeLocal } = retry.problem
    const limit = suspectAfter ?? (mayBeLocal ? SUSPECT_AFTER.error : undefined)
    if (!before && !limit) return
    const isStuck = eventsIn(retry.batches) === batch.count
    const failures = (before && isStuck ? before.failures : 0) + (limit ? 1 : 0)
    // It stays a suspect through other faults: a back end that it crashes is down for a while.
    const standsAside = before?.standsAside || failures >= (limit ?? Infinity)
    for (const each of retry.batches) {
      const isStruck = before && hasCulprits && each === retry.batches.at(-1)
      this.#byBatch.set(each, {
        failures,
        standsAside,
        isCulprit: isStruck || before?.isCulprit === true,
        strikes: isStruck ? this.#strikesAfter(before) : this.#standingStrikes(before),
        accepted: this.#accepted,
        transients: this.#transients,
      })
    }
    retry.standsAside = standsAside
  }

  /**
   * Events that wait for a credential or a setting are only ever held. A crash can look like a refused
   * connection, as Deno repeats a request whose connection was reused.
   */
  #poisonIn(batch: Batch, { suspectAfter, kind }: Problem): Suspicion | undefined {
    const suspicion = this.#byBatch.get(batch)
    return (suspectAfter || kind === 'unreachable') && suspicion?.standsAside
      ? suspicion
      : undefined
  }

  #strikesAfter(suspicion: Suspicion): number {
    return this.#wasFlakySince(suspicion) ? 0 : suspicion.strikes + 1
  }

  #standingStrikes(suspicion: Suspicion | undefined): number {
    return !suspicion || this.#wasFlakySince(suspicion) ? 0 : suspicion.strikes
  }

  #wasFlakySince({ transients, accepted }: Suspicion): boolean {
    return this.#transients - transients > MAX_TRANSIENT_SHARE * (this.#accepted - accepted)
  }
}

/** The back end itself calls the fault a passing one. */
const asksToWait = (problem: Problem): boolean => Boolean(problem.retryAfterMilliseconds)

/** Whether another request at once would show anything. */
export const mayAskAgain = (problem: Problem): boolean =>
  problem.suspectAfter !== undefined && !asksToWait(problem)

/** Takes a random event out of its part, and puts it on top of the stack as a part of its own. */
export function withProbe(stack: Part[]): Part[] {
  const anyOf = (length: number) => Math.floor(Math.random() * length)
  const turn = anyOf(stack.length)
  const part = stack[turn]
  const place = anyOf(part.entries.length)
  const rest = part.entries.length > 1 ? [partWith(part, part.entries.toSpliced(place, 1))] : []
  return [...stack.toSpliced(turn, 1, ...rest), partWith(part, [part.entries[place]])]
}
