import { Arrival } from '../../event/metadata.ts'
import { cidrMatch, newAddress, readRange } from '../../formats/ip.ts'
import { regexOf } from '../../formats/regex/index.ts'
import type { Sender } from '../senders.ts'
import type { StartContext } from '../source.ts'

export interface Peer {
  address: string
  port: number
}

/** Events that name no host get the peer's address. */
export const arrivalFrom = ({ address }: Peer, { origin, defaults }: Sender): Arrival =>
  new Arrival({ origin, metadata: defaults, peer: () => address })

export const isRange = (text: string): boolean => readRange(text, newAddress()) >= 0

/** A socket that takes both families shows IPv4 senders in a mapped form. */
export const unmapped = (address: string): string =>
  address.startsWith('::ffff:') && address.includes('.') ? address.slice('::ffff:'.length) : address

/** Gives the filter of the source's senders, which is another after each reload. */
export function senderFilter(context: StartContext) {
  let config: { id: string; allowedAddresses?: string[]; ipWhitelistRegex?: string } | undefined
  let filter = addressFilter([])
  return () => {
    if (config === context.config()) return filter
    config = context.config()
    filter = addressFilter(config.allowedAddresses ?? [], config.ipWhitelistRegex)
    return filter
  }
}

export function addressFilter(ranges: readonly string[], pattern?: string) {
  const regex = pattern && regexOf(pattern)
  return (address: string): boolean =>
    (ranges.length === 0 || ranges.some((range) => cidrMatch(range, address))) &&
    (!regex || address.search(regex) >= 0)
}
