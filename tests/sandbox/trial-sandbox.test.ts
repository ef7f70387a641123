import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { readSkills } from '../../src/recording/skills.ts'
import { openTrialSandbox } from '../../src/sandbox/trial-sandbox.ts'
import { filesBelow } from '../../src/system/files/walk.ts'
import { project, put, rubric, skill, temporaryFolder } from '../support/project.ts'
import { folderWith, gitIn, repositoryWith, sandboxTest } from '../support/sandbox.ts'

async function open(root, { env = {}, ...plan } = {}) {
  const sandbox = await openTrialSandbox({
    project: { root, settings: {}, env: { PATH: process.env.PATH, ...env } },
    skills: readSkills(root, undefined),
    caseFolder: path.join(root, 'cases/A'),
    tools: { commands: [], mcp: {}, env: {}, path: [] },
    env: Object.keys(env),
    ...plan,
  })
  onTestFinished(sandbox.close)
  const sh = async (line) => {
    const { stdout, stderr } = await sandbox.run(['sh', '-c', line], { mostBytes: 1e6 })
    return `${stdout}${stderr}`
  }
  const read = (name) => fs.readFileSync(path.join(sandbox.folder, name), 'utf8')
  return { ...sandbox, sh, read, files: () => filesBelow(sandbox.folder) }
}

const FILES = {
  '.gitignore': '*.tmp\n',
  'a.txt': 'a',
  'lib/b.txt': 'b',
  'lib/id_rsa': 'key',
  '.env': 'A=1',
  'cases/A/expected.md': 'answer',
  'cases/A/inputs/slow.log': 'slow',
  'fixtures/A/trial-1.json': '{}',
}
const COPIED = ['.gitignore', 'a.txt', 'inputs/slow.log', 'lib/b.txt']
const below = (folder) => Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`${folder}/${name}`, text]))

test.each([
  ['a repository', () => repositoryWith(FILES)],
  ['no repository', () => folderWith(FILES)],
  ['a subfolder', () => path.join(repositoryWith(below('app')), 'app')],
  ['an ignored folder', () => path.join(repositoryWith({ '.gitignore': 'app\n' }), 'app')],
])('in %s, the copy lacks answers, credentials and what git ignores', async (_, make) => {
  const root = make()
  put(root, { ...FILES, 'lib/c.tmp': 'ignored' })
  expect((await open(root)).files()).toEqual(COPIED)
})

test('a submodule is copied under its own ignore rules', async () => {
  const root = repositoryWith(FILES)
  const inner = repositoryWith({ '.gitignore': 'out\n', 'tool.sh': '' })
  gitIn(root, '-c', 'protocol.file.allow=always', 'submodule', 'add', inner, 'sub')
  put(root, { 'sub/out': '' })
  expect((await open(root, { files: ['sub'] })).files()).toEqual(['inputs/slow.log', 'sub/.gitignore', 'sub/tool.sh'])
  await expect(open(root, { files: ['lib', 'cases'] })).rejects.toThrow('names cases, which matches no file')
})

test('a link is kept only where it leads to something in the copy', async () => {
  const root = folderWith(FILES)
  const links = { ok: `${root}/a.txt`, answers: 'cases', key: '.env', out: folderWith({ x: '' }), loop: 'loop' }
  for (const [name, to] of Object.entries({ ...links, 'cases/A/inputs/hint': '../expected.md' }))
    fs.symlinkSync(to, path.join(root, name))
  const sandbox = await open(root)
  expect(sandbox.files()).toEqual([...COPIED, 'ok'])
  await sandbox.sh('echo changed > ok')
  expect([sandbox.read('a.txt'), fs.readFileSync(`${root}/a.txt`, 'utf8')]).toEqual(['changed\n', 'a'])
})

test('answers that lie elsewhere in the project, behind a link, are left out there too', async () => {
  const root = folderWith({ 'a.txt': '', 'incidents/A/expected.md': '', 'incidents/A/inputs/slow.log': '' })
  fs.symlinkSync('incidents', `${root}/cases`)
  expect((await open(root)).files()).toEqual(['a.txt', 'inputs/slow.log'])
})

sandboxTest('a skill that is left out does not show through PATH', async () => {
  const root = folderWith({ 'skills/a/bin/probe': '', 'skills/b/bin/probe': 'new' })
  const skills = readSkills(folderWith({ 'skills/b/bin/probe': 'old' }), undefined)
  const env = { PATH: `${root}/skills/a/bin:${root}/skills/b/bin:${process.env.PATH}` }
  expect(await (await open(root, { skills, env })).sh(`ls ${root}/skills; cat ${root}/skills/b/bin/probe`)).toBe(
    'b\nold',
  )
})

test("another copy's skills stand in for the project's, by every path", async () => {
  const root = folderWith({ 'shared/a/SKILL.md': 'new', 'shared/a/added.md': '', 'skills/b/SKILL.md': 'left out' })
  fs.symlinkSync('../shared/a', `${root}/skills/a`)
  const skills = readSkills(folderWith({ 'skills/a/SKILL.md': 'old' }), undefined)
  const sandbox = await open(root, { skills })
  expect(sandbox.files().map((name) => `${name} ${sandbox.read(name)}`)).toEqual([
    'shared/a/SKILL.md old',
    'skills/a/SKILL.md old',
  ])
  expect(sandbox.holdsSkills).toBe(true)
  put(skills.root, { 'skills/a/SKILL.md': 'edited meanwhile' })
  expect((await open(root, { skills })).holdsSkills).toBe(false)
})

test('a tracked file above the project is above the copy too', async () => {
  const root = path.join(repositoryWith({ 'AGENTS.md': 'rules', 'app/a.txt': '' }), 'app')
  const sandbox = await open(root, { skills: readSkills(root, ['../AGENTS.md']) })
  expect([sandbox.read('../AGENTS.md'), sandbox.files(), sandbox.holdsSkills]).toEqual(['rules', ['a.txt'], true])
})

test('a large copy is used again, with nothing of the last trial in it', async () => {
  const many = Object.fromEntries(Array.from({ length: 1500 }, (_, index) => [`d${index % 3}/${index}`, 'same']))
  const [root, elsewhere] = [folderWith(many), folderWith({ mine: '' })]
  const first = await open(root)
  const { ctimeMs } = fs.statSync(`${first.folder}/d0/0`)
  await first.sh(`cp -p d0/3 t; printf SAME > d0/3; touch -r t d0/3; rm -r d0/6 d1; ln -s ${elsewhere} d1; chmod 0 d2`)
  await first.close()
  expect(fs.existsSync(first.folder)).toBe(false)
  put(root, { 'd0/9': 'edit' })
  const second = await open(root)
  expect(fs.statSync(`${second.folder}/d0/0`).ctimeMs).toBe(ctimeMs)
  expect(Object.fromEntries(second.files().map((name) => [name, second.read(name)]))).toEqual({
    ...many,
    'd0/9': 'edit',
  })
  expect(fs.readdirSync(elsewhere)).toEqual(['mine'])
})

sandboxTest('the checkout, the home and other trials are hidden, and what the agent needs is read-only', async () => {
  const main = repositoryWith({ ...FILES, 'packages/own/index.js': 'console.log("workspace")' })
  const root = path.join(temporaryFolder(), 'tree')
  gitIn(main, 'worktree', 'add', root)
  const home = folderWith({ 'diary.txt': 'private', '.kube/config': 'cluster\n', 'opt/tool': '#!/bin/sh\necho tool' })
  put(root, { 'node_modules/dep/index.js': 'console.log("dep")' })
  fs.symlinkSync('../packages/own', `${root}/node_modules/own`)
  fs.chmodSync(`${home}/opt/tool`, 0o755)
  fs.mkdirSync(`${home}/.local/bin`, { recursive: true })
  fs.symlinkSync('opt', `${home}/current`)
  fs.symlinkSync('../../current/tool', `${home}/.local/bin/tool`)
  const PATH = `${home}/.local/bin:${home}:${root}:${process.env.PATH}`
  const env = { HOME: home, PATH, KUBECONFIG: `${home}/.kube/config` }
  const [sandbox, other] = [await open(root, { env, linksModules: true }), await open(root)]
  expect(await sandbox.sh(`tool; cat $KUBECONFIG; node -e 'require("dep"); require("own")'`)).toBe(
    'tool\ncluster\ndep\nworkspace\n',
  )
  const hidden = [`${root}/cases`, `${main}/cases`, `${main}/.git/HEAD`, `${home}/diary.txt`, other.folder]
  expect(await sandbox.sh(`ls -d ${hidden.join(' ')} 2>/dev/null`)).toBe('')
  const written = await sandbox.sh(`for f in $KUBECONFIG node_modules/dep/x ${home}/opt/tool; do touch $f; done`)
  expect(written.match(/Read-only/g)).toHaveLength(3)
  expect((await sandbox.run(['absent-program'], { mostBytes: 1 })).failure).toBe('was not found')
})

function isolated(script, target = {}, env = {}) {
  const TMPDIR = temporaryFolder()
  const settings = (more) => ({
    'replayer.yaml': {
      target: { type: 'command', command: ['sh', 'agent.sh'], format: 'text', isolate: true, ...more },
      followUps: 0,
    },
  })
  const files = { 'cases/A/expected.md': rubric('`says: done`'), 'skills/a/SKILL.md': skill('a', 'Look.') }
  const p = project({ ...files, 'agent.sh': script, ...settings(target) }, { TMPDIR, ...env })
  return { p, left: () => trialsIn(TMPDIR), set: (more) => p.write(settings(more)) }
}

const trialsIn = (folder) =>
  fs
    .readdirSync(folder)
    .flatMap((name) => (name.startsWith('replayer-trials') ? fs.readdirSync(path.join(folder, name)) : []))

test('an isolated command gets its history and only the listed variables, whose tokens are redacted', async () => {
  const env = { GRAFANA: 'q8Zr4TbW1xKd7MvN3pLs', OTHER: 'unlisted' }
  const { p } = isolated('cat $REPLAYER_HISTORY; echo " done $GRAFANA $OTHER"', { env: ['GRAFANA'] }, env)
  await p.cli(['record'])
  const { source, transcript } = JSON.parse(p.read('fixtures/A/trial-1.json'))
  expect(transcript.rounds[0].answer.text.join('').trim()).toBe('{"version":1,"rounds":[]} done [REDACTED]')
  expect(source.skillsVerified).toBe(true)
})

test('turning isolate on, or changing files, makes a recording stale', async () => {
  const { p, set } = isolated('echo done', { isolate: undefined })
  const after = async (target) => {
    set(target)
    return (await p.start('vitest', ['run']).done).output
  }
  await p.cli(['record'])
  expect(await after({})).toMatch(/STALE.*the target's isolate/)
  await p.cli(['record'])
  expect(await after({ files: ['agent.sh'] })).toMatch(/STALE.*the target's files/)
}, 60_000)

test.each([
  [{ isolate: undefined, files: ['agent.sh'] }, 'add "isolate: true"'],
  [{ env: ['KUBECONFIG'] }, 'names KUBECONFIG, which is not set'],
])('record speaks of %j', async (target, message) => {
  expect((await isolated('echo done', target).p.cli(['record'])).output).toContain(message)
})

test('without bubblewrap it works, and says once what is not hidden', async () => {
  const PATH = temporaryFolder()
  for (const name of ['sh', 'git'])
    fs.symlinkSync(
      spawnSync('sh', ['-c', `command -v ${name}`])
        .stdout.toString()
        .trim(),
      `${PATH}/${name}`,
    )
  const { p, left } = isolated('echo done', {}, { PATH })
  p.write({ 'cases/B/expected.md': rubric('`says: done`') })
  const { code, output } = await p.start('replayer', ['record']).done
  expect([code, output.match(/are not hidden/g)?.length, left()]).toEqual([0, 1, []])
})

test.each([
  ['replayer', ['record'], 'SIGINT'],
  ['vitest', ['run'], 'SIGINT'],
  ['replayer', ['record'], 'SIGKILL'],
])('no sandbox outlasts %s %s after %s, or the next run that fails', { timeout: 60_000 }, async (bin, args, signal) => {
  const { p, left } = isolated('sleep 20')
  const run = p.start(bin, args, { REPLAYER_MODE: 'live' })
  await vi.waitFor(() => expect(left()).toHaveLength(1), 30_000)
  run.child.kill(signal)
  await run.done
  expect(left()).toHaveLength(signal === 'SIGKILL' ? 1 : 0)
  p.write({ 'agent.sh': 'exit 3' })
  expect((await p.start('replayer', ['record']).done).output).toContain('exited with code 3')
  expect(left()).toEqual([])
})
