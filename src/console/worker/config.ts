import * as v from 'valibot'
import { id, listById } from '../../core/schema/common.ts'
import { parseConfig, section } from '../../core/schema/section.ts'
import { rewriteConfig } from '../../core/schema/walk.ts'
import { isRecord } from '../../core/values.ts'
import { type EngineConfig, engineEntries, intakeEntries } from '../../pipeline/engine/schema.ts'
import { routerSchemas } from '../../pipeline/routing/schema.ts'
import { intakeEntriesOf } from '../../sources/intakes.ts'
import { authTokens } from '../../sources/schema.ts'

// The schemas of sources and destinations bring their sockets along, so a browser can't have them.
// These name what the engine reads, and leave the rest for the collector to check.

const HIDDEN = '(hidden)'

function someOf<const Entries extends v.ObjectEntries>(entries: Entries, input: unknown) {
  return section(entries, isRecord(input) ? Object.keys(input) : [])
}

const text = v.optional(v.string())
const sourceEntries = {
  ...intakeEntries,
  ...{ type: v.string(), source: text, sourcetype: text, index: text, authTokens },
}
const outputEntries = {
  ...{ id, type: v.string(), pipeline: v.optional(id), fallback: v.optional(id) },
  systemFields: v.optional(v.array(v.string())),
}

const typeOf = (input: unknown) => (isRecord(input) ? input.type : undefined)

const source = v.lazy((input) =>
  someOf({ ...sourceEntries, ...intakeEntriesOf(typeOf(input)) }, input),
)
const destination = v.lazy(
  (input): v.GenericSchema<unknown, { id: string; type: string }> =>
    routerSchemas.find(({ entries }) => entries.type.literal === typeOf(input)) ??
    someOf(outputEntries, input),
)

/** Throws a `ConfigError` if what the engine reads of the document is wrong. */
export function engineConfigOf(document: unknown): EngineConfig {
  const ends = { sources: listById(source, ''), destinations: listById(destination, '') }
  const schema = someOf({ ...engineEntries, ...ends }, document)
  const config = parseConfig(schema, document) as EngineConfig
  // The page has no secret, whether it is in the text, a file or the environment.
  rewriteConfig(schema, config, ({ value, title }) => {
    if (isRecord(value) && value.type === 'encryptedString') return { ...value, value: HIDDEN }
    return title === 'Secret' ? HIDDEN : value
  })
  return config
}
