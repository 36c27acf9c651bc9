import { type AnyNode, getLineInfo, type Options, parse, parseExpressionAt } from 'acorn'
import { messageOf } from '../core/log.ts'

export type Node = AnyNode

const OPTIONS: Options = { ecmaVersion: 'latest', preserveParens: true }
const EXCERPT_REACH = 30

/** An error that says where in a user's text the fault is. */
export function errorInSource(
  source: string,
  position: number,
  reason: string,
  options?: ErrorOptions,
): Error {
  const { line, column } = getLineInfo(source, position)
  const place = `${source.trim().includes('\n') ? `line ${line}, ` : ''}column ${column + 1}`
  const from = position - Math.min(column, EXCERPT_REACH)
  const [excerpt] = source.slice(from, position + EXCERPT_REACH).split(/[\r\n]/)
  return new Error(`${reason} (${place}: ${excerpt.trim()})`, options)
}

function parsing<Tree>(source: string, read: () => Tree): Tree {
  try {
    return read()
  } catch (error) {
    const position = (error as { pos?: number }).pos ?? 0
    throw errorInSource(source, position, messageOf(error).replace(/ \(\d+:\d+\)$/, ''))
  }
}

export function parseExpression(source: string): Node {
  const tree = parsing(source, () => parseExpressionAt(source, 0, OPTIONS))
  const rest = source.slice(tree.end)
  const [ending = ''] = /^(?:[\s;]|\/\/.*|\/\*[\s\S]*?\*\/)*/.exec(rest) ?? []
  if (ending === rest) return tree
  throw errorInSource(source, tree.end + ending.length, 'Expected an operator or the end')
}

export function parseStatements(source: string): Node {
  const options = { ...OPTIONS, allowReturnOutsideFunction: true, strict: true }
  return parsing(source, () => parse(source, options))
}

const isNode = (value: unknown): value is Node => typeof (value as Node | null)?.type === 'string'

/** In the order of the text. */
export function childrenOf(node: Node): Node[] {
  if (node.type === 'Property' && node.shorthand) return [node.value]
  const children: Node[] = Object.values(node).flat().filter(isNode)
  return children.sort((first, second) => first.start - second.start)
}

export function someNode(node: Node, test: (node: Node) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => someNode(child, test))
}

export function unwrap(node: Node): Node {
  const isWrapper = node.type === 'ParenthesizedExpression' || node.type === 'ChainExpression'
  return isWrapper ? unwrap(node.expression) : node
}

/** The key of `a.key`, `a['key']` or `{key: value}`, where the text gives it. */
export function keyOf(node: Node): string | undefined {
  if (node.type !== 'MemberExpression' && node.type !== 'Property') return undefined
  const key = node.type === 'Property' ? node.key : node.property
  if (key.type === 'Literal') return String(key.value)
  return key.type === 'Identifier' && !node.computed ? key.name : undefined
}

export const textIn = (node: Node | undefined): string | undefined =>
  node?.type === 'Literal' && typeof node.value === 'string' ? node.value : undefined

/** The names in `a.b['c']`; none for anything but such a chain. */
export function namesOf(wrapped: Node): string[] {
  const node = unwrap(wrapped)
  if (node.type === 'Identifier') return [node.name]
  const key = keyOf(node)
  if (node.type !== 'MemberExpression' || key === undefined) return []
  const names = namesOf(node.object)
  return names.length > 0 ? [...names, key] : []
}

/** Whether the identifier stands for a value, and not for a key or a label. */
export function isReference(node: Node, parent: Node | undefined): boolean {
  if (!parent || (parent.type === 'Property' && parent.shorthand)) return true
  if ('label' in parent && parent.label === node) return false
  if (!('computed' in parent) || parent.computed) return true
  return node !== (parent.type === 'MemberExpression' ? parent.property : parent.key)
}

/** The node's text with each child's replaced. */
export function spliceChildren(source: string, node: Node, emit: (child: Node) => string): string {
  if (node.type === 'Property' && node.shorthand) return `${keyOf(node)}: ${emit(node.value)}`
  let text = ''
  let at = node.start
  for (const child of childrenOf(node)) {
    text += source.slice(at, child.start) + emit(child)
    at = child.end
  }
  return text + source.slice(at, node.end)
}
