import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import process from 'node:process'
import { Command, InvalidArgumentError, Option } from 'commander'
import { withConfig } from '../collector/config/load.ts'
import { parseConfig } from '../core/schema/section.ts'
import { queueSchema } from '../delivery/queue/schema.ts'
import { type Contents, gatherContents } from '../runtimes/cloudflare/bundle/contents.ts'
import { workerScript } from '../runtimes/cloudflare/bundle/script.ts'
import { wranglerConfig } from '../runtimes/cloudflare/bundle/wrangler.ts'
import { machineHost } from '../runtimes/machine.ts'
import { fitToServerless } from '../runtimes/serverless.ts'

interface Options {
  config: string
  out: string
  name: string
  queue?: string
  secretsFile?: string
}

const EXAMPLES = `
Examples:
  breakwater bundle --config breakwater.json --out worker
  breakwater bundle --config breakwater.json --out worker --queue cloudflare --name logs`

/** It must also do as a bucket's name, and as a queue's with a suffix. */
function workerName(name: string): string {
  if (/^[a-z\d][a-z\d-]{1,50}[a-z\d]$/.test(name)) return name
  throw new InvalidArgumentError('Use 3 to 52 lower-case letters, digits and inner dashes.')
}

const asJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`

async function bundle(options: Options): Promise<void> {
  const { out, name, queue, secretsFile } = options
  const contents = await withConfig(options.config, (config, document) => {
    if (queue && queue !== config.queue.type)
      config.queue = parseConfig(queueSchema, { type: queue })
    const namesQueue = Boolean(queue ?? document.queue)
    for (const note of fitToServerless(config, namesQueue, 'a Worker')) console.error(note)
    return gatherContents(config, name, machineHost())
  })
  const script = await workerScript(contents)
  mkdirSync(out, { recursive: true })
  writeFileSync(join(out, 'worker.js'), script)
  writeFileSync(join(out, 'wrangler.jsonc'), asJson(wranglerConfig(contents)))
  if (secretsFile) {
    const values = [
      ...contents.secrets.map(({ name, literal }) => [name, literal ?? process.env[name]]),
      ...contents.variables.map((name) => [name, process.env[name]]),
    ]
    // A file that is already there would keep its mode.
    rmSync(secretsFile, { force: true })
    writeFileSync(secretsFile, asJson(Object.fromEntries(values)), { mode: 0o600 })
  }
  console.log(`Wrote worker.js and wrangler.jsonc. To deploy, run in ${out}:\n`)
  for (const step of stepsFor(contents)) console.log(`  ${step}`)
}

function stepsFor(contents: Contents): string[] {
  const { queues, r2_buckets } = wranglerConfig(contents)
  const { name, config } = contents.manifest
  const uploaded = config.lookups.filter(({ file, schedule }) => file && schedule)
  return [
    ...(queues?.consumers ?? []).map(({ queue }) => `npx wrangler queues create ${queue}`),
    ...r2_buckets.map(({ bucket_name }) => `npx wrangler r2 bucket create ${bucket_name}`),
    ...[...Map.groupBy(contents.secrets, (secret) => secret.name)].map(
      ([secret, uses]) =>
        `npx wrangler secret put ${secret}    # ${uses.map(({ place }) => place).join(', ')}`,
    ),
    ...contents.variables.map(
      (variable) =>
        `npx wrangler secret put ${variable}    # an expression reads C.env.${variable}`,
    ),
    'npx wrangler deploy',
    ...uploaded.map(
      ({ id }) =>
        `# to update a table: npx wrangler r2 object put ${name}/lookups/${id} --file FILE --remote`,
    ),
  ]
}

export const command = new Command('bundle')
  .description('Write a Cloudflare Worker that runs a config. Secrets stay out, as bindings.')
  .requiredOption('-c, --config <file>', 'the config')
  .requiredOption('-o, --out <folder>', 'where to write worker.js and wrangler.jsonc')
  .option('--name <name>', 'of the Worker, its queue and its bucket', workerName, 'breakwater')
  .addOption(
    new Option('--queue <type>', "in place of the config's").choices(['direct', 'cloudflare']),
  )
  .option('--secrets-file <file>', 'write the known secrets there, for wrangler --secrets-file')
  .addHelpText('after', EXAMPLES)
  .action(async (options: Options) => {
    if ('Bun' in globalThis) return bundle(options)
    const { runOnBun } = await import('../../bin/run-on-bun.js')
    runOnBun(process.argv.slice(1))
  })
