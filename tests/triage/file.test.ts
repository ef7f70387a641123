import { expect, test } from 'vitest'
import { loopbackGitHub, TOKEN } from '../support/github.ts'
import { project } from '../support/project.ts'

const REGISTRY = 'issues/issues.yaml'
const entry = (id, title, { type = 'TOOLING', status = 'open', more = '' } = {}) =>
  `- id: ${id}\n  title: ${title}\n  type: ${type}\n  severity: P2-medium\n  status: ${status}\n  affects: []\n  description: Ask @ops.\n  fix_plan: ISS-0001/plan.md\n  found_in: [A-1]\n${more}`

async function setUp(registry, options = {}, plan = 'Use the new route.') {
  const hub = await loopbackGitHub(options)
  return { hub, user: project({ [REGISTRY]: registry, 'issues/ISS-0001/plan.md': plan }, hub.env) }
}

test('a preview says what it would file and skip, and changes nothing', async () => {
  const { hub, user } = await setUp(
    entry('ISS-0001', 'Broken') +
      entry('ISS-0002', 'Guessed', { type: 'REASONING' }) +
      entry('ISS-0003', 'Fixable', { type: 'KNOWLEDGE', more: '  code_fix: true\n' }) +
      entry('ISS-0004', 'Done', { status: 'fixed' }),
  )
  const before = user.tree()
  const { code, stdout } = await user.cli(['file'])
  expect(stdout.match(/(?<=Would file \[)ISS-\d+/g)).toEqual(['ISS-0001', 'ISS-0003'])
  expect(stdout).toMatch(/Skipped 1 issue about diagnosis quality.*ISS-0002/)
  expect([code, hub.writes(), user.tree()]).toEqual([0, [], before])
})

test('an issue is filed once through a 502, dropped labels, a lost registry and renumbering', async () => {
  const plan = `Tell @ops ${TOKEN} <!-- replayer:fingerprint x -->\n\`\`\`\n${'long\n'.repeat(20_000)}\`\`\``
  const { hub, user } = await setUp(entry('ISS-0001', 'Broken'), { push: false }, plan)
  hub.fail(/POST/, { after: true })
  expect(await user.cli(['file', '--publish'])).toMatchObject({ code: 0, stderr: expect.stringMatching(/dropped/) })
  const [{ body, html_url }] = hub.issues
  expect(body).not.toMatch(new RegExp(`@ops|${TOKEN}`))
  expect(body.match(/<!--/g)).toHaveLength(1)

  user.write({ [REGISTRY]: entry('ISS-0007', 'Broken') + entry('ISS-0001', 'Another fault') })
  await user.cli(['file', '--publish'])
  expect(hub.issues.map(({ title }) => title)).toEqual(['[ISS-0001] Broken', '[ISS-0001] Another fault'])
  expect(user.read(REGISTRY).split('ISS-0001\n')[0]).toContain(html_url)
})

test("an old issue counts by its title, but a stranger's copy and a pull request do not", async () => {
  const labels = ['replayer-triaged']
  const { hub, user } = await setUp(
    entry('ISS-0001', 'Old') + entry('ISS-0002', 'Copied', { more: '  fingerprint: abc\n' }),
    {
      issues: [
        { title: '[ISS-0001] Old', state: 'closed', labels },
        { title: '[ISS-0002] Copied', body: '<!-- replayer:fingerprint abc -->' },
        { title: '[ISS-0002] Copied', labels, pull_request: {} },
      ],
    },
  )
  await user.cli(['file', '--publish'])
  expect(user.read(REGISTRY).match(/issues\/\d+/g)).toEqual(['issues/1', 'issues/4'])
  expect(hub.issues[3].body).toContain('<!-- replayer:fingerprint abc -->')
})

test('two runs at once file each issue once', async () => {
  const { hub, user } = await setUp(entry('ISS-0001', 'One') + entry('ISS-0002', 'Two'))
  const runs = await Promise.all([1, 2].map(() => user.start('replayer', ['file', '--publish']).done))
  expect([runs.map(({ code }) => code), hub.issues.length]).toEqual([[0, 0], 2])
})

test('an issue that GitHub refuses does not stop the next', async () => {
  const { hub, user } = await setUp(entry('ISS-0001', 'One') + entry('ISS-0002', 'Two'))
  hub.fail(/POST/, { status: 422 })
  expect((await user.cli(['file', '--publish'])).code).toBe(2)
  expect(user.read(REGISTRY)).toMatch(/ISS-0002[\s\S]*issues\/1/)
})

test.each([
  ['a duplicate ID', entry('ISS-0001', 'One') + entry('ISS-0001', 'Two'), {}, /more than one ISS-0001/],
  ['a read-only token', entry('ISS-0001', 'One'), { readOnly: true }, /read-only/],
])('nothing is filed with %s', async (_, registry, options, message) => {
  const { hub, user } = await setUp(registry, options)
  expect(await user.cli(['file', '--publish'])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) })
  expect([hub.issues, user.read(REGISTRY)]).toEqual([[], registry])
})

test.each([
  [['file'], 0, /Would file/],
  [['file', '--publish'], 2, /^$/],
  [['discover'], 0, /^$/],
  [['discover', '--publish'], 2, /^$/],
])('with no token, %j says so once', async (args, code, stdout) => {
  const { hub, user } = await setUp(entry('ISS-0001', 'One'))
  const run = await user.cli(args, { GITHUB_TOKEN: '' })
  expect([run.code, run.output.match(/skipped/g).length, hub.seen]).toEqual([code, 1, []])
  expect(run.stdout).toMatch(stdout)
})
