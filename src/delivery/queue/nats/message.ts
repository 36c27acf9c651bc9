import { headers, type MsgHdrs } from '@nats-io/transport-node'
import type { Parcel } from '../../../event/batch.ts'
import type { Label } from '../queue.ts'
import { Incompatible } from './jetstream.ts'

// A message is a parcel's records, with the rest of it as JSON in one header. A parcel that exceeds
// the server's payload limit is stored as pieces, and its message lists their sequence numbers.

export const FORMAT_VERSION = 1

const HEADER = 'Breakwater'
const LONGEST_REASON = 500

export interface Header extends Label {
  version: number
  count: number
  flat: boolean
  /** The size of the records. */
  size: number
  inPieces?: boolean
}

export interface Message {
  sequence: number
  queuedAt: number
  header: Header
  body: Uint8Array
}

export function headerOf({
  bytes,
  count,
  flat,
  sender,
  deadReason,
  diverted,
  passed,
}: Parcel): Header {
  const label = { sender, deadReason: deadReason?.slice(0, LONGEST_REASON), diverted, passed }
  return { version: FORMAT_VERSION, count, flat, size: bytes.length, ...label }
}

export function writeHeader(header: Header): MsgHdrs {
  const written = headers()
  written.set(HEADER, JSON.stringify(header))
  return written
}

export function readHeader(written: MsgHdrs | undefined): Header {
  const header = JSON.parse(written?.get(HEADER) || '{}')
  checkVersion(header.version, 'A message')
  return header
}

export function checkVersion(version: unknown, holder: string): void {
  if (version === FORMAT_VERSION) return
  throw new Incompatible(
    `${holder} has format version ${version ?? 'none'}, and this release reads only ` +
      `version ${FORMAT_VERSION}. Nothing was changed`,
  )
}

export const piecesOf = ({ header, body }: Message): number[] =>
  header.inPieces ? JSON.parse(new TextDecoder().decode(body)) : []
