export const ESCAPE = 27
export const SPACE = 32
export const PLUS = 43
export const COMMA = 44
export const DASH = 45
export const DOT = 46
export const SLASH = 47
export const ZERO = 48
export const COLON = 58
export const UNDERSCORE = 95

export const isDigit = (code: number) => code >= ZERO && code <= 57
export const isCapital = (code: number) => code >= 65 && code <= 90
export const toLowerCase = (code: number) => code | 32
export const isLetter = (code: number) => isCapital(code & ~32)
export const isAlphanumeric = (code: number) => isDigit(code) || isLetter(code)
export const isDateSeparator = (code: number) => code === DASH || code === SLASH || code === DOT

/** Breakers scan UTF-8 undecoded, a character a byte, so a word beyond ASCII has two spellings. */
export const spelledBothWays = (word: string) => [
  word,
  String.fromCharCode(...new TextEncoder().encode(word)),
]

/** Java, .NET and browsers write these in times, most of all before PM. */
export const NARROW_SPACES = ['\u202f', '\u00a0', '\u2009'].flatMap(spelledBothWays)

/** Swedish, Norwegian and Finnish locales, among others, write offsets with U+2212. */
export const MINUS_SIGNS = spelledBothWays('\u2212')
/** The last two are what those signs start with. */
export const mayBeSign = (code: number) =>
  code === PLUS || code === DASH || code === 0x2212 || code === 0xe2

/** A test for the given ASCII characters. */
export function oneOf(characters: string): (code: number) => boolean {
  const members = new Uint8Array(128)
  for (const character of characters) members[character.charCodeAt(0)] = 1
  return (code) => code < 128 && members[code] === 1
}

export const joinsFileName = oneOf('._/')

/** Looks up a word of a text, in any letter case, without cutting it out. */
export class WordTable<Value> {
  readonly #slots = new Array<{ key: number; value: Value }[] | undefined>(SLOTS).fill(undefined)

  constructor(entries: Iterable<readonly [string, Value]>) {
    for (const [word, value] of entries) {
      const slot = slotOf(word, 0, word.length)
      this.#slots[slot] = [
        { key: keyOf(word, 0, word.length), value },
        ...(this.#slots[slot] ?? []),
      ]
    }
  }

  get(text: string, start: number, end: number): Value | undefined {
    const entries = end - start > LONGEST_WORD ? undefined : this.#slots[slotOf(text, start, end)]
    if (!entries) return undefined
    const key = keyOf(text, start, end)
    for (const entry of entries) if (entry.key === key) return entry.value
    return undefined
  }
}

// At five bits a letter, ten letters fit a double exactly.
const LONGEST_WORD = 10
const SLOTS = 1024

/** Most words that are looked up are absent, which their first and last letters tell. */
const slotOf = (text: string, start: number, end: number) =>
  ((text.charCodeAt(start) & 31) << 5) | (text.charCodeAt(end - 1) & 31)

function keyOf(text: string, start: number, end: number): number {
  let key = 0
  for (let index = start; index < end; index++) key = key * 32 + (text.charCodeAt(index) & 31)
  return key
}
