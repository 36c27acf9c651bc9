import { escapedJson } from '../../core/values.ts'
import { isReserved } from '../../event/names.ts'
import type { Field } from './specimen.ts'

// Writes parts of steps. What a sample holds must stay text in them.

const SAFE_KEY = /^[\w@#][\w@#.:/ -]*(?<! )$/
/** Names that JavaScript or the dialect would not read as a field. */
const TAKEN =
  /^(?:C|NaN|Infinity|arguments|await|break|case|catch|class|const|continue|debugger|default|delete|do|else|enum|eval|export|extends|false|finally|for|function|if|implements|import|in|instanceof|interface|let|new|null|package|private|protected|public|return|static|super|switch|this|throw|true|try|typeof|undefined|var|void|while|with|yield)$/

const isIdentifier = (key: string): boolean => /^[a-z_]\w*$/i.test(key) && !TAKEN.test(key)

/** Whether expressions and field lists can name it. */
export const isNameable = ({ keys, isCopy }: Field): boolean =>
  !isCopy &&
  !isReserved(keys[0]) &&
  keys.every((key) => SAFE_KEY.test(key) && !/^(?:constructor|prototype|__proto__)$/.test(key))

export const literal = (value: unknown): string =>
  typeof value === 'string'
    ? `'${escapedJson(value).replaceAll("'", "\\'")}'`
    : JSON.stringify(value)

/** A regex's source that matches just the text. */
export const escaped = (text: string): string =>
  text
    .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
    .replace(/[\0-\x1f\u2028\u2029]/g, (mark) => RegExp.escape(mark))

/** The expression that reads a field. */
export const reading = ({ keys: [first, ...rest] }: Field): string =>
  (isIdentifier(first) ? first : `__e[${literal(first)}]`) +
  rest.map((key) => (isIdentifier(key) ? `.${key}` : `[${literal(key)}]`)).join('')

/** As a field list names it. */
export const pathOf = ({ keys }: Field): string =>
  keys.map((key) => (/^[\w@-]+$/.test(key) ? key : `'${key}'`)).join('.')

export const allOf = (...tests: (string | undefined)[]): string =>
  tests
    .filter((test) => test !== undefined)
    .map((test, _, all) => (all.length > 1 && test.includes(' || ') ? `(${test})` : test))
    .join(' && ')

/** A function of a pipeline, as it is written in a config. */
export interface Step {
  id: string
  filter?: string
  conf?: object
}

export const setting = (name: string, value: string, filter: string): Step => ({
  id: 'eval',
  filter,
  conf: { add: [{ name, value }] },
})

export const removing = (fields: Field[], filter: string): Step => ({
  id: 'eval',
  filter,
  conf: { remove: fields.map(pathOf) },
})

/** A cut that is yet to be tried. */
export interface Idea {
  kind: 'drop' | 'sample' | 'suppress' | 'aggregate' | 'empty' | 'repeated' | 'boilerplate'
  title: string
  steps: Step[]
  /** It spares the events that a `sigma` step has marked. */
  needsMarks?: boolean
}
