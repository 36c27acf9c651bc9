// Add-ons name transforms that Splunk ships. These give the same fields under the same names.
import { either, listOf, maybe, ranging } from '../../../formats/grok/library/notation.ts'

/** With no name, the field is the one that `[[transform:field]]` gives. */
const field = (name: string, ...parts: string[]) => `(?<${name}>${parts.join('')})`

/** A character that is no space, and none of these. */
const visibleBut = (characters: string) => `[^\\s${characters}]`

const quoted = (...parts: string[]) => `"${parts.join('')}"`
const UNTIL_QUOTE = '[^"]*'

const VALUES = {
  all: '.*',
  all_lazy: '.*?',
  nspaces: '\\S+',
  reqstr: `${visibleBut('"')}+`,
  digits: '\\d+',
  alphas: '[[:alpha:]]+',
  alnums: '[[:alnum:]]+',
  int: either('0x[[:xdigit:]]+', '\\d+'),
  float: either('\\d*\\.\\d+', '[[int]]'),
  octet: ranging(0, 255),
  ipv4: field('ip', listOf('[[octet]]', '\\.', '{3}')) + maybe(':[[int:port]]'),
  ip: `(?<!\\d)(${listOf('\\d{1,3}', '\\.', '{3}')})(?!\\d)`,
  qstring: quoted(field('', UNTIL_QUOTE)),
  sbstring: `\\[${field('', '[^\\]]*')}\\]`,
}

// The parts of a URL, after RFC 3986. In a log, a quote ends one.
const SCHEME = '\\w+://'
const HOST_AND_PORT = field('domain', '[-.:[:alnum:]]++')
const AFTER_HOST = `/${visibleBut('"')}*`
const QUERY = maybe('\\?', field('uri_query', VALUES.reqstr))
const FILE_NAME = `${visibleBut('/?;=')}*`

const URLS = {
  bc_domain: field('domain', SCHEME, `${visibleBut('/"')}+`),
  simple_url: field('url', SCHEME, HOST_AND_PORT, maybe(AFTER_HOST)),
  url: field(
    'url',
    field('proto', VALUES.alphas),
    '://',
    HOST_AND_PORT,
    maybe(field('uri', AFTER_HOST)),
  ),
  simple_uri: field('uri', field('uri_path', `${visibleBut('?"')}++`), QUERY),
  uri: field(
    'uri',
    maybe(SCHEME, field('uri_domain', `${visibleBut('/')}++`)),
    field('uri_path', field('uri_root', listOf('/', FILE_NAME)), field('uri_file', FILE_NAME, '+')),
    QUERY,
  ),
}

const word = (name: string) => field(name, VALUES.nspaces)
const next = (...parts: string[]) => maybe('\\s+', ...parts)

/** A request's target, of whose path `root` is the first folder and `file` what follows the last. */
const TARGET = field(
  'uri',
  '[[bc_domain:uri_]]?+',
  field(
    'uri_path',
    maybe('/+', field('root', `${visibleBut('/?"')}+`), '/'),
    maybe(`${visibleBut('?"')}*/`),
    maybe(field('file', `${visibleBut('/?')}+`)),
  ),
  maybe('\\?', field('uri_query', '\\S*')),
)

/** Apache's `%h %l %u %t "%r" %>s %b`, which the referrer, the agent and the cookies may follow. */
const ACCESS_LOG = {
  'access-request': quoted(
    '\\s*',
    maybe(field('method', VALUES.reqstr, '+')),
    // Of the words after the target, the last is the version.
    maybe('\\s++', TARGET, maybe(maybe('\\s[^"]*?'), '\\s', field('version', VALUES.reqstr))),
    '\\s*',
  ),
  'access-extractions': [
    '^',
    [
      ...['clientip', 'ident', 'user'].map(word),
      '[[sbstring:req_time]]',
      '[[access-request]]',
      ...['status', 'bytes'].map(word),
    ].join('\\s+'),
    next(
      quoted(field('referer', '[[bc_domain:referer_]]?+', UNTIL_QUOTE)),
      next('[[qstring:useragent]]', next('[[qstring:cookie]]')),
    ),
    field('other', VALUES.all),
  ].join(''),
}

// RFC 3164's header is a time, a host and a tag. Some relays add a year or a facility to the time.
const TIME = `^${['[[:upper:]][[:lower:]]+\\s*', '\\d+', listOf('\\d+', ':', '{2}'), ''].join('\\s')}`
const ADDED_TO_TIME = either('\\d+', `${either('local.?', 'daemon', 'user')}\\.\\w+`)
const HOST = `\\[?((?=\\w)[-.\\w]{3,})\\]?`
const TAG = field('process', `${visibleBut('\\[')}+`) + maybe('\\[', field('pid', '\\d+'), '\\]')

const extraction = ([name, regex]: [string, string]) => `[${name}]\nREGEX = ${regex}`

const rewrite = (name: string, regex: string, key: string, format: string) =>
  `${extraction([name, regex])}\nDEST_KEY = ${key}\nFORMAT = ${format}`

const stripper = (parts: string, afterTime: string) =>
  rewrite(`syslog-header-stripper-${parts}`, `${TIME}${afterTime}(.*)$`, '_raw', '$1')

const pairs = (name: string, regex: string, sourceKey = '_raw') =>
  `${extraction([name, regex])}\nFORMAT = $1::$2\nMV_ADD = true\nSOURCE_KEY = ${sourceKey}`

const hostIn = (name: string, key: string) =>
  rewrite(name, `${key}=([^\\r\\n]+)`, 'MetaData:Host', 'host::$1')

/** A Windows event as text has `Name=value` lines, and last a message with `Label: value` lines. */
const WINDOWS = [
  extraction(['wel-message', `(?s)\\nMessage=${field('Message', '.+')}`]),
  pairs('wel-eq-kv', '(?m)^([^=\\n]+)=(.*)$(?=(?s:.*?)\\nMessage=)'),
  pairs('wel-col-kv', '\\n([^\\r\\n:]+):[\\t ](.*)', 'Message'),
  pairs('ad-kv', '([-\\w]+)=(.*)'),
  hostIn('wmi-host', 'ComputerName'),
  hostIn('wmi-override-host', 'wmi_hostname'),
  '[perfmon-kv]\nDELIMS = "\\n", "="',
]

export const BUILT_IN_TRANSFORMS = [
  ...Object.entries({ ...VALUES, ...URLS, ...ACCESS_LOG }).map(extraction),
  extraction(['syslog-extractions', `\\s${TAG}:\\s`]),
  rewrite(
    'syslog-host',
    `:\\d{2}(?:\\s+${ADDED_TO_TIME})*\\s+${HOST}\\s`,
    'MetaData:Host',
    'host::$1',
  ),
  ...WINDOWS,
  stripper('ts', ''),
  stripper('ts-host', '\\S*\\s'),
  stripper('ts-host-proc', '.*?:\\s'),
  rewrite('send_to_nullqueue', '.', 'queue', 'nullQueue'),
].join('\n')
