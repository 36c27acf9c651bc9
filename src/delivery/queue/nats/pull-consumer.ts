import { AckPolicy, type ConsumerInfo, JetStreamApiCodes } from '@nats-io/jetstream'
import { createInbox, type Msg, millis, nanos, type Subscription } from '@nats-io/transport-node'
import { messageOf } from '../../../core/log.ts'
import type { Changes } from '../changes.ts'
import type { Receipt } from '../queue.ts'
import { apiCodeOf } from './jetstream.ts'
import type { LaneStream } from './lane-stream.ts'
import { type Message, piecesOf, readHeader } from './message.ts'

const CONSUMER = 'collectors'
const MOST_COLLECTORS = 4096
/** How long past its expiry a pull may go unanswered. */
const SILENCE_MILLISECONDS = 1500
/** The statuses that end a pull in good order: nothing is there, and its time is up. */
const ENDINGS = [404, 408]

interface Held {
  reply: string
  pieces: number[]
}

/**
 * A lane's durable consumer, which all collectors share. It is pulled through one inbox: the
 * client's `fetch` loses what is on its way when it is stopped, and holds bytes until their ack.
 */
export class PullConsumer {
  hasBacklog = false
  wasUnanswered = false
  readonly #stream: LaneStream
  readonly #changes: Changes
  readonly #onMessage: (message: Message) => void
  readonly #inbox = createInbox()
  readonly #subscription: Subscription
  /** By sequence number. */
  readonly #held = new Map<number, Held>()
  #pull: { reply: string; wanted: number; cancel(): void } | undefined
  #pulls = 0
  #isOpen = false
  #cancelHeartbeat = () => {}

  constructor(stream: LaneStream, changes: Changes, onMessage: (message: Message) => void) {
    this.#stream = stream
    this.#changes = changes
    this.#onMessage = onMessage
    this.#subscription = stream.jetStream.connection.subscribe(`${this.#inbox}.*`, {
      callback: (error, message) => (error ? undefined : this.#receive(message)),
    })
  }

  get isPulling(): boolean {
    return this.#pull !== undefined
  }

  /** Asks for messages, unless a pull is under way. With no time, for those that are there. */
  async pull(wanted: number, milliseconds: number): Promise<void> {
    const { jetStream, name } = this.#stream
    if (!this.#isOpen) await this.#open()
    if (this.#pull || this.#subscription.isClosed() || this.#subscription.isDraining()) return
    const reply = `${this.#inbox}.${++this.#pulls}`
    const terms = milliseconds > 0 ? { expires: nanos(Math.ceil(milliseconds)) } : { no_wait: true }
    const request = JSON.stringify({ batch: wanted, ...terms })
    jetStream.connection.publish(`$JS.API.CONSUMER.MSG.NEXT.${name}.${CONSUMER}`, request, {
      reply,
    })
    const cancel = jetStream.host.clock.after(milliseconds + SILENCE_MILLISECONDS, () =>
      this.#endPull(false),
    )
    this.#pull = { reply, wanted, cancel }
  }

  receiptFor(sequences: number[]): Receipt {
    const settle = (word: '+ACK' | '-NAK') => () => {
      for (const sequence of sequences.splice(0)) {
        const held = this.#held.get(sequence)
        if (!held) continue
        this.#held.delete(sequence)
        this.#tell(held, word)
        if (word === '+ACK') this.#stream.remove(held.pieces)
      }
    }
    return { done: settle('+ACK'), release: settle('-NAK') }
  }

  /** Gives back all that it holds. */
  async close(): Promise<void> {
    this.#cancelHeartbeat()
    this.#endPull(true)
    await this.#subscription.drain().catch(() => {})
    this.receiptFor([...this.#held.keys()]).release()
  }

  async #open(): Promise<void> {
    const { jetStream, name, batches } = this.#stream
    const { consumers } = jetStream.manager
    const create = (error: unknown): Promise<ConsumerInfo> => {
      if (apiCodeOf(error) !== JetStreamApiCodes.ConsumerNotFound) throw error
      return consumers.add(name, {
        durable_name: CONSUMER,
        filter_subject: batches,
        ack_policy: AckPolicy.Explicit,
        ack_wait: nanos(jetStream.failoverMilliseconds),
        max_ack_pending: -1,
        max_waiting: MOST_COLLECTORS,
      })
    }
    const { config } = await this.#stream.whenOpen(() =>
      consumers.info(name, CONSUMER).catch(create),
    )
    if (this.#subscription.isClosed()) return
    this.#isOpen = true
    this.#beatEvery(millis(config.ack_wait ?? 0) / 4)
  }

  /** Extends the ack wait of all that is held, however slow its destination or long its window. */
  #beatEvery(milliseconds: number): void {
    this.#cancelHeartbeat()
    for (const held of this.#held.values()) this.#tell(held, '+WPI')
    const { clock } = this.#stream.jetStream.host
    this.#cancelHeartbeat = clock.after(milliseconds, () => this.#beatEvery(milliseconds))
  }

  #tell({ reply }: Held, word: string): void {
    const { connection } = this.#stream.jetStream
    if (!connection.isClosed()) connection.publish(reply, word)
  }

  #receive(received: Msg): void {
    const { subject, reply, headers } = received
    if (!reply) {
      if (subject !== this.#pull?.reply) return
      this.hasBacklog = false
      // After any other status the pull is left to lapse, which spaces out the tries.
      if (ENDINGS.includes(headers?.code ?? 0)) this.#endPull(true)
      return
    }
    try {
      this.#hold(received, reply)
    } catch (error) {
      const details = { subject: this.#stream.lane, cause: messageOf(error) }
      this.#stream.jetStream.host.log.error('A message in NATS is left unread', details)
    }
    if (this.#pull && --this.#pull.wanted === 0) this.#endPull(true)
    else this.#changes.announce()
  }

  #hold({ headers, data: body }: Msg, reply: string): void {
    // $JS.ACK.[domain.account.]stream.consumer.deliveries.sequence.delivery.time.pending
    const tokens = reply.split('.')
    const [sequence, , time, pending] = tokens.slice(tokens.length > 9 ? 7 : 5).map(Number)
    this.hasBacklog = pending > 0
    if (this.#held.has(sequence)) return
    const message = { sequence, queuedAt: millis(time), header: readHeader(headers), body }
    this.#held.set(sequence, { reply, pieces: piecesOf(message) })
    this.#onMessage(message)
  }

  #endPull(wasAnswered: boolean): void {
    this.#pull?.cancel()
    this.#pull = undefined
    this.wasUnanswered = !wasAnswered
    if (!wasAnswered) this.#isOpen = this.hasBacklog = false
    this.#changes.announce()
  }
}
