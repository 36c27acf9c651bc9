import { join, resolve } from 'node:path'
import { Command } from 'commander'
import { openInput } from '../src/cli/input.ts'
import { brokenEvents } from '../src/cli/preview/events.ts'
import { loadConfig } from '../src/collector/config/load.ts'
import type { Event } from '../src/event/event.ts'
import { encodeRecords } from '../src/event/record-writer.ts'
import { decodeRecords } from '../src/event/records.ts'
import { billedBytes } from '../src/event/size.ts'
import { openPreview } from '../src/pipeline/engine/preview.ts'
import type { SigmaConfig } from '../src/pipeline/functions/sigma.ts'
import { loadLookups } from '../src/pipeline/lookups/index.ts'
import { loadRules } from '../src/pipeline/sigma/rule-set.ts'
import { machineHost } from '../src/runtimes/machine.ts'
import { trialHost } from '../src/tools/volume/run.ts'

const [rulesPath, ...files] = new Command('bun bench/savings.ts')
  .description(
    'Checks what the SIEM of examples/smaller-bill would bill and detect. Exits 1 if an alert is lost.',
  )
  .argument('<rules>', 'a folder of Sigma rules')
  .argument('<files...>', 'Windows events as JSON or XML, which may be gzipped')
  .parse().args

const { config } = loadConfig(join(import.meta.dirname, '../examples/smaller-bill/breakwater.json'))
const steps = config.pipelines.flatMap(({ conf }) => conf.functions)
for (const { id, conf } of steps)
  if (id === 'sigma') (conf as SigmaConfig).rules = [resolve(rulesPath)]
const host = trialHost(machineHost())
const lookups = await loadLookups([], host)
const rules = loadRules([resolve(rulesPath)], host)

/** What a SIEM with the same rules raises on the event as it is queued, without the collector's mark. */
function alertsOf(event: Event): string[] {
  const [received] = decodeRecords(encodeRecords([event]).bytes)
  received.putData('sigma', undefined)
  return rules.match(received).map(({ rule }) => rule.alert.id)
}

const sums = new Map<string, { events: number; bytes: number }>()
function count(name: string, event: Event): void {
  const { events, bytes } = sums.get(name) ?? { events: 0, bytes: 0 }
  sums.set(name, { events: events + 1, bytes: bytes + billedBytes(event) })
}

const alerts = { raised: 0, lost: 0, gained: 0, rules: new Set<string>() }
for (const file of files) {
  let kept: string[] = []
  // Each file is a recording of its own, so none suppresses the events of another.
  const run = openPreview(
    config,
    {},
    {
      host,
      lookups,
      show(event, output = '') {
        count(output, event)
        if (output === 'siem') kept = alertsOf(event)
      },
      onFailure(place, error) {
        throw new Error(`${file}: ${place} threw`, { cause: error })
      },
    },
  )
  for await (const { events } of brokenEvents(await openInput(file), run.breaker)) {
    for (const event of events) {
      count('in', event)
      const raised = alertsOf(event)
      kept = []
      run.take(event)
      alerts.raised += raised.length
      alerts.lost += raised.filter((id) => !kept.includes(id)).length
      alerts.gained += kept.filter((id) => !raised.includes(id)).length
      for (const id of raised) alerts.rules.add(id)
    }
  }
  run.close()
}

const whole = sums.get('in')?.bytes ?? 0
console.table(
  Array.from(sums, ([name, sum]) => ({
    name,
    ...sum,
    share: `${((100 * sum.bytes) / whole).toFixed(1)}%`,
  })),
)
const saved = 100 - (100 * (sums.get('siem')?.bytes ?? 0)) / whole
console.log(
  `The SIEM gets ${saved.toFixed(1)}% fewer bytes. ${alerts.rules.size} of ${rules.rules.length} rules ` +
    `raised ${alerts.raised} alerts: ${alerts.lost} are lost, and ${alerts.gained} are new.`,
)
if (alerts.lost > 0) process.exitCode = 1
