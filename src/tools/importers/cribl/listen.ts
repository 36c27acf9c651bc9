import type { Fields } from '../../../core/values.ts'
import { isBlank, recordIn } from './bundle.ts'
import type { Settings } from './settings.ts'

export const isTlsOn = (tls: unknown): boolean =>
  recordIn(tls).disabled === false || (!recordIn(tls).disabled && !isBlank(tls))

export const limitsAddresses = ({ ipAllowlistRegex, ipDenylistRegex }: Fields): boolean =>
  (ipAllowlistRegex || '/.*/') !== '/.*/' || (ipDenylistRegex || '/^$/') !== '/^$/'

/** All sources share one port: that of the first one that is switched on. */
export function listenFor(settings: Settings): void {
  const { config } = settings.conversion.draft
  const { host = '0.0.0.0', port = 8088, tls, disabled } = settings.values
  if (disabled) return
  const closed = 'Until then, the config listens only on 127.0.0.1.'
  const needsTls = isTlsOn(tls)
  const limitsSenders = limitsAddresses(settings.values)
  if (needsTls)
    settings.report(
      'outside',
      `Its certificate and key are files on Cribl's machine: name them in listen.tls. ${closed}`,
    )
  if (limitsSenders)
    settings.report(
      'unsupported',
      `Breakwater has no list of allowed addresses: use a firewall. ${closed}`,
    )

  const isPort = Number.isInteger(Number(port)) && Number(port) >= 0 && Number(port) < 65_536
  config.listen ??= { host: String(host), port: isPort ? Number(port) : 8088 }
  if (needsTls || limitsSenders) config.listen.host = '127.0.0.1'
  if (config.listen.port !== Number(port)) {
    settings.report(
      'unsupported',
      `All sources share one port, so this one is on ${config.listen.port}, not ${port}.`,
    )
  }
}
