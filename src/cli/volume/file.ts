import type { Config } from '../../collector/config/schema.ts'
import type { Event } from '../../event/event.ts'
import { textBytes } from '../../event/size.ts'
import { openPreview } from '../../pipeline/engine/preview.ts'
import { counted } from '../../tools/trace/findings.ts'
import { type Surroundings, trialHost } from '../../tools/volume/run.ts'
import { openInput } from '../input.ts'
import { brokenEvents, capturedEvents, listedEvents, withSample } from '../preview/events.ts'
import { arrivalFor } from './arrival.ts'

export interface FileOptions {
  ruleset?: string
  sourceId?: string
  sourcetype?: string
  events?: boolean
  limit?: number
}

/** A sample is held in memory, many times over. `--limit` takes the place of both. */
const MOST_BYTES = 32_000_000
const MOST_EVENTS = 200_000

export async function fileSample(
  file: string,
  config: Config,
  options: FileOptions,
  { host, lookups }: Surroundings,
) {
  const { ruleset, sourceId, sourcetype, limit } = options
  const metadata = { sourcetype }
  const setting = { host: trialHost(host), lookups, show() {}, onFailure() {} }
  const run = openPreview({ ...config, streams: [] }, { ruleset, sourceId, metadata }, setting)
  const { input, start, sample } = await withSample(await openInput(file))
  const { breakerFor } = run
  const batches = sample
    ? capturedEvents(sample, { config, breakerFor, sender: { sourceId, metadata } })
    : options.events
      ? listedEvents(input, run.origin, metadata)
      : brokenEvents(input, breakerFor(arrivalFor(start, config, { sourceId, metadata }, run)))
  // Only a capture at a source has all of the config still before it.
  const isProcessed = sample !== undefined && !['raw', 'source'].includes(sample.point.at)
  const events: Event[] = []
  let bytes = 0
  for await (const batch of batches) {
    for (const event of batch.events) {
      if (events.length === (limit ?? MOST_EVENTS) || (!limit && bytes > MOST_BYTES)) {
        console.error(`Only the first ${counted(events.length, 'event')} are studied: see --limit`)
        return { events, isProcessed }
      }
      bytes += textBytes(event)
      events.push(event)
    }
  }
  return { events, isProcessed }
}
