import type { Channel, SyslogParser } from '../../pipeline/syslog/index.ts'
import type { Sender } from '../senders.ts'
import { arrivalFrom, type Peer } from '../sockets/addresses.ts'
import { ConnectionError } from '../sockets/errors.ts'

export const parserOf = ({ intake }: Sender) => intake.syslog as SyslogParser

export function channelOf(sender: Sender, protocol: 'udp' | 'tcp' | 'relp', peer: Peer): Channel {
  const arrival = arrivalFrom(peer, sender)
  const channel = parserOf(sender).channel(arrival, protocol, peer.address, peer.port)
  return { ...channel, invalid: sender.invalidBodies }
}

export const oversized = ({ maxBytes }: SyslogParser) =>
  new ConnectionError('oversized', `A message is larger than "maxMessageBytes", ${maxBytes}`)
