const COLOURS = /(?:\x1b\[[\d;]{0,20}m){1,8}/g.source

/**
 * Gives a text in which spaces stand for colour codes, so that every name and value keeps its
 * place. Codes beside an `=` leave a space before it, which tells the reader to pass those after it.
 */
export function colourBlanker(equals: string): (text: string) => string {
  const mark = RegExp.escape(equals)
  const coloured = new RegExp(`(?:${COLOURS})?(${mark})${COLOURS}|${COLOURS}`, 'g')
  return (text) => text.replace(coloured, (codes, kept = '') => ` ${kept}`.padEnd(codes.length))
}
