import { Buffer, isUtf8 } from 'node:buffer'
import { gunzipSync } from 'node:zlib'
import { isGzip } from '../../core/bytes.ts'
import { sleep, steadyClock } from '../../core/clock.ts'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import { untilAborted } from '../../core/until-aborted.ts'
import type { Fields } from '../../core/values.ts'
import { Client, Failure, type HttpRequest, Reply } from '../../destinations/sender/client.ts'
import { patternsOf, Secrets } from '../../destinations/sender/secrets.ts'
import { isSuccess, retryAfterOf } from '../../destinations/sender/status.ts'
import type { PollerContext } from '../pollers/poller.ts'
import { type Authentication, compileAuthentication, type LoginFailed } from './authentication.ts'
import type { RestConfig } from './schema.ts'
import { isSecretName, type Templates } from './templates.ts'

const REQUESTS: Metric = {
  name: 'rest_requests_total',
  help: 'Requests for pages, by their result',
}

const DEFAULT_TIMEOUT_SECONDS = 300
const MAX_REDIRECTS = 5
/** If the API asks for more, the run fails, and so do later ones until that time. */
const LONGEST_WAIT_MILLISECONDS = 15 * 60_000
/** A shorter secret would be found in any text. */
const SHORTEST_SOUGHT = 6
/** A shorter one may be a word, which logs have every right to hold. */
const SHORTEST_REDACTED = 16
const REDIRECTS = [301, 302, 303, 307, 308]

export interface Call {
  /** Called for each try, as a request may hold the time or the token. */
  build(variables: Fields): HttpRequest
  /** The origins that the config itself names. No other gets a credential. */
  origins: Set<string>
  signal: AbortSignal
}

export interface Answer {
  request: HttpRequest
  reply: Reply
}

export class Refused extends Error {
  readonly status: number

  constructor(message: string, status: number) {
    super(message)
    this.status = status
  }
}

function scrubbed(text: string, hidden: string[]): string {
  const secrets = new Secrets()
  for (const secret of hidden) secrets.keep(secret)
  return secrets.scrub(text)
}

/** No encoder escapes letters or digits, so this shows cheaply where a secret can't be. */
const longestWordOf = (secret: string): string =>
  secret.split(/[^a-z\d]+/i).reduce((one, other) => (other.length > one.length ? other : one))

const secretsAmong = (pairs: Iterable<[string, string]>): string[] =>
  [...pairs]
    .filter(([name]) => isSecretName(name))
    .map(([, value]) => value.slice(value.lastIndexOf(' ') + 1))

/** One source's way to its API: credentials, redirects and retries. */
export class Api {
  readonly #config: RestConfig
  readonly #templates: Templates
  readonly #client: Client
  readonly #authentication: Authentication
  /** The token and secret headers of the last request, and its parameters that may be secrets. */
  #credentials: string[] = []
  #params: string[] = []
  #notBefore = 0

  constructor(config: RestConfig, templates: Templates, context: PollerContext) {
    const { proxy, maxReplyBytes } = config
    const rejectUnauthorized = config.rejectUnauthorized && config.tls?.rejectUnauthorized !== false
    const tls = { ...config.tls, rejectUnauthorized }
    const timeoutSec = config.timeout || DEFAULT_TIMEOUT_SECONDS
    this.#config = config
    this.#templates = templates
    this.#client = new Client({ headers: {}, timeoutSec, proxy, tls, maxReplyBytes }, context)
    this.#authentication = compileAuthentication({ config, templates, client: this.#client })
    for (const secret of templates.hidden) this.#client.secrets.keep(secret)
  }

  /** For a message. */
  scrub(text: string): string {
    return scrubbed(text, [...this.#templates.hidden, ...this.#secrets(1), ...this.#params])
  }

  holdsCredential(text: string, more: string[] = []): boolean {
    return scrubbed(text, [...this.#secrets(SHORTEST_SOUGHT), ...more]) !== text
  }

  /** An API may repeat a key in its reply, as in a link, and that must not become an event. */
  redact(body: Buffer): Buffer {
    return this.#secrets(SHORTEST_REDACTED).reduce((bytes, secret) => {
      if (!bytes.includes(longestWordOf(secret))) return bytes
      const encoding = isUtf8(bytes) ? 'utf8' : 'latin1'
      const text = patternsOf(secret).reduce(
        (rest, pattern) => rest.replace(pattern, '***'),
        bytes.toString(encoding),
      )
      return Buffer.from(text, encoding)
    }, body)
  }

  #secrets(shortest: number): string[] {
    return [...this.#templates.credentials, ...this.#credentials].filter(
      ({ length }) => length >= shortest,
    )
  }

  /** Resolves with a successful reply. */
  async call(call: Call): Promise<Answer> {
    const { type, limit, interval, multiplier, maxIntervalMs } = this.#config.retryRules
    const { host } = this.#client
    const clock = steadyClock(host.clock)
    const counter = (result: string) =>
      host.metrics.counter(REQUESTS, { source: this.#config.id, result })
    for (let retries = 0; ; retries++) {
      const wait = this.#notBefore - clock.now()
      if (wait > LONGEST_WAIT_MILLISECONDS) {
        throw new Error(`The API asked for no requests in the next ${Math.ceil(wait / 1000)} s`)
      }
      if (wait > 0) await sleep(host.clock, wait, call.signal)
      call.signal.throwIfAborted()
      const outcome = await this.#authorised(call).catch((error: Error | LoginFailed) => error)
      if (!(outcome instanceof Error) && isSuccess(outcome.reply)) {
        counter('ok').value++
        return { ...outcome, reply: this.#unpacked(outcome.reply) }
      }
      const reply = 'reply' in outcome ? outcome.reply : undefined
      const error = outcome instanceof Error ? outcome : this.#refusal(outcome, call)
      const asked = (reply && this.#askedPause(reply)) ?? 0
      this.#notBefore = clock.now() + asked
      const isRetried = type !== 'none' && retries < limit && this.#mayPass(error, reply)
      counter(isRetried ? 'retried' : 'failed').value++
      if (!isRetried || call.signal.aborted) throw error
      const pause = Math.min(
        interval * (type === 'static' ? 1 : multiplier ** retries),
        maxIntervalMs,
      )
      this.#notBefore = clock.now() + Math.max(asked, pause)
      const details = { subject: this.#config.id, cause: this.scrub(messageOf(error)) }
      host.log.warn('A request failed, and is tried again', details)
    }
  }

  /** A gzipped file comes with no `Content-Encoding`. */
  #unpacked(reply: Reply): Reply {
    if (!isGzip(reply.body)) return reply
    const body = gunzipSync(reply.body, { maxOutputLength: this.#config.maxReplyBytes })
    return new Reply(reply, body, reply.describe)
  }

  #mayPass(error: Error, reply: Reply | undefined): boolean {
    const { codes, retryConnectTimeout, retryConnectReset } = this.#config.retryRules
    if (reply) return (codes.length > 0 ? codes : [429, 503]).includes(reply.status)
    if (!(error instanceof Failure) || error.problem.kind === 'config') return false
    return error.isTimeout ? retryConnectTimeout : retryConnectReset
  }

  #askedPause({ status, headers }: Reply): number | undefined {
    const { enableHeader, retryHeaderName, codes } = this.#config.retryRules
    // A header such as Okta's, with the end of the rate's window, comes with every reply.
    const isThrottled = status === 429 || (status < 500 && codes.includes(status))
    if (!enableHeader) return undefined
    return (
      (isThrottled ? retryAfterOf(headers, retryHeaderName) : undefined) ?? retryAfterOf(headers)
    )
  }

  #refusal({ request, reply }: Answer, { origins }: Call): Refused {
    const isTrusted = origins.has(new URL(request.url).origin)
    const advice = isTrusted ? '' : '. It got no credentials, as it is not in trustedOrigins'
    return new Refused(
      reply.describe(this.scrub(reply.text.slice(0, 65_536))) + advice,
      reply.status,
    )
  }

  /** A token may expire sooner than it said, so one that is refused is renewed once. */
  async #authorised(call: Call, mayRenew = true): Promise<Answer> {
    const source = this.#authentication.token
    const token = await untilAborted(Promise.resolve(source?.get()), call.signal)
    const answer = await this.#follow(call.build({ authToken: token }), token, call)
    if (!token || ![401, 403].includes(answer.reply.status)) return answer
    if (!call.origins.has(new URL(answer.request.url).origin)) return answer
    source?.forget(token)
    return mayRenew ? this.#authorised(call, false) : answer
  }

  async #follow(first: HttpRequest, token: string | undefined, call: Call): Promise<Answer> {
    let next = first
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const isTrusted = call.origins.has(new URL(next.url).origin)
      const request = isTrusted
        ? this.#authentication.authorise(next, token)
        : this.#anonymous(next)
      if (isTrusted) {
        this.#credentials = [token ?? '', ...secretsAmong(Object.entries(request.headers))]
        this.#params = secretsAmong(new URL(first.url).searchParams)
      }
      const reply = await this.#client.exchange(request, call.signal)
      const location = REDIRECTS.includes(reply.status) && reply.headers.get('location')
      const url = location && URL.parse(location, request.url)
      if (!url || !/^https?:$/.test(url.protocol)) return { request, reply }
      next = { ...next, url: url.href, ...(reply.status < 307 && { method: 'GET', body: '' }) }
    }
    throw new Error(`${new URL(first.url).origin} redirects more than ${MAX_REDIRECTS} times`)
  }

  /** Any header or body of the config's may hold a secret, so a stranger gets none. */
  #anonymous({ url, method, headers: { accept }, body }: HttpRequest): HttpRequest {
    const hidden = [...this.#templates.hidden].filter(({ length }) => length >= SHORTEST_SOUGHT)
    if (!body && !this.holdsCredential(url, [...hidden, ...this.#params]))
      return { url, method, headers: accept ? { accept } : {}, body }
    const { origin } = new URL(url)
    throw new Error(
      `A link would carry a secret or a body to ${origin}, which is not in trustedOrigins`,
    )
  }
}
