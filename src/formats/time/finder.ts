import type { Ambiguities } from './ambiguities.ts'
import { Candidate } from './candidate.ts'
import { isDateSeparator, isDigit, oneOf } from './characters.ts'
import { followsYear } from './date-forms.ts'
import { ABSENT, type Gaps, Reading } from './reading.ts'
import { readOpeningTime, readUsualTime } from './short-cuts.ts'
import type { Zone } from './zone.ts'
import { isKeyed, readZoneKey } from './zone-key.ts'

/** Reads times from text. After a hit, and until the next call, it also tells where and how. */
export interface TimeReader {
  /** Epoch milliseconds. Nothing outside `from` to `to` is looked at. */
  find(text: string, from?: number, to?: number, length?: number): number | undefined
  readonly start: number
  readonly end: number
  /** The zone that was applied: the text's own offset, else the reader's zone. */
  readonly zoneName: string
  readonly lacks: Gaps
}

const DEFAULT_SCAN_LENGTH = 150

// The scan stops at digits only, and `September  ` may stand between a time's start and its first.
const LONGEST_MONTH_PREFIX = 11
const endsNumber = oneOf(')>}%&\0')

/** Finds the first timestamp in a text, whatever its form. */
export class TimestampFinder implements TimeReader {
  /** Where the times are of one body, takes note of what they tell and leave open. */
  ambiguities: Ambiguities | undefined
  readonly #reading: Reading
  readonly #candidate: Candidate

  constructor(zone: Zone, now: () => number) {
    this.#reading = new Reading(zone, now)
    this.#candidate = new Candidate(this.#reading)
  }

  get start(): number {
    return this.#candidate.start
  }

  get end(): number {
    return this.#reading.position
  }

  get zoneName(): string {
    return this.#reading.zoneName
  }

  get lacks(): Gaps {
    return this.#reading.lacks
  }

  get hasUnknownZone(): boolean {
    return this.#reading.hasUnknownZone
  }

  /** The latest hit with its day and month swapped, if both are numbers and may be; else NaN. */
  swapped(): number {
    const date = this.#reading.numericDate
    return date ? this.#reading.instantSwapped(date) : Number.NaN
  }

  get now(): number {
    return this.#reading.now()
  }

  /** Takes an epoch that was read elsewhere as the latest hit. */
  foundEpoch(instant: number | undefined): number | undefined {
    this.#reading.clear()
    this.#reading.setOffset(0)
    return instant
  }

  /** The first timestamp that starts within `length` characters of `from`, and ends by `to`. */
  find(text: string, from = 0, to = text.length, length = DEFAULT_SCAN_LENGTH): number | undefined {
    const reading = this.#reading
    reading.open(text, from, to)
    this.#candidate.start = from
    // Most times open their text, which spares the scan.
    const opening = length > 0 ? readOpeningTime(reading, from) : Number.NaN
    const instant = Number.isNaN(opening) ? this.#scan(text, from, from + length) : opening
    return instant !== undefined && this.ambiguities
      ? this.ambiguities.note(reading, instant)
      : instant
  }

  #scan(text: string, from: number, limit: number): number | undefined {
    const reading = this.#reading
    const candidate = this.#candidate
    const { to } = reading
    const scanEnd = Math.min(to, limit + LONGEST_MONTH_PREFIX)
    let weakAt = ABSENT
    for (let end = from; ; ) {
      const start = nextDigit(text, end, scanEnd)
      if (start >= scanEnd) break
      end = afterDigits(text, start, to)
      if (!mayOpenTime(reading, start, end)) continue
      const usual = start < limit ? readUsualTime(reading, start, end - start) : Number.NaN
      if (!Number.isNaN(usual)) {
        candidate.start = start
        return this.#inKeyedZone(usual)
      }
      const instant = candidate.read(start)
      if (Number.isNaN(instant) || candidate.start >= limit) continue
      if (!candidate.isWeak) return this.#inKeyedZone(instant)
      if (weakAt === ABSENT) weakAt = start
    }
    return weakAt === ABSENT ? undefined : candidate.read(weakAt)
  }

  #inKeyedZone(instant: number): number {
    const reading = this.#reading
    const { start } = this.#candidate
    return reading.lacksZone && isKeyed(reading, start) && readZoneKey(reading, start)
      ? reading.instant()
      : instant
  }
}

function nextDigit(text: string, from: number, to: number): number {
  let index = from
  while (index < to && !isDigit(text.charCodeAt(index))) index++
  return index
}

function afterDigits(text: string, from: number, to: number): number {
  let index = from
  while (index < to && isDigit(text.charCodeAt(index))) index++
  return index
}

/** Most numbers in a log are told from a time by their length and neighbours alone. */
function mayOpenTime(reading: Reading, start: number, end: number): boolean {
  const digits = end - start
  if (digits > 8) return true
  const next = reading.codeAt(end)
  if (digits === 4) return followsYear(next) || next > 127
  if ((digits > 2 && digits % 2 === 1) || endsNumber(next)) return false
  // A short one that continues another is the middle of an address, a version or a date.
  const continues = isDateSeparator(reading.codeAt(start - 1)) && isDigit(reading.codeAt(start - 2))
  return digits > 2 || !continues
}
