import { Buffer } from 'node:buffer'
import type { RemoteInfo, Socket } from 'node:dgram'
import process from 'node:process'
import { sleep } from '../../core/clock.ts'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import type { Event } from '../../event/event.ts'
import type { Sender } from '../senders.ts'
import type { Listener, StartContext } from '../source.ts'
import { type Peer, senderFilter, unmapped } from './addresses.ts'
import { bind, type Transport } from './bind.ts'
import { kernelDrops } from './kernel-drops.ts'
import type { UdpConfig } from './schema.ts'
import { SharedIngest } from './shared-ingest.ts'

const DROPPED: Metric = {
  name: 'source_datagrams_dropped_total',
  help: 'Datagrams that were lost before the queue, by reason',
}

const CAUSES = {
  address: 'The sender may not send',
  malformed: 'It could not be read',
  buffer: 'They came faster than the queue took them',
  kernel: 'The socket\'s buffer was full: raise net.core.rmem_max, or "workers"',
  error: 'The queue failed',
}

export interface Datagram extends Peer {
  bytes: Buffer
}

/** What a datagram takes of memory beside its bytes. */
const OVERHEAD_BYTES = 200
/** Datagrams are read in groups, which share the cost of each step of the way. */
const GROUP_DATAGRAMS = 256
const GATHER_MILLISECONDS = 5
const KERNEL_POLL_MILLISECONDS = 1000
/** Deno allocates the size of the "receive buffer" for each datagram, and tells the kernel nothing. */
const IS_DENO = 'Deno' in globalThis

const typeOf = (address: string) => (address.includes(':') ? 'udp6' : 'udp4')

const UDP: Transport<Socket> = {
  protocol: 'UDP',
  event: 'message',
  open: ({ host, port, reusePort }) =>
    process
      .getBuiltinModule('node:dgram')
      .createSocket({ type: typeOf(host), reusePort })
      .bind(port, host),
}

/**
 * Listens on a UDP port. `read` adds a datagram's events to the list, or throws to drop it. As UDP
 * can't push back, datagrams wait for the queue in `limits.maxActiveBytes` of memory.
 */
export async function listenUdp(
  port: number,
  config: UdpConfig,
  context: StartContext,
  read: (datagram: Datagram, events: Event[], sender: Sender) => void,
): Promise<Listener> {
  const { host, limits, listen } = context
  const { clock, log, metrics } = host
  const { id, host: address = listen.host } = config
  const latestFilter = senderFilter(context)
  let waiting: Datagram[] = []
  let waitingBytes = 0
  let working: Promise<void> | undefined
  const ingest = new SharedIngest(id, context)

  const dropping = (reason: keyof typeof CAUSES) => {
    const counter = metrics.counter(DROPPED, { source: id, reason })
    return (count = 1, cause = CAUSES[reason]) => {
      counter.value += count
      if (count > 0) log.warn('A source lost datagrams', { subject: `${id} ${reason}`, cause })
    }
  }
  const drop = {
    address: dropping('address'),
    malformed: dropping('malformed'),
    buffer: dropping('buffer'),
    kernel: dropping('kernel'),
    error: dropping('error'),
  }

  function eventsOf(group: Datagram[], sender: Sender): Event[] {
    const events: Event[] = []
    for (const datagram of group) {
      try {
        read(datagram, events, sender)
      } catch {
        drop.malformed()
      }
    }
    return events
  }

  async function work(): Promise<void> {
    while (waiting.length > 0) {
      await sleep(clock, GATHER_MILLISECONDS)
      const taken = waiting
      waiting = []
      for (let at = 0; at < taken.length; at += GROUP_DATAGRAMS) {
        const group = taken.slice(at, at + GROUP_DATAGRAMS)
        const bytes = group.reduce((sum, datagram) => sum + datagram.bytes.length, 0)
        try {
          await ingest.add(bytes, (sender) => eventsOf(group, sender))
        } catch (error) {
          drop.error(group.length, messageOf(error))
        }
        waitingBytes -= bytes + group.length * OVERHEAD_BYTES
        // The kernel's buffer is small, so the socket is read between the groups of a backlog.
        await new Promise(setImmediate)
      }
    }
    working = undefined
  }

  function take(bytes: Buffer, from: RemoteInfo): void {
    const sender = unmapped(from.address)
    if (!latestFilter()(sender)) drop.address()
    else if (waitingBytes > limits.maxActiveBytes) drop.buffer()
    else {
      waiting.push({
        bytes: IS_DENO ? Buffer.from(bytes) : bytes,
        address: sender,
        port: from.port,
      })
      waitingBytes += bytes.length + OVERHEAD_BYTES
      working ??= work()
    }
  }

  const { socket, release } = await bind(UDP, port, config, context, take)
  if (!IS_DENO) enlargeBuffer(socket, config.udpSocketRxBufSize)

  const dropsOfKernel = kernelDrops(port, typeOf(address))
  let counted = dropsOfKernel() ?? 0
  function countKernelDrops(): void {
    const total = dropsOfKernel() ?? counted
    drop.kernel(total - counted)
    counted = total
    cancelPoll = clock.after(KERNEL_POLL_MILLISECONDS, countKernelDrops)
  }
  let cancelPoll = clock.after(KERNEL_POLL_MILLISECONDS, countKernelDrops)

  return {
    async stop() {
      cancelPoll()
      // What the kernel holds gets a turn to be read.
      await sleep(clock, GATHER_MILLISECONDS)
      release()
      await working
      await ingest.close()
    },
  }
}

/** Linux caps the size silently, where macOS refuses one that is too large. */
function enlargeBuffer(socket: Socket, bytes: number): void {
  try {
    socket.setRecvBufferSize(bytes)
  } catch {
    if (bytes / 2 > socket.getRecvBufferSize()) enlargeBuffer(socket, bytes >> 1)
  }
}
