import * as v from 'valibot'
import type { Host } from '../../core/host.ts'
import { at } from '../../core/schema/config-error.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { HEC_PATH, rawFramer } from '../hec/raw.ts'
import { ownIntakeEntries } from '../intakes.ts'
import { reply } from '../replies.ts'
import { encoding, paths, recordEntries } from '../schema.ts'
import { type Route, type Source, sourceType } from '../source.ts'
import { authenticator } from './authentication.ts'
import { signatureSchema } from './signatures.ts'
import { headerNames, signedReceiver, withHeaders } from './webhooks.ts'

const schema = section({
  type: v.literal('http'),
  ...recordEntries,
  ...ownIntakeEntries.http,
  encoding,
  paths: described(paths, 'Where senders post; a last `/*` takes everything below.'),
  signature: option(signatureSchema, 'Takes only bodies that are signed, which need no token.'),
  headerFields: option(headerNames, 'Request headers that become fields, in lower case.', []),
})

/** Okta sends its secret with no scheme before it. */
const bareToken = (headers: Headers) => /^\S+$/.exec(headers.get('authorization') ?? '')?.[0]

function routeOf(source: Source<v.InferOutput<typeof schema>>, host: Host): Route {
  const { paths, signature, headerFields } = source.config
  if (source.senders.length === 0) {
    throw new Error(
      'Nobody could send to this source: give it "authTokens" or a "signature", or set "anonymous" to true',
    )
  }
  const taken = paths.find((path) => path.startsWith(HEC_PATH))
  if (taken) throw new Error(`The path ${taken} belongs to HEC`)
  const authenticate = authenticator(source.senders, bareToken)
  const receiveSigned =
    signature && at(['signature'], () => signedReceiver(signature, headerFields, host))
  return {
    paths,
    methods: ['POST', 'PUT'],
    source,
    async handle(request) {
      const sender = authenticate(request)
      if (receiveSigned) return receiveSigned(request, sender)
      await request.ingest(sender, (current) =>
        withHeaders(rawFramer(request, current), headerFields, request),
      )
      return reply('success')
    },
    challenge(request) {
      const verification = request.headers.get('x-okta-verification-challenge')
      if (verification === null) return undefined
      authenticate(request)
      return Response.json({ verification })
    },
  }
}

/** Takes plain bodies from senders that don't speak HEC, and breaks them as `/raw` does. */
export const httpSource = sourceType(schema, {
  isAnonymous: ({ anonymous, signature }) => anonymous || signature !== undefined,
  routes: (sources, { host }) =>
    sources.map((source) => at([source.index], () => routeOf(source, host))),
})
