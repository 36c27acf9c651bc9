import { join, relative } from 'node:path'
import { stringify } from 'yaml'
import { checkConfig } from '../../src/collector/collector.ts'
import { loadConfig } from '../../src/collector/config/load.ts'
import { systemClock } from '../../src/core/clock.ts'
import { silentLog } from '../../src/core/log.ts'
import { Event } from '../../src/event/event.ts'
import { openPreview } from '../../src/pipeline/engine/preview.ts'
import { loadLookups } from '../../src/pipeline/lookups/index.ts'
import { machineHost, machineSetting } from '../../src/runtimes/machine.ts'
import { importCribl } from '../../src/tools/importers/cribl/index.ts'
import { writeImport } from '../../src/tools/importers/output.ts'
import { folderWith } from '../support/collector.ts'

const NOW = Date.UTC(2026, 5, 15)

/** As `folderWith`, but an object for a .yml file is written as YAML. */
export function criblFolder(files) {
  const asYaml = ([name, content]) => [
    name,
    name.endsWith('.yml') && typeof content === 'object' ? stringify(content) : content,
  ]
  return folderWith(Object.fromEntries(Object.entries(files).map(asYaml)))
}

/** Imports, lets `edit` change the config as a user would, and checks it with no environment. */
export async function importPath(path, edit = () => {}) {
  using out = folderWith()
  const imported = await importCribl(path)
  edit(imported.config)
  writeImport(out.path, imported)
  const file = join(out.path, 'breakwater.json')
  const { config } = loadConfig(file)
  let now = NOW
  const clock = { ...systemClock, now: () => now }
  const host = machineHost({ env: {}, clock, log: silentLog })
  await checkConfig(config, machineSetting(host))
  const lookups = await loadLookups(config.lookups, host)
  // The folder is gone by the time of a run, which reads the secrets of variables.
  const readFile = (file) => imported.files.get(relative(out.path, file))

  /** Runs events at their own time, through the routes or what `options` names. */
  function run(sample, options = {}) {
    now = (sample[0]._time ?? NOW / 1000) * 1000
    const result = { events: [], outputs: [], failures: [] }
    const preview = openPreview(config, options, {
      host: { ...host, readFile },
      lookups,
      show(event, output) {
        result.events.push(event.toObject())
        result.outputs.push(output)
      },
      deadLetter: (_event, place) => result.failures.push(place),
      onFailure: (place) => result.failures.push(place),
    })
    for (const fields of sample) preview.take(Event.fromObject(fields, preview.origin))
    preview.close()
    return result
  }
  const gaps = imported.report.map(({ kind, name }) => `${kind} ${name}`)
  // As it is written, but with the secrets still in it.
  return { ...imported, config: JSON.parse(JSON.stringify(imported.config)), gaps, run }
}

export async function importFiles(files, { path = '', edit } = {}) {
  using folder = criblFolder(files)
  return await importPath(join(folder.path, path), edit)
}

export const importExport = (document) =>
  importFiles({ 'export.json': document }, { path: 'export.json' })

/** A pack with the one pipeline `main`. */
export const packWith = (functions, files = {}) => ({
  'package.json': { name: 'demo' },
  'default/pipelines/main/conf.yml': { functions },
  'default/pipelines/route.yml': {
    routes: [{ id: 'all', filter: 'true', pipeline: 'main', output: 'default' }],
  },
  ...files,
})
