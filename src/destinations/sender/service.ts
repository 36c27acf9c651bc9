import type { Problem } from '../destination.ts'
import type { HttpRequest, Reply } from './client.ts'
import { type Chunk, type Encoder, type Entry, joined, type Part } from './parts.ts'

/** What the back end did with the events of one request. */
export type Verdict =
  /** `confirmed` is for a back end that says only later whether they are safe. */
  | { is: 'accepted'; confirmed?: Promise<Problem | undefined> }
  | { is: 'failed'; problem: Problem }
  /** It took none, because of the size or of some event that it doesn't name, so halves are sent. */
  | { is: 'bisect'; reason: string; blames?: 'size' | 'data' }
  | { is: 'refused'; reason: string }
  /** Events that aren't listed were accepted. Places count from 0 within the request. */
  | {
      is: 'mixed'
      refused: Map<number, string>
      failed?: { places: number[]; problem: Problem }
      /** From this place on, what isn't refused is sent again at once. */
      unreadFrom?: number
      /** These are encoded anew, by what the reply has taught, and sent again at once. */
      mendable?: number[]
      confirmed?: Promise<Problem | undefined>
    }

export const ACCEPTED: Verdict = { is: 'accepted' }

export const JSON_CONTENT = { 'content-type': 'application/json' }

export interface Credentials {
  /** The headers that authorise a request. */
  headersFor(request: HttpRequest, uncompressed: Uint8Array): Promise<Record<string, string>>
  /** Forgets the token that this request used, so that the next one gets a new one. */
  renew?(refused: Record<string, string>): void
}

export interface Call {
  url: string
  method?: string
  headers: Record<string, string>
  /** Reads a reply. Where it gives no verdict, the shared status policy does. */
  read?(reply: Reply): Verdict | undefined
  /** Called at its end, with or without a reply. */
  settle?(hasFailed: boolean): void
}

/** All that is particular to one kind of back end. */
export interface Service extends Encoder {
  /** Equal back ends. */
  urls: URL[]
  loadBalanced?: boolean
  credentials?: Credentials
  /** Makes the content that is stored, in place of gzip as a `Content-Encoding`. */
  pack?(plain: Uint8Array): Uint8Array | Promise<Uint8Array>
  /** It refuses events that others have overtaken, so none is singled out after a failure. */
  needsOrder?: boolean
  /** Awaited before each batch, for a library that is loaded only when it is needed. */
  load?(): Promise<unknown>
  call(url: URL, part: Part, signal: AbortSignal): Call
}

export const AS_ARRAY = {
  separator: ',',
  frame: (entries: Entry[]): Chunk[] => ['[', ...joined(entries, 1), ']'],
}

/** The URL with more of a path after its own, which may be a proxy's prefix. */
export function below(base: URL, ...segments: string[]): URL {
  const url = new URL(base)
  url.pathname = [url.pathname.replace(/\/$/, ''), ...segments].join('/')
  return url
}

/** Writes the entries of each heading together, as the members of a JSON array. */
export function underHeadings(
  entries: Entry[],
  write: (heading: string, entries: Entry[]) => Chunk[],
): Chunk[] {
  const groups = Map.groupBy(entries, (entry) => entry.heading)
  return [...groups].flatMap(([heading, members]) => [',', ...write(heading, members)]).slice(1)
}
