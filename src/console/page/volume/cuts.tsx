import { useEffect, useMemo, useState } from 'preact/hooks'
import { messageOf } from '../../../core/log.ts'
import type { CapturePoint } from '../../../tools/samples/sample.ts'
import { counted } from '../../../tools/trace/findings.ts'
import type { Analysis } from '../../../tools/volume/index.ts'
import type { Session } from '../../admin/protocol.ts'
import type { ShownConfig } from '../../admin/shown-config.ts'
import { askJson, filesOf } from '../api.ts'
import { draft } from '../draft/draft.ts'
import { Engine } from '../engine.ts'
import { Choice } from '../parts/controls.tsx'
import { Notice } from '../parts/states.tsx'
import { useCapture } from '../preview/use-capture.ts'
import { withDefaults } from '../workbench/schema.ts'
import { addCut } from './add-cut.ts'
import { Proposals } from './proposals.tsx'

const SAMPLE = { limit: 5000, seconds: 30 }

interface State {
  /** Events so far, while the sample is taken. */
  taken?: number
  isStudying?: boolean
  analysis?: Analysis
  error?: string
}

/** Samples what a destination gets, and proposes cuts. The first of `destinations` is the likeliest. */
export function Cuts({ shown, destinations }: { shown: ShownConfig; destinations: string[] }) {
  const [chosen, setChosen] = useState('')
  const [{ taken, isStudying, analysis, error }, setState] = useState<State>({})
  const destination = destinations.includes(chosen) ? chosen : destinations[0]
  const engine = useMemo(() => new Engine(), [])
  const capturer = useCapture()
  useEffect(() => () => engine.stop(), [])

  async function study(): Promise<void> {
    setChosen(destination)
    setState({ isStudying: true })
    // The config's own cuts show only on events from before them, which need the edit token.
    const isProcessed = !(await askJson<Session>('session')).canEdit
    if (capturer.isClosed) return
    const point: CapturePoint = isProcessed ? { at: 'destination', destination } : { at: 'source' }
    const { items, error } = await capturer.run({ point, ...SAMPLE }, ({ length }) =>
      setState({ taken: length }),
    )
    if (error) throw error
    if (capturer.isClosed) return
    const none = `No event went to ${destination}, so there is no sample`
    if (items.length === 0) throw new Error(none)
    setState({ isStudying: true })
    const [files] = await Promise.all([filesOf(shown), draft.refresh()])
    const document = withDefaults(draft.tree.document)
    const { sources } = shown.config
    const setup = { document, files, items, destination, sources, isProcessed }
    const analysis = await engine.call('volume', setup)
    if (analysis.studied.events + analysis.configured.length === 0) throw new Error(none)
    setState({ analysis })
  }

  const fail = (problem: unknown) =>
    setState(({ analysis }) => ({ analysis, error: messageOf(problem) }))
  const isBusy = isStudying || taken !== undefined
  const choose = (id: string) => {
    setChosen(id)
    setState({})
  }
  const studied = analysis?.studied.destination
  return (
    <section class="card flush cuts" aria-label="Proposed cuts">
      <div class="bar">
        <h2>Proposed cuts</h2>
        <span class="muted" role="status">
          {taken !== undefined ? `Sampling: ${counted(taken, 'event')}` : isStudying && 'Working…'}
        </span>
        <fieldset disabled={isBusy}>
          <Choice
            label="Destination"
            options={destinations.map((id) => [id, id])}
            value={destination}
            onChange={choose}
          />
        </fieldset>
        <button
          type="button"
          class="primary"
          disabled={isStudying || !destination}
          onClick={() => (isBusy ? capturer.stop() : study().catch(fail))}
        >
          {taken !== undefined ? 'Stop and study' : 'Find cuts'}
        </button>
      </div>
      <Notice kind="bad" text={error} />
      {analysis && studied ? (
        <Proposals analysis={analysis} onAdd={(steps) => addCut(studied, steps).catch(fail)} />
      ) : (
        <p class="padded muted">
          Studies up to {SAMPLE.seconds} seconds of what the destination gets. With the edit token,
          it also judges the config's own cuts. Nothing changes until you add a cut and apply it.
        </p>
      )}
    </section>
  )
}
