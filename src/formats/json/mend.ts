import { type ByteText, decodeText, encodeText, fromBytes, toBytes } from '../../core/bytes.ts'
import { escapedJson } from '../../core/values.ts'
import type { Slots } from '../slots/slots.ts'
import { parseObject, STRING } from './object.ts'

/** Other text is not worth mending, as `[INFO] started` shows. */
const JSON_START = /^\s*(?:\{\s*"|\[\s*(?:[{["]|-?[\d.]+\s*,|NaN|-?Infinity))/
const TRAILING_COMMA = new RegExp(`(${STRING})|,(?=\\s*(?:[}\\]]|$))`, 'gs')
const STRING_OR_WORD = new RegExp(
  String.raw`${STRING}|-?\b(?:nan|inf(?:inity)?|undefined)\b`,
  'gis',
)
const ESCAPE_OR_CONTROL = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|[\\\0-\x1f]/g
/** A backslash that escapes nothing shows that none in the string does, as in `C:\Users\tom`. */
const UNESCAPED = /(?<!\\)(?:\\\\)*\\(?:[^"\\/bfnrtu]|u(?![\da-fA-F]{4}))/
const DRIVE = /\b[A-Z]:\\\w/
/** As nginx and Apache escape. A breaker's text has a character for each byte. */
const BYTE_ESCAPE = /\\\\|\\x([\da-fA-F]{2})/g

function mendString(written: string): string {
  const text = written.replace(BYTE_ESCAPE, (whole, hex) =>
    hex ? escapedJson(String.fromCharCode(Number.parseInt(hex, 16))) : whole,
  )
  if (UNESCAPED.test(text) || DRIVE.test(written))
    return written.replace(/\\"|[\\\0-\x1f]/g, keepingEscapes)
  return text.replace(ESCAPE_OR_CONTROL, keepingEscapes)
}

const keepingEscapes = (part: string) => (part.length > 1 ? part : escapedJson(part))

const TOKEN = new RegExp(String.raw`${STRING}|[\w.+-]+|\S`, 'gs')
const WHOLE_TOKEN =
  /^(?:"[^"\\]*(?:\\.[^"\\]*)*"|true|false|null|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|[^\w"-])$/s
const CUT_ESCAPE = /(?<!\\)((?:\\\\)*)\\(?:u[\da-fA-F]{0,3})?$/

/** Ends a text that was cut short. A cut word or number becomes a string, and a lone key gets null. */
export function completed(json: string): string {
  if (!JSON_START.test(json)) return json
  const closers: string[] = []
  let [before, last] = ['', '']
  for (const [token] of json.matchAll(TOKEN)) {
    if (token === '{' || token === '[') closers.push(token === '{' ? '}' : ']')
    else if (token === closers.at(-1)) closers.pop()
    ;[before, last] = [last, token]
  }
  // `"C:\Temp\"}` was not cut: its last backslash only seems to escape the quote.
  if (closers.length === 0 || (DRIVE.test(last) && last.endsWith('}'))) return json
  let end = last
  if (!WHOLE_TOKEN.test(last))
    end = last[0] === '"' ? `${last.replace(CUT_ESCAPE, '$1')}"` : `"${last}"`
  if (last[0] === '"' && before !== ':' && closers.at(-1) === '}') end += ':'
  if (end.endsWith(':')) end += 'null'
  return json.slice(0, json.lastIndexOf(last)) + end + closers.reverse().join('')
}

/** Valid JSON for what templates and `printf` write: unescaped strings, `NaN` and trailing commas. */
export function mend(json: string): ByteText {
  const mended = json
    .replace(TRAILING_COMMA, '$1')
    .replace(STRING_OR_WORD, (token) => (token[0] === '"' ? mendString(token) : `"${token}"`))
  // Escaped bytes need not be UTF-8.
  return fromBytes(toBytes(mended as ByteText))
}

/** As `parseObject`, for an object that may be flawed or cut short. */
export function parseLoosely(text: ByteText, options?: { limited: boolean }): Slots | undefined {
  const object = parseObject(text, options)
  return object || !JSON_START.test(text) ? object : parseObject(mend(completed(text)), options)
}

/** A decoded text that is no valid JSON, with its flaws mended. */
export const mendText = (text: string): string =>
  JSON_START.test(text) ? decodeText(mend(encodeText(text))) : text
