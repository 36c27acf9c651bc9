/** For each pattern letter, the directives for one, two, three... of it. The last serves beyond. */
const DIRECTIVES: Record<string, string[] | undefined> = {
  y: ['%Y', '%y', '%Y'],
  u: ['%Y', '%y', '%Y'],
  Y: ['%G', '%g', '%G'],
  M: ['%-m', '%m', '%b', '%B'],
  L: ['%-m', '%m', '%b', '%B'],
  d: ['%-d', '%d'],
  D: ['%-j', '%-j', '%j'],
  E: ['%a', '%a', '%a', '%A'],
  w: ['%-V', '%V'],
  a: ['%p'],
  H: ['%-H', '%H'],
  k: ['%-H', '%H'],
  h: ['%-I', '%I'],
  K: ['%-I', '%I'],
  m: ['%-M', '%M'],
  s: ['%-S', '%S'],
  S: ['%1N', '%2N', '%3N', '%4N', '%5N', '%6N', '%7N', '%8N', '%9N'],
  n: ['%9N'],
  X: ['%:::z', '%z', '%:z'],
  x: ['%:::z', '%z', '%:z'],
  Z: ['%z', '%z', '%z', '%:z'],
  O: ['%Z'],
  z: ['%Z'],
  V: ['%Z'],
  // Padding: the parser passes spaces before any number.
  p: [''],
}
const MOST_OPTIONAL_SECTIONS = 6

/**
 * Translates a Java DateTimeFormatter pattern to strptime formats, to be tried in order: one for
 * each choice of its `[optional]` sections, fullest first.
 */
export function javaPatternToFormats(pattern: string): string[] {
  const refuse = (cause: string) => new Error(`${cause} in the Java time pattern "${pattern}"`)
  if (pattern.split('[').length > MOST_OPTIONAL_SECTIONS + 1) {
    throw refuse(`More than ${MOST_OPTIONAL_SECTIONS} optional sections`)
  }
  const hasMonth = pattern.replace(/'.*?'/g, '').includes('M')
  const tokens = pattern.matchAll(/'((?:[^']|'')*)'|([A-Za-z])\2*|./gs)

  function translateSection(isOptional: boolean): string[] {
    let formats = ['']
    for (let next = tokens.next(); !next.done; next = tokens.next()) {
      const [written, quoted, letter] = next.value
      if (written === ']' && isOptional) break
      if (written === ']' || written === "'") throw refuse(`Unmatched ${written}`)
      const endings =
        written === '[' ? [...translateSection(true), ''] : [translate(written, quoted, letter)]
      formats = formats.flatMap((format) => endings.map((ending) => format + ending))
    }
    return formats
  }

  function translate(written: string, quoted?: string, letter?: string): string {
    if (letter === undefined) {
      const text = quoted === '' ? "'" : (quoted?.replaceAll("''", "'") ?? written)
      return text.replaceAll('%', '%%')
    }
    // Beside a month, `DD` is the day as JavaScript's libraries write it.
    const directives = DIRECTIVES[letter === 'D' && hasMonth ? 'd' : letter]
    if (!directives) throw refuse(`Unsupported letter "${letter}"`)
    return directives[Math.min(written.length, directives.length) - 1]
  }

  return translateSection(false)
}
