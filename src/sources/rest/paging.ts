import { type Fields, isRecord, textOf } from '../../core/values.ts'
import type { Reply } from '../../destinations/sender/client.ts'
import { parsePath, withParents, withValueAt } from '../../event/field-path.ts'
import { attributeIn } from './document.ts'
import type { Cursor, Endpoint } from './request.ts'
import type { Pagination } from './schema.ts'
import { isAbsent, type Templates } from './templates.ts'

export interface Page {
  url: string
  reply: Reply
  /** Its JSON or XML. */
  document(): unknown
  records: number
}

/** Goes through the pages of one item. */
export interface Pager {
  first: Cursor
  /** Nothing after the last page. */
  next(page: Page): Cursor | undefined
  /** The last page was short and no total is known, so the next may well not exist. */
  mayHaveEnded?: boolean
}

const LINK = /<([^>]*)>((?:\s*;\s*[\w*-]+\s*(?:=\s*(?:"[^"]*"|[^;,\s]*))?)*)/g

/** RFC 8288. */
function linkIn(header: string, relation: string): string | undefined {
  for (const [, target, params] of header.matchAll(LINK)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^;,\s]*))/i.exec(params) ?? []
    if ((quoted ?? bare ?? '').toLowerCase().split(/\s+/).includes(relation.toLowerCase()))
      return target
  }
  return undefined
}

const isLink = (name: string, value: unknown): value is string =>
  typeof value === 'string' &&
  (/^https?:\/\//i.test(value) ||
    /^[\w./-]*\?[^=]+=/.test(value) ||
    (value[0] === '/' && /ur[il]|link/i.test(name)))

const lastKeyOf = (name: string): string => parsePath(name).at(-1) ?? name

/** An attribute `a.b` is read as `__e['a.b']`, as `a.b` or as `b`. */
function variablesOf(attributes: [string, unknown][]): Fields {
  let nested: unknown = {}
  for (const [name, value] of attributes) {
    const keys = parsePath(name)
    nested = withValueAt(withParents(nested, keys, 0), keys, value)
  }
  const short = attributes.map(([name, value]) => [lastKeyOf(name), value])
  return { ...Object.fromEntries(short), ...(nested as Fields), ...Object.fromEntries(attributes) }
}

function byAttributes(
  config: Pagination,
  endpoint: Endpoint,
  templates: Templates,
  place: string[],
) {
  const names = [config.attribute].flat().filter(Boolean)
  if (names.length === 0) throw new Error(`"${config.type}" paging needs an "attribute"`)
  const { lastPageExpr } = config
  const isLast = lastPageExpr ? templates.code(lastPageExpr, ...place, 'lastPageExpr') : () => false
  const isRead = (name: string) =>
    new RegExp(`(?<![\\w-])${RegExp.escape(lastKeyOf(name))}(?![\\w=-])`).test(
      endpoint.text.replaceAll('\\n', ' '),
    )

  function valueIn({ reply, document }: Page, name: string): unknown {
    if (config.type === 'response_header') return reply.headers.get(name) ?? undefined
    const body = document()
    if (body === undefined && reply.text.trim()) {
      throw new Error(reply.describe(`no JSON or XML in which to find "${name}"`))
    }
    // In a list or in NDJSON, the last record leads on.
    const last = Array.isArray(body) ? body.at(-1) : undefined
    return attributeIn(body, name) ?? (isRecord(last) ? attributeIn(last, name) : undefined)
  }

  return (base: Fields): Pager => ({
    first: { variables: base },
    next(page) {
      const attributes = names.map((name): [string, unknown] => [name, valueIn(page, name)])
      const variables = { ...base, ...variablesOf(attributes) }
      const given = attributes.filter(
        ([, value]) => !isAbsent(value) && value !== false && `${value}` !== '',
      )
      if (given.length === 0 || isLast(variables)) return undefined
      const link = given.find(([name, value]) => isLink(name, value))
      const cursors = given.filter(([, value]) => value !== true)
      if (link) return { variables, link: new URL(textOf(link[1]), page.url).href }
      if (cursors.length === 0 || names.some(isRead)) return { variables }
      // A list is joined with commas, as Duo asks.
      const [name, value] = cursors[0]
      return { variables, params: { [lastKeyOf(name)]: `${value}` } }
    },
  })
}

function byLinkHeader({ nextRelationAttribute }: Pagination) {
  const relation = nextRelationAttribute.replaceAll('"', '') || 'next'
  return (variables: Fields): Pager => ({
    first: { variables },
    next({ reply, url, document }) {
      // Configs for Microsoft Graph name a key of the body here.
      const inBody = () => (relation.includes('.') ? attributeIn(document(), relation) : undefined)
      const link = linkIn(reply.headers.get('link') ?? '', relation) ?? inBody()
      return link ? { variables, link: new URL(textOf(link), url).href } : undefined
    },
  })
}

/** An API may give fewer records than were asked for, so only a total or an empty page ends it. */
function byCounting(config: Pagination) {
  const isOffset = config.type === 'request_offset'
  const { offsetField, limitField, limit, pageField, sizeField, size, zeroIndexed } = config
  const [field, lengthField, length] = isOffset
    ? [offsetField, limitField, limit]
    : [pageField, sizeField, size]
  const start = isOffset ? (config.offset ?? 0) : (config.page ?? (zeroIndexed ? 0 : 1))
  const skipped = Math.max(0, start - (zeroIndexed ? 0 : 1))
  const totalIn = (page: Page, path?: string) =>
    Number(path ? (attributeIn(page.document(), path) ?? Number.NaN) : Number.NaN)

  return (base: Fields): Pager => {
    let records = 0
    let pages = 0
    let left = Number.NaN
    const cursorAt = (position?: number): Cursor => {
      const params = { ...(position !== undefined && { [field]: position }), [lengthField]: length }
      return { variables: { ...base, ...params }, params }
    }
    const pager: Pager = {
      first: cursorAt(isOffset && !zeroIndexed ? config.offset : start),
      next(page) {
        const { reply } = page
        if (left > 0 && reply.status === 200 && !reply.text.trim())
          throw new Error(reply.describe('no body, though the total promised more'))
        records += isOffset ? Math.min(page.records, limit) : page.records
        pages++
        const recordsLeft =
          totalIn(page, config.totalRecordField) - records - skipped * (isOffset ? 1 : size)
        left =
          isOffset || !config.totalPageField
            ? recordsLeft
            : totalIn(page, config.totalPageField) - pages - skipped
        pager.mayHaveEnded = Number.isNaN(left) && page.records < length
        if (left <= 0 || (page.records === 0 && (isOffset || Number.isNaN(left)))) return undefined
        return cursorAt(start + (isOffset ? records : pages))
      },
    }
    return pager
  }
}

/** Gives the function that starts a pager, over the variables of an item. */
export function compilePaging(
  config: Pagination,
  endpoint: Endpoint,
  templates: Templates,
  ...place: string[]
): (variables: Fields) => Pager {
  if (config.type === 'none')
    return (variables) => ({ first: { variables }, next: () => undefined })
  if (config.type === 'response_header_link') return byLinkHeader(config)
  if (config.type.startsWith('request_')) return byCounting(config)
  return byAttributes(config, endpoint, templates, place)
}
