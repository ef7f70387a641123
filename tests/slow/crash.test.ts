import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { test } from 'vitest'
import { REPO } from '../support/project.ts'

// The script takes its commands in turn, so two halves keep two cores busy.
test.concurrent.for(['import record file review', 'postmortem freeze redact'])(
  'nothing is lost to kills, to eight runs at once, or to a full disk: %s',
  { timeout: 600_000 },
  async (half, { expect }) => {
    const commands = half.split(' ').map((command) => `--command=${command}`)
    const args = [path.join(REPO, 'scripts/crash-test.mjs'), `--kills=${2 * commands.length}`, ...commands]
    const { stdout } = await promisify(execFile)(process.execPath, args)
    expect(stdout.match(/^ok /gm)).toHaveLength(3 * commands.length)
  },
)
