import { text } from 'node:stream/consumers'
import { ChunkDecoder } from '../../core/bytes.ts'
import { messageOf } from '../../core/log.ts'
import { isRecord, parseJson } from '../../core/values.ts'
import { Event } from '../../event/event.ts'
import type { MetadataValues, Origin } from '../../event/metadata.ts'
import { type Breaker, breakText } from '../../pipeline/breakers/index.ts'
import { eventsOf, type FeedSetting } from '../../tools/samples/feed.ts'
import { isSample, parseSample, type Sample } from '../../tools/samples/sample.ts'
import type { Input } from '../input.ts'

/** Events, with how much of the input they reach: `done` of `total`. */
export type Batches = AsyncGenerator<{ events: Event[]; done: number; total: number }>

const BATCH_EVENTS = 1000

export async function* brokenEvents(
  { chunks, size, bytesRead }: Input,
  breaker: Pick<Breaker, 'push' | 'end'>,
): Batches {
  const decoder = new ChunkDecoder()
  for await (const chunk of chunks) {
    yield { events: breaker.push(decoder.push(chunk)), done: bytesRead(), total: size }
  }
  yield { events: breakText(breaker, decoder.end()), done: size, total: size }
}

/** The events of a JSON array, such as a Cribl sample. */
export async function* listedEvents(
  input: Input,
  origin: Origin,
  metadata: MetadataValues,
): Batches {
  const rule = 'With --events, the file must be a JSON array of objects'
  const sample = await text(input.chunks)
    .then(parseJson)
    .catch((error) => {
      throw new Error(`${rule}: ${messageOf(error)}`)
    })
  if (!Array.isArray(sample) || !sample.every(isRecord)) throw new Error(rule)
  const given = Object.fromEntries(
    Object.entries(metadata).filter(([, value]) => value !== undefined),
  )
  for (let done = 0; done < sample.length; done += BATCH_EVENTS) {
    const events = sample
      .slice(done, done + BATCH_EVENTS)
      .map((fields) => Event.fromObject({ ...fields, ...given }, origin))
    yield { events, done, total: sample.length }
  }
}

/** Reads the input if it is a kept capture, and else leaves it to be read, `start` included. */
export async function withSample(
  given: Input,
): Promise<{ input: Input; start: Uint8Array; sample?: Sample }> {
  const rest = given.chunks[Symbol.asyncIterator]()
  const first = await rest.next()
  async function* chunks() {
    for (let next = first; !next.done; next = await rest.next()) yield next.value
  }
  const input = { ...given, chunks: chunks() }
  const start = first.done ? new Uint8Array() : first.value
  if (!isSample(new TextDecoder().decode(start.subarray(0, 256)))) return { input, start }
  try {
    return { input, start, sample: parseSample(await text(input.chunks)) }
  } catch (error) {
    throw new Error(`The capture can't be read: ${messageOf(error)}`)
  }
}

export async function* capturedEvents({ items }: Sample, setting: FeedSetting): Batches {
  for (const events of eventsOf(items, setting)) yield { events, done: 0, total: 0 }
}
