import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { REPLAYER, VITEST } from './live-project.mjs'
import { OUR_PACKAGES, PLUGIN_CONFIG, temporaryProject, writeFiles } from './temporary-project.mjs'
import { REPORT_PEAK } from './timing.mjs'
import { CHECKS, caseId, conversationOf, rubricOf, tableOf } from './workload.mjs'

export const THREADS_CONFIG = `export default { test: { pool: 'threads', isolate: false } }\n`

export const vitestSide = (root, tests, vitest = VITEST) => ({
  root,
  args: [...REPORT_PEAK, vitest, 'run', '--reporter=dot'],
  passed: (output) => output.includes(`Tests  ${tests} passed (${tests})`),
})

const rubricFile = (index) => `cases/${caseId(index)}/expected.md`

/** Imports the first case with the real command. The others are copies about other tables, which is far quicker. */
export function replaySide(size) {
  const transcript = `${caseId(0)}.json`
  const root = temporaryProject(
    { 'vitest.config.ts': PLUGIN_CONFIG, [rubricFile(0)]: rubricOf(0), [transcript]: conversationOf(0) },
    OUR_PACKAGES,
  )
  execFileSync(process.execPath, [REPLAYER, 'import', transcript], { cwd: root, env: { HOME: root }, stdio: 'pipe' })
  const recording = path.join(root, 'fixtures', caseId(0))
  const trials = fs.readdirSync(recording).map((name) => [name, fs.readFileSync(path.join(recording, name), 'utf8')])
  for (let index = 1; index < size; index++) {
    const copies = trials.map(([name, text]) => [
      `fixtures/${caseId(index)}/${name}`,
      text.replaceAll(tableOf(0), tableOf(index)),
    ])
    writeFiles(root, { [rubricFile(index)]: rubricOf(index), ...Object.fromEntries(copies) })
  }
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
