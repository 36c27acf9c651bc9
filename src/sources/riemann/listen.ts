import { allListening } from '../sockets/all-listening.ts'
import { listenTcp } from '../sockets/tcp.ts'
import { listenUdp } from '../sockets/udp.ts'
import type { Listener, StartContext } from '../source.ts'
import { eventsOf } from './events.ts'
import { readMessage } from './messages.ts'
import { type RiemannConfig, udpPortOf } from './schema.ts'
import { RiemannSession } from './session.ts'

export function listenRiemann(config: RiemannConfig, context: StartContext): Promise<Listener> {
  const udpPort = udpPortOf(config)
  const tcp = listenTcp(
    config.port,
    config,
    context,
    (peer) => new RiemannSession(peer, context, config.queries),
  )
  if (udpPort === undefined) return tcp
  const udp = listenUdp(udpPort, config, context, ({ bytes }, events, sender) => {
    const now = context.host.clock.now() / 1000
    for (const event of eventsOf(readMessage(bytes).events ?? [], sender, now)) events.push(event)
  })
  return allListening([tcp, udp])
}
