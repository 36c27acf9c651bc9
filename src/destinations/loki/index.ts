import { Buffer } from 'node:buffer'
import * as v from 'valibot'
import { positiveInteger, secret } from '../../core/schema/common.ts'
import { option, section } from '../../core/schema/section.ts'
import { encodeJson } from '../../core/values.ts'
import { METADATA_NAMES } from '../../event/metadata.ts'
import { staticAuth } from '../auth/static.ts'
import { httpType } from '../destination-type.ts'
import type { QueuedRecord } from '../encoding/reader.ts'
import { byFields, quoted, quotedRaw, raw, refuseOver } from '../encoding/record.ts'
import { depthFor, NULL, type RecordShape } from '../encoding/shape.ts'
import { type Piece, planned, separated, template, type Write } from '../encoding/template.ts'
import { refuseUntimely, secondsOf, writeNanoseconds } from '../encoding/time.ts'
import { basicAuthOptions, commonOptions, httpOptions, name, poolOptions } from '../options.ts'
import { type Chunk, type Entry, joined } from '../sender/parts.ts'
import { JSON_CONTENT, underHeadings } from '../sender/service.ts'
import { Repeats } from './repeats.ts'
import { microsecondsOf, readLokiReply } from './replies.ts'

const MAX_LABELS = 15
const MAX_LABEL_BYTES = 2048
const MAX_METADATA_ENTRIES = 128
const MAX_METADATA_BYTES = 64 * 1024
const MAX_LEAD_SECONDS = 600
/** Loki ignores an entry that is an hour behind its stream's newest, which may lie ahead. */
const LATE_SECONDS = 45 * 60
const LABEL_NAME = /^[a-zA-Z]\w*$/

const schema = section({
  ...commonOptions('loki', 'Grafana Loki.'),
  ...poolOptions('The base URL, or that of the push endpoint.'),
  tenant: option(secret, 'The tenant, sent as X-Scope-OrgID.'),
  labels: option(v.record(v.string(), name), 'Labels of every stream.', { job: 'breakwater' }),
  labelFields: option(v.array(name), 'Fields that become labels.', ['index', 'sourcetype']),
  structuredMetadata: option(v.boolean(), 'Whether to send the other fields. Needs Loki 3.', true),
  maxLineBytes: option(positiveInteger, "Loki's max_line_size.", 256 * 1024),
  maxAgeHours: option(
    v.pipe(v.number(), v.minValue(0)),
    "Loki's reject_old_samples_max_age; 0 if it takes any age.",
    168,
  ),
  ...basicAuthOptions,
  token: option(secret, 'A bearer token.'),
  // One batch at a time keeps the order of each stream.
  ...httpOptions({ compress: true, maxRequestBytes: 1_000_000, concurrency: 1 }),
})

const labelName = (name: string): string =>
  LABEL_NAME.test(name) ? name : name.replace(/\W/g, '_').replace(/^(?=\d|__|_?$)/, 'x')

/** Oldest first. Loki keeps one of several equal entries, so each repeat is a nanosecond later. */
function valuesOf(entries: Entry[], repeatsBefore: (entry: Entry) => number): Chunk[] {
  const timed = entries.map((entry) => ({ entry, time: microsecondsOf(entry) }))
  const ordered = timed.sort((one, other) => one.time - other.time).map(({ entry }) => entry)
  const chunks: Chunk[][] = []
  let written = 0
  for (const [place, entry] of ordered.entries()) {
    const earlier = repeatsBefore(entry)
    if (earlier === 0) continue
    const moved = entry.text.replace(/\d+/, (time) => `${BigInt(time) + BigInt(earlier)}`)
    const isLast = place === ordered.length - 1
    chunks.push(joined(ordered.slice(written, place)), [isLast ? moved.slice(0, -1) : moved])
    written = place + 1
  }
  return [...chunks.flat(), ...joined(ordered.slice(written), 1)]
}

/** Refuses an event for which the piece is too large. */
function limited(piece: Piece, limit: number, what: string): Write {
  const write = template(piece)
  return (record, out) => {
    const start = out.length
    write(record, out)
    refuseOver(limit, out.length - start, what)
  }
}

export const loki = httpType(schema, (config, client) => {
  const { labelFields, maxLineBytes } = config
  const fixedLabels = Object.entries(config.labels).map(([key, value]) => [labelName(key), value])
  if (fixedLabels.length === 0)
    throw new Error('"labels" needs an entry: Loki refuses a bare stream')
  if (fixedLabels.length + labelFields.length > MAX_LABELS) {
    throw new Error(`Loki takes ${MAX_LABELS} labels at most`)
  }
  const headers: Record<string, string> = { ...JSON_CONTENT, ...staticAuth(config, client) }
  if (config.tenant) headers['x-scope-orgid'] = client.headerSecret(config.tenant, 'tenant')

  /** Every value is text: a string as it is, and any other as its JSON. */
  function structuredMetadataOf(shape: RecordShape): Piece {
    const builtIn = METADATA_NAMES.flatMap((name) => shape.find(name) ?? [])
    const members = [...builtIn, ...(shape.fields?.members ?? [])].filter(
      ({ name, kind }) => kind !== NULL && !labelFields.includes(name),
    )
    if (members.length === 0) return []
    refuseOver(MAX_METADATA_ENTRIES, members.length, "The event's number of fields")
    const keys = new Set<string>()
    const pairs = members.map((member) => {
      let key = labelName(member.name)
      while (keys.has(key)) key += '_'
      keys.add(key)
      return [`"${key}":`, quoted(member)]
    })
    return [',{', limited(separated(pairs), MAX_METADATA_BYTES, "The fields' size in bytes"), '}']
  }

  const writeEntry = planned((shape) => {
    const metadata = config.structuredMetadata ? structuredMetadataOf(shape) : []
    return ['[', writeNanoseconds, ',', quotedRaw(shape), metadata, ']']
  })
  const writeLine = limited(planned(raw), maxLineBytes, "The line's size in bytes")

  const headingOf = byFields(labelFields, (texts) => {
    const labels = Object.fromEntries(fixedLabels)
    for (const [place, field] of labelFields.entries()) {
      const text = texts[place]
      if (text === undefined) continue
      refuseOver(MAX_LABEL_BYTES, Buffer.byteLength(text), `The size in bytes of ${field}`)
      labels[labelName(field)] = text
    }
    return encodeJson(labels)
  })
  const isLate = (record: QueuedRecord) =>
    client.host.clock.now() / 1000 - secondsOf(record) > LATE_SECONDS
  const repeats = new Repeats()

  return {
    urls: client.urls(config, '/loki/api/v1/push'),
    loadBalanced: config.loadBalanced,
    needsOrder: true,
    encode(record, out) {
      const seconds = secondsOf(record)
      refuseUntimely(seconds, client.host.clock.now(), config.maxAgeHours * 3600, MAX_LEAD_SECONDS)
      if (record.end - record.start > maxLineBytes) {
        // Only to measure it.
        const start = out.length
        writeLine(record, out)
        out.length = start
      }
      writeEntry(record, out)
    },
    separator: ',',
    bodyDepth: depthFor(...labelFields),
    headingOf,
    // Of a request's streams, Loki reports the late entries of only the last one.
    groupOf: (record) => (isLate(record) ? headingOf(record) : ''),
    frame: (entries, _group, batchKey) => [
      '{"streams":[',
      ...underHeadings(entries, (labels, members) => [
        `{"stream":${labels},"values":[`,
        ...valuesOf(members, repeats.counterFor(batchKey)),
        ']}',
      ]),
      ']}',
    ],
    call: ({ href }, part) => ({ url: href, headers, read: (reply) => readLokiReply(reply, part) }),
  }
})
