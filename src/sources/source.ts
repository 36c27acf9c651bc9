import type * as v from 'valibot'
import type { Host } from '../core/host.ts'
import type { Fields } from '../core/values.ts'
import type { Acks } from './hec/acks.ts'
import type { HttpRequest } from './http/request.ts'
import type { Connection } from './http/sender-address.ts'
import type { Ingest } from './ingest.ts'
import type { Poller, PollerContext } from './pollers/poller.ts'
import type { OpenPort, Ports } from './ports.ts'
import type { Refusal } from './replies.ts'
import type { CommonConfig, Limits } from './schema.ts'
import type { Sender } from './senders.ts'

/** A row of the table of sources. */
export interface SourceType<Config = CommonConfig> {
  /** Whether it has a sender without a token, as a plain socket does. */
  isAnonymous?(config: Config): boolean
  /** Throws what would keep it from starting, so that `check` and a reload can say so. */
  check?(config: Config, host: Host, workers: number): void
  /** Those that `start` opens. */
  ports?(config: Config): Ports
  /** Its endpoints on the shared HTTP port, for all sources of the type, of which there may be none. */
  routes?(sources: Source<Config>[], context: RouteContext): Route[]
  /**
   * Opens its own sockets, in every process. It runs on through reloads, until its config changes
   * in more than the keys of `intakeEntries`, its tokens and its `liveKeys`.
   */
  start?(config: Config, context: StartContext): Promise<Listener>
  /** Further keys that it reads as it runs, so that a change needs no new start. */
  liveKeys?: readonly string[]
  /** For a type that only some configs start. The others can also run in a Worker. */
  needsStart?(config: Config): boolean
  /** The cron pattern on which one process at a time runs its `poller`. None, if it doesn't poll. */
  schedule?(config: Config): string | undefined
  /** Whether its schedule is switched off. */
  isPaused?(config: Config): boolean
  /** Throws what is wrong with the config, and connects to nothing. */
  poller?(config: Config, context: PollerContext): Promise<Poller>
  /** For the command line, if the service keeps the source's position. */
  remoteCheckpoint?(
    config: Config,
    context: Pick<PollerContext, 'host' | 'fetchWith'>,
  ): Promise<RemoteCheckpoint>
}

export interface RemoteCheckpoint {
  /** The position in the form that `reset` takes, and how many messages come after it. */
  load(): Promise<{ state: Fields | undefined; lag: number }>
  /** With no state, to the oldest message. */
  reset(state: Fields | undefined): Promise<void>
}

export function sourceType<Schema extends v.GenericSchema>(
  schema: Schema,
  type: SourceType<v.InferOutput<Schema>>,
) {
  return { schema, ...type }
}

/** One entry of the config's `sources`, compiled. */
export interface Source<Config = CommonConfig> {
  config: Config
  /** Its place in the list, for errors. */
  index: number
  senders: Sender[]
}

export interface RouteContext {
  host: Host
  limits: Limits
  acks: Acks
  /** Why an ordinary request would be refused now, if it would. */
  health(): 'healthy' | 'queuesFull' | 'busy'
}

export interface Route {
  /** Hono's patterns. */
  paths: readonly string[]
  methods: readonly string[]
  /** The one source that it belongs to. Absent if tokens tell the type's sources apart. */
  source?: Source<unknown>
  /** It yields its paths to all other routes, and other methods don't find it. */
  isLastResort?: boolean
  handle(request: HttpRequest): Response | Promise<Response>
  /** Answers a request of another method, if by that a sender verifies the endpoint. */
  challenge?(request: HttpRequest): Response | undefined
  /** Words a failure as the protocol does. By default, as HEC does. */
  refuse?(refusal: Refusal, request: HttpRequest): Response | Promise<Response>
}

export type Fetch = (request: Request, connection: Connection) => Response | Promise<Response>

export interface StartContext extends Pick<PollerContext, 'fetchWith'> {
  host: Host
  limits: Limits
  /** Where to listen by default, and whether other workers share each port. */
  listen: { host: string; reusePort: boolean; openPorts: Set<OpenPort> }
  /** The source's entry in the config that runs now, for its `liveKeys`. */
  config(): CommonConfig
  /** The source's senders in the config that runs now. */
  senders(): Sender[]
  /** For one connection or run, which waits while the queue is full. By default, anonymous. */
  open(sender?: Sender): Ingest
  /** For requests on a port of its own. The routes are made anew after each reload. */
  serve(routesOf: (senders: Sender[]) => Route[]): Fetch
  /**
   * The first entries of the index that match a query in Riemann's syntax, as JSON.
   * By default, it is allowed unless a pipeline runs after the streams.
   */
  queryIndex(query: string, limit: number, isAllowed?: boolean): Promise<string[]>
}

export interface Listener {
  /** Takes nothing new, and resolves when what it took is committed. */
  stop(): Promise<void>
}
