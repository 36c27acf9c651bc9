import { translatePcre } from '../../formats/regex/dialects/translate.ts'
import { compileCondition, eventReaderOf, type Predicate } from './compile.ts'
import { type Condition, compare, joined, not, type Operator } from './condition.ts'

type Literal = string | number | boolean | null

const TOKEN = /"(?:[^"\\]|\\.)*"|=~|~=|[!<>]=|[=<>()]|[^\s"=~!<>()]+|\S/g
const FIELD = /^[\p{L}_]/u
const OPERATOR = /^(?:=~?|[~!]=|[<>]=?)$/
const MAX_TOKENS = 1000
const WORDS = new Map(Object.entries({ true: true, false: false, nil: null, null: null }))

const constant = (holds: boolean): Condition => ({ kind: holds ? 'and' : 'or', conditions: [] })

function comparison(name: string, operator: string, literal: Literal): Condition {
  const text = String(literal)
  if (operator === '!=') return not(comparison(name, '=', literal))
  if (operator === '=~') return compare(name, '=', ...text.split('%'))
  if (operator === '~=') return { kind: 'regex', name, regex: translatePcre(text).regex }
  if (typeof literal === 'number') {
    // Unlike `=`, these take text that spells a number for that number.
    const bounds = (operator === '=' ? ['>=', '<='] : [operator]) as Operator[]
    return joined(
      'and',
      bounds.map((bound) => compare(name, bound, text)),
    )
  }
  if (operator !== '=') return constant(false)
  return literal === null ? not(compare(name, '=', '', '')) : compare(name, '=', text)
}

/** Compiles a query in Riemann's syntax, as in `service =~ "disk%" and not tagged "lab"`. */
export function compileRiemannQuery(query: string, only?: readonly string[]): Predicate {
  const tokens = [...query.matchAll(TOKEN)]
  if (tokens.length > MAX_TOKENS) throw new Error(`A query may have ${MAX_TOKENS} parts at most`)
  let at = 0
  const peek = () => tokens[at]?.[0] ?? ''
  const accept = (word: string) => peek() === word && ++at > 0
  const expected = (what: string) =>
    new Error(`Expected ${what} at column ${(tokens[at]?.index ?? query.length) + 1} of the query`)

  function literal(): Literal {
    const token = peek()
    const isText = token.length > 1 && token.startsWith('"')
    if (!isText && !WORDS.has(token) && !Number.isFinite(Number(token || Number.NaN))) {
      throw expected('a quoted string, a number, true, false or nil')
    }
    at++
    // Only a quote and a backslash are escaped, so that a regex keeps its own escapes.
    if (isText) return token.slice(1, -1).replace(/\\(["\\])/g, '$1')
    return WORDS.has(token) ? (WORDS.get(token) as Literal) : Number(token)
  }

  function simple(): Condition {
    if (accept('not')) return not(simple())
    if (accept('tagged')) return comparison('tags', '=', literal())
    if (WORDS.has(peek())) return constant(literal() === true)
    if (accept('(')) {
      const condition = anyOf()
      if (!accept(')')) throw expected('")"')
      return condition
    }
    if (!FIELD.test(peek())) throw expected('a field')
    const name = tokens[at++][0].replace(/^time$/, '_time').replace(/^metric_f$/, 'metric')
    if (only && !only.includes(name)) throw new Error(`The field "${name}" is withheld`)
    if (!OPERATOR.test(peek())) return compare(name, '!=', 'false')
    return comparison(name, tokens[at++][0], literal())
  }

  function list(word: 'and' | 'or', operand: () => Condition): Condition {
    const conditions = [operand()]
    while (accept(word)) conditions.push(operand())
    return joined(word, conditions)
  }

  function anyOf(): Condition {
    return list('or', () => list('and', simple))
  }

  const condition = anyOf()
  if (at < tokens.length) throw expected('"and", "or" or the end')
  return compileCondition(condition, eventReaderOf)
}
