export interface PairSyntax {
  /** By default, white space or a comma. A line break always ends a pair. */
  pairDelimiter?: string
  keyValueDelimiter: string
  allowedKeyChars?: string[]
  allowedValueChars?: string[]
  cleanFields?: boolean
}

// What a character may mean. Most mean nothing, and are passed over by one table look-up.
export const ENDS_NAME = 1
export const ENDS_VALUE = 2
/** The first character of a pair delimiter that has several. */
export const MAY_SEPARATE = 4
export const EQUALS = 8
export const OPENS = 16
export const CLOSES = 32
/** Ends a prefix, such as syslog's `<134>` or `sudo: `. */
export const ENDS_PREFIX = 64
export const QUOTE = 128

/** With auditd's group separator, which stands before its enriched fields, FIX's SOH, NUL and the BOM. */
const LINE_BREAKS = '\r\n\x1d\x01\0\ufeff'

/** The meanings of each character. */
export function marksOf(syntax: PairSyntax): Uint8Array {
  const { keyValueDelimiter, pairDelimiter = '' } = syntax
  const marks = new Uint8Array(0x10000)
  const mark = (characters: string, added: number, lost = 0) => {
    for (const each of characters) {
      marks[each.charCodeAt(0)] = (marks[each.charCodeAt(0)] & ~lost) | added
    }
  }
  mark('([{', OPENS)
  mark(')]}', CLOSES)
  mark('<>:;|', ENDS_PREFIX)
  mark('"', QUOTE)
  const isLong = pairDelimiter.length > 1
  mark(LINE_BREAKS + (isLong ? '' : pairDelimiter || ' \t,'), ENDS_NAME | ENDS_VALUE, 0xff)
  if (isLong) mark(pairDelimiter[0], MAY_SEPARATE)
  mark(syntax.allowedKeyChars?.join('') ?? '', 0, ENDS_NAME | ENDS_PREFIX)
  mark(syntax.allowedValueChars?.join('') ?? '', 0, ENDS_VALUE)
  mark(keyValueDelimiter[0], EQUALS)
  return marks
}

const isBlank = (code: number) => code === 0x20 || code === 0x09 || code === 0x0d

export function trimStart(text: string, start: number, end: number): number {
  let at = start
  while (at < end && isBlank(text.charCodeAt(at))) at++
  return at
}

export function trimEnd(text: string, start: number, end: number): number {
  let at = end
  while (at > start && isBlank(text.charCodeAt(at - 1))) at--
  return at
}
