import * as v from 'valibot'
import { id } from '../../core/schema/common.ts'
import { described, option, section } from '../../core/schema/section.ts'
import { duration } from '../../pipeline/state/duration.ts'

const fields = v.record(v.string(), v.unknown())
const count = v.pipe(v.number(), v.integer(), v.minValue(0))

const expectation = v.record(v.string(), v.union([count, v.array(v.union([v.string(), fields]))]))
export type Expectation = v.InferOutput<typeof expectation>

const inputEntries = {
  text: option(
    v.union([v.string(), v.array(v.string())]),
    "A raw body, or its lines. The source's rulesets break it.",
  ),
  events: option(
    v.array(fields),
    'Events, as `{_raw, _time, ...fields}`. An object as `_raw` makes a JSON event.',
  ),
  metadata: option(
    section({
      host: option(v.string(), "The input's host."),
      source: option(v.string(), "The input's source."),
      sourcetype: option(v.string(), "The input's sourcetype."),
      index: option(v.string(), "The input's index."),
    }),
    "As in a request's query string. A step's adds to the test's.",
  ),
}

const stepSchema = section({
  advance: option(duration, 'Moves the clock on, before any input.'),
  ...inputEntries,
  expect: option(expectation, 'What must have arrived since the last `expect`.'),
})
export type TestStep = v.InferOutput<typeof stepSchema>

export const testSchema = section({
  name: described(id, 'Says what the test shows.'),
  sourceId: option(id, "The source that the input comes by. By default, the config's first."),
  tokenId: option(id, "The token that it comes with. By default, the source's first."),
  pipeline: option(
    id,
    "Runs the input through this pipeline alone. In `expect`, the pipeline's id names what leaves it.",
  ),
  start: option(
    v.pipe(
      v.string(),
      v.regex(/^\d{4}-\d\d-\d\dT.*(?:Z|[+-]\d\d:\d\d)$/, 'Write it as 2026-01-31T12:00:00Z'),
      v.check((time) => !Number.isNaN(Date.parse(time)), 'There is no such time'),
    ),
    "The simulated time at first. By default, the first event's `_time`, or else the start of 2026.",
  ),
  lookups: option(
    v.record(v.string(), v.string()),
    'CSV text that stands in for a lookup, by id.',
    {},
  ),
  ...inputEntries,
  steps: option(v.array(stepSchema), "Run in order, after the test's own input.", []),
  expect: option(
    expectation,
    'By destination: the events that it must get in the end, or their number. Others must get none.',
    {},
  ),
  errors: option(count, 'How often a function, expression or stream must throw.', 0),
})
export type TestConfig = v.InferOutput<typeof testSchema>
