import { expect, test } from 'bun:test'
import {
  TimeParser,
  TimestampFinder,
  timeOfValue,
  timeZone,
  UTC,
} from '../../src/formats/time/index.ts'
import { iso, now } from './support.ts'

const finder = new TimestampFinder(UTC, now)
const onThatDay = (clock) => iso(Date.parse(`2026-03-14T${clock}Z`))

test.each([
  [134179745661234567n, '15:09:26.123'],
  ['134179745660000000', '15:09:26'],
  ['639090977661234567', '15:09:26.123'],
  ['13417974566123456', '15:09:26.123'],
  [20260314, '00:00'],
  [2026031415, '15:00'],
  [202603141509, '15:09'],
  ['202603141509', '15:09'],
  [260314150926, '15:09:26'],
  [20260314150926.5, '15:09:26.500'],
  [2026031415092612, '15:09:26.120'],
  [20260314150926123n, '15:09:26.123'],
  ['20260314150926123456', '15:09:26.123'],
  ['20260314150926.0Z', '15:09:26'],
  ['20260314150926,5Z', '15:09:26.500'],
  ['20260314100926.0-0500', '15:09:26'],
  ['202603141609+01', '15:09'],
  ['2026031415Z', '15:00'],
  ['260314150926Z', '15:09:26'],
  ['2603141509Z', '15:09'],
  ['20260314160926.250000+060', '15:09:26.250'],
  ['20260314070926.000000-480', '15:09:26'],
  ['20260314150926.000000+000', '15:09:26'],
  ['20260314T1509Z', '15:09'],
  ['20260314_1509', '15:09'],
  ['20260314-150926', '15:09:26'],
])('the value %p is at %s', (value, clock) => {
  expect(iso(timeOfValue(value, finder))).toBe(onThatDay(clock))
})

test('an epoch that only looks like a compact date stays one', () => {
  expect(timeOfValue(991231235959, finder)).toBe(991231235959)
  expect(timeOfValue(1203141509, finder)).toBe(1203141509000)
  const in2034 = new TimestampFinder(UTC, () => Date.UTC(2034, 3))
  expect(timeOfValue(2026031415, in2034)).toBe(2026031415000)
})

test.each([0n, 9223372036854775807n])('"never", as %p, is no time', (value) => {
  expect(timeOfValue(value, finder)).toBeUndefined()
})

test.each([
  ['202603141509 up', '15:09'],
  ['20260314T1509Z up', '15:09'],
  ['user=kim eventTime=134179745660000000', '15:09:26'],
  ['639090977660000000,kim', '15:09:26'],
  ['2026-03-13T24:00:00Z', '00:00'],
  ['3/14/2026, 24:09:26 up', '00:09:26'],
  ['2026-03-13 23:59:60.5', '00:00:00.500'],
  ['Mar 14, 2026 3:09:26\u202fPM', '15:09:26'],
  ['2026-03-14T10:09:26\u221205:00', '15:09:26'],
  ['2026-03-14 10:09:26,500 \u22120500 up', '15:09:26.500'],
  ['Sat Mar 14 2026 10:09:26 GMT\u221205:00', '15:09:26'],
  ['2026-03-14 15:09:26 \u221212 degrees', '15:09:26'],
  ['Mar 14, 2026 3:09:26?PM', '15:09:26'],
  ['Mar 14, 2026 3:09:26\ufffdPM', '15:09:26'],
  ['3/14/2026,\u00a03:09\u2009PM', '15:09'],
  ['Mar 14 2026 04:09:26 PM.120 CET : %UC', '15:09:26.120'],
  ['000123: *Mar 14 15:09:26.120: %LINK-3', '15:09:26.120'],
  ['\x1b[32m2026-03-14\x1b[0m \x1b[36m15:09:26\x1b[0m up', '15:09:26'],
  ['\x1b[2m1773500966\x1b[0m up', '15:09:26'],
  ['2026-03-14 20:54:26 NPT up', '15:09:26'],
])('%j is at %s, decoded or not', (text, clock) => {
  expect(iso(finder.find(text))).toBe(onThatDay(clock))
  expect(iso(finder.find(Buffer.from(text).toString('latin1')))).toBe(onThatDay(clock))
})

test('a coloured clock opens its line', () => {
  expect(iso(finder.find('\x1b[90m[\x1b[1;32m09:30:00\x1b[0m] up'))).toBe(
    '2026-06-15T09:30:00.000Z',
  )
})

test.each(['24:09:26 elapsed', '2 202603141509 eni-1', 'by 7 134179745660000000'])(
  '%j holds no time',
  (text) => expect(finder.find(text)).toBeUndefined(),
)

test.each([
  ['%b %d, %Y %I:%M:%S %p', 'Mar 14, 2026 3:09:26\u202fPM', '15:09:26'],
  ['%b %d, %Y %I:%M:%S %p', 'Mar 14, 2026 3:09:26?PM', '15:09:26'],
  ['%F %T %z', '2026-03-14 10:09:26 \u22120500', '15:09:26'],
  ['%F %I:%M\u202f%p', '2026-03-14 3:09 PM', '15:09'],
  ['%F %I:%M%p', '2026-03-14 3:09\u00a0pm', '15:09'],
  ['%F %r.%3N %Z', '2026-03-14 03:09:26 PM.120 UTC', '15:09:26.120'],
  ['%F %T', '2026-03-13 24:00:00', '00:00'],
  ['%F %T', '2026-03-13 23:59:60', '00:00'],
])('%j reads %j', (format, text, clock) => {
  expect(iso(new TimeParser(format, UTC, now).find(text))).toBe(onThatDay(clock))
})

test.each(
  [
    '2026年3月14日 15時09分26秒',
    '2026년 3월 14일 오후 3시 9분 26초',
    '2026-03-14 15h09m26s',
    '2026. 3. 14. 오후 3:09:26',
    '2026.03.14. 15:09:26',
    '14. 3. 2026 15:09:26',
    '2026-03-14-16.09.26.000000+060',
    '20260314T100926\u22120500',
    '1.773500966E12',
    `0x${134179745660000000n.toString(16)}`,
    [[2026, 3, 14, 15, 9, 26]],
    { $date: { $numberLong: '1773500966000' } },
    { date: '2026-03-14 16:09:26.000000', timezone_type: 3, timezone: 'Europe/Berlin' },
  ].map((value) => [value].flat()),
)('a locale or a serialiser writes %j', (value) => {
  expect(iso(timeOfValue(value, finder))).toBe(onThatDay('15:09:26'))
})

test('a zone that is spelled out counts as unknown', () => {
  finder.find('2026-03-14 16:09:26 W. Europe Standard Time up')
  expect(finder.hasUnknownZone).toBe(true)
  finder.find('2026-03-14 16:09:26 Standard Time is set')
  expect(finder.hasUnknownZone).toBe(false)
})

test.each([
  'Sat Mar 14 16:09:26 CET+0100 2026',
  'Sat Mar 14 2026 08:09:26 PST-0700',
  '2026-03-14 23:09:26 CST+08:00',
  '2026-03-14t15:09:26z',
])('%p gives its own zone', (text) => {
  expect(iso(new TimestampFinder(timeZone('Asia/Tokyo'), now).find(text))).toBe(
    onThatDay('15:09:26'),
  )
})
