import type { LaneStatus, Lease, Receipt, StoredBatch, Wait } from '../queue.ts'
import { type Amount, Depth } from './depth.ts'
import type { JetStream } from './jetstream.ts'
import { LaneStream } from './lane-stream.ts'
import { LaneWriter } from './lane-writer.ts'
import type { Reader } from './reader.ts'
import { SharedReader } from './shared-reader.ts'

/** A lane in JetStream, as one collector sees it. */
export class Lane {
  readonly stream: LaneStream
  readonly depth: Depth
  readonly writer: LaneWriter
  reader: Reader | undefined

  constructor(jetStream: JetStream, name: string) {
    this.stream = new LaneStream(jetStream, name)
    this.depth = new Depth(jetStream.host.clock)
    this.writer = new LaneWriter(this.stream, this.depth)
  }

  async take(bytes: number, wait?: Wait): Promise<Lease | undefined> {
    this.reader ??= new SharedReader(this.stream)
    for (;;) {
      const taken = await this.reader.take(bytes, wait)
      if (!taken) return undefined
      const { messages, leftMore, done, release } = taken
      try {
        const { stream } = this
        const batch = await stream.jetStream.withRetries(() => stream.batchOf(messages))
        if (batch) {
          const amount = { events: batch.count, bytes: batch.bytes.length }
          return { batch, leftMore, receipt: this.#counting({ done, release }, amount) }
        }
      } catch (error) {
        release()
        throw error
      }
      done()
    }
  }

  /** Ends with the messages that are there now, however fast more come. */
  async *browse(): AsyncIterable<StoredBatch> {
    const { stream } = this
    const { jetStream } = stream
    const { state } = await jetStream.manager.streams.info(stream.name)
    for (let next = state.first_seq; next <= state.last_seq; ) {
      const message = await jetStream.withRetries(() => stream.messageFrom(next))
      if (!message) return
      const batch = await stream.batchOf([message])
      if (batch) yield batch
      next = message.sequence + 1
    }
  }

  status(): LaneStatus {
    const { events, bytes, oldest } = this.depth
    return { name: this.stream.lane, events, bytes, oldest }
  }

  async close(): Promise<void> {
    await this.reader?.close()
    await this.stream.removed()
  }

  #counting({ done, release }: Receipt, amount: Amount): Receipt {
    return {
      release,
      done: () => {
        this.depth.subtract(amount)
        done()
      },
    }
  }
}
