import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { examineRegistry } from '../../src/cli/doctor.ts'
import { readPlan, readRegistry, updateEntry } from '../../src/triage/registry/entries.ts'
import { findClashes, readBase } from '../../src/triage/registry/ids.ts'
import { register } from '../../src/triage/registry/register.ts'
import { renumber } from '../../src/triage/registry/renumber.ts'
import { SIMILAR, similarity } from '../../src/triage/registry/similar.ts'
import { project, REPO, rubric } from '../support/project.ts'

const FILE = 'issues/issues.yaml'
const seen = (title, id = 'A', more = {}) => ({
  finding: {
    origin: 'D1',
    fingerprint: `print ${title}`,
    type: 'TOOLING',
    severity: 'P2-medium',
    title,
    description: `It said ${title}`,
    cites: 'call 2',
    plan: { observed: `Error: ${title}`, sequence: ['2. search: error'], cause: 'An old API.', steps: ['Use v3.'] },
  },
  case: id,
  affects: [],
  seenIn: `run-${id}`,
  background: 'Diagnose it',
  ...more,
})
const doctor = ({ root }, options = {}) => [...examineRegistry({ project: { root } }, options)]

test('one fault is one entry with a plan, in whatever order the cases come', async () => {
  const sightings = [seen('gone', 'B'), seen('denied', 'B'), seen('gone', 'A', { workspace: 'ws-1' })]
  const [p, q] = [project(), project()]
  expect((await register(p.root, sightings)).get('print gone')).toBe('ISS-0001')
  await register(q.root, sightings.toReversed())
  await register(q.root, sightings)
  expect(q.tree('issues')).toEqual(p.tree('issues'))
  expect(p.read(FILE).split('- id: ISS-0002')[0]).toBe(`- id: ISS-0001
  title: gone
  type: TOOLING
  severity: P2-medium
  status: open
  affects: []
  description: It said gone
  fix_plan: ISS-0001/plan.md
  found_in: [A, B]
  fingerprint: print gone
  seen_in: [run-A, run-B]
  workspace: ws-1
`)
  expect(p.read('issues/ISS-0001/plan.md')).toMatch(/ws-1.*Error: gone.*2\. search.*old API.*Use v3.*record A/s)
})

test('with no sightings, nothing is read, and a file that does not parse is never touched', async () => {
  const p = project({ [FILE]: '- id: [broken\n' })
  expect((await register(p.root, [])).size).toBe(0)
  await expect(register(p.root, [seen('gone')])).rejects.toThrow(/issues\.yaml:\d: this is not valid YAML/)
  expect(p.tree('issues')).toEqual({ [FILE]: '- id: [broken\n' })
  expect(doctor(p)[0].level).toBe('problem')
})

test.for([
  ['fixed', 'open'],
  ['Closed', 'open'],
  ['wontfix', 'wontfix'],
  ['duplicate', 'duplicate'],
])('a %s issue ignores an old recording, and is %s after a new one', async ([status, after]) => {
  const { root } = project()
  await register(root, [seen('gone')])
  await updateEntry(root, 'ISS-0001', (entry) => Object.assign(entry, { status, github_issue: 'https://x.test/1' }))
  await register(root, [seen('gone')])
  expect(readRegistry(root)[0].status).toBe(status)
  await register(root, [seen('gone', 'B')])
  expect(readRegistry(root)).toMatchObject([{ status: after, found_in: ['A', 'B'] }])
})

test('hand-written entries are read leniently, and grow in place', async () => {
  const mine =
    '- title: no ID yet\n-\n- id: ISS-7\n  title: 410\n  status: fixed\n  affects: jira\n  github_issue: 42\n'
  const p = project({ [FILE]: `${mine}  fingerprint: print gone\n  found_in: 007 # once\n` })
  await register(p.root, [seen('gone', '007')])
  expect(readRegistry(p.root)).toMatchObject([{ title: '410', status: 'fixed', github_issue: '42', found_in: ['007'] }])
  await register(p.root, [seen('gone', 'B')])
  expect(p.read(FILE)).toContain('found_in: ["007", B] # once')
})

test('the same title is the same issue, whoever wrote it, and stays so when it is reworded', async () => {
  const p = project({ [FILE]: '- id: ISS-0021 # mine\n  title: Search  is GONE.\n  status: open\n  found_in: [OLD]\n' })
  expect([...(await register(p.root, [seen('search is gone')])).values()]).toEqual(['ISS-0021'])
  p.write({ [FILE]: p.read(FILE).replace('Search  is GONE.', 'Move to v3') })
  await register(p.root, [seen('search is gone', 'B')])
  expect(readRegistry(p.root)).toMatchObject([{ title: 'Move to v3', found_in: ['OLD', 'A', 'B'] }])
  expect(readRegistry(p.root)[0].fingerprint).toBeUndefined()
  expect(p.read(FILE)).toContain('ISS-0021 # mine')
})

test('two reports with one title are one entry, together or apart, and a replay changes nothing', async () => {
  const reports = ['A', 'B'].map((id) => seen('No download', id))
  reports[1].finding.fingerprint = 'other'
  const [p, q] = [project(), project()]
  expect([...(await register(p.root, reports)).values()]).toEqual(['ISS-0001', 'ISS-0001'])
  for (const report of [...reports, ...reports]) await register(q.root, [report])
  expect(readRegistry(q.root)).toEqual(readRegistry(p.root))
  expect(readRegistry(p.root)).toMatchObject([{ found_in: ['A', 'B'], also_matches: ['other'] }])
})

test('a missing plan is written again, and an edited one is kept', async () => {
  const p = project()
  await register(p.root, [seen('gone'), seen('denied')])
  p.write({ 'issues/ISS-0001/plan.md': 'Mine' })
  p.remove('issues/ISS-0002')
  await register(p.root, [seen('gone'), seen('denied')])
  expect(readRegistry(p.root).map((entry) => readPlan(p.root, entry))).toEqual(['Mine', expect.stringMatching(/gone/)])
})

test('an ID that a folder or a known mark stands for is not reused', async () => {
  const p = project({ 'issues/ISS-0001/plan.md': 'Old', 'cases/A/expected.md': rubric('x `known: ISS-0002`') })
  expect([...(await register(p.root, [seen('gone')])).values()]).toEqual(['ISS-0003'])
})

test('a plan outside issues/ is never read', () => {
  const p = project({ 'notes/plan.md': 'private', [FILE]: '' })
  fs.symlinkSync(p.at('notes'), p.at('issues/link'))
  for (const fix_plan of ['../notes/plan.md', p.at('notes/plan.md'), 'link/plan.md', '.']) {
    expect(readPlan(p.root, { fix_plan })).toBeUndefined()
  }
})

test('text from a transcript stays text', async () => {
  const p = project()
  await register(p.root, [seen('\u001b[31m@team <img src=x>\n- id: X\n```')])
  expect(readRegistry(p.root).map(({ title }) => title)).toEqual(['@team <img src=x> - id: X ```'])
  const prose = p.read('issues/ISS-0001/plan.md').replace(/^````text.*^````$|^Fingerprint.*/gms, '')
  expect(prose).not.toMatch(/@team|<img|\[31m/)
})

test.for([
  ['下载按钮无反应', '点击下载按钮没有反应', true],
  ['Jira search 返回 HTTP 410', 'jira_search fails: HTTP 410', true],
  ['下载按钮无反应', '诊断结果不对', false],
  ['logs fails: timeout', 'metrics fails: denied', false],
  ['', '', false],
])('%j is similar to %j: %s', ([a, b, similar]) => {
  expect(similarity(a, b) >= SIMILAR).toBe(similar)
})

test('a similar title, or the same skill and file, is linked and not merged', async () => {
  const { root } = project()
  const affects = [{ skill: 'jira', file: 'SKILL.md' }]
  await register(root, [seen('下载按钮无反应', 'A'), seen('gone', 'B', { affects })])
  await register(root, [seen('下载按钮没有反应', 'C'), seen('denied', 'D', { affects })])
  expect(readRegistry(root).map((entry) => entry.possible_duplicates)).toEqual([[], [], ['ISS-0001'], ['ISS-0002']])
})

test('parallel processes lose no entry', { timeout: 60_000 }, async () => {
  const { root } = project()
  const script = `import { register } from ${JSON.stringify(`${REPO}build/src/triage/registry/register.js`)}
    for (const sighting of JSON.parse(process.argv[2])) await register(process.argv[1], [sighting])`
  const run = (id) => {
    const sightings = JSON.stringify(['shared', `${id}1`, `${id}2`, `${id}3`].map((title) => seen(title, id)))
    return promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, root, sightings])
  }
  await Promise.all([...'ABCD'].map(run))
  const entries = readRegistry(root)
  expect([entries.length, findClashes(entries), entries[0].found_in.toSorted()]).toEqual([13, [], [...'ABCD']])
  for (const entry of entries) expect(readPlan(root, entry)).toContain(`Error: ${entry.title}`)
})

async function twoBranches() {
  const p = project({ 'cases/B/expected.md': rubric('x') })
  const commit = () => p.git('add', '-A') + p.git('commit', '-m', 'Work')
  p.git('init', '-b', 'main')
  commit()
  p.git('branch', 'topic')
  await register(p.root, [seen('gone')])
  commit()
  const main = p.tree('issues')
  p.git('switch', 'topic')
  await register(p.root, [seen('access denied', 'B'), seen('access denied again', 'C')])
  p.write({ 'cases/B/expected.md': rubric('x `known: ISS-0001`') })
  commit()
  return { p, main }
}

test('an ID that the base gives to another issue is reported, and renumbered with its plan and links', async () => {
  const { p } = await twoBranches()
  expect(doctor(p, { base: 'main' })[0].message).toMatch(/ISS-0001.*renumber --base main/)
  expect(await renumber(p.root, readBase(p.root, 'main'))).toMatchObject([{ marks: [{ case: 'B', line: 5 }] }])
  expect(readRegistry(p.root)).toMatchObject([{ id: 'ISS-0003' }, { possible_duplicates: ['ISS-0003'] }])
  expect([p.has('issues/ISS-0001'), p.has('issues/ISS-0003/plan.md')]).toEqual([false, true])
  expect(p.read('cases/B/expected.md')).toContain('ISS-0001')
  expect(() => readBase(p.root, 'nowhere')).toThrow(/no commit "nowhere"/)
})

test.for(['main', 'topic'])('after a merge that kept the plan from %s, each issue gets its own back', async (side) => {
  const { p, main } = await twoBranches()
  p.write({ ...(side === 'main' && main), [FILE]: main[FILE] + p.read(FILE) })
  expect(doctor(p)[0].level).toBe('problem')
  await expect(updateEntry(p.root, 'ISS-0001', () => {})).rejects.toThrow(/renumber/)
  await renumber(p.root)
  const entries = readRegistry(p.root)
  expect(entries).toMatchObject([{ id: 'ISS-0001' }, { id: 'ISS-0003' }, { possible_duplicates: ['ISS-0003'] }])
  for (const entry of entries) expect(readPlan(p.root, entry)).toContain(`Error: ${entry.title}\n`)
  expect(doctor(p).map(({ level }) => level)).toEqual(['ok'])
})
