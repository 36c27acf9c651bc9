import * as v from 'valibot'
import type { ByteText } from '../../core/bytes.ts'
import { expression } from '../../core/schema/common.ts'
import { at } from '../../core/schema/config-error.ts'
import { option, section } from '../../core/schema/section.ts'
import { ExactNumber } from '../../core/values.ts'
import { Spelled } from '../../formats/slots/slots.ts'
import { editFunction } from './function-type.ts'
import { numberIn } from './support/numbers.ts'
import { depth, names } from './support/schemas.ts'
import { mapFields, selectionOf } from './support/selection.ts'

const DEFAULT_DIGITS = 2
/** No quantities: codes with leading zeros, phone numbers, and hashes such as `4821e37`. */
const IDENTIFIER = /^\s*(?:[+-]?0(?:[\dbo]|e\d|x0\w)|\+\d{10,15}$|(?=\w{6})\d{2,}e\d)/i
const FRACTION = /^-?\d+(?:\.\d+|\.\d{16,}e[+-]?\d+|(?:\.\d+)?e-\d{3,})$/i
const DIGITS_OF_A_DOUBLE = 17

/** The number of a fraction such as `1.10`, with every digit that it was written with. */
function withDigits(number: number, text: string, isField: boolean): unknown {
  if (!FRACTION.test(text) || String(number) === text) return number
  if (isField) return new Spelled(text as ByteText, number)
  return text.replace(/^[-0.]+|0+$/g, '').length > DIGITS_OF_A_DOUBLE - 1
    ? new ExactNumber(text)
    : number
}

// Cribl saves an empty box as NaN.
const digitCount = v.union([
  v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(100)),
  v.pipe(
    v.unknown(),
    v.check(Number.isNaN, 'Expected a number'),
    v.transform(() => DEFAULT_DIGITS),
  ),
])

export const numerify = editFunction({
  schema: section({
    ignoreFields: names('Fields to leave as they are: a wildcard list.'),
    filterExpr: option(expression, 'Whether to convert a field, from `name` and `value`.', ''),
    format: option(v.picklist(['none', 'fix', 'floor', 'ceil']), 'How to round.', 'none'),
    digits: option(digitCount, 'For `fix`: the digits after the point.', DEFAULT_DIGITS),
    depth: depth('How deep to look into objects.'),
  }),
  edit(conf, { expressions }) {
    const ignored = selectionOf(conf.ignoreFields)
    const accepts = at(['filterExpr'], () =>
      expressions.value(conf.filterExpr.trim() || 'true', { locals: ['name', 'value'] }),
    )
    const round = {
      none: (number: number) => number,
      fix: (number: number) => Number(number.toFixed(conf.digits)),
      floor: Math.floor,
      ceil: Math.ceil,
    }[conf.format]
    const isField = (name: string) => name !== '_time' && !ignored.matches(name)
    return (event) =>
      mapFields(event, isField, conf.depth, (value, path, key) => {
        const isText = typeof value === 'string'
        const number = isText ? numberIn(value) : value
        if (isText ? number === undefined || IDENTIFIER.test(value) : typeof value !== 'number')
          return value
        if (ignored.matches(path) || !accepts(event, path, value)) return value
        if (typeof number !== 'number') return number
        return isText && conf.format === 'none'
          ? withDigits(number, value, path === key)
          : round(number)
      })
  },
})
