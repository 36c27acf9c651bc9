import { type Fields, isRecord } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import {
  type FieldPath,
  fieldAt,
  valueAt,
  withParents,
  withValueAt,
} from '../../../event/field-path.ts'
import { isReserved } from '../../../event/names.ts'
import { rename, renameData } from '../../../event/rename.ts'
import type { Edit } from '../support/assignments.ts'
import { areEqual, type Collision, spareName } from '../support/collisions.ts'
import { exactAt, respell } from '../support/spelling.ts'

export interface Pair {
  from: FieldPath
  to: FieldPath
}

/** The path of a free name beside the given one. */
function spareBeside(keys: readonly string[], read: (keys: string[]) => unknown): string[] {
  const beside = (name: string) => keys.with(-1, name)
  return beside(spareName(keys[keys.length - 1], (name) => read(beside(name)) !== undefined))
}

/** Renames a field of the event. */
export function renameField({ from, to }: Pair, collision: Collision): Edit {
  const [name, newName] = [from.keys.join('.'), to.keys.join('.')]
  const mayNest = to.keys.length > 1 && !newName.startsWith(`${name}.`)
  const isOwnParent = name.startsWith(`${newName}.`)
  const displaces = collision === 'moves aside' && !isReserved(newName)
  const isPlain =
    from.keys.length === 1 && to.keys.length === 1 && !isReserved(name) && !isReserved(newName)
  const flat = fieldAt([newName])
  // A key that `serde` left out is no field, but has the name all the same.
  const holder = (event: Event) =>
    isPlain && event.editsKey(newName) ? (to.get(event) ?? event.body?.get(newName)) : to.get(event)
  return (event) => {
    if (isPlain && holder(event) === undefined) return renameData(event, name, newName)
    const own = from.get(event)
    const value = own === undefined && isReserved(name) ? event.getData(name) : own
    if (value === undefined) return
    const taken = collision === 'stays' || displaces ? holder(event) : undefined
    if (taken != null && collision === 'stays') return
    // Where it can't go into an object, the value takes the dotted name, so that it isn't lost.
    const target = mayNest && to.canNest(event) ? to : flat
    const keys = own === undefined || event.get(name) !== undefined ? [name] : from.keys
    const isTopLevel = keys.length === 1 && target === flat
    const move = isTopLevel ? undefined : lift(event, keys, value)
    if (taken != null && !areEqual(holder(event), isOwnParent ? {} : value)) {
      const spare = fieldAt(spareBeside(to.keys, (keys) => fieldAt(keys).get(event)))
      renameField({ from: to, to: spare }, 'is replaced')(event)
    }
    if (move) move(target)
    else rename(event, name, newName)
  }
}

/** Removes a value, and gives what writes it elsewhere: in the JSON if it was there, and spelt as it was. */
function lift(event: Event, keys: readonly string[], value: unknown): (to: FieldPath) => void {
  const [root] = keys
  const isPart = keys.length === 1 && isReserved(root) && event.get(root) !== undefined
  const wasKey = event.editsKey(root) && (!isPart || event.mirrors(root))
  const wasField = !isPart && event.fieldSlots?.has(root)
  const exact = exactAt(event, keys, value)
  if (isPart || keys.length > 1) fieldAt(keys).set(event, undefined)
  else event.setData(root, undefined)
  return (to) => {
    const [newRoot] = to.keys
    const isData = to.keys.length > 1 || !isReserved(newRoot)
    if (isData && event.getParent(newRoot) === undefined && !event.editsKey(newRoot)) {
      if (wasKey) event.editKeys((keys) => keys.put(newRoot, null))
      if (wasField) event.putData(newRoot, null)
    }
    to.set(event, value)
    if (isData && exact !== undefined) respell(event, to.keys, exact)
  }
}

/** A copy of an object, with one of its values renamed. */
export function renamedIn(
  object: Fields,
  { from, to }: Pair,
  collision: Collision,
  createsParents: boolean,
): Fields {
  const value = valueAt(object, from.keys)
  if (value === undefined || (collision === 'stays' && valueAt(object, to.keys) != null))
    return object
  let rest = withValueAt(object, from.keys, undefined)
  if (createsParents) rest = withParents(rest, to.keys, 0) ?? rest
  const keys = isRecord(valueAt(rest, to.keys.slice(0, -1))) ? to.keys : [to.keys.join('.')]
  const taken = collision === 'moves aside' ? valueAt(rest, keys) : undefined
  if (taken != null && !areEqual(taken, value)) {
    const spare = spareBeside(keys, (path) => valueAt(rest, path))
    rest = withValueAt(rest, spare, taken)
  }
  return withValueAt(rest, keys, value) as Fields
}
