import {
  DAY,
  MINUTE,
  SECOND,
  startOfDay,
  startOfIsoYear,
  WEEK,
  weekdayOf,
  yearAtMost,
} from './calendar.ts'
import { inHalfDay } from './clock-forms.ts'
import { ABSENT, Reading } from './reading.ts'

/** A reading with the parts that only a format can name. */
export class FormatReading extends Reading {
  hour = ABSENT
  minute = 0
  second = 0
  millisecond = ABSENT
  halfDay = ABSENT
  epoch = Number.NaN
  dayOfYear = ABSENT
  weekday = ABSENT
  week = ABSENT
  /** The directive that gave the week: `U`, `W` or `V`. */
  weekKind = ''

  override clear(): void {
    super.clear()
    this.epoch = Number.NaN
    this.minute = this.second = 0
    this.millisecond = ABSENT
    this.hour = this.halfDay = this.dayOfYear = this.weekday = this.week = ABSENT
  }
}

function startOfWeekDate({ year, week, weekKind, weekday }: FormatReading): number {
  const firstWeekday = weekKind === 'U' ? 0 : 1
  const newYear = startOfDay(year, 1, 1)
  const firstWeek =
    weekKind === 'V'
      ? startOfIsoYear(year)
      : newYear + ((firstWeekday + 7 - weekdayOf(newYear)) % 7) * DAY
  const daysIn = weekday === ABSENT ? 0 : (weekday + 7 - firstWeekday) % 7
  return firstWeek + (week - 1) * WEEK + daysIn * DAY
}

function onDayOfYear(reading: FormatReading): number {
  const inYear = (year: number) => {
    const midnight = startOfDay(year, 1, 1) + (reading.dayOfYear - 1) * DAY
    return midnight < startOfDay(year + 1, 1, 1) ? reading.instantOn(midnight) : Number.NaN
  }
  if (reading.year !== ABSENT) return inYear(reading.year)
  const latest = reading.now() + WEEK
  const year = yearAtMost(latest)
  return [year, year - 1, year - 2].map(inYear).find((instant) => instant <= latest) ?? Number.NaN
}

function inLatestMonth(reading: FormatReading): number {
  const latest = new Date(reading.now() + DAY)
  const months = latest.getUTCFullYear() * 12 + latest.getUTCMonth()
  const inMonth = (count: number) =>
    reading.instantOn(startOfDay(Math.floor(count / 12), (count % 12) + 1, reading.day))
  const instants = [months, months - 1, months - 2].map(inMonth)
  return instants.find((instant) => instant <= latest.getTime()) ?? Number.NaN
}

/** The instant that the parts stand for; NaN if there is none. */
export function resolve(reading: FormatReading): number {
  const rest = reading.minute * MINUTE + reading.second * SECOND + Math.max(reading.millisecond, 0)
  if (!Number.isNaN(reading.epoch)) {
    reading.setOffset(0)
    return reading.epoch + rest
  }
  const { hour, halfDay } = reading
  const hourOfDay = hour > 12 ? hour : inHalfDay(Math.max(hour, 0), halfDay)
  reading.setClock(hourOfDay, rest)
  reading.hasClock = hour !== ABSENT
  if (reading.day === ABSENT) {
    if (reading.dayOfYear !== ABSENT) return onDayOfYear(reading)
    if (reading.week !== ABSENT) return reading.instantOn(startOfWeekDate(reading))
    reading.day = 1
  } else if (reading.month === ABSENT && reading.year === ABSENT) return inLatestMonth(reading)
  if (reading.month === ABSENT && reading.year !== ABSENT) reading.month = 1
  return reading.instant()
}
