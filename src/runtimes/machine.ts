import { existsSync, readFileSync, statSync } from 'node:fs'
import { hostname } from 'node:os'
import process from 'node:process'
import { Collector, type CollectorSetting } from '../collector/collector.ts'
import type { Config } from '../collector/config/schema.ts'
import { createHost, type Host } from '../core/host.ts'
import { errorAt } from '../core/schema/config-error.ts'
import { unreadable } from '../core/unreadable.ts'
import { type Delivery, directDelivery, queuedDelivery } from '../delivery/index.ts'
import { appendFile } from './append-file.ts'
import { awsProvider } from './aws-provider.ts'
import { checkpointFilesOf } from './checkpoint-files.ts'
import { indexFileOf } from './index-file.ts'
import { listFiles } from './list-files.ts'
import { printerOf } from './printer.ts'
import { fetchWith } from './transport.ts'
import { importUserModule } from './user-modules.ts'
import { openWorkerQueue } from './workers/folders.ts'
import { writeOutput } from './write-output.ts'

function readFile(path: string): Uint8Array {
  try {
    return readFileSync(path)
  } catch (error) {
    throw unreadable(path, error)
  }
}

/** That of a folder changes with any file in it. */
function fileVersion(path: string): string {
  const stats = statSync(path)
  if (stats.isDirectory()) return String(listFiles(path)?.filter(existsSync).map(fileVersion))
  const { ino, size, mtimeMs, ctimeMs } = stats
  return [ino, size, mtimeMs, ctimeMs].join()
}

/** The host on Bun and Deno, which have files and an environment. */
export function machineHost(given: Partial<Host> = {}): Host {
  return createHost({
    env: process.env,
    get hostname() {
      return hostname()
    },
    print: printerOf(writeOutput),
    readFile,
    listFiles,
    fileVersion,
    awsProvider,
    importModule: (path) => importUserModule(path, fileVersion),
    ...given,
  })
}

export function machineSetting(host = machineHost()): CollectorSetting {
  const openDelivery = async ({ queue }: Config): Promise<Delivery> => {
    if (queue.type === 'direct') return directDelivery(host)
    if (queue.type === 'disk') {
      return queuedDelivery(await openWorkerQueue(queue.path, { worker: 1, count: 1 }, host), host)
    }
    if (queue.type === 'nats')
      throw errorAt(['queue'], 'NATS can be used only by `serve` and the library')
    throw errorAt(['queue'], 'Cloudflare Queues can be used only in a Worker: see `bundle`')
  }
  return {
    host,
    fetchWith,
    appendFile,
    writeOutput,
    openDelivery,
    indexStoreOf: indexFileOf,
    checkpointsOf: checkpointFilesOf,
  }
}

/** Starts a collector, as one of a fleet if its queue is shared. */
export async function startCollector(config: Config, setting: CollectorSetting) {
  if (config.queue.type !== 'nats') return Collector.start(config, setting)
  return (await import('./fleet.ts')).joinFleet(config, config.queue, setting)
}
