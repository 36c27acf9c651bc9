import { Buffer, isUtf8 } from 'node:buffer'
import * as v from 'valibot'
import { fromBytes } from '../../core/bytes.ts'
import type { Host } from '../../core/host.ts'
import { Event } from '../../event/event.ts'
import { Arrival } from '../../event/metadata.ts'
import { parseObject } from '../../formats/json/object.ts'
import type { Framer } from '../decoding.ts'
import { Refusal, reply } from '../replies.ts'
import type { Sender } from '../senders.ts'
import { headerText } from './header-text.ts'
import type { HttpRequest } from './request.ts'
import { type SignatureConfig, signatureChecker } from './signatures.ts'

/** A body is held until its signature is checked. GitHub's, the largest, are 25 MB at most. */
const MAX_SIGNED_BYTES = 32 * 1024 * 1024
const MAX_CHALLENGE_BYTES = 4096
const CREDENTIAL = /auth(?:orization)?$|cookie|signature|secret|token|password|(?:api|access)-?key/i

export const headerNames = v.array(
  v.pipe(
    v.string(),
    v.regex(/^[\w.-]+$/, 'Expected the name of a header'),
    v.check(
      (name) => !CREDENTIAL.test(name),
      'A header that holds credentials must not be a field',
    ),
  ),
)

function labeller(names: string[], { headers }: HttpRequest) {
  const fields = names.flatMap((name) => {
    const value = headers.get(name)
    return value === null ? [] : [[name.toLowerCase(), headerText(value)]]
  })
  return (events: Event[]): Event[] => {
    for (const event of events) for (const [name, value] of fields) event.putData(name, value)
    return events
  }
}

/** Gives each event of a body the request's headers of these names. */
export function withHeaders(framer: Framer, names: string[], request: HttpRequest): Framer {
  if (names.length === 0) return framer
  const label = labeller(names, request)
  return { push: (chunk) => label(framer.push(chunk)), end: () => label(framer.end()) }
}

/** GitHub by default, and Slack for interactions, send their JSON in a form. */
function payloadOf(body: Uint8Array, { headers }: HttpRequest): Uint8Array {
  if (!headers.get('content-type')?.startsWith('application/x-www-form-urlencoded')) return body
  const text = fromBytes(body)
  if (!/^payload=[^&]*$/.test(text)) return body
  return Buffer.from(new URLSearchParams(text).get('payload') ?? '')
}

/** A body that is one JSON object is one event, however long it is and however many lines it has. */
const wholeObject = (body: Uint8Array) => (isUtf8(body) ? parseObject(fromBytes(body)) : undefined)

function slackChallengeIn(body: Uint8Array): unknown {
  const object = body.length <= MAX_CHALLENGE_BYTES ? wholeObject(body) : undefined
  return object?.get('type') === 'url_verification' ? object.get('challenge') : undefined
}

/** Takes only bodies whose signature is right. The query string is not signed, so it sets nothing. */
export function signedReceiver(config: SignatureConfig, headerFields: string[], host: Host) {
  const checkHeaders = signatureChecker(config, host)
  return async (request: HttpRequest, presented: Sender): Promise<Response> => {
    const checkBody = checkHeaders(request.headers)
    const ingest = request.admit(presented)
    const body = await request.bytes(presented, MAX_SIGNED_BYTES, checkBody)
    if (body.length === 0) throw new Refusal('noData')
    const challenge = config.scheme === 'slack' ? slackChallengeIn(body) : undefined
    if (challenge !== undefined) return Response.json({ challenge })
    const { sender } = ingest
    const { origin, defaults, intake } = sender
    const arrival = new Arrival({ origin, metadata: defaults, peer: () => request.address })
    const payload = payloadOf(body, request)
    const object = intake.hasRulesets ? undefined : wholeObject(payload)
    if (object) {
      const event = Event.fromJson(object, origin, arrival.metadata)
      // The times in a payload are those of its subject, such as a repository's creation.
      event.time = host.clock.now() / 1000
      await ingest.save(labeller(headerFields, request)([event]), body.length)
    } else {
      const framer = request.decoding(intake.breakerFor(arrival), sender)
      await ingest.read(payload, withHeaders(framer, headerFields, request))
    }
    return reply('success')
  }
}
