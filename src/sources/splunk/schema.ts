import * as v from 'valibot'
import { positiveInteger } from '../../core/schema/common.ts'
import { option, section } from '../../core/schema/section.ts'
import { intakeEntries } from '../../pipeline/engine/schema.ts'
import { authTokens } from '../schema.ts'
import { fixedPort, socketEntries, textEntries } from '../sockets/schema.ts'

export const splunkSchema = section({
  type: v.literal('splunk'),
  ...intakeEntries,
  port: option(fixedPort, 'The port to listen on.', 9997),
  authTokens,
  ...textEntries,
  staleChannelFlushMs: option(
    positiveInteger,
    'After this much silence, the last event of a file is sent.',
    10_000,
  ),
  useFwdTimezone: option(
    v.boolean(),
    "Reads times that name no zone in the forwarder's, unless their rule has one.",
    true,
  ),
  maxS2Sversion: option(v.picklist(['v3', 'v4']), 'The newest version to offer.', 'v4'),
  ...socketEntries,
})

export type SplunkConfig = v.InferOutput<typeof splunkSchema>
