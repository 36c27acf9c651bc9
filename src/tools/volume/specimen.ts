import { encodeText } from '../../core/bytes.ts'
import { remember } from '../../core/remember.ts'
import { isRecord, textOf } from '../../core/values.ts'
import type { Event } from '../../event/event.ts'
import { billedBytes, bytesOfField } from '../../event/size.ts'
import { parseObject } from '../../formats/json/object.ts'
import { PairReader } from '../../formats/key-value/index.ts'
import { bytesOfValue } from '../../formats/slots/sizes.ts'
import type { Slots } from '../../formats/slots/slots.ts'
import { parseWinEvent } from '../../formats/xml/index.ts'

export type Format = 'json' | 'xml' | 'kvp' | 'text'

export interface Field {
  /** Its keys, joined by dots. */
  name: string
  keys: string[]
  value: unknown
  text: string
  /** Of its value and its last key or, beside `_raw`, its name. */
  bytes: number
  /** It is sent beside `_raw`, and not in it. */
  isBeside: boolean
  /** It is beside a JSON `_raw` that has the same key. */
  isCopy: boolean
}

/** An event, with the fields that a SIEM would find in it. */
export interface Specimen {
  event: Event
  raw: string
  format: Format
  bytes: number
  fields: Map<string, Field>
}

/** An internal field that numbers the sample's events, so that each is known after any step. */
export const SERIAL = '__volume_serial'

export const serialOf = ({ event }: Specimen) => event.get(SERIAL) as number | undefined

const DEEPEST = 12
const LEAST_PAIRS = 3
const pairReader = new PairReader({ keyValueDelimiter: '=' })

interface Path {
  name: string
  keys: string[]
  below(key: string): Path
}

/** Events share their paths. */
const pathTo = (keys: string[]): Path => ({
  name: keys.join('.'),
  keys,
  below: remember((key) => pathTo([...keys, key])),
})
const ROOT = pathTo([])

const entriesOf = (slots: Slots | undefined): [string, unknown][] =>
  slots?.names().map((name) => [name, slots.get(name)]) ?? []

function pairsIn(text: string): [string, unknown][] {
  const pairs: [string, unknown][] = []
  const named = (name: string, start: number, end: number) =>
    void pairs.push([name, text.slice(start, end)])
  pairReader.read(text, {
    pair: (nameStart, nameEnd, start, end) => named(text.slice(nameStart, nameEnd), start, end),
    named,
    value() {},
  })
  return pairs
}

function contentOf(event: Event, raw: string): [Format, [string, unknown][]] {
  const body = event.body ?? (/^\s*\{/.test(raw) && parseObject(encodeText(raw)))
  if (body) return ['json', entriesOf(body)]
  const document = /^\s*<[A-Za-z?]/.test(raw) && parseWinEvent(raw, [])
  if (document) return ['xml', Object.entries(document)]
  const pairs = pairsIn(raw)
  return pairs.length < LEAST_PAIRS ? ['text', []] : ['kvp', pairs]
}

export function specimenOf(event: Event): Specimen {
  const raw = textOf(event.raw ?? '')
  const [format, content] = contentOf(event, raw)
  const fields = new Map<string, Field>()
  const add = ({ name, keys }: Path, value: unknown, isBeside: boolean): void => {
    const isCopy = isBeside && fields.has(name)
    const text = value == null ? '' : textOf(value)
    const bytes = isBeside
      ? bytesOfField(name, value)
      : bytesOfValue(keys.at(-1)) + bytesOfValue(text)
    const field = {
      name: isCopy ? `fields.${name}` : name,
      keys,
      value,
      text,
      bytes,
      isBeside,
      isCopy,
    }
    fields.set(field.name, field)
  }
  const walk = (path: Path, value: unknown, isBeside: boolean): void => {
    const inner = isRecord(value) && path.keys.length < DEEPEST ? Object.entries(value) : undefined
    if (!inner?.length) add(path, value, isBeside)
    for (const [key, child] of inner ?? [])
      walk(key === '_value' && format === 'xml' ? path : path.below(key), child, isBeside)
  }
  for (const [key, value] of content) walk(ROOT.below(key), value, false)
  for (const [key, value] of entriesOf(event.fieldSlots)) {
    if (key !== 'cribl_breaker') walk(ROOT.below(key), value, true)
  }
  return { event, raw, format, bytes: billedBytes(event), fields }
}

export const bytesIn = (items: readonly { bytes: number }[]): number =>
  items.reduce((sum, { bytes }) => sum + bytes, 0)

export const largestFirst = <Item extends { bytes: number }>(items: Item[]): Item[] =>
  items.sort((first, second) => second.bytes - first.bytes)

/** One field through many events. */
export interface Column {
  name: string
  bytes: number
  cells: Field[]
  /** Those that have the cells, in the same order. */
  specimens: Specimen[]
}

/** Whether a rule needs the field in these events. */
export type IsRead = (column: Pick<Column, 'name' | 'specimens'>) => boolean

export function columnsOf(specimens: readonly Specimen[]): Column[] {
  const columns = new Map<string, Column>()
  for (const specimen of specimens) {
    for (const [name, field] of specimen.fields) {
      const column = columns.get(name) ?? { name, bytes: 0, cells: [], specimens: [] }
      columns.set(name, column)
      column.bytes += field.bytes
      column.cells.push(field)
      column.specimens.push(specimen)
    }
  }
  return largestFirst([...columns.values()])
}

export const distinctIn = ({ cells }: Column): number => new Set(cells.map(({ text }) => text)).size
