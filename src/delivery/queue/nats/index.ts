import { allEnded } from '../../../core/all-ended.ts'
import { sleep } from '../../../core/clock.ts'
import type { Host } from '../../../core/host.ts'
import { messageOf } from '../../../core/log.ts'
import type { Parcel } from '../../../event/batch.ts'
import { STREAMS_QUEUE_LANE } from '../lane-names.ts'
import { type LaneStatus, NoRoom, type Queue, type Wait } from '../queue.ts'
import { SavedCheckpoints } from './checkpoints.ts'
import { type Duty, Election } from './election.ts'
import { JetStream } from './jetstream.ts'
import { Lane } from './lane.ts'
import { OrderedReader } from './ordered-reader.ts'
import { SavedIndex } from './saved-index.ts'
import type { NatsConfig } from './schema.ts'
import { checkStream, laneIn } from './stream-setup.ts'

const REFRESH_MILLISECONDS = 1000
const REFRESHES_A_SWEEP = 300

export async function openNatsQueue(config: NatsConfig, host: Host): Promise<NatsQueue> {
  const jetStream = await JetStream.connect(config, host)
  const queue = new NatsQueue(jetStream)
  try {
    if (!jetStream.connection.info?.jetstream) throw new Error('the server runs without JetStream')
    await jetStream.withRetries(() => queue.refresh())
    return queue
  } catch (error) {
    await queue.close()
    throw new Error(`The queue in NATS can't be opened: ${messageOf(error)}`)
  }
}

/** Lanes in JetStream, which any number of collectors share. */
export class NatsQueue implements Queue {
  readonly isShared = true
  readonly savedIndex: SavedIndex
  readonly checkpoints: SavedCheckpoints
  readonly #jetStream: JetStream
  readonly #lanes = new Map<string, Lane>()
  readonly #streamsReader: OrderedReader
  readonly #closed = new AbortController()
  #election: Election | undefined

  constructor(jetStream: JetStream) {
    this.#jetStream = jetStream
    this.savedIndex = new SavedIndex(jetStream)
    this.checkpoints = new SavedCheckpoints(jetStream)
    const lane = this.#lane(STREAMS_QUEUE_LANE)
    lane.reader = this.#streamsReader = new OrderedReader(lane.stream)
    void this.#upkeep()
  }

  /** Has this collector run the top-level streams whenever it is its turn. */
  standFor(streams: Duty): void {
    const start = async () => {
      await this.savedIndex.load()
      this.#streamsReader.rewind()
      await streams.start()
    }
    const election = new Election(this.#jetStream, { ...streams, start })
    this.#streamsReader.mayRead = () => election.isSure
    this.#election = election
    election.stand()
  }

  async append(parcels: Parcel[]): Promise<void> {
    if (this.#closed.signal.aborted) throw new NoRoom([], 'The queue is closed')
    if (this.#jetStream.isDown) throw new Error('No NATS server can be reached')
    // Lanes can't be written together, so a full one is looked for before any is written.
    const full = parcels.filter(({ lane, bytes }) => !this.#lane(lane).depth.admits(bytes.length))
    if (full.length > 0) {
      const lanes = full.map(({ lane }) => lane)
      throw new NoRoom(lanes, `The stream ${this.#lane(lanes[0]).stream.name} in NATS is full`)
    }
    // Streams come last, so that they don't count a request which its sender will repeat.
    const last = parcels.filter(({ lane }) => lane === STREAMS_QUEUE_LANE)
    await this.#write(parcels.filter(({ lane }) => lane !== STREAMS_QUEUE_LANE))
    for (const parcel of last) await this.#write([parcel])
  }

  async take(lane: string, bytes: number, wait?: Wait) {
    return this.#closed.signal.aborted ? undefined : this.#lane(lane).take(bytes, wait)
  }

  browse(lane: string) {
    return this.#lane(lane).browse()
  }

  bytesIn(name: string): number {
    const depth = this.#lanes.get(name)?.depth
    return depth ? depth.bytes + depth.incomingBytes : 0
  }

  lacksRoom(name: string): boolean {
    return this.#jetStream.isDown || (this.#lanes.get(name)?.depth.lacksRoom ?? false)
  }

  lanes(): LaneStatus[] {
    return [...this.#lanes.values()].map((lane) => lane.status())
  }

  async refresh(): Promise<void> {
    const { manager, config } = this.#jetStream
    const names = await Array.fromAsync(manager.streams.names(`${config.name}.lane.>`))
    const refreshes = names.map(async (name) => {
      const info = await manager.streams.info(name, { subjects_filter: '>' })
      checkStream(info.config)
      this.#lane(laneIn(info.config)).depth.follow(info)
    })
    await Promise.all(refreshes)
  }

  async close(): Promise<void> {
    if (this.#closed.signal.aborted) return
    this.#closed.abort()
    const closed = Promise.all([...this.#lanes.values()].map((lane) => lane.close()))
    await this.#jetStream.close(closed.then(() => this.#election?.resign()))
  }

  /** All writes have ended when it settles, since the parcels' bytes may then be freed. */
  async #write(parcels: Parcel[]): Promise<void> {
    const writes = parcels
      .filter(({ bytes }) => bytes.length > 0)
      .map((parcel) => this.#lane(parcel.lane).writer.write(parcel))
    await allEnded(writes)
  }

  #lane(name: string): Lane {
    const lane = this.#lanes.get(name) ?? new Lane(this.#jetStream, name)
    this.#lanes.set(name, lane)
    return lane
  }

  async #upkeep(): Promise<void> {
    const { log, clock } = this.#jetStream.host
    const { signal } = this.#closed
    for (let round = 1; ; round++) {
      await sleep(clock, REFRESH_MILLISECONDS, signal)
      if (signal.aborted) return
      try {
        await this.refresh()
        if (round % REFRESHES_A_SWEEP > 0) continue
        for (const { depth, stream } of this.#lanes.values())
          if (depth.hasPieces) await stream.sweep()
      } catch (error) {
        const details = { subject: 'queue', cause: messageOf(error) }
        if (!signal.aborted) log.warn('The depth of the queue in NATS is not known', details)
      }
    }
  }
}
