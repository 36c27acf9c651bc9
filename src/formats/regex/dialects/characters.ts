import type { Scanner } from '../../../core/scanner.ts'
import { escapedJson } from '../../../core/values.ts'

/** One character, or the inside of a JavaScript class for several. */
export type ClassItem = { code: number } | { ranges: string }

/** First and last character of each range, in ascending order. PCRE's classes are ASCII. */
const POSIX_CLASSES = new Map(
  Object.entries({
    alnum: '09AZaz',
    alpha: 'AZaz',
    ascii: '\0\x7f',
    blank: '\t\t  ',
    cntrl: '\0\x1f\x7f\x7f',
    digit: '09',
    graph: '!~',
    lower: 'az',
    print: ' ~',
    punct: '!/:@[`{~',
    space: '\t\r  ',
    upper: 'AZ',
    word: '09AZ__az',
    xdigit: '09AFaf',
  }),
)
const SPACE_CLASSES: Record<string, string> = {
  s: '\t\r  ',
  h: '\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000',
  v: '\n\r\x85\x85\u2028\u2029',
}
const CONTROL_ESCAPES: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, f: 12, r: 13, e: 27 }
const LAST_CODE = 0x10ffff

export const codeOf = (character: string): number => character.codePointAt(0) ?? 0

export function printCharacter(code: number, inClass = false): string {
  const character = String.fromCodePoint(code)
  if ((inClass ? /[\\\]^[\-/]/ : /[\\^$.*+?()[\]{}|/]/).test(character)) return `\\${character}`
  if (/[\t\n\r]/.test(character)) return escapedJson(character)
  return code >= 0x20 && code < 0x7f ? character : `\\u{${code.toString(16)}}`
}

function printRanges(bounds: string, negated: boolean): string {
  const codes = [...bounds].map(codeOf)
  const edges = negated
    ? [0, ...codes.map((code, index) => (index % 2 ? code + 1 : code - 1)), LAST_CODE]
    : codes
  let ranges = ''
  for (let index = 0; index < edges.length; index += 2) {
    const [first, last] = [edges[index], edges[index + 1]]
    if (first <= last) ranges += printCharacter(first, true)
    if (first < last) ranges += `-${printCharacter(last, true)}`
  }
  return ranges
}

/** Reads escapes and classes, and gives them in JavaScript's syntax. */
export class PcreCharacters {
  protected readonly scanner: Scanner

  constructor(scanner: Scanner) {
    this.scanner = scanner
  }

  /** Reads what follows a backslash, where that stands for one character. */
  readEscape(): ClassItem {
    const { scanner } = this
    const hex = scanner.take(/x\{([\da-f]+)\}|x([\da-f]{0,2})/iy)
    if (hex?.[0][0] === 'X') scanner.fail('\\X has no JavaScript equivalent')
    if (hex) return { code: Number.parseInt(hex[1] ?? `0${hex[2]}`, 16) }
    const octal = scanner.take(/o\{([0-7]+)\}|([0-7]{1,3})/y)
    if (octal) return { code: Number.parseInt(octal[1] ?? octal[2], 8) }
    const control = scanner.take(/c([ -~])/y)
    if (control) return { code: codeOf(control[1].toUpperCase()) ^ 64 }

    const [letter] = scanner.take(/./suy) ?? scanner.fail('The pattern ends in a backslash')
    if (/[dDwW]/.test(letter)) return { ranges: `\\${letter}` }
    if (/[pP]/.test(letter)) {
      const match = scanner.take(/\{(\^?)([\w& -]+)\}|([A-Z])/y) ?? scanner.fail('Malformed \\p')
      return { ranges: this.property(match[2] ?? match[3], (letter === 'P') !== Boolean(match[1])) }
    }
    if (/[shvSHV]/.test(letter)) {
      return { ranges: printRanges(SPACE_CLASSES[letter.toLowerCase()], letter < 'a') }
    }
    if (letter in CONTROL_ESCAPES) return { code: CONTROL_ESCAPES[letter] }
    if (/[a-zA-Z]/.test(letter)) scanner.fail(`\\${letter} has no JavaScript equivalent`)
    return { code: codeOf(letter) }
  }

  /** Reads a class after its `[`. */
  readClass(ignoreCase: boolean): string {
    const opening = this.scanner.take(/\^/y) ? '[^' : '['
    const members = this.readMembers(ignoreCase, /\]/y)
    if (ignoreCase && /\\p\{L[ult]\}/i.test(members)) {
      this.scanner.fail('A letter-case property in a class cannot be translated under (?i)')
    }
    return `${opening}${members}]`
  }

  protected readMembers(ignoreCase: boolean, end: RegExp): string {
    const print = (item: ClassItem) => ('code' in item ? this.member(item.code) : item.ranges)
    let members = ''
    // A `]` in first place is a member, so the first item is read before looking for the end.
    do {
      const item = this.readMember(ignoreCase)
      members += print(item)
      if ('code' in item && this.scanner.take(/-(?!\])/y)) {
        const last = this.readMember(ignoreCase)
        members += ('code' in last ? '-' : '\\-') + print(last)
      }
    } while (!this.scanner.take(end))
    return members
  }

  protected readMember(ignoreCase: boolean): ClassItem {
    const { scanner } = this
    const posix = scanner.take(/\[:(\^?)(\w+):\]/y)
    if (posix) return { ranges: this.posixClass(posix[2], Boolean(posix[1]), ignoreCase) }
    if (scanner.take(/\\/y)) return this.readEscape()
    return { code: codeOf((scanner.take(/./suy) ?? scanner.fail('A [ is not closed'))[0]) }
  }

  protected member(code: number): string {
    return printCharacter(code, true)
  }

  protected posixClass(name: string, isNegated: boolean, ignoreCase: boolean): string {
    const bounds = POSIX_CLASSES.get(ignoreCase ? name.replace(/^(lower|upper)$/, 'alpha') : name)
    if (!bounds) return this.scanner.fail(`Unknown class [:${name}:]`)
    if (isNegated && ignoreCase) this.scanner.fail(`[:^${name}:] cannot be translated under (?i)`)
    return printRanges(bounds, isNegated)
  }

  protected property(name: string, isNegated: boolean): string {
    const property =
      name.length <= 2 || name === 'Any' ? name.replace('L&', 'LC') : `Script=${name}`
    return `\\${isNegated ? 'P' : 'p'}{${property}}`
  }
}
