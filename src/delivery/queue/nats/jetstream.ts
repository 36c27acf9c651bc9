import { isIP } from 'node:net'
import { checkServerIdentity } from 'node:tls'
import { JetStreamApiError, type JetStreamManager, jetstreamManager } from '@nats-io/jetstream'
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
  tokenAuthenticator,
  usernamePasswordAuthenticator,
} from '@nats-io/transport-node'
import { sleep, steadyClock, waitAtMost } from '../../../core/clock.ts'
import type { Host } from '../../../core/host.ts'
import { readText } from '../../../core/host.ts'
import { messageOf } from '../../../core/log.ts'
import { reveal } from '../../../core/schema/common.ts'
import { at } from '../../../core/schema/config-error.ts'
import type { NatsConfig } from './schema.ts'

const REQUEST_MILLISECONDS = 3000
/** Long enough for a stream to elect another leader. */
const PATIENCE_MILLISECONDS = 12_000
const RETRY_MILLISECONDS = 200
const RECONNECTION_MILLISECONDS = 1500
const PING_MILLISECONDS = 5000

/** JetStream's codes for a cluster that has no leader yet, or too few servers. */
const PASSING_FAULTS = [10005, 10008]

export const apiCodeOf = (error: unknown): number | undefined =>
  error instanceof JetStreamApiError ? error.code : undefined

/** An error that no retry would mend. */
export class Incompatible extends Error {}

/** For a server that is named by its address, Deno asks about "localhost" instead. */
function identityCheck(servers: string[]): typeof checkServerIdentity {
  const hosts = servers.map((server) => server.replace(/^\w+:\/\/|:\d+$|[[\]]/g, ''))
  const addresses = hosts.filter((host) => isIP(host))
  return (name, certificate) => {
    const isUnnamed = name === 'localhost' && !hosts.includes(name) && addresses.length > 0
    const faults = (isUnnamed ? addresses : [name]).map((host) =>
      checkServerIdentity(host, certificate),
    )
    return faults.includes(undefined) ? undefined : faults[0]
  }
}

/** The connection outlives reloads, so each login reads its secret anew. If it can't, the last one serves. */
function renewed<Value>(key: string, read: () => Value): () => Value {
  let last = at([key], read)
  return () => {
    try {
      last = read()
    } catch {
      // The file is being replaced.
    }
    return last
  }
}

function authenticatorsOf({ user, password, token, credentials }: NatsConfig, host: Host) {
  const pass = password && renewed('password', () => reveal(password, host))
  return [
    user && usernamePasswordAuthenticator(user, pass),
    token && tokenAuthenticator(renewed('token', () => reveal(token, host))),
    credentials && credsAuthenticator(renewed('credentials', () => host.readFile(credentials))),
  ].flatMap((authenticator) => authenticator || [])
}

/** Reads the secrets and files that the config names, and connects to nothing. */
export function connectionOptions(config: NatsConfig, host: Host): ConnectionOptions {
  const { servers, user, password, token, tls } = config
  const pemOf = ([key, path]: [string, string]) => [
    key,
    at(['tls', key], () => readText(host, path)),
  ]
  const pems = Object.fromEntries(Object.entries(tls ?? {}).map(pemOf))
  const needsTls = tls !== undefined || servers.some((server) => server.startsWith('tls:'))
  if (token && user) throw new Error('Give either "token" or "user"')
  if (password && !user) throw new Error('"password" needs a "user"')
  if (!tls?.cert !== !tls?.key) throw new Error('"tls" needs both "cert" and "key", or neither')
  return {
    servers,
    name: `breakwater on ${host.hostname}`,
    authenticator: authenticatorsOf(config, host),
    ...(needsTls && { tls: { ...pems, checkServerIdentity: identityCheck(servers) } }),
    timeout: REQUEST_MILLISECONDS,
    pingInterval: PING_MILLISECONDS,
    reconnectTimeWait: RETRY_MILLISECONDS,
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    noAsyncTraces: true,
  }
}

/** One connection, which outlives the loss of any server. */
export class JetStream {
  readonly connection: NatsConnection
  readonly manager: JetStreamManager
  readonly config: NatsConfig
  readonly host: Host
  #lostAt: number | undefined

  private constructor(
    manager: JetStreamManager,
    connection: NatsConnection,
    config: NatsConfig,
    host: Host,
  ) {
    this.manager = manager
    this.connection = connection
    this.config = config
    this.host = host
    void this.#watch()
  }

  static async connect(config: NatsConfig, host: Host): Promise<JetStream> {
    const connection = await connect(connectionOptions(config, host)).catch((error) => {
      throw new Error(`NATS at ${config.servers.join(', ')} can't be used: ${messageOf(error)}`)
    })
    const options = { timeout: REQUEST_MILLISECONDS, checkAPI: false }
    return new JetStream(await jetstreamManager(connection, options), connection, config, host)
  }

  /** No server has been reachable for longer than a change of server takes. */
  get isDown(): boolean {
    return (
      steadyClock(this.host.clock).now() - (this.#lostAt ?? Infinity) > RECONNECTION_MILLISECONDS
    )
  }

  get replicas(): number {
    return this.config.replicas ?? (this.connection.info?.cluster ? 3 : 1)
  }

  get failoverMilliseconds(): number {
    return this.config.failoverSec * 1000
  }

  /** Tries again while JetStream gives no verdict, as during a reconnection or an election. */
  async withRetries<Result>(attempt: () => Promise<Result>): Promise<Result> {
    const clock = steadyClock(this.host.clock)
    const deadline = clock.now() + PATIENCE_MILLISECONDS
    for (;;) {
      try {
        return await attempt()
      } catch (error) {
        const code = apiCodeOf(error)
        const isFinal =
          code === undefined ? error instanceof Incompatible : !PASSING_FAULTS.includes(code)
        const isHopeless = this.isDown || this.connection.isClosed() || clock.now() > deadline
        if (isFinal || isHopeless) throw error
        await sleep(clock, RETRY_MILLISECONDS)
      }
    }
  }

  /** Waits a little for work that spares other collectors a repeat, and for what is unsent. */
  async close(lastWork: Promise<unknown> = Promise.resolve()): Promise<void> {
    const flushed = lastWork.then(() => this.connection.flush()).catch(() => {})
    if (!this.isDown) await waitAtMost(this.host.clock, REQUEST_MILLISECONDS, flushed)
    await this.connection.close()
  }

  async #watch(): Promise<void> {
    const { log } = this.host
    for await (const status of this.connection.status()) {
      if (status.type === 'disconnect') {
        this.#lostAt ??= steadyClock(this.host.clock).now()
        log.warn('The connection to NATS was lost', { subject: status.server })
      } else if (status.type === 'reconnect') {
        this.#lostAt = undefined
        log.info('Connected to NATS again', { subject: status.server })
      } else if (status.type === 'error') {
        log.error('NATS reports an error', { subject: messageOf(status.error) })
      }
    }
  }
}
