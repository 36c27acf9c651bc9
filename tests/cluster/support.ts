import { join } from 'node:path'
import { adminUrlOf, hecSource, runCli, TOKEN } from '../support/collector.ts'

export const ADMIN = { port: 0, token: 'admin-token-of-the-cluster-tests' }
export const CHANNEL = { 'x-splunk-request-channel': '0b9d1a52-3c1e-4a7e-9f3b-6d2f8c5e7a10' }

/** Events go only through the streams, which pass them to the sink. */
export const streamsTo = (sink, stream, more = {}) => ({
  sources: [hecSource()],
  destinations: [sink.destination(), { id: 'nowhere', type: 'devnull' }],
  defaultOutput: 'nowhere',
  streams: [{ ...stream, children: [{ stream: 'output', output: 'out' }] }],
  ...more,
})

/** Posts on a connection of its own, so that any worker may get it. */
export async function post(
  { url },
  body,
  { path = '/services/collector/event', headers = {} } = {},
) {
  const response = await fetch(url + path, {
    method: 'POST',
    body,
    keepalive: false,
    headers: { authorization: `Splunk ${TOKEN}`, connection: 'close', ...headers },
  })
  return { status: response.status, ...(await response.json()) }
}

export const send = (collector, ...events) =>
  post(collector, events.map((event) => JSON.stringify({ event })).join(''))

export function admin(collector, path, method = 'GET') {
  const headers = { authorization: `Bearer ${ADMIN.token}` }
  return fetch(adminUrlOf(collector) + path, { method, headers })
}

export async function metric(collector, series) {
  const lines = (await collector.metrics()).split('\n')
  return Number(
    lines
      .find((line) => line.startsWith(`breakwater_${series}`))
      ?.split(' ')
      .at(-1),
  )
}

export const queueCommand = ({ folder }, ...parameters) =>
  runCli(['queue', ...parameters, '--config', join(folder.path, 'breakwater.json')])

/** Events by lane, as `queue` shows them. */
export async function queued(collector) {
  const events = {}
  for (const lane of JSON.parse((await queueCommand(collector, 'show', '--json')).stdout)) {
    events[lane.name] = (events[lane.name] ?? 0) + lane.events
  }
  return events
}

export const invalid = () =>
  Response.json(
    { text: 'Invalid data format', code: 6, 'invalid-event-number': 0 },
    { status: 400 },
  )
