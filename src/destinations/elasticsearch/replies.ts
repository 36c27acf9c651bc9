import { isRecord } from '../../core/values.ts'
import type { Problem } from '../destination.ts'
import type { Reply } from '../sender/client.ts'
import { ACCEPTED, type Verdict } from '../sender/service.ts'
import { falseSuccess, faultOf, isSuccess, problemOf } from '../sender/status.ts'

export const FILTER_PATH = 'errors,items.*.status,items.*.error,items.*.failure_store'

/** These say nothing against the document, though they come with a 400. */
const INDEX_FAULTS = /^(?:index_closed|cluster_block|validation)_exception|^\w+: pipeline with id/
const NO_ERRORS = /^\{(?:"\w+":\d+,)*"errors":false,(?:"\w+":\d+,)*"items":\[/

/** An ingest pipeline that throws gives 500. Any other fault but a 429 lies with the index. */
function itemProblemOf(reply: Reply, status: number, isBusy: boolean, detail: string): Problem {
  if (status === 500) return faultOf(reply, detail)
  return { ...problemOf(reply, isBusy ? 'busy' : 'config', detail), mayBeLocal: status !== 429 }
}

function causeOf(error: unknown): string {
  if (!isRecord(error)) return String(error)
  return `${error.type}: ${error.reason}${error.caused_by ? ` (${causeOf(error.caused_by)})` : ''}`
}

/** The usual reply, which need not be parsed. */
function isPlainSuccess({ text }: Reply, count: number): boolean {
  if (!NO_ERRORS.test(text) || text.includes('"used"')) return false
  for (let at = 0; count > 0; count--) {
    at = text.indexOf('status"', at) + 1
    if (at === 0) return false
  }
  return true
}

/** `canMend` tells whether the document at that place can be written so as to avoid this error. */
export function readBulkReply(
  reply: Reply,
  count: number,
  canMend: (place: number, error: string) => boolean,
): Verdict | undefined {
  if (!isSuccess(reply)) return undefined
  if (isPlainSuccess(reply, count)) return ACCEPTED
  const { errors, items } = reply.json ?? {}
  if (errors === false && items === undefined) return ACCEPTED
  if (typeof errors !== 'boolean' || !Array.isArray(items) || items.length !== count) {
    return falseSuccess(reply)
  }

  const refused = new Map<number, string>()
  const places: number[] = []
  const mendable: number[] = []
  let problem: Problem | undefined
  for (const [place, item] of items.entries()) {
    const {
      status = errors ? undefined : 201,
      error,
      failure_store,
    } = item.create ?? item.index ?? {}
    if (failure_store === 'used') {
      refused.set(
        place,
        reply.describe('it rejected the document, and keeps why in its failure store'),
      )
      continue
    }
    // A conflict means that an earlier try stored the document.
    if (status < 300 || status === 409) continue
    const cause = causeOf(error)
    const detail = `item ${status}, ${cause}`
    const isBusy = status === 408 || status === 429 || status >= 500
    if (isBusy || [401, 403, 404, undefined].includes(status) || INDEX_FAULTS.test(cause)) {
      places.push(place)
      problem ??= itemProblemOf(reply, status, isBusy, detail)
    } else if (canMend(place, cause)) mendable.push(place)
    else refused.set(place, reply.describe(detail))
  }
  if (problem && places.length === count) return { is: 'failed', problem }
  return { is: 'mixed', refused, mendable, failed: problem && { places, problem } }
}
