import { errorInSource } from '../syntax.ts'
import { type Condition, joined, not, type Operator, type Pattern } from './condition.ts'
import { partsOf, type Token, tokenize } from './tokens.ts'

const MAX_DEPTH = 100
const COMPARISON = /^[!<>=]/
const CONNECTIVES = ['AND', 'OR', 'NOT', 'IN']
const NO_EQUALITY: Record<string, string> = {
  _raw: 'The message can\'t be compared; to search it, write the text alone, as in "hello world"',
  _time: "The timestamp can't be compared with = or !=; use <, <=, > or >=",
}
/** A condition on these would never match, and nobody would notice. */
const ABSENT_ATTRIBUTES = ['#eventId', '#observedAt']
/** What JavaScript filters call. As words to search for, these would match nothing. */
const CALLED = /^!?C\.|\.(?:test|match|includes|indexOf|startsWith|endsWith)$/
const ALIASES: Record<string, string> = { message: '_raw', timestamp: '_time' }

/** NOT binds first, then OR, then AND, as in Splunk's search. */
class QueryParser {
  readonly #source: string
  readonly #tokens: Token[]
  #position = 0
  #depth = 0

  constructor(source: string) {
    this.#source = source
    this.#tokens = tokenize(source)
  }

  parse(): Condition {
    const condition = this.#conjunction()
    if (this.#peek().kind !== 'end') throw this.#refuse('This bracket was never opened')
    return condition
  }

  #conjunction(): Condition {
    const conditions = [this.#disjunction()]
    while (this.#peek().kind !== 'end' && !this.#isAt(')')) {
      this.#accept('AND')
      conditions.push(this.#disjunction())
    }
    return joined('and', conditions)
  }

  #disjunction(): Condition {
    const conditions = [this.#operand()]
    while (this.#accept('OR')) conditions.push(this.#operand())
    return joined('or', conditions)
  }

  #operand(): Condition {
    if (++this.#depth > MAX_DEPTH) throw this.#refuse(`A query nests at most ${MAX_DEPTH} deep`)
    let condition: Condition
    if (this.#accept('NOT')) condition = not(this.#operand())
    else if (this.#accept('(')) {
      condition = this.#conjunction()
      this.#expect(')')
    } else condition = this.#term()
    this.#depth--
    return condition
  }

  #term(): Condition {
    const first = this.#peek()
    const second = this.#peek(1)
    const isList = (this.#isAt('IN', 1) && this.#isAt('(', 2)) || this.#isNotIn()
    if (isList || (second.kind === 'symbol' && COMPARISON.test(second.text))) {
      return this.#comparison()
    }
    if (first.kind === 'word' && /^(?:&&|\|\|?)$/.test(first.text)) {
      throw this.#refuse('A query joins conditions with AND and OR')
    }
    if (first.kind === 'word' && this.#touchesBracket() && CALLED.test(first.text)) {
      throw this.#refuse('This is JavaScript; a query is written as in: host=web* "some text"')
    }
    const previous = this.#tokens[this.#position - 1]
    const mayBeProse = previous?.kind === 'word' && /^(?:[Oo]r|[Nn]ot)$/.test(previous.text)
    const isValue = this.#tokens[this.#position - 2]?.text.endsWith('=')
    if (first.kind === 'word' && mayBeProse && !isValue) {
      const advice = `Write ${previous.text.toUpperCase()} for the operator, or quote the phrase`
      throw this.#refuse(advice, previous)
    }
    const pattern = this.#pattern('a condition')
    if (pattern.parts.join('') !== '') return { kind: 'search', pattern }
    const what = pattern.parts.length > 1 ? 'A lone *' : 'Empty text'
    throw this.#refuse(
      `${what} is not allowed, as it matches everything; name a field, as in index=*`,
      first,
    )
  }

  #isNotIn(): boolean {
    return this.#isAt('NOT', 1) && this.#isAt('IN', 2) && this.#isAt('(', 3)
  }

  #comparison(): Condition {
    const nameToken = this.#text('a field name')
    const [written, ...afterWildcard] = partsOf(nameToken)
    if (afterWildcard.length > 0) throw this.#refuse("A name can't hold a wildcard", nameToken)
    if (ABSENT_ATTRIBUTES.includes(written)) {
      throw this.#refuse(`Events have no ${written} here; use a field, or timestamp`, nameToken)
    }
    const isAlias = nameToken.kind === 'word' && Object.hasOwn(ALIASES, written)
    const name = isAlias ? ALIASES[written] : written
    const operatorToken = this.#peek()
    const isNegated = this.#accept('NOT')
    const isList = this.#accept('IN')
    const operator = isList ? '=' : this.#tokens[this.#position++].text.replace('==', '=')
    const isOrdering = /[<>]/.test(operator)
    if (name === '_raw' || (name === '_time' && !isOrdering)) {
      throw this.#refuse(NO_EQUALITY[name], operatorToken)
    }
    const valueToken = this.#peek()
    const patterns = isList ? this.#list() : [this.#pattern('a value')]
    if (isOrdering && patterns[0].parts.length > 1) {
      throw this.#refuse(`A wildcard can't follow ${operator}`, valueToken)
    }
    if (name === '_time' && Number.isNaN(Number(patterns[0].parts[0]))) {
      throw this.#refuse('The timestamp is compared with epoch seconds', valueToken)
    }
    const condition: Condition = { kind: 'compare', name, operator: operator as Operator, patterns }
    return isNegated ? not(condition) : condition
  }

  #list(): Pattern[] {
    this.#expect('(')
    const patterns = [this.#pattern('a value')]
    while (this.#accept(',')) patterns.push(this.#pattern('a value'))
    this.#expect(')')
    return patterns
  }

  #touchesBracket(): boolean {
    return this.#isAt('(', 1) && this.#peek().end === this.#peek(1).start
  }

  #pattern(expected: string): Pattern {
    const keepsCase = this.#touchesBracket() && this.#accept('CASE') && this.#accept('(')
    const parts = partsOf(this.#text(expected))
    if (keepsCase) this.#expect(')')
    return { parts, keepsCase }
  }

  #text(expected: string): Token {
    const token = this.#peek()
    if (expected === 'a condition' && token.kind === 'symbol' && COMPARISON.test(token.text)) {
      throw this.#refuse(
        `Expected a field before ${token.text}; a value that holds it needs quotes`,
      )
    }
    // `country=IN` and `state IN (OR, WA)` are values, but `a= OR b=1` lacks one.
    const previous = this.#tokens[this.#position - 1]
    const isValue =
      expected === 'a value' && (previous.end === token.start || previous.text === ',')
    const isConnective = token.kind === 'word' && CONNECTIVES.includes(token.text) && !isValue
    if (token.kind === 'symbol' || token.kind === 'end' || isConnective) {
      throw this.#refuse(`Expected ${expected}`)
    }
    this.#position++
    return token
  }

  #peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#position + ahead, this.#tokens.length - 1)]
  }

  #isAt(text: string, ahead = 0): boolean {
    const token = this.#peek(ahead)
    return token.kind !== 'quoted' && token.text.toUpperCase() === text
  }

  #accept(text: string): boolean {
    const isThere = this.#isAt(text)
    if (isThere) this.#position++
    return isThere
  }

  #expect(text: string): void {
    if (!this.#accept(text)) throw this.#refuse(`Expected ${text}`)
  }

  #refuse(reason: string, token = this.#peek()): Error {
    return errorInSource(this.#source, token.start, reason)
  }
}

export const parseQuery = (source: string): Condition => new QueryParser(source).parse()
