import { sleep } from '../core/clock.ts'
import type { Host } from '../core/host.ts'
import { messageOf } from '../core/log.ts'
import type { Listener } from './source.ts'

const RETRY_MILLISECONDS = 1000

/** A source that should run. While its `version` stays the same, it is left running. */
export interface Wanted {
  version: string
  /** It starts before those that it replaces stop, to take over their sockets. Others start after. */
  hasPorts?: boolean
  start(): Promise<Listener | undefined>
}

interface Running extends Omit<Wanted, 'start'> {
  firstTry: Promise<unknown>
  unwanted: AbortController
  stop(): Promise<void>
}

/** Keeps the sockets and pollers of the running config going, by source id. */
export class Listeners {
  readonly #host: Host
  readonly #running = new Map<string, Running>()
  readonly #stopping = new Map<string, Promise<void>>()

  constructor(host: Host) {
    this.#host = host
  }

  /** Starts what is wanted and doesn't run. Rejects if a first try fails; more tries follow. */
  async start(wanted: ReadonlyMap<string, Wanted>): Promise<void> {
    await Promise.all([...wanted].map(([id, source]) => this.#start(id, source)))
  }

  /** Resolves when all that is not wanted as it runs has drained. */
  async stop(wanted: ReadonlyMap<string, Wanted> = new Map()): Promise<void> {
    const leaving = [...this.#running].filter(
      ([id, old]) => wanted.get(id)?.version !== old.version,
    )
    for (const [id, { unwanted }] of leaving) {
      this.#running.delete(id)
      // Another try could take a socket back from its heir.
      unwanted.abort()
    }
    const freesPorts = leaving.some(([, old]) => old.hasPorts)
    const heirs = [...wanted].filter(([, source]) => freesPorts && source.hasPorts)
    const takenOver = Promise.allSettled(heirs.map(([id, source]) => this.#start(id, source)))
    for (const [id, { stop }] of leaving) {
      const stopped = takenOver
        .then(stop)
        .catch((error) =>
          this.#host.log.error('A source failed to stop', { subject: id, cause: messageOf(error) }),
        )
      this.#stopping.set(
        id,
        Promise.all([this.#stopping.get(id), stopped]).then(() => {}),
      )
    }
    await Promise.all(this.#stopping.values())
  }

  #start(id: string, { version, hasPorts, start }: Wanted): Promise<unknown> {
    const running = this.#running.get(id)
    if (running) return running.firstTry.catch(() => {})
    const { clock, log } = this.#host
    const unwanted = new AbortController()
    const first = Promise.resolve(hasPorts || this.#stopping.get(id)).then(start)
    const retry = async (error: unknown): Promise<Listener | undefined> => {
      log.error('A source could not start', { subject: id, cause: messageOf(error) })
      await sleep(clock, RETRY_MILLISECONDS, unwanted.signal)
      return unwanted.signal.aborted ? undefined : start().catch(retry)
    }
    const started = first.catch(retry)
    const stop = async () => (await started)?.stop()
    this.#running.set(id, { version, hasPorts, firstTry: first, unwanted, stop })
    return first
  }
}
