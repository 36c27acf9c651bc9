import { Buffer } from 'node:buffer'
import { writeLatin1 } from '../../../core/write-text.ts'
import type { Detector, Findings } from './detector.ts'

const SLOT_BITS = 13
const WINDOW = 1 << 14
/** Past the text's end it holds older text, which can raise only a false alarm. */
const words = new Int32Array(WINDOW / 4 + 1)
const window = Buffer.from(words.buffer)

/** Four characters, less the case of letters, and with the others told only as digit-like or not. */
const folded = (word: number): number =>
  word & (Math.imul((word >>> 6) & 0x01010101, 0x0f) | 0x50505050)

const hashOf = (gram: number): number => Math.imul(gram, 0x9e3779b1)

const slotOf = (hash: number): number => hash >>> (32 - SLOT_BITS)

// A Bloom filter has two bits for a gram, both in its slot. It is small enough to stay in the cache.
const firstBit = (hash: number): number => hash >>> (27 - SLOT_BITS)
const secondBit = (hash: number): number => hash >>> (22 - SLOT_BITS)

/** 1 or 0, so that two answers need only one branch. */
function mayHave(filter: Int32Array, gram: number): number {
  const hash = hashOf(gram)
  const bits = filter[slotOf(hash)]
  return (bits >>> firstBit(hash)) & (bits >>> secondBit(hash)) & 1
}

const ANY_CHARACTER = [
  ' ',
  '0',
  ...Array.from({ length: 32 }, (_, at) => String.fromCharCode(64 + at)),
]

const gramOf = (text: string): number => folded(Buffer.from(text, 'latin1').readInt32LE())

/** A gap ranks as rare, since a run across two words is rarer than one inside either. */
const BY_FREQUENCY = 'etaoinsrlcdumphgfbywvkxjqz _-'

/** Words that most logs are full of, however rare their letters. */
const EVERYDAY =
  ' user server service session client agent with authorization token login application account name password access api control container convert tasks code private security '

function rarity(run: string): number {
  const plain = run.toLowerCase().replace(/[ -/]/g, ' ')
  const everyday = [plain.slice(0, 4), plain.slice(1)].filter((gram) => EVERYDAY.includes(gram))
  const ranks = Array.from(run.toLowerCase(), (character) => BY_FREQUENCY.indexOf(character) + 1)
  return ranks.reduce((sum, rank) => sum + rank) - 100 * everyday.length
}

/** Where the run starts that other text is least likely to hold: in `authorization`, not `ation`. */
function rarestRun(text: string, length: number): number {
  const sums = Array.from(text.slice(length - 1), (_, at) => rarity(text.slice(at, at + length)))
  return sums.indexOf(Math.max(...sums))
}

/** Runs of four characters at an even and an odd offset, so that a scan need try only every other position. */
function gramsOf(anchor: string): [gram: string, offset: number][] {
  const last = anchor.length - 4
  if (last > 0) {
    const rarest = rarestRun(anchor, 5)
    return [rarest, rarest + 1].map((offset) => [anchor.slice(offset, offset + 4), offset])
  }
  const before = ANY_CHARACTER.map((any): [string, number] => [any + anchor.slice(0, 3), -1])
  const after = ANY_CHARACTER.map((any): [string, number] => [anchor.slice(-3) + any, last + 1])
  if (last < 0) return [...before, ...after]
  return [...(rarestRun(anchor, 3) === 0 ? before : after), [anchor, 0]]
}

const FOLDED = new Uint8Array(256).map((_, code) => folded(code))

function standsAt(anchor: Uint8Array, text: string, start: number): boolean {
  if (start < 0 || start + anchor.length > text.length) return false
  for (let at = 0; at < anchor.length; at++) {
    if (FOLDED[text.charCodeAt(start + at) & 0xff] !== anchor[at]) return false
  }
  return true
}

const wordBefore = (at: number): number => (at > 0 ? folded(words[at - 1]) : 0)

const between = (word: number, next: number): number => (word >>> 16) | (next << 16)

/** The next word of the window at or across whose start an anchor may stand. */
function nextCandidate(filter: Int32Array, from: number, count: number): number {
  let last = wordBefore(from)
  for (let at = from; at < count; at++) {
    const word = folded(words[at])
    if ((mayHave(filter, between(last, word)) | mayHave(filter, word)) !== 0) return at
    last = word
  }
  return count
}

interface Entry {
  detector: Detector
  anchor: Uint8Array
  offset: number
  gram: number
  next: Entry | undefined
}

/** Finds where any of many short texts stand, at a cost that doesn't grow with their number. */
export class Anchors {
  readonly #filter = new Int32Array(1 << SLOT_BITS)
  /** By a gram's slot. A `Map` would be slower, and most events look here several times. */
  readonly #chains = new Array<Entry | undefined>(1 << SLOT_BITS).fill(undefined)

  constructor(detectors: readonly Detector[]) {
    for (const detector of detectors) {
      for (const written of detector.anchors) {
        const anchor = Uint8Array.from(written, (character) => FOLDED[character.charCodeAt(0)])
        for (const [text, offset] of gramsOf(written)) {
          const gram = gramOf(text)
          const hash = hashOf(gram)
          const slot = slotOf(hash)
          this.#filter[slot] |= (1 << firstBit(hash)) | (1 << secondBit(hash))
          this.#chains[slot] = { detector, anchor, offset, gram, next: this.#chains[slot] }
        }
      }
    }
  }

  scan(text: string, findings: Findings): void {
    const filter = this.#filter
    // Windows overlap, so that four characters that one of them cuts are whole in the next.
    for (let from = 0; from === 0 || from + 4 < text.length; from += WINDOW - 4) {
      const part = text.length > WINDOW ? text.slice(from, from + WINDOW) : text
      writeLatin1(window, part, 0)
      const count = (part.length >> 2) + 1
      for (let at = nextCandidate(filter, 0, count); at < count; ) {
        const word = folded(words[at])
        this.#read(between(wordBefore(at), word), text, from + 4 * at - 2, findings)
        this.#read(word, text, from + 4 * at, findings)
        at = nextCandidate(filter, at + 1, count)
      }
    }
  }

  #read(gram: number, text: string, at: number, findings: Findings): void {
    if (!mayHave(this.#filter, gram)) return
    for (let entry = this.#chains[slotOf(hashOf(gram))]; entry; entry = entry.next) {
      const start = at - entry.offset
      if (entry.gram === gram && standsAt(entry.anchor, text, start) && !findings.isCovered(at))
        entry.detector.read(text, start, findings)
    }
  }
}
