import type { Config } from '../../collector/config/schema.ts'
import type { ByteText } from '../../core/bytes.ts'
import { messageOf } from '../../core/log.ts'
import { byId, findById } from '../../core/schema/nearest.ts'
import { ARCHIVE_VERSION, NAME_START_PATTERN, NO_VALUE } from '../../destinations/archive/layout.ts'
import type { DestinationContext } from '../../destinations/destination.ts'
import { Envelope } from '../../event/envelope.ts'
import { bitOf } from '../../event/envelope-keys.ts'
import { Event } from '../../event/event.ts'
import { Arrival } from '../../event/metadata.ts'
import { isMetadata } from '../../event/names.ts'
import { forbidReuseUnlessFlat, secondsOf } from '../../event/records.ts'
import { compileCondition, eventReaderOf, type Predicate } from '../../expressions/query/compile.ts'
import type { Condition } from '../../expressions/query/condition.ts'
import { parseObject } from '../../formats/json/object.ts'
import { JsonScanner } from '../../formats/json/scanner.ts'
import { TimestampFinder, timeZone, type Zone } from '../../formats/time/index.ts'
import { DocumentReader, unknownVersion } from './documents.ts'
import { linesOf } from './lines.ts'
import { Partitions, type TimeRange } from './partitions.ts'
import { prefilterFor } from './prefilter.ts'
import { readingAhead } from './read-ahead.ts'
import {
  type ArchiveConfig,
  type ArchivedObject,
  isArchive,
  type ListFolder,
  openStorage,
} from './storage.ts'

export interface Selection extends TimeRange {
  condition: Condition | undefined
}

export interface Found {
  events: Event[]
  /** The object's lines or rows up to here. */
  lines: number
}

export interface ReadSetting {
  /** So many lines were read before. */
  skip?: number
  onBytes(count: number): void
  /** Reading goes on with the next line, if there can be one. */
  onDamage(cause: string): void
}

const FOLDERS_AT_ONCE = 8
/** A record's metadata is final: its body must not bring back a `host` that a pipeline removed. */
const ARRIVAL = new Arrival({ final: true })

function eventOf(record: string): Event {
  const scanner = new JsonScanner(record as ByteText, { limited: false })
  const envelope = Envelope.read(scanner, 0, ARRIVAL)
  if (!envelope || scanner.space(envelope.end) < record.length) throw new Error('It is not JSON')
  forbidReuseUnlessFlat(envelope)
  return Event.fromEnvelope(envelope)
}

function isEnvelope(line: string): boolean {
  const names = parseObject(line as ByteText, { limited: false })?.names() ?? []
  return names.includes('event') && names.every((name) => bitOf(name) !== 0)
}

/** What an `s3` or `file` destination wrote, as far as a selection matches it. */
export class Archive {
  readonly config: ArchiveConfig
  readonly #selection: Selection
  readonly #matches: Predicate | undefined
  readonly #mayMatch: ((line: string) => boolean) | undefined
  readonly #list: ListFolder
  readonly #partitions: Partitions
  readonly #documents: DocumentReader
  readonly #zone: Zone

  constructor(
    config: ArchiveConfig,
    whole: Config,
    selection: Selection,
    context: Pick<DestinationContext, 'host' | 'fetchWith'>,
  ) {
    this.config = config
    this.#selection = selection
    this.#matches = selection.condition && compileCondition(selection.condition, eventReaderOf)
    this.#mayMatch = selection.condition && prefilterFor(selection.condition)
    this.#list = openStorage(config, whole.destinations.filter(isArchive), context)
    this.#partitions = new Partitions(config)
    this.#documents = new DocumentReader(config)
    this.#zone = timeZone(whole.timezone)
  }

  /** The objects that may hold a match, oldest first. No folder that can't is even listed. */
  async objects(onStranger: (location: string) => void): Promise<ArchivedObject[]> {
    const selection = this.#selection
    const partitions = this.#partitions
    const mayHold = (path: string) => partitions.mayHold(path, selection, selection.condition)
    const found: { object: ArchivedObject; earliest: number }[] = []
    for (const unlisted = ['']; unlisted.length > 0; ) {
      const listings = await Promise.all(unlisted.splice(-FOLDERS_AT_ONCE).map(this.#list))
      for (const { folders, objects, strangers = [] } of listings) {
        for (const folder of folders) if (mayHold(folder)) unlisted.push(folder)
        for (const object of objects.filter(({ path }) => mayHold(path))) {
          found.push({ object, earliest: partitions.rangeAt(object.path).earliest })
        }
        for (const location of strangers) onStranger(location)
      }
    }
    found.sort((a, b) => a.earliest - b.earliest || a.object.modified - b.object.modified)
    return readingAhead(found.map(({ object }) => object))
  }

  async *read(object: ArchivedObject, setting: ReadSetting): AsyncGenerator<Found> {
    const { skip = 0, onDamage } = setting
    const { earliest, latest } = this.#selection
    const isTimed = Number.isFinite(earliest) || Number.isFinite(latest)
    const matches = this.#matches
    // Bare text gets its metadata from its folders.
    const mayMatch = object.format === 'raw' ? undefined : this.#mayMatch
    const recordOf = this.#recordReader(object)
    let lines = 0
    try {
      for await (const some of linesIn(object, setting)) {
        const events: Event[] = []
        for (const line of some) {
          if (++lines <= skip || line === '' || line === '\r') continue
          if (mayMatch && !mayMatch(line)) continue
          try {
            const event = eventOf(recordOf(line))
            if (matches && !matches(event)) continue
            // An event whose time a pipeline removed was stored under the time of its writing.
            const seconds = isTimed ? (secondsOf(event) ?? object.modified / 1000) : 0
            if (!isTimed || (seconds >= earliest && seconds < latest)) events.push(event)
          } catch (error) {
            onDamage(`line ${lines}: ${messageOf(error)}`)
          }
        }
        yield { events, lines }
      }
    } catch (error) {
      onDamage(`after ${lines} lines: ${messageOf(error)}`)
    }
  }

  #recordReader(object: ArchivedObject): (line: string) => string {
    const documents = this.#documents
    if (object.format === 'parquet') return (record) => record
    if (object.format === 'raw') return this.#textReader(object)
    // The format may have been changed, so each line shows its own.
    const readsEnvelope =
      object.format === 'hec'
        ? (line: string) => line.startsWith('{"time":') || isEnvelope(line)
        : (line: string) => !documents.recognises(line) && isEnvelope(line)
    return (given) => {
      const line = given.trim()
      return readsEnvelope(line) ? line : documents.recordOf(line)
    }
  }

  /** Bare text has the metadata of its folders, and the time that it shows or that was shown last. */
  #textReader({ path, modified }: ArchivedObject): (line: string) => string {
    const { earliest, latest } = this.#partitions.rangeAt(path)
    const finder = new TimestampFinder(this.#zone, () => modified)
    const metadata = [...this.#partitions.fieldsAt(path)]
      .filter(([name, value]) => isMetadata(name) && value !== NO_VALUE)
      .map(([name, value]) => `"${name}":${JSON.stringify(value)},`)
      .join('')
    const fits = (seconds: number) => seconds >= earliest && seconds < latest
    let seconds = fits(modified / 1000) ? Math.floor(modified) / 1000 : earliest
    return (line) => {
      const shown = (finder.find(line) ?? Number.NaN) / 1000
      if (fits(shown)) seconds = shown
      return `{"time":${seconds},${metadata}"event":${JSON.stringify(line)}}`
    }
  }
}

async function* linesIn(
  object: ArchivedObject,
  { onBytes }: ReadSetting,
): AsyncGenerator<string[]> {
  const version = NAME_START_PATTERN.exec(object.path.split('/').at(-1) as string)?.[5]
  if (version && Number(version) > ARCHIVE_VERSION) throw unknownVersion(version)
  async function* read(start?: number, end?: number) {
    for await (const chunk of object.read(start, end)) {
      onBytes(chunk.length)
      yield chunk
    }
  }
  if (object.format !== 'parquet') return yield* linesOf(read())
  yield* (await import('./parquet.ts')).parquetRecords({ ...object, read })
}

export function archiveNamed({ destinations }: Config, id: string): ArchiveConfig {
  const config = findById(byId(destinations), id, 'destination')
  if (isArchive(config)) return config
  throw new Error(`${id} has the type ${config.type}. Only s3 and file destinations are archives`)
}
