import { checkConfig } from '../../../collector/collector.ts'
import { configSchema } from '../../../collector/config/schema.ts'
import { createHost, type Host } from '../../../core/host.ts'
import { silentLog } from '../../../core/log.ts'
import { ConfigError, formatPath, NotFound, throwAt } from '../../../core/schema/config-error.ts'
import { parseConfig } from '../../../core/schema/section.ts'
import { type Fields, isNested } from '../../../core/values.ts'
import { standInEnv } from '../../../expressions/index.ts'
import { compileEngine } from '../../../pipeline/engine/engine.ts'
import { type Lookups, loadLookups } from '../../../pipeline/lookups/index.ts'
import { isBlank } from './bundle.ts'
import type { Draft, Fault, Owner } from './draft.ts'
import { standIn } from './stand-ins.ts'

const MAX_TRIES = 2
/** What an import may lack through no fault of its settings. */
const LEFT_BEHIND = ['lookup', 'pipeline', 'destination', 'ruleset', 'schema', 'file']

/** As `check` would have it in any environment, but on the files that are yet to be written. */
function trialHost(draft: Draft): Host {
  return createHost({
    env: standInEnv(draft.config),
    log: silentLog,
    awsProvider: () => () => Promise.reject(new Error('A trial connects to nothing')),
    readFile(path) {
      const content = draft.files.get(path)
      if (!content) throw new NotFound({ kind: 'file', id: path })
      return content
    },
  })
}

/** Checks the draft, and withdraws and reports each part that is refused, until it passes. */
export async function settle(draft: Draft, onRound?: (round: number) => void): Promise<void> {
  const host = trialHost(draft)
  const tried = new Map<Owner, string[]>()
  let lookups: Lookups | undefined
  const ignore = () => {}
  const check = async () => {
    const config = parseConfig(configSchema, draft.config)
    lookups ??= await loadLookups(config.lookups, host).catch(throwAt(['lookups']))
    // The engine goes first, as it has most faults and can try again without reading the tables.
    compileEngine(config, { host, lookups, deliverTo: () => ignore, deadLetter: ignore }).close()
    await checkConfig(config, { host, fetchWith: () => fetch, appendFile: async () => {} })
  }

  for (let round = 1; ; round++) {
    onRound?.(round)
    try {
      return await check()
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error
      // Paths are followed before any remedy moves what they lead to.
      const faults = error.problems.map((fault) => ({ fault, parts: partsOn(draft, fault) }))
      const withdrawn = new Set<Owner>()
      for (const { fault, parts } of faults) {
        const owners = parts.map((part) => draft.owners.get(part))
        if (owners.some((owner) => owner && withdrawn.has(owner))) continue
        // If its remedies have not helped, the part around it must go.
        const signature = JSON.stringify(fault)
        const triesOf = (owner: Owner) => tried.get(owner)?.filter((past) => past === signature)
        const depth = owners.findLastIndex((owner) => owner && triesOf(owner)?.length !== MAX_TRIES)
        const owner = owners[depth]
        if (!owner) throw new ConfigError([fault])
        tried.set(owner, [...(tried.get(owner) ?? []), signature])
        const below = { ...fault, path: fault.path.slice(depth) }
        if (fault.isUnknownKey) dropKey(draft, owner, below, parts[fault.path.length - 1])
        else {
          mend(draft, owner, below)
          withdrawn.add(owner)
        }
      }
    }
  }
}

/** The objects and lists from the config's root down to a fault. */
function partsOn(draft: Draft, { path }: Fault): Fields[] {
  const parts: Fields[] = [draft.config]
  for (const key of path) {
    const next = parts.at(-1)?.[key]
    if (!isNested(next)) break
    parts.push(next as Fields)
  }
  return parts
}

function dropKey(draft: Draft, owner: Owner, { path }: Fault, holder: Fields): void {
  const key = String(path.at(-1))
  if (!isBlank(holder[key])) {
    const reason = `Breakwater has no setting ${formatPath(path)}, and goes on without it.`
    draft.report(owner, 'unsupported', reason)
  }
  delete holder[key]
}

function mend(draft: Draft, owner: Owner, { path, cause, missing }: Fault): void {
  if (!missing || !LEFT_BEHIND.includes(missing.kind)) {
    const text = path.length > 0 ? `${formatPath(path)}: ${cause}` : cause
    draft.refuse(owner, { path, cause: text }, owner.kind ?? 'unsupported')
    return
  }
  const { kind, id } = missing
  const isNamedByFunction = path[0] === 'conf'
  if ((kind === 'pipeline' || kind === 'destination') && !isNamedByFunction) {
    standIn(draft, kind, { name: id, place: owner.place })
  } else draft.refuse(owner, { path, cause: `There is no ${kind} "${id}"`, missing }, 'outside')
}
