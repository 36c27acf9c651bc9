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
import { LETTER_T, readZone } from '../time/clock-forms.ts'
import { MINUTE, SECOND } from '../time/index.ts'
import { PLAIN_MONTHS } from '../time/months.ts'
import { ABSENT, type Reading } from '../time/reading.ts'

/** What follows a host, and could not follow a zone's name: a tag, or the end. */
const AFTER_HOST = / [^ ]*[:[](?![\da-f:])| *$/iy

/** Java's loggers put a comma before the milliseconds. */
const COMMA_FRACTION = /,\d{3} /y
/** Cisco's Unified Communications write `09:11:12 PM.345`. */
const HALF_DAY = / [AP]M\.\d/y
const LETTER_P = 0x50
const WEEKDAY = /(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) /y
const EPOCH = /\d{10}\.\d{1,9}(?= )/y

/** Meraki's time, in epoch milliseconds, or NaN. */
export function readEpoch(reading: Reading): number {
  if (!isNext(EPOCH, reading)) return Number.NaN
  const seconds = reading.number(10)
  reading.skip(DOT)
  return seconds * SECOND + reading.fraction()
}

function isNext(regex: RegExp, { text, position }: Reading): boolean {
  regex.lastIndex = position
  return regex.test(text)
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
  if (isLetter(fifth) && isNext(WEEKDAY, reading)) reading.position += 4
  const instant = (isIso ? readIso(reading) : readNamed(reading)) ? reading.instant() : Number.NaN
  if (Number.isNaN(instant)) reading.position = start
  return instant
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
  const end = reading.position
  if (reading.skip(SPACE) && readYear(reading)) reading.position--
  else reading.position = end
  readZoneApart(reading)
  return true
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
  if (reading.peek(3) === DOT && isNext(HALF_DAY, reading)) {
    reading.skip(SPACE)
    hour = (hour % 12) + (reading.peek() === LETTER_P ? 12 : 0)
    reading.position += 2
  }
  const hasFraction =
    isDigit(reading.peek(1)) && (reading.peek() === DOT || isNext(COMMA_FRACTION, reading))
  if (hasFraction) reading.position++
  const fraction = hasFraction ? reading.fraction() : 0
  reading.setClock(hour, minute * MINUTE + second * SECOND + fraction)
  return true
}

function readZoneApart(reading: Reading): void {
  const start = reading.position
  const first = reading.peek(reading.peek() === SPACE ? 1 : 0)
  if (!isCapital(first) && !mayBeSign(first)) return
  readZone(reading)
  if (!reading.hasOffset || !isCapital(first) || reading.offset === 0) return
  if (reading.peek() === COLON || !isNext(AFTER_HOST, reading)) return
  reading.position = start
  reading.clearZone()
}
