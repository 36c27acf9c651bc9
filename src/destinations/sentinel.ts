import { Buffer } from 'node:buffer'
import * as v from 'valibot'
import { secret } from '../core/schema/common.ts'
import { described, option, section } from '../core/schema/section.ts'
import { parseJson, textOf } from '../core/values.ts'
import { bearer, clientCredentials } from './auth/oauth.ts'
import { httpType } from './destination-type.ts'
import { documentEncoder, documentOptions, isoTime } from './encoding/document.ts'
import { refuseOver } from './encoding/record.ts'
import { secondsOf } from './encoding/time.ts'
import { commonOptions, httpOptions, name, url } from './options.ts'
import type { Reply } from './sender/client.ts'
import { ACCEPTED, AS_ARRAY, below, JSON_CONTENT, type Verdict } from './sender/service.ts'
import { failed, falseSuccess, isSuccess } from './sender/status.ts'

const CLOUDS = {
  public: { login: 'login.microsoftonline.com', audience: 'monitor.azure.com' },
  government: { login: 'login.microsoftonline.us', audience: 'monitor.azure.us' },
  china: { login: 'login.chinacloudapi.cn', audience: 'monitor.azure.cn' },
}

const MAX_CALL_BYTES = 1_000_000
const MAX_FIELD_BYTES = 64 * 1024
const MAX_AGE_SECONDS = 2 * 86_400
const MAX_LEAD_SECONDS = 86_400
const AUXILIARY_SPAN_SECONDS = 30 * 60

const RETIMED =
  'Azure replaces times over two days old or a day ahead, so they are also sent as hec_time'

const schema = section({
  ...commonOptions('sentinel', "Microsoft Sentinel, by Azure Monitor's Logs Ingestion API."),
  url: described(url, 'The logs ingestion endpoint of the rule or of its collection endpoint.'),
  ruleId: described(name, "The data collection rule's immutable id."),
  stream: described(name, 'The stream that the rule declares, such as Custom-Events_CL.'),
  tenantId: described(name, "The application's tenant."),
  clientId: described(name, "The application's id."),
  clientSecret: described(secret, "The application's secret."),
  cloud: option(v.picklist(['public', 'government', 'china']), 'The Azure cloud.', 'public'),
  tokenUrl: option(url, "The token endpoint, in place of the cloud's."),
  auxiliary: option(v.boolean(), 'For an Auxiliary table: a call spans 30 minutes at most.', false),
  ...documentOptions({ keepRaw: true, timeFormat: 'iso' }),
  ...httpOptions({ compress: true, maxRequestBytes: MAX_CALL_BYTES, lingerSec: 0.25 }),
})

const NAMES = {
  _time: 'TimeGenerated',
  _raw: 'RawData',
  host: 'Computer',
  source: 'Source',
  sourcetype: 'SourceType',
  index: 'Index',
}

/** Azure would cut a longer value without a word. */
function refuseLongValues(row: Buffer): void {
  refuseOver(MAX_CALL_BYTES, row.length + '[]'.length, "The event's size in bytes")
  for (const [name, value] of Object.entries(parseJson(row.toString()) as object)) {
    const size = Buffer.byteLength(textOf(value))
    refuseOver(MAX_FIELD_BYTES, size, `The size in bytes of ${name.slice(0, 80)}`)
  }
}

function readReply(reply: Reply): Verdict | undefined {
  if (isSuccess(reply)) return reply.status === 204 ? ACCEPTED : falseSuccess(reply)
  const code = reply.headers.get('x-ms-error-code') ?? ''
  const isAboutRule = /Stream|Dcr|DataCollectionRule|ApiVersion|Transform/i.test(code)
  return reply.status === 400 && isAboutRule ? failed(reply, 'config') : undefined
}

export const sentinel = httpType(schema, (config, client) => {
  const { login, audience } = CLOUDS[config.cloud]
  const tokenUrl = config.tokenUrl ?? `https://${login}/${config.tenantId}/oauth2/v2.0/token`
  const path = ['dataCollectionRules', config.ruleId, 'streams', config.stream]
  const target = below(client.url(config.url), ...path.map(encodeURIComponent))
  target.searchParams.set('api-version', '2023-01-01')
  const columns = { ...config, fieldNames: { ...NAMES, ...config.fieldNames } }
  const writeRow = documentEncoder(columns)
  const writeWithOwnTime = documentEncoder({ ...columns, defaults: { hec_time: isoTime } })

  const token = clientCredentials(client, client.url(tokenUrl, '/', 'tokenUrl'), {
    id: config.clientId,
    secret: client.secret(config.clientSecret, 'clientSecret'),
    scope: `https://${audience}/.default`,
  })

  return {
    urls: [target],
    credentials: bearer(token),
    encode(record, out) {
      const { clock, log } = client.host
      const age = clock.now() / 1000 - secondsOf(record)
      const start = out.length
      if (age <= MAX_AGE_SECONDS && -age <= MAX_LEAD_SECONDS) writeRow(record, out)
      else {
        log.warn(RETIMED, { subject: config.id })
        writeWithOwnTime(record, out)
      }
      if (out.length - start > MAX_FIELD_BYTES)
        refuseLongValues(out.bytes.subarray(start, out.length))
    },
    groupOf: config.auxiliary
      ? (record) => String(Math.floor(secondsOf(record) / AUXILIARY_SPAN_SECONDS))
      : undefined,
    ...AS_ARRAY,
    bodyDepth: 1,
    call: ({ href }) => ({ url: href, headers: JSON_CONTENT, read: readReply }),
  }
})
