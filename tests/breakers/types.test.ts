import { describe, expect, test } from 'bun:test'
import { NOW, run } from './support.ts'

describe('regex', () => {
  test('the fallback keeps indented lines with the one before', () => {
    const { raws, events } = run([], 'one\r\n  more\r\n\r\ntwo\rthree\n')
    expect(raws).toEqual(['one\r\n  more', 'two', 'three'])
    expect(events[0].cribl_breaker).toBe('fallback')
  })

  test('a match is discarded, and a lookaround keeps its text', () => {
    expect(run({ eventBreakerRegex: '/####/' }, 'a####b####').raws).toEqual(['a', 'b'])
    expect(run({ eventBreakerRegex: '/(?<=;)/' }, 'a;\nb;\n').raws).toEqual(['a;', 'b;'])
    expect(run({ eventBreakerRegex: '/(?=§)/' }, '§1\nx\n§2').raws).toEqual(['§1\nx', '§2'])
  })

  test('a large event is cut between characters, and continues with the same time', () => {
    const text = `2026-03-14T15:09:26Z ${'日'.repeat(20)}`
    const { raws, times, counts, all } = run({ maxEventBytes: 32 }, `${text}\n`)
    expect(raws.map((raw) => Buffer.byteLength(raw))).toEqual([30, 30, 21])
    expect(raws.join('')).toBe(text)
    expect(times).toEqual([1773500966, 1773500966, 1773500966])
    expect(counts).toEqual({ events: 3, cut_events: 2 })
    expect(all.map((event) => event.get('__isBroken'))).toEqual([false, false, undefined])
  })

  test('line ends do not count toward the limit', () => {
    expect(run({ maxEventBytes: 3 }, 'abc\r\n\r\ndef\r\n').counts.cut_events).toBeUndefined()
  })
})

describe('json', () => {
  const rule = { type: 'json' }

  test('keys are fields, and the text is kept', () => {
    const line = '{"time":"2020-05-25T18:00:54.201Z", "cid":"w1","n":1.10}'
    expect(run(rule, `${line}\r\n`).events).toEqual([
      {
        _raw: line,
        _time: 1590429654.201,
        cribl_breaker: 'set:rule',
        time: '2020-05-25T18:00:54.201Z',
        cid: 'w1',
        n: 1.1,
      },
    ])
  })

  test('an invalid line is forwarded as text, and takes no other with it', () => {
    const lines = ['{"a":', '{"b":1}', '}', '[1]', '{"c":2} x', ' {"d":3} ']
    const { raws, events, counts } = run(rule, lines.join('\n'))
    expect(raws).toEqual(lines.map((line) => line.trim()))
    expect(events.map(({ b, c, d }) => b ?? c ?? d ?? 0)).toEqual([0, 1, 0, 0, 0, 3])
    expect(counts.invalid).toBe(4)
  })

  test.each([rule, { type: 'json_array', jsonExtractAll: true }])(
    'a body gives host and source, but nothing else that steers it: %j',
    (each) => {
      const body =
        '{"host":"h","source":"s","index":"i","sourcetype":"t","__x":1,"cribl_breaker":1}'
      const { events, all } = run(each, body, { arrival: { peer: () => '192.0.2.1' } })
      expect(events).toEqual([
        { _raw: body, _time: NOW, host: 'h', source: 's', cribl_breaker: 'set:rule' },
      ])
      expect(all[0].get('__x')).toBeUndefined()
      expect(run(each, body, { arrival: { metadata: { host: 'q' } } }).events[0].host).toBe('q')
    },
  )
})

describe('json_array', () => {
  const rule = { type: 'json_array' }
  const under = { ...rule, jsonArrayField: 'data.items' }

  test('reads arrays, and objects that follow each other', () => {
    const { raws } = run(rule, '[{"a":1}, 2,"x"]{"b":2}{\n "c": [3]\n},\n[]')
    expect(raws).toEqual(['{"a":1}', '2', '"x"', '{"b":2}', '{\n "c": [3]\n}'])
  })

  test('an object with a trailing comma keeps its text, time and fields', () => {
    const text = '{\n  "note": ",}",\n  "time": 1773500966,\n}'
    const { events } = run(rule, `${text}\n{"b":1}`)
    expect(events).toMatchObject([{ _raw: text, _time: 1773500966, note: ',}' }, { b: 1 }])
  })

  test('what is not JSON is forwarded, and the objects after it are read', () => {
    const lines = ['[INFO] ready', '{"a":"open', '{"b":1}', '{"c":1,', '{"d":2}', '[7] started']
    const { raws, counts } = run(rule, lines.join('\n'))
    expect(raws).toEqual(lines)
    expect(counts.invalid).toBe(4)
  })

  test('finds the array by its path, in each document', () => {
    const body = '{"items":[0],"data":{"n":1,"items":[{"a":1}]}}[{"data":{"items":[{"a":2}]}}]'
    expect(run(under, body).raws).toEqual(['{"a":1}', '{"a":2}'])
  })

  test('a document without the array is an event', () => {
    const documents = ['{"error":"denied"}', '{"data":{"items":null}}']
    expect(run(under, documents.join('')).raws).toEqual(documents)
  })

  test('an array that is never closed is counted', () => {
    const { raws, counts } = run(under, '{"data":{"items":[{"a":1},')
    expect(raws).toEqual(['{"a":1}'])
    expect(counts.invalid).toBe(1)
  })

  test('copies parent fields from both sides, and keeps those of the element', () => {
    const copying = { ...under, parentFieldsToCopy: ['!secret', '*'] }
    const body = '{"host":"h","a":0,"secret":1,"data":{"items":[{"a":1}]},"page":2,"index":"x"}'
    expect(run(copying, body).events).toEqual([
      { _raw: '{"a":1}', _time: NOW, cribl_breaker: 'set:rule', host: 'h', a: 1, page: 2 },
    ])
  })

  const copying = { ...under, parentFieldsToCopy: ['page'] }
  const items = (count, element) => `"data":{"items":[${Array(count).fill(element)}]}`

  test.each([
    ['long', 200, `{"a":"${'x'.repeat(100_000)}"}`],
    ['many', 120_000, '{"a":1}'],
    ['flawed', 3, '{"a":1,\n{"b":tru}'],
  ])('a parent field reaches the %s elements before it', (_, count, element) => {
    const { events } = run(copying, `{${items(count, element)},"page":2}`, { sizes: [65_536] })
    expect(events.length).toBeGreaterThanOrEqual(count)
    expect(events.filter(({ page }) => page !== 2)).toHaveLength(0)
  })

  test('no event waits once the parent fields are known', () => {
    const { early } = run(copying, `{"page":2,${items(1000, '{"a":1}')}}`, { sizes: [100] })
    expect(early).toBeGreaterThan(980)
  })

  test('looking past the arrays of many documents takes no quadratic time', () => {
    const document = `{${items(1, '1')},"note":"a\\nb","more":"${'x'.repeat(1500)}","page":2}`
    const { all } = run(copying, document.repeat(20_000))
    expect([all.length, all.at(-1).get('page')]).toEqual([20_000, 2])
  })

  test('an array too large to hold lacks a late parent field, and is counted', () => {
    const body = `{${items(70, `{"a":"${'x'.repeat(1_000_000)}"}`)},"page":2}`
    const { all, counts } = run(copying, body, { sizes: [4_000_000] })
    expect([all.length, counts.late_parent_fields]).toEqual([70, 70])
  })

  test('editing an extracted key edits the JSON too', () => {
    const extracting = { ...rule, jsonExtractAll: true, fieldsToRemove: ['b*'] }
    const [event] = run(extracting, '[{"a":1,"big":2}]').all
    event.set('a', 5)
    expect([event.raw, event.get('a'), event.get('big')]).toEqual(['{"a":5,"big":2}', 5, undefined])
  })

  test('a large element is cut, and the next is whole', () => {
    const { raws } = run({ ...rule, maxEventBytes: 10 }, '[{"a":"0123456789"},{"b":1}]')
    expect(raws).toEqual(['{"a":"0123', '456789"}', '{"b":1}'])
  })
})

describe('header', () => {
  test('follows a changing header, cleans names and leaves out nulls', () => {
    const body = 'early\n#Fields: a cs(B)\n1 -\n#Remark\n#fields\tid.x\ty\nsome words\t2\n'
    const { events, counts } = run({ type: 'header' }, body)
    expect(events).toMatchObject([{ _raw: 'early' }, { a: '1' }, { id_x: 'some words', y: '2' }])
    expect(events[1]).not.toHaveProperty('cs_B_')
    expect(counts.invalid).toBe(1)
  })

  test('takes its own patterns, and quoted values', () => {
    const rule = {
      type: 'header',
      headerLineRegex: '/^!/',
      fieldsLineRegex: '/^!names (.*)/',
      delimiterRegex: '/ +/',
      nullFieldVal: 'nil',
      cleanFields: false,
    }
    const [event] = run(rule, '!names a-b c d\n-  "two words" nil').events
    expect([event['a-b'], event.c, event.d]).toEqual(['-', 'two words', undefined])
  })
})

describe('timestamp', () => {
  test('a time in the first 150 bytes of a line starts an event', () => {
    const late = `${'x'.repeat(150)} 2026-03-14 15:09:27`
    const body = `banner\nINFO 2026-03-14 15:09:26 a\n\n${late}\n  Mar 14 15:09:28 b\n`
    const { raws, times } = run({ type: 'timestamp' }, body)
    expect(raws).toEqual(['banner', `INFO 2026-03-14 15:09:26 a\n\n${late}`, '  Mar 14 15:09:28 b'])
    expect(times).toEqual([NOW, 1773500966, 1773500968])
  })

  test("so does one in the rule's format", () => {
    const rule = { type: 'timestamp', timestamp: { type: 'format', format: '%Y~%j' } }
    expect(run(rule, '2026~001 a\nb\n2026~002 c').times).toEqual([1767225600, 1767312000])
  })
})

describe('csv', () => {
  const rule = { type: 'csv' }
  const pairs = (result) => result.events.map(({ a, b }) => [a, b])

  test('takes delimiter, quote and escape characters', () => {
    const custom = { ...rule, delimiter: '|', quoteChar: "'", escapeChar: '\\' }
    const result = run(custom, "a|b\n'it\\'s|\r\nC:\\x\\\\'|5\" disk\n")
    expect(pairs(result)).toEqual([["it's|\r\nC:\\x\\", '5" disk']])
  })

  test.each([
    'a;b\r\n1;2\r\n',
    'a\tb\r1\t2',
    '\ufeff"a", "b"\n\n,\n1,2\n"a", "b"\n',
    'sep=;\na;b\n1;2',
    ',\na,b\n1,2',
    'a, b\n1, 2',
    'a,b,\n1,2,',
  ])('reads %j as it reads the clean file', (body) => {
    const result = run(rule, body)
    expect(result.all.map((event) => event.fields)).toEqual([{ a: '1', b: '2' }])
    expect(result.counts.invalid).toBeUndefined()
  })

  test.each(['Report', 'Report,,'])('the title %j is forwarded as text', (title) => {
    const result = run(rule, `${title}\n\na,b,c\n1,2,3`)
    expect(result.events).toMatchObject([{ _raw: title }, { a: '1', b: '2', c: '3' }])
  })

  test('so are comments above the header', () => {
    const { events } = run(rule, '# Exported today\n# Source: shop\na,b\n1,2')
    expect(events).toMatchObject([{ _raw: '# Exported today' }, {}, { a: '1', b: '2' }])
  })

  test('so are several titles', () => {
    const result = run(rule, 'Sales report\nMay 2020;;\n\nAll shops\na;b;c\n1;2;3')
    expect(result.raws).toEqual(['Sales report', 'May 2020;;', 'All shops', '1;2;3'])
    expect(result.events[3]).toMatchObject({ a: '1', b: '2', c: '3' })
  })

  test('a long single column keeps its rows in order', () => {
    const names = [...'bcdefghijklmnop']
    expect(run(rule, ['a', ...names].join('\n')).events.map(({ a }) => a)).toEqual(names)
  })

  test('a single column is not a title', () => {
    expect(run(rule, 'a\n1\n2').events.map(({ a }) => a)).toEqual(['1', '2'])
  })

  test('an unclosed quote costs its own line only', () => {
    const result = run(rule, 'a,b\n1,"open\n2,x\n3,"y\nz"\n4,"open')
    expect(result.raws).toEqual(['1,"open', '2,x', '3,"y\nz"', '4,"open'])
    expect(result.events.map(({ b }) => b)).toEqual(['"open', 'x', 'y\nz', '"open'])
    expect(result.counts.invalid).toBe(2)
  })

  test('unpaired quotes between tabs merge no rows and no cells', () => {
    const rows = [
      ['1', '"red" shoes'],
      ['"2', 'x'],
      ['3"', '"open'],
      ['4', '27"'],
      ['"5', '6" nail'],
    ]
    const body = `a\tb\n${rows.map((row) => `${row.join('\t')}\n`).join('')}7\t"Error\n\tat x"`
    expect(pairs(run(rule, body))).toEqual([...rows, ['7', 'Error\n\tat x']])
  })

  test('any name is plain data', () => {
    const [event] = run(rule, 'index,__proto__,a,a,\n1,2,3,4,5').all
    expect(event.metadata.index).toBeUndefined()
    expect(Object.entries(event.fields).join(' ')).toBe('index,1 __proto__,2 a,3 a_4,4 column_5,5')
  })

  test('takes given columns, a preamble and the line of the header', () => {
    expect(pairs(run({ ...rule, columns: ['a', 'b'] }, '1;2'))).toEqual([['1', '2']])
    expect(pairs(run({ ...rule, preambleRegex: '^#' }, '# x,y\na,b\n1,2'))).toEqual([['1', '2']])
    expect(pairs(run({ ...rule, headerLine: 2 }, 'x,y\na,b\n1,2'))).toEqual([['1', '2']])
  })
})

test('aws_vpcflow knows the columns of version 2, and takes others from a header', () => {
  const line = '2 111122223333 eni-1 10.0.1.5 10.0.1.6 1 2 6 1 40 1773500966 1773501026 ACCEPT OK'
  const { events } = run({ type: 'aws_vpcflow' }, `${line}\nstart vpc-id\n1773500967 vpc-1`)
  expect(events).toMatchObject([
    { _time: 1773500966, srcaddr: '10.0.1.5', log_status: 'OK' },
    { _time: 1773500967, vpc_id: 'vpc-1' },
  ])
})

test('azure_flowlog gives an event for each flow tuple', () => {
  const flowTuples = ['1773500966250,10.0.1.5,192.0.2.1,1,443,6,O,B,NX,0,0,0,0', '1773500967000']
  const flows = [{ aclID: 'acl', flowGroups: [{ rule: 'out', flowTuples }] }]
  const time = '2026-03-14T15:10:00Z'
  const body = JSON.stringify({ records: [{ time, flowRecords: { flows } }, { time }] })
  expect(run({ type: 'azure_flowlog' }, body).events).toMatchObject([
    { _time: 1773500966.25, time, aclID: 'acl', rule: 'out', dstPort: '443', encryption: 'NX' },
    { _time: 1773500967, rule: 'out' },
    { _time: 1773501000 },
  ])
})

test('a banner joins the first event, and only a banner does', () => {
  const rule = { eventBreakerRegex: '/\\n(?=\\d)/', bannerRegex: '/^\\s*Started/' }
  expect(run(rule, '\nStarted\nv1\n1 a\n2 b').raws).toEqual(['Started\nv1\n1 a', '2 b'])
  expect(run(rule, '1 a\nStarted\n2 b').raws).toEqual(['1 a\nStarted', '2 b'])
})

test('a W3C log without a date column takes the day of its #Date line', () => {
  const body = '#Date: 2020-05-25 00:00:00\n#Fields: time c-ip\n18:00:54 ::1'
  expect(run({ type: 'header' }, body).times).toEqual([1590429654])
})

test('the mysql ruleset makes no event of the server’s banner', () => {
  const banner = 'mysqld, Version: 8.0.1 (GPL). started with:\nTime  Id Command  Argument\n'
  const slow = '# Time: 2020-05-25T18:00:54Z\n# User@Host: a\nSELECT 1;'
  const general = '2020-05-25T18:00:54Z\t    8 Query\tSELECT 1'
  for (const entry of [slow, general])
    expect(run(['mysql'], banner + entry).times).toEqual([1590429654])
})

test.each([
  ['nginx', '2020/05/25 18:00:54 [error] 7#7: failed'],
  ['apache', '[Mon May 25 18:00:54 2020] [error] failed'],
])('the %s ruleset breaks error and access lines that share a stream', (id, error) => {
  const access = '::1 - - [25/May/2020:18:00:54 +0000] "GET /" 200'
  expect(run([id], [error, access, access].join('\n')).raws).toEqual([error, access, access])
})
