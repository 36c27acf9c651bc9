import process from 'node:process'

/** Bun lets the buffers of a long copy pile up. A command's heap is small, so this takes milliseconds. */
export function collectGarbage(): void {
  if ('Bun' in globalThis) Bun.gc(true)
}

const CHECK_MILLISECONDS = 25
/** Under this size, the process is left alone. */
const LEAST_BYTES = 142_000_000
const MOST_GARBAGE_BYTES = 32_000_000
/** Collecting a larger heap at once would pause the process for too long. */
const MOST_LIVE_BYTES = 128_000_000
/** On average, collections take no more than this share of the time. */
const TIME_SHARE = 0.04
const BURST_MILLISECONDS = 5000

/** Collects whenever the process has grown. Bun itself lets the heap triple, and keeps it. */
export function limitGarbage(): void {
  if (!('Bun' in globalThis)) return
  let allowedBytes = LEAST_BYTES
  let liveBytes = 0
  let paidUntil = 0
  setInterval(() => {
    const start = performance.now()
    const { rss, heapUsed } = process.memoryUsage()
    liveBytes = Math.min(liveBytes, heapUsed)
    allowedBytes = Math.max(LEAST_BYTES, Math.min(allowedBytes, rss + MOST_GARBAGE_BYTES))
    if (rss < allowedBytes || liveBytes > MOST_LIVE_BYTES) return
    if (paidUntil > start + BURST_MILLISECONDS) return
    collectGarbage()
    const after = process.memoryUsage()
    allowedBytes = after.rss + MOST_GARBAGE_BYTES
    liveBytes = after.heapUsed
    paidUntil = Math.max(paidUntil, start) + (performance.now() - start) / TIME_SHARE
  }, CHECK_MILLISECONDS).unref()
}
