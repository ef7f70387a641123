import { expect, test } from 'vitest'
import { rubric, skill } from '../support/project.ts'
import { GUIDE, SANDBOXED, sandboxedBranch } from '../support/sandboxed-branch.ts'

const steps = (...said) => said.map((text, at) => `## Step ${at}\n\n${text}\n`).join('\n')
const START = { [GUIDE]: skill('disk', steps('a', 'b', 'c')), 'skills/disk/old.md': 'Old.\n' }
const blame = (p, ...flags) => p.cli(['blame', 'A', '--base', 'main', ...flags])

test('blame prints the hunk and what the agent did with and without it, and changes no file', async () => {
  const p = await sandboxedBranch("!text.includes('Skip')", START)
  p.write({ [GUIDE]: skill('disk', steps('a\nand more', 'Skip df.', 'c, too')).replaceAll('\n', '\r\n') })
  const before = p.tree()
  const { code, stdout } = await blame(p)
  expect([code, p.tree()]).toEqual([0, before])
  expect(stdout).toMatch(/^A: skills\/disk\/SKILL.md:13 made it worse \(99% sure, after \d+ diagnoses on 3 hunks\)/)
  expect(stdout).toMatch(
    /-b\n {2}\+Skip df\.\n\nWith it: met in 0 of .*\n {2}called {3}ping\(\)\n {2}said {5}No idea.\nWithout it.*\n {2}called {3}df\(\)/,
  )
  const cut = await blame(p, '--budget', '2', '--json')
  expect([cut.code, JSON.parse(cut.stdout)]).toMatchObject([1, { culprit: null, diagnoses: 2, outcome: 'undecided' }])
})

test.for([
  [
    'an added file',
    "!fs.existsSync('skills/disk/new.md')",
    { culprit: { file: 'skills/disk/new.md', line: 1, text: '+New.' } },
  ],
  [
    'a deleted file',
    "fs.existsSync('skills/disk/old.md')",
    { culprit: { file: 'skills/disk/old.md', line: 1, text: '-Old.' } },
  ],
  ['two hunks together', '!(/aa/.test(text) && /cc/.test(text))', { culprit: null, outcome: 'several' }],
  ['either of two hunks', '!/aa|cc/.test(text)', { culprit: null, outcome: 'several' }],
  ['a hunk that crashes the agent', '/cc/.test(text) ? process.exit(3) : true', { culprit: { text: '-c\n+cc' } }],
  ['no hunk', 'true', { culprit: null, outcome: 'none' }],
])('a harm by %s', async ([, right, expected]) => {
  const p = await sandboxedBranch(right, START)
  p.write({ [GUIDE]: skill('disk', steps('aa', 'b', 'cc')), 'skills/disk/new.md': 'New.\n' })
  p.remove('skills/disk/old.md')
  expect(JSON.parse((await blame(p, '--json')).stdout)).toMatchObject(expected)
})

test('compare shows what a skill adds, even to an item that names it', async () => {
  const p = await sandboxedBranch("fs.existsSync('skills/volumes/SKILL.md')", {
    'skills/volumes/SKILL.md': skill('volumes', 'Look.'),
    'cases/A/expected.md': rubric('Finds the cause `says: full`', '`never loads skill: volumes`'),
  })
  const before = p.tree()
  const { code, stdout } = await p.cli(['compare', '--without', 'volumes', '--trials', '3'])
  expect([code, p.tree()]).toEqual([0, before])
  expect(stdout).toContain('| A | Finds the cause | 3/3 (100%, 44–100%) | 0/3 (0%, 0–56%) | 0.10 |')
  expect(stdout).toContain('| Without | 3 | 1,000 | $0.25 | 1.0 |')
  const cut = await p.cli(['compare', '--without', 'skills/volumes', '--max-cost', '1', '--json'])
  expect([cut.code, JSON.parse(cut.stdout).cases[0].items[0]]).toMatchObject([
    1,
    { with: { of: 2 }, without: { of: 2 } },
  ])
  expect((await p.cli(['compare', '--without', 'volume'])).stderr).toContain('Did you mean volumes?')
})

test('both refuse an agent that would read the working tree', async () => {
  const p = await sandboxedBranch('true', {
    'replayer.yaml': { target: { type: 'command', command: SANDBOXED.target.command } },
  })
  p.edit('Edited.')
  for (const run of [await blame(p), await p.cli(['compare', '--without', 'disk'])])
    expect([run.code, run.stderr]).toEqual([2, expect.stringContaining('Add "isolate: true"')])
})
