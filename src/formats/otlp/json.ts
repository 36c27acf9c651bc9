import { Buffer } from 'node:buffer'
import type { Writer } from 'protobufjs/minimal.js'
import type { ByteText } from '../../core/bytes.ts'
import { JsonCursor } from '../json/cursor.ts'
import { decodeString } from '../json/decode.ts'
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../json/scanner.ts'
import { type Field, MESSAGES, type MessageName } from './messages.ts'
import { tagOf, writeField } from './protobuf.ts'
import { fits } from './scalars.ts'

const SEVERITY_NAME = /^SEVERITY_NUMBER_([A-Z]+)([2-4])?$/
const DECIMAL = /^(-?\d+)(?:\.(\d+))?(?:[eE]\+?(\d\d?))?$/
const SEVERITIES = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL']

/** Protobuf's own printers may also use the names of the definitions, and those of enums. */
const FIELDS_BY_KEY = Object.fromEntries(
  Object.entries(MESSAGES).map(([name, fields]) => {
    const spellings = Object.values<Field>(fields).flatMap((field): [string, Field][] => [
      [field.name, field],
      [field.name.replace(/[A-Z]/g, '_$&').toLowerCase(), field],
    ])
    return [name, new Map(spellings)]
  }),
)

const isMessage = (type: string): type is MessageName => type in MESSAGES

function severityNumber(text: string): string {
  const [, level, step = 1] = SEVERITY_NAME.exec(text) ?? []
  if (level === 'UNSPECIFIED') return '0'
  return SEVERITIES.includes(level) ? `${SEVERITIES.indexOf(level) * 4 + Number(step)}` : text
}

/** Those printers write ids in base64, and protobuf's JSON lets a whole number be `9.0` or `1.7e18`. */
function respelled({ name }: Field, text: string): string {
  if (name.endsWith('Id')) {
    return /^[\w+/-]+==?$/.test(text) ? Buffer.from(text, 'base64').toString('hex') : text
  }
  const [, whole, fraction = '', exponent = 0] = DECIMAL.exec(text) ?? []
  if (!whole) return text
  const digits = fraction.padEnd(Number(exponent), '0')
  return /[1-9]/.test(digits.slice(Number(exponent)))
    ? text
    : whole + digits.slice(0, Number(exponent))
}

/** Writes a scalar that `fits`, given as JSON has it without any quotes. */
export function writeScalar(writer: Writer, field: Field, text: string): void {
  const { type } = field
  let value: unknown = text
  if (type === 'bytes') value = Buffer.from(text, field.name.endsWith('Id') ? 'hex' : 'base64')
  else if (type === 'bool') value = text === 'true'
  else if (type === 'double' || (type !== 'string' && text.length < 16)) value = Number(text)
  writeField(writer, field, value)
}

/** Writes a message of OTLP's JSON as protobuf. It throws if the text is no such message. */
export function writeJsonMessage(writer: Writer, name: MessageName, json: ByteText): Writer {
  const cursor = JsonCursor.over(json)
  if (!cursor?.enter(OPEN_BRACE)) throw new Error('It is not a JSON object')
  writeMembers(writer, name, cursor)
  return writer
}

function writeMembers(writer: Writer, name: MessageName, cursor: JsonCursor): void {
  const fields = FIELDS_BY_KEY[name]
  while (cursor.next()) {
    const field = fields.get(cursor.key())
    if (!field) cursor.value()
    else if (!field.isRepeated) writeValue(writer, field, cursor)
    else if (cursor.enter(OPEN_BRACKET)) while (cursor.next()) writeValue(writer, field, cursor)
    else if (cursor.value() !== 'null') throw new Error(`"${field.name}" is not an array`)
  }
}

function writeValue(writer: Writer, field: Field, cursor: JsonCursor): void {
  const { type } = field
  if (isMessage(type) && cursor.enter(OPEN_BRACE)) {
    writeMembers(writer.uint32(tagOf(field)).fork(), type, cursor)
    writer.ldelim()
    return
  }
  const json = cursor.value()
  if (json === 'null') return
  const isQuoted = json.charCodeAt(0) === QUOTE
  let text = isQuoted ? decodeString(json, 0, json.length) : json
  if (isQuoted && field === MESSAGES.LogRecord.severityNumber) text = severityNumber(text)
  if (type === 'string' ? !isQuoted : !fits(field, text)) {
    text = respelled(field, text)
    if (type === 'string' || !fits(field, text)) {
      throw new Error(`"${field.name}" does not have its type`)
    }
  }
  writeScalar(writer, field, text)
}
