import type { Host } from '../../core/host.ts'
import { type Fields, stringifyJson } from '../../core/values.ts'
import type { Reply } from '../../destinations/sender/client.ts'
import { digest } from '../../expressions/index.ts'
import { type Answer, type Api, Refused } from './api.ts'
import { documentOf, isErrorPage } from './document.ts'
import type { Pager } from './paging.ts'
import type { Endpoint } from './request.ts'
import type { Pagination, RestConfig } from './schema.ts'

/** A feed always has a next link, as Okta's does. Others, as Microsoft's, go on after empty pages. */
const MOST_EMPTY_PAGES = { feed: 5, other: 100 }
const USUAL_MOST_PAGES = 50
/** How an API may answer a request for the page after its last. */
const PAST_THE_END = [400, 404, 416, 422]
/** A larger reply is not parsed just to see whether it is an error. */
const LARGEST_ERROR_BYTES = 16 << 10

export interface Walk {
  config: RestConfig
  pagination: Pagination
  stopsWhenEmpty?: boolean
  api: Api
  endpoint: Endpoint
  pager: Pager
  host: Host
  origins: Set<string>
  signal: AbortSignal
  /** When the run must stop asking, in epoch milliseconds. */
  deadline: number
  /** Takes a page, and counts its records. */
  take(answer: Answer, document: () => unknown, variables: Fields): Promise<number>
  /** Whether the state makes a later run fetch the pages that are left. Undefined without one. */
  willResume(): boolean | undefined
}

/** Fetches page after page. Gives false if it stopped before the last. */
export async function walkPages(walk: Walk): Promise<boolean> {
  const { config, pagination, api, endpoint, pager, host, origins, signal } = walk
  const isFeed =
    pagination.type === 'response_header_link' && !pagination.nextRelationAttribute.includes('.')
  const mostEmpty = walk.stopsWhenEmpty ? 1 : MOST_EMPTY_PAGES[isFeed ? 'feed' : 'other']
  const visited = new Set<string>()
  let before: Reply | undefined
  const leads = pagination.type === 'response_header' ? [pagination.attribute].flat() : ['link']
  const isSame = (one: Reply, other: Reply) =>
    one.body.equals(other.body) &&
    leads.every((name) => one.headers.get(name) === other.headers.get(name))
  let empty = 0

  for (let cursor = pager.first, pages = 1; ; pages++) {
    const { variables } = cursor
    const build = (more: Fields) =>
      endpoint.request({ ...cursor, variables: { ...variables, ...more } }, origins)
    const answer = await api.call({ build, origins, signal }).catch((error) => {
      if (!pager.mayHaveEnded || !(error instanceof Refused && PAST_THE_END.includes(error.status)))
        throw error
    })
    if (!answer) return true
    const { reply, request } = answer
    if (before && isSame(reply, before)) {
      if (pager.mayHaveEnded) return true
      throw new Error('The API gave the same page twice, so "pagination" does not fit it')
    }
    // Taken for the last page, it would move the state past all that follow.
    if (before && reply.body.length < LARGEST_ERROR_BYTES && isErrorPage(reply.text, before.text)) {
      if (pager.mayHaveEnded) return true
      throw new Error(reply.describe(`an error in place of a page: ${api.scrub(reply.text)}`))
    }
    let parsed: { document: unknown } | undefined
    const document = () => {
      parsed ??= { document: documentOf(reply.text) }
      return parsed.document
    }
    const records = await walk.take(answer, document, variables)
    before = records > 0 ? reply : undefined
    empty = records > 0 ? 0 : empty + 1

    const next = pager.next({ url: request.url, reply, document, records })
    if (!next || empty >= mostEmpty) return true
    const key = digest('sha1', stringifyJson(next))
    // A feed that has nothing new names the same position again.
    if (visited.has(key) && (empty > 0 || next.link)) return true
    visited.add(key)
    cursor = next

    const isLate = host.clock.now() > walk.deadline
    const { maxPages } = pagination
    if (!isLate && (maxPages === 0 || pages < (maxPages ?? USUAL_MOST_PAGES))) continue
    const isAskedFor = isLate || maxPages !== undefined
    const details = { subject: config.id, pages }
    if (walk.willResume() ?? isAskedFor) {
      host.log.warn(`A run stopped at its ${isLate ? 'jobTimeout' : 'maxPages'}`, details)
      return false
    }
    if (isLate) throw new Error(`The run reached its jobTimeout after ${pages} pages`)
    if (isAskedFor)
      host.log.warn('A run goes past maxPages, as the next would not fetch the rest', details)
  }
}
