import { type Clock, steadyClock } from './clock.ts'
import { BoundedMap } from './remember.ts'

export type LogDetails = Record<string, string | number | boolean | undefined>

/** Keep each message constant and put what varies in its details: repeats are held back by it. */
export type Log = Record<'info' | 'warn' | 'error', (message: string, details?: LogDetails) => void>

export const silentLog: Log = { info() {}, warn() {}, error() {} }

const QUIET_MILLISECONDS = 30_000
/** A subject may be the name of an object, of which there is no end. */
const MOST_SUBJECTS = 10_000

/**
 * One JSON object a line. A warning or error with the same message and `subject` is written once
 * in 30 seconds, and the next one says how many were held back.
 */
export function createLog(write: (line: string) => void, clock: Clock): Log {
  const steady = steadyClock(clock)
  const recent = new BoundedMap<string, { until: number; held: number }>(MOST_SUBJECTS)
  const emit = (level: string, message: string, details?: LogDetails) =>
    write(JSON.stringify({ time: new Date(clock.now()), level, message, ...details }))
  const limited = (level: string) => (message: string, details?: LogDetails) => {
    const key = `${message} ${details?.subject}`
    const last = recent.get(key)
    if (last && steady.now() < last.until) {
      last.held++
      return
    }
    recent.set(key, { until: steady.now() + QUIET_MILLISECONDS, held: 0 })
    emit(level, message, { ...details, repeats: last?.held || undefined })
  }
  return {
    info: (message, details) => emit('info', message, details),
    warn: limited('warn'),
    error: limited('error'),
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined => (error as { code?: string }).code
