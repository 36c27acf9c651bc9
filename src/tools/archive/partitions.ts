import {
  DAILY_PARTITION,
  folderOf,
  type Layout,
  MAX_FOLDER_CHARACTERS,
  NAME_START_PATTERN,
  NO_VALUE,
} from '../../destinations/archive/layout.ts'
import { isMetadata, isReserved } from '../../event/names.ts'
import { compileCondition } from '../../expressions/query/compile.ts'
import type { Condition } from '../../expressions/query/condition.ts'

/** In epoch seconds. `latest` is not included. */
export interface TimeRange {
  earliest: number
  latest: number
}

const overlaps = (one: TimeRange, other: TimeRange): boolean =>
  one.earliest < other.latest && other.earliest < one.latest

/** Largest first. */
const UNITS = ['Y', 'm', 'd', 'H', 'M']

/** From a year and as many of the smaller units as are known. */
function rangeOf(units: number[]): TimeRange {
  if (units.length === 0) return { earliest: -Infinity, latest: Infinity }
  const secondsAt = ([year, month = 1, day = 1, hour = 0, minute = 0]: number[]) =>
    new Date(0).setUTCFullYear(year, month - 1, day) / 1000 + hour * 3600 + minute * 60
  const next = units.with(-1, (units.at(-1) as number) + 1)
  return { earliest: secondsAt(units), latest: secondsAt(next) }
}

/** Reads the units out of folders' names. Undefined says that another pattern made them. */
function unitReader(partition: string): (folders: string[]) => number[] | undefined {
  const levels = partition
    .replaceAll('%F', '%Y-%m-%d')
    .split('/')
    .filter(Boolean)
    .map((level) => {
      // A folder with any other directive tells nothing.
      if (/%(?![YmdHM])/.test(level)) return { pattern: /^/, units: [] }
      const pieces = level.split(/%(.)/)
      const digits = (unit: string) => (unit === 'Y' ? '(\\d{4})' : '(\\d\\d)')
      const source = pieces.map((piece, place) => (place % 2 ? digits : RegExp.escape)(piece))
      const units = pieces.filter((_, place) => place % 2)
      return { pattern: new RegExp(`^${source.join('')}$`), units }
    })
  return (folders) => {
    const known = new Map<string, number>()
    for (const [depth, { pattern, units }] of levels.slice(0, folders.length).entries()) {
      const match = pattern.exec(folders[depth])
      if (!match) return undefined
      for (const [place, unit] of units.entries()) known.set(unit, Number(match[place + 1]))
    }
    const count = UNITS.findIndex((unit) => !known.has(unit))
    return UNITS.slice(0, count < 0 ? undefined : count).map((unit) => known.get(unit) as number)
  }
}

/** Whether a condition holds for all events in a folder, or for none. Undefined if that isn't known. */
function verdictOn(condition: Condition, folders: Map<string, string>): boolean | undefined {
  switch (condition.kind) {
    case 'and':
    case 'or': {
      const decisive = condition.kind === 'or'
      const verdicts = condition.conditions.map((each) => verdictOn(each, folders))
      if (verdicts.includes(decisive)) return decisive
      return verdicts.includes(undefined) ? undefined : !decisive
    }
    case 'not': {
      const verdict = verdictOn(condition.condition, folders)
      return verdict === undefined ? undefined : !verdict
    }
    case 'compare': {
      const folder = folders.get(condition.name)
      return folder === undefined ? undefined : verdictOnValue(condition, folder)
    }
    default:
      return undefined
  }
}

function verdictOnValue(condition: Extract<Condition, { kind: 'compare' }>, folder: string) {
  const { name, operator, patterns } = condition
  if (folder.includes('_') || folder.length >= MAX_FOLDER_CHARACTERS) {
    // An underscore may stand for any character, and at the start for a list's bracket.
    if (operator !== '=' || folder[0] === '_' || folder.length >= MAX_FOLDER_CHARACTERS) return
    const holds = (part: string) => folder.toLowerCase().includes(folderOf(part).toLowerCase())
    const mayMatch = patterns.some(
      ({ parts }) => parts.every(holds) || Number.isFinite(Number(parts[0] || 'x')),
    )
    return mayMatch ? undefined : false
  }
  const values: unknown[] = folder === NO_VALUE ? [folder, '', undefined] : [folder]
  if (!isMetadata(name) && Number.isFinite(Number(folder))) {
    // A longer number would be rounded here.
    if (folder.length > 15) return undefined
    values.push(Number(folder))
  }
  const test = compileCondition(condition, () => (value: unknown) => value)
  const verdicts = new Set(values.map((value) => test(value)))
  return verdicts.size === 1 ? verdicts.has(true) : undefined
}

/** What the path of a folder or an object says of its events. */
export class Partitions {
  readonly #readers: ReturnType<typeof unitReader>[]
  readonly #fields: string[]

  constructor({ partition, partitionFields }: Layout) {
    // An archive may have begun with the default, and been given another partition later.
    this.#readers = [partition, DAILY_PARTITION].map(unitReader)
    this.#fields = partitionFields.filter((name) => isMetadata(name) || !isReserved(name))
  }

  rangeAt(path: string): TimeRange {
    const folders = path.split('/')
    const named =
      NAME_START_PATTERN.exec(folders.pop() as string)
        ?.slice(1, 5)
        .map(Number) ?? []
    const units = this.#readers[0](folders) ?? this.#readers[1](folders) ?? []
    return rangeOf(units.length > named.length ? units : named)
  }

  /** The values in the names of folders, by field. */
  fieldsAt(path: string): Map<string, string> {
    const folders = path.split('/').slice(0, -1)
    return new Map(
      this.#fields.flatMap((name) => {
        const folder = folders.findLast((each) => each.startsWith(`${name}=`))
        return folder ? [[name, folder.slice(name.length + 1)] as const] : []
      }),
    )
  }

  mayHold(path: string, range: TimeRange, condition: Condition | undefined): boolean {
    if (!overlaps(this.rangeAt(path), range)) return false
    return !condition || verdictOn(condition, this.fieldsAt(path)) !== false
  }
}
