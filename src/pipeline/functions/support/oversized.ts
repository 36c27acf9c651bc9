import { textOf } from '../../../core/values.ts'
import { wildcardList } from '../../../core/wildcards.ts'
import type { Event } from '../../../event/event.ts'
import { parsePath } from '../../../event/field-path.ts'
import { Cut } from '../../breakers/cut.ts'
import { UnsafeToSend } from '../function-type.ts'

export const QUOTED_KEY = /["']([^"'\\]{1,256})["']\s*:/g

/** Of a wildcard list, for text in which a key's path is unknown. */
export const lastKeysOf = (terms: readonly string[]): string[] =>
  terms.flatMap((term) => (term.trim()[0] === '!' ? [] : parsePath(term).slice(-1)))

/**
 * No key can be removed from a piece of oversized JSON. So this throws for the piece that names one
 * of these, and for the later ones, into which its value may run.
 */
export function oversizedJsonCheck(removed: readonly string[]): (event: Event) => void {
  const isRemoved = wildcardList(lastKeysOf(removed))
  const holdingKey = new WeakSet<object>()
  return (event) => {
    const cut = event.body ? undefined : Cut.of(event)
    if (!cut?.record.isJson) return
    const keys = (cut.before + textOf(event.raw ?? '')).matchAll(new RegExp(QUOTED_KEY))
    if (!holdingKey.has(cut.record) && !keys.some(([, key]) => isRemoved(key))) return
    holdingKey.add(cut.record)
    throw new UnsafeToSend('A key to be removed lies in JSON that is over maxEventBytes')
  }
}
