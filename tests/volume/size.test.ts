import { expect, test } from 'bun:test'
import { seededRandom } from '../../bench/traffic/random.ts'
import { Event } from '../../src/event/event.ts'
import { encodeRecords } from '../../src/event/record-writer.ts'
import { decodeRecords } from '../../src/event/records.ts'
import { billedBytes, fieldBytes, textBytes } from '../../src/event/size.ts'
import { SlotFiller } from '../../src/formats/slots/filler.ts'

const PIECES = ['a', 'plain words ', 'é', '日', '😀', '"', '\\', '\\u0041', '\n', '\x01', '\ud83d']
const bytesOf = (value) =>
  value == null ? 0 : Buffer.byteLength(typeof value === 'string' ? value : JSON.stringify(value))
const sumOf = (fields) =>
  Object.entries(fields).reduce((sum, [name, value]) => sum + bytesOf(name) + bytesOf(value), 0)
const asAscii = (json) =>
  json.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

test('sizes from spans are those of the parsed values, before and after edits', () => {
  const random = seededRandom(1)
  const one = (items) => items[random.between(0, items.length - 1)]
  const text = () => Array.from({ length: random.between(1, 9) }, () => one(PIECES)).join('')
  const value = () => one([text(), text(), '', null, 12.5, true, ['a', 1]])
  const object = () => Object.fromEntries(['a', 'é', 'c'].map((name) => [name, value()]))
  for (let round = 0; round < 2000; round++) {
    const sent = { event: round % 3 ? text() : object(), fields: object() }
    const json = JSON.stringify({ ...sent, fields: { ...sent.fields, cribl_breaker: 'free' } })
    const [event] = decodeRecords(Buffer.from(round % 3 === 1 ? asAscii(json) : json))
    expect([textBytes(event), fieldBytes(event)]).toEqual([bytesOf(sent.event), sumOf(sent.fields)])

    const added = value()
    event.set('a', added)
    event.remove('c')
    const edited = ({ c: _c, ...rest }) => ({ ...rest, a: added })
    expect(textBytes(event)).toBe(bytesOf(round % 3 ? sent.event : edited(sent.event)))
    expect(fieldBytes(event)).toBe(sumOf(edited(sent.fields)))
  }
})

test.each(['one two', 'één 日本😀'])('counts the fields that a parser found in %s', (line) => {
  const filler = new SlotFiller().start(line)
  filler.named('first', 0, 3)
  filler.named('rest', 4, line.length)
  const event = Event.fromObject({ _raw: line, n: 1 })
  event.putAll(filler.finish())
  expect(fieldBytes(event)).toBe(sumOf({ n: 1, first: line.slice(0, 3), rest: line.slice(4) }))
})

test('an event with no text counts as the JSON that is sent, unless it is a metric', () => {
  const total = Event.fromObject({ count: 3, user: 'zoë' })
  const sent = JSON.parse(Buffer.from(encodeRecords([total]).bytes).toString())
  expect([textBytes(total), fieldBytes(total)]).toEqual([bytesOf(sent.event), 0])
  const metric = { 'metric_name:load': 1.5 }
  expect(billedBytes(Event.fromObject(metric))).toBe(sumOf(metric))
})

test('nested fields count under the dotted names that HEC gets', () => {
  const fields = { sigma: [{ id: 'é', tags: ['a', 'b'] }], user: { name: 'al', more: {} }, n: 1 }
  const sent = {
    'sigma.0.id': 'é',
    'sigma.0.tags': ['a', 'b'],
    'user.name': 'al',
    'user.more': '{}',
    n: 1,
  }
  const event = Event.fromObject({ _raw: 'x', cribl_breaker: 'free', ...fields })
  const [queued] = decodeRecords(encodeRecords([event]).bytes)
  expect([event, queued].map(fieldBytes)).toEqual([sumOf(sent), sumOf(sent)])
})
