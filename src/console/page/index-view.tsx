import { useState } from 'preact/hooks'
import { counted } from '../../tools/trace/findings.ts'
import type { IndexAnswer } from '../admin/api.ts'
import type { ShownConfig } from '../admin/shown-config.ts'
import { usePolled } from './hooks.ts'
import { askInTime, streamsIn } from './live.ts'
import { TextBox } from './parts/controls.tsx'
import { EventRow } from './parts/event-row.tsx'
import { Empty, Notice } from './parts/states.tsx'

const LIMIT = '500'
const POLL_MILLISECONDS = 2000

/** Entries change places as they are renewed, and an open row must stay its own. */
function keyOf(json: string): string {
  const { host, service } = JSON.parse(json)
  return JSON.stringify([host, service])
}

export function IndexView({ shown }: { shown: ShownConfig }) {
  const isFilled = streamsIn(shown.config.streams).some(
    (each) => each.stream === 'index' || 'module' in each,
  )
  const [query, setQuery] = useState('')
  const { value, error } = usePolled(
    (signal) =>
      askInTime<IndexAnswer>(`index?${new URLSearchParams({ query, limit: LIMIT })}`, signal),
    [query],
    POLL_MILLISECONDS,
  )
  const rows = (value?.events ?? [])
    .map((json) => ({ key: keyOf(json), json }))
    .sort((first, second) => first.key.localeCompare(second.key, 'en', { numeric: true }))
  return (
    <section class="pane">
      <div class="bar">
        <TextBox
          label="Query"
          placeholder='service =~ "api%" and state = "critical"'
          value={query}
          onChange={setQuery}
          isWide
        />
        {value && (
          <span class="muted">
            {value.more && 'the first '}
            {counted(value.events.length, 'event')}
            {value.only && '; fields that may be unmasked need an editToken'}
          </span>
        )}
      </div>
      <Notice kind="bad" text={error} />
      <div class="scroll index" data-stale={!!error}>
        {rows.map(({ key, json }) => (
          <EventRow key={key} json={json} showsFields />
        ))}
        {value?.events.length === 0 && (
          <Empty
            title={
              !isFilled
                ? 'The config has no index'
                : query
                  ? 'Nothing matches'
                  : 'The index is empty'
            }
          >
            The <code>index</code> stream keeps the latest event of each host and service here,
            until it expires.
          </Empty>
        )}
      </div>
    </section>
  )
}
