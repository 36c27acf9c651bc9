import { expect } from 'bun:test'
import { gunzipSync } from 'node:zlib'

/** Only a failing test waits this long, so it may be far more than a busy machine needs. */
export const PATIENCE_MILLISECONDS = 60_000

export async function waitFor(
  condition,
  what = String(condition),
  timeout = PATIENCE_MILLISECONDS,
) {
  for (const deadline = performance.now() + timeout; ; await Bun.sleep(10)) {
    const isLastLook = performance.now() > deadline
    const value = await condition()
    if (value) return value
    if (isLastLook) throw new Error(`Timed out waiting for ${what}`)
  }
}

/** Waits until `read` gives the expected value, and else fails with what it gives. */
export async function eventually(read, expected) {
  const deadline = performance.now() + PATIENCE_MILLISECONDS
  let value = await read()
  while (!Bun.deepEquals(value, expected) && performance.now() < deadline) {
    await Bun.sleep(10)
    value = await read()
  }
  expect(value).toEqual(expected)
}

export const textsOf = (envelopes) => envelopes.map(({ event }) => event)

export const sortedTextsAt = (sink) => textsOf(sink.events).sort()

export const busy = () => Response.json({ text: 'Server is busy', code: 9 }, { status: 503 })

/** Splits concatenated JSON objects with no help from the code under test. */
export function splitEnvelopes(text) {
  const envelopes = []
  let depth = 0
  let start = 0
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === '{' && depth++ === 0) start = index
    if (token === '}' && --depth === 0) envelopes.push(JSON.parse(text.slice(start, index + 1)))
  }
  return envelopes
}

/** A HEC back end that keeps what it accepts. Set `answer` to give a Response of your own. */
export function startHecSink() {
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    // Closing an idle connection would race with its next request.
    idleTimeout: 0,
    async fetch(request) {
      const bytes = await request.bytes()
      const isGzip = request.headers.get('content-encoding') === 'gzip'
      const text = new TextDecoder('utf-8', { fatal: true }).decode(
        isGzip ? gunzipSync(bytes) : bytes,
      )
      const answer = await sink.answer?.(request, text)
      if (answer) return answer
      sink.text += text
      for (const envelope of splitEnvelopes(text)) sink.events.push(envelope)
      return Response.json({ text: 'Success', code: 0 })
    },
  })
  const url = `http://127.0.0.1:${server.port}/services/collector/event`
  const sink = {
    url,
    text: '',
    events: [],
    answer: undefined,
    /** It sends one request at a time, so that events arrive in the order of the queue. */
    destination: (id = 'out') => ({
      id,
      type: 'splunk_hec',
      url,
      token: 'sink-token',
      concurrency: 1,
    }),
    async received(count) {
      await waitFor(() => sink.events.length >= count, `${count} events at the sink`)
      return sink.events
    },
    [Symbol.dispose]: () => void server.stop(true),
  }
  return sink
}
