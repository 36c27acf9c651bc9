import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import {
  compileStrftime,
  javaPatternToFormats,
  TimeParser,
  timeZone,
  UTC,
} from '../../src/formats/time/index.ts'
import { iso, now, SEEDED } from './support.ts'

const parse = (format, text, zone = UTC) => iso(new TimeParser(format, zone, now).find(text))
const INSTANT = Date.parse('2020-05-05T18:00:54.201Z')

test.each([
  ['%Y-%m-%dT%H:%M:%S.%f%Z', '2020-05-05T18:00:54.201999Z and more'],
  ['%F %T.%f', '2020-05-05 18:00:54.201'],
  ['%F %T.%L%z', '2020-05-05 20:00:54.201456+02:00'],
  ['%F %T,%3N %Z', '2020-05-05 20:00:54,201 CEST'],
  ['%F %T.%6N %Z', '2020-05-05 20:00:54.201000 Europe/Paris'],
  ['%F %T.%Q %:z', '2020-05-05 23:30:54.201 +05:30'],
  ['%F %T.%N%Ez', '2020-05-05 13:00:54.201000000-300'],
  ['%a %b %e %k:%M:%S.%L %Y', ' tue MAY  5 18:00:54.201 2020'],
  ['%-m/%-d/%y %l:%M:%S:%L %p', '5/5/20 6:00:54:201 pm'],
  ['%Y%m%d%H%M%S%L', '20200505180054201'],
  ['%Y %j %T.%L', '2020 126 18:00:54.201'],
  ['%G-W%V-%u %T.%L', '2020-W19-2 18:00:54.201'],
  ['%F%*%T.%L', '2020-05-05 by user 7, at 18:00:54.201'],
  ['%T.%L%*%d %b %Y', '18:00:54.201\nday: 5 maja 2020'],
  ['%d %B %Y %T.%L', '5 Mayıs 2020 18:00:54.201'],
  ['%d %b %Y %T.%L', '5 мая 2020 18:00:54.201'],
  ['%s.%f', '1588701654.201999'],
  ['%10s%3N', '1588701654201'],
  ['%s%3N', '1588701654201'],
  ['%s', '1588701654201999'],
  ['%Q', '1588701654201'],
  ['%F\t%T.%L %%', '2020-05-05\t18:00:54.201 %'],
])('%j reads %j', (format, text) => {
  expect(parse(format, text)).toBe(iso(INSTANT))
})

test.each([
  ['%F', '2021-02-29'],
  ['%F', 'on 2020-05-05'],
  ['%F %T', '2020-05-05 25:00:00'],
  ['%F %T %Z', '2020-05-05 10:00:00 Mars/Olympus'],
  ['%b %d', 'Foo 12'],
  ['%F%*%T', '2020-05-05 port 118:00:54'],
  ['%F%*%T', `2020-05-05${' x'.repeat(101)} 18:00:54`],
  ['%Y %j', '2021 366'],
])('%j does not read %j', (format, text) => {
  expect(parse(format, text)).toBeUndefined()
})

test('what a format lacks comes from the clock', () => {
  expect(parse('%b %d %T', 'Dec 31 10:00:00')).toBe('2025-12-31T10:00:00.000Z')
  expect(parse('%T', '10:00:00')).toBe('2026-06-15T10:00:00.000Z')
  expect(parse('%d %T', '28 10:00:00')).toBe('2026-05-28T10:00:00.000Z')
  expect(parse('%I %p', '12 AM')).toBe('2026-06-15T00:00:00.000Z')
})

test('a fraction of zero may be left out', () => {
  expect(parse('%FT%T.%f%Z', '2020-05-05T18:00:54Z')).toBe('2020-05-05T18:00:54.000Z')
  expect(parse('%FT%T.%f', '2020-05-05T18:00:54,201')).toBeUndefined()
})

test('a zone in one text does not carry over to the next', () => {
  const parser = new TimeParser('%F %T %Z', UTC, now)
  parser.find('2020-05-05 20:00:00 Asia/Tokyo')
  expect(iso(parser.find('2020-05-05 20:00:00 +01'))).toBe('2020-05-05T19:00:00.000Z')
})

test.each([
  ['%b %d %T.%L%*%F %T.%L', 'May 05 18:01:07.900 relay 2020-05-05 18:00:54.201'],
  ['%F %T.%3N.%3N', '2020-05-05 18:00:54.201.999'],
])('the parts that %j repeats are not added up', (format, text) => {
  expect(parse(format, text)).toBe(iso(INSTANT))
})

test('errors name the cause', () => {
  expect(() => parse('%Y-%M-%d %T', '')).toThrow('minutes twice and no month')
  expect(() => parse('%Y %o', '')).toThrow('Unknown directive "%o" in the time format "%Y %o"')
  expect(() => parse('yyyy-MM-dd', '')).toThrow('has no directive')
  expect(() => compileStrftime('100%', UTC)).toThrow('Unknown directive "%"')
  expect(() => compileStrftime('%F', UTC)(Number.NaN)).toThrow('Cannot format NaN')
  expect(() => timeZone('Europe/Atlantis')).toThrow('Unknown time zone "Europe/Atlantis"')
  expect(() => javaPatternToFormats('yyyy B')).toThrow('Unsupported letter "B"')
  expect(() => javaPatternToFormats("yyyy'T")).toThrow("Unmatched '")
})

test.each([
  ['%a %A %b %B %d %e %-d %_m %j', 'Tue Tuesday May May 05  5 5  5 126'],
  ['%H %I %l %p %M %S %L %f %3N %N', '14 02  2 PM 00 54 201 201000 201 201000000'],
  ['%s %z %:z %::z %:::z %Ez', '1588701654 -0400 -04:00 -04:00:00 -04 -240'],
  ['%c', '5/5/2020, 2:00:54 PM'],
  ['%U %W %V %u %w %y %q %%', '18 18 19 2 2 20 2 %'],
])('%j writes %j', (format, text) => {
  expect(compileStrftime(format, timeZone('America/New_York'))(INSTANT)).toBe(text)
})

test('the dialects write %Z and %Q differently', () => {
  const zone = timeZone('America/New_York')
  expect(compileStrftime('%Z %Q', zone)(INSTANT)).toBe('-0400 1588701654201')
  expect(compileStrftime('%Z %Q', zone, 'splunk')(INSTANT)).toBe('EDT 201')
})

test('parsing undoes formatting', () => {
  const formats = [
    '%FT%T.%L%:z',
    '%Y %j %r.%6N %z',
    '%Y %U %a %T.%f%z',
    '%Y %W %u %T.%f%z',
    '%G %V %w %T.%N%z',
    '%Q',
  ]
  fc.assert(
    fc.property(
      fc.integer({ min: 1e11, max: 4e12 }),
      fc.constantFrom(...formats),
      (instant, format) => {
        expect(
          parse(format, compileStrftime(format, timeZone('Australia/Adelaide'))(instant)),
        ).toBe(iso(instant))
      },
    ),
    SEEDED,
  )
})

test('cached offsets agree with Temporal around changes of offset', () => {
  const names = fc.constantFrom('Europe/London', 'Australia/Lord_Howe', 'America/St_Johns')
  const minutes = fc.integer({ min: -200, max: 200 })
  fc.assert(
    fc.property(names, fc.integer({ min: 2e11, max: 2e12 }), minutes, (name, after, minute) => {
      const moment = Temporal.Instant.fromEpochMilliseconds(after).toZonedDateTimeISO(name)
      const change = moment.getTimeZoneTransition('next')
      const wall = change.toPlainDateTime().add({ minutes: minute })
      expect(parse('%FT%T', wall.toString(), timeZone(name))).toBe(
        iso(wall.toZonedDateTime(name).epochMilliseconds),
      )
      const nearby = change.add({ minutes: minute })
      expect(timeZone(name).offsetAt(nearby.epochMilliseconds)).toBe(nearby.offsetNanoseconds / 1e6)
    }),
    SEEDED,
  )
})

test.each([
  ["yyyy-MM-dd'T'HH:mm:ss.SSSXXX", '2020-05-05T20:00:54.201+02:00'],
  ['EEE, d MMM uuuu h:mm:ss,SSS a z', 'Tue, 5 May 2020 2:00:54,201 PM EDT'],
  ['YYYY-MM-DD kk:mm:ss.SSS', '2020-05-05 18:00:54.201'],
  ['yyyyMMddHHmmssSSS', '20200505180054201'],
  ["dd/MM/yy[ 'o''clock'] HH:mm[:ss[.SSS]]['%'][ VV]", '05/05/20 18:00:54.201%'],
])('the Java pattern %j reads %j', (pattern, text) => {
  const times = javaPatternToFormats(pattern).map((format) => parse(format, text))
  expect(times.find(Boolean)).toBe(iso(INSTANT))
})
