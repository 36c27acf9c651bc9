import { type ByteText, ChunkDecoder, encodeText } from '../core/bytes.ts'
import type { Counter } from '../core/metrics.ts'
import { isEncoding } from '../core/schema/common.ts'
import type { Event } from '../event/event.ts'
import { Refusal } from './replies.ts'

/** Cuts a stream into events, which are the same however the stream is cut into chunks. */
export interface Framer<Chunk = Uint8Array> {
  /** The chunk's memory may be freed once this returns, so what is kept of it must be copied. */
  push(chunk: Chunk): Event[]
  /** Only for a stream that really ended: it takes what is held as whole. */
  end(): Event[]
  /** It has met a fault, and wants no more. The events before that are kept. */
  readonly hasStopped?: boolean
}

export type TextFramer = Framer<ByteText>

function transcoder(encoding: string): Pick<ChunkDecoder, 'push' | 'end'> {
  if (!isEncoding(encoding)) {
    const reason = 'The charset is not one of the Encoding Standard, such as utf-8 or windows-1252'
    throw new Refusal('unsupportedEncoding', { reason })
  }
  const decoder = new TextDecoder(encoding)
  return {
    push: (chunk) => encodeText(decoder.decode(chunk, { stream: true })),
    end: () => encodeText(decoder.decode()),
  }
}

class Decoding implements Framer {
  readonly #framer: TextFramer
  readonly #decoder: Pick<ChunkDecoder, 'push' | 'end'>

  constructor(framer: TextFramer, decoder: Pick<ChunkDecoder, 'push' | 'end'>) {
    this.#framer = framer
    this.#decoder = decoder
  }

  get hasStopped(): boolean | undefined {
    return this.#framer.hasStopped
  }

  push(chunk: Uint8Array): Event[] {
    return this.#framer.push(this.#decoder.push(chunk))
  }

  end(): Event[] {
    const rest = this.#decoder.end()
    return rest ? this.#framer.push(rest).concat(this.#framer.end()) : this.#framer.end()
  }
}

/** The same framer, but that its events pass through `select`. */
export const selecting = (framer: Framer, select: (events: Event[]) => Event[]): Framer => ({
  push: (chunk) => select(framer.push(chunk)),
  end: () => select(framer.end()),
})

/** Hands a framer of text its bytes, decoded. `invalid` counts the stream if it is faulty UTF-8. */
export function decoding(
  framer: TextFramer,
  encoding: string | undefined,
  invalid: Counter,
): Framer {
  if (encoding && !/^utf-?8$/i.test(encoding)) return new Decoding(framer, transcoder(encoding))
  let isValid = true
  const onInvalid = () => {
    if (isValid) invalid.value++
    isValid = false
  }
  return new Decoding(framer, new ChunkDecoder(onInvalid))
}
