import { boilerplateCuts } from './boilerplate-cuts.ts'
import type { Idea, Step } from './code.ts'
import type { Detector } from './detector.ts'
import { type Effect, effectOf, specimensAfter } from './effect.ts'
import { emptyCuts } from './empty-cuts.ts'
import { eventCuts } from './event-cuts.ts'
import type { Pattern } from './patterns.ts'
import { copyCuts, repeatCuts } from './repeat-cuts.ts'
import { runSteps, type Surroundings } from './run.ts'
import { bytesIn, type Column, type IsRead, type Specimen } from './specimen.ts'

/** Its effect is that of its steps alone. */
export interface Cut extends Omit<Idea, 'needsMarks'>, Effect {}

export interface Proposals {
  /** Largest first. */
  cuts: Cut[]
  /** Those that lose an alert, alone or after the others, a match that a correlation counts, or a field that a rule names. */
  withheld: Omit<Cut, 'steps'>[]
  /** All cuts as one pipeline. */
  combined: Effect & { steps: Step[] }
  /** Only those that keep every event. */
  editsOnly: Effect & { steps: Step[] }
}

export interface Material extends Surroundings {
  specimens: Specimen[]
  patterns: Pattern[]
  columns: Column[]
  /** Steps that have made the specimens, and that all cuts need before them. */
  prelude: Step[]
  /** The `sigma` steps that mark hits, unless the events have passed them. */
  marking: Step[]
  detector: Detector | undefined
}

const LEAST_SHARE = 0.002
/** A cut that saves less of the events that it acts on leaves their pattern to the next idea. */
const LEAST_PATTERN_SHARE = 0.5

const isEdit = ({ kind }: Idea): boolean => ['empty', 'repeated', 'boilerplate'].includes(kind)

/** Sampling may pass over any of its events, so alerts must survive the loss of all. */
const atWorst = (step: Step): Step =>
  step.id === 'sampling' ? { id: 'drop', filter: step.filter } : step

/** Fewer matches for a correlation, or less of a field that a rule names, lose alerts of later events. */
const isHarmful = ({ lostAlerts, readers }: Effect): boolean =>
  Boolean(lostAlerts?.length || readers?.correlations.length || readers?.fields.length)

/** Runs ideas on the sample. */
function trialsOn(material: Material) {
  const { specimens: all, prelude, marking, detector } = material
  const run = (steps: Step[], on: Specimen[]) => specimensAfter(on, runSteps(steps, on, material))
  let marked: Specimen[] | undefined

  return (ideas: Idea[]): Effect & { steps: Step[] } => {
    const steps = ideas.flatMap((idea) => idea.steps)
    const needsMarks = marking.length > 0 && ideas.some((idea) => idea.needsMarks)
    if (needsMarks) marked ??= run(marking, all)
    const start = (needsMarks && marked) || all
    const after = run(steps, start)
    const isRandom = detector && steps.some(({ id }) => id === 'sampling')
    return {
      steps: ideas.length > 0 ? [...prelude, ...(needsMarks ? marking : []), ...steps] : [],
      ...effectOf(all, after, detector, isRandom ? run(steps.map(atWorst), start) : after),
    }
  }
}

export function propose(material: Material): Proposals {
  const { specimens: all, patterns, columns, detector } = material
  const measure = trialsOn(material)
  const leastBytes = Math.max(1, bytesIn(all) * LEAST_SHARE)
  const cuts = new Map<Idea, Cut>()
  const withheld: Proposals['withheld'] = []

  function accept(idea: Idea, least = leastBytes): boolean {
    const { steps, ...effect } = measure([idea])
    if (effect.savedBytes < least) return false
    const cut = { kind: idea.kind, title: idea.title, ...effect }
    if (isHarmful(effect)) withheld.push(cut)
    else cuts.set(idea, { ...cut, steps })
    return cuts.has(idea)
  }

  const isRead: IsRead = ({ name, specimens }) => detector?.needs(name, specimens) ?? false
  const isWatched = ({ specimens }: Pattern) => detector?.watches(specimens) ?? false
  // Events go first, as their filters may read what the edits remove.
  for (const { pattern, ideas } of eventCuts(patterns, all, isWatched))
    ideas.some((idea) => accept(idea, pattern.bytes * LEAST_PATTERN_SHARE))
  const large = columns.filter(({ bytes }) => bytes >= leastBytes / 2)
  const edits = [
    ...repeatCuts(large, patterns, { all, isRead }),
    ...boilerplateCuts(columns, all, isRead),
    ...emptyCuts(columns, isRead),
    ...copyCuts(columns),
  ]
  for (const idea of edits) accept(idea)

  let combined = measure([...cuts.keys()])
  if (isHarmful(combined)) {
    // A rule may need just one of two fields, so that each cut is harmless alone.
    const kept: Idea[] = []
    for (const [idea, { steps: _steps, ...cut }] of cuts) {
      const together = measure([...kept, idea])
      if (isHarmful(together)) {
        withheld.push({ ...cut, readers: together.readers, lostAlerts: together.lostAlerts })
        cuts.delete(idea)
      } else kept.push(idea)
    }
    combined = measure(kept)
  }
  const ideas = [...cuts.keys()]
  return {
    cuts: [...cuts.values()].sort((first, second) => second.savedBytes - first.savedBytes),
    withheld,
    combined,
    editsOnly: ideas.every(isEdit) ? combined : measure(ideas.filter(isEdit)),
  }
}
