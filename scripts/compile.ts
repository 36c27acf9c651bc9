// Builds the single-file executable: `bun scripts/compile.ts [FILE] [TARGET]`.
import { join, resolve } from 'node:path'
import process from 'node:process'
import { splitFunctions } from '../src/tools/bundled-functions.ts'
import { prebuiltParts } from './prebuilt.ts'

const [file = 'breakwater', target] = process.argv.slice(2)
const outfile = resolve(file)

await Bun.build({
  entrypoints: [join(import.meta.dirname, '../main.ts')],
  compile: {
    outfile,
    ...(target && { target: target as Bun.Build.CompileTarget }),
    autoloadDotenv: false,
    autoloadBunfig: false,
    // Users' stream modules may import packages.
    autoloadPackageJson: true,
    execArgv: ['--no-install'],
  },
  splitting: true,
  format: 'esm',
  // Bytecode halves the start. It is left out for other platforms, where no test runs it.
  bytecode: !target,
  minify: { whitespace: true, syntax: true },
  plugins: [splitFunctions, ...(await prebuiltParts())],
})
console.log(`Wrote ${outfile}`)
