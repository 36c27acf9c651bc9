import { Buffer } from 'node:buffer'
import * as v from 'valibot'
import type { Client } from '../sender/client.ts'
import type { Expiring } from './expiring.ts'
import { accessToken } from './oauth.ts'

const RS256 = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }
const PRIVATE_KEY = /-----BEGIN PRIVATE KEY-----([^-]+)-----END PRIVATE KEY-----/

const keyFile = v.pipe(
  v.string(),
  v.trim(),
  v.parseJson(),
  v.object({
    client_email: v.string(),
    private_key: v.pipe(v.string(), v.regex(PRIVATE_KEY)),
    private_key_id: v.optional(v.string()),
    token_uri: v.optional(v.string(), 'https://oauth2.googleapis.com/token'),
  }),
)

const base64url = (value: object): string =>
  Buffer.from(JSON.stringify(value)).toString('base64url')

/** Exchanges a JWT, signed with a service account's key, for access tokens. */
export function serviceAccount(
  client: Client,
  keyJson: string,
  tokenUrl?: URL,
  more: { scope?: string; sub?: string } = {},
): Expiring<string> {
  const parsed = v.safeParse(keyFile, keyJson)
  if (!parsed.success) {
    throw new Error("Expected a service account's JSON key, with client_email and private_key")
  }
  const account = parsed.output
  const url = tokenUrl ?? client.url(account.token_uri, '/', 'credentials')
  const keyBytes = Buffer.from(PRIVATE_KEY.exec(account.private_key)?.[1] ?? '', 'base64')

  return accessToken(client, url, async () => {
    const issuedAt = Math.floor(client.host.clock.now() / 1000)
    const header = base64url({ alg: 'RS256', typ: 'JWT', kid: account.private_key_id })
    const claims = base64url({
      iss: account.client_email,
      scope: 'https://www.googleapis.com/auth/cloud-platform',
      aud: url.href,
      iat: issuedAt,
      exp: issuedAt + 3600,
      ...more,
    })
    const key = await crypto.subtle.importKey('pkcs8', keyBytes, RS256, false, ['sign'])
    const signature = await crypto.subtle.sign(RS256, key, Buffer.from(`${header}.${claims}`))
    return {
      grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
      assertion: `${header}.${claims}.${Buffer.from(signature).toString('base64url')}`,
    }
  })
}
