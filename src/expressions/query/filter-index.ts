import type { Filter } from '../../core/schema/common.ts'
import type { Event } from '../../event/event.ts'
import { mayMutate } from '../dialect.ts'
import { keyOf, type Node, parseExpression, textIn } from '../syntax.ts'
import { eventReaderOf } from './compile.ts'
import { type Condition, compare, joined } from './condition.ts'
import { ConditionIndex } from './condition-index.ts'
import { parseQuery } from './parse.ts'
import { requirementsOf } from './requirements.ts'

/** Fewer filters are tried faster one by one. */
const LEAST_INDEXED = 16

const ALWAYS = joined('and', [])

/** `_raw` is long, and `includes` searches it much faster than the index does. */
const isField = (node: Node): node is Node & { name: string } =>
  node.type === 'Identifier' && /^[a-z_]/.test(node.name) && !/^(?:undefined|_raw)$/.test(node.name)

/** A condition that holds whenever the JavaScript does. */
function impliedBy(node: Node): Condition {
  if (node.type === 'ParenthesizedExpression') return impliedBy(node.expression)
  if (node.type === 'LogicalExpression' && node.operator !== '??') {
    return joined(node.operator === '&&' ? 'and' : 'or', [node.left, node.right].map(impliedBy))
  }
  if (node.type === 'BinaryExpression' && /^===?$/.test(node.operator) && isField(node.left)) {
    const text = textIn(node.right) ?? ''
    // `==` also takes a number, a list, an object or a date for the text that it would become.
    const isPlain = Number.isNaN(Number(text)) && !/,|\[object |GMT[+-]|Invalid Date/.test(text)
    return isPlain ? compare(node.left.name, '=', text) : ALWAYS
  }
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return ALWAYS
  const { object } = node.callee
  const text = textIn(node.arguments[0])
  const isSearch = /^(?:includes|startsWith|endsWith)$/.test(keyOf(node.callee) ?? '')
  return isSearch && text && isField(object) ? compare(object.name, '=', '', text, '') : ALWAYS
}

/** Undefined if it may change the event, and so what later filters see. */
function conditionOf(filter: Filter): Condition | undefined {
  if (typeof filter !== 'string') return parseQuery(filter.query)
  if (filter.trim() === '') return ALWAYS
  const tree = parseExpression(filter)
  return mayMutate(tree) || /\b__e\b/.test(filter) ? undefined : impliedBy(tree)
}

/** Gives, in order, the positions of the filters that an event may pass. Absent where it would not pay. */
export function indexOfFilters(
  filters: readonly Filter[],
): ((event: Event) => number[]) | undefined {
  if (filters.length < LEAST_INDEXED) return undefined
  const conditions = filters.flatMap((filter) => conditionOf(filter) ?? [])
  const indexed = conditions.filter((each) =>
    requirementsOf(each).every(({ length }) => length > 0),
  )
  if (conditions.length < filters.length || indexed.length < LEAST_INDEXED) return undefined
  const index = new ConditionIndex(conditions, eventReaderOf)
  return (event) => index.candidates(event)
}
