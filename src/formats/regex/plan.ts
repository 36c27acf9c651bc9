import type { AST } from '@eslint-community/regexpp'
import { mayHold } from './character-set.ts'
import { type Costs, costsOf, longestRun, longestText, stepsAt } from './cost.ts'
import { Delimiter } from './delimiter.ts'
import { Matcher, RegexLimitError } from './matcher.ts'
import { withWholeWords } from './possessive.ts'
import { CHARACTER, Program, RUN, SAVE, UnsupportedRegex } from './program.ts'
import { type Shortcut, shortcutOf } from './shortcut.ts'
import { parseRegex, requiredLiterals } from './tree.ts'

/** About a millisecond, and less than makes Bun give up. */
const CHEAP_STEPS = 1e6
/** Bun also gives up when the rounds of a loop fill its stack. */
const CHEAP_LENGTH = 2 ** 17
/** A worst case that can be borne once: real texts seldom come near it. */
const BEARABLE_STEPS = 1e8
const STEPS_PER_CHARACTER = 256
/** Bun reports no match when it gives up, which takes it far longer than this. */
const DOUBTFUL_MILLISECONDS = 1
const SLOW_MILLISECONDS = 10
/** After the runtime's engine was slow, so many texts get it only where it is sure to be quick. */
const TEXTS_PER_SLOW_MILLISECOND = 10

/** How likely a log is to lack it. */
const rarity = (literal: string): number =>
  literal.length + 2 * literal.replace(/[\w\s.,:="/-]/g, '').length

/** Which engine runs a regex on which text. */
export class Plan {
  /** An equivalent of the regex, if there is one that backtracks less. */
  readonly rewritten: string | undefined
  /** On a text up to this long, the runtime's engine is quick at worst. */
  readonly cheapLength: number = -1
  /** The rarest text that every match holds, or none. */
  readonly literal: string
  /** The same, if looking for it first pays even on a short text. */
  readonly screen: string = ''
  readonly shortcut: Shortcut | undefined
  /** Absent for the few regexes that only the runtime's engine can run. */
  readonly #compile: (() => Program) | undefined
  /** Kept only once it is needed: a lookup may have thousands of regexes. */
  #program: Program | undefined
  readonly #costs: Costs | undefined
  readonly #bearableLength: number = -1
  readonly #hasLoops: boolean = false
  /** While the runs of these sets are short, so is each try. */
  readonly #runs: Uint8Array[] = []
  /** What every try starts with. */
  readonly #opening: Delimiter | undefined
  #distrust = 0

  constructor(source: string, flags: string, keepsGroups = false) {
    let tree = parseRegex({ source, flags })
    const equivalent = withWholeWords(tree, flags)
    if (equivalent !== source) {
      this.rewritten = source = equivalent
      tree = parseRegex({ source, flags })
    }
    const literals = requiredLiterals(tree, flags)
    this.literal = literals.sort((one, other) => rarity(other) - rarity(one))[0] ?? ''
    const program = programOf(tree, flags, keepsGroups)
    if (!program) return
    this.#compile = compilerOf(source, flags, keepsGroups)
    if (keepsGroups) return
    const costs = costsOf(program)
    this.#costs = costs
    this.cheapLength = Math.min(longestText(costs.search, CHEAP_STEPS), CHEAP_LENGTH)
    this.#bearableLength = longestText(costs.search, BEARABLE_STEPS)
    this.#hasLoops = program.instructions.some(({ scope }) => scope.loop)
    this.#runs = tablesOfRuns(program)
    this.#opening = Delimiter.after(program.search, flags)
    this.shortcut = shortcutOf(tree, program)
    if (rarity(this.literal) > 2 && !findsStartQuickly(program)) this.screen = this.literal
  }

  /** Whether the runtime's engine will do for any text of this length, above `cheapLength`. */
  bears(length: number): boolean {
    return this.#distrust === 0 && length <= this.#bearableLength && length <= CHEAP_LENGTH
  }

  /** Whether it will do for this text. */
  suitsRuntime(text: string): boolean {
    const costs = this.#costs
    if (!costs) return !this.#compile
    if (this.#hasLoops && text.length > CHEAP_LENGTH) return false
    const steps =
      (this.#distrust > 0 ? CHEAP_STEPS : BEARABLE_STEPS) + STEPS_PER_CHARACTER * text.length
    if (this.#distrust > 0) this.#distrust--
    if (endsInFewerWays(text, costs.delimiters, steps / stepsAt(costs.delimited, text.length)))
      return true
    if (this.#hasLoops) return false
    const tries = this.#opening?.countIn(text) ?? text.length
    const longest = longestRun(costs.attempt, steps / Math.max(1, tries))
    return longest > 0 && !this.#runs.some((table) => hasRun(text, table, longest))
  }

  /** Takes note of the runtime's time on a search, and says whether it can't have given up. */
  trusts(milliseconds: number): boolean {
    if (milliseconds > SLOW_MILLISECONDS)
      this.#distrust = Math.ceil(milliseconds * TEXTS_PER_SLOW_MILLISECOND)
    return milliseconds < (this.#compile ? DOUBTFUL_MILLISECONDS : 10 * SLOW_MILLISECONDS)
  }

  matcherFor(text: string): Matcher {
    if (!this.#compile) throw new RegexLimitError(text.length)
    this.#program ??= this.#compile()
    return new Matcher(this.#program, text)
  }
}

const compilerOf = (source: string, flags: string, keepsGroups: boolean) => () =>
  new Program(parseRegex({ source, flags }), flags, keepsGroups)

/** But for those after which the match is certain. */
function tablesOfRuns({ instructions, search }: Program): Uint8Array[] {
  const runs = instructions.filter((each) => each.op === RUN && each !== search)
  const retried = runs.filter(({ isSure, scope }) => !isSure || scope.end !== search.scope.end)
  return [...new Set(retried.map(({ set }) => set.table))]
}

/** Whether runs can end at their delimiters in no more than so many ways. */
function endsInFewerWays(text: string, delimiters: Delimiter[], most: number): boolean {
  let ways = 1
  for (const delimiter of delimiters) {
    if (ways > most) break
    ways *= Math.max(1, delimiter.countIn(text))
  }
  return ways <= most
}

function programOf(tree: AST.Pattern, flags: string, keepsGroups: boolean): Program | undefined {
  try {
    return new Program(tree, flags, keepsGroups)
  } catch (error) {
    if (error instanceof UnsupportedRegex) return undefined
    throw error
  }
}

/** A runtime skips to a literal start by itself. */
function findsStartQuickly({ start, isAnchored }: Program): boolean {
  let first = start
  while (first.op === SAVE) first = first.next
  return isAnchored || (first.op === CHARACTER && first.set.isNarrow)
}

/** Each run of twice this length is found, from a look at few characters. */
function hasRun(text: string, table: Uint8Array, length: number): boolean {
  for (let start = 0; start + length <= text.length; start += length) {
    let at = start
    while (at < start + length && mayHold(table, text, at)) at++
    if (at === start + length) return true
  }
  return false
}
