import { url } from './addresses.ts'
import {
  anyOf,
  bracketed,
  columns,
  either,
  maybe,
  orDash,
  type Patterns,
  spaced,
  use,
} from './notation.ts'

const RECEIVED = bracketed(use('HTTPDATE', 'timestamp'))
const BROWSER = columns('QS', 'referrer', 'agent')

const quoted = (name: string) => `"${use(name)}"`
const integers = (...fields: string[]) => columns('INT', ...fields.map((field) => `${field}:int`))

/** RFC 9112, section 3. Whatever else a client sent is kept whole. */
function requestLine(target: string): string {
  const version = maybe(' HTTP/', use('NUMBER', 'httpversion'))
  const wellFormed = spaced(use('WORD', 'verb'), use(target, 'request')) + version
  return either(wellFormed, use('DATA', 'rawrequest'))
}

/** Apache's `%h %l %u %t "%r" %>s %b`, and that with the two headers. */
const ACCESS_LOGS: Patterns = {
  HTTPDUSER: anyOf('EMAILADDRESS', 'USER', 'NOTSPACE'),
  HTTP_REQUEST: requestLine('NOTSPACE'),
  HTTPD_COMMONLOG: spaced(
    use('IPORHOST', 'clientip'),
    // A user may be `""`, `CORP\ann` or an ARN.
    ...columns('NOTSPACE', 'ident', 'auth'),
    RECEIVED,
    quoted('HTTP_REQUEST'),
    ...columns('NUMBER', 'response', 'bytes').map(orDash),
  ),
  HTTPD_COMBINEDLOG: spaced(use('HTTPD_COMMONLOG'), ...BROWSER),
  COMMONAPACHELOG: use('HTTPD_COMMONLOG'),
  COMBINEDAPACHELOG: use('HTTPD_COMBINEDLOG'),
}

const LEVEL = use('LOGLEVEL', 'loglevel')
const CLIENT = `client ${use('IPORHOST', 'clientip')}`

/** Apache's error log: the time, the items that are always there, and those that may be. */
function errorLog(always: string[], sometimes: string[]): string {
  const start = spaced(...[use('HTTPDERROR_DATE', 'timestamp'), ...always].map(bracketed))
  const details = sometimes.map((item) => maybe(' ', item)).join('')
  return spaced(start + details, use('GREEDYDATA', 'message'))
}

const ERROR_LOGS: Patterns = {
  HTTPD20_ERRORLOG: errorLog([LEVEL], [bracketed(CLIENT)]),
  HTTPD24_ERRORLOG: errorLog(
    [
      `${maybe(use('WORD', 'module'))}:${LEVEL}`,
      `pid ${use('POSINT', 'pid')}${maybe(':tid ', use('NUMBER', 'tid'))}`,
    ],
    [
      `\\(${use('POSINT', 'proxy_errorcode')}\\)${use('DATA', 'proxy_message')}:`,
      bracketed(`${CLIENT}:${use('POSINT', 'clientport')}`),
      `${use('NOTSPACE', 'errorcode')}:`,
    ],
  ),
  HTTPD_ERRORLOG: anyOf('HTTPD20_ERRORLOG', 'HTTPD24_ERRORLOG'),
}

const endpoint = (side: string) => `${use('IP', `${side}ip`)}:${integers(`${side}port`)}`
const STAGES = ['request', 'backend', 'response']

const CLOUDFRONT_COLUMNS = `x_edge_location sc_bytes:int clientip cs_method cs_host cs_uri_stem
  sc_status:int referrer agent cs_uri_query cookies x_edge_result_type x_edge_request_id
  x_host_header cs_protocol cs_bytes:int time_taken:float x_forwarded_for ssl_protocol ssl_cipher
  x_edge_response_result_type`.split(/\s+/)

/** The access logs of S3, CloudFront and the Classic Load Balancer, in the order of Amazon's field lists. */
const AMAZON: Patterns = {
  S3_REQUEST_LINE: use('HTTP_REQUEST'),
  S3_ACCESS_LOG: spaced(
    use('WORD', 'owner'),
    use('NOTSPACE', 'bucket'),
    RECEIVED,
    use('IP', 'clientip'),
    ...columns('NOTSPACE', 'requester', 'request_id', 'operation', 'key'),
    ...[
      quoted('S3_REQUEST_LINE'),
      ...integers('response'),
      use('NOTSPACE', 'error_code'),
      ...integers('bytes', 'object_size', 'request_time_ms', 'turnaround_time_ms'),
      ...BROWSER,
      use('NOTSPACE', 'version_id'),
    ].map(orDash),
  ),
  CLOUDFRONT_ACCESS_LOG: [
    `(?<timestamp>\\d{4}-\\d\\d-\\d\\d\\t${use('TIME')})`,
    ...CLOUDFRONT_COLUMNS.map((field) => `(?<${field}>[^\\t\\n]*)`),
  ].join('\\t'),
  ELB_URIPATHPARAM: use('URIPATH', 'path') + maybe(use('URIPARAM', 'params')),
  ELB_URI: url(use('URIPROTO', 'proto'), use('URIHOST', 'urihost'), use('ELB_URIPATHPARAM')),
  ELB_REQUEST_LINE: requestLine('ELB_URI'),
  ELB_ACCESS_LOG: spaced(
    use('TIMESTAMP_ISO8601', 'timestamp'),
    use('NOTSPACE', 'elb'),
    endpoint('client'),
    orDash(endpoint('backend')),
    ...columns('NUMBER', ...STAGES.map((stage) => `${stage}_processing_time:float`)),
    ...integers('response', 'backend_response', 'received_bytes', 'bytes').map(orDash),
    quoted('ELB_REQUEST_LINE'),
  ),
}

export const WEB: Patterns = { ...ACCESS_LOGS, ...ERROR_LOGS, ...AMAZON }
