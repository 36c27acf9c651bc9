import { type Conf, wordsOf } from './conf.ts'

export const BUILT_IN_MULTIKV = String.raw`
[PerfmonMk]
header.start = "^instance"
header.tokens = _tokenize_, -1, "\t"`

const KNOWN = /^(?:header\.start=|(?:header|body)\.tokens=_tokenize_|header\.linecount=1$|pre\.)/

/** The conf of `splunk_multikv` for a stanza of multikv.conf. */
export function multikvConf(name: string, multikv: Conf): object {
  const stanza = [...multikv].find(([id]) => id.toLowerCase() === name)?.[1]
  const tokens = stanza?.get('header.tokens')
  if (!stanza || !tokens) throw new Error(`multikv.conf has no header.tokens under [${name}]`)
  const start = stanza.get('header.start')?.value.replace(/^"(.*)"$/, '$1')
  const unknown = [...stanza.values()].find(
    ({ key, value }) => !KNOWN.test(`${key}=${value}`) || (!start && key.startsWith('pre.')),
  )
  if (unknown) throw new Error(`This ${unknown.key} of multikv.conf is not supported`)
  const separators = ['header', 'body'].map((part) => {
    const [, , marks, joins = '1'] = wordsOf((stanza.get(`${part}.tokens`) ?? tokens).value)
    return `[\\Q${marks}\\E]${/^[0f]/i.test(joins) ? '' : '+'}`
  })
  if (new Set(separators).size > 1) throw new Error('The header and the body are split differently')
  return { header: start, separator: separators[0], cleanKeys: false }
}
