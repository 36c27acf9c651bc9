import { remember } from '../../../core/remember.ts'
import type { Stamp } from '../../../formats/cef/index.ts'
import {
  javaPatternToFormats,
  TimeParser,
  TimestampFinder,
  timeOfValue,
  type Zone,
} from '../../../formats/time/index.ts'

/** Gives epoch milliseconds. */
export type ReadTime = (text: string) => number | undefined

/** For each epoch unit, the power of ten that makes milliseconds of it. */
const EPOCH_UNITS: Record<string, number | undefined> = {
  EPOCH_SECONDS: 3,
  EPOCH_MILLISECONDS: 0,
  EPOCH_MICROSECONDS: -3,
  EPOCH_NANOSECONDS: -6,
}

/** The automatic scan reads these. */
const SCANNED = ['AUTO', 'ISO_8601', 'DATE', 'CLF']

/** The reader for a named format or a Java pattern; undefined if the automatic scan is meant. */
export function timeReaderFor(format: string, zone: Zone, now: () => number): ReadTime | undefined {
  if (SCANNED.includes(format)) return undefined
  const exponent = Object.hasOwn(EPOCH_UNITS, format) ? EPOCH_UNITS[format] : undefined
  if (exponent !== undefined) {
    // Moving the point in the text is exact, where multiplying is not.
    return (text) => (/^-?\d+(?:\.\d+)?$/.test(text) ? Number(`${text}e${exponent}`) : undefined)
  }
  const parsers = javaPatternToFormats(format).map((each) => new TimeParser(each, zone, now))
  return (text) => {
    for (const parser of parsers) {
      const time = parser.find(text)
      if (time !== undefined) return time
    }
    return undefined
  }
}

const LONGEST_PATTERN = 100
/** Devices write more of a time than their pattern declares. */
const ENDINGS = ['', ' z', ' a', ' a z']

/** Reads the time of a CEF or LEEF event: by the pattern that it brings, else as any value. */
export function stampReader(zone: Zone, now: () => number): (stamp: Stamp) => number | undefined {
  const finder = new TimestampFinder(zone, now)
  const parsersFor = remember((pattern) => {
    try {
      return ENDINGS.flatMap((ending) => javaPatternToFormats(pattern + ending)).map(
        (format) => new TimeParser(format, zone, now),
      )
    } catch {
      return []
    }
  })
  return ({ time = '', format }) => {
    let partial: number | undefined
    for (const parser of format && format.length <= LONGEST_PATTERN ? parsersFor(format) : []) {
      const instant = parser.find(time)
      if (instant !== undefined && parser.end === time.length) return instant
      partial ??= instant
    }
    return partial ?? timeOfValue(time, finder)
  }
}
