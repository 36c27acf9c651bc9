import { Buffer } from 'node:buffer'
import type { JetStreamClient, StreamInfo } from '@nats-io/jetstream'
import { type MsgHdrs, nuid } from '@nats-io/transport-node'
import { steadyClock } from '../../../core/clock.ts'
import { messageOf } from '../../../core/log.ts'
import type { Parcel } from '../../../event/batch.ts'
import type { StoredBatch } from '../queue.ts'
import { apiCodeOf, type JetStream } from './jetstream.ts'
import { headerOf, type Message, piecesOf, readHeader, writeHeader } from './message.ts'
import { openLaneStream, tokenOf } from './stream-setup.ts'

/** NATS is at its best with messages of this size, whatever a server allows. */
const LARGEST_MESSAGE_BYTES = 1 << 20
/** For the headers that the client and the server add. */
const HEADER_ROOM_BYTES = 256
const PIECES_AT_ONCE = 8
/** A message follows its pieces within this time, or never. */
const PIECES_MILLISECONDS = 120_000
const ABANDONED_MILLISECONDS = 5 * PIECES_MILLISECONDS

/** The JetStream stream of one lane, so that each fills, drains and fails on its own. */
export class LaneStream {
  readonly jetStream: JetStream
  readonly lane: string
  readonly name: string
  /** A batch's subject ends in its number of events, so that the server can count them. */
  readonly batches: string
  readonly #pieces: string
  readonly #client: JetStreamClient
  readonly #removals = new Set<Promise<unknown>>()
  #opened: Promise<StreamInfo> | undefined
  #maxMessageBytes = LARGEST_MESSAGE_BYTES

  constructor(jetStream: JetStream, lane: string) {
    const { name } = jetStream.config
    const token = tokenOf(lane)
    this.jetStream = jetStream
    this.lane = lane
    this.name = `${name}_${token}`
    this.batches = `${name}.lane.${token}.batch.*`
    this.#pieces = `${name}.lane.${token}.piece`
    this.#client = jetStream.manager.jetstream()
  }

  get maxMessageBytes(): number {
    return Math.min(this.#maxMessageBytes, this.jetStream.connection.info?.max_payload ?? Infinity)
  }

  /** Runs a request once the stream exists. After a failure, that is checked anew. */
  async whenOpen<Result>(request: () => Promise<Result>): Promise<Result> {
    this.#opened ??= openLaneStream(this.jetStream, this.lane)
    const opened = this.#opened
    try {
      const { max_msg_size } = (await opened).config
      if (max_msg_size > 0) this.#maxMessageBytes = Math.min(max_msg_size, LARGEST_MESSAGE_BYTES)
      return await request()
    } catch (error) {
      if (this.#opened === opened) this.#opened = undefined
      throw error
    }
  }

  /** Resolves when JetStream has stored the parcel. */
  async store(parcel: Parcel): Promise<void> {
    const header = headerOf(parcel)
    const subject = this.batches.replace('*', String(parcel.count))
    const room = this.maxMessageBytes - HEADER_ROOM_BYTES
    if (header.size + Buffer.byteLength(JSON.stringify(header)) <= room) {
      await this.#publish(subject, parcel.bytes, writeHeader(header))
      return
    }
    const list = Buffer.from(JSON.stringify(await this.#storePieces(parcel.bytes, room)))
    await this.#publish(subject, list, writeHeader({ ...header, inPieces: true }))
  }

  /** The first message from this sequence number on, as any replica has it. */
  async messageFrom(sequence: number): Promise<Message | undefined> {
    const found = await this.#firstOn(this.batches, sequence)
    if (!found) return undefined
    const header = readHeader(found.header)
    return { sequence: found.seq, queuedAt: found.time.getTime(), header, body: found.data }
  }

  /** Joins messages that have one label. Those whose pieces are gone were delivered before. */
  async batchOf(messages: Message[]): Promise<StoredBatch | undefined> {
    const parts: Uint8Array[] = []
    let count = 0
    for (const message of messages) {
      const { inPieces } = message.header
      const bodies = inPieces ? await this.#readPieces(message) : [message.body]
      if (!bodies) continue
      parts.push(...bodies)
      count += message.header.count
    }
    if (parts.length === 0) return undefined
    const [{ header, queuedAt }] = messages
    const { sender, deadReason, diverted, passed } = header
    const flat = messages.every((message) => message.header.flat)
    const bytes = parts.length === 1 ? parts[0] : Buffer.concat(parts)
    return { bytes, count, flat, sender, deadReason, diverted, passed, queuedAt }
  }

  /** Deletes in the background. */
  remove(sequences: number[]): void {
    const { jetStream } = this
    for (const sequence of sequences) {
      const removal = jetStream
        .withRetries(() => jetStream.manager.streams.deleteMessage(this.name, sequence, false))
        .catch((error) => {
          // The server's own refusal means that the message is gone already.
          if (apiCodeOf(error) !== undefined || jetStream.connection.isClosed()) return
          const details = { subject: this.lane, cause: messageOf(error) }
          jetStream.host.log.warn('A finished batch could not be removed from NATS yet', details)
          this.remove([sequence])
        })
        .finally(() => this.#removals.delete(removal))
      this.#removals.add(removal)
    }
  }

  removed(): Promise<unknown> {
    return Promise.all(this.#removals)
  }

  /** Removes pieces whose message never came, which are those far older than every message. */
  async sweep(): Promise<void> {
    const { manager, host } = this.jetStream
    const first = (subject: string, seq = 1) =>
      manager.streams.getMessage(this.name, { seq, next_by_subj: subject } as { seq: number })
    const now = host.clock.now()
    const limit = ((await first(this.batches))?.time.getTime() ?? now) - ABANDONED_MILLISECONDS
    let piece = await first(this.#pieces)
    for (
      ;
      piece && piece.time.getTime() < limit;
      piece = await first(this.#pieces, piece.seq + 1)
    ) {
      this.remove([piece.seq])
    }
  }

  #firstOn(subject: string, seq: number) {
    return this.jetStream.manager.direct.getMessage(this.name, { seq, next_by_subj: subject })
  }

  /** Gives its sequence number. The id lets the server ignore a retry of what it has stored. */
  #publish(subject: string, body: Uint8Array, headers?: MsgHdrs): Promise<number> {
    const options = { headers, msgID: nuid.next() }
    return this.jetStream.withRetries(async () => {
      const { seq } = await this.whenOpen(() => this.#client.publish(subject, body, options))
      if (seq === 0) throw new Error('JetStream has not confirmed the batch')
      return seq
    })
  }

  async #storePieces(bytes: Uint8Array, size: number): Promise<number[]> {
    const clock = steadyClock(this.jetStream.host.clock)
    const deadline = clock.now() + PIECES_MILLISECONDS
    const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => at * size)
    const stored: number[] = []
    while (starts.length > 0) {
      const results = await Promise.allSettled(
        starts
          .splice(0, PIECES_AT_ONCE)
          .map((start) => this.#publish(this.#pieces, bytes.subarray(start, start + size))),
      )
      for (const result of results) if (result.status === 'fulfilled') stored.push(result.value)
      const failure = results.find((result) => result.status === 'rejected')
      if (failure || clock.now() > deadline) {
        this.remove(stored)
        throw failure?.reason ?? new Error('NATS took too long to store a large batch')
      }
    }
    return stored
  }

  async #readPieces(message: Message): Promise<Uint8Array[] | undefined> {
    const { manager, host } = this.jetStream
    // A replica may lag, so only the leader can say that a piece is gone.
    const read = async (seq: number) =>
      (await manager.direct.getMessage(this.name, { seq })) ??
      (await manager.streams.getMessage(this.name, { seq }))
    const sequences = piecesOf(message)
    const pieces: Uint8Array[] = []
    while (sequences.length > 0) {
      for (const piece of await Promise.all(sequences.splice(0, PIECES_AT_ONCE).map(read))) {
        if (piece) {
          pieces.push(piece.data)
          continue
        }
        const details = { subject: this.lane, events: message.header.count }
        host.log.warn('A large batch came again after its pieces were removed', details)
        return undefined
      }
    }
    return pieces
  }
}
