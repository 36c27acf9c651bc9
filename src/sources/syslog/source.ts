import { errorAt } from '../../core/schema/config-error.ts'
import { headerEntries } from '../../pipeline/syslog/index.ts'
import { checkSockets, checkUdp, LIVE_KEYS } from '../sockets/schema.ts'
import { sourceType } from '../source.ts'
import { syslogSchema } from './schema.ts'

export const syslogSource = sourceType(syslogSchema, {
  isAnonymous: () => true,
  liveKeys: [...LIVE_KEYS, ...Object.keys(headerEntries), 'keepFieldsList'],
  check(config, host, workers) {
    const { udpPort, tcpPort, relpPort, tls } = config
    if (!udpPort && !tcpPort && !relpPort)
      throw new Error('Give a "udpPort", "tcpPort" or "relpPort"')
    if (tcpPort && tcpPort === relpPort) throw errorAt(['relpPort'], 'TCP has that port already')
    if (tls && !tls.disabled && !tcpPort && !relpPort) {
      throw errorAt(['tls'], 'UDP has no TLS: give a "tcpPort" or "relpPort"')
    }
    if (udpPort) checkUdp(workers)
    checkSockets(config, host)
  },
  ports: ({ host, tcpPort, relpPort, udpPort }) => ({
    host,
    tcp: [tcpPort, relpPort],
    udp: [udpPort],
  }),
  start: async (config, context) => (await import('./listen.ts')).listenSyslog(config, context),
})
