// Compiles each module to build/, for the scripts and tests that need a part alone, and bundles those into dist/, which ships.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'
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

function bundle(entry) {
  const file = path.resolve(`build/src/${entry}.js`)
  // What an entry imports at the start is one file, and what it imports on demand stays apart. The entry itself
  // stays apart too: it may await a chunk that imports the rest.
  const start = { name: `${path.basename(entry)}-start`, tags: ['$initial'], test: (id) => path.resolve(id) !== file }
  return build({
    input: { [entry]: file },
    platform: 'node',
    external: (id) => !id.startsWith('.') && !path.isAbsolute(id),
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
  const notices = ['preact', 'marked', 'diff', 'eventsource-parser'].map((library) =>
    fs.readFileSync(`node_modules/${library}/LICENSE`, 'utf8'),
  )
  await build({
    input: `web/${name}/main.tsx`,
    tsconfig: 'web/tsconfig.json',
    output: {
      file: `dist/web/${name}.js`,
      minify: true,
      postBanner: `/*\n${notices.join('\n').replaceAll('*/', '')}*/`,
    },
  })
  const styles = ['shared/theme', 'shared/transcript', `${name}/${name}`].map((file) =>
    fs.readFileSync(`web/${file}.css`, 'utf8'),
  )
  fs.writeFileSync(`dist/web/${name}.css`, styles.join(''))
}

for (const folder of ['build', 'dist']) fs.rmSync(folder, { recursive: true, force: true })
// `npm run typecheck` checks the types; here that would only slow every install and test run.
const flags = ['--noCheck', ...(process.argv.includes('--no-declarations') ? WITHOUT_DECLARATIONS : [])]
execFileSync(process.execPath, [resolve('typescript/bin/tsc'), ...flags], { stdio: 'inherit' })
for (const entry of ENTRIES) await bundle(entry)
for (const name of ['report', 'chat']) await bundlePage(name)
fs.chmodSync('dist/src/cli/main.js', 0o755)
