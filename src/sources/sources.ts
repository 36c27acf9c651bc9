import { sleep, steadyClock, waitAtMost } from '../core/clock.ts'
import type { Host } from '../core/host.ts'
import { reveal } from '../core/schema/common.ts'
import { at, throwAt } from '../core/schema/config-error.ts'
import { findById } from '../core/schema/nearest.ts'
import { type Acks, CountedAcks } from './hec/acks.ts'
import { SignedAcks } from './hec/signed-acks.ts'
import { compileRouter } from './http/router.ts'
import { senderAddress } from './http/sender-address.ts'
import { isPaused, needsStart, scheduleOf, sourceTypes } from './index.ts'
import { Ingest } from './ingest.ts'
import { Listeners, type Wanted } from './listeners.ts'
import { MemoryBudget, Reservation } from './memory.ts'
import { Checkpoint, type CheckpointStore } from './pollers/checkpoint.ts'
import type { Poller, PollerContext } from './pollers/poller.ts'
import { Polling } from './pollers/polling.ts'
import { type OpenPort, refuseSharedPorts } from './ports.ts'
import { Refusal } from './replies.ts'
import type { CommonConfig, Limits } from './schema.ts'
import { handOver, type Sender, type SenderSetting, sendersOf } from './senders.ts'
import type { Fetch, Source, StartContext } from './source.ts'

/** The parts of the config that sources read. */
interface SourcesConfig {
  sources: readonly CommonConfig[]
  listen: { host: string; port: number; trustedProxies: readonly string[] }
  limits: Limits
  acks: 'counted' | 'signed'
  workers: number
  packs?: PollerContext['packs']
}

export interface SourcesSetting {
  host: Host
  /** In place of those that the config asks for. */
  acks?: Acks
  isQueueFull(): boolean
  queryIndex: StartContext['queryIndex']
  checkpoints?(): CheckpointStore | undefined
}

/** The sources of one config. */
export interface CompiledSources {
  config: SourcesConfig
  list: Source[]
  senders: Sender[]
  /** By source id. */
  pollers: Map<string, Poller>
  fetchWith: StartContext['fetchWith']
  fetch: Fetch
}

/** A consumer that is replaced drains first, and a full queue must not hold up the reload. */
const RESTART_PATIENCE_MILLISECONDS = 5000
const IDLE_POLL_MILLISECONDS = 10

const isSameSource = (one: CommonConfig, other: CommonConfig) =>
  one.id === other.id && one.type === other.type

/** What a listener is started with. Its other keys reach it through its senders. */
function versionOf(source: CommonConfig, { listen }: SourcesConfig, host?: Host): string {
  const { breakerRulesets, metadata, pipeline, authTokens, ...own } = source
  const liveKeys = sourceTypes.get(source.type)?.liveKeys ?? []
  const fixed = Object.entries(own).filter(([key]) => !liveKeys.includes(key))
  return JSON.stringify([fixed, listen.host], host && withSecretsRevealed(host))
}

/** A client logs in with what a secret's file held at its start, so new text there is a change. */
const withSecretsRevealed = (host: Host) => (key: string, value: unknown) => {
  try {
    return key === 'file' && typeof value === 'string' ? reveal({ file: value }, host) : value
  } catch {
    // The config has been checked, so the source does not use this one.
    return value
  }
}

/** A collector's sources, with all of them that lasts through a reload. */
export class Sources {
  readonly #setting: SourcesSetting
  readonly #budget: MemoryBudget
  readonly #listeners: Listeners
  readonly #openPorts = new Set<OpenPort>()
  readonly #acks: Record<SourcesConfig['acks'], Acks>
  #running: CompiledSources | undefined
  #wanted = new Map<string, Wanted>()
  readonly #pollings: Listeners
  #wantedPollings = new Map<string, Wanted>()
  #holdsLease = false
  #isDraining = false

  constructor(setting: SourcesSetting) {
    const { clock } = setting.host
    this.#setting = setting
    this.#budget = new MemoryBudget(steadyClock(clock))
    this.#listeners = new Listeners(setting.host)
    this.#pollings = new Listeners(setting.host)
    this.#acks = {
      counted: new CountedAcks(steadyClock(clock)),
      signed: new SignedAcks('replicas', clock),
    }
  }

  /** Starts nothing, and throws what is wrong with the config. */
  async compile(
    config: SourcesConfig,
    setting: SenderSetting & Omit<PollerContext, 'limits' | 'packs'>,
  ): Promise<CompiledSources> {
    const { host, acks = this.#acks[config.acks] } = this.#setting
    const { limits, listen, packs = [] } = config
    const addressOf = at(['listen', 'trustedProxies'], () => senderAddress(listen.trustedProxies))
    const list = config.sources.map((source, index) =>
      at(['sources', index], (): Source => {
        const type = findById(sourceTypes, source.type, 'type')
        type.check?.(source, host, config.workers)
        const isAnonymous = type.isAnonymous?.(source)
        return { config: source, index, senders: sendersOf(source, isAnonymous ?? false, setting) }
      }),
    )
    refuseSharedPorts(
      listen,
      config.sources.map((source) => ({
        id: source.id,
        ports: sourceTypes.get(source.type)?.ports?.(source),
      })),
    )
    const context = { host, limits, acks, health: () => this.#health() }
    const fetch = at(['sources'], () => {
      const routes = [...sourceTypes].flatMap(([name, type]) => {
        const own = list.filter((source) => source.config.type === name)
        return (type.routes?.(own, context) ?? []).map((route) => ({
          ...route,
          configs: own.filter((each) => each === (route.source ?? each)).map((each) => each.config),
        }))
      })
      return compileRouter(routes, { host, limits, addressOf, budget: this.#budget })
    })
    const pollers = new Map<string, Poller>()
    for (const [index, source] of config.sources.entries()) {
      if (scheduleOf(source) === undefined) continue
      const compile = async () =>
        sourceTypes.get(source.type)?.poller?.(source, { ...setting, limits, packs })
      pollers.set(source.id, (await compile().catch(throwAt(['sources', index]))) as Poller)
    }
    const senders = list.flatMap((source) => source.senders)
    return { config, list, senders, pollers, fetchWith: setting.fetchWith, fetch }
  }

  /** Hands all that is open to this config. Resolves when nothing uses the one before. */
  async switchTo(next: CompiledSources): Promise<void> {
    const old = this.#running?.list ?? []
    // A listener or poller that was removed drains into its own config.
    const leaving = old.filter(
      ({ config }) =>
        next.list.some((each) => isSameSource(each.config, config)) ||
        !(needsStart(config) || scheduleOf(config)),
    )
    handOver(
      leaving.flatMap(({ senders }) => senders),
      next.senders,
    )
    this.#running = next
    this.#budget.limits = next.config.limits
    this.#wanted = new Map()
    this.#wantedPollings = new Map()
    for (const source of next.list) {
      const { config, senders } = source
      if (needsStart(config)) this.#wanted.set(config.id, this.#wantedOf(source, next))
      const schedule = scheduleOf(config)
      if (schedule !== undefined && !isPaused(config)) {
        const start = async () => this.polling(config.id).start(schedule)
        this.#wantedPollings.set(config.id, { version: versionOf(config, next.config), start })
      }
      if (senders.length > 0) continue
      const message = 'A source has no tokens, so it refuses every request'
      this.#setting.host.log.warn(message, { subject: config.id })
    }
    const flushed = this.#budget.reservations.map(({ holder }) => holder?.flush())
    await Promise.all([...flushed, this.#listeners.stop(this.#wanted), this.#followLease()])
  }

  /** Pollers run on their schedules only in the one process that holds the lease. */
  setLease(isHeld: boolean): Promise<void> {
    this.#holdsLease = isHeld
    return this.#followLease()
  }

  /** The runs of a source that polls. They follow reloads. */
  polling(id: string): Polling {
    const store = this.#setting.checkpoints?.()
    if (!store) throw new Error('There is no place here for the checkpoint of a poller')
    const running = () => this.#running as CompiledSources
    const [sender] = running().senders.filter(({ origin }) => origin.sourceId === id)
    let poller = findById(running().pollers, id, 'poller')
    return new Polling({
      id,
      host: this.#setting.host,
      checkpoint: new Checkpoint(store, id),
      poller: () => (poller = running().pollers.get(id) ?? poller),
      open: () => new Ingest(sender, new Reservation(this.#budget, false)),
    })
  }

  /** Starts the listeners of the first config. */
  start(): Promise<void> {
    return this.#listeners.start(this.#wanted)
  }

  /** Starts those that a reload added or changed. One that fails says so, and is tried again. */
  async restart(): Promise<void> {
    await waitAtMost(this.#budget.clock, RESTART_PATIENCE_MILLISECONDS, this.start())
  }

  /** Stops the listeners, and resolves when no request or connection is open. */
  async drain(): Promise<void> {
    const { reservations, clock } = this.#budget
    this.#isDraining = true
    await Promise.all([this.#listeners.stop(), this.#followLease()])
    const isOpen = () => reservations.some(({ failure }) => !failure)
    while (isOpen()) await sleep(clock, IDLE_POLL_MILLISECONDS)
  }

  /** Ends what is still open when the time to drain is up. */
  interrupt(): void {
    if (this.#budget.reservations.some(({ isRequest, failure }) => !isRequest && !failure)) {
      const cause = 'Senders that wait for no acknowledgement, as of syslog, will not repeat them'
      this.#setting.host.log.error('The time to drain is up, and events are not safe', { cause })
    }
    for (const each of this.#budget.reservations) each.interrupt(new Refusal('shuttingDown'))
  }

  async #followLease(): Promise<void> {
    const wanted = this.#holdsLease && !this.#isDraining ? this.#wantedPollings : new Map()
    const stopped = this.#pollings.stop(wanted)
    // One that can't start says so, and is tried again.
    this.#pollings.start(wanted).catch(() => {})
    await stopped
  }

  #health() {
    if (this.#setting.isQueueFull()) return 'queuesFull'
    return this.#budget.hasPlace ? 'healthy' : 'busy'
  }

  #wantedOf(source: Source, { config: whole, fetchWith }: CompiledSources): Wanted {
    const { config, index } = source
    const { host } = this.#setting
    const budget = this.#budget
    const type = sourceTypes.get(config.type)
    let latest = source
    let seen = this.#running
    const current = () => {
      if (seen === this.#running) return latest
      seen = this.#running
      latest = seen?.list.find((each) => isSameSource(each.config, config)) ?? latest
      return latest
    }
    const context: StartContext = {
      host,
      fetchWith,
      limits: whole.limits,
      listen: { host: whole.listen.host, reusePort: whole.workers > 1, openPorts: this.#openPorts },
      queryIndex: this.#setting.queryIndex,
      config: () => current().config,
      senders: () => current().senders,
      open(sender = context.senders().find(({ token }) => !token)) {
        if (!sender) throw new Refusal('tokenRequired')
        return new Ingest(sender, new Reservation(budget, false))
      },
      serve(routesOf) {
        let served: { senders: Sender[]; fetch: Fetch } | undefined
        return (request, connection) => {
          const senders = context.senders()
          if (served?.senders !== senders) {
            const routes = routesOf(senders).map((route) => ({ ...route, configs: [] }))
            const setting = { host, limits: budget.limits, addressOf: senderAddress([]), budget }
            served = { senders, fetch: compileRouter(routes, setting) }
          }
          return served.fetch(request, connection)
        }
      },
    }
    const start = async () => type?.start?.(config, context)
    return {
      version: versionOf(config, whole, host),
      hasPorts: type?.ports !== undefined,
      start: () => start().catch(throwAt(['sources', index])),
    }
  }
}
