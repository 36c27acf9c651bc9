import { messageOf } from '../core/log.ts'
import { untilAborted } from '../core/until-aborted.ts'
import type { Destination } from './destination.ts'
import { Output } from './encoding/output.ts'
import type { Write } from './encoding/template.ts'
import { bodyOf, type Encoder, type Part, RequestBuilder } from './sender/parts.ts'
import { Tally } from './sender/tally.ts'

/** A destination that writes a line an event, a batch at a time. */
export function lineWriter(
  encode: Write,
  write: (lines: Uint8Array, group: string) => void | Promise<void>,
  grouping: Pick<Encoder, 'groupOf' | 'bodyDepth'> = {},
): Destination {
  const encoder = { encode, separator: '\n', bodyDepth: 1, ...grouping }
  const builder = new RequestBuilder(encoder, Infinity)
  return {
    batchBytes: 4 << 20,
    lingerMilliseconds: 0,
    maxConcurrency: 1,
    async send(batch, signal) {
      const tally = new Tally(batch)
      let unwritten: Part[] | undefined
      try {
        const out = new Output()
        unwritten = builder.divide(batch, out, tally.refuse)
        // A copy, as a write that is called off may still be reading it.
        const bodies = unwritten.map((part) => new Uint8Array(bodyOf(part, encoder)))
        out.recycle()
        for (const body of bodies) {
          signal.throwIfAborted()
          // A pipe whose reader has stalled must not hold up a shutdown.
          await untilAborted(Promise.try(write, body, unwritten[0].group), signal)
          unwritten.shift()
        }
        return tally.outcome()
      } catch (error) {
        const problem = { kind: 'config', message: messageOf(error) } as const
        if (!unwritten) return { retry: { batches: [batch], problem } }
        tally.retry(
          unwritten.flatMap(({ entries }) => entries),
          problem,
        )
        return tally.outcome()
      }
    },
  }
}
