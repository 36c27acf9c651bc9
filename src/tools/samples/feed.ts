import { encodeText } from '../../core/bytes.ts'
import { byId, findById } from '../../core/schema/nearest.ts'
import { isRecord, parseJson } from '../../core/values.ts'
import { Event } from '../../event/event.ts'
import { Arrival, METADATA_NAMES, NO_ORIGIN, type Origin } from '../../event/metadata.ts'
import { parseObject } from '../../formats/json/object.ts'
import type { Breaker } from '../../pipeline/breakers/index.ts'
import { type EngineConfig, originOf, type SampleSender } from '../../pipeline/engine/schema.ts'
import { decodeLaneRecords } from '../../pipeline/streams/held/lane-records.ts'
import type { Captured } from './sample.ts'

export interface FeedSetting {
  config: Pick<EngineConfig, 'sources'>
  breakerFor(arrival: Arrival): Pick<Breaker, 'push' | 'end'>
  /** Takes the place of what the items say. */
  sender?: SampleSender
}

function originFor(item: Captured, { config: { sources }, sender = {} }: FeedSetting): Origin {
  const sourceId = sender.sourceId ?? item.sourceId
  if (!sourceId || sources.length === 0) return NO_ORIGIN
  const source = findById(byId(sources), sourceId, 'source')
  const tokenId = sender.tokenId ?? (sourceId === item.sourceId ? item.tokenId : undefined)
  return originOf(source, tokenId ? findById(byId(source.authTokens), tokenId, 'token') : undefined)
}

function eventOf({ record, json = '{}', isJson }: Captured, origin: Origin): Event {
  if (record) return decodeLaneRecords(encodeText(record), origin, false)[0]
  const fields = parseJson(json)
  if (!isRecord(fields)) throw new Error('The "json" of an item must be an object')
  const body = isJson ? parseObject(encodeText(String(fields._raw))) : undefined
  if (!body) return Event.fromObject(fields, origin)
  const event = Event.fromJson(body, origin)
  for (const [name, value] of Object.entries(fields)) {
    if (name !== '_raw' && !body.has(name)) event.setCopy(name, value)
  }
  for (const name of METADATA_NAMES) event.setCopy(name, fields[name])
  return event
}

/** The events of a sample's items, as their sources would make them. The pieces of a body are joined. */
export function* eventsOf(items: readonly Captured[], setting: FeedSetting): Generator<Event[]> {
  const given = Object.entries(setting.sender?.metadata ?? {}).filter(([, value]) => value)
  for (const pieces of Map.groupBy(items, (item) => item.body ?? item).values()) {
    const [item] = pieces
    const origin = originFor(item, setting)
    if (item.text === undefined) {
      const event = eventOf(item, origin)
      for (const [name, value] of given) event.setCopy(name, value)
      yield [event]
      continue
    }
    const metadata = { ...item.metadata, ...Object.fromEntries(given) }
    const arrival = new Arrival({ origin, metadata, time: item.time, peer: () => item.peer })
    const breaker = setting.breakerFor(arrival)
    for (const { text = '' } of pieces) yield breaker.push(encodeText(text))
    yield breaker.end()
  }
}
