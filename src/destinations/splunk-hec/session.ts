import type { Clock } from '../../core/clock.ts'
import { messageOf } from '../../core/log.ts'
import { isRecord } from '../../core/values.ts'
import type { Problem } from '../destination.ts'
import type { Client, Reply } from '../sender/client.ts'
import { isSuccess } from '../sender/status.ts'
import { isHecSuccess } from './replies.ts'

interface Waiter {
  since: number
  settle(problem?: Problem): void
}

const SOONEST_POLL_MILLISECONDS = 20
const LATEST_POLL_MILLISECONDS = 1000
/** How long an endpoint may deny acknowledgements before it is believed: a proxy's 404 may pass. */
const DENIAL_MILLISECONDS = 10_000
const ACK_IS_DISABLED = 14

const deniesAcks = (reply: Reply): boolean =>
  [404, 405, 501].includes(reply.status) ||
  reply.json?.code === ACK_IS_DISABLED ||
  (isSuccess(reply) && isHecSuccess(reply))

export interface AckSettings {
  client: Client
  clock: Clock
  ackUrl: URL
  token: string
  timeoutSec: number
  onRepeatedId(): void
}

interface ChannelState {
  readonly guid: string
  /** It gets no more requests. */
  isRetired: boolean
  /** Two indexers may have given out the same id on it. */
  readonly isAmbiguous: boolean
}

/**
 * A channel on one indexer, to which a load balancer's cookies lead. One poll asks for all the ids
 * that are outstanding there.
 */
export class Session {
  readonly cookie: string
  readonly headers: Record<string, string>
  /** The highest id given out so far. */
  highestId = -1
  readonly #settings: AckSettings
  readonly #channel: ChannelState
  readonly #successors = new Map<string, Session>()
  readonly #waiters = new Map<number, Waiter>()
  /** The ids that are waited for, and those that were given up. */
  readonly #unconfirmed = new Set<number>()
  #cancelPoll: (() => void) | undefined
  #isPolling = false
  #lastFault = ''
  #hasAnsweredPolls = false
  #deniedSince: number | undefined

  constructor(settings: AckSettings, channel: ChannelState, cookie: string) {
    this.#settings = settings
    this.#channel = channel
    this.cookie = cookie
    this.headers = {
      authorization: `Splunk ${settings.token}`,
      'x-splunk-request-channel': channel.guid,
      ...(cookie && { cookie }),
    }
  }

  /** The session that a request really took, which set out on this one. */
  after(reply: Reply): Session {
    const cookie = this.#cookieAfter(reply)
    if (cookie === this.cookie) return this
    const session =
      this.#successors.get(cookie) ?? new Session(this.#settings, this.#channel, cookie)
    this.#successors.set(cookie, session)
    return session
  }

  /** `highestBefore` is `highestId` as it was when the request set out. */
  confirm(id: number, highestBefore: number, signal: AbortSignal) {
    const twice = this.#problem('gave out an acknowledgement id twice')
    const hasGoneBack = id <= highestBefore && this.highestId >= highestBefore
    if (hasGoneBack || this.#waiters.has(id)) {
      this.#settings.onRepeatedId()
      this.#settleAll(twice)
      this.highestId = id
    }
    // It has restarted, or it is several indexers. Then another's answer would pass for this one's.
    if (this.#unconfirmed.has(id)) return Promise.resolve(twice)
    this.#unconfirmed.add(id)
    this.highestId = Math.max(this.highestId, id)

    return new Promise<Problem | undefined>((resolve) => {
      const { clock, timeoutSec } = this.#settings
      const abandon = () => settle(this.#problem('had not yet acknowledged the events'))
      const cancelTimeout = clock.after(timeoutSec * 1000, () => {
        this.#channel.isRetired = true
        settle(this.#problem(`gave no acknowledgement in ${timeoutSec} s${this.#lastFault}`))
      })
      const settle = (problem?: Problem) => {
        cancelTimeout()
        signal.removeEventListener('abort', abandon)
        this.#waiters.delete(id)
        if (!problem) this.#unconfirmed.delete(id)
        if (this.#waiters.size === 0) this.#stopTimer()
        resolve(problem)
      }
      this.#waiters.set(id, { since: clock.now(), settle })
      signal.addEventListener('abort', abandon)
      if (signal.aborted) abandon()
      this.#schedule()
    })
  }

  #cookieAfter({ headers }: Reply): string {
    const given = headers.getSetCookie().map((cookie) => cookie.split(';')[0].trim())
    const pairs = [...this.cookie.split('; '), ...given].filter(Boolean)
    return [...new Map(pairs.map((pair) => [pair.split('=')[0], pair])).values()].join('; ')
  }

  #settleAll(problem?: Problem): void {
    for (const waiter of this.#waiters.values()) waiter.settle(problem)
  }

  /** The longer the oldest id has waited, the rarer the polls. */
  #schedule(): void {
    const [oldest] = this.#waiters.values()
    if (!oldest || this.#cancelPoll || this.#isPolling) return
    const { clock } = this.#settings
    const delay = Math.max(SOONEST_POLL_MILLISECONDS, (clock.now() - oldest.since) / 4)
    this.#cancelPoll = clock.after(Math.min(delay, LATEST_POLL_MILLISECONDS), async () => {
      this.#cancelPoll = undefined
      this.#isPolling = true
      await this.#poll()
      this.#isPolling = false
      this.#schedule()
    })
  }

  #stopTimer(): void {
    this.#cancelPoll?.()
    this.#cancelPoll = undefined
  }

  async #poll(): Promise<void> {
    const { client, ackUrl } = this.#settings
    const asked = [...this.#waiters]
    try {
      const reply = await client.exchange({
        url: new URL(`?channel=${this.#channel.guid}`, ackUrl).href,
        method: 'POST',
        headers: { 'content-type': 'application/json', ...this.headers, ...client.headers },
        body: JSON.stringify({ acks: asked.map(([id]) => id) }),
      })
      const acks = reply.json?.acks
      if (!isRecord(acks)) {
        if (this.#hasAnsweredPolls || !deniesAcks(reply)) throw new Error(reply.describe())
        return this.#doWithoutAcks(reply)
      }
      this.#hasAnsweredPolls = true
      this.#lastFault = ''
      if (this.#cookieAfter(reply) !== this.cookie) {
        // Some load balancers renew their cookie in each reply, so this may be the same indexer.
        this.#channel.isRetired = true
        const moved = this.#problem('may have passed a poll to another indexer')
        if (this.#channel.isAmbiguous) return this.#settleAll(moved)
      }
      for (const [id, waiter] of asked) {
        if (acks[id] === true && this.#waiters.get(id) === waiter) waiter.settle()
      }
    } catch (error) {
      // The indexer may have restarted, and would then give out old ids again.
      this.#channel.isRetired = true
      this.#deniedSince = undefined
      this.#lastFault = ` (${messageOf(error)})`
    }
  }

  /** Some receivers give out ids that can't be asked about. Sending again would never end. */
  #doWithoutAcks(reply: Reply): void {
    const { clock, client } = this.#settings
    const { log } = client.host
    this.#lastFault = ` (${reply.describe()})`
    this.#deniedSince ??= clock.now()
    if (clock.now() - this.#deniedSince < DENIAL_MILLISECONDS) return
    const details = { subject: this.#settings.ackUrl.origin, cause: reply.describe() }
    log.warn('A back end gives ids but no acknowledgements, so its 200 counts as delivery', details)
    this.#settleAll()
  }

  #problem(what: string): Problem {
    return { kind: 'unreachable', message: `${this.#settings.ackUrl.origin} ${what}` }
  }
}
