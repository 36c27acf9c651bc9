import { isBilled } from '../../collector/volume/billed.ts'
import type { Event } from '../../event/event.ts'
import type { EngineConfig } from '../../pipeline/engine/schema.ts'
import type { ConfigRun } from './configured.ts'
import type { Detector } from './detector.ts'
import { type Effect, effectOf, specimensAfter } from './effect.ts'
import { SERIAL, type Specimen } from './specimen.ts'

export type ConfiguredCut = Effect & { place: string }

interface Study {
  config: EngineConfig
  destination: string
  sample: Specimen[]
  detector: Detector | undefined
}

const serialsOf = (events: Event[] = []) => new Set(events.map((event) => event.get(SERIAL)))

/** An event that a sampling step kept by chance may be lost the next time. */
const isCertain = ({ event }: Specimen) => !(Number(event.get('sampled')) > 1)

/** The config's functions, and then its routes, that keep something from a destination. */
export function configuredCuts(run: ConfigRun, study: Study): ConfiguredCut[] {
  const { config, destination, sample, detector } = study
  const cuts: ConfiguredCut[] = []
  const add = (place: string, before: Specimen[], after: Specimen[], atWorst = after) => {
    const effect = effectOf(before, after, detector, atWorst)
    if (effect.savedBytes > 0 || effect.removedEvents > 0 || effect.lostAlerts?.length)
      cuts.push({ place, ...effect })
  }

  const delivered = serialsOf(run.sent.get(destination))
  let explained = delivered
  let latest = sample
  for (const { id, place, uses } of run.steps) {
    // A use that passes nothing on may lead here, but not for events that came another way.
    const [entered, left] = (['before', 'after'] as const).map((side) =>
      uses.flatMap(({ destinations, [side]: events }) => {
        if (destinations.size > 0) return destinations.has(destination) ? events : []
        return events.filter((event) => !delivered.has(event.get(SERIAL)))
      }),
    )
    if (entered.length === 0) continue
    const before = specimensAfter(latest, entered)
    latest = specimensAfter(before, left)
    add(place, before, latest, id.endsWith('sampling') ? latest.filter(isCertain) : latest)
    explained = explained.union(serialsOf(entered).difference(serialsOf(left)))
  }

  // What goes to another SIEM is routed, and not cut.
  for (const { id, type } of config.destinations)
    if (isBilled(type)) explained = explained.union(serialsOf(run.sent.get(id)))
  const branchOf = ({ event }: Specimen) =>
    explained.has(event.get(SERIAL)) ? undefined : run.lastBranches.get(event.get(SERIAL))
  for (const place of new Set(sample.map(branchOf))) {
    if (place === undefined) continue
    const rest = sample.filter((specimen) => branchOf(specimen) !== place)
    add(place, sample, rest)
  }
  return cuts
}
