import { Buffer } from 'node:buffer'
import { textOf } from '../../../core/values.ts'
import { DECIMAL } from '../../../expressions/exact-numbers.ts'
import { anyValue } from '../../../expressions/query/compile.ts'
import {
  type Condition,
  joined,
  MESSAGE,
  not,
  type Operator,
  type Pattern,
} from '../../../expressions/query/condition.ts'
import { isInRange, newAddress, readAddress, readRange } from '../../../formats/ip.ts'
import { translatePcre } from '../../../formats/regex/dialects/translate.ts'
import { Regex } from '../../../formats/regex/regex.ts'
import { numberOf } from '../../state/readings.ts'
import {
  ANY,
  base64Offsets,
  DASH,
  DASHES,
  ENCODINGS,
  expanded,
  ONE,
  type Pieces,
  type Placeholders,
  piecesOf,
  spelledDashes,
  withDashes,
} from './strings.ts'
import { TIME_PARTS, timePartOf } from './time-parts.ts'

const ORDERS: Record<string, Operator> = { lt: '<', lte: '<=', gt: '>', gte: '>=' }
const PLACES = ['contains', 'startswith', 'endswith']
const REGEX_FLAGS = ['i', 'm', 's', 'ignorecase', 'multiline', 'dotall']
/** Each spelling of so many dashes is a literal for the index. More make a regex. */
const MOST_SPELLED_DASHES = 2

export const COMPARISONS: Record<string, (value: number, bound: number) => boolean> = {
  lt: (value, bound) => value < bound,
  lte: (value, bound) => value <= bound,
  gt: (value, bound) => value > bound,
  gte: (value, bound) => value >= bound,
  eq: (value, bound) => value === bound,
  neq: (value, bound) => value !== bound,
}

interface ValueType {
  /** The modifiers that choose it, and those that may stand beside them. */
  own: string[]
  others: string[]
  condition(name: string, value: string, modifiers: string[]): Condition
}

const test = (name: string, holds: (value: unknown) => boolean): Condition => ({
  kind: 'test',
  names: [name],
  holds,
})

const compare = (name: string, operator: Operator, ...patterns: Pattern[]): Condition => ({
  kind: 'compare',
  name,
  operator,
  patterns,
})

function numeric(value: string): string {
  if (DECIMAL.test(value)) return value
  // YAML, and so pySigma, takes this for an integer.
  if (/^0x[\da-fA-F]+$/.test(value)) return String(BigInt(value))
  throw new Error(`"${value}" is not a number`)
}

const orderIn = (modifiers: string[]) => modifiers.find((each) => Object.hasOwn(ORDERS, each))

function placed(pieces: Pieces, place: string): Pieces {
  const before: Pieces = place === 'startswith' ? [] : [ANY]
  const after: Pieces = place === 'endswith' ? [] : [ANY]
  return [...before, ...pieces, ...after]
}

function transformed(value: string, modifiers: string[]): Pieces[] {
  let encode: ((text: string) => Buffer) | undefined
  let values = [piecesOf(value)]
  for (const modifier of modifiers) {
    if (PLACES.includes(modifier)) values = values.map((pieces) => placed(pieces, modifier))
    else if (modifier === 'windash') values = values.map(withDashes)
    else if (modifier in ENCODINGS) encode = ENCODINGS[modifier]
    else if (modifier.startsWith('base64')) {
      values = values.flatMap(spelledDashes).flatMap((pieces) => {
        if (pieces.some((piece) => typeof piece !== 'string')) {
          throw new Error(`${modifier} cannot encode a wildcard, and so comes before contains`)
        }
        const bytes = encode?.(pieces.join('')) ?? Buffer.from(pieces.join(''))
        const texts = modifier === 'base64' ? [bytes.toString('base64')] : base64Offsets(bytes)
        return texts.map((text) => [text])
      })
      encode = undefined
    }
  }
  if (!encode) return values
  const asText = (piece: Pieces[number]) =>
    typeof piece === 'string' ? encode(piece).toString('latin1') : piece
  return values.flatMap(spelledDashes).map((pieces) => pieces.map(asText))
}

function ofPieces(name: string, pieces: Pieces, keepsCase: boolean): Condition {
  const dashes = pieces.filter((piece) => piece === DASH).length
  if (dashes > MOST_SPELLED_DASHES || pieces.includes(ONE)) {
    const sources = { [ANY]: '.*', [ONE]: '.', [DASH]: `[${DASHES.join('')}]` }
    const inner = pieces.map((each) =>
      typeof each === 'string' ? RegExp.escape(each) : sources[each],
    )
    const source = `^${inner.join('')}$`.replace(/^\^\.\*|(?<!\\)\.\*\$$/g, '')
    return { kind: 'regex', name, regex: new Regex(source, keepsCase ? 'su' : 'isu') }
  }
  const patterns = spelledDashes(pieces).map((spelled) => {
    const parts = ['']
    for (const piece of spelled) {
      if (piece === ANY) parts.push('')
      else parts[parts.length - 1] += piece
    }
    return { parts, keepsCase }
  })
  return compare(name, '=', ...patterns)
}

const TEXT: ValueType = {
  own: [],
  others: [...PLACES, ...Object.keys(ENCODINGS), 'cased', 'windash', 'base64', 'base64offset'],
  condition(name, value, modifiers) {
    // A keyword may stand anywhere.
    const isLoose = name === MESSAGE && !modifiers.some((each) => PLACES.includes(each))
    const values = transformed(value, isLoose ? [...modifiers, 'contains'] : modifiers)
    return anyOf(values.map((pieces) => ofPieces(name, pieces, modifiers.includes('cased'))))
  },
}

function referenceTest(modifiers: string[]): (value: unknown, other: unknown) => boolean {
  const order = orderIn(modifiers)
  if (order) {
    return (value, other) =>
      COMPARISONS[order](numberOf(value) ?? Number.NaN, numberOf(other) ?? Number.NaN)
  }
  const fold = (value: unknown) =>
    modifiers.includes('cased') ? textOf(value) : textOf(value).toLowerCase()
  if (modifiers.includes('contains')) return (value, other) => fold(value).includes(fold(other))
  if (modifiers.includes('startswith')) return (value, other) => fold(value).startsWith(fold(other))
  if (modifiers.includes('endswith')) return (value, other) => fold(value).endsWith(fold(other))
  return (value, other) => fold(value) === fold(other)
}

const TYPES: ValueType[] = [
  {
    own: ['exists'],
    others: [],
    condition(name, value) {
      if (!/^(?:true|false|yes|no)$/i.test(value)) throw new Error('exists takes true or false')
      const isWanted = /^[ty]/i.test(value)
      return test(name, (found) => (found !== undefined) === isWanted)
    },
  },
  {
    own: ['fieldref'],
    others: [...PLACES, ...Object.keys(ORDERS), 'cased'],
    condition(name, otherName, modifiers) {
      const matches = referenceTest(modifiers)
      const holds = (values: unknown, others: unknown) =>
        anyValue((value) => anyValue((other) => matches(value, other))(others))(values)
      return { kind: 'test', names: [name, otherName], holds }
    },
  },
  {
    own: ['re'],
    others: [...REGEX_FLAGS, ...PLACES],
    condition(name, value, modifiers) {
      const flags = REGEX_FLAGS.flatMap((flag, at) =>
        modifiers.includes(flag) ? 'ims'[at % 3] : [],
      )
      let source = modifiers.includes('startswith') ? `^(?:${value})` : value
      if (modifiers.includes('endswith')) source = `(?:${source})$`
      const { regex } = translatePcre(flags.length > 0 ? `(?${flags.join('')})${source}` : source)
      return { kind: 'regex', name, regex }
    },
  },
  {
    own: ['cidr'],
    others: [],
    condition(name, value) {
      const [network, address] = [newAddress(), newAddress()]
      const length = readRange(value, network)
      if (length < 0) throw new Error(`"${value}" is not a CIDR range`)
      const isInside = (found: unknown) =>
        readAddress(textOf(found), address) && isInRange(address, network, length)
      return test(name, anyValue(isInside))
    },
  },
  {
    own: TIME_PARTS,
    others: Object.keys(ORDERS),
    condition(name, value, modifiers) {
      const part = modifiers.find((each) => TIME_PARTS.includes(each)) as string
      const holds = COMPARISONS[orderIn(modifiers) ?? 'eq']
      const bound = Number(numeric(value))
      return test(
        name,
        anyValue((found) => holds(timePartOf(found, part), bound)),
      )
    },
  },
  {
    own: Object.keys(ORDERS),
    others: [],
    condition: (name, value, modifiers) =>
      compare(name, ORDERS[orderIn(modifiers) as string], {
        parts: [numeric(value)],
        keepsCase: true,
      }),
  },
]

/** Of one field. Its patterns make one list, which is tested faster. */
function anyOf(conditions: Condition[]): Condition {
  const isList = (each: Condition) => each.kind === 'compare' && each.operator === '='
  const lists = conditions.filter(isList) as Extract<Condition, { kind: 'compare' }>[]
  if (lists.length < 2) return joined('or', conditions)
  const list = { ...lists[0], patterns: lists.flatMap(({ patterns }) => patterns) }
  return joined('or', [list, ...conditions.filter((each) => !isList(each))])
}

function typeOf(modifiers: string[]): ValueType {
  const type = TYPES.find(({ own }) => modifiers.some((each) => own.includes(each))) ?? TEXT
  const chosen = modifiers.find((each) => type.own.includes(each))
  const allowed = [chosen, ...type.others, 'all', 'neq', 'expand']
  const stray = modifiers.find((each) => !allowed.includes(each))
  if (stray === undefined) return type
  throw new Error(chosen ? `"${stray}" cannot modify ${chosen}` : `"${stray}" is not a modifier`)
}

/** One entry of a selection, such as `Image|endswith: [...]`. With no field, the values are keywords. */
export function fieldCondition(key: string, given: unknown, placeholders: Placeholders): Condition {
  const [field, ...modifiers] = key.split('|')
  const name = field || MESSAGE
  const type = typeOf(modifiers)
  const values = Array.isArray(given) ? given : [given]
  const conditions = (values.length > 0 ? values : [null]).map((value) => {
    if (value === null && type === TEXT && field) return test(name, (found) => found == null)
    if (typeof value !== 'string') throw new Error('A value must be text or a number')
    const texts = modifiers.includes('expand') ? expanded(value, placeholders) : [value]
    return anyOf(texts.map((text) => type.condition(name, text, modifiers)))
  })
  const condition = modifiers.includes('all') ? joined('and', conditions) : anyOf(conditions)
  return modifiers.includes('neq') ? not(condition) : condition
}
