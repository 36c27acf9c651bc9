import { parseConfig } from '../../core/schema/section.ts'
import type { Event, Sink } from '../../event/event.ts'
import { compileEngine } from '../../pipeline/engine/engine.ts'
import type { EngineConfig } from '../../pipeline/engine/schema.ts'
import { functionSchema, type PipelineConfig } from '../../pipeline/routing/schema.ts'
import type { TracePoint } from '../../pipeline/routing/scope.ts'
import { HAS_LEFT, type Surroundings, trialHost } from './run.ts'
import { SERIAL } from './specimen.ts'

/** The events before and after a function, whatever its filter, in one use of its pipeline. */
interface Use {
  before: Event[]
  after: Event[]
  /** Where the events of that use went. */
  destinations: Set<string>
}

export interface ConfigRun {
  /** By destination. */
  sent: Map<string, Event[]>
  steps: { id: string; place: string; uses: Use[] }[]
  /** By an event's serial, the last route or router's rule that it took. */
  lastBranches: Map<unknown, string>
  /** Places that threw. */
  failures: Set<string>
}

interface Probe {
  /** Those that it fills, given the number of a use. */
  lists: ((use: number) => Event[])[]
  /** By use. */
  destinations: Set<string>[]
  uses: number
}

export const newRun = (): ConfigRun => ({
  sent: new Map(),
  steps: [],
  lastBranches: new Map(),
  failures: new Set(),
})

/** Runs events through a config's own engine, with a probe between each two functions. */
export function runConfig(
  config: EngineConfig,
  events: readonly Event[],
  { host, lookups }: Surroundings,
): ConfigRun {
  const run = newRun()
  const probes = new Map<string, Probe>()
  const exits = new Set<string>()
  const ownPlaces = new Map<string, string>()
  const noEdit = parseConfig(functionSchema, { id: 'eval' })

  const probed = (pipeline: PipelineConfig, prefix = ''): PipelineConfig => {
    const { functions } = pipeline.conf
    const destinations: Set<string>[] = []
    const isLast = config.destinations.some((each) => each.pipeline === prefix + pipeline.id)
    const placeAt = (position: number, id = 'eval') => `${prefix}${pipeline.id}/${position}:${id}`
    for (const [index, { id, final }] of functions.entries()) {
      const step = { id, place: placeAt(index + 1, id), uses: [] as Use[] }
      const feed = (place: string, side: 'before' | 'after') => {
        const probe = probes.get(place) ?? { lists: [], destinations, uses: 0 }
        probes.set(place, probe)
        probe.lists.push((use) => {
          destinations[use] ??= new Set()
          step.uses[use] ??= { before: [], after: [], destinations: destinations[use] }
          return step.uses[use][side]
        })
      }
      ownPlaces.set(placeAt(2 * index + 2, id), step.place)
      feed(placeAt(2 * index + 1), 'before')
      feed(placeAt(2 * index + 3), 'after')
      if (final) feed(placeAt(2 * index + 2, id), 'after')
      if (final && isLast) exits.add(placeAt(2 * index + 2, id))
      // What a chain does is told of the pipeline that it runs.
      if (id !== 'chain') run.steps.push(step)
    }
    const all = [noEdit, ...functions.flatMap((each) => [each, noEdit])]
    return { ...pipeline, conf: { ...pipeline.conf, functions: all } }
  }

  let branch = 'defaultOutput'
  const tapBranch = ({ kind, place }: TracePoint, next: Sink): Sink => {
    return (event) => {
      const outer = branch
      if (kind !== 'destination') branch = `${kind}:${place}`
      run.lastBranches.set(event.get(SERIAL), branch)
      try {
        next(event)
      } finally {
        branch = outer
      }
    }
  }
  const passed: Set<string>[] = []
  const tap = ({ kind, place }: TracePoint, next: Sink): Sink => {
    if (['route', 'router', 'destination'].includes(kind)) return tapBranch({ kind, place }, next)
    const probe = kind === 'function' && probes.get(place)
    if (!probe) return next
    // A pipeline is compiled once for each use.
    const use = probe.uses++
    const lists = probe.lists.map((listOf) => listOf(use))
    return (event) => {
      if (exits.has(place)) event.setCopy(HAS_LEFT, true)
      const copy = event.clone()
      for (const list of lists) list.push(copy)
      passed.push(probe.destinations[use])
      try {
        next(event)
      } finally {
        passed.pop()
      }
    }
  }
  const sendTo = (id: string) => {
    const list: Event[] = []
    run.sent.set(id, list)
    return (event: Event) => {
      list.push(event)
      for (const destinations of passed) destinations.add(id)
    }
  }
  const engine = compileEngine(
    {
      ...config,
      // Streams send alerts of their own, which no cut of the sample is about.
      streams: [],
      pipelines: config.pipelines.map((pipeline) => probed(pipeline)),
      packs: config.packs.map((pack) => ({
        ...pack,
        pipelines: pack.pipelines.map((pipeline) => probed(pipeline, `${pack.id}/`)),
      })),
    },
    {
      host: trialHost(host),
      lookups,
      tap,
      deliverTo: ({ id, type }) => (type === 'devnull' ? () => {} : sendTo(id)),
      unrouted: sendTo(''),
      deadLetter() {},
      onFailure: (place) => void run.failures.add(ownPlaces.get(place) ?? place),
    },
  )
  for (const event of events)
    (engine.intakes.get(event.origin.sourceId) ?? engine).take(event.clone())
  engine.close()
  if (run.sent.get('')?.length === 0) run.sent.delete('')
  return run
}
