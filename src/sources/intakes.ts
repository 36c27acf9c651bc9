import * as v from 'valibot'
import { id } from '../core/schema/common.ts'
import { option } from '../core/schema/section.ts'
import { syslogEntries } from '../pipeline/syslog/index.ts'

/**
 * The keys by which a type of source breaks text in its own way. They stand apart from its row,
 * which brings sockets along, so that the console's preview has them too.
 */
export const ownIntakeEntries = {
  http: {
    detectJson: option(v.boolean(), 'Where no rule matches, breaks JSON by its structure.', true),
  },
  rest: { breakerRulesets: option(v.array(id), 'Rulesets that break each reply.', ['json']) },
  syslog: syslogEntries,
}

export const intakeEntriesOf = (type: unknown): v.ObjectEntries =>
  Object.entries(ownIntakeEntries).find(([name]) => name === type)?.[1] ?? {}
