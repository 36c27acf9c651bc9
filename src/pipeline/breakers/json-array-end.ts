import { CLOSE_BRACKET, COMMA, type JsonScanner } from '../../formats/json/scanner.ts'
import { Extent } from './json-extent.ts'

/** The array's text is held until its end is found, and its events are then made at once. */
const MAX_BYTES = 64 << 20
const MAX_ELEMENTS = 500_000

/** From just inside an array, flawed or not, to just after it. */
export function arrayEnd(scanner: JsonScanner, start: number): number | 'unfinished' | 'too far' {
  const { text } = scanner
  let elements = 0
  for (let at = start; ; ) {
    at = scanner.space(at)
    if (at - start > MAX_BYTES || elements > MAX_ELEMENTS) return 'too far'
    if (at === text.length) return 'unfinished'
    const code = scanner.code(at)
    if (code === CLOSE_BRACKET) return at + 1
    if (code === COMMA) at++
    else {
      elements++
      let end = scanner.value(at)
      if (end < 0 && scanner.fault !== 'unfinished') end = new Extent(true).find(text, at)
      at = end < 0 ? text.length : end
    }
  }
}
