import * as v from 'valibot'
import { encodingName, expression, id, positiveInteger, secret } from '../../core/schema/common.ts'
import { schedule } from '../../core/schema/schedule.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { clientOptions, name, seconds } from '../../destinations/options.ts'
import { intakeEntries } from '../../pipeline/engine/schema.ts'
import { ownIntakeEntries } from '../intakes.ts'
import { defaultOf } from '../schema.ts'

const count = v.pipe(v.number(), v.integer(), v.minValue(0))
const time = v.union([v.string(), v.number()])

const pairs = (description: string) =>
  option(
    v.array(
      section({
        name: described(name, 'Its name.'),
        value: option(v.union([expression, secret]), 'An expression, plain text or a secret.', ''),
      }),
    ),
    description,
    [],
  )

const method = (prefix: string) =>
  option(
    v.picklist(['get', 'post', 'post_with_body', 'other']),
    `\`post\` sends the parameters as a JSON body, and \`post_with_body\` sends \`${prefix}Body\`.`,
    'get',
  )
const verb = option(v.pipe(v.string(), v.regex(/^[A-Za-z]+$/)), 'The HTTP method, for `other`.')
const body = option(expression, 'The body. An object is sent as JSON.')

const pagination = option(
  section(
    {
      type: option(
        v.picklist([
          'none',
          'response_body',
          'response_header',
          'response_header_link',
          'request_offset',
          'request_page',
        ]),
        'How the next page is found.',
        'none',
      ),
      maxPages: option(
        count,
        'The most pages in a run; 0 is any. With state tracking, a run goes on if stopping would lose events. By default, a run stops after 50 only if the next will fetch the rest.',
      ),
      attribute: option(
        v.union([v.string(), v.array(v.string())]),
        'Paths in the body, or headers, that become variables. A link is followed, and a cursor that no expression reads is sent as a parameter.',
        [],
      ),
      lastPageExpr: option(expression, 'Over the attributes: true on the last page.'),
      nextRelationAttribute: option(v.string(), 'The relation of the next link.', 'next'),
      offsetField: option(name, 'The parameter for the offset.', 'offset'),
      offset: option(count, 'The first offset. By default 0 if `zeroIndexed`, else none is sent.'),
      limitField: option(name, 'The parameter for `limit`.', 'limit'),
      limit: option(positiveInteger, 'The records to ask for at each offset.', 50),
      pageField: option(name, 'The parameter for the page number.', 'page'),
      page: option(count, 'The first page. By default 0 if `zeroIndexed`, else 1.'),
      sizeField: option(name, 'The parameter for `size`.', 'size'),
      size: option(positiveInteger, 'The records to ask for in each page.', 50),
      totalRecordField: option(v.string(), 'The path of the number of records.'),
      totalPageField: option(v.string(), 'The path of the number of pages.'),
      zeroIndexed: option(v.boolean(), 'Whether the first record or page is 0.', false),
    },
    ['curRelationAttribute', 'parameter'],
  ),
  'How to go from page to page.',
  {},
)

const discovery = section(
  {
    discoverType: option(
      v.picklist(['none', 'list', 'json', 'http']),
      'Where the items come from.',
      'none',
    ),
    itemList: option(v.array(expression), 'For `list`: the items, each read as `id`.', []),
    manualDiscoverResult: option(v.string(), 'For `json`: JSON that holds the items.'),
    discoverUrl: option(
      expression,
      'For `http`: the URL, whose reply is JSON, NDJSON, XML or lines.',
    ),
    discoverMethod: method('discover'),
    discoverVerb: verb,
    discoverBody: body,
    discoverRequestParams: pairs('Query parameters.'),
    discoverRequestHeaders: pairs('Request headers.'),
    pagination,
    discoverDataField: option(v.string(), 'The path of the items, whose keys become variables.'),
    enableDiscoverCode: option(v.boolean(), 'Whether `formatResultCode` runs.', false),
    formatResultCode: option(v.string(), 'Statements that change each reply, which is `__e`.'),
  },
  ['enableStrictDiscoverParsing', 'discoverResponseFormat'],
)

const retryRules = section({
  type: option(v.picklist(['backoff', 'static', 'none']), 'How the pauses grow.', 'backoff'),
  interval: option(count, 'The first pause, in milliseconds.', 1000),
  limit: option(count, 'How often a request is tried again.', 5),
  multiplier: option(v.pipe(v.number(), v.minValue(1)), 'How much each pause grows.', 2),
  maxIntervalMs: option(count, 'The longest pause, unless the API asks for more.', 20_000),
  codes: option(v.array(positiveInteger), 'The statuses to try again.', [429, 500, 502, 503, 504]),
  enableHeader: option(v.boolean(), 'Whether to wait as long as the API asks.', true),
  retryHeaderName: option(
    name,
    'Another header in which it asks: seconds, an epoch time or a date.',
    'retry-after',
  ),
  retryConnectTimeout: option(v.boolean(), 'Whether to try again after a timeout.', true),
  retryConnectReset: option(v.boolean(), 'Whether to try again after a failed connection.', true),
})

const hmacFunction = section(
  {
    stringBuilders: described(
      v.array(expression),
      'The parts to sign, over `method`, `urlObj`, `headers` and `body`. Parameters are sorted.',
    ),
    stringDelim: option(expression, 'What joins them.', "''"),
    headerName: option(name, 'The header for the signature.', 'signature'),
    headerExpression: described(expression, 'Its value, over `signatureString`.'),
  },
  ['id'],
)

const stateTracking = section(
  {
    enabled: option(v.boolean(), 'Whether `state` is kept from run to run.', false),
    stateUpdateExpression: option(
      expression,
      'The new state, over an event and `state`. By default, the greatest `_time` is `latestTime`.',
    ),
    stateMergeExpression: option(
      expression,
      'Joins `prevState` with the `newState` of each item. By default, the later `latestTime` wins.',
    ),
  },
  ['stateName'],
)

const run = section(
  {
    earliest: option(time, 'The start of the time range, as `-10m@m`, a date or epoch seconds.'),
    latest: option(time, 'Its end. With only `earliest`, the time at which the run was due.'),
    timestampTimezone: option(v.string(), 'The zone in which `@d` snaps.', 'UTC'),
    expression: option(expression, 'Keeps only the events for which this is true.'),
    jobTimeout: option(time, 'How long a run may go on asking for pages, as `60m`; 0 is any.', 0),
    stateTracking: option(stateTracking, 'What a run hands to the next.', {}),
  },
  `mode timeRangeType timeWarning logLevel rescheduleDroppedTasks maxTaskReschedule minTaskSize
    maxTaskSize discoverToRoutes`.split(/\s+/),
)

export const restSchema = section(
  {
    type: v.literal('rest'),
    ...intakeEntries,
    ...ownIntakeEntries.rest,
    findJsonArray: option(
      v.boolean(),
      'If a reply is one object, a `json_array` rule without `jsonArrayField` breaks its first list of objects, as in Cribl.',
      false,
    ),
    source: option(v.string(), 'The source of its events. By default, the URL without its query.'),
    sourcetype: defaultOf('sourcetype'),
    index: defaultOf('index'),
    encoding: option(encodingName, "The replies' character encoding. By default, UTF-8."),
    secrets: option(v.record(id, secret), 'What its expressions read as `secrets.NAME`.', {}),
    pack: option(id, 'A pack whose variables its requests read as `C.vars`.'),

    collectUrl: described(expression, 'The URL: an expression, or plain text.'),
    collectMethod: method('collect'),
    collectVerb: verb,
    collectBody: body,
    collectRequestParams: pairs('Query parameters. One without a value is left out.'),
    collectRequestHeaders: pairs('Request headers.'),
    pagination,
    stopOnEmptyResults: option(v.boolean(), 'Ends an item at its first empty page.', false),
    discovery: option(discovery, 'Lists items, each of which is then collected.', {}),
    trustedOrigins: option(
      v.array(v.pipe(v.string(), v.url('Expected an origin, such as https://eu.example.com'))),
      'Further origins that may get the credentials, when a link or redirect leads there.',
      [],
    ),

    authentication: option(
      v.picklist(['none', 'basic', 'login', 'oauth', 'google_oauth', 'hmac']),
      'How requests are authorised. With `none`, a header can hold a key.',
      'none',
    ),
    username: option(secret, 'For `basic` and `login`.'),
    password: option(secret, 'For `basic` and `login`.'),
    loginUrl: option(expression, 'For `login` and `oauth`: where a POST gets the token.'),
    loginBody: option(
      expression,
      'For `login`: the body. By default, JSON of `username` and `password`.',
    ),
    authRequestHeaders: pairs('The headers of that POST.'),
    authRequestParams: pairs('For `oauth`: its form.'),
    clientSecretParamName: option(
      name,
      "For `oauth`: the secret's name in the form.",
      'client_secret',
    ),
    clientSecretParamValue: option(secret, 'For `oauth`: the client secret.'),
    tokenRespAttribute: option(
      v.string(),
      'The path of the token. By default `access_token`, `token` or the whole text.',
    ),
    getAuthTokenFromHeader: option(
      v.boolean(),
      "Reads it from the reply's `Authorization`.",
      false,
    ),
    authHeaderKey: option(name, 'The header that carries the token.', 'Authorization'),
    authHeaderExpr: option(
      expression,
      'Its value, over `token`; by default `Bearer` and the token. Other expressions read `authToken`.',
    ),
    serviceAccountCredentials: option(
      secret,
      "For `google_oauth`: the service account's JSON key.",
    ),
    scopes: option(v.array(v.string()), 'For `google_oauth`: the scopes.', []),
    subject: option(v.string(), 'For `google_oauth`: the user to act as.'),
    hmacFunction: option(hmacFunction, 'For `hmac`: how each request is signed.'),

    schedule: option(
      section(
        {
          cronSchedule: option(schedule, 'When to run: a cron pattern, in UTC.', '*/5 * * * *'),
          enabled: option(v.boolean(), 'If false, only `preview` runs it.', true),
          run: option(run, 'What each run covers.', {}),
        },
        ['maxConcurrentRuns', 'skippable', 'resumeMissed'],
      ),
      'When and what to collect.',
      {},
    ),
    disableTimeFilter: option(v.boolean(), 'Keeps events outside the time range.', false),
    captureHeaders: option(v.boolean(), 'Adds `__collectible.resHeaders` to events.', false),
    retryRules: option(retryRules, 'Which failed requests are tried again.', {}),
    timeout: option(seconds, 'The seconds that a request may take; 0 is 300.', 0),
    maxReplyBytes: option(
      positiveInteger,
      'The largest reply, which is held in memory.',
      128 << 20,
    ),
    rejectUnauthorized: option(v.boolean(), "Whether the API's certificate must be valid.", true),
    proxy: clientOptions.proxy,
    tls: clientOptions.tls,
  },
  ['useRoundRobinDns', 'decodeUrl', 'safeHeaders', '__scheduling'],
)

export type RestConfig = v.InferOutput<typeof restSchema>
export type Pagination = RestConfig['pagination']
export type Pairs = RestConfig['collectRequestParams']
