import { type Clock, steadyClock } from '../../core/clock.ts'

const RENEW_EARLY_SECONDS = 60

export interface Expiring<Value> {
  get(): Promise<Value>
  /** Makes `get` fetch another, unless it has done so already. */
  forget(refused: Value): void
}

/** A credential that is fetched when needed, once for all the requests that wait for it. */
export function expiring<Value>(
  clock: Clock,
  fetchValue: () => Promise<{ value: Value; lifeSeconds: number }>,
): Expiring<Value> {
  const steady = steadyClock(clock)
  let current: { value: Value; renewAt: number } | undefined
  let fetching: Promise<Value> | undefined

  async function renew(): Promise<Value> {
    const askedAt = steady.now()
    const { value, lifeSeconds } = await fetchValue()
    const usedSeconds = Math.max(lifeSeconds / 2, lifeSeconds - RENEW_EARLY_SECONDS)
    current = { value, renewAt: askedAt + usedSeconds * 1000 }
    return value
  }

  return {
    async get() {
      if (current && steady.now() < current.renewAt) return current.value
      fetching ??= renew().finally(() => {
        fetching = undefined
      })
      return fetching
    },
    forget(refused) {
      if (current?.value === refused) current = undefined
    },
  }
}
