import { messageOf } from '../core/log.ts'
import { ERRORS } from '../core/metrics.ts'
import type { Filter } from '../core/schema/common.ts'
import type { Event } from '../event/event.ts'
import { Expression, type ValueOptions } from './expression.ts'
import { createGlobals } from './globals.ts'
import { createGuards, type Guard } from './guards.ts'
import { createLibrary, type LibraryOptions } from './library/index.ts'
import type { SchemaConfig } from './library/schemas.ts'
import { compileQuery, type Predicate } from './query/compile.ts'
import type { Evaluate, OnError, Scope } from './scope.ts'
import { compileStatements } from './statements.ts'
import { defineVariables, type VarConfig } from './variables.ts'

export { standInEnv } from './library/index.ts'
export { digest } from './library/mask.ts'
export { schemaSchema } from './library/schemas.ts'
export { varSchema } from './variables.ts'
export type { Evaluate, Predicate, SchemaConfig, ValueOptions, VarConfig }
export { compileQuery }

export interface Expressions {
  value(source: string, options?: ValueOptions): Evaluate
  filter(filter: Filter): Predicate
  /** A quick test that an event must pass to pass the filter, if the filter has one. */
  guardOf(filter: Filter): Guard | undefined
  statements(code: string, options?: { maxIterations?: number }): (event: Event) => void
  /**
   * The same compiler, whose functions call `onError` when they throw and give `undefined`.
   * A strict one refuses a name that is always undefined, where others warn of it.
   */
  reportingTo(onError: OnError, options?: { isStrict?: boolean }): Expressions
}

export interface ExpressionsOptions extends LibraryOptions {
  vars?: readonly VarConfig[]
}

const DEFAULT_MAX_ITERATIONS = 5000

const always: Predicate = () => true

function refuse(_subject: string, cause: string): never {
  throw new Error(cause)
}

function compilerFor(scope: Scope, guardOf: Expressions['guardOf'], onError: OnError): Expressions {
  return {
    value: (source, options) => new Expression(source, scope, options).toFunction(onError),
    filter(filter) {
      if (typeof filter !== 'string') return compileQuery(filter.query)
      if (/^\s*(?:true\s*)?$/.test(filter)) return always
      const guard = guardOf(filter)
      if (guard?.isWhole) return guard.holds
      return new Expression(filter, scope).toFunction(onError, true) as Predicate
    },
    guardOf,
    statements: (code, { maxIterations = DEFAULT_MAX_ITERATIONS } = {}) =>
      compileStatements(code, scope, maxIterations, onError),
    reportingTo: (report, { isStrict } = {}) =>
      compilerFor(isStrict ? { ...scope, warn: refuse } : scope, guardOf, report),
  }
}

/** Errors lie at `vars` or `schemas`, in the object that holds those lists. */
export function createExpressions(options: ExpressionsOptions): Expressions {
  const { host, vars = [] } = options
  const library = createLibrary(options)
  const globals = createGlobals(library, host.clock)
  const warn = (subject: string, cause: string) =>
    host.log.warn('An expression names something that is always undefined', { subject, cause })
  const scope: Scope = { library, globals, warn, variable: () => undefined }
  defineVariables(vars, scope, host)
  return compilerFor(scope, createGuards(), (error) => {
    host.metrics.counter(ERRORS, { place: 'expression' }).value++
    host.log.warn('An expression failed', { cause: messageOf(error) })
  })
}
