import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { createRequire } from 'node:module'

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc')

fs.rmSync('dist', { recursive: true, force: true })
// `npm run typecheck` checks the types; here that would only slow every install and test run.
execFileSync(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' })
fs.chmodSync('dist/src/cli/main.js', 0o755)
