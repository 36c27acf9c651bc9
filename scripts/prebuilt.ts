import { dirname } from 'node:path'
import { prebuiltConsole } from '../src/console/build.ts'
import { runtimeCode } from '../src/runtimes/cloudflare/bundle/runtime-code.ts'

/** The Kafka client's codecs read a file of WebAssembly, but for the entry that holds it. */
const inlinedCodecs: Bun.BunPlugin = {
  name: 'inlined-codecs',
  setup(build) {
    build.onResolve({ filter: /^@platformatic\/wasm-utils$/ }, ({ path, importer }) => ({
      path: Bun.resolveSync(`${path}/bundled`, dirname(importer)),
    }))
  },
}

/** Plugins that put into a release what a checkout builds from its sources when it is needed. */
export async function prebuiltParts(): Promise<Bun.BunPlugin[]> {
  const contents = `export const runtimeCode = async () => ${JSON.stringify(await runtimeCode())}`
  const prebuiltWorker: Bun.BunPlugin = {
    name: 'prebuilt-worker',
    setup(build) {
      build.onLoad({ filter: /bundle[\\/]runtime-code\.ts$/ }, () => ({ contents, loader: 'js' }))
    },
  }
  return [inlinedCodecs, prebuiltWorker, await prebuiltConsole()]
}
