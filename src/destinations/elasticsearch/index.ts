import * as v from 'valibot'
import { decodeText } from '../../core/bytes.ts'
import { remember } from '../../core/remember.ts'
import { secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { encodeJson } from '../../core/values.ts'
import { Literal } from '../../core/words.ts'
import { METADATA_NAMES } from '../../event/metadata.ts'
import { awsOptions, awsSignature } from '../auth/aws.ts'
import { staticAuth } from '../auth/static.ts'
import { httpType } from '../destination-type.ts'
import { additions, documentOptions, type PartNames } from '../encoding/document.ts'
import type { QueuedRecord } from '../encoding/reader.ts'
import { byFields } from '../encoding/record.ts'
import { datedName, secondsOf } from '../encoding/time.ts'
import { basicAuthOptions, commonOptions, httpOptions, name, poolOptions } from '../options.ts'
import { below } from '../sender/service.ts'
import { Mappings } from './mappings.ts'
import { FILTER_PATH, readBulkReply } from './replies.ts'

const aws = section({
  ...awsOptions,
  service: option(v.picklist(['es', 'aoss']), 'A domain, or a Serverless collection.', 'es'),
})

const options = {
  ...poolOptions("A node's base URL."),
  index: option(
    name,
    "The index or data stream. Directives such as %Y.%m.%d take the event's time in UTC.",
    'breakwater',
  ),
  indexField: option(name, 'A field that names the index, for events that have it.'),
  ingestPipeline: option(name, "The back end's own ingest pipeline."),
  writeIds: option(
    v.boolean(),
    'Whether to give documents ids, so that a retry adds no duplicate. On, except for OpenSearch Serverless.',
  ),
  ...basicAuthOptions,
  apiKey: option(secret, 'An encoded API key.'),
  token: option(secret, 'A bearer token.'),
  aws: option(aws, 'Signs requests for Amazon OpenSearch Service.'),
  ...documentOptions({ keepRaw: false, timeFormat: 'iso' }),
  ...httpOptions({ compress: true, maxRequestBytes: 1_000_000 }),
}

const NAMES = { _time: '@timestamp', _raw: 'message' }
/** Elastic's templates for these data streams map `host` and `source` as objects. */
const ECS_INDEX = /^(?:logs|metrics)-[^-]+-/
const ECS_NAMES = { host: 'host.name', source: 'labels.source' }

const bulkType = <const Type extends string>(type: Type, description: string) =>
  httpType(section({ ...commonOptions(type, description), ...options }), (config, client) => {
    const { index, indexField, ingestPipeline } = config
    const fieldNames: PartNames = {
      ...NAMES,
      ...(ECS_INDEX.test(index) && ECS_NAMES),
      ...config.fieldNames,
    }
    const ownNames = (['_raw', ...METADATA_NAMES] as const).map((part) => fieldNames[part] ?? part)
    const mappings = new Mappings(additions({ ...config, fieldNames }), ownNames)
    const writesIds = config.writeIds ?? config.aws?.service !== 'aoss'
    const headers = { 'content-type': 'application/x-ndjson', ...staticAuth(config, client) }
    const indexAt = at(['index'], () => datedName(index))
    if (/^[-_+]|[A-Z\\/*?"<>|,#:\s]/.test(indexAt(0))) {
      throw new Error(`"${index}" is no index name: it must be in lower case, without \\/*?"<>|,#:`)
    }
    const namedIndexOf = indexField
      ? byFields([indexField], ([text]) => text?.toLowerCase())
      : undefined
    const indexOf = (record: QueuedRecord): string =>
      namedIndexOf?.(record) ?? indexAt(secondsOf(record))
    const actionFor = remember(
      (name) =>
        new Literal(`{"create":{"_index":${encodeJson(name)}${writesIds ? ',"_id":"' : ''}`),
    )
    const actionEnd = new Literal(`${writesIds ? '"' : ''}}}\n`)

    function bulkUrl(base: URL): URL {
      const url = base.pathname.endsWith('/_bulk') ? base : below(base, '_bulk')
      url.searchParams.set('filter_path', FILTER_PATH)
      if (ingestPipeline) url.searchParams.set('pipeline', ingestPipeline)
      return url
    }

    const { aws } = config
    return {
      urls: client.urls(config).map(bulkUrl),
      loadBalanced: config.loadBalanced,
      credentials: aws && at(['aws'], () => awsSignature(aws, client, aws.service)),
      encode(record, out, key, position) {
        const name = indexOf(record)
        out.literal(actionFor(name))
        if (writesIds) {
          out.literal(key)
          out.byte(0x2d)
          out.digits(position)
        }
        out.literal(actionEnd)
        mappings.writerFor(name)(record, out)
      },
      separator: '\n',
      bodyDepth: Infinity,
      groupOf: () => String(mappings.version),
      call: (url, { entries, group }) => ({
        url: url.href,
        headers,
        read: (reply) =>
          readBulkReply(reply, entries.length, (place, error) => {
            const [action] = decodeText(entries[place].text).split('\n', 1)
            return mappings.learn(JSON.parse(action).create._index, error, Number(group))
          }),
      }),
    }
  })

export const elasticsearch = bulkType('elasticsearch', "Elasticsearch's bulk API.")
export const opensearch = bulkType('opensearch', "OpenSearch's bulk API.")
