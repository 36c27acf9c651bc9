import { expect, test } from 'bun:test'
import { hecSource, RAW, startRelay } from '../support/collector.ts'

test.each([60_000, 200_000])('a request gives all %d events the key after them', async (count) => {
  const rule = { type: 'json_array', jsonArrayField: 'items', parentFieldsToCopy: ['acct'] }
  await using collector = await startRelay({
    sources: [hecSource({ breakerRulesets: ['r'] })],
    rulesets: [{ id: 'r', rules: [rule] }],
  })
  const items = Array(count).fill({ n: 1 })
  expect((await collector.post(RAW, JSON.stringify({ items, acct: 'x' }))).status).toBe(200)
  await collector.sink.received(count)
  expect(collector.sink.events.filter(({ fields }) => fields.acct === 'x')).toHaveLength(count)
})
