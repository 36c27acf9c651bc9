import type { BunPlugin } from 'bun'

function rewritingTable(rewrite: (source: string) => string): BunPlugin {
  return {
    name: 'function-table',
    setup(build) {
      build.onLoad({ filter: /pipeline[\\/]functions[\\/]table\.ts$/ }, async ({ path }) => ({
        contents: rewrite(await Bun.file(path).text()),
        loader: 'ts',
      }))
    },
  }
}

/** For a bundle that Bun runs, which loads a required chunk only when it is asked for. */
export const splitFunctions = rewritingTable((source) => source.replaceAll('load(', 'require('))

/**
 * For other runtimes, the table becomes plain imports. Within one chunk, Bun's bundler can leave a
 * module unrun that is both required and imported through another's exports.
 */
export const bundledFunctions = rewritingTable((source) => {
  const rows = [...source.matchAll(/(\w+): \(\) => load\(('.+')\)\.(\w+)/g)]
  const imports = rows.map(([, , file, name]) => `import { ${name} } from ${file}\n`)
  const loaders = rows.map(([, id, , name]) => `${id}: () => ${name}`)
  return `${imports.join('')}export const loaders = { ${loaders} }`
})
