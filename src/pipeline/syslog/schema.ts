import * as v from 'valibot'
import { positiveInteger } from '../../core/schema/common.ts'
import { option } from '../../core/schema/section.ts'

/** What the `syslog` source and the `serde` type say about reading a header. */
export const headerEntries = {
  timestampTimezone: option(
    v.string(),
    "The zone of syslog times that name none. By default, the config's.",
  ),
  allowNonStandardAppName: option(
    v.boolean(),
    'Takes an RFC 3164 tag that has hyphens, parentheses or `@` as `appname`.',
    false,
  ),
}

/** What the `syslog` source says about making events. */
export const syslogEntries = {
  ...headerEntries,
  keepFieldsList: option(
    v.array(v.string()),
    'The parsed fields to keep, beside `_raw`, `_time` and `host`: a wildcard list. Empty keeps all.',
    [],
  ),
  octetCounting: option(v.boolean(), 'Digits and a space always open a counted frame.', false),
  inferFraming: option(v.boolean(), 'Digits, a space and `<` open a counted frame.', true),
  strictlyInferOctetCounting: option(v.boolean(), 'If false, `inferFraming` needs no `<`.', true),
  maxMessageBytes: option(positiveInteger, 'A larger message closes its connection.', 1024 * 1024),
}

export type SyslogConfig = v.InferOutput<v.ObjectSchema<typeof syslogEntries, undefined>> & {
  id: string
  encoding?: string
}
