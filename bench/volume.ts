import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { Command } from 'commander'
import { loadConfig } from '../src/collector/config/load.ts'
import { Outboxes } from '../src/collector/outboxes.ts'
import { fromBytes } from '../src/core/bytes.ts'
import { createHost } from '../src/core/host.ts'
import { Event } from '../src/event/event.ts'
import { decodeRecords } from '../src/event/records.ts'
import { compileEngine } from '../src/pipeline/engine/engine.ts'
import { sampleArrival } from '../src/pipeline/engine/schema.ts'
import { loadLookups } from '../src/pipeline/lookups/index.ts'
import { machineHost } from '../src/runtimes/machine.ts'
import { trialHost } from '../src/tools/volume/run.ts'
import { configFor, ROOT } from './contenders/breakwater.ts'
import type { Setup } from './contenders/contender.ts'
import { cpuNanoseconds } from './cpu-time.ts'
import { importWith, wired } from './packs/import.ts'
import { jobsOf } from './packs/jobs.ts'
import { trafficOf } from './packs/run.ts'
import { table } from './report.ts'
import { median } from './statistics.ts'
import { type Body, generateTraffic } from './traffic/bodies.ts'
import { WORKLOADS } from './workloads.ts'

/** Of CPU time, for the warm-up of a job and again for its timing. */
const NANOSECONDS = 1.5e9
const ROUND_NANOSECONDS = 3e6
const SLOW_EVENTS_PER_SECOND = 1000

interface Job {
  name: string
  folder: string
  config: object
  path: string
  bodies: Body[]
}

/** Gives a function that times a round. Its clock runs as if the collector were flooded, or slow. */
async function open({ folder, path, bodies, ...job }: Job, mode: 'off' | 'flooded' | 'slow') {
  writeFileSync(join(folder, 'timed.json'), JSON.stringify(job.config))
  const { config } = loadConfig(join(folder, 'timed.json'))
  const host = trialHost(machineHost())
  let now = Date.now()
  const clock = { now: () => now, after: () => () => {} }
  const outboxes = new Outboxes(async () => {}, createHost({ clock }))
  const meter = mode === 'off' ? undefined : outboxes.volume.meter
  const engine = compileEngine(config, {
    host,
    lookups: await loadLookups(config.lookups, host),
    meter,
    deliverTo: ({ id }) => (meter ? outboxes.meteredSinkFor(id) : outboxes.sinkFor(id)),
    deadLetter() {},
  })
  const arrival = sampleArrival(config, { metadata: { sourcetype: path.split('=')[1] } })
  const [intake] = engine.intakes.values()
  const eventsIn = ({ bytes }: Body) => {
    if (!path.includes('raw')) return decodeRecords(bytes)
    const breaker = intake.breakerFor(arrival)
    return [...breaker.push(fromBytes(bytes)), ...breaker.end()]
  }
  // A flood soon uses up the events that may be measured in a burst.
  const drain = mode === 'flooded' && meter?.({})
  for (let count = 0; drain && count < 1e6; count++) drain(new Event())

  let next = 0
  return async (): Promise<number> => {
    const start = cpuNanoseconds()
    let events = 0
    let spent = 0
    for (; spent < ROUND_NANOSECONDS; spent = cpuNanoseconds() - start) {
      const body = bodies[next++ % bodies.length]
      const outbox = outboxes.open()
      outbox.fill(eventsIn(body), intake.take)
      await outbox.commit()
      events += body.events
    }
    now += mode === 'slow' ? (1000 * events) / SLOW_EVENTS_PER_SECOND : spent / 1e6
    return spent / events
  }
}

async function rowOf(job: Job): Promise<string[]> {
  const modes = ['off', 'flooded', 'slow', 'off'] as const
  const arms = await Promise.all(modes.map((mode) => open(job, mode)))
  const rounds: number[][] = []
  const warm = cpuNanoseconds() + NANOSECONDS
  for (let round = 0; cpuNanoseconds() < warm + NANOSECONDS || rounds.length === 0; round++) {
    const costs: number[] = []
    for (let turn = 0; turn < arms.length; turn++) {
      const arm = (round + turn) % arms.length
      costs[arm] = await arms[arm]()
    }
    if (cpuNanoseconds() > warm) rounds.push(costs)
  }
  const without = median(rounds.map(([off]) => off))
  const added = (arm: number) => {
    const cost = median(rounds.map((costs) => costs[arm] - costs[0]))
    return `${cost.toFixed(0)} (${((100 * cost) / without).toFixed(1)}%)`
  }
  const row = [job.name, without.toFixed(0), added(1), added(2), added(3)]
  console.warn(row.join('  '))
  return row
}

const scratch = mkdtempSync(join(tmpdir(), 'breakwater-bench-'))
process.on('exit', () => rmSync(scratch, { recursive: true }))

function standardJob(name: string): Job {
  const workload = WORKLOADS[name]
  const setup = { workload, port: 1, adminPort: 2, sinkPorts: { general: 3 } } as Setup
  const { bodies } = generateTraffic(workload)
  return { name, folder: scratch, config: configFor(setup), path: workload.endpoint, bodies }
}

async function packJob(pack: string): Promise<Job> {
  const folder = mkdtempSync(join(scratch, 'import-'))
  const config = importWith(ROOT, pack, folder)
  const [job] = await jobsOf(pack, folder)
  return {
    name: `${basename(pack)}/${job.name}`,
    folder,
    config: wired(config, 3, job.pipeline),
    path: job.path,
    bodies: trafficOf(job).bodies,
  }
}

// Sockets, the disk and delivery are left out, so its share of a whole collector's time is smaller.
const { args: packs } = new Command('bun bench/volume.ts')
  .description(
    'Measures CPU time from a body to its queued records, with and without volume accounting.',
  )
  .argument('[packs...]', 'Cribl packs or Splunk add-ons, in place of the standard workloads')
  .parse()
const rows: string[][] = []
for (const pack of packs) rows.push(await rowOf(await packJob(pack)))
for (const name of packs.length > 0 ? [] : ['relay', 'edit', 'firewall', 'login', 'webhook'])
  rows.push(await rowOf(standardJob(name)))
const added = ['Added in a flood', 'Added if all are measured', 'Noise: a second run without']
console.log(table(['Job', 'CPU ns an event', ...added], rows))
