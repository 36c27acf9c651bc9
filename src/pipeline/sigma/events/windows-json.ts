import { type Fields, isRecord } from '../../../core/values.ts'
import { type EventRecord, isSpaced, type LogRecord } from './record.ts'
import { SHIPPERS, type Shipper } from './windows-shippers.ts'

/** How converters from XML name an element's text and its attributes. */
const TEXT_KEYS = ['#text', '_value', 'Value', '_']
const ATTRIBUTE_KEYS = ['#attributes', '$']

/** The header's fields in flat events, as NXLog, Fluent Bit, Splunk and PowerShell name them. */
const FLAT_NAMES = new Map(
  Object.entries({
    EventID: ['EventId', 'EventCode', 'event_id'],
    Channel: ['LogName', 'channel', 'log_name'],
    Provider_Name: ['SourceName', 'ProviderName', 'provider_name', 'source_name'],
    Computer: ['Hostname', 'ComputerName', 'computer_name'],
    EventRecordID: ['RecordNumber', 'EventRecordId', 'RecordId', 'record_id', 'record_number'],
    Data: ['StringInserts', 'Message'],
    Message: ['message'],
  }),
)

const own = (record: unknown, key: string): unknown =>
  isRecord(record) && Object.hasOwn(record, key) ? record[key] : undefined

function firstOf<Key>(keys: readonly Key[], read: (key: Key) => unknown): unknown {
  for (const key of keys) {
    const value = read(key)
    if (value !== undefined) return value
  }
  return undefined
}

const contentOf = (element: unknown): unknown =>
  isRecord(element) ? firstOf(TEXT_KEYS, (key) => own(element, key)) : element

const attributeOf = (element: unknown, name: string): unknown =>
  own(element, name) ??
  own(element, `@${name}`) ??
  firstOf(ATTRIBUTE_KEYS, (key) => own(own(element, key), name))

/** Rules write `New Value` as `NewValue` or `New_Value`. */
export const spellingsOf = (name: string): string[] =>
  isSpaced(name) ? [name, name.replaceAll(' ', ''), name.replaceAll(' ', '_')] : [name]

/** A Windows event as JSON. Each layout says where its header and its data are. */
abstract class JsonRecord implements LogRecord {
  protected readonly outer: EventRecord
  #spaced: string[] | undefined
  #values: unknown[] | undefined

  constructor(outer: EventRecord) {
    this.outer = outer
  }

  protected abstract data(name: string): unknown
  protected abstract spacedNames(): string[]
  protected abstract header(name: string): unknown
  protected abstract pathsFor(name: string): string[]

  get(name: string): unknown {
    let value = this.data(name)
    if (value === undefined) value = this.header(name)
    if (value !== undefined) return value
    const written = this.#writtenAs(name)
    return written === undefined ? this.outer.get(name) : this.data(written)
  }

  values(): unknown[] {
    this.#values ??= this.outer.values()
    return this.#values
  }

  written(): string[] {
    return this.outer.written()
  }

  pathsOf(name: string): string[] {
    return this.pathsFor(this.#writtenAs(name) ?? name)
  }

  #writtenAs(name: string): string | undefined {
    this.#spaced ??= this.spacedNames()
    return this.#spaced.find((each) => spellingsOf(each).includes(name))
  }
}

class FlatRecord extends JsonRecord {
  readonly #nested = this.outer.own('EventData')

  protected data = (name: string) => this.outer.own(name)
  protected spacedNames = () => this.outer.spacedNames()
  protected pathsFor = (name: string) => [
    name,
    ...(FLAT_NAMES.get(name) ?? []),
    `EventData.${name}`,
  ]

  protected header(name: string): unknown {
    const others = FLAT_NAMES.get(name)
    return own(this.#nested, name) ?? (others && firstOf(others, this.data))
  }
}

class ShippedRecord extends JsonRecord {
  readonly #shipper: Shipper
  readonly #names: Map<string, string[]>
  readonly #data: Fields

  constructor(outer: EventRecord, shipper: Shipper, data: Fields) {
    super(outer)
    this.#shipper = shipper
    this.#names = shipper.names ?? FLAT_NAMES
    this.#data = data
  }

  protected data = (name: string) => own(this.#data, name)
  protected spacedNames = () => Object.keys(this.#data).filter(isSpaced)

  protected header(name: string): unknown {
    // Data without names becomes `param1` and so on.
    const unnamed = name === 'Data' ? Object.values(this.#data) : undefined
    if (unnamed?.length) return unnamed
    const paths = this.#names.get(name)
    const convert = this.#shipper.converters?.get(name)
    if (paths && convert) return convert(...paths.map((path) => this.outer.get(path)))
    const value = paths && firstOf(paths, (path) => this.outer.get(path))
    return value ?? this.outer.own(`${this.#shipper.paths[0]}.${name}`)
  }

  protected pathsFor(name: string): string[] {
    const { paths, read } = this.#shipper
    const inner = name === 'Data' || read ? '' : `.${name}`
    return [...paths.map((path) => path + inner), ...(this.#names.get(name) ?? [name])]
  }
}

function shippedOf(outer: EventRecord, isFlat: boolean): LogRecord | undefined {
  for (const shipper of SHIPPERS) {
    const { sign, names, paths, read } = shipper
    if (outer.own(sign) === undefined) continue
    const ids = names?.get('EventID')
    if (ids ? firstOf(ids, (path) => outer.get(path)) === undefined : !isFlat) continue
    const data = read ? read(outer) : (firstOf(paths, (path) => outer.get(path)) ?? {})
    if (isRecord(data)) return new ShippedRecord(outer, shipper, data)
  }
  return undefined
}

/** The XML's own tree, as converters of EVTX files and `C.Text.parseWinEvent` give it. */
class TreeRecord extends JsonRecord {
  readonly #system: unknown
  readonly #root: unknown
  readonly #prefix: string
  #data: Fields = {}
  #dataPath = 'EventData'
  #isList = false

  constructor(outer: EventRecord, root: unknown, prefix: string) {
    super(outer)
    this.#root = root
    this.#prefix = prefix
    this.#system = own(root, 'System')
    const [eventData, userData] = [own(root, 'EventData'), own(root, 'UserData')]
    if (isRecord(eventData)) this.#readData(eventData)
    else if (isRecord(userData)) {
      const key = Object.keys(userData).find(
        (each) => !ATTRIBUTE_KEYS.includes(each) && isRecord(userData[each]),
      )
      this.#data = key ? (userData[key] as Fields) : userData
      this.#dataPath = key ? `UserData.${key}` : 'UserData'
    }
  }

  #readData(data: Fields): void {
    this.#data = data
    const inner = own(data, 'Data')
    if (typeof inner !== 'object' || inner === null) return
    const elements = [inner].flat()
    const isNamed = elements.some((each) => attributeOf(each, 'Name') !== undefined)
    this.#isList = isNamed && (Array.isArray(inner) || contentOf(inner) !== undefined)
    if (this.#isList) {
      const entries = elements.map((each) => [
        attributeOf(each, 'Name') ?? 'Data',
        contentOf(each) ?? '',
      ])
      this.#data = Object.fromEntries(entries)
    } else if (isRecord(inner) && contentOf(inner) === undefined) this.#data = inner
    if (this.#data !== data) this.#dataPath = 'EventData.Data'
  }

  protected data(name: string): unknown {
    return contentOf(own(this.#data, name))
  }

  protected spacedNames(): string[] {
    return Object.keys(this.#data).filter(isSpaced)
  }

  protected header(name: string): unknown {
    if (name === 'Message') return own(own(this.#root, 'RenderingInfo'), name)
    const cut = name.indexOf('_')
    if (cut < 0) return contentOf(own(this.#system, name))
    const element = name.slice(0, cut)
    const parent = own(this.#system, `${element}_attributes`) ?? own(this.#system, element)
    return attributeOf(parent, name.slice(cut + 1))
  }

  protected pathsFor(name: string): string[] {
    const [element] = name.split('_')
    const isHeader = this.data(name) === undefined && this.header(name) !== undefined
    if (isHeader)
      return [this.#prefix + (name === 'Message' ? 'RenderingInfo.Message' : `System.${element}`)]
    return [this.#prefix + this.#dataPath + (this.#isList ? '' : `.${name}`)]
  }
}

/** Undefined if the event is in none of the usual layouts. */
export function windowsJsonOf(outer: EventRecord): LogRecord | undefined {
  const tree = outer.own('Event')
  if (own(tree, 'System')) return new TreeRecord(outer, tree, 'Event.')
  const hasId = outer.own('EventID') !== undefined
  if (!hasId && own(outer.own('System'), 'EventID') !== undefined) {
    const keys = ['System', 'EventData', 'UserData', 'RenderingInfo']
    return new TreeRecord(outer, Object.fromEntries(keys.map((key) => [key, outer.own(key)])), '')
  }
  // Other products have such ids too.
  const has = (name: string) =>
    firstOf([name, ...(FLAT_NAMES.get(name) ?? [])], (key) => outer.own(key)) !== undefined
  const isFlat = hasId || (has('EventID') && has('Channel'))
  return shippedOf(outer, isFlat) ?? (isFlat ? new FlatRecord(outer) : undefined)
}
