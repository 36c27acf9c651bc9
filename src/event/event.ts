import { type ByteText, decodeText, encodeText } from '../core/bytes.ts'
import { encodeJson, type Fields, isRecord, setKey } from '../core/values.ts'
import { decodeJson } from '../formats/json/decode.ts'
import { parseLoosely } from '../formats/json/mend.ts'
import { parseObject } from '../formats/json/object.ts'
import { QUOTE } from '../formats/json/scanner.ts'
import { slotsWhere } from '../formats/slots/shape.ts'
import { merged, Slots, shared } from '../formats/slots/slots.ts'
import type { Envelope } from './envelope.ts'
import { ALL_KEYS, EVENT, FIELDS, TIME } from './envelope-keys.ts'
import {
  ALL_METADATA,
  HOST,
  INDEX,
  METADATA_NAMES,
  Metadata,
  type MetadataName,
  NO_ORIGIN,
  type Origin,
  SOURCE,
  SOURCETYPE,
} from './metadata.ts'
import { BUILT_IN_NAMES, INTERNAL_DEFAULTS, isMetadata, isReserved } from './names.ts'

export { isInternal, isReserved } from './names.ts'

/** Takes an event, and from then on owns it. */
export type Sink = (event: Event) => void

const NO_METADATA = new Metadata()
const SENT_AS_TEXT = FIELDS << 1
const FIELDS_ARE_COPIES = FIELDS << 2

/** The event that `labelsVersion` was last read of, until its labels change. */
let versioned: Event | undefined
let version = 0

const dataSlots = slotsWhere((name) => !isReserved(name))

function addDataNames(names: string[], slots: Slots | undefined, except?: Slots): void {
  if (!slots) return
  for (const slot of dataSlots(slots.shape)) {
    const name = slots.shape.nameAt(slot)
    if (slots.hasAt(slot) && !except?.has(name)) names.push(name)
  }
}

/**
 * An event keeps the text that it came as, and parses only what is read. Its values are never
 * changed in place: to edit a nested value, set a changed copy. That makes clones cheap.
 * On Bun, a thirteenth property would make each event 40% larger.
 */
export class Event {
  readonly origin: Origin
  /** `cribl_breaker` */
  breaker: unknown

  /** Answers for each part that has not been changed. */
  #envelope: Envelope | undefined
  /** The bits of `changed`, and the flags above those. */
  #flags = ALL_KEYS
  #time: unknown
  #metadata: Metadata

  // `_raw`, in whichever forms are known so far.
  #raw: unknown
  #rawBytes: ByteText | undefined
  /** A JSON `_raw`. */
  #body: Slots | undefined
  /** Its keys as fields: the body itself, until one is removed as a field only. */
  #keys: Slots | undefined

  /** What is sent beside `_raw`. */
  #fields: Slots | undefined
  #internal: Slots | undefined

  constructor(origin = NO_ORIGIN, metadata = NO_METADATA) {
    this.origin = origin
    this.#metadata = metadata
  }

  static fromText(text: ByteText, origin?: Origin, metadata?: Metadata): Event {
    const event = new Event(origin, metadata)
    event.#rawBytes = text
    return event
  }

  /** An event whose `_raw` is the object's text, and whose fields are its keys. */
  static fromJson(body: Slots, origin?: Origin, metadata?: Metadata): Event {
    const event = new Event(origin, metadata)
    event.#body = event.#keys = body
    return event
  }

  /** `time` is for an envelope that has none, or none in plain seconds. */
  static fromEnvelope(envelope: Envelope, time?: number): Event {
    const event = new Event(envelope.arrival.origin)
    event.#envelope = envelope
    event.#flags = time === undefined ? 0 : TIME
    event.#time = time
    event.#body = event.#keys = envelope.body
    event.#fields = envelope.fieldsObject
    if (!envelope.isReusable) {
      event.#time = event.time
      event.#metadata = envelope.metadata
      event.#flags = ALL_KEYS & ~EVENT
      // They become fields, so that nothing is lost.
      event.#fields = merged(event.#fields, envelope.strays)
    }
    return event
  }

  /** From `{_raw, _time, ...fields}`, which is trusted: its `__` names are internal. */
  static fromObject(object: Fields, origin?: Origin): Event {
    const event = new Event(origin)
    for (const name of Object.keys(object)) event.setCopy(name, object[name])
    return event
  }

  /** The envelope that the event came in. */
  get envelope(): Envelope | undefined {
    return this.#envelope
  }

  /** A bit for each key of the envelope whose text no longer holds. */
  get changed(): number {
    return this.#flags & ALL_KEYS
  }

  /** While this is set, as in Cribl, editing a field leaves a JSON `_raw` as it is. */
  get fieldsAreCopies(): boolean {
    return (this.#flags & FIELDS_ARE_COPIES) !== 0
  }

  set fieldsAreCopies(areCopies: boolean) {
    this.#flags = areCopies ? this.#flags | FIELDS_ARE_COPIES : this.#flags & ~FIELDS_ARE_COPIES
  }

  /** `_time`: epoch seconds, unless a function wrote something else. */
  get time(): unknown {
    return this.#flags & TIME ? this.#time : this.#envelope?.time
  }

  set time(seconds: unknown) {
    this.#flags |= TIME
    this.#time = seconds
  }

  get metadata(): Metadata {
    const changed = this.#flags & ALL_METADATA
    if (changed === ALL_METADATA) return this.#metadata
    const own = (this.#envelope as Envelope).metadata
    return changed === 0 ? own : Metadata.from((bit) => this.#metadataAt(bit), own.peer)
  }

  /** Two reads give the same number only for one event with the same metadata and internal fields. */
  get labelsVersion(): number {
    if (versioned === this) return version
    versioned = this
    return ++version
  }

  /** Holds the metadata that is `changed`. */
  get changedMetadata(): Metadata {
    return this.#metadata
  }

  /** `_raw`: text, unless a function wrote something else. */
  get raw(): unknown {
    if (this.#raw !== undefined) return this.#raw
    const bytes =
      this.#rawBytes ?? (this.#flags & EVENT || !this.isText ? this.#body?.text : undefined)
    const json = bytes === undefined ? this.#envelopeRaw() : undefined
    if (bytes !== undefined) this.#raw = decodeText(bytes)
    else if (json) this.#raw = json.charCodeAt(0) === QUOTE ? decodeJson(json) : decodeText(json)
    return this.#raw
  }

  /** `_raw` as the JSON value that a HEC envelope holds. */
  get rawJson(): ByteText | undefined {
    if (!this.isText) return this.#body?.text
    const { rawBytes } = this
    if (rawBytes !== undefined) return JSON.stringify(rawBytes) as ByteText
    return this.#envelopeRaw() ?? (this.#raw == null ? undefined : encodeJson(this.#raw))
  }

  /** `_raw`, where it is text that is at hand undecoded. */
  get rawBytes(): ByteText | undefined {
    const isRewritten = (this.#flags & (SENT_AS_TEXT | EVENT)) === (SENT_AS_TEXT | EVENT)
    if (isRewritten && this.#raw === undefined) this.#rawBytes ??= this.#body?.text
    return this.#rawBytes
  }

  /** A JSON `_raw`, to read. */
  get body(): Slots | undefined {
    return this.#body
  }

  /** False if `_raw` is sent as a JSON object. */
  get isText(): boolean {
    return !this.#body || (this.#flags & SENT_AS_TEXT) !== 0
  }

  /** The keys of a JSON `_raw` that read as fields. */
  get keySlots(): Slots | undefined {
    return this.#keys
  }

  /** The fields that are sent beside `_raw`. */
  get fieldSlots(): Slots | undefined {
    return this.#fields
  }

  /** As `fieldSlots`, in a new object. */
  get fields(): Fields | undefined {
    return this.#fields?.toObject()
  }

  /** The keys and the fields together, to read. */
  allData(): Slots | undefined {
    return this.#fields ? merged(shared(this.#keys), this.#fields) : this.#keys
  }

  get(name: string): unknown {
    return isReserved(name) ? this.getReserved(name) : this.getData(name)
  }

  /** A field or a key of the JSON `_raw`, even one that is named like a part of the event. */
  getData(name: string): unknown {
    const value = this.#fields?.get(name)
    return value === undefined ? this.#keys?.get(name) : value
  }

  /** What a path that starts with the name leads into: `source.ip` lies in the data, as metadata is text. */
  getParent(name: string): unknown {
    return isMetadata(name) && !this.mayNest(name) ? this.getData(name) : this.get(name)
  }

  getReserved(name: string): unknown {
    switch (name) {
      case '_raw':
        return this.raw
      case '_time':
        return this.time
      case 'host':
        return this.#metadataAt(HOST)
      case 'source':
        return this.#metadataAt(SOURCE)
      case 'sourcetype':
        return this.#metadataAt(SOURCETYPE)
      case 'index':
        return this.#metadataAt(INDEX)
      case 'cribl_breaker':
        return this.breaker ?? this.#fields?.get(name)
    }
    const value = this.#internal?.get(name)
    if (value !== undefined) return value
    return name === '__inputId' ? this.origin.inputId : INTERNAL_DEFAULTS.get(name)
  }

  /** False if a part is known, without reading it, to be no object or array. */
  mayNest(name: string): boolean {
    if (name === '_raw') return typeof this.#raw === 'object'
    if (name === '_time') return typeof this.#time === 'object'
    return !isMetadata(name) || typeof this.#metadata[name] === 'object'
  }

  /** Whether the field is a key of the JSON `_raw`, rather than a copy or a field beside it. */
  mirrors(name: string): boolean {
    if (!isMetadata(name)) {
      return this.#keys?.has(name) === true && !isReserved(name) && !this.#fields?.has(name)
    }
    return this.#body?.has(name) === true && this.#body.get(name) === this.getReserved(name)
  }

  /** Writes or, with `undefined`, removes a field. If it is a key of the JSON `_raw`, edits that. */
  set(name: string, value: unknown): void {
    if (!isReserved(name)) {
      this.setData(name, value)
      return
    }
    if (!this.fieldsAreCopies && this.mirrors(name)) this.setData(name, value)
    this.#setReserved(name, value)
  }

  /** Writes or removes a field and leaves `_raw` as it is, as extraction does. */
  setCopy(name: string, value: unknown): void {
    if (isReserved(name)) this.#setReserved(name, value)
    else this.putData(name, value)
  }

  /** As `set`, for plain data whatever its name. */
  setData(name: string, value: unknown): void {
    const isKey = this.editsKey(name)
    if (isKey) this.editKeys((keys) => keys.set(name, value))
    if (!isKey || this.#fields?.has(name)) this.putData(name, value)
  }

  /** As `setCopy`, for plain data whatever its name, such as a column named `index`. */
  putData(name: string, value: unknown): void {
    if (value !== undefined || this.#fields?.has(name)) this.editFields().set(name, value)
    if (value === undefined && this.#keys?.has(name)) this.hideKeys().put(name, undefined)
  }

  /** Adds many fields as `putData` does, and takes over the slots. */
  putAll(fields: Slots): void {
    this.#flags |= FIELDS
    this.#fields = merged(this.#fields, fields)
  }

  /** Adds internal fields that it has in common with others. Its own stay. */
  shareInternal(fields: Slots): void {
    versioned = undefined
    this.#internal = merged(shared(fields), this.#internal)
  }

  /** Removes a field, and any data of its name. */
  remove(name: string): void {
    this.setData(name, undefined)
    if (isReserved(name)) this.#setReserved(name, undefined)
  }

  /** Makes the same change to the fields and to the keys of a JSON `_raw`. */
  editData(edit: (slots: Slots) => void, asCopies = this.fieldsAreCopies): void {
    const before = this.#fields
    const fields = asCopies && this.#keys ? before?.copy() : before?.owned()
    if (fields) edit(fields)
    if (fields?.isEdited) {
      this.#fields = fields
      this.#flags |= FIELDS
    }
    if (!this.#keys) return
    if (asCopies) this.#editCopies(this.#keys, edit, before)
    else this.editKeys(edit)
  }

  /** Whether editing the field edits the JSON `_raw`. */
  editsKey(name: string): boolean {
    return this.#body !== undefined && !this.fieldsAreCopies && this.#body.has(name)
  }

  /** Changes the JSON `_raw`, and so its keys as fields. */
  editKeys(edit: (keys: Slots) => void): void {
    const before = this.#body as Slots
    const body = before.owned()
    edit(body)
    if (this.#keys !== before) edit(this.hideKeys())
    if (!body.isEdited) return
    if (this.#keys === before) this.#keys = body
    this.#body = body
    this.#raw = this.#rawBytes = undefined
    this.#flags |= EVENT
  }

  /** The keys of the JSON `_raw`, to remove as fields only. */
  hideKeys(): Slots {
    const keys = this.#keys as Slots
    this.#keys = keys === this.#body ? keys.copy() : keys.owned()
    return this.#keys
  }

  /** The fields beside `_raw`, to change. */
  editFields(): Slots {
    this.#flags |= FIELDS
    this.#fields = this.#fields?.owned() ?? new Slots()
    return this.#fields
  }

  /** The keys of the JSON `_raw` that were removed as fields only. */
  hiddenNames(): string[] {
    const keys = this.#keys
    return keys === this.#body ? [] : (this.#body?.names().filter((name) => !keys?.has(name)) ?? [])
  }

  /** Takes the object that `_raw` spells, and those of its keys that are fields. Text is still sent as text. */
  readAsJson(body: Slots, keys = body): void {
    this.#body = body
    this.#keys = keys
    if (isRecord(this.#raw)) this.#raw = undefined
    else this.#flags |= SENT_AS_TEXT
  }

  /** Changes the text of `_raw`. If it was a JSON object and still is, its keys stay its fields. */
  rewriteRaw(text: string): void {
    if (!this.#body) {
      this.#replaceRaw(text)
      return
    }
    const hidden = this.hiddenNames()
    const bytes = encodeText(text)
    const { isText } = this
    const body = (isText ? parseLoosely : parseObject)(bytes, { limited: false })
    this.#replaceRaw(text)
    if (body && !isText) this.#body = this.#keys = body
    else if (body) this.readAsJson(body)
    for (const name of body ? hidden : []) this.hideKeys().put(name, undefined)
  }

  /** Sets `_raw` to text that is not decoded yet. */
  setRawBytes(bytes: ByteText): void {
    this.#detachKeys()
    this.#replaceRaw(undefined)
    this.#rawBytes = bytes
  }

  /** The names of all fields that hold a value, internal ones aside. */
  names(): string[] {
    const names = BUILT_IN_NAMES.filter((name) => this.#hasReserved(name))
    addDataNames(names, this.#keys, this.#fields)
    addDataNames(names, this.#fields)
    return names
  }

  internalNames(): string[] {
    return this.#internal?.names() ?? []
  }

  /** `{_raw, _time, ...fields}`, without internal fields. */
  toObject(): Fields {
    const object: Fields = {}
    for (const name of this.names()) setKey(object, name, this.get(name))
    return object
  }

  clone(): Event {
    const copy = new Event(this.origin, this.#metadata)
    copy.breaker = this.breaker
    copy.#envelope = this.#envelope
    copy.#flags = this.#flags
    copy.#time = this.#time
    copy.#raw = this.#raw
    copy.#rawBytes = this.#rawBytes
    copy.#body = shared(this.#body)
    copy.#keys = shared(this.#keys)
    copy.#fields = shared(this.#fields)
    copy.#internal = shared(this.#internal)
    return copy
  }

  /** A key that the edit changes becomes a field of its own. The fields have had the edit already. */
  #editCopies(keys: Slots, edit: (slots: Slots) => void, fieldsBefore: Slots | undefined): void {
    const edited = keys.copy()
    edit(edited)
    if (!edited.isEdited) return
    const visible = this.hideKeys()
    for (let slot = 0; slot < edited.shape.size; slot++) {
      if (!edited.differsAt(slot, keys)) continue
      if (slot < keys.shape.size) visible.removeAt(slot)
      if (!edited.hasAt(slot)) continue
      const name = edited.shape.nameAt(slot)
      // A field stays if it hid this key, or if the edit made it from a field that hid the old one.
      const field = this.#fields?.get(name)
      const stays = field !== undefined && (keys.has(name) || field !== fieldsBefore?.get(name))
      if (!stays) this.editFields().copyFrom(edited, slot)
    }
  }

  #envelopeRaw(): ByteText | undefined {
    return this.#flags & EVENT ? undefined : this.#envelope?.eventJson
  }

  #metadataAt(bit: number): unknown {
    return this.#flags & bit ? this.#metadata.at(bit) : this.#envelope?.metadataAt(bit)
  }

  #hasReserved(name: string): boolean {
    if (name === '_raw' && (this.#body || this.#rawBytes || this.#envelopeRaw())) return true
    return this.getReserved(name) !== undefined
  }

  #setReserved(name: string, value: unknown): void {
    versioned = undefined
    if (name === '_time') this.time = value
    else if (name === '_raw') {
      if (this.#body && typeof value === 'string' && value === this.raw) return
      this.#detachKeys()
      this.#replaceRaw(value)
    } else if (name === 'cribl_breaker') {
      if (this.#fields?.has(name)) this.putData(name, undefined)
      this.breaker = value
    } else if (isMetadata(name)) this.#setMetadata(name, value)
    else if (value !== undefined || this.#internal) {
      this.#internal = this.#internal?.owned() ?? new Slots()
      this.#internal.put(name, value)
    }
  }

  #setMetadata(name: MetadataName, value: unknown): void {
    const isFirst = (this.#flags & ALL_METADATA) === 0
    const before = isFirst ? (this.#envelope as Envelope).arrival.noEdits : this.#metadata
    this.#metadata = before.with(name, value)
    this.#flags |= 1 << METADATA_NAMES.indexOf(name)
  }

  #replaceRaw(value: unknown): void {
    this.#flags = (this.#flags | EVENT) & ~SENT_AS_TEXT
    this.#raw = value
    this.#rawBytes = this.#body = this.#keys = undefined
  }

  /** Turns the body's keys into fields of their own. */
  #detachKeys(): void {
    if (!this.#keys) return
    for (const name of METADATA_NAMES) if (this.mirrors(name)) this.hideKeys().put(name, undefined)
    this.#fields = merged(this.#keys, this.#fields)
    this.#flags |= FIELDS
  }
}
