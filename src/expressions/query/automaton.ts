/** A piece of text, which may have to stand at the start or the end. */
export interface Literal {
  text: string
  atStart?: boolean
  atEnd?: boolean
}

/** Only the end of a longer literal is sought, which keeps the table small. */
const LONGEST = 16
/** These are sought by their start, or each digit of any digest would lead to another state. */
const LABELLED_DIGEST = /^\w+=[\da-f]{32,}$/i
const SHIFT = 6
const SYMBOLS = 1 << SHIFT
const MOST_SEARCHES = 2 ** 30
const START = 1
const END = 2
const FOREIGN = 3
const PICTURE = 4
const COMMON = 'abcdefghijklmnopqrstuvwxyz0123456789 \\/.-_:,;=$%&|"\'()[{<>'

/** The two cases of a letter share a symbol. So do the rest of ASCII, other scripts, and emoji. */
const SYMBOL_OF = new Uint8Array(0x10000)
  .fill(FOREIGN, 0x80)
  .fill(PICTURE, 0x2190, 0x2c00)
  .fill(PICTURE, 0xd800, 0xe000)
  .fill(PICTURE, 0xfe00, 0xfe10)
for (const [index, character] of [...COMMON].entries()) {
  const symbol = PICTURE + 1 + index
  SYMBOL_OF[character.charCodeAt(0)] = SYMBOL_OF[character.toUpperCase().charCodeAt(0)] = symbol
}
// To a Unicode regex, the Kelvin sign and the long s are cases of these.
SYMBOL_OF[0x212a] = SYMBOL_OF[0x6b]
SYMBOL_OF[0x17f] = SYMBOL_OF[0x73]

/** What the text so far ends in: the start of some literals. */
interface State {
  depth: number
  /** The literals that go on from here. */
  unfinished: number[]
  /** The row of its longest suffix. */
  suffix: number
}

/** A state's row has the next row for each symbol, and in this last column where its report starts. */
const REPORT = SYMBOLS - 1
/** The table has 0 for a move that is not worked out yet, so no state has that row. */
const ROOT = 1 << SHIFT

/** The same array, or a longer copy. */
function withRoom(array: Int32Array<ArrayBuffer>, length: number): Int32Array<ArrayBuffer> {
  if (length <= array.length) return array
  const larger = new Int32Array(2 * length)
  larger.set(array)
  return larger
}

/**
 * Aho and Corasick's automaton, which finds any number of literals in one pass. It misses none,
 * whatever their case, but may also report one that only resembles the text. Its states are made
 * as texts reach them, and logs reach few.
 */
export class Automaton {
  /** For each literal, its length and its symbols. */
  readonly #symbols: Uint8Array
  readonly #tags: Int32Array
  /** No shorter text holds a literal. */
  readonly #shortest: number = Infinity
  readonly #states: State[]
  /** A move is negated if a literal ends with it. */
  #table = new Int32Array(4 * SYMBOLS)
  /** Each has the last search that gave it, the report of a suffix, a count, and so many tags. */
  #reports = new Int32Array(16)
  #reportsEnd = 1
  #search = 0

  constructor(literals: readonly [Literal, tag: number][]) {
    this.#symbols = new Uint8Array(literals.length * (LONGEST + 1))
    this.#tags = Int32Array.from(literals, ([, tag]) => tag)
    for (const [index, [{ text, atStart, atEnd }]] of literals.entries()) {
      const all = atStart ? [START] : []
      for (let at = 0; at < text.length; at++) all.push(SYMBOL_OF[text.charCodeAt(at)])
      if (atEnd) all.push(END)
      const symbols = LABELLED_DIGEST.test(text) ? all.slice(0, LONGEST) : all.slice(-LONGEST)
      this.#symbols.set([symbols.length, ...symbols], index * (LONGEST + 1))
      this.#shortest = Math.min(this.#shortest, text.length)
    }
    const root = { depth: 0, unfinished: [...literals.keys()], suffix: ROOT }
    this.#states = [root, root]
  }

  /** Gives `found` the tag of each literal in the text, once. */
  search(text: string, found: (tag: number) => void): void {
    const { length } = text
    if (length < this.#shortest) return
    if (++this.#search === MOST_SEARCHES) this.#forgetSearches()
    let row = this.#step(ROOT, START, found)
    let table = this.#table
    for (let at = 0; at < length; at++) {
      const symbol = SYMBOL_OF[text.charCodeAt(at)]
      const next = table[row | symbol]
      if (next > 0) row = next
      else {
        row = this.#step(row, symbol, found)
        table = this.#table
      }
    }
    this.#step(row, END, found)
  }

  #step(row: number, symbol: number, found: (tag: number) => void): number {
    const next = this.#table[row | symbol] || this.#learn(row, symbol)
    if (next > 0) return next
    const reports = this.#reports
    let at = this.#table[-next | REPORT]
    for (; at > 0 && reports[at] !== this.#search; at = reports[at + 1]) {
      reports[at] = this.#search
      for (let left = reports[at + 2]; left > 0; left--) found(reports[at + 2 + left])
    }
    return -next
  }

  #forgetSearches(): void {
    for (let at = 1; at < this.#reportsEnd; at += 3 + this.#reports[at + 2]) this.#reports[at] = 0
    this.#search = 1
  }

  #learn(row: number, symbol: number): number {
    const from = this.#states[row >> SHIFT]
    const fallback =
      row === ROOT ? ROOT : this.#table[from.suffix | symbol] || this.#learn(from.suffix, symbol)
    const state: State = { depth: from.depth + 1, unfinished: [], suffix: Math.abs(fallback) }
    const tags: number[] = []
    for (const literal of from.unfinished) {
      const start = literal * (LONGEST + 1)
      if (this.#symbols[start + state.depth] !== symbol) continue
      if (this.#symbols[start] > state.depth) state.unfinished.push(literal)
      else tags.push(this.#tags[literal])
    }
    const next = state.unfinished.length + tags.length > 0 ? this.#add(state, tags) : fallback
    this.#table[row | symbol] = next
    return next
  }

  #add(state: State, tags: number[]): number {
    const row = (this.#states.push(state) - 1) << SHIFT
    this.#table = withRoom(this.#table, row + SYMBOLS)
    let report = this.#table[state.suffix | REPORT]
    if (tags.length > 0) {
      const own = [0, report, tags.length, ...tags]
      report = this.#reportsEnd
      this.#reportsEnd += own.length
      this.#reports = withRoom(this.#reports, this.#reportsEnd)
      this.#reports.set(own, report)
    }
    this.#table[row | REPORT] = report
    return report > 0 ? -row : row
  }
}
