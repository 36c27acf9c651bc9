import {
  COLON,
  DASH,
  DOT,
  isCapital,
  isDigit,
  isLetter,
  mayBeSign,
  SPACE,
} from '../time/characters.ts'
import { inHalfDay, LETTER_T, readZone } from '../time/clock-forms.ts'
import { DAY, MINUTE, SECOND, type TimestampFinder } from '../time/index.ts'
import { PLAIN_MONTHS } from '../time/months.ts'
import { ABSENT, type Reading } from '../time/reading.ts'

/** What follows a host, and could not follow a zone's name: a tag, or the end. */
const AFTER_HOST = / [^ ]*[:[](?![\da-f:])| *$/iy

/** Java's loggers put a comma before the milliseconds, and H3C a colon. */
const OTHER_FRACTION = /[,:]\d{3}(?:\d{3})?[ Z+-]/y
/** Cisco's Unified Communications write `09:11:12 PM.345`. */
const HALF_DAY = / [AP]M(?:\.\d|(?=[ :]))/y
/** Huawei adds this to an offset in summer. */
const SUMMER = / DST(?= [^:])/y
const [LETTER_D, LETTER_M, LETTER_P] = [0x44, 0x4d, 0x50]
const WEEKDAY = /(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) /y
const EPOCH = /\d{10}\.\d{1,9}(?= )/y

/** Meraki's time, in epoch milliseconds, or NaN. */
export function readEpoch(reading: Reading): number {
  if (!reading.isAt(EPOCH)) return Number.NaN
  const seconds = reading.number(10)
  reading.skip(DOT)
  return seconds * SECOND + reading.fraction()
}

/**
 * Reads the time of a header, in epoch milliseconds, or gives NaN. The general scan won't do here:
 * a host may be called `pm-1` or `CAT`, and stands where that scan expects a half day or a zone.
 */
export function readHeaderTime(reading: Reading): number {
  const start = reading.position
  reading.clear()
  const fifth = reading.peek(4)
  const isIso = isDigit(reading.peek()) && (fifth === DASH || fifth === COLON)
  if (isLetter(fifth) && reading.isAt(WEEKDAY)) reading.position += 4
  const instant = (isIso ? readIso(reading) : readNamed(reading)) ? reading.instant() : Number.NaN
  if (Number.isNaN(instant)) reading.position = start
  else if (reading.peek(1) === LETTER_D && reading.isAt(SUMMER)) reading.position = SUMMER.lastIndex
  return instant
}

/**
 * Reads a time of any other form that starts at `start`, or after a bracket there. Syslog is live,
 * so a date such as `04/03` is read in the order that makes it today.
 */
export function findOtherTime(finder: TimestampFinder, text: string, start: number): number {
  const instant = finder.find(text, start, text.length, text[start] === '[' ? 2 : 1)
  if (instant === undefined || finder.lacks.date || finder.lacks.clock) return Number.NaN
  const swapped = finder.swapped()
  return Math.abs(swapped - finder.now) < DAY ? swapped : instant
}

/** Also Sophos UTM's `2020:01:31-17:24:03`. */
function readIso(reading: Reading): boolean {
  reading.year = reading.number(4)
  const separator = reading.peek()
  reading.month = reading.skip(separator) ? reading.number(2) : 0
  reading.day = reading.skip(separator) ? reading.number(2) : 0
  const isJoined = reading.skip(LETTER_T) || reading.skip(SPACE) || reading.skip(DASH)
  if (!isJoined || !readClock(reading)) return false
  if (reading.peek() === SPACE) readZoneApart(reading)
  else if (!reading.numericOffset()) readZone(reading)
  return true
}

/** `May 26 18:52:01`. Devices put a year first, after the day or last. */
function readNamed(reading: Reading): boolean {
  readYear(reading)
  const start = reading.position
  if (!isLetter(reading.peek()) || reading.peek(3) !== SPACE) return false
  reading.month = PLAIN_MONTHS.get(reading.text, start, start + 3) ?? 0
  reading.position += 3
  reading.skipSpaces()
  reading.day = reading.number(2)
  if (!reading.skip(SPACE)) return false
  readYear(reading)
  if (!readClock(reading)) return false
  readLastYear(reading)
  readZoneApart(reading)
  if (reading.hasOffset) readLastYear(reading)
  return true
}

function readLastYear(reading: Reading): void {
  const start = reading.position
  if (reading.skip(SPACE) && readYear(reading)) reading.position--
  else reading.position = start
}

/** Passes a year and the space after it. */
function readYear(reading: Reading): boolean {
  if (reading.year !== ABSENT || reading.peek(4) !== SPACE) return false
  const start = reading.position
  const year = reading.number(4)
  if (year < 1970 || year > 2100) reading.position = start
  else {
    reading.year = year
    reading.position++
  }
  return reading.position > start
}

function readClock(reading: Reading): boolean {
  let hour = reading.number(2)
  if (reading.digits === 0 || !reading.skip(COLON)) return false
  const minute = reading.number(2)
  if (reading.digits !== 2 || !reading.skip(COLON)) return false
  const second = reading.number(2)
  if (reading.digits !== 2 || hour > 23 || minute > 59 || second > 60) return false
  let fraction = readFraction(reading)
  const isHalfDay = reading.peek(2) === LETTER_M && reading.isAt(HALF_DAY)
  if (isHalfDay && !reading.isAt(AFTER_HOST, reading.position + ' PM'.length)) {
    hour = inHalfDay(hour, reading.peek(1) === LETTER_P ? 12 : 0)
    reading.position += ' PM'.length
    fraction ||= readFraction(reading)
  }
  reading.setClock(hour, minute * MINUTE + second * SECOND + fraction)
  return true
}

function readFraction(reading: Reading): number {
  const hasFraction =
    isDigit(reading.peek(1)) && (reading.peek() === DOT || reading.isAt(OTHER_FRACTION))
  if (!hasFraction) return 0
  reading.position++
  return reading.fraction()
}

function readZoneApart(reading: Reading): void {
  const start = reading.position
  const first = reading.peek(reading.peek() === SPACE ? 1 : 0)
  if (!isCapital(first) && !mayBeSign(first)) return
  readZone(reading)
  if (!reading.hasOffset || !isCapital(first) || reading.offset === 0) return
  if (reading.peek() === COLON || !reading.isAt(AFTER_HOST)) return
  reading.position = start
  reading.clearZone()
}
