import { YEAR } from './calendar.ts'
import {
  COLON,
  COMMA,
  DOT,
  isAlphanumeric,
  isDigit,
  isLetter,
  joinsFileName,
  oneOf,
  SLASH,
  SPACE,
  ZERO,
} from './characters.ts'
import { readBias, readClock, readCompactClock, readMinutesEast, skipGap } from './clock-forms.ts'
import {
  isLogYear,
  isSpacedDate,
  readAfterDay,
  readAfterMonthNumber,
  readAfterYear,
  readAroundDay,
  readNumericDate,
  readYearAfterClock,
  unpackDate,
} from './date-forms.ts'
import { epochEvidence, readPlausibleEpoch, readTai64n } from './epoch.ts'
import { readMonth } from './months.ts'
import { WEEKDAYS } from './names.ts'
import { ABSENT, type Reading } from './reading.ts'

const MISS = Number.NaN
const AT_SIGN = 64
const LONGEST_WRAPPER = 80
const LONGEST_LEAD = 4
const NUMERIC_DATE = /^(?:\d{4}|\d\d?)([./-])\d\d?\1\d{2,4}(?![\d.])/
const isOpening = oneOf('[("\'<{|*#:')
const isKlogLevel = oneOf('IWEF')
const joinsNumbers = oneOf('.:-/')

/** Tells from a number's length and neighbours which form of timestamp it can open, and reads it. */
export class Candidate {
  start = 0
  /** Whether it counts only if the text holds nothing better. */
  isWeak = false
  readonly #reading: Reading

  constructor(reading: Reading) {
    this.#reading = reading
  }

  /** Reads the time around the number at `index`; gives NaN if there is none. */
  read(index: number): number {
    const reading = this.#reading
    this.start = index
    this.isWeak = false
    reading.clear()
    reading.position = index
    const value = reading.number(9)
    const { digits } = reading
    if (digits >= 8 && reading.codeAt(index - 1) === AT_SIGN) return readTai64n(reading, index)
    if (digits === 4) return this.#afterFourDigits(index, value)
    if (digits <= 2) return this.#afterShortNumber(index, value)
    if (digits === 6 || digits === 8) return this.#afterPackedDate(index, value, digits)
    return digits === 9 ? this.#longNumber(index) : MISS
  }

  #afterFourDigits(index: number, value: number): number {
    const reading = this.#reading
    if (isLogYear(value)) {
      this.isWeak =
        joinsFileName(reading.codeAt(index - 1)) && isAlphanumeric(reading.codeAt(index - 2))
      return readAfterYear(reading, value) ? this.#afterDate() : MISS
    }
    if (!unpackDate(reading, value, 4)) return MISS
    // `[0525/180054.201:` and `I0525 18:00:54`
    const isTime = reading.skip(SLASH)
      ? isOpening(reading.codeAt(index - 1)) &&
        readCompactClock(reading) &&
        reading.peek() === COLON
      : this.#takeKlogLevel(index) && reading.skip(SPACE) && readClock(reading, true)
    return isTime ? reading.instant() : MISS
  }

  #afterShortNumber(index: number, value: number): number {
    const reading = this.#reading
    const { position } = reading
    const next = reading.peek()
    if (next === COLON) return reading.followsLetter(index) ? MISS : this.#clockFirst(index)
    if (value > 31 && next === DOT) return MISS
    if (next > 127) return readAfterMonthNumber(reading, value) ? this.#afterDate(true) : MISS
    const nameStart = readAroundDay(reading, index, value)
    if (nameStart !== ABSENT) {
      this.start = nameStart
      const instant = this.#afterNamedDate()
      if (!Number.isNaN(instant)) return instant
      // The name was a word of the message, as in `user jan 25/05/2020 18:00`.
      reading.clear()
      reading.position = this.start = index
      reading.number(2)
    }
    if (reading.followsLetter(index)) return MISS
    if (isDigit(reading.peek(1)) || isSpacedDate(reading))
      return readNumericDate(reading, value) ? this.#afterDate() : MISS
    const isDate = readAfterDay(reading, value) && !this.#isMonthFirst(position)
    return isDate ? this.#afterNamedDate() : MISS
  }

  /** In `<13>1 May 25 18:00:54` the 1 is no day and 25 no year, as they are in `Fri, 1 May 25`. */
  #isMonthFirst(dayEnd: number): boolean {
    const reading = this.#reading
    const { position, year } = reading
    if (reading.codeAt(dayEnd) !== SPACE || year === ABSENT || year % 100 > 31) return false
    if (reading.codeAt(position - 3) !== SPACE || this.#weekdayStart() < this.start) return false
    return dayEnd - this.start < 2 || !this.#opensText(this.start)
  }

  #afterNamedDate(): number {
    const instant = this.#afterDate(true)
    this.start = this.#weekdayStart()
    return instant
  }

  /** Where the weekday before the date starts; without one, where the date does. */
  #weekdayStart(): number {
    const reading = this.#reading
    if (reading.codeAt(this.start - 1) !== SPACE) return this.start
    const end = this.start - (reading.codeAt(this.start - 2) === COMMA ? 2 : 1)
    const start = reading.wordStart(end)
    return WEEKDAYS.get(reading.text, start, end) === undefined ? this.start : start
  }

  #afterDate(hasMonthName = false): number {
    const reading = this.#reading
    const dateEnd = reading.position
    const hasYear = reading.year !== ABSENT
    if (skipGap(reading)) {
      const clockStart = reading.position
      if (readClock(reading, !hasYear && !hasMonthName)) {
        if (!hasYear && hasMonthName) readYearAfterClock(reading)
        else readMinutesEast(reading)
        return reading.instant()
      }
      reading.position = clockStart
      const isJoined = isLetter(reading.codeAt(dateEnd))
      if (hasYear && isJoined && readCompactClock(reading, false)) return reading.instant()
    }
    reading.position = dateEnd
    return hasYear ? this.#dateAlone(hasMonthName) : MISS
  }

  /** A date without a clock counts where it opens the text and can't be a version. */
  #dateAlone(hasMonthName: boolean): number {
    const reading = this.#reading
    const next = reading.peek()
    if (isAlphanumeric(next) || (joinsNumbers(next) && isAlphanumeric(reading.peek(1)))) return MISS
    if (!this.#opensText(hasMonthName ? this.#weekdayStart() : this.start)) return MISS
    const written = reading.text.slice(this.start, reading.position)
    if (!hasMonthName && !/^(?=.*\d{4})(.{10}|[^.]+)$|\//.test(written)) return MISS
    this.isWeak = true
    return reading.instant()
  }

  /** Reads `18:00:54 05/25/2020` and `18:00:54 UTC Mon May 25 2020`, or a clock that opens the text. */
  #clockFirst(index: number): number {
    const reading = this.#reading
    if (reading.codeAt(index - 1) === COLON && isAlphanumeric(reading.codeAt(index - 2)))
      return MISS
    reading.position = index
    if (!readClock(reading, true)) return MISS
    const clockEnd = reading.position
    readBias(reading)
    if (skipGap(reading) && this.#readDateWithYear()) {
      const dateEnd = reading.position
      const instant = reading.instant()
      // A date with a clock of its own is found when the scan gets there.
      if (skipGap(reading) && readClock(reading, true)) return MISS
      reading.position = dateEnd
      return instant
    }
    reading.position = clockEnd
    reading.year = reading.month = ABSENT
    reading.numericDate = undefined
    const runsOn =
      isLetter(reading.peek()) || (reading.peek() === COLON && isAlphanumeric(reading.peek(1)))
    if (runsOn || !this.#opensText(index)) return MISS
    // A wrapper's bare clock gives way to the same clock with its date.
    const rest = reading.text.slice(clockEnd, Math.min(reading.to, clockEnd + LONGEST_WRAPPER))
    this.isWeak = rest.includes(reading.text.slice(index, index + 'hh:mm:'.length))
    return reading.instant()
  }

  #readDateWithYear(): boolean {
    const reading = this.#reading
    if (reading.word(WEEKDAYS) !== undefined) skipGap(reading)
    const hasMonthFirst = readMonth(reading) !== undefined
    reading.skipSpaces()
    const start = reading.position
    const value = reading.number(5)
    if (reading.digits === 4) return isLogYear(value) && readAfterYear(reading, value)
    if (reading.digits === 0 || reading.digits > 2) return false
    if (hasMonthFirst) readAroundDay(reading, start, value)
    else if (!(isDigit(reading.peek(1)) ? readNumericDate : readAfterDay)(reading, value))
      return false
    return reading.year !== ABSENT && !(reading.peek() === DOT && isDigit(reading.peek(1)))
  }

  /** Reads `20200525T180054Z`, `20200525-18:00:54`, `200525 18:00:54` or `200525 180054`. */
  #afterPackedDate(index: number, value: number, digits: number): number {
    const reading = this.#reading
    if (reading.followsLetter(index) && !this.#takeKlogLevel(index)) return MISS
    const dateEnd = reading.position
    if (!unpackDate(reading, value, digits) || !(reading.skip(DOT) || skipGap(reading))) return MISS
    const clockStart = reading.position
    if (readClock(reading, true)) return this.#unlessFarAhead(reading.instant())
    reading.position = clockStart
    // Two bare numbers are a date and a clock only where a time is to be expected.
    const isMarked = digits === 8 && isLetter(reading.codeAt(dateEnd))
    if (clockStart - dateEnd > 1 || !readCompactClock(reading, !isMarked)) return MISS
    return isMarked || this.#opensText(index) ? this.#unlessFarAhead(reading.instant()) : MISS
  }

  /** Reads an epoch or `20200525180054`. */
  #longNumber(index: number): number {
    const reading = this.#reading
    // Neither an epoch nor a date opens with a zero, as padded ids do.
    if (reading.codeAt(index) === ZERO) return MISS
    reading.number(15)
    const digits = reading.position - index
    reading.position = index
    const isPacked = digits === 12 || digits === 14 || digits === 17 || digits >= 20
    const instant = isPacked ? this.#packedDateAndClock() : readPlausibleEpoch(reading, digits)
    if (Number.isNaN(instant)) return MISS
    const hasSuffix = reading.position > index + digits
    if (!isPacked) reading.setOffset(0)
    if (this.#opensText(index)) {
      // An id in the first column gives way to a date in the second.
      this.isWeak = !hasSuffix && this.#isDateNext()
      return instant
    }
    const evidence = epochEvidence(reading, index, hasSuffix)
    this.isWeak = evidence === 'weak'
    // Account numbers have 12 digits and many ids 18, so such a time needs its name.
    return evidence === 'none' || (this.isWeak && digits % 6 === 0) ? MISS : instant
  }

  #isDateNext(): boolean {
    const reading = this.#reading
    const { position } = reading
    reading.skipSpaces()
    skipGap(reading)
    const { text, to, position: start } = reading
    reading.position = position
    return (
      isDigit(reading.codeAt(start)) &&
      NUMERIC_DATE.test(text.slice(start, Math.min(to, start + 12)))
    )
  }

  #packedDateAndClock(): number {
    const reading = this.#reading
    if (reading.followsLetter(reading.position)) return MISS
    const isTime = unpackDate(reading, reading.number(8), 8) && readCompactClock(reading, false)
    if (isTime) readMinutesEast(reading)
    return isTime && !isLetter(reading.peek()) ? this.#unlessFarAhead(reading.instant()) : MISS
  }

  #unlessFarAhead(instant: number): number {
    return instant <= this.#reading.now() + YEAR ? instant : MISS
  }

  #takeKlogLevel(index: number): boolean {
    const reading = this.#reading
    return isKlogLevel(reading.codeAt(index - 1)) && !isAlphanumeric(reading.codeAt(index - 2))
  }

  /** Whether only brackets, quotes, colours or a space stand before `index`. An indented line is no start. */
  #opensText(index: number): boolean {
    const reading = this.#reading
    let at = reading.afterColours(reading.from)
    for (let count = 0; at < index; count++) {
      const code = reading.codeAt(at)
      at = reading.afterColours(at + 1)
      const isPadding = code === SPACE && (count > 0 || at === index)
      if (count === LONGEST_LEAD || !(isOpening(code) || isPadding || code === 0xfeff)) return false
    }
    return true
  }
}
