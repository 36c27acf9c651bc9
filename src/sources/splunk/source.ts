import { checkSockets, LIVE_KEYS } from '../sockets/schema.ts'
import { sourceType } from '../source.ts'
import { splunkSchema } from './schema.ts'

/** Takes what Splunk's forwarders send by `tcpout`. */
export const splunkSource = sourceType(splunkSchema, {
  isAnonymous: ({ authTokens }) => authTokens.length === 0,
  liveKeys: LIVE_KEYS,
  check: checkSockets,
  ports: ({ host, port }) => ({ host, tcp: [port] }),
  async start(config, context) {
    const { listenTcp } = await import('../sockets/tcp.ts')
    const { ForwarderSession } = await import('./session.ts')
    return listenTcp(
      config.port,
      config,
      context,
      (connection) => new ForwarderSession(connection, config, context),
    )
  },
})
