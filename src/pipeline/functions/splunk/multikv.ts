import * as v from 'valibot'
import { option, section } from '../../../core/schema/section.ts'
import { textOf } from '../../../core/values.ts'
import { cleanKey } from '../../../formats/key-value/splunk.ts'
import { translatePcre } from '../../../formats/regex/dialects/translate.ts'
import { flowFunction } from '../function-type.ts'
import { addField } from './fields.ts'

export const splunkMultikv = flowFunction({
  schema: section({
    header: option(v.string(), 'A PCRE pattern for the line of names. By default, the first.', ''),
    separator: option(v.string(), 'A PCRE pattern for what separates the cells.', '\\s+'),
    cleanKeys: option(v.boolean(), 'Keep names to letters, digits and `_`.', true),
  }),
  flow(conf, { next, forEach }) {
    const header = translatePcre(conf.header).regex
    const separator = translatePcre(conf.separator, 'g').regex

    /** The last cell takes the rest of the line. */
    function cellsOf(line: string, most = Infinity): string[] {
      const cells: string[] = []
      let start = line.search(/[^ ]|$/)
      for (separator.lastIndex = start; cells.length < most - 1; start = separator.lastIndex) {
        const gap = separator.exec(line)
        if (!gap?.[0]) break
        cells.push(line.slice(start, gap.index))
      }
      return [...cells, line.slice(start).trim()]
    }

    return (event) => {
      const lines = textOf(event.raw ?? '')
        .split(/[\r\n]+/)
        .filter((line) => line.trim())
      const top = lines.findIndex((line) => header.test(line))
      const names = top < 0 ? [] : cellsOf(lines[top].trimEnd())
      const rows = lines.slice(top + 1).filter((line) => line !== lines[top])
      if (event.body || names.length < 2 || rows.length === 0) return next(event)
      const keys = conf.cleanKeys ? names.map(cleanKey) : names
      forEach(rows, (row) => {
        const copy = event.clone()
        copy.rewriteRaw(row)
        cellsOf(row, keys.length).forEach((cell, column) => {
          if (cell && keys[column]) addField(copy, keys[column], cell)
        })
        next(copy)
      })
    }
  },
})
