import { type ByteText, encodeText, toBytes } from '../core/bytes.ts'
import { textOf } from '../core/values.ts'
import type { Slots } from '../formats/slots/slots.ts'
import type { Zone } from '../formats/time/zone.ts'

export const METADATA_NAMES = ['host', 'source', 'sourcetype', 'index'] as const
export type MetadataName = (typeof METADATA_NAMES)[number]
export type MetadataValues = { readonly [Name in MetadataName]?: unknown }

// A bit for each of `METADATA_NAMES`.
export const HOST = 0b0001
export const SOURCE = 0b0010
export const SOURCETYPE = 0b0100
export const INDEX = 0b1000
export const ALL_METADATA = 0b1111

const MAX_REMEMBERED_VARIANTS = 256

const member = (key: string, isChosen: number, value: unknown): string =>
  isChosen && value != null && value !== '' ? `${key}${JSON.stringify(textOf(value))},` : ''

/** An event's host, source, sourcetype and index. Immutable, so events share it and its JSON. */
export class Metadata {
  readonly host: unknown
  readonly source: unknown
  readonly sourcetype: unknown
  readonly index: unknown
  /** The sender's address, which `host` is only for want of a name. */
  readonly peer: string | undefined
  #bytes: Uint8Array | undefined
  #bytesFor = 0
  #timesVaried = 0
  /** The bit of the value that `with` changed to make it. */
  #variedAt = 0
  #variants: Map<unknown, Metadata> | undefined

  constructor(values: MetadataValues & { peer?: string } = {}) {
    this.host = values.host
    this.source = values.source
    this.sourcetype = values.sourcetype
    this.index = values.index
    this.peer = values.peer
  }

  static from(valueAt: (bit: number) => unknown, peer: string | undefined): Metadata {
    return new Metadata({
      host: valueAt(HOST),
      source: valueAt(SOURCE),
      sourcetype: valueAt(SOURCETYPE),
      index: valueAt(INDEX),
      peer,
    })
  }

  with(name: MetadataName, value: unknown): Metadata {
    const bit = 1 << METADATA_NAMES.indexOf(name)
    if (this.at(bit) === value) return this
    const known = this.#variants?.get(value)
    if (known && known.#variedAt === bit) return known
    const variant = new Metadata({
      host: name === 'host' ? value : this.host,
      source: name === 'source' ? value : this.source,
      sourcetype: name === 'sourcetype' ? value : this.sourcetype,
      index: name === 'index' ? value : this.index,
      peer: this.peer,
    })
    variant.#variedAt = bit
    // An envelope's own metadata is varied just once, which would not pay for a map.
    if (this.#timesVaried++ > 0) this.#variants ??= new Map()
    if (this.#timesVaried <= MAX_REMEMBERED_VARIANTS) this.#variants?.set(value, variant)
    return variant
  }

  at(bit: number): unknown {
    if (bit <= SOURCE) return bit === HOST ? this.host : this.source
    return bit === SOURCETYPE ? this.sourcetype : this.index
  }

  /** The chosen values as members of a HEC envelope, each followed by a comma. */
  json(chosen = ALL_METADATA): ByteText {
    const { host, source, sourcetype, index } = this
    const json =
      member('"host":', chosen & HOST, host) +
      member('"source":', chosen & SOURCE, source) +
      member('"sourcetype":', chosen & SOURCETYPE, sourcetype) +
      member('"index":', chosen & INDEX, index)
    return encodeText(json)
  }

  jsonBytes(chosen = ALL_METADATA): Uint8Array {
    if (!this.#bytes || this.#bytesFor !== chosen) this.#bytes = toBytes(this.json(chosen))
    this.#bytesFor = chosen
    return this.#bytes
  }
}

/** Which source and token an event came by. */
export interface Origin {
  sourceId: string
  /** `__inputId` */
  inputId?: string
  /** `#receiver` */
  receiver: string
  tokenId?: string
  attributes: Readonly<Record<string, unknown>>
}

export const NO_ORIGIN: Origin = { sourceId: '', receiver: 'splunk.hec', attributes: {} }

export interface ArrivalDetails {
  origin?: Origin
  /** From the query string, else the token. */
  metadata?: MetadataValues
  /** Gives the sender's address. That takes a system call, and most envelopes name their host. */
  peer?: () => string | undefined
  /** Epoch seconds that the request gives for all of its events. */
  time?: number
  /** The `_time` of its events that hold none, in place of the clock's. */
  defaultTime?: unknown
  /** The sender's own, for times that name none. */
  zone?: Zone
  /** Bodies set nothing. */
  final?: boolean
  /** Internal fields of all its events, which a ruleset's expressions can read already. */
  internal?: Slots
  /** Where the body's array of events is, for a `json_array` rule that does not say. */
  arrayPath?: readonly string[]
}

/** What a request says about the events in its body. */
export class Arrival {
  readonly origin: Origin
  readonly time: number | undefined
  readonly defaultTime: unknown
  readonly zone: Zone | undefined
  readonly internal: Slots | undefined
  readonly arrayPath: readonly string[] | undefined
  /** The metadata that the query string and the token give. */
  readonly given: Metadata
  readonly #peer: ArrivalDetails['peer']
  readonly #isFinal: boolean
  #metadata: Metadata | undefined
  #noEdits: Metadata | undefined

  constructor({
    origin = NO_ORIGIN,
    metadata,
    peer,
    time,
    defaultTime,
    zone,
    final = false,
    internal,
    arrayPath,
  }: ArrivalDetails = {}) {
    this.origin = origin
    this.time = time
    this.defaultTime = defaultTime
    this.zone = zone
    this.internal = internal
    this.arrayPath = arrayPath
    this.given = new Metadata(metadata)
    this.#peer = peer
    this.#isFinal = final
  }

  /** Where edits of its envelopes' metadata start from, so that equal ones are shared. */
  get noEdits(): Metadata {
    this.#noEdits ??= new Metadata()
    return this.#noEdits
  }

  /** The metadata of an event that has none of its own. */
  get metadata(): Metadata {
    if (this.#metadata) return this.#metadata
    const { host, source, sourcetype, index } = this.given
    const peer = host === undefined ? this.#peer?.() : undefined
    this.#metadata = new Metadata({ host: host ?? peer, source, sourcetype, index, peer })
    return this.#metadata
  }

  /** The metadata of an event whose body may name its own host and source. */
  metadataFor(body: Pick<Slots, 'get'> | undefined): Metadata {
    let { metadata } = this
    if (!body || this.#isFinal) return metadata
    const host = this.given.host === undefined ? body.get('host') : undefined
    if (host && typeof host === 'string') metadata = metadata.with('host', host)
    const source = metadata.source === undefined ? body.get('source') : undefined
    return source && typeof source === 'string' ? metadata.with('source', source) : metadata
  }
}
