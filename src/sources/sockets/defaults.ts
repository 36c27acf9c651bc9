import type { Event } from '../../event/event.ts'
import type { MetadataValues } from '../../event/metadata.ts'
import { DEFAULT_KEYS } from './schema.ts'

/** A breaker outlasts reloads, and goes on giving the metadata that it began with. */
export function renewDefaults(events: Event[], old: MetadataValues, latest: MetadataValues): void {
  for (const name of DEFAULT_KEYS) {
    if (old[name] === latest[name]) continue
    for (const event of events) {
      if (event.metadata[name] === old[name]) event.setCopy(name, latest[name])
    }
  }
}
