import { shown, type Term, WILDCARD } from './terms.ts'

const HEX_LETTERS = /^(?:[a-f]+|[A-F]+)$/

/** The positions of a longest common subsequence, which ends with the last term of each. */
function alignment(one: readonly Term[], other: readonly Term[]): [number, number][] {
  const width = other.length
  const lengths = new Uint8Array(one.length * width)
  for (let row = one.length - 2; row >= 0; row--) {
    for (let column = width - 2; column >= 0; column--) {
      const at = row * width + column
      lengths[at] =
        one[row].hash === other[column].hash
          ? lengths[at + width + 1] + 1
          : Math.max(lengths[at + width], lengths[at + 1])
    }
  }
  const pairs: [number, number][] = []
  for (let row = 0, column = 0; row < one.length - 1 && column < width - 1; ) {
    const at = row * width + column
    if (one[row].hash === other[column].hash) pairs.push([row++, column++])
    else if (lengths[at + width] >= lengths[at + 1]) row++
    else column++
  }
  pairs.push([one.length - 1, width - 1])
  return pairs
}

/** What stands between two shared terms in one line: the last of the terms is the second of those. */
class Stretch {
  readonly terms: readonly Term[]
  doubt = 0
  keyDoubt = 0
  spaces = 0
  hasValue = false

  constructor(terms: readonly Term[]) {
    this.terms = terms
    for (const [at, term] of terms.entries()) {
      this.spaces += term.spaces
      this.hasValue ||= term.lead.includes(WILDCARD)
      if (at === terms.length - 1) break
      if (term.isKey) this.keyDoubt += term.doubt
      else this.doubt += term.doubt
    }
  }

  get isEmpty(): boolean {
    return this.terms.length === 1 && !this.hasValue
  }

  /** Whether it only has more items of a list, whose words are among these. */
  repeats(words: Set<number>): boolean {
    return this.hasValue && this.terms.every(({ hash }) => words.has(hash))
  }

  /** Whether its words may all be hexadecimal numbers that happen to have no digit. */
  get isNumeric(): boolean {
    return !this.isEmpty && this.terms.slice(0, -1).every(({ text }) => HEX_LETTERS.test(text))
  }

  /** The prefix of a lone name such as `CS_NEW`, which the other names of its set share. */
  get family(): string | undefined {
    return this.terms.length === 2 ? /^[A-Za-z]+[-_]/.exec(this.terms[0].text)?.[0] : undefined
  }

  get written(): string {
    const { terms } = this
    return terms.map(({ lead }, at) => (at < terms.length - 1 ? lead + WILDCARD : lead)).join('')
  }
}

function doubtBetween(one: Stretch, other: Stretch): number {
  const isName = one.terms.length === 1 && one.terms[0].isAfterName && other.terms.length === 2
  if (isName && one.spaces === other.spaces) return Math.min(other.doubt / 2, 1)
  const doubt = Math.max(one.doubt, other.doubt)
  if (doubt === 0) return one.isEmpty === other.isEmpty ? 0 : 1
  // A word in the place of a value is likely one. A word that is added mostly says something new.
  if (one.spaces !== other.spaces) return (one.isEmpty || other.isEmpty ? 5 : 3) * doubt
  if (one.isEmpty || other.isEmpty) return 1.5 * doubt
  if ((one.hasValue || other.hasValue) && one.isNumeric && other.isNumeric) return 0.5
  if (one.doubt > 0 && other.doubt > 0)
    return one.family && one.family === other.family ? doubt / 3 : doubt
  if (one.terms.length + other.terms.length > 3) return doubt / 2
  // Any one word may stand for a value, as `unknown` does for a host, if enough else agrees.
  // One that has a value beside it, as in `exit(0)`, is more likely added.
  return Math.min(doubt / 2, one.hasValue && other.hasValue ? 5 : 3)
}

/**
 * The template that covers both, with a doubt from 0 to 1, if the words in which they differ look
 * like values, and those that they share are enough to say so.
 */
export function generalise(template: readonly Term[], line: readonly Term[]) {
  const terms: Term[] = []
  let [doubt, keyDoubt, keys, from, fromInLine] = [0, 0, 0, 0, 0]
  const pairs = alignment(template, line)
  const words = new Set(pairs.map(([at]) => template[at].hash))
  for (const [at, inLine] of pairs) {
    const own = new Stretch(template.slice(from, at + 1))
    const other = new Stretch(line.slice(fromInLine, inLine + 1))
    if (!own.repeats(words) || !other.repeats(words)) {
      doubt += doubtBetween(own, other)
      keyDoubt += Math.max(own.keyDoubt, other.keyDoubt)
    }
    if (doubt === Infinity) return undefined
    if (template[at].isKey) keys++
    const { written, spaces } = own.isEmpty && !other.isEmpty ? other : own
    const isAfterName = template[at].isAfterName || own.doubt + other.doubt > 0
    terms.push({ ...template[at], lead: shown(written), spaces, isAfterName })
    from = at + 1
    fromInLine = inLine + 1
  }
  const shared = terms.length - 1
  // All lines of a source may have the same keys, so those say little about its words.
  const share = Math.max(doubt / (shared - keys + Math.min(keys, 3)), keyDoubt / shared)
  return share <= 1 ? { terms, doubt: share } : undefined
}
