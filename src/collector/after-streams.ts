import { BUILT_IN } from '../pipeline/routing/pipelines.ts'
import type { Config } from './config/schema.ts'

/**
 * Streams, and so the index, get events before the pipelines of routes and destinations. Any
 * function there may hide a value, if only by overwriting it, so only an empty pipeline is harmless.
 */
export function editsAfterStreams({ routes, destinations, pipelines }: Config): boolean {
  const isEmpty = (id: string) => {
    const pipeline = [...pipelines, ...BUILT_IN].find((each) => each.id === id)
    return pipeline !== undefined && !pipeline.conf?.functions.length
  }
  return [...routes, ...destinations].some(
    (each) => 'pipeline' in each && each.pipeline && !isEmpty(each.pipeline),
  )
}
