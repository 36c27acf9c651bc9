import { isUtf8 } from 'node:buffer'
import { parseAllDocuments, visit } from 'yaml'
import type { Host } from '../../../core/host.ts'
import { messageOf } from '../../../core/log.ts'
import { BoundedMap } from '../../../core/remember.ts'
import { unreadable } from '../../../core/unreadable.ts'
import { type Fields, isRecord } from '../../../core/values.ts'

/** A file's rules as YAML gives them, with every scalar but `null` as text. */
export interface RuleFile {
  name: string
  documents: Fields[]
  problem?: string
  /** Why its correlations can't run where it is taken. */
  noCorrelations?: string
}

/** Nothing else is kept, so that no other YAML in the folder can reach a bundle or the console. */
const KEYS = new Set(
  'id name title level author tags taxonomy logsource detection correlation filter generate'.split(
    ' ',
  ),
)
/** Notepad adds `.txt`, and Explorer hides that. */
const YAML_FILE = /\.ya?ml(?:\.txt)?$/i
/** No file of text starts with this. */
const PACKED = '\0'

function merged(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over === undefined ? base : over
  const keys = Object.keys({ ...base, ...over })
  return Object.fromEntries(keys.map((key) => [key, merged(base[key], over[key])]))
}

/** In the collections of Sigma 1, a document may extend a `global` one or `repeat` the last. */
function withActionsApplied(documents: Fields[]): Fields[] {
  const rules: Fields[] = []
  let global: unknown
  for (const document of documents) {
    const { action } = document
    if (action === 'global') global = merged(global, document)
    else if (action === 'reset') global = undefined
    else rules.push(merged(action === 'repeat' ? rules.at(-1) : global, document) as Fields)
  }
  return rules
}

const HINTS: Record<string, string> = {
  BAD_DQ_ESCAPE: '. Put a value with backslashes in single quotes',
  DUPLICATE_KEY: '. To test a field twice, give it a list, with |all if both must hold',
}

function parseRules(text: string): Fields[] {
  // Numbers keep their spelling, as `0x1410` must.
  const parsed = parseAllDocuments(text, { schema: 'failsafe', customTags: ['null'], merge: true })
  const documents = parsed.flatMap((document) => {
    const [error] = document.errors
    if (error) {
      const reason = error.message.replace(/:?\n.*/s, '')
      throw new Error(`It is not valid YAML: ${reason}${HINTS[error.code] ?? ''}`)
    }
    visit(document, {
      Alias(_, alias) {
        if (alias.resolve(document)) return
        throw new Error(`Put *${alias.source} in single quotes, or YAML takes it for an alias`)
      },
    })
    return document.toJS() ?? []
  })
  if (documents.length === 0) throw new Error('It holds no rule')
  return withActionsApplied(documents.map((each) => (isRecord(each) ? each : {}))).map((rule) =>
    // The copy holds no slices, which would keep the whole file in memory.
    JSON.parse(
      JSON.stringify(Object.fromEntries(Object.entries(rule).filter(([key]) => KEYS.has(key)))),
    ),
  )
}

/** Windows PowerShell saves text as UTF-16, which the first byte of its mark tells, or as ANSI. */
const ENCODINGS: Record<number, 'utf-16le' | 'utf-16be'> = { 255: 'utf-16le', 254: 'utf-16be' }
const decode = (bytes: Uint8Array): string =>
  new TextDecoder(ENCODINGS[bytes[0]] ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252')).decode(bytes)

/** By path. A reload, a config test or a second step so parses only the files that changed. */
const parsed = new BoundedMap<string, { version: string; files: RuleFile[] }>(50_000)

/** The rule files at some paths. */
export class RuleFiles {
  readonly #paths: readonly string[]
  readonly #host: Host
  #files: RuleFile[] = []

  constructor(paths: readonly string[], host: Host) {
    this.#paths = paths
    this.#host = host
  }

  /** Gives the same list as before if nothing changed. Throws if a path can't be read. */
  read(): RuleFile[] {
    const names = new Set(this.#paths.flatMap((path) => this.#namesAt(path)))
    const files = [...names].flatMap((name) => {
      const version = this.#versionOf(name)
      const last = parsed.get(name)
      if (last && last.version === version) return last.files
      const files = this.#readFile(name)
      if (version !== undefined) parsed.set(name, { version, files })
      return files
    })
    const isSame =
      files.length === this.#files.length && files.every((file, at) => file === this.#files[at])
    if (!isSame) this.#files = files
    return this.#files
  }

  #namesAt(path: string): string[] {
    let names: string[] | undefined
    try {
      names = this.#host.listFiles?.(path)
      if (!names) this.#host.readFile(path)
    } catch (error) {
      throw unreadable(path, error)
    }
    return names?.filter((name) => YAML_FILE.test(name)).sort() ?? [path]
  }

  #versionOf(name: string): string | undefined {
    try {
      return this.#host.fileVersion?.(name)
    } catch {
      return undefined
    }
  }

  /** A file that breaks, or is half written, keeps the rules that it had. */
  #readFile(name: string): RuleFile[] {
    try {
      const text = decode(this.#host.readFile(name))
      return text[0] === PACKED
        ? JSON.parse(text.slice(1))
        : [{ name, documents: parseRules(text.replace(/\r\n?/g, '\n')) }]
    } catch (error) {
      const last = this.#files.find((file) => file.name === name)
      const kept = last?.documents.length ? '. Its earlier rules go on running' : ''
      return [{ name, documents: last?.documents ?? [], problem: messageOf(error) + kept }]
    }
  }
}

/**
 * All the rules at a path as one file, parsed already, for a Worker or the console's page.
 * `noCorrelations` says why those can't run there, if they can't.
 */
export function packRules(path: string, host: Host, noCorrelations?: string): Uint8Array {
  const folder = path.replace(/[^/\\]*[/\\]?$/, '')
  const files = new RuleFiles([path], host).read().map((file) => ({
    ...file,
    name: file.name.slice(folder.length),
    noCorrelations,
  }))
  return new TextEncoder().encode(PACKED + JSON.stringify(files))
}
