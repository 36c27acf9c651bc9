import { TrieRouter } from 'hono/router/trie-router'
import { getPathNoStrict, getQueryParam } from 'hono/utils/url'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import { remember } from '../../core/remember.ts'
import { errorAt } from '../../core/schema/config-error.ts'
import { Busy } from '../../delivery/index.ts'
import { RegexLimitError } from '../../formats/regex/index.ts'
import { REPLIES, Refusal, reply, retryHeadersOf } from '../replies.ts'
import type { CommonConfig } from '../schema.ts'
import type { Fetch, Route } from '../source.ts'
import { allowingOrigins } from './cross-origin.ts'
import { type Handler, HttpRequest, type RequestSetting, type Target } from './request.ts'

const REFUSED: Metric = {
  name: 'requests_refused_total',
  help: 'Requests that were refused, whole or from some event on, by HEC code',
}

/** A route, with the sources that it serves. */
export type ServedRoute = Route & { configs: CommonConfig[] }

type Resolved = Target & { handle: Handler | undefined }

const refuseAsHec = (refusal: Refusal): Response =>
  reply(refusal.reply, refusal.details, retryHeadersOf(refusal))

/** Serves the routes of all sources on one port. */
export function compileRouter(routes: ServedRoute[], setting: RequestSetting): Fetch {
  const { host } = setting

  function refusalOf(error: unknown): Refusal {
    if (error instanceof Refusal) return error
    if (error instanceof Busy) return new Refusal('busy', {}, error.retryAfterSeconds)
    if (error instanceof RegexLimitError)
      return new Refusal('invalidFormat', { reason: error.message })
    host.log.error('A request failed', { error: messageOf(error) })
    return new Refusal('internalError')
  }

  function counted(refusal: Refusal): Refusal {
    host.metrics.counter(REFUSED, { code: `${REPLIES[refusal.reply][1]}` }).value++
    return refusal
  }

  async function serve(route: Route, request: HttpRequest): Promise<Response> {
    try {
      const { method } = request.raw
      return route.methods.includes(method)
        ? await route.handle(request)
        : (route.challenge?.(request) ?? otherMethod(route, method))
    } catch (error) {
      return (route.refuse ?? refuseAsHec)(counted(refusalOf(error)), request)
    } finally {
      request.close()
    }
  }

  const router = new TrieRouter<Handler>()
  const ordered = routes.toSorted((a, b) => Number(!!a.isLastResort) - Number(!!b.isLastResort))
  for (const [path, route] of byPath(ordered)) {
    const handle: Handler = (request) => serve(route, request)
    router.add('ALL', path, route.configs.reduce(allowingOrigins, handle))
  }
  // A sender asks for the same URL again and again.
  const resolve = remember((url) => {
    const [[match]] = router.match('ALL', getPathNoStrict({ url } as Request))
    return { handle: match?.[0], params: match?.[1], query: getQueryParam(url) } as Resolved
  })
  return (request, connection) => {
    const target = resolve(request.url)
    if (!target.handle) return refuseAsHec(counted(new Refusal('notFound')))
    return target.handle(new HttpRequest(request, target, connection, setting))
  }
}

/** As Splunk answers. Docker starts no container unless OPTIONS gets 200. */
function otherMethod({ methods, isLastResort }: Route, method: string): Response {
  if (isLastResort) throw new Refusal('notFound')
  const headers = { allow: [...methods, 'OPTIONS'].join() }
  return method === 'OPTIONS'
    ? new Response(null, { headers })
    : reply('wrongMethod', undefined, headers)
}

function byPath(routes: ServedRoute[]): Map<string, ServedRoute> {
  const owners = new Map<string, ServedRoute>()
  for (const route of routes) {
    for (const given of route.paths) {
      const path = given.replace(/(?<=.)\/$/, '')
      const owner = owners.get(path)
      if (owner && owner !== route) {
        const cause = `The path ${given} belongs to the source "${owner.configs[0]?.id}"`
        throw errorAt(route.source ? [route.source.index] : [], cause)
      }
      owners.set(path, route)
    }
  }
  return owners
}
