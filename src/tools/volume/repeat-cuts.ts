import { BUILT_IN_NAMES } from '../../event/names.ts'
import { allOf, escaped, type Idea, isNameable, reading, removing, setting } from './code.ts'
import { IS_JSON, IS_NOT_JSON, IS_XML } from './empty-cuts.ts'
import { filterFor, type Pattern } from './patterns.ts'
import { type Column, distinctIn, type Field, type IsRead, type Specimen } from './specimen.ts'

const MOST_COLUMNS = 100
const LEAST_EVENTS = 5
const SHORTEST_RENDERING = 80
const LEAST_RESTATED = 3
/** A rendering may spell out a few codes, such as `%%1538`. */
const MOST_NEW_SHARE = 0.1

const SPARED = new Set([...BUILT_IN_NAMES, 'sigma'])

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? []

/** Whether a field only puts the event's other fields into words that all its kind have. */
function isRendering(name: string, { specimens }: Pattern): boolean {
  if (specimens.length < LEAST_EVENTS) return false
  const step = Math.ceil(specimens.length / 100)
  const texts: { words: string[]; known: Set<string> }[] = []
  for (const { fields } of specimens.filter((_, at) => at % step === 0)) {
    const own = fields.get(name)?.text ?? ''
    const others = [...fields.values()].filter((field) => field.name !== name)
    const restated = others.filter(({ text }) => text.length > 2 && own.includes(text))
    if (own.length < SHORTEST_RENDERING || restated.length < LEAST_RESTATED) return false
    texts.push({ words: wordsOf(own), known: new Set(others.flatMap(({ text }) => wordsOf(text))) })
  }
  const shared = texts
    .map(({ words }) => new Set(words))
    .reduce((first, second) => first.intersection(second))
  const all = texts.flatMap(({ words }) => words)
  const news = texts.flatMap(({ words, known }) =>
    words.filter((word) => !shared.has(word) && !known.has(word)),
  )
  return news.join('').length <= all.join('').length * MOST_NEW_SHARE
}

function renderingCuts(
  columns: Column[],
  patterns: Pattern[],
  all: readonly Specimen[],
  isRead: IsRead,
): Idea[] {
  const messages = columns.filter(({ name }) =>
    /(?:^|\.)(?:message|msg|\w*description)$/i.test(name),
  )
  return messages.flatMap(({ name, cells: [field], specimens: [{ format }] }): Idea | [] => {
    const restating = patterns.filter(
      (pattern) => isRendering(name, pattern) && !isRead({ ...pattern, name }),
    )
    const filter = filterFor(restating.slice(0, MOST_COLUMNS), all)
    if (!filter || !isNameable(field)) return []
    const title = `Remove ${name} where it restates the other fields`
    if (format === 'json') return { kind: 'repeated', title, steps: [removing([field], filter)] }
    if (format !== 'xml') return []
    const key = escaped(field.keys.at(-1) ?? '')
    const value = String.raw`_raw.replace(/<${key}>[^<]*<\/${key}>/, '')`
    return { kind: 'repeated', title, steps: [setting('_raw', value, allOf(IS_XML, filter))] }
  })
}

/** The step tests each event, so it removes nothing where the two differ. */
function twinCut(copy: Field, original: Field, { format, fields }: Specimen): Idea | [] {
  const title = `Remove ${copy.name} where it equals ${original.name}`
  if (format === 'json') {
    const filter = `${reading(copy)} === ${reading(original)}`
    return { kind: 'repeated', title, steps: [removing([copy], filter)] }
  }
  if (format === 'text' || copy.isBeside || original.isBeside) return []
  const [copyKey, key] = [copy, original].map(({ keys }) => escaped(keys.at(-1) ?? ''))
  const names = [...fields.keys()]
  const pair = (name: string, value: string) =>
    format === 'xml'
      ? String.raw`<Data Name=['"]${name}['"]>${value}<\/Data>`
      : String.raw`(?:^|[ ,]+)${name}=${value}(?=[ ,]+[\w.-]+=|$)`
  const value = format === 'xml' ? '([^<]*)' : '("[^"]*"|[^ ,"]+)'
  const replacement =
    names.indexOf(copy.name) < names.indexOf(original.name)
      ? `/${pair(copyKey, value)}(?=.*${pair(key, '\\1')})/, ''`
      : `/(${pair(key, value)}.*?)${pair(copyKey, '\\2')}/, '$1'`
  const steps = [setting('_raw', `_raw.replace(${replacement})`, IS_NOT_JSON)]
  return { kind: 'repeated', title, steps }
}

function twinCuts(columns: Column[], isRead: IsRead): Idea[] {
  // Fields with one value may agree by chance. Of twins, one that rules read stays.
  const varied = columns
    .slice(0, MOST_COLUMNS)
    .filter((column) => column.cells.length >= LEAST_EVENTS && distinctIn(column) > 1)
    .filter(({ cells }) => isNameable(cells[0]) && typeof cells[0].value !== 'object')
    .map((column) => ({ ...column, isRead: isRead(column) }))
    .sort(
      (first, second) =>
        Number(second.isRead) - Number(first.isRead) ||
        Number(second.name === '@timestamp') - Number(first.name === '@timestamp') ||
        second.cells.length - first.cells.length ||
        first.name.length - second.name.length,
    )
  const kept: Column[] = []
  return varied.flatMap((column) => {
    const { cells, specimens } = column
    const twin = kept.find(({ name }) =>
      cells.every(({ value }, at) => specimens[at].fields.get(name)?.value === value),
    )
    if (twin && !column.isRead) return twinCut(cells[0], twin.cells[0], specimens[0])
    kept.push(column)
    return []
  })
}

/** Fields beside a text that has their values too, as a parser leaves them. */
function extractedCuts(columns: Column[], isRead: IsRead): Idea[] {
  const fields = columns
    .filter(
      ({ cells, specimens }) =>
        isNameable({ ...cells[0], isCopy: false }) &&
        cells.every(({ isBeside, text }, at) => {
          const { format, raw } = specimens[at]
          return isBeside && format !== 'json' && text !== '' && raw.includes(text)
        }),
    )
    .filter((column) => distinctIn(column) > 1 && !isRead(column))
    .map(({ cells }) => cells[0])
  const steps = fields.map((field) =>
    removing([field], `${IS_NOT_JSON} && _raw.includes(${reading(field)})`),
  )
  const title = 'Remove fields whose values are in the text'
  return steps.length > 0 ? [{ kind: 'repeated', title, steps }] : []
}

export const repeatCuts = (
  columns: Column[],
  patterns: Pattern[],
  { all, isRead }: { all: readonly Specimen[]; isRead: IsRead },
): Idea[] => [
  ...renderingCuts(columns, patterns, all, isRead),
  ...twinCuts(columns, isRead),
  ...extractedCuts(columns, isRead),
]

/** The fields that a `serde` leaves beside a JSON text. Only a wildcard spares the keys themselves. */
export function copyCuts(columns: Column[]): Idea[] {
  const beside = columns.flatMap(({ cells }) => cells.find(({ isBeside }) => isBeside) ?? [])
  const isSame = ({ cells, specimens }: Column) =>
    cells.every(({ keys, text }, at) => specimens[at].fields.get(keys.join('.'))?.text === text)
  const copies = new Set(
    columns
      .filter((column) => column.cells[0].isCopy && isSame(column))
      .map(({ cells }) => cells[0]),
  )
  const topsOf = (fields: Field[]) => new Set(fields.map(({ keys }) => keys[0]))
  const others = topsOf(beside.filter((field) => !copies.has(field))).union(SPARED)
  const names = [...topsOf([...copies]).difference(others)].filter((name) => /^[\w@-]+$/.test(name))
  if (names.length === 0) return []
  const conf = { remove: ['*'], keep: [...names.map((name) => `!${name}`), '*'] }
  const title = 'Remove the fields that repeat keys of the JSON'
  return [{ kind: 'repeated', title, steps: [{ id: 'eval', filter: IS_JSON, conf }] }]
}
