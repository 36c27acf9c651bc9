import type { Filter } from '../../core/schema/common.ts'
import { at, atRoot, type ConfigPath } from '../../core/schema/config-error.ts'
import { findById } from '../../core/schema/nearest.ts'
import { parseConfig } from '../../core/schema/section.ts'
import type { Sink } from '../../event/event.ts'
import type { Predicate } from '../../expressions/index.ts'
import { indexOfFilters } from '../../expressions/query/filter-index.ts'
import { functionType } from '../functions/index.ts'
import { compileFunction } from './function-step.ts'
import { type PipelineConfig, pipelineSchema } from './schema.ts'
import { expressionsAt, type Scope } from './scope.ts'

/** One use of a pipeline. Each has state of its own, and passes events straight to what follows. */
export interface PipelineUse {
  /** Who uses it, as in `route:web`. */
  by: string
  next: Sink
  /** Where a final function sends events, if not to `next`: it ends a chaining pipeline too. */
  exit?: Sink
  /** The pipelines that chain to this one. */
  within?: readonly string[]
}

type Compile = (use: PipelineUse) => Sink

export const BUILT_IN = [
  { id: 'passthru' },
  { id: 'devnull', conf: { functions: [{ id: 'drop' }] } },
  {
    id: 'main',
    conf: { functions: [{ id: 'eval', conf: { add: [{ name: 'cribl', value: "'yes'" }] } }] },
  },
]

const withCopies =
  (areCopies: boolean) =>
  (next: Sink): Sink =>
  (event) => {
    event.fieldsAreCopies = areCopies
    next(event)
  }

/**
 * Takes a pipeline's steps from last to first. Of neighbours that have guards, one loop finds the
 * first that may apply, which costs far less than a call of each.
 */
function skippingGuarded(): (guard: Predicate | undefined, step: Sink, rest: Sink) => Sink {
  const guards: (Predicate | undefined)[] = [undefined]
  const steps: Sink[] = []
  return (guard, step, rest) => {
    if (steps.length === 0) steps.push(rest)
    const position = guards.push(guard) - 1
    steps.push(step)
    if (!guard || !guards[position - 1]) return step
    return (event) => {
      let at = position
      while (guards[at]?.(event) === false) at--
      steps[at](event)
    }
  }
}

/** The pipelines and packs that can be named in one part of a config. */
export class Pipelines {
  readonly #byId = new Map<string, Compile>()
  readonly #conditional: { id: string; filter: Filter; path: ConfigPath }[] = []
  readonly #unused = new Set<string>()
  readonly #scope: Scope
  readonly #prefix: string

  constructor(
    configs: readonly PipelineConfig[],
    scope: Scope,
    { path, prefix = '', outer }: { path: ConfigPath; prefix?: string; outer?: Pipelines },
  ) {
    this.#scope = scope
    this.#prefix = prefix
    if (outer)
      for (const id of outer.#byId.keys()) this.#byId.set(id, (use) => outer.compile(id, use))
    else {
      for (const config of BUILT_IN) {
        this.#byId.set(config.id, (use) => this.#steps(parseConfig(pipelineSchema, config), use))
      }
    }
    configs.forEach((config, index) => {
      this.define(config.id, (use) => atRoot([...path, index], () => this.#steps(config, use)))
      if (config.condition !== undefined) {
        this.#conditional.push({
          id: config.id,
          filter: { query: config.condition },
          path: [...path, index],
        })
      }
    })
  }

  define(id: string, compile: Compile): void {
    this.#unused.add(id)
    this.#byId.set(id, (use) => {
      const within = [...(use.within ?? []), this.#prefix + id]
      if (use.within?.includes(this.#prefix + id)) {
        throw new Error(`Pipelines chain in a loop: ${within.join(' -> ')}`)
      }
      return compile({ ...use, within })
    })
  }

  /** With no id, events go straight on. */
  compile(id: string | undefined, use: PipelineUse): Sink {
    if (id === undefined) return use.next
    this.#unused.delete(id)
    return findById(this.#byId, id, 'pipeline')(use)
  }

  /** Every pipeline that has a condition, in order. */
  compileConditional(next: Sink): Sink {
    const conditional = this.#conditional
    const tests = conditional.map(({ id, filter, path }) =>
      atRoot([...path, 'condition'], () => expressionsAt(this.#scope, id).filter(filter)),
    )
    const candidatesFor = indexOfFilters(conditional.map(({ filter }) => filter))
    const runs: Sink[] = []
    // A pipeline changes the event, so the index is asked again after each.
    const from = (first: number, rest: Sink): Sink => {
      if (!candidatesFor) return (event) => (tests[first](event) ? runs[first](event) : rest(event))
      return (event) => {
        const found = candidatesFor(event).find((at) => at >= first && tests[at](event))
        return found === undefined ? next(event) : runs[found](event)
      }
    }
    return conditional.reduceRight((rest: Sink, { id }, position) => {
      runs[position] = this.compile(id, { by: 'condition', next: rest })
      return from(position, rest)
    }, next)
  }

  /** Finds the faults of pipelines that nothing uses yet. */
  checkUnused(): void {
    for (const id of this.#unused) this.compile(id, { by: 'unused', next: () => {} })
  }

  #steps({ id, condition, compat, conf }: PipelineConfig, use: PipelineUse): Sink {
    const entering = compat ? withCopies(true) : (next: Sink) => next
    const leaving = compat ? withCopies(false) : entering
    const probed = (at: 'before' | 'after', next: Sink) =>
      this.#scope.probe({ at, id: this.#prefix + id }, next)
    const exit = leaving(probed('after', use.exit ?? use.next))
    const scope = { ...this.#scope, compat }
    const conditional = condition !== undefined
    const guarded = skippingGuarded()
    const steps = conf.functions.reduceRight(
      (rest: Sink, config, index) => {
        if (config.disabled || conf.groups[config.groupId ?? '']?.disabled) return rest
        if (config.id === 'comment' && !config.final) return rest
        const place = `${this.#prefix}${id}/${index + 1}:${config.id}`
        const instance = `${use.by}>${place}`
        // What a window passes on is a new event, or one from the queue.
        const onward = 'flow' in functionType(config.id) ? entering(rest) : rest
        const next = config.final ? exit : onward
        const chain = (target: string) =>
          leaving(this.compile(target, { by: instance, next, exit, within: use.within }))
        const setting = { place, instance, conditional, next, skip: rest, chain }
        const step = at(['conf', 'functions', index], () => compileFunction(config, scope, setting))
        return guarded(scope.expressions.guardOf(config.filter)?.holds, step, rest)
      },
      leaving(probed('after', use.next)),
    )
    return probed('before', entering(this.#scope.mark?.('cribl_pipe', id, steps) ?? steps))
  }
}
