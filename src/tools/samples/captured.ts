import type { Probe } from '../../collector/probes.ts'
import { type ByteText, decodeText, fromBytes } from '../../core/bytes.ts'
import { stringifyJson, textOf } from '../../core/values.ts'
import type { Event } from '../../event/event.ts'
import { type Arrival, METADATA_NAMES, type Origin } from '../../event/metadata.ts'
import { shownFields } from '../../event/shown.ts'
import { LaneWriter } from '../../pipeline/streams/held/lane-records.ts'
import type { Captured } from './sample.ts'

const senderOf = ({ sourceId, tokenId }: Origin) => ({ sourceId: sourceId || undefined, tokenId })

function recordOf(event: Event): string {
  const writer = new LaneWriter()
  writer.add(event)
  return decodeText(fromBytes(writer.finish().bytes)).trimEnd()
}

/** Internal fields are not sent, so a mask may have passed them over. A flag holds nothing to mask. */
function withOnlyFlags(event: Event): Event {
  const copy = event.clone()
  for (const name of copy.internalNames())
    if (typeof copy.get(name) !== 'boolean') copy.setCopy(name, undefined)
  return copy
}

export function capturedEvent(event: Event, { at, id }: Probe): Captured {
  const item = {
    ...senderOf(event.origin),
    json: stringifyJson(shownFields(event)),
    isJson: !event.isText,
  }
  if (at === 'destination')
    return { ...item, destination: id, record: recordOf(withOnlyFlags(event)) }
  return { ...item, droppedBy: at === 'dropped' ? id : undefined, record: recordOf(event) }
}

export function capturedText(text: ByteText, { origin, given, metadata, time }: Arrival): Captured {
  const named = METADATA_NAMES.filter((name) => given[name] != null)
  return {
    ...senderOf(origin),
    metadata: Object.fromEntries(named.map((name) => [name, textOf(given[name])])),
    peer: metadata.peer,
    time,
    text: decodeText(text),
  }
}

export const sizeOf = ({ text = '', json = '', record = '' }: Captured): number =>
  text.length + json.length + record.length
