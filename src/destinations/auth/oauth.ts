import { type Client, Failure, type Reply } from '../sender/client.ts'
import type { Credentials } from '../sender/service.ts'
import { isSuccess, problemOf } from '../sender/status.ts'
import { type Expiring, expiring } from './expiring.ts'

const ASSUMED_LIFE_SECONDS = 300
const BEARER = 'Bearer '

type Grant = Record<string, string>

export const lifeSecondsOf = ({ json }: Reply): number =>
  Number(json?.expires_in) || ASSUMED_LIFE_SECONDS

/** To end a message. Only the standard's own keys are quoted: the rest of the reply may hold a token. */
export function oauthErrorIn({ json }: Reply): string {
  const texts = [json?.error, json?.error_description].filter((text) => typeof text === 'string')
  const detail = texts.join(': ')
  return detail && ` (${detail})`
}

/** An access token from a token endpoint. */
export function accessToken(
  client: Client,
  tokenUrl: URL,
  grant: () => Grant | Promise<Grant>,
): Expiring<string> {
  return expiring(client.host.clock, async () => {
    const form = await grant()
    const reply = await client.exchange({
      url: tokenUrl.href,
      method: 'POST',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams(form).toString(),
    })
    const value = reply.json?.access_token
    if (!isSuccess(reply) || typeof value !== 'string') {
      let detail = oauthErrorIn(reply)
      if (form.assertion) detail = detail.replaceAll(form.assertion, '***')
      const kind = reply.status >= 500 || reply.status === 429 ? 'busy' : 'config'
      throw new Failure(problemOf(reply, kind, `no access token${detail}`))
    }
    return { value, lifeSeconds: lifeSecondsOf(reply) }
  })
}

export const bearer = (token: Expiring<string>): Credentials => ({
  headersFor: async () => ({ authorization: BEARER + (await token.get()) }),
  renew: (refused) => token.forget(refused.authorization.slice(BEARER.length)),
})

export function clientCredentials(
  client: Client,
  tokenUrl: URL,
  { id, secret, scope }: { id: string; secret: string; scope?: string },
): Expiring<string> {
  const grant: Grant = { grant_type: 'client_credentials', client_id: id, client_secret: secret }
  if (scope) grant.scope = scope
  return accessToken(client, tokenUrl, () => grant)
}
