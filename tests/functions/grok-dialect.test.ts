import { expect, test } from 'bun:test'
import { ExactNumber } from '../../src/core/values.ts'
import { compileGrok } from '../../src/formats/grok/index.ts'
import { fieldsOf } from './support.ts'

const grok = (pattern, text) => fieldsOf('grok', { pattern }, text)

// The answers are Ruby's.
test.each([
  ['[[:alnum:]]+', '-Zoë12 x', 'Zoë12'],
  ['[[:^alpha:][:upper:]]+', 'a1É2b', '1É2'],
  ['[[:punct:]]+', 'a$!«b', '$!«'],
  ['[[[:alpha:]]_]+', '1a_é2', 'a_é'],
  ['[a-z&&[^aeiou]]+', 'aebcdi', 'bcd'],
  ['[^[^a-c]]+', 'xabx', 'ab'],
  ['[]a(){}|/&!!-]+', 'x]a(){}|/&!-x', ']a(){}|/&!-'],
  ['\\p{L}+', '1Zoë2', 'Zoë'],
  ['\\p{alpha}\\p{^Alpha}\\P{Lu}', '1é2a', 'é2a'],
  ['\\p{Han}+\\p{cyrillic}', 'a日本ж', '日本ж'],
  ['\\b\\p{L}+\\b', ' Zoë ', 'Zoë'],
  ['\\h+\\H', 'x1fZ', '1fZ'],
  ['\\u00e9\\xC3\\xA9\\e', 'éé\x1b', 'éé\x1b'],
  ['\\Ab', 'a\nb', undefined],
  ['^b$', 'a\nb\nc', 'b'],
  ['a\\Z', 'a\n', 'a'],
  ['a\\z', 'a\n', undefined],
  ['a.*', 'a1\nb', 'a1'],
  ['(?m)a.*', 'a1\nb', 'a1\nb'],
  ['\\d++1', '111', undefined],
  ['(?>a|ab)c', 'abc', undefined],
  ['(?:ab)*+c', 'ababc', 'ababc'],
  ['\\d{2}+', '12345', '1234'],
  ['a\\d{2}?', 'a1', 'a'],
  ['a\\d{,2}', 'a123', 'a12'],
  ['a{b}', 'a{b}', 'a{b}'],
  ['a(?i)b|c', 'c aC', 'aC'],
  ['(?i:a)b', 'AB Ab', 'Ab'],
  ['(?x) a \\  b # why\n', 'a b', 'a b'],
  ['(?<q>["\']).*?\\k<q>', `"a'b"`, `"a'b"`],
])('%p finds in %p: %p', (pattern, text, found) => {
  expect(grok(`(?<found>${pattern})`, text).found).toBe(found)
})

test('a name may be any field', () => {
  const pattern =
    '(?<a.b>.)(?<c-d>.)(?<[e][f]>.)(?<@g>.) %{WORD:[h][i-j]} %{WORD:k[l]} %{WORD:[m:n]} %{WORD:[[o][p]][q]?}'
  expect(compileGrok(pattern).captures.map(({ name }) => name)).toEqual([
    'a.b',
    'c-d',
    'e.f',
    '@g',
    'h.i-j',
    'k.l',
    'm:n',
    'o.p.q',
  ])
})

test('a capture may have a type', () => {
  const pattern =
    '%{INT:a:long} %{NUMBER:b:double} %{WORD:c:boolean} (?<d:int>\\S+) %{INT:e:string}'
  expect(grok(pattern, '9007199254740993 0.5 FALSE 7.9 1')).toEqual({
    a: new ExactNumber('9007199254740993'),
    b: 0.5,
    c: false,
    d: 7,
    e: '1',
  })
})

test('a capture outlasts the later rounds of its loop', () => {
  expect(grok('(?:a=%{INT:a} ?|b=%{INT:b} ?)+', 'a=1 b=2')).toEqual({ a: '1', b: '2' })
})

test('alternatives may share a name', () => {
  expect(grok('to %{IP:peer}|from (?<peer>\\w+)', 'from web')).toEqual({ peer: 'web' })
})

test.each([
  ['%{WORD:a', 'lacks its closing brace'],
  ['%{ WORD}', 'grok pattern'],
  ['%{INT:a:integer}', 'not one of the types'],
  ['[[:vowel:]]', 'Unknown class'],
  ['\\p{Klingon}', 'Unknown property'],
  ['(?<a>x)\\g<a>', 'subroutine call'],
  ['(?~a)', 'Unknown kind of group'],
])('%p is refused', (pattern, cause) => {
  expect(() => grok(pattern, '')).toThrow(cause)
})
