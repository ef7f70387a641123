import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { REPLAYER, VITEST } from './live-project.mjs'
import { OUR_PACKAGES, PLUGIN_CONFIG, temporaryProject, writeFiles } from './temporary-project.mjs'
import { REPORT_PEAK } from './timing.mjs'
import { CHECKS, caseId, conversationOf, rubricOf } from './workload.mjs'

export const THREADS_CONFIG = `export default { test: { pool: 'threads', isolate: false } }\n`

export const vitestSide = (root, tests, vitest = VITEST) => ({
  root,
  args: [...REPORT_PEAK, vitest, 'run', '--reporter=dot'],
  passed: (output) => output.includes(`Tests  ${tests} passed (${tests})`),
})

const rubricFile = (index) => `cases/${caseId(index)}/expected.md`

/** Every case is imported with the real command, and so is sealed and pinned. */
export function replaySide(size) {
  const root = temporaryProject({ 'vitest.config.ts': PLUGIN_CONFIG }, OUR_PACKAGES)
  for (let index = 0; index < size; index++)
    writeFiles(root, { [rubricFile(index)]: rubricOf(index), [`inbox/${caseId(index)}.json`]: conversationOf(index) })
  execFileSync(process.execPath, [REPLAYER, 'import', 'inbox'], { cwd: root, env: { HOME: root }, stdio: 'ignore' })
  fs.rmSync(path.join(root, 'inbox'), { recursive: true })
  return vitestSide(root, size * CHECKS)
}

/** The least that vitest can take to report as many tests. */
export function floorSide(size) {
  const tests = size * CHECKS
  const files = {
    'vitest.config.ts': THREADS_CONFIG,
    'empty.test.js': `import { test } from 'vitest'\nfor (let n = 1; n <= ${tests}; n++) test(\`\${n}\`, () => {})\n`,
  }
  return vitestSide(temporaryProject(files, { vitest: OUR_PACKAGES.vitest }), tests)
}
