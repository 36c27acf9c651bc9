import { describe, expect, test } from 'bun:test'
import { encodeText } from '../../src/core/bytes.ts'
import { Arrival } from '../../src/event/metadata.ts'
import { billedBytes } from '../../src/event/size.ts'
import { EnvelopeReader } from '../../src/sources/hec/envelope-reader.ts'
import { capturedEvent } from '../../src/tools/samples/captured.ts'
import { eventsOf } from '../../src/tools/samples/feed.ts'
import { through } from '../functions/support.ts'

function received(envelope) {
  const reader = new EnvelopeReader({ arrival: new Arrival(), maxBytes: 1000 })
  return reader.push(encodeText(JSON.stringify({ time: 1, host: 'h', ...envelope })))[0]
}

function recaptured(event, at) {
  const [[copy]] = eventsOf([capturedEvent(event, { at })], { config: { sources: [] } })
  return copy
}

const SERDE = ['serde', { type: 'json' }]
const ADD = ['eval', { add: [{ name: 'b', value: '2' }] }]
const studied = (event) => ({ raw: event.raw, fields: event.fields, bytes: billedBytes(event) })

describe.each(['source', 'destination'])('a capture at the %s', (at) => {
  test.each([
    ['only fields', { fields: { a: '', user: 'al' } }, []],
    ['only fields, one named like metadata', { fields: { host: 'h', a: 1 } }, []],
    ['a metric', { fields: { 'metric_name:load': 1 } }, []],
    ['an edited metric', { fields: { 'metric_name:load': 1 } }, [ADD]],
    ['an object with copies of its keys', { event: { a: 1 } }, [SERDE]],
    ['JSON text with copies of its keys', { event: '{"a":1}' }, [SERDE]],
  ])('keeps the text and the fields of %s', (_, envelope, steps) => {
    const [event] = through(received(envelope), ...steps)
    expect(studied(recaptured(event, at))).toEqual(studied(event))
  })
})

test('a capture at the destination has internal flags, but no internal text', () => {
  const event = received({ event: 'a' })
  event.setCopy('__sigma', true)
  event.setCopy('__password', 'hunter2')
  expect(recaptured(event, 'destination').internalNames()).toEqual(['__sigma'])
})
