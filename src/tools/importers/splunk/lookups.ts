import { createHost } from '../../../core/host.ts'
import { silentLog } from '../../../core/log.ts'
import { parseConfig } from '../../../core/schema/section.ts'
import { type Lookups, loadLookups, lookupSchema } from '../../../pipeline/lookups/index.ts'
import { type AddOn, fileIn } from './add-on.ts'
import { booleanOf, integerOf, type Setting, wordsOf } from './conf.ts'
import { OutsideError, type Report } from './report.ts'

/** The add-on's CSV tables that can be read. A table's id is its file's name. */
export interface Tables {
  configs: { id: string; file: string }[]
  files: Map<string, Uint8Array>
  lookups: Lookups
}

const TABLE_IN_EVAL = /(?<=\blookup\(\s*")[^"]+/g

const fileNameOf = (value: string): string => value.replace(/^.*[\\/]/s, '')

export async function readTables(
  { transforms, props, files }: AddOn,
  report: Report,
): Promise<Tables> {
  const copies = new Map<string, Uint8Array>()
  const host = createHost({
    log: silentLog,
    readFile: (path) => copies.get(path) ?? new Uint8Array(),
  })
  const load = (configs: object[]) =>
    loadLookups(
      configs.map((config) => parseConfig(lookupSchema, config)),
      host,
    )

  async function copy(setting: Setting, id: string, name: string): Promise<void> {
    const file = `lookups/${id}`
    try {
      const read = fileIn(files, file) ?? fileIn(files, id)
      if (!read) throw new OutsideError(`The add-on has no file ${file}`)
      copies.set(file, read())
      await load([{ id, file }])
    } catch (error) {
      copies.delete(file)
      report.add(setting, error, name)
    }
  }

  for (const [name, stanza] of transforms) {
    const service =
      stanza.get('external_cmd') ?? stanza.get('collection') ?? stanza.get('external_type')
    const filename = stanza.get('filename')
    if (service) {
      const needs = service.key === 'external_cmd' ? 'a script' : 'the KV store or another service'
      report.add(service, new OutsideError(`This lookup needs ${needs}: export it as CSV`), name)
    } else if (filename?.value) await copy(filename, fileNameOf(filename.value), name)
  }
  // LOOKUP and lookup() may also name a file that no stanza defines.
  for (const setting of [...props.values(), ...transforms.values()].flatMap((stanza) => [
    ...stanza.values(),
  ])) {
    const named = /^lookup/i.test(setting.key) ? /^\S+\.csv(?:\.gz)?\b/g : TABLE_IN_EVAL
    for (const id of setting.value.match(named) ?? []) {
      if (!transforms.has(id)) await copy(setting, fileNameOf(id), id)
    }
  }
  const configs = [...copies.keys()].map((file) => ({ id: fileNameOf(file), file }))
  return { configs, files: copies, lookups: await load(configs) }
}

/** An eval expression whose `lookup()` calls name tables by their ids, not by their stanzas. */
export const withTableIds = (expression: string, { transforms }: AddOn): string =>
  expression.replace(TABLE_IN_EVAL, (name) => {
    const stanza = transforms.get(name)
    const ignoresCase = /^[f0]/i.test(stanza?.get('case_sensitive_match')?.value ?? '')
    if (ignoresCase || stanza?.get('match_type')?.value) {
      throw new Error(`lookup() matches only exact values, and ${name} asks for more`)
    }
    return fileNameOf(stanza?.get('filename')?.value ?? name)
  })

/** The conf of `splunk_lookup` for a LOOKUP setting: one, or two if it mixes OUTPUT and OUTPUTNEW. */
export function lookupConfs({ value }: Setting, { transforms }: AddOn, tables: Tables): object[] {
  const [name, ...words] = wordsOf(value).filter((word) => !/^(?:local|update)=/.test(word))
  const stanza = transforms.get(name)
  const read = <Result>(key: string, convert: (setting: Setting) => Result) => {
    const setting = stanza?.get(key) ?? transforms.get('default')?.get(key)
    return setting?.value ? convert(setting) : undefined
  }
  const file = fileNameOf(stanza?.get('filename')?.value ?? name)
  if (!tables.configs.some(({ id }) => id === file)) {
    throw new OutsideError(`The lookup ${name} is not a CSV file of this add-on`)
  }
  if (stanza?.get('time_field')?.value) throw new Error(`${name} is a time-based lookup`)

  const matchTypes = [...(stanza?.get('match_type')?.value ?? '').matchAll(/(\w+)\s*\(([^)]*)\)/g)]
  const [inputs, ...clauses] = clausesOf(words)
  const shared = {
    caseSensitive: read('case_sensitive_match', booleanOf),
    maxMatches: read('max_matches', integerOf),
    minMatches: read('min_matches', integerOf),
    defaultMatch: read('default_match', (setting) => setting.value),
  }
  return (clauses.length ? clauses : [{ keyword: 'OUTPUT', columns: [] }]).map((clause) => ({
    file,
    inputs: inputs.columns.map((input) => ({
      ...input,
      matchType: matchTypes.find((match) => match[2].trim() === input.column)?.[1].toLowerCase(),
    })),
    outputs: clause.columns.length ? clause.columns : undefined,
    onlyNew: clause.keyword === 'OUTPUTNEW' || undefined,
    ...shared,
  }))
}

function clausesOf(words: string[]) {
  const clauses = [{ keyword: '', columns: [] as { column: string; field?: string }[] }]
  for (let index = 0; index < words.length; index++) {
    const keyword = words[index].toUpperCase()
    const { columns } = clauses[clauses.length - 1]
    const previous = columns.at(-1)
    if (keyword === 'OUTPUT' || keyword === 'OUTPUTNEW') clauses.push({ keyword, columns: [] })
    else if (keyword === 'AS' && previous) previous.field = words[++index]
    else columns.push({ column: words[index] })
  }
  return clauses
}
