import { Buffer } from 'node:buffer'
import * as v from 'valibot'
import { decodeText } from '../core/bytes.ts'
import { positiveInteger, secret } from '../core/schema/common.ts'
import { described, option, section } from '../core/schema/section.ts'
import { textOf } from '../core/values.ts'
import { bearer, clientCredentials } from './auth/oauth.ts'
import { staticAuth } from './auth/static.ts'
import { httpType } from './destination-type.ts'
import { formatOptions, lineEncoder } from './encoding/formats.ts'
import { quotedRaw } from './encoding/record.ts'
import { planned } from './encoding/template.ts'
import { basicAuthOptions, commonOptions, httpOptions, name, poolOptions, url } from './options.ts'
import { type Client, objectIn, type Reply } from './sender/client.ts'
import { keyOf, type Part } from './sender/parts.ts'
import { ACCEPTED, AS_ARRAY, type Credentials, type Verdict } from './sender/service.ts'
import { falseSuccess, isSuccess, reportsFailure } from './sender/status.ts'

const oauth = section({
  tokenUrl: described(url, 'The token endpoint.'),
  clientId: described(name, "The client's id."),
  clientSecret: described(secret, "The client's secret."),
  scope: option(name, 'The scope to ask for.'),
})

const schema = section({
  ...commonOptions('webhook', 'Any HTTP endpoint.'),
  ...poolOptions('The endpoint.'),
  method: option(v.picklist(['POST', 'PUT', 'PATCH']), 'The method.', 'POST'),
  framing: option(
    v.picklist(['ndjson', 'array', 'single']),
    'An event a line, a JSON array of events, or an event a request.',
    'ndjson',
  ),
  ...formatOptions,
  maxRequestEvents: option(positiveInteger, 'The most events in a request.'),
  ...basicAuthOptions,
  token: option(secret, 'A bearer token.'),
  oauth: option(oauth, "OAuth's client credentials flow."),
  signingSecret: option(secret, 'A whsec_ secret, to sign as Standard Webhooks specifies.'),
  ...httpOptions({ compress: false, maxRequestBytes: 1_000_000 }),
})

const FRAMES = { ndjson: { separator: '\n' }, array: AS_ARRAY, single: { separator: '' } }
const HMAC = { name: 'HMAC', hash: 'SHA-256' }

/** Adds a signature of the body, before any gzip, to whatever other credentials there are. */
function signing(secret: string, client: Client, others: Credentials | undefined): Credentials {
  const encodedKey = client.secrets.keep(secret.replace(/^whsec_/, ''))
  if (!/^[A-Za-z\d+/]{2,}={0,2}$/.test(encodedKey)) {
    throw new Error('"signingSecret" must be base64, after any whsec_')
  }
  const keyBytes = Buffer.from(encodedKey, 'base64')
  return {
    renew: others?.renew,
    async headersFor(request, body) {
      const timestamp = String(Math.floor(client.host.clock.now() / 1000))
      const prefix = Buffer.from(`${request.headers['webhook-id']}.${timestamp}.`)
      const key = await crypto.subtle.importKey('raw', keyBytes, HMAC, false, ['sign'])
      const signature = await crypto.subtle.sign(HMAC, key, Buffer.concat([prefix, body]))
      return {
        ...(await others?.headersFor(request, body)),
        'webhook-timestamp': timestamp,
        'webhook-signature': `v1,${Buffer.from(signature).toString('base64')}`,
      }
    },
  }
}

function contentTypeOf({ format, framing }: v.InferOutput<typeof schema>): string {
  if (format === 'raw' && framing !== 'array') return 'text/plain; charset=utf-8'
  return framing === 'ndjson' ? 'application/x-ndjson' : 'application/json'
}

/** An endpoint may answer with the event that it stored, whose own keys may speak of a failure. */
function isEcho({ json = {} }: Reply, { entries }: Part): boolean {
  const sent = entries.length === 1 ? objectIn(decodeText(entries[0].text)) : undefined
  const isRepeated = ([key, value]: [string, unknown]) => textOf(json[key]) === textOf(value)
  return sent !== undefined && Object.entries(sent).every(isRepeated)
}

function readReply(reply: Reply, part: Part): Verdict | undefined {
  if (!isSuccess(reply)) return undefined
  return reportsFailure(reply) && !isEcho(reply, part) ? falseSuccess(reply) : ACCEPTED
}

export const webhook = httpType(schema, (config, client) => {
  const { format, framing, oauth, signingSecret } = config
  const headers = { 'content-type': contentTypeOf(config), ...staticAuth(config, client) }
  const token =
    oauth &&
    clientCredentials(client, client.url(oauth.tokenUrl, '/', 'oauth'), {
      id: oauth.clientId,
      secret: client.secret(oauth.clientSecret, 'oauth', 'clientSecret'),
      scope: oauth.scope,
    })
  const credentials = token && bearer(token)

  return {
    urls: client.urls(config),
    loadBalanced: config.loadBalanced,
    credentials: signingSecret
      ? signing(client.secret(signingSecret, 'signingSecret'), client, credentials)
      : credentials,
    maxEvents: framing === 'single' ? 1 : config.maxRequestEvents,
    encode: format === 'raw' && framing === 'array' ? planned(quotedRaw) : lineEncoder(config),
    bodyDepth: format === 'json' ? 1 : 0,
    ...FRAMES[framing],
    call: ({ href }, part) => ({
      url: href,
      method: config.method,
      headers: { ...headers, 'webhook-id': keyOf(part) },
      read: (reply) => readReply(reply, part),
    }),
  }
})
