import native from 'node:crypto'
import portable from '../../console/worker/node/crypto.ts'

const providerOf = (name: string) => (/^(?:sha3-|ripemd)/i.test(name) ? portable : native)

/** Takes the place of `node:crypto` for expressions, since workerd has no SHA-3 or RIPEMD. */
export default {
  createHash: (name: string) => providerOf(name).createHash(name),
  createHmac: (name: string, key: string) => providerOf(name).createHmac(name, key),
}
