import * as v from 'valibot'
import type { Host } from '../../core/host.ts'
import { filePath, port, positiveInteger, secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { defaultOf, encoding } from '../schema.ts'
import { addressFilter, isRange } from './addresses.ts'
import { readTls, type TlsFiles } from './tls.ts'

/** The system's choice, port 0, would be known to nobody. */
export const fixedPort = v.pipe(port, v.minValue(1))

const ranges = v.array(v.pipe(v.string(), v.check(isRange, 'Expected an address or a CIDR range')))

const tls = section({
  cert: option(filePath, 'The certificate chain, as PEM.'),
  key: option(filePath, 'The private key, as PEM.'),
  passphrase: option(secret, 'Unlocks the key.'),
  ca: option(filePath, 'If set, clients must show a certificate that this authority signed.'),
  disabled: option(v.boolean(), 'Turns TLS off.', false),
  certPath: option(filePath, "Cribl's name for `cert`."),
  privKeyPath: option(filePath, "Cribl's name for `key`."),
  caPath: option(filePath, "Cribl's name for `ca`, which applies only with `requestCert`."),
  requestCert: option(v.boolean(), 'Demands client certificates that `caPath` signed.', false),
})

/** The keys of every source that has sockets of its own. */
export const socketEntries = {
  host: option(v.string(), 'The address to listen on. By default, `listen.host`.'),
  tls: option(tls, 'Serves TLS in place of plain TCP.'),
  allowedAddresses: option(ranges, 'Addresses or CIDR ranges that may send. Empty allows all.', []),
  ipWhitelistRegex: option(v.string(), "A regex that a sender's address must match."),
  enableProxyHeader: option(
    v.boolean(),
    "Each connection opens with the sender's address, in the PROXY protocol, version 1 or 2.",
    false,
  ),
  trustedProxies: option(
    ranges,
    'With `enableProxyHeader`, the addresses or CIDR ranges that may connect. Empty allows all.',
    [],
  ),
  maxActiveCxn: option(
    v.pipe(v.number(), v.integer(), v.minValue(0)),
    'How many connections each port and worker takes; 0 is any number.',
    10_000,
  ),
  socketIdleTimeout: option(
    v.pipe(v.number(), v.minValue(0)),
    'Seconds of silence that close a connection; 0 is never.',
    0,
  ),
}

/** The further keys of a source that takes UDP. */
export const udpEntries = {
  udpSocketRxBufSize: option(
    positiveInteger,
    "The kernel's buffer for datagrams, in bytes. Linux caps it at `net.core.rmem_max`.",
    16 * 1024 * 1024,
  ),
}

export const DEFAULT_KEYS = ['source', 'sourcetype', 'index'] as const

/** The keys that a reload changes without closing a connection. */
export const LIVE_KEYS = [...DEFAULT_KEYS, 'allowedAddresses', 'ipWhitelistRegex']

/** The further keys of a source that takes text. */
export const textEntries = {
  source: defaultOf('source'),
  sourcetype: defaultOf('sourcetype'),
  index: defaultOf('index'),
  encoding,
  staleChannelFlushMs: option(
    positiveInteger,
    'After this much silence, an unfinished event is sent.',
    3000,
  ),
}

type ConfigOf<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>
export type SocketConfig = ConfigOf<typeof socketEntries> & { id: string }
export type UdpConfig = SocketConfig & ConfigOf<typeof udpEntries>

export function tlsFilesOf({ tls }: Pick<SocketConfig, 'tls'>): TlsFiles | undefined {
  if (!tls || tls.disabled) return undefined
  const { cert = tls.certPath, key = tls.privKeyPath, passphrase } = tls
  const { ca = tls.requestCert ? tls.caPath : undefined } = tls
  if (!cert || !key) throw new Error('TLS needs a "cert" and a "key"')
  if (tls.requestCert && !ca) throw new Error('"requestCert" needs a "ca"')
  return { cert, key, passphrase, ca }
}

/** The `check` of a source that has these keys. */
export function checkSockets(config: Partial<SocketConfig>, host: Host): void {
  at(['tls'], () => readTls(tlsFilesOf(config), host))
  at(['ipWhitelistRegex'], () => addressFilter([], config.ipWhitelistRegex))
}

/** The further `check` of a source that takes UDP. */
export function checkUdp(workers: number): void {
  if (workers === 1 || !('Deno' in globalThis)) return
  throw new Error('On Deno, processes can\'t share a UDP port: use Bun, or set "workers" to 1')
}
