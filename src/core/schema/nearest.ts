import { distance } from 'fastest-levenshtein'
import { NotFound } from './config-error.ts'

const wordsOf = (name: string) => name.split(/[_-]|(?=[A-Z])/).map((word) => word.toLowerCase())

/** The end of an error message that points from a wrong name to the nearest right one. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const wrong = name.toLowerCase()
  // A name may be one word of the right one, as "hec" is of "splunk_hec" and "port" of "tcpPort".
  const away = (other: string) =>
    wordsOf(other).includes(wrong) ? 1.5 : distance(wrong, other.toLowerCase())
  const [nearest] = [...known].sort((first, second) => away(first) - away(second))
  return nearest === undefined ? '' : `; did you mean "${nearest}"?`
}

/** Whether one name could be a slip for the other. */
export function isAlike(name: string, other: string): boolean {
  const [one, two] = [name.toLowerCase(), other.toLowerCase()]
  const sharesWord = wordsOf(name).some((word) => wordsOf(other).includes(word))
  return sharesWord || distance(one, two) <= Math.max(2, one.length / 3)
}

export const byId = <Entry extends { id: string }>(entries: readonly Entry[]) =>
  new Map(entries.map((entry) => [entry.id, entry]))

/** The entry with that id, or an error that names the nearest one. */
export function findById<Entry>(
  entries: ReadonlyMap<string, Entry>,
  id: string,
  kind: string,
): Entry {
  const entry = entries.get(id)
  if (entry === undefined) throw new NotFound({ kind, id }, didYouMean(id, entries.keys()))
  return entry
}
