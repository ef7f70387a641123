import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { REPO } from '../support/project.ts'

test.each(['import', 'record', 'postmortem', 'file', 'freeze', 'redact', 'review'])(
  '%s loses nothing to kills, to eight runs at once, or to a full disk',
  async (command) => {
    const script = path.join(REPO, 'scripts/crash-test.mjs')
    const { stdout } = await promisify(execFile)(process.execPath, [script, '--kills', '3', '--command', command])
    expect(stdout.match(/^ok /gm)).toHaveLength(3)
  },
  300_000,
)
