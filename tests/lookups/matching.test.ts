import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import ipaddr from 'ipaddr.js'
import { ExactNumber } from '../../src/core/values.ts'
import { cidrMatch } from '../../src/formats/ip.ts'
import { openTables } from './support.ts'

async function matcherOf(rows, options, header = 'key') {
  const { lookups, logged } = await openTables({ table: [header, ...rows].join('\n') })
  return Object.assign(lookups.matcher('table', { keys: header.split(','), ...options }), {
    logged,
  })
}

const choices = (matcher, ...values) =>
  ['first', 'last', 'specific', 'all'].map((choice) => matcher[choice](values))

test('exact keys match as a scan of the table would', async () => {
  const key = fc.tuple(fc.constantFrom('a', 'A', 'ab', 'É', 'é'), fc.constantFrom('', 'b', 'B'))
  await fc.assert(
    fc.asyncProperty(fc.array(key), key, fc.boolean(), async (rows, values, ignoreCase) => {
      const fold = (cells) => (ignoreCase ? cells.join().toLowerCase() : cells.join())
      const all = [...rows.keys()].filter((row) => fold(rows[row]) === fold(values))
      const matcher = await matcherOf(rows, { ignoreCase }, 'one,two')
      expect(choices(matcher, ...values)).toEqual([all[0], all.at(-1), all[0], all])
    }),
    { seed: 1 },
  )
})

test('every key of a large table is found, and no other', async () => {
  const keys = Array.from({ length: 20_000 }, (_, row) => `key${row}`)
  const matcher = await matcherOf(keys)
  expect(keys.every((key, row) => matcher.first([key]) === row)).toBe(true)
  expect(keys.some((key) => matcher.first([`${key}x`]) !== undefined)).toBe(false)
})

test('numbers match by their digits, and absent values match nothing', async () => {
  const matcher = await matcherOf(['7', '9007199254740993', 'undefined', 'null'])
  const values = [7, new ExactNumber('9007199254740993'), undefined, null]
  expect(values.map((value) => matcher.first([value]))).toEqual([0, 1, undefined, undefined])
})

test('ranges match as ipaddr.js says', async () => {
  const parts = (count, ...from) =>
    fc.array(fc.constantFrom(...from), { minLength: count, maxLength: count })
  const ipv4 = parts(4, 0, 129, 255).map((bytes) => bytes.join('.'))
  const ipv6 = parts(3, '0', '8001', 'fff0').map(([a, b, c]) => `${a}:${b}::${c}`)
  const range = fc.oneof(fc.tuple(ipv4, fc.nat(32)), fc.tuple(ipv6, fc.nat(128)))
  await fc.assert(
    fc.asyncProperty(
      fc.array(range, { size: 'medium' }),
      fc.oneof(ipv4, ipv6),
      async (ranges, text) => {
        const address = ipaddr.parse(text)
        const cells = ranges.map((pair) => pair.join('/'))
        const all = [...ranges.keys()].filter((row) => {
          const network = ipaddr.parse(ranges[row][0])
          return network.kind() === address.kind() && address.match(network, ranges[row][1])
        })
        const [longest] = all.toSorted((first, second) => ranges[second][1] - ranges[first][1])
        expect(choices(await matcherOf(cells, { mode: 'cidr' }), text)).toEqual([
          all[0],
          all.at(-1),
          longest,
          all,
        ])
        expect([...cells.keys()].filter((row) => cidrMatch(cells[row], text))).toEqual(all)
      },
    ),
    { seed: 1 },
  )
})

test('a lone address is a range, a mapped one is IPv4, and malformed rows are reported', async () => {
  const matcher = await matcherOf(['"10.0.0.1 "', 'oops', '10.0.0.0/33'], { mode: 'cidr' })
  const values = ['::ffff:10.0.0.1', '10.0.0.2', 'oops']
  expect(values.map((value) => matcher.first([value]))).toEqual([0, undefined, undefined])
  expect(matcher.logged).toMatchObject([{ level: 'warn', rows: 2, firstLine: 3 }])
})

test('regexes and wildcards give the first, last, most specific or all rows', async () => {
  const regexes = await matcherOf(['w', '^WEB\\d+', '(', '1$', 'db'], {
    mode: 'regex',
    ignoreCase: true,
  })
  expect(choices(regexes, 'web01')).toEqual([0, 3, 1, [0, 1, 3]])
  const wildcards = await matcherOf(['*', 'web01*', 'web01', 'w*1', 'w.*'], { mode: 'wildcard' })
  expect(choices(wildcards, 'web01')).toEqual([0, 3, 2, [0, 1, 2, 3]])
})

test('each key may have its own mode', async () => {
  const rows = ['a,10.0.0.0/8,x*', 'b,10.0.0.0/8,x*', 'a,10.1.0.0/16,y*', 'a,10.1.0.0/16,*']
  const matcher = await matcherOf(rows, { mode: ['exact', 'cidr', 'wildcard'] }, 'site,net,name')
  expect(choices(matcher, 'a', '10.1.1.1', 'xy')).toEqual([0, 3, 3, [0, 3]])
})
