import { expandYear, MINUTE, SECOND } from './calendar.ts'
import { isDigit } from './characters.ts'
import { skipSpaceBeforeHalfDay } from './clock-forms.ts'
import { readEpoch } from './epoch.ts'
import type { FormatReading } from './format-reading.ts'
import { readMonth } from './months.ts'
import { WEEKDAYS } from './names.ts'
import { ABSENT } from './reading.ts'
import { readWorldMonth } from './world-months.ts'

export type ReadDirective = (reading: FormatReading) => boolean
/** What a directive needs to know of its place in the format. */
type Place = { width?: number; touchesNext: boolean; followsPoint: boolean }

const numeric =
  (
    digits: number,
    least: number,
    most: number,
    set: (reading: FormatReading, value: number) => void,
  ) =>
  (): ReadDirective =>
  (reading) => {
    reading.skipSpaces()
    const value = reading.number(digits)
    set(reading, value)
    return reading.digits > 0 && value >= least && value <= most
  }

const fraction =
  (usualWidth: number) =>
  ({ width = usualWidth, touchesNext }: Place): ReadDirective =>
  (reading) => {
    const milliseconds = reading.fraction(touchesNext ? width : undefined)
    // A second group of digits, as in `%3N.%3N`, is finer than is kept.
    if (reading.millisecond === ABSENT) reading.millisecond = milliseconds
    return reading.digits > 0
  }

const week = (kind: string) =>
  numeric(2, 0, 53, (reading, value) => {
    reading.week = value
    reading.weekKind = kind
  })

const year = numeric(4, 1000, 9999, (reading, value) => (reading.year = value))
const shortYear = numeric(2, 0, 99, (reading, value) => (reading.year = expandYear(value)))
const day = numeric(2, 1, 31, (reading, value) => (reading.day = value))
const hour = numeric(2, 0, 24, (reading, value) => (reading.hour = value))
const millisecondCount = numeric(3, 0, 999, (reading, value) => (reading.millisecond = value))

const monthName = (): ReadDirective => (reading) => {
  const { position } = reading
  reading.month = readMonth(reading) ?? ABSENT
  // `May` may be the start of `Mayıs`.
  if (reading.month === ABSENT || reading.peek() > 127)
    reading.month = readWorldMonth(reading, position) ?? reading.month
  return reading.month !== ABSENT
}

const weekdayName = (): ReadDirective => (reading) => {
  reading.weekday = reading.word(WEEKDAYS) ?? ABSENT
  return reading.weekday !== ABSENT
}

const meridiem = (): ReadDirective => (reading) => {
  skipSpaceBeforeHalfDay(reading)
  reading.halfDay = reading.meridiem()
  return reading.halfDay !== ABSENT
}

const zone = (): ReadDirective => (reading) => {
  reading.skipSpaces()
  return reading.anyZone()
}

const offsetInMinutes = (): ReadDirective => (reading) => {
  const sign = reading.sign() || 1
  reading.setOffset(sign * reading.number(3) * MINUTE)
  return reading.digits > 0
}

const epochSeconds =
  ({ width = 10, touchesNext }: Place): ReadDirective =>
  (reading) => {
    reading.skipSpaces()
    const start = reading.position
    reading.epoch = reading.number(touchesNext ? width : 11) * SECOND
    if (touchesNext || !isDigit(reading.peek())) return reading.digits > 0
    // No log is from the year 5000, so a longer number is in a finer unit.
    reading.position = start
    reading.epoch = readEpoch(reading)
    return !Number.isNaN(reading.epoch)
  }

const epochMilliseconds = (): ReadDirective => (reading) => {
  reading.skipSpaces()
  reading.epoch = reading.number(16)
  return reading.digits > 0
}

export const DIRECTIVES: Record<string, (place: Place) => ReadDirective> = {
  Y: year,
  G: year,
  y: shortYear,
  g: shortYear,
  q: numeric(1, 1, 4, (reading, value) => {
    if (reading.month === ABSENT) reading.month = value * 3 - 2
  }),
  m: numeric(2, 1, 12, (reading, value) => (reading.month = value)),
  b: monthName,
  B: monthName,
  d: day,
  e: day,
  j: numeric(3, 1, 366, (reading, value) => (reading.dayOfYear = value)),
  a: weekdayName,
  A: weekdayName,
  u: numeric(1, 1, 7, (reading, value) => (reading.weekday = value % 7)),
  w: numeric(1, 0, 6, (reading, value) => (reading.weekday = value)),
  U: week('U'),
  W: week('W'),
  V: week('V'),
  H: hour,
  k: hour,
  I: hour,
  l: hour,
  p: meridiem,
  P: meridiem,
  M: numeric(2, 0, 59, (reading, value) => (reading.minute = value)),
  S: numeric(2, 0, 60, (reading, value) => {
    reading.second = value
    reading.millisecond = ABSENT
  }),
  L: (place) => (place.followsPoint ? fraction(3)(place) : millisecondCount()),
  f: fraction(6),
  N: fraction(9),
  s: epochSeconds,
  Q: epochMilliseconds,
  Z: zone,
  z: zone,
  ':z': zone,
  '::z': zone,
  ':::z': zone,
  Ez: offsetInMinutes,
}
