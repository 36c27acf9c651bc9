import { MINUTE, SECOND } from './calendar.ts'
import {
  COLON,
  COMMA,
  DOT,
  isAlphanumeric,
  isCapital,
  isDigit,
  isLetter,
  mayBeSign,
  NARROW_SPACES,
  oneOf,
  PLUS,
  SLASH,
  SPACE,
  spelledBothWays,
  toLowerCase,
  UNDERSCORE,
  WordTable,
  ZERO,
} from './characters.ts'
import { WEEKDAYS, WORDS_LIKE_ZONES } from './names.ts'
import { ABSENT, type Reading } from './reading.ts'

export const LETTER_T = 84
const QUOTE = 34
const [LETTER_Z, SMALL_Z] = [90, 122]
const LONGEST_GAP = 5
const isGap = oneOf(' \t,;:|-_/@="\'[]')
const GAP_WORDS = new WordTable(['T', 'at', 'time', 'date'].map((word) => [word, true]))
const NEXT_ELEMENT = /<\/[\w:]{1,40}>\s{0,40}<[\w:]{1,40}>/y
const [LESS_THAN, OPENING_PARENTHESIS, CLOSING_PARENTHESIS] = [60, 40, 41]
/** A narrow space, or what is left of one in a file that is not UTF-8. */
const BEFORE_HALF_DAY = [...NARROW_SPACES, ...spelledBothWays('\ufffd')]
const QUESTION_MARK = 63
const MORNING = ['上午', '午前', '오전'].flatMap(spelledBothWays)
const AFTERNOON = ['下午', '午後', '오후'].flatMap(spelledBothWays)
const [HOUR_SIGN, MINUTE_SIGN, SECOND_SIGN] = ['時时시h', '分분m', '秒초s'].map((signs) =>
  [...signs].flatMap(spelledBothWays),
)
/** Gives no offset: Windows calls a zone `Eastern Standard Time` in summer too. */
const SPELLED_ZONE = /(?:[A-Z][a-z]*\.? ){1,3}(?:Standard|Daylight|Summer) Time\b/y
const partsClock = oneOf(':.-_')
const continuesName = oneOf('-_/=.')

/** Passes what stands between a date and a clock: `T`, a tab, `, `, ` at `, `" time="`. */
export function skipGap(reading: Reading): boolean {
  const start = reading.position
  const first = reading.peek()
  if ((first === LETTER_T || first === SPACE || first === COLON) && isDigit(reading.peek(1))) {
    reading.position++
    return true
  }
  if (first === LESS_THAN) {
    NEXT_ELEMENT.lastIndex = start
    if (NEXT_ELEMENT.test(reading.text)) reading.position = NEXT_ELEMENT.lastIndex
  }
  skipPunctuation(reading)
  if (reading.word(GAP_WORDS) || reading.word(WEEKDAYS) !== undefined) skipPunctuation(reading)
  return reading.position > start
}

function skipPunctuation(reading: Reading): void {
  for (let count = 0; count < LONGEST_GAP; count++) {
    reading.position = reading.afterColours(reading.position)
    if (isGap(reading.peek())) reading.position++
    else if (reading.peek() < 128 || !reading.skipAny(NARROW_SPACES)) return
  }
}

/** Reads `18:00`, `6:00:54.201 PM`, `18.00.54` or `18-00-54`, and the zone after it. */
export function readClock(reading: Reading, needsSeconds: boolean): boolean {
  const halfDay = readHalfDaySign(reading)
  if (halfDay !== ABSENT) reading.skip(SPACE)
  const written = reading.number(2)
  const hour = inHalfDay(written, halfDay)
  const separator = reading.peek()
  if (reading.digits === 0) return false
  if (!partsClock(separator)) return reading.day !== ABSENT && readAfterHour(reading, hour)
  const isLoose = separator === COLON
  reading.position++
  const minute = reading.number(3)
  const minuteDigits = reading.digits
  let second = 0
  if (reading.peek() === separator && isDigit(reading.peek(1))) {
    reading.position++
    second = reading.number(3)
    if (!isLoose && (minuteDigits !== 2 || reading.digits !== 2)) return false
    if (minuteDigits === 0 || reading.digits > 2) return false
  } else if (needsSeconds || !isLoose || minuteDigits !== 2) return false
  else return finishClock(reading, hour, minute, 0, 0)
  return finishClock(reading, hour, minute, second, readFraction(reading))
}

/** Reads the rest of `18時00分54秒` or `18h00m54s`. */
function readAfterHour(reading: Reading, hour: number): boolean {
  if (!reading.skipAny(HOUR_SIGN)) return false
  reading.skip(SPACE)
  const minute = reading.number(2)
  if (!reading.skipAny(MINUTE_SIGN)) return false
  reading.skip(SPACE)
  const second = reading.number(2)
  const fraction = readFraction(reading)
  return reading.skipAny(SECOND_SIGN) && finishClock(reading, hour, minute, second, fraction)
}

/** Reads `180054`, `180054.201`, `180054201` or, if it may lack seconds, `1800`; and the zone. */
export function readCompactClock(reading: Reading, needsSeconds = true): boolean {
  const written = reading.number(6)
  if (reading.digits !== 6 && (needsSeconds || reading.digits !== 4)) return false
  const packed = reading.digits === 6 ? written : written * 100
  const isJoined = isDigit(reading.peek())
  const fraction = isJoined ? reading.fraction() : readFraction(reading)
  if (isJoined && reading.digits % 3 !== 0) return false
  const minute = ((packed / 100) | 0) % 100
  return finishClock(reading, (packed / 10_000) | 0, minute, packed % 100, fraction)
}

/** Reads the minutes east of UTC that WMI writes after six digits of fraction, as in `+060`. */
export function readMinutesEast(reading: Reading): void {
  const start = reading.position
  const sign = reading.codeAt(start - 7) !== DOT || reading.hasOffset ? 0 : reading.sign()
  const minutes = reading.number(4)
  if (sign !== 0 && reading.digits === 3) reading.setOffset(sign * minutes * MINUTE)
  else reading.position = start
}

/** Reads the fraction of a second, if one follows, as milliseconds. */
export function readFraction(reading: Reading): number {
  const start = reading.position
  const mark = reading.peek()
  if ((mark !== DOT && mark !== COMMA && mark !== COLON) || !isDigit(reading.peek(1))) return 0
  reading.position++
  const milliseconds = mark === COLON ? reading.number(4) : reading.fraction()
  if (mark === DOT) return milliseconds
  // A comma or a colon may as well open the next column: an address, a count or a serial number.
  const { digits } = reading
  const next = reading.peek()
  const hasZone = next === LETTER_Z || next === PLUS
  const hasUsualLength = mark === COLON ? digits <= 3 : digits % 3 === 0 && digits <= 9
  const runsOn = isLetter(next) || ((next === DOT || next === COLON) && isDigit(reading.peek(1)))
  if (hasZone || (hasUsualLength && !runsOn)) return milliseconds
  reading.position = start
  return 0
}

/** Sets the clock, after reading any AM or PM and zone. */
export function finishClock(
  reading: Reading,
  hour: number,
  minute: number,
  second: number,
  milliseconds: number,
): boolean {
  // Without a date, hour 24 is likelier that of a duration.
  if (hour > (reading.day === ABSENT ? 23 : 24) || minute > 59 || second > 60) return false
  const halfDay = hour <= 12 ? readHalfDayAfter(reading) : ABSENT
  // Cisco writes `03:09:26 PM.120`.
  if (halfDay !== ABSENT && reading.peek() === DOT) milliseconds ||= readFraction(reading)
  reading.setClock(inHalfDay(hour, halfDay), minute * MINUTE + second * SECOND + milliseconds)
  readZone(reading)
  return true
}

export const inHalfDay = (hour: number, halfDay: number) =>
  halfDay === ABSENT ? hour : (hour % 12) + halfDay

/** Reads `上午` or `오후` as the hours that it adds, or gives ABSENT. */
function readHalfDaySign(reading: Reading): number {
  if (reading.peek() < 128) return ABSENT
  return reading.skipAny(MORNING) ? 0 : reading.skipAny(AFTERNOON) ? 12 : ABSENT
}

export function skipSpaceBeforeHalfDay(reading: Reading): void {
  const next = reading.peek()
  if (next === SPACE || next === QUESTION_MARK) reading.position++
  else if (next > 127) reading.skipAny(BEFORE_HALF_DAY)
}

function readHalfDayAfter(reading: Reading): number {
  const start = reading.position
  skipSpaceBeforeHalfDay(reading)
  const halfDay = reading.peek() > 127 ? readHalfDaySign(reading) : reading.meridiem()
  if (halfDay === ABSENT) reading.position = start
  return halfDay
}

/** Reads a zone if one follows, leaving alone a word or a signed number of the message. */
export function readZone(reading: Reading): void {
  const start = reading.position
  if (toLowerCase(reading.peek()) === SMALL_Z && !isLetter(reading.peek(1))) {
    reading.position++
    reading.setOffset(0)
    return
  }
  const isApart = reading.skip(SPACE) || reading.skip(UNDERSCORE)
  const isEnclosed = reading.skip(OPENING_PARENTHESIS)
  const first = reading.peek()
  const name = reading.position
  const isZone = isCapital(first)
    ? (isCapital(reading.peek(1)) ? reading.namedOffset() : reading.regionZone()) &&
      endsWord(reading)
    : mayBeSign(first) && readPlausibleOffset(reading, isApart)
  if (isZone && (!isEnclosed || reading.skip(CLOSING_PARENTHESIS))) return
  if (isCapital(first) && reading.position === name && readUnknownZone(reading, true)) {
    const isSyslogHost =
      reading.year === ABSENT && reading.day !== ABSENT && reading.peek() === SPACE
    reading.hasUnknownZone = !isSyslogHost
  } else if (isCapital(first) && reading.year !== ABSENT) {
    SPELLED_ZONE.lastIndex = name
    reading.hasUnknownZone ||= SPELLED_ZONE.test(reading.text)
  }
  reading.position = start
  reading.clearZone()
}

/** Passes three to five capitals that could be a zone's name. Nearly all such names end in T. */
export function readUnknownZone(reading: Reading, mustEndInT = false): boolean {
  const start = reading.position
  while (isCapital(reading.peek()) && reading.position - start < 5) reading.position++
  if (mustEndInT && reading.peek(-1) !== LETTER_T) return false
  const isWord = reading.position - start >= 3 && !isLetter(reading.peek()) && endsWord(reading)
  return isWord && !WORDS_LIKE_ZONES.get(reading.text, start, reading.position)
}

/** Reads the minutes to add for UTC, which Windows tools write as `time="18:00:54.201+300" date=`. */
export function readBias(reading: Reading): void {
  const start = reading.position
  const sign = -reading.sign()
  const minutes = sign === 0 ? 0 : reading.number(3)
  if (sign !== 0 && reading.digits > 0 && reading.peek() === QUOTE)
    reading.setOffset(sign * minutes * MINUTE)
  else reading.position = start
}

function readPlausibleOffset(reading: Reading, isApart: boolean): boolean {
  const start = reading.position
  const looksCounted = reading.sign() < 0 && reading.peek() !== ZERO
  const digits = reading.position
  reading.position = start
  if (!reading.numericOffset() || (reading.offset | 0) % (15 * MINUTE) !== 0) return false
  const length = reading.position - digits
  if (length < 2 || (length === 2 && isApart && looksCounted)) return false
  const next = reading.peek()
  const runsOn = (next === DOT || next === SLASH) && isDigit(reading.peek(1))
  return !isAlphanumeric(next) && !runsOn
}

/** A host called `EST-web1` is not a zone. */
function endsWord(reading: Reading): boolean {
  const next = reading.peek()
  return !isDigit(next) && !(continuesName(next) && isAlphanumeric(reading.peek(1)))
}
