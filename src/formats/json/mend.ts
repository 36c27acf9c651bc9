import { type ByteText, fromBytes, toBytes } from '../../core/bytes.ts'
import { escapedJson } from '../../core/values.ts'
import { STRING } from './object.ts'

const TRAILING_COMMA = new RegExp(`(${STRING})|,(?=\\s*(?:[}\\]]|$))`, 'gs')
const STRING_OR_WORD = new RegExp(String.raw`${STRING}|-?\b(?:nan|inf|undefined)\b`, 'gis')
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

/** Valid JSON for what templates and `printf` write: unescaped strings, `nan` and trailing commas. */
export function mend(json: ByteText): ByteText {
  const mended = json
    .replace(TRAILING_COMMA, '$1')
    .replace(STRING_OR_WORD, (token) => (token[0] === '"' ? mendString(token) : `"${token}"`))
  // Escaped bytes need not be UTF-8.
  return fromBytes(toBytes(mended as ByteText))
}
