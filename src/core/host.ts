import { type Clock, systemClock } from './clock.ts'
import { createLog, type Log } from './log.ts'
import { Metrics } from './metrics.ts'

export interface AwsKeys {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
}

/** What a runtime hands to the engine. */
export interface Host {
  clock: Clock
  log: Log
  metrics: Metrics
  env: Readonly<Record<string, string | undefined>>
  hostname: string
  /** Writes a line to standard output. If that takes time, it gives a promise, which may reject. */
  print(line: string): unknown
  /** Reads a file that the config names. */
  readFile(path: string): Uint8Array
  /** The paths of all files below a folder, or undefined for a file. Absent where there are no folders. */
  listFiles?(path: string): string[] | undefined
  /** Text that changes when the file does. Absent where files can't change. */
  fileVersion?(path: string): string
  /** Finds and refreshes the credentials of a profile or role. Absent where there can be none. */
  awsProvider?(region: string): () => Promise<AwsKeys>
  /** Loads a user's module that the config names. */
  importModule(path: string): Promise<{ default?: unknown }>
}

/** A host that has nothing but what it is given. */
export function createHost(given: Partial<Host> = {}): Host {
  const clock = given.clock ?? systemClock
  const unavailable = (path: string): never => {
    throw new Error(`${path} is not available here`)
  }
  return {
    clock,
    log: createLog((line) => console.error(line), clock),
    metrics: new Metrics(),
    env: {},
    hostname: 'localhost',
    print: (line) => console.log(line),
    readFile: unavailable,
    importModule: async (path) => unavailable(path),
    ...given,
  }
}

export const readText = (host: Host, path: string): string =>
  new TextDecoder().decode(host.readFile(path))
