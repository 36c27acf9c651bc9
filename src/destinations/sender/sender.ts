import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import { steadyClock } from '../../core/clock.ts'
import { messageOf } from '../../core/log.ts'
import type { Batch } from '../../event/batch.ts'
import type { Destination, Outcome, Problem } from '../destination.ts'
import { Output } from '../encoding/output.ts'
import type { HttpConfig } from '../options.ts'
import { BareRefusals } from './bare-refusals.ts'
import { type Client, Failure, type HttpRequest } from './client.ts'
import {
  batchOf,
  bodyOf,
  type Entry,
  halves,
  type Part,
  partWith,
  RequestBuilder,
} from './parts.ts'
import { type Member, Pool } from './pool.ts'
import type { Call, Service, Verdict } from './service.ts'
import { verdictByStatus } from './status.ts'
import { mayAskAgain, PoisonDetector, withProbe } from './suspicion.ts'
import { Tally } from './tally.ts'

const compress = promisify(gzip)
const GZIP_LEVEL = 3
const LARGE_EVENT_BYTES = 2000
const GROWTH_MARGIN = 1.05
/** Ends a search for poisonous events, since the back end may have gone down meanwhile. */
const MAX_FAILURES_IN_A_ROW = 64
/** While none is accepted, so many events are tried in their order, and as many again at random. */
const BARE_REFUSALS_IN_ORDER = 16

/** Sends batches to any service over HTTP. */
export class HttpSender implements Destination {
  readonly lingerMilliseconds: number
  readonly maxConcurrency: number
  readonly #config: HttpConfig & { id: string }
  readonly #client: Client
  readonly #service: Service
  readonly #pool: Pool
  readonly #builder: RequestBuilder
  /** How much larger than its records the last batch was when encoded. */
  #growth = 1
  readonly #poisonDetector = new PoisonDetector()
  readonly #bareRefusals = new BareRefusals()

  constructor(config: HttpConfig & { id: string }, client: Client, service: Service) {
    this.lingerMilliseconds = config.lingerSec * 1000
    this.maxConcurrency = config.concurrency
    this.#config = config
    this.#client = client
    this.#service = service
    this.#builder = new RequestBuilder(service, config.maxRequestBytes)
    this.#pool = new Pool(
      service.urls,
      service.loadBalanced ?? true,
      steadyClock(client.host.clock),
    )
  }

  /** The requests of one batch go one by one, so a batch should fill about one. */
  get batchBytes(): number {
    const { maxEvents = Infinity } = this.#service
    const bytes = Math.ceil(this.#config.maxRequestBytes / this.#growth)
    return Math.min(bytes, maxEvents * LARGE_EVENT_BYTES)
  }

  async send(batch: Batch, signal: AbortSignal, onlyWaiting?: () => void): Promise<Outcome> {
    if (batch.isSuspect) this.#poisonDetector.suspect(batch)
    this.#bareRefusals.follow(batch)
    const tally = new Tally(batch)
    const out = new Output()
    let problem: Problem | undefined
    try {
      await this.#service.load?.()
      problem = await this.#send(batch, out, tally, signal)
    } catch (error) {
      problem = this.#problemOf(error)
    }
    this.#growth = Math.max(1, (out.length * GROWTH_MARGIN) / (batch.bytes.length + 1))
    out.recycle()
    if (tally.confirmations.length > 0) {
      onlyWaiting?.()
      await Promise.all(tally.confirmations)
    }
    const outcome = problem ? { retry: { batches: [batch], problem } } : tally.outcome()
    for (const rest of outcome.retry?.batches ?? []) this.#bareRefusals.follow(rest, batch)
    this.#poisonDetector.note(batch, outcome, tally.culprits.length > 0)
    return outcome
  }

  /** Gives the problem if nothing at all was settled. */
  async #send(batch: Batch, out: Output, tally: Tally, signal: AbortSignal) {
    const divide = (records: Batch) => this.#builder.divide(records, out, tally.refuse)
    const poisonDetector = this.#poisonDetector
    let stack = divide(batch).reverse()
    let isUntouched = true
    let failuresInARow = 0
    for (let part = stack.pop(); part; part = stack.pop()) {
      const request = this.#bareRefusals.nextRequest()
      const verdict = await this.#post(part, signal)
      if (verdict.is === 'failed') {
        const { problem } = verdict
        if (this.#service.needsOrder) problem.suspectAfter = undefined
        if (failuresInARow++ === 0 && isUntouched && poisonDetector.needsProbe(batch, problem)) {
          stack = withProbe([...stack, part])
          continue
        }
        const goesOn = mayAskAgain(problem)
        const maySift = !signal.aborted && failuresInARow <= (goesOn ? MAX_FAILURES_IN_A_ROW : 1)
        const smaller = maySift ? poisonDetector.sift(batch, part, problem, tally) : undefined
        if (!smaller && isUntouched) return problem
        isUntouched = false
        if (smaller && goesOn) {
          // Last, as the other half of a part that failed is likely to pass.
          stack.unshift(...smaller.reverse())
          continue
        }
        for (const { entries } of smaller ?? [part]) tally.retry(entries, problem)
        const unsent = stack.reverse().flatMap(({ entries }) => entries)
        tally.retry(unsent, problem)
        break
      }
      isUntouched = false
      if (verdict.is === 'accepted' || verdict.is === 'mixed') {
        poisonDetector.noteAccepted(batch, part)
        this.#bareRefusals.noteAccepted(request)
        failuresInARow = 0
      }
      stack.push(...settle(part, verdict, tally).reverse())
      const { length: refusals } = tally.bareRefusals
      if (refusals >= BARE_REFUSALS_IN_ORDER && !this.#bareRefusals.hasTakenOthers(batch)) {
        if (refusals === BARE_REFUSALS_IN_ORDER * 2) return settingsFault(tally)
        if (stack.length > 0) stack = withProbe(stack)
      }
      if (verdict.is === 'mixed' && verdict.mendable?.length) {
        const { entries } = part
        const mendable = verdict.mendable.map((place) => entries[place])
        stack.push(...divide(batchOf(mendable, batch)).reverse())
      }
      if ('confirmed' in verdict && verdict.confirmed) {
        const sent = part
        tally.confirmations.push(
          verdict.confirmed.then(
            (problem) => problem && tally.retry(taken(sent, verdict), problem),
          ),
        )
      }
    }
    const isBelieved = this.#bareRefusals.believe(batch, tally.bareRefusals)
    return isBelieved ? undefined : settingsFault(tally)
  }

  /** Offers a part to one back end after another, until one has a say on its events. */
  async #post(part: Part, signal: AbortSignal): Promise<Verdict> {
    const plain = bodyOf(part, this.#service)
    const body = await (this.#service.pack?.(plain) ??
      (this.#config.compress ? compress(plain, { level: GZIP_LEVEL }) : plain))
    const candidates = this.#pool.candidates()
    let suspicious: Verdict | undefined
    for (let turn = 0; ; turn++) {
      const member = candidates[turn]
      const verdict = await this.#ask(member, part, { plain, body }, signal)
      const problem = verdict.is === 'failed' ? verdict.problem : undefined
      this.#pool.report(member, problem)
      if ('confirmed' in verdict) {
        verdict.confirmed?.then((late) => late && this.#pool.report(member, late))
      }
      if (!problem || signal.aborted) return verdict
      // A back end that is down must not hide that another one fails on these very events.
      if (problem.suspectAfter) suspicious = verdict
      if (turn === candidates.length - 1) return suspicious ?? verdict
      const details = { subject: this.#config.id, cause: problem.message }
      this.#client.host.log.warn('A back end failed, so another one is tried', details)
    }
  }

  async #ask(
    { url }: Member,
    part: Part,
    { plain, body }: { plain: Uint8Array; body: Uint8Array },
    signal: AbortSignal,
  ): Promise<Verdict> {
    const { credentials, pack } = this.#service
    let call: Call | undefined
    let verdict: Verdict | undefined
    try {
      call = this.#service.call(url, part, signal)
      for (let mayRenew = true; !verdict; mayRenew = false) {
        const headers = { ...call.headers, ...this.#client.headers }
        if (body !== plain && !pack) headers['content-encoding'] = 'gzip'
        const request: HttpRequest = { url: call.url, method: call.method ?? 'POST', headers, body }
        if (credentials) Object.assign(headers, await credentials.headersFor(request, plain))
        const reply = await this.#client.exchange(request, signal)
        const isDenied = reply.status === 401 || reply.status === 403
        if (isDenied && mayRenew && credentials?.renew) credentials.renew(headers)
        else verdict = call.read?.(reply) ?? verdictByStatus(reply)
      }
    } catch (error) {
      verdict = { is: 'failed', problem: this.#problemOf(error) }
    }
    call?.settle?.(verdict.is === 'failed')
    return verdict
  }

  #problemOf(error: unknown): Problem {
    if (error instanceof Failure) return error.problem
    return { kind: 'config', message: this.#client.secrets.scrub(messageOf(error)) }
  }
}

const settingsFault = ({ bareRefusals }: Tally): Problem => ({
  kind: 'config',
  message: `Every event is refused, so a setting must be wrong: ${bareRefusals[0].reason}`,
  mayBeLocal: true,
})

/** Notes what a verdict settles, and gives the parts that are still to be sent. */
function settle(part: Part, verdict: Verdict, tally: Tally): Part[] {
  if (verdict.is === 'bisect' && part.entries.length > 1) return halves(part)
  if (verdict.is === 'bisect' && verdict.blames !== 'size') tally.bareRefusals.push(verdict)
  if (verdict.is === 'bisect' || verdict.is === 'refused') {
    for (const entry of part.entries) tally.refuse(entry, verdict.reason)
  }
  if (verdict.is !== 'mixed') return []
  const { entries } = part
  const { refused, failed, unreadFrom = entries.length } = verdict
  for (const [place, reason] of refused) tally.refuse(entries[place], reason)
  if (failed) {
    tally.retry(
      failed.places.map((place) => entries[place]),
      failed.problem,
    )
  }
  // In halves, lest a batch full of bad events be sent again whole for each of them.
  const unread = entries.filter((_entry, place) => place >= unreadFrom && !refused.has(place))
  return halves(partWith(part, unread))
}

/** The entries that the back end said it took. */
function taken({ entries }: Part, verdict: Verdict): Entry[] {
  if (verdict.is !== 'mixed') return entries
  const failed = new Set(verdict.failed?.places)
  return entries
    .slice(0, verdict.unreadFrom)
    .filter((_entry, place) => !verdict.refused.has(place) && !failed.has(place))
}
