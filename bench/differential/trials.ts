import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Fields } from '../../src/core/values.ts'
import { HEC_EVENT } from '../contenders/contender.ts'
import { CASES, FILES, INPUTS } from '../function-cases.ts'
import { type ImportedConfig, importWith, isAddOn } from '../packs/import.ts'
import { envelopeOf, samplesOf } from '../packs/samples.ts'

/** A config, and the requests that are sent to it. Its files lie in `folder`. */
export interface Trial {
  name: string
  folder: string
  config: ImportedConfig
  /** Runs in place of the config's routes. */
  pipeline?: string
  requests: { name: string; path: string; body: string | Buffer<ArrayBuffer> }[]
}

const MOST_EVENTS = 25
const RAW = '/services/collector/raw'

// `json` takes any JSON, so it goes last.
const RULESETS = `apache cef cloudfront cloudtrail dotnet iis java kubernetes mysql nginx postgresql
  python syslog vpc-flow windows-xml zeek json`.split(/\s+/)

const plainConfig = (source: object = {}) => ({
  sources: [{ id: 'in', type: 'splunk_hec', ...source }],
  routes: [{ id: 'all', filter: 'true', final: true, output: 'out' }],
  destinations: [{ id: 'out' }],
})

function logTrials(logs: string, folder: string): Trial[] {
  const files: { file: string; shape: string }[] = JSON.parse(
    readFileSync(join(logs, 'manifest.json'), 'utf8'),
  )
  const trial = (name: string, breakerRulesets: string[], chosen = files) => ({
    name: `logs ${name}`,
    folder,
    config: plainConfig({ breakerRulesets }),
    requests: chosen.map(({ file }) => ({
      name: file,
      path: RAW,
      body: readFileSync(join(logs, file)),
    })),
  })
  return [
    trial('fallback', []),
    trial('shipped', RULESETS),
    trial(
      'csv',
      ['csv'],
      files.filter(({ shape }) => shape === 'csv'),
    ),
  ]
}

/** All of a pack's samples go through its routes, and through each of its pipelines. */
function packTrials(pack: string, checkout: string, scratch: string): Trial[] {
  const requests = samplesOf(pack).map(({ name, path, events }) => ({
    name,
    path,
    body: events.slice(0, MOST_EVENTS).join('\n'),
  }))
  if (requests.length === 0) return []
  const folder = join(scratch, basename(pack))
  const config = importWith(checkout, pack, folder)
  const pipelines = isAddOn(pack) ? [] : (config.pipelines ?? []).map(({ id }) => id)
  return [undefined, ...pipelines].map((pipeline) => ({
    name: `${basename(pack)} ${pipeline ?? 'routes'}`,
    folder,
    config,
    pipeline,
    requests,
  }))
}

function bodyOf(form: keyof typeof INPUTS): string {
  const envelopes = [0, 1, 7, 50].map((serial) => {
    const input = INPUTS[form](serial)
    if (form === 'object') return `{"event":${input}}`
    return envelopeOf(typeof input === 'string' ? { _raw: input } : (input as Fields))
  })
  return envelopes.join('\n')
}

/** The release has none of these. */
const NEW_FUNCTIONS = ['pattern', 'redact', 'sigma', 'splunk_multikv']

/** Each function gets its own kind of input, and JSON both as text and as an object. */
function functionTrials(folder: string): Trial[] {
  for (const [name, bytes] of Object.entries(FILES)) writeFileSync(join(folder, name), bytes)
  const cases = Object.entries(CASES).filter(
    ([name]) => !NEW_FUNCTIONS.includes(name.split(' ')[0]),
  )
  return cases.map(([name, { input, conf }]) => {
    const file = 'file' in conf ? String(conf.file) : ''
    const config = {
      ...plainConfig(),
      lookups: file.endsWith('.csv') ? [{ id: file, file }] : [],
      pipelines: [
        { id: 'tried', conf: { functions: [{ id: name.split(' ')[0], conf }] } },
        { id: 'empty', conf: { functions: [] } },
      ],
    }
    const forms = [...new Set([input, 'json', 'object'] as const)]
    const requests = forms.map((form) => ({ name: form, path: HEC_EVENT, body: bodyOf(form) }))
    return { name: `function ${name}`, folder, config, pipeline: 'tried', requests }
  })
}

/** `samples` holds the folders `logs`, `packs` and `splunk-addons`. */
export function trialsOf(samples: string, checkout: string, scratch: string): Trial[] {
  mkdirSync(scratch, { recursive: true })
  const packs = ['packs', 'splunk-addons'].flatMap((kind) =>
    readdirSync(join(samples, kind))
      .sort()
      .map((name) => join(samples, kind, name)),
  )
  return [
    ...logTrials(join(samples, 'logs'), scratch),
    ...functionTrials(scratch),
    ...packs.flatMap((pack) => packTrials(pack, checkout, scratch)),
  ]
}
