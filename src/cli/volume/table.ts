import type { Row, VolumeReport } from '../../collector/volume/report.ts'
import { counted } from '../../tools/trace/findings.ts'
import type { Step } from '../../tools/volume/code.ts'
import type { LostAlerts } from '../../tools/volume/detector.ts'
import type { Effect } from '../../tools/volume/effect.ts'
import type { Analysis } from '../../tools/volume/index.ts'
import { uncheckedIn } from '../../tools/volume/unchecked.ts'
import { printable, styled } from '../preview/terminal.ts'

const MOST_ROWS = 10
const MOST_NAMES = 5
const LONGEST_TEXT = 100

function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, Math.abs(bytes))) / 3))
  return power === 0 ? `${bytes} B` : `${(bytes / 1000 ** power).toFixed(1)} ${' kMGT'[power]}B`
}

const share = (bytes: number, whole: number) => `${((100 * bytes) / (whole || 1)).toFixed(1)}%`

const short = (text: string) =>
  printable(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT - 1)}…` : text)

function listed(names: string[]): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : ''
  return names.slice(0, MOST_NAMES).map(short).join('; ') + more
}

/** The last column is text, and the others are figures. */
function table(heading: string[], rows: string[][]): string[] {
  if (rows.length === 0) return []
  const all = [heading, ...rows]
  const widths = heading.map((_, column) => Math.max(...all.map((row) => row[column].length)))
  const [first, ...rest] = all.map((row) =>
    row
      .map((cell, column) =>
        column < row.length - 1 ? cell.padStart(widths[column]) : short(cell),
      )
      .join('  '),
  )
  return ['', styled('bold', first), ...rest]
}

const lostIn = (lost: LostAlerts[]) => lost.reduce((sum, { count }) => sum + count, 0)

function lossOf(lost: LostAlerts[]): string {
  const names = lost.map(({ rule, count, events }) => {
    const first = events.length > 0 ? `, first in event ${events[0]}` : ''
    return `${rule.title} (${count}${first}${rule.author ? `; by ${rule.author}` : ''})`
  })
  return (
    styled('red', `Loses ${counted(lostIn(lost), 'alert')}: `) +
    names.map(printable).slice(0, MOST_ROWS).join('; ') +
    (names.length > MOST_ROWS ? '; --json lists the rest' : '')
  )
}

function effectLines({ removedEvents, removedFields, readers, lostAlerts }: Effect): string[] {
  const rules = (what: string, titles: string[] = []) =>
    titles.length > 0 && `${what} ${counted(titles.length, 'rule')}: ${listed(titles)}`
  const titlesOf = (alerts?: { title: string }[]) => alerts?.map(({ title }) => title)
  return [
    removedEvents > 0 && `Removes ${counted(removedEvents, 'event')}`,
    removedFields.length > 0 && `Removes or changes ${listed(removedFields)}`,
    rules(
      'Read by',
      readers?.fields.map(({ rule, fields }) => `${rule.title} (${fields.join(', ')})`),
    ),
    rules('Searched for keywords by', titlesOf(readers?.keywords)),
    rules('Such events are watched by', titlesOf(readers?.events)),
    rules('These events are counted by', titlesOf(readers?.correlations)),
    lostAlerts && (lostAlerts.length > 0 ? lossOf(lostAlerts) : 'Loses no alert of the sample'),
  ].flatMap((line) => (line ? `   ${line}` : []))
}

const stepLines = (steps: Step[]) => steps.map((step) => `   ${printable(JSON.stringify(step))},`)

export function analysisLines(analysis: Analysis): string[] {
  const { sample, studied, rules, cuts, combined, editsOnly } = analysis
  const ranked = (
    title: string,
    rows: { events: number; bytes: number; name: string }[],
    whole: number,
  ) =>
    table(
      ['BYTES', 'SHARE', 'EVENTS', title],
      rows
        .slice(0, MOST_ROWS)
        .map(({ events, bytes, name }) => [
          size(bytes),
          share(bytes, whole),
          events.toLocaleString('en'),
          name,
        ]),
    )
  const saving = ({ savedBytes }: Effect, whole = studied.bytes) =>
    `${size(savedBytes)} (${share(savedBytes, whole)})`
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ['', styled('bold', title), ...lines] : []
  const destinations = analysis.destinations.map(({ id, lostAlerts, ...rest }) => ({
    ...rest,
    name: lostAlerts?.length ? `${id} (lacks ${counted(lostIn(lostAlerts), 'alert')})` : id,
  }))
  const place = studied.destination ? `, for the end of the pipeline to ${studied.destination}` : ''
  return [
    `The sample has ${counted(sample.events, 'event')} and ${size(sample.bytes)}.`,
    rules
      ? `${counted(rules.loaded, 'Sigma rule')} gave ${counted(rules.alerts, 'alert')}.`
      : 'No cut was checked against detections: name Sigma rules with --rules.',
    ...uncheckedIn(rules).map(printable),
    ...analysis.failures.map((where) => printable(`${where} threw: see breakwater preview`)),
    ...ranked('DESTINATION', destinations, sample.bytes),
    ...section(
      'CUTS IN THE CONFIG',
      analysis.configured.flatMap((cut) => [
        `${printable(cut.place)} saves ${saving(cut, sample.bytes)}`,
        ...effectLines(cut),
      ]),
    ),
    ...ranked(
      'PATTERN',
      analysis.patterns.map((row) => ({ ...row, name: row.pattern })),
      studied.bytes,
    ),
    ...ranked('FIELD', analysis.fields, studied.bytes),
    ...section(
      'WITHHELD, AS DETECTIONS WOULD SUFFER',
      analysis.withheld.flatMap((cut) => [
        `${short(cut.title)} would save ${saving(cut)}`,
        ...effectLines(cut),
      ]),
    ),
    ...section(
      `PROPOSED CUTS${place}`,
      cuts.flatMap((cut, at) => [
        `${at + 1}. ${short(cut.title)} saves ${saving(cut)}`,
        ...effectLines(cut),
        ...stepLines(cut.steps),
      ]),
    ),
    ...(cuts.length === 0
      ? ['', 'No cut to propose.']
      : [
          '',
          `Together they save ${saving(combined)}; those that keep every event, ${saving(editsOnly)}.`,
          'Their order matters: --steps prints them all as one list of functions.',
        ]),
  ]
}

export function reportLines({ since, by }: VolumeReport): string[] {
  // A route's outputs include `devnull`, where nothing goes out.
  const cellsOf = ({ out: { devnull: _, ...out }, ...row }: Row) => [
    size(row.in.bytes),
    size(Object.values(out).reduce((sum, { bytes }) => sum + bytes, 0)),
    new Date(row.lastSeen).toISOString().replace(/\.\d+/, ''),
    row.name === null ? '(all others)' : row.name || '(none)',
  ]
  return [
    `Counted since ${new Date(since).toISOString()}. OUT is the sum of all destinations.`,
    ...Object.entries(by).flatMap(([dimension, rows]) =>
      table(['IN', 'OUT', 'LAST SEEN', dimension.toUpperCase()], rows.map(cellsOf)),
    ),
  ]
}
