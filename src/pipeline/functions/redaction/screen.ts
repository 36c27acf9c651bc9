import { sliceText } from '../../../core/bytes.ts'
import { remember } from '../../../core/remember.ts'
import { textOf } from '../../../core/values.ts'
import { TIME } from '../../../event/envelope-keys.ts'
import type { Event } from '../../../event/event.ts'
import { METADATA_NAMES, type Metadata } from '../../../event/metadata.ts'
import { Cut } from '../../breakers/cut.ts'
import type { Scanner } from './scanner.ts'

/** Compiles a test that most events pass without being parsed or decoded: that nothing is to be found. */
export function compileScreen(scanner: Scanner, findsIps: boolean): (event: Event) => boolean {
  const mayHold = remember((text) => scanner.mayHold(text))
  let lastClean: Metadata | undefined

  function isClean(metadata: Metadata): boolean {
    if (metadata === lastClean) return true
    for (const name of METADATA_NAMES) if (mayHold(textOf(metadata[name] ?? ''))) return false
    lastClean = metadata
    return true
  }

  return (event) => {
    const { envelope, fieldSlots } = event
    if (envelope && (event.changed & ~TIME) === 0) {
      // All that its own text and its request don't give is the sender's address.
      if (!isClean(findsIps ? event.metadata : envelope.arrival.given)) return false
      return !scanner.mayHold(sliceText(envelope.text, envelope.start, envelope.end), true)
    }
    const bytes = event.isText ? event.rawBytes : (event.body?.text ?? '')
    const raw = bytes ?? textOf(event.raw ?? '')
    if (scanner.mayHold(raw, bytes !== undefined) || Cut.of(event) || !isClean(event.metadata))
      return false
    return !fieldSlots || !scanner.mayHold(fieldSlots.text, true)
  }
}
