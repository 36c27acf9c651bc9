// Runs what `bundle` wrote on workerd, with local queues, buckets and objects, on loopback:
// `bun scripts/run-worker.ts FOLDER [PORT]`. Secrets come from the environment.
import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import process from 'node:process'
import { convertV4MiniflareOptions, Miniflare } from 'miniflare'
import type { wranglerConfig } from '../src/runtimes/cloudflare/bundle/wrangler.ts'

interface Setting {
  port?: number
  env: Record<string, string | undefined>
  /** Takes each line that the Worker logs or prints. */
  log(line: string): void
}

/** Binds what the folder's `wrangler.jsonc` asks for, and `env` for `C.env`. State lasts in the folder. */
export function runWorker(given: string, { port = 0, env, log }: Setting): Miniflare {
  const folder = resolve(given)
  const wrangler: ReturnType<typeof wranglerConfig> = JSON.parse(
    readFileSync(join(folder, 'wrangler.jsonc'), 'utf8'),
  )
  const table = <Item, Value>(items: Item[] | undefined, entry: (item: Item) => [string, Value]) =>
    Object.fromEntries(items?.map(entry) ?? [])
  const options = convertV4MiniflareOptions({
    name: wrangler.name,
    modulesRoot: folder,
    modules: [{ type: 'ESModule', path: join(folder, wrangler.main) }],
    compatibilityDate: wrangler.compatibility_date,
    compatibilityFlags: wrangler.compatibility_flags,
    bindings: table([...wrangler.secrets.required, ...Object.keys(env)], (name) => [
      name,
      env[name] ?? '',
    ]),
    r2Buckets: table(wrangler.r2_buckets, (bucket) => [bucket.binding, bucket.bucket_name]),
    queueProducers: table(wrangler.queues?.producers, ({ binding, queue }) => [binding, queue]),
    queueConsumers: table(wrangler.queues?.consumers, (consumer) => [
      consumer.queue,
      {
        maxBatchSize: consumer.max_batch_size,
        maxBatchTimeout: consumer.max_batch_timeout,
        maxRetries: consumer.max_retries,
        retryDelay: consumer.retry_delay,
        deadLetterQueue: 'dead_letter_queue' in consumer ? consumer.dead_letter_queue : undefined,
      },
    ]),
    durableObjects: table(wrangler.durable_objects?.bindings, ({ name, class_name }) => [
      name,
      { className: class_name, useSQLite: true },
    ]),
  })
  return new Miniflare({
    ...options,
    host: '127.0.0.1',
    port,
    cf: false,
    logRequests: false,
    // Serves /cdn-cgi/local/scheduled?cron=..., which fires a Cron Trigger.
    unsafeTriggerHandlers: true,
    resourcePersistencePath: join(folder, '.state'),
    handleStructuredLogs: ({ message }) => log(message),
  })
}

if (import.meta.main) {
  const [folder = '.', port = '8088'] = process.argv.slice(2)
  const worker = runWorker(folder, { port: Number(port), env: process.env, log: console.log })
  console.error(`Listening on ${await worker.ready}`)
}
