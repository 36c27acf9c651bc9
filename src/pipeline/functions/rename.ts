import * as v from 'valibot'
import { remember } from '../../core/remember.ts'
import { expression } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { isRecord, textOf } from '../../core/values.ts'
import type { Event } from '../../event/event.ts'
import { fieldAt } from '../../event/field-path.ts'
import { isInternal } from '../../event/names.ts'
import { slotsWhere } from '../../formats/slots/shape.ts'
import { Slots } from '../../formats/slots/slots.ts'
import { editFunction } from './function-type.ts'
import { type NewName, renameAll, renameEach } from './renaming/each.ts'
import { renamedIn, renameField } from './renaming/pairs.ts'
import { type Edit, inOrder } from './support/assignments.ts'
import { depth, names, text } from './support/schemas.ts'
import { mapFields, selectionOf } from './support/selection.ts'

const pairSchema = section({
  currentName: option(text, 'The field to rename.', ''),
  newName: option(text, 'Its new name.', ''),
})

export const rename = editFunction({
  schema: section({
    rename: option(v.array(pairSchema), 'Fields to rename, in order.', []),
    renameExpr: option(expression, "Gives each field's new name, from `name` and `value`."),
    baseFields: names('Objects to rename inside, in place of the event: a wildcard list.'),
    wildcardDepth: depth('How deep the wildcards of `baseFields` look.'),
    override: option(
      v.boolean(),
      'If the new name has another value: true replaces it, and false renames nothing. By default it moves to `NAME_2`.',
    ),
  }),
  edit(conf, { expressions, compat }) {
    const replaces = conf.override ?? compat !== undefined
    const collision = replaces ? 'is replaced' : conf.override === false ? 'stays' : 'moves aside'
    const pairs = conf.rename
      .filter((pair) => pair.currentName && pair.newName && pair.currentName !== pair.newName)
      .map((pair) => ({ from: fieldAt(pair.currentName), to: fieldAt(pair.newName) }))
    const source = conf.renameExpr?.trim()
    const evaluate = source
      ? at(['renameExpr'], () => expressions.value(source, { locals: ['name', 'value'] }))
      : undefined
    const readsValue = source?.includes('value')
    const namerFor =
      (event: Event): NewName =>
      (name, holder) =>
        textOf(evaluate?.(event, name, readsValue ? holder.get(name) : undefined) ?? name) || name
    const mayChange = evaluate?.ofName
      ? remember((name) => evaluate.ofName?.(name) !== name)
      : () => true

    if (conf.baseFields.length === 0) {
      const edits = pairs.map((pair): Edit => {
        const [name] = pair.from.keys
        const edit = renameField(pair, collision)
        if (!isInternal(name)) return edit
        // An internal field keeps its name, but a sender's `__id` is plain data.
        return (event) => event.get(name) === undefined && edit(event)
      })
      return inOrder(
        source ? [...edits, renameEach(namerFor, mayChange, source, collision)] : edits,
      )
    }

    const chosenIn = slotsWhere(mayChange)
    const bases = selectionOf(conf.baseFields)
    const exactPaths = new Set(bases.exact.map((base) => base.keys.join('.')))
    return (event) => {
      const renamed = (base: unknown) => {
        if (!isRecord(base)) return base
        const moved = pairs.reduce(
          (object, pair) => renamedIn(object, pair, collision, !compat),
          base,
        )
        if (!source) return moved
        const slots = Slots.fromObject(moved)
        renameAll(slots, chosenIn(slots.shape), namerFor(event), collision)
        return slots.toObject()
      }
      for (const field of bases.exact) {
        const base = field.get(event)
        if (isRecord(base)) field.set(event, renamed(base))
      }
      if (!bases.hasWildcards) return
      mapFields(event, bases.reaches, conf.wildcardDepth, (value, path) =>
        bases.matches(path) && !exactPaths.has(path) ? renamed(value) : value,
      )
    }
  },
})
