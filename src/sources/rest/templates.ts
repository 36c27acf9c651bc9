import type { Host } from '../../core/host.ts'
import { messageOf } from '../../core/log.ts'
import { reveal, type Secret } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { byId, findById } from '../../core/schema/nearest.ts'
import { type Fields, textOf } from '../../core/values.ts'
import { Event } from '../../event/event.ts'
import { checkDialect } from '../../expressions/dialect.ts'
import { createExpressions, type Expressions } from '../../expressions/index.ts'
import { parseExpression } from '../../expressions/syntax.ts'
import type { PollerContext } from '../pollers/poller.ts'
import type { Pairs, RestConfig } from './schema.ts'

/** A value of a request, over its variables. It throws what its expression does. */
export type Template = (variables: Fields) => unknown

export interface Pair {
  name: string
  value: Template
  isSecret: boolean
}

/** As `nextPageToken` and `token_type`, but not `X-PagerDuty-Token`. */
const NO_SECRET =
  /(?:^|[\W_]|next|start)(?:next|page|pg|paging|pagination|continu[a-z]*|cursor|skip|delta)[\W_]?(?:token|key)$|type$|url$/i

/** Of a header, parameter or variable. */
export const isSecretName = (name: string): boolean =>
  /authoriz|token|secret|passw|pwd|cookie|credential|bearer|signature|passphrase|jwt|assertion|(?:^|[\W_]|api|access|app|auth|private|license)keys?$|^x?-?(?:auth|sig|pass)$/i.test(
    name,
  ) && !NO_SECRET.test(name)

/** Such a value is kept out of the config too, but events hold it as their own data. */
const isIdentifierName = (name: string): boolean =>
  /(?:tenant|org|organi[sz]ation|account|customer|company|project|workspace|subscription|client|application|user)[\W_]?(?:id|uuid|name)?$|(?:domain|host|hostname|email|url)$/i.test(
    name,
  ) && !isSecretName(name)

/** Such as `wiz-api` or `text/plain`, which would parse as arithmetic. */
const PLAIN = /^(?!(?:state|secrets|C|__e)\.|(?:earliest|latest)[/+-]\d)[\w@$.,/+-]*$/
const MEANT_AS_CODE = /^\s*['"]|`|=>|\b(?:C|secrets)\.\w/

/** As in Cribl, a lone word and whatever is no expression stand for themselves. */
export function asExpression(text: string): string {
  if (PLAIN.test(text.trim())) return JSON.stringify(text.trim())
  try {
    checkDialect(text, parseExpression(text), false)
    return text
  } catch {
    if (text.includes('${') && !/^\s*['"]|`/.test(text)) return `\`${text}\``
    return MEANT_AS_CODE.test(text) ? text : JSON.stringify(text)
  }
}

/** What a template makes of a variable that has no value yet. */
export const isAbsent = (value: unknown): boolean =>
  value == null || ['', 'undefined', 'null'].includes(textOf(value))

/** Compiles the expressions of one source, and notes the secrets that they read. */
export class Templates {
  readonly expressions: Expressions
  /** The texts of the secrets that its config names. */
  readonly hidden = new Set<string>()
  /** Those of them that let their holder in, as a tenant's id does not. */
  readonly credentials = new Set<string>()
  readonly #host: Host
  readonly #secrets: Fields

  constructor(config: RestConfig, { expressionOptions, packs, host }: PollerContext) {
    const { pack } = config
    const own =
      pack === undefined ? [] : at(['pack'], () => findById(byId(packs), pack, 'pack').vars)
    const vars = [...(expressionOptions.vars ?? []), ...own]
    this.expressions = createExpressions({ ...expressionOptions, vars }).reportingTo((error) => {
      throw error
    })
    this.#host = host
    const named = Object.entries(config.secrets)
    this.#secrets = Object.fromEntries(
      named.map(([name, value]) => [name, this.#reveal(name, value, ['secrets', name])]),
    )
    const text = JSON.stringify(config)
    for (const { id, type } of vars) {
      if (!text.includes(id) || (type !== 'encryptedString' && !isSecretName(id))) continue
      this.#hide(id, this.expressions.value(`C.vars[${JSON.stringify(id)}]`)(new Event()))
    }
    for (const [, name] of text.matchAll(/\bC\.env(?:\??\.|\[\\?["'])(\w+)/g)) {
      if (isSecretName(name)) this.#hide(name, host.env[name])
    }
  }

  secret(value: Secret, key: string): string {
    return this.#reveal('secret', value, [key])
  }

  /** An expression, never plain text. `place` is its key in the config. */
  code(source: string, ...place: (string | number)[]): Template {
    const evaluate = at(place, () => {
      for (const [, name] of source.matchAll(/(?<![\w.])secrets\.(\w+)/g)) {
        if (!(name in this.#secrets)) throw new Error(`"secrets" has no "${name}"`)
      }
      return this.expressions.value(source, { locals: ['secrets'] })
    })
    return (variables) => {
      try {
        return evaluate(Event.fromObject(variables), this.#secrets)
      } catch (error) {
        throw new Error(`${place.join('.')} failed: ${messageOf(error)}`)
      }
    }
  }

  text(source: string, ...place: (string | number)[]): Template {
    return this.code(asExpression(source), ...place)
  }

  pairs(pairs: Pairs, ...place: string[]): Pair[] {
    return pairs.map(({ name, value }, index) => {
      if (typeof value === 'string') {
        const readsSecret = /\b(?:secrets\.|authToken\b)/.test(value)
        const isSecret = readsSecret || isSecretName(name)
        return { name, value: this.text(value, ...place, index, 'value'), isSecret }
      }
      const text = this.#reveal(name, value, [...place, index, 'value'])
      return { name, value: () => text, isSecret: true }
    })
  }

  #reveal(name: string, value: Secret, path: (string | number)[]): string {
    const text = at(path, () => reveal(value, this.#host))
    this.#hide(name, text)
    return text
  }

  #hide(name: string, value: unknown): void {
    if (typeof value !== 'string' || !value) return
    this.hidden.add(value)
    if (!isIdentifierName(name)) this.credentials.add(value)
  }
}
