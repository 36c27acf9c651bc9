import { decodeText } from '../../../core/bytes.ts'
import { isNested } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { valueAt, withValueAt } from '../../../event/field-path.ts'
import { hasFragileNumber, parseExactly } from '../../../formats/json/exact.ts'
import { patchJson } from '../../../formats/json/patch.ts'
import { Spelled } from '../../../formats/slots/slots.ts'

export const mayBeRespelled = (value: unknown): boolean =>
  typeof value === 'number' || isNested(value)

/** The field's `value` with its numbers as they were written, if parsing respells any. */
export function exactAt(event: Event, keys: readonly string[], value: unknown): unknown {
  if (!mayBeRespelled(value)) return undefined
  const json = event.fieldSlots?.jsonOf(keys[0]) ?? event.keySlots?.jsonOf(keys[0])
  if (json === undefined || !hasFragileNumber(`[${json}]`)) return undefined
  return valueAt(parseExactly(`[${decodeText(json)}]`), keys.with(0, '0'))
}

/** Has a field sent as `exact` spells it. Expressions still read plain numbers. */
export function respell(event: Event, keys: readonly string[], exact: unknown): void {
  event.editData((slots) => {
    const json = slots.jsonOf(keys[0])
    const root = slots.get(keys[0])
    if (json === undefined || valueAt(root, keys, 1) === undefined) return
    slots.put(keys[0], new Spelled(patchJson(json, root, withValueAt(root, keys, exact, 1))))
  })
}
