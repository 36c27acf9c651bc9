import { escaped, type Idea, isNameable, pathOf, setting } from './code.ts'
import type { Column, Format, IsRead } from './specimen.ts'

const NOTHING = new Set(['', '-', 'N/A', '[]', '{}'])
const MOST_NAMES = 200

export const IS_XML = "_raw.startsWith('<')"
export const IS_JSON = "_raw.startsWith('{')"
/** Writing the `_raw` of a JSON event would turn its keys into fields. */
export const IS_NOT_JSON = `!${IS_JSON}`

/** Removes fields that hold nothing. Rules may tell empty from absent, so theirs stay. */
export function emptyCuts(columns: Column[], isRead: IsRead): Idea[] {
  const emptyIn = (format: Format) =>
    columns
      .filter(({ cells, specimens }) =>
        cells.some(
          (cell, at) => NOTHING.has(cell.text) && !cell.isBeside && specimens[at].format === format,
        ),
      )
      .filter((column) => isNameable(column.cells[0]) && !isRead(column))
      .slice(0, MOST_NAMES)
  const anyKeyIn = (format: Format) => {
    return [
      ...new Set(emptyIn(format).map(({ cells }) => escaped(cells[0].keys.at(-1) ?? ''))),
    ].join('|')
  }
  const ideas: Idea[] = []
  const title = 'Remove empty fields'

  const unread = emptyIn('json')
  if (unread.length > 0) {
    // What a rule reads may be empty only in later events, or inside a list.
    const keep = [...unread.map(({ cells }) => `!${pathOf(cells[0])}`), '*']
    const conf = {
      type: 'json',
      mode: 'reserialize',
      fieldFilterExpr: `value != null && value.length !== 0 && value !== '-' && value !== 'N/A'`,
      ...(columns.some(isRead) && { keep }),
    }
    ideas.push({ kind: 'empty', title, steps: [{ id: 'serde', filter: IS_JSON, conf }] })
  }
  const elements = anyKeyIn('xml')
  if (elements) {
    const regex = String.raw`/<(?:Data Name=['"](?:${elements})['"]|${elements}) ?(?:\/>|>(?:-|N\/A)?<\/\w+>)/g`
    const steps = [setting('_raw', `_raw.replace(${regex}, '')`, IS_XML)]
    ideas.push({ kind: 'empty', title: 'Remove empty elements', steps })
  }
  const keys = anyKeyIn('kvp')
  if (keys) {
    // The first choice passes over quoted values, which may hold anything.
    const regex = String.raw`/("(?:[^"\\]|\\.)+")|[ ,]+(?:${keys})=(?:"(?:-|N\/A)?"|-|N\/A|)(?=[ ,]+[\w.-]+=|$)/g`
    const steps = [setting('_raw', `_raw.replace(${regex}, '$1')`, IS_NOT_JSON)]
    ideas.push({ kind: 'empty', title: 'Remove empty pairs', steps })
  }
  return ideas
}
