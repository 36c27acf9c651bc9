import { type ByteText, decodeText, encodeText, isAscii, toBytes } from '../../core/bytes.ts'
import type { Clock } from '../../core/clock.ts'
import type { Host } from '../../core/host.ts'
import type { Counter, Metric } from '../../core/metrics.ts'
import { BoundedMap } from '../../core/remember.ts'
import { at } from '../../core/schema/config-error.ts'
import { wildcardList } from '../../core/wildcards.ts'
import { Event } from '../../event/event.ts'
import { type Arrival, Metadata } from '../../event/metadata.ts'
import { Shape } from '../../formats/slots/shape.ts'
import { Slots } from '../../formats/slots/slots.ts'
import { hostIn, syslogFields } from '../../formats/syslog/fields.ts'
import type { Framing } from '../../formats/syslog/framing.ts'
import { SyslogReader } from '../../formats/syslog/reader.ts'
import { timeZone } from '../../formats/time/index.ts'
import type { SyslogConfig } from './schema.ts'

const UNPARSED: Metric = {
  name: 'syslog_unparsed_total',
  help: 'Messages that are not syslog, and were forwarded as they came',
}
const UNTIMED: Metric = {
  name: 'syslog_untimed_total',
  help: 'Messages with no readable time, which got the time of arrival',
}
const MISCOUNTED: Metric = {
  name: 'syslog_miscounted_total',
  help: 'Frames whose octet count did not fit their message',
}

const INTERNAL = Shape.of(['__inputId', '__srcIpPort'])
const MOST_KNOWN_HOSTS = 10_000
const SPACE = 0x20
/** White space goes from a blank message and from before a priority. A stack trace keeps its own. */
const PADDING = /^[\0- ]+(?=<\d|$)/

/** One sender, as the events that it brings show it. */
export interface Channel {
  arrival: Arrival
  internal: Slots
  /** Is told of each message that is not valid in its encoding. */
  invalid?: Counter
}

/** Makes the events of one source's messages. */
export class SyslogParser {
  readonly framing: Framing
  readonly maxBytes: number
  readonly miscounted: Counter
  readonly #id: string
  readonly #reader: SyslogReader
  readonly #fieldsOf: (text: string) => Slots
  readonly #unparsed: Counter
  readonly #untimed: Counter
  readonly #clock: Clock
  readonly #decoder: TextDecoder | undefined
  /** Events of one host share their metadata, and with it its JSON. */
  readonly #hosts = new BoundedMap<string, Metadata>(MOST_KNOWN_HOSTS)
  #defaults: Metadata | undefined
  #now = 0

  constructor(config: SyslogConfig, { clock, metrics }: Host, timezone?: string) {
    const { id, keepFieldsList, inferFraming, encoding } = config
    const zone = at(['timestampTimezone'], () =>
      timeZone(config.timestampTimezone, timeZone(timezone)),
    )
    const isLoose = config.octetCounting || (inferFraming && !config.strictlyInferOctetCounting)
    const counts = isLoose ? 'always' : inferFraming ? 'inferred' : 'never'
    this.framing = { counts, terminator: '\0' }
    this.maxBytes = config.maxMessageBytes
    this.miscounted = metrics.counter(MISCOUNTED, { source: id })
    this.#id = id
    this.#reader = new SyslogReader(zone, () => this.#now, config.allowNonStandardAppName)
    const keeps = wildcardList(keepFieldsList.length > 0 ? keepFieldsList : ['*'])
    this.#fieldsOf = syslogFields(this.#reader, keeps)
    this.#unparsed = metrics.counter(UNPARSED, { source: id })
    this.#untimed = metrics.counter(UNTIMED, { source: id })
    this.#clock = clock
    this.#decoder = encoding ? new TextDecoder(encoding) : undefined
  }

  channel(arrival: Arrival, protocol: string, address: string, port: number): Channel {
    const transport = protocol === 'udp' ? protocol : 'tcp'
    const values = [`syslog:${this.#id}:${protocol}`, `${transport}|${address}|${port}`]
    return { arrival, internal: Slots.fromValues(INTERNAL, values) }
  }

  /** To be called before each group of messages, which then share the time of their arrival. */
  begin(): void {
    this.#now = this.#clock.now()
  }

  /**
   * Makes the event of the bytes from `start` to `end`, which are one character a byte but need not
   * be UTF-8. Gives nothing for a blank message.
   */
  event(bytes: string, start: number, end: number, channel: Channel, isPlain = false) {
    while (end > start && isTerminator(bytes.charCodeAt(end - 1))) end--
    if (start < end && bytes.charCodeAt(start) <= SPACE) {
      start += PADDING.exec(bytes.slice(start, end))?.[0].length ?? 0
    }
    if (start === end) return undefined
    let raw = bytes.slice(start, end) as ByteText
    let text: string = raw
    if (!isPlain && !isAscii(raw)) {
      text = this.#decoder?.decode(toBytes(raw)) ?? decodeText(raw)
      const isReplaced = text.includes('\ufffd')
      if (isReplaced && channel.invalid && !raw.includes('\xef\xbf\xbd')) channel.invalid.value++
      const hasMark = text.startsWith('\ufeff')
      if (hasMark) text = text.slice(1)
      if (isReplaced || hasMark || this.#decoder) raw = encodeText(text)
    }
    const reader = this.#reader
    const isSyslog = reader.read(text)
    const { arrival } = channel
    const host = isSyslog ? hostIn(text, reader) : undefined
    const metadata = host === undefined ? arrival.metadata : this.#metadataOf(host, arrival.given)
    const event = Event.fromText(raw, arrival.origin, metadata)
    event.shareInternal(channel.internal)
    const hasTime = isSyslog && !Number.isNaN(reader.time)
    if (!hasTime) this.#untimed.value++
    event.time = (hasTime ? reader.time : this.#now) / 1000
    if (isSyslog) event.putAll(this.#fieldsOf(text))
    else {
      this.#unparsed.value++
      event.setCopy('__syslogFail', true)
    }
    return event
  }

  #metadataOf(host: string, defaults: Metadata): Metadata {
    const hosts = this.#hosts
    if (defaults !== this.#defaults) {
      const before = this.#defaults
      const isSame =
        before?.source === defaults.source &&
        before?.sourcetype === defaults.sourcetype &&
        before?.index === defaults.index
      if (!isSame) hosts.clear()
      this.#defaults = defaults
    }
    const known = hosts.get(host)
    if (known) return known
    // A copy, as a slice would keep its whole chunk in memory.
    const own = structuredClone(host)
    const { source, sourcetype, index } = defaults
    const metadata = new Metadata({ host: own, source, sourcetype, index })
    hosts.set(own, metadata)
    return metadata
  }
}

const isTerminator = (code: number): boolean => code === 0x0a || code === 0x0d || code === 0
