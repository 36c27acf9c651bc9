// A regex as a graph of instructions, which `cost.ts` studies and `matcher.ts` runs.
import type { AST } from '@eslint-community/regexpp'
import { type CharacterSet, characterSet } from './character-set.ts'
import { groupsIn, isSet } from './tree.ts'

/** One character of `set`. */
export const CHARACTER = 0
/** Any number of them. */
export const RUN = 1
/** `next`, or else `other`. */
export const SPLIT = 2
/** Notes the position in `slots[0]`. */
export const SAVE = 3
/** Empties `slots`, as each round of a loop does to its groups. */
export const CLEAR = 4
/** Fails a round that began, as `slots[0]` notes, at this position. */
export const PROGRESS = 5
/** `^`, `$`, `\b` or `\B`, by `assertion`. */
export const ASSERT = 6
/** A lookaround, whose body is `other`. */
export const LOOK = 7
/** `(?=(body))\1`, by which JavaScript writes an atomic group. The group starts in `slots[0]`. */
export const ATOMIC = 8
/** The text of the groups that start in `slots`. */
export const REFERENCE = 9
/** The end of the regex, or of a body. */
export const ACCEPT = 10

/** Counted repeats are written out, so `(?:a{1000}){1000}` has no program. */
const MAX_INSTRUCTIONS = 50_000

/** What holds for all instructions in one part of a regex. */
export interface Scope {
  flags: string
  /** In a lookbehind. */
  isBackward: boolean
  /** The `ACCEPT` that ends the regex, or the body that this part is in. */
  end?: Instruction
  /** The `SPLIT` that heads the outermost loop of groups around it, within that body. */
  loop?: Instruction
  /** Where the nearest round that mustn't be empty noted its start. */
  roundSlot?: number
}

export class Instruction {
  readonly op: number
  readonly scope: Scope
  readonly isBackward: boolean
  id = 0
  next: Instruction = this
  other: Instruction = this
  set!: CharacterSet
  assertion!: RegExp
  slots: number[] = []
  isLazy = false
  isNegated = false
  /** A `SPLIT` or `RUN` whose outcome at a position is worth remembering. */
  isMemoized = false
  /** The slots on which that outcome also depends, for a back-reference ahead. */
  dependsOn: number[] | undefined
  /** Nothing can fail between here and the scope's end. */
  isSure = false
  /** For a `CHARACTER`, or a test of the characters beside a position: the same as a pattern. */
  source = ''
  /** For a `CHARACTER` that matches one character only: that one. */
  literal = ''
  /** For the matcher: the characters that can come next, and those that a lazy run must pass. */
  first: Uint8Array | undefined
  passed: Uint8Array | undefined
  /** For the matcher: the slot of a group whose text must follow this run, or -1. */
  groupAhead: number | undefined
  /** For the matcher: the characters and the groups' slots whose text must follow this run. */
  textAhead: (string | number)[] | undefined

  constructor(op: number, scope: Scope) {
    this.op = op
    this.scope = scope
    this.isBackward = scope.isBackward
  }
}

export class UnsupportedRegex extends Error {}

function canBeEmpty(node: AST.Element): boolean {
  if (node.type === 'Quantifier') return node.min === 0 || canBeEmpty(node.element)
  if (node.type === 'Assertion' || node.type === 'Backreference') return true
  return 'alternatives' in node && node.alternatives.some((each) => each.elements.every(canBeEmpty))
}

function isAnchor(node: AST.Element | undefined, flags: string): boolean {
  if (node?.type === 'Assertion') return node.kind === 'start' && !flags.includes('m')
  if (node?.type !== 'Group' && node?.type !== 'CapturingGroup') return false
  const inner = node.type === 'Group' ? withModifiers(flags, node) : flags
  return node.alternatives.every(({ elements }) => isAnchor(elements[0], inner))
}

function withModifiers(flags: string, { modifiers }: AST.Group): string {
  const kept = [...flags].filter((flag) => !modifiers?.remove?.raw.includes(flag))
  return [...new Set([...kept, ...(modifiers?.add.raw ?? '')])].join('')
}

/** The group of `(?=(body))`, if the reference to it is all that `after` holds. */
function atomicGroup(look?: AST.Element, after?: AST.Element): AST.CapturingGroup | undefined {
  const only = ({ alternatives: [first, second] }: { alternatives: AST.Alternative[] }) =>
    !second && first.elements.length === 1 ? first.elements[0] : undefined
  if (look?.type !== 'Assertion' || look.kind !== 'lookahead' || look.negate) return undefined
  if (after?.type === 'Group') return atomicGroup(look, only(after))
  const isReferred = after?.type === 'Backreference' && after.resolved === only(look)
  return isReferred ? (after.resolved as AST.CapturingGroup) : undefined
}

export class Program {
  /** Each stands after those that it leads to, but for the head of a loop that it is in. */
  readonly instructions: Instruction[] = []
  readonly start: Instruction
  /** To try each position in turn is to begin with a run of anything. */
  readonly search: Instruction
  /** It can match only at the start of the text. */
  readonly isAnchored: boolean
  /** Group `n` of a match starts in slot `2n`, and ends in the next. */
  readonly groups: AST.CapturingGroup[]
  readonly flags: string
  /** A group keeps its text through later rounds of a loop, as it does outside JavaScript. */
  readonly keepsGroups: boolean
  /** The characters that the pattern names. */
  readonly codes = new Set<number>()
  slotCount: number
  /** False if it has back-references, or bodies whose outcomes can't be remembered. */
  isLinear = true

  constructor(tree: AST.Pattern, flags: string, keepsGroups: boolean) {
    this.keepsGroups = keepsGroups
    this.flags = flags
    this.groups = groupsIn(tree)
    this.slotCount = 2 * this.groups.length + 2
    this.start = this.#body(tree, { flags, isBackward: false })
    this.#traceReferences()
    const scope = this.instructions[0].scope
    this.search = this.#add(RUN, scope, { next: this.start, set: characterSet('[^]', '') })
    this.isAnchored = tree.alternatives.every(({ elements }) => isAnchor(elements[0], flags))
  }

  #add(op: number, scope: Scope, fields: Partial<Instruction>): Instruction {
    return this.#register(Object.assign(new Instruction(op, scope), fields))
  }

  #register(instruction: Instruction): Instruction {
    const { op, next, other } = instruction
    if (op === SPLIT) instruction.isSure = next.isSure || other.isSure
    else if (op === RUN || op === SAVE || op === CLEAR) instruction.isSure = next.isSure
    instruction.id = this.instructions.push(instruction) - 1
    if (instruction.id > MAX_INSTRUCTIONS) throw new UnsupportedRegex()
    return instruction
  }

  #slotOf = (group: AST.CapturingGroup): number => 2 * this.groups.indexOf(group) + 2

  #slotsIn(node: AST.Node): number[] {
    return groupsIn(node).flatMap((group) => [this.#slotOf(group), this.#slotOf(group) + 1])
  }

  /** The `ACCEPT` has the slots that the body sets, and for an atomic group, what comes after. */
  #body(node: AST.Alternative['parent'], { flags, isBackward }: Scope, after?: Instruction) {
    const scope: Scope = { flags, isBackward }
    const slots = this.#slotsIn(node).slice(after ? 2 : 0)
    scope.end = this.#add(ACCEPT, scope, { isSure: true, slots })
    if (after) scope.end.next = after
    if (node.type !== 'Pattern' && slots.length > 0) this.isLinear = false
    return this.#choice(node.alternatives, scope, scope.end)
  }

  #choice(alternatives: AST.Alternative[], scope: Scope, after: Instruction): Instruction {
    return alternatives
      .map(({ elements }) => this.#sequence(elements, scope, after))
      .reduceRight((other, next, position) =>
        this.#add(SPLIT, scope, { next, other, isMemoized: position === 0 }),
      )
  }

  #sequence(elements: AST.Element[], scope: Scope, after: Instruction): Instruction {
    const waiting = scope.isBackward ? elements.toReversed() : [...elements]
    let next = after
    for (let element = waiting.pop(); element; element = waiting.pop()) {
      const group = !scope.isBackward && atomicGroup(waiting.at(-1), element)
      if (group && waiting.pop()) {
        const other = this.#body(group, scope, next)
        next = this.#add(ATOMIC, scope, { next, other, slots: [this.#slotOf(group)] })
      } else next = this.#element(element, scope, next)
    }
    return next
  }

  #element(node: AST.Element, scope: Scope, next: Instruction): Instruction {
    switch (node.type) {
      case 'Group': {
        const flags = withModifiers(scope.flags, node)
        return this.#choice(node.alternatives, { ...scope, flags }, next)
      }
      case 'CapturingGroup': {
        const save = (isEnd: boolean, next: Instruction) =>
          this.#add(SAVE, scope, { next, slots: [this.#slotOf(node) + Number(isEnd)] })
        const body = this.#choice(node.alternatives, scope, save(!scope.isBackward, next))
        return save(scope.isBackward, body)
      }
      case 'Quantifier':
        return this.#repeat(node, scope, next)
      case 'Backreference':
        return this.#add(REFERENCE, scope, {
          next,
          slots: [node.resolved].flat().map(this.#slotOf),
        })
      case 'Assertion': {
        if (!('alternatives' in node)) {
          const assertion = new RegExp(node.raw, `${scope.flags}y`)
          return this.#add(ASSERT, scope, { next, assertion, source: node.raw })
        }
        const other = this.#body(node, { ...scope, isBackward: node.kind === 'lookbehind' })
        const source = other.op === CHARACTER && other.next.op === ACCEPT ? node.raw : ''
        return this.#add(LOOK, scope, { next, other, isNegated: node.negate, source })
      }
      default: {
        const set = this.#setOf(node, scope)
        const isExact = node.type === 'Character' && !scope.flags.includes('i')
        const literal = isExact ? String.fromCodePoint(node.value) : ''
        return this.#add(CHARACTER, scope, { next, set, source: set.regex.source, literal })
      }
    }
  }

  #setOf(node: AST.Element, { flags }: Scope): CharacterSet {
    // A class of strings matches more than one character.
    if (flags.includes('v') && /\\q\{|\\p\{\w*Emoji/.test(node.raw)) throw new UnsupportedRegex()
    for (const part of node.type === 'CharacterClass' ? node.elements : [node]) {
      if (part.type === 'Character') this.codes.add(part.value)
      if (part.type === 'CharacterClassRange') this.codes.add(part.min.value).add(part.max.value)
    }
    // Alone, a lenient `\c` or `\1` would mean something else.
    const isByCode = node.type === 'Character' && node.value <= 0xffff
    const source = isByCode ? `\\u${node.value.toString(16).padStart(4, '0')}` : node.raw
    return characterSet(source, flags)
  }

  #repeat({ element, min, max, greedy }: AST.Quantifier, scope: Scope, after: Instruction) {
    const slots = isSet(element) || this.keepsGroups ? [] : this.#slotsIn(element)
    const round = (scope: Scope, next: Instruction) => {
      const body = this.#element(element, scope, next)
      return slots.length > 0 ? this.#add(CLEAR, scope, { next: body, slots }) : body
    }
    const optionalRound = (scope: Scope, next: Instruction) => {
      if (!canBeEmpty(element)) return round(scope, next)
      const roundSlot = this.slotCount++
      if (scope.end?.id !== 0) this.isLinear = false
      const check = this.#add(PROGRESS, scope, { next, slots: [roundSlot] })
      const body = round({ ...scope, roundSlot }, check)
      return this.#add(SAVE, scope, { next: body, slots: [roundSlot] })
    }
    const orLeave = (more: Instruction) =>
      greedy ? { next: more, other: after } : { next: after, other: more }

    if (min > MAX_INSTRUCTIONS) throw new UnsupportedRegex()
    let next = after
    if (max < Infinity) {
      for (let count = max; count > min; count--) {
        // Only one way leads to the later choices of `x{0,9}`.
        const isMemoized = count === min + 1 || !isSet(element)
        next = this.#add(SPLIT, scope, { ...orLeave(optionalRound(scope, next)), isMemoized })
      }
    } else if (isSet(element)) {
      const set = this.#setOf(element, scope)
      next = this.#add(RUN, scope, { next, set, isLazy: !greedy, isMemoized: true })
    } else {
      const inside = { ...scope }
      next = Object.assign(new Instruction(SPLIT, inside), { isSure: after.isSure })
      inside.loop ??= next
      this.#register(
        Object.assign(next, orLeave(optionalRound(inside, next)), { isMemoized: true }),
      )
    }
    for (let count = 0; count < min; count++) next = round(scope, next)
    return next
  }

  /** Between a group's start and a reference to it, an outcome depends on more than the position. */
  #traceReferences(): void {
    const references = this.instructions.filter(({ op }) => op === REFERENCE)
    if (references.length === 0) return
    this.isLinear = false
    const sources: Instruction[][] = this.instructions.map(() => [])
    for (const each of this.instructions) {
      if (each.op !== ACCEPT) for (const { id } of [each.next, each.other]) sources[id].push(each)
    }
    for (const reference of references) {
      const read = reference.slots.flatMap((slot) => [slot, slot + 1])
      const reaching = new Set([reference])
      for (const instruction of reaching) {
        const { op, slots, isBackward, id } = instruction
        instruction.dependsOn = [...(instruction.dependsOn ?? []), ...read]
        const opened = op === SAVE && reference.slots.length === 1 && slots[0] - +isBackward
        if (opened !== reference.slots[0]) for (const source of sources[id]) reaching.add(source)
      }
    }
  }
}
