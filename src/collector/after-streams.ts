import type { Config } from './config/schema.ts'

const MASKING = /"id":"(?:mask|redact|splunk_sed|splunk_rewrite)"|\bC\s*\.\s*Mask\b/

const laterPipelines = ({ routes, destinations }: Config): string[] =>
  [...routes, ...destinations].flatMap((each) => ('pipeline' in each && each.pipeline) || [])

/** Streams, and so the index, get events before these pipelines, any of which may hide a value. */
export const editsAfterStreams = (config: Config): boolean => laterPipelines(config).length > 0

/** Whether one of them, or what it chains, is plainly meant to. */
export function masksAfterStreams(config: Config): boolean {
  const reached = new Set(laterPipelines(config))
  for (const id of reached) {
    const found =
      config.pipelines.find((each) => each.id === id) ??
      config.packs.find((each) => `pack:${each.id}` === id)
    const written = JSON.stringify(found ?? '')
    if (MASKING.test(written)) return true
    for (const [, chained] of written.matchAll(/"processor":"([^"]+)"/g)) reached.add(chained)
  }
  return false
}
