import { type ByteText, encodeText } from '../../../core/bytes.ts'
import { isRecord, textOf, tryParseJson } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { type FieldPath, fieldAt, parsePath } from '../../../event/field-path.ts'
import { isReserved } from '../../../event/names.ts'
import { editedJson, hasFragileNumber } from '../../../formats/json/exact.ts'
import { isMended, parseLoosely } from '../../../formats/json/mend.ts'
import { SlotFiller } from '../../../formats/slots/filler.ts'
import { Slots, Spelled } from '../../../formats/slots/slots.ts'
import type { FieldSpans } from '../../../formats/spans.ts'
import { Cut } from '../../breakers/cut.ts'
import type { FunctionContext } from '../function-type.ts'
import { ALL_NAMED, combineOf, type Read, storing, type Take } from '../support/extracted.ts'
import { missCounter } from '../support/misses.ts'
import { documentReader, flawCounter } from './documents.ts'
import { compileFieldFilter, type FieldFilter } from './field-filter.ts'
import { columnsOf, type SerdeConf } from './serde-schema.ts'
import { isRowType } from './syntax.ts'

/** Extracts the fields of a source's value. */
type Extract = (value: unknown, event: Event) => void
export type Format = (conf: SerdeConf, context: FunctionContext) => Extract

type CompileReader = (
  conf: SerdeConf,
  context: FunctionContext,
  take: Take,
  filter?: FieldFilter,
) => Read
type ReadSpans = (text: string, spans: FieldSpans, event: Event) => void

/** Names that the text gives count as the config's only if `keep` spells them out. */
const keptByName = (conf: SerdeConf) => (name: string) => conf.keep.includes(name)

/** A key that is parsed where it stands changes in the JSON too. Any other gets a field beside it. */
function destinationOf(conf: SerdeConf): Pick<FieldPath, 'get' | 'set'> | undefined {
  const name = conf.dstField.trim()
  if (!name) return undefined
  const { get, set, setCopy } = fieldAt(name)
  return { get, set: name === conf.srcField.trim() ? set : setCopy }
}

/** A format whose reader hands over the fields that it finds in a text. */
export const fromText =
  (compileReader: CompileReader): Format =>
  (conf, context) => {
    const filter = compileFieldFilter(conf, context.expressions)
    const destination = destinationOf(conf)
    const combine = combineOf(conf.type === 'regex' ? conf : { override: conf.override })
    const store = storing(combine)
    /** What the extraction under way has found for `destination`. */
    let gathered: Slots | undefined
    const take: Take = (event, found, isNamed) => {
      if (!destination) store(event, found, isNamed)
      else if (!gathered) gathered = found
      else
        for (const name of found.names())
          gathered.put(name, combine(gathered.get(name), found.get(name)))
    }
    const read = compileReader(conf, context, take, filter)
    const nothing = missCounter(context, 'nothing to extract')
    return (value, event) => {
      read(textOf(value), event)
      const object = gathered
      gathered = undefined
      if (!destination || (!conf.override && destination.get(event) != null)) return
      if (object?.isEmpty === false) destination.set(event, object.toObject())
      else nothing.value++
    }
  }

/** As `fromText`, for a reader that does not filter. */
export const fromFields = (compileReader: CompileReader): Format =>
  fromText((conf, context, take, filter) => {
    const columns = isRowType(conf.type) ? columnsOf(conf) : undefined
    return compileReader(conf, context, (event, found, isNamed) => {
      filter?.pruneSlots(event, found, columns)
      take(event, found, isNamed)
    })
  })

/** As `fromFields`, for a reader that tells where each field lies in the text. */
export const fromSpans = (
  compileReader: (conf: SerdeConf, context: FunctionContext) => ReadSpans,
): Format =>
  fromFields((conf, context, take) => {
    const filler = new SlotFiller()
    const isNamed = isRowType(conf.type) ? ALL_NAMED : keptByName(conf)
    const read = compileReader(conf, context)
    const repeats = isRowType(conf.type) ? undefined : missCounter(context, 'repeated name')
    return (text, event) => {
      read(text, filler.start(text), event)
      if (repeats && filler.hasRepeats) repeats.value++
      take(event, filler.finish(), isNamed)
    }
  })

const slotsOf = (document: unknown): Slots | undefined =>
  isRecord(document) ? Slots.fromObject(document) : undefined

/** What is kept of a JSON text's value, with its numbers as they were written, if parsing respells any. */
function spelledAs(json: unknown, parsed: unknown, kept: unknown): Spelled | undefined {
  if (typeof json !== 'string' || !hasFragileNumber(json)) return undefined
  if (tryParseJson(json) === undefined) return undefined
  return new Spelled(encodeText(editedJson(json, parsed, kept)), kept)
}

export const fromDocument =
  (type: 'json' | 'xml'): Format =>
  (conf, context) => {
    const filter = compileFieldFilter(conf, context.expressions)
    const invalid = missCounter(context, `not ${type}`)
    const documentIn = documentReader(type, context)
    const destination = destinationOf(conf)
    if (destination) {
      const [name, nested] = parsePath(conf.dstField.trim())
      const maySpell = type === 'json' && nested === undefined && !isReserved(name)
      return (value, event) => {
        const parsed = documentIn(value, event)
        const document = filter ? filter.prune(event, parsed) : parsed
        if (!document) invalid.value++
        else if (conf.override || destination.get(event) == null) {
          destination.set(event, (maySpell && spelledAs(value, parsed, document)) || document)
        }
      }
    }

    const readsRaw = type === 'json' && (conf.srcField.trim() || '_raw') === '_raw'
    const flawed = flawCounter(context, type)
    const parse = (text: ByteText) => {
      const object = parseLoosely(text, { limited: false })
      if (object && isMended(object)) flawed.value++
      return object
    }
    const objectIn = (value: unknown, event: Event): Slots | undefined => {
      if (readsRaw && event.body) return event.body.copy()
      const object =
        type === 'xml' || typeof value !== 'string'
          ? slotsOf(documentIn(value, event))
          : parse((readsRaw && event.rawBytes) || encodeText(value.trimStart()))
      // From now on, editing one of these fields edits the text too, unless that runs on in another piece.
      if (object && readsRaw && !event.fieldsAreCopies && !Cut.of(event)) {
        event.readAsJson(object.copy(), new Slots())
      }
      return object
    }
    const store = storing(combineOf({ override: conf.override }))
    const isNamed = keptByName(conf)
    return (value, event) => {
      const found = objectIn(value, event)
      if (!found) return void invalid.value++
      filter?.pruneSlots(event, found)
      store(event, found, isNamed)
    }
  }
