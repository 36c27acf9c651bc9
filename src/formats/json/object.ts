import type { ByteText } from '../../core/bytes.ts'
import { Shape } from '../slots/shape.ts'
import { Slots } from '../slots/slots.ts'
import { type Notation, Positions, Source } from '../slots/source.ts'
import { decodeString } from './decode.ts'
import type { LayoutGuess } from './layout.ts'
import { CLOSE_BRACE, COMMA, JsonScanner, MAX_FIELDS, OPEN_BRACE, QUOTE } from './scanner.ts'

/** Reads an object's values in place of the scanner. */
export interface ValueReader {
  /** Of its own, as the values may be objects that are read in turn. */
  positions: Positions
  /** Gives the value's end, or -1. */
  value(scanner: JsonScanner, name: string, start: number): number
}

const PLAIN_VALUES: ValueReader = {
  positions: new Positions(),
  value: (scanner, _name, start) => scanner.value(start, 1),
}

/** Checks the object that opens at `start`, and finds its members. Else `scanner.fault` says why not. */
export function scanObject(
  scanner: JsonScanner,
  start: number,
  guess?: LayoutGuess,
  reader = PLAIN_VALUES,
): Source | undefined {
  const { text, gaps } = scanner
  const { positions } = reader
  if (scanner.code(start) !== OPEN_BRACE) return void scanner.fail(start)
  const layoutEnd = guess ? guess.match(text, start) : -1
  const layout = layoutEnd < 0 ? undefined : guess?.layout
  let isIrregular = false
  let shape = layout ? layout.shape : Shape.EMPTY
  let at = layout ? layoutEnd : scanner.space(start + 1)
  while (shape.size > 0 || scanner.code(at) !== CLOSE_BRACE) {
    if (scanner.code(at) !== QUOTE) return void scanner.fail(at)
    let slot = shape.size
    let longer = shape.expected(text, at + 1)
    let keyEnd = longer ? at + longer.lastName.length + 2 : at
    if (!longer || scanner.code(keyEnd - 1) !== QUOTE) {
      keyEnd = scanner.string(at)
      if (keyEnd < 0) return undefined
      const name = decodeString(text, at, keyEnd)
      longer = shape.with(name)
      // As in `JSON.parse`, the last value of a key wins. A layout would find the first.
      if (longer === shape && layout) return scanObject(scanner, start, undefined, reader)
      if (longer === shape) slot = shape.slotOf(name)
      isIrregular ||= longer === shape || longer.keyAt(slot).length !== keyEnd - at + 1
    }
    shape = longer
    if (slot === MAX_FIELDS && scanner.isLimited) return void scanner.refuse('too many fields')
    const valueStart = scanner.colon(keyEnd)
    const valueEnd = valueStart < 0 ? -1 : reader.value(scanner, shape.nameAt(slot), valueStart)
    if (valueEnd < 0) return undefined
    positions.put(slot, valueStart, valueEnd)
    at = scanner.space(valueEnd)
    if (scanner.code(at) === CLOSE_BRACE) break
    if (scanner.code(at) !== COMMA) return void scanner.fail(at)
    at = scanner.space(at + 1)
  }
  guess?.learn(text, start, at + 1, layout !== undefined)
  positions.shape = shape
  const isSpaced = scanner.gaps > gaps || layout?.isSpaced
  const notation: Notation = isIrregular ? 'irregular' : isSpaced ? 'spaced' : 'compact'
  return new Source(text, positions, notation, start, at + 1, layout, layoutEnd)
}

/** The object that is the whole text, white space aside; undefined for any other text. */
export function parseObject(text: ByteText, options?: { limited: boolean }): Slots | undefined {
  const scanner = new JsonScanner(text, options)
  const source = scanObject(scanner, scanner.space(0))
  return source && scanner.space(source.end) === text.length ? new Slots(source) : undefined
}

/** A JSON string, which may be cut short. */
export const STRING = /"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)/gs.source
const SPACE = new RegExp(`(${STRING})|[ \\t\\r\\n]+`, 'gs')

/** Valid JSON without the white space between its tokens. */
export const compactJson = <Text extends string>(json: Text): Text =>
  json.replace(SPACE, '$1') as Text
