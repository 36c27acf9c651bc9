import type { Event } from '../../event/event.ts'
import type { Detector, Edit, LostAlerts, Readers } from './detector.ts'
import { HAS_LEFT } from './run.ts'
import { bytesIn, SERIAL, type Specimen, specimenOf } from './specimen.ts'

/** What some steps did to the sample. */
export interface Effect {
  savedBytes: number
  removedEvents: number
  /** Fields that are gone or changed, in events that stayed. */
  removedFields: string[]
  /** With rules: those that read one of these fields, or watch events like the removed ones. */
  readers?: Readers
  /** With rules. */
  lostAlerts?: LostAlerts[]
}

const isSame = ({ event, raw }: Specimen, other: Event): boolean =>
  event.fieldSlots === other.fieldSlots &&
  event.body === other.body &&
  event.get(HAS_LEFT) === other.get(HAS_LEFT) &&
  event.time === other.time &&
  event.metadata === other.metadata &&
  (event.body !== undefined || raw === other.raw)

/** Most steps leave most events alone, and those need not be read or matched again. */
export function specimensAfter(before: readonly Specimen[], events: readonly Event[]): Specimen[] {
  const bySerial = new Map(before.map((specimen) => [specimen.event.get(SERIAL), specimen]))
  return events.map((event) => {
    const known = bySerial.get(event.get(SERIAL))
    return known && isSame(known, event) ? known : specimenOf(event)
  })
}

/** The events that are gone, and those that were edited. */
function differences(before: readonly Specimen[], after: readonly Specimen[]) {
  const bySerial = Map.groupBy(after, ({ event }) => event.get(SERIAL))
  const removed: Specimen[] = []
  const edited = new Map<Specimen, Edit>()
  for (const specimen of before) {
    const outcomes = bySerial.get(specimen.event.get(SERIAL))
    if (!outcomes) removed.push(specimen)
    if (!outcomes || outcomes.includes(specimen)) continue
    const [outcome] = outcomes
    const { fields, raw } = outcome
    const names: string[] = []
    for (const [name, { text }] of specimen.fields) {
      if (fields.get(name)?.text !== text && name !== 'sigma') names.push(name)
    }
    if (names.length === 0 && specimen.format !== 'json' && raw !== specimen.raw) names.push('_raw')
    if (names.length > 0) edited.set(specimen, { names, outcome })
  }
  return { removed, edited }
}

/** Where steps act at random, rules are asked about `atWorst`. */
export function effectOf(
  before: readonly Specimen[],
  after: readonly Specimen[],
  detector: Detector | undefined,
  atWorst = after,
): Effect {
  const { removed, edited } = differences(before, after)
  return {
    savedBytes: bytesIn(before) - bytesIn(after),
    removedEvents: removed.length,
    removedFields: [...new Set(edited.values().flatMap(({ names }) => names))].sort(),
    readers: detector?.readersOf(
      edited,
      atWorst === after ? removed : differences(before, atWorst).removed,
    ),
    lostAlerts: detector?.lost(before, atWorst),
  }
}
