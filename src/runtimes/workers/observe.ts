import { sumVolumes } from '../../collector/volume/report.ts'
import type { Observed } from '../../console/admin/observed.ts'
import { type Report, sumReports } from '../../console/admin/report.ts'
import type { WatchBatch, WatchRequest } from '../../console/admin/watch.ts'
import { waitAtMost } from '../../core/clock.ts'
import type { Host } from '../../core/host.ts'
import type { Series } from '../../core/metrics.ts'
import { QUEUE_AGE, QUEUE_BYTES, QUEUE_EVENTS } from '../../delivery/metrics.ts'
import type { Child } from './child.ts'
import type { Supervisor } from './supervisor.ts'

/** A worker that is silent for longer is counted by its last report. */
const REPORT_MILLISECONDS = 3000

const DEPTH_METRICS = [QUEUE_AGE, QUEUE_BYTES, QUEUE_EVENTS].map(({ name }) => name)

const reportOf = (series: Series[]): Report => ({ series, destinations: [], lanes: [] })

const withoutDepths = ({ series, destinations }: Report): Report => ({
  series: series.filter(({ metric }) => !DEPTH_METRICS.includes(metric.name)),
  destinations: destinations.map((destination) => ({ ...destination, events: 0, bytes: 0 })),
  lanes: [],
})

/** All workers, as one collector. */
export function observeWorkers(supervisor: Supervisor, host: Host): Observed {
  const { serving } = supervisor
  const isQueueShared = supervisor.config.queue.type === 'nats'
  const ask = async <Item>(children: Iterable<Child>, call: (child: Child) => Promise<Item>) =>
    Promise.all([...children].map(call))
  const queueHolders = () => [...serving].slice(0, isQueueShared ? 1 : undefined)

  /** Of the workers that answer in time. */
  async function answersOf<Answer>(call: (child: Child) => Promise<Answer>) {
    const answers = new Map<Child, Answer>()
    const calls = [...serving].map(async (child) => answers.set(child, await call(child)))
    await waitAtMost(host.clock, REPORT_MILLISECONDS, Promise.allSettled(calls))
    return answers
  }

  /** A dead worker's last counts stay in the sum, since a fall would read as a restart of all. */
  function gatherer<Answer>(
    call: (child: Child) => Promise<Answer>,
    sumOfDead: (answers: Answer[]) => Answer,
  ): () => Promise<{ living: Answer[]; dead: Answer[]; silent: number }> {
    const last = new Map<Child, Answer>()
    let dead: Answer[] = []
    const gone = new WeakSet<Child>()
    return async () => {
      const answers = await answersOf(call)
      for (const [child, answer] of answers) if (!gone.has(child)) last.set(child, answer)
      for (const [child, answer] of last) {
        if (serving.has(child)) continue
        dead = [sumOfDead([...dead, answer])]
        last.delete(child)
        gone.add(child)
      }
      return { living: [...last.values()], dead, silent: supervisor.config.workers - answers.size }
    }
  }

  const volumes = gatherer(({ channel }) => channel.call('volume'), sumVolumes)
  const reports = gatherer(
    ({ channel }) => channel.call('report'),
    (all) => reportOf(sumReports(all).series.filter(({ type }) => type === 'counter')),
  )
  async function report(): Promise<Report> {
    const { living, dead, silent } = await reports()
    const own = living.map((each, index) =>
      isQueueShared && index > 0 ? withoutDepths(each) : each,
    )
    const sum = sumReports([...own, ...dead, reportOf(host.metrics.snapshot())])
    return { ...sum, silentWorkers: silent }
  }

  const watches = new Map<number, { request: WatchRequest; send(batch: WatchBatch): void }>()
  let lastWatch = 0
  supervisor.onWatched = (id, batch) => watches.get(id)?.send(batch)
  supervisor.onServing = ({ channel }) => {
    for (const [id, { request }] of watches) channel.tell('startWatch', id, request)
  }

  return {
    config: () => supervisor.config,
    report,
    async volume() {
      const { living, dead } = await volumes()
      return sumVolumes([...living, ...dead])
    },
    async deadLetters(limit) {
      const lists = await ask(queueHolders(), ({ channel }) => channel.call('deadLetters', limit))
      const letters = lists.flat().sort((first, second) => first.queuedAt - second.queuedAt)
      const byLane = Map.groupBy(letters, ({ place, replayable }) => `${replayable} ${place}`)
      return [...byLane.values()].flatMap((ofLane) => ofLane.slice(0, limit))
    },
    async replay(id) {
      const counts = await ask(queueHolders(), ({ channel }) => channel.call('replay', id))
      return counts.reduce((sum, events) => sum + events, 0)
    },
    index: async (query, limit) =>
      (await ask(serving, ({ channel }) => channel.call('index', query, limit))).flat(),
    watch(request, send) {
      const id = ++lastWatch
      watches.set(id, { request, send })
      void answersOf(({ channel }) => channel.call('startWatch', id, request)).then(() =>
        watches.get(id)?.send({ items: [], skipped: 0 }),
      )
      return () => {
        watches.delete(id)
        for (const { channel } of serving) channel.tell('stopWatch', id)
      }
    },
  }
}
