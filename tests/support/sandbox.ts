import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { onTestFinished, test } from 'vitest'
import { openWorkbench, requireSandbox } from '../../src/agents/investigate/workbench/workbench.ts'
import { investigateSettings } from '../../src/config/investigate-settings.ts'
import { findProgram } from '../../src/system/process/programs.ts'

export const hasSandbox = await requireSandbox(process.env).then(
  () => true,
  () => false,
)

/** A test that needs bubblewrap. Without it the test is skipped, and says so, unless REQUIRE_ALL_TESTS=1. */
export function sandboxTest(name, body, timeout = undefined) {
  const why = findProgram('bwrap', process.env) ? 'cannot run here' : 'is not installed'
  if (hasSandbox || process.env.REQUIRE_ALL_TESTS === '1') test(name, body, timeout)
  else test.skip(`${name} (skipped: bubblewrap ${why})`, body)
}

/** A temporary folder with these files, for the length of one test. */
export function folderWith(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-test-')))
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }))
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), text)
  }
  return folder
}

export function gitIn(folder, ...args) {
  return execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@localhost', ...args], {
    cwd: folder,
    encoding: 'utf8',
    stdio: 'pipe',
  })
}

/** A repository with all these files in its one commit. */
export function repositoryWith(files) {
  const folder = folderWith(files)
  for (const args of [['init'], ['add', '--force', '.'], ['commit', '-m', 'Start']]) gitIn(folder, ...args)
  return folder
}

/** A workbench for the length of one test, with `sh(command)` added. */
export async function benchOn(source, { settings = {}, ...options } = {}) {
  const { signal } = new AbortController()
  const bench = await openWorkbench({
    source,
    settings: investigateSettings.parse(settings),
    env: process.env,
    unsafe: false,
    signal,
    ...options,
  })
  onTestFinished(bench.dispose)
  return { ...bench, sh: (command) => bench.run(command, signal) }
}
