import { remember } from '../../../core/remember.ts'
import type { LogSource } from '../rules/compile.ts'
import { CATEGORIES, CHANNELS, PROVIDERS } from './channels.ts'
import type { LogRecord } from './record.ts'
import { account, type Mapping, type Source, sourceOf } from './source.ts'

const SIGNS = ['EventID', 'Channel', 'Provider_Name']
const LINUX_SYSMON = 'linux-sysmon/operational'
const REGISTRY_KEY_EVENT = 12

const INTEGRITY_LEVELS = new Map(
  Object.entries({
    0: 'Untrusted',
    4096: 'Low',
    8192: 'Medium',
    12288: 'High',
    16384: 'System',
  }).map(([level, name]) => [`S-1-16-${level}`, name]),
)

const decimal = (from: string): Mapping => ({
  from: [from],
  convert: (id) => (/^0x[\da-f]+$/i.test(String(id)) ? Number(id) : id),
})

const PROCESS_AUDIT = sourceOf([{ product: 'windows', category: 'process_creation' }], SIGNS, {
  Image: 'NewProcessName',
  ParentImage: 'ParentProcessName',
  ProcessId: decimal('NewProcessId'),
  ParentProcessId: decimal('ProcessId'),
  LogonId: 'SubjectLogonId',
  User: { from: ['SubjectDomainName', 'SubjectUserName'], convert: account },
  IntegrityLevel: {
    from: ['MandatoryLabel'],
    convert: (label) => INTEGRITY_LEVELS.get(String(label)) ?? label,
  },
})

/** NXLog writes its own `EventType` over Sysmon's, which then stands only in the message. */
const EVENT_TYPE: Mapping = {
  from: ['EventType', 'Message'],
  convert: (type, message) =>
    type === 'INFO' ? (/^EventType: (\w+)/m.exec(String(message))?.[1] ?? type) : type,
}

const DEFENDER_FIELDS: Record<string, string | Mapping> = {
  // In a flat event, `SourceName` is the provider.
  SourceName: { from: ['Source Name', 'SourceName'], convert: (own, other) => own ?? other },
  Signature: 'ThreatName',
  Filename: 'Path',
}

const shortName = (name: string): string =>
  name.toLowerCase().replace(/^(?:(?:xml)?wineventlog:)?(?:microsoft-windows-)?/, '')

/** A channel's sources for each event id. Those that have no category share theirs. */
class Channel {
  readonly #byId = new Map<number, Source[]>()
  readonly #others: Source[]
  readonly #keyDeleted: Source[] | undefined

  constructor(product: string, services: string[]) {
    const categories = Object.entries(CATEGORIES[services[0]] ?? {})
    const whole: LogSource[] = [{ product }, ...services.map((service) => ({ product, service }))]
    const sources = (id?: number, except?: string) => {
      const own = categories.filter(([name, ids]) => ids.includes(id ?? -1) && name !== except)
      const parts = own.map(([category]) => ({ product, category, service: services[0] }))
      if (services[0] === 'windefend')
        return [sourceOf([...whole, ...parts], SIGNS, DEFENDER_FIELDS)]
      const isTyped = own.some(([name]) => /^(?:registry|pipe|wmi)_/.test(name))
      if (!isTyped) return [sourceOf([...whole, ...parts], SIGNS)]
      return [sourceOf([...whole, ...parts], [...SIGNS, 'EventType'], { EventType: EVENT_TYPE })]
    }
    this.#others = sources()
    for (const id of categories.flatMap(([, ids]) => ids)) {
      this.#byId.set(id, sources(id, 'registry_delete'))
    }
    if (services[0] === 'sysmon') this.#keyDeleted = sources(REGISTRY_KEY_EVENT, 'registry_add')
    if (services[0] === 'security') this.#byId.set(4688, [...this.#others, PROCESS_AUDIT])
  }

  get all(): Source[] {
    return [this.#others, this.#keyDeleted ?? [], ...this.#byId.values()].flat()
  }

  sourcesOf(id: number, record: LogRecord): Source[] {
    if (id === REGISTRY_KEY_EVENT && this.#keyDeleted) {
      const type = EVENT_TYPE.convert?.(record.get('EventType'), record.get('Message'))
      if (/^delete/i.test(String(type))) return this.#keyDeleted
    }
    return this.#byId.get(id) ?? this.#others
  }
}

const pairs = Object.entries(CHANNELS).flatMap(([service, names]) =>
  names.map((name) => ({ service, name: shortName(name) })),
)
const KNOWN = new Map([[LINUX_SYSMON, new Channel('linux', ['sysmon'])]])
for (const [name, own] of Map.groupBy(pairs, (pair) => pair.name)) {
  KNOWN.set(
    name,
    new Channel(
      'windows',
      own.map(({ service }) => service),
    ),
  )
}
const UNKNOWN = new Channel('windows', [])

const channelNamed = remember((name) => KNOWN.get(shortName(name)) ?? UNKNOWN)

/** Of an event that names no channel. */
function likelyChannel(id: number, record: LogRecord): string {
  const provider = shortName(String(record.get('Provider_Name')))
  if (Object.hasOwn(PROVIDERS, provider)) return PROVIDERS[provider]
  const source = String(record.get('source'))
  if (channelNamed(source) !== UNKNOWN) return source
  if (id === 4103 || id === 4104) return PROVIDERS.powershell
  if (record.get('SubjectUserName') ?? record.get('NewProcessName')) return 'Security'
  return (record.get('UtcTime') ?? record.get('Image')) ? PROVIDERS.sysmon : ''
}

export function windowsSourcesOf(record: LogRecord): Source[] {
  const id = Number(record.get('EventID'))
  const channel = record.get('Channel') || likelyChannel(id, record)
  return channelNamed(String(channel)).sourcesOf(id, record)
}

/** Those of Sysmon for Linux are left out: few Linux hosts run it, so their rules may well be idle. */
export const WINDOWS_SOURCES = [...KNOWN].flatMap(([name, { all }]) =>
  name === LINUX_SYSMON ? [] : all,
)
