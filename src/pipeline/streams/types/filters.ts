import * as v from 'valibot'
import { expression, filter } from '../../../core/schema/common.ts'
import { described, option, section } from '../../../core/schema/section.ts'
import type { Predicate } from '../../../expressions/index.ts'
import { metricOf, numberOf, tagsOf, timeToLive } from '../../state/readings.ts'
import { eachEvent, type Stream } from '../item.ts'
import { streamType } from '../stream-type.ts'
import { none, tags } from './options.ts'

const passing = (matches: Predicate) => (next: Stream) =>
  eachEvent((event) => {
    if (matches(event)) next(event)
  })

const beyond = (description: string, isBeyond: (metric: number, limit: number) => boolean) =>
  streamType({
    description,
    entries: () => ({ threshold: described(v.number(), 'An equal `metric` does not pass.') }),
    compile: ({ threshold }) =>
      passing((event) => isBeyond(metricOf(event) ?? Number.NaN, threshold)),
  })

const tagged = (description: string, how: 'every' | 'some') =>
  streamType({
    description,
    entries: () => ({ tags }),
    compile: (conf) => passing((event) => conf.tags[how]((tag) => tagsOf(event).includes(tag))),
  })

const byExpiry = (description: string, wanted: boolean) =>
  streamType({
    description,
    entries: none,
    compile: (_conf, { host: { clock } }) =>
      passing((event) => timeToLive(event, clock) < 0 === wanted),
  })

type Scalar = number | string | boolean
const ordered =
  (compare: (threshold: number, value: number) => boolean) => (threshold: Scalar, value: unknown) =>
    compare(Number(threshold), numberOf(value) ?? Number.NaN)
const OPERATORS = {
  '<': ordered((threshold, value) => threshold < value),
  '<=': ordered((threshold, value) => threshold <= value),
  '>': ordered((threshold, value) => threshold > value),
  '>=': ordered((threshold, value) => threshold >= value),
  '=': (threshold: Scalar, value: unknown) => String(threshold) === String(value),
}

export const filterStreams = {
  where: streamType({
    description: 'Passes the events that match.',
    entries: (streams) => ({
      filter: described(filter, 'An expression, or a query.'),
      else: option(streams, 'These get the other events.', []),
    }),
    compile(conf, context) {
      const matches = context.filter(['filter'], conf.filter)
      const buildElse = context.branch(['else'], conf.else)
      return (next, site) => {
        const otherwise = buildElse(site)
        return eachEvent((event) => (matches(event) ? next(event) : otherwise(event)))
      }
    },
  }),

  split: streamType({
    description: 'Passes each event to the first case that matches.',
    leaf: true,
    entries: (streams) => ({
      cases: described(
        v.array(
          section({
            filter: described(filter, 'An expression, or a query.'),
            children: option(streams, 'These get the events of this case.', []),
          }),
        ),
        'Tried in order.',
      ),
      else: option(streams, 'These get the events that no case takes.', []),
    }),
    compile(conf, context) {
      const cases = conf.cases.map(({ filter, children }, index) => ({
        matches: context.filter(['cases', index, 'filter'], filter),
        build: context.branch(['cases', index, 'children'], children),
      }))
      const buildElse = context.branch(['else'], conf.else)
      return (_next, site) => {
        const branches = cases.map(({ build }) => build(site))
        const otherwise = buildElse(site)
        return eachEvent((event) => {
          const take = branches[cases.findIndex(({ matches }) => matches(event))] ?? otherwise
          take(event)
        })
      }
    },
  }),

  splitp: streamType({
    description: 'Passes each event to the first case for which `threshold operator value` holds.',
    leaf: true,
    entries: (streams) => ({
      operator: described(v.picklist(['<', '<=', '>', '>=', '=']), 'The threshold is on its left.'),
      value: option(expression, 'A field, or an expression.', 'metric'),
      cases: described(
        v.array(
          section({
            threshold: described(
              v.union([v.number(), v.string(), v.boolean()]),
              "This case's threshold.",
            ),
            children: option(streams, 'These get the events of this case.', []),
          }),
        ),
        'Tried in order.',
      ),
      else: option(
        streams,
        'These get the events that no case takes. Without it, that is an error.',
      ),
    }),
    compile(conf, context) {
      const read = context.value(['value'], conf.value)
      const holds = OPERATORS[conf.operator]
      const builds = conf.cases.map(({ children }, index) =>
        context.branch(['cases', index, 'children'], children),
      )
      const buildElse = conf.else && context.branch(['else'], conf.else)
      return (_next, site) => {
        const branches = builds.map((build) => build(site))
        const otherwise = buildElse?.(site)
        return eachEvent((event) => {
          const value = read(event)
          const position = conf.cases.findIndex(({ threshold }) => holds(threshold, value))
          const take = branches[position] ?? otherwise
          if (!take) throw new RangeError('No case matches, and there is no "else"')
          take(event)
        })
      }
    },
  }),

  over: beyond('Passes events whose `metric` is higher.', (metric, limit) => metric > limit),
  under: beyond('Passes events whose `metric` is lower.', (metric, limit) => metric < limit),
  tagged: tagged('Passes events that have all of the tags.', 'every'),
  'tagged-all': tagged('The same as `tagged`.', 'every'),
  'tagged-any': tagged('Passes events that have one of the tags.', 'some'),
  expired: byExpiry('Passes events that are marked expired, or are older than their ttl.', true),
  'not-expired': byExpiry('Passes the events that `expired` does not.', false),
}
