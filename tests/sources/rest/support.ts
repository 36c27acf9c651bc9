import { Collector } from '../../../src/collector/collector.ts'
import { configSchema } from '../../../src/collector/config/schema.ts'
import { systemClock } from '../../../src/core/clock.ts'
import { createLog } from '../../../src/core/log.ts'
import { parseConfig } from '../../../src/core/schema/section.ts'
import { machineHost, machineSetting } from '../../../src/runtimes/machine.ts'
import { numbersTo } from '../../support/builders.ts'
import { startHecSink } from '../../support/sink.ts'

export const EVERY_SECOND = '* * * * * *'
export const TRACKING = { run: { stateTracking: { enabled: true } } }
export const QUICK_RETRIES = { interval: 1, limit: 2 }

/** An hour ago, in whole seconds. */
export const START = Math.floor(Date.now() / 1000) - 3600

export const isoOf = (seconds) => new Date(seconds * 1000).toISOString()
export const recordsTo = (count) => numbersTo(count).map((n) => ({ time: isoOf(START + n), n }))
export const sorted = (numbers) => numbers.toSorted((one, other) => one - other)
export const objectOf = ({ event }) => (typeof event === 'string' ? JSON.parse(event) : event)

/** `answer` gives a Response or JSON. `api.before` may answer in its place, to bring a fault. */
export function startApi(answer) {
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    idleTimeout: 0,
    async fetch(incoming) {
      const url = new URL(incoming.url)
      const request = {
        url,
        method: incoming.method,
        path: url.pathname,
        query: Object.fromEntries(url.searchParams),
        headers: Object.fromEntries(incoming.headers),
        body: await incoming.text(),
      }
      api.requests.push(request)
      const result = (await api.before?.(request)) || (await answer(request))
      return result instanceof Response ? result : Response.json(result)
    },
  })
  const api = {
    url: server.url.origin,
    requests: [],
    before: undefined,
    [Symbol.dispose]: () => void server.stop(true),
  }
  return api
}

export const status = (code, body = {}, headers = {}) =>
  Response.json(body, { status: code, headers })

/** Lets so many requests that match pass, and answers the next one. */
export function once(matches, response, passing = 0) {
  let seen = 0
  return (request) => matches(request) && seen++ === passing && response()
}

export const rulesetFor = (jsonArrayField, jsonTimeField = 'time') => ({
  id: 'records',
  rules: [{ type: 'json_array', jsonArrayField, jsonTimeField }],
})

/** A collector in this process, whose source `api` runs when `run` is called. */
export async function openPoller(source, more = {}, env = {}) {
  const sink = startHecSink()
  const stored = new Map()
  const lines = []
  const host = machineHost({ env, log: createLog((line) => lines.push(line), systemClock) })
  const config = parseConfig(configSchema, {
    queue: { type: 'direct' },
    destinations: [{ ...sink.destination(), lingerSec: 0 }],
    defaultOutput: 'out',
    ...more,
    sources: [{ id: 'api', type: 'rest', retryRules: QUICK_RETRIES, ...source }],
  })
  const collector = await Collector.start(config, {
    ...machineSetting(host),
    hasCronTriggers: true,
    checkpointsOf: () => ({
      read: async (name) => stored.get(name),
      write: async (name, text) => void stored.set(name, text),
    }),
  }).catch((error) => {
    sink[Symbol.dispose]()
    throw error
  })
  return {
    sink,
    stored,
    host,
    run: (dueAt = Date.now()) =>
      collector.poll(config.sources[0].id, dueAt, new AbortController().signal),
    /** The `n` of the events that have come since the last call. */
    taken: () => sink.events.splice(0).map((envelope) => objectOf(envelope).n),
    get log() {
      return lines.join('\n')
    },
    get state() {
      return JSON.parse([...stored.values()][0] ?? '{}').state
    },
    async [Symbol.asyncDispose]() {
      await collector.close(0)
      sink[Symbol.dispose]()
    },
  }
}
