import type { BaseOptions } from '@platformatic/kafka'
import * as v from 'valibot'
import { filePath, positiveInteger, secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { clientCredentials } from '../auth/oauth.ts'
import type { DestinationContext } from '../destination.ts'
import { name, url } from '../options.ts'
import { Client, readPems } from '../sender/client.ts'
import { wordsOf } from './errors.ts'

// How the source and the destination reach Kafka, or Event Hubs, which speaks its protocol.

export const TOPIC = /^(?!\.\.?$)[\w.-]{1,249}$/
export const topicName = v.pipe(
  v.string(),
  v.regex(TOPIC, 'A topic\'s name has up to 249 letters, digits, ".", "_" and "-"'),
)

const BROKER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i
const broker = v.pipe(v.string(), v.regex(BROKER, 'Expected one "host:port", with no scheme'))

const tls = section({
  disabled: option(v.boolean(), 'Turns TLS off.', false),
  ca: option(filePath, 'A PEM file of the private CAs to trust.'),
  cert: option(filePath, 'A PEM file with the client certificate.'),
  key: option(filePath, 'A PEM file with the key of the client certificate.'),
  passphrase: option(secret, 'Unlocks the key.'),
  servername: option(name, "The name that certificates must have. By default, each broker's own."),
  rejectUnauthorized: option(v.boolean(), "Whether a broker's certificate must be valid.", true),
  caPath: option(filePath, "Cribl's name for `ca`."),
  certPath: option(filePath, "Cribl's name for `cert`."),
  privKeyPath: option(filePath, "Cribl's name for `key`."),
})

const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer'] as const

const sasl = section(
  {
    disabled: option(v.boolean(), 'Turns SASL off.', false),
    mechanism: option(
      v.pipe(v.string(), v.toLowerCase(), v.picklist(MECHANISMS)),
      'One of `plain`, `scram-sha-256`, `scram-sha-512` and `oauthbearer`.',
      'plain',
    ),
    username: option(name, 'The user, for PLAIN and SCRAM.'),
    password: option(secret, "The user's password."),
    tokenUrl: option(
      url,
      "For OAUTHBEARER: the token endpoint of OAuth's client credentials flow.",
    ),
    clientId: option(name, "The OAuth client's id."),
    clientSecret: option(secret, "The OAuth client's secret."),
    scope: option(name, 'The scope to ask for.'),
    extensions: option(v.record(v.string(), v.string()), 'SASL extensions to send with a token.'),
  },
  ['authType'],
)

export const connectionOptions = {
  brokers: option(v.array(broker), 'Some of the brokers, each as `host:port`.', []),
  tls: option(tls, 'Turns TLS on, even if empty. For Event Hubs it is on by default.'),
  sasl: option(sasl, 'How to log in.'),
  connectionTimeout: option(positiveInteger, 'Milliseconds to connect and log in.', 10_000),
  requestTimeout: option(positiveInteger, 'Milliseconds that a request may take.', 60_000),
}

export const eventHubOptions = {
  connectionString: option(secret, 'From a shared access policy. It gives `brokers` and `sasl`.'),
}

/** Cribl's tuning of its own client. */
export const CLIENT_LEFTOVERS = [
  'maxRetries',
  'maxBackOff',
  'initialBackoff',
  'backoffRate',
  'authenticationTimeout',
  'reauthenticationThreshold',
]

type Output<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>
export type ConnectionConfig = Output<typeof connectionOptions & typeof eventHubOptions> & {
  type: string
}

export interface Connection {
  options: BaseOptions
  /** The event hub that a connection string names. */
  topic: string | undefined
  /** The error and its causes, with no secret. */
  describe(error: unknown): string
}

export const isEventHub = ({ type }: ConnectionConfig): boolean => type !== 'kafka'

/** Reads secrets and certificates, and throws what is wrong. It connects to nothing. */
export function connectionOf(
  config: ConnectionConfig,
  context: Pick<DestinationContext, 'host' | 'fetchWith'>,
): Connection {
  const timeoutSec = config.connectionTimeout / 1000
  const client = new Client({ headers: {}, timeoutSec }, context)
  const hub = config.connectionString && at(['connectionString'], () => hubOf(config, client))
  const brokers = config.brokers.length > 0 || !hub ? config.brokers : [hub.host]
  if (brokers.length === 0) {
    throw new Error(`It needs "brokers"${isEventHub(config) ? ' or a "connectionString"' : ''}`)
  }
  return {
    options: {
      clientId: 'breakwater',
      bootstrapBrokers: brokers.map((address) => {
        const [, ipv6, host = ipv6, port] = BROKER.exec(address) ?? []
        return { host, port: Number(port ?? (isEventHub(config) ? 9093 : 9092)) }
      }),
      tls: tlsOf(config, client),
      sasl: at(['sasl'], () => saslOf(config, client)) ?? (hub ? hub.sasl : undefined),
      connectTimeout: config.connectionTimeout,
      requestTimeout: config.requestTimeout,
      timeout: config.requestTimeout,
      // Azure drops idle connections after four minutes, without a word.
      connectionsMaxIdle: 180_000,
      metadataMaxAge: 30_000,
      retryDelay: 200,
    },
    topic: hub ? hub.topic : undefined,
    describe: (error) => client.secrets.scrub(wordsOf(error)),
  }
}

function hubOf({ connectionString = '' }: ConnectionConfig, client: Client) {
  const password = client.secret(connectionString).trim()
  const part = (key: string) => new RegExp(`(?:^|;)\\s*${key}=([^;]+)`, 'i').exec(password)?.[1]
  client.secrets.keep(part('SharedAccessKey') ?? '')
  const host = URL.parse(part('Endpoint') ?? '')?.host
  if (!host) throw new Error('Expected "Endpoint=sb://NAMESPACE.servicebus.windows.net/;..."')
  const sasl = { mechanism: 'PLAIN', username: '$ConnectionString', password } as const
  return { host, topic: part('EntityPath'), sasl }
}

function tlsOf(config: ConnectionConfig, client: Client): BaseOptions['tls'] {
  const { tls } = config
  if (!tls) return isEventHub(config) ? { rejectUnauthorized: true } : undefined
  if (tls.disabled) return undefined
  const { ca = tls.caPath, cert = tls.certPath, key = tls.privKeyPath } = tls
  const { rejectUnauthorized, servername } = tls
  const passphrase = tls.passphrase && client.secret(tls.passphrase, 'tls', 'passphrase')
  const files = { ...readPems(client.host, { ca, cert, key }), passphrase }
  return { ...files, rejectUnauthorized, ...(servername && { servername }) }
}

function saslOf({ sasl }: ConnectionConfig, client: Client): BaseOptions['sasl'] {
  if (!sasl || sasl.disabled) return undefined
  const needed = <Key extends keyof typeof sasl>(key: Key) => {
    const value = sasl[key]
    if (value === undefined) throw new Error(`The mechanism ${sasl.mechanism} needs "${key}"`)
    return value as NonNullable<typeof value>
  }
  const mechanism = sasl.mechanism.toUpperCase() as Uppercase<typeof sasl.mechanism>
  if (mechanism !== 'OAUTHBEARER') {
    const username = needed('username')
    return { mechanism, username, password: client.secret(needed('password'), 'password') }
  }
  const tokenUrl = client.url(needed('tokenUrl'), '/', 'tokenUrl')
  const grant = {
    id: needed('clientId'),
    secret: client.secret(needed('clientSecret'), 'clientSecret'),
    scope: sasl.scope,
  }
  // A broker ends a session when its token expires, so each login gets a new one.
  const token = () => clientCredentials(client, tokenUrl, grant).get()
  return { mechanism, token, oauthBearerExtensions: sasl.extensions }
}
