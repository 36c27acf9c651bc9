import type { IncomingHttpHeaders, ServerHttp2Session, ServerHttp2Stream } from 'node:http2'
import type { Server, Socket } from 'node:net'
import process from 'node:process'
import { waitAtMost } from '../../core/clock.ts'
import type { Fetch, Listener, StartContext } from '../source.ts'
import { unmapped } from './addresses.ts'
import { bind, type Transport } from './bind.ts'
import { gaugeConnections, reportClosed } from './connection-metrics.ts'
import { ConnectionError } from './errors.ts'
import { tlsUpgrader } from './handshake.ts'
import { type SocketConfig, tlsFilesOf } from './schema.ts'

export type Http2Config = Pick<SocketConfig, 'id' | 'host' | 'tls'>

const MAX_CONNECTIONS = 10_000
const SETTINGS = { maxConcurrentStreams: 100, initialWindowSize: 256 * 1024 }
const CONNECTION_WINDOW_BYTES = 1024 * 1024
/** On a stop, senders have this long to read their last replies and hang up. */
const LINGER_MILLISECONDS = 1000

const TCP: Transport<Server> = {
  protocol: 'TCP',
  event: 'connection',
  open: (address) => process.getBuiltinModule('node:net').createServer().listen(address),
}

function requestOf(stream: ServerHttp2Stream, given: IncomingHttpHeaders): Request {
  const headers = Object.entries(given).flatMap(([name, value]): [string, string][] =>
    // A declared length would let the body be read without any limit.
    name.startsWith(':') || name === 'content-length' ? [] : [[name, String(value)]],
  )
  const chunks = stream.iterator({ destroyOnReturn: false })
  const pull = async (controller: ReadableStreamDefaultController) => {
    const { done, value } = await chunks.next()
    if (!done) controller.enqueue(value)
    else if (stream.aborted) controller.error(new Error('The stream was reset'))
    else controller.close()
  }
  const body = new ReadableStream({ pull }, { highWaterMark: 0 })
  return new Request(`http://localhost${given[':path']}`, { method: 'POST', headers, body })
}

/** Serves `fetch` over HTTP/2 alone. A reply that has a body ends with the `trailers`. */
export async function listenHttp2(
  port: number,
  config: Http2Config,
  context: StartContext,
  { fetch, trailers }: { fetch: Fetch; trailers: Record<string, string> },
): Promise<Listener> {
  const http2 = process.getBuiltinModule('node:http2')
  const { host, limits } = context
  const { id } = config
  const files = tlsFilesOf(config)
  const upgrade = files && tlsUpgrader(files, host, id, ['h2'])
  const sockets = new Set<Socket>()
  const sessions = new Set<ServerHttp2Session>()
  const calls = new Set<Promise<void>>()

  async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const peerOf = () => stream.session?.socket.remoteAddress
    const response = await fetch(requestOf(stream, headers), { peerOf })
    const body = await response.bytes()
    const head = { ':status': response.status, ...Object.fromEntries(response.headers) }
    if (body.length > 0) {
      stream.respond(head, { waitForTrailers: true })
      stream.once('wantTrailers', () => stream.sendTrailers(trailers)).end(body)
    } else stream.respond(head, { endStream: true })
    // What is left of a refused body is discarded.
    stream.removeAllListeners('readable').resume()
  }

  // Errors of sockets, sessions and streams are the sender's affair, and close them.
  const ignore = () => {}
  const server = http2.createServer({ settings: SETTINGS }).on('sessionError', ignore)
  server.on('session', (session) => {
    sessions.add(session)
    session.on('error', ignore).once('close', () => sessions.delete(session))
    session.setLocalWindowSize(CONNECTION_WINDOW_BYTES)
  })
  server.on('stream', (stream: ServerHttp2Stream, headers) => {
    const call = answer(stream.on('error', ignore), headers)
      .catch(() => stream.close(http2.constants.NGHTTP2_REFUSED_STREAM))
      .finally(() => calls.delete(call))
    calls.add(call)
  })

  async function admit(socket: Socket): Promise<void> {
    const sender = unmapped(socket.remoteAddress ?? '')
    sockets.add(socket)
    socket.on('error', ignore).once('close', () => sockets.delete(socket))
    socket.setNoDelay(true).setTimeout(limits.idleSeconds * 1000, () => socket.destroy())
    try {
      if (sockets.size > (limits.maxConnections ?? MAX_CONNECTIONS)) {
        throw new ConnectionError('limit', 'As many as "limits.maxConnections" are open')
      }
      const ready = upgrade ? await upgrade(socket) : socket
      socket.setTimeout(0).setKeepAlive(true, 60_000)
      server.emit('connection', ready)
    } catch (error) {
      reportClosed(host, id, error, sender)
      socket.destroy()
    }
  }

  const { release } = await bind(TCP, port, config, context, admit)
  const removeGauge = gaugeConnections(host, id, port, () => sockets.size)

  return {
    async stop() {
      release()
      for (const session of sessions) session.close()
      while (calls.size > 0) await Promise.all(calls)
      const closed = [...sockets].map((socket) => new Promise((done) => socket.once('close', done)))
      await waitAtMost(host.clock, LINGER_MILLISECONDS, Promise.all(closed))
      for (const socket of sockets) socket.destroy()
      removeGauge()
    },
  }
}
