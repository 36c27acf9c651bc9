import { once } from 'node:events'
import process from 'node:process'
import { Command } from 'commander'
import { isJsonFile, loadFile, withConfig } from '../collector/config/load.ts'
import { type Config, configSchema } from '../collector/config/schema.ts'
import { ConfigError, errorAt, throwAt } from '../core/schema/config-error.ts'
import { parseConfig } from '../core/schema/section.ts'
import { stringifyJson } from '../core/values.ts'
import type { Event } from '../event/event.ts'
import type { MetadataValues } from '../event/metadata.ts'
import { shownFields } from '../event/shown.ts'
import { rulesetSchema } from '../pipeline/breakers/index.ts'
import { openPreview, type PreviewOptions } from '../pipeline/engine/preview.ts'
import { loadLookups } from '../pipeline/lookups/index.ts'
import { loadStreamModules } from '../pipeline/streams/modules.ts'
import { machineHost } from '../runtimes/machine.ts'
import { counted, Findings } from '../tools/trace/findings.ts'
import { Tracer } from '../tools/trace/tracer.ts'
import { openInput } from './input.ts'
import { brokenEvents, capturedEvents, listedEvents, withSample } from './preview/events.ts'
import { polledEvents, polledId } from './preview/polled.ts'
import { eventRows, TABLE_HEADING, traceRows } from './preview/table.ts'
import { printable } from './preview/terminal.ts'
import { startProgress } from './progress.ts'

interface Options extends PreviewOptions, MetadataValues {
  config?: string
  events?: boolean
  json?: boolean
  trace?: boolean
}

const jsonLine = (value: unknown) => printable(stringifyJson(value))

function summaryOf({ events, rules }: Findings, shown: number): string {
  const broken = [...rules].map(([rule]) => `, broken by ${rule}`).join('')
  return `${counted(events, 'event')} in${broken}; ${shown.toLocaleString('en')} out`
}

async function preview(file: string | undefined, config: Config, given: Options): Promise<void> {
  const options =
    file === undefined ? { ...given, sourceId: polledId(config, given.sourceId) } : given
  let lines: string[] = []
  const host = machineHost({ print: (line) => lines.push(printable(line)) })
  const lookups = await loadLookups(config.lookups, host).catch(throwAt(['lookups']))
  const { sourcetype, source, host: hostName, index, json } = options
  const metadata = { sourcetype, source, host: hostName, index }
  const findings = new Findings()
  const tracer = options.trace ? new Tracer() : undefined
  let shown = 0

  const show = (event: Event, output?: string) => {
    shown++
    if (tracer) return tracer.hooks.show(event, output)
    if (shown === 1 && !json) lines.push(TABLE_HEADING)
    lines.push(json ? jsonLine(shownFields(event)) : eventRows(event, output))
  }
  const onFailure = (place: string, error: unknown) => {
    findings.onFailure(place, error)
    tracer?.hooks.onFailure(place, error)
  }
  const deadLetter = (event: Event, place: string, reason: string) => {
    findings.deadLetter(event, place, reason)
    tracer?.hooks.deadLetter(event, place, reason)
  }
  const modules = await loadStreamModules(config.streams, host)
  const setting = { ...tracer?.hooks, host, lookups, modules, show, onFailure, deadLetter }
  const { input, sample } = file === undefined ? {} : await withSample(await openInput(file))
  // What was captured before a pipeline has been through all that leads there.
  const isBefore = sample?.point.at === 'before' && options.config && !options.ruleset
  const own = isBefore && 'pipeline' in sample.point ? sample.point.pipeline : undefined
  const run = openPreview(config, { pipeline: own, ...options, metadata }, setting)

  const print = async () => {
    for (const trace of tracer?.collect() ?? [])
      lines.push(json ? jsonLine(trace) : traceRows(trace))
    const text = lines.map((line) => `${line}\n`).join('')
    lines = []
    if (text && !process.stdout.write(text)) await once(process.stdout, 'drain')
  }
  const { breakerFor } = run
  const batches = !input
    ? polledEvents(config, run, { host, lookups })
    : sample
      ? capturedEvents(sample, { config, breakerFor, sender: { ...options, metadata } })
      : options.events
        ? listedEvents(input, run.origin, metadata)
        : brokenEvents(input, run.breaker)
  // Where events scroll by, they show the progress themselves.
  const progress = process.stdout.isTTY ? undefined : startProgress('Previewing')
  for await (const { events, done, total } of batches) {
    for (const event of events) {
      findings.count(event)
      if (tracer) tracer.follow(event, run.take)
      else run.take(event)
    }
    await print()
    progress?.update(done, total)
  }
  run.close()
  await print()
  progress?.stop()

  const summary = [summaryOf(findings, shown), ...findings.warnings(host.metrics)]
  if (sample && !['raw', 'source', 'before'].includes(sample.point.at) && !options.pipeline) {
    summary.push('These events were captured on their way out, and went the whole way again')
  }
  console.error(summary.map(printable).join('\n'))
  if (findings.failures.size > 0) process.exitCode = 1
}

/** `--ruleset` may name a file, as `suggest` writes it. It replaces any ruleset with its id. */
async function previewWith(
  file: string | undefined,
  config: Config,
  options: Options,
): Promise<void> {
  const { ruleset: name } = options
  if (!name || !isJsonFile(name)) return preview(file, config, options)
  const { config: ruleset, locate } = loadFile(name, rulesetSchema)
  const known = config.rulesets.findIndex(({ id }) => id === ruleset.id)
  const position = known < 0 ? config.rulesets.length : known
  const rulesets = config.rulesets.toSpliced(position, 1, ruleset)
  try {
    await preview(file, { ...config, rulesets }, { ...options, ruleset: ruleset.id })
  } catch (error) {
    const [problem] = error instanceof ConfigError ? error.problems : []
    const [list, index, ...path] = problem?.path ?? []
    if (list !== 'rulesets' || index !== position) throw error
    throw locate(errorAt(path, problem.cause))
  }
}

export const command = new Command('preview')
  .description(
    'Show the events of a file as they would leave. Sends nothing; exits 1 if a function threw.',
  )
  .argument(
    '[file]',
    'a log or a kept capture, which may be a .gz; - is standard input. With none, a source that polls makes one run',
  )
  .option('-c, --config <file>', 'the config')
  .option('--ruleset <id>', 'break with this ruleset or .json file, and stop before the routes')
  .option('--pipeline <id>', 'run this pipeline alone')
  .option('--source-id <id>', "the source that the sample comes by; by default, the config's first")
  .option('--sourcetype <name>', "the sample's sourcetype")
  .option('--source <name>', "the sample's source")
  .option('--host <name>', "the sample's host")
  .option('--index <name>', "the sample's index")
  .option('--events', 'the file is a JSON array of events, as a Cribl sample is')
  .option('--trace', "show each event's way: what each step changes, and where each copy ends")
  .option('--json', 'print one event a line, as {_raw, _time, ...fields}; or one trace a line')
  .addHelpText(
    'after',
    `
Examples:
  breakwater preview --ruleset java app.log
  breakwater suggest app.log > app.json && breakwater preview --ruleset app.json app.log
  breakwater preview --config breakwater.json --sourcetype app --json app.log
  breakwater preview --config breakwater.json --source-id okta
  head -1 app.log | breakwater preview --config breakwater.json --trace -`,
  )
  .action((file: string | undefined, options: Options) => {
    return options.config
      ? withConfig(options.config, (config) => previewWith(file, config, options))
      : previewWith(file, parseConfig(configSchema, {}), options)
  })
