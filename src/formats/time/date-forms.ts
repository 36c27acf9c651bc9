import { expandYear, startOfDay, WEEK, yearAtMost } from './calendar.ts'
import {
  COMMA,
  DOT,
  isAlphanumeric,
  isCapital,
  isDateSeparator,
  isDigit,
  isLetter,
  oneOf,
  SLASH,
  SPACE,
  spelledBothWays,
  WordTable,
} from './characters.ts'
import { readUnknownZone, readZone } from './clock-forms.ts'
import { readMonth, readMonthBefore } from './months.ts'
import { RARE_ZONE_ABBREVIATIONS } from './names.ts'
import { ABSENT, type Reading } from './reading.ts'

const ORDINAL_ENDINGS = new WordTable(['st', 'nd', 'rd', 'th'].map((ending) => [ending, true]))
const [YEAR_SIGN, MONTH_SIGN, DAY_SIGN] = [
  ['年', '년 ', '년'],
  ['月', '월 ', '월'],
  ['日', '일'],
].map((signs) => signs.flatMap(spelledBothWays))
const OF = ['de ']
const continuesNumber = oneOf('-/.:')
export const followsYear = oneOf('-/.:_ ')

export const isLogYear = (year: number) => year >= 1900 && year < 2200

/** Reads the rest of `2020-05-25`, `2020. 5. 25.`, `2020:05:25`, `2020 May 25` or `2020年5月25日`. */
export function readAfterYear(reading: Reading, year: number): boolean {
  const separator = reading.peek()
  const hasSigns = separator > 127 && reading.skipAny(YEAR_SIGN)
  if (!followsYear(separator) && !hasSigns) return false
  if (!hasSigns) reading.position++
  const isSpaced = separator === DOT && reading.skip(SPACE)
  reading.year = year
  if (isDigit(reading.peek())) {
    if (separator === SPACE) return false
    reading.month = reading.number(2)
  } else reading.month = readMonth(reading) ?? ABSENT
  if (reading.month === ABSENT) return false
  if (!(hasSigns ? reading.skipAny(MONTH_SIGN) : reading.skip(separator))) return false
  if (separator === SPACE || isSpaced) reading.skip(SPACE)
  reading.day = reading.number(3)
  if (hasSigns) reading.skipAny(DAY_SIGN)
  else if (separator === DOT && reading.peek(1) === SPACE) reading.skip(DOT)
  return reading.digits === 1 || reading.digits === 2
}

/** Whether the rest of `25. 5. 2020` follows, as Czech and Slovene write a date. */
export const isSpacedDate = (reading: Reading): boolean =>
  reading.peek() === DOT &&
  /^\. \d\d?\. \d{4}/.test(reading.text.slice(reading.position, reading.position + 10))

/** Reads the rest of `05/25/2020`, `25.05.20`, `17/06/09` or `05-25`. */
export function readNumericDate(reading: Reading, first: number): boolean {
  const separator = reading.peek()
  const gap = reading.peek(1) === SPACE && isSpacedDate(reading) ? 2 : 1
  if (!isDateSeparator(separator) || !isDigit(reading.peek(gap))) return false
  const firstDigits = reading.digits
  reading.position += gap
  const second = reading.number(3)
  if (reading.digits > 2) return false
  const hasYear = reading.peek() === separator || (separator === DOT && isYearApart(reading))
  if (!hasYear || !isDigit(reading.peek(gap))) {
    if (separator !== SLASH && firstDigits + reading.digits < 4) return false
    setDayAndMonth(reading, first, second, -separator)
    return true
  }
  reading.position += gap
  const third = reading.number(5)
  reading.year = reading.digits === 2 ? expandYear(third) : third
  setDayAndMonth(reading, first, second, separator)
  if (reading.digits !== 2) return reading.digits === 4 && isLogYear(third)
  if (firstDigits === 2) considerYearFirst(reading, first, second, third, separator)
  return true
}

/** Whether the year follows a space, as in `25.05 2020`. */
const isYearApart = (reading: Reading) =>
  reading.peek() === SPACE &&
  isDigit(reading.peek(3)) &&
  reading.text.startsWith('20', reading.position + 1)

/** `form` is the separator, negated for a date without a year. */
function setDayAndMonth(reading: Reading, first: number, second: number, form: number) {
  const prefersDay = form === DOT
  const isDayFirst = prefersDay ? second <= 12 : first > 12
  reading.day = isDayFirst ? first : second
  reading.month = isDayFirst ? second : first
  const { year, month, day } = reading
  reading.numericDate = { form, isSwapped: isDayFirst !== prefersDay, year, month, day }
}

/** `17/06/09` is 2017 or 2009. Logs are recent, so the later date wins unless it is yet to come. */
function considerYearFirst(
  reading: Reading,
  year: number,
  month: number,
  day: number,
  separator: number,
): void {
  const latest = reading.now() + WEEK
  const yearFirst = startOfDay(expandYear(year), month, day)
  if (!(yearFirst <= latest)) return
  const yearLast = startOfDay(reading.year, reading.month, reading.day)
  const isCustomary = separator === DOT || year <= 12
  if (yearLast <= latest && (isCustomary || yearLast >= yearFirst)) return
  if (year > 12) reading.numericDate = undefined
  reading.year = expandYear(year)
  reading.month = month
  reading.day = day
}

/** Reads the rest of `25/May/2020`, `25-MAY-20`, `25th May 2020`, `25May2020` or `25 May`. */
export function readAfterDay(reading: Reading, day: number): boolean {
  if (isLetter(reading.peek())) reading.word(ORDINAL_ENDINGS)
  const separator = reading.peek()
  skipDateSeparator(reading)
  if (separator === DOT) reading.skip(SPACE)
  const month = readMonth(reading)
  if (month === undefined) return false
  reading.day = day
  reading.month = month
  readYearOfDate(reading)
  return true
}

/** Reads the rest of `5月 25, 2020`, an English date with the month in Chinese, Japanese or Korean. */
export function readAfterMonthNumber(reading: Reading, month: number): boolean {
  if (!reading.skipAny(MONTH_SIGN)) return false
  reading.skipSpaces()
  reading.month = month
  reading.day = reading.number(2)
  if (reading.digits === 0) return false
  if (!reading.skipAny(DAY_SIGN)) readYearOfDate(reading)
  return true
}

/** Reads `May 25`, `May 25th, 2020` or `May/25/2020` around its day; gives where it starts. */
export function readAroundDay(reading: Reading, dayStart: number, day: number): number {
  let nameEnd = dayStart
  if (reading.codeAt(nameEnd - 1) === SPACE) nameEnd--
  if (reading.codeAt(nameEnd - 1) === SPACE || isDateSeparator(reading.codeAt(nameEnd - 1)))
    nameEnd--
  const dayEnd = reading.position
  const month = readMonthBefore(reading, nameEnd)
  if (month === undefined) return ABSENT
  const nameStart = reading.position
  reading.position = dayEnd
  reading.month = month
  reading.day = day
  reading.word(ORDINAL_ENDINGS)
  readYearOfDate(reading)
  return nameStart
}

function skipDateSeparator(reading: Reading): void {
  if (isDateSeparator(reading.peek())) reading.position++
  else if (reading.skip(SPACE) && !isDigit(reading.peek())) reading.skipAny(OF)
}

function readYearOfDate(reading: Reading): void {
  const start = reading.position
  reading.skip(DOT)
  reading.skip(COMMA)
  const separator = reading.peek()
  skipDateSeparator(reading)
  const year = reading.number(5)
  // In `May 25 18:00:54` the two digits are the hour.
  const isHour = continuesNumber(reading.peek()) && separator !== SLASH
  if (reading.digits === 4 && isLogYear(year)) reading.year = year
  else if (reading.digits === 2 && !isHour) reading.year = expandYear(year)
  else reading.position = start
}

/** Reads the year that ctime puts last, as in `May 25 18:00:54 CEST 2020`. */
export function readYearAfterClock(reading: Reading): void {
  const start = reading.position
  const rareZone = reading.hasOffset ? undefined : readRareZone(reading)
  const year = reading.skip(SPACE) ? reading.number(5) : 0
  const next = reading.peek()
  const runsOn = isAlphanumeric(next) || (continuesNumber(next) && isAlphanumeric(reading.peek(1)))
  if (year < 1970 || runsOn || year > yearAtMost(reading.now()) + 1) {
    reading.position = start
    return
  }
  reading.year = year
  if (rareZone) reading.hasUnknownZone = rareZone.length === 0
  if (rareZone?.length) reading.setOffset(rareZone[0])
  if (reading.lacksZone) readZone(reading)
}

/** Gives no offsets for a name that is not known. */
function readRareZone(reading: Reading): readonly number[] | undefined {
  if (reading.peek() !== SPACE || !isCapital(reading.peek(1)) || !isCapital(reading.peek(2)))
    return undefined
  const start = reading.position++
  const offsets =
    reading.word(RARE_ZONE_ABBREVIATIONS) ?? (readUnknownZone(reading) ? [] : undefined)
  if (!offsets) reading.position = start
  return offsets
}

/** Sets the date from `20200525`, `200525` or `0525`. */
export function unpackDate(reading: Reading, packed: number, digits: number): boolean {
  const year = (packed / 10_000) | 0
  if (digits > 4) reading.year = digits === 8 ? year : expandYear(year)
  reading.month = ((packed / 100) | 0) % 100
  reading.day = packed % 100
  return reading.month <= 12 && reading.day <= 31 && (digits < 8 || (year >= 1970 && year < 2100))
}
