import { rerunFor } from '../../collector/replaying.ts'
import { throwAt } from '../../core/schema/config-error.ts'
import { findById } from '../../core/schema/nearest.ts'
import type { TargetConfig } from '../../delivery/delivery.ts'
import { laneName } from '../../delivery/queue/lane-names.ts'
import type { Transform } from '../../delivery/queue/move.ts'
import { loadLookups } from '../../pipeline/lookups/index.ts'
import { machineHost } from '../../runtimes/machine.ts'
import { counted } from '../../tools/trace/findings.ts'
import { followProgress } from '../progress.ts'
import { type FoundLane, type Location, type Survey, survey } from './survey.ts'

interface ReplayOptions extends Location {
  to?: string
  pipeline?: string
  skipPipeline?: boolean
}

function move({ store, name, bytes }: FoundLane, to?: string, transform?: Transform) {
  // A running collector does the moving itself, so progress is read from the lane's files.
  const moved = () => Math.max(0, bytes - store.bytesIn(name))
  const stop = followProgress(name, bytes, moved)
  return store.move({ from: name, to }, transform).finally(stop)
}

export const replay = (id: string | undefined, options: ReplayOptions): Promise<void> =>
  survey(options, id, (found) => replayLanes(found, id, options))

export const discard = (name: string, options: Location): Promise<void> =>
  survey(options, name, ({ lanes }) => discardLanes(lanes, name))

async function replayLanes(
  { lanes, config }: Survey,
  id: string | undefined,
  options: ReplayOptions,
): Promise<void> {
  if (!config) throw new Error('Replaying needs --config, which names the destinations')
  const real = config.destinations.filter(({ type }) => type !== 'router' && type !== 'default')
  const byId = new Map(real.map((destination) => [destination.id, destination]))
  if (options.to !== undefined && id === undefined) throw new Error('Name the lane to send --to')
  const chosen = options.to === undefined ? undefined : findById(byId, options.to, 'destination')

  const { pipeline, skipPipeline } = options
  if (pipeline !== undefined && id === undefined) throw new Error('Name the lane for --pipeline')

  /** Where a lane goes, or why it stays. */
  const targetOf = (lane: FoundLane): (TargetConfig & { pipeline?: string }) | string => {
    if (lane.role === 'failed' && (lane.name !== id || !chosen || pipeline === undefined)) {
      return 'they may be unmasked. Name this lane in full, with --to and the --pipeline that masks them'
    }
    const target = chosen ?? (lane.role === 'refused' ? byId.get(lane.id) : undefined)
    return target ?? 'their destination was removed or retyped. Name another with --to'
  }

  const replayLane = async (lane: FoundLane, target: TargetConfig & { pipeline?: string }) => {
    if ((pipeline ?? (skipPipeline ? undefined : target.pipeline)) === undefined) {
      return { events: await move(lane, laneName(target.type, target.id)), notes: [] }
    }
    const host = machineHost()
    const lookups = await loadLookups(config.lookups, host).catch(throwAt(['lookups']))
    const { transform, notes } = rerunFor(config, target, { host, lookups }, pipeline)
    return { events: await move(lane, undefined, transform), notes }
  }

  const idle = lanes.filter(
    ({ role, events }) => events > 0 && !['destination', 'stream'].includes(role),
  )
  if (idle.length === 0) console.log('There is nothing to replay')
  for (const lane of idle) {
    const target = targetOf(lane)
    if (typeof target === 'string') {
      console.error(`${lane.events} events stay in ${lane.name}: ${target}`)
      process.exitCode = 1
    } else {
      const { events, notes } = await replayLane(lane, target)
      console.log(`Replayed ${counted(events, 'event')} from ${lane.name} to ${target.id}`)
      for (const note of notes) console.log(`  ${note}`)
    }
  }
}

async function discardLanes(lanes: FoundLane[], name: string): Promise<void> {
  const chosen = lanes.filter((lane) => lane.name === name)
  if (chosen.length === 0 && lanes.length > 0) {
    throw new Error(`Name a lane in full: ${lanes.map((lane) => lane.name).join(' or ')}`)
  }
  let events = 0
  for (const lane of chosen) events += await move(lane)
  console.log(`Discarded ${counted(events, 'event')} from ${name}`)
}
