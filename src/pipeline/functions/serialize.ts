import * as v from 'valibot'
import { textWrittenBy } from '../../core/byte-writer.ts'
import { type ByteText, decodeText, encodeText } from '../../core/bytes.ts'
import { option, section } from '../../core/schema/section.ts'
import { type Fields, isRecord, stringifyJson, textOf } from '../../core/values.ts'
import { Event } from '../../event/event.ts'
import { type FieldPath, fieldAt, valueAt } from '../../event/field-path.ts'
import { isReserved } from '../../event/names.ts'
import { cellWriter } from '../../formats/csv/index.ts'
import { compactJson } from '../../formats/json/object.ts'
import { CLOSE_BRACE, COMMA, OPEN_BRACE } from '../../formats/json/scanner.ts'
import { pairWriter } from '../../formats/key-value/index.ts'
import type { Slots } from '../../formats/slots/slots.ts'
import { editFunction } from './function-type.ts'
import { dialectOf, pairSyntaxOf, type RowType, syntaxEntries } from './parsers/syntax.ts'
import { chooser } from './support/choice.ts'
import { missCounter } from './support/misses.ts'
import { names, text } from './support/schemas.ts'
import { exactAt, mayBeRespelled } from './support/spelling.ts'

const schema = section(
  {
    type: option(v.picklist(['json', 'kvp', 'csv', 'delim', 'clf', 'elff']), 'The format.', 'csv'),
    fields: names(
      'json, kvp: a wildcard list, by default all. Other types: the columns, in order.',
    ),
    srcField: option(text, 'The object to write. By default, the event.', ''),
    dstField: option(text, 'The field that gets the text.', '_raw'),
    ...syntaxEntries,
  },
  ['allowedKeyChars', 'allowedValueChars', 'library'],
)
type Conf = v.InferOutput<typeof schema>
type Source = Event | Fields

export const serialize = editFunction({
  schema,
  edit(conf, context) {
    const source = conf.srcField.trim() ? fieldAt(conf.srcField) : undefined
    const destination = fieldAt(conf.dstField.trim() || '_raw')
    const unfit = missCounter(context, 'srcField holds no object')
    const set = writerOf(conf, destination)
    return (event) => {
      const object = source ? exactly(event, source) : event
      if (isRecord(object)) set(event, object)
      else unfit.value++
    }
  },
})

function exactly(event: Event, { get, keys }: FieldPath): unknown {
  const value = get(event)
  return isReserved(keys[0]) ? value : (exactAt(event, keys, value) ?? value)
}

function textAt(slots: Slots, slot: number): string {
  const value = slots.at(slot)
  const json = mayBeRespelled(value) && slots.jsonOf(slots.shape.nameAt(slot))
  return json && json !== 'null' ? decodeText(compactJson(json)) : textOf(value)
}

function writerOf(conf: Conf, destination: FieldPath): (event: Event, source: Source) => void {
  const { type } = conf
  if (type !== 'json') {
    const write = type === 'kvp' ? asPairs(conf) : asRow(type, conf)
    return (event, source) => destination.set(event, write(source))
  }
  const write = asJson(conf)
  if (destination.keys.join('.') === '_raw')
    return (event, source) => event.setRawBytes(write(source))
  return (event, source) => destination.set(event, decodeText(write(source)))
}

const mayHaveSpaces = (slots: Slots | undefined): boolean =>
  slots?.source?.isJson === true && slots.source.notation !== 'compact'

function asJson(conf: Conf): (source: Source) => ByteText {
  const choose = chooser(conf.fields)
  return (source) => {
    const isEvent = source instanceof Event
    if (!isEvent && conf.fields.length === 0) return encodeText(stringifyJson(source))
    const chosen = choose(source)
    const json = textWrittenBy((output) => {
      output.byte(OPEN_BRACE)
      for (const slots of chosen) slots.writeMembers(output)
      output.dropLast(COMMA)
      output.byte(CLOSE_BRACE)
    })
    const isSpaced = isEvent && (mayHaveSpaces(source.keySlots) || mayHaveSpaces(source.fieldSlots))
    return isSpaced ? compactJson(json) : json
  }
}

function asPairs(conf: Conf): (source: Source) => string {
  const choose = chooser(conf.fields)
  const append = pairWriter(pairSyntaxOf(conf))
  return (source) => {
    let text = ''
    for (const slots of choose(source)) {
      for (let slot = 0; slot < slots.shape.size; slot++) {
        if (slots.hasAt(slot)) text = append(text, slots.shape.nameAt(slot), textAt(slots, slot))
      }
    }
    return text
  }
}

function asRow(type: RowType, conf: Conf): (source: Source) => string {
  if (conf.fields.length === 0) throw new Error(`The type ${type} needs "fields" for its columns`)
  const dialect = dialectOf(type, conf)
  const cell = cellWriter(dialect)
  const columns = conf.fields.map((name) => fieldAt(name.trim()))
  return (source) =>
    columns
      .map((column) => {
        const value =
          source instanceof Event ? exactly(source, column) : valueAt(source, column.keys)
        return cell(value == null ? undefined : textOf(value))
      })
      .join(dialect.delimiter)
}
