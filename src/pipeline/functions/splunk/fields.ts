import { type Event, isReserved } from '../../../event/event.ts'
import {
  fieldValue,
  fromList,
  listOf,
  textOf,
  type Value,
} from '../../../expressions/splunk/values.ts'
import { Cut } from '../../breakers/cut.ts'
import { isCover, narrowed } from '../masking/words.ts'
import { rawRule, rewriteWith } from './copies.ts'

/** Where Splunk's `queue` key is kept. An event ends up dropped if it says `nullQueue`. */
export const QUEUE_FIELD = '__queue'

/** Splunk's names for an event's metadata. Host, source and sourcetype read as `host::value`. */
export const METADATA_KEYS = new Map([
  ['MetaData:Host', 'host'],
  ['MetaData:Source', 'source'],
  ['MetaData:Sourcetype', 'sourcetype'],
  ['MetaData:Index', 'index'],
  ['_MetaData:Index', 'index'],
])

export const readField = (name: string): ((event: Event) => Value) =>
  isReserved(name)
    ? (event) => fieldValue(event.getReserved(name))
    : (event) => fieldValue(event.getData(name))

/** Reads a SOURCE_KEY: a field's name, a metadata key, `field:a`, `fields:a,b` or `_meta`. */
export function readKey(key: string): (event: Event) => Value {
  const metadata = METADATA_KEYS.get(key)
  if (metadata) {
    const prefix = metadata === 'index' ? '' : `${metadata}::`
    return (event) => `${prefix}${event.get(metadata) ?? ''}`
  }
  if (key === '_meta') return describeFields
  const [, plural, names] = /^field(s?):(.+)/.exec(key) ?? []
  if (!plural) return readField(names ?? key)
  const readers = names.split(',').map((name) => readField(name.trim()))
  return (event) => readers.flatMap((read) => listOf(read(event))).join(' ')
}

const describeFields = (event: Event): string =>
  event
    .names()
    .filter((name) => !isReserved(name))
    .flatMap((name) =>
      listOf(fieldValue(event.get(name))).map((value) => `${name}::${textOf(value)}`),
    )
    .join(' ')

/** Any new `_raw` without a cover is a new layout, which fields should outlast. */
function rewriteRaw(event: Event, text: string): void {
  if (event.fieldSlots && isCover(text)) {
    const before = String(event.raw ?? '')
    const change = narrowed(before, { start: 0, end: before.length, text })
    if (isCover(change.text) && !before.includes(change.text) && !Cut.of(event)) {
      rewriteWith([rawRule(() => [change])], event, before)
      return
    }
  }
  event.rewriteRaw(text)
}

/** Writes text to a field or to a part of the event, as a rule at index time does. */
export function writeKey(event: Event, name: string, text: string): void {
  if (name === '_raw') rewriteRaw(event, text)
  else if (name !== '_time') event.setCopy(name, text)
  else if (text.trim() && Number.isFinite(Number(text))) event.time = Number(text)
  else throw new Error('The value for _time is not a number of seconds')
}

/**
 * Adds an extracted value. A field that exists keeps its own, unless `appends`. Text in an event
 * may supply a host or source that the sender didn't name, but else becomes `extracted_host`, `extracted_index` and so on.
 */
export function addField(event: Event, name: string, value: Value, appends = false): void {
  if (isReserved(name)) {
    const own = event.get(name)
    const isOpen = own === undefined || (name === 'host' && own === event.metadata.peer)
    if (isOpen && (name === 'host' || name === 'source')) {
      event.setCopy(name, listOf(value)[0])
    } else if (own !== value) addField(event, `extracted_${name}`, value, appends)
    return
  }
  // In Splunk the keys of a JSON event are extracted late, so no earlier rule finds them taken.
  const taken = event.fieldSlots?.get(name)
  if (taken == null) event.editFields().put(name, value)
  else if (appends) event.putData(name, fromList(listOf(fieldValue(taken)).concat(listOf(value))))
}

/** Gathers the values of names that repeat, so that each field is written once. */
export class Multivalues extends Map<string, string | string[]> {
  readonly add = (name: string, value: string): void => {
    const known = this.get(name)
    if (Array.isArray(known)) known.push(value)
    else this.set(name, known === undefined ? value : [known, value])
  }
}
