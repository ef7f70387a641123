import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { loopbackGitHub, TOKEN } from '../support/github.ts'
import { scriptedModel, toolCalls } from '../support/model.ts'
import { project, rubric, skill } from '../support/project.ts'
import { folderWith, sandboxTest } from '../support/sandbox.ts'
import { serve } from '../support/server.ts'

const REPO = {
  'pages.sh': '# The number of pages of ten.\necho $(( $1 / 10 ))\n',
  'tests/whole.sh': '[ "$(sh pages.sh 20)" = 2 ]\n',
}
const write = (path, content) => ['write_file', { path, content }]
const done = (result) => ['final_result', result]
const TEST = write('tests/partial.sh', '[ "$(sh pages.sh 21)" = 3 ]\n')
const MEND = write('pages.sh', 'echo $(( ($1 + 9) / 10 ))\n')
const CLAIM = { commitMessage: 'fix: count the last page', notes: 'It works, @octocat.' }
const REPRODUCED = {
  reproduced: true,
  skipped: false,
  approach: 'failing-test',
  command: 'sh tests/partial.sh',
  notes: '21 gives 2.',
}
const NOT_REPRODUCED = [done({ reproduced: false, skipped: false, approach: 'none', notes: 'Not tried far.' })]
const CAUSE = {
  rootCause: { file: 'pages.sh', line: 2, prose: 'It rounds down.' },
  confidence: 'high',
  fixApproach: 'mechanical',
  proposedFix: 'Round up.',
  hypothesisNotes: '',
}
const SCRIPT = {
  classify: [done({ kind: 'bug', area: 'api', notes: 'A wrong count.' })],
  reproduce: [TEST, done(REPRODUCED)],
  diagnose: [done(CAUSE)],
  verify: [done({ verdict: 'bug', reasoning: 'Items are lost.' })],
  fix: [MEND, done(CLAIM)],
}

/** A real repository, and a model that makes each stage's calls in turn and then repeats the last. */
async function setUp(script = {}, { agent = {}, files = {}, ...settings } = {}) {
  const stageOf = ({ messages }) => /the (\w+) stage/.exec(messages[0].content)[1]
  const model = await scriptedModel((body) => {
    const calls = { ...SCRIPT, ...script }[stageOf(body)]
    const next = calls[body.messages.filter(({ role }) => role === 'assistant').length] ?? calls.at(-1)
    return Array.isArray(next) ? toolCalls(next) : next
  })
  const investigate = { test: ['sh', 'tests/whole.sh'], fixModel: 'cheap' }
  const p = project({
    ...REPO,
    ...files,
    'replayer.yaml': {
      agent: { ...model.settings, ...agent },
      investigate,
      github: { repo: 'acme/agent' },
      ...settings,
    },
  })
  for (const line of ['init -qb main', 'add .', 'commit -qm Start']) p.git(...line.split(' '))
  const issue = p.outside('issue.md', '# The last page is missing')
  const run = async (...flags) => {
    const ran = await p.cli(['investigate', '--issue-file', issue, '--json', ...flags])
    return { ...ran, result: JSON.parse(ran.stdout || '{}') }
  }
  return {
    p,
    run,
    issue,
    asked: (stage) => model.seen.map(({ body }) => body).filter((body) => stageOf(body) === stage),
  }
}

sandboxTest('a bug is reproduced and fixed, the checkout is untouched, and the patch works', async () => {
  const { p, issue, asked } = await setUp()
  const { code, stdout, output } = await p.start('replayer', ['investigate', '--issue-file', issue, '--json']).done
  const result = JSON.parse(stdout || '{}')
  expect([code, result.notRun], output).toEqual([0, {}])
  expect(result.fix).toMatchObject({
    proved: true,
    filesChanged: ['pages.sh', 'tests/partial.sh'],
    checks: [
      { name: 'before', exitCode: 1 },
      { name: 'after', exitCode: 0 },
      { name: 'test', exitCode: 0 },
    ],
  })
  expect([asked('verify')[0].model, asked('fix')[0].model]).toEqual(['test', 'cheap'])
  expect(JSON.stringify(asked('verify'))).not.toContain('Round up')
  expect(p.git('status', '--porcelain')).toBe('')
  p.git(
    'apply',
    Object.keys(p.tree('.replayer')).find((name) => name.endsWith('fix.patch')),
  )
  expect(p.read('pages.sh')).toContain('+ 9')
})

for (const [what, fix, reason] of [
  ['is only claimed', [], /nothing at all/],
  ['does not mend the bug', [write('pages.sh', 'echo 2\n')], /still shows/],
  ['breaks another test', [write('pages.sh', 'echo 3\n')], /tests fail/],
  ['guts the reproduction', [write('pages.sh', 'echo 2\n'), write('tests/partial.sh', 'true\n')], /still shows/],
  [
    'works only through an ignored file',
    [write('node_modules/x', MEND[1].content), write('pages.sh', '. node_modules/x\n')],
    /still shows/,
  ],
  [
    'adds a workflow',
    [MEND, ['run_command', { command: 'mkdir -p .github/workflows; echo x > .github/workflows/a.yml' }]],
    /refused/,
  ],
]) {
  sandboxTest(`a fix that ${what} is rejected`, async () => {
    const { p, run } = await setUp({ fix: [...fix, done(CLAIM)] })
    const { code, result } = await run()
    expect([code, result.fix.proved, result.fix.reason]).toEqual([1, false, expect.stringMatching(reason)])
    expect(Object.keys(p.tree('.replayer')).join()).not.toContain('fix.patch')
  })
}

sandboxTest('with no reproduction, confidence is capped, and the fix needs a test that fails before', async () => {
  const withTest = (test) => ({
    reproduce: NOT_REPRODUCED,
    fix: [MEND, test, done({ ...CLAIM, newTest: { command: 'sh tests/partial.sh', files: ['tests/partial.sh'] } })],
  })
  expect((await (await setUp(withTest(TEST))).run()).result).toMatchObject({
    diagnose: { confidence: 'medium' },
    fix: { proved: true },
  })
  expect((await (await setUp(withTest(write('tests/partial.sh', 'true')))).run()).result.fix.reason).toContain(
    'does not fail',
  )
  expect((await (await setUp({ reproduce: NOT_REPRODUCED })).run()).result.fix.reason).toContain('adds no test')
})

for (const [what, script, stage, kind, agent] of [
  [
    'plants the failure that it reproduces',
    { reproduce: [write('pages.sh', 'exit 1'), done({ ...REPRODUCED, command: 'sh pages.sh 21' })] },
    'reproduce',
    'off-schema',
  ],
  [
    'blames a file that does not exist',
    { diagnose: [done({ ...CAUSE, rootCause: { ...CAUSE.rootCause, file: 'nope.sh' } })] },
    'diagnose',
    'off-schema',
  ],
  ['answers off-schema', { verify: [done({ verdict: 'probably' })] }, 'verify', 'off-schema'],
  ['times out', { reproduce: [new Promise(() => {})] }, 'reproduce', 'timeout', { timeout: 8 }],
]) {
  sandboxTest(`a stage that ${what} ends the run, and the earlier ones are kept`, async () => {
    const { code, result } = await (await setUp(script, { agent })).run()
    expect([code, result.failed, result.classify.kind, result[stage], result.fix]).toEqual([
      1,
      expect.objectContaining({ stage, kind }),
      'bug',
      undefined,
      undefined,
    ])
    expect(result.notRun.fix).toBe(`The ${stage} stage failed.`)
  })
}

test('with no sandbox it refuses before any model call, unless told that the machine is disposable', async () => {
  const { p, issue, run, asked } = await setUp({
    classify: [done({ kind: 'question', area: 'other', notes: 'It asks how.' })],
  })
  const refused = await p.cli(['investigate', '--issue-file', issue], { PATH: p.home })
  expect([refused.code, asked('classify')]).toEqual([2, []])
  expect(refused.stderr).toContain('--unsafe-no-sandbox')
  expect(Object.keys((await run('--unsafe-no-sandbox')).result)).toEqual(['version', 'classify', 'notRun'])
})

sandboxTest("--publish makes one comment and one branch, and leaves a person's commit alone", async () => {
  const { p } = await setUp()
  const hub = await loopbackGitHub({ issues: [{ title: 'The last page is missing' }] })
  const remote = (...args) => p.git('--git-dir=../origin.git', ...args).trim()
  for (const line of ['init -q --bare ../origin.git', 'remote add origin ../origin.git', 'push -q origin main'])
    p.git(...line.split(' '))
  await p.cli(['investigate', '1'], hub.env)
  expect([hub.writes(), remote('branch', '--list', 'bot/*')]).toEqual([[], ''])
  for (let i = 0; i < 2; i++) expect(await p.cli(['investigate', '1', '--publish'], hub.env)).toMatchObject({ code: 0 })
  expect(hub.comments.map(({ body }) => body)).toEqual([expect.stringMatching(/`bot\/fix-1`.*please try/)])
  expect(hub.comments[0].body).not.toContain('@octocat')
  expect([remote('log', '--format=%s', 'bot/fix-1'), remote('log', '--format=%s', 'main')]).toEqual([
    'fix: count the last page\nStart',
    'Start',
  ])
  expect([p.git('status', '--porcelain'), p.git('branch', '--list', 'bot/*')]).toEqual(['', ''])
  remote('update-ref', 'refs/heads/bot/fix-1', 'main')
  expect((await p.cli(['investigate', '1', '--publish'], hub.env)).code).toBe(2)
  expect(remote('rev-parse', 'bot/fix-1')).toBe(remote('rev-parse', 'main'))
})

sandboxTest("as a target, its result is the answer, and the project's skill replaces the bundled one", async () => {
  const files = {
    ...Object.fromEntries(Object.entries(REPO).map(([name, text]) => [`cases/A/inputs/repo/${name}`, text])),
    'cases/A/inputs/issue.md': '# The last page is missing',
    'cases/A/expected.md': rubric(
      '`field: /verify/verdict = intended-behavior`',
      '`never field: /fix`',
      '`calls: write_file with partial`',
    ),
    'skills/verify/SKILL.md': skill('verify', 'Our own way.'),
  }
  const verify = [done({ verdict: 'intended-behavior', reasoning: 'Only whole pages count.' })]
  const { p, asked } = await setUp({ verify }, { files, target: { type: 'investigate' } })
  expect(await p.cli(['record'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^A: 3 pass\n/) })
  expect(asked('verify')[0].messages[0].content).toContain('Our own way.')
  expect(
    asked('verify')[0]
      .tools.map((tool) => tool.function.name)
      .join(),
  ).not.toMatch(/git_|issue/)
})

const results = (bodies) => bodies.at(-1).messages.flatMap(({ role, content }) => (role === 'tool' ? content : []))
const SKIPPED = done({ reproduced: false, skipped: true, approach: 'none', notes: 'Not here.' })

sandboxTest("stages read the history and the issue's repository, and neither another one nor the answers", async () => {
  const reproduce = [
    ['git_log', {}],
    ['get_issue_body', { issue_number: 2 }],
    ['list_issue_comments', { issue_number: 1 }],
    ['get_pr_diff', { pr_number: 3 }],
    ['get_issue_body', { issue_number: 1, repo: 'acme/private' }],
    ['comment_on_issue', { issue_number: 1, body: 'Hello' }],
    ['grep', { pattern: 'answer' }],
    SKIPPED,
  ]
  const files = { 'cases/A/expected.md': 'The answer', 'issues/issues.yaml': '# The answer\n' }
  const { p, asked } = await setUp({ reproduce }, { files, autopilot: { repos: ['acme/private', 'acme/*'] } })
  const diff = p.git('show', '--format=')
  const hub = await loopbackGitHub({
    issues: [{ title: 'The last page is missing' }, { title: 'Paging', body: `With ${TOKEN}` }],
    routes: ({ path }, response) =>
      path.endsWith('/pulls/3') && response.writeHead(200, { 'content-type': 'text/plain' }).end(diff),
  })
  hub.addComment(1, '<!-- replayer:investigate -->\nThe earlier answer')
  expect(await p.cli(['investigate', '1'], hub.env)).toMatchObject({ code: 0 })
  const said = results(asked('reproduce'))
  const expected = [
    ': Start',
    'With [REDACTED]',
    'No comments',
    '+echo $((',
    'Only acme/agent',
    'no such tool',
    'No line',
  ]
  expect(said).toEqual(expected.map((text) => expect.stringContaining(text)))
  expect(said.join()).not.toContain('answer')
  expect(asked('classify')[0].tools.map((tool) => tool.function.name)).toContain('get_issue_body')
  expect(hub.seen.filter(({ method, path }) => method !== 'GET' || path.includes('private'))).toEqual([])
})

test.each([
  ['git@github.example:acme/private.git', {}, 2],
  ['https://github.example/acme/unseen', {}, 2],
  ['ssh://git@elsewhere.example:22/acme/open.git', {}, 2],
  ['https://github.example/acme/open.git', {}, 0],
  ['work:Acme/agent.git', {}, 0],
  ['git@github.example:acme/private.git', { discloseCheckout: true }, 0],
])('--publish on a public issue, from a checkout of %s with %j, exits %i', async (origin, investigate, code) => {
  const { p } = await setUp({ classify: [done({ kind: 'question', area: 'other', notes: 'How?' })] }, { investigate })
  const hub = await loopbackGitHub({
    issues: [{ title: 'How?' }],
    routes({ path }, response) {
      if (/^\/repos\/acme\/(agent|open|private)$/.test(path)) response.json(200, { private: path.endsWith('private') })
    },
  })
  p.git('remote', 'add', 'origin', origin)
  const ran = await p.cli(['investigate', '1', '--publish', '--unsafe-no-sandbox'], hub.env)
  expect([ran.code, ran.stderr.includes('discloseCheckout'), hub.comments.length]).toEqual(
    code ? [2, true, 0] : [0, false, 1],
  )
})

sandboxTest(
  "the example workflow's settings install dependencies where the sandbox sees them",
  async () => {
    const workflow = fs.readFileSync(new URL('../../examples/workflows/investigate.yml', import.meta.url), 'utf8')
    const { investigate } = parse(workflow.match(/(?<=^# {3}).*/gm).join('\n'))
    const library = { 'package.json': '{"name":"ten","version":"1.0.0"}', 'index.js': 'module.exports = 10\n' }
    const under = (folder) => Object.fromEntries(Object.entries(library).map(([name, text]) => [folder + name, text]))
    const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: folderWith(under('package/')) })
    const registry = await serve((_, response) => response.end(tarball))
    const resolved = `${registry.url}/ten.tgz`
    const manifest = { dependencies: { ten: resolved }, scripts: { test: 'sh tests/whole.sh && node -r ten -e 0' } }
    const packages = { '': manifest, 'node_modules/ten': { version: '1.0.0', resolved } }
    const files = {
      'package.json': JSON.stringify(manifest),
      'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
      '.gitignore': 'node_modules\n.replayer\n',
    }
    const outside = await setUp({}, { files, investigate: { test: ['node', '-r', 'ten', '-e', '0'] } })
    outside.p.write(under('node_modules/ten/'))
    const without = await outside.run()
    expect([without.result.fix.proved, without.stderr]).toEqual([false, expect.stringContaining('investigate.setup')])
    const { result, output } = await (await setUp({}, { files, investigate })).run()
    expect(result.fix, output).toMatchObject({ proved: true, filesChanged: ['pages.sh', 'tests/partial.sh'] })
    expect(result.fix.checks.at(-1)).toMatchObject({ command: 'npm test', exitCode: 0 })
  },
  120_000,
)
