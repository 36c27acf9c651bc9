import { countryDatabase } from '../tests/functions/mmdb.ts'

const address = (serial: number) => `${130 + (serial % 90)}.${serial % 251}.7.${serial % 200}`
const user = (serial: number) => (serial % 50 === 0 ? 'zoë' : `user${serial}`)

const record = (serial: number) => ({
  time: `2024-05-01T12:00:${10 + (serial % 50)}.123Z`,
  level: serial % 5 ? 'info' : 'debug',
  src_ip: address(serial),
  user: user(serial),
  method: 'GET',
  path: `/shop/items/${serial * 7919}`,
  status: '200',
  bytes: String(serial * 13),
  card: `4111${String(serial * 104729).padStart(12, '5')}`,
  message: `Served the request from the cache in ${serial} ms`,
})
const nested = (serial: number) => ({
  ...record(serial),
  pod: { name: `shop-${serial % 9}`, labels: { app: 'shop', tier: 'web' } },
  items: [1, 2, 3].map((id) => ({ id, price: id * 2.5 })),
})
export const COLUMNS = Object.keys(record(0))
const pairs = (serial: number) =>
  Object.entries(record(serial))
    .map(([name, value]) => `${name}=${value.includes(' ') ? `"${value}"` : value}`)
    .join(' ')
const row = (delimiter: string) => (serial: number) =>
  Object.values(record(serial))
    .map((value) => (value.includes(' ') ? `"${value}"` : value))
    .join(delimiter)

/** Text becomes `_raw`; `object` is a HEC object event; `fields` is `kvp` once it is parsed. */
export const INPUTS = {
  access: (serial: number) =>
    `${address(serial)} - ${user(serial)} [01/May/2024:12:00:${10 + (serial % 50)} +0000] "GET /shop/items/${serial * 7919}?ref=home HTTP/1.1" 200 ${serial * 13} "https://shop.example/" "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/125.0"`,
  json: (serial: number) => JSON.stringify(nested(serial)),
  object: (serial: number) => JSON.stringify(nested(serial)),
  kvp: pairs,
  csv: row(','),
  spaced: row(' '),
  lines: (serial: number) => [0, 1, 2].map((more) => pairs(serial + more)).join('\n'),
  xml: (serial: number) =>
    `<Order id="${serial}"><User>${user(serial)}</User>${'<Item sku="A-1"><Price>2.50</Price></Item>'.repeat(3)}</Order>`,
  fields: (serial: number) => ({
    _raw: pairs(serial),
    _time: 1714564800 + serial,
    ...record(serial),
  }),
  timed: (serial: number) => ({
    _raw: `${record(serial).time} ${pairs(serial)}`,
    timestartpos: '0',
    timeendpos: '24',
  }),
  metric: (serial: number) => ({
    _time: 1714564800,
    cpu: serial % 100,
    pod: `shop-${serial % 9}`,
    __criblMetrics: [{ values: ['cpu'], types: ['gauge'], dims: ['pod'] }],
  }),
  nested: (serial: number) => ({
    _time: 1714564800,
    'net.peer': address(serial),
    ...nested(serial),
  }),
}

const table = (header: string, rowOf: (serial: number) => string, length = 10_000) =>
  Buffer.from([header, ...Array.from({ length }, (_, serial) => rowOf(serial)), ''].join('\n'))

/** Only the last of a hundred patterns matches. */
const sectionOf = (serial: number) => (serial === 99 ? 'shop' : `shop${serial}`)

export const FILES: Record<string, Uint8Array> = {
  'users.csv': table('user,team,site', (serial) => `user${serial},team${serial % 40},ams`),
  'regexes.csv': table(
    'path,team',
    (serial) => `^/${sectionOf(serial)}/\\w+/\\d+$,team${serial}`,
    100,
  ),
  'wildcards.csv': table('path,team', (serial) => `/${sectionOf(serial)}/*/*,team${serial}`, 100),
  'nets.csv': table(
    'net,site',
    (serial) => `${130 + (serial % 90)}.${serial % 251}.0.0/16,s${serial}`,
  ),
  'geo.mmdb': countryDatabase('NL'),
}

export interface Case {
  input: keyof typeof INPUTS
  conf: object
}

const ACCESS_REGEX = String.raw`/^(?<ip>\S+) \S+ (?<user>\S+) \[(?<time>[^\]]+)\] "(?<method>\S+) (?<path>\S+) [^"]*" (?<status>\d+) (?<bytes>\d+) "(?<referer>[^"]*)" "(?<agent>[^"]*)"/`
const ADDED = [
  { name: 'site', value: "'ams'" },
  { name: 'failed', value: 'status >= 500' },
  { name: 'who', value: '`${user}@${src_ip}`' },
]
const CARD = [{ matchRegex: String.raw`/\b\d{12}(\d{4})\b/g`, replaceExpr: '`XXXXXXXXXXXX${g1}`' }]
const NOT_BUILT_IN = ['!_*', '*']

const on = (input: Case['input'], conf: object = {}): Case => ({ input, conf })

/** Each name starts with the function's id. */
export const CASES: Record<string, Case> = {
  comment: on('access'),
  drop: on('access'),
  pattern: on('access'),
  'pattern of key=value': on('kvp'),
  'pattern of JSON': on('object'),
  redact: on('access'),
  dead_letter: on('access'),
  chain: on('access', { processor: 'empty' }),
  'eval add three': on('fields', { add: ADDED }),
  'eval edit JSON': on('object', { add: [{ name: 'level', value: "'warn'" }], remove: ['card'] }),
  'eval remove *': on('fields', { remove: ['*'], keep: ['_*', 'user'] }),
  'serde json': on('json', { type: 'json' }),
  'serde json reserialize': on('json', { type: 'json', mode: 'reserialize', remove: ['card'] }),
  'serde kvp': on('kvp', { type: 'kvp' }),
  'serde csv': on('csv', { type: 'csv', fields: COLUMNS }),
  'serde delim': on('csv', { type: 'delim', fields: COLUMNS }),
  'serde elff': on('spaced', { type: 'elff', fields: COLUMNS }),
  'serde clf': on('access', { type: 'clf' }),
  'serde regex': on('access', { type: 'regex', regex: ACCESS_REGEX }),
  'serde grok': on('access', { type: 'grok', pattern: '%{COMMONAPACHELOG}' }),
  'serde xml': on('xml', { type: 'xml' }),
  'serialize json': on('fields', { type: 'json', fields: NOT_BUILT_IN }),
  'serialize json of an object': on('object', { type: 'json', fields: ['!card', ...NOT_BUILT_IN] }),
  'serialize kvp': on('fields', { type: 'kvp', fields: NOT_BUILT_IN }),
  'serialize csv': on('fields', { type: 'csv', fields: COLUMNS }),
  'serialize delim': on('fields', { type: 'delim', fields: COLUMNS }),
  'serialize elff': on('fields', { type: 'elff', fields: COLUMNS }),
  'serialize clf': on('fields', { type: 'clf', fields: COLUMNS }),
  'mask no match': on('access', { rules: CARD }),
  'mask text': on('kvp', { rules: CARD }),
  'mask text and copies': on('fields', { rules: CARD }),
  'mask JSON': on('object', { rules: CARD }),
  'mask a key of JSON': on('object', { rules: CARD, fields: ['card'] }),
  'regex_extract nine groups': on('access', { regex: ACCESS_REGEX }),
  'regex_extract pairs': on('kvp', { regex: String.raw`/(?<_NAME_0>\w+)=(?<_VALUE_0>\S+)/` }),
  regex_filter: on('access', { regex: '/healthz|favicon/' }),
  grok: on('access', { pattern: '%{COMBINEDAPACHELOG}' }),
  'lookup exact': on('fields', { file: 'users.csv', inFields: [{ eventField: 'user' }] }),
  'lookup cidr': on('fields', {
    file: 'nets.csv',
    matchMode: 'cidr',
    inFields: [{ eventField: 'src_ip', lookupField: 'net' }],
  }),
  'lookup ignoring case': on('fields', {
    file: 'users.csv',
    ignoreCase: true,
    inFields: [{ eventField: 'user' }],
  }),
  'lookup 100 regexes': on('fields', {
    file: 'regexes.csv',
    matchMode: 'regex',
    inFields: [{ eventField: 'path' }],
  }),
  'lookup 100 wildcards': on('fields', {
    file: 'wildcards.csv',
    matchMode: 'wildcard',
    inFields: [{ eventField: 'path' }],
  }),
  'geoip one-network file': on('fields', { file: 'geo.mmdb', inField: 'src_ip' }),
  code: on('fields', { code: "__e.parts = __e.path.split('/').filter((part) => part)" }),
  rename: on('fields', { rename: [{ currentName: 'status', newName: 'http_status' }] }),
  'rename by expression': on('fields', {
    renameExpr: "name.startsWith('src_') ? name.slice(4) : name",
  }),
  trim_timestamp: on('timed'),
  auto_timestamp: on('access'),
  sampling: on('access', { rules: [{ rate: 10 }] }),
  numerify: on('fields'),
  flatten: on('nested'),
  foldkeys: on('nested'),
  clone: on('fields', { clones: [{ copy: 'true' }] }),
  'unroll to three': on('nested', { srcExpr: 'items', dstField: 'items' }),
  'json_unroll to three': on('json', { path: 'items' }),
  'xml_unroll to three': on('xml', { unroll: 'Item$', inherit: 'User$' }),
  'event_breaker to three': on('lines', { existingOrNew: 'new' }),
  aggregation: on('fields', { aggregations: ['count()', 'sum(bytes)'], groupbys: ['level'] }),
  suppress: on('fields', { keyExpr: 'user' }),
  dynamic_sampling: on('fields', { keyExpr: 'level' }),
  rollup_metrics: on('metric'),
  splunk_alias: on('fields', { aliases: [{ field: 'src_ip', as: 'src' }] }),
  splunk_delims: on('csv', { delimiters: ',', fields: COLUMNS }),
  splunk_eval: on('fields', { fields: [{ name: 'ok', value: 'if(status < 400, "yes", "no")' }] }),
  splunk_extract: on('access', { regex: ACCESS_REGEX.slice(1, -1) }),
  splunk_ingest_eval: on('access', { assignments: 'size=len(_raw)' }),
  splunk_kv: on('kvp'),
  splunk_lookup: on('fields', { file: 'users.csv', inputs: [{ column: 'user' }] }),
  splunk_multikv: on('lines'),
  splunk_rewrite: on('access', {
    regex: '"(GET|POST) ',
    format: 'sourcetype::web:$1',
    destKey: 'MetaData:Sourcetype',
  }),
  splunk_sed: on('kvp', { script: String.raw`s/card=\d{12}/card=X/g` }),
  publish_metrics: on('fields', { fields: [{ inFieldName: 'bytes' }], dimensions: ['user'] }),
  cef: on('fields', {
    header: [{ name: 'name', value: 'message' }],
    extension: [{ name: 'src', value: 'src_ip' }],
  }),
}
