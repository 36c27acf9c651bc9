import { Buffer } from 'node:buffer'
import { remember } from '../../core/remember.ts'
import { Refusal } from '../replies.ts'
import { type Sender, tokenChecker } from '../senders.ts'
import { headerText } from './header-text.ts'
import type { HttpRequest } from './request.ts'

/** Gives the sender of a request, or throws Splunk's refusal. */
export type Authenticate = (request: HttpRequest) => Sender

function tokenIn(authorization: string): string {
  const gap = authorization.indexOf(' ')
  const scheme = authorization.slice(0, Math.max(gap, 0)).toLowerCase()
  const credentials = authorization.slice(gap + 1).trim()
  if (scheme === 'splunk' || scheme === 'bearer') return credentials
  if (scheme !== 'basic') throw new Refusal('invalidAuthorization')
  const userAndPassword = Buffer.from(credentials, 'base64').toString()
  const colon = userAndPassword.indexOf(':')
  if (colon < 0) throw new Refusal('invalidAuthorization')
  return userAndPassword.slice(colon + 1)
}

/** The senders of sources that share their paths, and so are told apart by their tokens. */
export function sendersOfAll(sources: readonly { senders: Sender[] }[]): Sender[] {
  const senders = sources.flatMap((source) => source.senders)
  const [one, other] = senders.filter(({ token }) => !token).map(({ origin }) => origin.sourceId)
  if (other)
    throw new Error(`"${one}" and "${other}" share their paths, so only one can be anonymous`)
  return senders
}

/** `ownToken` finds a token where the protocol has its own place for one. */
export function authenticator(
  senders: readonly Sender[],
  ownToken?: (headers: Headers) => string | null | undefined,
): Authenticate {
  const anonymous = senders.find((sender) => sender.secret === undefined)
  const senderWith = tokenChecker(senders)
  // Only a right header is remembered, and is found again by its hash.
  const senderBy = remember((authorization) => senderWith(tokenIn(headerText(authorization))))
  return ({ headers, query }) => {
    if (anonymous && senders.length === 1) return anonymous
    if (query.token) {
      const sender = senderWith(query.token)
      if (!sender.token?.allowQueryStringAuth) throw new Refusal('queryAuthOff')
      return sender
    }
    const own = ownToken?.(headers)
    if (own) return senderWith(headerText(own))
    const authorization = headers.get('authorization')
    if (authorization) return senderBy(authorization)
    if (anonymous) return anonymous
    throw new Refusal('tokenRequired')
  }
}
