import { steadyClock } from '../../core/clock.ts'
import type { Problem } from '../destination.ts'
import type { Client, Reply } from '../sender/client.ts'
import { type AckSettings, Session } from './session.ts'

/** Behind a load balancer with cookies, so many channels share the load. */
const STICKY_CHANNELS = 8
/** A new channel lets the load balancer choose again. */
const LIFE_MILLISECONDS = 30_000
/** After an id was repeated, each request has a channel to itself for this long. */
const WARY_MILLISECONDS = 300_000

/** What one request sends, and what is to be told of its fate. */
export interface Ticket {
  headers: Record<string, string>
  /** Resolves when the indexer has the events of that reply on disk, or with why not. */
  confirm(id: number, reply: Reply, signal: AbortSignal): Promise<Problem | undefined>
  settle(hasFailed: boolean): void
}

/** A GUID, whose ids each indexer counts for itself. */
class Channel {
  readonly guid = crypto.randomUUID()
  readonly bornAt: number
  readonly ids = new Set<number>()
  /** That of its next request. */
  session: Session
  /** Its requests under way, and its ids that are outstanding. */
  load = 0
  isRetired = false
  isAmbiguous = false

  constructor(settings: AckSettings) {
    this.bornAt = settings.clock.now()
    this.session = new Session(settings, this, '')
  }
}

/** The channels of one token at one URL. */
export class Channels {
  readonly #settings: AckSettings
  /** The one that was used last comes last. */
  #open: Channel[] = []
  #isSticky = false
  #waryUntil = Number.NEGATIVE_INFINITY

  constructor(client: Client, url: URL, token: string, timeoutSec: number) {
    const ackUrl = new URL(url)
    ackUrl.pathname = `${url.pathname.replace(/(?:\/(?:event|raw))?(?:\/1\.0)?\/?$/, '')}/ack`
    const clock = steadyClock(client.host.clock)
    const onRepeatedId = () => {
      this.#waryUntil = clock.now() + WARY_MILLISECONDS
    }
    this.#settings = { client, clock, ackUrl, token, timeoutSec, onRepeatedId }
  }

  ticket(): Ticket {
    const channel = this.#choose()
    const { session } = channel
    const { highestId } = session
    channel.load++
    return {
      headers: session.headers,
      confirm: async (id, reply, signal) => {
        const taken = session.after(reply)
        if (taken !== session) {
          this.#isSticky = true
          if (channel.session.cookie === '') channel.session = taken
          else if (channel.session.cookie !== taken.cookie) channel.isRetired = true
        }
        channel.isAmbiguous ||= channel.ids.has(id)
        channel.ids.add(id)
        channel.load++
        const problem = await taken.confirm(id, taken === session ? highestId : -1, signal)
        channel.load--
        return problem
      },
      settle(hasFailed) {
        channel.load--
        // It may have reached another indexer. And the next try should not be led to the same one.
        if (hasFailed) channel.isRetired = channel.isAmbiguous = true
      },
    }
  }

  /** The least loaded, so that an indexer which stalls gets no more. */
  #choose(): Channel {
    const now = this.#settings.clock.now()
    // Only the indexer that took a channel's one request can confirm it, wherever the polls go.
    if (now < this.#waryUntil) return new Channel(this.#settings)
    const oldest = now - LIFE_MILLISECONDS
    const open = this.#open.filter(({ isRetired, bornAt }) => !isRetired && bornAt > oldest)
    // Until its cookie comes, a channel's requests could each go to another indexer.
    const ready = open.filter(
      ({ session, load }) => !this.#isSticky || session.cookie || load === 0,
    )
    const isEnough = ready.length > 0 && open.length >= (this.#isSticky ? STICKY_CHANNELS : 1)
    const channel = isEnough
      ? ready.reduce((best, other) => (other.load < best.load ? other : best))
      : new Channel(this.#settings)
    this.#open = [...open.filter((other) => other !== channel), channel]
    return channel
  }
}
