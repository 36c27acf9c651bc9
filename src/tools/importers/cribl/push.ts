import { type Fields, tryParseJson } from '../../../core/values.ts'
import { isBlank, listIn, recordIn } from './bundle.ts'
import { storedSecret } from './secrets.ts'
import type { Settings } from './settings.ts'
import { listenerHost } from './sockets.ts'

const WITHOUT_EFFECT = {
  username: undefined,
  password: undefined,
  token: undefined,
  authTokens: undefined,
  customAPIVersion: undefined,
  extractSpans: undefined,
  extractMetrics: undefined,
  extractLogs: true,
  proxyMode: { enabled: false },
}

export const isGrpc = ({ type, protocol = 'grpc' }: Fields): boolean =>
  type === 'open_telemetry' && protocol === 'grpc'

/** The secrets that its `authType` lets in, for a type that has one. A password becomes a token. */
export function secretsOf(settings: Settings): unknown[] | undefined {
  const { values: given, conversion } = settings
  if (given.type !== 'elastic' && given.type !== 'open_telemetry') return undefined
  const { authType = 'none' } = given
  if (authType === 'none') return []
  // With none listed, it let nobody in.
  if (authType === 'authTokens')
    return isBlank(given.authTokens) ? [undefined] : [...listIn(given.authTokens)]
  if (authType === 'token') return [given.token]
  if (authType === 'textSecret') return [storedSecret(given.textSecret, 'value', conversion)]
  if (authType === 'basic') return [given.password]
  return [storedSecret(given.credentialsSecret, 'password', conversion)]
}

function versionOf({ apiVersion, customAPIVersion }: Fields): unknown {
  if (apiVersion !== 'custom') return apiVersion
  return recordIn(recordIn(tryParseJson(String(customAPIVersion))).version).number
}

/** The keys of an Elasticsearch, Firehose or OpenTelemetry source. Undefined for any other. */
export function pushKeys(settings: Settings): Fields | undefined {
  const { values: given, conversion } = settings
  const inputs = [...conversion.bundle.inputs.values()].filter(({ value }) => !value.disabled)
  if (given.type === 'firehose') {
    const isRootFree = !inputs.some(
      ({ id, value }) =>
        id !== settings.origin.name && (value.type === 'elastic' || value.type === 'firehose'),
    )
    const path = isRootFree && !given.disabled ? '/' : `/${settings.origin.name}`
    if (path !== '/' && !given.disabled) {
      settings.report('unsupported', `All sources share one port, so its path is now ${path}.`)
    }
    return { paths: [path] }
  }
  if (given.type === 'elastic') {
    const keys = {
      elasticAPI: isBlank(given.elasticAPI) ? undefined : given.elasticAPI,
      version: versionOf(given),
    }
    settings.accept(WITHOUT_EFFECT)
    return keys
  }
  if (given.type !== 'open_telemetry') return undefined
  settings.accept(WITHOUT_EFFECT)
  if (given.disabled) return {}
  settings.report(
    'unsupported',
    'It takes logs alone, an event for each record, whose body is _raw and whose attributes are fields.',
  )
  return isGrpc(given)
    ? { grpcPort: given.port ?? 4317, host: listenerHost(settings), http: false }
    : {}
}
