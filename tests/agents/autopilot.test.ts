import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { openChat } from '../../src/agents/autopilot/chat.ts'
import { parseIssue, parseRun } from '../../src/agents/autopilot/failure.ts'
import { openProject } from '../../src/run/open-project.ts'
import { loopbackGitHub, ME, TOKEN } from '../support/github.ts'
import { scriptedModel, toolCalls } from '../support/model.ts'
import { project, rubric, skill, temporaryFolder } from '../support/project.ts'
import { serve } from '../support/server.ts'

const DONE = '<!-- autopilot:done -->'
const CAUSE = 'deploy.sh: line 2: REGOIN: unbound variable'
const LOG = ['Run ./deploy.sh', `using ${TOKEN}`, CAUSE, '##[error]Process completed with exit code 1.']
  .map((line) => `2026-03-01T10:00:01.0000000Z ${line}\n`)
  .join('')
const DIAGNOSIS = {
  category: 'code-bug',
  summary: 'deploy.sh misspells REGION.',
  root_cause: `Ask @octocat. ![x](https://img.example/x.png) ${DONE} ${TOKEN}`,
  evidence: [{ quote: `3: ${CAUSE}` }],
  suggested_fix: { file: 'deploy.sh', start_line: 2, end_line: 2, change: 'Spell it REGION.' },
  next_steps: ['Fix the script.'],
}
const LOOK = [
  ['load_skill', { name: 'debug-workflow' }],
  ['get_workflow_run_status', { run_id: 77 }],
  ['get_workflow_run_logs', { run_id: 77 }],
]
const GOING = { status: 'in_progress', conclusion: null }
const CANCELLED = { status: 'completed', conclusion: 'cancelled' }
const STEPS = [{ name: 'Deploy', ...CANCELLED }]
const ANY = { repos: ['Acme/*'] }
const IN_APP = 'failed_run_id: 77\nfailed_repo: app'
const siblings = (fields) => [1, 2, 3, 4].map((id) => ({ id, name: `sibling ${id}`, ...fields }))
const results = (body) => body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content)

/** `answers` are the diagnoses that the model tries in turn, after one look at the run. */
async function setUp({
  run = {},
  job = {},
  others = [],
  autopilot = {},
  secret = [],
  expired = false,
  body = 'failed_run_id: 77',
  answers = [DIAGNOSIS],
}) {
  const storage = await serve((_, response) => response.end(LOG))
  const failed = { status: 'completed', conclusion: 'failure' }
  const workflow = { path: '.github/workflows/deploy.yml', head_sha: 'abc', run_started_at: '2026-03-01T10:00:00Z' }
  const state = { id: 77, name: 'Deploy', run_attempt: 1, ...failed, ...workflow, ...run }
  const github = await loopbackGitHub({
    issues: [{ title: 'Deploy failed', body }],
    routes({ path }, response) {
      const [, name] = /^\/repos\/acme\/(\w+)$/.exec(path) ?? []
      if (name) response.json(200, { private: secret.includes(name) })
      if (path.endsWith('/runs/77')) response.json(200, state)
      const jobs = [...others, { id: 5, name: 'deploy', ...failed, ...job }]
      if (path.endsWith('/runs/77/jobs')) response.page(jobs, (some) => ({ total_count: 1, jobs: some }))
      if (path.endsWith('/deploy.yml')) response.json(200, { content: btoa('on: push\n') })
      if (!path.endsWith('/jobs/5/logs')) return
      if (expired) response.json(410, { message: 'Gone' })
      else response.writeHead(302, { location: `${storage.url}/signed` }).end()
    },
  })
  const model = await scriptedModel((request) => {
    const tries = results(request).length - LOOK.length
    return tries < 0 ? toolCalls(...LOOK) : toolCalls(['final_result', answers[tries] ?? answers.at(-1)])
  })
  const temporary = temporaryFolder()
  const files = { 'replayer.yaml': { agent: model.settings, autopilot }, 'deploy.sh': 'set -u\necho "$REGOIN"\n' }
  return { github, model, storage, state, temporary, user: project(files, { ...github.env, TMPDIR: temporary }) }
}

describe('the run that an issue names', () => {
  const url = 'https://github.com/acme/app/actions/runs/77'
  test.each([
    ['failed_run_id: 77\nfailed_repo: acme/app', 'acme/app'],
    ['### Failed run ID\n\n77\n\n### Failed repo\n\napp\n', 'app'],
    ['### failed_repo\n\n_No response_\n\n### failed_run_id\n\n77', undefined],
    ['- **failed_run_id**: `77`\n- **failed\\_repo:** `acme/app`', 'acme/app'],
    ['| failed_repo | app |\n| failed_run_id | 77 |', 'app'],
    ['{"failed_run_id": "77", "failed_repo": "acme/app"}', 'acme/app'],
    ['failed_repo:\nfailed_run_id=77', undefined],
    ['<!-- failed_run_id: 1 -->\nfailed_run_id: 77, the failed repo is unclear', undefined],
    [`Last green: ${url}0\nfailed_run_id: [77](${url})`, 'acme/app'],
    [`It broke: ${url}/job/5?pr=1`, 'acme/app'],
  ])('is read from %j', (text, repo) => expect(parseRun(text)).toEqual({ repo, number: 77 }))

  test.each(['7', '#7', 'https://github.com/acme/app/issues/7#issuecomment-1'])('%s is issue 7', (given) =>
    expect(parseIssue(given).number).toBe(7),
  )
})

describe('replayer diagnose', () => {
  test('prints a checked report, posts nothing, and leaves no log or token behind', async () => {
    const { user, github, model, storage, temporary } = await setUp({})
    const { code, stdout, output } = await user.start('replayer', ['diagnose', '1']).done
    expect(code, output).toBe(0)
    expect(stdout).toContain(`3: ${CAUSE}`)
    expect(stdout).toContain('`deploy.sh`, line 2:')
    expect(results(model.seen.at(-1).body)[1]).toContain('1: on: push')
    expect(output + JSON.stringify([model.seen, storage.seen])).not.toContain(TOKEN)
    expect([github.writes(), fs.readdirSync(temporary)]).toEqual([[], []])
  })

  test('posts one inert comment for each attempt, through a 502 and past a stranger’s marker', async () => {
    const { user, github, model, state } = await setUp({})
    for (let count = 0; count < 101; count++) github.addComment(1, DONE)
    github.fail(/POST .*comments$/, { after: true })
    const own = () => github.comments.filter((comment) => comment.user === ME).map(({ body }) => body)
    expect((await user.cli(['diagnose', '#1', '--publish'])).code).toBe(0)
    expect(own()[0].split(DONE)).toHaveLength(2)
    expect(own()[0]).not.toMatch(/@octocat|!\[x\]/)
    const asked = model.seen.length
    expect((await user.cli(['diagnose', '1', '--publish'])).stdout).toContain('already diagnosed')
    expect([own().length, model.seen.length]).toEqual([1, asked])
    state.run_attempt = 2
    await user.cli(['diagnose', '1', '--publish'])
    expect(own()).toHaveLength(2)
  })

  test.each([
    ['a cancelled job', { run: CANCELLED, job: CANCELLED }, ['a person']],
    [
      'a cancelled job behind four that never started',
      { run: CANCELLED, job: { ...CANCELLED, steps: STEPS }, others: siblings(CANCELLED) },
      ['a person'],
    ],
    ['the failure, not what fail-fast cancelled', { others: siblings({ ...CANCELLED, steps: STEPS }) }, []],
    [
      'a job that timed out, where the job that gates on it then failed',
      {
        job: { ...CANCELLED, steps: STEPS, completed_at: '2026-03-01T10:30:00Z' },
        others: [
          { id: 1, name: 'gate', status: 'completed', conclusion: 'failure', completed_at: '2026-03-01T10:30:09Z' },
        ],
      },
      ['a person'],
    ],
    ['a failed job of a run that is still going', { run: GOING, others: siblings(GOING) }, ['not finished']],
    ['a public repository under owner/*', { body: IN_APP, autopilot: ANY }, []],
    ['a private one, on a private issue', { body: IN_APP, autopilot: ANY, secret: ['app', 'agent'] }, []],
    ['a private one that is named', { body: IN_APP, autopilot: { repos: ['acme/app'] }, secret: ['app'] }, []],
  ])('diagnoses %s', async (_, options, notes) => {
    const { user, github, model } = await setUp(options)
    const { code, output } = await user.cli(['diagnose', '1', '--publish'])
    expect(code, output).toBe(0)
    expect(github.comments[0].body).toContain(`3: ${CAUSE}`)
    for (const text of [github.comments[0].body, model.seen[0].body.messages[0].content])
      expect(['a person', 'not finished'].filter((note) => text.includes(note))).toEqual(notes)
  })

  test.each([
    ['old-app[bot]', true],
    ['octocat', true],
    ['old-app', false],
  ])('with doneBy, a marker from %s stops it: %s', async (login, stops) => {
    const { user, github, model } = await setUp({ autopilot: { doneBy: ['Old-App[bot]', '@octocat'] } })
    github.addComment(1, DONE, { login })
    expect((await user.cli(['diagnose', '1'])).code).toBe(0)
    expect(model.seen.length === 0).toBe(stops)
  })

  test.each([
    ['2026-03-01T11:00:00Z', true],
    ['2026-03-01T09:00:00Z', false],
  ])('a bare marker of its own from %s stops it: %s', async (time, stops) => {
    const { user, github, model } = await setUp({})
    github.addComment(1, DONE, ME).created_at = time
    expect((await user.cli(['diagnose', '1'])).code).toBe(0)
    expect(model.seen.length === 0).toBe(stops)
  })

  test.each([
    [{ evidence: [{ quote: 'connection reset by peer' }] }, 'is not in the logs'],
    [{ evidence: [] }, 'at least one log line'],
    [{ suggested_fix: undefined }, 'needs a suggested_fix'],
    [{ suggested_fix: { ...DIAGNOSIS.suggested_fix, end_line: 3 } }, 'has 2 lines'],
    [{ suggested_fix: { ...DIAGNOSIS.suggested_fix, file: '.github/workflows/deploy.yml' } }, 'has 1 line'],
  ])('never posts a diagnosis with %j', async (fault, why) => {
    const { user, github, model } = await setUp({ answers: [{ ...DIAGNOSIS, ...fault }] })
    const { code } = await user.cli(['diagnose', '1', '--publish'])
    expect(results(model.seen.at(-1).body).at(-1)).toContain(why)
    expect([code, github.writes()]).toEqual([2, []])
  })

  test.each([
    ['expired', { expired: true }],
    ['still running', { run: GOING, job: GOING }],
    ['has a log yet', { run: GOING, expired: true }],
    ['was cancelled', { run: CANCELLED, job: CANCELLED, expired: true }],
    ['not an allowed', { body: 'failed_run_id: 77\nfailed_repo: acme2/app', autopilot: ANY }],
    ['acme/app is private', { body: IN_APP, autopilot: ANY, secret: ['app'] }],
    ['owner/name or owner/*', { autopilot: { repos: ['*/*'] } }],
    ['succeeded', { run: { conclusion: 'success' } }],
    ['names no run', { body: 'It broke.' }],
    ['has no failed_repo', { body: 'failed_run_id: 78' }],
    ['not an allowed repository', { body: 'failed_run_id: 77\nfailed_repo: other' }],
  ])('says "%s" without asking the model', async (message, options) => {
    const { user, model } = await setUp(options)
    const { code, stderr } = await user.cli(['diagnose', '1'])
    expect(stderr).toContain(message)
    expect([code, model.seen]).toEqual([2, []])
  })
})

test('a captured incident is recorded without GitHub, and goes stale with the skill that was loaded', async () => {
  const { user, github, model } = await setUp({})
  github.addComment(1, `The earlier answer. ${DONE}`, ME)
  expect((await user.cli(['diagnose', '1', '--capture', 'typo'])).code).toBe(0)
  expect((await user.cli(['diagnose', '1', '--capture', 'typo'])).stderr).toContain('already has inputs/')
  expect(model.seen).toEqual([])
  expect(user.read('cases/typo/inputs/files/.github/workflows/deploy.yml')).toBe('on: push\n')
  expect(JSON.stringify(user.tree('cases'))).not.toMatch(new RegExp(`${TOKEN}|earlier answer`))
  await github.close()
  user.write({
    'cases/typo/expected.md': rubric('Classifies it `field: /category = code-bug`'),
    'skills/debug-workflow/SKILL.md': skill('debug-workflow', 'Our own way.'),
    'skills/other/SKILL.md': skill('other', 'Unused.'),
  })
  const recorded = await user.cli(['record', 'typo'])
  expect(recorded.code, recorded.output).toBe(0)
  expect(results(model.seen.at(-1).body)[0]).toContain('Our own way.')
  user.write({ 'skills/other/SKILL.md': skill('other', 'Edited.') })
  expect((await user.replay()).outcomes('typo')).toEqual(['pass'])
  user.write({ 'skills/debug-workflow/SKILL.md': skill('debug-workflow', 'Edited.') })
  expect((await user.replay()).outcomes('typo')).toEqual(['stale'])
})

describe('chat', () => {
  async function chat(calls, { autopilot = {}, env = {}, publish = false, files = {} }) {
    const model = await scriptedModel((request) => (results(request).length ? 'Done.' : toolCalls(...calls)))
    const user = project({ 'replayer.yaml': { agent: model.settings, autopilot }, ...files })
    const opened = await openChat(openProject(user.root, env), (text) => text, { publish })
    const { round } = await opened.say([], 'Look', { signal: new AbortController().signal })
    opened.close()
    return { user, said: round.steps.map(({ status, result }) => `${status}: ${result}`) }
  }

  test('by default it cannot write, post, reach a cluster or read the cases, and says that GitHub is missing', async () => {
    const calls = [
      ['write_file'],
      ['comment_on_issue'],
      ['get_argocd_apps'],
      ['read_file', { path: 'cases/a/expected.md' }],
      ['list_prs'],
    ]
    const { said } = await chat(calls, { files: { 'cases/a/expected.md': 'The answer.' } })
    const reasons = ['no such tool', 'no such tool', 'no such tool', 'is hidden', 'no GitHub token']
    expect(said).toEqual(reasons.map((reason) => expect.stringContaining(reason)))
  })

  test('it writes only in the scratch folder', async () => {
    const calls = ['notes/a.md', 'a.md'].map((path) => ['write_file', { path, content: 'Hello' }])
    const { user } = await chat(calls, { autopilot: { scratch: 'notes' } })
    expect([user.has('notes/a.md'), user.has('a.md')]).toEqual([true, false])
  })

  test('its comment cannot hold the marker or the token', async () => {
    const { github } = await setUp({})
    await chat([['comment_on_issue', { issue_number: 1, body: `${DONE} ${TOKEN}` }]], {
      env: github.env,
      publish: true,
    })
    expect(github.comments).toHaveLength(1)
    expect(github.comments[0].body).not.toMatch(new RegExp(`${DONE}|${TOKEN}`))
  })

  test('owner/* lets it read, but neither comment nor leave the owner', async () => {
    const { github } = await setUp({})
    const calls = [
      ['get_workflow_run_status', { run_id: 77, repo: 'app' }],
      ['comment_on_issue', { issue_number: 1, body: 'Hello', repo: 'app' }],
      ...['acme/..', 'acme/*', 'acme/app/../../other/app'].map((repo) => ['list_prs', { repo }]),
    ]
    const { said } = await chat(calls, { env: github.env, publish: true, autopilot: ANY })
    const expected = ['ok: Run 77', 'names in full', 'not an allowed', 'not an allowed', 'not an allowed']
    expect(said).toEqual(expected.map((text) => expect.stringContaining(text)))
    expect(github.writes()).toEqual([])
  })

  test('it runs one fixed kubectl command, and shows no spec', async () => {
    const bin = temporaryFolder()
    const app = '{"metadata":{"name":"%s"},"spec":{"values":"private"},"status":{"health":{"status":"Degraded"}}}'
    fs.writeFileSync(`${bin}/kubectl`, `#!/bin/sh\nprintf '${app}' "$*"\n`, { mode: 0o755 })
    const calls = ['web', '--all-namespaces'].map((name) => ['get_argocd_apps', { name }])
    const { said } = await chat(calls, { autopilot: { argocd: { namespace: 'cd' } }, env: { PATH: bin } })
    expect(said).toEqual([
      'ok: {"name":"get applications.argoproj.io web --namespace=cd --output=json","health":{"status":"Degraded"}}',
      expect.stringContaining('Invalid arguments'),
    ])
  })
})
