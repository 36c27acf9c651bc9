import * as v from 'valibot'
import { encodeText } from '../../core/bytes.ts'
import { expression, positiveInteger } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { Event } from '../../event/event.ts'
import { Cut } from '../breakers/cut.ts'
import { editFunction } from './function-type.ts'
import { Masking } from './masking/masking.ts'
import { onMendedJson } from './masking/mended.ts'
import { compileRule } from './masking/rule.ts'
import { Secrets } from './masking/secrets.ts'
import { compileTargets } from './masking/targets.ts'
import { assignmentSchema, compileAssignments, type Edit, inOrder } from './support/assignments.ts'
import { names, rowDisabled } from './support/schemas.ts'
import { selectionOf } from './support/selection.ts'

const ruleSchema = section({
  matchRegex: described(v.string(), 'What to replace, as `/source/flags`: once, unless with `g`.'),
  replaceExpr: option(expression, 'The replacement, from `g0`, `g1`... and `event`.', "''"),
  disabled: rowDisabled,
})

export const mask = editFunction({
  schema: section({
    rules: option(v.array(ruleSchema), 'Replacements to make, in order.', []),
    fields: names('The fields to mask: a wildcard list.', ['_raw']),
    depth: option(
      positiveInteger,
      'How deep wildcards look into objects. By default, to any depth.',
    ),
    flags: option(v.array(assignmentSchema), 'Fields to set if something was replaced.', []),
  }),
  failsClosed: true,
  edit(conf, context) {
    const rules = conf.rules.flatMap((rule, index) =>
      rule.disabled
        ? []
        : at(['rules', index], () => compileRule(rule, context, conf.flags.length > 0)),
    )
    const setFlags = inOrder(at(['flags'], () => compileAssignments(conf.flags, context)))
    if (rules.length > 0 && conf.fields.length === 0) {
      context.host.log.warn('A mask names no fields, so it masks nothing', {
        subject: context.place,
      })
    }
    const maskTargets = compileTargets(
      conf.fields,
      conf.depth ?? Infinity,
      context.compat === 'cribl',
    )
    const longLines = new WeakMap<object, Secrets>()

    function masked(event: Event): Masking {
      const masking = new Masking(rules, event)
      maskTargets(masking, event)
      masking.spread()
      return masking
    }

    /** A piece of a long line also loses the values of the pieces before it, and of the text ahead. */
    function maskedPiece(event: Event, { record, ahead }: Cut): Masking {
      const line = longLines.get(record) ?? new Secrets(rules[0])
      longLines.set(record, line)
      if (ahead) masked(Event.fromText(encodeText(ahead), undefined, event.metadata)).passTo(line)
      const masking = masked(event)
      masking.spreadFrom(line)
      masking.passTo(line)
      return masking
    }

    const edit: Edit = (event) => {
      const cut = Cut.of(event)
      const masking = cut ? maskedPiece(event, cut) : masked(event)
      masking.raw.saveTo(event)
      if (masking.replaced) setFlags(event)
    }
    // A rule for `_raw` is written for the text as it came.
    return selectionOf(conf.fields).matches('_raw') ? edit : onMendedJson(edit)
  },
})
