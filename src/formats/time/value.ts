import { isRecord } from '../../core/values.ts'
import { startOfDay, YEAR } from './calendar.ts'
import { Cursor } from './cursor.ts'
import { readEpoch } from './epoch.ts'
import type { TimestampFinder } from './finder.ts'

const NUMBER = /^\d+(\.\d+)?$/
/** A year of four digits or two, month and day, then as much of a clock as there is, and a zone. */
const COMPACT_DATES = ['19[7-9]\\d|20\\d\\d', '\\d\\d(?=\\d{4}\\D?\\d{6}(?!\\d)|\\d{8}Z)'].map(
  (year) =>
    new RegExp(
      `^(${year})(0[1-9]|1[0-2])([0-3]\\d)(?:[T _-]?(\\d\\d)(?:(\\d\\d)(?:(\\d\\d)[.,]?(\\d*))?)?)?( ?[A-Z]+| ?[-+\u2212]\\d\\d(?::?\\d\\d)?)?$`,
    ),
)
/** A double as Java prints it, or a FILETIME in hexadecimal. */
const RESPELLED_NUMBER = /^(?:\d\.\d+e\+?\d\d?|0x0?1[\da-f]{14})$/i
const DOTNET_JSON_DATE = /^\/Date\((\d+)([+-]\d{4})?\)\/$/
// A smaller number is a duration or a count: as seconds it would be before March 1973.
const SMALLEST_EPOCH = 1e8
const YEAR_2100 = startOfDay(2100, 1, 1)
const cursor = new Cursor()

/**
 * The time in a field that is known to hold one, as epoch milliseconds: text in any form that
 * `finder` reads, a compact date, or an epoch in any unit.
 */
export function timeOfValue(value: unknown, finder: TimestampFinder): number | undefined {
  if (typeof value === 'number') {
    const isRecent = (value >= 1e9 && value < 1.97e9) || (value >= 1e12 && value < 1.97e12)
    if (isRecent) return value < 1e12 ? secondsToMilliseconds(value) : Math.floor(value)
  }
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : value.getTime()
  if (typeof value === 'object') return timeOfParts(value, finder)
  const text = String(value).trim()
  if (NUMBER.test(text)) return timeOfNumeral(text, finder)
  const found = finder.find(text)
  if (found !== undefined && (finder.end === text.length || finder.start > 0)) return found
  if (RESPELLED_NUMBER.test(text)) return timeOfValue(Number(text), finder)
  const milliseconds = DOTNET_JSON_DATE.exec(text)?.[1]
  if (milliseconds) return finder.foundEpoch(plausible(Number(milliseconds)))
  return timeOfCompactDate(text, finder) ?? found
}

/** Reads the objects that serialisers make of a time: Jackson's list, PHP's and MongoDB's. */
function timeOfParts(value: unknown, finder: TimestampFinder): number | undefined {
  if (Array.isArray(value) && value.length >= 5 && value.every(Number.isInteger)) {
    const [year, month, day, hour, minute, second = 0, nanoseconds = 0] = value
    const [minutes, fraction] = [`${minute}`.padStart(2, '0'), `${nanoseconds}`.padStart(9, '0')]
    return finder.find(`${year}-${month}-${day} ${hour}:${minutes}:${second}.${fraction}`)
  }
  if (!isRecord(value)) return undefined
  if (typeof value.date === 'string' && typeof value.timezone === 'string') {
    return finder.find(`${value.date} ${value.timezone}`)
  }
  const wrapped = isRecord(value.$date) ? value.$date.$numberLong : value.$date
  return wrapped ? timeOfValue(wrapped, finder) : finder.foundEpoch(timeOfSplitEpoch(value))
}

/** Reads `{"seconds": 1590429654, "nanos": 201000000}`, as several languages write an instant. */
export function timeOfSplitEpoch(value: unknown): number | undefined {
  if (!isRecord(value)) return undefined
  const [seconds, nanoseconds, ...rest] = Object.keys(value)
  if (rest.length > 0 || !/sec/i.test(seconds) || !/nano|nsec/i.test(nanoseconds)) return undefined
  return plausible(Number(value[seconds]) * 1000 + Math.floor(Number(value[nanoseconds]) / 1e6))
}

/** `2026031415` is also an epoch in 2034, and is read as one only once that is near. */
function timeOfNumeral(text: string, finder: TimestampFinder): number | undefined {
  cursor.open(text, 0, text.length)
  const epoch = plausible(readEpoch(cursor))
  const isRecent = epoch !== undefined && epoch >= 1e12 && epoch <= finder.now + YEAR
  return (isRecent ? undefined : timeOfCompactDate(text, finder)) ?? finder.foundEpoch(epoch)
}

function timeOfCompactDate(text: string, finder: TimestampFinder): number | undefined {
  for (const form of COMPACT_DATES) {
    const parts = form.exec(text)?.slice(1)
    if (!parts) continue
    const [year, month, day, hour, minute = '00', second = '00', fraction, zone = ''] = parts
    const date = `${year.padStart(4, '20')}-${month}-${day}`
    const clock = hour ? `T${hour}:${minute}:${second}.${fraction || 0}${zone}` : ''
    const instant = finder.find(date + clock)
    // Epoch milliseconds of the 1990s would make a date of two digits that is far ahead.
    if (instant !== undefined && (year.length > 2 || instant <= finder.now + YEAR)) return instant
  }
  return undefined
}

const plausible = (instant: number) =>
  instant >= SMALLEST_EPOCH * 1000 && instant < YEAR_2100 ? instant : undefined

/** Epoch seconds as whole milliseconds, cut as the decimal number would be: 1.001 gives 1001. */
export function secondsToMilliseconds(seconds: number): number {
  const nearest = Math.round(seconds * 1000)
  return nearest / 1000 > seconds ? nearest - 1 : nearest
}
