// Builds what the npm package ships, into dist/.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import process from 'node:process'
import { configJsonSchema } from '../src/collector/config/json-schema.ts'
import { bundledFunctions, splitFunctions } from '../src/tools/bundled-functions.ts'
import { prebuiltParts } from './prebuilt.ts'

/** The modules whose declarations make up the library's. They import no types from others. */
const PUBLIC = [
  'index',
  'runtimes/library/breaker',
  'runtimes/library/collector',
  'pipeline/streams/authoring',
]

process.chdir(join(import.meta.dirname, '..'))
rmSync('dist', { recursive: true, force: true })

// Each command and function is a chunk of its own, and no package is looked up on disk, so `serve` starts fast.
const plugins = await prebuiltParts()
const { metafile } = await Bun.build({
  entrypoints: ['main.ts'],
  outdir: 'dist/cli',
  target: 'bun',
  splitting: true,
  minify: { whitespace: true, syntax: true },
  metafile: true,
  plugins: [splitFunctions, ...plugins],
})

// These run on Deno too, and share their packages with the program that imports them.
await Bun.build({
  entrypoints: ['main.ts', 'src/index.ts', 'src/runtimes/deno-deploy.ts'],
  outdir: 'dist/library',
  naming: { entry: '[name].js' },
  target: 'node',
  splitting: true,
  packages: 'external',
  plugins: [bundledFunctions, ...plugins],
})

await Bun.write('dist/schema.json', JSON.stringify(configJsonSchema(), null, 2))
await Bun.write('dist/LICENSES.txt', licensesOf(Object.keys(metafile?.inputs ?? {})))

if (existsSync('node_modules/typescript')) {
  const flags = '--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve'.split(
    ' ',
  )
  const sources = PUBLIC.map((name) => `src/${name}.ts`)
  await Bun.$`${process.execPath} run tsc ${flags} --rootDir src --outDir dist/types ${sources}`
} else console.error('The types were not built: TypeScript is a development dependency')

/** The notices of the packages that the command's bundle holds. */
function licensesOf(inputs: string[]): string {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [])
  const notices = [...new Set(folders)].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^(?:licen[sc]e|notice)/i.test(name))
      .map((name) => {
        const text = readFileSync(join(folder, name), 'utf8')
        return `${folder.split('node_modules/').at(-1)}\n\n${text}`
      }),
  )
  return notices.join('\n\n')
}
