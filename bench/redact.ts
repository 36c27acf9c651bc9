import { globSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Command } from 'commander'
import { encodeText } from '../src/core/bytes.ts'
import { textOf } from '../src/core/values.ts'
import { Envelope } from '../src/event/envelope.ts'
import { Event } from '../src/event/event.ts'
import { Arrival } from '../src/event/metadata.ts'
import { JsonScanner } from '../src/formats/json/scanner.ts'
import { KINDS, type Kind } from '../src/pipeline/functions/redaction/detector.ts'
import { Redactor } from '../src/pipeline/functions/redaction/redactor.ts'
import { cpuNanoseconds, medianOver } from './cpu-time.ts'
import { compileFunction } from './one-function.ts'
import { type DrawEvent, objectEvent, textEvent } from './traffic/events.ts'
import { firewallLine, jsonLine } from './traffic/everyday.ts'
import { seededRandom } from './traffic/random.ts'
import { eventId, message } from './traffic/text.ts'

const DEFAULT_KINDS = KINDS.filter((kind) => kind !== 'ip')

function finder(kinds: readonly Kind[]) {
  const redactor = new Redactor({ kinds, keys: [], ignoreKeys: [] }, () => '?')
  return (text: string) => redactor.inText(text)
}

const share = (part: number, whole: number) => `${(part / whole).toFixed(3)} (${part}/${whole})`

function speed(): void {
  const random = seededRandom(1)
  const arrival = new Arrival()
  const take = compileFunction('redact', {}, () => {})
  const shapes: [string, DrawEvent, string][] = [
    ['HEC text', textEvent, ''],
    ['HEC object', objectEvent, ''],
    ['raw JSON', jsonLine, ''],
    ['raw key=value', firewallLine, ''],
    ['HEC text with an address', textEvent, ' ann@example.org'],
    ['HEC object with an address', objectEvent, ' ann@example.org'],
    ['HEC object with a password', objectEvent, ' password=opensesame'],
  ]
  for (const [name, draw, planted] of shapes) {
    const samples = Array.from({ length: 500 }, (_, serial) => {
      const fill = draw(random, eventId(serial), new Date(1714564800123 + serial))
      const { sent } = fill(
        message(random, 500 - textOf(fill(planted).sent).length, 0.02) + planted,
      )
      return { isRaw: typeof sent === 'string', text: encodeText(textOf(sent)) }
    })
    const cost = medianOver(1000, () => {
      const events = samples.map(({ isRaw, text }) =>
        isRaw
          ? Event.fromText(text, undefined, arrival.metadata)
          : Event.fromEnvelope(Envelope.read(new JsonScanner(text), 0, arrival) as Envelope),
      )
      const start = cpuNanoseconds()
      for (const event of events) take(event)
      return (cpuNanoseconds() - start) / events.length
    })
    console.log(`${name.padEnd(30)}${samples[0].text.length} B${cost.toFixed(0).padStart(8)} ns`)
  }
}

interface Sentence {
  full_text: string
  spans: { entity_type: string; start_position: number; end_position: number }[]
}

/** A value is recalled if all of it is hidden, and a finding is right if it overlaps one of its kind. */
function presidio(path: string): void {
  const sentences: Sentence[] = JSON.parse(readFileSync(path, 'utf8'))
  const find = finder(KINDS)
  const labels = {
    email: 'EMAIL_ADDRESS',
    card: 'CREDIT_CARD',
    iban: 'IBAN_CODE',
    ssn: 'US_SSN',
    ip: 'IP_ADDRESS',
    token: '',
    secret: '',
  }
  for (const [kind, label] of Object.entries(labels)) {
    let [values, recalled, findings, right] = [0, 0, 0, 0]
    for (const { full_text, spans } of sentences) {
      const found = find(full_text).filter((each) => each.kind === kind)
      const wanted = spans.filter(({ entity_type }) => entity_type === label)
      values += wanted.length
      findings += found.length
      recalled += wanted.filter((span) =>
        found.some(({ start, end }) => start <= span.start_position && end >= span.end_position),
      ).length
      right += found.filter(({ start, end }) =>
        wanted.some((span) => start < span.end_position && end > span.start_position),
      ).length
    }
    const scores = `precision ${share(right, findings)}, recall ${share(recalled, values)}`
    console.log(kind.padEnd(8), label ? scores : `${findings} found, none labelled`)
  }
}

const GO_LIST = /\b([tf]ps)\s*:?=\s*(?:append\(\w+,\s*)?\[\]string\{\n(.*?)\n\t\}/gs
const GO_STRING = /^\s*(?:`([^`]*)`|"((?:[^"\\\n]|\\["\\nt])*)"),/gm

/** Its rules list true and false examples. Only those written out in full are read. */
function gitleaks(folder: string): void {
  const find = finder(['token', 'secret'])
  const hits: Record<string, boolean[]> = { tps: [], fps: [] }
  for (const file of globSync(join(folder, 'cmd/generate/config/rules/*.go'))) {
    for (const [, label, list] of readFileSync(file, 'utf8').matchAll(GO_LIST)) {
      for (const [, raw, quoted] of list.matchAll(GO_STRING)) {
        hits[label].push(find(raw ?? JSON.parse(`"${quoted.replaceAll('\t', ' ')}"`)).length > 0)
      }
    }
  }
  const [right, wrong] = [hits.tps, hits.fps].map((each) => each.filter(Boolean).length)
  console.log(`precision ${share(right, right + wrong)}, recall ${share(right, hits.tps.length)}`)
  console.log(`false examples with a finding: ${share(wrong, hits.fps.length)}`)
}

/** The lines of a log, or the events of a Cribl sample. */
function eventsIn(file: string): string[] {
  const text = readFileSync(file, 'utf8')
  const isSample = /[\\/]samples[\\/].*\.json$/.test(file) && /^\s*\[/.test(text)
  if (!isSample) return text.split('\n').filter(Boolean)
  return JSON.parse(text).map((event: { _raw?: unknown }) => textOf(event._raw ?? event))
}

function logs(...paths: string[]): void {
  const find = finder(DEFAULT_KINDS)
  const files = paths.flatMap((path) => [path, ...globSync(join(path, '**/*'))])
  const events = files.filter((file) => statSync(file).isFile()).flatMap(eventsIn)
  const findings = events.flatMap((text) =>
    find(text).map(({ kind, start, end }) => ({
      kind,
      shown: `${text.slice(Math.max(0, start - 24), start)}«${text.slice(start, Math.min(end, start + 48))}»`,
    })),
  )
  const alike = ({ kind, shown }: (typeof findings)[0]) =>
    kind +
    (kind === 'email'
      ? shown.split('@').at(-1)
      : shown.split('«')[0].slice(-12).replace(/\d/g, '0'))
  for (const [, group] of [...Map.groupBy(findings, alike)].sort()) {
    console.log(
      group[0].kind.padEnd(7),
      String(group.length).padStart(5),
      JSON.stringify(group[0].shown),
    )
  }
  console.log(`${findings.length} findings in ${events.length} events`)
}

const command = new Command('bun bench/redact.ts').description(
  'Measures how well and how fast `redact` works.',
)
command.command('speed', { isDefault: true }).description('times events of 500 bytes').action(speed)
command
  .command('presidio <file>')
  .description('scores the labelled sentences of github.com/microsoft/presidio-research')
  .action(presidio)
command
  .command('gitleaks <folder>')
  .description('scores the examples in a checkout of github.com/gitleaks/gitleaks')
  .action(gitleaks)
command
  .command('logs <paths...>')
  .description('lists what it finds in logs, for a reader to judge')
  .action((paths: string[]) => logs(...paths))
command.parse()
