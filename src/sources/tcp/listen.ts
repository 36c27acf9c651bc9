import { type Clock, steadyClock } from '../../core/clock.ts'
import type { Event } from '../../event/event.ts'
import { Slots } from '../../formats/slots/slots.ts'
import { decoding } from '../decoding.ts'
import { arrivalFrom } from '../sockets/addresses.ts'
import type { Connection, Session } from '../sockets/connection.ts'
import { renewDefaults } from '../sockets/defaults.ts'
import type { SocketConfig } from '../sockets/schema.ts'
import { SharedIngest } from '../sockets/shared-ingest.ts'
import { listenTcp } from '../sockets/tcp.ts'
import type { Listener, StartContext } from '../source.ts'

type Config = SocketConfig & { port: number; staleChannelFlushMs: number }

const LINE_FEED = 0x0a
/** A breaker may hold whole events, to choose its rule or to tell day from month. */
const LONGEST_HOLD_MILLISECONDS = 10_000

export function listenText(config: Config, context: StartContext): Promise<Listener> {
  const ingest = new SharedIngest(config.id, context)
  const clock = steadyClock(context.host.clock)
  const accept = (connection: Connection) => textSession(connection, ingest, config, clock)
  return ingest.closedAfter(listenTcp(config.port, config, context, accept))
}

function textSession(
  connection: Connection,
  ingest: SharedIngest,
  { staleChannelFlushMs }: Config,
  clock: Clock,
): Session {
  const { sender } = ingest
  const breaker = sender.intake.breakerFor(arrivalFrom(connection, sender))
  const framer = decoding(breaker, sender.encoding, sender.invalidBodies)
  const internal = Slots.fromObject({ __srcIpPort: `${connection.address}:${connection.port}` })
  /** When the oldest text that has given no event came. */
  let heldSince: number | undefined

  const add = (bytes: number, read: () => Event[]) =>
    ingest.add(bytes, (latest) => {
      const events = read()
      if (latest !== sender) renewDefaults(events, sender.defaults, latest.defaults)
      for (const event of events) event.shareInternal(internal)
      return events
    })

  function flush(): Event[] {
    heldSince = undefined
    return breaker.flush()
  }

  function push(chunk: Uint8Array): Event[] {
    const events = framer.push(chunk)
    const now = clock.now()
    if (events.length > 0 || heldSince === undefined) heldSince = now
    const isOverdue = now - heldSince > Math.max(LONGEST_HOLD_MILLISECONDS, staleChannelFlushMs)
    return isOverdue && chunk.at(-1) === LINE_FEED ? flush() : events
  }

  return {
    copies: true,
    data: (chunk) => add(chunk.length, () => push(chunk)),
    quiet: (milliseconds) =>
      heldSince !== undefined && milliseconds >= staleChannelFlushMs ? add(0, flush) : undefined,
    end: async () => add(0, () => framer.end()),
    get heldBytes() {
      return breaker.heldBytes
    },
  }
}
