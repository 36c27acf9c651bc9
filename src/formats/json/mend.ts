import { type ByteText, fromBytes, toBytes } from '../../core/bytes.ts'
import { withoutTrailingCommas } from './object.ts'

const STRING_OR_WORD = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)|-?\b(?:nan|inf|undefined)\b/gis
const ESCAPE_OR_CONTROL = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|[\\\0-\x1f]/g
/** A backslash that escapes nothing shows that none in the string does, as in `C:\Users\tom`. */
const UNESCAPED = /(?<!\\)(?:\\\\)*\\(?:[^"\\/bfnrtu]|u(?![\da-fA-F]{4}))/
const DRIVE = /\b[A-Z]:\\\w/
/** As nginx and Apache escape. A breaker's text has a character for each byte. */
const BYTE_ESCAPE = /\\\\|\\x([\da-fA-F]{2})/g

const escaped = (character: string) => JSON.stringify(character).slice(1, -1)

function mendString(written: string): string {
  const text = written.replace(BYTE_ESCAPE, (whole, hex) =>
    hex ? escaped(String.fromCharCode(Number.parseInt(hex, 16))) : whole,
  )
  if (UNESCAPED.test(text) || DRIVE.test(written))
    return written.replace(/\\"|[\\\0-\x1f]/g, keepingEscapes)
  // Escaped bytes need not be UTF-8.
  return fromBytes(toBytes(text as ByteText)).replace(ESCAPE_OR_CONTROL, keepingEscapes)
}

const keepingEscapes = (part: string) => (part.length > 1 ? part : escaped(part))

/** Valid JSON for what templates and `printf` write: unescaped strings, `nan` and trailing commas. */
export const mend = (json: ByteText) =>
  withoutTrailingCommas(json).replace(STRING_OR_WORD, (token) =>
    token[0] === '"' ? mendString(token) : `"${token}"`,
  ) as ByteText
