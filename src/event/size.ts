import { isNested } from '../core/values.ts'
import { perShape } from '../formats/slots/shape.ts'
import { bytesOfJson, bytesOfValue } from '../formats/slots/sizes.ts'
import { EVENT } from './envelope-keys.ts'
import type { Event } from './event.ts'
import { hasFlatFields, isMetric } from './records.ts'

// What a SIEM bills is an event's text and fields, in UTF-8. Its envelope, time and metadata are free.

const BREAKER = 'cribl_breaker'

const planOf = perShape((shape) => ({
  nameBytes: shape.names.map(bytesOfValue),
  breakerSlot: shape.slotOf(BREAKER),
}))

/** With no `_raw`, the fields are sent as the event, unless they are a metric. */
function fieldsAreText(event: Event): boolean {
  if (event.body || event.rawBytes !== undefined) return false
  if (!(event.changed & EVENT) && event.envelope?.hasEvent) return false
  return event.raw == null && !isMetric(event.fieldSlots)
}

/** `_raw`, without the escapes of any envelope. An object counts as its JSON. */
export function textBytes(event: Event): number {
  const { body, envelope } = event
  if (body && !event.isText) return body.textBytes
  if (event.fieldSlots && fieldsAreText(event)) return event.fieldSlots.textBytes
  const { rawBytes } = event
  if (rawBytes !== undefined) return rawBytes.length
  const json = event.changed & EVENT ? undefined : envelope?.eventJson
  return json === undefined ? bytesOfValue(event.raw) : bytesOfJson(json)
}

/** HEC gets what is nested under dotted names, but a list of plain values whole. */
export function bytesOfField(name: string, value: unknown): number {
  const isLeaf = !isNested(value) || (Array.isArray(value) && !value.some(isNested))
  const inner = isLeaf ? [] : Object.entries(value)
  if (inner.length === 0) return bytesOfValue(name) + bytesOfValue(value)
  return inner.reduce((sum, [key, each]) => sum + bytesOfField(`${name}.${key}`, each), 0)
}

/** The names and values of the fields that are sent beside `_raw`. */
export function fieldBytes(event: Event): number {
  const fields = event.fieldSlots
  if (!fields || fieldsAreText(event)) return 0
  if (!hasFlatFields(fields)) {
    const names = fields.names().filter((name) => name !== BREAKER)
    return names.reduce((sum, name) => sum + bytesOfField(name, fields.get(name)), 0)
  }
  const { nameBytes, breakerSlot } = planOf(fields.shape)
  const bytes = fields.valueBytes(nameBytes)
  if (!fields.hasAt(breakerSlot)) return bytes
  return bytes - BREAKER.length - bytesOfValue(fields.at(breakerSlot))
}

export const billedBytes = (event: Event): number => textBytes(event) + fieldBytes(event)
