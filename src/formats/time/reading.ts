import { DAY, HOUR, MINUTE, startOfDay, WEEK, yearAtMost } from './calendar.ts'
import {
  COLON,
  DOT,
  isAlphanumeric,
  isDigit,
  isLetter,
  mayBeSign,
  SLASH,
  SPACE,
  toLowerCase,
} from './characters.ts'
import { Cursor } from './cursor.ts'
import { REGIONS, ZONE_ABBREVIATIONS } from './names.ts'
import { formatOffset, timeZone, type Zone } from './zone.ts'

export const ABSENT = -1
const NO_OFFSETS: readonly number[] = []
const [LETTER_A, LETTER_M, LETTER_P] = [97, 109, 112]
const IANA_NAME = /[A-Z][A-Za-z]+(\/[A-Z][\w+-]*){1,2}/y
/** A shorter one may be the end of a host's name, or POSIX's, whose sign is the opposite. */
const FULL_OFFSET = /[-+]\d\d:?(?:00|30|45)\b/y
// 29 February can be eight years away.
const LONGEST_LEAP_GAP = 8
/** A time this near to now is a live log's. It is half of the least that clocks are set back. */
const LIVE = 15 * MINUTE

/** A date whose day and month are both numbers, and stand before any year. */
export interface NumericDate {
  /** The same for dates that are written alike. */
  form: number
  /** Whether a number over 12 has overruled the form's usual order. */
  isSwapped: boolean
  year: number
  month: number
  day: number
}

/** Which of its parts a time leaves out. */
export type Gaps = Record<'year' | 'date' | 'clock' | 'zone', boolean>

/** The parts of one timestamp, filled in as a text is read. One is reused, so none is allocated. */
export class Reading extends Cursor {
  year = ABSENT
  month = ABSENT
  day = ABSENT
  numericDate: NumericDate | undefined
  /** Milliseconds since midnight. */
  clock = 0
  hasClock = false
  /** Whether the text itself gives the offset, and then which, in milliseconds. */
  hasOffset = false
  offset = 0
  /** The offsets that the text's zone abbreviation can mean. */
  meanings = NO_OFFSETS
  /** The zone that the text names, else the default one. */
  zone: Zone
  /** Whether the text seems to name a zone that is not known, so that the default one applies. */
  hasUnknownZone = false
  readonly defaultZone: Zone
  readonly now: () => number

  constructor(zone: Zone, now: () => number) {
    super()
    this.zone = this.defaultZone = zone
    this.now = now
  }

  clear(): void {
    this.year = this.month = this.day = ABSENT
    this.numericDate = undefined
    this.clock = 0
    this.hasClock = this.hasUnknownZone = false
    this.clearZone()
  }

  clearZone(): void {
    this.hasOffset = false
    this.zone = this.defaultZone
  }

  setOffset(offset: number, meanings = NO_OFFSETS): void {
    this.hasOffset = true
    this.offset = offset
    this.meanings = meanings
  }

  get zoneName(): string {
    if (!this.hasOffset) return this.zone.name
    return this.offset === 0 ? 'UTC' : formatOffset(this.offset, ':')
  }

  get lacksZone(): boolean {
    return !this.hasOffset && this.zone === this.defaultZone
  }

  /** An epoch has neither date nor clock, and lacks nothing. */
  get lacks(): Gaps {
    const hasDate = this.year !== ABSENT || this.month !== ABSENT
    return {
      year: this.year === ABSENT && (hasDate || this.hasClock),
      date: !hasDate && this.hasClock,
      clock: hasDate && !this.hasClock,
      zone: this.lacksZone,
    }
  }

  /** Reads `+02`, `+0200`, `+02:00` or `+2:00`. */
  numericOffset(): boolean {
    const start = this.position
    const sign = this.sign()
    if (sign === 0) return false
    let hours = this.number(5)
    let minutes = 0
    const { digits } = this
    if (digits === 4) {
      minutes = hours % 100
      hours = (hours / 100) | 0
    } else if (this.peek() === COLON && isDigit(this.peek(1))) {
      this.position++
      minutes = this.number(3)
    }
    if (digits === 0 || digits === 3 || digits === 5 || hours > 14 || minutes > 59) {
      this.position = start
      return false
    }
    const size = hours * HOUR + minutes * MINUTE
    this.setOffset(sign < 0 ? 0 - size : size)
    return true
  }

  /** Reads `Z`, `CEST`, `GMT+2` or `CEST+0200`. */
  namedOffset(): boolean {
    const { aliases } = this.defaultZone
    const aliased = aliases && this.word(aliases)
    if (aliased) {
      this.zone = aliased
      return true
    }
    const meanings = this.word(ZONE_ABBREVIATIONS)
    if (!meanings) return false
    this.setOffset(meanings[0], meanings)
    if (mayBeSign(this.peek()) && (meanings[0] === 0 || this.isAt(FULL_OFFSET)))
      this.numericOffset()
    return true
  }

  /** Reads an offset, an IANA name or an abbreviation, where a zone is known to stand. */
  anyZone(): boolean {
    return this.numericOffset() || this.#ianaZone() || this.namedOffset()
  }

  /** Reads an IANA name where any word may stand, so only one that opens with a continent or ocean. */
  regionZone(): boolean {
    const start = this.position
    const isRegion = this.word(REGIONS) && this.peek() === SLASH
    this.position = start
    return isRegion === true && this.#ianaZone()
  }

  #ianaZone(): boolean {
    if (!isLetter(this.peek(1))) return false
    IANA_NAME.lastIndex = this.position
    const name = IANA_NAME.exec(this.text)?.[0]
    if (!name || IANA_NAME.lastIndex > this.to) return false
    try {
      this.zone = timeZone(name)
    } catch {
      this.hasUnknownZone = true
      return false
    }
    this.position += name.length
    return true
  }

  /** Reads `AM` or `p.m.` as the hours that it adds, or gives ABSENT. */
  meridiem(): number {
    const first = toLowerCase(this.peek())
    if (first !== LETTER_A && first !== LETTER_P) return ABSENT
    const isDotted = this.peek(1) === DOT
    const length = !isDotted ? 2 : this.peek(2) === SPACE ? 4 : 3
    if (toLowerCase(this.peek(length - 1)) !== LETTER_M) return ABSENT
    if (isAlphanumeric(this.peek(length))) return ABSENT
    this.position += length
    if (isDotted) this.skip(DOT)
    return first === LETTER_P ? 12 : 0
  }

  /** The instant that the parts stand for; NaN if there is no such date. */
  instant(): number {
    if (this.year !== ABSENT) return this.instantOn(startOfDay(this.year, this.month, this.day))
    return this.month === ABSENT ? this.#inLatestDay() : this.#inLatestYear()
  }

  instantSwapped({ year, month, day }: NumericDate): number {
    this.year = year
    this.month = day
    this.day = month
    return this.instant()
  }

  instantOn(midnight: number): number {
    if (Number.isNaN(midnight)) return midnight
    const wall = midnight + this.clock
    if (!this.hasOffset) return this.#inZone(wall)
    if (this.meanings.length > 1) this.offset = this.#meaningAt(wall)
    return wall - this.offset
  }

  /** CST is China's time to a rule in Asia/Shanghai. */
  #meaningAt(wall: number): number {
    const { meanings, zone } = this
    return meanings.find((offset) => zone.offsetAt(wall - offset) === offset) ?? meanings[0]
  }

  /** A wall time that repeats as clocks go back is its first pass, unless its second is now. */
  #inZone(wall: number): number {
    const { zone } = this
    const first = zone.toInstant(wall)
    const now = this.now()
    if (now - first < LIVE || now - first > 3 * HOUR) return first
    const offset = zone.offsetAt(now + LIVE)
    const second = wall - offset
    return Math.abs(now - second) < LIVE && zone.offsetAt(second) === offset ? second : first
  }

  /** Sets the clock from the time within its hour. */
  setClock(hour: number, rest: number): void {
    this.hasClock = true
    // ISO 8601 ends a day at 24:00. Java and JavaScript can also write its first hour as 24.
    this.clock = hour === 24 && rest > 0 ? rest : hour * HOUR + rest
  }

  #inLatestYear(): number {
    const latest = this.now() + WEEK
    const firstTry = yearAtMost(latest)
    for (let year = firstTry; year >= firstTry - LONGEST_LEAP_GAP - 1; year--) {
      const midnight = startOfDay(year, this.month, this.day)
      if (midnight > latest + DAY) continue
      const instant = this.instantOn(midnight)
      if (instant <= latest) return instant
    }
    return Number.NaN
  }

  #inLatestDay(): number {
    const latest = this.now() + HOUR
    for (let day = Math.floor(latest / DAY) + 1; ; day--) {
      const instant = this.instantOn(day * DAY)
      if (!(instant > latest)) return instant
    }
  }
}
