import { isNested } from '../../core/values.ts'
import type { Problem } from '../destination.ts'
import type { Reply } from './client.ts'
import { ACCEPTED, type Verdict } from './service.ts'
import { SUSPECT_AFTER } from './suspicion.ts'

/** These concern the credential, the URL or the method, so that other events would fare no better. */
const CONFIG_STATUSES = new Set([401, 402, 403, 404, 405, 407, 410, 411, 415, 421, 426, 501])
/** These concern the sender as a whole, and are never caused by one event. */
const THROTTLED_STATUSES = new Set([425, 429])
/** These mostly speak of the back end's load, so its events are suspected later. */
const BUSY_STATUSES = new Set([408, 503, 504, 507])
const FAILURE = /^(?:err(?:or)?|fail(?:ed|ure)?|rejected|denied|unauthori[sz]ed)$/i
const NO_ERROR = /^(?:0|false|none|null|ok|success)$/i

export const isSuccess = ({ status }: Reply): boolean => status >= 200 && status < 300

export function problemOf(reply: Reply, kind: Problem['kind'], detail?: string): Problem {
  const message = reply.describe(detail)
  return { kind, message, retryAfterMilliseconds: retryAfterOf(reply.headers) }
}

export const failed = (reply: Reply, kind: Problem['kind'], detail?: string): Verdict => ({
  is: 'failed',
  problem: problemOf(reply, kind, detail),
})

/** A failure that an event may cause, as well as the back end's own state. */
export const faultOf = (reply: Reply, detail?: string): Problem => ({
  ...problemOf(reply, 'busy', detail),
  suspectAfter: SUSPECT_AFTER[BUSY_STATUSES.has(reply.status) ? 'overload' : 'error'],
})

/** Whether its JSON says in one of the usual ways that the request failed, whatever its status. */
export function reportsFailure({ json = {} }: Reply): boolean {
  const isSet = (value: unknown) =>
    isNested(value) ? Object.keys(value).length > 0 : Boolean(value) && !NO_ERROR.test(`${value}`)
  return (
    [json.success, json.ok].some((value) => value === false || value === 'false') ||
    [json.status, json.result].some((value) => typeof value === 'string' && FAILURE.test(value)) ||
    [json.status, json.statusCode].some((value) => /^[45]\d\d$/.test(`${value}`)) ||
    [json.error, json.errors].some(isSet)
  )
}

/** For a success status that is no delivery: a failure in the body, or a proxy's login page. */
export function falseSuccess(reply: Reply): Verdict {
  if (!reportsFailure(reply)) {
    return failed(reply, 'config', `this is not the service's own reply: ${reply.text}`)
  }
  return { is: 'failed', problem: { ...faultOf(reply), kind: 'config' } }
}

/** The policy for whatever a service's own rules leave open. */
export function verdictByStatus(reply: Reply): Verdict {
  const { status } = reply
  if (isSuccess(reply)) {
    const isPlain = reply.text.trim() === '' || (reply.json && !reportsFailure(reply))
    return isPlain ? ACCEPTED : falseSuccess(reply)
  }
  if (status < 400) {
    const target = URL.parse(reply.headers.get('location') ?? '')?.origin ?? 'another path'
    return failed(reply, 'config', `a redirect to ${target}, which is never followed`)
  }
  if (CONFIG_STATUSES.has(status)) return failed(reply, 'config')
  if (THROTTLED_STATUSES.has(status)) return failed(reply, 'busy')
  if (status >= 500 || status === 408) return { is: 'failed', problem: faultOf(reply) }
  // Servers answer 400 to a URL that says http:// where https:// is due.
  if (/HTTP request (?:was sent )?to (?:an )?HTTPS/.test(reply.text)) return failed(reply, 'config')
  return {
    is: 'bisect',
    reason: reply.describe(),
    blames: status === 413 ? 'size' : undefined,
  }
}

/** A date or an epoch time is measured against the server's own clock, where the reply gives it. */
export function retryAfterOf(headers: Headers, name = 'retry-after'): number | undefined {
  const value = headers.get(name)?.trim()
  if (!value) return undefined
  if (/^\d{1,9}(?:\.\d+)?$/.test(value)) return Number(value) * 1000
  const time = /^\d{10}(?:\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value)
  const wait = time - (Date.parse(headers.get('date') ?? '') || Date.now())
  return Number.isNaN(wait) ? undefined : Math.max(0, wait)
}
