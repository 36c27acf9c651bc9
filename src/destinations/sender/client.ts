import { Buffer } from 'node:buffer'
import type { Host } from '../../core/host.ts'
import { readText } from '../../core/host.ts'
import { messageOf } from '../../core/log.ts'
import { reveal, type Secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { type Fields, isRecord, tryParseJson } from '../../core/values.ts'
import type { DestinationContext, Fetch, Problem, Transport } from '../destination.ts'
import type { HttpConfig } from '../options.ts'
import { basicAuthOf, Secrets } from './secrets.ts'
import { SUSPECT_AFTER } from './suspicion.ts'

export interface HttpRequest {
  url: string
  method: string
  /** With names in lower case. */
  headers: Record<string, string>
  body: Uint8Array | string
}

export class Reply {
  readonly status: number
  readonly headers: Headers
  readonly body: Buffer
  /** Who answered what, for a message: by default with the body's start. It holds no secret. */
  readonly describe: (detail?: string) => string
  #text: string | undefined
  #parsed: { json: Fields | undefined } | undefined

  constructor(
    { status, headers }: Pick<Response, 'status' | 'headers'>,
    body: Buffer,
    describe: (detail: string) => string,
  ) {
    this.status = status
    this.headers = headers
    this.body = body
    this.describe = (detail = this.text) => describe(detail)
  }

  get text(): string {
    this.#text ??= this.body.toString()
    return this.#text
  }

  /** The body, if it is a JSON object. */
  get json(): Fields | undefined {
    this.#parsed ??= { json: objectIn(this.text) }
    return this.#parsed.json
  }
}

/** Thrown where a request can't be made, or gets no reply. */
export class Failure extends Error {
  readonly problem: Problem
  isTimeout = false

  constructor(problem: Problem) {
    super(problem.message)
    this.problem = problem
  }
}

const MAX_REPLY_BYTES = 32 << 20
const MAX_QUOTED_CHARACTERS = 400
/** Far more than is quoted, so that no secret is cut where it shows. */
const MAX_SCRUBBED_CHARACTERS = 1 << 16
/** As Bun and Deno word it. No event can be the cause, since none was sent. */
const NEVER_CONNECTED = /ECONNREFUSED|UNREACH|ENOTFOUND|getaddrinfo|Unable to connect|\(Connect\)/

/** The two ways in which a server's own certificate fails, such as the one Splunk comes with. */
function withAdvice(cause: string): string {
  if (/ALTNAME|not valid for name|does not match/i.test(cause))
    return 'its certificate is for another host name. Put that name in the URL, or reissue it'
  const isUntrusted = /self.signed|issuer|unable to verify|CaUsedAsEndEntity/i.test(cause)
  return isUntrusted ? `${cause}. To trust a private CA, name its PEM file in "tls.ca"` : cause
}

export type ClientConfig = Pick<HttpConfig, 'headers' | 'timeoutSec' | 'proxy' | 'tls'> & {
  maxReplyBytes?: number
}

/** One destination's way out: its transport, its time limit, and the secrets to keep. */
export class Client {
  readonly host: Host
  readonly secrets = new Secrets()
  /** The configured `headers`. */
  readonly headers: Record<string, string> = {}
  readonly #fetch: Fetch
  readonly #maxReplyBytes: number
  readonly timeoutSec: number

  constructor(config: ClientConfig, context: Pick<DestinationContext, 'host' | 'fetchWith'>) {
    this.host = context.host
    this.timeoutSec = config.timeoutSec
    this.#maxReplyBytes = config.maxReplyBytes ?? MAX_REPLY_BYTES
    for (const [name, value] of Object.entries(config.headers)) {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Error(`"${name}" is no header name`)
      this.headers[name.toLowerCase()] = this.headerSecret(value, 'headers', name)
    }
    this.#fetch = context.fetchWith(this.#transportOf(config))
  }

  /** Reveals the secret at that place of the config, and keeps it out of messages. */
  secret(value: Secret, ...path: string[]): string {
    return this.secrets.keep(at(path, () => reveal(value, this.host)))
  }

  headerSecret(value: Secret, ...path: string[]): string {
    const text = this.secret(value, ...path).trim()
    return at(path, () => {
      if (/[^\t\x20-\x7e]/.test(text)) throw new Error('A header can hold only printable ASCII')
      return text
    })
  }

  /** Reads a URL of the config. A URL with no path gets `defaultPath`. */
  url(value: Secret, defaultPath = '/', key = 'url'): URL {
    return at([key], () => {
      const url = URL.parse(reveal(value, this.host))
      if (!url || !/^https?:$/.test(url.protocol)) {
        throw new Error('Expected a URL that starts with https:// or http://')
      }
      if (/%(?![\da-f]{2})/i.test(url.username + url.password)) {
        throw new Error("A % in a URL's user or password must be written %25")
      }
      this.secrets.keepPartsOf(url)
      if (url.pathname === '/') url.pathname = defaultPath
      return url
    })
  }

  urls({ url, urls = [] }: { url?: Secret; urls?: Secret[] }, defaultPath?: string): URL[] {
    const all = urls.map((each) => this.url(each, defaultPath, 'urls'))
    if (url) all.unshift(this.url(url, defaultPath))
    if (all.length === 0) throw new Error('The key "url" is required')
    return all
  }

  /** Never follows a redirect, so that no secret and no event goes to a host that it names. */
  async exchange(request: HttpRequest, signal?: AbortSignal): Promise<Reply> {
    const { url, origin, headers } = withoutUserInfo(request)
    const quote = (text: string) =>
      this.secrets
        .scrub(text.slice(0, MAX_SCRUBBED_CHARACTERS), headers)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim()
        .slice(0, MAX_QUOTED_CHARACTERS)
    const controller = new AbortController()
    const abort = () => controller.abort()
    const cancelTimer = this.host.clock.after(this.timeoutSec * 1000, abort)
    signal?.addEventListener('abort', abort)
    try {
      signal?.throwIfAborted()
      const response = await this.#fetch(url, {
        method: request.method,
        headers,
        body: request.method === 'GET' ? undefined : (request.body as BodyInit),
        redirect: 'manual',
        signal: controller.signal,
      })
      const describe = (detail: string) =>
        `${origin} answered ${response.status}${detail && `: ${quote(detail)}`}`
      return new Reply(response, await bodyOf(response, this.#maxReplyBytes), describe)
    } catch (error) {
      const noReply = (cause: string, more?: Partial<Problem>) =>
        new Failure({ kind: 'unreachable', message: `No reply from ${origin}: ${cause}`, ...more })
      if (signal?.aborted) throw noReply('the request was called off')
      if (controller.signal.aborted) {
        const cause = `none came within ${this.timeoutSec} s`
        const failure = noReply(cause, { suspectAfter: SUSPECT_AFTER.timeout })
        failure.isTimeout = true
        throw failure
      }
      const cause = quote(causesOf(error).replaceAll(url, origin))
      if (/certificate|_CERT_|\b407\b/i.test(cause))
        throw noReply(withAdvice(cause), { kind: 'config' })
      throw noReply(cause, NEVER_CONNECTED.test(cause) ? {} : { suspectAfter: SUSPECT_AFTER.error })
    } finally {
      cancelTimer()
      signal?.removeEventListener('abort', abort)
    }
  }

  #transportOf({ proxy, tls }: ClientConfig): Transport {
    const transport: Transport = {}
    if (proxy) transport.proxy = this.url(proxy, '/', 'proxy').href
    if (tls?.rejectUnauthorized === false) transport.rejectUnauthorized = false
    return { ...transport, ...readPems(this.host, tls ?? {}) }
  }
}

type Pems = Partial<Record<'ca' | 'cert' | 'key', string>>

/** The texts of the files that a `tls` section names. */
export function readPems(host: Host, paths: Pems): Pems {
  if (!paths.cert !== !paths.key) throw new Error('"tls" needs both "cert" and "key", or neither')
  const pems: Pems = {}
  for (const name of ['ca', 'cert', 'key'] as const) {
    const path = paths[name]
    if (!path) continue
    pems[name] = at(['tls', name], () => {
      const pem = readText(host, path)
      if (!pem.includes('-----BEGIN ')) throw new Error(`${path} is not a PEM file`)
      return pem
    })
  }
  return pems
}

/** `fetch` refuses or ignores credentials in a URL, so they become a header. */
function withoutUserInfo(request: HttpRequest) {
  const url = new URL(request.url)
  let { headers } = request
  if (url.username || url.password) {
    headers = { authorization: basicAuthOf(url), ...headers }
    url.username = url.password = ''
  }
  return { url: url.href, origin: url.origin, headers }
}

async function bodyOf({ body }: Response, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of body ?? []) {
    size += chunk.length
    if (size > maxBytes) throw new Error(`its body is too long: over ${maxBytes} bytes`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

export function objectIn(text: string): Fields | undefined {
  const value = text && tryParseJson(text, JSON.parse)
  return isRecord(value) ? value : undefined
}

function causesOf(error: unknown): string {
  const message = messageOf(error)
  const cause = error instanceof Error && error.cause ? causesOf(error.cause) : ''
  return message.includes(cause) ? message : `${message}: ${cause}`
}
