import * as v from 'valibot'
import { positiveInteger } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { editFunction } from './function-type.ts'

export const code = editFunction({
  schema: section(
    {
      code: option(v.string(), 'JavaScript statements that change the event `__e`.', ''),
      maxNumOfIterations: option(
        positiveInteger,
        'The most loop iterations and calls per event.',
        5000,
      ),
    },
    ['activeLogSampleRate', 'useUniqueLogChannel'],
  ),
  // Code that throws may not have come to its mask.
  failsClosed: ({ code }) => /\bC\s*\.\s*Mask\b/.test(code),
  edit: (conf, { expressions }) =>
    at(['code'], () =>
      expressions.statements(conf.code, { maxIterations: conf.maxNumOfIterations }),
    ),
})
