import { appendText, type ByteText, sliceText } from '../../core/bytes.ts'
import { remember } from '../../core/remember.ts'
import { isRecord } from '../../core/values.ts'
import { Event } from '../../event/event.ts'
import type { Arrival, Metadata } from '../../event/metadata.ts'
import { decodeJson } from '../../formats/json/decode.ts'
import { LayoutGuess } from '../../formats/json/layout.ts'
import { scanObject } from '../../formats/json/object.ts'
import { JsonScanner, MAX_FIELDS } from '../../formats/json/scanner.ts'
import { Slots } from '../../formats/slots/slots.ts'
import { TimestampFinder, timeOfValue, UTC } from '../../formats/time/index.ts'
import type { TextFramer } from '../decoding.ts'
import { Refusal, tooLarge } from '../replies.ts'
import { type Action, type Failure, itemOf, parseAction } from './action.ts'

/** The reply is held until the body ends. This is room for some 200,000 items. */
const MAX_REPLY_BYTES = 16 * 1024 * 1024
const MAX_ACTION_BYTES = 8192
const DOCUMENTS = new LayoutGuess()

const NOT_AN_OBJECT: Failure = {
  cause: 'malformed',
  status: 400,
  type: 'document_parsing_exception',
  reason: `The document is not one JSON object of up to ${MAX_FIELDS} fields`,
}
const TOO_LARGE: Failure = {
  ...NOT_AN_OBJECT,
  cause: 'size',
  reason: 'The document is larger than "limits.maxEnvelopeBytes"',
}
const FORBIDDEN: Failure = {
  cause: 'index',
  status: 403,
  type: 'security_exception',
  reason: 'The token may not write to this index',
}
const NO_CHANGES: Failure = {
  cause: 'action',
  status: 400,
  type: 'illegal_argument_exception',
  reason: 'Only "index" and "create" are taken: events can be neither updated nor deleted',
}

/** A sender describes its host in the same words again and again. */
const hostIn = remember(
  (json) => {
    const given = decodeJson(json as ByteText)
    const host = isRecord(given) ? (given.name ?? given.hostname) : given
    return typeof host === 'string' ? structuredClone(host) : ''
  },
  { most: 1024, longestKey: 2048 },
)

export interface BulkSetting {
  arrival: Arrival
  /** Of the URL. */
  index: string | undefined
  /** If the URL is the action, the whole body is its document. */
  action?: Action
  allowsIndex: ((index: string) => boolean) | undefined
  /** Of one document. */
  maxBytes: number
  /** Epoch milliseconds. */
  now: number
}

/** An action, with what follows from it for its document. */
interface Plan extends Action {
  line: string
  failure: Failure | undefined
  metadata: Metadata
  success: string
}

/** Reads the lines of a `_bulk` body, and notes a result for each action. */
export class BulkReader implements TextFramer {
  /** As JSON. */
  readonly items: string[] = []
  readonly failures: Partial<Record<Failure['cause'], number>> = {}
  lastFailure: Failure | undefined
  untimed = 0
  readonly #setting: BulkSetting
  readonly #finder: TimestampFinder
  #replyBytes = 0
  /** The start of an unfinished line, cut off once it is too long. */
  #held = ''
  /** The last action. Most lines repeat it. */
  #plan: Plan | undefined
  #awaitsDocument = false

  constructor(setting: BulkSetting) {
    this.#setting = setting
    this.#finder = new TimestampFinder(UTC, () => setting.now)
    if (setting.action) this.#plan = this.#planFor(setting.action, '')
  }

  push(chunk: ByteText): Event[] {
    const whole = this.#setting.action ? 0 : chunk.lastIndexOf('\n') + 1
    if (whole === 0) {
      const isTooLong = this.#held.length > Math.max(this.#setting.maxBytes, MAX_ACTION_BYTES)
      if (!isTooLong) this.#held += chunk
      return []
    }
    const events = this.#read(appendText(this.#held, sliceText(chunk, 0, whole)))
    this.#held = chunk.slice(whole)
    return events
  }

  end(): Event[] {
    if (this.#setting.action) {
      const event = this.#document(new JsonScanner(this.#held as ByteText), 0, this.#held.length)
      return event ? [event] : []
    }
    const events = this.#held === '' ? [] : this.push('\n' as ByteText)
    if (!this.#awaitsDocument) return events
    throw new Refusal('invalidFormat', { reason: 'The last action has no document' })
  }

  #read(text: ByteText): Event[] {
    const scanner = new JsonScanner(text)
    const events: Event[] = []
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf('\n', start)
      if (!this.#awaitsDocument) this.#action(sliceText(text, start, end))
      else {
        this.#awaitsDocument = false
        const event = this.#document(scanner, start, end)
        if (event) events.push(event)
      }
    }
    return events
  }

  #action(line: ByteText): void {
    if (line !== this.#plan?.line) {
      const isShort = line.length <= MAX_ACTION_BYTES
      if (isShort && /^[ \t\r]*$/.test(line)) return
      const action = isShort ? parseAction(line, this.#setting.index) : undefined
      if (!action) {
        const reason = `The action of item ${this.items.length + 1} is malformed`
        throw new Refusal('invalidFormat', { reason })
      }
      this.#plan = this.#planFor(action, line)
    }
    if (this.#plan.name === 'delete') this.#fail(NO_CHANGES)
    else this.#awaitsDocument = true
  }

  /** Senders name an index whether or not their users care, so it overrides only a token that lists some. */
  #planFor(action: Action, line: string): Plan {
    const { arrival, allowsIndex } = this.#setting
    const { name, index, id } = action
    const isForbidden = index !== undefined && allowsIndex?.(index) === false
    const failure = name === 'update' ? NO_CHANGES : isForbidden ? FORBIDDEN : undefined
    const given = arrival.given.index
    const metadata = arrival.metadata.with(
      'index',
      allowsIndex ? (index ?? given) : (given ?? index),
    )
    return { name, index, id, line, failure, metadata, success: itemOf(action) }
  }

  #document(scanner: JsonScanner, start: number, end: number): Event | undefined {
    const plan = this.#plan as Plan
    if (plan.failure) return this.#fail(plan.failure)
    if (end - start > this.#setting.maxBytes) return this.#fail(TOO_LARGE)
    // A scan that may run on past its line would make broken lines cost more than their length.
    const isAlone = this.failures.malformed !== undefined
    const own = isAlone ? new JsonScanner(sliceText(scanner.text, start, end)) : scanner
    const [from, to] = isAlone ? [0, end - start] : [start, end]
    const source = scanObject(own, own.space(from), DOCUMENTS)
    const isWhole =
      source && (source.end === to || (source.end < to && own.space(source.end) >= to))
    if (!isWhole) return this.#fail(NOT_AN_OBJECT)
    this.#note(plan.success)
    return this.#eventOf(new Slots(source), plan)
  }

  #eventOf(body: Slots, { metadata, index, id }: Plan): Event {
    const { arrival, now } = this.#setting
    const json =
      arrival.given.host === undefined && (body.jsonOf('host') ?? body.jsonOf('host.name'))
    const host = json ? hostIn(json) : ''
    const event = Event.fromJson(
      body,
      arrival.origin,
      host ? metadata.with('host', host) : metadata,
    )
    const stamp = body.get('@timestamp') ?? body.get('timestamp')
    const time = stamp == null ? undefined : timeOfValue(stamp, this.#finder)
    if (time === undefined) this.untimed++
    event.time = (time ?? now) / 1000
    event.setCopy('__index', index)
    if (id !== undefined) event.putData('document_id', id)
    return event
  }

  #fail(failure: Failure): undefined {
    this.lastFailure = failure
    this.failures[failure.cause] = (this.failures[failure.cause] ?? 0) + 1
    this.#note(itemOf(this.#plan as Plan, failure))
  }

  #note(item: string): void {
    this.#replyBytes += item.length
    if (this.#replyBytes > MAX_REPLY_BYTES) throw tooLarge(MAX_REPLY_BYTES, 'of results')
    this.items.push(item)
  }
}
