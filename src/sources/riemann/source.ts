import { at } from '../../core/schema/config-error.ts'
import { checkSockets, checkUdp, LIVE_KEYS } from '../sockets/schema.ts'
import { sourceType } from '../source.ts'
import { riemannSchema, udpPortOf } from './schema.ts'

/** Takes events from Riemann's clients, and answers their queries of the index. */
export const riemannSource = sourceType(riemannSchema, {
  isAnonymous: () => true,
  liveKeys: LIVE_KEYS,
  check(config, host, workers) {
    checkSockets(config, host)
    if (udpPortOf(config)) at(['udp'], () => checkUdp(workers))
  },
  ports: (config) => ({ host: config.host, tcp: [config.port], udp: [udpPortOf(config)] }),
  start: async (config, context) => (await import('./listen.ts')).listenRiemann(config, context),
})
