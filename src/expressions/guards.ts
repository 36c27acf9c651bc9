import { remember } from '../core/remember.ts'
import type { Filter } from '../core/schema/common.ts'
import { isInternal, isMetadata } from '../event/names.ts'
import type { Predicate } from './query/compile.ts'
import { type Node, parseExpression, textIn, unwrap } from './syntax.ts'

/** What a filter tests first, where that is `label` or `label === 'text'`. It never throws. */
export interface Guard {
  holds: Predicate
  /** The filter tests nothing else. */
  isWhole: boolean
}

/** Labels are metadata and internal fields, which many steps test and few change. */
const isLabel = (name: string): boolean => isMetadata(name) || (isInternal(name) && name !== '__e')

function firstTestOf(wrapped: Node): Node {
  const node = unwrap(wrapped)
  return node.type === 'LogicalExpression' && node.operator === '&&' ? firstTestOf(node.left) : node
}

/** The guards of one config, which read each label once until the event or its labels change. */
export function createGuards(): (filter: Filter) => Guard | undefined {
  const lastRead = remember((): { version: number; value?: unknown } => ({ version: 0 }))

  const guardOf = remember((source): Guard | null => {
    const tree = unwrap(parseExpression(source))
    const first = firstTestOf(tree)
    const isEquation = first.type === 'BinaryExpression' && first.operator === '==='
    const text = isEquation ? textIn(first.right) : undefined
    const label = isEquation && text !== undefined ? first.left : first
    if (label.type !== 'Identifier' || !isLabel(label.name)) return null
    const { name } = label
    const last = lastRead(name)
    const holds: Predicate = (event) => {
      const version = event.labelsVersion
      if (last.version !== version) {
        last.version = version
        last.value = event.get(name)
      }
      return text === undefined ? Boolean(last.value) : last.value === text
    }
    return { holds, isWhole: first === tree }
  })

  return (filter) => (typeof filter === 'string' && filter.trim() && guardOf(filter)) || undefined
}
