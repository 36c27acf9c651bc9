import * as v from 'valibot'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { isRecord } from '../../core/values.ts'
import { BUILT_IN_NAMES, isReserved } from '../../event/names.ts'
import { perShape } from '../../formats/slots/shape.ts'
import type { Slots } from '../../formats/slots/slots.ts'
import { editFunction } from './function-type.ts'
import { assignmentSchema, compileAssignments, type Edit, inOrder } from './support/assignments.ts'
import { oversizedJsonCheck } from './support/oversized.ts'
import { names } from './support/schemas.ts'
import { ANY_DEPTH, mapChildren, selectionOf, type Visit } from './support/selection.ts'

export const evalFunction = editFunction({
  schema: section(
    {
      add: option(v.array(assignmentSchema), 'Fields to set, each seeing the earlier ones.', []),
      remove: names('Fields to remove afterwards: a wildcard list.'),
      keep: names('Fields that `remove` must leave: a wildcard list.'),
    },
    ['printUndefineds'],
  ),
  edit: (conf, context) =>
    inOrder([
      ...(context.compat ? [] : clearingChecks(conf.add)),
      ...at(['add'], () => compileAssignments(conf.add, context)),
      ...compileRemovals(conf.remove, conf.keep, context.compat !== undefined),
    ]),
})

/** To set a key to `undefined` removes it too. */
function clearingChecks(add: v.InferOutput<typeof assignmentSchema>[]): Edit[] {
  const names = add.flatMap(({ name, value, disabled }) =>
    !disabled && value.trim() === 'undefined' && !isReserved(name) ? name : [],
  )
  return names.length > 0 ? [oversizedJsonCheck(names)] : []
}

function compileRemovals(removeTerms: string[], keepTerms: string[], isCribl: boolean): Edit[] {
  const remove = selectionOf(removeTerms)
  const keep = selectionOf(keepTerms)
  const edits = remove.exact
    .filter((field) => !keep.matches(field.keys.join('.')))
    .map<Edit>((field) => field.remove)
  const keepsRaw = keep.matches('_raw') || !selectionOf([...removeTerms, '*']).matches('_raw')
  const keys = removeTerms.filter((term) => (term.includes('*') ? !keepsRaw : !isReserved(term)))
  if (keys.length > 0 && !isCribl) edits.unshift(oversizedJsonCheck(keys))
  if (!remove.hasWildcards) return edits

  const isRemoved = (path: string) => remove.matches(path) && !keep.matches(path)
  const visit: Visit = (value, path, _key, isElement) => {
    if (isElement || !isRemoved(path)) return value
    return isRecord(value) && keep.namesBelow(path) ? value : undefined
  }
  const pruned = (value: unknown, name: string) =>
    mapChildren(
      visit(value, name, name, false),
      name,
      keep.matchesAllBelow(name) ? 0 : ANY_DEPTH,
      visit,
    )
  const goesWhole = (name: string) => isRemoved(name) && !keep.namesBelow(name)
  const isTouched = (name: string) =>
    remove.reaches(name) && (isRemoved(name) || !keep.matchesAllBelow(name))

  const planOf = perShape((shape) =>
    shape.names.flatMap((name, slot) =>
      isTouched(name) ? { name, slot, isRemoved: isRemoved(name), goesWhole: goesWhole(name) } : [],
    ),
  )
  const removeFrom = (slots: Slots) => {
    slots.dropRepeats(isTouched)
    for (const { name, slot, isRemoved, goesWhole } of planOf(slots.shape)) {
      if (goesWhole) slots.removeAt(slot)
      else if (isRemoved || slots.isNestedAt(slot)) slots.prune(name, pruned(slots.at(slot), name))
    }
  }

  const parts = BUILT_IN_NAMES.filter(
    (name) => isTouched(name) && (name !== '_raw' || isCribl || !keepsRaw),
  ).map((name) => ({ name, goesWhole: goesWhole(name), staysPlain: !isRemoved(name) }))
  const removeByWildcard: Edit = (event) => {
    event.editData(removeFrom, isCribl || keepsRaw)
    for (const { name, goesWhole, staysPlain } of parts) {
      if (goesWhole) event.setCopy(name, undefined)
      else if (!staysPlain || event.mayNest(name)) {
        const before = event.get(name)
        const after = pruned(before, name)
        if (!Object.is(after, before)) event.setCopy(name, after)
      }
    }
  }
  return [...edits, removeByWildcard]
}
