import { once } from 'node:events'
import { type OpenPort, overlap, type PortSocket } from '../ports.ts'
import type { StartContext } from '../source.ts'
import { cannotListen } from './errors.ts'

export interface Transport<Socket extends PortSocket> {
  protocol: 'TCP' | 'UDP'
  /** What a socket emits for each connection or datagram. */
  event: string
  open(address: { host: string; port: number; reusePort: boolean }): Socket
}

/**
 * Gives `take` what comes to a port. If the listener that a reload replaces has the socket, it is
 * taken over, so that nothing is refused in between. `release` closes one that was not taken over.
 */
export async function bind<Socket extends PortSocket>(
  transport: Transport<Socket>,
  port: number,
  config: { id: string; host?: string },
  { host: { log }, listen }: StartContext,
  take: Parameters<PortSocket['on']>[1],
): Promise<{ socket: Socket; release(): void }> {
  const { id, host = listen.host } = config
  const { openPorts, reusePort } = listen
  const name = `${transport.protocol} ${port}`
  let inherited: Socket | undefined
  for (const other of openPorts) {
    if (other.name !== name || !overlap(other.host, host)) continue
    openPorts.delete(other)
    if (other.transport === transport && other.host === host) inherited = other.socket as Socket
    else other.socket.close()
  }
  const socket = inherited ?? transport.open({ host, port, reusePort })
  socket.removeAllListeners(transport.event).removeAllListeners('error').on(transport.event, take)
  if (!inherited) {
    await once(socket, 'listening').catch((error) => {
      socket.close()
      throw cannotListen(host, port, error)
    })
  }
  socket.on('error', (error) => log.error('A socket failed', { subject: id, cause: error.message }))
  const own: OpenPort = { name, host, transport, socket }
  openPorts.add(own)
  return { socket, release: () => void (openPorts.delete(own) && socket.close()) }
}
