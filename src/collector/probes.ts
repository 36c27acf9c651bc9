import type { ByteText } from '../core/bytes.ts'
import type { Event, Sink } from '../event/event.ts'
import type { Arrival } from '../event/metadata.ts'
import type { Intake } from '../pipeline/engine/intake.ts'
import type { Outboxes } from './outboxes.ts'

export interface Probe {
  /** `raw` is for what a protocol framed itself, with no breaker. */
  at: 'raw' | 'source' | 'before' | 'after' | 'destination' | 'dropped'
  /** Of the source, pipeline or destination, or the place that drops. */
  id: string
}

/** It must neither change nor keep what it sees, and must not throw. */
export interface Watcher {
  event(probe: Probe, event: Event): void
  /** A piece of what a breaker is given. `body` is the same for all pieces of one. */
  text(arrival: Arrival, text: ByteText, body: object): void
}

type Breaker = ReturnType<Intake['breakerFor']>

class WatchedBreaker implements Breaker {
  readonly #breaker: Breaker
  readonly #arrival: Arrival
  readonly #probes: Probes

  constructor(breaker: Breaker, arrival: Arrival, probes: Probes) {
    this.#breaker = breaker
    this.#arrival = arrival
    this.#probes = probes
  }

  get heldBytes(): number {
    return this.#breaker.heldBytes
  }

  get pendingBytes(): number {
    return this.#breaker.pendingBytes
  }

  push(text: ByteText): Event[] {
    for (const watcher of this.#probes.watchers) watcher.text(this.#arrival, text, this)
    return this.#noted(this.#breaker.push(text))
  }

  release(): Event[] {
    return this.#noted(this.#breaker.release())
  }

  flush(): Event[] {
    return this.#noted(this.#breaker.flush())
  }

  end(): Event[] {
    return this.#noted(this.#breaker.end())
  }

  #noted(events: Event[]): Event[] {
    const { watchers, broken } = this.#probes
    if (watchers.length > 0) for (const event of events) broken.add(event)
    return events
  }
}

/** The points at which the tail and captures see events. With no watcher, each costs one comparison. */
export class Probes {
  watchers: readonly Watcher[] = []
  /** Events whose text the watchers have seen. */
  readonly broken = new WeakSet<Event>()
  /** Tells what becomes of the request that is passing. */
  readonly request: Pick<Outboxes, 'whenSafe' | 'ifRefused'>

  constructor(request: Probes['request']) {
    this.request = request
  }

  /** Gives the function that removes it. */
  add(watcher: Watcher): () => void {
    this.watchers = [...this.watchers, watcher]
    return () => {
      this.watchers = this.watchers.filter((other) => other !== watcher)
    }
  }

  readonly at = (probe: Probe, next: Sink): Sink => {
    return (event) => {
      if (this.watchers.length > 0) this.#show(probe, event)
      next(event)
    }
  }

  watched(id: string, intake: Intake): Intake {
    const { take } = intake
    return {
      ...intake,
      breakerFor: (arrival) => new WatchedBreaker(intake.breakerFor(arrival), arrival, this),
      take: (event) => {
        if (this.watchers.length > 0) {
          if (!this.broken.has(event)) this.#show({ at: 'raw', id }, event)
          this.#show({ at: 'source', id }, event)
        }
        take(event)
      },
    }
  }

  #show(probe: Probe, event: Event): void {
    for (const watcher of this.watchers) watcher.event(probe, event)
  }
}
