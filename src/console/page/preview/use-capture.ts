import { useEffect, useState } from 'preact/hooks'
import type { Captured } from '../../../tools/samples/sample.ts'
import type { CaptureBatch, CaptureRequest } from '../../admin/protocol.ts'
import { ask, jsonLinesOf } from '../api.ts'

/** One capture at a time. */
class Capturer {
  /** Its component has gone, so nobody wants what it found. */
  isClosed = false
  #running: AbortController | undefined

  get isRunning(): boolean {
    return this.#running !== undefined
  }

  /** Shows all items so far after each batch. If it fails, those that came are given too. */
  async run(
    request: CaptureRequest,
    show: (items: Captured[]) => void,
  ): Promise<{ items: Captured[]; error?: unknown }> {
    this.#running = new AbortController()
    const { signal } = this.#running
    let items: Captured[] = []
    try {
      const body = JSON.stringify(request)
      const response = await ask('captures', { method: 'POST', body, signal })
      for await (const batch of jsonLinesOf<CaptureBatch>(response)) {
        items = items.concat(batch.items)
        show(items)
      }
      return { items }
    } catch (error) {
      return signal.aborted ? { items } : { items, error }
    } finally {
      this.#running = undefined
    }
  }

  stop(): void {
    this.#running?.abort()
  }
}

export function useCapture(): Capturer {
  const [capturer] = useState(() => new Capturer())
  useEffect(
    () => () => {
      capturer.isClosed = true
      capturer.stop()
    },
    [],
  )
  return capturer
}
