import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { encodeText } from '../../src/core/bytes.ts'
import { systemClock } from '../../src/core/clock.ts'
import { createHost } from '../../src/core/host.ts'
import { silentLog } from '../../src/core/log.ts'
import { parseConfig, section } from '../../src/core/schema/section.ts'
import { Arrival } from '../../src/event/metadata.ts'
import { breakText } from '../../src/pipeline/breakers/index.ts'
import { compileEngine } from '../../src/pipeline/engine/engine.ts'
import { engineEntries, intakeEntries } from '../../src/pipeline/engine/schema.ts'
import { loadLookups } from '../../src/pipeline/lookups/index.ts'
import { writeImport } from '../../src/tools/importers/output.ts'
import { importSplunk } from '../../src/tools/importers/splunk/index.ts'
import { folderWith } from '../support/collector.ts'

export const NOW = Date.parse('2025-06-15T12:00:00Z')

/** Imports an add-on, and compiles the config as it was written to disk. */
export async function importAndCompile(path) {
  using folder = folderWith()
  const out = folder.path
  writeImport(out, await importSplunk(path))
  const read = (name) => JSON.parse(readFileSync(join(out, name), 'utf8'))
  const { sources, destinations, ...rest } = read('breakwater.json')
  const source = parseConfig(section(intakeEntries, ['type', 'authTokens']), sources[0])
  const config = {
    ...parseConfig(section(engineEntries), rest),
    sources: [{ ...source, authTokens: [] }],
    destinations,
  }
  const clock = { ...systemClock, now: () => NOW }
  const host = createHost({
    clock,
    log: silentLog,
    readFile: (file) => readFileSync(join(out, file)),
  })
  let events = []
  const failures = []
  const engine = compileEngine(config, {
    host,
    lookups: await loadLookups(config.lookups, host),
    deliverTo: () => (event) => events.push(event.toObject()),
    deadLetter: (_event, place, reason) => failures.push(`${place} ${reason}`),
    onFailure: (...details) => failures.push(details),
  })
  const [intake] = engine.intakes.values()
  const breakerFor = (metadata) => intake.breakerFor(new Arrival({ metadata }))

  function take(arrivals) {
    events = []
    for (const event of arrivals) intake.take(event)
    if (failures.length) throw new Error(`Functions failed: ${failures.splice(0).join('; ')}`)
    return events
  }
  const run = (text, metadata = { sourcetype: 'app' }) =>
    take(breakText(breakerFor(metadata), encodeText(text)))
  return { run, take, intake, breakerFor, host, config, report: read('report.json') }
}

export async function addOn(props, transforms = '', files = {}) {
  using folder = folderWith({
    'default/props.conf': props,
    'default/transforms.conf': transforms,
    ...files,
  })
  return await importAndCompile(folder.path)
}
