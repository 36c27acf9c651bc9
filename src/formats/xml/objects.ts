import { type Fields, setKey } from '../../core/values.ts'
import { decodeContent } from './escapes.ts'
import { nameAt } from './names.ts'
import { readXml, type XmlVisitor } from './reader.ts'

interface Style {
  keepsAttributes: boolean
  keepsMetadata: boolean
  nonValues: readonly unknown[]
  /** Whether `<Data Name="key">` elements become the keys of one `Data` object. */
  keysData: boolean
}

/** An element that is being read. */
interface Element {
  parent: Element | undefined
  key: string
  start: number
  /** The key is the `Name` of a `Data` element. */
  isData: boolean
  record: Fields | undefined
  data: Fields | undefined
  text: string
}

/** Where an element that also has attributes or children keeps its text. */
const TEXT_KEY = '_value'
const MAX_DEPTH = 500
const DECLARATION = /^<\?xml\s[^>]{0,200}/
const DECLARED = /(version|encoding|standalone)\s*=\s*["']([^"']*)/g

const isNamespace = (name: string): boolean => name === 'xmlns' || name.startsWith('xmlns:')

/** The record, made if need be, with the value in it. A name that comes again makes a list. */
function appended(record: Fields | undefined, key: string, value: unknown): Fields {
  const earlier = record && Object.hasOwn(record, key) ? record[key] : undefined
  record ??= {}
  if (earlier === undefined) setKey(record, key, value)
  else if (Array.isArray(earlier)) earlier.push(value)
  else setKey(record, key, [earlier, value])
  return record
}

const elementIn = (parent: Element | undefined, key: string, start = 0): Element => ({
  parent,
  key,
  start,
  isData: false,
  record: undefined,
  data: undefined,
  text: '',
})

class ObjectBuilder implements XmlVisitor {
  readonly document = elementIn(undefined, '')
  /** Text such as `<none> found` opens an element too, but closes none and quotes no attribute. */
  isXml = false
  isTooDeep = false
  readonly #xml: string
  readonly #style: Style
  #element = this.document
  #depth = 0

  constructor(xml: string, style: Style) {
    this.#xml = xml
    this.#style = style
  }

  open(name: string, start: number): void {
    this.#element = elementIn(this.#element, this.#keyOf(name), start)
    if (++this.#depth > MAX_DEPTH) this.isTooDeep = true
  }

  attribute(name: string, start: number, end: number, decode?: (text: string) => string): void {
    const { keepsAttributes, keepsMetadata, keysData } = this.#style
    const element = this.#element
    this.isXml ||= this.#xml[end] === '"' || this.#xml[end] === "'"
    if (keysData && name === 'Name' && element.key === 'Data' && end > start && this.#depth > 1) {
      const key = nameAt(this.#xml, start, end)
      element.key = decode ? decode(key) : key
      element.isData = true
    } else if (keepsAttributes && (keepsMetadata || !isNamespace(name))) {
      const value = this.#xml.slice(start, end)
      element.record = appended(element.record, this.#keyOf(name), decode ? decode(value) : value)
    }
  }

  text(start: number, end: number, decode?: (text: string) => string): void {
    const element = this.#element
    const xml = this.#xml
    // Indentation is most of the text between elements, and would be trimmed anyway.
    if (element.text === '') while (start < end && isSpace(xml.charCodeAt(start))) start++
    if (start < end) element.text += decode ? decode(xml.slice(start, end)) : xml.slice(start, end)
  }

  close(end: number, isWhole: boolean): void {
    const element = this.#element
    const parent = element.parent as Element
    this.#element = parent
    this.#depth--
    this.isXml ||= isWhole
    // A tag that its parent's end closes was text, as in `List<String>` or `got <nil> here`.
    const isStray = !isWhole && !element.record && !element.data && end < this.#xml.length
    if (isStray && (parent.text !== '' || element.text === '')) {
      parent.text += decodeContent(this.#xml.slice(element.start, end))
      return
    }
    const value = this.#valueOf(element)
    if (element.isData) parent.data ??= {}
    if (value === undefined || (value === '' && !isWhole)) return
    if (element.isData) appended(parent.data, element.key, value)
    else parent.record = appended(parent.record, element.key, value)
  }

  #valueOf({ record, data, text: written }: Element): unknown {
    const whole = data ? appended(record, 'Data', data) : record
    if (whole && written === '') return whole
    const text = written.trim()
    // Unlike `includes`, comparing stops at a different length.
    for (const nonValue of this.#style.nonValues) if (text === nonValue) return whole
    if (!whole) return text
    return text === '' ? whole : appended(whole, TEXT_KEY, text)
  }

  #keyOf(name: string): string {
    const colon = this.#style.keepsMetadata ? -1 : name.indexOf(':')
    return colon < 0 ? name : nameAt(name, colon + 1, name.length)
  }
}

const isSpace = (code: number) => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09

function parse(xml: string, style: Style, onFlaw?: () => void): Fields | undefined {
  if (xml[0] !== '<') return undefined
  const builder = new ObjectBuilder(xml, style)
  const { document } = builder
  const declaration = style.keepsMetadata && DECLARATION.exec(xml)?.[0]
  for (const [, key, value] of declaration ? declaration.matchAll(DECLARED) : []) {
    document.record = appended(document.record, key, value)
  }
  const isBalanced = readXml(xml, builder)
  if (!builder.isXml || builder.isTooDeep) return undefined
  if (!isBalanced) onFlaw?.()
  return document.record ?? {}
}

/** Attributes and children become keys. Undefined if the text isn't XML. */
export function parseXml(
  xml: unknown,
  keepsAttributes = true,
  keepsMetadata = false,
  nonValues: readonly unknown[] = [],
): Fields | undefined {
  if (typeof xml !== 'string') return undefined
  const isKept = keepsAttributes && keepsMetadata
  return parse(xml.trim(), { keepsAttributes, keepsMetadata: isKept, nonValues, keysData: false })
}

const PLAIN: Style = { keepsAttributes: true, keepsMetadata: false, nonValues: [], keysData: false }

/** As `parseXml`, and tells if the document is cut short or its tags don't match. */
export const parseXmlNoting = (xml: string, onFlaw: () => void): Fields | undefined =>
  parse(xml.trim(), PLAIN, onFlaw)

/** A classic event's message labels its document, as in `XML: <?xml`, so what precedes it is skipped. */
export function parseWinEvent(text: unknown, nonValues: readonly unknown[] = ['-']) {
  if (typeof text !== 'string') return undefined
  const style = { keepsAttributes: true, keepsMetadata: false, nonValues, keysData: true }
  return parse(text.slice(Math.max(text.indexOf('<'), 0)), style)
}
