import { Buffer } from 'node:buffer'
import { standardCharset } from '../../formats/charset.ts'

// The encoded words of mail headers: RFC 2047.

const WORD = /=\?([\w.:-]+)(?:\*[\w-]+)?\?([BQ])\?([^?\s]*)\?=/gi
/** Neighbours in one charset. Mailers cut characters in two between them. */
const RUN =
  /=\?([\w.:*-]+)\?[BQ]\?[^?\s]*\?=(?:\s*=\?\1\?[BQ]\?[^?\s]*\?=)*(?:\s+(?==\?[\w.:*-]+\?[BQ]\?[^?\s]*\?=))?/gi
const LONGEST_WORD = 75
const FRAME = '=?UTF-8?Q??='.length

function bytesOfWord([, , encoding, text]: RegExpExecArray): Buffer {
  if (encoding.toUpperCase() === 'B') return Buffer.from(text, 'base64')
  const latin1 = text
    .replaceAll('_', ' ')
    .replace(/=([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
  return Buffer.from(latin1, 'latin1')
}

export function decodeWords(text: string): string {
  return text.replace(RUN, (run, charset: string) =>
    new TextDecoder(standardCharset(charset.split('*')[0])).decode(
      Buffer.concat([...run.matchAll(WORD)].map(bytesOfWord)),
    ),
  )
}

const asBase64 = (text: string) => Buffer.from(text).toString('base64')

const asQuoted = (text: string) =>
  text
    .replace(/[^A-Za-z\d!*+/ -]+/g, (special) =>
      Buffer.from(special).toString('hex').toUpperCase().replace(/../g, '=$&'),
    )
    .replaceAll(' ', '_')

/** With a `maxLineLength`, the text is folded into words of at most that length. */
export function encodeWords(text: string, encoding = 'Q', maxLineLength = 0): string {
  const letter = encoding.toUpperCase() === 'B' ? 'B' : 'Q'
  const encode = letter === 'B' ? asBase64 : asQuoted
  const room = Math.min(maxLineLength, LONGEST_WORD) - FRAME
  const pieces = ['']
  for (const character of maxLineLength > 0 ? text : [text]) {
    const last = pieces.length - 1
    if (pieces[last] && encode(pieces[last] + character).length > room) pieces.push(character)
    else pieces[last] += character
  }
  return text && pieces.map((piece) => `=?UTF-8?${letter}?${encode(piece)}?=`).join('\r\n ')
}
