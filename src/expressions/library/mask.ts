import crypto from 'node:crypto'
import zlib from 'node:zlib'
import { textOf } from '../../core/values.ts'
import { luhnOf } from '../../formats/luhn.ts'
import { isDigit } from '../../formats/time/characters.ts'
import { bytesOf, ofText } from './values.ts'

/** A count, or a text as long as that. */
type Length = number | string

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789'
const DEFAULT_LENGTH = 4
const MAX_LENGTH = 2 ** 24

/** The hexadecimal hash by `md5`, `sha1`, `sha256`, `sha512` or the like. */
export function digest(algorithm: string, data: string | Uint8Array): string {
  return crypto.createHash(algorithm).update(data).digest('hex')
}

function countOf(length: Length): number {
  const count = typeof length === 'number' ? length : textOf(length).length
  if (count > MAX_LENGTH) throw new RangeError(`A mask is at most ${MAX_LENGTH} characters long`)
  return count
}

const hashing =
  (algorithm: string) => (value: unknown, length?: Length, encoding?: BufferEncoding) => {
    if (value == null) return undefined
    const isPlain = typeof value === 'string' && !encoding
    const hash = digest(algorithm, isPlain ? value : bytesOf(value, encoding))
    const count = countOf(length ?? 0)
    return count > 0 ? hash.slice(0, count) : hash.slice(count)
  }

const passingLuhn = (fewest: number, most: number) => (value: unknown) => {
  const { digits, sum } = luhnOf(value == null ? '' : textOf(value))
  return digits >= fewest && digits <= most && sum % 10 === 0
}

const maskingIf = (isValid: (text: string) => boolean) =>
  ofText((text, unmasked: number = -4, character: string = 'X') => {
    if (!isValid(text)) return text
    const from = Math.max(unmasked, 0)
    const to = luhnOf(text).digits + Math.min(unmasked, 0)
    let masked = ''
    for (let at = 0, seen = 0; at < text.length; at++) {
      masked += isDigit(text.charCodeAt(at)) && seen++ >= from && seen <= to ? character : text[at]
    }
    return masked
  })

const isCC = passingLuhn(12, 19)
const isIMEI = passingLuhn(15, 15)

export const Mask = {
  md5: hashing('md5'),
  sha1: hashing('sha1'),
  sha256: hashing('sha256'),
  sha512: hashing('sha512'),
  sha3_256: hashing('sha3-256'),
  sha3_512: hashing('sha3-512'),
  crc32: ofText((text) => zlib.crc32(bytesOf(text)).toString(16).padStart(8, '0')),
  REDACTED: 'REDACTED',
  repeat: (length?: Length, pattern: unknown = 'X') =>
    String(pattern).repeat(countOf(length ?? DEFAULT_LENGTH)),
  random(length?: Length) {
    const pick = () => ALPHANUMERIC[Math.floor(Math.random() * ALPHANUMERIC.length)]
    return Array.from({ length: countOf(length ?? DEFAULT_LENGTH) }, pick).join('')
  },
  isCC,
  isIMEI,
  CC: maskingIf(isCC),
  IMEI: maskingIf(isIMEI),
  luhn: maskingIf(passingLuhn(1, Infinity)),
  luhnChecksum: ofText((text, modulus: number = 10) => luhnOf(text).sum % (modulus || Infinity)),
}

export const Crypto = {
  createHmac(
    value: unknown,
    secret: string,
    algorithm = 'sha256',
    format: 'hex' | 'base64' = 'hex',
  ) {
    if (value == null) return undefined
    if (!secret) throw new TypeError('The key of C.Crypto.createHmac is not set')
    return crypto.createHmac(algorithm, secret).update(bytesOf(value)).digest(format)
  },
}
