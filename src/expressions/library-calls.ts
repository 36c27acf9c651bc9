import type { CallExpression } from 'acorn'
import { messageOf } from '../core/log.ts'
import { reveal } from '../core/schema/common.ts'
import { didYouMean } from '../core/schema/nearest.ts'
import { ENUMERATORS } from './draft.ts'
import { emitExact } from './exact-numbers.ts'
import type { GeneratedCode } from './generated-code.ts'
import { LookupView } from './library/lookup.ts'
import { emitRegex } from './regexes.ts'
import type { Scope, Variable } from './scope.ts'
import { childrenOf, errorInSource, keyOf, type Node, namesOf, unwrap } from './syntax.ts'

type Constant = { value: unknown }

const LOOKUPS = new Set(['Lookup', 'LookupIgnoreCase', 'LookupCIDR', 'LookupRegex'])
/** Of what `C.Schema` and `Intl` give. */
const OTHER_METHODS = /^(?:validate|format\w*|compare|select|segment|resolvedOptions)$/

/** What expressions and code share: it resolves at load what they ask of `C`, so that mistakes show there. */
export class LibraryCalls {
  readonly #source: string
  readonly #scope: Scope
  readonly #generated: GeneratedCode
  /** The text's own names, which hide `C` and `Object`. */
  readonly #declared: readonly string[]

  constructor(source: string, scope: Scope, generated: GeneratedCode, declared: readonly string[]) {
    this.#source = source
    this.#scope = scope
    this.#generated = generated
    this.#declared = declared
  }

  /** Checks a node, and gives its code if the library stands in for it. */
  emit(node: Node, parent: Node | undefined, emitChild: (child: Node) => string) {
    this.check(node)
    const generated = this.#generated
    const known = this.#lookupOf(node) ?? ENUMERATORS.get(this.#namesOf(node).join('.'))
    if (known) return generated.bind(known)
    return emitRegex(node, parent, generated) ?? emitExact(node, generated, emitChild)
  }

  #namesOf(node: Node): string[] {
    const names = namesOf(node)
    return this.#declared.includes(names[0]) ? [] : names
  }

  /** The value of a literal, a constant variable, or a list, template or sum of those. */
  #constantOf(wrapped: Node | null): Constant | undefined {
    const node = wrapped && unwrap(wrapped)
    if (!node) return undefined
    if (node.type === 'Literal') return { value: node.value }
    if (node.type === 'ArrayExpression') {
      const value = this.#constantsOf(node.elements)
      return value && { value }
    }
    if (node.type === 'TemplateLiteral') {
      const parts = this.#constantsOf(node.expressions)
      const raw = node.quasis.map((quasi) => quasi.value.cooked ?? '')
      return parts && { value: String.raw({ raw }, ...parts) }
    }
    if (node.type === 'BinaryExpression' && node.operator === '+') {
      const sides = this.#constantsOf([node.left, node.right]) as string[] | undefined
      return sides && { value: sides[0] + sides[1] }
    }
    if (node.type === 'Identifier' && node.name === 'undefined') return { value: undefined }
    const variable = this.variableOf(node)
    return variable && 'value' in variable ? variable : undefined
  }

  /** The variable that `C.vars.name` means. */
  variableOf(node: Node): Variable | undefined {
    const [root, group, name, ...more] = this.#namesOf(node)
    const isVariable = root === 'C' && group === 'vars' && name && more.length === 0
    return isVariable ? this.#scope.variable(name) : undefined
  }

  /** The table of a `C.Lookup(...)` whose arguments are constant. Its index is built now. */
  #lookupOf(node: Node): LookupView | undefined {
    if (node.type !== 'CallExpression') return undefined
    const [root, name, ...more] = this.#namesOf(node.callee)
    if (root !== 'C' || !LOOKUPS.has(name) || more.length > 0) return undefined
    const given = this.#constantsOf(node.arguments)
    const open = Reflect.get(this.#scope.library, name)
    const view = given && this.#at(node, () => open(...given))
    return view instanceof LookupView ? view : undefined
  }

  check(node: Node): void {
    if (node.type === 'MemberExpression') this.#checkMember(node)
    if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return
    if (this.#namesOf(node.callee).join('.') === 'C.Crypto.createHmac') this.#checkKey(node)
    const view = keyOf(node.callee) === 'match' && this.#lookupOf(unwrap(node.callee.object))
    const columns = view && this.#constantOf(node.arguments[1])?.value
    if (view && columns) this.#at(node.arguments[1], () => view.require(columns))
  }

  /** Without its key, an HMAC would fail on every event, or be one that anybody can compute. */
  #checkKey(call: CallExpression): void {
    const key = call.arguments[1]
    const constant = key ? this.#constantOf(key) : { value: undefined }
    if (constant && !constant.value) {
      throw errorInSource(this.#source, call.start, 'The key of C.Crypto.createHmac is not set')
    }
    const requireSet = (wrapped: Node): void => {
      const node = unwrap(wrapped)
      const [root, group, name] = this.#namesOf(node)
      if (root === 'C' && group === 'env' && name) reveal({ env: name }, this.#scope.library)
      // Where there is a choice, as in `a ?? b`, no one variable is needed.
      else if (node.type !== 'LogicalExpression' && node.type !== 'ConditionalExpression') {
        childrenOf(node).forEach(requireSet)
      }
    }
    requireSet(key)
  }

  /** Cribl gives `undefined` for these, and published packs rely on it, so they only get a warning. */
  #checkMember(node: Node): void {
    const [root, ...keys] = this.#namesOf(node)
    const key = keys.at(-1)
    if (root !== 'C' || !key || keys.length > 2 || keys[0] === 'env') return
    const { library } = this.#scope
    const inherited = this.variableOf(node)?.warning
    if (inherited) this.#warn(node, `C.vars.${key}`, `In C.vars.${key}, ${inherited}`)
    const owner = keys.length === 1 ? library : Reflect.get(library, keys[0])
    if (typeof owner !== 'object' || key in owner) return
    const subject = `C.${keys.join('.')}`
    const cause = `${subject} is not defined${didYouMean(key, Object.keys(owner))}`
    // In Cribl these hide or reveal data, so no result can be right without them.
    if (keys[0] === 'Crypto')
      throw errorInSource(this.#source, node.start, `${subject} is not defined`)
    this.#warn(node, subject, cause)
  }

  /** Events hold no functions, so a call of a name that nothing standard has is a slip. */
  checkCallee({ callee }: CallExpression): void {
    const { globals } = this.#scope
    const [root, ...keys] = this.#namesOf(callee)
    const name = callee.type === 'Identifier' ? callee.name : keyOf(callee)
    if (name === undefined || (root === 'C' && keys.length <= 2)) return
    const owners = [...globals.values()].flatMap((global) => [global, global.prototype ?? {}])
    const isKnown =
      callee.type === 'Identifier'
        ? globals.has(name)
        : OTHER_METHODS.test(name) || name in [].keys() || owners.some((owner) => name in owner)
    if (isKnown) return
    const near = didYouMean(name, Object.getOwnPropertyNames(String.prototype))
    this.#warn(callee, name, `There is no function "${name}"${near}`)
  }

  #warn(node: Node, subject: string, cause: string): void {
    this.#at(node, () => this.#scope.warn(subject, cause))
  }

  #constantsOf(nodes: (Node | null)[]): unknown[] | undefined {
    const constants = nodes.map((node) => this.#constantOf(node))
    return constants.includes(undefined) ? undefined : constants.map((constant) => constant?.value)
  }

  #at<Result>(node: Node, resolve: () => Result): Result {
    try {
      return resolve()
    } catch (error) {
      throw errorInSource(this.#source, node.start, messageOf(error), { cause: error })
    }
  }
}
