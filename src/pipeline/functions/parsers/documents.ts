import { isNested, parseJson, tryParseJson } from '../../../core/values.ts'
import type { Event } from '../../../event/event.ts'
import { parseExactly } from '../../../formats/json/exact.ts'
import { mendText } from '../../../formats/json/mend.ts'
import { Spelled } from '../../../formats/slots/slots.ts'
import { parseXml } from '../../../formats/xml/index.ts'

const mending = (parse: typeof parseJson) => (text: string) =>
  tryParseJson(text, parse) ?? tryParseJson(mendText(text), parse)

const PARSERS = { json: mending(parseJson), exactJson: mending(parseExactly), xml: parseXml }

/** The object or array that a field holds, parsed if it is text; undefined for anything else. */
export function documentIn(source: unknown, type: keyof typeof PARSERS): unknown {
  const document = typeof source === 'string' ? PARSERS[type](source.trimStart()) : source
  return isNested(document) ? document : undefined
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
