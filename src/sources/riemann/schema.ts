import * as v from 'valibot'
import { option, section } from '../../core/schema/section.ts'
import { intakeEntries } from '../../pipeline/engine/schema.ts'
import { defaultOf } from '../schema.ts'
import { fixedPort, socketEntries, tlsFilesOf, udpEntries } from '../sockets/schema.ts'

export const riemannSchema = section({
  type: v.literal('riemann'),
  ...intakeEntries,
  port: option(fixedPort, 'The port to listen on.', 5555),
  udp: option(v.boolean(), 'Takes UDP on the same port. By default, unless it serves TLS.'),
  queries: option(
    v.boolean(),
    'Lets any sender read the index. By default, unless a route or destination has a pipeline.',
  ),
  sourcetype: defaultOf('sourcetype'),
  index: defaultOf('index'),
  ...socketEntries,
  ...udpEntries,
})

export type RiemannConfig = v.InferOutput<typeof riemannSchema>

/** UDP would be a way round the client certificates of a TLS port. */
export const udpPortOf = (config: RiemannConfig): number | undefined =>
  (config.udp ?? !tlsFilesOf(config)) ? config.port : undefined
