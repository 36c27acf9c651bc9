import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { Arrival } from '../../../src/event/metadata.ts'
import { S2sRecord } from '../../../src/formats/s2s/record.ts'
import { Channel } from '../../../src/sources/splunk/channel.ts'
import { compile } from '../../breakers/support.ts'

const DATE = '2026-12-01T10:00:00Z'
const lines = (write) => (marks) => marks.map(([one, two]) => `${write(one, two)}\n`).join('')
const documents = lines((a, b) => `{"all":[{"a":"${a}"},{"a":"${b}"}],"parent":1}`)

test.each([
  [{}, lines((a, b) => `04/03/2026 10:00:00 ${a}\n  ${b}`)],
  [{ type: 'timestamp' }, lines((a, b) => `${DATE} ${a}\n${b}`)],
  [{ type: 'lines', merge: {} }, lines((a, b) => `${DATE} ${a}\r\n\r\n${b}\r\nmore`)],
  [{ type: 'cri' }, lines((a, b) => `${DATE} stdout P ${a}\n${DATE} stdout F ${b}`)],
  [{ type: 'csv' }, (marks) => `a,b\n${lines((a, b) => `${a},"\n${b}"`)(marks)}`],
  [{ type: 'json' }, lines((a, b) => `{"a":"${a}",\n"b":"${b}"}`)],
  [{ type: 'json_array', jsonArrayField: 'all' }, documents],
  [{ type: 'json_array', jsonArrayField: 'all', parentFieldsToCopy: ['parent'] }, documents],
])('a record is settled only when its text is in events, and in time: %j', (rule, write) => {
  const { rulesets } = compile([{ id: 'set', rules: [rule] }])
  const sender = { intake: { breakerFor: rulesets.select(['set']) }, invalidBodies: { value: 0 } }
  const text = write(Array.from({ length: 60 }, (_, at) => [`<a${at}>`, `<b${at}>`]))
  const marks = [...text.matchAll(/<\w+>/g)]
  const steps = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 })
  const property = fc.property(steps, (sizes) => {
    const channel = new Channel(sender, {}, new Arrival(), undefined)
    const ends = []
    let given = ''
    for (let at = 0, step = 0; at < text.length; step++) {
      const piece = text.slice(at, at + sizes[step % sizes.length])
      for (const { raw } of channel.push(new S2sRecord(), piece, 0)) given += raw
      at += piece.length
      channel.expect(at)
      channel.settle(ends)
      const last = marks.findLast(({ index }) => index < ends.at(-1))
      if (last) expect(given).toContain(last[0])
    }
    expect(ends.at(-1)).toBeGreaterThan(text.length - 600)
    channel.flush()
    channel.settle(ends)
    expect(ends.at(-1)).toBe(text.length)
  })
  fc.assert(property, { seed: 1, numRuns: 25 })
})
