import * as v from 'valibot'
import { described, option, section } from '../core/schema/section.ts'
import { staticAuth } from './auth/static.ts'
import { httpType } from './destination-type.ts'
import { documentEncoder, documentOptions } from './encoding/document.ts'
import { basicAuthOptions, commonOptions, httpOptions, name, poolOptions } from './options.ts'
import type { Reply } from './sender/client.ts'
import { keyOf } from './sender/parts.ts'
import { ACCEPTED, type Verdict } from './sender/service.ts'
import { failed, falseSuccess, faultOf, isSuccess } from './sender/status.ts'

const schema = section({
  ...commonOptions('clickhouse', 'ClickHouse, by its HTTP interface.'),
  ...poolOptions("The server's URL, usually on port 8123 or 8443."),
  database: option(name, "The database. The default is the user's."),
  table: described(name, 'The table.'),
  settings: option(
    v.record(v.string(), v.union([v.string(), v.number()])),
    'Further settings for each insert.',
    {},
  ),
  ...basicAuthOptions,
  ...documentOptions({ keepRaw: true, timeFormat: 'iso' }),
  ...httpOptions({ compress: true, maxRequestBytes: 8_000_000, lingerSec: 1, concurrency: 4 }),
})

const SETTINGS = {
  date_time_input_format: 'best_effort',
  input_format_skip_unknown_fields: 1,
  // Else an error can follow the header of a 200.
  wait_end_of_query: 1,
}

/** A value that can't be parsed, converted or stored. */
const BAD_DATA_CODES = new Set([
  6, 25, 26, 27, 32, 38, 41, 53, 69, 70, 72, 117, 120, 128, 130, 131, 190, 321, 349, 376, 407, 441,
  467, 469, 675, 676, 691,
])
/** An unknown table, database or user, a wrong password, or no right to write. */
const CONFIG_CODES = new Set([60, 62, 81, 115, 164, 192, 193, 194, 195, 291, 497, 516])
/** A quota, too much load, a replica that can't write, or an insert whose fate is unknown. */
const BUSY_CODES = new Set([201, 202, 209, 210, 225, 242, 243, 252, 285, 286, 319, 439, 999])
const DEDUPLICATION = 'insert_deduplication_token'

const quoted = (identifier: string): string => `\`${identifier.replace(/[\\`]/g, '\\$&')}\``

function readReply(reply: Reply): Verdict | undefined {
  const stated = reply.headers.get('x-clickhouse-exception-code')
  const code = Number(stated ?? /^\s*Code: (\d+)/.exec(reply.text)?.[1])
  if (!code) {
    if (!isSuccess(reply)) return undefined
    return reply.text.trim() === '' ? ACCEPTED : falseSuccess(reply)
  }
  if (
    BAD_DATA_CODES.has(code) ||
    /Too many partitions for single|Unknown element/.test(reply.text)
  ) {
    return { is: 'bisect', reason: reply.describe(), blames: 'data' }
  }
  const isConfig = CONFIG_CODES.has(code) || (reply.status >= 400 && reply.status <= 404)
  if (isConfig) return failed(reply, 'config')
  return BUSY_CODES.has(code) ? failed(reply, 'busy') : { is: 'failed', problem: faultOf(reply) }
}

export const clickhouse = httpType(schema, (config, client) => {
  const table = [config.database ?? [], config.table].flat().map(quoted).join('.')
  const settings: Record<string, string | number> = { ...SETTINGS, ...config.settings }
  if (Number(settings.async_insert)) settings.wait_for_async_insert = 1
  const headers = { 'content-type': 'application/x-ndjson', ...staticAuth(config, client) }
  const urls = client.urls(config)
  for (const { searchParams } of urls) {
    searchParams.set('query', `INSERT INTO ${table} FORMAT JSONEachRow`)
    for (const [key, value] of Object.entries(settings)) searchParams.set(key, String(value))
  }
  // Servers before 22.2 refuse the setting, and deduplicate by content alone.
  const tooOld = new Set<URL>()

  return {
    urls,
    loadBalanced: config.loadBalanced,
    encode: documentEncoder(config),
    separator: '\n',
    bodyDepth: 1,
    call(url, part) {
      const hasToken = !tooOld.has(url)
      const token = hasToken ? `&${DEDUPLICATION}=${keyOf(part)}` : ''
      return {
        url: url.href.replaceAll('+', '%20') + token,
        headers,
        read(reply) {
          const isUnknown = /^Code: 115\b/.test(reply.text) && reply.text.includes(DEDUPLICATION)
          if (!hasToken || !isUnknown) return readReply(reply)
          tooOld.add(url)
          return { is: 'mixed', refused: new Map(), unreadFrom: 0 }
        },
      }
    },
  }
})
