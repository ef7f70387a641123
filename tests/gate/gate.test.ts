import fs from 'node:fs'
import { expect, test } from 'vitest'
import { ACTIONS_BOT, loopbackGitHub } from '../support/github.ts'
import { project, round, rubric, skill, transcript } from '../support/project.ts'

/** It answers with its skill's last line, in which "a|b" gives the answers of trials 1, 2 and so on; the last repeats. */
const AGENT = `answers=$(tail -n 1 skills/disk/SKILL.md); echo x >> ../runs
answer=$(echo "$answers|" | cut -d'|' -f"$REPLAYER_TRIAL"); echo "\${answer:-\${answers##*|}}"`
const SETTINGS = { target: { type: 'command', command: ['sh', 'agent.sh'] }, followUps: 0 }

async function branch(files = {}, folder = '.') {
  const own = {
    'agent.sh': AGENT,
    'replayer.yaml': SETTINGS,
    'skills/disk/SKILL.md': skill('disk', 'full disk'),
    'cases/A/expected.md': rubric('Finds the cause `says: full`', 'Names the part `says: disk`'),
    ...files,
  }
  const p = project(Object.fromEntries(Object.entries(own).map(([name, value]) => [`${folder}/${name}`, value])))
  const cli = (args, env = {}) => p.cli(args, env, folder)
  await cli(['record'])
  const commit = () => ['add .', 'commit -qm Base'].map((line) => p.git(...line.split(' ')))
  p.git('init', '-qb', 'main')
  commit()
  p.git('checkout', '-qb', 'change')
  const runs = () => fs.readFileSync(p.at(`${folder}/../runs`), 'utf8').length / 2
  const before = runs()
  return {
    ...p,
    cli,
    commit,
    diagnoses: () => runs() - before,
    edit: (answers) => p.write({ [`${folder}/skills/disk/SKILL.md`]: skill('disk', answers) }),
    gate: (...flags) => cli(['gate', '--base', 'main', ...flags]),
  }
}

test("a regression is reported with the agent's words, on its line, and with the way to be sure", async () => {
  const p = await branch({}, 'tools/agent')
  p.edit('slow disk')
  await p.cli(['record'])
  const status = p.git('status', '--porcelain')
  const summary = p.outside('summary.md', '')
  const run = await p.cli(['gate', '--base', 'main'], { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary })
  expect(run.code).toBe(1)
  expect(run.stdout).toMatch(/^## Replayer gate: blocked\n\n- 1 regression/)
  expect(run.stdout).toMatch(/Finds the cause \| \*\*regression\*\* \| 1\/1 .*full disk \| 0\/1 .*slow disk/)
  expect(run.stdout).toMatch(/too few to be sure.*npx replayer record A --more \d/)
  expect(run.stdout).toMatch(/^::error file=tools\/agent\/cases\/A\/expected.md,line=5,/m)
  expect(fs.readFileSync(summary, 'utf8')).toContain('1 regression')
  expect(p.git('status', '--porcelain')).toBe(status)
})

test.for([
  ['full disk again', 0, (count) => count === 2],
  ['slow disk|full disk', 0, (count) => count > 2],
  ['full disk|slow disk', 1, (count) => count > 2],
])('live, the answers %j exit %i, and a replay agrees', async ([answers, code, isRightCount]) => {
  const p = await branch({
    'cases/B/expected.md': rubric('`says: disk`'),
    'cases/cases.yaml': '- { id: B, skills: [agent.sh] }',
  })
  p.edit(answers)
  const run = await p.gate('--live')
  expect([run.code, isRightCount(p.diagnoses())], run.output).toEqual([code, true])
  expect(run.stderr).toMatch(/^Estimate: 1 affected case, at least 2/)
  expect(Object.keys(p.tree('fixtures/A'))).toHaveLength(p.diagnoses())
  const offline = await p.gate()
  expect(offline.code).toBe(code)
  expect(offline.stdout).not.toContain('too few to be sure')
})

test('a budget that runs out is no pass, live or replayed', async () => {
  const p = await branch()
  p.edit('full disk|slow disk|full disk')
  expect([(await p.gate('--live', '--budget', '1')).code, p.diagnoses()]).toEqual([1, 0])
  const run = await p.gate('--live', '--budget', '3')
  expect([run.code, p.diagnoses() <= 3]).toEqual([1, true])
  expect(run.stdout).toContain('the budget ran out')
  expect((await p.gate()).code).toBe(1)
})

test.for([
  [
    'a known: mark',
    { 'cases/A/expected.md': rubric('Finds the cause `says: full` `known: ISS-0001`', 'Names the part `says: disk`') },
    /added known/,
  ],
  [
    'a rewording',
    { 'cases/A/expected.md': rubric('Finds the cause `says: slow`', 'Names the part `says: disk`') },
    /reworded/,
  ],
  ['a lower minPassRate', { 'replayer.yaml': { ...SETTINGS, minPassRate: 0.3 } }, /minPassRate went from 0.66 to 0.3/],
])('%s that hides a regression comes first, and needs to be accepted', async ([, files, said]) => {
  const p = await branch()
  p.edit('full disk|slow disk')
  p.write(files)
  await p.cli(['record', '--trials', '3'])
  const run = await p.gate()
  expect(run.code).toBe(1)
  expect(run.stdout.split('###')[1]).toMatch(said)
  expect((await p.gate('--accept-rubric-changes')).code).toBe(0)
})

test('an override that hides a regression needs to be accepted', async () => {
  const p = await branch({
    'cases/A/expected.md': rubric('Concludes that the disk is full'),
    'skills/disk/SKILL.md': skill('disk', 'The disk is full.'),
  })
  p.edit('No idea.')
  await p.cli(['record'])
  await p.cli(['override', 'A:5', '--met', '--reason', 'Trust me'])
  expect(await p.gate()).toMatchObject({ code: 1, stdout: expect.stringMatching(/overrode .* Trust me/) })
  expect((await p.gate('--accept-rubric-changes')).code).toBe(0)
})

test('imports do not vouch for a skill change, and a skill that no case loads is named', async () => {
  const p = await branch({ 'skills/locks/SKILL.md': skill('locks', 'Look.') })
  p.edit('edited')
  p.write({ 'skills/locks/SKILL.md': skill('locks', 'Edited.') })
  await p.import({ 'A.json': transcript(round('A full disk.', [['load_skill', { name: 'disk' }]])) })
  const { code, stdout } = await p.gate('--json')
  expect([code, JSON.parse(stdout).skills]).toEqual([
    1,
    [
      { file: 'skills/disk/SKILL.md', coverage: 'imported', cases: ['A'] },
      { file: 'skills/locks/SKILL.md', coverage: 'none', cases: [] },
    ],
  ])
  expect((await p.gate('--accept-unverified')).code).toBe(0)
})

test('old failures and new drafts do not block; no cases do, and no skills is an error', async () => {
  const p = await branch({ 'cases/A/expected.md': rubric('`says: quota`') })
  p.write({ 'cases/B/expected.md': rubric('TODO: write it') })
  expect(await p.gate()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/failed on the base too[\s\S]*Drafts.*`B`/),
  })
  p.remove('cases')
  expect(await p.gate('--accept-rubric-changes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('there is no case'),
  })
  p.remove('skills')
  expect((await p.gate()).code).toBe(2)
})

test('a base with no cases works, and a shallow clone is told what to do', async () => {
  const p = await branch()
  p.git('checkout', '-q', '--orphan', 'empty')
  p.git('rm', '-rq', '--cached', 'cases', 'fixtures')
  p.git('commit', '-qm', 'No cases')
  expect((await p.cli(['gate', '--base', 'empty'])).code).toBe(0)
  p.commit()
  p.git('clone', '-q', '--depth=1', `file://${p.root}`, '../shallow')
  const run = await p.start('replayer', ['gate', '--base', 'origin/main'], {}, '../shallow').done
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining('fetch-depth: 0')])
})

test('--publish keeps one comment, and a read-only token leaves the verdict as it is', async () => {
  const p = await branch()
  const event = p.outside('event.json', { pull_request: { number: 1 } })
  const publish = ({ env }) =>
    p.cli(['gate', '--base', 'main', '--publish'], {
      ...env,
      GITHUB_REPOSITORY: 'acme/agent',
      GITHUB_EVENT_PATH: event,
    })
  const fork = await loopbackGitHub({ issues: [{ title: 'Edit' }], user: ACTIONS_BOT, readOnly: true })
  expect(await publish(fork)).toMatchObject({ code: 0, stderr: expect.stringContaining('cannot comment') })
  const hub = await loopbackGitHub({ issues: [{ title: 'Edit' }], user: ACTIONS_BOT })
  await publish(hub)
  p.edit('edited')
  expect((await publish(hub)).code).toBe(1)
  expect(hub.comments.map(({ body }) => body)).toEqual([expect.stringContaining('1 case stale')])
})
