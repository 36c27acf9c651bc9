import { messageOf } from '../../core/log.ts'
import { remember } from '../../core/remember.ts'
import type { Matcher } from './matcher.ts'
import { Plan } from './plan.ts'

const NOTHING = /^(?!)/
const PCRE_GROUP = /\(\?(?:P<|[imsx]+\))/
const PCRE_ADVICE = "Regexes are JavaScript's: write (?i)a as /a/i, and (?P<name> as (?<name>"

const match = (text: string, regex: RegExp) => text.match(regex)
const replace = (text: string, regex: RegExp, by: string) => text.replace(regex, by)
const split = (text: string, regex: RegExp, limit?: number) => text.split(regex, limit)

/** Expressions make the same regex anew for each event. */
const planFor = remember(
  (key) => new Plan(key.slice(key.indexOf('/') + 1), key.slice(0, key.indexOf('/'))),
  { most: 256, longestKey: 16_384 },
)

/**
 * A user's regex. It gives the results of a `RegExp`, in time linear in the text: the runtime's
 * engine runs it where that is known to be cheap, and `Matcher` elsewhere. A search never misses
 * in silence; one that back-references make too slow throws a `RegexLimitError`.
 */
export class Regex extends RegExp {
  readonly #isSticky = this.sticky
  readonly #usesLastIndex = this.global || this.sticky
  /** Made at the first search, so that a config loads quickly. */
  #plan: Plan | undefined
  /** The runtime's shortcuts for `replace` and the like serve only a plain `RegExp`. */
  #plain: RegExp | undefined
  #shortcut: RegExp | undefined
  /** The searches of one long text share a choice of engine, and what the matcher has learnt. */
  #text: string | undefined
  #matcher: Matcher | undefined

  override exec(text: string): RegExpExecArray | null {
    const plan = this.#plan ?? this.#makePlan()
    if (typeof text !== 'string') return this.exec(`${text}`)
    if (text.length > plan.cheapLength) return this.#execOnLong(text, plan)
    return this.#lacks(text, plan.screen) ? null : this.#execByRuntime(text, plan)
  }

  override test(text: string): boolean {
    const plan = this.#plan ?? this.#makePlan()
    const isPlain =
      !this.#usesLastIndex &&
      !plan.shortcut &&
      typeof text === 'string' &&
      text.length <= plan.cheapLength
    if (!isPlain) return this.exec(text) !== null
    return !this.#lacks(text, plan.screen) && this.#asPlain().test(text)
  }

  override [Symbol.match](text: string) {
    if (!this.global) return this.exec(text)
    const matches = this.#tryPlain(text, match, undefined)
    return matches === undefined ? super[Symbol.match](text) : matches
  }

  override [Symbol.replace](text: string, by: never): string {
    return this.#tryPlain(text, replace, by) ?? super[Symbol.replace](text, by)
  }

  override [Symbol.split](text: string, limit?: number): string[] {
    const { lastIndex } = this
    const parts = this.#tryPlain(text, split, limit)
    this.lastIndex = lastIndex
    return parts ?? super[Symbol.split](text, limit)
  }

  /** Lets each group keep its text through later rounds of a loop, as in other dialects. */
  keepGroups(): void {
    this.#plan = new Plan(this.source, this.#planFlags(), true)
  }

  #makePlan(): Plan {
    this.#plan = planFor(`${this.#planFlags()}/${this.source}`)
    return this.#plan
  }

  #planFlags(): string {
    return this.flags.replace(/[dgy]/g, '')
  }

  #asPlain(): RegExp {
    this.#plain ??= new RegExp(this.#plan?.rewritten ?? this.source, this.flags)
    return this.#plain
  }

  /** Leaves all of a text's searches to the runtime. Undefined if they must go through `exec`. */
  #tryPlain<Given, Result>(
    text: string,
    method: (text: string, regex: RegExp, given: Given) => Result,
    given: Given,
  ): Result | undefined {
    const plan = this.#plan ?? this.#makePlan()
    if (this.#isSticky || typeof text !== 'string') return undefined
    if (this.#usesLastIndex) this.lastIndex = 0
    if (this.#lacks(text, plan.screen)) return method(text, NOTHING, given)
    if (text.length <= plan.cheapLength) return method(text, this.#asPlain(), given)
    // A function must not be called again for a search that is repeated.
    if (!plan.bears(text.length) || typeof given === 'function') return undefined
    const started = performance.now()
    const result = method(text, this.#asPlain(), given)
    return plan.trusts(performance.now() - started) ? result : undefined
  }

  #execByRuntime(text: string, { shortcut, rewritten }: Plan): RegExpExecArray | null {
    const from = this.#usesLastIndex ? this.lastIndex : 0
    if (!shortcut || this.#isSticky || shortcut.startsInRun(text, from)) {
      return rewritten ? this.#execAs(this.#asPlain(), text) : super.exec(text)
    }
    this.#shortcut ??= new RegExp(shortcut.source, this.flags)
    return this.#execAs(this.#shortcut, text)
  }

  #execAs(equivalent: RegExp, text: string): RegExpExecArray | null {
    if (!this.#usesLastIndex) return equivalent.exec(text)
    equivalent.lastIndex = this.lastIndex
    const match = equivalent.exec(text)
    this.lastIndex = equivalent.lastIndex
    return match
  }

  /** Whether the search fails for want of a literal. */
  #lacks(text: string, literal: string): boolean {
    if (literal === '' || this.#isSticky) return false
    if (text.includes(literal, this.#usesLastIndex ? this.lastIndex : 0)) return false
    if (this.#usesLastIndex) this.lastIndex = 0
    return true
  }

  #execOnLong(text: string, plan: Plan): RegExpExecArray | null {
    const isBorne = !this.#matcher && plan.bears(text.length)
    if (this.#lacks(text, isBorne ? plan.screen : plan.literal)) return null
    if (!isBorne) {
      if (text !== this.#text)
        this.#matcher = plan.suitsRuntime(text) ? undefined : plan.matcherFor(text)
      // Also if it is equal: the next comparison is then of one string with itself.
      this.#keep(text, this.#matcher)
    }
    const from = this.#usesLastIndex ? this.lastIndex : 0
    if (!this.#matcher) {
      const started = performance.now()
      const found = this.#execByRuntime(text, plan)
      if (plan.trusts(performance.now() - started) || found) return found
    }
    const matcher = this.#matcher ?? plan.matcherFor(text)
    this.#keep(text, matcher)
    const found = matcher.exec(Math.max(0, from), this.#isSticky, this.hasIndices)
    if (this.#usesLastIndex) this.lastIndex = found ? found.index + found[0].length : 0
    return found
  }

  /** Until the work at hand is done. */
  #keep(text: string, matcher: Matcher | undefined): void {
    if (this.#text === undefined) queueMicrotask(() => this.#forgetText())
    this.#text = text
    this.#matcher = matcher
  }

  #forgetText(): void {
    this.#text = this.#matcher = undefined
  }
}

/** Compiles `/source/flags`, as Cribl stores a regex, or a bare pattern. */
export function regexOf(text: string, addedFlags = ''): Regex {
  const [, source = text, flags = ''] = /^\/(.*)\/([dgimsuvy]*)$/s.exec(text) ?? []
  try {
    return new Regex(source, [...new Set(flags + addedFlags)].join(''))
  } catch (error) {
    throw PCRE_GROUP.test(source) ? new SyntaxError(`${messageOf(error)}. ${PCRE_ADVICE}`) : error
  }
}

/** The first match, wherever the regex's last search ended. */
export function execFirst(regex: RegExp, text: string) {
  regex.lastIndex = 0
  return regex.exec(text)
}

/** The next match of a regex with the `g` flag, also after an empty one. */
export function execAfter(regex: RegExp, { 0: found, index, input }: RegExpExecArray) {
  if (!regex.global) return null
  if (found === '') regex.lastIndex += (input.codePointAt(index) ?? 0) > 0xffff ? 2 : 1
  return regex.exec(input)
}
