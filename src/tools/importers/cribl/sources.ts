import { messageOf } from '../../../core/log.ts'
import type { Fields } from '../../../core/values.ts'
import { type Item, isBlank, listIn, recordsIn, remove, tidy } from './bundle.ts'
import type { Conversion, Draft, Fault, Owner } from './draft.ts'
import { listenFor } from './listen.ts'
import { ROW_IS_OFF, switchOffRow } from './pipelines.ts'
import { PULL_TYPES } from './pulls.ts'
import { isGrpc, pushKeys } from './push.ts'
import { reportLacks } from './references.ts'
import { addRoute } from './routes.ts'
import { Settings } from './settings.ts'
import { isSocketType, socketKeys } from './sockets.ts'
import { tokensOf } from './tokens.ts'

const TYPES = new Map([
  ['splunk_hec', 'splunk_hec'],
  ['http', 'splunk_hec'],
  ['http_raw', 'http'],
  ['syslog', 'syslog'],
  ['tcp', 'tcp'],
  ['elastic', 'elastic'],
  ['firehose', 'firehose'],
  ['open_telemetry', 'open_telemetry'],
  ['splunk', 'splunk'],
])
const NO_LISTS = {
  metadata: [],
  breakerRulesets: [],
  crossOriginSharingPolicy: [],
  crossOriginSharingHeaders: [],
}
const USUAL = {
  splunkHecAPI: '/services/collector',
  allowedMethods: ['*'],
  captureHeadersWarning: undefined,
}

export function convertSources(conversion: Conversion, packName: string | undefined): void {
  const { bundle, draft } = conversion
  // Those that are switched on get the first claim to a token.
  const isOff = (item: Item) => Number(Boolean(item.value.disabled))
  for (const item of [...bundle.inputs.values()].sort((one, other) => isOff(one) - isOff(other))) {
    const { type, disabled } = item.value
    if (disabled && item.stock) continue
    if (disabled && (isSocketType(type) || PULL_TYPES.has(type))) {
      const reason = 'It was switched off, so it is left out.'
      draft.report({ name: item.id, place: item.place }, 'unsupported', reason)
    } else if (TYPES.has(String(type)) || PULL_TYPES.has(type))
      addSource(item, conversion, packName)
    else {
      const reason = `Breakwater has no ${type} source.`
      draft.report(
        { name: item.id, place: item.place },
        'outside',
        disabled ? `${reason} It was switched off.` : reason,
      )
    }
  }
}

const pathsOf = ({ allowedPaths }: Fields) =>
  listIn(allowedPaths ?? ['*']).map((path) => String(path).replace(/^\/?/, '/'))

function addSource(item: Item, conversion: Conversion, packName: string | undefined): void {
  const { draft, prefix } = conversion
  const settings = new Settings(item, conversion)
  const given = settings.values
  const id = prefix + item.id
  const [type = TYPES.get(String(given.type)), pullKeys] = PULL_TYPES.get(given.type) ?? []
  let pulled: Fields | undefined
  try {
    pulled = pullKeys?.(settings)
  } catch (error) {
    settings.report('unsupported', `${messageOf(error)}. The source is left out.`)
    return
  }
  const inputId = `${given.type}:${packName ? `${packName}.` : ''}${item.id}`
  const metadata = [...listIn(given.metadata)]
  if (inputId !== `${type}:${id}`) {
    const protocol = type === 'syslog' ? " + __inputId.slice(__inputId.lastIndexOf(':'))" : ''
    metadata.unshift({ name: '__inputId', value: JSON.stringify(inputId) + protocol })
  }

  // Cribl's source leaves the index that a sender names in `__index` alone.
  if (type === 'elastic') metadata.unshift({ name: 'index', value: 'undefined' })

  const isSocket = isSocketType(type)
  const isHttp = !isSocket && !pulled
  const ownKeys = type === 'http' ? { paths: pathsOf(given) } : pushKeys(settings)
  const mayBeOpen = type === 'splunk' || (ownKeys !== undefined && !given.disabled)
  const authTokens = pulled || (isSocket && type !== 'splunk') ? [] : tokensOf(settings, mayBeOpen)
  const source = tidy(
    {
      id,
      type,
      description: given.description,
      ...(ownKeys && { ...ownKeys, anonymous: authTokens.length === 0 || undefined }),
      ...(isSocket && socketKeys(settings)),
      ...pulled,
      breakerRulesets: rulesetsOf(given.breakerRulesets, conversion),
      metadata,
      pipeline: pipelineOf(id, settings),
      crossOriginSharingPolicy: given.accessControlAllowOrigin,
      crossOriginSharingHeaders: given.accessControlAllowHeaders,
    },
    NO_LISTS,
  )
  if (isHttp || authTokens.length > 0) source.authTokens = authTokens
  const withdraw = withdrawFrom(source, draft)
  draft.add(draft.config.sources, source, { ...settings.origin, withdraw })
  reportLacks(source, settings.origin, conversion)
  connect(inputId, settings)
  if (isHttp && !isGrpc(given)) listenFor(settings)
  settings.accept(USUAL)
  settings.reportUnread()
}

export const rulesetsOf = (names: unknown, { bundle, prefix }: Conversion): string[] =>
  listIn(names)
    .filter((name) => !isBlank(name))
    .map((name) => (bundle.rulesets.has(String(name)) ? prefix : '') + name)

export function withdrawFrom(source: Fields, draft: Draft): Owner['withdraw'] {
  return ({ path: [key, position], missing }: Fault): string => {
    if (key === 'metadata' && switchOffRow(source.metadata, position)) return ROW_IS_OFF
    if (key === 'breakerRulesets') {
      source.breakerRulesets = listIn(source.breakerRulesets).filter((name) => name !== missing?.id)
      if (isBlank(source.breakerRulesets)) delete source.breakerRulesets
      return 'The source goes on without it.'
    }
    remove(draft.config.sources, source)
    return 'The source is left out.'
  }
}

/** What enters by a pack's source goes through the pack before the worker group's routes. */
export function pipelineOf(sourceId: string, settings: Settings): unknown {
  const { prefix, draft } = settings.conversion
  const own = settings.pipelineId(settings.values.pipeline)
  if (!prefix || settings.values.sendToRoutes === false) return own
  const steps = [own, `pack:${prefix.slice(0, -1)}`].filter(Boolean)
  const id = `source:${sourceId}`
  const functions = steps.map((processor) => ({ id: 'chain', conf: { processor } }))
  for (const step of functions) {
    const withdraw = () => {
      remove(functions, step)
      return 'The source goes on without it.'
    }
    draft.owners.set(step, { ...settings.origin, withdraw })
  }
  draft.config.pipelines.push({ id, conf: { functions } })
  return id
}

/** QuickConnect leads past the routes, so its connections become the first of them. */
export function connect(inputId: string, settings: Settings): void {
  const { conversion, values: given, origin } = settings
  const { draft, bundle, prefix } = conversion
  const connections = recordsIn(given.connections)
  if (given.sendToRoutes !== false) return
  const routes: Fields[] = []
  const targets = connections.length > 0 ? connections : [{ output: 'devnull' }]
  for (const [index, { pipeline, output }] of targets.entries()) {
    const route = tidy({
      name: `${origin.name} to ${output}`,
      filter:
        given.type === 'syslog'
          ? `__inputId.startsWith(${JSON.stringify(`${inputId}:`)})`
          : `__inputId === ${JSON.stringify(inputId)}`,
      pipeline: settings.pipelineId(pipeline),
      output: bundle.outputs.has(String(output)) ? prefix + output : output,
      final: index === targets.length - 1,
    })
    addRoute(route, origin.place, { ...conversion, section: { ...draft.config, routes } })
  }
  draft.config.routes.unshift(...routes)
}
