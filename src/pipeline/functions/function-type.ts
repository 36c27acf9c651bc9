import type * as v from 'valibot'
import type { Host } from '../../core/host.ts'
import type { Event, Sink } from '../../event/event.ts'
import type { Expressions } from '../../expressions/index.ts'
import type { Rulesets } from '../breakers/index.ts'
import type { Lookups } from '../lookups/index.ts'

export interface FunctionContext {
  host: Host
  /** The config's zone for times that have none. */
  timezone: string
  /** Errors in these expressions are counted against this function. */
  expressions: Expressions
  lookups: Lookups
  rulesets: Rulesets
  /** Names the function in metrics and logs, as in `main/2:eval`. */
  place: string
  /** Its pipeline has Cribl's meaning, where that differs from ours. */
  compat?: 'cribl'
}

export type ForEach = <Item>(
  items: readonly Item[],
  take: (item: Item, index: number) => void,
) => void

export interface FlowContext extends FunctionContext {
  /** The rest of the pipeline. It may be called at any time, also from a timer. */
  next: Sink
  /** Counts an event that the function discards. */
  drop: Sink
  /** Runs another pipeline or pack, and then `next`. */
  chain(pipelineId: string): Sink
  /** Asks for a call when the engine stops or is replaced, to pass on what is held. */
  onClose(flush: () => void): void
  /**
   * For a function that holds events. In `serve`, what the returned sink sees is queued first, and
   * `read` gets it from there; elsewhere at once. Neither may change the event or pass it on.
   * A central lane is read by one process for all, and stays the step's when its conf changes.
   */
  throughQueue(read: Sink, options?: { isCentral: boolean }): Sink
  /** Asks for a call if the passing event's request is refused, as it will then come again. */
  ifRefused(undo: () => void): void
  /** A loop for making many events of one, which pauses while what they became is being queued. */
  forEach: ForEach
}

/** Makes the event a dead letter. Its message is stored, so it must not quote the event. */
export class UnsafeToSend extends Error {
  override name = 'UnsafeToSend'
}

interface BaseType<Schema extends v.GenericSchema> {
  /** Of the function's `conf`. */
  schema: Schema
}

/** One event in, the same one out. Only these may stand in a conditional pipeline. */
export interface EditType<Schema extends v.GenericSchema = v.GenericSchema>
  extends BaseType<Schema> {
  /** An event that this function or its filter fails on must not leave: it is a dead letter. */
  failsClosed?: true | ((conf: v.InferOutput<Schema>) => boolean)
  /** Gives the reason for which every event that it runs on is a dead letter. */
  holdsBack?(conf: v.InferOutput<Schema>): string
  edit(conf: v.InferOutput<Schema>, context: FunctionContext): (event: Event) => void
}

/** Passes any number of events to `context.next`, now or later. */
export interface FlowType<Schema extends v.GenericSchema = v.GenericSchema>
  extends BaseType<Schema> {
  /** It remembers earlier events, so it needs an instance that lasts. */
  keepsState?: true
  /** It passes each event on at once, so it too may stand in a conditional pipeline. */
  passesEachEvent?: true
  flow(conf: v.InferOutput<Schema>, context: FlowContext): Sink
}

export type FunctionType = EditType | FlowType

export const editFunction = <Schema extends v.GenericSchema>(type: EditType<Schema>) => type

export const flowFunction = <Schema extends v.GenericSchema>(type: FlowType<Schema>) => type
