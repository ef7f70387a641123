import { expect, test } from 'vitest'
import { project, rubric, skill } from '../support/project.ts'

test('a bare call follows a project through the loop, and runs, writes and grades nothing', async () => {
  const p = project({
    'replayer.yaml': 'target: { type: command, command: [node, agent.mjs] }',
    'agent.mjs': "throw new Error('The agent ran.')",
    'skills/disk/SKILL.md': skill('disk', 'Run df.'),
  })
  const expectStatus = async (...parts) => {
    const before = p.tree()
    const { code, output } = await p.cli([])
    expect([code, p.tree()]).toEqual([2, before])
    expect(output).not.toMatch(/pass|green|The agent ran/i)
    for (const part of parts) expect(output).toContain(part)
  }
  await p.cli(['init'])
  await expectStatus('only the example', '1 skill tracked', 'Target   command', 'npx replayer freeze ID')
  p.write({ 'fixtures/A/snapshot/snapshot.json': {} })
  await expectStatus('1 frozen, with no checklist: A', 'npx replayer thaw A')
  p.remove('fixtures/A')
  p.write({ 'cases/A/expected.md': rubric('TODO: the cause') })
  await expectStatus('1 with TODO items: A', 'finish the TODO items in cases/A/expected.md')
  p.write({ 'cases/A/expected.md': rubric('`says: disk`') })
  await expectStatus('1 unrecorded: A', '1 with no prompt.md: A', '1 with no snapshot: A', 'record --stale')
  await p.import({ 'A.txt': 'A wrong answer.' })
  await expectStatus('1, not graded here', 'no workflow found', 'workflows/gate.yml .github/workflows/gate.yml')
  p.write({ 'pnpm-lock.yaml': '', '.github/workflows/gate.yml': '# npx replayer gate' })
  await expectStatus('gate-pnpm.yml .github/workflows/replayer-gate.yml')
  p.write({ '.github/workflows/ci.yml': '- uses: ./node_modules/vitest-replayer' })
  await expectStatus('Gate     .github/workflows/ci.yml', '  npx vitest run\n')
  p.write({ 'skills/disk/SKILL.md': skill('disk', 'Guess.') })
  await expectStatus('1 stale: A', 'record --stale')
  p.write({ 'fixtures/A/trial-1.json': '{' })
  await expectStatus('1 with an error: A', 'npx replayer doctor')
})

test('outside a project it shows the help, with the loop first, and points to init', async () => {
  const { code, stderr } = await project().start('replayer', []).done
  expect(code).toBe(2)
  expect(stderr).toMatch(/The loop.*\n {2}freeze[\s\S]*\n {2}init[\s\S]*npx replayer init\n$/)
  expect(stderr).not.toContain('Commands:')
})

test.for([
  ['file:../vitest-replayer', 'Commit its tarball'],
  ['link:/opt/vitest-replayer', 'Commit its tarball'],
  ['git+file:///opt/vitest-replayer', 'Commit its tarball'],
  ['file:out/vitest-replayer-0.1.0.tgz', 'git add -f out/vitest-replayer-0.1.0.tgz'],
  ['file:vendor/vitest-replayer-0.1.0.tgz', undefined],
  ['git+https://example.com/vitest-replayer.git', undefined],
  ['~0.1.0', undefined],
])('init, installed from %s, advises: %s', async ([spec, advice]) => {
  const p = project({ 'package.json': { devDependencies: { 'vitest-replayer': spec } }, '.gitignore': 'out\n' })
  p.git('init')
  expect((await p.cli(['init'])).stderr).toEqual(advice ? expect.stringContaining(advice) : '')
})
