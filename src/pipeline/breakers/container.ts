import { type ByteText, sliceText } from '../../core/bytes.ts'
import { JsonScanner } from '../../formats/json/scanner.ts'
import type { Emitter } from './emitter.ts'
import { jsonLines } from './json.ts'
import { Pieces, type Take } from './pieces.ts'
import { splitLines } from './split-lines.ts'
import type { BreakerType, Splitter } from './splitter.ts'

/** A line of a container runtime's log, which holds a part of a line that the container wrote. */
interface Part {
  stream: string
  isLast: boolean
  /** It may as well be a whole line, if no last part follows it. */
  mayBeWhole: boolean
  before: string
  message: string
  after: string
}

interface Runtime {
  lines(emitter: Emitter, take: Take): Splitter
  /** A quick test that nearly all lines pass. */
  endsLine(line: ByteText): boolean
  partOf(line: ByteText): Part | undefined
}

const CRI_HEAD = /^\S+ (stdout|stderr) ([PF])\S* ?/

/** Any other CR is the container's own, as in a progress bar. */
const RETURN_BEFORE_HEAD = /\r(?=\S+ std(?:out|err) [PF])/

const CRI: Runtime = {
  lines(emitter, take) {
    const takeEach: Take = (text, start, end) => {
      const whole = sliceText(text, start, end)
      if (!whole.includes('\r')) return take(text, start, end)
      for (const line of whole.split(RETURN_BEFORE_HEAD)) take(line as ByteText, 0, line.length)
    }
    return splitLines(new Pieces(emitter, takeEach), false, false)
  },
  endsLine: (line) => line.charAt(line.indexOf(' ') + ' stdout '.length) === 'F',
  partOf(line) {
    const [before, stream, tag] = CRI_HEAD.exec(line) ?? []
    if (!before) return undefined
    const message = line.slice(before.length)
    return { stream, isLast: tag === 'F', mayBeWhole: false, before, message, after: '' }
  },
}

const DOCKER_HEAD = /^\{\s*"log"\s*:\s*"/
const DOCKER_STREAM = /"stream"\s*:\s*"(stdout|stderr)"/
const DOCKER_PART_BYTES = 16_384

const DOCKER: Runtime = {
  lines: (emitter, take) => splitLines(new Pieces(emitter, take)),
  endsLine(line) {
    const lineFeed = line.indexOf('\\n","stream":')
    return lineFeed > 0 && line[lineFeed - 1] !== '\\'
  },
  partOf(line) {
    const before = DOCKER_HEAD.exec(line)?.[0] ?? ''
    const end = before ? new JsonScanner(line).string(before.length - 1) - 1 : -1
    const message = line.slice(before.length, end)
    const after = line.slice(end)
    const stream = end < 0 ? undefined : DOCKER_STREAM.exec(after)?.[1]
    if (!stream) return undefined
    const isLast = message.replaceAll('\\\\', '/').endsWith('\\n')
    // Some shippers strip the `\n` of every line.
    const mayBeWhole = message.length < DOCKER_PART_BYTES
    return { stream, isLast, mayBeWhole, before, message, after }
  },
}

/** Splits into lines, and hands `take` each once its parts are joined. Streams may alternate. */
function splitJoining(runtime: Runtime, emitter: Emitter, take: Take): Splitter {
  const streams = new Map<string, { parts: Part[]; bytes: number }>()
  const inOrder = new Set<Part>()

  /** A joined line is its first part's, with the whole message and, for CRI, the last part's tag. */
  function takeJoined(parts: Part[]): void {
    const [{ before, after }] = parts
    const head = parts.at(-1)?.isLast ? before.replace(' P', ' F') : before
    const line = head + parts.map(({ message }) => message).join('') + after
    take(line as ByteText, 0, line.length)
  }

  /** Gives up waiting for last parts, and tells whether lines are left unfinished by that. */
  function flush(): boolean {
    const areParts = [...inOrder].every((part) => !part.mayBeWhole)
    if (areParts) for (const { parts } of streams.values()) takeJoined(parts)
    else for (const part of inOrder) takeJoined([part])
    streams.clear()
    inOrder.clear()
    return areParts
  }

  function add(text: ByteText, start: number, end: number): void {
    const line = sliceText(text, start, end)
    const part = streams.size === 0 && runtime.endsLine(line) ? undefined : runtime.partOf(line)
    if (!part) {
      take(text, start, end)
      return
    }
    const isFull = (streams.get(part.stream)?.bytes ?? 0) + line.length > emitter.maxBytes
    if (isFull && flush()) emitter.countCut()
    const open = streams.get(part.stream) ?? { parts: [], bytes: 0 }
    streams.set(part.stream, open)
    open.parts.push(part)
    open.bytes += line.length
    inOrder.add(part)
    if (!part.isLast) return
    streams.delete(part.stream)
    for (const each of open.parts) inOrder.delete(each)
    takeJoined(open.parts)
  }

  const split = runtime.lines(emitter, add)
  return (text, final) => {
    const done = split(text, final)
    if (final) flush()
    emitter.keptFrom = streams.size > 0 ? (emitter.keptFrom ?? emitter.offset) : undefined
    return done
  }
}

export const cri: BreakerType = () => (emitter) =>
  splitJoining(CRI, emitter, (text, start, end) => emitter.text(text, start, end))

export const docker: BreakerType = (config, timer) =>
  jsonLines(config, timer, (emitter, take) => splitJoining(DOCKER, emitter, take))
