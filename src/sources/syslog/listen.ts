import { isAscii } from '../../core/bytes.ts'
import type { Event } from '../../event/event.ts'
import { type Channel, SyslogStream } from '../../pipeline/syslog/index.ts'
import type { Sender } from '../senders.ts'
import { allListening } from '../sockets/all-listening.ts'
import type { Connection, Session } from '../sockets/connection.ts'
import { SharedIngest } from '../sockets/shared-ingest.ts'
import { listenTcp } from '../sockets/tcp.ts'
import { type Datagram, listenUdp } from '../sockets/udp.ts'
import type { Listener, StartContext } from '../source.ts'
import { channelOf, oversized, parserOf } from './channel.ts'
import { relpSession } from './relp.ts'
import type { SyslogSourceConfig } from './schema.ts'

const MOST_KNOWN_SENDERS = 10_000

export function listenSyslog(config: SyslogSourceConfig, context: StartContext): Promise<Listener> {
  const { udpPort, tcpPort, relpPort } = config
  const starting: Promise<Listener>[] = []
  if (udpPort) starting.push(listenUdp(udpPort, config, context, datagramReader(config)))
  if (tcpPort) {
    const ingest = new SharedIngest(config.id, context)
    const accept = (connection: Connection) => streamSession(connection, ingest, config)
    starting.push(ingest.closedAfter(listenTcp(tcpPort, config, context, accept)))
  }
  if (relpPort) {
    const accept = (connection: Connection) => relpSession(connection, context.open())
    starting.push(listenTcp(relpPort, config, context, accept))
  }
  return allListening(starting)
}

function streamSession(
  connection: Connection,
  ingest: SharedIngest,
  { staleChannelFlushMs }: SyslogSourceConfig,
): Session {
  let { sender } = ingest
  const stream = new SyslogStream(parserOf(sender), channelOf(sender, 'tcp', connection))
  const add = (bytes: number, read: () => Event[]) =>
    ingest.add(bytes, (latest) => {
      if (latest !== sender) {
        sender = latest
        stream.parser = parserOf(sender)
        stream.channel = channelOf(sender, 'tcp', connection)
      }
      const events = read()
      if (stream.hasStopped) connection.close(oversized(stream.parser))
      return events
    })
  return {
    copies: true,
    data: (chunk) => add(chunk.length, () => stream.push(chunk.toString('latin1'))),
    quiet: (milliseconds) =>
      stream.heldBytes > 0 && milliseconds >= staleChannelFlushMs
        ? add(0, () => stream.flush())
        : undefined,
    end: async () => add(0, () => stream.end()),
    get heldBytes() {
      return stream.heldBytes
    },
  }
}

function datagramReader({ singleMsgUdpPackets }: SyslogSourceConfig) {
  const channels = new Map<string, { port: number; sender: Sender; channel: Channel }>()

  function channelFor(datagram: Datagram, sender: Sender): Channel {
    const known = channels.get(datagram.address)
    if (known?.port === datagram.port && known.sender === sender) return known.channel
    if (channels.size >= MOST_KNOWN_SENDERS) channels.clear()
    const channel = channelOf(sender, 'udp', datagram)
    channels.set(datagram.address, { port: datagram.port, sender, channel })
    return channel
  }

  return (datagram: Datagram, events: Event[], sender: Sender): void => {
    const parser = parserOf(sender)
    const channel = channelFor(datagram, sender)
    const bytes = datagram.bytes.toString('latin1')
    const isPlain = isAscii(bytes)
    if (events.length === 0) parser.begin()
    for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
      end = singleMsgUdpPackets ? -1 : bytes.indexOf('\n', start)
      if (end < 0) end = bytes.length
      const event = parser.event(bytes, start, end, channel, isPlain)
      if (event) events.push(event)
    }
  }
}
