import type { Host } from '../../core/host.ts'
import { messageOf } from '../../core/log.ts'
import type { Metric } from '../../core/metrics.ts'
import { ConnectionError } from './errors.ts'

const CONNECTIONS: Metric = { name: 'source_connections', help: 'Open connections of a source' }
const CLOSED: Metric = {
  name: 'source_connections_closed_total',
  help: 'Connections that a source refused or closed, by reason',
}

/** Gives a function that removes the gauge. */
export const gaugeConnections = (host: Host, source: string, port: number, count: () => number) =>
  host.metrics.gauge(CONNECTIONS, { source, port: `${port}` }, count)

export function reportClosed(host: Host, source: string, error: unknown, sender: string): void {
  const reason = error instanceof ConnectionError ? error.code : 'error'
  host.metrics.counter(CLOSED, { source, reason }).value++
  const details = { subject: `${source} ${reason}`, sender, cause: messageOf(error) }
  host.log.warn('A source closed a connection', details)
}
