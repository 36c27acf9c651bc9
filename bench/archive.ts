import { createWriteStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import process from 'node:process'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { AwsClient } from 'aws4fetch'
import { Command, Option } from 'commander'
import { archiveEncoder } from '../src/destinations/archive/hints.ts'
import { lineWriter } from '../src/destinations/line-writer.ts'
import { positive } from './options.ts'
import { median } from './statistics.ts'

// The goal for memory is measured by --megabytes 5000 --only replay.
const options = new Command('bun bench/archive.ts')
  .description(
    'Times `search` beside `zcat | jq`, and measures the memory of `search` and `replay`.',
  )
  .option(
    '--megabytes <count>',
    'of lines in the archive, which is one gzipped file',
    positive,
    500,
  )
  .option('--rounds <count>', 'runs of each search', positive, 3)
  .addOption(new Option('--only <command>', 'leaves out the other').choices(['search', 'replay']))
  .option('--s3 <url>', 'stores it in a new bucket there; with keys, as in TEST_S3_URL')
  .option('--quick', 'one round on 60 megabytes')
  .parse()
  .opts<{ megabytes: number; rounds: number; only?: string; s3?: string; quick?: true }>()
const [megabytes, rounds] = options.quick ? [60, 1] : [options.megabytes, options.rounds]

const START = 1_767_225_600
const FILTERS = [
  ['one host of 20', 'host=web-7', '.host == "web-7"'],
  ['a number', 'status>=500', '.status >= 500'],
  [
    'nested, negated',
    'http.method!=GET bytes<20000',
    '.http and .http.method != "GET" and .bytes < 20000',
  ],
  ['a phrase', '"Failed password"', '._raw // "" | contains("Failed password")'],
  ['a negation', 'NOT level=info', '.level != "info"'],
  ['every event', 'index=main', '.index == "main"'],
]

let seed = 1
function below(limit: number): number {
  seed = (Math.imul(seed, 1_103_515_245) + 12_345) >>> 0
  return (seed >>> 8) % limit
}
const oneOf = <Item>(...items: Item[]): Item => items[below(items.length)]

/** Text, JSON, and JSON with fields beside it. */
function recordOf(serial: number): string {
  const address = `10.${below(256)}.${below(256)}.${below(256)}`
  const head = {
    time: START + serial / 100,
    host: `web-${below(20)}`,
    source: 'app',
    index: 'main',
  }
  const user = `user${below(5000)}`
  if (below(3) === 0) {
    const event = `sshd[${below(65_536)}]: ${oneOf('Accepted', 'Accepted', 'Failed')} password for ${user} from ${address} port ${below(65_536)} ssh2`
    return JSON.stringify({ ...head, sourcetype: 'sshd', event })
  }
  const event = {
    level: oneOf('info', 'info', 'warn'),
    user,
    address,
    status: oneOf(200, 200, 200, 200, 200, 200, 302, 404, 404, 503),
    bytes: below(100_000),
    http: {
      method: oneOf('GET', 'GET', 'POST'),
      path: `/api/v1/items/${below(1e6)}?page=${below(9)}`,
    },
    agent: 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)',
    trace: `${below(1e7).toString(16)}${below(1e7).toString(16)}`,
  }
  const fields = below(2) ? { site: oneOf('east', 'west') } : undefined
  return JSON.stringify({ ...head, sourcetype: 'access', event, fields })
}

let events = 0
async function* lines(): AsyncGenerator<Uint8Array> {
  const written: Uint8Array[] = []
  const format = { format: 'json', fieldNames: {}, keepRaw: false, timeFormat: 'seconds' } as const
  const { send } = lineWriter(archiveEncoder(format), (bytes) => void written.push(bytes))
  for (let size = 0; size < megabytes * 1e6; ) {
    const records = Array.from({ length: 2000 }, () => recordOf(events++))
    const batch = { bytes: Buffer.from(records.join('')), count: records.length, flat: true }
    await send(batch, new AbortController().signal)
    size += written[0].length
    yield* written.splice(0)
  }
}

/** The time on the clock and of all processes, the largest one's memory, and the lines printed. */
async function measure(script: string, ...args: string[]) {
  const started = performance.now()
  const command = ['bash', '-o', 'pipefail', '-c', `${script} | wc -l`, '-', ...args]
  const child = Bun.spawn(command, { stderr: 'pipe' })
  const [printed, errors, code] = await Promise.all([
    new Response(child.stdout).text(),
    new Response(child.stderr).text(),
    child.exited,
  ])
  if (code !== 0) throw new Error(`${args.join(' ')} failed: ${errors}`)
  const { cpuTime, maxRSS } = child.resourceUsage() as Bun.ResourceUsage
  const seconds = (performance.now() - started) / 1000
  return {
    seconds,
    cpu: Number(cpuTime.total) / 1e6,
    peakMB: Math.round(maxRSS / 1e6),
    lines: +printed,
  }
}

async function upload(file: string, { origin: url, username, password }: URL) {
  const keys = { accessKeyId: username, secretAccessKey: password }
  const bucket = `bench-${crypto.randomUUID().slice(0, 8)}`
  await new AwsClient({ ...keys, service: 's3' }).fetch(`${url}/${bucket}`, { method: 'PUT' })
  await new Bun.S3Client({ ...keys, endpoint: url, bucket }).write('all.ndjson.gz', Bun.file(file))
  return { type: 's3', url, bucket, ...keys }
}

const folder = mkdtempSync(join(tmpdir(), 'breakwater-archive-'))
const [file, config] = [join(folder, 'events.ndjson.gz'), join(folder, 'breakwater.json')]
const breakwater = (...args: string[]) =>
  measure(
    '"$@"',
    process.execPath,
    join(import.meta.dirname, '../main.ts'),
    ...args,
    '--config',
    config,
  )

let received = 0
const sink = Bun.serve({
  hostname: '127.0.0.1',
  port: 0,
  async fetch(request) {
    const body = Buffer.from(await request.arrayBuffer())
    for (let at = body.indexOf('{"time":'); at >= 0; at = body.indexOf('{"time":', at + 1))
      received++
    return Response.json({ text: 'Success', code: 0 })
  },
})

try {
  await pipeline(lines(), createGzip({ level: 3 }), createWriteStream(file))
  const archive = options.s3
    ? await upload(file, new URL(options.s3))
    : { type: 'file', path: 'events.ndjson' }
  const splunk = {
    id: 'splunk',
    type: 'splunk_hec',
    url: sink.url.href,
    token: 'bench',
    compress: false,
  }
  writeFileSync(config, JSON.stringify({ destinations: [{ id: 'archive', ...archive }, splunk] }))
  console.log(
    `${events} events, ${megabytes} MB, ${Math.round(Bun.file(file).size / 1e6)} MB packed`,
  )

  const rows = []
  for (const [filter, query, program] of options.only === 'replay' ? [] : FILTERS) {
    const runs: Record<'ours' | 'jq', Awaited<ReturnType<typeof measure>>>[] = []
    for (let round = 0; round < rounds; round++) {
      const ours = await breakwater('search', 'archive', '--query', query)
      const jq = await measure('zcat "$1" | jq -c "$2"', file, `select(${program})`)
      if (ours.lines !== jq.lines)
        throw new Error(`${query}: ${ours.lines} events, but jq found ${jq.lines}`)
      runs.push({ ours, jq })
    }
    const middle = (read: (run: (typeof runs)[number]) => number) =>
      +median(runs.map(read)).toFixed(2)
    rows.push({
      filter,
      matches: runs[0].ours.lines,
      'search s': middle(({ ours }) => ours.seconds),
      'zcat | jq s': middle(({ jq }) => jq.seconds),
      'times as fast': middle(({ ours, jq }) => jq.seconds / ours.seconds),
      'by CPU': middle(({ ours, jq }) => jq.cpu / ours.cpu),
      'peak MB': middle(({ ours }) => ours.peakMB),
    })
  }
  if (rows.length > 0) console.table(rows)

  if (options.only !== 'search') {
    const { seconds, cpu, peakMB } = await breakwater('replay', 'archive', '--to', 'splunk')
    if (received !== events) throw new Error(`${received} of ${events} events were replayed`)
    console.log(`replay: ${seconds.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, peak ${peakMB} MB`)
  }
} finally {
  await sink.stop(true)
  rmSync(folder, { recursive: true })
}
