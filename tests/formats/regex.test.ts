import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { Regex, regexOf, withoutNames } from '../../src/formats/regex/index.ts'
import { Plan } from '../../src/formats/regex/plan.ts'

const RUNS = { seed: 11, numRuns: 2000 }
const EMAIL = '[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\\.[A-Za-z]{2,}'

const ATOMS = String.raw`a a a b b A \x20 . [ab] [^a] \w \W \s ж 😀`.split(' ')
const QUANTIFIERS = ['', '', '', '*', '+', '?', '*?', '+?', '??', '{2}', '{0,2}', '{1,3}?', '{2,}']
const { choice: sources } = fc.letrec((tie) => {
  const around = (...openers) =>
    fc
      .tuple(fc.constantFrom(...openers), tie('choice'))
      .map(([opener, body]) => `${opener}${body})`)
  const repeated = (atom) =>
    fc.tuple(atom, fc.constantFrom(...QUANTIFIERS)).map((parts) => parts.join(''))
  const term = fc.oneof(
    { maxDepth: 3, depthIdentifier: 'regex' },
    { weight: 8, arbitrary: repeated(fc.constantFrom(...ATOMS)) },
    { weight: 4, arbitrary: repeated(around('(', '(', '(?:', '(?:', '(?i:')) },
    { weight: 2, arbitrary: around('(?=', '(?!', '(?<=', '(?<!') },
    { weight: 1, arbitrary: around('(?=(').map((look) => `${look})\\1`) },
    { weight: 2, arbitrary: fc.constantFrom('^', '$', '\\b', '\\B', '\\1', '\\2') },
  )
  const sequence = fc.array(term, { maxLength: 3 }).map((terms) => terms.join(''))
  return { choice: fc.array(sequence, { minLength: 1, maxLength: 2 }).map((all) => all.join('|')) }
})
const regexes = fc
  .tuple(sources, fc.constantFrom('', '', 'i', 'm', 's', 'u', 'iu'))
  .filter(([source, flags]) => !flags.includes('u') || !/\\\d/.test(source))
  // A back-reference amid many loops is an error even on a short text.
  .filter(([source]) => source.length < 50 || !/\\\d/.test(source))
const texts = fc.string({ unit: fc.constantFrom(...'aaaabbA \nж😀'), maxLength: 10 })

const described = (match) => match && [match.index, [...match], match.indices && [...match.indices]]

test("the linear engine finds what the runtime's does, from each position", () => {
  const property = fc.property(
    regexes,
    fc.array(texts, { minLength: 4, maxLength: 4 }),
    ([source, flags], samples) => {
      const plan = new Plan(source, flags)
      const native = new RegExp(source, `${flags}dg`)
      for (const text of samples) {
        const matcher = plan.matcherFor(text)
        // By the later rounds, the matcher remembers.
        for (let round = 0; round < 6; round++) {
          for (let from = 0; from <= text.length; from++) {
            if (text.codePointAt(from - 1) > 0xffff) continue
            native.lastIndex = from
            const found = matcher.exec(from, false, true)
            expect(described(found)).toEqual(described(native.exec(text)))
          }
        }
      }
    },
  )
  fc.assert(property, RUNS)
})

test.each([
  [String.raw`(\w)=.+?(?=.*c\1=(\w))`, ''],
  [String.raw`(a)?.*\1b=`, ''],
  [String.raw`(b.*)\1`, ''],
  [String.raw`(?:(\w.*)=\1)+c`, ''],
  ['[^=]*(ab)=', 'i'],
  ['.*😀a|[^c]*b=', 'u'],
  ['(?<=ab.*)c.*=a', 's'],
])('it does so where /%s/%s has long runs', (source, flags) => {
  const unit = fc.constantFrom(...'abcA=\n😀', 'ab', 'ca=', ' '.repeat(33))
  const plan = new Plan(source, flags)
  const native = new RegExp(source, `${flags}d`)
  const property = fc.property(fc.string({ unit, maxLength: 12, size: 'max' }), (text) => {
    const found = plan.matcherFor(text).exec(0, false, true)
    expect(described(found)).toEqual(described(native.exec(text)))
  })
  fc.assert(property, RUNS)
})

test('a Regex serves the methods of strings as a RegExp does', () => {
  const uses = (regex, text) => [
    text.replace(regex, '<$&|$1>'),
    text.split(regex),
    text.search(regex),
    described(text.match(regex)),
    regex.global && [...text.matchAll(regex)].map(described),
    [regex.test(text), regex.lastIndex, described(regex.exec(text)), regex.lastIndex],
  ]
  const property = fc.property(
    regexes,
    fc.constantFrom('', 'g', 'y'),
    texts,
    ([source, flags], more, text) => {
      expect(uses(new Regex(source, flags + more), text)).toEqual(
        uses(new RegExp(source, flags + more), text),
      )
    },
  )
  fc.assert(property, RUNS)
})

test.each([2000, 20_000])('they agree on a text of %d characters too', (length) => {
  const text = 'ab,  c a@b.cd '.repeat(length / 14)
  const uses = (regex) => [
    text.replace(regex, '<$1>'),
    text.replace(regex, (all) => all.length),
    text.split(regex),
    text.match(regex),
  ]
  for (const regex of [
    /\s*(,)\s*/,
    /(\w+)@\w+/g,
    /(?<a>a).*?(?:b|c).*?@/g,
    /(\w+,? ?)+@/dg,
    /[a-c]*z/g,
  ]) {
    expect(uses(new Regex(regex))).toEqual(uses(regex))
  }
})

test("a regex that only the runtime's engine can run still matches", () => {
  expect(regexOf('/[\\q{ab|c}]+/v').exec('xabc')[0]).toBe('abc')
  expect(regexOf('a{60000}|b').test('ab')).toBe(true)
})

describe('a text that would take the runtime hours', () => {
  const LENGTH = 400_000
  const run = (unit) => unit.repeat(LENGTH / unit.length)
  test.each([
    [EMAIL, run('0123456789abcdef'), ' ann@example.com', 'ann@example.com'],
    [EMAIL, `@ ${run('0123456789abcdef')}`, '', undefined],
    [EMAIL, `${run('ab')}@${run('1.')}`, ' b@c.de', 'b@c.de'],
    ['(a+)+$', run('a'), '!aa', 'aa'],
    ['(\\w+\\s?)+$', run('ab '), '!x', 'x'],
    ['\\s+$', run(' '), 'x ', ' '],
    ['.*a.*b.*c', `c${run('ab')}`, '\nabc', 'abc'],
    ['(.*?),(.*?),(.*?);', `;${run('a,')}`, '\n,,;', ',,;'],
    ['(?:a|a){40}b', `b${'a'.repeat(5000)}`, '', undefined],
    ['\\d(?=\\d*x)y', run('1'), 'xy', undefined],
    ['(?<=x\\d*)y', `x${run('1')}`, ' y xy', 'y'],
    [',(?=(?:[^"]*"[^"]*")*[^"]*$)x', run(',"a"'), ',x', ',x'],
    ['(?=(\\w+))\\1!', run('a'), ' b!', 'b!'],
    ['[а-я]+!', run('ж'), ' я!', 'я!'],
  ])('is searched by %s', (source, hard, rest, found) => {
    expect(new Regex(source).exec(hard + rest)?.[0]).toBe(found)
  })

  test('is searched once for all its matches', () => {
    expect(run('a').replace(new Regex('a.*b|a', 'g'), '')).toBe('')
  })

  test('is searched in spite of a back-reference, if it is short', () => {
    expect(regexOf('/(a+)+\\1$|secret/').exec(`${'a'.repeat(48)}! secret`)[0]).toBe('secret')
  })

  test('is an error, not a miss, where a back-reference keeps the search from being linear', () => {
    const search = () => regexOf('/(a+)+\\1$|secret/').test(`${'a'.repeat(5000)}! secret`)
    expect(search).toThrow('A regex backtracks too much on a text of 5008 characters')
  })
})

test('a loop of millions of rounds, on which Bun gives up, matches', () => {
  expect(regexOf('^(a|bc)*d').test(`${'a'.repeat(3_000_000)}d`)).toBe(true)
})

test.each([
  EMAIL,
  '\\b\\d{3}-\\d{2}-\\d{4}\\b',
  'password=(\\S+)',
  '"(?:[^"\\\\]|\\\\.)*"',
  '(\\w+)=("[^"]*"|\\S+)',
  '^((?:[\\w()-]+ ?){1,4})(?=:)',
  '^(\\w+\\s?)+$',
  '^(\\w{3} +\\d+ [\\d:]+) (\\S+) sshd\\[(\\d+)\\]: \\w+ for (?:invalid user )?(\\S+) from (\\d+(?:\\.\\d+)+)(?: (.*))?$',
])("on a line of a log, %s needs only the runtime's engine", (source) => {
  expect(new Plan(source, '').cheapLength).toBeGreaterThan(900)
})

test("a costly regex that starts in few places suits the runtime's engine, but for very long words", () => {
  const plan = new Plan('^((?:\\w+ ?){1,4})\\b:', 'm')
  const lines = (word) => `Name of ${word}: x\n`.repeat(20)
  expect(plan.suitsRuntime(lines('a'.repeat(40)))).toBe(true)
  expect(plan.suitsRuntime(lines('a'.repeat(2000)))).toBe(false)
})

test('a loop of words finds the same with its words kept whole', () => {
  const one = (...choices) => fc.constantFrom(...choices)
  const loops = fc
    .tuple(
      one('', '^', 'a', '(?:b|', '(', '(?='),
      one('(', '(?:'),
      one('a+', '\\w+', '[^ ]+', '[aж]+', 'a+?', 'a{2,}'),
      one('', ' ?', '\\s*', ' ?b?', ' ??', ' '),
      one(')+', ')*', '){1,2}', '){2,3}', ')+?'),
      one('', ')', ')+'),
      one('', 'b', '$', '(?=b)', '(?!b)', 'A', 'ж+', 'b?a', '(b)\\1', '\\W'),
    )
    .map((parts) => parts.join(''))
    .filter((source) => source.split('(').length === source.split(')').length)
  let rewritten = 0
  const property = fc.property(
    loops,
    one('g', 'gi', 'gm', 'gy'),
    fc.array(texts),
    (source, flags, samples) => {
      if (new Plan(source, flags.replace(/[gy]/g, '')).rewritten) rewritten++
      for (const text of samples) {
        const [own, native] = [new Regex(source, `${flags}d`), new RegExp(source, `${flags}d`)]
        for (let round = 0; round < 3; round++) {
          expect(described(own.exec(text))).toEqual(described(native.exec(text)))
        }
        expect(text.replace(own, '<$1>')).toBe(text.replace(native, '<$1>'))
      }
    },
  )
  fc.assert(property, RUNS)
  expect(rewritten).toBeGreaterThan(50)
})

test('names are taken out of groups and references, and nowhere else', () => {
  const { regex, groups, count } = withoutNames(/(a)[(?<x>]\((?<quote>['"])(?<=.)\k<quote>1/g)
  expect(groups).toEqual([{ name: 'quote', index: 2 }])
  expect(count).toBe(2)
  expect(regex.exec('a((""1')).toMatchObject({ 2: '"', groups: undefined })
})

test('a lazy run before a lookahead or a back-reference stops where the runtime stops', () => {
  const labelled = String.raw`(\w+\d)=(.*?(?=\s\w+=|$))(?=.*?\b(?=\1)\1Label=(.*?(?=\s\w+=|$)))`
  const pair = fc.constantFrom(
    'cs1=a b',
    'cs2=c',
    'cs1Label=x y',
    'xcs2Label=z',
    'cs2Label=é',
    '\n',
  )
  fc.assert(
    fc.property(fc.array(pair), fc.constantFrom('', 'm', 'i'), (pairs, flags) => {
      const text = pairs.join(' ')
      const found = new Plan(labelled, flags).matcherFor(text).exec(0, false, false)
      expect(found?.slice()).toEqual(new RegExp(labelled, flags).exec(text)?.slice())
    }),
    { seed: 3, numRuns: 300 },
  )
})
