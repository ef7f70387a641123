// What needs no real client. The rest is in tests/real.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { readSkills } from '../../src/recording/skills.ts'
import { findProgram } from '../../src/system/process/programs.ts'
import { driver } from '../../src/target/clients/claude-code.ts'
import { grantPrograms, TEXT_PROGRAMS } from '../../src/target/clients/programs.ts'
import { arrangeProject } from '../../src/target/clients/project-files.ts'
import { project, put, REPO, recorded, round, rubric, skill, temporaryFolder } from '../support/project.ts'

const CASE = { 'cases/A/prompt.md': 'Why?', 'cases/A/expected.md': rubric('`never says: leak`') }

test.each([
  [undefined, {}, /Claude Code is not installed.*npm install -g @anthropic-ai\/claude-code/],
  ['1.0.9', {}, /Claude Code 1\.0\.9 is too old.*npm install -g/],
  ['9.0.0', { tools: { commands: ['nosuchtool'] } }, /lists nosuchtool, which is not installed/],
  ['9.0.0', { tools: { mcp: { db: { command: ['nosuchtool'] } } } }, /MCP server db cannot start: nosuchtool/],
  ['9.0.0', { tools: { mcp: { db: { url: 'http://127.0.0.1:1', tokenEnv: 'DB_TOKEN' } } } }, /DB_TOKEN.* is not set/],
  [
    '9.0.0',
    { target: { type: 'claude-code', args: ['--dangerously-skip-permissions'] } },
    /turns the permissions of Claude Code off/,
  ],
])('version %s with %j is refused, with the remedy', async (version, settings, said) => {
  const p = project({ ...CASE, 'replayer.yaml': { target: { type: 'claude-code' }, ...settings } })
  if (version) fs.chmodSync(p.outside('bin/claude', `#!/bin/sh\necho '${version} (Claude Code)'\n`), 0o755)
  if (version) fs.symlinkSync(findProgram('git', process.env), p.at('../bin/git'))
  const run = await p.cli(['record'], { PATH: p.at('../bin') })
  expect(run.output).toMatch(said)
  expect([run.code, p.tree('fixtures'), p.tree('issues')]).toEqual([2, {}, {}])
})

test('the text programs read and filter, and neither write nor run another program', () => {
  const scratch = temporaryFolder()
  const folder = temporaryFolder()
  const { bin } = grantPrograms({ scratch, env: { PATH: process.env.PATH }, tools: { commands: [] } })
  put(folder, { in: 'b 1\na 2\na 2\n' })
  const sh = (line) => spawnSync('/bin/sh', ['-c', line], { cwd: folder, env: { PATH: bin }, encoding: 'utf8' })
  expect(sh("sort -rn -k2 in | uniq -f 0 | sed -n '1,1p'; find . -name in").stdout).toBe('a 2\n./in\n')
  const refused = [
    'sort -o out in',
    'sort -ro out in',
    'sort --out=out in',
    'uniq in out',
    'uniq - out <in',
    'sed -i s/a/b/ in',
    'sed -n "w out" in',
    'sed "1e touch out" in',
    'find . -exec touch out ";"',
    'find . -name in -delete',
    'awk 1 in',
    'xargs touch <in',
  ]
  expect(refused.filter((line) => sh(line).status === 0)).toEqual([])
  expect([fs.readdirSync(folder), fs.readFileSync(path.join(folder, 'in'), 'utf8')]).toEqual([
    ['in'],
    'b 1\na 2\na 2\n',
  ])
})

test('the client finds tracked skills of any layout, and nothing that is not pinned', () => {
  const files = {
    'team/db/slow/SKILL.md': '---\nname: slow\nallowed-tools:\n  - Bash\ndescription: Slow.\n---\nRead it.\n',
    'team/db/slow/ref/notes.md': 'Notes',
    '.claude/skills/kept/SKILL.md': skill('kept', 'Kept.'),
    '.claude/skills/stray/SKILL.md': skill('stray', 'Stray.'),
    '.claude/agents/helper.md': '---\nname: helper\npermissionMode: bypassPermissions\n---\nHelper',
    '.claude/settings.json': '{}',
    '.mcp.json': '{}',
    'CLAUDE.md': 'Own',
    'service/CLAUDE.md': 'Nested',
  }
  const top = temporaryFolder()
  const copy = project(files)
  put(top, { 'CLAUDE.md': 'Above' })
  put(path.join(top, 'app'), files)
  const skills = readSkills(path.join(top, 'app'), [
    'team',
    '.claude/skills/kept',
    '.claude/agents',
    '.claude/settings.json',
    '../CLAUDE.md',
  ])
  arrangeProject(copy.root, skills, driver, { named: [], instructions: ['CLAUDE.md'] })
  expect(copy.tree('.claude')).toEqual({
    '.claude/agents/helper.md': '---\nname: helper\n---\nHelper',
    '.claude/skills/kept/SKILL.md': skill('kept', 'Kept.'),
    '.claude/skills/slow/SKILL.md': '---\nname: slow\ndescription: Slow.\n---\nRead it.\n',
    '.claude/skills/slow/ref/notes.md': 'Notes',
  })
  expect([copy.read('CLAUDE.md'), copy.has('service/CLAUDE.md'), copy.has('.mcp.json')]).toEqual([
    'Above\n\nOwn',
    false,
    false,
  ])
})

test.each([
  ['claude-code/api-error', 1, /exited with code 1, and its output says: API Error: 400/],
  ['claude-code/turn-limit', 0, /its output says: Reached maximum number of turns/],
  ['claude-code/question', 0, /its client denied these calls: \w+\(/],
  ['codex/api-error', 0, /its output says: .*invalid_request_error/],
])("a command that prints %s and exits %i fails in the client's words", async (sample, code, said) => {
  const stream = path.join(REPO, 'tests/samples/transcripts', sample, 'stream.jsonl')
  const target = { type: 'command', command: ['sh', '-c', `cat "$0"; exit ${code}`, stream] }
  const p = project({
    ...recorded('A', ['`never says: leak`'], [round('Good.')]),
    ...CASE,
    'replayer.yaml': { target },
  })
  const before = p.tree('fixtures')
  expect((await p.cli(['record'])).output).toMatch(said)
  expect([p.tree('fixtures'), p.tree('issues')]).toEqual([before, {}])
})

test('the manual gives the tested versions and the text programs', () => {
  const read = (name) => fs.readFileSync(path.join(REPO, name), 'utf8')
  const versions = Object.entries(JSON.parse(read('tests/real/versions.json')))
    .filter(([name]) => name !== 'kubernetes-mcp-server')
    .map((pair) => pair.join(' | '))
  const wanted = [...versions, ...TEXT_PROGRAMS.map((name) => `\`${name}\``)]
  expect(wanted.filter((text) => !read('docs/clients.md').includes(text))).toEqual([])
})
