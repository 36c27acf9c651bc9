import { codeOf, messageOf } from '../../core/log.ts'

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'another process has the port',
  EACCES: 'this user may not open the port',
  EADDRNOTAVAIL: 'no network interface has that address',
}

export function cannotListen(host: string, port: number, error: unknown): Error {
  const cause = CAUSES[codeOf(error) ?? ''] ?? messageOf(error)
  return new Error(`Cannot listen on ${host}:${port}: ${cause}`)
}

/** Closes one connection. The message is logged, so it quotes nothing that was sent. */
export class ConnectionError extends Error {
  /** The `reason` that it is counted under. */
  readonly code:
    | 'malformed'
    | 'oversized'
    | 'address'
    | 'limit'
    | 'memory'
    | 'tls'
    | 'idle'
    | 'drain'
    | 'token'

  constructor(code: ConnectionError['code'], message: string) {
    super(message)
    this.code = code
  }
}
