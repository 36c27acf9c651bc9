import { isNested, parseJson, tryParseJson } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { parseExactly } from '../../../formats/json/exact.ts'
import { mendText } from '../../../formats/json/mend.ts'
import { Spelled } from '../../../formats/slots/slots.ts'
import { parseXmlNoting } from '../../../formats/xml/index.ts'
import { Cut } from '../../breakers/cut.ts'
import type { FunctionContext } from '../function-type.ts'
import { missCounter } from '../support/misses.ts'

/** Counts the documents that were read despite a flaw, and so perhaps in part. */
export const flawCounter = (context: FunctionContext, type = 'json') =>
  missCounter(context, `flawed ${type}`)

/** Gives the object or array that a field holds, parsed if it is text; undefined for anything else. */
export function documentReader(type: 'json' | 'exactJson' | 'xml', context: FunctionContext) {
  const parse = type === 'json' ? parseJson : parseExactly
  const flawed = flawCounter(context, type === 'xml' ? type : 'json')
  const countFlaw = () => void flawed.value++
  const mended = (text: string, event: Event) => {
    // A piece of an oversized event is not cut short: it runs on in the next.
    const json = Cut.of(event) ? undefined : mendText(text)
    if (json) countFlaw()
    return json && tryParseJson(json, parse)
  }
  const read = (text: string, event: Event) =>
    type === 'xml'
      ? parseXmlNoting(text, countFlaw)
      : (tryParseJson(text, parse) ?? mended(text, event))
  return (source: unknown, event: Event): unknown => {
    const document = typeof source === 'string' ? read(source.trimStart(), event) : source
    return isNested(document) ? document : undefined
  }
}

/** Changes a JSON `_raw` to an edited form. Fields that were extracted from it follow. */
export function rewriteDocument(event: Event, json: string): void {
  const before = event.body
  event.rewriteRaw(json)
  if (!before || event.fieldsAreCopies) return
  for (const name of event.fieldSlots?.names() ?? []) {
    const old = before.jsonOf(name)
    if (old === undefined || old !== event.fieldSlots?.jsonOf(name)) continue
    const now = event.body?.jsonOf(name)
    if (now !== old) event.editFields().put(name, now && new Spelled(now))
  }
}
