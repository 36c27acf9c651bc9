import { Buffer } from 'node:buffer'
import { remember } from '../../core/remember.ts'

export const basicAuth = (username: string, password: string): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`

export const basicAuthOf = (url: URL): string =>
  basicAuth(decodeURIComponent(url.username), decodeURIComponent(url.password))

const SECRET_HEADERS = ['authorization', 'cookie', 'x-amz-security-token']

/** Shorter text is hidden only where it stands alone: else "1" would mangle every number. */
const SHORT = 8
/** A longer secret is sought in pieces, as a regex can be only so large. */
const LONGEST_PIECE = 200

/** Any other segment of a path may be what admits its caller. */
const USUAL_SEGMENT =
  /^(?:api|v?\d(?:\.\d)?|(?:web)?hooks?|services|collector|events?|raw|logs?|ingest|hec|loki|push|otlp|_bulk|oauth2?|token)$/

/** What must not show in a message, even if a back end echoes it. */
export class Secrets {
  readonly #kept = new Map<string, string>()

  /** A secret that changes has a `key`, and takes the place of the last one with that key. */
  keep(secret: string, key = secret): string {
    this.#kept.set(key, secret)
    return secret
  }

  keepPartsOf(url: URL): void {
    if (url.username || url.password) {
      this.keep(decodeURIComponent(url.password || url.username))
      this.keep(basicAuthOf(url))
    }
    const segments = url.pathname.split('/').filter((segment) => !USUAL_SEGMENT.test(segment))
    for (const segment of segments) this.keep(segment.replace(/(?:%[\da-f]{2})+/gi, decoded))
    for (const [key, value] of url.searchParams) this.keep(value || key)
  }

  /** `headers` are those of the request, whose tokens may be new. */
  scrub(text: string, headers: Record<string, string> = {}): string {
    const secrets = [...this.#kept.values(), ...SECRET_HEADERS.map((name) => headers[name] ?? '')]
      .flatMap((secret) => [secret, secret.slice(secret.lastIndexOf(' ') + 1)])
      .filter(Boolean)
      .sort((one, other) => other.length - one.length)
    return [...new Set(secrets)]
      .flatMap(patternsOf)
      .reduce((rest, pattern) => rest.replace(pattern, '***'), text)
  }
}

const decoded = (escapes: string): string =>
  Buffer.from(escapes.replaceAll('%', ''), 'hex').toString()

/** They find a secret, however it is escaped. */
export const patternsOf = remember(
  (secret): RegExp[] => {
    const characters = [...secret].map(spellingsOf)
    if (secret.length < SHORT) {
      const start = String.raw`(?:(?<![a-z\d])|(?<=%[\da-f]{2,6}|\\u\w{4}|\\x\w\w))`
      return [new RegExp(`${start}${characters.join('')}(?![a-z\\d])`, 'gi')]
    }
    const size = Math.ceil(characters.length / Math.ceil(characters.length / LONGEST_PIECE))
    const pieces = Map.groupBy(characters, (_, place) => Math.floor(place / size))
    return [...pieces.values()].map((piece) => new RegExp(piece.join(''), 'gi'))
  },
  { most: 64, longestKey: 8192 },
)

const BACKSLASHES = String.raw`\\{1,4}`
const AMPERSAND = `(?:&|${BACKSLASHES}u0026)(?:amp;)?`
const hexOf = (code: number, digits: number) => code.toString(16).padStart(digits, '0')
const anyOf = (patterns: string[]) => `(?:${patterns.join('|')})`

// No two spellings may match the same text, or a near miss would take exponential time.

/** As it is or in a URL's escapes, whose own characters may be escaped again. */
function spellingsOf(character: string): string {
  const forms = /[ +]/.test(character) ? [' ', '+'] : [character]
  const percent = anyOf([...writtenAs('%'), '%25(?:25)?'])
  const digit = (hex: string) => anyOf([...new Set([hex, hex.toUpperCase()].flatMap(writtenAs))])
  const inUrl = (form: string) =>
    Buffer.from(form)
      .toString('hex')
      .replace(/(.)(.)/g, (_, high, low) => percent + digit(high) + digit(low))
  const isPlain = /[a-z\d]/i.test(character)
  if (isPlain)
    return anyOf([...writtenAs(character), `%(?:25)?${hexOf(character.charCodeAt(0), 2)}`])
  return anyOf([...new Set(forms.flatMap(writtenAs)), ...forms.map(inUrl)])
}

/** In plain text, a string literal or HTML. */
function writtenAs(character: string): string[] {
  const code = character.codePointAt(0) ?? 0
  const units = character.split('').map((unit) => `${BACKSLASHES}u${hexOf(unit.charCodeAt(0), 4)}`)
  const escapes = [
    units.join(''),
    [...Buffer.from(character)].map((byte) => `${BACKSLASHES}x${hexOf(byte, 2)}`).join(''),
    `${AMPERSAND}#(?:0{0,4}${code}|x0{0,4}${hexOf(code, 1)});`,
  ]
  if (/[a-z\d]/i.test(character)) return [character.toLowerCase(), ...escapes]
  if (code < 0x20) escapes.push(`${BACKSLASHES}[nrt]`)
  return [...escapes, `${AMPERSAND}[a-z]{2,8};`, `\\\\{0,7}${RegExp.escape(character)}`]
}
