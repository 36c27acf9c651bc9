import { describe, test } from 'bun:test'
import { LIBRDKAFKA } from '../../bench/kafka-cluster.ts'

export function withKafka(name, define) {
  if (LIBRDKAFKA && Bun.which('kcat')) describe.concurrent(name, define)
  else test.skip(`${name} needs kcat and TEST_LIBRDKAFKA, which .ci/servers provides`, () => {})
}

/** What a topic holds now, as kcat reads it. */
export async function messagesIn(kafka, topic) {
  const command = ['kcat', '-C', '-b', kafka.brokers.join(), '-t', topic, '-e', '-q', '-J']
  // It learns of the end from an empty fetch, which by default waits half a second.
  command.push('-X', 'fetch.wait.max.ms=10')
  const text = await Bun.spawn(command, { stderr: 'ignore' }).stdout.text()
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
}

/** The mock makes each rebalance last as long as a session, less a second. */
export const kafkaSource = (kafka, more = {}) => ({
  id: 'k',
  type: 'kafka',
  brokers: kafka.brokers,
  topics: ['logs'],
  sessionTimeout: 4000,
  heartbeatInterval: 200,
  ...more,
})
