export interface Clock {
  /** Epoch milliseconds. */
  now(): number
  /** Calls `task` once after the delay, and gives a function that cancels it. */
  after(milliseconds: number, task: () => void): () => void
}

export const systemClock: Clock = {
  now: Date.now,
  after(milliseconds, task) {
    const timer = setTimeout(task, Math.max(0, milliseconds))
    return () => clearTimeout(timer)
  },
}

/** Resolves after the delay, or as soon as the signal aborts. */
export async function sleep(clock: Clock, milliseconds: number, signal?: AbortSignal) {
  if (signal?.aborted) return
  const { promise, resolve } = Promise.withResolvers<void>()
  const wake = () => resolve()
  const cancel = clock.after(milliseconds, wake)
  signal?.addEventListener('abort', wake)
  await promise
  signal?.removeEventListener('abort', wake)
  cancel()
}

/** Waits for work to end in either way, but no longer than this. The work goes on. */
export function waitAtMost(clock: Clock, milliseconds: number, work: Promise<unknown>) {
  const ended = new AbortController()
  const end = () => ended.abort()
  work.then(end, end)
  return sleep(clock, milliseconds, ended.signal)
}

/** A timer may fire this much early with no fault of the clock's. */
const TIMER_SLACK_MILLISECONDS = 2

const steadyClocks = new WeakMap<Clock, Clock>()

/**
 * The clock for durations and deadlines. It goes on when `clock` is set back, so its times can be
 * compared only with each other.
 */
export function steadyClock(clock: Clock): Clock {
  const known = steadyClocks.get(clock)
  if (known) return known
  let lead = 0
  let latest = Number.NEGATIVE_INFINITY
  const atLeast = (time: number): number => {
    const now = clock.now()
    latest = Math.max(latest, time, now + lead)
    lead = latest - now
    return latest
  }
  const steady: Clock = {
    now: () => atLeast(latest),
    after(milliseconds, task) {
      const due = steady.now() + milliseconds
      return clock.after(milliseconds, () => {
        atLeast(due - TIMER_SLACK_MILLISECONDS)
        task()
      })
    },
  }
  steadyClocks.set(clock, steady).set(steady, steady)
  return steady
}
