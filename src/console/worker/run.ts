import type { Event, Sink } from '../../event/event.ts'
import { billedBytes } from '../../event/size.ts'
import { openPreview, type PreviewSetting } from '../../pipeline/engine/preview.ts'
import { effectsOf } from '../../tools/trace/effects.ts'
import { Findings } from '../../tools/trace/findings.ts'
import { rulesByLabel } from '../../tools/trace/rules.ts'
import { Tracer, type TraceStep } from '../../tools/trace/tracer.ts'
import { type Describer, describer } from './describe.ts'
import { batchesOf } from './feed.ts'
import { InList } from './in-list.ts'
import { OutList } from './out-list.ts'
import type { Detail, Setup, Side, Study, Summary } from './protocol.ts'
import { Sandbox } from './sandbox.ts'

const MAX_TRACED = 20
const MAX_STUDIED = 200
const MAX_WARNINGS = 10
const RUNS_AGAIN =
  'These events were captured on their way, so any steps before that point run a second time'

type Hooks = Omit<PreviewSetting, 'host' | 'lookups'>

/** One sample under one config, worked through a part at a time so that it can be given up. */
export class Run {
  readonly setup: Setup
  readonly sandbox: Sandbox
  readonly lists: { in: InList; out: OutList }
  /** The first events, as the source made them. */
  readonly first: Event[] = []
  readonly #findings: Findings
  readonly #describe: Describer
  readonly #bytes = { in: 0, out: 0 }
  #way!: Awaited<ReturnType<Run['open']>>
  #batches!: ReturnType<typeof batchesOf>
  /** The source's event that is on its way. */
  #current: Event | undefined

  constructor(setup: Setup) {
    this.setup = setup
    this.sandbox = new Sandbox(setup.document)
    const { rulesets, timezone } = this.sandbox.config
    const rules = rulesByLabel(rulesets)
    this.#findings = new Findings(rules)
    this.#describe = describer(rules, timezone)
    this.lists = { in: new InList(this.#describe), out: new OutList(this.#describe) }
  }

  async start(): Promise<void> {
    await this.sandbox.load(this.setup.files)
    const show = (event: Event, destination?: string) => {
      if (destination !== 'devnull') this.#bytes.out += billedBytes(event)
      this.lists.out.add({ event, destination, origin: this.#current })
    }
    const { onFailure, deadLetter } = this.#findings
    this.#way = await this.open({ show, onFailure, deadLetter })
    this.#batches = batchesOf(this.setup, this.sandbox.config, this.#way.engine)
  }

  /** An engine of its own, in which no earlier event has left state. */
  async open(hooks: Hooks) {
    const { through, input } = this.setup
    const [, pipeline] = /^pipeline:(.*)/s.exec(through) ?? []
    const setting = { ...(await this.sandbox.setting()), ...hooks }
    const { engine, take: alone, close } = openPreview(this.sandbox.config, { pipeline }, setting)
    const rest = pipeline ? alone : (event: Event) => hooks.show(event)
    const hasFields = 'items' in input && input.hasFields
    const bySource = new Map<string, Sink>()
    for (const [id, intake] of engine.intakes) {
      if (through === 'config') bySource.set(id, intake.take)
      else if (!hasFields) bySource.set(id, intake.addingFields(rest))
    }
    const otherwise = through === 'config' ? engine.take : rest
    const take: Sink = (event) => (bySource.get(event.origin.sourceId) ?? otherwise)(event)
    return { engine, take, close, metrics: setting.host.metrics }
  }

  async advance(): Promise<Summary> {
    const { value: { events = [], text = '', progress = 1 } = {} } = await this.#batches.next()
    this.lists.in.addText(text, progress === 1)
    for (const event of events) {
      this.#current = event
      this.#findings.count(event)
      this.#bytes.in += billedBytes(event)
      if (this.first.length < MAX_STUDIED) this.first.push(event)
      this.lists.in.add(event)
      this.#way.take(event.clone())
    }
    this.#current = undefined
    if (progress === 1) this.#way.close()
    const warnings = [...this.#findings.warnings(this.#way.metrics), ...this.sandbox.warnings]
    const { input, through } = this.setup
    if (through === 'config' && 'items' in input && input.hasFields) warnings.unshift(RUNS_AGAIN)
    return {
      progress,
      broken: this.#findings.events,
      out: this.lists.out.entries.length,
      lines: { in: this.lists.in.lineCount, out: this.lists.out.lineCount },
      rules: Object.fromEntries(this.#findings.rules),
      bytes: this.#bytes,
      warnings: warnings.slice(0, MAX_WARNINGS),
    }
  }

  detail(side: Side, position: number): Detail | undefined {
    const list = this.lists[side]
    const entry = list.entryAt(position)
    return entry && { ...this.#describe.whole(entry), line: list.lineOf(position) }
  }

  /** What a window made has no event behind it, and so no trace. */
  trace(listed?: { side: Side; event: number }): Promise<TraceStep[]> {
    if (!listed) return this.#traces(this.first.slice(0, MAX_TRACED))
    const origin = this.lists[listed.side].entryAt(listed.event)?.origin
    return this.#traces(origin ? [origin] : [])
  }

  async study(): Promise<Study> {
    const traces = await this.#traces(this.first)
    return { events: this.first.length, ...effectsOf(traces) }
  }

  async #traces(events: Event[]): Promise<TraceStep[]> {
    const tracer = new Tracer(billedBytes)
    const { take, close } = await this.open(tracer.hooks)
    for (const event of events) tracer.follow(event.clone(), take)
    close()
    return tracer.collect()
  }
}
