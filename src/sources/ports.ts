import type { EventEmitter } from 'node:events'
import { errorAt } from '../core/schema/config-error.ts'

/** What something listens on. With no `host`, that is `listen.host`. */
export interface Ports {
  host?: string
  tcp: (number | undefined)[]
  udp?: (number | undefined)[]
}

export type PortSocket = EventEmitter & { close(): unknown }

/** A socket that a listener has, and that the one after it can take over. */
export interface OpenPort {
  name: string
  host: string
  transport: unknown
  socket: PortSocket
}

const ANY_ADDRESS = ['0.0.0.0', '::']

export const overlap = (one: string, other: string): boolean =>
  one === other || ANY_ADDRESS.includes(one) || ANY_ADDRESS.includes(other)

export const namesOf = ({ tcp, udp = [] }: Ports = { tcp: [] }): string[] => [
  ...tcp.flatMap((port) => (port ? `TCP port ${port}` : [])),
  ...udp.flatMap((port) => (port ? `UDP port ${port}` : [])),
]

/** Workers open their ports for sharing, so two sources on one would each get part of its traffic. */
export function refuseSharedPorts(
  listen: { host: string; port: number },
  sources: readonly { id: string; ports: Ports | undefined }[],
): void {
  const taken = [{ owner: '"listen"', name: `TCP port ${listen.port}`, host: listen.host }]
  for (const [index, { id, ports }] of sources.entries()) {
    const host = ports?.host ?? listen.host
    for (const name of namesOf(ports)) {
      const other = taken.find((each) => each.name === name && overlap(each.host, host))
      if (other) throw errorAt(['sources', index], `The ${name} belongs to ${other.owner} already`)
      taken.push({ owner: `the source "${id}"`, name, host })
    }
  }
}
