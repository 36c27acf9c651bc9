// The pieces from which the standard patterns are put together.

/** Grok patterns, by name. */
export type Patterns = Record<string, string>

export const either = (...choices: string[]): string => `(?:${choices.join('|')})`
export const maybe = (...parts: string[]): string => `(?:${parts.join('')})?`
export const spaced = (...parts: string[]): string => parts.join(' ')
export const bracketed = (part: string): string => `\\[${part}\\]`

/** Quicker than `\b`, for a part that begins and ends as a word does. */
export const WORD_START = '(?<![[:word:]])'
export const wholeWord = (part: string): string => `${WORD_START}${part}(?![[:word:]])`

/** Items with a separator between them. `more` is the quantifier for those after the first. */
export const listOf = (item: string, separator: string, more = '*'): string =>
  `${item}(?:${separator}${item})${more}`

/** A part that no digit touches. */
export const betweenNonDigits = (part: string): string => `(?<!\\d)${part}(?!\\d)`

/** Another pattern. With a field, as `bytes` or `bytes:int`, its text is captured. */
export const use = (name: string, field?: string): string => `%{${name}${field ? `:${field}` : ''}}`

export const anyOf = (...names: string[]): string => either(...names.map((name) => use(name)))

/** Logs write a dash where they have no value. */
export const orDash = (column: string): string => either('-', column)

/** A capture for each of the fields, which all have the same pattern. */
export const columns = (name: string, ...fields: string[]): string[] =>
  fields.map((field) => use(name, field))

/** Text between two marks, in which a backslash escapes any character. */
export const enclosed = (open: string, close = open): string =>
  `${open}${listOf(`[^\\\\${close}]*`, '\\\\.')}${close}`

/** The numbers from `least` to `most`, with as many digits as `most` has. */
export function padded(least: 0 | 1, most: number): string {
  const digits = String(most)
  const branches = [...digits].flatMap((digit, place) => {
    const following = digits.length - place - 1
    const highest = Number(digit) - (following > 0 ? 1 : 0)
    return highest < 0 ? [] : `${digits.slice(0, place)}[0-${highest}]${'\\d'.repeat(following)}`
  })
  return (least === 1 ? `(?!0{${digits.length}})` : '') + either(...branches)
}

/** The same numbers, with or without leading zeros. */
export function ranging(least: 0 | 1, most: number): string {
  return either(padded(least, most), `${'\\d?'.repeat(String(most).length - 2)}[${least}-9]`)
}

/** A word whose first letter may be of either case. */
export const eitherInitial = (word: string): string =>
  `[${word[0].toLowerCase()}${word[0].toUpperCase()}]${word.slice(1)}`

/** The pattern of a field in `template`, by the end of its name. Any other is `DATA`. */
const PATTERN_BY_ENDING: [RegExp, string][] = [
  [/[-_]ip$/, 'IPORHOST'],
  [/(?:port|count|bytes|icmp_type|icmp_code)$/, 'INT'],
  [/protocol$/, 'WORD'],
]

/**
 * A message as a manual prints it: plain text, with `<field>` or `<field:PATTERN>` for its values.
 * What is put in with `${}` is a pattern already.
 */
export function template(texts: TemplateStringsArray, ...patterns: string[]): string {
  const raw = texts.map((text) =>
    text.replace(/<([\w-]+)(?::(\w+))?>|[$()*+.?[\]^{|}]/g, (mark, field, name) => {
      if (!field) return `\\${mark}`
      return use(name ?? PATTERN_BY_ENDING.find(([end]) => end.test(field))?.[1] ?? 'DATA', field)
    }),
  )
  return String.raw({ raw }, ...patterns)
}
