import process from 'node:process'
import type { CollectorSetting } from '../collector/collector.ts'
import type { Config } from '../collector/config/schema.ts'
import { type Log, messageOf } from '../core/log.ts'
import { sourceTypes } from '../sources/index.ts'
import { namesOf } from '../sources/ports.ts'
import { AdminPort, readAdmin } from './admin-port.ts'
import { type Service, startInstance } from './instance.ts'
import { machineSetting } from './machine.ts'
import { Reloader } from './reloader.ts'
import { takeResumedConfig } from './watchdog/index.ts'

/** One Ctrl-C comes twice: from the terminal, and from the launcher or npm, which pass it on. */
const ECHO_MILLISECONDS = 500

async function startService(config: Config, setting: CollectorSetting): Promise<Service> {
  if (config.workers > 1)
    return (await import('./workers/index.ts')).startWorkers(config, setting.host)
  const instance = await startInstance(config, setting)
  const observe = async () =>
    (await import('../console/admin/observed.ts')).observe(instance.collector, setting.host)
  return { ...instance, observe }
}

/** The ports of the sources that don't share `listen`'s. */
function ownPortsOf({ sources }: Config): { sources?: string } {
  const open = sources.flatMap((source) => {
    const names = namesOf(sourceTypes.get(source.type)?.ports?.(source))
    return names.length > 0 ? `${source.id}: ${names.join(', ')}` : []
  })
  return open.length > 0 ? { sources: open.join('; ') } : {}
}

/** After such an error no state can be trusted, and the queue holds all that was answered 200. */
export function exitOnUncaught(log: Log): void {
  const exit = (error: unknown) => {
    const stack = error instanceof Error ? error.stack : undefined
    log.error('Stopping after an uncaught error', { error: stack ?? messageOf(error) })
    process.exit(1)
  }
  process.on('uncaughtException', exit)
  process.on('unhandledRejection', exit)
}

/** Runs a config, or its file, as a process: SIGHUP reloads, and SIGTERM drains. Gives its port. */
export async function runService(source: string | Config): Promise<number> {
  const setting = machineSetting()
  const { host } = setting
  const { log } = host
  exitOnUncaught(log)

  const reloader = new Reloader(source, log, async (config, beforeSwitch) => {
    const admin = await adminPort.prepare(readAdmin(config, host))
    try {
      const commit = await (await started).prepare(config)
      beforeSwitch()
      await commit()
    } catch (error) {
      admin.abandon()
      throw error
    }
    admin.commit()
  })
  const adminPort: AdminPort = new AdminPort(host, async () => (await started).observe(), reloader)
  const started: Promise<Service> = reloader.start(takeResumedConfig(), async (config) => {
    const openAdmin = await adminPort.prepare(readAdmin(config, host))
    openAdmin.commit()
    const service = await startService(config, setting)
    log.info('Listening', { host: config.listen.host, port: service.port, ...ownPortsOf(config) })
    return service
  })
  process.on('SIGHUP', () => reloader.reloadSoon())

  let first: { signal: string; time: number } | undefined
  const drain = (signal: string) => {
    const time = performance.now()
    if (first) {
      const isEcho = first.signal === signal && time - first.time < ECHO_MILLISECONDS
      if (signal === 'SIGINT' && !isEcho) process.exit(130)
      return
    }
    first = { signal, time }
    log.info('Draining')
    void reloader.inTurn(async () => {
      await (await started).close()
      process.exit(0)
    })
  }
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => drain(signal))

  return (await started).port
}
