import type { Host } from '../../core/host.ts'
import type { Event, Sink } from '../../event/event.ts'
import type { Arrival, Origin } from '../../event/metadata.ts'
import type { Breaker } from '../breakers/index.ts'
import type { Lookups } from '../lookups/index.ts'
import { compileEngine, type Engine, type EngineSetting } from './engine.ts'
import { type EngineConfig, type SampleSender, sampleArrival } from './schema.ts'

export interface PreviewOptions extends SampleSender {
  /** Breaks with this ruleset, and stops before the routes. */
  ruleset?: string
  /** Runs this pipeline alone. */
  pipeline?: string
}

export interface PreviewSetting {
  host: Host
  lookups: Lookups
  tap?: EngineSetting['tap']
  modules?: EngineSetting['modules']
  deadLetter?: EngineSetting['deadLetter']
  /** Takes each event as it would leave, with its destination if it has one. */
  show(event: Event, output?: string): void
  onFailure(place: string, error: unknown): void
}

export interface Preview {
  engine: Engine
  origin: Origin
  breaker: Pick<Breaker, 'push' | 'end'>
  /** For a body that comes by another source or token. */
  breakerFor(arrival: Arrival): Preview['breaker']
  take: Sink
  /** Passes on whatever windows still hold. */
  close(): void
}

/** The config's own engine, with nothing sent. */
export function openPreview(
  config: EngineConfig,
  options: PreviewOptions,
  setting: PreviewSetting,
): Preview {
  const { show } = setting
  const stop: Sink = (event) => show(event)
  const engine = compileEngine(config, {
    ...setting,
    deliverTo:
      ({ id }) =>
      (event) =>
        show(event, id),
    deadLetter: setting.deadLetter ?? (() => {}),
    unrouted: stop,
    beforeRoutes: options.ruleset ? stop : undefined,
  })
  const arrival = sampleArrival(config, options)
  const { origin } = arrival
  const breakerFor = (each: Arrival) => {
    const intake = options.ruleset ? undefined : engine.intakes.get(each.origin.sourceId)
    const ids = options.ruleset ? [options.ruleset] : config.rulesets.map(({ id }) => id)
    return (intake?.breakerFor ?? engine.rulesets.select(ids))(each)
  }
  return {
    engine,
    origin,
    breaker: breakerFor(arrival),
    breakerFor,
    take: options.pipeline
      ? engine.pipelines.compile(options.pipeline, { by: 'preview', next: stop })
      : (event) => (engine.intakes.get(event.origin.sourceId) ?? engine).take(event),
    close: engine.close,
  }
}
