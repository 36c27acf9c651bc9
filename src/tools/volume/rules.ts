import { parseConfig } from '../../core/schema/section.ts'
import type { Event } from '../../event/event.ts'
import { createExpressions } from '../../expressions/index.ts'
import type { EngineConfig } from '../../pipeline/engine/schema.ts'
import { ruleSetOptionsOf, type SigmaConfig, sigma } from '../../pipeline/functions/sigma.ts'
import { RuleSet } from '../../pipeline/sigma/rule-set.ts'
import { nameOf } from '../../pipeline/sigma/rules/compile.ts'
import { RuleFiles } from '../../pipeline/sigma/rules/files.ts'
import { Detector } from './detector.ts'
import type { Surroundings } from './run.ts'
import type { Specimen } from './specimen.ts'

/** A SIEM may map a log source that we don't, so its rules are tried on all unknown events. */
function ruleSetOf(conf: SigmaConfig, config: EngineConfig, around: Surroundings) {
  const { timezone, vars, schemas } = config
  const expressions = createExpressions({ ...around, timezone, vars, schemas })
  const options = ruleSetOptionsOf(
    conf,
    expressions.reportingTo(() => {}),
  )
  const files = new RuleFiles(conf.rules, around.host).read()
  const mapped = new RuleSet(files, options)
  if (mapped.rules.length === 0) {
    const [problem] = mapped.problems
    const cause = problem ? `. ${problem.file}: ${problem.reason}` : ''
    throw new Error(`No Sigma rule in ${conf.rules.join(', ')} can run${cause}`)
  }
  const unmapped = new Map(mapped.unmapped().map(({ logSource }) => [nameOf(logSource), logSource]))
  if (unmapped.size === 0) return { set: mapped, guessed: [] }

  let last: { event: Event; isUnknown: boolean } | undefined
  const matches = (event: Event): boolean => {
    if (last?.event !== event) {
      const sources = mapped.sourcesOf(event).flatMap(({ logSources }) => logSources)
      last = { event, isUnknown: sources.every((source) => nameOf(source) === '') }
    }
    return last.isUnknown
  }
  const guesses = Array.from(unmapped.values(), (source) => ({ ...source, matches }))
  const set = new RuleSet(files, {
    ...options,
    logSources: [...(options.logSources ?? []), ...guesses],
  })
  return { set, guessed: set.rules.filter(({ logSource }) => unmapped.has(nameOf(logSource))) }
}

/** The confs of `sigma` steps for the rules at these paths or, with none, the config's own. */
export function sigmaConfsOf(config: EngineConfig, paths: string[] = []): SigmaConfig[] {
  const own = [config, ...config.packs]
    .flatMap(({ pipelines }) => pipelines)
    .flatMap(({ conf }) => conf.functions)
    .filter(({ id, disabled }) => id === 'sigma' && !disabled)
    .map(({ conf }) => conf as SigmaConfig)
  if (paths.length === 0)
    return [...new Map(own.map((conf) => [JSON.stringify(conf), conf])).values()]
  const logSources = own.flatMap((conf) => conf.logSources)
  const placeholders = Object.assign({}, ...own.map((conf) => conf.placeholders))
  return [parseConfig(sigma.schema, { rules: paths, logSources, placeholders })]
}

export function detectorFor(
  confs: SigmaConfig[],
  config: EngineConfig,
  around: Surroundings,
  stages: Specimen[][],
): Detector | undefined {
  if (confs.length === 0) return undefined
  const loaded = confs.map((conf) => ruleSetOf(conf, config, around))
  const guessed = new Set(loaded.flatMap((each) => each.guessed))
  return new Detector(
    loaded.map(({ set }) => set),
    (rule) => guessed.has(rule),
    stages,
  )
}
