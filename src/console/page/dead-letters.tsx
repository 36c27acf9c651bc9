import { useState } from 'preact/hooks'
import { messageOf } from '../../core/log.ts'
import { counted } from '../../tools/trace/findings.ts'
import type { ShownLetter } from '../admin/api.ts'
import type { Status } from '../admin/protocol.ts'
import { askJson } from './api.ts'
import { formatInstant } from './format.ts'
import { usePolled } from './hooks.ts'
import { askInTime } from './live.ts'
import { Empty, Notice, type Tone } from './parts/states.tsx'

const POLL_MILLISECONDS = 5000
const SUMMARY_CHARACTERS = 400

interface Group {
  place: string
  replayable: boolean
  total: number
  letters: ShownLetter[]
}

async function loadGroups(signal: AbortSignal): Promise<Group[]> {
  const all = await askInTime<ShownLetter[]>('dead-letters?limit=50', signal)
  const { lanes } = await askInTime<Status>('status', signal)
  const groups = Map.groupBy(all, ({ place, replayable }) => `${replayable} ${place}`)
  return [...groups.values()].map((letters) => {
    const [{ place, replayable }] = letters
    const own = lanes.filter(
      ({ id, role }) => id === place && (role === 'refused' || role === 'failed'),
    )
    const total = own.reduce((sum, { events }) => sum + events, 0)
    return { place, replayable, letters, total: Math.max(total, letters.length) }
  })
}

function Letter({ queuedAt, record, withheld }: ShownLetter) {
  const text = withheld ? 'Only the edit token shows this event' : record
  return (
    <details class="event">
      <summary>
        <time>{formatInstant(queuedAt)}</time>
        <span class="text">{text.slice(0, SUMMARY_CHARACTERS)}</span>
      </summary>
      <pre>{text}</pre>
    </details>
  )
}

export function DeadLetters() {
  const { value: groups, error, refresh } = usePolled(loadGroups, [], POLL_MILLISECONDS)
  const [outcome, setOutcome] = useState<{ kind: Tone; text: string }>()
  const [isReplaying, setReplaying] = useState(false)
  const replay = async (place: string) => {
    setReplaying(true)
    try {
      const path = `dead-letters/${encodeURIComponent(place)}/replay`
      const { events } = await askJson<{ events: number }>(path, { method: 'POST' })
      setOutcome({ kind: 'good', text: `Queued ${counted(events, 'event')} for ${place} again` })
    } catch (problem) {
      setOutcome({ kind: 'bad', text: messageOf(problem) })
    }
    setReplaying(false)
    refresh()
  }
  return (
    <div class="scroll padded stack">
      <Notice kind="bad" text={error} />
      {outcome && <Notice {...outcome} />}
      {groups?.map(({ place, replayable, total, letters }) => (
        <section key={`${replayable} ${place}`} class="card flush">
          <div class="bar">
            <h2>
              {place} {replayable ? 'refused' : 'failed on'} {counted(total, 'event')}
              {total > letters.length && <span class="muted"> · the oldest {letters.length}</span>}
            </h2>
            {replayable ? (
              <button
                type="button"
                class="primary"
                disabled={isReplaying}
                onClick={() => replay(place)}
              >
                Replay all
              </button>
            ) : (
              <span class="muted">
                They may be unmasked, so they can't be replayed. Use{' '}
                <code>breakwater queue export</code>.
              </span>
            )}
          </div>
          {[...Map.groupBy(letters, ({ reason }) => reason)].map(([reason, alike]) => (
            <div key={reason}>
              <Notice kind="warn" text={reason} />
              {alike.map((letter, position) => (
                <Letter key={`${letter.queuedAt} ${position}`} {...letter} />
              ))}
            </div>
          ))}
        </section>
      ))}
      {groups?.length === 0 && (
        <Empty title="No dead letters">
          Events that a destination refuses for good, or that a mask fails on, are kept here.
        </Empty>
      )}
    </div>
  )
}
