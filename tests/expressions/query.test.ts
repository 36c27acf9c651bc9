import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { ExactNumber } from '../../src/core/values.ts'
import { Event } from '../../src/event/event.ts'
import { compileQuery } from '../../src/expressions/index.ts'
import { compiler } from './support.ts'

const event = Event.fromObject(
  {
    _raw: 'Hello World, it\'s "quoted" 5*3',
    _time: 100,
    index: 'main',
    source: 'otel',
    path: 'C:\\logs\\a.log',
    status: '404',
    took: 1.5,
    country: 'IN',
    id: new ExactNumber('9007199254740993'),
    user: { name: 'Zoë' },
    'k8s.pod': 'web-1',
    'two words': '',
    tags: ['a', 'b'],
    nothing: null,
  },
  { sourceId: 'in', receiver: 'splunk.hec', tokenId: 'k1', attributes: { env: 'prod' } },
)

test.each([
  ['index=main', 'index=mai'],
  ['index = MAIN', 'INDEX=main'],
  ['index=CASE("main")', 'index=CASE(Main)'],
  ['source=otel AND index=main', 'source=otel index=other'],
  ['"hello world" AND #env=prod', '"world hello"'],
  ['CASE("Hello") wor*d it\'s', 'CASE(hello)'],
  ['"\\"quoted\\" 5\\*3"', '"hello\\*"'],
  ['#iamKeyId=k1 #receiver=splunk.hec', '#team=* OR #constructor=* OR env=prod'],
  ['index=x OR index=main source=otel', 'index=main OR index=x source=other'],
  ['NOT index=x OR index=y', 'NOT (index=x OR index=main)'],
  ['index=x or not source=x', 'index=or hello'],
  ['NOT absent=x', 'absent!=x'],
  ['index!=x', 'index!=m*'],
  ['status IN (200, 4*) country IN (US,IN) country=IN', 'NOT status IN (200,"404")'],
  ['status NOT IN (1)', 'status in (40)'],
  ['status>=404 status<1000 took>1 took=1.50 timestamp>99', 'index>0 OR absent<1 OR took>1.5'],
  ['index>=Main index<n', 'index>main'],
  ['id=9007199254740993 id>9007199254740992', 'id=9007199254740992'],
  ['user.name=ZOË k8s.pod=web-* "two words"=""', 'k8s.pod=*web'],
  ['path=C:\\logs\\a.log path="*\\\\logs*"', 'path=*a?log'],
  ['tags=b index=* "two words"=*', 'tags=c OR nothing=*'],
  ['index=m*a*in', 'index=ma*ain'],
])('%s matches, and %s does not', (matching, failing) => {
  expect(compileQuery(matching)(event)).toBe(true)
  expect(compileQuery(failing)(event)).toBe(false)
})

test.each([
  ['a=1 message=x', /message can't be compared.*column 12/],
  ['_raw IN (x)', /message can't be compared/],
  ['timestamp=5', /timestamp can't be compared.*column 10/],
  ['timestamp>2026-01-01', /epoch seconds/],
  ['a=1 #observedAt>5', /no #observedAt.*column 5/],
  ['#eventId=*', /no #eventId/],
  ['page not found', /Write NOT.*column 6/],
  ['a=1 AND *', /lone \*.*column 9/],
  ['', /Expected a condition/],
  ['url=/a?b=c', /needs quotes.*column 9/],
  ['a=1 OR', /Expected a condition.*column 7/],
  ['a= OR b=1', /Expected a value.*column 4/],
  ['(a=1', /Expected \)/],
  ['a=1)', /never opened.*column 4/],
  ['a="x', /never closed.*column 3/],
  ['a>1*', /wildcard/],
  ['a=1 && b=2', /AND and OR/],
  ['/ASA/.test(_raw)', /This is JavaScript/],
  ["a=1 _raw.includes('x')", /This is JavaScript.*column 5/],
  ['C.Net.isPrivate(ip)', /This is JavaScript/],
  ['('.repeat(200), /nests at most/],
])('refuses %s', (query, message) => expect(() => compileQuery(query)).toThrow(message))

test('a wildcard matches as its regex would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 })
  fc.assert(
    fc.property(text('a', 'B', '*'), text('A', 'b'), (pattern, value) => {
      const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`, 'i').test(value)
      expect(compileQuery(`x="${pattern}"`)(Event.fromObject({ x: value }))).toBe(expected)
    }),
    { seed: 1, numRuns: 1000 },
  )
})

test('a query is a filter', async () => {
  const { expressions } = await compiler()
  expect(expressions.filter({ query: 'index=main' })(event)).toBe(true)
})
