import * as v from 'valibot'
import type { Host } from '../../core/host.ts'
import { option, section } from '../../core/schema/section.ts'
import { authenticator, sendersOfAll } from '../http/authentication.ts'
import type { HttpRequest } from '../http/request.ts'
import { Refusal } from '../replies.ts'
import { recordEntries } from '../schema.ts'
import {
  checkSockets,
  DEFAULT_KEYS,
  fixedPort,
  socketEntries,
  tlsFilesOf,
} from '../sockets/schema.ts'
import { type Route, type Source, sourceType } from '../source.ts'
import { failureOf, MAX_MESSAGE_BYTES } from './protocol.ts'

const PROTOBUF = 'application/x-protobuf'

const schema = section({
  type: v.literal('open_telemetry'),
  ...recordEntries,
  grpcPort: option(fixedPort, 'Also takes gRPC, on this port. Its usual one is 4317.'),
  host: option(v.string(), 'The address of `grpcPort`. By default, `listen.host`.'),
  tls: socketEntries.tls,
  http: option(v.boolean(), 'Takes HTTP. By default, unless `tls` demands client certificates.'),
})

/** HTTP would be a way round the client certificates of `grpcPort`. */
const takesHttp = (config: v.InferOutput<typeof schema>) => config.http ?? !tlsFilesOf(config)?.ca

const isJson = ({ headers }: HttpRequest) => /json/i.test(headers.get('content-type') ?? '')

function routeOf(sources: Source[], host: Host): Route {
  const authenticate = authenticator(sendersOfAll(sources))
  return {
    paths: ['/v1/logs'],
    methods: ['POST'],
    async handle(request) {
      const sender = authenticate(request)
      if (!/json|protobuf/i.test(request.headers.get('content-type') ?? '')) {
        const reason = `Content-Type must be ${PROTOBUF} or application/json`
        throw new Refusal('unsupportedEncoding', { reason })
      }
      const ingest = request.admit(sender)
      const body = await request.bytes(sender, MAX_MESSAGE_BYTES)
      const { receiveLogs, encode } = await import('./receive.ts')
      const response = await receiveLogs(body, isJson(request), ingest, host)
      if (isJson(request)) return Response.json(response)
      const headers = { 'content-type': PROTOBUF }
      return new Response(encode('ExportLogsServiceResponse', response), { headers })
    },
    async refuse(refusal, request) {
      const { status, code, headers } = failureOf(refusal)
      const failure = { code, message: refusal.message }
      if (isJson(request)) return Response.json(failure, { status, headers })
      const { encode } = await import('./receive.ts')
      return new Response(encode('Status', failure), {
        status,
        headers: { ...headers, 'content-type': PROTOBUF },
      })
    },
  }
}

/** OpenTelemetry's logs, over HTTP and gRPC. A request's token decides its source. */
export const otlpSource = sourceType(schema, {
  isAnonymous: ({ anonymous }) => anonymous,
  check(config, host) {
    if (config.tls && !config.grpcPort) {
      throw new Error('"tls" is for "grpcPort"; HTTP has "listen.tls"')
    }
    if (config.http === false && !config.grpcPort)
      throw new Error('Give a "grpcPort", or take HTTP')
    checkSockets(config, host)
  },
  routes(sources, { host }) {
    const own = sources.filter(({ config }) => takesHttp(config))
    return own.length > 0 ? [routeOf(own, host)] : []
  },
  liveKeys: DEFAULT_KEYS,
  needsStart: ({ grpcPort }) => grpcPort !== undefined,
  ports: ({ host, grpcPort }) => ({ host, tcp: [grpcPort] }),
  async start(config, context) {
    const { listenGrpc } = await import('./grpc.ts')
    return listenGrpc(config.grpcPort as number, config, context)
  },
})
