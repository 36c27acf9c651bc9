import { type ByteText, sliceText } from '../../core/bytes.ts'
import type { Event } from '../../event/event.ts'
import type { FoundTime } from '../../formats/time/index.ts'
import type { Backlog, Emitter } from './emitter.ts'

/** Only so many events, of this much text, are made to wait. Later elements wait as text. */
const MAX_WAITING_EVENTS = 50_000
const MAX_WAITING_BYTES = 8 << 20
/** These bound the events that are made of that text at once. */
const RUN_BYTES = 64 * 1024
const STEP_EVENTS = 10_000
const STEP_BYTES = 1 << 20
/** What a run costs beside its text. */
const RUN_OVERHEAD_BYTES = 128

/** Valid elements that follow each other in the text that starts at `offset` in the body. */
interface Run {
  text: ByteText
  offset: number
  start: number
  end: number
}

type Made = [event: Event, time: FoundTime]

export interface ParentOptions {
  /** Whether no other key could be copied. */
  isComplete(known: ReadonlyMap<string, unknown>): boolean
  /** Makes the events of elements with commas between them. */
  readRun(text: ByteText): void
}

/** Copies a document's top-level keys to its array's events, on whichever side of it they stand. */
export class ParentFields implements Backlog {
  isDue = false
  keptBytes = 0
  readonly #emitter: Emitter
  readonly #options: ParentOptions
  #known: ReadonlyMap<string, unknown> = new Map()
  #isOpen = false
  #mayKeep = false
  #waiting: (Made | Run | undefined)[] = []
  #next = 0
  #events = 0
  #eventBytes = 0
  /** Of the whole document: the elements so far, and those that left before its end. */
  #elements = 0
  #leftEarly = 0

  constructor(emitter: Emitter, options: ParentOptions) {
    this.#emitter = emitter
    this.#options = options
    emitter.backlog = this
  }

  open(before: ReadonlyMap<string, unknown>): void {
    this.#known = new Map(before)
    this.#isOpen = true
    this.#mayKeep = !this.#options.isComplete(before)
    this.#elements = this.#leftEarly = 0
    this.#emitter.intercept = this.#wait
  }

  /** Takes a valid element as text, if enough events wait already. */
  keeps(text: ByteText, start: number, end: number): boolean {
    if (!this.#isOpen || !this.#mayKeep) return false
    if (this.#events < MAX_WAITING_EVENTS && this.#eventBytes < MAX_WAITING_BYTES) return false
    const { offset } = this.#emitter
    const last = this.#waiting.at(-1)
    if (last && 'end' in last && last.offset === offset && end - last.start <= RUN_BYTES) {
      this.keptBytes += end - last.end
      last.text = text
      last.end = end
    } else {
      this.keptBytes += end - start + RUN_OVERHEAD_BYTES
      this.#waiting.push({ text, offset, start, end })
    }
    this.#elements++
    if (this.keptBytes > this.#emitter.mayKeepBytes) this.#leaveEarly()
    return true
  }

  /** `all` is absent when the end of the document could not be read. */
  close(all = this.#known): void {
    if (all.size > this.#known.size) this.#emitter.countLateFields(this.#leftEarly)
    this.#known = all
    this.#isOpen = false
    this.#release()
  }

  step(mostEvents = STEP_EVENTS, mostBytes = STEP_BYTES): void {
    const emitter = this.#emitter
    const waiting = this.#waiting
    const finish = this.#finisher()
    emitter.intercept = (event, time) => {
      mostEvents--
      finish(event, time)
    }
    while (this.#next < waiting.length && mostEvents > 0 && mostBytes > 0) {
      const entry = waiting[this.#next] as Made | Run
      waiting[this.#next++] = undefined
      if ('end' in entry) this.#options.readRun(sliceText(entry.text, entry.start, entry.end))
      else emitter.intercept(...entry)
      mostBytes -= 'end' in entry ? entry.end - entry.start : sizeOf(entry[0])
    }
    emitter.intercept = this.#isOpen ? this.#wait : undefined
    if (this.#next < waiting.length) return
    emitter.keptFrom = undefined
    this.isDue = false
    this.#waiting = []
    this.#next = this.#events = this.#eventBytes = this.keptBytes = 0
  }

  readonly #wait = (event: Event, time: FoundTime): void => {
    const emitter = this.#emitter
    emitter.keptFrom ??= emitter.offset
    this.#waiting.push([event, time])
    this.#elements++
    this.#events++
    const bytes = sizeOf(event)
    if (this.#eventBytes < MAX_WAITING_BYTES) this.#eventBytes += bytes
    else this.keptBytes += bytes
    // What is no valid element can't wait as text, so it has an allowance of its own.
    const isFull = this.#mayKeep
      ? this.#events >= 2 * MAX_WAITING_EVENTS || this.keptBytes > emitter.mayKeepBytes
      : this.#events >= MAX_WAITING_EVENTS || this.#eventBytes >= MAX_WAITING_BYTES
    if (isFull) this.#leaveEarly()
  }

  #leaveEarly(): void {
    this.#leftEarly = this.#elements
    this.#release()
  }

  #release(): void {
    this.isDue = true
    if (this.keptBytes === 0) this.step(Infinity, Infinity)
  }

  #finisher(): (event: Event, time: FoundTime) => void {
    const parents = { get: (name: string) => this.#known.get(name) }
    const inherited = this.#emitter.arrival.metadataFor(parents)
    const { metadata } = this.#emitter.arrival
    return (event, time) => {
      for (const [name, value] of this.#known) {
        const isMetadata = name === 'host' || name === 'source'
        if (isMetadata && event.metadata[name] === metadata[name]) {
          event.setCopy(name, inherited[name])
        }
        if (!event.body?.has(name)) event.putData(name, value)
      }
      this.#emitter.finish(event, time)
    }
  }
}

const sizeOf = (event: Event): number => event.rawJson?.length ?? 0
