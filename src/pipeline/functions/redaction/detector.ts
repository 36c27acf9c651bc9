export const KINDS = ['email', 'card', 'iban', 'ssn', 'token', 'secret', 'ip'] as const
export type Kind = (typeof KINDS)[number]

/**
 * What gives a value away if its form doesn't, so that a copy elsewhere would not be found: the
 * words before it, or the items before it in a list of arguments. A `phrase` is labelled too, but
 * its first word alone may be the value.
 */
export type Cue = 'label' | 'phrase' | 'item'

export interface Finding {
  kind: Kind
  start: number
  end: number
  cue: Cue | undefined
}

export interface Findings {
  add(kind: Kind, start: number, end: number, cue?: Cue): void
  /** Says that something may be found here once the text is decoded, or is read as JSON. */
  suspect(at: number): void
  /** Whether a position lies deep in what was found already, so that no detector need look there. */
  isCovered(at: number): boolean
}

export interface Detector {
  kind: Kind
  /** What it finds starts with one of these, of three characters or more, in any case and with any digits. */
  anchors: readonly string[]
  /** Is called where an anchor may stand. */
  read(text: string, at: number, findings: Findings): void
}

/** A regex for the start of a word, which may follow an escaped line break or a terminal's colour. */
export const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[bfnrt]|\[[\d;]{1,16}m))`
