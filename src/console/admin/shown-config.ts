import { createHmac, randomUUID } from 'node:crypto'
import { clearDisabledFunctions, namesSigmaRules } from '../../collector/config/functions.ts'
import { type Config, configSchema } from '../../collector/config/schema.ts'
import type { Host } from '../../core/host.ts'
import type { Secret } from '../../core/schema/common.ts'
import { findById } from '../../core/schema/nearest.ts'
import { rewriteConfig } from '../../core/schema/walk.ts'
import { isRecord } from '../../core/values.ts'
import type { EngineConfig, IntakeConfig } from '../../pipeline/engine/schema.ts'
import { readLookup } from '../../pipeline/lookups/index.ts'
import { isRouter } from '../../pipeline/routing/outputs.ts'
import { intakeEntriesOf } from '../../sources/intakes.ts'

const HIDDEN = '(hidden)'

/** What the page gets of the config. */
export interface ShownConfig {
  config: EngineConfig
  /** The names that stand in `config` for lookups and other files. */
  files: string[]
  /** Those names by path, but for lookups. */
  paths: Record<string, string>
}

type Reader = (host: Host) => Promise<Uint8Array>
type Readers = Map<string, Reader>

/** A URL may hold a secret, which a plain hash would let one guess at. */
const NAMING_KEY = randomUUID()

/** A file that changes gets another name, so the page fetches it again. */
function nameOf(address: Secret, host: Host): string {
  let version: string | undefined
  try {
    if (typeof address === 'string') version = host.fileVersion?.(address)
  } catch {
    // It is a URL, or whoever reads the file is told why it can't be.
  }
  const hash = createHmac('sha256', NAMING_KEY).update(JSON.stringify([address, version]))
  return hash.digest('hex').slice(0, 12)
}

const pick = <Whole extends object, Key extends keyof Whole>(whole: Whole, ...keys: Key[]) =>
  Object.fromEntries(keys.map((key) => [key, whole[key]])) as Pick<Whole, Key>

const hideVars = (vars: Config['vars']): Config['vars'] =>
  vars.map((entry) => (entry.type === 'encryptedString' ? { ...entry, value: HIDDEN } : entry))

/**
 * The parts that the engine needs, and ways to read their files. Of sources, lookups and
 * destinations, only named keys are copied: a URL or a header can hold a credential anywhere.
 */
function showConfig(running: Config, host: Host) {
  const { sources, lookups, destinations, vars, packs, ...rest } = structuredClone(running)
  const readers: Readers = new Map()
  const paths: ShownConfig['paths'] = {}
  const fileNamed = (address: Secret, read: Reader) => {
    const name = `file-${nameOf(address, host)}`
    readers.set(name, read)
    return name
  }

  const steps = {
    ...pick(rest, 'timezone', 'rulesets', 'schemas', 'pipelines', 'routes', 'defaultOutput'),
    ...pick(rest, 'streams', 'index'),
    vars: hideVars(vars),
    packs: packs.map((pack) => ({ ...pack, vars: hideVars(pack.vars) })),
  }
  clearDisabledFunctions(steps)
  rewriteConfig(configSchema, steps, ({ value, title, path }) => {
    // A user's module can't run in the browser, and its options may hold anything.
    if (path[0] === 'streams' && isRecord(value) && 'module' in value)
      return { ...value, options: {} }
    if (title === 'Path' && path.at(-1) === 'module') return 'module'
    if (title === 'Secret') return HIDDEN
    if (title !== 'Path' || typeof value !== 'string') return value
    paths[value] = fileNamed(value, async (host) => {
      if (!namesSigmaRules(path)) return host.readFile(value)
      return (await import('../../pipeline/sigma/rules/files.ts')).packRules(value, host)
    })
    return paths[value]
  })

  const config: EngineConfig = {
    ...steps,
    lookups: lookups.map((lookup) => ({
      ...pick(lookup, 'id', 'delimiter', 'headerLine', 'settleSeconds'),
      file: fileNamed(lookup.file ?? lookup.url ?? '', (host) => readLookup(lookup, host)),
    })),
    sources: sources.map((source) => ({
      ...pick(source, 'id', 'type', 'breakerRulesets', 'metadata', 'pipeline'),
      ...pick(source as IntakeConfig, 'source', 'sourcetype', 'index'),
      ...pick(source, ...(Object.keys(intakeEntriesOf(source.type)) as never[])),
      authTokens: source.authTokens.map((token) =>
        pick(token, 'id', 'attributes', 'metadata', 'host', 'source', 'sourcetype', 'index'),
      ),
    })),
    destinations: destinations.map((output) =>
      isRouter(output)
        ? output
        : pick(output, 'id', 'type', 'pipeline', 'systemFields', 'fallback'),
    ),
  }
  return { config, readers, paths }
}

/** Shows configs, and finds the files of the running one and of the last other one. */
export class ShownFiles {
  readonly #host: Host
  #ofDraft: Readers = new Map()

  constructor(host: Host) {
    this.#host = host
  }

  show(whole: Config, { isDraft = false } = {}): ShownConfig {
    const { config, readers, paths } = showConfig(whole, this.#host)
    if (isDraft) this.#ofDraft = readers
    return { config, files: [...readers.keys()], paths }
  }

  readerOf(name: string, running: Config): Reader {
    const { readers } = showConfig(running, this.#host)
    return findById(new Map([...this.#ofDraft, ...readers]), name, 'file')
  }
}
