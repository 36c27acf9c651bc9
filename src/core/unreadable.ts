import { codeOf, messageOf } from './log.ts'

const CAUSES = new Map([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'permission is denied'],
])

/** The error for a file that could not be read. The system's own doesn't always name the file. */
export function unreadable(path: string, error: unknown): Error {
  const code = codeOf(error)
  const cause = CAUSES.get(code ?? '') ?? messageOf(error)
  return Object.assign(new Error(`Cannot read ${path}: ${cause}`), { code })
}
