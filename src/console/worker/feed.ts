import { ChunkDecoder } from '../../core/bytes.ts'
import type { Event } from '../../event/event.ts'
import type { Arrival } from '../../event/metadata.ts'
import { breakText } from '../../pipeline/breakers/index.ts'
import type { Engine, Intake } from '../../pipeline/engine/engine.ts'
import {
  type EngineConfig,
  type SampleSender,
  sampleArrival,
} from '../../pipeline/engine/schema.ts'
import { EnvelopeReader } from '../../sources/hec/envelope-reader.ts'
import { eventsOf } from '../../tools/samples/feed.ts'
import type { Captured } from '../../tools/samples/sample.ts'
import { rawOf } from './describe.ts'
import type { Setup } from './protocol.ts'

const CHUNK_BYTES = 256 * 1024
const ITEMS_AT_ONCE = 200

/** Where the collector would see a request come from, if this machine sent it. */
export const DEFAULT_PEER = '127.0.0.1'

export interface Batch {
  events: Event[]
  /** What the In list shows of them. */
  text: string
  /** From 0 to 1. */
  progress: number
}

const linesOf = (events: Event[]) => events.map((event) => `${rawOf(event)}\n`).join('')

/** The pieces of each captured body, and each captured event by itself. */
export const bodiesOf = (items: Captured[]): Captured[][] => [
  ...Map.groupBy(items, (item) => item.body ?? item).values(),
]

/** With a line end after it. Empty for an event. */
export function textOfBody(pieces: Captured[]): string {
  const text = pieces.map((piece) => piece.text ?? '').join('')
  return text === '' || text.endsWith('\n') ? text : `${text}\n`
}

const envelopeReader = (arrival: Arrival) =>
  new EnvelopeReader({
    arrival,
    now: Date.now() / 1000,
    maxBytes: Infinity,
    allowsIndex: undefined,
    timeIn: undefined,
    untimed: { value: 0 },
  })

/** A captured item comes as it did, but for what the sender's boxes say and what the config no longer has. */
export function senderOf(config: EngineConfig, given: SampleSender, item: Captured = {}) {
  const source = config.sources.find(({ id }) => id === (given.sourceId ?? item.sourceId))
  const isOwnToken =
    source?.id === item.sourceId && source?.authTokens.some(({ id }) => id === item.tokenId)
  return {
    sourceId: source?.id,
    tokenId: given.tokenId ?? (isOwnToken ? item.tokenId : undefined),
    metadata: { ...item.metadata, ...given.metadata },
    peer: DEFAULT_PEER,
  }
}

/** The sample's events as its source would make them, a part at a time. The last has a `progress` of 1. */
export async function* batchesOf(
  { input, sender, through }: Setup,
  config: EngineConfig,
  engine: Engine,
): AsyncGenerator<Batch, void> {
  const [, ruleset] = /^ruleset:(.*)/s.exec(through) ?? []
  const arrivalOf = (item?: Captured) => sampleArrival(config, senderOf(config, sender, item))
  const breakerFor: Intake['breakerFor'] = (arrival) => {
    const intake = ruleset ? undefined : engine.intakes.get(arrival.origin.sourceId)
    const ids = ruleset ? [ruleset] : config.rulesets.map(({ id }) => id)
    return (intake?.breakerFor ?? engine.rulesets.select(ids))(arrival)
  }

  if ('items' in input) {
    const bodies = bodiesOf(input.items)
    let done = 0
    do {
      const parts = bodies.slice(done, done + ITEMS_AT_ONCE).map((pieces) => {
        const { sourceId, tokenId } = arrivalOf(pieces[0]).origin
        const items = pieces.map((piece) => ({ ...piece, sourceId, tokenId }))
        const setting = { config, breakerFor, sender: { metadata: sender.metadata } }
        const events = [...eventsOf(items, setting)].flat()
        return { events, text: textOfBody(pieces) || linesOf(events) }
      })
      done += ITEMS_AT_ONCE
      yield {
        events: parts.flatMap(({ events }) => events),
        text: parts.map(({ text }) => text).join(''),
        progress: Math.min(1, done / bodies.length),
      }
    } while (done < bodies.length)
    return
  }

  const { content } = input
  const reader = input.format === 'hec' ? envelopeReader(arrivalOf()) : undefined
  const breaker = reader ?? breakerFor(arrivalOf())
  const [decoder, textDecoder] = [new ChunkDecoder(), new TextDecoder()]
  for (let read = 0, isLast = false; !isLast; ) {
    const chunk = await content.slice(read, read + CHUNK_BYTES).bytes()
    read += CHUNK_BYTES
    isLast = read >= content.size
    const pushed = breaker.push(decoder.push(chunk))
    const events = isLast ? pushed.concat(breakText(breaker, decoder.end())) : pushed
    if (reader?.fault) throw reader.fault
    yield {
      events,
      text: reader ? linesOf(events) : textDecoder.decode(chunk, { stream: !isLast }),
      progress: isLast ? 1 : read / content.size,
    }
  }
}
