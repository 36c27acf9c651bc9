import process from 'node:process'
import { pipeline } from 'node:stream/promises'
import { codeOf } from '../../core/log.ts'
import { recordsOf } from '../../delivery/dead-letters.ts'
import { holdsDeadLetters } from '../../delivery/queue/lane-names.ts'
import { counted } from '../../tools/trace/findings.ts'
import { type FoundLane, type Location, survey } from './survey.ts'

interface Options extends Location {
  queued?: boolean
  hec?: boolean
}

export const exportEvents = (id: string | undefined, options: Options): Promise<void> =>
  survey(options, id, ({ lanes }) => exportLanes(lanes, id, options))

async function exportLanes(
  lanes: FoundLane[],
  id: string | undefined,
  options: Options,
): Promise<void> {
  const chosen = lanes.filter(
    ({ name }) => name === id || holdsDeadLetters(name) !== !!options.queued,
  )
  const damaged = new Set<string>()
  let events = 0

  async function* linesOf({ store, name }: FoundLane): AsyncGenerator<string> {
    for await (const batch of store.browse(name, (file) => damaged.add(file))) {
      const about = { lane: name, queuedAt: new Date(batch.queuedAt), reason: batch.deadReason }
      // The record's own text is spliced in, so that its numbers and key order are kept.
      const head = `${JSON.stringify(about).slice(0, -1)},"record":`
      const lines = recordsOf(batch).map((record) => (options.hec ? record : `${head}${record}}`))
      events += lines.length
      yield `${lines.join('\n')}\n`
    }
  }

  async function* allLines(): AsyncGenerator<string> {
    for (const lane of chosen) yield* linesOf(lane)
  }

  try {
    await pipeline(allLines(), process.stdout, { end: false })
  } catch (error) {
    if (codeOf(error) === 'EPIPE') return
    throw error
  }
  console.error(`Exported ${counted(events, 'event')}`)
  if (chosen.some((lane) => lane.role === 'failed')) {
    console.error('Those in a "failed" lane were not fully processed, and may be unmasked')
  }
  if (chosen.length === 0 && lanes.length > 0 && !options.queued) {
    console.error('There are no dead letters. Add --queued for the events that await delivery')
  }
  if (damaged.size > 0) throw new Error(`Damaged parts were skipped in ${[...damaged].join(', ')}`)
}
