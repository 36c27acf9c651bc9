import { Buffer } from 'node:buffer'
import { type ByteText, decodeText } from '../../core/bytes.ts'
import type { Reply } from '../sender/client.ts'
import type { Entry, Part } from '../sender/parts.ts'
import type { Verdict } from '../sender/service.ts'
import { failed } from '../sender/status.ts'

// With a 400, Loki has stored the valid entries, and describes the others in prose.

const INGESTION_BLOCKED = 260
const SETTINGS_FAULT = /structured metadata, but this feature is disallowed/
const TOO_LARGE = /message larger than max/
const LABEL = /(\w+)=("(?:[^"\\]|\\.)*")/g
const STREAM = /\{(?:\w+="(?:[^"\\]|\\.)*"(?:, )?)*\}/
const IGNORED_TOTAL = /total ignored: (\d+) out of (\d+)/
const IGNORED_ENTRY =
  /entry with timestamp (\S+) ([\d:]+)(?:\.(\d+))? ([+-]\d\d)(\d\d) \S+ ignored, reason: '([^',]*)/g

/** An entry with its place in the request. */
type Placed = [place: number, entry: Entry]

interface Complaint {
  reason: string
  /** Empty unless the entries that it means are beyond doubt. */
  named: Placed[]
  /** If Loki has more to say, it has left it out. */
  mayHideOthers: boolean
}

/** The digits before the nanoseconds, by which repeats are told apart. */
export function microsecondsOf({ encoded: { bytes }, from }: Entry): number {
  let time = 0
  for (let at = from + '["'.length; bytes[at] !== 0x22 && bytes[at + 3] !== 0x22; at++) {
    time = time * 10 + bytes[at] - 0x30
  }
  return time
}

const partsOf = ({ text }: Entry): [time: string, line: string, metadata?: object] =>
  JSON.parse(decodeText(text).slice(0, -1))

const metadataOf = (entry: Entry) => Object.entries(partsOf(entry)[2] ?? {})

/** For each fault of an entry: where a complaint gives its value, and the entry's own. */
const MEASURES: [RegExp, (entry: Entry) => number][] = [
  [/has timestamp too (?:old|new): ([^,\s]+)/, (entry) => Math.floor(microsecondsOf(entry) / 1e6)],
  [/an entry with length '(\d+)'/, (entry) => Buffer.byteLength(partsOf(entry)[1])],
  [/metadata too large: '(\d+)'/, (entry) => Buffer.byteLength(metadataOf(entry).flat().join(''))],
  [/many structured metadata labels: '(\d+)'/, (entry) => metadataOf(entry).length],
]
const STREAM_FAULT = /label names; limit|has (?:duplicate )?label|parsing labels|required labels/

/** Loki adds labels of its own to a stream, so these are left out of the comparison. */
function streamKey(labels: [string, string][]): string {
  const own = labels.filter(([name]) => name !== 'service_name' && !name.startsWith('__'))
  return own.sort().join()
}

function entriesOfStream(text: string, streams: Map<string, Placed[]>): Placed[] {
  const labels = [...(STREAM.exec(text)?.[0] ?? '').matchAll(LABEL)]
  return streams.get(streamKey(labels.map(([, name, quoted]) => [name, quoted]))) ?? []
}

function streamsOf({ entries }: Part): Map<string, Placed[]> {
  const keys = new Map<string, string>()
  for (const heading of new Set(entries.map((entry) => entry.heading))) {
    const labels = Object.entries(JSON.parse(decodeText(heading as ByteText)))
    keys.set(heading, streamKey(labels.map(([name, value]) => [name, JSON.stringify(value)])))
  }
  return Map.groupBy(entries.entries(), ([, { heading }]) => keys.get(heading) as string)
}

/** The distributor lists every fault that it found, each with how often. */
function distributorComplaints(text: string, streams: Map<string, Placed[]>): Complaint[] {
  const indexes = new Map<Placed[], Map<number, Placed[]>[]>()
  function having(stream: Placed[], kind: number, value: number): Placed[] {
    const byKind = indexes.get(stream) ?? []
    indexes.set(stream, byKind)
    byKind[kind] ??= Map.groupBy(stream, ([, entry]) => MEASURES[kind][1](entry))
    return byKind[kind].get(value) ?? []
  }
  return text.split(/; (?=\d+ errors like: )/).map((item) => {
    const [, count = '1', reason] = /^(?:(\d+) errors like: )?(.*)/s.exec(item.trim()) as string[]
    const stream = entriesOfStream(reason, streams)
    // A label's value may hold any text.
    const fault = reason.replace(STREAM, '')
    let named = STREAM_FAULT.test(fault) ? stream : []
    for (const [kind, [pattern]] of MEASURES.entries()) {
      const value = pattern.exec(fault)?.[1]
      if (!value) continue
      named = having(stream, kind, Number(value) || Date.parse(value) / 1000)
      if (named.length !== Number(count)) named = []
    }
    return { reason, named, mayHideOthers: false }
  })
}

/** An ingester speaks of one stream, and lists only the first ten entries that it ignored. */
function ingesterComplaint(text: string, part: Part, streams: Map<string, Placed[]>): Complaint {
  const [ignored, seen] = (IGNORED_TOTAL.exec(text) as string[]).slice(1).map(Number)
  const stream = entriesOfStream(text, streams)
  const listed = [...text.matchAll(IGNORED_ENTRY)]
  const times = listed.map(([, date, clock, fraction = '', hours, minutes]) => {
    const milliseconds = Date.parse(`${date}T${clock}${hours}:${minutes}`)
    return milliseconds * 1000 + Number(fraction.padEnd(6, '0').slice(0, 6))
  })
  const mayHideOthers = seen !== part.entries.length
  let named = stream.filter(([, entry]) => times.includes(microsecondsOf(entry)))
  if (part.group !== '' && !mayHideOthers && listed.length < ignored) {
    // Late entries are sent oldest first, so Loki's limit falls after the ignored ones.
    named = stream.toSorted(([, one], [, other]) => byTime(one, other)).slice(0, ignored)
  } else if (named.length !== listed.length) {
    // Others have the same time. They fared alike only if all that was ignored adds up.
    if (named.length !== ignored) named = []
  }
  const reason = `${listed[0]?.[6] ?? 'entry ignored'} for its stream`
  return { reason, named, mayHideOthers: mayHideOthers || named.length < ignored }
}

const byTime = (one: Entry, other: Entry): number => microsecondsOf(one) - microsecondsOf(other)

/** Whatever stays in doubt is sent again, since Loki keeps only one of equal entries. */
export function readLokiReply(reply: Reply, part: Part): Verdict | undefined {
  const { status, text } = reply
  if (status === INGESTION_BLOCKED) return failed(reply, 'config')
  if (status >= 500 && TOO_LARGE.test(text)) {
    return { is: 'bisect', reason: reply.describe(), blames: 'size' }
  }
  if (status !== 400) return undefined
  if (SETTINGS_FAULT.test(text)) return failed(reply, 'config')
  const streams = streamsOf(part)
  const complaints = IGNORED_TOTAL.test(text)
    ? [ingesterComplaint(text, part, streams)]
    : distributorComplaints(text, streams)
  const refused = new Map<number, string>()
  for (const { reason, named } of complaints) {
    const described = reply.describe(reason)
    for (const [place] of named) refused.set(place, described)
  }
  if (refused.size === 0) return undefined
  const isInDoubt = complaints.some(({ named, mayHideOthers }) => mayHideOthers || !named.length)
  return { is: 'mixed', refused, unreadFrom: isInDoubt ? 0 : undefined }
}
