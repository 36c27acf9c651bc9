import { didYouMean } from '../../core/schema/nearest.ts'
import { translateOniguruma } from '../regex/dialects/translate.ts'
import type { NamedGroup, Regex } from '../regex/index.ts'
import { STANDARD_PATTERNS } from './library/index.ts'

/** Logstash's types, and those that Elasticsearch adds. */
const TYPES = {
  int: 'integer',
  long: 'integer',
  float: 'number',
  double: 'number',
  boolean: 'boolean',
  string: undefined,
} as const

export interface GrokCapture extends NamedGroup {
  /** Absent for text. */
  type: (typeof TYPES)[keyof typeof TYPES]
}

/** Anything in `%{...}` but a count, so that a slip is an error and not text to be matched. */
const REFERENCE = /%\{(?![\d,]+\})([^:}]*)(?::([^}]*))?(\}?)/g

/** `[a][b]:int` is the field `a.b`. A colon may be part of a name in brackets. */
function captureOf(written: string, index: number): GrokCapture {
  const [, field, type = 'string'] = /^(.*?)(?::([^:\]]*))?$/s.exec(written) ?? []
  if (!Object.hasOwn(TYPES, type)) {
    throw new Error(`"${type}" is not one of the types ${Object.keys(TYPES).join(', ')}`)
  }
  const name = field.replace(/^\[+|\]+\??$/g, '').replace(/\]*\[+/g, '.')
  return { name, index, type: TYPES[type as keyof typeof TYPES] }
}

export function compileGrok(
  pattern: string,
  customPatterns: Record<string, string> = {},
): { regex: Regex; captures: GrokCapture[] } {
  const library = new Map([...STANDARD_PATTERNS, ...Object.entries(customPatterns)])
  const expand = (source: string, within: string[]): string =>
    source.replace(REFERENCE, (whole, id: string, field: string | undefined, end: string) => {
      if (!end) throw new Error(`${whole} lacks its closing brace`)
      if (within.includes(id)) throw new Error(`The grok pattern ${id} refers to itself`)
      const definition = library.get(id)
      if (definition === undefined) {
        const hint = didYouMean(id, library.keys())
        throw new Error(
          `There is no grok pattern "${id}" in the library or "customPatterns"${hint}`,
        )
      }
      const body = expand(definition, [...within, id])
      return field && !field.startsWith(':') ? `(?<${field}>${body})` : `(?:${body})`
    })
  const { regex, groups } = translateOniguruma(expand(pattern, []))
  return {
    regex,
    captures: groups.flatMap(({ name, index }) => (name ? captureOf(name, index) : [])),
  }
}
