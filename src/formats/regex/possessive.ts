// `(\w+ ?)+:` tries every way to cut a word into rounds, although no cut can make it match.
import { type AST, visitRegExpAST } from '@eslint-community/regexpp'
import { isSet } from './tree.ts'

const LINE_END = String.raw`[\n\r\u2028\u2029]`
/** Under these, a loop may be read backwards, by other flags, or for the text of its rounds. */
const UNSUITED = /\(\?(?:<[=!]|[-ims])|\\[1-9ckq]|\\p\{\w*Emoji/

/** The source of a regex that finds the same matches, in which such loops keep their words whole. */
export function withWholeWords(tree: AST.Pattern, flags: string): string {
  if (UNSUITED.test(tree.raw)) return tree.raw
  let source = ''
  let copied = 0
  visitRegExpAST(tree, {
    onQuantifierLeave(loop) {
      const word = wordOf(loop, flags)
      if (!word) return
      source += `${tree.raw.slice(copied, word.end)}(?!${word.element.raw})`
      copied = word.end
    },
  })
  return source + tree.raw.slice(copied)
}

/** The run that opens each round, if only another round could go on from the middle of it. */
function wordOf(loop: AST.Quantifier, flags: string): AST.Quantifier | undefined {
  if (!loop.greedy || loop.min > 1 || loop.max < 2) return undefined
  const [word, ...gaps] = elementsOf(loop.element)
  if (!isRun(word) || !word.greedy || word.min !== 1 || word.max < Infinity) return undefined
  const followers = gaps.map((gap) => (isRun(gap) && gap.min === 0 ? gap.element.raw : undefined))
  followers.push(setAfter(loop))
  if (followers.includes(undefined)) return undefined
  return overlap(word.element.raw, followers.join('|'), flags) ? undefined : word
}

const isRun = (node: AST.Element | undefined): node is AST.Quantifier =>
  node?.type === 'Quantifier' && isSet(node.element)

/** Of a group or a lookahead with one alternative. */
function elementsOf(node: AST.Element): AST.Element[] {
  const isPlain = 'alternatives' in node && !('negate' in node && node.negate)
  return isPlain && node.alternatives.length === 1 ? node.alternatives[0].elements : []
}

/** What the next character must be one of, if that is evident. */
function setAfter(node: AST.Element): string | undefined {
  if (node.parent.type !== 'Alternative') return undefined
  const { elements, parent } = node.parent
  const next = elements[elements.indexOf(node) + 1]
  if (next) return openingSet(next)
  return parent.type === 'Group' || parent.type === 'CapturingGroup' ? setAfter(parent) : undefined
}

function openingSet(node: AST.Element | undefined): string | undefined {
  if (!node) return undefined
  if (isSet(node)) return node.raw
  if (node.type === 'Assertion' && node.kind === 'end') return LINE_END
  if (node.type === 'Quantifier') return node.min > 0 ? openingSet(node.element) : undefined
  return openingSet(elementsOf(node)[0])
}

function overlap(one: string, other: string, flags: string): boolean {
  const both = new RegExp(`(?=${one})(?:${other})`, flags)
  for (let code = /[uv]/.test(flags) ? 0x10ffff : 0xffff; code >= 0; code--) {
    if (both.test(String.fromCodePoint(code))) return true
  }
  return false
}
