import type { Buffer } from 'node:buffer'

/** Gives the number of bytes written. */
type Write = (target: Buffer, text: string, offset: number) => number
type BunBuffer = Buffer & Record<'latin1Write' | 'utf8Write', (text: string, at: number) => number>

const STANDARD: Record<'writeLatin1' | 'writeUtf8', Write> = {
  writeLatin1: (target, text, offset) => target.write(text, offset, 'latin1'),
  writeUtf8: (target, text, offset) => target.write(text, offset),
}

/** Bun's `write` takes as long to read its arguments as to copy an event. */
const BUN: typeof STANDARD = {
  writeLatin1: (target, text, offset) => (target as BunBuffer).latin1Write(text, offset),
  writeUtf8: (target, text, offset) => (target as BunBuffer).utf8Write(text, offset),
}

/** Deno writes Latin-1 in a JavaScript loop, several times slower than it passes through base64. */
const DENO: typeof STANDARD = {
  ...STANDARD,
  writeLatin1(target, text, offset) {
    try {
      return target.write(btoa(text), offset, 'base64')
    } catch {
      // Of a wider character, the others write the low byte.
      return STANDARD.writeLatin1(target, text, offset)
    }
  },
}

export const { writeLatin1, writeUtf8 } =
  'Bun' in globalThis ? BUN : 'Deno' in globalThis ? DENO : STANDARD
