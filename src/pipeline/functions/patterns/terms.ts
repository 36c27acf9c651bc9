import type { Token } from './lexer.ts'
import { isNaming, isNoun, isPreposition, isWording } from './vocabulary.ts'

/** A constant word of a template, and what stands before it. */
export interface Term {
  text: string
  hash: number
  isKey: boolean
  /** How many shared words it takes to believe that this one is a value after all. */
  doubt: number
  /** The punctuation and values since the last term, as they are shown. */
  lead: string
  /** How many runs of white space are in the lead as it was written. */
  spaces: number
  /** Words have varied in the lead, so that any word there is a value. */
  isAfterName: boolean
}

export const WILDCARD = '<*>'
/** The doubt of a key in a structured line, whose fields come and go. */
const OPTIONAL_KEY = 4
const LONGEST_TEXT = 64
const LONGEST_LEAD = 48
const ARROW = /^ -+> $/
const ADJACENT_VALUES = /<\*>(?:[\s:,./|;=+-]*<\*>)+/g

function doubtOf({ role, text, gap }: Token, before: Token | undefined, next: Token): number {
  if (role === 'key') return /["']$/.test(gap) ? OPTIONAL_KEY : 16
  if (role === 'kind' || text === '') return Infinity
  const cue = before?.text.toLowerCase() ?? ''
  const word = text.toLowerCase()
  const isAfterName = isNaming(cue) && /^:? $/.test(gap)
  // `pid = none`, and the first of several arguments: `pam(user,...)`.
  if (gap === ' = ' || (gap === '(' && next.gap === ',')) return 2
  // A part of a value, as in `libc6:all`.
  if (gap === ':' && before?.role === 'value' && !/^[:=]/.test(next.gap)) return 1
  if (isWording(word))
    return isAfterName && isPreposition(next.text) && !/ed$/.test(word) ? 3 : Infinity
  if (isAfterName && !(next.role === 'value' && next.gap === ': ')) return 1
  const isEnclosed = /[[(<{]$/.test(gap) && /^[\])>}]/.test(next.gap)
  if (isNoun(word) && !isEnclosed)
    return isPreposition(cue) && isPreposition(next.text) ? 4 : Infinity
  const isCode = /[a-z][A-Z]|^[A-Za-z]+_[A-Za-z_]+$/.test(text)
  if (!before) return isEnclosed ? 3 : isCode || /^[A-Z]/.test(text) ? Infinity : 5
  if (isEnclosed || isPreposition(cue) || /[:=] ?$/.test(gap)) return 2
  // A label says what follows it.
  if (next.gap.startsWith(': ')) return 10
  if (isCode) return 6
  return /[-_.]/.test(text) ? 2 : 4
}

/** Whether a word stands on either side of a change, as in `idle -> online`. */
const isState = (token: Token, next: Token | undefined): boolean =>
  token.role === 'word' && next !== undefined && (ARROW.test(token.gap) || ARROW.test(next.gap))

export function shown(lead: string): string {
  const text = lead.replace(/\s+/g, ' ').replace(ADJACENT_VALUES, WILDCARD)
  if (text.length <= LONGEST_LEAD) return text
  return text.includes(WILDCARD) ? around(text) : text.slice(0, LONGEST_LEAD)
}

/** One wildcard, with the punctuation that a lead starts and ends with. */
function around(lead: string): string {
  const [first, last] = [lead.indexOf(WILDCARD), lead.lastIndexOf(WILDCARD) + WILDCARD.length]
  return lead.slice(0, Math.min(first, 8)) + WILDCARD + lead.slice(last).slice(-8)
}

/** The last term has no text, and holds what follows the last word. */
export function termsOf(tokens: readonly Token[]): Term[] {
  const terms: Term[] = []
  const hasHeadline = tokens[0].role === 'word' && /^\[?"$/.test(tokens[0].gap)
  let lead = ''
  for (const [at, token] of tokens.entries()) {
    lead += token.gap
    if (token.role === 'value' || isState(token, tokens[at + 1])) {
      lead += WILDCARD
      continue
    }
    const isKey = token.role === 'key'
    terms.push({
      text: token.text.length > LONGEST_TEXT ? WILDCARD : token.text,
      hash: token.hash,
      isKey,
      doubt: isKey && hasHeadline ? OPTIONAL_KEY : doubtOf(token, tokens[at - 1], tokens[at + 1]),
      lead: shown(lead),
      spaces: lead.match(/\s+/g)?.length ?? 0,
      isAfterName: false,
    })
    lead = ''
  }
  return terms
}
