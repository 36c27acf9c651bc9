import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { Run } from '../../src/console/worker/run.ts'

async function runOn(text, rule = {}, more = {}) {
  const run = new Run({
    document: { rulesets: [{ id: 'app', rules: [rule] }], ...more },
    files: {},
    input: { format: 'raw', content: new Blob([text]) },
    sender: {},
    through: 'breaker',
  })
  await run.start()
  for (;;) {
    const summary = await run.advance()
    if (summary.progress === 1) return { run, summary }
  }
}

const textOf = (spans) => spans.map(({ text }) => text).join('')

const pieces = fc.constantFrom(
  'a',
  'é😀',
  '\n',
  '\n\t',
  '\n\n',
  '2026-03-01T12:00:00Z ',
  'x'.repeat(399),
)
const samples = fc.array(pieces, { minLength: 1, maxLength: 30 }).map((parts) => parts.join(''))

test('the In list spells the sample, and marks the text of each event', async () => {
  const holds = async (sample) => {
    const { run, summary } = await runOn(sample)
    const lines = run.lists.in.lines(0, summary.lines.in)
    const spelled = lines.map(({ number, spans }) => (number > 1 ? '\n' : '') + textOf(spans))
    expect(spelled.join('')).toBe(sample.replace(/\n$/, ''))
    for (let event = 0; event < summary.broken; event++) {
      const marked = lines.flatMap(({ spans }) => spans.filter((span) => span.event === event))
      expect(textOf(marked)).toBe(run.detail('out', event).raw.replaceAll('\n', ''))
    }
  }
  await fc.assert(fc.asyncProperty(samples, holds), { seed: 1, numRuns: 100 })
})

test('any window on the Out list is a slice of the whole', async () => {
  const holds = async (sample, from, count) => {
    const { run, summary } = await runOn(sample)
    const whole = run.lists.out.lines(0, summary.lines.out + 1)
    expect(whole).toHaveLength(summary.lines.out)
    expect(run.lists.out.lines(from, count)).toEqual(whole.slice(from, from + count))
  }
  await fc.assert(fc.asyncProperty(samples, fc.nat(20), fc.nat(9), holds), {
    seed: 1,
    numRuns: 100,
  })
})

test.each([
  [
    '2020-01-01T00:00:00Z at=2026-03-01 12:00:00',
    { timestampAnchorRegex: '/at=/' },
    '2026-03-01 12:00:00',
    'UTC',
  ],
  [
    'x 01.03.26 12h00',
    {
      timestampAnchorRegex: '/x /',
      timestamp: { format: '%d.%m.%y %Hh%M' },
      timestampTimezone: 'Asia/Tokyo',
    },
    '01.03.26 12h00',
    'Asia/Tokyo',
  ],
  [
    '{"seen":"2020-01-01T00:00:00Z","time":1772366400123}',
    { type: 'json' },
    '1772366400123',
    'UTC',
  ],
  ['é😀 [01/Mar/2026:12:00:00 -0500] GET', {}, '01/Mar/2026:12:00:00 -0500', '-05:00'],
])('in %s, the text and zone of the time are found', async (sample, rule, matched, zone) => {
  const { run } = await runOn(sample, rule)
  expect(run.detail('out', 0).time).toMatchObject({ matched, zone, isDefault: false })
})

test.each([
  ['http', 2],
  ['rest', 2],
  ['tcp', 1],
])("the preview breaks an array as the collector's %s source does", async (type, events) => {
  const more = { sources: [{ id: 'in', type }], defaultOutput: 'devnull' }
  const { summary } = await runOn('[{"a":1},{"a":2}]', {}, more)
  expect(summary.broken).toBe(events)
})
