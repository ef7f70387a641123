import { expect, test } from 'vitest'
import { examineGitHub } from '../../src/cli/doctor.ts'
import { redactorOf } from '../../src/config/credentials.ts'
import { fitBody, fitTitle, inertMarkdown, markerFor } from '../../src/github/body.ts'
import { upsertComment } from '../../src/github/comments.ts'
import { openGitHub } from '../../src/github/github.ts'
import { createIssue, listIssues, readIssue } from '../../src/github/issues.ts'
import { findToken } from '../../src/github/token.ts'
import { openProject } from '../../src/run/open-project.ts'
import { git } from '../../src/system/process/git.ts'
import { ACTIONS_BOT, loopbackGitHub, ME, TOKEN } from '../support/github.ts'
import { put, temporaryFolder } from '../support/project.ts'
import { serve } from '../support/server.ts'

const MARKER = markerFor('test')
const NEW = { title: 'New', body: 'Text', footer: 'End', marker: MARKER, labels: [] }
const printing = (code) => ({ 'replayer.yaml': { github: { tokenCommand: [process.execPath, '-e', code] } } })

function projectWith(files, env = {}) {
  const root = temporaryFolder()
  put(root, files)
  return openProject(root, { HOME: root, ...env })
}

async function connected(options = {}, env = {}) {
  const hub = await loopbackGitHub({ issues: [{ title: 'First' }], ...options })
  const project = projectWith({}, { ...hub.env, ...env })
  return { hub, project, github: await openGitHub(project) }
}

test.each([
  ['.github_token', { '.github_token': 'a\n', 'tools/replayer/.github_token': 'b' }, { GITHUB_TOKEN: 'c' }, 'a'],
  ['tools/replayer/.github_token', { '.github_token': '\n', 'tools/replayer/.github_token': 'b' }, {}, 'b'],
  ['GITHUB_TOKEN', {}, { GITHUB_TOKEN: 'c', GH_TOKEN: 'd' }, 'c'],
  ['GH_TOKEN', printing('console.log("e")'), { GITHUB_TOKEN: '', GH_TOKEN: 'd' }, 'd'],
  ['github.tokenCommand', printing('console.log("e")'), {}, 'e'],
])('the token comes from %s when nothing before it has one', async (source, files, env, value) => {
  expect(await findToken(projectWith(files, env))).toMatchObject({ source, value })
})

test('a token file is redacted, and warned about until git ignores it', async () => {
  const project = projectWith({ '.github_token': 'plainwordsonly\n' })
  git(project.root, ['init'])
  expect(redactorOf(project)('saw plainwordsonly')).not.toContain('plainwordsonly')
  expect((await findToken(project)).warning).toMatch(/not ignored/)
  put(project.root, { '.gitignore': '.github_token' })
  expect((await findToken(project)).warning).toBeUndefined()
})

test.each([
  [printing('process.exit(3)'), {}, /exited with code 3/],
  [{ '.github_token': 'one\ntwo' }, {}, /token alone/],
  [{}, { GITHUB_TOKEN: 'x', GITHUB_ISSUE_REPO: '' }, /No GitHub repository/],
  [{}, { GITHUB_TOKEN: 'x', GITHUB_ISSUE_REPO: 'a/..' }, /not a GitHub repository/],
  [{}, { GITHUB_TOKEN: 'x', GITHUB_API_URL: 'nonsense' }, /plain address/],
])('bad set-up is explained: %j %j', async (files, env, message) => {
  const hub = await loopbackGitHub()
  await expect(openGitHub(projectWith(files, { ...hub.env, GITHUB_TOKEN: '', ...env }))).rejects.toThrow(message)
})

test.each([
  { status: 502 },
  { status: 'drop' },
  { status: 'cut' },
  { status: 429, headers: { 'retry-after': '0' } },
  { status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' } },
])('a list is whole after %j, and holds no pull request', async (fault) => {
  const issues = Array.from({ length: 230 }, (_, i) => ({ title: `${i}`, ...(i < 10 && { pull_request: {} }) }))
  const { hub, github } = await connected({ issues })
  hub.fail(/GET/, fault)
  expect(await listIssues(github, { state: 'all' })).toHaveLength(220)
  expect(hub.seen.map(({ headers }) => headers['x-github-api-version'])).toEqual(Array(4).fill('2022-11-28'))
})

test.each([
  [{ status: 502, after: true }, 1],
  [{ status: 'drop', after: true }, 1],
  [{ status: 'cut', after: true }, 1],
  [{ status: 502 }, 2],
  [{ status: 403, headers: { 'retry-after': '0' } }, 2],
])('an issue and a comment are each made once through %j', async (fault, sends) => {
  const { hub, github } = await connected()
  hub.fail(/POST .*issues$/, fault)
  hub.fail(/POST .*comments$/, fault)
  expect(await createIssue(github, NEW)).toMatchObject({ number: 2 })
  await upsertComment(github, 1, MARKER, 'Text')
  expect([hub.issues.length, hub.comments.length, hub.writes().length]).toEqual([2, 1, sends * 2])
})

test.each([
  [{ status: 401, message: `Bad ${TOKEN}` }, /Bad \S+ Replace the token from GITHUB_TOKEN/, 1],
  [{ status: 403 }, /read-only/, 1],
  [{ status: 404 }, /can see that repository/, 1],
  [{ status: 429, headers: { 'retry-after': '3600' } }, /rate limit. Try again in 60 min/, 1],
  [{ status: 429, headers: { 'retry-after': '0' } }, /rate limit/, 4],
  [{ status: 503 }, /Try again later/, 3],
])('a lasting %j ends in its remedy', async (fault, message, sends) => {
  const { hub, github } = await connected()
  hub.fail(/POST/, { ...fault, times: 99 })
  const error = await createIssue(github, NEW).catch((thrown) => thrown)
  expect(error).toMatchObject({ name: 'ReplayerError', message: expect.stringMatching(message) })
  expect(error.message).not.toContain(TOKEN)
  expect(hub.writes()).toHaveLength(sends)
})

test('a next page on another origin is not asked for', async () => {
  const other = await serve((_, response) => response.json(200, []))
  const { github } = await connected({
    routes: (_, { json }) => json(200, [], { link: `<${other.url}/x>; rel="next"` }),
  })
  await expect(listIssues(github, { state: 'all' })).rejects.toThrow(/token is not sent/)
  expect(other.seen).toEqual([])
})

test.each([ME, ACTIONS_BOT, { login: 'our-app[bot]', type: 'Bot' }])(
  '$login keeps one comment of its own, on any page',
  async (user) => {
    const { hub, github } = await connected({ user })
    hub.addComment(1, `${MARKER}\nNot ours`, { login: 'other[bot]', type: 'Bot' })
    for (let i = 0; i < 120; i++) hub.addComment(1, `${MARKER}\nNot ours`)
    const actions = []
    for (const text of ['One', 'One', `Two ${TOKEN}`])
      actions.push((await upsertComment(github, 1, MARKER, text)).action)
    expect(actions).toEqual(['created', 'unchanged', 'updated'])
    const ours = (await readIssue(github, 1)).comments.filter(({ body }) => !body.includes('Not ours'))
    expect(ours.map(({ body }) => [body.includes('Two'), body.includes(TOKEN)])).toEqual([[true, false]])
  },
)

test('a cut body keeps its marker, and closes its fence before the note', () => {
  const body = fitBody(`~~~~sql\n${'😀\n'.repeat(40_000)}~~~~`, { tail: MARKER })
  expect(body.length).toBeLessThanOrEqual(65_536)
  expect(body.isWellFormed()).toBe(true)
  expect(body.slice(-120)).toMatch(/\n~~~~\n\n_The rest was cut.*\n\n<!-- replayer:test -->$/)
  expect(fitTitle('@a '.repeat(200)).length).toBe(256)
})

test.each([
  ['Ask @ops about #12', 'Ask @\u2060ops about #\u206012'],
  ['Set `@@tidb_mem` as in https://example.com/a#1', 'Set `@@tidb_mem` as in https://example.com/a#1'],
  ['```\n@Override', '```\n@Override\n```'],
  ['\\`@ops`', '\\`@\u2060ops`'],
  [MARKER, '<\u2060!-- replayer:test -->'],
])('%j is made inert', (markdown, expected) => {
  expect(inertMarkdown(markdown)).toBe(expected)
})

test.each([
  [{}, {}, ['ok']],
  [{ user: ACTIONS_BOT, push: false }, {}, ['ok']],
  [{ push: false }, {}, ['ok', 'warning']],
  [{}, { GITHUB_TOKEN: 'expired' }, ['problem']],
  [{}, { GITHUB_TOKEN: '' }, ['warning']],
  [{}, { GITHUB_ISSUE_REPO: 'acme/other' }, ['problem']],
])('doctor tests the token with reads only: %j %j', async (options, env, expected) => {
  const { hub, project } = await connected(options, env)
  const levels = []
  for await (const { level } of examineGitHub({ project }, {})) levels.push(level)
  expect([levels, hub.writes()]).toEqual([expected, []])
})
