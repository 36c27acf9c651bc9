import type { Buffer } from 'node:buffer'
import { fromBytes, isAscii, sliceText, toBytes } from '../../core/bytes.ts'
import type { Clock } from '../../core/clock.ts'
import { isEncoding } from '../../core/schema/common.ts'
import { Event } from '../../event/event.ts'
import { Arrival } from '../../event/metadata.ts'
import { standardCharset } from '../../formats/charset.ts'
import { Inflater } from '../../formats/s2s/inflater.ts'
import { type Labels, S2sError, type S2sItem, type S2sRecord } from '../../formats/s2s/record.ts'
import { MAX_CHANNELS, RecordReader } from '../../formats/s2s/record-reader.ts'
import { readZone } from '../../formats/s2s/zone.ts'
import type { Zone } from '../../formats/time/index.ts'
import type { Ingest } from '../ingest.ts'
import { Refusal } from '../replies.ts'
import type { Sender } from '../senders.ts'
import { Channel } from './channel.ts'

export interface ReceiverSetting {
  ingest: Ingest
  clock: Clock
  maxRecordBytes: number
  maxHeldBytes: number
  /** The host of events that name none. */
  peer: string | undefined
  usesZone: boolean
  /** Whether to note which records may be acknowledged. */
  acknowledges?: boolean
  maxInflatedBytes?: number
}

/** Each event repeats its record's names and fields, so little text can make much to store. */
const MAX_REPEATED_BYTES = 16 * 1024
const BATCH_BYTES = 4 * 1024 * 1024
const PIECE_BYTES = 64 * 1024
const CHANNEL_BYTES = 512
/** A busy forwarder may leave a file in the middle of a line while it reads others. */
const MID_LINE_PATIENCE = 6

const lengthOf = ({ host = '', source = '', sourcetype = '', index = '' }: Labels) =>
  host.length + source.length + sourcetype.length + index.length

/** Turns the records of one connection or request into events, and adds those to the queue. */
export class Receiver {
  /** Records whose events have all been added, to acknowledge after the next commit. */
  readonly settled: number[] = []
  /** The time in which the forwarder was read, which tells how long a channel has been silent. */
  now = 0
  readonly #setting: ReceiverSetting
  readonly #reader: RecordReader
  readonly #channels = new Map<number | string, Channel>()
  #inflater: Inflater | undefined
  /** What followed the start of compression in the last bytes. */
  #compressed: Buffer | undefined
  /** When any channel last got text to break. */
  #heardAt = 0
  #inflatedBytes = 0
  #zone: Zone | undefined
  #last: { labels: Labels; sender: Sender; arrival: Arrival } | undefined

  // What has not been added yet.
  #events: Event[] = []
  #ids: number[] = []
  #bytes = 0
  /** Since the last commit that was waited for. */
  #repeatedBytes = 0

  constructor(setting: ReceiverSetting) {
    this.#setting = setting
    this.#reader = new RecordReader(setting.maxRecordBytes)
  }

  get heldBytes(): number {
    let bytes = this.#reader.heldBytes
    for (const channel of this.#channels.values()) bytes += CHANNEL_BYTES + channel.heldBytes
    return bytes
  }

  get isInRecord(): boolean {
    return this.#reader.isInRecord
  }

  /** Takes the next bytes of a stream of version 4. */
  async read(bytes: Buffer): Promise<void> {
    const { maxInflatedBytes = Infinity } = this.#setting
    for await (const chunk of this.#inflater?.push(bytes) ?? [bytes]) {
      this.#inflatedBytes += chunk.length
      if (this.#inflatedBytes > maxInflatedBytes) {
        throw new S2sError('It inflates past "limits.maxInflatedBytes"', 'oversized')
      }
      this.#reader.push(chunk)
      await this.take(this.#reader)
      if (this.heldBytes > this.#setting.maxHeldBytes) {
        throw new S2sError('Its unfinished events fill "limits.maxActiveBytes"', 'oversized')
      }
    }
    const rest = this.#compressed
    this.#compressed = undefined
    if (rest) await this.read(rest)
  }

  /** Takes all that there is. What precedes a fault is kept. */
  async take(items: { next(): S2sItem | undefined }): Promise<void> {
    try {
      for (let item = items.next(); item; item = items.next()) {
        if (item.kind === 'close') this.#close(item.channel)
        else if (item.kind === 'compressed') this.#startInflating(item.rest)
        else if (item.kind === 'zone') this.#setZone(item.table)
        else if (item.text === '' || item.isAboutForwarder) this.#mark(item)
        else if (item.isWhole) this.#event(item)
        else await this.#chunk(item)
        if (this.#repeatedBytes > BATCH_BYTES) await this.#add()
      }
    } finally {
      await this.#add()
    }
  }

  /** Takes as whole what the chosen channels hold. */
  flush(isChosen: (channel: Channel) => boolean = () => true): Promise<void> | undefined {
    for (const channel of this.#channels.values()) {
      if (channel.isHolding && isChosen(channel)) this.#flush(channel)
    }
    return this.#add()
  }

  /** Flushes the channels that have given no event for so long. */
  flushStale(milliseconds: number): Promise<void> | undefined {
    const since = this.now - milliseconds
    return this.flush(({ endsInLine, heardAt, heldSince }) =>
      endsInLine
        ? this.#heardAt <= since || this.now - heardAt >= milliseconds * MID_LINE_PATIENCE
        : heldSince <= since,
    )
  }

  close(): void {
    this.#inflater?.close()
  }

  #add(): Promise<void> | undefined {
    const { ingest } = this.#setting
    const events = this.#events
    let waiting: Promise<void> | undefined
    const ids = this.#ids.splice(0)
    if (events.length > 0) {
      const bytes = this.#bytes
      this.#events = []
      this.#bytes = 0
      waiting = ingest.add(events, bytes)
    }
    for (const id of ids) this.settled.push(id)
    if (this.#repeatedBytes <= BATCH_BYTES) return waiting
    this.#repeatedBytes = 0
    return waiting ?? ingest.commit()
  }

  #startInflating(rest: Buffer): void {
    if (this.#inflater) throw new S2sError('The stream is compressed twice')
    this.#inflater = new Inflater()
    this.#compressed = rest
  }

  #setZone(table: string): void {
    if (this.#setting.usesZone) this.#zone = readZone(table)
    this.#last = undefined
  }

  #idOf({ id }: S2sRecord): number {
    return this.#setting.acknowledges ? id : 0
  }

  /** A record with no text for us. */
  #mark(record: S2sRecord): void {
    if (record.isLast) this.#rest(record.channel)
    if (this.#idOf(record)) this.#ids.push(record.id)
  }

  #event(record: S2sRecord): void {
    const { ingest, clock } = this.#setting
    const { sender } = ingest
    const { text, fields } = record
    const arrival = this.#arrivalOf(record, sender)
    const valid = isAscii(text)
      ? text
      : fromBytes(toBytes(text), () => sender.invalidBodies.value++)
    const event = Event.fromText(valid, arrival.origin, arrival.metadata)
    event.time = record.time ?? sender.intake.timeIn(event) ?? clock.now() / 1000
    if (fields) event.putAll(fields)
    if (this.#channels.size > 0) this.#rest(record.channel)
    this.#events.push(event)
    this.#bytes += text.length + record.fieldBytes
    this.#repeatedBytes += lengthOf(record)
    if (this.#idOf(record)) this.#ids.push(record.id)
  }

  async #chunk(record: S2sRecord): Promise<void> {
    const { text } = record
    const repeated = lengthOf(record) + record.fieldBytes
    if (repeated > MAX_REPEATED_BYTES) {
      throw new S2sError('The names and fields of a chunk of text are over 16 KiB', 'oversized')
    }
    const channel = this.#channelOf(record)
    this.#heardAt = this.now
    const step = Math.min(PIECE_BYTES, Math.ceil((4 * BATCH_BYTES) / (repeated + 1)))
    for (let at = 0; at < text.length; at += step) {
      const piece = sliceText(text, at, at + step)
      const events = channel.push(record, piece, this.now)
      for (const event of events) this.#events.push(event)
      this.#bytes += piece.length
      this.#repeatedBytes += events.length * repeated
      if (at + step < text.length) await this.#add()
    }
    if (this.#idOf(record)) channel.expect(record.id)
    if (record.isLast) this.#rest(record.channel)
    else channel.settle(this.#ids)
  }

  #channelOf(record: S2sRecord): Channel {
    const { sender } = this.#setting.ingest
    const known = this.#channels.get(record.channel)
    const arrival = this.#arrivalOf(record, sender)
    // After a reload, the new rulesets take over where nothing is held.
    const isCurrent = known && (known.isHolding || known.sender === sender) && !record.isFirst
    if (isCurrent && isSame(known.labels, record)) {
      known.arrival = arrival
      return known
    }
    this.#close(record.channel)
    if (this.#channels.size === MAX_CHANNELS) {
      throw new S2sError(`Over ${MAX_CHANNELS} channels are open`, 'oversized')
    }
    const { host, source, sourcetype, index } = record
    const charset = record.charset && standardCharset(record.charset)
    const encoding = sender.encoding ?? (charset && isEncoding(charset) ? charset : undefined)
    const channel = new Channel(sender, { host, source, sourcetype, index }, arrival, encoding)
    this.#channels.set(record.channel, channel)
    return channel
  }

  #arrivalOf(record: Labels, sender: Sender): Arrival {
    const last = this.#last
    if (last?.sender === sender && isSame(last.labels, record)) return last.arrival
    const { host, source, sourcetype, index } = record
    const { defaults, origin, allowsIndex } = sender
    if (index && allowsIndex?.(index) === false) throw new Refusal('incorrectIndex')
    const metadata = {
      host: host ?? defaults.host,
      source: source ?? defaults.source,
      sourcetype: sourcetype ?? defaults.sourcetype,
      index: index ?? defaults.index,
    }
    const arrival = new Arrival({
      origin,
      metadata,
      peer: () => this.#setting.peer,
      zone: this.#zone,
    })
    this.#last = { labels: { host, source, sourcetype, index }, sender, arrival }
    return arrival
  }

  /** Its file may grow later, under the same header. Only version 4 says when that is over. */
  #rest(key: number | string): void {
    const channel = this.#channels.get(key)
    if (channel) this.#flush(channel)
    if (typeof key === 'string') this.#channels.delete(key)
  }

  #close(key: number | string): void {
    this.#rest(key)
    this.#channels.delete(key)
  }

  #flush(channel: Channel): void {
    for (const event of channel.flush()) this.#events.push(event)
    channel.settle(this.#ids)
  }
}

const isSame = (one: Labels, other: Labels): boolean =>
  one.host === other.host &&
  one.source === other.source &&
  one.sourcetype === other.sourcetype &&
  one.index === other.index
