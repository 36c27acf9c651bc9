import * as v from 'valibot'
import { filePath, listById, port, positiveInteger, secret } from '../../core/schema/common.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { queueSchema } from '../../delivery/queue/schema.ts'
import { destinationSchemas } from '../../destinations/index.ts'
import { engineEntries } from '../../pipeline/engine/schema.ts'
import { routerSchemas } from '../../pipeline/routing/schema.ts'
import { sourceSchema } from '../../sources/index.ts'
import { limitsSchema } from '../../sources/schema.ts'
import { testSchema } from './tests.ts'

const tls = section({
  cert: described(filePath, 'The certificate chain, as PEM.'),
  key: described(filePath, 'The private key, as PEM.'),
  passphrase: option(secret, 'Unlocks the key.'),
  ca: option(filePath, 'If set, clients must show a certificate that this authority signed.'),
})

const listen = section({
  host: option(v.string(), 'The address to listen on; `0.0.0.0` is every one.', '127.0.0.1'),
  port: option(port, 'The port of the HTTP sources.', 8088),
  tls: option(tls, 'Serves HTTPS in place of HTTP.'),
  trustedProxies: option(
    v.array(v.string()),
    'Addresses or CIDR ranges whose `X-Forwarded-For` is believed.',
    [],
  ),
})

const admin = section({
  host: option(v.string(), 'The address to listen on.', '127.0.0.1'),
  port: option(port, 'The port of the console and of `/metrics`.', 8089),
  token: described(secret, 'The Bearer token. It must differ from every source token.'),
  editToken: option(
    secret,
    'A second token, which may also change the config and read unmasked events. Absent means that none may.',
  ),
  tls: option(tls, 'Serves HTTPS in place of HTTP.'),
})

export const configSchema = section({
  $schema: option(v.string(), 'The JSON Schema, from which editors complete the config.'),
  listen: option(listen, 'Where senders connect.', {}),
  admin: option(admin, 'The console and metrics. Absent means off.'),
  workers: option(
    v.pipe(positiveInteger, v.maxValue(256)),
    'Processes that serve the port, on Linux: one for each core.',
    1,
  ),
  acks: option(
    v.picklist(['counted', 'signed']),
    'HEC ack ids are `counted` from 0, as in Splunk, or `signed`, so that any replica confirms them.',
    'counted',
  ),
  limits: option(limitsSchema, 'Limits on senders.', {}),
  queue: option(queueSchema, 'Where events wait for their destinations.', { type: 'disk' }),
  sources: listById(sourceSchema, 'The inputs.'),
  ...engineEntries,
  destinations: listById(
    v.variant('type', [...destinationSchemas, ...routerSchemas]),
    'The outputs, and output routers.',
  ),
  tests: option(v.array(testSchema), 'What `breakwater test` runs.', []),
})

export type Config = v.InferOutput<typeof configSchema>
