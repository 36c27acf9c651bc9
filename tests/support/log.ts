export { silentLog } from '../../src/core/log.ts'

export function recordingLog() {
  const logged = []
  const record = (level) => (message, details) => logged.push({ level, message, ...details })
  return { logged, log: { info: record('info'), warn: record('warn'), error: record('error') } }
}
