import * as v from 'valibot'
import { option, section } from '../../core/schema/section.ts'
import { editFunction } from './function-type.ts'

/** Keeps events that must not leave. */
export const deadLetter = editFunction({
  schema: section({ reason: option(v.string(), 'Stored with the event.', 'Held back') }),
  failsClosed: true,
  holdsBack: ({ reason }) => reason || 'Held back',
  edit: () => () => {},
})
