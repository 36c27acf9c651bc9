import * as v from 'valibot'
import { option, section } from '../../core/schema/section.ts'
import { encodeJson } from '../../core/values.ts'
import { METADATA_NAMES } from '../../event/metadata.ts'
import { name } from '../options.ts'
import { quotedRaw } from './record.ts'
import { type Member, NUMBER, type RecordShape } from './shape.ts'
import { type Piece, planned, unlessSame, type Write } from './template.ts'
import { secondsOf, writeIsoTime } from './time.ts'

const PARTS = ['_time', '_raw', ...METADATA_NAMES] as const
export type PartName = (typeof PARTS)[number]
export type PartNames = { [Part in PartName]?: string }

const partNames = section(v.entriesFromList(PARTS, option(name, 'The key for this part.')))

export const documentOptions = (defaults: { keepRaw: boolean; timeFormat: TimeFormat }) => ({
  fieldNames: option(partNames, 'Other keys for the time, the text and the metadata.', {}),
  keepRaw: option(
    v.boolean(),
    "Whether a JSON event's whole text is sent beside its keys.",
    defaults.keepRaw,
  ),
  timeFormat: option(
    v.picklist(['iso', 'seconds', 'milliseconds']),
    'How the time is written.',
    defaults.timeFormat,
  ),
})

export const isoTime: Write = (record, out) => writeIsoTime(secondsOf(record), out)

const TIME_FORMATS = {
  iso: isoTime,
  seconds(record, out) {
    const seconds = secondsOf(record)
    const { time } = record.shape
    if (time?.kind === NUMBER) out.copy(record, record.startOf(time), record.endOf(time))
    else out.text(String(seconds))
  },
  milliseconds: (record, out) => out.text(String(Math.floor(secondsOf(record) * 1000 + 0.0005))),
} satisfies Record<string, Write>
type TimeFormat = keyof typeof TIME_FORMATS

export interface DocumentOptions {
  fieldNames: PartNames
  keepRaw: boolean
  timeFormat: TimeFormat
  /** Whether a JSON body's keys become the document's. If not, it is only text. */
  spreadsBody?: boolean
  /** Members to add where the event has no key of that name. */
  defaults?: Record<string, Piece>
}

/** Something that a document has beside the keys of the body. */
export interface Addition {
  name: string
  /** Where it goes if its name is taken. */
  alias: string
  value: Piece
  /** The field, if it is one. */
  member?: Member
  part?: PartName
}

export interface Placed extends Addition {
  /** Its name, or an alias. */
  key: string
  /** The body's key of that name. If their values are the same, the addition is left out. */
  rival: Member | undefined
}

/** Members to put first, each with its comma. `used` are the document's keys. */
type Lead = (shape: RecordShape, placed: Placed[], used: Set<string>) => Piece

/** Plans what goes before the body's keys: the time, the metadata, the text and the fields. */
export function additions(options: DocumentOptions): (shape: RecordShape) => Addition[] {
  const { keepRaw, timeFormat, spreadsBody = true } = options
  const nameOf = (part: PartName) => options.fieldNames[part] ?? part
  if (new Set(PARTS.map(nameOf)).size < PARTS.length) {
    throw new Error('"fieldNames" gives two parts the same key')
  }
  const parts = (['_time', ...METADATA_NAMES, '_raw'] as const).map((part) => {
    return { part, name: nameOf(part), alias: `hec_${part.replace('_', '')}` }
  })
  function pieceOf(part: PartName, shape: RecordShape): Piece | undefined {
    if (part === '_time') return TIME_FORMATS[timeFormat]
    if (part !== '_raw') return shape.find(part)
    return keepRaw || !spreadsBody || !shape.body ? quotedRaw(shape) : undefined
  }
  return (shape) => {
    const added: Addition[] = []
    for (const { part, name, alias } of parts) {
      const value = pieceOf(part, shape)
      if (value) added.push({ name, alias, value, part })
    }
    for (const member of shape.fields?.members ?? []) {
      added.push({ name: member.name, alias: `hec_field_${member.name}`, value: member, member })
    }
    return added
  }
}

/**
 * Writes one flat JSON object an event, from shapes with a `bodyDepth`. Where names meet, a key of
 * the body stays, then a built-in part, and the other value takes its alias, unless it is the same.
 */
export function documentEncoder(options: DocumentOptions, lead?: Lead): Write {
  const { spreadsBody = true, defaults = {} } = options
  const additionsOf = additions(options)
  const builtIn = new Set(PARTS.map((part) => options.fieldNames[part] ?? part))
  return planned((shape) => {
    const added = additionsOf(shape)
    const keys = shape.body?.members ?? []
    const rivals = new Map(spreadsBody ? keys.map((member) => [member.name, member]) : [])
    const used = new Set([...keys, ...added].map(({ name }) => name))
    // A document that is read back must not have a field where a part could stand.
    const kept = lead ? builtIn : new Set(added.flatMap(({ part, name }) => (part ? name : [])))
    const placed = added.map((addition): Placed => {
      const { name, member } = addition
      const rival = rivals.get(name)
      if (!rival && !(member && kept.has(name))) return { ...addition, key: name, rival }
      let key = addition.alias
      while (used.has(key)) key = `hec_${key}`
      used.add(key)
      return { ...addition, key, rival }
    })
    const members = placed.map(({ name, key, value, member, rival }): Piece => {
      const written = [member && key === name ? member.key : encodeJson(key), ':', value, ',']
      return rival ? unlessSame(value, rival, written) : written
    })
    const opening = ['{', lead?.(shape, placed, used) ?? []]
    const lacking = Object.entries(defaults).filter(([name]) => !used.has(name))
    const pieces = [lacking.map(([name, value]) => [`"${name}":`, value, ',']), ...members].flat()
    if (shape.body && rivals.size > 0)
      return [opening, pieces, shape.body.through(shape.body, 1), '}']
    return [opening, pieces.slice(0, -1), '}']
  })
}
