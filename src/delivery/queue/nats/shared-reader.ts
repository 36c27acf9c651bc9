import { Changes } from '../changes.ts'
import { labelText, type Wait } from '../queue.ts'
import type { LaneStream } from './lane-stream.ts'
import type { Message } from './message.ts'
import { PullConsumer } from './pull-consumer.ts'
import type { Reader, Taken } from './reader.ts'

const MOST_MESSAGES_A_PULL = 64
const IDLE_PULL_MILLISECONDS = 2000
const SHORTEST_PULL_MILLISECONDS = 20

/** Takes whatever no other collector has taken, and joins it into batches. */
export class SharedReader implements Reader {
  readonly #stream: LaneStream
  readonly #consumer: PullConsumer
  readonly #changes: Changes
  /** Pulled, and not yet taken. */
  #waiting: Message[] = []
  #waitingBytes = 0
  #usualBytes: number
  #takers = 0
  #cancelGivingBack = () => {}
  #isClosed = false

  constructor(stream: LaneStream) {
    this.#stream = stream
    this.#usualBytes = stream.maxMessageBytes
    this.#changes = new Changes(stream.jetStream.host.clock)
    this.#consumer = new PullConsumer(stream, this.#changes, (message) => {
      this.#waiting.push(message)
      this.#waitingBytes += message.header.size
      this.#usualBytes += (message.body.length - this.#usualBytes) / 4
      if (this.#takers === 0 && this.#waiting.length === 1) this.#giveBackSoon()
    })
  }

  async take(bytes: number, wait?: Wait): Promise<Taken | undefined> {
    this.#takers++
    this.#cancelGivingBack()
    try {
      await (wait ? this.#gather(bytes, wait) : this.#gatherWhatIsThere(bytes))
      return wait?.signal.aborted || this.#waiting.length === 0 ? undefined : this.#cut(bytes)
    } finally {
      if (--this.#takers === 0) this.#giveBackSoon()
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#changes.announce()
    await this.#consumer.close()
    this.#cancelGivingBack()
  }

  async #gather(bytes: number, { lingerMilliseconds, signal }: Wait): Promise<void> {
    const { clock } = this.#stream.jetStream.host
    const consumer = this.#consumer
    while (!signal.aborted && !this.#isClosed && this.#waitingBytes < bytes) {
      const [first] = this.#waiting
      const age = first ? Math.max(0, clock.now() - first.queuedAt) : 0
      const left = first ? lingerMilliseconds - age : IDLE_PULL_MILLISECONDS
      if (left <= 0 && !consumer.hasBacklog) return
      const arrived = this.#waiting.length
      await consumer.pull(this.#messagesFor(bytes), Math.max(left, SHORTEST_PULL_MILLISECONDS))
      const isOver = () => this.#isClosed || !consumer.isPulling || this.#waiting.length > arrived
      await this.#changes.until(isOver, signal, left > 0 ? left : IDLE_PULL_MILLISECONDS)
      // A clock that differs from the server's must not prolong the lingering.
      if (first && this.#waiting.length === arrived && consumer.isPulling) return
    }
  }

  async #gatherWhatIsThere(bytes: number): Promise<void> {
    if (this.#waiting.length > 0) return
    await this.#consumer.pull(this.#messagesFor(bytes), 0)
    await this.#changes.until(() => this.#isClosed || !this.#consumer.isPulling)
    if (this.#waiting.length === 0 && this.#consumer.wasUnanswered) {
      throw new Error(`NATS did not answer for the stream ${this.#stream.name}`)
    }
  }

  #messagesFor(bytes: number): number {
    const wanted = Math.ceil((bytes - this.#waitingBytes) / this.#usualBytes)
    return Math.max(1, Math.min(wanted, MOST_MESSAGES_A_PULL))
  }

  #cut(bytes: number): Taken {
    const label = labelText(this.#waiting[0].header)
    const messages: Message[] = []
    let size = 0
    let isFull = false
    this.#waiting = this.#waiting.filter((message) => {
      if (labelText(message.header) !== label) return true
      isFull ||= size > 0 && size + message.header.size > bytes
      if (isFull) return true
      messages.push(message)
      size += message.header.size
      return false
    })
    this.#waitingBytes -= size
    const leftMore = this.#waiting.length > 0 || this.#consumer.hasBacklog
    return { messages, leftMore, ...this.#consumer.receiptFor(messages.map(sequenceOf)) }
  }

  /** What this collector isn't getting to, another may. */
  #giveBackSoon(): void {
    const { host, failoverMilliseconds } = this.#stream.jetStream
    this.#cancelGivingBack()
    if (this.#waiting.length === 0 || this.#isClosed) return
    this.#cancelGivingBack = host.clock.after(failoverMilliseconds, () => {
      this.#consumer.receiptFor(this.#waiting.splice(0).map(sequenceOf)).release()
      this.#waitingBytes = 0
    })
  }
}

const sequenceOf = ({ sequence }: Message): number => sequence
