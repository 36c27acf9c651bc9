import { Buffer } from 'node:buffer'
import { hmac } from '@noble/hashes/hmac.js'
import { md5, ripemd160, sha1 } from '@noble/hashes/legacy.js'
import { sha224, sha256, sha384, sha512, sha512_224, sha512_256 } from '@noble/hashes/sha2.js'
import { sha3_224, sha3_256, sha3_384, sha3_512 } from '@noble/hashes/sha3.js'
import type { CHash } from '@noble/hashes/utils.js'
import { findById } from '../../../core/schema/nearest.ts'

const HASHES = new Map<string, CHash>(
  Object.entries({
    md5,
    ripemd160,
    sha1,
    sha224,
    sha256,
    sha384,
    sha512,
    'sha512-224': sha512_224,
    'sha512-256': sha512_256,
    'sha3-224': sha3_224,
    'sha3-256': sha3_256,
    'sha3-384': sha3_384,
    'sha3-512': sha3_512,
  }),
)

const hashNamed = (name: string) => findById(HASHES, name.toLowerCase(), 'hash')

const digesting = (hash: (bytes: Uint8Array) => Uint8Array) => ({
  update: (data: string | Uint8Array) => ({
    digest: (encoding: BufferEncoding) => Buffer.from(hash(Buffer.from(data))).toString(encoding),
  }),
})

export default {
  createHash: (name: string) => digesting(hashNamed(name)),
  createHmac: (name: string, key: string) =>
    digesting((bytes) => hmac(hashNamed(name), Buffer.from(key), bytes)),
}
