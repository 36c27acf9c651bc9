import { Buffer, isUtf8 } from 'node:buffer'
import zlib from 'node:zlib'
import * as v from 'valibot'
import { type ByteText, fromBytes, isGzip } from '../../core/bytes.ts'
import type { Host } from '../../core/host.ts'
import type { Event } from '../../event/event.ts'
import { Arrival } from '../../event/metadata.ts'
import { JsonCursor } from '../../formats/json/cursor.ts'
import { decodeJson } from '../../formats/json/decode.ts'
import { parseObject } from '../../formats/json/object.ts'
import { OPEN_BRACE, OPEN_BRACKET } from '../../formats/json/scanner.ts'
import { Slots, shared } from '../../formats/slots/slots.ts'
import { encodingOf } from '../binary.ts'
import { decoding } from '../decoding.ts'
import { headerText } from '../http/header-text.ts'
import type { HttpRequest } from '../http/request.ts'
import { brokenFurther, countSkipped, type Part } from '../records.ts'
import { Refusal } from '../replies.ts'
import type { Sender } from '../senders.ts'
import { cloudWatchEvents, cloudWatchMessagesIn } from './cloudwatch.ts'

/** A record is 1,000 KiB at most, and CloudWatch's unpack to a few megabytes. */
const MAX_INFLATED_BYTES = 32 * 1024 * 1024
/** Ten times as many as Firehose sends. */
const MAX_RECORDS = 100_000
const PIECE_BYTES = 64 * 1024

const attributesHeader = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ commonAttributes: v.record(v.string(), v.string()) }),
)

const malformed = (reason: string) => new Refusal('invalidFormat', { reason })

function decodeRecord(json: ByteText): Buffer {
  const data = parseObject(json)?.get('data')
  if (typeof data !== 'string' || /[^\w+/=\r\n-]/.test(data)) {
    throw malformed('A record has no "data" in base64')
  }
  const bytes = Buffer.from(data, 'base64')
  if (!isGzip(bytes)) return bytes
  try {
    return zlib.gunzipSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES })
  } catch {
    throw malformed(`A record is not valid gzip of up to ${MAX_INFLATED_BYTES} bytes`)
  }
}

/** Reading a binary record as text would destroy it. Refused, it goes to the backup bucket. */
function charsetOf(record: Buffer): string | undefined {
  try {
    return isUtf8(record) ? undefined : encodingOf(record)
  } catch {
    throw malformed('A record is neither text nor text in gzip')
  }
}

/** The events of one request. */
export class FirehoseBatch {
  /** As the body gives it, once that is read. */
  requestId: unknown
  readonly #sender: Sender
  readonly #host: Host
  readonly #arrival: Arrival
  readonly #attributes: Slots | undefined
  readonly #streamArn: string | undefined

  constructor(request: HttpRequest, sender: Sender, host: Host) {
    const { origin, defaults } = sender
    const { headers } = request
    this.#sender = sender
    this.#host = host
    this.#arrival = new Arrival({ origin, metadata: defaults, peer: () => request.address })
    this.#streamArn = headers.get('x-amz-firehose-source-arn') ?? undefined
    const header = headers.get('x-amz-firehose-common-attributes')
    if (!header) return
    const parsed = v.safeParse(attributesHeader, headerText(header))
    if (!parsed.success) throw malformed('The common attributes are not an object of strings')
    this.#attributes = shared(Slots.fromObject(parsed.output.commonAttributes))
  }

  /** It throws a `Refusal` where the body is broken. */
  *parts(body: Uint8Array): Generator<Part> {
    let count = 0
    for (const record of this.#recordsIn(body)) {
      if (++count > MAX_RECORDS) throw malformed(`The body has over ${MAX_RECORDS} records`)
      for (const part of this.#piecesOf(decodeRecord(record))) {
        for (const event of part.events) this.#label(event)
        yield part
      }
    }
  }

  *#recordsIn(body: Uint8Array): Generator<ByteText> {
    const cursor = JsonCursor.over(fromBytes(body))
    if (!cursor?.enter(OPEN_BRACE)) throw malformed('The body is not a JSON object')
    let hasRecords = false
    while (cursor.next()) {
      const key = cursor.key()
      if (key === 'records' && cursor.enter(OPEN_BRACKET)) {
        hasRecords = true
        while (cursor.next()) yield cursor.value()
      } else {
        const json = cursor.value()
        if (key === 'requestId' && json[0] === '"') this.requestId = decodeJson(json)
      }
    }
    if (!hasRecords) throw malformed('The body has no "records"')
  }

  *#piecesOf(data: Buffer): Generator<Part> {
    const sender = this.#sender
    const messages = cloudWatchMessagesIn(data)
    if (messages) yield { events: [], size: data.length }
    for (const message of messages ?? []) {
      if (message.get('messageType') === 'CONTROL_MESSAGE')
        countSkipped(this.#host, sender, 'control')
      else {
        for (const { events, size } of cloudWatchEvents(message, this.#arrival)) {
          yield { events: brokenFurther(events, sender), size }
        }
      }
    }
    if (messages) return
    const breaker = sender.intake.breakerFor(this.#arrival)
    const framer = decoding(breaker, sender.encoding ?? charsetOf(data), sender.invalidBodies)
    for (let at = 0; at < data.length; at += PIECE_BYTES) {
      const piece = data.subarray(at, at + PIECE_BYTES)
      yield { events: framer.push(piece), size: piece.length }
    }
    yield { events: framer.end(), size: 0 }
  }

  #label(event: Event): void {
    if (this.#attributes) event.putAll(this.#attributes)
    event.setCopy('__firehoseArn', this.#streamArn)
  }
}
