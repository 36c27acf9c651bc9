import type { ByteText } from '../../core/bytes.ts'
import { endOfMatch } from '../../core/sticky.ts'
import { isDigit } from '../time/characters.ts'

/** Takes the messages of a stream, without their framing. */
export interface MessageSink {
  /** A message that has ended. It may be empty. */
  close(text: ByteText, start: number, end: number): void
  /** The start of one that has not. Gives the position from which to keep it. */
  hold(text: ByteText, start: number, end: number): number
  /** A count did not fit its message. No text is lost, but one message may be two. */
  miscounted(): void
}

export interface Framing {
  /** Whether digits and a space are a count: only before `<`, before anything, or never. */
  counts: 'inferred' | 'always' | 'never'
  /** What ends a message without a count, beside a line feed. */
  terminator: '\r' | '\0'
}

const OCTET_COUNTS = { inferred: /\d{1,9} (?=<)/y, always: /\d{1,9} /y, never: /(?!)/y }
const UNFINISHED_COUNT = /\d{1,9} ?$/y
/** After a wrong count, the next frame need not be on a line of its own. */
const COUNTED_FRAME = /[1-9]\d{0,8} <\d{1,3}>/

/**
 * Divides a stream of syslog messages as RFC 6587 does. A frame that opens with digits, a space
 * and `<` is that many bytes long; any other ends with its line. The two kinds may be mixed.
 */
export class SyslogFramer {
  readonly #sink: MessageSink
  readonly #count: RegExp
  readonly #terminator: string
  /** How the open message ends: after so many more bytes, with its line, or also at a frame. */
  #ending: number | 'line' | 'remainder' | undefined
  #followsCount = false
  // The next of each in the text that is being split, so that a rare one is sought only once.
  #nextFeed = -1
  #nextTerminator = -1

  constructor(sink: MessageSink, framing: Framing = { counts: 'inferred', terminator: '\r' }) {
    this.#sink = sink
    this.#count = OCTET_COUNTS[framing.counts]
    this.#terminator = framing.terminator
  }

  /** Of an open message that has a count, its length from where it is kept. */
  get countedBytes(): number | undefined {
    return typeof this.#ending === 'number' ? this.#ending : undefined
  }

  /** False if what is held surely stays open with this after it, and need not be split again. */
  mayEndIn(more: string, heldBytes: number): boolean {
    const ending = this.#ending
    if (typeof ending === 'number') return heldBytes + more.length >= ending
    if (ending === undefined || more.includes('\n') || more.includes(this.#terminator)) return true
    return ending === 'remainder' && more.includes('>')
  }

  /** Gives how much of the text it is done with. The rest must come again, with more after it. */
  split(text: ByteText, final: boolean): number {
    this.#nextFeed = this.#nextTerminator = -1
    let at = 0
    while (at < text.length) {
      if (this.#ending === undefined) {
        const mayCount = isDigit(text.charCodeAt(at))
        if (mayCount && !final && endOfMatch(UNFINISHED_COUNT, text, at) > 0) return at
        at = this.#open(text, at, mayCount ? endOfMatch(this.#count, text, at) : -1)
      }
      const ending = this.#ending
      if (ending === undefined) continue
      const isCounted = typeof ending === 'number'
      const end = isCounted ? characterEnd(text, at + ending) : this.#lineEnd(text, at)
      if (end > text.length && !final) {
        const kept = this.#sink.hold(text, at, text.length)
        if (isCounted) this.#ending = end - kept
        return kept
      }
      if (end > text.length && isCounted) this.#sink.miscounted()
      this.#sink.close(text, at, Math.min(end, text.length))
      this.#ending = undefined
      this.#followsCount = isCounted
      at = end
    }
    return text.length
  }

  /** Passes a line end, or else tells how the frame here ends. Gives where its message starts. */
  #open(text: ByteText, at: number, countEnd: number): number {
    const followsCount = this.#followsCount
    const first = text[at]
    this.#followsCount = false
    if (first === '\n' || first === '\r' || first === this.#terminator) return at + 1
    if (countEnd > 0) {
      this.#ending = Number(text.slice(at, countEnd - 1))
      return countEnd
    }
    const isRemainder = followsCount && first !== '<'
    if (isRemainder) this.#sink.miscounted()
    this.#ending = isRemainder ? 'remainder' : 'line'
    return at
  }

  /** Past the end of the text if there is none. */
  #lineEnd(text: ByteText, at: number): number {
    if (this.#nextFeed < at) this.#nextFeed = positionOf('\n', text, at)
    if (this.#nextTerminator < at) this.#nextTerminator = positionOf(this.#terminator, text, at)
    const end = Math.min(this.#nextFeed, this.#nextTerminator)
    const frame = this.#ending === 'remainder' ? text.slice(at, end).search(COUNTED_FRAME) : -1
    return frame < 0 ? end : at + frame
  }
}

function positionOf(character: string, text: string, from: number): number {
  const at = text.indexOf(character, from)
  return at < 0 ? text.length + 1 : at
}

/** A wrong count may end within a character. */
function characterEnd(text: ByteText, at: number): number {
  while (at < text.length && (text.charCodeAt(at) & 0xc0) === 0x80) at++
  return at
}
