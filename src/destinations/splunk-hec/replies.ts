import type { Problem } from '../destination.ts'
import type { Reply } from '../sender/client.ts'
import type { Part } from '../sender/parts.ts'
import type { Verdict } from '../sender/service.ts'
import { failed, falseSuccess, isSuccess, problemOf, reportsFailure } from '../sender/status.ts'

const SUCCESS_CODES = new Set([0, 24, 25, 200])
const CONFIG_CODES = new Set([1, 2, 3, 4, 10, 11, 14, 16, 21, 22, 28])
const BAD_EVENT_CODES = new Set([6, 7, 12, 13, 15])
const INVALID_FORMAT = 6
const INCORRECT_INDEX = 7

/** Starts waiting for the reply's acknowledgement, if it offers one. */
type Confirm = () => Promise<Problem | undefined> | undefined

/** Simple receivers answer with nothing, or with a word such as "OK". */
export function isHecSuccess(reply: Reply): boolean {
  const { json, text } = reply
  if (!json)
    return /^\W{0,3}(?:ok(?:ay)?|success|accepted|received|done|true|thanks)?\W{0,3}$/i.test(text)
  return !reportsFailure(reply) && SUCCESS_CODES.has(Number(json.code ?? 0))
}

export function readHecReply(
  reply: Reply,
  part: Part,
  isRaw: boolean,
  confirm: Confirm,
): Verdict | undefined {
  if (isSuccess(reply)) {
    return isHecSuccess(reply) ? { is: 'accepted', confirmed: confirm() } : falseSuccess(reply)
  }
  const code = Number(reply.json?.code)
  if (CONFIG_CODES.has(code)) return failed(reply, 'config')
  // On the raw endpoint the index is the whole request's, and events are numbered Splunk's way.
  if (isRaw)
    return code === INCORRECT_INDEX ? { is: 'refused', reason: reply.describe() } : undefined

  const reported = reply.json?.['invalid-event-number']
  const isBadEvent = reply.status === 400 && BAD_EVENT_CODES.has(code)
  if (typeof reported !== 'number' || !Number.isInteger(reported)) {
    return isBadEvent ? { is: 'bisect', reason: reply.describe(), blames: 'data' } : undefined
  }
  // Code 7 counts from 1. Whether "busy" does is unknown, and a duplicate is better than a loss.
  const place = isBadEvent && code !== INCORRECT_INDEX ? reported : Math.max(0, reported - 1)
  const { length } = part.entries
  if (place < 0 || place >= length) return undefined
  // Splunk Cloud answers a request that is too large with code 6.
  if (place === 0 && (!isBadEvent || (code === INVALID_FORMAT && length > 1))) return undefined
  const confirmed = place > 0 ? confirm() : undefined
  if (isBadEvent) {
    const refused = new Map([[place, reply.describe(`${reply.json?.text} (code ${code})`)]])
    return { is: 'mixed', refused, unreadFrom: place + 1, confirmed }
  }
  const places = Array.from({ length: length - place }, (_, offset) => place + offset)
  const problem = problemOf(reply, 'busy')
  return { is: 'mixed', refused: new Map(), failed: { places, problem }, confirmed }
}
