import { type ByteText, decodeText, encodeText } from '../../core/bytes.ts'
import { matchAt } from '../../core/sticky.ts'
import type { Slots } from '../slots/slots.ts'
import { StringMender } from './mend-string.ts'
import { parseObject } from './object.ts'

/** Other text is not worth mending, as `[INFO] started` shows. */
const JSON_START =
  /^\s*(?:\{\s*(?:["']|[A-Za-z_]\w*:\s*["'\d[{tfn])|\[\s*(?:[{["]|-?[\d.]+\s*,|NaN|-?Infinity))/
const GAP = /[ \t\r\n,]*/y
const BARE_KEY = /[\w$@.-]+/y
const COLON = /[ \t\r\n]*(?::|=>|$)[ \t\r\n]*/y
/** Such as `NaN`, `007`, `10.0.0.1` or `Decimal('1.5')`. */
const BARE_VALUE = /(?:\([^()]{0,200}\)|\[[\w .]{1,50}\]|[^,{}[\]"\r\n(]+|\()*/y
const LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/
const SYNONYMS = new Map(Object.entries({ '': 'null', None: 'null', True: 'true', False: 'false' }))
const TAIL = /[ \t\r\n,;\0]*$/y

function bareJson(written: string): string {
  const word = written.replace(/(?<![ \t])[ \t]+$/, '')
  return LITERAL.test(word) ? word : (SYNONYMS.get(word) ?? JSON.stringify(word))
}

/**
 * Valid JSON for what templates, `printf` and `repr` write, and for a text that was cut short.
 * An unknown word becomes a string, and a missing value null. Undefined if text would be lost.
 */
export function mend(text: ByteText): ByteText | undefined {
  if (!JSON_START.test(text)) return undefined
  const strings = new StringMender(text)
  const closers: string[] = []
  let json = ''
  let comma = ''
  let at = text.search(/\S/)

  const take = (pattern: RegExp): string | undefined => {
    const found = matchAt(pattern, text, at)?.[0]
    at += found?.length ?? 0
    return found
  }
  const scalar = (place: 'key' | 'member' | 'element'): string | undefined => {
    if (text[at] === '"' || text[at] === "'") {
      const string = strings.read(at, place)
      at = string?.end ?? at
      return string?.json
    }
    if (place !== 'key') return bareJson(take(BARE_VALUE) ?? '')
    const key = take(BARE_KEY)
    return key && `"${key}"`
  }

  do {
    take(GAP)
    if (at === text.length || text[at] === '}' || text[at] === ']') {
      if (at < text.length && text[at++] !== closers.at(-1)) return undefined
      json += closers.pop()
      comma = ','
      continue
    }
    json += comma
    const isMember = closers.at(-1) === '}'
    if (isMember) {
      const key = scalar('key')
      if (!key || take(COLON) === undefined) return undefined
      json += `${key}:`
    }
    const opens = text[at] === '{' || text[at] === '['
    if (opens) closers.push(text[at] === '{' ? '}' : ']')
    const value = opens ? text[at++] : scalar(isMember ? 'member' : 'element')
    if (!value) return undefined
    json += value
    comma = opens ? '' : ','
  } while (closers.length > 0)
  return take(TAIL) === undefined ? undefined : (json as ByteText)
}

const mendedSources = new WeakSet<object>()

/** The object of a text that is no valid JSON, if it can be mended. */
function parseMended(text: ByteText, options?: { limited: boolean }): Slots | undefined {
  const json = mend(text)
  const object = json && parseObject(json, options)
  if (object?.source) mendedSources.add(object.source)
  return object
}

export const isMended = ({ source }: Slots): boolean => !!source && mendedSources.has(source)

/** As `parseObject`, for an object that may be flawed or cut short. */
export const parseLoosely: typeof parseObject = (text, options) =>
  parseObject(text, options) ?? parseMended(text, options)

/** As `mend`, for a decoded text. */
export function mendText(text: string): string | undefined {
  const json = mend(encodeText(text))
  return json && decodeText(json)
}
