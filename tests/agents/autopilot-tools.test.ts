import crypto from 'node:crypto'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { openChat } from '../../src/agents/autopilot/chat.ts'
import { openFrozen } from '../../src/agents/autopilot/frozen-source.ts'
import { readingKit } from '../../src/agents/autopilot/toolkit.ts'
import { FileAccess } from '../../src/agents/tools/file-access.ts'
import { redactorOf } from '../../src/config/credentials.ts'
import { readSkills } from '../../src/recording/skills.ts'
import { openProject } from '../../src/run/open-project.ts'
import { loopbackGitHub, STRANGER, TOKEN } from '../support/github.ts'
import { scriptedModel, toolCalls } from '../support/model.ts'
import { put, temporaryFolder } from '../support/project.ts'
import { serve } from '../support/server.ts'

const FAILED = { status: 'completed', conclusion: 'failure' }
const RUNNING = { status: 'in_progress', conclusion: null }
const RUN = {
  id: 77,
  name: 'Deploy',
  path: '.github/workflows/deploy.yml',
  event: 'push',
  head_branch: 'main',
  head_sha: '0123456789abcdef',
  run_started_at: '2026-03-01T10:00:00Z',
  ...FAILED,
}
const RUN_LINE = 'Run 77 of Deploy, attempt 1: failure (push on main at 0123456789ab, started 2026-03-01T10:00:00Z)'
const JOB = { id: 5, name: 'deploy', ...FAILED, steps: [{ name: 'Push', ...FAILED }] }
const PULL = {
  number: 8,
  title: 'Rename the region',
  state: 'open',
  user: STRANGER,
  body: 'One\r\nTwo',
  merged_at: null,
  merge_commit_sha: 'trial',
  head: { ref: 'rename' },
  base: { ref: 'main' },
}
const PULL_LINE = '#8 Rename the region (by stranger, rename into main, open)'
const DIFF_TYPE = { 'content-type': 'application/vnd.github.v3.diff; charset=utf-8' }
const LOGS = 'get_workflow_run_logs'
/** Each tool that reads GitHub, its arguments, and the end of the path of its last request. */
const READS = [
  ['get_issue_body', { issue_number: 1 }, '/comments'],
  ['list_issue_comments', { issue_number: 1 }, '/comments'],
  ['list_prs', {}, '/pulls'],
  ['get_pr_info', { pr_number: 8 }, '/pulls/8'],
  ['get_pr_diff', { pr_number: 8 }, '/pulls/8'],
  ['get_workflow_run_status', { run_id: 77 }, '/deploy.yml'],
  ['list_workflow_runs', {}, '/runs'],
  ['wait_for_workflow_run', { run_id: 77 }, '/jobs'],
  [LOGS, { run_id: 77, from: 1 }, '/logs'],
]

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i + 1))
const fileDiff = (name, ...lines) =>
  `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1,9 +1,9 @@\n${lines.join('\n')}\n`
const numbersIn = (text) => Array.from(text.matchAll(/^(\d+): /gm), (match) => Number(match[1]))

/** Autopilot's chat on a loopback GitHub. `ask` has the model make one call, and gives the text that it got back. */
async function setUp(given = {}) {
  const state = { run: RUN, runs: [RUN], jobs: [JOB], pulls: [PULL], diff: fileDiff('a', '+b'), log: ['ok'], ...given }
  const storage = await serve((_, response) =>
    response.end(state.log.map((line) => `2026-03-01T10:00:01.0000000Z ${line}\n`).join('')),
  )
  const github = await loopbackGitHub({
    issues: [{ title: 'Deploy failed' }],
    routes(request, response) {
      if (state.routes?.(request, response)) return true
      const { json, page } = response
      const counted = (key, all) => page(all, (some) => ({ total_count: all.length, [key]: some }))
      const wantsDiff = request.headers.accept.endsWith('diff')
      const handlers = {
        pulls: () => page(state.pulls),
        'pulls/8': () => (wantsDiff ? response.writeHead(200, DIFF_TYPE).end(state.diff) : json(200, state.pulls[0])),
        'pulls/8/files': () => page(state.files),
        'actions/runs': () => counted('workflow_runs', state.runs),
        'actions/workflows/deploy.yml/runs': () => counted('workflow_runs', state.runs),
        'actions/runs/77': () => json(200, state.run),
        'actions/runs/77/jobs': () => counted('jobs', state.jobs),
        'actions/jobs/N/logs': () => response.writeHead(302, { location: `${storage.url}/signed` }).end(),
      }
      return handlers[request.path.replace(/^\/repos\/acme\/\w+\//, '').replace(/jobs\/\d+/, 'jobs/N')]?.()
    },
  })
  let calls
  const model = await scriptedModel(({ messages }) => (messages.at(-1).role === 'tool' ? 'Done.' : toolCalls(...calls)))
  const root = temporaryFolder()
  put(root, { 'replayer.yaml': { agent: model.settings, autopilot: { repos: ['acme/delivery'] } } })
  const chat = await openChat(openProject(root, { HOME: root, ...github.env }), (text) => text, { publish: true })
  onTestFinished(chat.close)
  const stop = new AbortController()
  function play(wanted, onEvent = undefined) {
    calls = wanted
    return chat.say([], 'Look', { signal: stop.signal, onEvent })
  }
  const say = (name, args, onEvent = undefined) => play([[name, args]], onEvent)
  async function askAll(wanted) {
    const { round, failure } = await play(wanted)
    expect(failure).toBeUndefined()
    const results = model.seen.at(-1).body.messages.slice(-wanted.length)
    return results.map(({ content }, i) => `${round.steps[i].status === 'ok' ? '' : 'ERROR '}${content}`)
  }
  const ask = async (name, args = {}) => (await askAll([[name, args]]))[0]
  const requests = () => github.seen.map(({ path }) => path.replace('/repos/acme/', ''))
  return { github, storage, model, state, stop, say, ask, askAll, requests }
}

describe('pull requests', () => {
  test('the list asks for those that changed last, and names a merge commit only after a merge', async () => {
    const merged = { ...PULL, number: 7, state: 'closed', user: null, merged_at: '2026-02-28', merge_commit_sha: 'f00' }
    const { ask, requests, state } = await setUp({ pulls: [PULL, merged] })
    expect(await ask('list_prs')).toBe(
      `${PULL_LINE}\n#7 Rename the region (by a deleted account, rename into main, merged 2026-02-28 as f00)`,
    )
    expect(await ask('list_prs', { repo: 'Delivery', state: 'open', limit: 1 })).toBe(PULL_LINE)
    expect(requests()).toEqual([
      'agent/pulls?state=all&sort=updated&direction=desc&per_page=20',
      'delivery/pulls?state=open&sort=updated&direction=desc&per_page=1',
    ])
    state.pulls = []
    expect(await ask('list_prs')).toBe('No pull requests.')
  })

  test('one is read with its description, also by a quoted number', async () => {
    const { ask } = await setUp()
    expect(await ask('get_pr_info', { pr_number: '8' })).toBe(`${PULL_LINE}\n\nOne\nTwo`)
  })

  test('a diff keeps its white space, and an empty one says so', async () => {
    const { ask, state } = await setUp({ diff: fileDiff('a.sh', ' é', '-run', '+run \r', '\\ No newline at end') })
    expect(await ask('get_pr_diff', { pr_number: 8 })).toBe(state.diff)
    state.diff = ''
    expect(await ask('get_pr_diff', { pr_number: 8 })).toBe('The pull request changes nothing.')
  })

  test('a diff that is not labelled as UTF-8 is still read', async () => {
    const headers = { 'content-type': 'application/vnd.github.v3.diff' }
    const { ask } = await setUp({ routes: (_, response) => response.writeHead(200, headers).end(fileDiff('a', '+b')) })
    expect(await ask('get_pr_diff', { pr_number: 8 })).toBe(fileDiff('a', '+b'))
  })

  test('a diff that breaks off is asked for again, and never taken for an empty one', async () => {
    let cuts = 1
    const { ask, state } = await setUp({
      routes: (_, response) =>
        cuts-- > 0 && (response.writeHead(200, DIFF_TYPE).write('diff', () => response.destroy()) || true),
    })
    expect(await ask('get_pr_diff', { pr_number: 8 })).toBe(state.diff)
    cuts = 99
    expect(await ask('get_pr_diff', { pr_number: 8 })).toMatch(/^ERROR .*closed before the reply was complete/)
  })

  test('a diff that GitHub finds too large is built from every page of its files', async () => {
    const files = [
      ...times(100, (n) => ({ filename: `f${n}`, status: 'modified', patch: `@@ -1 +1 @@\n+line ${n}` })),
      { filename: 'new.png', previous_filename: 'old.png', status: 'renamed' },
    ]
    const { ask, github, state } = await setUp({ files })
    github.fail(/pulls\/8$/, { status: 406, message: 'Too many files', times: 2 })
    const diff = await ask('get_pr_diff', { pr_number: 8 })
    expect(diff.match(/^\+line/gm)).toHaveLength(100)
    expect(diff).toContain('+line 100\ndiff --git a/old.png b/new.png\n(renamed; GitHub gives no patch)')
    state.files = times(3000, (n) => ({ filename: `f${n}`, status: 'added' }))
    expect(await ask('get_pr_diff', { pr_number: 8 })).toMatch(
      /^The diff is too large to show.*\nGitHub lists only 3000 files.*\nf1\n[\s\S]*\nf3000$/,
    )
  })

  test('long files do not crowd a short one out of a diff', async () => {
    const lock = (name) => fileDiff(name, ...times(2000, (n) => `+package number ${n}`))
    const short = fileDiff('deploy.sh', '-REGION', '+REGOIN')
    const { ask } = await setUp({ diff: lock('a.lock') + short + lock('z.lock') })
    const diff = await ask('get_pr_diff', { pr_number: 8 })
    expect(diff).toContain(short)
    expect(diff.match(/The rest of this file is left out/g)).toHaveLength(2)
    expect(diff).not.toContain('characters were left out')
  })

  test.each(['+', '-', '+    ', ' '])(
    'part of a private key is removed from lines that start with %j',
    async (sign) => {
      const { privateKey } = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' })
      const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).trim().split('\n')
      const part = (name, lines) => fileDiff(name, ...lines.map((line) => sign + line), ' kept: true')
      const { ask } = await setUp({ diff: part('start.yml', key.slice(0, 3)) + part('end.yml', key.slice(1)) })
      const diff = await ask('get_pr_diff', { pr_number: 8 })
      expect(key.slice(1, -1).filter((line) => diff.includes(line))).toEqual([])
      expect(diff.match(/ kept: true/g)).toHaveLength(2)
    },
  )

  test('both values of a changed secret are removed, though its name is on another line', async () => {
    const lines = [' - name: API_TOKEN', '-  value: Old81kkq0Pw77', '+  value: New81kkq0Pw77']
    const { ask } = await setUp({ diff: fileDiff('pod.yml', ...lines) })
    expect(await ask('get_pr_diff', { pr_number: 8 })).toContain('-  value: [REDACTED]\n+  value: [REDACTED]\n')
  })

  test.each([
    'a/.env b/.env',
    'a/my keys/tls.pem b/my keys/tls.pem',
    'a/.npmrc b/moved',
    '"a/\\303.key" "b/\\303.key"',
  ])('the changes to the credential file in %s are hidden', async (names) => {
    const { ask } = await setUp({ diff: `diff --git ${names}\n@@ -1 +1 @@\n+plain words\n${fileDiff('a', '+b')}` })
    expect(await ask('get_pr_diff', { pr_number: 8 })).toBe(
      `diff --git ${names}\n(A credential file: its changes are hidden.)\n${fileDiff('a', '+b')}`,
    )
  })
})

test('comments come from every page, oldest first and with their authors', async () => {
  const { ask, github } = await setUp()
  expect(await ask('list_issue_comments', { issue_number: 1 })).toBe('No comments.')
  github.addComment(1, 'Gone', null)
  times(120, (n) => github.addComment(1, `Note ${n}`))
  expect((await ask('list_issue_comments', { issue_number: 1 })).split('\n\n')).toEqual([
    'a deleted account wrote:\nGone',
    ...times(120, (n) => `stranger wrote:\nNote ${n}`),
  ])
})

describe('the list of runs', () => {
  test.each([
    [{}, 'agent/actions/runs?per_page=20'],
    [{ workflow: '', branch: '' }, 'agent/actions/runs?per_page=20'],
    [{ repo: 'acme/delivery', branch: 'a/b&c', limit: 3 }, 'delivery/actions/runs?branch=a%2Fb%26c&per_page=3'],
    [{ workflow: RUN.path }, 'agent/actions/workflows/deploy.yml/runs?per_page=20'],
    [{ workflow: `${RUN.path}@refs/heads/main` }, 'agent/actions/workflows/deploy.yml/runs?per_page=20'],
  ])('for %j is one request', async (args, path) => {
    const { ask, requests } = await setUp()
    expect([await ask('list_workflow_runs', args), requests()]).toEqual([RUN_LINE, [path]])
  })

  test('leaves out what GitHub does not know, and says when there is no run', async () => {
    const queued = { id: 78, name: null, path: RUN.path, event: 'push', head_branch: null, status: 'queued' }
    const { ask, state } = await setUp({ runs: [queued] })
    expect(await ask('list_workflow_runs')).toBe(`Run 78 of ${RUN.path}, attempt 1: queued (push)`)
    state.runs = []
    expect(await ask('list_workflow_runs')).toBe('No runs.')
  })
})

describe('waiting', () => {
  test('a finished run is shown at once, with the jobs of every page', async () => {
    const passed = times(100, (n) => ({ id: 100 + n, name: `test ${n}`, status: 'completed', conclusion: 'success' }))
    const { ask, requests } = await setUp({ jobs: [...passed, JOB] })
    const lines = (await ask('wait_for_workflow_run', { run_id: 77 })).split('\n')
    expect([lines[0], ...lines.slice(101)]).toEqual([RUN_LINE, 'Job 5 "deploy": failure', '  Step "Push": failure'])
    expect(requests()).toHaveLength(3)
  })

  test('a run is looked at again until it has finished', async () => {
    // With the clock held, the limit only shortens the wait between two looks, however slow the first is.
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now())
    onTestFinished(() => clock.mockRestore())
    const { ask, github } = await setUp({
      routes: (_, { json }) => github.seen.length === 1 && json(200, { ...RUN, ...RUNNING }),
    })
    expect((await ask('wait_for_workflow_run', { run_id: 77, timeout_seconds: 0.05 })).split('\n')[0]).toBe(RUN_LINE)
  })

  test.each([0, 0.05])('a run that outlasts %s s is not passed off as finished', async (timeout_seconds) => {
    const { ask } = await setUp({ run: { ...RUN, ...RUNNING } })
    expect(await ask('wait_for_workflow_run', { run_id: 77, timeout_seconds })).toContain(
      `It has not finished after ${timeout_seconds} s.\nRun 77 of Deploy, attempt 1: in_progress`,
    )
  })

  test('a sleep lasts as long as was asked', async () => {
    const { say } = await setUp()
    const at = {}
    const { round } = await say('sleep_seconds', { seconds: 0.1 }, ({ type }) => {
      at[type] = performance.now()
    })
    expect(round.steps[0].result).toBe('Slept for 0.1 s.')
    // Timers count from the start of the event loop's turn.
    expect(at.result - at.call).toBeGreaterThan(50)
  })
})

describe('a log', () => {
  const log = times(300, (n) => (n % 50 ? `step ${n}` : `Timeout ${n}`))

  test('is searched in any case, with two lines around a match, and downloaded once without the token', async () => {
    const { ask, storage } = await setUp({ log })
    expect(await ask(LOGS, { run_id: 77, search: 'timeout 5\\d' })).toBe(
      'Job "deploy":\n48: step 48\n49: step 49\n50: Timeout 50\n51: step 51\n52: step 52',
    )
    expect(await ask(LOGS, { run_id: 77, search: 'absent' })).toContain('No line matches.')
    expect(await ask(LOGS, { run_id: 77, search: '(' })).toMatch(/^ERROR Invalid regular expression/)
    expect(storage.seen.map(({ headers }) => headers.authorization)).toEqual([undefined])
  })

  test('says where more matches are, and is searched on from there', async () => {
    const { ask } = await setUp({ log })
    const search = (more) => ask(LOGS, { run_id: 77, search: 'Timeout', ...more })
    expect(await search({ count: 2 })).toMatch(/102: step 102\n\(More lines match.*"from": 150\.\)$/)
    const rest = await search({ from: 250, count: 2 })
    expect([numbersIn(rest), rest.includes('More')]).toEqual([[250, 251, 252, 298, 299, 300], false])
    expect(await search({ from: 301 })).toContain('No line matches from line 301 on.')
  })

  test('does not deny a match that lies behind too many others', async () => {
    const { ask } = await setUp({ log: times(10_100, () => 'x') })
    expect(await ask(LOGS, { run_id: 77, search: 'x', from: 10_050, count: 1 })).toMatch(/^ERROR .*Narrow the search/)
  })

  test('is paged, and says whether it goes on', async () => {
    const { ask } = await setUp({ log })
    const page = async (from) => (await ask(LOGS, { run_id: 77, from, count: 2 })).replace('Job "deploy":\n', '')
    expect(await page(7)).toBe('7: step 7\n8: step 8\n(Read on with "from": 9.)')
    expect(await page(299)).toBe('299: step 299\n300: Timeout 300\n(The log ends here.)')
    expect(await page(301)).toBe('The log ends before that line.')
  })

  test.each([{}, { search: 'wide' }])('of long lines loses none between the pages of %j', async (args) => {
    const { ask } = await setUp({ log: times(70, () => 'wide '.repeat(190)) })
    const seen = []
    for (let from = 1; from; ) {
      const text = await ask(LOGS, { run_id: 77, from, ...args })
      seen.push(...numbersIn(text))
      from = Number(/"from": (\d+)/.exec(text)?.[1])
    }
    expect(seen).toEqual(times(70, (n) => n))
  })

  test('does not let a search spell out a secret', async () => {
    const { ask } = await setUp({ log: [`using ${TOKEN}`] })
    expect(await ask(LOGS, { run_id: 77, search: `using ${TOKEN.slice(0, 5)}` })).toContain('No line matches.')
  })

  test('is read for four failed jobs, and for any job by its name or ID', async () => {
    const running = { id: 9, name: 'lint', ...RUNNING }
    const { ask, github } = await setUp({ jobs: [...times(5, (id) => ({ ...JOB, id, name: `part ${id}` })), running] })
    const read = (job) => ask(LOGS, { run_id: 77, from: 1, job })
    expect(await read(undefined)).toMatch(/^(Job "part [1-4]":\n1: ok\n.*\n\n){4}These failed too.*: part 5$/)
    for (const job of ['part 5', 5, '5']) expect(await read(job)).toContain('Job "part 5":\n1: ok')
    expect(await read('other')).toMatch(/^ERROR There is no such job.*part 5, lint\.$/)
    expect(await read('lint')).toContain('still running, so its log is not whole')
    github.fail(/logs$/, { status: 404 })
    expect(await read('lint')).toBe('Job "lint":\nIt has no log until it ends.')
  })

  test('that breaks off is an error, and is not kept', async () => {
    const { ask, github } = await setUp()
    github.fail(/logs$/, { status: 'cut' })
    expect(await ask(LOGS, { run_id: 77, from: 1 })).toMatch(/^ERROR The log of job 5 could not be downloaded/)
    expect(await ask(LOGS, { run_id: 77, from: 1 })).toContain('1: ok')
  })
})

describe('every tool', () => {
  const readsOf = (repo) => READS.map(([name, args]) => [name, { ...args, repo }])
  const eachMatching = (pattern) => READS.map(() => expect.stringMatching(pattern))

  test('gives the model no secret, and writes nothing', async () => {
    const run = { ...RUN, name: TOKEN }
    const pulls = [{ ...PULL, title: TOKEN }]
    const { askAll, github, model } = await setUp({
      run,
      runs: [run],
      pulls,
      diff: fileDiff('a', `+${TOKEN}`),
      log: [TOKEN],
    })
    github.issues[0].body = TOKEN
    github.addComment(1, TOKEN)
    expect(await askAll(READS)).toEqual(eachMatching(/\[REDACTED\]/))
    expect(JSON.stringify(model.seen)).not.toContain(TOKEN)
    expect(github.writes()).toEqual([])
  })

  test('refuses bad arguments and other repositories before it asks GitHub', async () => {
    const { askAll, github } = await setUp()
    const bad = [
      ...[undefined, 0, 1.5, 'eight', true, [8]].map((pr_number) => ['get_pr_info', { pr_number }]),
      ...['..', '.github/workflows/'].map((workflow) => ['list_workflow_runs', { workflow }]),
      ['list_prs', { limit: 101 }],
      ['list_prs', { state: 'merged' }],
      ['wait_for_workflow_run', { run_id: 77, timeout_seconds: 1801 }],
      ['sleep_seconds', { seconds: -1 }],
      ['sleep_seconds', { seconds: 301 }],
      [LOGS, { run_id: 77, from: 0 }],
      [LOGS, { run_id: 77, count: 501 }],
    ]
    expect(await askAll(bad)).toEqual(bad.map(() => expect.stringMatching(/^ERROR Invalid arguments/)))
    expect(await askAll(readsOf('acme/private'))).toEqual(eachMatching(/^ERROR .*not an allowed repository/))
    expect(github.seen).toEqual([])
  })

  test.each([
    [403, /HTTP 403: No \[REDACTED\].*read access to acme\/delivery/],
    [404, /HTTP 404.*exists in acme\/delivery/],
    [200, /reply is not/],
  ])('hands the model an HTTP %i that holds only a message as an error', async (status, message) => {
    const { askAll, github } = await setUp()
    github.fail(/GET/, { status, message: `No ${TOKEN}`, times: 99 })
    expect(await askAll(readsOf('delivery'))).toEqual(eachMatching(new RegExp(`^ERROR .*${message.source}`)))
  })
})

describe('a stop', () => {
  test.each([...READS, ['comment_on_issue', { issue_number: 1, body: 'Hello' }, '/comments']])(
    'ends %s while GitHub is silent',
    async (name, args, end) => {
      const { say, stop, requests } = await setUp({
        routes({ path }) {
          if (path.endsWith(end)) stop.abort()
          return stop.signal.aborted
        },
      })
      const { failure, round } = await say(name, args)
      expect([failure.kind, round.steps[0].result]).toEqual(['stopped', expect.stringContaining('was stopped')])
      expect(requests().filter((path) => path.split('?')[0].endsWith(end))).toHaveLength(1)
    },
  )

  test.each([
    ['a sleep', 'sleep_seconds', { seconds: 300 }],
    ['the wait for a run', 'wait_for_workflow_run', { run_id: 77 }],
    ['the wait for a rate limit', 'list_prs', {}],
  ])('ends %s', async (_, name, args) => {
    const { say, stop, github } = await setUp({ run: { ...RUN, ...RUNNING } })
    github.fail(/pulls$/, { status: 429, headers: { 'retry-after': '120' } })
    const { failure, round } = await say(
      name,
      args,
      ({ type }) => type === 'call' && setTimeout(() => stop.abort(), 100),
    )
    expect([failure.kind, round.steps[0].status]).toEqual(['stopped', 'error'])
  })
})

describe('on a frozen incident', () => {
  function frozen() {
    const root = temporaryFolder()
    const issue = { number: 1, title: 'Deploy failed', body: '', comments: [{ body: 'Again', user: STRANGER }] }
    const run = { ...RUN, jobs: [JOB, { id: 6, name: 'lint', status: 'completed', conclusion: 'success' }] }
    put(root, {
      'incident.json': { version: 1, issueRepo: 'acme/agent', issue, repo: 'acme/delivery', run, logs: [5] },
      'logs/5.txt': 'one\ntwo\n',
    })
    const { source, files } = openFrozen(root)
    const redact = redactorOf(openProject(root, { HOME: root }))
    const { tools } = readingKit(readSkills(root, []), source, new FileAccess([files]), redact)
    const ask = (name, args) => tools.find((tool) => tool.name === name).run(args, new AbortController().signal)
    return { tools, ask }
  }
  const run = { run_id: 77, repo: 'delivery' }

  test.each([
    ['list_issue_comments', { issue_number: 1 }, 'stranger wrote:\nAgain'],
    ['wait_for_workflow_run', run, RUN_LINE],
    [LOGS, { ...run, search: 'TWO' }, '1: one\n2: two'],
    [LOGS, { ...run, from: 2 }, '2: two\n(The log ends here.)'],
    [LOGS, { ...run, job: 'lint' }, 'was not kept'],
  ])('%s answers %j from its files', async (name, args, text) => {
    expect(await frozen().ask(name, args)).toContain(text)
  })

  test.each([
    ['list_prs', {}],
    ['get_pr_info', { pr_number: 8 }],
    ['get_pr_diff', { pr_number: 8 }],
    ['list_workflow_runs', { repo: 'delivery' }],
    ['list_issue_comments', { issue_number: 2 }],
    ['list_issue_comments', { issue_number: 1, repo: 'other' }],
    ['wait_for_workflow_run', { run_id: 77 }],
    [LOGS, { ...run, run_id: 78 }],
  ])('%s refuses %j, and says what there is', async (name, args) => {
    await expect(frozen().ask(name, args)).rejects.toThrow(
      'Only issue 1 of acme/agent and run 77 of acme/delivery are.',
    )
  })

  test('there is no tool that sleeps or posts', () => {
    expect(frozen().tools.filter(({ name }) => ['sleep_seconds', 'comment_on_issue'].includes(name))).toEqual([])
  })
})
