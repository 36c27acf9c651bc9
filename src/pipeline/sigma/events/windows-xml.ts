import { type ByteText, decodeText, encodeText } from '../../../core/bytes.ts'
import { BoundedMap } from '../../../core/remember.ts'
import { decodeEntities, readXml, type XmlVisitor } from '../../../formats/xml/index.ts'
import type { EventRecord, LogRecord } from './record.ts'
import { spellingsOf } from './windows-json.ts'

/** By Sigma's name for a field, where it stands among an event's values. */
type Places = Map<string, number[]>

/** Events of one id differ only in their values, and a regex finds those faster than the reader. */
interface Layout {
  pattern: RegExp
  places: Places
}

const EVENT_START = /<Event[\s>]/
const MOST_LAYOUTS_AN_ID = 8
const LONGEST_PATTERN = 16_384
/** Compiling a pattern costs about as much as reading so many events without one. */
const EVENTS_PER_LESSON = 200
const MOST_CREDIT = 100 * EVENTS_PER_LESSON

const layoutsById = new BoundedMap<number, Layout[]>(1024)
let credit = MOST_CREDIT

/** The XML is read as bytes, and so are its values until a rule needs them. */
function decoded(bytes: string): string {
  const text = decodeText(bytes as ByteText)
  return text.includes('&') ? decodeEntities(text) : text
}

/** Reads an event's values, and the pattern of all that lies between them. */
class Reader implements XmlVisitor {
  /** From 1, as the groups of a match are. */
  readonly values: string[] = ['']
  readonly places: Places = new Map()
  /** The spans of the values, and the pattern of each. Undefined if one has no single span. */
  #spans: [start: number, end: number, pattern: string][] | undefined = []
  readonly #xml: string
  #section = ''
  #depth = 0
  /** Of the open element, unless that has children. */
  #name: string | undefined
  #text = ''
  #contentStart = 0
  #contentEnd = 0

  constructor(xml: string) {
    this.#xml = xml
    readXml(xml, this)
  }

  /** It matches the texts that differ from this one only in their values. */
  get pattern(): string | undefined {
    let source = '^'
    let at = 0
    for (const [start, end, pattern] of this.#spans ?? []) {
      source += RegExp.escape(this.#xml.slice(at, start)) + pattern
      at = end
    }
    return this.#spans && `${source}${RegExp.escape(this.#xml.slice(at))}$`
  }

  open(name: string): void {
    if (++this.#depth === 2) this.#section = name
    this.#name = decoded(name)
    this.#text = ''
  }

  attribute(name: string, start: number, end: number): void {
    const value = this.#xml.slice(start, end)
    if (this.#name === 'Data' && name === 'Name') this.#name = decoded(value)
    else if (this.#section === 'System') {
      this.#add(`${this.#name}_${name}`, value)
      if (!/["']/.test(this.#xml[start - 1])) this.#spans = undefined
      this.#spans?.push([start, end, `([^${this.#xml[start - 1]}]*)`])
    }
  }

  opened(end: number): undefined {
    this.#contentStart = this.#contentEnd = end
  }

  text(start: number, end: number): void {
    const text = this.#xml.slice(start, end)
    // Values are decoded when they are read.
    this.#text += this.#xml.endsWith('<![CDATA[', start) ? text.replaceAll('&', '&amp;') : text
    this.#contentEnd = end
  }

  close(end: number): void {
    const name = this.#name
    const [start, text] = [this.#contentStart, this.#text]
    this.#name = undefined
    this.#depth--
    if (name === undefined) return
    // The other parts of `RenderingInfo` are named like those of the header, but translated.
    this.#add(this.#section === 'RenderingInfo' && name !== 'Message' ? '' : name, text)
    if (this.#xml.slice(start, this.#contentEnd) !== text) this.#spans = undefined
    this.#spans?.push([start, this.#contentEnd, end === start ? '()' : '([^<]*)'])
  }

  #add(name: string, value: string): void {
    for (const spelling of spellingsOf(name)) {
      const places = this.places.get(spelling)
      if (places) places.push(this.values.length)
      else this.places.set(spelling, [this.values.length])
    }
    this.values.push(value)
  }
}

class XmlRecord implements LogRecord {
  readonly #outer: EventRecord
  readonly #field: string | undefined
  readonly #places: Places
  readonly #values: string[]
  readonly #xml: string | undefined

  /** With `xml`, each value is one piece of that. */
  constructor(
    outer: EventRecord,
    field: string | undefined,
    places: Places,
    values: string[],
    xml?: string,
  ) {
    this.#outer = outer
    this.#field = field
    this.#places = places
    this.#values = values
    this.#xml = xml
  }

  get(name: string): unknown {
    const places = this.#places.get(name)
    if (!places) return this.#outer.get(name)
    return places.length === 1
      ? decoded(this.#values[places[0]])
      : places.map((at) => decoded(this.#values[at]))
  }

  values(): unknown[] {
    return this.#values.map(decoded)
  }

  written(): string[] | undefined {
    return this.#xml === undefined ? undefined : [this.#xml]
  }

  pathsOf(name: string): string[] {
    return this.#field ? [this.#field, name] : [name]
  }
}

function learn(id: number, reader: Reader): void {
  credit = Math.min(credit + 1, MOST_CREDIT)
  if (credit < EVENTS_PER_LESSON) return
  credit -= EVENTS_PER_LESSON
  const source = reader.pattern
  if (source === undefined || source.length > LONGEST_PATTERN) return
  // A copy, as slices would keep the whole request in memory.
  const layout = { pattern: new RegExp(source), places: structuredClone(reader.places) }
  layoutsById.set(id, [layout, ...(layoutsById.get(id) ?? [])].slice(0, MOST_LAYOUTS_AN_ID))
}

/** Undefined unless the text or field holds a Windows event, which may follow a header such as syslog's. */
export function windowsXmlOf(outer: EventRecord, field?: string): LogRecord | undefined {
  const wrapped = field && outer.get(field)
  const text = typeof wrapped === 'string' ? encodeText(wrapped) : field ? undefined : outer.bytes
  if (text === undefined) return undefined
  const start = text.search(EVENT_START)
  const idEnd = start < 0 ? -1 : text.indexOf('</EventID>', start)
  if (idEnd < 0) return undefined
  const id = Number(text.slice(text.lastIndexOf('>', idEnd) + 1, idEnd))
  const xml = text.slice(start)
  for (const { pattern, places } of layoutsById.get(id) ?? []) {
    const values = pattern.exec(xml)
    if (!values) continue
    values[0] = ''
    return new XmlRecord(outer, field, places, values, xml)
  }
  const reader = new Reader(xml)
  learn(id, reader)
  return new XmlRecord(outer, field, reader.places, reader.values)
}
