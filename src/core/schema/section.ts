import * as v from 'valibot'
import { isRecord } from '../values.ts'
import { ConfigError, type ConfigPath, type ConfigProblem } from './config-error.ts'
import { didYouMean, isAlike } from './nearest.ts'

/** Labels that Cribl's editor leaves on any object. */
const LABELS = ['description', 'groupId', 'streamtags', 'lib', 'tags', 'comments']

/**
 * An object of the config. `null` counts as absent, Cribl's labels and the given leftover keys
 * are accepted and dropped, and any other key is an error that names the nearest right one.
 */
export function section<const Entries extends v.ObjectEntries>(
  entries: Entries,
  leftovers: readonly string[] = [],
): v.ObjectSchema<Entries, undefined> & { leftovers: readonly string[] } {
  const object = v.object(entries)
  const ignored = [...LABELS, ...leftovers].filter((key) => !Object.hasOwn(entries, key))
  return {
    ...object,
    leftovers: ignored,
    '~run'(dataset, config) {
      const input = dataset.value
      if (!isRecord(input))
        return v.never(`Expected an object, not ${kindOf(input)}`)['~run'](dataset, config) as never
      const given = Object.entries(input).filter(([, value]) => value !== null)
      dataset.value = Object.fromEntries(given)
      const result = object['~run'](dataset, config)
      const strays = given
        .filter(([key]) => !Object.hasOwn(entries, key) && !ignored.includes(key))
        .map(([key, value]) => ({
          kind: 'schema',
          type: 'unknown_key',
          message: `Unknown key "${key}"${adviceFor(key, entries)}`,
          path: [{ type: 'object', origin: 'key', input, key, value }],
        }))
      if (strays.length === 0) return result
      return { ...result, issues: [...strays, ...(result.issues ?? [])] } as never
    },
  }
}

/** Whether a section, or a list of sections, has that key. */
function hasKey(schema: object, key: string): boolean {
  const { entries, wrapped, item } = schema as Record<string, object | undefined>
  const inner = wrapped ?? item
  return inner ? hasKey(inner, key) : Object.hasOwn(entries ?? {}, key)
}

/** An unknown key is often a right one, written a level too high. */
function adviceFor(key: string, entries: v.ObjectEntries): string {
  const names = Object.keys(entries)
  const homes = names.filter((name) => hasKey(entries[name], key))
  if (homes.length > 0) return `; does it belong in "${homes.join('" or "')}"?`
  const alike = names.filter((name) => isAlike(key, name))
  return didYouMean(key, alike) || `; the keys here are ${names.join(', ')}`
}

/** By the names that Valibot and `typeof` have for them. */
const KINDS: Record<string, string> = {
  Array: 'a list',
  Object: 'an object',
  object: 'an object',
  string: 'a string',
  number: 'a number',
  boolean: 'true or false',
}

const kindOf = (value: unknown): string =>
  value == null ? 'nothing' : (KINDS[Array.isArray(value) ? 'Array' : typeof value] ?? typeof value)

/** Says `(string | Object)` as "a string or an object". */
function inWords(expected: string): string {
  const names = expected.replace(/[()]/g, '').split(' | ')
  return [...new Set(names.map((name) => KINDS[name] ?? name))].join(' or ')
}

const BOUNDS: Record<string, string> = { min_value: 'at least', max_value: 'at most' }

/** A key with its description, which the config reference and editors show. */
export function described<const Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
) {
  return v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description))
}

/** An optional key with its description and, if given, its default. */
export function option<const Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.OptionalSchema<ReturnType<typeof described<Schema>>, undefined>
export function option<const Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
  fallback: v.InferInput<Schema>,
): v.OptionalSchema<ReturnType<typeof described<Schema>>, () => v.InferInput<Schema>>
export function option(schema: v.GenericSchema, description: string, fallback?: unknown): unknown {
  return v.optional(described(schema, description), fallback)
}

/** Validates a part of the config and fills in its defaults. */
export function parseConfig<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input)
  if (!result.issues) return result.output
  throw new ConfigError(result.issues.flatMap((issue) => problemsOf(issue, [])))
}

function problemsOf(issue: v.GenericIssue, parent: ConfigPath): ConfigProblem[] {
  const path = [...parent, ...(issue.path ?? []).map((item) => item.key as string | number)]
  // Of a union's alternatives, the one that got inside the value is the one that was meant.
  const deeper = issue.issues?.filter((inner) => inner.path?.length || inner.kind !== 'schema')
  if (deeper?.length) return deeper.flatMap((inner) => problemsOf(inner, path))
  const cause = causeOf(issue, path)
  return [issue.type === 'unknown_key' ? { path, cause, isUnknownKey: true } : { path, cause }]
}

/** Valibot's own messages quote the value, which may be a secret. */
function causeOf(issue: v.GenericIssue, path: ConfigPath): string {
  if (!issue.message.startsWith('Invalid')) return issue.message
  if (issue.type === 'integer') return `Expected a whole number, not ${issue.received}`
  if (issue.type in BOUNDS) {
    return `Expected ${BOUNDS[issue.type]} ${issue.requirement}, not ${issue.received}`
  }
  if (issue.kind !== 'schema') return issue.message
  if (issue.input === undefined) return `The key "${path.at(-1)}" is required`
  const choices = [...(issue.expected ?? '').matchAll(/"([^"]*)"/g)].map((match) => match[1])
  if (typeof issue.input !== 'string' || choices.length === 0) {
    return `Expected ${inWords(issue.expected ?? '')}, not ${kindOf(issue.input)}`
  }
  return `"${issue.input}" is not one of ${choices.join(', ')}${didYouMean(issue.input, choices)}`
}
