import { globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Command } from 'commander'
import { encodeText } from '../src/core/bytes.ts'
import { Event } from '../src/event/event.ts'
import { DIALECTS, RowReader } from '../src/formats/csv/index.ts'
import { compileFunction } from './one-function.ts'

function labelledLines(path: string): { line: string; label: string }[] {
  const text = readFileSync(path, 'utf8').trimEnd()
  const reader = new RowReader({ ...DIALECTS.csv, hasRows: true })
  const rows: string[][] = []
  for (let at = 0; at >= 0; at = text.indexOf('\n', reader.end) + 1 || -1) {
    rows.push(reader.read(text, at).values())
  }
  const [content, label] = ['Content', 'EventId'].map((name) => rows[0].indexOf(name))
  return rows.slice(1).map((row) => ({ line: row[content], label: row[label] }))
}

/** The share of lines whose group, by the id that each got as it passed, is exactly the labelled one. */
function accuracyOn(path: string): number {
  const lines = labelledLines(path)
  const ids: unknown[] = []
  const take = compileFunction('pattern', {}, (event) => ids.push(event.get('pattern_id')))
  for (const { line } of lines) take(Event.fromText(encodeText(line)))
  const labelled = Map.groupBy(lines, ({ label }) => label)
  let right = 0
  for (const group of Map.groupBy(lines, (_, at) => ids[at]).values()) {
    const { label } = group[0]
    const isWhole = labelled.get(label)?.length === group.length
    if (isWhole && group.every((each) => each.label === label)) right += group.length
  }
  return right / lines.length
}

const command = new Command('bun bench/patterns.ts')
  .description('Measures the grouping accuracy of `pattern` on Loghub (Zhu et al., 2023).')
  .argument('<folder>', 'a checkout of github.com/logpai/loghub')
  .option('--sets', 'shows the accuracy on each set too')
  .parse()
const [folder] = command.args
const sets = globSync('*/*_2k.log_structured.csv', { cwd: folder }).sort()
if (sets.length === 0) command.error(`${folder} has no labelled sets: give a checkout of Loghub`)
const scores = sets.map((set) => accuracyOn(join(folder, set)))
// Only the mean by default, so that the sets stay a fair test of changes.
if (command.opts().sets) {
  for (const [at, set] of sets.entries())
    console.log(dirname(set).padEnd(14), scores[at].toFixed(3))
}
const mean = scores.reduce((sum, score) => sum + score) / scores.length
console.log(`Mean grouping accuracy over ${sets.length} sets: ${mean.toFixed(3)}`)
