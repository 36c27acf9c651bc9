import type { Server, Socket } from 'node:net'
import process from 'node:process'
import { steadyClock } from '../../core/clock.ts'
import type { Listener, StartContext } from '../source.ts'
import { addressFilter, type Peer, senderFilter, unmapped } from './addresses.ts'
import { bind, type Transport } from './bind.ts'
import { type Connection, type Owner, type Session, SocketConnection } from './connection.ts'
import { gaugeConnections, reportClosed } from './connection-metrics.ts'
import { ConnectionError } from './errors.ts'
import { proxiedPeer, tlsUpgrader } from './handshake.ts'
import { type SocketConfig, tlsFilesOf } from './schema.ts'

const TICK_MILLISECONDS = 250
const HANDSHAKE_MILLISECONDS = 10_000
/** Finds senders that vanished, and keeps firewalls from forgetting quiet ones. */
const KEEP_ALIVE_MILLISECONDS = 60_000
/** Thousands of senders may come back at once after a restart. */
const BACKLOG = 4096
/** Deno misses the end of a TLS connection that was made to wait, which would stay open for good. */
const TLS_IDLE_MILLISECONDS = 'Deno' in globalThis ? 600_000 : Number.POSITIVE_INFINITY

const TCP: Transport<Server> = {
  protocol: 'TCP',
  event: 'connection',
  open: (address) =>
    process
      .getBuiltinModule('node:net')
      .createServer({ allowHalfOpen: true })
      .listen({ ...address, backlog: BACKLOG }),
}

const notAllowed = () => new ConnectionError('address', 'Its address is not in "allowedAddresses"')

/** Listens on a TCP port, with TLS if the config has it, and starts a session for each sender. */
export async function listenTcp(
  port: number,
  config: SocketConfig,
  context: StartContext,
  accept: (connection: Connection) => Session,
): Promise<Listener> {
  const { host, limits } = context
  const { id, maxActiveCxn } = config
  const clock = steadyClock(host.clock)
  const latestFilter = senderFilter(context)
  let isAllowed = latestFilter()
  const isProxy = addressFilter(config.trustedProxies)
  const files = tlsFilesOf(config)
  const upgrade = files && tlsUpgrader(files, host, id)
  /** Those that have not finished their handshakes, with the times when they must have. */
  const opening = new Map<Socket, number>()
  const open = new Map<SocketConnection, Promise<void>>()
  let heldBytes = 0

  const owner: Owner = {
    clock,
    idleMilliseconds:
      config.socketIdleTimeout * 1000 || (files ? TLS_IDLE_MILLISECONDS : Number.POSITIVE_INFINITY),
    hold(bytes) {
      heldBytes += bytes
      if (bytes < 0 || heldBytes <= limits.maxActiveBytes) return
      const largest = [...open.keys()].reduce((a, b) => (b.heldBytes > a.heldBytes ? b : a))
      const cause = 'Unfinished messages filled "limits.maxActiveBytes", and it held the most'
      largest.close(new ConnectionError('memory', cause))
    },
    report: (error, peer) => reportClosed(host, id, error, peer.address),
  }

  async function admit(plain: Socket): Promise<void> {
    let peer: Peer = { address: unmapped(plain.remoteAddress ?? ''), port: plain.remotePort ?? 0 }
    // A reset is the sender's affair, and ends the connection like any close.
    plain.on('error', () => {}).once('close', () => opening.delete(plain))
    try {
      if (maxActiveCxn > 0 && opening.size + open.size >= maxActiveCxn) {
        throw new ConnectionError('limit', 'As many as "maxActiveCxn" are open')
      }
      opening.set(plain, clock.now() + HANDSHAKE_MILLISECONDS)
      plain.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MILLISECONDS)
      if (config.enableProxyHeader) {
        if (!isProxy(peer.address)) throw new ConnectionError('address', 'It is no trusted proxy')
        peer = (await proxiedPeer(plain)) ?? peer
      }
      if (!latestFilter()(peer.address)) throw notAllowed()
      const socket = upgrade ? await upgrade(plain) : plain
      opening.delete(plain)
      // A reload may have come during the handshake.
      if (!latestFilter()(peer.address)) throw notAllowed()
      const connection = new SocketConnection(socket, peer, owner)
      const served = connection.serve(accept(connection)).finally(() => {
        open.delete(connection)
        plain.destroy()
      })
      open.set(connection, served)
    } catch (error) {
      owner.report(error, peer)
      plain.destroy()
    }
  }

  /** One timer serves all connections. */
  function tick(): void {
    const now = clock.now()
    for (const [socket, deadline] of opening) if (now > deadline) socket.destroy()
    if (isAllowed !== latestFilter()) {
      isAllowed = latestFilter()
      for (const each of open.keys()) if (!isAllowed(each.address)) each.close(notAllowed())
    }
    for (const connection of open.keys()) connection.tick(TICK_MILLISECONDS)
    cancelTick = clock.after(TICK_MILLISECONDS, tick)
  }

  const { release } = await bind(TCP, port, config, context, admit)
  let cancelTick = clock.after(TICK_MILLISECONDS, tick)
  const removeGauge = gaugeConnections(host, id, port, () => open.size)

  return {
    async stop() {
      release()
      for (const socket of opening.keys()) socket.destroy()
      for (const connection of open.keys()) connection.drain()
      await Promise.all(open.values())
      cancelTick()
      removeGauge()
    },
  }
}
