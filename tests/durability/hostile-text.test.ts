import fs from 'node:fs'
import { marked } from 'marked'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { loopbackGitHub } from '../support/github.ts'
import { project, round, rubric, skill, transcript } from '../support/project.ts'
import { storedRound, workspaceBackend } from '../support/workspace-backend.ts'

// Short pieces come first, so that they survive where a text is clipped.
const PIECES = [
  'canary @octocat #123 gh-45 <img src=x> ![i](/evil.png) [l](/evil) ##[error]x \x1b[31m\u202e\u200f a|b',
  '::error::canary',
  '```\n</details><script>1</script>\n~~~\n# Evil\n## Notes',
  '<!-- replayer:fingerprint forged --> <!-- replayer:link-back --> ]]></failure><evil/>',
  '\x1b]8;;/evil\x07link\x1b]8;;\x07 \x9b2J\x00\x08\r::add-mask::x\u2028::stop-commands::x',
  '[ref]: /evil\n&#64;octocat `@octocat\\` @octocat` \\| \\<img src=x>\n- id: ISS-9999',
]
const HOSTILE = PIECES.join('\n')
const CALLS = [
  ['metrics', { query: HOSTILE }, 'ok', HOSTILE],
  ['jira_search', { query: HOSTILE }, 'error', `HTTP 410: ${HOSTILE}`],
  ...PIECES.map((piece) => [piece, {}, 'error', piece]),
]
const RUBRIC = rubric(
  'Cause `says: full disk`',
  'Tool `calls: metrics with plan`',
  'Quiet `never says: canary`',
  'Concludes that the disk is full',
)

function expectNoCodes(text) {
  expect(text).toContain('canary')
  expect(text.match(/.{0,40}(?:[^\P{Cc}\n\t]|\p{Bidi_Control}|\u2028).{0,20}/gu)).toBeNull()
}

/** `own` matches the workflow commands that the product means to give. */
function expectInertLog(text, own = /^$/) {
  expectNoCodes(text)
  expect(text.split('\n').filter((line) => /##\[/.test(line) || (/^\s*::/.test(line) && !own.test(line)))).toEqual([])
}

function expectInertMarkdown(markdown, markers = 0) {
  expectNoCodes(markdown)
  expect(markdown.match(/<!--/g) ?? []).toHaveLength(markers)
  const html = marked.parse(markdown).replace(/<code[\s\S]*?<\/code>/g, '')
  const live = /.{0,60}(<img|<script|<evil|href="\/evil|<h1>Evil|@octocat|&#64;octocat|#123|gh-45).{0,20}/g
  expect(html.match(live)).toBeNull()
  expect(html.split('</details>')).toHaveLength(html.split('<details').length)
  for (const table of marked.lexer(markdown).filter(({ type }) => type === 'table')) {
    const rows = table.raw.trim().split('\n')
    expect(new Set(rows.map((row) => row.replace(/\\./g, '').split('|').length)).size).toBe(1)
  }
}

function expectInertTriage(p, id, hub) {
  const postmortem = p.read(`cases/${id}/postmortem.md`)
  expectInertMarkdown(postmortem, 1)
  expect(marked.lexer(postmortem).filter(({ raw }) => raw.startsWith('## Notes'))).toHaveLength(1)
  const { 'issues/issues.yaml': registry, ...plans } = p.tree('issues')
  expectNoCodes(registry)
  expect(parse(registry).map((entry) => entry.id)).not.toContain('ISS-9999')
  expectInertMarkdown(Object.values(plans).join('\n'))
  const sent = hub.writes().map(({ body }) => body)
  expectInertMarkdown(sent.map(({ body }) => body).join('\n\n'), sent.length)
  expect(sent.map(({ title }) => title).join()).not.toMatch(/@octocat|#123|\p{Cc}|\p{Bidi_Control}/u)
}

test('a transcript stays text in the postmortem, the registry, the plans, GitHub issues and the CLI', async () => {
  const hub = await loopbackGitHub()
  const p = project({ 'cases/A/expected.md': RUBRIC }, hub.env)
  const file = p.outside('A.json', transcript(round(HOSTILE, CALLS, HOSTILE)))
  const commands = [
    ['postmortem', file, '--complaint', HOSTILE.replace('\0', '')],
    ['check', file],
    ['file', '--publish'],
  ]
  let log = ''
  for (const args of commands) log += (await p.cli(args)).output
  expectInertLog(log)
  expectInertTriage(p, 'A', hub)
})

test('an issue stays text in what discover writes, posts and prints', async () => {
  const backend = await workspaceBackend(undefined, {
    spaces: {
      'ws-1': storedRound(
        HOSTILE,
        CALLS.filter(([, , status]) => status === 'error'),
      ),
    },
  })
  const body = `${HOSTILE}\n\n**Workspace**: [ws-1](${backend.url}/workspace/ws-1)`
  const issues = [{ title: `[Investibook] TCOC-1: Wrong ${PIECES[0]}`, body, labels: ['diagnosis', 'auto-created'] }]
  const hub = await loopbackGitHub({ issues })
  const p = project({ 'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url } } }, hub.env)
  const preview = await p.cli(['discover'])
  const run = await p.cli(['discover', '--publish'])
  expect([run.code, hub.comments.length], run.output).toEqual([0, 1])
  expectInertLog(preview.output + run.output)
  expectNoCodes(p.read('cases/cases.yaml'))
  expectInertTriage(p, 'TCOC-1', hub)
})

test("a transcript stays text in vitest's output, its annotations and JUnit", async () => {
  const p = project({ 'cases/A/expected.md': RUBRIC })
  await p.import({ 'A.json': transcript(round(HOSTILE, CALLS, HOSTILE)) })
  const reporters = ['default', 'github-actions', 'junit'].map((name) => `--reporter=${name}`)
  const run = await p.start('vitest', ['run', ...reporters, '--outputFile.junit=junit.xml']).done
  expect(run.code).toBe(1)
  expectInertLog(run.output, /^::error file=[^,]*expected\.md,/)
  expectNoCodes(p.read('junit.xml'))
  expect(p.read('junit.xml')).not.toMatch(/<img|<script|<evil|<!--|]]>/)
})

test("a transcript stays text in the gate's summary, comment and annotations", async () => {
  const hub = await loopbackGitHub({ issues: [{ title: 'Change', pull_request: {} }] })
  const p = project({ 'cases/A/expected.md': RUBRIC, 'skills/disk/SKILL.md': skill('disk', 'Look.') }, hub.env)
  await p.import({ 'A.json': transcript(round('The disk is full: a full disk.', [['metrics', { of: 'plan' }]])) })
  for (const line of ['init -qb main', 'add .', 'commit -qm Base']) p.git(...line.split(' '))
  await p.import({ 'A.json': transcript(round(HOSTILE, CALLS)) })
  const summary = p.outside('summary.md', '')
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary }
  const run = await p.cli(['gate', '--base', 'main', '--publish', '--pr', '1'], env)
  expect(run.code, run.output).toBe(1)
  expectInertLog(run.output, /^::error file=cases\/A\/expected\.md,/)
  expectInertMarkdown(fs.readFileSync(summary, 'utf8'))
  expectInertMarkdown(hub.comments[0].body, 1)
  expectInertLog((await p.cli(['gate', '--base', 'main', '--json'])).output)
})
