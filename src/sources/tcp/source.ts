import * as v from 'valibot'
import { described, section } from '../../core/schema/section.ts'
import { intakeEntries } from '../../pipeline/engine/schema.ts'
import {
  checkSockets,
  fixedPort,
  LIVE_KEYS,
  socketEntries,
  textEntries,
} from '../sockets/schema.ts'
import { sourceType } from '../source.ts'

const schema = section(
  {
    type: v.literal('tcp'),
    ...intakeEntries,
    port: described(fixedPort, 'The port to listen on.'),
    ...textEntries,
    ...socketEntries,
  },
  ['socketEndingMaxWait'],
)

/** Takes any text over TCP, and breaks each connection's as one long body. */
export const tcpSource = sourceType(schema, {
  isAnonymous: () => true,
  liveKeys: LIVE_KEYS,
  check: checkSockets,
  ports: ({ host, port }) => ({ host, tcp: [port] }),
  start: async (config, context) => (await import('./listen.ts')).listenText(config, context),
})
