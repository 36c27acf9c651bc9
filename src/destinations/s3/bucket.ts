import * as v from 'valibot'
import { sleep } from '../../core/clock.ts'
import { described, option } from '../../core/schema/section.ts'
import { decodeContent } from '../../formats/xml/escapes.ts'
import { awsOptions, awsSignature, endpointOf, regionOf } from '../auth/aws.ts'
import type { Problem } from '../destination.ts'
import { url } from '../options.ts'
import { type Client, Failure, type Reply } from '../sender/client.ts'
import { below, type Credentials } from '../sender/service.ts'
import { isSuccess, problemOf } from '../sender/status.ts'

/** The keys that say where a bucket is, and who asks. */
export const bucketOptions = {
  bucket: described(
    v.pipe(v.string(), v.regex(/^\w[\w.-]*$/, "Expected a bucket's bare name")),
    'The bucket.',
  ),
  url: option(url, "The storage's endpoint, without the bucket. The default is Amazon's."),
  pathStyle: option(v.boolean(), 'Whether the bucket goes in the path. On with `url`.'),
  ...awsOptions,
}

export type BucketConfig = v.InferOutput<v.ObjectSchema<typeof bucketOptions, undefined>>

export interface StoredObject {
  key: string
  size: number
  etag: string
  /** In epoch milliseconds. */
  modified: number
}

export interface Listing {
  prefix?: string
  signal?: AbortSignal
}

export class StorageError extends Failure {
  readonly status: number

  constructor(reply: Reply) {
    super(storageProblem(reply))
    this.status = reply.status
  }
}

/** A URL resolves the folders `.` and `..`, and so would name another object. */
export class UnreachableKey extends Error {}

/** Such as `NoSuchKey`. */
export const errorCodeOf = ({ text }: Reply): string | undefined => tagIn(text, 'Code')

export function storageProblem(reply: Reply): Problem {
  const { status, text } = reply
  const code = errorCodeOf(reply) ?? ''
  const isPassing = /SlowDown|RequestTimeout|IncompleteBody|BadDigest|Aborted|Conflict/.test(code)
  const isBusy = isPassing || status === 429 || (status >= 500 && status !== 501)
  // The rest of the reply may repeat the signed request.
  const detail = code ? `${code}: ${tagIn(text, 'Message') ?? ''}` : undefined
  return problemOf(reply, isBusy ? 'busy' : 'config', detail)
}

const tagsIn = (xml: string, tag: string): string[] =>
  [...xml.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, 'gs'))].map(([, content]) => content)

function tagIn(xml: string, tag: string): string | undefined {
  const [content] = tagsIn(xml, tag)
  return content && decodeContent(content)
}

const RANGE_BYTES = 4 << 20
const TRIES = 4
const FIRST_PAUSE_MILLISECONDS = 200
const NO_BODY = new Uint8Array(0)

/** A bucket of S3, or of any storage with its API. Passing failures are tried again a few times. */
export class Bucket {
  readonly url: URL
  readonly credentials: Credentials
  readonly #client: Client

  /** Buckets that share `credentials` share the cached keys. */
  constructor(
    config: BucketConfig,
    client: Client,
    credentials = awsSignature(config, client, 's3'),
  ) {
    const { bucket } = config
    this.url = client.url(config.url ?? endpointOf('s3', regionOf(config, client)))
    // Amazon's certificate doesn't cover a bucket name with a dot.
    if (config.pathStyle ?? (config.url !== undefined || bucket.includes('.'))) {
      this.url = below(this.url, bucket)
    } else this.url.hostname = `${bucket}.${this.url.hostname}`
    this.#client = client
    this.credentials = credentials
  }

  urlOf(key: string): string {
    const segments = key.split('/')
    if (segments.some((segment) => /^\.\.?$/.test(segment))) {
      throw new UnreachableKey(`No URL can name the key ${key}, as it has a "." or ".." folder`)
    }
    return below(this.url, ...segments.map(encodeURIComponent)).href
  }

  /** The objects in the order of their keys, a page at a time. */
  async *list(listing: Listing = {}): AsyncGenerator<StoredObject> {
    for await (const page of this.pages(listing)) yield* page.objects
  }

  /** With `delimiter`, keys below a folder are left out, and the folder is listed instead. */
  async *pages({ prefix, signal, delimiter }: Listing & { delimiter?: '/' }) {
    let token: string | undefined
    do {
      const query = Object.entries({
        'list-type': '2',
        'encoding-type': 'url',
        'continuation-token': token,
        prefix,
        delimiter,
      }).flatMap(([name, value]) => (value ? `${name}=${encodeURIComponent(value)}` : []))
      const reply = await this.#get(`${this.url.href}?${query.join('&')}`, {}, signal)
      const { text } = reply
      if (!text.includes('<ListBucketResult')) {
        throw new Failure(problemOf(reply, 'config', `this is no listing: ${text}`))
      }
      const isEncoded = tagIn(text, 'EncodingType') === 'url'
      const keyOf = (name = '') =>
        isEncoded ? decodeURIComponent(name.replaceAll('+', ' ')) : name
      yield {
        folders: tagsIn(text, 'CommonPrefixes').map((xml) => keyOf(tagIn(xml, 'Prefix'))),
        objects: tagsIn(text, 'Contents').map(
          (xml): StoredObject => ({
            key: keyOf(tagIn(xml, 'Key')),
            size: Number(tagIn(xml, 'Size')),
            etag: tagIn(xml, 'ETag') ?? '',
            modified: Date.parse(tagIn(xml, 'LastModified') ?? ''),
          }),
        ),
      }
      token = tagIn(text, 'NextContinuationToken')
    } while (token)
  }

  /**
   * An object's bytes as they are stored, from `start` up to `end`. It asks for a range at a time,
   * so memory stays flat, a slow reader holds no connection, and a failure costs only its range.
   * It fails with status 412 if the object is replaced meanwhile.
   */
  async *get(
    key: string,
    {
      start = 0,
      end = Infinity,
      signal,
    }: { start?: number; end?: number; signal?: AbortSignal } = {},
  ): AsyncGenerator<Uint8Array> {
    // Else `fetch` would try to unpack each range of an object that has a `Content-Encoding`.
    const url = `${this.urlOf(key)}?response-content-encoding=identity`
    let etag: string | null = null
    while (start < end) {
      const range = `bytes=${start}-${Math.min(start + RANGE_BYTES, end) - 1}`
      const headers: Record<string, string> = etag ? { range, 'if-match': etag } : { range }
      const reply = await this.#get(url, headers, signal)
      if (reply.status === 416) return
      // A storage may ignore the range.
      if (reply.status !== 206) return yield reply.body.subarray(start, end)
      if (reply.body.length === 0) throw new Failure(problemOf(reply, 'busy', 'an empty range'))
      etag = reply.headers.get('etag')
      end = Math.min(end, Number(reply.headers.get('content-range')?.split('/')[1]) || Infinity)
      start += reply.body.length
      yield reply.body
    }
  }

  async #get(url: string, given: Record<string, string>, signal?: AbortSignal): Promise<Reply> {
    const client = this.#client
    for (let tries = 1; ; tries++) {
      const headers = { ...given }
      const request = { url, method: 'GET', headers, body: NO_BODY }
      try {
        Object.assign(headers, await this.credentials.headersFor(request, NO_BODY))
        const reply = await client.exchange(request, signal)
        if (isSuccess(reply) || (reply.status === 416 && headers.range)) return reply
        throw new StorageError(reply)
      } catch (error) {
        const isPassing = error instanceof Failure && error.problem.kind !== 'config'
        if (!isPassing || tries === TRIES || signal?.aborted) throw error
        await sleep(client.host.clock, FIRST_PAUSE_MILLISECONDS * 2 ** tries, signal)
      }
    }
  }
}
