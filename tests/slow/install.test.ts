import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, inject, test } from 'vitest'
import { parse } from 'yaml'
import { project, put, REPO, rubric, skill, temporaryFolder } from '../support/project.ts'

/** Runs a script as a runner does, and resolves whatever its exit code. */
function shell(cwd, script, more = {}) {
  const env = { ...process.env, NO_COLOR: '1', ...more }
  return new Promise((resolve) =>
    execFile('bash', ['-eo', 'pipefail', '-c', script], { cwd, env }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, output: stdout + stderr }),
    ),
  )
}

const NPM = { ...inject('npmAccess'), npm_config_prefer_offline: 'true', npm_config_audit: 'false' }

async function must(cwd, script, more = NPM) {
  const { code, output } = await shell(cwd, script, more)
  expect(code, output).toBe(0)
}

/** Packs a copy with no scripts: `prepare` would rebuild dist/ under the tests that run beside this one. */
async function packInto(folder) {
  const { scripts, ...manifest } = JSON.parse(fs.readFileSync(path.join(REPO, 'package.json'), 'utf8'))
  const copy = temporaryFolder()
  for (const name of manifest.files) fs.cpSync(path.join(REPO, name), path.join(copy, name), { recursive: true })
  put(copy, { 'package.json': manifest })
  fs.mkdirSync(folder)
  await must(copy, 'npm pack --pack-destination "$TO"', { ...NPM, TO: folder })
}

/** The steps of a local action, with its default inputs. So it has no token, and publishes nothing. */
function stepsOf(folder) {
  const { inputs, runs } = parse(fs.readFileSync(path.join(folder, 'action.yml'), 'utf8'))
  const filled = (expression) =>
    /\.token\b/.test(expression) ? '' : inputs[/inputs\.([\w-]+)/.exec(expression)[1]].default
  return runs.steps.map(({ run, env }) => ({
    run,
    env: Object.fromEntries(Object.entries(env).map(([name, expression]) => [name, filled(expression)])),
  }))
}

test('a fresh clone installs the committed tarball, and the shipped workflow gates it', async () => {
  const p = project({
    'replayer.yaml': 'target: { type: command, command: [node, agent.mjs] }',
    'agent.mjs': "console.log('The disk is full.')",
    'skills/disk/SKILL.md': skill('disk', 'Run df.'),
    'cases/A/expected.md': rubric('`says: disk is full`'),
  })
  expect((await p.cli(['record'])).code).toBe(0)
  p.remove('node_modules')
  await packInto(p.at('vendor'))
  await must(p.root, 'npm install --save-dev --package-lock-only vitest@4 ./vendor/vitest-replayer-*.tgz')
  p.write({ '.github/workflows/gate.yml': fs.readFileSync(path.join(REPO, 'examples/workflows/gate.yml')) })
  p.git('init', '-b', 'main')
  p.git('add', '.')
  p.git('commit', '-m', 'Base')
  const clone = temporaryFolder()
  p.git('clone', '.', clone)
  fs.rmSync(p.root, { recursive: true })

  const { steps } = parse(fs.readFileSync(path.join(clone, '.github/workflows/gate.yml'), 'utf8')).jobs.gate
  for (const { run } of steps) if (run) await must(clone, run)
  const [action] = stepsOf(path.join(clone, steps.at(-1).uses))
  const summary = p.outside('summary.md', '')
  const gate = () => shell(clone, action.run, { ...action.env, GITHUB_BASE_REF: 'main', GITHUB_STEP_SUMMARY: summary })

  const unchanged = await gate()
  expect(unchanged.code, unchanged.output).toBe(0)
  await must(clone, 'npx --no -- vitest run', {})
  put(clone, { 'skills/disk/SKILL.md': skill('disk', 'Blame the network.') })
  const edited = await gate()
  expect([edited.code, edited.output]).toEqual([1, expect.stringMatching(/stale/i)])
  expect(fs.readFileSync(summary, 'utf8')).toContain('skills/disk/SKILL.md')
}, 300_000)
