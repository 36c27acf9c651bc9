import * as v from 'valibot'
import { encodingName, id, listById, positiveInteger, secret } from '../core/schema/common.ts'
import { described, option, section } from '../core/schema/section.ts'
import { addedFields, type IntakeConfig, intakeEntries } from '../pipeline/engine/schema.ts'

const MEBIBYTE = 1024 * 1024

export const limitsSchema = section({
  maxBodyBytes: option(positiveInteger, 'The largest request body, as sent.', 800 * MEBIBYTE),
  maxInflatedBytes: option(
    positiveInteger,
    'The largest compressed body, once inflated.',
    2048 * MEBIBYTE,
  ),
  maxEnvelopeBytes: option(positiveInteger, 'The largest HEC envelope.', 5 * MEBIBYTE),
  maxActiveRequests: option(positiveInteger, 'How many requests may be under way at once.', 1024),
  maxActiveBytes: option(
    positiveInteger,
    'The memory for input that is not yet queued. Past it, large events wait.',
    32 * MEBIBYTE,
  ),
  maxConnections: option(positiveInteger, 'Further connections are closed at once.'),
  idleSeconds: option(
    v.pipe(positiveInteger, v.maxValue(255)),
    'How long a connection may stay open without a request.',
    255,
  ),
  maxStepMilliseconds: option(
    positiveInteger,
    'The CPU time that a stream module may spend on one event.',
    250,
  ),
  stallSeconds: option(
    v.pipe(v.number(), v.gtValue(0)),
    'How long a sender may keep a request waiting for its body, or for each 16 KiB of a large or chunked one.',
    60,
  ),
})
export type Limits = v.InferOutput<typeof limitsSchema>

export const defaultOf = (name: string) =>
  option(v.string(), `The ${name} of events that name none.`)

const tokenSchema = section(
  {
    id: option(id, 'Names the token in queries, as `#iamKeyId`. By default, its position from 1.'),
    token: described(secret, 'What senders present.'),
    disabled: option(v.boolean(), 'Refuses its requests.', false),
    host: defaultOf('host'),
    source: defaultOf('source'),
    sourcetype: defaultOf('sourcetype'),
    index: defaultOf('index'),
    indexes: option(
      v.array(v.string()),
      'The indexes that it may name; `*` is a wildcard. Empty allows all.',
      [],
    ),
    allowQueryStringAuth: option(v.boolean(), 'Accepts it as `?token=`.', false),
    useACK: option(
      v.boolean(),
      'Indexer acknowledgement: requests need a channel, and get an `ackId`.',
      false,
    ),
    maxBytesPerSecond: option(
      positiveInteger,
      'Its rate, over about ten seconds. Past it, requests get 503.',
    ),
    attributes: option(
      v.record(v.string(), v.union([v.string(), v.number(), v.boolean()])),
      'Values that queries read as `#name`.',
      {},
    ),
    metadata: addedFields,
  },
  ['authType'],
)

export const authTokens = v.pipe(
  listById(tokenSchema, 'Who may send.'),
  v.transform((tokens) =>
    tokens.map((token, index) => ({ ...token, id: token.id ?? `${index + 1}` })),
  ),
)

export const encoding = option(
  encodingName,
  'The character encoding of text that declares none. By default, UTF-8.',
)

/** The keys of every source on the shared HTTP port. */
export const httpEntries = {
  ...intakeEntries,
  authTokens,
  encoding,
  crossOriginSharingPolicy: option(
    v.array(v.string()),
    'Origins that browsers may send from; `*` is a wildcard, and a leading `!` excludes.',
    [],
  ),
  crossOriginSharingHeaders: option(
    v.array(v.string()),
    'Further headers that browsers may send.',
    [],
  ),
}

export const path = v.pipe(v.string(), v.startsWith('/', 'A path must start with "/"'))
export const paths = v.pipe(v.array(path), v.nonEmpty('Name at least one path'))

const { encoding: _, ...utf8Entries } = httpEntries

/** The keys of a source on that port whose protocol isn't HEC's. */
export const recordEntries = {
  ...utf8Entries,
  anonymous: option(v.boolean(), 'Takes requests that have no token.', false),
  sourcetype: defaultOf('sourcetype'),
  index: defaultOf('index'),
}

export type TokenConfig = v.InferOutput<typeof authTokens>[number]

/** The keys that shared code reads, of any source that has them. */
export interface CommonConfig extends IntakeConfig {
  authTokens: TokenConfig[]
  encoding?: string
  crossOriginSharingPolicy?: string[]
  crossOriginSharingHeaders?: string[]
}
