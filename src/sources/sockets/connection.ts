import type { Buffer } from 'node:buffer'
import type { Socket } from 'node:net'
import { release } from '../../core/bytes.ts'
import type { Clock } from '../../core/clock.ts'
import type { Ingest } from '../ingest.ts'
import type { Peer } from './addresses.ts'
import { ConnectionError } from './errors.ts'

/** One sender's connection, past any PROXY header and TLS. */
export interface Connection extends Peer {
  /** Does nothing once it is closed. A sender that reads no replies is not read either. */
  write(reply: Uint8Array | string): void
  /** Resolves when the sender has read the replies. If it is closed first, rejects. */
  drained(): Promise<void>
  /** Reads no more, and ends the session. An error is logged and counted. */
  close(error?: unknown): void
}

/** A protocol's side of one connection. Its calls never overlap, and one that throws closes it. */
export interface Session {
  /** Takes at most 64 KiB. While a promise that it gives is pending, nothing more is read. */
  data(chunk: Buffer): Promise<unknown> | undefined
  /** Called about four times a second while nothing comes, with the time since anything did. */
  quiet?(milliseconds: number): Promise<unknown> | undefined
  /** The last call, however the connection ends. It commits what is left, and may still reply. */
  end(): Promise<unknown>
  /** The bytes of unfinished messages, which count towards the listener's cap on memory. */
  readonly heldBytes: number
  /** Its own, if it has one, to commit and close after `end`. A failed commit closes the socket. */
  readonly ingest?: Ingest
  /** It keeps no chunk, so each is freed as soon as it has been taken. */
  readonly copies?: boolean
  /** Its sender repeats what was not acknowledged, so a stop need not read to the end. */
  readonly acknowledges?: boolean
}

/** What a connection needs of its listener. */
export interface Owner {
  clock: Clock
  idleMilliseconds: number
  hold(bytes: number): void
  report(error: unknown, peer: Peer): void
}

const PIECE_BYTES = 64 * 1024
/** On a stop, a sender is asked to close. It is read until it does, falls silent or takes too long. */
const DRAIN_QUIET_MILLISECONDS = 500
const DRAIN_MILLISECONDS = 3000
/** Closing a socket with unread bytes resets it, which can discard the last replies. */
const LINGER_MILLISECONDS = 500

/** Feeds a socket to a session, at the pace that the session takes it. */
export class SocketConnection implements Connection {
  readonly address: string
  readonly port: number
  heldBytes = 0
  readonly #socket: Socket
  readonly #owner: Owner
  readonly #closing = Promise.withResolvers<void>()
  #session!: Session
  #pending: Promise<unknown> | undefined
  #onDrained: (() => void) | undefined
  #isClosed = false
  #hasFailed = false
  /** Counted in ticks, between which the socket is read: a stall of this process is no silence. */
  #silence = 0
  /** How long it has been read since a stop began. Waiting for the queue does not count. */
  #drainedFor: number | undefined

  constructor(socket: Socket, peer: Peer, owner: Owner) {
    this.address = peer.address
    this.port = peer.port
    this.#socket = socket
    this.#owner = owner
  }

  /** Resolves when the connection is closed, and its events are safe or reported as lost. */
  async serve(session: Session): Promise<void> {
    this.#session = session
    const socket = this.#socket
    const close = () => this.close()
    socket.on('data', (chunk: Buffer) => {
      this.#silence = 0
      this.#call(() => this.#feed(chunk))
    })
    socket.on('end', close).on('error', close).on('close', close).resume()
    socket.on('drain', () => this.#pending || this.#isClosed || socket.resume())
    if (socket.destroyed || socket.readableEnded) close()
    await this.#closing.promise
    try {
      while (this.#pending) await this.#pending
      await this.#readRest()
      await session.end().finally(() => session.ingest?.commit())
    } catch (error) {
      this.#owner.report(error, this)
    }
    session.ingest?.close()
    await this.#hangUp()
  }

  write(reply: Uint8Array | string): void {
    const socket = this.#socket
    if (socket.writable && !socket.write(reply)) socket.pause()
  }

  async drained(): Promise<void> {
    while (this.#socket.writableNeedDrain) {
      if (this.#isClosed) throw new Error('The connection closed with replies unread')
      await new Promise<void>((resolve) => {
        this.#onDrained = resolve
        this.#socket.once('drain', resolve)
      })
    }
  }

  close(error?: unknown): void {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#hasFailed = error !== undefined
    this.#socket.pause()
    this.#hold(0)
    if (error !== undefined) this.#owner.report(error, this)
    this.#onDrained?.()
    this.#closing.resolve()
  }

  drain(): void {
    if (this.#session.acknowledges) this.close()
    else {
      this.#drainedFor = 0
      this.#silence = 0
      this.#socket.end()
    }
  }

  /** To be called regularly, with the time since the call before. */
  tick(elapsed: number): void {
    if (this.#isClosed || this.#pending) return
    const session = this.#session
    const silence = this.#silence
    this.#silence += elapsed
    if (this.#drainedFor !== undefined) {
      this.#drainedFor += elapsed
      if (silence >= DRAIN_QUIET_MILLISECONDS) this.close()
      else if (this.#drainedFor > DRAIN_MILLISECONDS) {
        // It is no fault of the stream, so what has come is still read.
        this.close()
        this.#owner.report(new ConnectionError('drain', 'It went on sending after a stop'), this)
      }
    } else if (session.ingest?.memory.failure) this.close(session.ingest.memory.failure)
    else if (silence > this.#owner.idleMilliseconds) {
      this.close(new ConnectionError('idle', 'It was silent for longer than "socketIdleTimeout"'))
    } else if (session.quiet && silence >= elapsed) this.#call(() => session.quiet?.(silence))
  }

  #feed(chunk: Buffer, start = 0): Promise<unknown> | undefined {
    for (let at = start; at < chunk.length && !this.#hasFailed; at += PIECE_BYTES) {
      const end = at + PIECE_BYTES
      const waiting = this.#session.data(chunk.subarray(at, end))
      if (waiting) return waiting.then(() => this.#feed(chunk, end))
    }
    if (this.#session.copies) release(chunk)
    return undefined
  }

  /** A reset leaves in the runtime's buffer what came while the session was waiting. */
  async #readRest(): Promise<void> {
    const socket = this.#socket.removeAllListeners('data')
    if (this.#hasFailed || this.#session.acknowledges || socket.readableLength === 0) return
    await this.#feed(socket.read() ?? new Uint8Array())
  }

  #call(task: () => Promise<unknown> | undefined): void {
    const before = this.#pending
    let waiting: Promise<unknown> | undefined
    try {
      waiting = before ? before.then(task) : task()
    } catch (error) {
      this.close(error)
    }
    if (!this.#isClosed) this.#hold(this.#session.heldBytes)
    if (!waiting) return
    this.#socket.pause()
    const pending = waiting
      .catch((error) => this.close(error))
      .then(() => {
        if (this.#pending !== pending) return
        this.#pending = undefined
        if (this.#isClosed) return
        this.#silence = 0
        if (!this.#socket.writableNeedDrain) this.#socket.resume()
        this.#hold(this.#session.heldBytes)
      })
    this.#pending = pending
  }

  #hold(bytes: number): void {
    const more = bytes - this.heldBytes
    this.heldBytes = bytes
    if (more !== 0) this.#owner.hold(more)
  }

  async #hangUp(): Promise<void> {
    const socket = this.#socket
    // Lingering discards what comes, which a sender that gets no replies would take as delivered.
    if (!this.#session.acknowledges && !socket.readableEnded) socket.destroy()
    if (socket.destroyed) return
    const { promise, resolve } = Promise.withResolvers<unknown>()
    const cancel = this.#owner.clock.after(LINGER_MILLISECONDS, () => resolve(undefined))
    socket.once('close', resolve).end().resume()
    await promise
    cancel()
    socket.destroy()
  }
}
