import { matchAt } from '../../../core/sticky.ts'
import { luhnOf } from '../../../formats/luhn.ts'
import { labelBefore } from '../masking/words.ts'
import { type Detector, type Findings, WORD_START } from './detector.ts'

/** The issuers' prefixes, with the lengths that each gives out. */
const ISSUED = new RegExp(
  `^(?:${[
    String.raw`4(?:\d{12}|\d{15}|\d{18})`, // Visa
    String.raw`(?:5[1-5]|2[2-7]|8[12])\d{14}`, // Mastercard, Mir, RuPay
    String.raw`(?:3[47]\d\d|2131|1800)\d{11}`, // American Express, old JCB
    String.raw`3(?:0[0-59]|[689]\d)(?:\d{11}|\d{13})`, // Diners Club
    String.raw`(?:35|6\d)\d{14,17}`, // JCB, Discover, UnionPay
    String.raw`(?:5[06-8]|6[37])\d{11,17}`, // Maestro
  ].join('|')})$`,
)
const GAP = '[ .+-]'
const CARD = String.raw`\d{13,19}|\d{4}(${GAP})(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{1,4})`
const SSN = String.raw`(?!000|666|9)\d{3}GAP(?!00)\d\dGAP(?!0000)\d{4}`
const NUMBER = new RegExp(String.raw`(?:${CARD}|(${SSN.replaceAll('GAP', '-')}))(?!\d)`, 'y')
const LAST_GROUP = /[ .+-]\d{3}(?!-?\d)/y
/** How each form starts: what may stand in each place instead of a digit. */
const START = ['', '', '', '-', ' .+-', '', '-', '', '', ' .+-', '']
/** For each character, a bit for each place of the start that it fits. */
const PLACES = new Int32Array(256).map((_, code) => {
  const fits = (others: string) => `0123456789${others}`.includes(String.fromCharCode(code))
  return START.reduce((bits, others, place) => bits | (+fits(others) << place), 0)
})
const TICKS = /^6(?:3[4-9]|4[0-4])\d{15}$/
const MAY_NAME_CARD = /^$|card|pan|cc|acc|num/i

const HYPHEN = 0x2d
const DOT = 0x2e
const ONE = 0x31

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39

const codeAt = (text: string, at: number): number =>
  at >= 0 && at < text.length ? text.charCodeAt(at) : 0

const digitsOf = (text: string): string => text.replace(/\D/g, '')

const passesLuhn = (text: string): boolean => luhnOf(text).sum % 10 === 0

const isFraction = (text: string, start: number): boolean =>
  codeAt(text, start - 1) === DOT && isDigit(codeAt(text, start - 2))

/** Whether the digits are only a part of a fraction, or of an id in hexadecimal. */
function isPartOfMore(text: string, start: number, end: number): boolean {
  if (isFraction(text, start)) return true
  const before = /(?<!\\)[\da-z]*$/i.exec(text.slice(Math.max(0, start - 8), start))?.[0]
  const after = /^[\da-z]*/i.exec(text.slice(end, end + 8))?.[0]
  return /^(?:0x[\da-f]*|[\da-f]{3,})$/i.test(`${before}${after}`)
}

function isCard(text: string, start: number, end: number): boolean {
  const written = text.slice(start, end)
  if (!passesLuhn(written)) return false
  const digits = digitsOf(written)
  if (!ISSUED.test(digits) || isPartOfMore(text, start, end)) return false
  if (digits !== written || (digits.length >= 14 && digits.length <= 16)) return true
  // Cards of other lengths are rare, and 64-bit ids and .NET's times are not.
  if (TICKS.test(digits)) return false
  return !/[-_]/.test(text[start - 1]) && MAY_NAME_CARD.test(labelBefore(text, start))
}

const JOINED = /\d-$|^-\d/

function readNumber(text: string, start: number, findings: Findings): void {
  const match = matchAt(NUMBER, text, start)
  if (!match) return
  const end = NUMBER.lastIndex
  if (match[2]) {
    const isAlone =
      !JOINED.test(text.slice(start - 2, start)) && !JOINED.test(text.slice(end, end + 2))
    if (isAlone) findings.add('ssn', start, end)
  } else if (match[1] && matchAt(LAST_GROUP, text, end) && isCard(text, start, end + 4)) {
    findings.add('card', start, end + 4)
  } else if (isCard(text, start, end)) findings.add('card', start, end)
}

/** A quick look at a first group of digits, which dates, epochs and fractions fail. */
function mayStartNumber(text: string, start: number, end: number): boolean {
  const digits = end - start
  const gap = codeAt(text, end)
  if (digits === 3) return gap === HYPHEN && codeAt(text, end + 3) === HYPHEN
  if (digits === 4) return gap === codeAt(text, end + 5) || gap === codeAt(text, end + 7)
  return digits >= 13 && (codeAt(text, start) !== ONE || digits === 15) && !isFraction(text, start)
}

/** Where the next start of a number is, or -1. It reads backwards, and so skips most text (BNDM). */
function nextStart(text: string, from: number): number {
  const places = PLACES
  const last = START.length - 1
  for (let end = from + last; end < text.length; end += last) {
    let fits = (places[text.charCodeAt(end) & 0xff] >> 1) & places[text.charCodeAt(end - 1) & 0xff]
    const start = end - last
    while (fits !== 0) {
      if (--end === start + 1) {
        if ((fits >> 1) & places[text.charCodeAt(start) & 0xff]) return start
        break
      }
      fits = (fits >> 1) & places[text.charCodeAt(end - 1) & 0xff]
    }
  }
  return -1
}

/** Finds cards and SSNs by their form. */
export function findNumbers(text: string, findings: Findings): void {
  for (let start = nextStart(text, 0); start >= 0; ) {
    let end = start + 1
    while (isDigit(codeAt(text, start - 1))) start--
    while (isDigit(codeAt(text, end))) end++
    if (mayStartNumber(text, start, end)) readNumber(text, start, findings)
    start = nextStart(text, end)
  }
}

/** A number that its form alone would not give away, soon after a word that names it. */
function labelled(kind: 'card' | 'ssn', anchors: string[], number: string): Detector {
  const regex = new RegExp(String.raw`(?:${anchors.join('|')})\D{1,32}(${number})(?![\da-z])`, 'iy')
  return {
    kind,
    anchors,
    read(text, at, findings) {
      const value = matchAt(regex, text, at)?.[1]
      if (!value || (kind === 'card' && !passesLuhn(value))) return
      const [start, end] = [regex.lastIndex - value.length, regex.lastIndex]
      if (!isPartOfMore(text, start, end)) findings.add(kind, start, end, 'label')
    },
  }
}

export const LABELLED_NUMBERS = [
  labelled('card', ['card'], String.raw`(?!1)\d{12,19}|\d{4}[ -]\d{4}[ -]\d{4}(?![ -]\d)`),
  labelled('ssn', ['ssn', 'social'], SSN.replaceAll('GAP', `${GAP}?`)),
]

/** Keys that label a number. */
export const NUMBER_LABEL = /card|ssn|social/i

/** The countries of the IBAN registry, by the length of their numbers. */
const COUNTRIES = {
  15: 'NO',
  16: 'BE',
  18: 'DK FI FK FO GL NL SD',
  19: 'MK SI',
  20: 'AT BA EE KZ LT LU MN XK',
  21: 'CH HR LI LV',
  22: 'BG BH CR DE GB GE IE ME RS VA',
  23: 'AE GI IL IQ OM SO TL',
  24: 'AD CZ ES MD PK RO SA SE SK TN VG',
  25: 'LY PT ST',
  26: 'IS TR',
  27: 'BI DJ FR GR IT MC MR SM',
  28: 'AL AZ BY CY DO GT HN HU LB NI PL SV',
  29: 'BR EG PS QA UA',
  30: 'JO KW MU YE',
  31: 'MT SC',
  32: 'LC',
  33: 'RU',
}

const IBAN_FORMS = new Map(
  Object.entries(COUNTRIES).flatMap(([length, countries]) => {
    const rest = String.raw`(?:[ +-]?[a-z\d]){${Number(length) - 4}}(?![a-z\d])`
    const regex = new RegExp(String.raw`${WORD_START}[a-z]{2}\d\d${rest}`, 'iy')
    return countries.split(' ').map((country) => [country, regex])
  }),
)
const IBAN_START = new RegExp(String.raw`${WORD_START}([A-Za-z]{2})\d\d`, 'y')

function passesMod97(iban: string): boolean {
  let remainder = 0
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36)
    if (value >= 0) remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97
  }
  return remainder === 1
}

/** Groups of any other size are words that follow, or the parts of an id. */
const IBAN_GROUPS = /^(?:\w+|(?:\w{4}[ +-])+\w{1,4}|[A-Z]{2}\d\d(?: [A-Z\d]+)+)$/

export const ibans: Detector = {
  kind: 'iban',
  anchors: [...IBAN_FORMS.keys()].map((country) => `${country}00`),
  read(text, at, findings) {
    // An anchor takes `=` and `:` for digits, so most pairs raise one.
    if (!isDigit(codeAt(text, at + 2)) || !isDigit(codeAt(text, at + 3))) return
    const form = IBAN_FORMS.get(matchAt(IBAN_START, text, at)?.[1].toUpperCase() ?? '')
    const iban = form && matchAt(form, text, at)?.[0]
    if (!iban || !IBAN_GROUPS.test(iban) || !passesMod97(iban)) return
    // One in 97 ids in hexadecimal would pass, and those are mostly in lower case.
    const isHex = /^[\da-f]+$/.test(iban) && /[a-f]/.test(iban.slice(2))
    if (!isHex) findings.add('iban', at, at + iban.length)
  },
}
