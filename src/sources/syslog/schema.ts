import * as v from 'valibot'
import { option, section } from '../../core/schema/section.ts'
import { intakeEntries } from '../../pipeline/engine/schema.ts'
import { syslogEntries } from '../../pipeline/syslog/index.ts'
import { fixedPort, socketEntries, textEntries, udpEntries } from '../sockets/schema.ts'

export const syslogSchema = section(
  {
    type: v.literal('syslog'),
    ...intakeEntries,
    breakerRulesets: option(
      v.pipe(v.array(v.string()), v.empty('Syslog has its own framing; for breakers, use "tcp"')),
      'Must be empty, as syslog has its own framing.',
      [],
    ),
    udpPort: option(fixedPort, 'The port for UDP.'),
    tcpPort: option(fixedPort, 'The port for TCP, or with `tls` for TLS.'),
    relpPort: option(
      fixedPort,
      'The port for RELP, which acknowledges each message once it is queued.',
    ),
    singleMsgUdpPackets: option(v.boolean(), 'Line feeds do not divide a datagram.', false),
    ...syslogEntries,
    ...textEntries,
    ...socketEntries,
    ...udpEntries,
  },
  [
    'maxBufferSize',
    'socketEndingMaxWait',
    'enableLoadBalancing',
    'enableEnhancedProxyHeaderParsing',
  ],
)
export type SyslogSourceConfig = v.InferOutput<typeof syslogSchema>
