// Compiles each module to build/, for the scripts and tests that need a part alone, and bundles those into dist/, which ships.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { createRequire, isBuiltin } from 'node:module'
import path from 'node:path'
import { build } from 'rolldown'

const { resolve } = createRequire(import.meta.url)

/**
 * Finding and linking many small modules would be most of what the plugin adds to vitest's start.
 * Each entry is bundled apart, so that what one process loads is not cut into pieces by what another shares with it.
 */
const ENTRIES = [
  'index',
  'cli/main',
  'vitest/grader/thread',
  'vitest/worker/environment',
  'vitest/worker/runner',
  'target/module-process',
  'snapshot/calls/stand-in',
]

/** Tests read no declarations. Without them tsc need not read any dependency's types, which is most of its time. */
const WITHOUT_DECLARATIONS = '--declaration false --declarationDir null --noResolve --types null --lib es5'.split(' ')

const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'))
/**
 * Whatever is not installed with the package is bundled: libraries that every replay loads, and the MCP SDK, which takes
 * 25 MB as packages. So is zod, which is a hundred modules. It is installed too, for the types and for the AI SDK.
 */
const INSTALLED = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
  (name) => name !== 'zod',
)
const isExternal = (id) => isBuiltin(id) || INSTALLED.some((name) => id === name || id.startsWith(`${name}/`))

/** The licences of the packages that these chunks hold. */
function noticesOf(chunks) {
  const ids = chunks.flatMap(({ moduleIds = [] }) => moduleIds.map((id) => id.replaceAll('\\', '/')))
  const folders = new Set(ids.flatMap((id) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []))
  const notices = [...folders].sort().map((folder) => {
    const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
    return `${folder.split('/node_modules/').at(-1)}\n\n${fs.readFileSync(path.join(folder, file), 'utf8')}`
  })
  return notices.join('\n\n')
}

function bundle(entry) {
  const file = path.resolve(`build/src/${entry}.js`)
  // What an entry imports at the start is one file, and what it imports on demand stays apart. The entry itself
  // stays apart too: it may await a chunk that imports the rest.
  const start = { name: `${path.basename(entry)}-start`, tags: ['$initial'], test: (id) => path.resolve(id) !== file }
  return build({
    input: { [entry]: file },
    platform: 'node',
    external: isExternal,
    output: {
      dir: 'dist/src',
      chunkFileNames: path.posix.join(path.posix.dirname(entry), 'chunks/[name].js'),
      codeSplitting: { groups: [start] },
      comments: { jsdoc: false },
    },
  })
}

/** A page of web/ is one script and one style sheet, which the product puts inline. */
async function bundlePage(name) {
  const { output } = await build({
    input: `web/${name}/main.tsx`,
    tsconfig: 'web/tsconfig.json',
    output: { file: `dist/web/${name}.js`, minify: true },
  })
  // A report is passed on by itself, so it carries its own.
  fs.appendFileSync(`dist/web/${name}.js`, `\n/*\n${noticesOf(output).replaceAll('*/', '')}*/`)
  const styles = ['shared/theme', 'shared/transcript', `${name}/${name}`].map((file) =>
    fs.readFileSync(`web/${file}.css`, 'utf8'),
  )
  fs.writeFileSync(`dist/web/${name}.css`, styles.join(''))
}

for (const folder of ['build', 'dist']) fs.rmSync(folder, { recursive: true, force: true })
// `npm run typecheck` checks the types; here that would only slow every install and test run.
const flags = ['--noCheck', ...(process.argv.includes('--no-declarations') ? WITHOUT_DECLARATIONS : [])]
execFileSync(process.execPath, [resolve('typescript/bin/tsc'), ...flags], { stdio: 'inherit' })
const chunks = []
for (const entry of ENTRIES) chunks.push(...(await bundle(entry)).output)
fs.writeFileSync('dist/NOTICES.txt', noticesOf(chunks))
for (const name of ['report', 'chat']) await bundlePage(name)
fs.chmodSync('dist/src/cli/main.js', 0o755)
