import { isMetric } from '../../event/records.ts'
import { MATCHED } from '../../pipeline/functions/sigma.ts'
import { allOf, type Idea, isNameable, literal, pathOf, reading, type Step } from './code.ts'
import { filterFor, type Pattern } from './patterns.ts'
import { bytesIn, columnsOf, distinctIn, type Specimen } from './specimen.ts'

const MOST_PATTERNS = 12
const LEAST_SHARE = 0.02
const LEAST_EVENTS = 10
const SAMPLE_RATE = 10
const PERIOD_SECONDS = 60
const MOST_GROUP_FIELDS = 6

const NOISE =
  /\b(?:DEBUG|TRACE|VERBOSE)\b|(?:level|severity)\W{1,4}(?:debug|trace|verbose)\b|[[<](?:debug|trace)[\]>]|\/(?:health(?:z|check)?|readyz|livez)\b|\b[Hh]eart ?beat\b|kube-probe|ELB-HealthChecker/
const TROUBLE =
  /\b(?:error|fatal|crit|panic|warn|fail|den[yi]|refused|blocked|invalid)|exception|(?:" |status\W{1,4})[45]\d\d\b/i
const ACCESS = /\b(?:log ?[io]n|logged|sudo|password|publickey|authenticat|session opened)/i
/** Windows, CloudTrail and Okta tell a login by a code or a field, which no pattern shows as a word. */
const CODED_ACCESS = /Logon ?Type|ConsoleLogin|"user\.(?:session|authentication)\./
/** What differs between repeats of an event: its times, but no MAC address, and its number in the log. */
const TIMES_AND_SERIALS =
  /(?<!\b\w\w:)\d\d:\d\d:\d\d(?!:\w\w\b)(?:[.,]\d+)?|(?:Record(?:Number|I[Dd])|record_id|\bseq)\W{1,4}\d+/
const EPOCH = /\b(1\d{9})(?:\d{3}){0,3}(?:\.\d+)?\b/g
const DAY_SECONDS = 86_400

/** Whether a number only looks like an epoch. */
const hasId = ({ raw, event }: Specimen): boolean =>
  raw.matchAll(EPOCH).some(([, seconds]) => Math.abs(+seconds - Number(event.time)) > DAY_SECONDS)

function suppressing({ specimens }: Pattern, filter: string): Step[] {
  const beside = columnsOf(specimens).flatMap(({ cells, specimens }) => {
    const field = { ...cells[0], isCopy: false }
    const isOwn = cells.some(
      ({ isBeside, text }, at) => isBeside && !specimens[at].raw.includes(text),
    )
    return isOwn && isNameable(field) && field.name !== 'sigma' ? reading(field) : []
  })
  const parts = ['host', 'source', 'sourcetype', 'index', ...beside, '_raw'].join(', ')
  const varying = TIMES_AND_SERIALS.source + (specimens.some(hasId) ? '' : `|${EPOCH.source}`)
  const keyExpr = `[${parts}].join().replace(/${varying}/g, '')`
  return [{ id: 'suppress', filter, conf: { keyExpr, suppressPeriodSec: PERIOD_SECONDS } }]
}

/** Counts by the fields that have few values, and sums those that are amounts. */
function aggregating({ text, specimens }: Pattern, filter: string): Step[] | undefined {
  const { format } = specimens[0]
  const columns = columnsOf(specimens).filter(
    ({ cells }) => cells.length === specimens.length && isNameable(cells[0]),
  )
  const amounts = columns.filter(
    ({ name, cells }) =>
      /^[\w.]*(?:bytes|packets|pkts|duration|latency|elapsed|took|size|_ms)\w*$/i.test(name) &&
      cells.every((cell) => /^\d+(?:\.\d+)?$/.test(cell.text)),
  )
  if (format === 'xml' || amounts.length === 0) return undefined
  const groups = columns
    .filter((column) => !amounts.includes(column) && !/time|date|^ts$/i.test(column.name))
    .map((column) => ({ field: column.cells[0], distinct: distinctIn(column) }))
    .filter(({ distinct }) => distinct > 1 && distinct <= Math.sqrt(specimens.length))
    .sort((first, second) => first.distinct - second.distinct)
    .slice(0, MOST_GROUP_FIELDS)
  const conf = {
    timeWindow: `${PERIOD_SECONDS}s`,
    aggregations: [
      'count().as(count)',
      ...amounts.map(({ name }) => `sum(${name}).as(${name.replaceAll('.', '_')}_sum)`),
    ],
    groupbys: [
      'host',
      'source',
      'sourcetype',
      'index',
      ...groups.map(({ field }) => pathOf(field)),
    ],
    add: [{ name: 'pattern', value: literal(text.replace(/["\\]|[=:]"?<\*>/g, '').slice(0, 80)) }],
  }
  const parse = format === 'kvp' ? [{ id: 'serde', filter, conf: { type: 'kvp' } }] : []
  return [...parse, { id: 'aggregation', filter, conf }]
}

/** A sample may lack other sourcetypes, which its cuts must then leave alone. */
function sourcetypeTest(specimens: Specimen[]): string | undefined {
  const [only, ...others] = new Set(specimens.map(({ event }) => event.get('sourcetype')))
  return typeof only === 'string' && others.length === 0
    ? `sourcetype === ${literal(only)}`
    : undefined
}

/** For each large pattern, the ways to send fewer of its events, the best first. */
export function eventCuts(
  patterns: Pattern[],
  all: readonly Specimen[],
  isWatched: (pattern: Pattern) => boolean,
) {
  const leastBytes = bytesIn(all) * LEAST_SHARE
  const large = patterns.filter(
    ({ bytes, specimens }) => bytes >= leastBytes && specimens.length >= LEAST_EVENTS,
  )
  return large.slice(0, MOST_PATTERNS).flatMap((pattern) => {
    const { text, specimens } = pattern
    const own = filterFor([pattern], all)
    // Each point of a metric counts.
    if (!own || specimens.some(({ event }) => isMetric(event.fieldSlots))) return []
    const needsMarks = isWatched(pattern)
    const filter = allOf(sourcetypeTest(specimens), own, needsMarks ? `!${MATCHED}` : undefined)
    const ideas: Idea[] = []
    const add = (kind: Idea['kind'], what: string, steps: Step[] | undefined) =>
      steps && ideas.push({ kind, title: `${what}: ${text}`, steps, needsMarks })

    // Errors and logins lose only their repeats. In other patterns, a value may tell of trouble.
    const isAccess = ACCESS.test(text) || specimens.every(({ raw }) => CODED_ACCESS.test(raw))
    const isRoutine = !TROUBLE.test(text) && !isAccess
    const routine = `${filter} && !${TROUBLE}.test(_raw)`
    if (isRoutine && specimens.every(({ raw }) => NOISE.test(raw)))
      add('drop', 'Drop', [{ id: 'drop', filter: routine }])
    add('suppress', 'Send each repeat once a minute', suppressing(pattern, filter))
    if (!isRoutine) return { pattern, ideas }
    add('aggregate', 'Send totals each minute', aggregating(pattern, routine))
    add('sample', `Keep 1 in ${SAMPLE_RATE}`, [
      { id: 'sampling', filter: routine, conf: { rules: [{ rate: SAMPLE_RATE }] } },
    ])
    return { pattern, ideas }
  })
}
