import { isRecord } from '../../../core/values.ts'

/** Whether a value is only empty lists and objects, so that nothing is lost with it. */
export const isHollow = (value: unknown): boolean =>
  (Array.isArray(value) || isRecord(value)) && Object.values(value).every(isHollow)
