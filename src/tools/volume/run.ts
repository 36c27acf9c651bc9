import { createHost, type Host } from '../../core/host.ts'
import { createLog, messageOf } from '../../core/log.ts'
import { Metrics } from '../../core/metrics.ts'
import { parseConfig, section } from '../../core/schema/section.ts'
import type { Event } from '../../event/event.ts'
import { compileEngine } from '../../pipeline/engine/engine.ts'
import { engineEntries } from '../../pipeline/engine/schema.ts'
import type { Lookups } from '../../pipeline/lookups/index.ts'
import { SimulatedClock } from '../testing/simulated-clock.ts'
import type { Step } from './code.ts'
import type { Specimen } from './specimen.ts'

export interface Surroundings {
  host: Host
  lookups: Lookups
}

/** An internal field of the events that a `final` step takes past the place where cuts are pasted. */
export const HAS_LEFT = '__volume_has_left'

/** Time stands still, so that windows go by the events' own times and close at the end. */
export const trialHost = (host: Host): Host =>
  createHost({
    ...host,
    clock: new SimulatedClock(host.clock.now()),
    metrics: new Metrics(),
    log: createLog(() => {}, host.clock),
    print: () => {},
  })

/** What a real pipeline of these steps makes of copies of the events. Throws if a step does. */
export function runSteps(steps: Step[], on: readonly Specimen[], around: Surroundings): Event[] {
  const pipelines = [{ id: 'cuts', conf: { functions: steps } }]
  const config = parseConfig(section(engineEntries), { pipelines })
  const results: Event[] = []
  let failure: Error | undefined
  const engine = compileEngine(
    { ...config, sources: [], destinations: [] },
    {
      host: trialHost(around.host),
      lookups: around.lookups,
      deliverTo: () => () => {},
      deadLetter() {},
      onFailure(place, error) {
        failure ??= new Error(`${place} threw: ${messageOf(error)}`)
      },
    },
  )
  const take = engine.pipelines.compile('cuts', {
    by: 'volume',
    next: (event) => void results.push(event),
  })
  for (const { event } of on) {
    if (event.get(HAS_LEFT)) results.push(event)
    else take(event.clone())
  }
  engine.close()
  if (failure) throw failure
  return results
}
