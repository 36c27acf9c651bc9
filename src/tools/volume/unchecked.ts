import { counted } from '../trace/findings.ts'
import type { RuleSummary } from './detector.ts'

/** What the check against the rules could not cover, a line each. */
export function uncheckedIn(rules: RuleSummary | undefined): string[] {
  const { problems = [], unmappedEvents = 0 } = rules ?? {}
  const lines = problems.map(({ file, reason }) => `Not checked: ${file}: ${reason}`)
  if (unmappedEvents === 0) return lines
  return [
    ...lines,
    `Checked only by keywords and by fields that rules name alike: ${counted(unmappedEvents, 'event')} of no known log source. Parse and map them for a sigma step.`,
  ]
}
