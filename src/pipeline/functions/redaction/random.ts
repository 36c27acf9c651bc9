import { endOfMatch, matchAt } from '../../../core/sticky.ts'
import { type Detector, type Findings, WORD_START } from './detector.ts'

export const GUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
/** A value is judged by its start, so that a long run of near misses is not read again and again. */
const START = /[\w+/][\w+/.~-]{18,254}[\w+/=-]/y
const REST = /(?:[\w+/.~-]*[\w+/-])?=*/y
const PIECE = /[A-Z]?[a-z]+|[A-Z]+|\d+/g

/** Where a generated key that starts here ends, or -1. Names are made of longer pieces, and a GUID is an id. */
function randomEnd(text: string, at: number): number {
  const start = matchAt(START, text, at)?.[0]
  if (!start || GUID.test(start) || !/[a-z]/i.test(start)) return -1
  const isRandom =
    /^[\da-f]{32,}$/i.test(start) ||
    (/[A-Z]/.test(start) && (start.match(PIECE)?.length ?? 0) * 3.2 > start.length)
  return isRandom ? endOfMatch(REST, text, at + start.length) : -1
}

/** Adds the value after `lead`, if it looks generated. */
export function readRandom(lead: RegExp, text: string, at: number, findings: Findings): void {
  const start = endOfMatch(lead, text, at)
  const end = start < 0 ? -1 : randomEnd(text, start)
  if (end > 0) findings.add('secret', start, end, 'label')
}

/** Keys that hold a secret in one log, and a name or a method in the next. */
const NAME = `(?:${[
  `${WORD_START}(?:auth|AUTH)`,
  '(?<!PUB(?:LIC)?|GPG|HOST|CACHE|PARTITION|OBJECT|IDEMPOTENCY)_KEY',
  '(?:[Rr]outing|[Ii]ntegration|[Ss]ession|[Ff]unctions|[Ww]rite)[_-]?[Kk]ey',
].join('|')})`
const AS_KEY = new RegExp(`${NAME}$`)
const LEAD = new RegExp(String.raw`${NAME}[\\"']{0,8} ?[:=] ?[\\"']{0,8}`, 'y')

export const isRandomUnder = (key: string, value: string): boolean =>
  value.length >= 20 && AS_KEY.test(key) && randomEnd(value, 0) === value.length

export const doubtfulKeys: Detector = {
  kind: 'secret',
  anchors: ['auth=', 'auth"', 'auth\\', '_key'].concat(
    ['routing', 'integration', 'session', 'functions', 'write'].flatMap((word) =>
      ['', '_', '-'].map((gap) => `${word}${gap}key`),
    ),
  ),
  read: (text, at, findings) => readRandom(LEAD, text, at, findings),
}
