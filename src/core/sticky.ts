/** The match of a sticky regex at a position, or of a global one from there on. */
export function matchAt(regex: RegExp, text: string, at: number): RegExpExecArray | null {
  regex.lastIndex = at
  return regex.exec(text)
}

/** Where that match ends, or -1. */
export function endOfMatch(regex: RegExp, text: string, at: number): number {
  regex.lastIndex = at
  return regex.test(text) ? regex.lastIndex : -1
}
