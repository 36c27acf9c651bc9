import { endOfMatch } from '../../core/sticky.ts'
import type { Decode, FieldSpans } from '../spans.ts'
import { isDigit } from '../time/characters.ts'

const DEVICE = ['device_vendor', 'device_product', 'device_version'] as const
export const CEF_HEADER = [
  'cef_version',
  ...DEVICE,
  'device_event_class_id',
  'name',
  'severity',
] as const
const LEEF_HEADER = ['leef_version', ...DEVICE, 'event_id']

const CEF_START = /\bCEF: ?(?=\d+(?:\.\d+)?\|)/g
const LEEF_START = /\bLEEF: ?(?=\d+(?:\.\d+)?\|)/g
/** Only a syslog header may stand before it. In a pair's value or in JSON, it is just quoted. */
const OWN_START = /^(?:[^="{[]|\[[^\]]{0,500}\]){0,300}?\b(CEF|LEEF): ?\d+(?:\.\d+)?\|/
const REST_OF_NAME = /(?:\|[^|=]*){0,8}?(?=\|(?:\d\d?|unknown|low|medium|(?:very-)?high)\|)/iy
const DEVICE_ZONE = /[ |]dtz=(\S+)/
/** LEEF 2 may name its delimiter, as a character or in hexadecimal. */
const DECLARED_DELIMITER = /(?:0?x([\da-f]{1,4})|(\\t|#011|[^=\w])?)\|/iy
/** What devices and relays put in place of the tab. */
const OTHER_DELIMITER = /(#011|\\t|\||\^)[\w.-]+=/g

const TAB = 0x09
const SPACE = 0x20
const EQUALS = 0x3d
const BACKSLASH = 0x5c
const BAR = 0x7c
const IN_NAME = Uint8Array.from({ length: 0x80 }, (_, code) =>
  Number(/[\w.:[\]-]/.test(String.fromCharCode(code))),
)
/** Between tabs, which values seldom hold, names such as `cs(User-Agent)` are safe too. */
const IN_NAME_AFTER_TAB = '()/@#$%+'

/** Many devices escape no backslash, which one that escapes nothing gives away, as in `CORP\kim`. */
const UNESCAPED = /(?<!\\)(?:\\\\)*\\(?:[^\\=|nrt"'/^]|$)/
/** `C:\new` and `\\nas\reports` hold no line breaks. */
const PATH = /(?<![\w\\])[A-Za-z]:\\[nrt][a-z]|^\\\\[\w.-]{2,}\\[nrt][a-z]{2}/
const LINE_BREAKS: Record<string, string> = { n: '\n', r: '\r' }

const unescapeWith = (escapes: RegExp) => (written: string) =>
  UNESCAPED.test(written) || PATH.test(written)
    ? written.replace(/\\([=|])/g, '$1')
    : written.replace(escapes, (_, mark) => LINE_BREAKS[mark] ?? mark)
const unescapeHeader = unescapeWith(/\\([\\|])/g)
const CEF = { decode: unescapeWith(/\\([\\=|nr])/g), timeNames: ['rt', 'start', 'end'] }
/** LEEF defines no escapes. These are the ones that devices write and that can mean nothing else. */
const LEEF = { decode: unescapeWith(/\\([\\=|^])/g), timeNames: ['devTime', 'devTimeFormat'] }

/** Which of the two formats a text is in, if any. */
export function cefKindOf(text: string): 'cef' | 'leef' | undefined {
  const kind = text.includes('EF:') ? OWN_START.exec(text)?.[1] : undefined
  return kind === undefined ? undefined : kind === 'CEF' ? 'cef' : 'leef'
}

/** When an event says that it happened, as it is written. */
export interface Stamp {
  time?: string
  /** A pattern of Java's SimpleDateFormat. */
  format?: string
}

/** Reads ArcSight's Common Event Format, after any prefix. Undefined if the text has none. */
export function readCef(text: string, spans: FieldSpans): Stamp | undefined {
  const version = endOfMatch(CEF_START, text, 0)
  if (version < 0) return undefined
  const start = readHeader(text, spans, version, CEF_HEADER)
  const times = readAttributes(text, spans, start, ' ', CEF)
  const time = times.find((each) => each && each !== '0')
  // The first zone counts, so one in the time itself wins.
  const zone = time?.includes(':') && DEVICE_ZONE.exec(text)?.[1]
  return { time: zone ? `${time} ${zone}` : time }
}

/** Reads QRadar's Log Event Extended Format, 1 or 2, as `readCef` does. */
export function readLeef(text: string, spans: FieldSpans): Stamp | undefined {
  const version = endOfMatch(LEEF_START, text, 0)
  if (version < 0) return undefined
  let start = readHeader(text, spans, version, LEEF_HEADER)
  DECLARED_DELIMITER.lastIndex = start
  const [cell = '', hex, mark] = DECLARED_DELIMITER.exec(text) ?? []
  start += cell.length
  let delimiter = hex ? String.fromCharCode(Number.parseInt(hex, 16)) : mark
  if (!delimiter || !text.includes(delimiter, start)) {
    OTHER_DELIMITER.lastIndex = start
    if (text.includes('\t', start)) delimiter = '\t'
    else if (!delimiter || ['\t', '\\t'].includes(delimiter)) {
      delimiter = OTHER_DELIMITER.exec(text)?.[1] ?? ' '
    }
  }
  const [time, format] = readAttributes(text, spans, start, delimiter, LEEF)
  return { time, format }
}

/** Gives where the attributes start, which is early in a header that lacks cells. */
function readHeader(text: string, spans: FieldSpans, first: number, names: readonly string[]) {
  let start = first
  for (const name of names) {
    let decode: Decode | undefined
    let end = start
    for (; end < text.length && text.charCodeAt(end) !== BAR; end++) {
      if (text.charCodeAt(end) !== BACKSLASH) continue
      decode = unescapeHeader
      end++
    }
    if (name === 'name' && !isDigit(text.charCodeAt(end + 1))) end = endOfName(text, end)
    else if (name === 'severity' && end - start > 2 && /^[\w.]+=/.test(text.slice(start, end)))
      return start
    if (end >= text.length) {
      if (text.includes('=', start) || start >= text.length) return start
      end = trimEnd(text, start, text.length)
    }
    spans.named(name, start, end, decode)
    start = end + 1
  }
  return start
}

/** A name whose bars are not escaped goes on to the one before the severity. */
const endOfName = (text: string, end: number): number =>
  Math.max(end, endOfMatch(REST_OF_NAME, text, end))

/**
 * A value runs up to the delimiter before the next `name=`, so it may hold delimiters and `=`.
 * Gives the values of `timeNames`.
 */
function readAttributes(
  text: string,
  spans: FieldSpans,
  first: number,
  delimiter: string,
  { decode, timeNames }: typeof CEF,
): (string | undefined)[] {
  const times: (string | undefined)[] = []
  const last = delimiter.charCodeAt(delimiter.length - 1)
  let nameStart = -1
  let nameEnd = first - 1
  let backslash = -1
  const report = (end: number) => {
    if (backslash < nameEnd) backslash = (text.indexOf('\\', nameEnd) + 1 || text.length + 1) - 1
    spans.pair(nameStart, nameEnd, nameEnd + 1, end, backslash < end ? decode : undefined)
    for (let index = 0; index < timeNames.length; index++) {
      const name = timeNames[index]
      if (name.length !== nameEnd - nameStart || !text.startsWith(name, nameStart)) continue
      times[index] = text.slice(nameEnd + 1, end)
    }
  }
  for (let equals = text.indexOf('=', first); equals >= 0; equals = text.indexOf('=', equals + 1)) {
    let word = equals
    while (word > first && !endsName(text, word, delimiter, last)) word--
    const end = word - delimiter.length
    const isFirst = nameStart < 0
    if (!isFirst && (end <= nameEnd || !text.startsWith(delimiter, end))) continue
    while (text.charCodeAt(word) === SPACE) word++
    // `==` ends base64, or compares.
    if (word === equals || (last === SPACE && !isFirst && text.charCodeAt(equals + 1) === EQUALS)) {
      continue
    }
    if (!isFirst) report(end)
    nameStart = word
    nameEnd = equals
  }
  if (nameStart < 0) return times
  const end = trimEnd(text, nameEnd + 1, text.length)
  const hasDelimiter = end - delimiter.length > nameEnd && text.endsWith(delimiter, end)
  report(hasDelimiter ? end - delimiter.length : end)
  return times
}

/** Whether a name can't reach further back than `at`. Spaces are in it unless they delimit. */
function endsName(text: string, at: number, delimiter: string, last: number): boolean {
  const code = text.charCodeAt(at - 1)
  if (code === last && (delimiter.length === 1 || text.endsWith(delimiter, at))) return true
  if (code >= 0x80 || code === SPACE || IN_NAME[code]) return false
  return last !== TAB || !IN_NAME_AFTER_TAB.includes(text[at - 1])
}

function trimEnd(text: string, start: number, end: number): number {
  let at = end
  while (at > start && text.charCodeAt(at - 1) <= SPACE) at--
  return at
}
