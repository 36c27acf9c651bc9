import { expect, test } from 'bun:test'
import { createLog } from '../../src/core/log.ts'
import { SimulatedClock } from '../../src/tools/testing/simulated-clock.ts'

function openLog() {
  const [clock, lines] = [new SimulatedClock(0), []]
  return { clock, lines, log: createLog((line) => lines.push(JSON.parse(line)), clock) }
}

test('a repeated error is logged once in 30 seconds, with the number of repeats', () => {
  const { clock, lines, log } = openLog()
  for (const subject of ['a', 'a', 'b', 'a']) log.error('It failed', { subject })
  clock.advanceTo(30_000)
  log.error('It failed', { subject: 'a' })
  expect(lines).toMatchObject([{ subject: 'a' }, { subject: 'b' }, { subject: 'a', repeats: 2 }])
})

test('subjects that never end, as the names of missing objects, are forgotten', () => {
  const { lines, log } = openLog()
  for (let n = 0; n < 20_000; n++) log.error('It failed', { subject: `object ${n}` })
  log.error('It failed', { subject: 'object 0' })
  expect(lines).toHaveLength(20_001)
})
