import * as v from 'valibot'
import { positiveInteger } from '../../core/schema/common.ts'
import { option, section } from '../../core/schema/section.ts'
import { archiveEncoder } from '../archive/hints.ts'
import { DAILY_PARTITION, foldersBy, layoutOptions, NAME_START } from '../archive/layout.ts'
import { COMPRESSIONS } from '../archive/packing.ts'
import { httpType } from '../destination-type.ts'
import { formatOptions } from '../encoding/formats.ts'
import { verbatim } from '../encoding/record.ts'
import { depthFor } from '../encoding/shape.ts'
import { planned } from '../encoding/template.ts'
import { datedName, secondsOf } from '../encoding/time.ts'
import { commonOptions, httpOptions, name, seconds } from '../options.ts'
import type { Reply } from '../sender/client.ts'
import { keyOf } from '../sender/parts.ts'
import { ACCEPTED, type Credentials, type Service, type Verdict } from '../sender/service.ts'
import { failed, falseSuccess, isSuccess } from '../sender/status.ts'
import { Bucket, bucketOptions, errorCodeOf, storageProblem } from './bucket.ts'

const ROLL_BYTES = 16_000_000

const schema = section({
  ...commonOptions('s3', 'Amazon S3, or any storage with its API.'),
  ...bucketOptions,
  serverSideEncryption: option(
    v.picklist(['AES256', 'aws:kms', 'aws:kms:dsse']),
    "How the storage encrypts each object. The default is the bucket's own way.",
  ),
  kmsKeyId: option(name, "The KMS key's id or ARN. It implies aws:kms."),
  prefix: option(v.string(), 'The folder of all objects.', ''),
  ...layoutOptions(DAILY_PARTITION),
  ...formatOptions,
  format: option(
    v.picklist(['json', 'raw', 'hec', 'parquet']),
    'Each event as one JSON object, as its text alone, as a HEC envelope, or as a row of Parquet.',
    'json',
  ),
  ...httpOptions({ compress: true, maxRequestBytes: ROLL_BYTES, concurrency: 4 }),
  compress: option(
    v.union([v.boolean(), v.picklist(['gzip', 'zstd', 'none'])]),
    'How objects are compressed; `true` is gzip.',
    true,
  ),
  maxRequestBytes: option(
    positiveInteger,
    'Objects are written at this size, measured before compression.',
    ROLL_BYTES,
  ),
  lingerSec: option(seconds, 'Objects are written once an event has waited this long.', 300),
})

/** Storage never judges an object's content, so nothing but its size leads to dead letters. */
function readReply(reply: Reply): Verdict | undefined {
  if (isSuccess(reply))
    return reply.headers.has('etag') && !reply.text ? ACCEPTED : falseSuccess(reply)
  const code = errorCodeOf(reply)
  if (!code) return [400, 409].includes(reply.status) ? failed(reply, 'config') : undefined
  const problem = storageProblem(reply)
  if (code !== 'EntityTooLarge') return { is: 'failed', problem }
  return { is: 'bisect', reason: problem.message, blames: 'size' }
}

/** What an object holds, and what its name and type say of that. */
function contentOf(config: v.InferOutput<typeof schema>) {
  const { format, compress } = config
  const compression =
    compress === true ? 'gzip' : compress && compress !== 'none' ? compress : undefined
  if (format === 'parquet') {
    const pack: Service['pack'] = async (records) =>
      (await import('../archive/parquet.ts')).toParquet(records, compression)
    const encode = planned((shape) => verbatim(shape.envelope))
    return { encode, pack, extension: '.parquet', type: 'application/vnd.apache.parquet' }
  }
  const encode = archiveEncoder({ ...config, format })
  const [extension, type] =
    format === 'raw' ? ['.log', 'text/plain; charset=utf-8'] : ['.ndjson', 'application/x-ndjson']
  if (!compression) return { encode, pack: (lines: Uint8Array) => lines, extension, type }
  const { pack, extension: ending } = COMPRESSIONS[compression]
  return { encode, pack, extension: extension + ending, type: `application/${compression}` }
}

/** Object Lock demands a checksum, and this is the one that every storage knows. */
const withChecksum = (signature: Credentials): Credentials => ({
  async headersFor(request, plain) {
    const { createHash } = await import('node:crypto')
    request.headers['content-md5'] = createHash('md5').update(request.body).digest('base64')
    return signature.headersFor(request, plain)
  },
})

export const s3 = httpType(schema, (config, client) => {
  const bucket = new Bucket(config, client)
  const { encode, pack, extension, type } = contentOf(config)
  const [foldersOf, nameAt] = [foldersBy(config), datedName(NAME_START)]
  const { kmsKeyId, serverSideEncryption = kmsKeyId && 'aws:kms' } = config
  if (kmsKeyId && serverSideEncryption === 'AES256') throw new Error('AES256 takes no "kmsKeyId"')
  const headers = {
    'content-type': type,
    ...(serverSideEncryption && { 'x-amz-server-side-encryption': serverSideEncryption }),
    ...(kmsKeyId && { 'x-amz-server-side-encryption-aws-kms-key-id': kmsKeyId }),
  }

  return {
    urls: [bucket.url],
    credentials: withChecksum(bucket.credentials),
    encode,
    pack,
    separator: '\n',
    bodyDepth: Math.max(1, depthFor(...config.partitionFields)),
    groupOf: (record) => `${foldersOf(record)}/${nameAt(secondsOf(record))}`,
    // Each try has the same key, so a repeat replaces the object with its like.
    call(_url, part) {
      const segments = `${config.prefix}/${part.group}${keyOf(part)}${extension}`.split('/')
      const url = bucket.urlOf(segments.filter(Boolean).join('/'))
      return { url, method: 'PUT', headers, read: readReply }
    },
  }
})
