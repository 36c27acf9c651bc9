import { trimEnd } from './marks.ts'

const BACKSLASH = 0x5c

/** A backslash that escapes nothing, so whoever wrote the text did not escape backslashes. */
const UNESCAPED = /(?<!\\)(?:\\\\)*\\(?:[^\\"'nrtu]|u(?![\da-f]{4})|$)/i
/** `\\host` alone, or before a single backslash. */
const UNC_PATH = /^\\\\[^\\]+$|(?<![^\s"'=])\\\\[\w.?$-]+\\[^\\"]/

const unescapeWith = (escapes: RegExp, quotes: RegExp) => (written: string) =>
  written.replace(UNESCAPED.test(written) || UNC_PATH.test(written) ? quotes : escapes, '$1')

/** Undoes `\"` and `\\`, but leaves the backslashes of a Windows path that was logged as it is. */
export const unescapeDouble = unescapeWith(/\\(["\\])/g, /\\(")/g)
export const unescapeSingle = unescapeWith(/\\(['\\])/g, /\\(')/g)

const PATH_END = /(?<!\\)\\[^\\"'][^\\]*\\$|:\\$/
const NEXT_WORD = /[\s,;|\p{Cc}]*(?:$|[)\]}]|([\w.-]+ ?))/uy

/** Whether the text goes on with a pair, or has no more of them. */
export function isBeforePair(text: string, at: number, equals: string): boolean {
  NEXT_WORD.lastIndex = at
  const next = NEXT_WORD.exec(text)
  return !!next && (!next[1] || text.startsWith(equals.trim(), NEXT_WORD.lastIndex))
}

/**
 * Finds the quote that closes the one at `open`, or gives -1. Loggers often escape nothing, so a
 * backslash before it may end a path, and other quotes may stand inside. The search never passes
 * the next quoted value, which keeps a whole text's work linear.
 */
export function closingQuote(
  text: string,
  open: number,
  end: number,
  equals: string,
  endsValue: (text: string, at: number, end: number) => boolean,
): number {
  const quote = text.charCodeAt(open)
  let afterBackslash = -1
  let at = open + 1
  for (; at < end; at++) {
    const code = text.charCodeAt(at)
    if (code === quote) break
    if (code !== BACKSLASH) continue
    at++
    if (text.charCodeAt(at) === quote && endsValue(text, at + 1, end)) afterBackslash = at
  }
  if (at >= end) return afterBackslash
  const fits = endsValue(text, at + 1, end)
  if (afterBackslash >= 0) {
    const opensNext = text.endsWith(equals, at) && PATH_END.test(text.slice(open, afterBackslash))
    return fits && !opensNext ? at : afterBackslash
  }
  if (fits) return at
  // A value that was cut short has no closing quote: this one opens the next.
  if (text.endsWith(equals, at) && text.slice(open, at).includes(' ')) return -1
  for (let later = at + 2; later < end; later++) {
    if (text.charCodeAt(later) !== quote) continue
    if (
      text.endsWith(equals.trimEnd() || equals, trimEnd(text, at, later)) ||
      text.endsWith(equals, later)
    )
      break
    if (endsValue(text, later + 1, end) && isBeforePair(text, later + 1, equals)) return later
  }
  // Relays drop the separator that auditd writes in `msg='res=failed'UID="root"`.
  return text[open] === '"' || isBeforePair(text, at + 1, equals) ? at : -1
}
