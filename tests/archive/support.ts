import { join } from 'node:path'
import { folderWith, runCli } from '../support/collector.ts'

/** Runs a command with the folder's config. */
export const commandIn =
  (folder, options = {}) =>
  (...args) =>
    runCli([...args, '--config', join(folder.path, 'breakwater.json')], options)

export const linesOf = (text) => text.split('\n').filter(Boolean)

export const FILE = { id: 'archive', type: 'file', path: 'archive/events.ndjson' }

/** A config whose archive is a file with these texts, a second apart from time 1e9 on. */
export function archiveWith(texts, config = {}, archive = FILE) {
  const lines = texts.map((_raw, n) => `${JSON.stringify({ _time: 1e9 + n, host: 'web', _raw })}\n`)
  return folderWith({
    [FILE.path]: lines.join(''),
    'breakwater.json': { ...config, destinations: [archive, ...(config.destinations ?? [])] },
  })
}

/** As Splunk refuses the first event of a request whose text holds `word`. */
export function refusing(word) {
  return (_request, text) => {
    const place = text.split(/(?<=\})(?=\{")/).findIndex((record) => record.includes(word))
    if (place < 0) return undefined
    const refusal = { text: 'Invalid data format', code: 6, 'invalid-event-number': place }
    return Response.json(refusal, { status: 400 })
  }
}
