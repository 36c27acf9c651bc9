import { decodeText, encodeText } from '../../../core/bytes.ts'
import { isRecord, tryParseJson } from '../../../core/values.ts'
import { Event } from '../../../event/event.ts'
import { parseObject } from '../../../formats/json/object.ts'
import type { LogSource } from '../rules/compile.ts'
import { EventRecord, innerRecord, type LogRecord, wrappedRecord } from './record.ts'
import { type Reading, type Source, sourceOf } from './source.ts'
import { windowsJsonOf } from './windows-json.ts'
import { windowsClassicOf } from './windows-message.ts'
import { WINDOWS_SOURCES, windowsSourcesOf } from './windows-sources.ts'
import { windowsXmlOf } from './windows-xml.ts'

/** A log source that the user defines. */
export interface MappedSource extends LogSource {
  matches(event: Event): boolean
  /** By the rules' name for a field, the event's. */
  fields?: Record<string, string>
}

const CLOUDTRAIL = sourceOf(
  [{ product: 'aws', service: 'cloudtrail' }],
  ['eventSource', 'eventName'],
)
const OKTA_SIGNS = ['actor', 'published', 'outcome', 'displayMessage', 'legacyEventType']
/** Older rules spell Okta's fields in lower case. */
const OKTA_FIELDS = [
  'eventType',
  'displayMessage',
  'legacyEventType',
  'actor.alternateId',
  'target.displayName',
  'securityContext.isProxy',
  'debugContext.debugData.requestUri',
]
const OKTA = sourceOf(
  [{ product: 'okta', service: 'okta' }],
  ['eventType', ...OKTA_SIGNS],
  Object.fromEntries(OKTA_FIELDS.map((name) => [name.toLowerCase(), name])),
)
/** Only rules that name no log source apply. */
const UNKNOWN = sourceOf([{}], [])

const isCloudTrail = (record: LogRecord) =>
  record.get('eventSource') !== undefined && record.get('eventName') !== undefined

const isOkta = (record: LogRecord) =>
  typeof record.get('eventType') === 'string' &&
  OKTA_SIGNS.some((name) => record.get(name) !== undefined)

/** CloudTrail's files hold a list of records, as do Okta's hooks, and EventBridge wraps one. */
const CONTAINERS = ['Records', 'data.events', 'detail']
/** Vector wraps a line in `message`, Fluent Bit in `log`, CloudWatch several in a list, and Azure the XML. */
const WRAPPERS = ['message', 'log', 'logEvents.message', 'properties.RawXml']
const MAY_BE_KNOWN = /"(?:EventI[Dd]|EventCode|eventID|event_id|eventSource|eventType)"/

function cloudReadingsOf(record: LogRecord): Reading[] {
  if (isCloudTrail(record)) return [{ source: CLOUDTRAIL, record }]
  return isOkta(record) ? [{ source: OKTA, record }] : []
}

const readingsIn = (records: unknown, path: string): Reading[] =>
  [records]
    .flat()
    .flatMap((each) => (isRecord(each) ? cloudReadingsOf(innerRecord(each, path)) : []))

const windowsReadingsOf = (record: LogRecord): Reading[] =>
  windowsSourcesOf(record).map((source) => ({ source, record }))

/** Of JSON in a field's text or after a header such as syslog's, or of a list of records. */
function wrappedReadingsOf(text: unknown, path: string): Reading[] {
  if (typeof text !== 'string' || !MAY_BE_KNOWN.test(text)) return []
  if (/^\s*\[\s*\{/.test(text)) return readingsIn(tryParseJson(text), path)
  const body = parseObject(encodeText(text.slice(text.search(/\{\s*"/))))
  const readings = body ? ownReadingsOf(new EventRecord(Event.fromJson(body))) : []
  return readings.map(({ source, record }) => ({ source, record: wrappedRecord(record, path) }))
}

function ownReadingsOf(outer: EventRecord): Reading[] {
  const windows = windowsJsonOf(outer)
  if (windows) return windowsReadingsOf(windows)
  const readings = cloudReadingsOf(outer)
  for (const path of CONTAINERS) {
    const records = outer.get(path)
    if (records) return readings.concat(readingsIn(records, path))
  }
  return readings
}

function builtInReadingsOf(outer: EventRecord): Reading[] {
  const text = windowsXmlOf(outer) ?? windowsXmlOf(outer, 'System') ?? windowsClassicOf(outer)
  const readings = text ? windowsReadingsOf(text) : ownReadingsOf(outer)
  if (readings.length > 0) return readings
  if (outer.bytes && MAY_BE_KNOWN.test(outer.bytes))
    return wrappedReadingsOf(decodeText(outer.bytes), '_raw')
  for (const path of WRAPPERS) {
    const wrapped = outer.get(path)
    if (wrapped === undefined) continue
    const inner = windowsXmlOf(outer, path)
    if (inner) return windowsReadingsOf(inner)
    for (const text of [wrapped].flat()) readings.push(...wrappedReadingsOf(text, path))
  }
  return readings
}

/** Tells which log sources an event belongs to. */
export class Recogniser {
  readonly #mapped: { matches(event: Event): boolean; source: Source }[]

  constructor(mapped: readonly MappedSource[]) {
    this.#mapped = mapped.map(({ matches, fields, taxonomy, product, category, service }) => ({
      matches,
      source: sourceOf([{ taxonomy, product, category, service }], [], fields),
    }))
  }

  /** All that an event could belong to. */
  get logSources(): LogSource[] {
    const mapped = this.#mapped.map(({ source }) => source)
    return [...WINDOWS_SOURCES, CLOUDTRAIL, OKTA, ...mapped].flatMap((each) => each.logSources)
  }

  readingsOf(event: Event): Reading[] {
    const outer = new EventRecord(event)
    const readings = builtInReadingsOf(outer)
    const [first] = readings
    for (const { matches, source } of this.#mapped) {
      const isWindows = first && first.source !== CLOUDTRAIL && first.source !== OKTA
      if (matches(event)) readings.push({ source, record: isWindows ? first.record : outer })
    }
    return readings.length > 0 ? readings : [{ source: UNKNOWN, record: outer }]
  }
}
