import { ChunkDecoder } from '../../core/bytes.ts'
import type { Arrival } from '../../event/metadata.ts'
import { breakText } from '../../pipeline/breakers/index.ts'
import type { Preview } from '../../pipeline/engine/preview.ts'
import {
  type EngineConfig,
  type SampleSender,
  sampleArrival,
} from '../../pipeline/engine/schema.ts'

/** A sample comes by the first source and token that recognise its start, or else by the first. */
export function arrivalFor(
  start: Uint8Array,
  config: EngineConfig,
  given: SampleSender,
  { breakerFor }: Preview,
): Arrival {
  const text = new ChunkDecoder().push(start)
  const arrivals = config.sources
    .filter(({ id }) => id === (given.sourceId ?? id))
    .flatMap(({ id: sourceId, authTokens }) =>
      (authTokens.length > 0 ? authTokens : [undefined]).map((token) =>
        sampleArrival(config, { ...given, sourceId, tokenId: token?.id }),
      ),
    )
  const found = arrivals.find((arrival) =>
    breakText(breakerFor(arrival), text).some(
      (event) => event.breaker !== 'fallback' && !event.get('__syslogFail'),
    ),
  )
  if (found && found !== arrivals[0]) {
    const { sourceId, tokenId } = found.origin
    const token = tokenId ? ` and its token ${tokenId}` : ''
    console.error(`The sample comes by the source ${sourceId}${token}: see --source-id`)
  }
  return found ?? sampleArrival(config, given)
}
