import { MESSAGE, type ReaderOf } from '../../../expressions/query/condition.ts'
import type { LogSource } from '../rules/compile.ts'
import type { LogRecord } from './record.ts'

/** A field that rules name otherwise than the log does, or that is made of several. */
export interface Mapping {
  from: string[]
  convert?(...values: unknown[]): unknown
}

/** One kind of event: the log sources that it belongs to, and what it calls their fields. */
export interface Source {
  logSources: LogSource[]
  fields: ReadonlyMap<string, Mapping>
  /** The fields by which it is recognised. */
  signs: string[]
}

/** An event as one kind. A Security 4688 is two: itself, and a process creation. */
export interface Reading {
  source: Source
  record: LogRecord
}

export const account = (domain: unknown, user: unknown) =>
  user && domain ? `${domain}\\${user}` : user

export function sourceOf(
  logSources: LogSource[],
  signs: string[],
  fields: Record<string, string | Mapping> = {},
): Source {
  const mappings = Object.entries(fields).map(([name, given]): [string, Mapping] => [
    name,
    typeof given === 'string' ? { from: [given] } : given,
  ])
  return { logSources, signs, fields: new Map(mappings) }
}

export const readerIn =
  ({ fields }: Source): ReaderOf<LogRecord> =>
  (name) => {
    if (name === MESSAGE) return (record) => record.values()
    const { from, convert } = fields.get(name) ?? { from: [name] }
    if (convert) return (record) => convert(...from.map((each) => record.get(each)))
    const [own] = from
    return (record) => record.get(own)
  }
