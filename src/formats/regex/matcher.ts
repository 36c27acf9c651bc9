// Backtracks as JavaScript does, and so finds the same match, but remembers the outcome of each
// choice at each position. That makes its time linear in the text, lookarounds included.
import { TABLE_SIZE } from './character-set.ts'
import { matchOf } from './match.ts'
import {
  ACCEPT,
  ASSERT,
  ATOMIC,
  CHARACTER,
  CLEAR,
  type Instruction,
  LOOK,
  PROGRESS,
  type Program,
  REFERENCE,
  RUN,
  SAVE,
  SPLIT,
} from './program.ts'

/** Most searches end before remembering would pay. */
const FORGETFUL_STEPS_PER_CHARACTER = 8
/** What a regex may take where back-references, or groups in lookarounds, keep it from being linear. */
const MAX_STEPS = 5_000_000
const MAX_STEPS_PER_CHARACTER = 50
/** Such a regex often scans a line once for each word, which is far cheaper than remembering. */
const QUADRATIC_STEPS = 500_000
const STEPS_PER_STATE = 20
/** To go back through a shorter run costs less than a search. */
const LONG_RUN = 32

/** A search runs to its end before another starts, so all can share this. */
const FIRST_STACK = new Int32Array(3 * 2 ** 10)
const MAX_STACK_LENGTH = 3 * 2 ** 24

const FAILED = -1
const UNKNOWN = -2
/** In a frame of a `SPLIT`: its second way is being tried. */
const ON_SECOND_WAY = -1

export class RegexLimitError extends RangeError {
  readonly code = 'REGEX_LIMIT'

  constructor(length: number) {
    super(`A regex backtracks too much on a text of ${length} characters`)
  }
}

/** 1 for each character of the table with which a way from here may go on. */
function firstOf(start: Instruction): Uint8Array {
  if (start.first) return start.first
  const first = new Uint8Array(TABLE_SIZE)
  start.first = first
  const reached = new Set([start])
  for (const { op, set, next, other, source, scope, isBackward, isNegated } of reached) {
    if (op === ACCEPT || op === REFERENCE) return first.fill(1)
    if (op === ASSERT && source === '$' && !isBackward && !scope.flags.includes('m')) continue
    // What a lookahead needs first is needed here, whatever follows it.
    if (op === LOOK && !isNegated && !isBackward && !other.isBackward) {
      reached.add(other)
      continue
    }
    if (op === CHARACTER || op === RUN)
      for (let code = 0; code < TABLE_SIZE; code++) first[code] |= set.table[code]
    if (op === SPLIT || op === ATOMIC) reached.add(other)
    if (op !== CHARACTER && op !== ATOMIC) reached.add(next)
  }
  return first
}

/** The slot of the group whose exact text must come next, past mere tests; else -1. */
function groupAhead(instruction: Instruction): number {
  const { op, slots, scope, other, next, isBackward } = instruction
  if (op === ASSERT || (op === LOOK && other.scope.end?.slots.length === 0)) return groupAhead(next)
  const isExact =
    op === REFERENCE && !isBackward && slots.length === 1 && !scope.flags.includes('i')
  return isExact ? slots[0] : -1
}

/** The characters, and the slots of the groups, whose exact text must come next. */
function textAhead(start: Instruction): (string | number)[] {
  const parts: (string | number)[] = []
  let part = start
  while (part.op === SAVE) part = part.next
  // Where a group has just opened or closed, its slots don't say so yet.
  const knowsGroups = part === start
  for (; ; part = part.next) {
    if (part.literal) parts.push(part.literal)
    else if (knowsGroups && part.op === REFERENCE && groupAhead(part) >= 0)
      parts.push(part.slots[0])
    else return parts
  }
}

/** The searches of one regex in one text. */
export class Matcher {
  readonly #program: Program
  readonly #text: string
  readonly #isUnicode: boolean
  readonly #slots: number[]
  /** Frames of three: an instruction's id and two positions, or `~slot` and the slot's old value. */
  #stack = FIRST_STACK
  #top = 0
  /** By instruction, a bit for each position. */
  readonly #failures: (Uint8Array | undefined)[] = []
  /** By instruction of a lookaround's body: for each position, one more than where the body ends. */
  readonly #ends: (Int32Array | undefined)[] = []
  /** The failures that hold only while groups have the same text. */
  #failedStates: Set<string> | undefined
  /** The last long run that was read, as the next try mostly enters it again. */
  #longRun: { run: Instruction; entry: number; end: number } | undefined
  #steps = 0
  #remembers = false
  /** The count of steps at which to start remembering, and then to give up. */
  #limit: number

  constructor(program: Program, text: string) {
    this.#program = program
    this.#text = text
    this.#isUnicode = /[uv]/.test(program.flags)
    this.#slots = new Array(program.slotCount).fill(-1)
    const { length } = text
    this.#limit = program.isLinear
      ? length * FORGETFUL_STEPS_PER_CHARACTER
      : Math.max(length * MAX_STEPS_PER_CHARACTER, Math.min(length * length, QUADRATIC_STEPS))
  }

  /** The first match from this position on. */
  exec(from: number, isSticky: boolean, hasIndices: boolean): RegExpExecArray | null {
    const { start, isAnchored } = this.#program
    const text = this.#text
    const last = isSticky || isAnchored ? Math.min(from, text.length) : text.length
    const slots = this.#slots
    for (let slot = 0; slot < slots.length; slot++) slots[slot] = -1
    this.#top = 0
    for (let at = from; at <= last; at++) {
      if (!this.#mayGoOn(start, at) || this.#splitsPair(at)) continue
      slots[1] = this.#run(start, at)
      slots[0] = at
      if (slots[1] !== FAILED) return matchOf(slots, text, this.#program, hasIndices)
    }
    return null
  }

  /** Where the first way from here to an `ACCEPT` ends. Its frames stay on the stack. */
  #run(start: Instruction, from: number): number {
    const { instructions } = this.#program
    const slots = this.#slots
    const base = this.#top
    let instruction = start
    let at = from
    for (;;) {
      while (at !== FAILED) {
        const { op } = instruction
        if (op === CHARACTER) at = this.#read(instruction, at)
        else if (op === SAVE) this.#save(instruction.slots[0], at)
        else if (op === ACCEPT) return at
        else if (op === SPLIT || op === RUN) {
          if (++this.#steps > this.#limit) this.#passLimit()
          const known = this.#outcome(instruction, at)
          if (known >= 0) return known
          if (known === FAILED) break
          if (op === RUN) at = this.#enterRun(instruction, at)
          else if (this.#mayGoOn(instruction.next, at)) {
            if (this.#remembers || this.#mayGoOn(instruction.other, at))
              this.#push(instruction.id, at, at)
          } else {
            if (this.#remembers) this.#push(instruction.id, at, ON_SECOND_WAY)
            instruction = instruction.other
            continue
          }
          const end = op === RUN && at !== FAILED ? this.#outcome(instruction, at) : UNKNOWN
          if (end >= 0) return end
        } else at = this.#perform(instruction, at)
        instruction = instruction.next
      }

      // Back to the last choice that has a way left.
      for (at = FAILED; at === FAILED; ) {
        if (this.#top === base) return FAILED
        this.#top -= 3
        const stack = this.#stack
        const id = stack[this.#top]
        const entry = stack[this.#top + 1]
        const tried = stack[this.#top + 2]
        if (id < 0) {
          slots[~id] = entry
          continue
        }
        const choice = instructions[id]
        if (choice.op === RUN) {
          at = choice.isLazy
            ? this.#lengthen(choice, entry, tried, true)
            : this.#shorten(choice, entry, tried, true)
          const end = at === FAILED ? UNKNOWN : this.#outcome(choice, at)
          if (end >= 0) return end
          instruction = choice.next
        } else if (tried === ON_SECOND_WAY) this.#noteFailure(choice, entry)
        else {
          this.#push(id, entry, ON_SECOND_WAY)
          instruction = choice.other
          at = entry
        }
      }
    }
  }

  /** The instructions that neither read a character nor choose. Gives the position after. */
  #perform(instruction: Instruction, at: number): number {
    const { op, slots, assertion } = instruction
    if (op === PROGRESS) return this.#slots[slots[0]] === at ? FAILED : at
    if (op === REFERENCE) return this.#readAgain(instruction, at)
    if (op === ASSERT) {
      assertion.lastIndex = at
      return assertion.test(this.#text) ? at : FAILED
    }
    if (op === CLEAR) {
      for (const slot of slots) if (this.#slots[slot] >= 0) this.#save(slot, -1)
      return at
    }
    const end = this.#runBody(instruction.other, at)
    if (op === LOOK) return (end === FAILED) === instruction.isNegated ? at : FAILED
    this.#save(slots[0], at)
    this.#save(slots[0] + 1, end)
    return end
  }

  /** A body is never backtracked into, so only the frames that restore slots are kept. */
  #runBody(body: Instruction, at: number): number {
    const base = this.#top
    const end = this.#run(body, at)
    const stack = this.#stack
    const top = this.#top
    this.#top = base
    for (let frame = base; frame < top; frame += 3) {
      const id = stack[frame]
      const entry = stack[frame + 1]
      if (id < 0) this.#push(id, entry, 0)
      else if (this.#remembers) {
        const exit = stack[frame + 2] === ON_SECOND_WAY ? entry : stack[frame + 2]
        this.#noteEnd(this.#program.instructions[id], entry, exit, end)
      }
    }
    return end
  }

  /** Gives the first position at which to leave the run. */
  #enterRun(run: Instruction, entry: number): number {
    if (run.isLazy) return this.#lengthen(run, entry, entry, false)
    const last = this.#longRun
    const isKnown =
      last?.run === run && entry >= last.entry && entry <= last.end && !this.#remembers
    let at = isKnown ? last.end : this.#skip(run, entry, run.set.table)
    for (let next = this.#read(run, at); next !== FAILED; next = this.#read(run, at)) {
      const known = this.#outcome(run, next)
      if (known === FAILED) break
      at = next
      if (known >= 0) break
    }
    this.#steps += Math.abs(at - entry)
    if (at - entry > LONG_RUN && !this.#remembers) {
      if (!isKnown) this.#longRun = { run, entry, end: at }
      if (!this.#mayEnd(run, entry, at)) return FAILED
    }
    return this.#shorten(run, entry, at, false)
  }

  /** False if the text that must follow a run starts nowhere in it, which one search shows. */
  #mayEnd(run: Instruction, entry: number, end: number): boolean {
    run.textAhead ??= textAhead(run.next)
    let wanted = ''
    for (const part of run.textAhead) wanted += typeof part === 'string' ? part : this.#group(part)
    wanted = wanted.slice(0, LONG_RUN)
    return this.#text.slice(entry, end + wanted.length).includes(wanted)
  }

  #group(slot: number): string {
    const start = this.#slots[slot]
    const end = this.#slots[slot + 1]
    return start < 0 || end < 0 ? '' : this.#text.slice(start, end)
  }

  /** The next position at which to leave a greedy run: `from`, unless it was tried, or one before. */
  #shorten(run: Instruction, entry: number, from: number, wasTried: boolean): number {
    const back = run.isBackward ? 1 : -1
    let at = from
    for (let skips = wasTried; skips || !this.#isExit(run, at); skips = false) {
      if (this.#remembers) this.#noteFailure(run, at)
      if (at === entry) return FAILED
      at += this.#splitsPair(at + back) ? 2 * back : back
    }
    this.#push(run.id, entry, at)
    return at
  }

  /** The same for a lazy run, which grows. */
  #lengthen(run: Instruction, entry: number, from: number, wasTried: boolean): number {
    run.passed ??= run.set.table.map((isMember, code) => isMember & ~firstOf(run.next)[code])
    run.groupAhead ??= groupAhead(run.next)
    let at = from
    for (let skips = wasTried; skips || !this.#isExit(run, at); skips = false) {
      const next = this.#read(run, at)
      if (next === FAILED || this.#outcome(run, next) === FAILED) {
        this.#steps += Math.abs(at - from)
        const last = this.#remembers ? Math.max(entry, at) : -1
        for (let each = Math.min(entry, at); each <= last; each++) this.#noteFailure(run, each)
        return FAILED
      }
      const start = run.groupAhead < 0 ? -1 : this.#slots[run.groupAhead]
      at =
        start >= 0 && this.#slots[run.groupAhead + 1] > start
          ? this.#skip(run, next, run.set.table, this.#text.charCodeAt(start))
          : this.#skip(run, next, run.passed)
    }
    this.#steps += Math.abs(at - from)
    this.#push(run.id, entry, at)
    return at
  }

  /** Passes the characters that the table marks, where nothing has to be looked up for each. */
  #skip(run: Instruction, from: number, table: Uint8Array, stop = -1): number {
    if (this.#remembers || run.isBackward) return from
    const text = this.#text
    let at = from
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code >= TABLE_SIZE || table[code] === 0 || code === stop) break
    }
    return at
  }

  #isExit(run: Instruction, at: number): boolean {
    return this.#mayGoOn(run.next, at) || (this.#remembers && this.#outcome(run, at) >= 0)
  }

  #mayGoOn(instruction: Instruction, at: number): boolean {
    const index = instruction.isBackward ? at - 1 : at
    if (index < 0 || index >= this.#text.length) return true
    const code = this.#text.charCodeAt(index)
    return code >= TABLE_SIZE || (instruction.first ?? firstOf(instruction))[code] === 1
  }

  /** The position after one character of the instruction's set. */
  #read({ set, isBackward }: Instruction, at: number): number {
    const index = isBackward ? at - 1 : at
    if (index < 0 || index >= this.#text.length) return FAILED
    const code = this.#text.charCodeAt(index)
    if (code < TABLE_SIZE) return set.table[code] === 0 ? FAILED : isBackward ? index : at + 1
    const start = this.#splitsPair(index) ? index - 1 : index
    set.regex.lastIndex = start
    if (!set.regex.test(this.#text)) return FAILED
    return isBackward ? start : set.regex.lastIndex
  }

  #readAgain({ slots, scope, isBackward }: Instruction, at: number): number {
    const slot = slots.find((slot) => this.#slots[slot] >= 0 && this.#slots[slot + 1] >= 0)
    if (slot === undefined) return at
    const text = this.#text
    const wanted = this.#group(slot)
    const start = isBackward ? at - wanted.length : at
    const end = start + wanted.length
    if (start < 0 || end > text.length || this.#splitsPair(start) || this.#splitsPair(end))
      return FAILED
    if (!scope.flags.includes('i')) {
      this.#steps += wanted.length >> 4
      return !text.startsWith(wanted, start) ? FAILED : isBackward ? start : end
    }
    const twice = this.#isUnicode ? /^(.)\1$/isu : /^(.)\1$/is
    for (let offset = 0; offset < wanted.length; this.#steps++) {
      const next = offset + (this.#splitsPair(start + offset + 1) ? 2 : 1)
      const one = wanted.slice(offset, next)
      const other = text.slice(start + offset, start + next)
      if (one !== other && !twice.test(one + other)) return FAILED
      offset = next
    }
    return isBackward ? start : end
  }

  #splitsPair(at: number): boolean {
    const text = this.#text
    if (!this.#isUnicode || at <= 0 || at >= text.length) return false
    return text.charCodeAt(at) >> 10 === 0x37 && text.charCodeAt(at - 1) >> 10 === 0x36
  }

  #save(slot: number, value: number): void {
    this.#push(~slot, this.#slots[slot], 0)
    this.#slots[slot] = value
  }

  #push(id: number, one: number, other: number): void {
    const top = this.#top
    if (top === this.#stack.length) this.#growStack()
    this.#stack[top] = id
    this.#stack[top + 1] = one
    this.#stack[top + 2] = other
    this.#top = top + 3
  }

  #growStack(): void {
    if (this.#top >= MAX_STACK_LENGTH) throw new RegexLimitError(this.#text.length)
    const grown = new Int32Array(4 * this.#top)
    grown.set(this.#stack)
    this.#stack = grown
  }

  #passLimit(): void {
    const { length } = this.#text
    if (this.#remembers) throw new RegexLimitError(length)
    this.#remembers = true
    this.#limit = this.#program.isLinear ? Infinity : this.#steps + MAX_STEPS
  }

  /** `FAILED`, `UNKNOWN`, or where the body ends. */
  #outcome({ id, dependsOn }: Instruction, at: number): number {
    if (!this.#remembers) return UNKNOWN
    if (dependsOn)
      return this.#failedStates?.has(this.#stateOf(id, at, dependsOn)) ? FAILED : UNKNOWN
    if ((this.#failures[id]?.[at >> 3] ?? 0) & (1 << (at & 7))) return FAILED
    const end = this.#ends[id]?.[at]
    return end ? end - 1 : UNKNOWN
  }

  #noteFailure({ id, isMemoized, dependsOn, scope }: Instruction, at: number): void {
    if (!this.#remembers || !isMemoized) return
    // A round that is still empty may fail for that reason alone.
    if (scope.roundSlot !== undefined && this.#slots[scope.roundSlot] === at) return
    if (dependsOn) {
      this.#failedStates ??= new Set()
      this.#failedStates.add(this.#stateOf(id, at, dependsOn))
    } else {
      this.#failures[id] ??= new Uint8Array((this.#text.length >> 3) + 1)
      this.#failures[id][at >> 3] |= 1 << (at & 7)
    }
  }

  #stateOf(id: number, at: number, slots: number[]): string {
    this.#steps += STEPS_PER_STATE
    if (this.#steps > this.#limit) this.#passLimit()
    return `${id} ${at} ${slots.map((slot) => this.#slots[slot])}`
  }

  #noteEnd(
    { id, isMemoized, dependsOn, scope }: Instruction,
    entry: number,
    exit: number,
    end: number,
  ): void {
    // Only running a body sets its groups.
    if (!isMemoized || dependsOn || scope.roundSlot !== undefined || scope.end?.slots.length) return
    this.#ends[id] ??= new Int32Array(this.#text.length + 1)
    this.#ends[id].fill(end + 1, Math.min(entry, exit), Math.max(entry, exit) + 1)
  }
}
