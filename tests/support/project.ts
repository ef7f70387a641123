import { execFileSync, spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { command, replay } from './in-process.ts'

export const REPO = fileURLToPath(new URL('../..', import.meta.url))
const BINS = {
  replayer: path.join(REPO, 'dist/src/cli/main.js'),
  vitest: path.join(REPO, 'node_modules/vitest/vitest.mjs'),
}

export const rubric = (...items) =>
  `# Expected\n\n## Scoring rubric\n\n${items.map((item) => `- [ ] ${item}\n`).join('')}`
export const skill = (name, body, description = `About ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`

/** One round of a transcript. A call is [name, arguments, status = 'ok', result = 'done']. */
export const round = (answer, calls = [], message = 'Diagnose it') => ({
  message,
  steps: calls.map(([name, args = {}, status = 'ok', result = 'done']) => ({
    type: 'call',
    name,
    arguments: args,
    status,
    ...(status !== 'stuck' && { result }),
  })),
  ...(answer !== undefined && { answer: { text: answer } }),
})
export const transcript = (...rounds) => ({ showsCalls: true, rounds })

/** The files of a case with these items and imported trials, each a list of rounds. */
export const recorded = (id, items, ...trials) => ({
  [`cases/${id}/expected.md`]: rubric(...items),
  ...Object.fromEntries(
    trials.map((rounds, index) => [
      `fixtures/${id}/trial-${index + 1}.json`,
      {
        version: 1,
        of: trials.length,
        source: { kind: 'import', skillsVerified: false },
        pins: { skills: {}, summaries: {}, case: {} },
        transcript: transcript(...rounds),
      },
    ]),
  ),
})

export function temporaryFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-test-')))
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  return folder
}

/** Values that are not text or bytes are written as JSON, which is also YAML. */
export function put(root, files) {
  for (const [name, value] of Object.entries(files)) {
    const file = path.join(root, name)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value))
  }
}

/** A user's project in a temporary folder, with the built package installed, for the length of one test. */
export function project(files = {}, env = {}) {
  const base = temporaryFolder()
  const root = path.join(base, 'project')
  const home = path.join(base, 'home')
  const at = (name) => path.join(root, name)
  fs.mkdirSync(home)
  put(root, {
    'package.json': { private: true, type: 'module' },
    '.gitignore': 'node_modules\n.vitest\n.vitest-reports\n',
    'vitest.config.ts': `import { replayer } from 'vitest-replayer'\nexport default { plugins: [replayer()] }\n`,
    ...files,
  })
  fs.mkdirSync(at('node_modules'))
  fs.symlinkSync(REPO, at('node_modules/vitest-replayer'))
  fs.symlinkSync(path.join(REPO, 'node_modules/vitest'), at('node_modules/vitest'))

  const place = (more = {}, cwd = '.') => ({
    cwd: at(cwd),
    env: { PATH: process.env.PATH, HOME: home, NO_COLOR: '1', ...env, ...more },
  })

  /**
   * Starts the built `replayer`, or `vitest`, as a process: for signals, servers, runs that overlap, and to see that a
   * command works as it ships and exits by itself. `output` grows as it prints, and `done` resolves with `code` set.
   */
  function start(bin, args, more = {}, cwd = '.') {
    const child = spawn(process.execPath, [BINS[bin], ...args], {
      ...place(more, cwd),
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    const run = { child, stdout: '', stderr: '', output: '', code: undefined, done: undefined }
    for (const stream of ['stdout', 'stderr']) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        run[stream] += text
        run.output += text
      })
    }
    run.done = new Promise((resolve) => child.on('close', (code) => resolve(Object.assign(run, { code }))))
    return run
  }

  const self = {
    root,
    home,
    at,
    start,
    write: (entries) => put(root, entries),
    read: (name) => fs.readFileSync(at(name), 'utf8'),
    has: (name) => fs.existsSync(at(name)),
    remove: (name) => fs.rmSync(at(name), { recursive: true }),
    /** Runs a command in this process. */
    cli: (args, more = {}, cwd = '.') => command(place(more, cwd), args),
    /** Grades every case in this process, for a test that wants outcomes and nothing of vitest or the reporters. */
    replay: (more = {}) => replay(place(more)),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: root,
        encoding: 'utf8',
        stdio: 'pipe',
      }),
    /** Writes a file outside the project, and returns its path. */
    outside(name, value) {
      put(base, { [name]: value })
      return path.join(base, name)
    },
    /** Every file below a folder, as { path: text }. */
    tree(name = '.') {
      const entries = self.has(name) ? fs.readdirSync(at(name), { withFileTypes: true }) : []
      const children = entries
        .filter((entry) => !['node_modules', '.git'].includes(entry.name))
        .map((entry) => {
          const child = path.posix.join(name, entry.name)
          return entry.isDirectory() ? self.tree(child) : { [child]: self.read(child) }
        })
      return Object.assign({}, ...children)
    },
    /** Imports { 'ID.ext': content }. */
    async import(transcripts, ...flags) {
      const inbox = fs.mkdtempSync(path.join(base, 'inbox-'))
      put(inbox, transcripts)
      const run = await self.cli(['import', inbox, ...flags])
      if (run.code !== 0) throw new Error(run.output)
      return run
    },
    /** Runs real vitest. `tests` holds the meta of each case test that ran, and `outcomes(ID)` one case's outcomes. */
    async vitest(args = [], more = {}, verb = ['run']) {
      const report = path.join(base, 'report.json')
      fs.rmSync(report, { force: true })
      const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`]
      const run = await start('vitest', [...verb, ...args, ...reporters], more).done
      const modules = fs.existsSync(report) ? JSON.parse(fs.readFileSync(report, 'utf8')).testResults : []
      const all = modules.flatMap((module) => module.assertionResults)
      const tests = all
        .filter(({ meta }) => meta?.replayer)
        .map(({ meta, status, title }) => ({ ...meta.replayer, status, title }))
        .sort((a, b) => a.case.localeCompare(b.case) || a.line - b.line)
      const outcomes = (id) => tests.filter((test) => test.case === id).map(({ outcome }) => outcome)
      return { ...run, all, tests, outcomes }
    },
  }
  return self
}
