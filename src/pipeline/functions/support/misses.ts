import type { Counter, Metric } from '../../../core/metrics.ts'
import type { FunctionContext } from '../function-type.ts'

const MISSES: Metric = {
  name: 'function_misses_total',
  help: 'Events that a function could not read, read in part or gave a default, by place and reason',
}

export const missCounter = (
  { host, place }: Pick<FunctionContext, 'host' | 'place'>,
  reason: string,
): Counter => host.metrics.counter(MISSES, { place, reason })
