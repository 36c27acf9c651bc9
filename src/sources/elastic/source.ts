import { Buffer } from 'node:buffer'
import * as v from 'valibot'
import { option, section } from '../../core/schema/section.ts'
import { Arrival } from '../../event/metadata.ts'
import { decoding } from '../decoding.ts'
import { authenticator, sendersOfAll } from '../http/authentication.ts'
import type { HttpRequest } from '../http/request.ts'
import { brokenFurther, countSkipped, countUntimed } from '../records.ts'
import { plainStatusOf, Refusal, retryHeadersOf } from '../replies.ts'
import { path, recordEntries } from '../schema.ts'
import { type Route, type RouteContext, type Source, sourceType } from '../source.ts'
import type { Action, Failure } from './action.ts'
import { BulkReader } from './bulk-reader.ts'
import { handshakeOf } from './handshake.ts'

const schema = section({
  type: v.literal('elastic'),
  ...recordEntries,
  elasticAPI: option(path, 'The path that `/_bulk` and the other endpoints lie below.', '/'),
  version: option(
    v.pipe(v.string(), v.regex(/^\d+\.\d+\.\d+/, 'Expected a version, such as "9.1.0"')),
    'The version of Elasticsearch that senders are told.',
    '8.19.0',
  ),
})
type ElasticSource = Source<v.InferOutput<typeof schema>>

/** Elastic's clients refuse any reply without the product's name. */
const HEADERS = { 'content-type': 'application/json', 'x-elastic-product': 'Elasticsearch' }

/** Typed clients demand all of these. */
const CREATED = { _version: 1, result: 'created', _shards: { total: 1, successful: 1, failed: 0 } }

const ERROR_TYPES: Record<number, string> = {
  401: 'security_exception',
  403: 'security_exception',
  503: 'es_rejected_execution_exception',
}

/** An API key is the base64 of `id:key`, whose key is the token, or else the token as it is. */
function apiKeyIn(headers: Headers): string | undefined {
  const key = /^ApiKey +(\S+)/i.exec(headers.get('authorization') ?? '')?.[1]
  return key && (/^[!-9;-~]*:([!-~]+)$/.exec(Buffer.from(key, 'base64').toString())?.[1] ?? key)
}

function refuse(refusal: Refusal): Response {
  const status = plainStatusOf(refusal)
  const type = ERROR_TYPES[status] ?? 'illegal_argument_exception'
  return failed({ status, type, reason: refusal.message }, retryHeadersOf(refusal))
}

function failed({ status, type, reason }: Omit<Failure, 'cause'>, more?: object): Response {
  const error = { type, reason }
  // Java's client sends its password only when it is asked to.
  const challenge = status === 401 && { 'www-authenticate': 'Basic realm="breakwater"' }
  const headers = { ...HEADERS, ...more, ...challenge }
  return Response.json({ error: { root_cause: [error], ...error }, status }, { status, headers })
}

/** The endpoints of the sources below one path. A request's token decides its source. */
function routesOf(base: string, sources: ElasticSource[], { host, limits }: RouteContext): Route[] {
  const authenticate = authenticator(sendersOfAll(sources), apiKeyIn)

  /** Resolves when the body's documents are safe. */
  async function read(request: HttpRequest, now: number, action?: Action): Promise<BulkReader> {
    const sender = authenticate(request)
    let reader!: BulkReader
    await request.ingest(sender, (current) => {
      const { origin, defaults, allowsIndex } = current
      const arrival = new Arrival({ origin, metadata: defaults, peer: () => request.address })
      const index = request.param('index')
      reader = new BulkReader({
        arrival,
        index,
        action,
        allowsIndex,
        maxBytes: limits.maxEnvelopeBytes,
        now,
      })
      const lines = decoding(reader, undefined, current.invalidBodies)
      return {
        push: (chunk) => brokenFurther(lines.push(chunk), current),
        end: () => brokenFurther(lines.end(), current),
      }
    })
    const { items, untimed } = reader
    if (items.length === 0) throw new Refusal('noData')
    const failures = Object.entries(reader.failures)
    for (const [cause, count] of failures) countSkipped(host, sender, cause, count)
    countUntimed(host, untimed)
    return reader
  }

  async function single(request: HttpRequest): Promise<Response> {
    const [index, id] = [request.param('index'), request.param('id')]
    const { lastFailure } = await read(request, host.clock.now(), { name: 'index', index, id })
    if (lastFailure) return failed(lastFailure)
    const result = { _index: index, _id: id ?? crypto.randomUUID(), ...CREATED }
    return Response.json(result, { status: 201, headers: HEADERS })
  }

  async function bulk(request: HttpRequest): Promise<Response> {
    const now = host.clock.now()
    const { items, lastFailure } = await read(request, now)
    const took = Math.max(0, Math.round(host.clock.now() - now))
    const body = `{"took":${took},"errors":${lastFailure !== undefined},"items":[${items.join()}]}`
    return new Response(body, { headers: HEADERS })
  }

  const handshakes = new Map(sources.map(({ config }) => [config.id, handshakeOf(config.version)]))
  const handshake = Object.keys(handshakeOf('')).map((path) => ({
    paths: [base + path],
    methods: path.endsWith('*') ? ['GET', 'HEAD', 'PUT', 'POST'] : ['GET', 'HEAD'],
    handle: (request: HttpRequest) =>
      Response.json(handshakes.get(authenticate(request).origin.sourceId)?.[path], {
        headers: HEADERS,
      }),
  }))
  const paths = ['/_bulk', '/:index/_bulk', '/:index/:type/_bulk'].map((path) => base + path)
  const singlePaths = ['_doc', '_doc/:id', '_create/:id'].map((path) => `${base}/:index/${path}`)
  // Logstash and others create an index or alias that is missing, and stop if they can't.
  const exists = {
    paths: [`${base}/:index`],
    methods: ['HEAD'],
    isLastResort: true,
    handle(request: HttpRequest) {
      authenticate(request)
      return new Response(null, { headers: HEADERS })
    },
  }
  const routes = [
    { paths, methods: ['POST', 'PUT'], handle: bulk },
    { paths: singlePaths, methods: ['POST', 'PUT'], handle: single },
    ...handshake,
    exists,
  ]
  return routes.map((route) => ({ ...route, refuse }))
}

/** Elasticsearch's `_bulk`, and what its senders ask first. */
export const elasticSource = sourceType(schema, {
  isAnonymous: ({ anonymous }) => anonymous,
  routes: (sources, context) =>
    [...Map.groupBy(sources, ({ config }) => config.elasticAPI.replace(/\/$/, ''))]
      // `/INDEX/_bulk` of a shorter path would take the `/_bulk` of a longer one.
      .sort(([one], [other]) => other.length - one.length)
      .flatMap(([base, own]) => routesOf(base, own, context)),
})
