import type { ByteText } from '../../core/bytes.ts'
import { wildcardList } from '../../core/wildcards.ts'
import { parsePath } from '../../event/field-path.ts'
import { LayoutGuess } from '../../formats/json/layout.ts'
import { scanObject } from '../../formats/json/object.ts'
import {
  CLOSE_BRACKET,
  COMMA,
  JsonScanner,
  OPEN_BRACE,
  OPEN_BRACKET,
} from '../../formats/json/scanner.ts'
import type { Emitter } from './emitter.ts'
import { arrayEnd } from './json-array-end.ts'
import { JsonDocument } from './json-document.ts'
import { type ElementOptions, Elements } from './json-elements.ts'
import { Extent } from './json-extent.ts'
import { JsonTime } from './json-time.ts'
import { ParentFields } from './parent-fields.ts'
import { Pieces } from './pieces.ts'
import type { RuleConfig } from './schema.ts'
import type { Splitter } from './splitter.ts'
import type { Timer } from './timer.ts'

/** How much of a document may stand before its array, and after it. */
const MAX_SURROUNDING_BYTES = 8 << 20
/** Enough text after a position that the scanner's verdict on it is final. */
const MARGIN = 8
const ARRAY_OPENING_BYTES = 256
/** Tells an array from a line of text such as `[INFO] ready` or `[12] started`. */
const GUESS = new LayoutGuess()
const ARRAY_OPENING = /^\[\s*(?:$|[{["\]]|(?:[-+.\deE]+|true|false|null)\s*(?:,|\]\s*(?:$|[{[])))/

const WAIT = -1

/** A scanner is slow to go back, so each pass over the text has its own. */
type Scanners = Record<'values' | 'documents' | 'ahead', JsonScanner>

/** The elements of arrays, at the top or under a key, and objects that stand on their own. */
export function jsonArray(
  config: RuleConfig,
  timer: Timer,
  unroll?: ElementOptions['unroll'],
): (emitter: Emitter) => Splitter {
  const ownPath = config.jsonArrayField?.trim() ? parsePath(config.jsonArrayField) : undefined
  const isRemoved = config.fieldsToRemove.length ? wildcardList(config.fieldsToRemove) : undefined
  const isListed = wildcardList(config.parentFieldsToCopy)
  const isCopied = (name: string) => isListed(name) && !isRemoved?.(name)
  const time = new JsonTime(timer, config.jsonTimeField)
  const options = { time, copiesKeys: config.jsonExtractAll, isRemoved, unroll }
  return (emitter) => {
    const path = ownPath ?? emitter.arrival.arrayPath
    const newDocument = path && (() => new JsonDocument(path, isCopied))
    const elements = new Elements(emitter, options)
    const body = new ArrayBody(emitter, elements, newDocument, config.parentFieldsToCopy)
    return (text, final) => body.split(text, final)
  }
}

class ArrayBody {
  readonly #emitter: Emitter
  readonly #elements: Elements
  readonly #newDocument: (() => JsonDocument) | undefined
  readonly #parentNames: readonly string[]
  readonly #pieces: Pieces
  #inTopArray = false
  /** The document whose array is being read, or has just been. */
  #document: JsonDocument | undefined
  #parents: ParentFields | undefined
  #afterArray = false
  /** The value being read that is not a plain event, and how much of the held text it has seen. */
  #extent: Extent | undefined
  #extentRead = 0

  constructor(
    emitter: Emitter,
    elements: Elements,
    newDocument: (() => JsonDocument) | undefined,
    parentNames: readonly string[],
  ) {
    this.#emitter = emitter
    this.#elements = elements
    this.#newDocument = newDocument
    this.#parentNames = parentNames
    this.#pieces = new Pieces(emitter, (text, start, end) => elements.addInvalid(text, start, end))
  }

  split(text: ByteText, final: boolean): number {
    const values = new JsonScanner(text)
    const scanners = { values, documents: new JsonScanner(text), ahead: new JsonScanner(text) }
    let at = 0
    for (;;) {
      if (this.#extent) {
        at = this.#readExtent(this.#extent, text, at, final)
        if (this.#extent) return at
      }
      at = values.space(at)
      if (at === text.length) break
      const next = this.#step(scanners, at, final)
      if (next === WAIT) return at
      at = next
    }
    if (final && (this.#document || this.#inTopArray)) {
      this.#emitter.countInvalid()
      this.#closeDocument()
    }
    return at
  }

  #step(scanners: Scanners, at: number, final: boolean): number {
    const { values, documents } = scanners
    const document = this.#document
    if (document && this.#afterArray) return this.#readTail(document, documents, at, final)
    const code = values.code(at)
    if (code === COMMA) return at + 1
    if (code === CLOSE_BRACKET && (document || this.#inTopArray)) {
      if (document) this.#afterArray = true
      else this.#inTopArray = false
      return at + 1
    }
    if (document) return this.#readValue(values, at, final)
    if (code === OPEN_BRACE && this.#newDocument) {
      const inside = this.#readHead(this.#newDocument(), scanners, at, final)
      if (inside !== undefined) return inside
    }
    if (code === OPEN_BRACE || this.#inTopArray) return this.#readValue(values, at, final)
    if (code !== OPEN_BRACKET) return this.#beginExtent(at)
    const opening = values.text.slice(at, at + ARRAY_OPENING_BYTES)
    if (opening.length < ARRAY_OPENING_BYTES && !final) return WAIT
    this.#inTopArray = ARRAY_OPENING.test(opening)
    return this.#inTopArray ? at + 1 : this.#beginExtent(at)
  }

  #readValue(scanner: JsonScanner, start: number, final: boolean): number {
    const { maxBytes } = this.#emitter
    const isObject = scanner.code(start) === OPEN_BRACE
    const object = isObject ? scanObject(scanner, start, GUESS) : undefined
    const end = isObject ? (object?.end ?? -1) : scanner.value(start)
    if (!final && mayGrow(scanner, start, end, maxBytes)) return WAIT
    if (end < 0 || end - start > maxBytes) return this.#beginExtent(start)
    if (object) this.#elements.addObject(object)
    else if (/[^\s,\]]/.test(scanner.text.charAt(end))) return this.#beginExtent(start)
    else this.#emitter.text(scanner.text, start, end)
    return end
  }

  /** The position inside the document's array; undefined if it has none, and so is an event. */
  #readHead(document: JsonDocument, { documents, ahead }: Scanners, start: number, final: boolean) {
    const inside = document.readHead(documents, start)
    if (!final && mayGrow(documents, start, inside, MAX_SURROUNDING_BYTES)) return WAIT
    if (inside < 0 || inside - start > MAX_SURROUNDING_BYTES) return undefined
    if (this.#parentNames.length > 0) {
      const parents = this.#parentsOf(document, ahead, inside, final)
      if (!parents) return WAIT
      this.#parents = new ParentFields(this.#emitter, parents)
    }
    this.#document = document
    return inside
  }

  /** Looks past the array, unless every listed key stands before it. Undefined if it must wait. */
  #parentsOf(document: JsonDocument, scanner: JsonScanner, inside: number, final: boolean) {
    const before = new Map(document.parents)
    if (this.#parentNames.every((name) => before.has(name))) return before
    const tail = arrayEnd(scanner, inside)
    if (tail === 'unfinished' && !final) return undefined
    if (typeof tail !== 'number') return before
    const end = document.readTail(scanner, tail)
    if (!final && mayGrow(scanner, tail, end, MAX_SURROUNDING_BYTES)) return undefined
    return end >= 0 && end - tail <= MAX_SURROUNDING_BYTES ? document.parents : before
  }

  #readTail(document: JsonDocument, scanner: JsonScanner, start: number, final: boolean): number {
    const end = document.readTail(scanner, start)
    if (!final && mayGrow(scanner, start, end, MAX_SURROUNDING_BYTES)) return WAIT
    const isRead = end >= 0 && end - start <= MAX_SURROUNDING_BYTES
    this.#closeDocument(isRead ? document.parents : undefined)
    return isRead ? end : this.#beginExtent(start)
  }

  #closeDocument(parents?: ReadonlyMap<string, unknown>): void {
    this.#parents?.close(parents)
    this.#parents = undefined
    this.#document = undefined
    this.#afterArray = false
  }

  #beginExtent(start: number): number {
    this.#extent = new Extent(this.#inTopArray || this.#document !== undefined)
    this.#extentRead = 0
    return start
  }

  #readExtent(extent: Extent, text: ByteText, start: number, final: boolean): number {
    const found = extent.find(text, start + this.#extentRead)
    if (found < 0 && !final) {
      const kept = this.#pieces.hold(text, start, text.length)
      this.#extentRead = text.length - kept
      return kept
    }
    const end = found < 0 ? text.length : found
    this.#pieces.close(text, start, end)
    this.#extent = undefined
    return end
  }
}

/** Whether more text could change what the scanner made of a value that may take `limit` bytes. */
function mayGrow(scanner: JsonScanner, start: number, end: number, limit: number): boolean {
  const { length } = scanner.text
  const isOpen = end < 0 ? scanner.fault === 'unfinished' : end === length
  return isOpen && length - start <= limit + MARGIN
}
