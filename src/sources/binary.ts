import { Buffer, isUtf8 } from 'node:buffer'
import type { Event } from '../event/event.ts'
import { standardCharset } from '../formats/charset.ts'
import { OPEN_BRACE, QUOTE } from '../formats/json/scanner.ts'
import type { Framer } from './decoding.ts'
import { Refusal } from './replies.ts'

/** A body is judged by so many of its first bytes, however they arrive. */
const HEAD_BYTES = 512

const NOTHING = Buffer.alloc(0)

const BINARY_TYPE = /^\s*application\/[\w.+-]*?(protobuf|grpc|msgpack|cbor|avro|thrift|parquet)/i

const packed = (name: string) =>
  `${name}: send it with "Content-Encoding: ${name}", and packed once`
const utf16 = (order: string) => `UTF-16: send it as UTF-8, or declare "charset=utf-16${order}"`

const SIGNATURES: [start: RegExp, what: string][] = [
  [/^\x1f\x8b\x08/, packed('gzip')],
  [/^\x28\xb5\x2f\xfd/, packed('zstd')],
  [/^\x78[\x01\x9c\xda].*[\0-\x08]/s, packed('deflate')],
  [/^(?:\xff\xfe.\0|(?:[^\0]\0){8})/s, utf16('le')],
  [/^(?:\xfe\xff\0|(?:\0[^\0]){8})/, utf16('be')],
  [
    /^(?:PK\x03\x04|BZh\d1AY&SY|\xfd7zXZ|\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY)/,
    'an archive, not text',
  ],
  [
    /^(?:\x89PNG|\xff\xd8\xff|%PDF-\d|\x7fELF|PAR1\x15|Obj\x01|ElfFile\0)/,
    'a binary file, not text',
  ],
]

/** Not white space, nor what terminals use: the bell, backspace and escape. */
const CONTROLS = /[\0-\x06\x0e-\x1a\x1c-\x1f]/g

/** A protobuf tag, or the start of a MessagePack map or list. */
const BINARY_START = /^(?:[\x08\x10\x12\x18\x80-\x9f]|\n[\0-\x08\x0e-\x1a\x80-\xbf]|[\xdc-\xdf]\0)/

/** Where the fields of a protobuf message end, which may be past these bytes; -1 if it is none. */
function protobufEnd(bytes: Uint8Array, start: number): number {
  let at = start
  const varint = () => {
    let value = 0
    for (let unit = 1; at < bytes.length; unit *= 128) {
      value += (bytes[at] & 0x7f) * unit
      if (bytes[at++] < 0x80) break
    }
    return value
  }
  while (at < bytes.length) {
    const tag = varint()
    const type = tag % 8
    if (tag < 8 || ![0, 1, 2, 5].includes(type)) return -1
    const size = type === 1 ? 8 : type === 5 ? 4 : varint()
    if (type !== 0) at += size
  }
  return at
}

/** Bare, or behind its length, as gRPC and Riemann frame it. */
function isProtobuf(head: Buffer, mayBeCut: boolean): boolean {
  const hasLength = (start: number) => start < head.length && head.readUInt32BE(start - 4) > 0
  const starts = head[0] === 0 ? [4, 5].filter(hasLength) : head[0] < 0x20 ? [0] : []
  return starts
    .map((start) => protobufEnd(head, start))
    .some((end) => end === head.length || (mayBeCut && end > 0))
}

const opensJson = (bytes: Uint8Array): boolean => bytes[0] === OPEN_BRACE && bytes[1] === QUOTE

/** Logs hold control bytes too, as separators or debris, but few kinds and amid text. */
function binaryKindOf(head: Buffer): string | undefined {
  if (opensJson(head)) return undefined
  const text = head.toString('latin1')
  const signed = SIGNATURES.find(([start]) => start.test(text))
  if (signed) return signed[1]
  const controls = text.match(CONTROLS) ?? []
  const kinds = new Set(controls).size
  if (kinds === 0) return undefined
  if (isProtobuf(head, head.length === HEAD_BYTES && kinds > 1)) return 'protobuf, not text'
  const high = isUtf8(head) ? 0 : head.filter((byte) => byte >= 0x80).length
  const isNoise =
    kinds > 5 && high + controls.length > head.length / 3 && (high > 0 || head[0] < 0x20)
  return isNoise || (kinds > 1 && BINARY_START.test(text)) ? 'binary, not text' : undefined
}

/** Of a file that was fetched and declares none. Undefined is UTF-8. It throws if that is no text. */
export function encodingOf(file: Buffer): string | undefined {
  const marked = { fffe: 'utf-16le', feff: 'utf-16be' }[file.toString('hex', 0, 2)]
  if (marked || !binaryKindOf(file.subarray(0, HEAD_BYTES))) return marked
  throw new Error('It is neither text nor packed in a known way. UTF-16 needs "encoding"')
}

export function charsetIn(contentType: string): string | undefined {
  const label = /;\s*charset\s*=\s*"?([^";\s]+)/i.exec(contentType)?.[1]
  return label && standardCharset(label)
}

const refusal = (what: string) =>
  new Refusal('unsupportedEncoding', { reason: `The body is ${what}` })

function check(head: Buffer, encoding = ''): void {
  const isUtf16 = /^(?:utf-?16|ucs-2|unicode(?:f|$))/i.test(encoding)
  // `TextDecoder` takes plain "utf-16" for little-endian, whatever the byte order mark says.
  const isSwapped = isUtf16 && head[0] === 0xfe && head[1] === 0xff && !/be$|fffe$/i.test(encoding)
  const kind = isSwapped ? utf16('be') : isUtf16 ? undefined : binaryKindOf(head)
  if (kind) throw refusal(kind)
}

export function refuseBinaryType(contentType: string): void {
  const declared = BINARY_TYPE.exec(contentType)
  if (declared) throw refusal(`declared as ${declared[1].toLowerCase()}, not text`)
}

/** Throws a `Refusal` for a body that reading as text would turn into garbage. */
export class TextOnly implements Framer {
  readonly #framer: Framer
  readonly #encoding: string | undefined
  /** Until it is judged. */
  #head: Buffer | undefined = NOTHING

  constructor(framer: Framer, encoding?: string) {
    this.#framer = framer
    this.#encoding = encoding
  }

  get hasStopped(): boolean | undefined {
    return this.#framer.hasStopped
  }

  push(bytes: Uint8Array): Event[] {
    if (this.#head) this.#gather(this.#head, bytes)
    return this.#framer.push(bytes)
  }

  end(): Event[] {
    if (this.#head) check(this.#head, this.#encoding)
    return this.#framer.end()
  }

  #gather(before: Buffer, bytes: Uint8Array): void {
    this.#head = undefined
    if (before.length === 0 && opensJson(bytes)) return
    const head = Buffer.concat([before, bytes.subarray(0, HEAD_BYTES - before.length)])
    if (head.length < HEAD_BYTES) this.#head = head
    else check(head, this.#encoding)
  }
}
