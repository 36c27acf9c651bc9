import type { ComponentChildren } from 'preact'
import { counted } from '../../../tools/trace/findings.ts'
import type { Effect } from '../../../tools/volume/effect.ts'
import type { Analysis } from '../../../tools/volume/index.ts'
import { uncheckedIn } from '../../../tools/volume/unchecked.ts'
import { formatBytes } from '../format.ts'
import { Badge, Notice } from '../parts/states.tsx'

const MOST_ROWS = 8
const MOST_NAMES = 6

const shareOf = (bytes: number, whole: number) => `${((100 * bytes) / (whole || 1)).toFixed(1)}%`

function listed(names: string[]): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : ''
  return names.slice(0, MOST_NAMES).join(', ') + more
}

function effectInWords({ removedEvents, removedFields, readers, lostAlerts = [] }: Effect): string {
  const rules = (what: string, found: { title: string }[] = []) =>
    found.length > 0 && `${what} ${listed(found.map(({ title }) => title))}.`
  return [
    removedEvents > 0 && `Removes ${counted(removedEvents, 'event')}.`,
    removedFields.length > 0 && `Fields removed or changed: ${listed(removedFields)}.`,
    rules(
      'Loses alerts of',
      lostAlerts.map(({ rule }) => rule),
    ),
    rules(
      'Read by',
      readers?.fields.map(({ rule }) => rule),
    ),
    rules('Searched for keywords by', readers?.keywords),
    rules('Such events are watched by', readers?.events),
    rules('These events are counted by', readers?.correlations),
  ]
    .filter(Boolean)
    .join(' ')
}

interface CutProps {
  title: string
  effect: Effect & { steps?: object[] }
  whole: number
  children: ComponentChildren
}

function Cut({ title, effect, whole, children }: CutProps) {
  const [, what, pattern] = /^(.*?)(?:: (.*))?$/s.exec(title) ?? []
  return (
    <li class="cut" aria-label={title}>
      <strong title={`${formatBytes(effect.savedBytes)} of the sample`}>
        −{shareOf(effect.savedBytes, whole)}
      </strong>
      <div class="wide">
        <b>{what}</b> <code>{pattern}</code>{' '}
        {effect.removedEvents === 0 && <Badge kind="good">keeps every event</Badge>}
        <p class="muted">{effectInWords(effect)}</p>
        {effect.steps && (
          <details>
            <summary class="muted">{counted(effect.steps.length, 'step')}</summary>
            <pre>{effect.steps.map((step) => JSON.stringify(step)).join('\n')}</pre>
          </details>
        )}
      </div>
      {children}
    </li>
  )
}

function Largest(props: { title: string; rows: [string, number][]; whole: number }) {
  return (
    <table class="largest" aria-label={props.title}>
      <caption>{props.title}</caption>
      <tbody>
        {props.rows.slice(0, MOST_ROWS).map(([name, bytes]) => (
          <tr key={name}>
            <td title={name}>
              <code>{name}</code>
            </td>
            <td class="figure">{shareOf(bytes, props.whole)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}

export function Proposals({
  analysis,
  onAdd,
}: {
  analysis: Analysis
  onAdd(steps: object[]): void
}) {
  const { studied, rules, cuts, combined, editsOnly, withheld, patterns, fields } = analysis
  const whole = studied.bytes
  const losing = analysis.configured.filter(({ lostAlerts }) => lostAlerts?.length).length
  const sample = `The sample has ${counted(studied.events, 'event')} and ${formatBytes(whole)} for ${studied.destination}.`
  const offered = [
    ...(cuts.length > 1 ? [{ ...combined, title: 'All cuts together' }] : []),
    ...(editsOnly.steps.length > 1 && combined.removedEvents > 0
      ? [{ ...editsOnly, title: 'All cuts that keep every event' }]
      : []),
    ...cuts,
  ]
  return (
    <>
      <Notice
        kind={rules ? 'info' : 'warn'}
        text={
          rules
            ? `${sample} ${counted(rules.loaded, 'Sigma rule')} gave ${counted(rules.alerts, 'alert')}, and no proposed cut loses one.`
            : `${sample} No cut was checked against detections, as the config has no sigma step.`
        }
      />
      <Notice kind="warn" text={uncheckedIn(rules).join('\n')} />
      <Notice
        kind="bad"
        text={
          losing > 0
            ? `The config has ${counted(losing, 'step')} by which alerts are lost.`
            : undefined
        }
      />
      <Notice
        kind="warn"
        text={analysis.failures.map((place) => `${place} threw on the sample`).join('\n')}
      />
      {cuts.length === 0 && <p class="padded muted">No cut to propose.</p>}
      <ul>
        {offered.map((cut, at) => (
          <Cut key={at} title={cut.title} effect={cut} whole={whole}>
            <button type="button" onClick={() => onAdd(cut.steps)}>
              Add to pipeline
            </button>
          </Cut>
        ))}
        {withheld.map((cut, at) => (
          <Cut key={`withheld ${at}`} title={cut.title} effect={cut} whole={whole}>
            <Badge kind="bad">withheld: detections would suffer</Badge>
          </Cut>
        ))}
      </ul>
      {analysis.configured.length > 0 && (
        <details class="configured" open={losing > 0}>
          <summary>Cuts that the config has already: {analysis.configured.length}</summary>
          <ul>
            {analysis.configured.map((cut, at) => (
              <Cut key={at} title={cut.place} effect={cut} whole={analysis.sample.bytes}>
                {!!cut.lostAlerts?.length && <Badge kind="bad">loses alerts</Badge>}
              </Cut>
            ))}
          </ul>
        </details>
      )}
      <div class="pair">
        <Largest
          title="Largest patterns"
          rows={patterns.map(({ pattern, bytes }) => [pattern, bytes])}
          whole={whole}
        />
        <Largest
          title="Largest fields"
          rows={fields.map(({ name, bytes }) => [name, bytes])}
          whole={whole}
        />
      </div>
    </>
  )
}
