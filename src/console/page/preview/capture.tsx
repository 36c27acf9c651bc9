import { useState } from 'preact/hooks'
import { messageOf } from '../../../core/log.ts'
import type { EngineConfig } from '../../../pipeline/engine/schema.ts'
import { isRouter } from '../../../pipeline/routing/outputs.ts'
import type { Captured, CapturePoint } from '../../../tools/samples/sample.ts'
import { counted } from '../../../tools/trace/findings.ts'
import { Choice, TextBox } from '../parts/controls.tsx'
import { Dialog } from '../parts/dialog.tsx'
import { Notice } from '../parts/states.tsx'
import { pipelineIds } from '../workbench/names.ts'
import type { CapturedSample } from './sample.ts'
import { useCapture } from './use-capture.ts'

const SHOWN_ITEMS = 8
const SHOWN_CHARACTERS = 300

export function pointInWords(point: CapturePoint): string {
  const source = 'sourceId' in point && point.sourceId ? `source ${point.sourceId}` : 'any source'
  if (point.at === 'raw') return `as raw bytes of ${source}`
  if (point.at === 'source') return `after the breaker of ${source}`
  if (point.at === 'dropped') return 'where they are dropped'
  if (point.at !== 'destination') return `${point.at} pipeline ${point.pipeline}`
  return `at ${point.destination ? `destination ${point.destination}` : 'any destination'}`
}

/** The points of the running config, in the order of an event's way. */
function pointsOf(config: EngineConfig, canEdit: boolean): CapturePoint[] {
  const outputs = config.destinations.filter((output) => !isRouter(output))
  const ends = [undefined, ...outputs.map(({ id }) => id)].map(
    (destination) => ({ at: 'destination', destination }) as const,
  )
  if (!canEdit) return ends
  const sources = [undefined, ...config.sources.map(({ id }) => id)]
  return [
    ...(['raw', 'source'] as const).flatMap((at) => sources.map((sourceId) => ({ at, sourceId }))),
    ...pipelineIds(config).flatMap((pipeline) =>
      (['before', 'after'] as const).map((at) => ({ at, pipeline })),
    ),
    ...ends,
    { at: 'dropped' },
  ]
}

interface Props {
  config: EngineConfig
  canEdit: boolean
  /** The point that suits what is being edited. */
  wanted: CapturePoint
  onCaptured(sample: CapturedSample): void
  onClose(): void
}

export function CaptureDialog({ config, canEdit, wanted, onCaptured, onClose }: Props) {
  const points = new Map(pointsOf(config, canEdit).map((point) => [pointInWords(point), point]))
  const [chosen, setChosen] = useState(pointInWords(wanted))
  const [query, setQuery] = useState('')
  const [limit, setLimit] = useState('100')
  const [seconds, setSeconds] = useState('60')
  const [found, setFound] = useState<Captured[]>()
  const [note, setNote] = useState<string>()
  const capturer = useCapture()
  const point = points.get(chosen) ?? [...points.values()][0]

  const start = async () => {
    const request = { point, query, limit: Number(limit), seconds: Number(seconds) }
    setNote(undefined)
    const { items, error = 'Nothing came by. Send some events, or loosen the filter' } =
      await capturer.run(request, setFound)
    setFound(undefined)
    if (items.length === 0) return setNote(messageOf(error))
    if (capturer.isClosed) return
    const isUnmasked = point.at !== 'destination'
    const capture = { breakwaterSample: 1, point, time: Date.now(), items } as const
    onCaptured({ name: `Captured ${pointInWords(point)}`, capture, isUnmasked })
  }
  const submit = (event: Event) => {
    event.preventDefault()
    if (capturer.isRunning) capturer.stop()
    else void start()
  }

  return (
    <Dialog title="Capture live events" onClose={onClose}>
      <form class="padded stack" onSubmit={submit}>
        <fieldset class="stack labelled" disabled={!!found}>
          <Choice
            label="Where"
            options={[...points.keys()].map((words) => [words, words])}
            value={pointInWords(point)}
            onChange={setChosen}
          />
          <TextBox
            label="Filter"
            placeholder="a query, such as sourcetype=app"
            value={query}
            onChange={setQuery}
          />
          <TextBox label="At most" value={limit} onChange={setLimit} />
          <TextBox label="Seconds" value={seconds} onChange={setSeconds} />
        </fieldset>
        {point.at !== 'destination' && (
          <Notice
            kind="warn"
            text="Events here may be unmasked. They stay in this tab, and are stored only if you keep them."
          />
        )}
        {!canEdit && <Notice kind="info" text="Capturing before a mask needs the edit token." />}
        <Notice kind="bad" text={note} />
        {found?.slice(-SHOWN_ITEMS).map(({ text, json }, index) => (
          <code key={index} class="clipped">
            {(text ?? json ?? '(binary)').slice(0, SHOWN_CHARACTERS)}
          </code>
        ))}
        <div class="row">
          <span class="wide muted" role="status">
            {found &&
              `Capturing: ${counted(found.length, point.at === 'raw' ? 'request' : 'event')}`}
          </span>
          <button type="submit" class="primary">
            {found ? 'Stop and use' : 'Start'}
          </button>
        </div>
      </form>
    </Dialog>
  )
}
