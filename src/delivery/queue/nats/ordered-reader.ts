import { sleep } from '../../../core/clock.ts'
import type { Receipt, Wait } from '../queue.ts'
import type { LaneStream } from './lane-stream.ts'
import { type Message, piecesOf } from './message.ts'
import type { Reader, Taken } from './reader.ts'

const POLL_MILLISECONDS = 50
const MOST_READS_AT_ONCE = 16

/**
 * Reads a lane by sequence number, for one collector at a time. A JetStream consumer would bring a
 * dead collector's messages again only after later ones; here its successor starts with them.
 */
export class OrderedReader implements Reader {
  /** Whether it is this collector's turn. */
  mayRead = () => true
  readonly #stream: LaneStream
  #ahead: Message[] = []
  #next = 1
  #readsAtOnce = 1
  /** Sequence numbers that were taken and put back. */
  #returned: number[] = []
  #isClosed = false

  constructor(stream: LaneStream) {
    this.#stream = stream
  }

  /** Starts again at the first message that no collector has finished. */
  rewind(): void {
    this.#ahead = []
    this.#returned = []
    this.#next = 1
  }

  async take(_bytes: number, wait?: Wait): Promise<Taken | undefined> {
    const isWanted = () => !this.#isClosed && !wait?.signal.aborted
    while (isWanted()) {
      const mustRead = this.#ahead.length === 0 || this.#returned.length > 0
      if (mustRead && this.mayRead()) await this.#readAhead()
      const message = isWanted() && this.mayRead() && this.#ahead.shift()
      if (message) {
        const receipt = this.#receiptFor(message.sequence, piecesOf(message))
        return { messages: [message], leftMore: this.#ahead.length > 0, ...receipt }
      }
      if (!wait) break
      await sleep(this.#stream.jetStream.host.clock, POLL_MILLISECONDS, wait.signal)
    }
    return undefined
  }

  async close(): Promise<void> {
    this.#isClosed = true
  }

  #receiptFor(sequence: number, pieces: number[]): Receipt {
    return {
      done: () => this.#stream.remove([sequence, ...pieces]),
      release: () => void this.#returned.push(sequence),
    }
  }

  async #readAhead(): Promise<void> {
    const next = this.#next
    const [returned] = this.#returned
    if (returned) {
      const [message] = await this.#read([returned])
      if (this.#returned[0] !== returned) return
      this.#returned.shift()
      if (message?.sequence === returned) this.#ahead.unshift(message)
      return
    }
    const found = await this.#read(Array.from({ length: this.#readsAtOnce }, (_, at) => next + at))
    // A rewind, or an earlier read, may have come between.
    if (next !== this.#next) return
    // Replicas that lag know fewer messages, so nothing after the first miss is sure to be next.
    for (const message of found) {
      if (!message) break
      if (message.sequence < this.#next) continue
      this.#ahead.push(message)
      this.#next = message.sequence + 1
    }
    this.#readsAtOnce = Math.max(1, Math.min(2 * this.#ahead.length, MOST_READS_AT_ONCE))
  }

  #read(starts: number[]): Promise<(Message | undefined)[]> {
    const stream = this.#stream
    return stream.jetStream.withRetries(() =>
      stream.whenOpen(() => Promise.all(starts.map((start) => stream.messageFrom(start)))),
    )
  }
}
