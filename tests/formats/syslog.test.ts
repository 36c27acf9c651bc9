import { describe, expect, test } from 'bun:test'
import { globSync, readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { createHost } from '../../src/core/host.ts'
import { parseConfig } from '../../src/core/schema/section.ts'
import { Arrival } from '../../src/event/metadata.ts'
import { encodeRecords } from '../../src/event/record-writer.ts'
import { RelpFramer } from '../../src/formats/syslog/relp.ts'
import { SyslogParser, SyslogStream } from '../../src/pipeline/syslog/index.ts'
import { syslogSchema } from '../../src/sources/syslog/schema.ts'
import { sharedPath } from '../support/shared.ts'
import { splitEnvelopes } from '../support/sink.ts'

const NOW = Date.parse('2026-10-20T00:00:00Z')
const PEER = '192.0.2.9'
const asSent = (text) => Buffer.from(text).toString('latin1')

function streamOf(options = {}, now = NOW, peer = PEER) {
  const config = parseConfig(syslogSchema, { id: 'in', type: 'syslog', ...options })
  const parser = new SyslogParser(config, createHost({ clock: { now: () => now } }))
  const channel = parser.channel(new Arrival({ peer: () => peer }), 'tcp', peer, 9)
  return new SyslogStream(parser, channel)
}

const eventsOf = (stream, chunks) => [
  ...chunks.flatMap((each) => stream.push(each)),
  ...stream.end(),
]
const counted = (bytes) => `${bytes.length} ${bytes}`
const parse = (line, ...rest) =>
  eventsOf(streamOf({ octetCounting: true, ...rest[0] }, rest[1], rest[2]), [
    counted(asSent(line)),
  ])[0]

/** `time|host|appname|procid|message`, with `@` for the time and address of the arrival. */
function summary(event) {
  const { _time, host, appname = '', procid = '', message } = event.toObject()
  const time = _time === NOW / 1000 ? '@' : new Date(_time * 1000).toISOString().replace('.000', '')
  return [time, host === PEER ? '@' : host, appname, procid, message].join('|')
}

// biome-ignore format: a table
test.each([
  ['<34>Oct 11 22:14:15 box su[7]: failed', '2026-10-11T22:14:15Z|box|su|7|failed'],
  ['<34> Dec  1 02:04:05 box su: last year', '2025-12-01T02:04:05Z|box|su||last year'],
  ['<34>Oct 1 22:14:15 box postfix/smtpd[7]: x', '2026-10-01T22:14:15Z|box|postfix/smtpd|7|x'],
  ['<34>Oct 11 22:14:15 pm-1 su: x', '2026-10-11T22:14:15Z|pm-1|su||x'],
  ['<34>Oct 11 22:14:15 CAT su[7]: x', '2026-10-11T22:14:15Z|CAT|su|7|x'],
  ['<34>Oct 11 22:14:15 CEST box su: x', '2026-10-11T20:14:15Z|box|su||x'],
  ['<34>Oct 11 22:14:15 2019 box su: x', '2019-10-11T22:14:15Z|box|su||x'],
  ['<34>Oct 11 22:14:15 fe80::1 su: grüß', '2026-10-11T22:14:15Z|fe80::1|su||grüß'],
  ['<34>Oct 11 22:14:15 box http://a.example', '2026-10-11T22:14:15Z|box|||http://a.example'],
  ['<34>Oct 11 22:14:15 su[7]: no host', '2026-10-11T22:14:15Z|@|||su[7]: no host'],
  ['<34>Feb 30 22:14:15 box su: x', '@|@|||Feb 30 22:14:15 box su: x'],
  ['29 <34>Oct 11 22:14:15 box su: x', '2026-10-11T22:14:15Z|box|su||x'],
  ['<34>Oct 11 22:14:15 box su: \ufeffé', '2026-10-11T22:14:15Z|box|su||é'],
  ['<34>only text', '@|@|||only text'],
  ['Oct 11 22:14:15 box su[7]: no priority', '2026-10-11T22:14:15Z|box|su|7|no priority'],
  ['<34>1 2003-10-11T22:14:15.003-07:00 box su 7 ID - \ufeffé', '2003-10-12T05:14:15.003Z|box|su|7|é'],
  ['<34>1 - - - - - -', '@|@|||'],
  ['<34>1 2003-10-11T22:14:15Z box su - - no data', '2003-10-11T22:14:15Z|box|su||no data'],
  ['<34>1 2003-10-11T22:14:15Z box su: as in 3164 and so on', '2003-10-11T22:14:15Z|box|su||as in 3164 and so on'],
  // Cisco ASA, IOS and NX-OS
  ['<164>Jan 31 2020 17:24:03: %ASA-4-402119: x', '2020-01-31T17:24:03Z|@|||%ASA-4-402119: x'],
  ['<164>Jan 31 2020 17:24:03 asa1 : %ASA-4-402119: x', '2020-01-31T17:24:03Z|asa1|||%ASA-4-402119: x'],
  ['<164>Jan 31 2020 17:24:03 asa1: %ASA-4-402119: x', '2020-01-31T17:24:03Z|asa1|||%ASA-4-402119: x'],
  ['<164>2020-01-31T17:24:03Z asa1 %ASA-4-402119: x', '2020-01-31T17:24:03Z|asa1|||%ASA-4-402119: x'],
  ['<164>:Jan 31 17:24:03 EST: %ASA-session-4-106023: x', '2026-01-31T22:24:03Z|@|||%ASA-session-4-106023: x'],
  ['<164>asa1 %ASA-4-402119: x', '@|asa1|||%ASA-4-402119: x'],
  ['<164>%ASA-4-402119: x', '@|@|||%ASA-4-402119: x'],
  ['<189>22191: r1: 022546: May 26 18:52:01.958 CDT: %SYS-5-CONFIG_I: x', '2026-05-26T23:52:01.958Z|r1|||%SYS-5-CONFIG_I: x'],
  ['<189>52: *Mar  1 00:03:01.123: %LINK-3-UPDOWN: x', '2026-03-01T00:03:01.123Z|@|||%LINK-3-UPDOWN: x'],
  ['<189>52: %LINK-3-UPDOWN: x', '@|@|||%LINK-3-UPDOWN: x'],
  ['<189>nx1: 2020 Jan  9 08:00:00 UTC: %ETHPORT-5-IF_UP: x', '2020-01-09T08:00:00Z|nx1|||%ETHPORT-5-IF_UP: x'],
  ['<189>52: Jan  2 10:11:12.345 DST: %SYS-5-X: x', '2026-01-02T10:11:12.345Z|@|||%SYS-5-X: x'],
  ['<189>: 2020 Jan  2 10:11:12 ET: %L2FM-4-X: x', '2020-01-02T10:11:12Z|@|||%L2FM-4-X: x'],
  ['<189>52: 53: Jan  2 2020 10:11:12 mdt: %SYS-5-X: x', '2020-01-02T16:11:12Z|@|||%SYS-5-X: x'],
  ['<189>52: 10.0.0.1 53: Jan  2 2020 10:11:12 UTC+1: %SYS-5-X: x', '2020-01-02T09:11:12Z|10.0.0.1|||%SYS-5-X: x'],
  ['<189>error 53: Jan  2 10:11:12 was bad', '@|@|||error 53: Jan  2 10:11:12 was bad'],
  ['<189>52: 00:01:01: %SYS-5-X: x', '@|@|||%SYS-5-X: x'],
  ['<189>52: r1: 3w4d: %SYS-5-X: x', '@|r1|||%SYS-5-X: x'],
  ['<189>1d02h: %SYS-5-X: x', '@|@|||%SYS-5-X: x'],
  // IOS XR, Unified Communications, Meraki and ClearPass
  ['<189>RP/0/RP0/CPU0:Jan  2 10:11:12.345 UTC: config[7]: %MGBL-SYS-5-X : x', '2026-01-02T10:11:12.345Z|@|||config[7]: %MGBL-SYS-5-X : x'],
  ['<189>52: xr1 LC/0/1/CPU0:Jan  2 10:11:12 : ifmgr[7]: %PKT-3-X : x', '2026-01-02T10:11:12Z|xr1|||ifmgr[7]: %PKT-3-X : x'],
  ['<189>17: Jan 02 2020 09:11:12 PM.345 UTC : %UC_A-5-X: x', '2020-01-02T21:11:12.345Z|@|||%UC_A-5-X: x'],
  ['<189>17: cm1: Jan 02 2020 12:11:12 AM.5 UTC : %UC_A-5-X: x', '2020-01-02T00:11:12.500Z|cm1|||%UC_A-5-X: x'],
  ['<134>1 1600000000.337961231 MX84 flows src=a dst=b mac=c', '2020-09-13T12:26:40.337Z|MX84|||flows src=a dst=b mac=c'],
  ['<134>2020-01-02 03:04:05,678 cp1 Events 9 1 0 a=b', '2020-01-02T03:04:05.678Z|cp1|||Events 9 1 0 a=b'],
  ['<134>1600000000.25 MX84 flows src=a', '2020-09-13T12:26:40.250Z|MX84|||flows src=a'],
  ['<189>52: r1: [syslog@9 s_sn="5"]: Jan  2 10:11:12: %SYS-5-X: x', '2026-01-02T10:11:12Z|r1|||%SYS-5-X: x'],
  ['2020-01-31T17:24:03Z ftd1  %FTD-6-430003: x', '2020-01-31T17:24:03Z|ftd1|||%FTD-6-430003: x'],
  // Other times, and words that are no host
  ['<34>Thu Jan  2 10:11:12 2020 box su: x', '2020-01-02T10:11:12Z|box|su||x'],
  ['<34>2020:01:02-10:11:12 utm ulogd[7]: x', '2020-01-02T10:11:12Z|utm|ulogd|7|x'],
  ['<34>Oct 11 22:14:15 Message forwarded from aix1: su[7]: x', '2026-10-11T22:14:15Z|aix1|su|7|x'],
  ['<34>Oct 11 22:14:15 last message repeated 3 times', '2026-10-11T22:14:15Z|@|||last message repeated 3 times'],
  ['<34>Oct 11 22:14:15 Forwarded from aix1: su: x', '2026-10-11T22:14:15Z|aix1|su||x'],
  ['<34>Oct 11 22:14:15 aix1 auth|security:info su[7]: x', '2026-10-11T22:14:15Z|aix1|su|7|x'],
  ['<34>Oct 11 22:14:15 aix1 mail:warn mta[7]: x', '2026-10-11T22:14:15Z|aix1|mta|7|x'],
  ['<34>Oct 11 22:14:15 ap daemon.err dns[7]: x', '2026-10-11T22:14:15Z|ap|dns|7|x'],
  ['<34>Oct 11 22:14:15 pc1\tMSWinEventLog\t1', '2026-10-11T22:14:15Z|pc1|||MSWinEventLog\t1'],
  ['<34>box: Oct 11 22:14:15 su: x', '2026-10-11T22:14:15Z|box|||su: x'],
  ['<34>Thu Jan  2 10:11:12 CET 2020 box su: x', '2020-01-02T09:11:12Z|box|su||x'],
  ['<34>Jan 02 2020 10:11:12 PM box su: x', '2020-01-02T22:11:12Z|box|su||x'],
  ['<34>Jan 02 2020 10:11:12 PM su: x', '2020-01-02T10:11:12Z|PM|su||x'],
  ['<34>2020-01-02T10:11:12,345+01:00 box su: x', '2020-01-02T09:11:12.345Z|box|su||x'],
  // Huawei, H3C and NetScaler
  ['<188>2020-7-2 10:11:12+02:00 DST sw1 %%01CLI/5/X: x', '2020-07-02T08:11:12Z|sw1|||%%01CLI/5/X: x'],
  ['<188>2020/7/2 10:11:12 sw1 %%01CLI/5/X: x', '2020-07-02T10:11:12Z|sw1|||%%01CLI/5/X: x'],
  ['<188>Jul  2 10:11:12:345 2020 sw1 %%10CLI/6/X: x', '2020-07-02T10:11:12.345Z|sw1|||%%10CLI/6/X: x'],
  ['<134> 01/31/2020:10:11:12 GMT ns1 0-PPE-0 : x', '2020-01-31T10:11:12Z|ns1|||0-PPE-0 : x'],
  ['<134> 31/01/2020:10:11:12  ns1 0-PPE-0 : x', '2020-01-31T10:11:12Z|ns1|||0-PPE-0 : x'],
  // Any time that is detected elsewhere
  ['<34>July 22 10:11:12 box su: x', '2026-07-22T10:11:12Z|box|su||x'],
  ['<34>Thu, 02 Jan 2020 10:11:12 +0100 box su: x', '2020-01-02T09:11:12Z|box|su||x'],
  ['<34>2020-01-02T10:11Z box CEF:0|a|b', '2020-01-02T10:11:00Z|box|||CEF:0|a|b'],
  ['<34>2020/01/02 10:11:12 Starting up', '2020-01-02T10:11:12Z|@|||2020/01/02 10:11:12 Starting up'],
  ['<34>[2020-01-02 10:11:12] FW: x', '2020-01-02T10:11:12Z|@|||[2020-01-02 10:11:12] FW: x'],
  ['<34>1 2020-01-02t10:11:12z box su - - - x', '2020-01-02T10:11:12Z|box|su||x'],
  ['<34>1 1577959872 box su - - - x', '2020-01-02T10:11:12Z|box|su||x'],
  ['<34>1577959872 called su: x', '@|@|||1577959872 called su: x'],
  ['<34>10:11:12 box su: x', '@|@|||10:11:12 box su: x'],
  // Only pairs
  ['<30>name="fw" timestamp="2020-05-10T11:37:47+0200"', '2020-05-10T09:37:47Z|@|||name="fw" timestamp="2020-05-10T11:37:47+0200"'],
  ['<189>timestamp=1 devname="fg 1" date=2020-05-10 time=11:37:47 tz="+0900"', '2020-05-10T02:37:47Z|@|||timestamp=1 devname="fg 1" date=2020-05-10 time=11:37:47 tz="+0900"'],
  ['<134>id=firewall time="2020-05-10 11:37:47 UTC" m=1', '2020-05-10T11:37:47Z|@|||id=firewall time="2020-05-10 11:37:47 UTC" m=1'],
  ['<134>user=a due_date=2020-05-10 11:37:47', '@|@|||user=a due_date=2020-05-10 11:37:47'],
  // FortiGate, Palo Alto, Juniper, F5, ESXi, CEF and LEEF
  ['<189>date=2020-05-10 time=11:37:47 devname="fg" tz="-0700"', '2020-05-10T18:37:47Z|@|||date=2020-05-10 time=11:37:47 devname="fg" tz="-0700"'],
  ['<14>Jul 20 23:59:02 pa1 1,2021/07/20 23:59:02,THREAT', '2026-07-20T23:59:02Z|pa1|||1,2021/07/20 23:59:02,THREAT'],
  ['<14>Jul 20 23:59:02 1,2021/07/20 23:59:02,THREAT', '2026-07-20T23:59:02Z|@|||1,2021/07/20 23:59:02,THREAT'],
  ['<14>1 2019-11-14T09:37:51.184+01:00 srx RT_FLOW - DENY [junos@2636 a="b"]', '2019-11-14T08:37:51.184Z|srx|RT_FLOW||'],
  ['<134>Oct 11 22:14:15 slot1/big info tmm1[9]: x', '2026-10-11T22:14:15Z|slot1/big|tmm1|9|x'],
  ['<134>Oct 11 22:14:15 box info is a word', '2026-10-11T22:14:15Z|box|||info is a word'],
  ['<166>2020-01-02T03:04:05.678Z esx Hostd: a\n--> b', '2020-01-02T03:04:05.678Z|esx|Hostd||a\n--> b'],
  ['<14>Oct 11 22:14:15 box CEF:0|a|b', '2026-10-11T22:14:15Z|box|||CEF:0|a|b'],
  ['<14>Oct 11 22:14:15 LEEF:2.0|a|b', '2026-10-11T22:14:15Z|@|||LEEF:2.0|a|b'],
  ['<14>CEF: 0|a|b', '@|@|||CEF: 0|a|b'],
  ['2020-01-02T03:04:05Z box CEF:0|a|b', '2020-01-02T03:04:05Z|box|||CEF:0|a|b'],
])('%j', (line, expected) => {
  const event = parse(line)
  expect([summary(event), event.raw]).toEqual([expected, line])
})

test.each(['hello', '<192>x', '<>x', '<13', 'CEF:0|a|b', '2020-01-02 03:04:05 INFO main: x'])(
  '%j is forwarded as it came',
  (line) => {
    const event = parse(line)
    expect(event.toObject()).toEqual({ _raw: line, _time: NOW / 1000, host: PEER })
    expect(event.get('__syslogFail')).toBe(true)
  },
)

test.each([
  ['04/03/2026', '2026-03-04'],
  ['03/04/2026', '2026-03-04'],
  ['05/01/2026', '2026-05-01'],
])('on 4 March, the date %s is %s', (date, day) => {
  const event = parse(`<134> ${date}:10:11:12 GMT ns1 0-PPE-0 : x`, {}, Date.UTC(2026, 2, 4, 10))
  expect(event.time * 1000).toBe(Date.parse(`${day}T10:11:12Z`))
})

test.each([
  ['sshd(pam_unix)[7]: x', 'sshd(pam_unix)|7|x'],
  ['vpn@office[7]: x', 'vpn@office|7|x'],
  ['@cee: {}', '||@cee: {}'],
])('with allowNonStandardAppName, %j is %j', (rest, expected) => {
  const event = parse(`<34>Oct 11 22:14:15 box ${rest}`, { allowNonStandardAppName: true })
  expect(summary(event)).toBe(`2026-10-11T22:14:15Z|box|${expected}`)
})

test('a message that gets its arrival time is counted', () => {
  const host = createHost()
  const parser = new SyslogParser(parseConfig(syslogSchema, { id: 'in', type: 'syslog' }), host)
  const stream = new SyslogStream(parser, parser.channel(new Arrival({}), 'tcp', PEER, 9))
  stream.push('<34>Oct 11 22:14:15 box su: x\n<34>no time\nno header\n')
  const series = host.metrics
    .snapshot()
    .find(({ metric }) => metric.name === 'syslog_untimed_total')
  expect(series.value).toBe(2)
})

test('structured data is kept whole, whatever it escapes or fails to', () => {
  const data = String.raw`[a@1 x="\]\"\\" y="]"][b@2]`
  expect(parse(`<165>1 - - - - ID7 ${data} [text]`).toObject()).toMatchObject({
    msgid: 'ID7',
    structuredData: data,
    message: '[text]',
    facility: 20,
    facilityName: 'local4',
    severity: 5,
    severityName: 'notice',
  })
})

test('the options for zones, tags, fields and encodings', () => {
  const options = {
    timestampTimezone: 'Asia/Tokyo',
    allowNonStandardAppName: true,
    keepFieldsList: ['app*', 'message'],
    encoding: 'windows-1252',
  }
  const line = '<13>Oct 11 22:14:15 box a-b[7]: caf\xe9'
  expect(eventsOf(streamOf(options), [counted(line)])[0].toObject()).toEqual({
    _raw: line,
    _time: Date.parse('2026-10-11T13:14:15Z') / 1000,
    host: 'box',
    appname: 'a-b',
    message: 'café',
  })
})

const packs = sharedPath('packs')
test.if(!!packs)("the packs' samples get the fields that Cribl gave them", () => {
  const samples = globSync(`${packs}/*/data/samples/*.json`)
    .map((path) => readFileSync(path, 'utf8'))
    .filter((text) => /"facility"|__syslogFail/.test(text))
    .flatMap((text) => JSON.parse(text))
    .filter((sample) => sample.__syslogFail || (sample.facilityName && sample._raw[0] === '<'))
  expect(samples.length).toBeGreaterThanOrEqual(1174)
  const names = `host message appname procid msgid structuredData facility facilityName severity
    severityName __syslogFail`.split(/\s+/)
  // One has the priority 0, which Cribl takes for none.
  for (const sample of samples.filter(({ _raw }) => !_raw.startsWith('<0>'))) {
    const peer = sample.__srcIpPort?.split('|')[1] ?? '192.168.1.198'
    const event = parse(sample._raw, {}, sample._time * 1000, peer)
    const fields = (read) => names.map(read).map((value) => value?.trimEnd?.() ?? value)
    expect(fields((name) => event.get(name))).toEqual(fields((name) => sample[name]))
    // The samples were taken in several zones.
    expect(Math.round((event.time - sample._time) * 1000) % 3_600_000).toBeCloseTo(0)
  }
})

const cutAt = (text, cuts) =>
  [0, ...cuts.map((cut) => cut % (text.length + 1)).toSorted((a, b) => a - b)].map((at, n, all) =>
    text.slice(at, all[n + 1]),
  )
const CUTS = fc.array(fc.nat(), { maxLength: 30 })
const RUNS = { seed: 1, numRuns: 1500 }
const noise = (...units) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength: 40, size: 'max' })
const BYTES = ['\xc3\xa9', '\xff', '\x80', '\xe2\x82', ' ', '1', '12 ', '<', '>', 'a', '"', '\\']

describe('a TCP stream', () => {
  test('gives back each message, however they are framed and cut', () => {
    const frame = fc.oneof(
      fc.tuple(noise(...BYTES, '\n', '\0'), fc.constant()),
      fc.tuple(noise(...BYTES, '\r'), fc.constantFrom('\n', '\r\n', '\0')),
    )
    const holds = (frames, cuts) => {
      const messages = frames.map(([text]) => `<13>${text}.`)
      const framed = messages.map((text, n) => (frames[n][1] ? text + frames[n][1] : counted(text)))
      const events = eventsOf(streamOf(), cutAt(framed.join(''), cuts))
      const decoded = messages.map((text) => Buffer.from(text, 'latin1').toString())
      expect(events.map(({ raw }) => raw)).toEqual(decoded)
    }
    fc.assert(fc.property(fc.array(frame), CUTS, holds), RUNS)
  })

  test('of any bytes gives the same valid events however it is cut', () => {
    const header = [
      '<13>',
      '<13>1 ',
      'Oct 11 22:14:15 ',
      '2020-01-02T03:04:05Z ',
      '- ',
      '[',
      ']',
      ':',
    ]
    const holds = (bytes, cuts, octetCounting) => {
      const read = (chunks) => {
        const stream = streamOf({ maxMessageBytes: 100, octetCounting })
        const events = eventsOf(stream, chunks)
        const written = new TextDecoder('utf-8', { fatal: true }).decode(
          encodeRecords(events).bytes,
        )
        expect(splitEnvelopes(written).map(({ event }) => event)).toEqual(events.map((e) => e.raw))
        return [written, stream.hasStopped]
      }
      expect(read(cutAt(bytes, cuts))).toEqual(read([bytes]))
    }
    const bytes = noise(...BYTES, ...header, '\n', '\r', '\0', '5 ', '%A-1-')
    fc.assert(fc.property(bytes, CUTS, fc.boolean(), holds), RUNS)
  })

  test.each([['999999999 <13>'], ['x'.repeat(101)]])(
    'stops at a message over the limit',
    (rest) => {
      const stream = streamOf({ maxMessageBytes: 100 })
      expect(stream.push(`<13>kept\n${rest}`).map(({ raw }) => raw)).toEqual(['<13>kept'])
      expect([stream.hasStopped, stream.heldBytes]).toEqual([true, 0])
    },
  )
})

describe('RELP', () => {
  const read = (chunks) => {
    const framer = new RelpFramer(200)
    return [chunks.flatMap((chunk) => framer.push(chunk)), framer.fault]
  }

  test('gives back each frame, however they are cut', () => {
    const holds = (texts, cuts) => {
      const frames = texts.map((data, n) => ({ number: `${n + 1}`, command: 'syslog', data }))
      const wire = texts.map((data, n) => `${n + 1} syslog ${data ? counted(data) : 0}\n`)
      expect(read(cutAt(wire.join(''), cuts))).toEqual([frames, undefined])
    }
    fc.assert(fc.property(fc.array(noise(...BYTES, '\n')), CUTS, holds), RUNS)
  })

  test('of any bytes gives the same frames and fault however it is cut', () => {
    const bytes = noise('1 syslog ', '2 close 0\n', '1 a\n', '0', '2 ', '999 ', '\n', 'a', '\xff')
    const holds = (text, cuts) => void expect(read(cutAt(text, cuts))).toEqual(read([text]))
    fc.assert(fc.property(bytes, CUTS, holds), RUNS)
  })

  test.each([
    ['1 syslog 201 ', 'oversized'],
    ['1 syslog 2 abc', 'malformed'],
    ['1 syslog 2\n', 'malformed'],
    ['<13>x', 'malformed'],
    ['1'.repeat(10), 'malformed'],
  ])('%j is %s', (bytes, fault) => expect(read([bytes])).toEqual([[], fault]))
})

test('fields are written as they read, whatever their text escapes', () => {
  const piece = noise('"', '\\', '\x01', '\t', 'u', 'a', 'bcdefghijk', '\x7f', ']', '\xc3\xa9')
  const holds = (messages) => {
    const lines = messages.map(([app, text]) => `<13>1 - h a${app} - - [b c="d"] ${text}.`)
    const plain = messages.map(([, text]) => `<13>Oct 11 22:14:15 h a[1]: ${text}`)
    const events = eventsOf(streamOf(), [...lines, ...plain].map(counted))
    const written = splitEnvelopes(Buffer.from(encodeRecords(events).bytes).toString())
    expect(written.map(({ event, fields }) => [event, fields])).toEqual(
      events.map(({ raw, fields }) => [raw, fields]),
    )
  }
  fc.assert(fc.property(fc.array(fc.tuple(fc.oneof(fc.constant(''), piece), piece)), holds), RUNS)
})
