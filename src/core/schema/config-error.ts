import { messageOf } from '../log.ts'

export type ConfigPath = readonly (string | number)[]

export interface ConfigProblem {
  path: ConfigPath
  cause: string
  /** The last key of the path is none that its section has. */
  isUnknownKey?: boolean
  /** What the config names there, but lacks. */
  missing?: Missing
}

export interface Missing {
  /** Such as `pipeline`. */
  kind: string
  id: string
}

export class NotFound extends Error {
  readonly missing: Missing

  constructor(missing: Missing, advice = '') {
    super(`There is no ${missing.kind} "${missing.id}"${advice}`)
    this.missing = missing
  }
}

/** What is wrong with a config, and where in it. */
export class ConfigError extends Error {
  readonly problems: readonly ConfigProblem[]

  constructor(problems: readonly ConfigProblem[]) {
    super(
      problems
        .map(({ path, cause }) => (path.length ? `${formatPath(path)}: ${cause}` : cause))
        .join('\n'),
    )
    this.problems = problems
  }
}

export function formatPath(path: ConfigPath): string {
  return path
    .map((key, depth) => (typeof key === 'number' ? `[${key}]` : depth ? `.${key}` : key))
    .join('')
}

function problemOf(error: unknown): ConfigProblem {
  const problem = { path: [], cause: messageOf(error) }
  let root = error
  while (root instanceof Error && root.cause) root = root.cause
  return root instanceof NotFound ? { ...problem, missing: root.missing } : problem
}

/** The error as one that lies below `path`. */
export function errorAt(path: ConfigPath, error: unknown): ConfigError {
  if (error instanceof PlacedError) return error
  const problems = error instanceof ConfigError ? error.problems : [problemOf(error)]
  return new ConfigError(
    problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] })),
  )
}

/** Compiles the part of the config at `path`, so that whatever it throws says where. Calls nest. */
export function at<Result>(path: ConfigPath, compile: () => Result): Result {
  try {
    return compile()
  } catch (error) {
    throw errorAt(path, error)
  }
}

/** What `at` does, for a promise's `catch`. */
export const throwAt =
  (path: ConfigPath) =>
  (error: unknown): never => {
    throw errorAt(path, error)
  }

class PlacedError extends ConfigError {}

/** As `at`, with a path from the config's root: for a part that another one refers to. */
export function atRoot<Result>(path: ConfigPath, compile: () => Result): Result {
  try {
    return compile()
  } catch (error) {
    throw new PlacedError(errorAt(path, error).problems)
  }
}
