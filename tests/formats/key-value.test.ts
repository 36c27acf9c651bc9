import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { PairReader, pairWriter } from '../../src/formats/key-value/index.ts'
import { asValues } from './spans.ts'

const raw = String.raw

function read(text, syntax = {}) {
  const fields = {}
  const spans = asValues(text, (name, value) => Object.assign(fields, { [name]: value }))
  new PairReader({ keyValueDelimiter: '=', ...syntax }).read(text, spans)
  return fields
}

describe('key=value', () => {
  test.each([
    [raw`dir="C:\Temp\" user="kim"`, { dir: 'C:\\Temp\\', user: 'kim' }],
    [raw`dir="C:\" note=" x" e=""`, { dir: 'C:\\', note: ' x', e: '' }],
    [raw`dir="C:\new\table\" rc=0`, { dir: 'C:\\new\\table\\', rc: '0' }],
    [raw`a="\\srv\share\" b="\\nas\tools"`, { a: '\\\\srv\\share\\', b: raw`\\nas\tools` }],
    [raw`a="\\srv" b="\\?\C:\x" c=\\h\s`, { a: raw`\\srv`, b: raw`\\?\C:\x`, c: raw`\\h\s` }],
    [raw`a="\\\\srv\\share\\" b="C:\\x"`, { a: '\\\\srv\\share\\', b: raw`C:\x` }],
    [raw`msg="say \"hi\" now" u="CORP\nancy"`, { msg: 'say "hi" now', u: raw`CORP\nancy` }],
    ['msg="user "kim" left" rc=0', { msg: 'user "kim" left', rc: '0' }],
    [`a='it's ok' b='x' c='tis`, { a: "it's ok", b: 'x', c: "'tis" }],
    [raw`by=CN\=gw,O\=a, C\=us,n=1`, { by: raw`CN\=gw,O\=a, C\=us`, n: '1' }],
    ['a="cut b="2"', { a: '"cut', b: '2' }],
    ['a="1";b="2"c="3"', { a: '1', b: '2', c: '3' }],
    ['"a b"=1 said "go c=2', { 'a b': '1', c: '2' }],
    ['no [u=kim][v=1] (rc=13) Order{id=7, n=9}', { u: 'kim', v: '1', rc: '13', id: '7', n: '9' }],
    ['[sd@1 a="x" b="y"] c=f(x) d=:)', { a: 'x', b: 'y', c: 'f(x)', d: ':)' }],
    ['t[0]=a u[n].x=b tty=(none)', { 't[0]': 'a', 'u[n].x': 'b', tty: '(none)' }],
    ['tags=[a, b] j={"q": "x=1 }"} z=1', { tags: '[a, b]', j: '{"q": "x=1 }"}', z: '1' }],
    ['r=Login(u=kim, pw=x) z=1', { r: 'Login(u=kim, pw=x)', u: 'kim', pw: 'x', z: '1' }],
    ['face=:( z=1 f=(uid=kim)', { face: ':(', z: '1', f: '(uid=kim)' }],
    ['user = kim act = "log in" e = n = 2', { user: 'kim', act: 'log in', e: '', n: '2' }],
    ['Type=Created Message: Type = Cmdlet pe = 1', { Type: 'Created', pe: '1' }],
    [raw`c=""C:\a b.exe" D:\f" n=1`, { c: raw`"C:\a b.exe" D:\f`, n: '1' }],
    ['<User id=7 to=<a@b> n=kim> INFO|x=a->', { id: '7', to: '<a@b>', n: 'kim', x: 'a->' }],
    ['a= 1 b= "x y" c= d= 4', { a: '1', b: 'x y', c: '', d: '4' }],
    ['by=<User 7>, n=<5 m=>3 to=<a b>', { by: '<User 7>', n: '<5', m: '>3', to: '<a b>' }],
    ['user= logged in rc=0', { user: '', rc: '0' }],
    ['GET /p q= HTTP/1.1', { q: '' }],
    [`msg='res=failed'UID="root"`, { msg: 'res=failed', UID: 'root' }],
    ['\ufeffa=1 b=2\0', { a: '1', b: '2' }],
    [
      '\x1b[36mINFO\x1b[0m up \x1b[36ma\x1b[0m=1 \x1b[36me\x1b[0m= \x1b[36mb\x1b[0m="x y"',
      { a: '1', e: '', b: 'x y' },
    ],
    ['\x1b[36ma=\x1b[0m1 \x1b[36mb=\x1b[0m\x1b[31m"x y"\x1b[0m', { a: '1', b: 'x y' }],
    ['\x1b[3ma\x1b[0m\x1b[2m=\x1b[0m1 b="\x1b[1mx"', { a: '1', b: '\x1b[1mx' }],
    ['if a == b ==== c => d', {}],
    ['<189>date=2019-05-10 devname="FG 1"', { date: '2019-05-10', devname: 'FG 1' }],
    ['kernel: [UFW BLOCK]IN=eth0 OUT= DF TTL=5', { IN: 'eth0', OUT: '', TTL: '5' }],
    ['app[7]:user=kim aws:region=eu', { user: 'kim', 'aws:region': 'eu' }],
    [
      `msg=audit(1.2:3): uid=0 msg='op=login acct="o'n" res=failed'\x1dUID="root"`,
      {
        uid: '0',
        msg: `op=login acct="o'n" res=failed`,
        op: 'login',
        acct: "o'n",
        res: 'failed',
        UID: 'root',
      },
    ],
    [`user=kim msg='as user=root'`, { user: 'kim', msg: 'as user=root' }],
  ])('%s', (text, fields) => expect(read(text)).toEqual(fields))

  test.each([
    [
      ',',
      '=',
      'user = kim lee , act = "a, b", e = ,n=0',
      { user: 'kim lee', act: 'a, b', e: '', n: '0' },
    ],
    [', ', ': ', 'at: 10:42, why: 1,2 left, s: "x"', { at: '10:42', why: '1,2 left', s: 'x' }],
    [' ; ', '=', 'sudo: kim : TTY=pts/0 ; E= ; C=ls -l;x', { TTY: 'pts/0', E: '', C: 'ls -l;x' }],
    [
      '; ',
      ':',
      '[action:"Accept"; src:"192.0.2.1"; n:2]',
      { action: 'Accept', src: '192.0.2.1', n: '2' },
    ],
    ['|', '=', 'c="a|b.exe" -v|d="x" |e="y" f=1', { c: '"a|b.exe" -v', d: 'x', e: 'y', f: '1' }],
    ['; ', '=', 'a=1; b=2;', { a: '1', b: '2' }],
    ['||', '=>', 'a=>1|2||b c=>3', { a: '1|2', 'b c': '3' }],
    ['|', '=', 'Size (KB)=5|msg=a (b) c|x=1', { 'Size (KB)': '5', msg: 'a (b) c', x: '1' }],
    ['\t', '=', 'a=\tb=x y', { a: '', b: 'x y' }],
    [' ', '=', 'a= b=1,2', { a: '', b: '1,2' }],
  ])('between %p, with %p', (pairDelimiter, keyValueDelimiter, text, fields) =>
    expect(read(text, { pairDelimiter, keyValueDelimiter })).toEqual(fields),
  )

  test.each([undefined, ';', ', '])('reads back what is written between %p', (pairDelimiter) => {
    const append = pairWriter({ keyValueDelimiter: '=', pairDelimiter })
    const value = fc.string({ unit: fc.constantFrom(...'an "\'\\,;=[]()\t\n') })
    fc.assert(
      fc.property(fc.record({ a: value, 'b "c': value, d: value }), (fields) => {
        const text = Object.entries(fields).reduce((all, pair) => append(all, ...pair), '')
        expect(read(text, { pairDelimiter })).toEqual({ ...fields })
      }),
      { seed: 1, numRuns: 3000 },
    )
  })
})
