import * as v from 'valibot'
import { filePath, id, positiveInteger, secret } from '../core/schema/common.ts'
import { described, option, section } from '../core/schema/section.ts'

export const seconds = v.pipe(v.number(), v.minValue(0), v.maxValue(86_400))
export const positiveSeconds = v.pipe(seconds, v.gtValue(0))
export const name = v.pipe(v.string(), v.nonEmpty('This must not be empty'))

/** A URL may hold a secret, so it may come from the environment or a file too. */
export const url = v.union([
  name,
  section({ env: described(v.string(), 'The environment variable that holds the URL.') }),
  section({ file: described(filePath, 'The file that holds the URL. A reload reads it again.') }),
])

/** The keys of every destination. */
export const commonOptions = <const Type extends string>(type: Type, description: string) => ({
  id: described(id, 'The name that routes use.'),
  type: described(v.literal(type), description),
  pipeline: option(id, 'A pipeline that every event passes before it is queued.'),
  systemFields: option(v.array(v.string()), 'Fields such as cribl_pipe to add to each event.', []),
  fallback: option(id, 'The destination that takes the events which this one cannot.'),
  maxQueueBytes: option(
    positiveInteger,
    'The most bytes to queue for it. By default, its share of the disk.',
  ),
  whenFull: option(
    v.picklist(['refuse', 'fallback', 'drop']),
    'What becomes of new events while the queue is full.',
    'refuse',
  ),
})

const tls = section({
  ca: option(filePath, 'A PEM file of the private CAs to trust.'),
  cert: option(filePath, 'A PEM file with the client certificate.'),
  key: option(filePath, 'A PEM file with the key of the client certificate.'),
  rejectUnauthorized: option(v.boolean(), "Whether the server's certificate must be valid.", true),
})

/** The keys of anything that makes requests over HTTP. */
export const clientOptions = {
  timeoutSec: option(positiveSeconds, 'How long one request may take.', 30),
  proxy: option(url, 'The URL of an HTTP proxy, with any credentials.'),
  tls: option(tls, 'Private CAs and a client certificate.'),
}

interface HttpDefaults {
  compress: boolean
  maxRequestBytes: number
  lingerSec?: number
  concurrency?: number
}

/** The keys of every destination that sends over HTTP. */
export const httpOptions = ({
  compress,
  maxRequestBytes,
  lingerSec = 0.1,
  concurrency = 16,
}: HttpDefaults) => ({
  compress: option(v.boolean(), 'Whether to gzip what is sent.', compress),
  headers: option(v.record(v.string(), secret), 'Further request headers.', {}),
  timeoutSec: clientOptions.timeoutSec,
  maxRequestBytes: option(
    positiveInteger,
    'The most bytes in a request, before gzip. A larger event travels alone.',
    maxRequestBytes,
  ),
  lingerSec: option(seconds, 'How long to wait for more events to fill a request.', lingerSec),
  concurrency: option(positiveInteger, 'The most requests under way at once.', concurrency),
  proxy: clientOptions.proxy,
  tls: clientOptions.tls,
})

type HttpKeys = v.InferOutput<v.ObjectSchema<ReturnType<typeof httpOptions>, undefined>>

/** A service that packs its own content may name the compression. */
export type HttpConfig = Omit<HttpKeys, 'compress'> & { compress: boolean | string }

/** The keys of a destination that may have several equal back ends. */
export const poolOptions = (description: string) => ({
  url: option(url, description),
  urls: option(
    v.array(url),
    'Several such URLs, which share the load and stand in for each other.',
  ),
  loadBalanced: option(
    v.boolean(),
    'Whether the URLs take turns. If not, the first one that works gets everything.',
    true,
  ),
})

export const basicAuthOptions = {
  username: option(name, 'The user, for Basic authentication.'),
  password: option(secret, "The user's password."),
}
