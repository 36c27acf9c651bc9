import { Buffer } from 'node:buffer'
import * as v from 'valibot'
import type { Host } from '../../core/host.ts'
import { isSameSecret } from '../../core/same-secret.ts'
import { reveal, secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { described, section } from '../../core/schema/section.ts'
import { Refusal } from '../replies.ts'
import { headerText } from './header-text.ts'

/** What a request's headers say of its body. */
interface Claim {
  /** Spaces part them. Any one may match, as senders sign with two secrets while they change over. */
  signatures: string
  /** What is signed before the body. */
  prefix: string
  /** Epoch seconds, where the scheme has them. */
  timestamp?: string
}

interface Scheme {
  key(secret: string): Buffer
  claim(header: (name: string) => string): Claim
  /** How an HMAC-SHA256 is written. */
  spell(digest: Buffer): string
}

const SCHEMES = {
  github: {
    key: (secret) => Buffer.from(secret),
    claim: (header) => ({ signatures: header('x-hub-signature-256'), prefix: '' }),
    spell: (digest) => `sha256=${digest.toString('hex')}`,
  },
  slack: {
    key: (secret) => Buffer.from(secret),
    claim(header) {
      const timestamp = header('x-slack-request-timestamp')
      return { signatures: header('x-slack-signature'), prefix: `v0:${timestamp}:`, timestamp }
    },
    spell: (digest) => `v0=${digest.toString('hex')}`,
  },
  standard: {
    key: (secret) => Buffer.from(secret.replace(/^whsec_/, ''), 'base64'),
    claim(header) {
      // Svix, where the scheme began, still sends its own names.
      const [id, timestamp, signatures] = ['id', 'timestamp', 'signature'].map(
        (name) => header(`webhook-${name}`) || header(`svix-${name}`),
      )
      return { signatures, prefix: `${id}.${timestamp}.`, timestamp }
    },
    spell: (digest) => `v1,${digest.toString('base64')}`,
  },
} satisfies Record<string, Scheme>

export const signatureSchema = section({
  scheme: described(
    v.picklist(['github', 'slack', 'standard']),
    'Whose signature it is; `standard` is that of Standard Webhooks.',
  ),
  secret: described(secret, 'What the sender signs with.'),
})
export type SignatureConfig = v.InferOutput<typeof signatureSchema>

/** So long, a captured request could be sent again. */
const TOLERANCE_SECONDS = 300

const refused = (reason: string) => new Refusal('invalidAuthorization', { reason })

/** Checks a request's headers, and gives the check of its body. Each throws a `Refusal`. */
export function signatureChecker(config: SignatureConfig, host: Host) {
  const scheme: Scheme = SCHEMES[config.scheme]
  const key = at(['secret'], () => {
    const bytes = scheme.key(reveal(config.secret, host))
    if (bytes.length === 0) throw new Error('Expected "whsec_" and a key in base64')
    return bytes
  })
  return (headers: Headers) => {
    const claim = scheme.claim((name) => headerText(headers.get(name) ?? ''))
    const { prefix, timestamp } = claim
    const signatures = claim.signatures.split(' ')
    if (!claim.signatures) throw refused('The request is not signed')
    const age = Math.abs(host.clock.now() / 1000 - Number(timestamp))
    if (timestamp !== undefined && !(age <= TOLERANCE_SECONDS)) {
      throw refused(
        `The signature's time is missing, or over ${TOLERANCE_SECONDS} seconds from now`,
      )
    }
    return async (body: Uint8Array): Promise<void> => {
      const { createHmac } = await import('node:crypto')
      const expected = scheme.spell(createHmac('sha256', key).update(prefix).update(body).digest())
      if (!signatures.some((signature) => isSameSecret(signature, expected))) {
        throw refused('The signature does not match the body')
      }
    }
  }
}
