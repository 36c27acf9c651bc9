import { resolve } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { withConfig } from '../collector/config/load.ts'
import { type Config, configSchema } from '../collector/config/schema.ts'
import { throwAt } from '../core/schema/config-error.ts'
import { parseConfig } from '../core/schema/section.ts'
import { loadLookups } from '../pipeline/lookups/index.ts'
import { machineHost } from '../runtimes/machine.ts'
import { analyse } from '../tools/volume/index.ts'
import { printable } from './preview/terminal.ts'
import { type FileOptions, fileSample } from './volume/file.ts'
import { type LiveOptions, liveSample } from './volume/live.ts'
import { analysisLines, reportLines } from './volume/table.ts'

interface Options extends FileOptions, LiveOptions {
  config?: string
  rules?: string[]
  json?: boolean
  steps?: boolean
}

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number above zero.')
}

const printJson = (value: unknown) =>
  console.log(JSON.stringify(value, null, 2).split('\n').map(printable).join('\n'))

async function volume(file: string | undefined, config: Config, options: Options): Promise<void> {
  const host = machineHost()
  const around = {
    host,
    lookups: await loadLookups(config.lookups, host).catch(throwAt(['lookups'])),
  }
  const { events, live, ...taken } =
    file === undefined
      ? await liveSample(config, options, around)
      : { ...(await fileSample(file, config, options, around)), live: undefined }
  const rules = options.rules?.map((path) => resolve(path))
  const { destination } = options
  const analysis =
    live && events.length === 0
      ? undefined
      : analyse(events, { ...around, config, rules, destination, ...taken })
  if (!analysis) console.error('No event came, so there is no sample to study.')
  if (options.steps) printJson(analysis?.combined.steps ?? [])
  else if (options.json) printJson({ ...analysis, live })
  else {
    const parts = [live && reportLines(live), analysis && analysisLines(analysis)]
    console.log(parts.flatMap((lines) => lines?.join('\n') ?? []).join('\n\n'))
  }
}

export const command = new Command('volume')
  .description('Show where the bytes are, and propose cuts that lose no alert. Changes nothing.')
  .argument(
    '[file]',
    'a sample, which may be a .gz; - is standard input. Without it, the running collector',
  )
  .option('-c, --config <file>', 'the config')
  .option(
    '--rules <path>',
    "a folder or file of Sigma rules; repeatable. By default, the config's",
    (path, paths: string[] = []) => [...paths, path],
  )
  .option('--destination <id>', 'whose events to study; by default the largest, archives aside')
  .option('--limit <events>', 'the most events to study', count)
  .option('--seconds <seconds>', 'how long to sample the running collector', count, 10)
  .option('--url <url>', "the running collector's admin port, if not the config's")
  .option('--ruleset <id>', 'break the file with this ruleset')
  .option(
    '--source-id <id>',
    'the source that the file comes by; by default, the first that recognises it',
  )
  .option('--sourcetype <name>', "the file's sourcetype")
  .option('--events', 'the file is a JSON array of events, as a Cribl sample is')
  .option('--steps', 'print only the proposed steps, as the functions of a pipeline')
  .option('--json', 'print all as JSON')
  .addHelpText(
    'after',
    `
Examples:
  breakwater volume app.log
  breakwater volume sysmon.json.gz --rules sigma/rules --steps > cuts.json
  breakwater volume --config breakwater.json --seconds 60`,
  )
  .action((file: string | undefined, options: Options) => {
    if (options.config) return withConfig(options.config, (config) => volume(file, config, options))
    if (file === undefined)
      throw new Error('Name a sample file, or the running collector with --config')
    return volume(file, parseConfig(configSchema, {}), options)
  })
