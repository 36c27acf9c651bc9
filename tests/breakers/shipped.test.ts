import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { encodeText } from '../../src/core/bytes.ts'
import { mend } from '../../src/formats/json/mend.ts'
import { run } from './support.ts'

const TIME = 1773500966
const paint = (code, text) => `\x1b[${code}m${text}\x1b[0m`
const traceback = (last) =>
  `Traceback (most recent call last):\n  File "a.py", line 3\n    go()\n${last}`

test.each([
  [
    'java',
    [
      `${paint(2, '2026-03-14 15:09:26.782')} ${paint(31, 'ERROR')} failed\njava.lang.Error: due 2026-03-14 15:09:26\nfor item 7\n\tat a.B.c(B.java:7)`,
      `${paint('1;34', '[INFO]')} ${paint(2, '15:09:27')} next`,
      `[${paint('1;33', 'WARNING')}] from Maven`,
      ' 15:09:28.000 [main] INFO padded',
      ' WARN [main] 2026-03-14 15:09:28,000 aligned',
      'Mar 14 15:09:29 host app: by syslog',
      'web-1  | 2026-03-14 15:09:29 INFO by compose',
      'WARNING: An illegal reflective access',
      'Mar 14, 2026 3:09:30\u202fPM org.shop.Main start\nINFO: second line',
      '2026-03-14 15:09:31 DEBUG response\nDate: Sat, 14 Mar 2026 15:09:31 GMT\n{"ok":true}',
    ],
  ],
  [
    'dotnet',
    [
      `\x1b[40m${paint(32, 'info')}: Shop.Cart[0]\n      Added`,
      `\x1b[41m${paint(30, 'fail')}: Shop.Cart[0]\nSystem.Exception: no\n   at Shop.Cart.Add()`,
      `[${paint('38;5;0007', '15:09:26')} INF] up`,
    ],
  ],
  [
    'python',
    [
      `${paint(32, 'INFO')}:     Started`,
      `${paint(32, '2026-03-14 15:09:26.000')} | ERROR | failed\n${traceback('shop.Gone: 7')}`,
      traceback('Late'),
      'WARNING  plain',
    ],
  ],
  [
    'python',
    [
      traceback('shop.models.Order.DoesNotExist: no such order'),
      traceback('socket.timeout'),
      `${traceback('run.<locals>.Bad: x')}\n\nDuring handling of the above exception, another exception occurred:\n\n${traceback('Http404')}`,
      'retrying',
      `could not sync\n${traceback(`${paint('1;35', 'Empty')}: none`)}`,
      'done',
    ],
  ],
  [
    'syslog',
    [
      '*Mar 14 15:09:26.120: %LINK-3-UPDOWN: up',
      '000124: .Mar 14 15:09:27: %SYS-5-CONFIG_I:',
      '2026 Mar 14 15:09:28 nexus1 %LINK-3: up',
      'last message repeated 2 times',
      'date=2026-03-14 time=15:09:28 devname=fw',
      '<11>Mar 14 15:09:29 h app: failed\njava.io.IOException: no\n\tat a.B.c(B.java:7)\nCaused by: x',
    ],
  ],
  [
    'postgresql',
    [
      '2026-03-14 15:09:26.120 UTC,"ann","shop",59,"[local]",69b57a26.3b,3,"SELECT",,3/0,0,LOG,00000,"statement: SELECT 1,\n2026-03-14 15:09:26\nFROM a",,,,,,,,,"psql"',
      '2026-03-14 15:09:27.120 +03,,,7,,69b57a26.7,1,,,,0,LOG,00000,"checkpoint starting",,,,,,,,,""',
    ],
  ],
  [
    'kubernetes',
    [
      'I0314 15:09:26.000001 1 main.go:7] trace\nTrace[7]: END',
      'time="2026-03-14T15:09:27Z" level=info',
      '{"level":"info"}',
    ],
  ],
  [
    'nginx',
    [
      '/docker-entrypoint.sh: Looking for scripts',
      '/docker-entrypoint.sh: Ready',
      '2026/03/14 15:09:26 [error] 7#7: PHP\nStack trace:\n#0 {main}',
      '[14-Mar-2026 15:09:27] NOTICE: fpm is running',
    ],
  ],
])('%s keeps together what belongs together (%#)', (id, events) => {
  for (const lineEnd of ['\n', '\r\n']) {
    const written = events.map((event) => event.replaceAll('\n', lineEnd))
    const result = run([id], written.join(lineEnd) + lineEnd)
    expect(result.raws).toEqual(written)
    expect(result.events[0].cribl_breaker).toStartWith(`${id}:`)
  }
})

test.each(['# exported\n', '// a\r\n\r\n// b\r\n', 'Orders of March\n', '3,"cut":true}\n'])(
  'JSON lines below %j keep their fields',
  (head) => {
    const { events } = run(['json'], `${head}{"time":${TIME},"user":"kim"}\n{"user":"ann"}\n`)
    expect(events.slice(-2)).toMatchObject([{ _time: TIME, user: 'kim' }, { user: 'ann' }])
    expect(events[0]._raw.trim()).toBe(head.split(/\r?\n/)[0])
  },
)

test.each([
  `{"time":${TIME},"user":"kim","loss":NaN}`,
  `{"user":"kim","range":[-Infinity,Infinity],"note":"NaN,}","time":${TIME}}`,
  `{"time":${TIME},"user":"kim","loss":NaN,}`,
])('%s keeps its text, time and fields', (line) => {
  for (const rule of [{ type: 'json' }, ['json']]) {
    const { all, raws, times, counts } = run(rule, `${line}\n{"user":"ann"}\n`)
    expect(all.map((event) => event.get('user'))).toEqual(['kim', 'ann'])
    expect([raws[0], times[0], counts.invalid]).toEqual([line, TIME, 1])
  }
})

const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 4 })
const SEEDED = { seed: 7, numRuns: 150 }

describe('syslog frames', () => {
  const framed = (message) => `${Buffer.byteLength(message)} ${message}`

  test('counted and plain frames are read back, in any chunks', () => {
    const text = fc.array(fc.constantFrom('a', 'é', '😀', '\n', ' ', '7 <13>'))
    const frame = fc.tuple(text, fc.constantFrom('counted', 'counted\n', 'line'))
    const property = fc.property(fc.array(frame), sizes, (frames, sizes) => {
      const messages = frames.map(([parts, kind]) => {
        const message = `<13>${parts.join('')}.`
        return kind === 'line' ? message.replaceAll('\n', '') : message
      })
      const body = frames.map(([, kind], at) =>
        kind === 'line' ? `${messages[at]}\n` : kind.replace('counted', framed(messages[at])),
      )
      const { raws, counts } = run({ type: 'syslog' }, body.join(''), { sizes })
      expect([raws, counts.invalid]).toEqual([messages, undefined])
    })
    fc.assert(property, SEEDED)
  })

  test.each([
    ['404 not found\n12 monkeys', ['404 not found', '12 monkeys'], undefined],
    ['5 <13>one7 <13>two', ['<13>o', 'ne', '<13>two'], 1],
    ['99 <13>cut short', ['<13>cut short'], 1],
  ])('%j loses no text', (body, messages, invalid) => {
    const { raws, counts } = run({ type: 'syslog' }, body, { sizes: [3] })
    expect([raws, counts.invalid]).toEqual([messages, invalid])
  })

  test('a frame that is too large leaves in pieces as it arrives', () => {
    const body = framed(`<13>${'x'.repeat(29_996)}`) + framed('<13>next')
    const { raws, early } = run({ type: 'syslog', maxEventBytes: 1000 }, body, { sizes: [700] })
    expect([raws.length, raws.at(-1)]).toEqual([31, '<13>next'])
    expect(early).toBeGreaterThan(15)
  })

  test('the shipped ruleset knows them', () => {
    const body = framed('<13>1 2026-03-14T15:09:26Z h app - - - é').repeat(2)
    expect(run(['syslog'], body).times).toEqual([TIME, TIME])
  })
})

describe('partial container lines', () => {
  const at = (second) => `2026-03-14T15:09:${second}.000000001Z`
  const cri = (second, rest) => `${at(second)} ${rest}\n`
  const docker = (second, stream, log) => `${JSON.stringify({ log, stream, time: at(second) })}\n`

  test('are joined for each stream, with the time of the first', () => {
    const lines = [
      [26, 'stdout', 'P', 'a '],
      [27, 'stderr', 'P', 'x'],
      [28, 'stdout', 'P', ' é\\n'],
      [29, 'stderr', 'F', 'y'],
      [30, 'stdout', 'F', ''],
      [31, 'stdout', 'F', 'whole'],
    ]
    const asCri = lines.map(([second, ...rest]) => cri(second, rest.join(' ')))
    const asDocker = lines.map(([second, stream, tag, log]) =>
      docker(second, stream, tag === 'F' ? `${log}\n` : log),
    )
    for (const sizes of [[Infinity], [5]]) {
      expect(run(['kubernetes'], asCri.join(''), { sizes }).raws).toEqual([
        `${at(27)} stderr F xy`,
        `${at(26)} stdout F a  é\\n`,
        `${at(31)} stdout F whole`,
      ])
      expect(run(['kubernetes'], asDocker.join(''), { sizes }).events).toMatchObject([
        { log: 'xy\n', stream: 'stderr', _time: TIME + 1 },
        { log: 'a  é\\n\n', stream: 'stdout', _time: TIME },
        { log: 'whole\n' },
      ])
    }
  })

  test('stay partial where the body ends, or at the size limit', () => {
    const body = cri(26, 'stdout P aaaa').repeat(3)
    expect(run({ type: 'cri' }, body).raws).toEqual([`${at(26)} stdout P ${'a'.repeat(12)}`])
    const { raws, counts } = run({ type: 'cri', maxEventBytes: 100 }, body)
    expect(raws.map((raw) => raw.slice(31))).toEqual(['stdout P aaaaaaaa', 'stdout P aaaa'])
    expect(counts.cut_events).toBe(1)
  })

  test('Docker lines that a shipper stripped of their line feeds stay as they are', () => {
    const lines = ['stdout', 'stderr', 'stdout'].map((stream) => docker(26, stream, 'up'))
    expect(run(['kubernetes'], lines.join('')).raws).toEqual(lines.map((line) => line.trim()))
  })
})

test.each([
  ['"a\tb"', 'a\tb'],
  [String.raw`"C:\Users\tom"`, String.raw`C:\Users\tom`],
  [String.raw`"C:\x64"`, String.raw`C:\x64`],
  [String.raw`"say \x22caf\xC3\xA9\x22 \x5C"`, 'say "café" \\'],
  ['-nan', '-nan'],
])('the flawed JSON value %s costs no field', (written, value) => {
  const line = `{"time":${TIME},"v":${written},"note":"inf\\n"}`
  for (const rule of [{ type: 'json' }, ['json']]) {
    const { events, counts } = run(rule, `${line}\n{"v":1}\n`)
    expect(events).toMatchObject([{ _raw: line, _time: TIME, v: value, note: 'inf\n' }, { v: 1 }])
    expect(counts.invalid).toBe(1)
  }
})

test('bytes that JSON escapes as nginx does are mended to valid UTF-8', () => {
  expect(mend(String.raw`{"v":"\x16\xC3\xA9"}`)).toBe(encodeText('{"v":"\\u0016é"}'))
  expect(mend(String.raw`{"v":"\x16\xFF"}`)).toBe(String.raw`{"v":"\\x16\\xFF"}`)
})

const CRASH = 'Exception in thread T:\nTraceback (most recent call last):\n  File "a.py"\nOops: 1\n'
const CRI_LINE = '2026-03-14T15:09:26Z stdout'
const DOCKER_LINE = '","stream":"stdout","time":"2026-03-14T15:09:26Z"}\n'

test.each([
  ['python', CRASH + CRASH],
  ['python', '2026-03-14 15:09:26 up\n127.0.0.1 - - [14/Mar/2026 15:09:27] "GET /" 200 -\n'],
  ['syslog', '<13>Mar 14 15:09:26 h a\0<13>Mar 14 15:09:27 h b\0'],
  ['kubernetes', `cut line\n${CRI_LINE} P a\n${CRI_LINE} F b\n`],
  ['kubernetes', `cut line\n{"log":"a${DOCKER_LINE}{"log":"b\\n${DOCKER_LINE}`],
])('%s finds two events in %j', (id, body) => {
  for (const sizes of [[Infinity], [3]]) expect(run([id], body, { sizes }).raws).toHaveLength(2)
})

test("a CR in a container's line does not end it", () => {
  const head = '2026-03-14T15:09:26Z stdout'
  const body = `${head} P 10%\r20%\n${head} F \r100%\r\n`
  expect(run(['kubernetes'], body).raws).toEqual([`${head} F 10%\r20%\r100%`])
})

test.each(['java', 'python', 'dotnet'])('%s sees a time behind any colour or erase code', (id) => {
  const codes = ['\x1b[38:5:196m', '\x1b[2K\x1b[2m', '\x1b(B\x1b[m', '\x1b[01;31m\x1b[K']
  const events = codes.map((code) => `${code}2026-03-14 15:09:26 ERROR failed\nfor item 7`)
  expect(run([id], events.join('\n')).raws).toEqual(events)
})

test.each([
  (lines) => `\x1b[31m${lines.join('\n')}\x1b[0m`,
  (lines) => lines.map((line) => `\x1b[0m${line}`).join('\n'),
])('bare tracebacks in colour are an event each', (paint) => {
  const events = ['shop.Gone: a', 'shop.Late: b'].map((last) =>
    paint(['Traceback (most recent call last):', '  File "a.py", line 3, in run', last]),
  )
  for (const sizes of [[Infinity], [7]])
    expect(run(['python'], events.join('\n'), { sizes }).raws).toEqual(events)
})
