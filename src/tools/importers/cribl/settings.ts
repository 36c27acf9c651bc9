import type { Fields } from '../../../core/values.ts'
import { type Item, isBlank, itemIn, recordIn, tidy, withoutNulls } from './bundle.ts'
import type { Conversion, Origin } from './draft.ts'

/** Labels, and the tuning of Cribl's own sockets, buffers, retries and files, which Breakwater does its own way. */
const TUNING =
  /^(id|type|description|streamtags|status|notifications|criblSource|__|pq|max(?!Payload)|response|timeoutRetry|retry|keepAlive|useRoundRobin|dnsResolve|loadBalanceStats|excludeSelf|failedRequest|safeHeaders|flushPeriod|totalMemory|concurrency|activityLog|socketTimeout|requestTimeout|connectionTimeout|staleChannel|enableHealth|emitToken|useFwd|dropControl|reuseConn|stagePath|addIdToStage|removeEmpty|emptyDir|directoryBatch|writeHigh|deadletter|onDiskFull|verifyPerm|compressionLevel|signatureVersion|durationSeconds|baseFileName|fileNameSuffix|orphans|forceClose|elasticVersion|otlpVersion|messageFormat|batchByTags)/

/** Cribl also takes these numbers in quotes, and a variable gives them as text. */
const NUMERIC = /^port$|(?:Port|Ms|Sec|Timeout|Size|Cxn|KB)$/

/** The text of an expression that is a constant, or of a plain name. */
export function constantOf(expression: unknown): string | undefined {
  const text = String(expression ?? '').trim()
  return (
    /^(['"`])([^'"`\\]*)\1$/.exec(text)?.[2].match(/^(?!.*\$\{).*/)?.[0] ??
    /^[\w./-]+$/.exec(text)?.[0]
  )
}

/** The settings of a source or destination. It notes which are read, so that the rest can be reported. */
export class Settings {
  readonly values: Fields
  readonly origin: Origin
  readonly conversion: Conversion
  readonly #unread: Set<string>

  constructor({ id, place, value }: Item, conversion: Conversion) {
    const values = withoutNulls(value)
    for (const [key, name] of Object.entries(values)) {
      // `__template_url` binds `url` to a variable.
      if (!key.startsWith('__template_')) continue
      const variable = itemIn(conversion.visible, 'vars', name)
      const bound = key.slice('__template_'.length)
      values[bound] = constantOf(recordIn(variable?.value).value) ?? values[bound]
    }
    for (const [key, value] of Object.entries(values)) {
      if (NUMERIC.test(key) && /^\d+$/.test(String(value))) values[key] = Number(value)
    }
    this.#unread = new Set(
      Object.keys(values).filter((key) => !TUNING.test(key) && !isBlank(values[key])),
    )
    this.values = new Proxy(values, {
      get: (target, key: string) => {
        this.#unread.delete(key)
        return target[key]
      },
    })
    this.origin = { name: id, place }
    this.conversion = conversion
  }

  report(kind: 'outside' | 'unsupported', reason: string): void {
    this.conversion.draft.report(this.origin, kind, reason)
  }

  /** Those of these settings that have another value than the usual one. */
  changed(usual: Fields): Fields {
    const given = Object.keys(usual).map((key) => [key, this.values[key]])
    return tidy(Object.fromEntries(given.filter(([, value]) => value !== '')), usual)
  }

  /** Settings with these values, or with any where that is `undefined`, change nothing. */
  accept(usual: Fields): void {
    for (const [key, value] of Object.entries(usual)) {
      const wasUnread = this.#unread.has(key)
      const given = JSON.stringify(this.values[key])
      if (wasUnread && value !== undefined && given !== JSON.stringify(value)) this.#unread.add(key)
    }
  }

  reportUnread(): void {
    if (this.#unread.size === 0) return
    this.report('unsupported', `It works without these settings: ${[...this.#unread].join(', ')}.`)
  }

  /** The id by which the whole config knows a pipeline that these settings name. */
  pipelineId(id: unknown): string | undefined {
    const { bundle, prefix } = this.conversion
    return isBlank(id) ? undefined : (bundle.pipelines.has(String(id)) ? prefix : '') + id
  }
}
