import { expect, test } from 'bun:test'
import { numbersTo } from '../support/builders.ts'
import { hecSource, startCollector } from '../support/collector.ts'
import { eventually, startHecSink, textsOf, waitFor } from '../support/sink.ts'
import { lacksNats, startNats } from './nats-servers.ts'
import { send } from './support.ts'

test.skipIf(lacksNats)(
  "loses nothing when a collector and the stream's leader are killed under load",
  async () => {
    await using nats = await startNats({ count: 3 })
    using routed = startHecSink()
    using streamed = startHecSink()
    const config = {
      queue: nats.queue({ failoverSec: 2 }),
      sources: [hecSource()],
      destinations: [routed.destination(), streamed.destination('streamed')].map((destination) => ({
        ...destination,
        concurrency: 8,
      })),
      defaultOutput: 'out',
      streams: [{ stream: 'output', output: 'streamed' }],
    }
    await using doomed = await startCollector(config)
    await doomed.logged('The streams run here')
    await using survivor = await startCollector(config)

    const accepted = []
    let isSending = true
    const senders = numbersTo(4).map(async (sender) => {
      for (let request = 0; isSending; request++) {
        const events = numbersTo(20).map((index) => `${sender} ${request} ${index}`)
        const reply = await send(sender % 2 ? doomed : survivor, ...events).catch(() => {})
        if (reply?.status === 200) accepted.push(...events)
        await Bun.sleep(10)
      }
    })
    const moreAccepted = () => {
      const goal = accepted.length + 4000
      return waitFor(() => accepted.length >= goal, 'more events to be accepted')
    }
    try {
      await moreAccepted()
      const { cluster } = await nats.manage('splunk_hec.out', ({ streams }, name) =>
        streams.info(name),
      )
      expect(cluster.replicas).toHaveLength(2)
      const leader = nats.servers.find(({ name }) => name === cluster.leader)
      await Promise.all([doomed.stop('SIGKILL'), leader.kill()])
      await moreAccepted()
    } finally {
      isSending = false
      await Promise.all(senders)
    }

    const missingAt = (sink) => new Set(accepted).difference(new Set(textsOf(sink.events))).size
    await eventually(() => [missingAt(routed), missingAt(streamed)], [0, 0])
  },
)
