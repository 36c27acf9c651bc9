import { parseConfig } from '../../core/schema/section.ts'
import type { Event } from '../../event/event.ts'
import { compileEngine } from '../../pipeline/engine/engine.ts'
import type { EngineConfig } from '../../pipeline/engine/schema.ts'
import { functionSchema, type PipelineConfig } from '../../pipeline/routing/schema.ts'
import type { TracePoint } from '../../pipeline/routing/scope.ts'
import { HAS_LEFT, type Surroundings, trialHost } from './run.ts'

/** One function of the config, with the events before and after it, whatever its filter. */
export interface Passing {
  id: string
  place: string
  before: Event[]
  after: Event[]
  /** Where the events of its pipeline went. */
  destinations: Set<string>
}

export interface ConfigRun {
  /** By destination. */
  sent: Map<string, Event[]>
  steps: Passing[]
  /** Places that threw. */
  failures: Set<string>
}

interface Probe {
  lists: Event[][]
  destinations: Set<string>
}

/** Runs events through a config's own engine, with a probe between each two functions. */
export function runConfig(
  config: EngineConfig,
  events: readonly Event[],
  { host, lookups }: Surroundings,
): ConfigRun {
  const run: ConfigRun = { sent: new Map(), steps: [], failures: new Set() }
  const probes = new Map<string, Probe>()
  const exits = new Set<string>()
  const ownPlaces = new Map<string, string>()
  const noEdit = parseConfig(functionSchema, { id: 'eval' })

  const probed = (pipeline: PipelineConfig, prefix = ''): PipelineConfig => {
    const { functions } = pipeline.conf
    const destinations = new Set<string>()
    const isLast = config.destinations.some((each) => each.pipeline === prefix + pipeline.id)
    const placeAt = (position: number, id = 'eval') => `${prefix}${pipeline.id}/${position}:${id}`
    const feed = (place: string, list: Event[]) =>
      probes.set(place, { lists: [...(probes.get(place)?.lists ?? []), list], destinations })
    for (const [index, { id, final }] of functions.entries()) {
      const step: Passing = {
        id,
        place: placeAt(index + 1, id),
        before: [],
        after: [],
        destinations,
      }
      ownPlaces.set(placeAt(2 * index + 2, id), step.place)
      feed(placeAt(2 * index + 1), step.before)
      feed(placeAt(2 * index + 3), step.after)
      if (final) feed(placeAt(2 * index + 2, id), step.after)
      if (final && isLast) exits.add(placeAt(2 * index + 2, id))
      // What a chain does is told of the pipeline that it runs.
      if (id !== 'chain') run.steps.push(step)
    }
    const all = [noEdit, ...functions.flatMap((each) => [each, noEdit])]
    return { ...pipeline, conf: { ...pipeline.conf, functions: all } }
  }

  const passed: Probe[] = []
  const tap = ({ kind, place }: TracePoint, next: (event: Event) => void) => {
    const probe = kind === 'function' && probes.get(place)
    if (!probe) return next
    return (event: Event) => {
      if (exits.has(place)) event.setCopy(HAS_LEFT, true)
      const copy = event.clone()
      for (const list of probe.lists) list.push(copy)
      passed.push(probe)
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
      for (const { destinations } of passed) destinations.add(id)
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
