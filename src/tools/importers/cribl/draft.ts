import type { ConfigProblem } from '../../../core/schema/config-error.ts'
import type { Fields } from '../../../core/values.ts'
import { type Gap, Gaps } from '../gaps.ts'
import type { Bundle, Installation } from './bundle.ts'

const BUILT_IN_PIPELINES = ['passthru', 'devnull', 'main']

export type Origin = Pick<Gap, 'name' | 'place'>

/** What is wrong with a part of the config, and where below it. */
export type Fault = ConfigProblem

export interface Owner extends Origin {
  /** Changes the part so that the fault is gone, and says what that means for events. */
  withdraw(fault: Fault): string
  /** The kind of its faults, where their cause doesn't tell. */
  kind?: Gap['kind']
}

/** The lists that both a config and a pack have. */
export interface Section {
  vars: Fields[]
  routes: Fields[]
  pipelines: Fields[]
}

/** What converting one bundle needs. */
export interface Conversion {
  draft: Draft
  bundle: Bundle
  /** The bundle, and then the worker group's, if this is one of its packs. */
  visible: Bundle[]
  packs: Map<string, Bundle>
  section: Section
  form: Installation['form']
  /** What goes before the ids of a pack's lookups, rulesets, schemas and destinations. */
  prefix: string
}

/** The config as it grows, with where each part came from and what to do if `check` refuses it. */
export class Draft {
  readonly config = {
    listen: undefined as Fields | undefined,
    sources: [] as Fields[],
    routes: [] as Fields[],
    defaultOutput: undefined as string | undefined,
    destinations: [] as Fields[],
    vars: [] as Fields[],
    lookups: [] as Fields[],
    rulesets: [] as Fields[],
    pipelines: [] as Fields[],
    packs: [] as (Section & { id: string })[],
    schemas: [] as Fields[],
  }
  readonly files = new Map<string, Uint8Array>()
  readonly owners = new WeakMap<object, Owner>()
  /** An export holds only a part of the settings. */
  isExport = false
  readonly #gaps = new Gaps()

  /** Whether Cribl may have a pipeline that the import lacks, which for all we know masks. */
  mayExistUnseen(pipeline: string): boolean {
    return pipeline.startsWith('pack:') || (this.isExport && !BUILT_IN_PIPELINES.includes(pipeline))
  }

  get gaps(): Gap[] {
    return this.#gaps.sorted()
  }

  report({ name, place }: Origin, kind: Gap['kind'], reason: string): void {
    this.#gaps.add({ kind, name, place, reason })
  }

  /** Appends a part to a list of the config. */
  add(list: unknown[], part: Fields, owner: Owner): void {
    list.push(part)
    this.owners.set(part, owner)
  }

  /** Withdraws a part that is known to be wrong, and reports it. */
  refuse(owner: Owner, fault: Fault, kind: Gap['kind']): void {
    const outcome = owner.withdraw(fault)
    this.report(owner, kind, `${fault.cause.replace(/(?<![.?])$/, '.')} ${outcome}`)
  }
}
