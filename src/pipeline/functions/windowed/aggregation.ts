import * as v from 'valibot'
import { at } from '../../../core/schema/config-error.ts'
import { described, option, section } from '../../../core/schema/section.ts'
import { Event } from '../../../event/event.ts'
import { duration } from '../../state/duration.ts'
import { DEFAULT_MAX_KEYS, evictionReporter, Keyed } from '../../state/keyed.ts'
import { timeOf } from '../../state/readings.ts'
import type { Accumulator } from '../../statistics/accumulators.ts'
import { flowFunction } from '../function-type.ts'
import type { MetricGroup } from '../publish-metrics.ts'
import { assignmentSchema, compileAssignments, inOrder } from '../support/assignments.ts'
import { names } from '../support/schemas.ts'
import { compileAggregate } from './aggregate.ts'
import { type Dimensions, groupingBy, writeDimensions } from './grouping.ts'
import { bytesIn, type Span, TumblingWindows, tumblingEntries } from './tumbling.ts'

type Results = [name: string, value: unknown][]

interface Group {
  dimensions: Dimensions
  accumulators: Accumulator[]
  /** Cumulative results as they stood when a later window took the accumulators over. */
  results?: Results
}

/** A key's cumulative state: its group in the latest window. */
interface Total {
  group: Group
  start: number
  bytes: number
}

const schema = section(
  {
    timeWindow: option(duration, 'The length of each window of `_time`.', '10s'),
    aggregations: described(
      v.pipe(v.array(v.string()), v.nonEmpty('List at least one aggregate')),
      'Each as `fn(field).where(filter).as(name)`, the last two optional.',
    ),
    groupbys: names('Fields to group by: a wildcard list.'),
    add: option(v.array(assignmentSchema), 'Fields to set on each result.', []),
    prefix: option(v.string(), "Goes before each aggregate's name.", ''),
    passthrough: option(v.boolean(), 'Passes the events on too.', false),
    cumulative: option(v.boolean(), "Carries a group's values on into later windows.", false),
    metricsMode: option(v.boolean(), 'Marks the results as metrics.', false),
    preserveGroupBys: option(v.boolean(), 'Keeps `a.b` nested in the results.', false),
    ...tumblingEntries,
  },
  [
    'sufficientStatsOnly',
    'mergeSufficientStats',
    'sendResetEvent',
    'flushOnInputClose',
    'shouldTreatDotsAsLiterals',
    'printUndefineds',
  ],
)

export const aggregation = flowFunction({
  schema,
  keepsState: true,
  flow(conf, context) {
    const { expressions, host, next } = context
    const aggregates = conf.aggregations.map((source, index) =>
      at(['aggregations', index], () => compileAggregate(source, expressions)),
    )
    const grouping = groupingBy(conf.groupbys)
    const addFields = inOrder(at(['add'], () => compileAssignments(conf.add, context)))
    const windows = new TumblingWindows(conf, context, emit)
    const reportEviction = evictionReporter(host, context.place)
    const maxTotalBytes = bytesIn(conf.flushMemLimit)
    let totalBytes = 0
    const totals = new Keyed<Total>(DEFAULT_MAX_KEYS, ({ bytes }) => {
      totalBytes -= bytes
      reportEviction()
    })

    const resultsOf = ({ accumulators }: Group): Results =>
      accumulators.flatMap((accumulator, index): Results => {
        const name = conf.prefix + aggregates[index].name
        const value = accumulator.result()
        if (value === undefined) return []
        const details: Results = accumulator.details
          ? [[`${name}_data`, accumulator.details()]]
          : []
        return [[name, value], ...details]
      })

    function emit(group: Group, { start, end }: Span): void {
      const event = Event.fromObject({ _time: start, starttime: start, endtime: end })
      const results = group.results ?? resultsOf(group)
      writeDimensions(event, group.dimensions, conf.preserveGroupBys)
      for (const [name, value] of results) event.setCopy(name, value)
      if (conf.metricsMode) event.setCopy('__criblMetrics', [metricsIn(results, group.dimensions)])
      if (context.compat) event.set('__criblEventType', 'stats')
      addFields(event)
      next(event)
    }

    const newGroup = (event: Event): Group => ({
      dimensions: grouping.dimensionsOf(event),
      accumulators: aggregates.map(({ start }) => start()),
    })

    function accumulate({ accumulators }: Group, event: Event, time: number): number {
      let bytes = 0
      for (let index = 0; index < aggregates.length; index++) {
        const { matches, read } = aggregates[index]
        if (matches(event)) bytes += accumulators[index].add(read(event), time)
      }
      return bytes
    }

    function count(event: Event): void {
      const time = timeOf(event, host.clock)
      const key = grouping.keyOf(event)
      const bucket = windows.bucketAt(time)
      const group = bucket.groups.get(key) ?? windows.addGroup(bucket, key, newGroup(event))
      windows.took(bucket, accumulate(group, event, time))
    }

    /** A late event counts in its key's latest window, whose total includes the earlier ones. */
    function countCumulatively(event: Event): void {
      const time = timeOf(event, host.clock)
      const key = grouping.keyOf(event)
      const total =
        totals.get(key) ?? totals.set(key, { group: newGroup(event), start: time, bytes: 0 })
      const bucket = windows.bucketAt(Math.max(time, total.start))
      if (bucket.groups.get(key) !== total.group) {
        const earlier = total.group
        total.group = windows.addGroup(bucket, key, { ...earlier })
        earlier.results = resultsOf(earlier)
      }
      const bytes = accumulate(total.group, event, time)
      total.start = Math.max(time, total.start)
      total.bytes += bytes
      totalBytes += bytes
      while (totalBytes > maxTotalBytes) totals.evictOldest()
      windows.took(bucket, 0)
    }

    const take = context.throughQueue(conf.cumulative ? countCumulatively : count)
    if (!conf.passthrough) return take
    return (event) => {
      take(event)
      next(event)
    }
  },
})

function metricsIn(results: Results, dimensions: Dimensions): MetricGroup {
  const values = results.filter(([, value]) => typeof value === 'number').map(([name]) => name)
  const dims = dimensions.map(({ keys }) => keys.join('.'))
  return { values, types: values.map(() => 'gauge'), dims }
}
