import { METADATA_NAMES, type MetadataName } from './metadata.ts'

/** The parts of an event that are read and written like fields. */
export const BUILT_IN_NAMES: readonly string[] = [
  '_raw',
  '_time',
  ...METADATA_NAMES,
  'cribl_breaker',
]

/** Cribl's pipelines tell copies and aggregates from other events by these. */
export const INTERNAL_DEFAULTS = new Map<string, unknown>([
  ['__cloneCount', 0],
  ['__criblEventType', 'event'],
])

const BUILT_IN = new Set(BUILT_IN_NAMES)
const UNDERSCORE = 0x5f
const MAY_START_RESERVED = new Uint8Array(0x80)
for (const name of BUILT_IN_NAMES) MAY_START_RESERVED[name.charCodeAt(0)] = 1

export const isInternal = (name: string): boolean =>
  name.charCodeAt(0) === UNDERSCORE && name.charCodeAt(1) === UNDERSCORE

/** Whether the name means a part of the event, so that a sender's key of that name is only data. */
export const isReserved = (name: string): boolean =>
  MAY_START_RESERVED[name.charCodeAt(0) & 0x7f] === 1 && (BUILT_IN.has(name) || isInternal(name))

export const isMetadata = (name: string): name is MetadataName =>
  name === 'host' || name === 'source' || name === 'sourcetype' || name === 'index'

/** The only parts that a name read from data may set: no event's text chooses its own index. */
export const isSetByData = (name: string): boolean => name === 'host' || name === 'source'
