import { Buffer, isUtf8 } from 'node:buffer'

/** A header's value as text. Bun and Deno give one character a byte, and workerd decodes UTF-8. */
export function headerText(value: string): string {
  const bytes = Buffer.from(value, 'latin1')
  return bytes.toString('latin1') === value && isUtf8(bytes) ? bytes.toString() : value
}
