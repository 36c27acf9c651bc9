import { decodeText } from '../../../core/bytes.ts'
import { textOf } from '../../../core/values.ts'
import { isMended } from '../../../formats/json/mend.ts'
import type { Edit } from '../support/assignments.ts'
import { readScalars } from './json-text.ts'

/**
 * After a flaw such as an unescaped quote, only the mended JSON shows where a value ends. So that
 * is what is masked, and is sent if anything in it was.
 */
export const onMendedJson =
  (mask: Edit): Edit =>
  (event) => {
    const { body } = event
    if (!body || !event.isText || !isMended(body)) return mask(event)
    const raw = textOf(event.raw)
    if (readScalars(raw, 0, undefined, []) >= raw.trimEnd().length) return mask(event)
    const mended = decodeText(body.text)
    event.rewriteRaw(mended)
    mask(event)
    if (event.raw === mended) event.rewriteRaw(raw)
  }
