import * as v from 'valibot'
import { decodeText } from '../core/bytes.ts'
import { positiveInteger, secret } from '../core/schema/common.ts'
import { described, option, section } from '../core/schema/section.ts'
import { isNested } from '../core/values.ts'
import { METADATA_NAMES } from '../event/metadata.ts'
import { staticAuth } from './auth/static.ts'
import { httpType } from './destination-type.ts'
import { areRaw, envelopeWith, flatFields, hecRawLine } from './encoding/hec.ts'
import { raw, refuseOver } from './encoding/record.ts'
import type { RecordShape } from './encoding/shape.ts'
import { type Piece, planned, template, type Write } from './encoding/template.ts'
import { commonOptions, httpOptions, url } from './options.ts'
import type { Reply } from './sender/client.ts'
import { ACCEPTED, type Verdict } from './sender/service.ts'
import { falseSuccess, isSuccess } from './sender/status.ts'
import { isHecSuccess } from './splunk-hec/replies.ts'

const MAX_EVENT_BYTES = 1_000_000
const ALL_BUT_INDEX = METADATA_NAMES.filter((name) => name !== 'index')

const schema = section({
  ...commonOptions('crowdstrike', 'CrowdStrike Next-Gen SIEM, or LogScale.'),
  url: described(url, "The connector's or repository's HEC URL. One that ends in /raw gets lines."),
  token: described(secret, 'The ingest token.'),
  sendIndex: option(v.boolean(), 'Whether to send `index`, which must name a repository.', false),
  maxFields: option(
    positiveInteger,
    "LogScale's MAX_EVENT_FIELD_COUNT. Older releases have 1000.",
    8000,
  ),
  ...httpOptions({ compress: true, maxRequestBytes: 1_000_000 }),
})

function leavesIn(value: unknown): number {
  if (!isNested(value)) return 1
  return Object.values(value).reduce((sum: number, member) => sum + leavesIn(member), 0)
}

/**
 * LogScale would cut such an event without a word. Too many fields in the text alone cost nothing,
 * as the text stays whole; but `fields` are stored nowhere else.
 */
function limitsFor(shape: RecordShape, fields: Piece | undefined, maxFields: number): Write {
  const writeStored = template(raw(shape), fields ?? '')
  return (record, out) => {
    const start = out.length
    // Each field takes two bytes at least. Dotted names can make them larger than their record.
    if (
      fields === shape.fields &&
      record.end - record.start < Math.min(maxFields * 2, MAX_EVENT_BYTES)
    )
      return
    writeStored(record, out)
    const size = out.length - start
    out.length = start
    refuseOver(MAX_EVENT_BYTES, size, "The event's size in bytes")
    if (!fields || size < maxFields * 2) return
    const { event, fields: given } = JSON.parse(decodeText(record.jsonOf(shape.envelope)))
    refuseOver(maxFields, leavesIn([event, given]), "The event's number of fields")
  }
}

function readReply(reply: Reply): Verdict | undefined {
  if (isSuccess(reply)) return isHecSuccess(reply) ? ACCEPTED : falseSuccess(reply)
  // It took the events that it could process, and doesn't say which those were.
  return reply.status === 422 ? { is: 'refused', reason: reply.describe() } : undefined
}

export const crowdstrike = httpType(schema, (config, client) => {
  const urls = [client.url(config.url, '/services/collector')]
  const isRaw = areRaw(urls)
  const headers = {
    'content-type': isRaw ? 'text/plain; charset=utf-8' : 'application/json',
    ...staticAuth(config, client),
  }
  const metadata = config.sendIndex ? METADATA_NAMES : ALL_BUT_INDEX

  return {
    urls,
    encode: planned((shape) => {
      // Nested fields and lists would be dropped.
      const fields = isRaw
        ? undefined
        : shape.fields && flatFields(shape.fields, { keepLists: false })
      const limits = limitsFor(shape, fields, config.maxFields)
      return [limits, isRaw ? hecRawLine : envelopeWith(shape, fields, { metadata })]
    }),
    separator: '\n',
    call: ({ href }) => ({ url: href, headers, read: readReply }),
  }
})
