import { basename } from 'node:path'
import zlib from 'node:zlib'
import { checkConfig } from '../../../collector/collector.ts'
import { clearDisabledFunctions, namesSigmaRules } from '../../../collector/config/functions.ts'
import { type Config, configSchema } from '../../../collector/config/schema.ts'
import type { Host } from '../../../core/host.ts'
import { ConfigError, formatPath } from '../../../core/schema/config-error.ts'
import { rewriteConfig } from '../../../core/schema/walk.ts'
import { standInEnv } from '../../../expressions/index.ts'
import { type ReadLookup, readLookup } from '../../../pipeline/lookups/index.ts'
import { unpack } from '../../../pipeline/lookups/read.ts'
import { packRules } from '../../../pipeline/sigma/rules/files.ts'
import { lookupTriggers } from '../../cron-triggers.ts'
import { MAX_TABLE_BYTES, type Manifest } from '../manifest.ts'
import { fetchWith } from '../transport.ts'
import { checkForWorkers } from './limits.ts'
import { bindSecrets, type SecretBinding, standInFor } from './secrets.ts'

/** Of files other than lookups, such as GeoIP databases. */
const MAX_FILE_BYTES = 16_000_000

const NO_CORRELATIONS =
  'A correlation keeps state, and a Worker runs many instances and discards them at will'

const UNSET = /^The environment variable (\S+) is not set$/

export interface Contents {
  manifest: Manifest
  secrets: SecretBinding[]
  /** What expressions read from `C.env` besides. They may have defaults, so none is required. */
  variables: string[]
  /** The files of users' modules, by their key in the config. */
  modules: Map<string, string>
}

/** Compiles the config as the Worker will, and keeps whatever that reads. */
export async function gatherContents(given: Config, name: string, host: Host): Promise<Contents> {
  checkForWorkers(given)
  const bundledAt = host.clock.now()
  const config = structuredClone({ ...given, tests: [] })
  clearDisabledFunctions(config)
  const secrets = bindSecrets(config, host)
  const ruleKeys = new Set<string>()
  const pathOf = renameFiles(config, ruleKeys)
  const read = (key: string) =>
    ruleKeys.has(key) ? packRules(pathOf(key), host, NO_CORRELATIONS) : host.readFile(pathOf(key))
  const files = new Map<string, Uint8Array>()
  const tables = new Map<string, Uint8Array>()
  const modules = new Map<string, string>()

  const known = { ...host.env }
  for (const { name, literal } of secrets) known[name] = literal ?? known[name]
  const readTable: ReadLookup = async (lookup) => {
    const real = { ...host, env: known, readFile: (key: string) => host.readFile(pathOf(key)) }
    const bytes = tables.get(lookup.id) ?? (await unpack(await readLookup(lookup, real)))
    return keep(tables, lookup.id, bytes, MAX_TABLE_BYTES)
  }
  const recording: Host = {
    ...host,
    listFiles: undefined,
    fileVersion: undefined,
    awsProvider: undefined,
    readFile: (key) => keep(files, key, read(key), MAX_FILE_BYTES),
    importModule(key) {
      modules.set(key, pathOf(key))
      return host.importModule(pathOf(key))
    },
  }

  // A default, such as AWS_ACCESS_KEY_ID, shows only when compiling misses it.
  for (let isComplete = false; !isComplete; ) {
    const env = Object.fromEntries(
      secrets.map((secret) => [secret.name, known[secret.name] || standInFor(secret)]),
    )
    try {
      await checkConfig(config, {
        host: { ...recording, env },
        fetchWith,
        readLookup: readTable,
        keepsLanes: true,
      })
      isComplete = true
    } catch (error) {
      const [problem] = error instanceof ConfigError ? error.problems : []
      const unset = UNSET.exec(problem?.cause ?? '')?.[1]
      if (!unset || unset in env) throw error
      secrets.push({ name: unset, place: formatPath(problem.path) })
    }
  }

  const triggers = lookupTriggers(config.lookups)
  const packed = { files: pack(files), tables: pack(tables) }
  const manifest = { name, bundledAt, config, triggers, ...packed }
  const variables = Object.keys(standInEnv(config)).filter((variable) =>
    secrets.every((secret) => secret.name !== variable),
  )
  return { manifest, secrets, variables, modules }
}

/** Keeps the user's folders out of the bundle. Gives the way back from a file's new name. */
function renameFiles(config: Config, ruleKeys: Set<string>): (key: string) => string {
  const keys = new Map<string, string>()
  rewriteConfig(configSchema, config, ({ value, title, path }) => {
    if (title !== 'Path' || typeof value !== 'string') return value
    if (!keys.has(value)) keys.set(value, `${keys.size}/${basename(value)}`)
    if (namesSigmaRules(path)) ruleKeys.add(keys.get(value) as string)
    return keys.get(value)
  })
  return (key) => [...keys.keys()][Number.parseInt(key, 10)]
}

function keep(kept: Map<string, Uint8Array>, key: string, bytes: Uint8Array, maxBytes: number) {
  const total = [...kept.set(key, bytes).values()].reduce((sum, { length }) => sum + length, 0)
  if (total <= maxBytes) return bytes
  throw new Error(
    `This makes ${total} bytes of such files, and a Worker can start with at most ${maxBytes}`,
  )
}

function pack(files: Map<string, Uint8Array>): Record<string, string> {
  return Object.fromEntries(
    [...files].map(([key, bytes]) => [key, zlib.gzipSync(bytes).toString('base64')]),
  )
}
