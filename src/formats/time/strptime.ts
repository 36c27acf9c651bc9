import { COMMA, DOT, isDigit, isLetter, NARROW_SPACES, oneOf, toLowerCase } from './characters.ts'
import { LATEST_INSTANT } from './epoch.ts'
import type { TimeReader } from './finder.ts'
import { FormatReading, resolve } from './format-reading.ts'
import { type Dialect, type FormatToken, tokenize } from './format-tokens.ts'
import type { Gaps, Reading } from './reading.ts'
import { DIRECTIVES, type ReadDirective } from './strptime-directives.ts'
import type { Zone } from './zone.ts'

/** How many characters `%*` may pass. */
export const LONGEST_SKIP = 200

const KNOWN = { ...DIRECTIVES, '*': true }
const isWhitespace = oneOf(' \t\r\n')

/** Letters match in either case, and white space matches any amount of it. */
function literal(character: string): ReadDirective {
  const code = character.charCodeAt(0)
  if (isWhitespace(code) || NARROW_SPACES.includes(character)) return skipWhitespace
  if (!isLetter(code)) return (reading) => reading.skip(code)
  return (reading) => reading.skip(toLowerCase(code)) || reading.skip(code & ~32)
}

function skipWhitespace(reading: Reading): boolean {
  for (;;) {
    const code = reading.peek()
    if (isWhitespace(code)) reading.position++
    else if (code < 128 || !reading.skipAny(NARROW_SPACES)) return true
  }
}

/** Whether the token is the point between seconds and their fraction. */
function opensFraction(tokens: FormatToken[], index: number): boolean {
  const isOneOf = (names: string, token?: FormatToken) =>
    typeof token === 'object' && names.includes(token.name)
  const isPoint = tokens[index] === '.' || tokens[index] === ','
  return isPoint && isOneOf('Ss', tokens[index - 1]) && isOneOf('LfN', tokens[index + 1])
}

/** Java and Go leave out a fraction that is zero. */
function optionalAfter(point: string, fraction: ReadDirective): ReadDirective {
  const code = point.charCodeAt(0)
  return (reading) => {
    if (reading.skip(code)) return fraction(reading)
    const isOtherPoint =
      (reading.peek() === DOT || reading.peek() === COMMA) && isDigit(reading.peek(1))
    return !isOtherPoint
  }
}

/** Takes the steps at the nearest place where they fit, but never within a number or a word. */
function afterAnyText(steps: ReadDirective[]): ReadDirective {
  return (reading) => {
    const { position, millisecond } = reading
    const last = Math.min(position + LONGEST_SKIP, reading.to)
    for (let at = position; at <= last; at++) {
      const isSameKind = isDigit(reading.codeAt(at)) ? isDigit : isLetter
      if (isSameKind(reading.codeAt(at - 1)) && isSameKind(reading.codeAt(at))) continue
      reading.position = at
      reading.millisecond = millisecond
      if (steps.every((step) => step(reading))) return true
    }
    return false
  }
}

/** Each `%*` settles where the part up to the next one fits, so nothing is tried twice. */
function compileFormat(tokens: FormatToken[]): ReadDirective[] {
  const skip = tokens.findLastIndex((token) => typeof token === 'object' && token.name === '*')
  if (skip < 0) return compileSteps(tokens)
  return [
    ...compileFormat(tokens.slice(0, skip)),
    afterAnyText(compileSteps(tokens.slice(skip + 1))),
  ]
}

function compileSteps(tokens: FormatToken[]): ReadDirective[] {
  return tokens.flatMap((token, index) => {
    const [previous, next] = [tokens[index - 1], tokens[index + 1]]
    if (opensFraction(tokens, index)) return []
    if (typeof token === 'string') return token.split('').map(literal)
    const step = DIRECTIVES[token.name]({
      width: token.width,
      touchesNext: typeof next === 'object' && !/z$/i.test(next.name),
      followsPoint: typeof previous === 'string' && /[.,]$/.test(previous),
    })
    return opensFraction(tokens, index - 1) ? optionalAfter(previous as string, step) : step
  })
}

/** Reads a time in a strptime format, right at `from`. Text may follow it. */
export class TimeParser implements TimeReader {
  start = 0
  end = 0
  readonly #steps: ReadDirective[]
  readonly #reading: FormatReading

  /** Throws if the format has an unknown directive, or can't be what was meant. */
  constructor(format: string, zone: Zone, now: () => number, dialect: Dialect = 'cribl') {
    const tokens = tokenize(format, dialect, KNOWN)
    if (tokens.every((token) => typeof token === 'string' || token.name === '*')) {
      throw new Error(`The time format "${format}" has no directive, such as %Y or %H`)
    }
    const names = tokens.map((token) => (typeof token === 'object' ? token.name : '')).join('')
    if (/M.*M/.test(names) && /[de]/.test(names) && !/[mbB]/.test(names)) {
      throw new Error(
        `The time format "${format}" has minutes twice and no month, which is %m, or Java's MM`,
      )
    }
    this.#steps = compileFormat(tokens)
    this.#reading = new FormatReading(zone, now)
  }

  get zoneName(): string {
    return this.#reading.zoneName
  }

  get lacks(): Gaps {
    return this.#reading.lacks
  }

  find(text: string, from = 0, to = text.length): number | undefined {
    const reading = this.#reading
    reading.open(text, from, to)
    reading.clear()
    skipWhitespace(reading)
    this.start = reading.position
    for (const step of this.#steps) if (!step(reading)) return undefined
    this.end = reading.position
    const instant = resolve(reading)
    return instant <= LATEST_INSTANT ? instant : undefined
  }
}
