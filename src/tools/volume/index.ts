import { billedFirst } from '../../collector/volume/billed.ts'
import { findById } from '../../core/schema/nearest.ts'
import type { Event } from '../../event/event.ts'
import type { EngineConfig } from '../../pipeline/engine/schema.ts'
import { MATCHED } from '../../pipeline/functions/sigma.ts'
import type { Step } from './code.ts'
import { newRun, runConfig } from './configured.ts'
import { type ConfiguredCut, configuredCuts } from './configured-cuts.ts'
import type { LostAlerts, RuleSummary } from './detector.ts'
import { specimensAfter } from './effect.ts'
import { IS_JSON } from './empty-cuts.ts'
import { patternsOf } from './patterns.ts'
import { type Proposals, propose } from './proposals.ts'
import { detectorFor, sigmaConfsOf } from './rules.ts'
import { runSteps, type Surroundings } from './run.ts'
import { bytesIn, columnsOf, SERIAL, type Specimen, specimenOf } from './specimen.ts'

export interface VolumeOptions extends Surroundings {
  config: EngineConfig
  /** Files and folders of Sigma rules. By default, those of the config's `sigma` steps. */
  rules?: string[]
  /** Whose events to study. By default, the one that gets most bytes, archives aside. */
  destination?: string
  /** The events were taken on their way to `destination`, so the config has run on them. */
  isProcessed?: boolean
}

interface Size {
  events: number
  bytes: number
}

export interface Analysis extends Proposals {
  /** As it came in. */
  sample: Size
  /** What the config sends of it. */
  destinations: (Size & { id: string; lostAlerts?: LostAlerts[] })[]
  /** The config's functions and routes that remove something on the way to the studied destination. */
  configured: ConfiguredCut[]
  /** What patterns, fields and cuts are about. The cuts belong at the end of its pipeline. */
  studied: Size & { destination?: string }
  patterns: (Size & { pattern: string; example: string })[]
  fields: (Size & { name: string })[]
  rules?: RuleSummary
  /** Places in the config that threw. */
  failures: string[]
}

const MOST_ROWS = 100
const LONGEST_EXAMPLE = 400
/** Cuts of keys need a JSON event. A `serde` would make one too, but send each key twice. */
const READ_JSON: Step = {
  id: 'event_breaker',
  filter: `${IS_JSON} && !_raw.includes('\\n')`,
  conf: {
    existingOrNew: 'new',
    ruleType: 'json',
    // It finds no time, so each event keeps its own.
    timestampAnchorRegex: '/^$/',
    maxEventBytes: 100_000_000,
    shouldMarkCriblBreaker: false,
  },
}

const sizeOf = (specimens: Specimen[]): Size => ({
  events: specimens.length,
  bytes: bytesIn(specimens),
})

/** Says where the bytes of a sample are, and what could be cut. The events stay as they are. */
export function analyse(events: readonly Event[], options: VolumeOptions): Analysis {
  if (events.length === 0) throw new Error('The sample has no events')
  const { config } = options
  const confs = sigmaConfsOf(config, options.rules)
  const numbered = events.map((event, serial) => {
    const copy = event.clone()
    copy.setCopy(SERIAL, serial)
    return copy
  })
  const sample = numbered.map(specimenOf)
  const run = options.isProcessed
    ? { ...newRun(), sent: new Map([[options.destination ?? '', numbered]]) }
    : runConfig(config, numbered, options)
  const sigmaUses = run.steps.flatMap(({ id, uses }) => (id === 'sigma' ? uses : []))
  const stages = [sample, ...sigmaUses.map(({ before }) => specimensAfter(sample, before))]
  const detector = detectorFor(confs, config, options, stages)
  const sent = new Map(Array.from(run.sent, ([id, own]) => [id, specimensAfter(sample, own)]))
  const destination =
    options.destination ??
    (sent.has('')
      ? ''
      : billedFirst(config.destinations, (id) => bytesIn(sent.get(id) ?? [])).at(0))
  if (options.destination !== undefined && config.destinations.length === 0)
    throw new Error('Name the config that has this destination with --config')
  const studied = destination === undefined ? [] : findById(sent, destination, 'destination')

  const hasJsonText = studied.some(({ event, raw }) => !event.body && /^\{\s*".*\}\s*$/.test(raw))
  const prelude = hasJsonText ? [READ_JSON] : []
  const specimens = specimensAfter(studied, runSteps(prelude, studied, options))
  const isMarked =
    !options.rules?.length &&
    (studied.some(({ event }) => event.get(MATCHED)) ||
      sigmaUses.some(({ destinations }) => destinations.has(destination ?? '')))
  const marking = isMarked ? [] : confs.map((conf) => ({ id: 'sigma', conf }))
  const patterns = patternsOf(specimens)
  const columns = columnsOf(specimens)

  return {
    sample: sizeOf(sample),
    destinations: [...sent]
      .filter(([id]) => id !== '' && !options.isProcessed)
      .map(([id, own]) => ({ id, ...sizeOf(own), lostAlerts: detector?.lost(sample, own) })),
    configured: configuredCuts(run, { config, destination: destination ?? '', sample, detector }),
    studied: { destination: destination || undefined, ...sizeOf(specimens) },
    patterns: patterns.slice(0, MOST_ROWS).map(({ text, specimens }) => ({
      pattern: text,
      ...sizeOf(specimens),
      example: specimens[0].raw.slice(0, LONGEST_EXAMPLE),
    })),
    fields: columns
      .slice(0, MOST_ROWS)
      .map(({ name, cells, bytes }) => ({ name, events: cells.length, bytes })),
    rules: detector?.summaryOf(sample),
    ...propose({ ...options, specimens, patterns, columns, prelude, marking, detector }),
    failures: [...run.failures],
  }
}
