import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { printRow, startTable } from './support/markdown.mjs'
import { manifestOf, REPO, temporaryProject } from './support/temporary-project.mjs'

const MOST_MEGABYTES = 150

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' })
const megabytesOnDisk = (root, name) => (Number.parseInt(run(root, 'du', '-sk', name), 10) * 1024) / 1e6

export function measure() {
  const method = 'The packed package and vitest 4 in an empty project, as `du` counts them. A MB is 1,000,000 bytes.'
  startTable('Install', method, ['Part', 'On disk, MB'])
  const root = temporaryProject()
  run(REPO, 'npm', 'pack', '--pack-destination', root)
  const tarball = fs.readdirSync(root).find((name) => name.endsWith('.tgz'))
  run(root, 'npm', 'install', '--no-audit', '--no-fund', `./${tarball}`, 'vitest@4')
  run(root, 'node_modules/.bin/replayer', '--help')
  const { version } = manifestOf(path.join(root, 'node_modules/vitest'))
  const total = megabytesOnDisk(root, 'node_modules')
  printRow(['The tarball', megabytesOnDisk(root, tarball).toFixed(1)])
  printRow(['vitest-replayer alone', megabytesOnDisk(root, 'node_modules/vitest-replayer').toFixed(1)])
  printRow([`All of node_modules, with vitest ${version}`, total.toFixed(1)])
  return [[`An install under ${MOST_MEGABYTES} MB, vitest included`, `${total.toFixed(1)} MB`, total < MOST_MEGABYTES]]
}
