import type { Fields } from '../../../core/values.ts'
import { isTlsOn, limitsAddresses } from './listen.ts'
import type { Settings } from './settings.ts'

/** The keys that mean the same here, each with the value that goes without saying. */
const SHARED = {
  ipWhitelistRegex: '/.*/',
  enableProxyHeader: false,
  socketIdleTimeout: 0,
  // Cribl's own default is as good as none.
  maxActiveCxn: 1000,
}
const KEYS: Record<string, Fields> = {
  syslog: {
    ...SHARED,
    udpPort: undefined,
    tcpPort: undefined,
    udpSocketRxBufSize: undefined,
    timestampTimezone: 'local',
    singleMsgUdpPackets: false,
    keepFieldsList: [],
    octetCounting: false,
    inferFraming: true,
    strictlyInferOctetCounting: true,
    allowNonStandardAppName: false,
  },
  tcp: { ...SHARED, port: undefined, staleChannelFlushMs: undefined },
  splunk: {
    ...SHARED,
    port: undefined,
    staleChannelFlushMs: 10_000,
    useFwdTimezone: true,
  },
}
const WITHOUT_EFFECT = {
  socketEndingMaxWait: undefined,
  socketMaxLifespan: 0,
  enableLoadBalancing: undefined,
  enableEnhancedProxyHeaderParsing: undefined,
  authType: undefined,
  // Version 4 is offered whatever Cribl offered, as acknowledgements need it.
  maxS2Sversion: undefined,
  compress: undefined,
  dropControlFields: true,
  extractMetrics: undefined,
  preprocess: { disabled: true },
}

export const isSocketType = (type: unknown): boolean => Object.hasOwn(KEYS, String(type))

export function socketKeys(settings: Settings): Fields {
  const given = settings.values
  const usual = KEYS[String(given.type)]
  settings.accept(WITHOUT_EFFECT)
  const keys = settings.changed(usual)
  // No socket has such a port, so that protocol is off.
  for (const key of ['udpPort', 'tcpPort']) if (Number(keys[key]) <= 0) delete keys[key]
  return { host: listenerHost(settings), ...keys }
}

/** One that was guarded in a way that can't be carried over is not opened to the network. */
export function listenerHost(settings: Settings): unknown {
  const given = settings.values
  const closed = 'Until you change its "host", it listens only on 127.0.0.1.'
  const needsTls = isTlsOn(given.tls)
  if (needsTls) {
    const reason = "Its certificate and key are files on Cribl's machine: name them in its tls."
    settings.report('outside', `${reason} ${closed}`)
  }
  const hasHeader = given.enableHeader === true
  if (hasHeader) {
    const reason = 'A first line with a token and fields is not read, and would become an event.'
    settings.report('unsupported', `${reason} ${closed}`)
  }
  const limitsSenders = limitsAddresses(given)
  if (limitsSenders)
    settings.report('unsupported', `Its lists of addresses are not kept. ${closed}`)
  const { host = '0.0.0.0' } = given
  return needsTls || hasHeader || limitsSenders ? '127.0.0.1' : host
}
