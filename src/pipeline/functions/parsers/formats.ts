import { cefKindOf } from '../../../formats/cef/index.ts'
import { RowReader } from '../../../formats/csv/index.ts'
import { PairReader } from '../../../formats/key-value/index.ts'
import { missCounter } from '../support/misses.ts'
import { compileCefReader } from './cef.ts'
import { type Format, fromDocument, fromFields, fromSpans, fromText } from './extract.ts'
import { compileGrokReader } from './grok.ts'
import { compileRegexReader } from './regex.ts'
import { columnsOf } from './serde-schema.ts'
import { dialectOf, pairSyntaxOf, type RowType } from './syntax.ts'
import { compileSyslogReader } from './syslog.ts'

const pairs = fromSpans((conf, { compat }) => {
  const reader = new PairReader(pairSyntaxOf(conf), compat === 'cribl')
  return (text, spans) => reader.read(text, spans)
})

const rows = (type: RowType) =>
  fromSpans((conf, context) => {
    const reader = new RowReader(dialectOf(type, conf))
    const columns = columnsOf(conf)
    if (columns.length === 0) throw new Error(`The type ${type} needs "fields" to name its columns`)
    const unnamed = missCounter(context, 'more values than fields')
    return (text, spans) => {
      reader.read(text).report(columns, spans)
      if (reader.width > columns.length) unnamed.value++
    }
  })

const byShape: Format = (conf, context) => {
  const [json, xml, cef, leef, kvp] = ['json', 'xml', 'cef', 'leef', 'kvp'].map((type) =>
    FORMATS[type]({ ...conf, type }, context),
  )
  return (value, event) => {
    if (typeof value !== 'string' || /^\s*\{(?!\s*[\w.-]+=)/.test(value)) json(value, event)
    else if (/^\s*<[?!A-Za-z]/.test(value)) xml(value, event)
    else {
      const kind = cefKindOf(value)
      const extract = kind === 'cef' ? cef : kind === 'leef' ? leef : kvp
      extract(value, event)
    }
  }
}

/** What `serde` extracts, by its `type`. */
export const FORMATS: Record<string, Format> = {
  json: fromDocument('json'),
  kvp: pairs,
  csv: rows('csv'),
  delim: rows('delim'),
  clf: rows('clf'),
  elff: rows('elff'),
  // A regex filters each match on its own, before it joins them.
  regex: fromText((conf, context, take, filter) =>
    compileRegexReader(conf, context, take, filter?.pruneSlots),
  ),
  grok: fromFields((conf, _, take) => compileGrokReader(conf, take)),
  xml: fromDocument('xml'),
  cef: fromSpans((conf, context) => compileCefReader('cef', conf, context)),
  leef: fromSpans((conf, context) => compileCefReader('leef', conf, context)),
  syslog: fromFields(compileSyslogReader),
  auto: byShape,
}
