import * as v from 'valibot'
import { described, option } from '../../../core/schema/section.ts'
import type { Event } from '../../../event/event.ts'
import { parseDuration } from '../../../formats/time/index.ts'
import { metricOf, tagsOf, timeOf } from '../../state/readings.ts'
import { eachEvent, type Stream } from '../item.ts'
import { streamType } from '../stream-type.ts'
import { seconds } from './options.ts'

/** Replaces each metric with a running value. An event with no metric passes as it is. */
function replacingMetric(next: Stream, compute: (metric: number, event: Event) => number): Stream {
  return eachEvent((event) => {
    const metric = metricOf(event)
    if (metric !== undefined) event.set('metric', compute(metric, event))
    next(event)
  })
}

export const runningStreams = {
  counter: streamType({
    description: 'Sets `metric` to its running sum. The tag `reset` starts the sum again.',
    entries: () => ({ init: option(v.number(), 'The sum at the start.', 0) }),
    compile:
      ({ init }) =>
      (next) => {
        let sum = init
        return replacingMetric(next, (metric, event) => {
          sum = tagsOf(event).includes('reset') ? metric : sum + metric
          return sum
        })
      },
  }),

  ewma: streamType({
    description: 'Sets `metric` to an average in which older values count less.',
    entries: () => ({ halfLife: seconds("In this time, a value's weight halves.") }),
    compile({ halfLife }, { host }) {
      const decay = 2 ** (-1000 / parseDuration(halfLife))
      return (next) => {
        let average = 0
        let newest = Number.NEGATIVE_INFINITY
        return replacingMetric(next, (metric, event) => {
          const time = timeOf(event, host.clock)
          const share = (1 - decay) * metric
          if (time < newest) {
            average += share * decay ** (newest - time)
            event.time = newest
          } else {
            average = share + average * decay ** (time - newest)
            newest = time
          }
          return average
        })
      }
    },
  }),

  'ewma-timeless': streamType({
    description: 'As `ewma`, but by events in place of time.',
    entries: () => ({
      weight: described(
        v.pipe(v.number(), v.gtValue(0), v.maxValue(1)),
        "The newest value's weight.",
      ),
    }),
    compile:
      ({ weight }) =>
      (next) => {
        let average = 0
        return replacingMetric(next, (metric) => {
          average = weight * metric + (1 - weight) * average
          return average
        })
      },
  }),
}
