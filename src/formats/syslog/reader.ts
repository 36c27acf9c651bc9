import { COLON, DASH, DOT, isDigit, isLetter, oneOf, SLASH, SPACE } from '../time/characters.ts'
import { TimestampFinder, type Zone } from '../time/index.ts'
import { Reading } from '../time/reading.ts'
import { findOtherTime, readEpoch, readHeaderTime } from './time.ts'

/** The fields that are pieces of a message's text, in the order of `SyslogReader.spans`. */
export const PARTS = ['message', 'appname', 'procid', 'msgid', 'structuredData', 'host'] as const
export const [MESSAGE, APPNAME, PROCID, MSGID, STRUCTURED_DATA, HOST] = PARTS.keys()

export const SEVERITY_NAMES = 'emergency alert critical error warning notice info debug'.split(' ')
export const FACILITY_NAMES = [
  ...'kern user mail daemon auth syslog lpr news uucp cron authpriv ftp'.split(' '),
  ...'ntp security console solaris-cron'.split(' '),
  ...Array.from({ length: 8 }, (_, number) => `local${number}`),
]

const [QUOTE, PERCENT, STAR, ONE, LESS, GREATER, OPEN, BACKSLASH, CLOSE] = [...'"%*1<>[\\]'].map(
  (character) => character.charCodeAt(0),
)
const [TAB, AT_SIGN, LETTER_L] = [0x09, 0x40, 0x6c]
const mayOpenForwarded = oneOf('MF')
const BYTE_ORDER_MARK = 0xfeff
const MAX_PRIORITY = 191
const LONGEST_NAME = 255
/** Before its time, Cisco IOS may put a counter, a host, a second counter and a node. */
const MOST_PREFIXES = 4

const WORD = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_'
const isHostPart = oneOf(`${WORD}.-:/`)
const isTagPart = oneOf(`${WORD}./`)
/** As in `systemd-logind`, `sshd(pam_unix)` and `openvpn@office`. */
const isOddTagPart = oneOf(`${WORD}./-()@+`)
/** F5 puts one between the host and the tag. AIX and BusyBox add the facility. */
const LEVEL = /(?:[a-z\d|]{3,13}[.:])?(?:emerg|alert|crit|err|warn(?:ing)?|notice|info|debug) /y
/** Any text may open with a time, so after an unusual one, a host needs a tag after it. */
const HOST_AND_TAG = / +[\w.-]{1,255} (?:%|CEF:|LEEF:|\S{1,255} ?: )/y
/** Left in a datagram, or by a relay that didn't know the framing. */
const OCTET_COUNT = /\d{1,9} (?=<\d)/y
const CEF_OR_LEEF = /(?:CEF|LEEF): ?\d/y
const CISCO_MNEMONIC = /:? ?%[\w-]+-\d-/y
/** IOS XR's node, such as `RP/0/RSP0/CPU0:`, and the time since a router started. */
const CISCO_NODE = /\w+(?:\/\w+){2,4}:/y
const CISCO_UPTIME = /(?:\d+:\d\d:\d\d(?:\.\d+)?|\d+[ywd]\d+[wdh]):/y
const CISCO_COUNTER = /\d+: /y
/** A router's owner may call its zone anything, so only what follows tells it from a tag. */
const CISCO_ZONE = / (?:[A-Z]{1,7}(?= ?: )|[A-Za-z]{1,7}(?= ?: +(?:\S{1,255} ?: )?%))/y
/** Structured data, which IOS sends as one more prefix. */
const CISCO_DATA = /\[syslog@9 [^\]]{0,200}\]:/y
/** FortiGate, Sophos and SonicWall send only pairs, of which an early one is the time. */
const PAIRS_BEFORE_TIME =
  /(?:\w+=(?:"[^"]{0,64}"|[^\s",]{0,64})[ ,]){0,8}?(?=(?:date|time|timestamp)="?\d{4}-)/y
/** What a daemon writes in place of a host, or before it. */
const REPEATED = /last message repeated /y
const FORWARDED = /(?:Message f|F)orwarded from (?=[\w.-]{1,200}: )/y

/** Reads the header of RFC 5424, of RFC 3164 and of the devices that stray from both. */
export class SyslogReader {
  /** Facility times 8, plus severity; or -1. */
  priority = -1
  /** Epoch milliseconds, or NaN. */
  time = Number.NaN
  /** The start and end of each of `PARTS`. One that is absent ends at 0. */
  readonly spans = new Int32Array(2 * PARTS.length)
  readonly #reading: Reading
  readonly #finder: TimestampFinder
  readonly #allowsOddTags: boolean

  /** Without `allowsOddTags`, as in Cribl, a word with a hyphen is no tag. */
  constructor(zone: Zone, now: () => number, allowsOddTags: boolean) {
    this.#reading = new Reading(zone, now)
    this.#finder = new TimestampFinder(zone, now)
    this.#allowsOddTags = allowsOddTags
  }

  /** Tells whether the text is syslog. What it found stays until the next call. */
  read(text: string): boolean {
    const reading = this.#reading
    reading.open(text, 0, text.length)
    this.#clear()
    this.priority = this.#readPriority()
    const start = reading.position
    if (this.priority < 0) {
      reading.position = 0
      if (!this.#readWithoutPriority()) return false
    } else if (!this.#readRfc5424()) {
      this.#clear()
      reading.position = start
      this.#readRfc3164()
    }
    reading.skip(BYTE_ORDER_MARK)
    this.#mark(MESSAGE, reading.position, text.length)
    return true
  }

  has(part: number): boolean {
    return this.spans[2 * part + 1] > 0
  }

  #clear(): void {
    for (let part = 0; part < PARTS.length; part++) this.#mark(part, 0, 0)
    this.time = Number.NaN
  }

  #mark(part: number, start: number, end: number): void {
    this.spans[2 * part] = start
    this.spans[2 * part + 1] = end
  }

  #skip(regex: RegExp): boolean {
    const isThere = this.#reading.isAt(regex)
    if (isThere) this.#reading.position = regex.lastIndex
    return isThere
  }

  #readPriority(): number {
    const reading = this.#reading
    if (!reading.skip(LESS) && !(this.#skip(OCTET_COUNT) && reading.skip(LESS))) return -1
    const priority = reading.number(3)
    if (reading.digits === 0 || priority > MAX_PRIORITY || !reading.skip(GREATER)) return -1
    reading.skipSpaces()
    return priority
  }

  /** As in a file that a syslog daemon wrote. Any log may open with a time, so more must fit. */
  #readWithoutPriority(): boolean {
    const reading = this.#reading
    const hasMonthName = isLetter(reading.peek()) && !isLetter(reading.peek('Jan '.length))
    if (!hasMonthName && reading.peek('2020-01-01'.length) === SPACE) return false
    this.time = readHeaderTime(reading)
    if (Number.isNaN(this.time)) return false
    this.#readHostAndTag()
    if (hasMonthName || this.has(APPNAME)) return true
    return reading.isAt(CEF_OR_LEEF) || reading.isAt(CISCO_MNEMONIC)
  }

  #readRfc5424(): boolean {
    const reading = this.#reading
    if (!reading.skip(ONE) || !reading.skip(SPACE)) return false
    if (!reading.skip(DASH) && !this.#readTime()) {
      this.time = findOtherTime(this.#finder, reading.text, reading.position)
      if (Number.isNaN(this.time)) return false
      reading.position = this.#finder.end
    }
    if (!reading.skip(SPACE)) return false
    const afterTime = reading.position
    const isWhole =
      this.#readWord(HOST) &&
      this.#readWord(APPNAME) &&
      this.#readWord(PROCID) &&
      this.#readWord(MSGID) &&
      this.#readStructuredData()
    if (isWhole) {
      reading.skip(SPACE)
      return true
    }
    // Some leave out only the structured data. Meraki and others follow the time as in RFC 3164.
    const hasAllWords = reading.codeAt(reading.position - 2) === DASH || reading.peek() === OPEN
    if (hasAllWords && reading.position > afterTime) return true
    for (let part = 0; part < PARTS.length; part++) this.#mark(part, 0, 0)
    reading.position = afterTime
    this.#readHostAndTag()
    return true
  }

  /** Reads a word and the space after it. A dash stands for none. */
  #readWord(part: number): boolean {
    const reading = this.#reading
    const { text, position: start } = reading
    const limit = Math.min(text.length, start + LONGEST_NAME + 1)
    let end = start
    while (end < limit && text.charCodeAt(end) !== SPACE) end++
    if (end === start || end === limit) return false
    if (end > start + 1 || text.charCodeAt(start) !== DASH) this.#mark(part, start, end)
    reading.position = end + 1
    return true
  }

  #readStructuredData(): boolean {
    const reading = this.#reading
    const { text, position: start } = reading
    if (reading.peek() === DASH && reading.peek(1) <= SPACE) return reading.skip(DASH)
    let end = start
    while (reading.codeAt(end) === OPEN) {
      const after = afterElement(text, end)
      if (after < 0) break
      end = after
    }
    if (end === start) return false
    this.#mark(STRUCTURED_DATA, start, end)
    reading.position = end
    return true
  }

  #readRfc3164(): void {
    const reading = this.#reading
    const start = reading.position
    if (this.#readTime()) this.#readHostAndTag()
    else if (!this.#readCiscoPrefixes()) {
      this.#clear()
      reading.position = start
      if (reading.isAt(PAIRS_BEFORE_TIME, start)) {
        const { lastIndex } = PAIRS_BEFORE_TIME
        this.time = this.#finder.find(reading.text, lastIndex, reading.to) ?? Number.NaN
      } else this.#readOtherHeader()
    }
  }

  #readTime(): boolean {
    this.time = readHeaderTime(this.#reading)
    if (Number.isNaN(this.time)) this.time = readEpoch(this.#reading)
    return !Number.isNaN(this.time)
  }

  /** NetScaler's `01/31/2020:17:24:03 GMT ns1 0-PPE-0 : `, and the like. */
  #readOtherHeader(): void {
    const reading = this.#reading
    const { text, position: start } = reading
    const time = findOtherTime(this.#finder, text, start)
    const { end } = this.#finder
    // A number alone is likelier an id than an epoch.
    if (Number.isNaN(time) || !text.slice(start, end).includes(':')) return
    this.time = time
    if (!reading.isAt(HOST_AND_TAG, end)) return
    reading.position = end
    this.#readHostAndTag()
  }

  /** `22191: router: 022546: *May 26 18:52:01.958 CDT: %SYS-5-`, of which any part may be absent. */
  #readCiscoPrefixes(): boolean {
    const reading = this.#reading
    for (let count = 0; count <= MOST_PREFIXES; count++) {
      reading.skip(COLON)
      reading.skipSpaces()
      if (this.#skip(CISCO_DATA)) reading.skipSpaces()
      if (this.#skip(CISCO_NODE) || this.#skip(CISCO_UPTIME)) reading.skipSpaces()
      if (reading.isAt(CISCO_MNEMONIC)) return true
      // These mark a clock that was never set, or has lost its server.
      if (!reading.skip(STAR)) reading.skip(DOT)
      this.time = readHeaderTime(reading)
      if (!Number.isNaN(this.time)) {
        if (this.#readCiscoZone() || this.has(HOST)) this.#skipColon()
        else this.#readHostAndTag()
        return true
      }
      const start = reading.position
      let end = this.#wordEnd(start)
      if (reading.codeAt(end - 1) === COLON) end--
      else if (!this.#followsCiscoHost(end + 1, count > 0)) return false
      if (end <= start) return false
      reading.number(end - start)
      if (reading.position < end && !this.has(HOST)) this.#mark(HOST, start, end)
      reading.position = end + 1
    }
    return false
  }

  /** Tells a host that has no colon from the first word of a text. */
  #followsCiscoHost(at: number, hasPrefix: boolean): boolean {
    const reading = this.#reading
    if (reading.isAt(CISCO_MNEMONIC, at) || reading.isAt(CISCO_NODE, at)) return true
    return hasPrefix && reading.isAt(CISCO_COUNTER, at)
  }

  #readCiscoZone(): boolean {
    const reading = this.#reading
    if (!reading.isAt(CISCO_ZONE)) return false
    reading.skip(SPACE)
    if (reading.namedOffset()) this.time = reading.instant()
    reading.position = CISCO_ZONE.lastIndex
    return true
  }

  #skipColon(): void {
    const reading = this.#reading
    reading.skipSpaces()
    if (reading.peek() === COLON && reading.peek(1) !== COLON) reading.position++
    reading.skipSpaces()
  }

  #wordEnd(start: number): number {
    const { text } = this.#reading
    const limit = Math.min(text.length, start + LONGEST_NAME)
    let end = start
    while (end < limit && isHostPart(text.charCodeAt(end))) end++
    return end
  }

  /** As in Cribl, where there is no host, what would be the tag stays in the message. */
  #readHostAndTag(): void {
    const reading = this.#reading
    this.#skipColon()
    if (reading.peek() === LETTER_L && reading.isAt(REPEATED)) return
    const isForwarded = mayOpenForwarded(reading.peek()) && this.#skip(FORWARDED)
    const start = reading.position
    const end = this.#wordEnd(start)
    const next = reading.codeAt(end)
    if (end === start || (next !== SPACE && next !== TAB && end < reading.to)) return
    const hasColon = reading.codeAt(end - 1) === COLON
    if (hasColon && !isForwarded && reading.codeAt(end + 1) !== PERCENT) return
    if (end > start + 1 || reading.peek() !== DASH)
      this.#mark(HOST, start, hasColon ? end - 1 : end)
    reading.position = next === TAB ? end + 1 : end
    reading.skipSpaces()
    const tag = reading.position
    if (reading.peek() === COLON && reading.isAt(CISCO_MNEMONIC, tag)) this.#skipColon()
    else if (!this.#readTag(tag) && reading.isAt(LEVEL, tag)) this.#readTag(LEVEL.lastIndex)
  }

  /** `sshd[42]: `, `sshd[42] ` or `sshd: ` */
  #readTag(start: number): boolean {
    const reading = this.#reading
    const { text } = reading
    const limit = Math.min(text.length, start + LONGEST_NAME)
    let end = start
    for (; end < limit; end++) {
      const code = text.charCodeAt(end)
      if (!isTagPart(code) && !(this.#allowsOddTags && isOddTagPart(code))) break
    }
    if (end === start || text.charCodeAt(start) === AT_SIGN) return false
    let after = end
    if (reading.codeAt(end) === OPEN) {
      after = this.#wordEnd(end + 1) + 1
      if (reading.codeAt(after - 1) !== CLOSE) return false
    }
    const hasColon = reading.codeAt(after) === COLON
    const next = reading.codeAt(hasColon ? after + 1 : after)
    if (after === end) {
      if (!hasColon) return false
      // A clock, a URL, a level and the opening of CEF have a colon too.
      const isOther =
        next > SPACE &&
        (next === SLASH || isDigit(text.charCodeAt(start)) || reading.isAt(LEVEL, start))
      if (isOther || (end - start <= 4 && reading.isAt(CEF_OR_LEEF, start))) return false
    } else if (!hasColon && next > SPACE) return false
    this.#mark(APPNAME, start, end)
    if (after > end + 2) this.#mark(PROCID, end + 1, after - 1)
    reading.position = hasColon ? after + 1 : after
    reading.skip(SPACE)
    return true
  }
}

/** The position after `[id name="value"]`, or -1. Senders often fail to escape a `]` in quotes. */
function afterElement(text: string, start: number): number {
  let isQuoted = false
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === BACKSLASH) at++
    else if (code === QUOTE) isQuoted = !isQuoted
    else if (code === CLOSE && !isQuoted) return at + 1
  }
  return -1
}
