import { Hono } from 'hono'
import * as v from 'valibot'
import { editsAfterStreams } from '../../collector/after-streams.ts'
import { sumVolumes } from '../../collector/volume/report.ts'
import { byId, findById } from '../../core/schema/nearest.ts'
import { type Fields, parseJson, stringifyJson } from '../../core/values.ts'
import type { DeadLetter } from '../../delivery/delivery.ts'
import { type AdminSetting, orStatus, requireEditor, roleOf } from './requests.ts'
import { runningOf } from './running.ts'
import type { ShownFiles } from './shown-config.ts'

export interface IndexAnswer {
  /** Each is JSON text, so that large integers stay exact. */
  events: string[]
  more: boolean
  /** The fields that are shown, if the others are withheld. */
  only?: string[]
}

export interface ShownLetter extends DeadLetter {
  /** Its `record` is empty, as it may be unmasked and the token is only for looking. */
  withheld?: true
}

const MAX_LIMIT = 1000
const LIMIT_RULE = `The limit must be a whole number from 1 to ${MAX_LIMIT}`

const limitSchema = v.config(
  v.pipe(
    v.optional(v.string(), '100'),
    v.toNumber(),
    v.integer(),
    v.minValue(1),
    v.maxValue(MAX_LIMIT),
  ),
  { message: LIMIT_RULE },
)

const limitOf = (given?: string) => orStatus(400, () => v.parse(limitSchema, given))

const withoutUnmasked = (letter: DeadLetter): ShownLetter =>
  letter.replayable ? letter : { ...letter, record: '{}', withheld: true }

/** What an entry of the index says of a service's health. */
const HEALTH = ['host', 'service', 'state', 'metric', 'tags', 'ttl', '_time']

function healthOf(json: string): string {
  const fields = Object.entries(parseJson(json) as Fields)
  return stringifyJson(Object.fromEntries(fields.filter(([name]) => HEALTH.includes(name))))
}

export function apiApp(setting: AdminSetting, shown: ShownFiles): Hono {
  const { observed, host, control } = setting
  const destinationNamed = (id: string) =>
    orStatus(404, () => findById(byId(observed.config().destinations), id, 'destination').id)
  return new Hono()
    .get('/status', async (context) => {
      const report = await observed.report()
      return context.json({ time: host.clock.now(), running: runningOf(control), ...report })
    })
    .get('/volume', async (context) => {
      const limit = limitOf(context.req.query('limit'))
      return context.json({
        time: host.clock.now(),
        ...sumVolumes([await observed.volume()], limit),
      })
    })
    .get('/config', (context) => context.json(shown.show(observed.config())))
    .get('/files/:name', async ({ req }) => {
      const read = orStatus(404, () => shown.readerOf(req.param('name'), observed.config()))
      return new Response((await read(host)) as Uint8Array<ArrayBuffer>, {
        headers: { 'content-type': 'application/octet-stream' },
      })
    })
    .get('/index', async (context) => {
      const mayBeUnmasked = editsAfterStreams(observed.config())
      const { editToken } = setting.tokens()
      if (mayBeUnmasked && editToken) requireEditor(context, setting)
      // A lone token keeps the health of services. No query may test the other fields.
      const only = mayBeUnmasked && !editToken ? HEALTH : undefined
      const query = context.req.query('query')?.trim() || 'true'
      const { compileRiemannQuery } = await import('../../expressions/query/riemann.ts')
      orStatus(400, () => compileRiemannQuery(query, only))
      const limit = limitOf(context.req.query('limit'))
      const events = await observed.index(query, limit + 1)
      const first = events.slice(0, limit).map((json) => (only ? healthOf(json) : json))
      const answer: IndexAnswer = { events: first, more: events.length > limit, only }
      return context.json(answer)
    })
    .get('/dead-letters', async (context) => {
      const letters = await observed.deadLetters(limitOf(context.req.query('limit')))
      const isEditor = roleOf(context, setting) === 'editToken'
      return context.json(isEditor ? letters : letters.map(withoutUnmasked))
    })
    .post('/dead-letters/:destination/replay', async (context) => {
      const id = destinationNamed(context.req.param('destination'))
      const events = await observed.replay(id)
      host.log.info('Replayed dead letters', { subject: id, events })
      return context.json({ events })
    })
}
