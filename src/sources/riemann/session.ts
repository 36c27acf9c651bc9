import { Buffer } from 'node:buffer'
import { messageOf } from '../../core/log.ts'
import { type Fields, parseJson } from '../../core/values.ts'
import { ReadBuffer } from '../../formats/read-buffer.ts'
import type { Ingest } from '../ingest.ts'
import { FREE_BYTES } from '../memory.ts'
import { acknowledger } from '../sockets/acknowledger.ts'
import type { Connection, Session } from '../sockets/connection.ts'
import { ConnectionError } from '../sockets/errors.ts'
import type { StartContext } from '../source.ts'
import { eventsOf, toRiemann } from './events.ts'
import { type Message, readMessage, writeReply } from './messages.ts'

const OK = writeReply({ ok: true })
const MAX_QUERY_BYTES = 64 * 1024
const MAX_RESULTS = 100_000
/** A client that sends on without reading is paused when so many replies are owed. */
const MAX_OWED = 10_000

/** One client's connection. Each message gets a reply, in order, once its events are safe. */
export class RiemannSession implements Session {
  readonly ingest: Ingest
  readonly acknowledges = true
  readonly #connection: Connection
  readonly #context: StartContext
  readonly #answersQueries: boolean | undefined
  readonly #unread = new ReadBuffer()
  /** How many messages wait for the next commit. */
  #owed = 0
  readonly #reply: () => Promise<void> | undefined

  constructor(connection: Connection, context: StartContext, answersQueries?: boolean) {
    this.#answersQueries = answersQueries
    this.ingest = context.open()
    this.#connection = connection
    this.#context = context
    this.#reply = acknowledger(connection, this.ingest, () => {
      const count = this.#owed
      this.#owed = 0
      return count > 0 ? Buffer.alloc(count * OK.length, OK) : undefined
    })
  }

  get heldBytes(): number {
    return Math.max(0, this.#unread.bytes.length - FREE_BYTES)
  }

  data(chunk: Buffer): Promise<void> | undefined {
    this.#unread.push(chunk)
    return this.#read(0)
  }

  async end(): Promise<void> {
    await this.#reply()
  }

  #read(start: number): Promise<void> | undefined {
    const { bytes } = this.#unread
    let at = start
    while (at + 4 <= bytes.length) {
      const size = bytes.readUInt32BE(at)
      if (size > this.#context.limits.maxEnvelopeBytes) {
        const cause = 'A message is larger than "limits.maxEnvelopeBytes", or the client uses TLS'
        throw new ConnectionError('oversized', cause)
      }
      if (at + 4 + size > bytes.length) break
      at += 4 + size
      const waiting = this.#take(bytes.subarray(at - size, at))
      if (waiting) return waiting.then(() => this.#read(at))
    }
    this.#unread.drop(at)
    const replying = this.#reply()
    return this.#owed > MAX_OWED ? replying : undefined
  }

  #take(bytes: Buffer): Promise<void> | undefined {
    let message: Message
    try {
      message = readMessage(bytes)
    } catch (error) {
      throw new ConnectionError('malformed', `A message can't be read: ${messageOf(error)}`)
    }
    const { ingest } = this
    const { events, query } = message
    const now = this.#context.host.clock.now() / 1000
    const waiting = events && ingest.add(eventsOf(events, ingest.sender, now), bytes.length)
    if (query && bytes.length > MAX_QUERY_BYTES) {
      throw new ConnectionError('oversized', 'A query is over 64 KiB')
    }
    if (query) return this.#answer(query.string ?? '', waiting)
    this.#owed++
    return waiting
  }

  async #answer(query: string, adding: Promise<void> | undefined): Promise<void> {
    await adding
    await this.#reply()
    await this.ingest.commit()
    const reply = await this.#context.queryIndex(query, MAX_RESULTS + 1, this.#answersQueries).then(
      (found): Message =>
        found.length > MAX_RESULTS
          ? { ok: false, error: `The query matches over ${MAX_RESULTS} events` }
          : { ok: true, events: found.map((json) => toRiemann(parseJson(json) as Fields)) },
      (error): Message => ({ ok: false, error: messageOf(error) }),
    )
    this.#connection.write(writeReply(reply))
    await this.#connection.drained()
  }
}
