import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { JsonSchema } from '@valibot/to-json-schema'
import { plainJsonSchema } from '../src/collector/config/json-schema.ts'

export const REFERENCE_PATH = join(import.meta.dirname, '../docs/config-reference.md')

const INTRODUCTION = `# Config reference

Every key of the config, written from its schemas by \`npm run docs\`. [The config](config.md) explains
the file itself. A key in **bold** is required, and \`a[].b\` is the key \`b\` in each entry of the list \`a\`.`

/** Keys that this many kinds share are listed once. */
const SHARED_BY = 5

/** An object that repeats this many keys of a section links to them. */
const LINKED_FROM = 4

const root = plainJsonSchema()

const propertiesOf = (schema: JsonSchema) =>
  Object.entries(schema.properties ?? {}) as [string, JsonSchema][]

const choicesOf = (schema: JsonSchema): JsonSchema[] =>
  ((schema.anyOf ?? schema.oneOf) as JsonSchema[] | undefined)?.flatMap(choicesOf) ?? [schema]

const code = (value: unknown): string => `\`${JSON.stringify(value)}\``

function typeOf(schema: JsonSchema): string {
  if (schema.title) return schema.title.toLowerCase()
  if ('const' in schema) return code(schema.const)
  if (schema.enum) return schema.enum.map(code).join(', ')
  if (schema.type === 'array') return `list of ${typeOf(schema.items as JsonSchema)}`
  const choices = choicesOf(schema)
  const types = [...new Set(choices.length > 1 ? choices.map(typeOf) : [])].join(', ')
  // YAML gives the simplest expressions as numbers and booleans, so their schema takes those too.
  if (types) return types.replace('string, number, boolean', 'string')
  return schema.$ref ? 'object' : String(schema.type ?? 'any')
}

const entryOf = (schema: JsonSchema): JsonSchema => (schema.items as JsonSchema) ?? schema

const listing = (section: string, path: string, schema: JsonSchema) => ({
  link: `[\`${path}\`](#${section.toLowerCase()})`,
  object: entryOf(schema),
})

/** What other objects may link to: the sections, and then the objects right below them. */
const LISTINGS = [
  ...propertiesOf(root).map(([section, schema]) => listing(section, section, schema)),
  ...propertiesOf(root).flatMap(([section, schema]) =>
    propertiesOf(entryOf(schema)).map(([key, below]) =>
      listing(section, `${section}${schema.items ? '[]' : ''}.${key}`, below),
    ),
  ),
]

/** The first listing of which an object has nearly all keys, and the sentence that says so. */
function repeatedIn(object: JsonSchema): { keys: string[]; note: string } | undefined {
  for (const { link, object: listed } of LISTINGS) {
    if (listed === object) return undefined
    const all = propertiesOf(listed)
    const isSame = ([key, schema]: [string, JsonSchema]) =>
      JSON.stringify(schema) === JSON.stringify(object.properties?.[key])
    const keys = all.filter(isSame).map(([key]) => key)
    if (keys.length < Math.max(LINKED_FROM, all.length * 0.75)) continue
    const others = all.filter((entry) => !isSame(entry)).map(([key]) => `\`${key}\``)
    const but = others.length > 0 ? `, except ${others.join(', ')}` : ''
    return { keys, note: `Takes the keys of ${link}${but}.` }
  }
  return undefined
}

/** The table rows of each key of an object, with those of the keys below it. */
function rowsOf(object: JsonSchema, prefix = '', linked: string[] = []): string[] {
  return propertiesOf(object).flatMap(([key, schema]) => {
    if (linked.includes(key) || ('const' in schema && !schema.description)) return []
    const repeated = repeatedIn(entryOf(schema))
    const name = `\`${prefix}${key}\``
    const fallback =
      schema.default === undefined || /^(?:\[\]|\{\}|"")$/.test(JSON.stringify(schema.default))
        ? ''
        : code(schema.default)
    const cells = [
      object.required?.includes(key) ? `**${name}**` : name,
      typeOf(schema),
      fallback,
      [schema.description, repeated?.note].filter(Boolean).join(' '),
    ]
    const below = rowsOf(
      entryOf(schema),
      `${prefix}${key}${schema.items ? '[]' : ''}.`,
      repeated?.keys,
    )
    return [
      [`| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`, ...below].join('\n'),
    ]
  })
}

const tableOf = (rows: string[]): string =>
  rows.length > 0
    ? ['| Key | Type | Default | Meaning |', '|---|---|---|---|', ...rows].join('\n')
    : 'No keys of its own.'

/** Objects of several kinds, told apart by one constant key. */
function kindsOf(choices: JsonSchema[]): string[] {
  const kinds = choices.map((choice) => {
    const [key, tag] = propertiesOf(choice).find(([, schema]) => 'const' in schema) ?? []
    const rows = rowsOf(choice).filter((row) => !new RegExp(`^\\| (?:\\*\\*)?\`${key}\``).test(row))
    const name = `\`${tag?.const ?? choice.required?.[0]}\``
    return {
      title: tag ? `\`"${key}": "${tag.const}"\`` : name,
      name,
      about: tag?.description,
      rows,
    }
  })
  const ownersOf = (row: string) => kinds.filter(({ rows }) => rows.includes(row))
  const isShared = (row: string) =>
    ownersOf(row).length >= Math.min(SHARED_BY, Math.max(2, kinds.length))
  const shared = Map.groupBy(new Set(kinds.flatMap(({ rows }) => rows.filter(isShared))), (row) =>
    ownersOf(row).length === kinds.length
      ? 'every kind'
      : ownersOf(row)
          .map(({ name }) => name)
          .join(', '),
  )
  return [
    ...[...shared].flatMap(([owners, rows]) => [`Keys of ${owners}:`, tableOf(rows)]),
    ...kinds.flatMap(({ title, about, rows }) => [
      `### ${title}`,
      ...(about && kinds.filter((kind) => kind.about === about).length === 1 ? [about] : []),
      tableOf(rows.filter((row) => !isShared(row))),
    ]),
  ]
}

function sectionOf(title: string, schema: JsonSchema): string[] {
  const reference = (schema.items as JsonSchema | undefined)?.$ref
  const entry = (
    reference ? root.$defs?.[reference.replace('#/$defs/', '')] : (schema.items ?? schema)
  ) as JsonSchema
  const choices = choicesOf(entry)
  return [
    `## ${title}`,
    schema.description ?? '',
    ...(choices.length > 1 ? kindsOf(choices) : [tableOf(rowsOf(entry))]),
  ]
}

export function configReference(): string {
  const isSection = ([, schema]: [string, JsonSchema]) => /object/.test(typeOf(schema))
  const plain = propertiesOf(root).filter((entry) => !isSection(entry))
  const sections = new Map(propertiesOf(root).filter(isSection))
  const below = (schema: JsonSchema | undefined, key: string) =>
    entryOf(schema as JsonSchema).properties?.[key] as JsonSchema
  const functions = below(below(sections.get('pipelines'), 'conf'), 'functions')
  const parts = [
    INTRODUCTION,
    tableOf(rowsOf({ properties: Object.fromEntries(plain) })),
    ...[...sections].flatMap(([key, schema]) => sectionOf(`\`${key}\``, schema)),
    ...sectionOf('Functions', {
      ...functions,
      description: "The entries of a pipeline's `conf.functions`.",
    }),
  ]
  return `${parts.filter(Boolean).join('\n\n')}\n`
}

if (import.meta.main) writeFileSync(REFERENCE_PATH, configReference())
