import { existsSync } from 'node:fs'
import process from 'node:process'
import { Command } from 'commander'
import { configSchema } from '../collector/config/schema.ts'
import { parseConfig } from '../core/schema/section.ts'
import { limitGarbage } from '../runtimes/garbage.ts'
import { runService } from '../runtimes/service.ts'

/** Prints events and stores nothing, so it needs no folder. */
async function serveTrial(): Promise<void> {
  const token = crypto.randomUUID()
  const config = parseConfig(configSchema, {
    queue: { type: 'direct' },
    sources: [{ id: 'hec', type: 'splunk_hec', authTokens: [{ token }] }],
    destinations: [{ id: 'print', type: 'stdout' }],
    defaultOutput: 'print',
  })
  const port = await runService(config)
  console.error(`
No config was given, so events are printed here. Send one:

  curl http://127.0.0.1:${port}/services/collector/event -H 'Authorization: Splunk ${token}' -d '{"event":"hello"}'
`)
  if (existsSync('breakwater.json'))
    console.error('To run the config in this folder instead, add: --config breakwater.json\n')
}

export const command = new Command('serve')
  .description('Run the collector. SIGHUP reloads its config, and SIGTERM drains it.')
  .option(
    '-c, --config <file>',
    'the config; without one, events sent to 127.0.0.1:8088 are printed',
  )
  .addHelpText('after', '\nExample:\n  breakwater serve --config breakwater.json')
  .action(async ({ config }: { config?: string }) => {
    limitGarbage()
    const worker = process.send && Number(process.env.BREAKWATER_WORKER)
    if (worker) return (await import('../runtimes/workers/worker.ts')).runWorker(worker)
    await (config ? runService(config) : serveTrial())
  })
