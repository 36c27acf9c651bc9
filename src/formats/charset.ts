import { isEncoding } from '../core/schema/common.ts'

const CODE_PAGES: Record<string, string> = {
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
  65001: 'utf-8',
}

/** A charset as Python, Java or Windows spells it, as `TextDecoder` does. An unknown one stays. */
export function standardCharset(label: string): string {
  const bare = label.toLowerCase().replace(/[-_]|sig$/g, '')
  const page = /^x?(?:cp|ms|windows)(\d+)$/.exec(bare)?.[1]
  const respelled = page
    ? (CODE_PAGES[page] ?? `windows-${page}`)
    : bare.replace(/^(?:utf|euc|koi8|shift)/, '$&-').replace('iso2022', 'iso-2022-')
  return isEncoding(respelled) ? respelled : label
}
