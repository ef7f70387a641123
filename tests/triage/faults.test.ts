import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { detect } from '../../src/triage/detectors/detect.ts'
import { registerComplaint } from '../../src/triage/discovery/complaint.ts'
import { readRegistry } from '../../src/triage/registry/entries.ts'
import { project } from '../support/project.ts'

// Every transcript here is illustrative.
const ok = (name, result = 'ok', args = {}) => ({ type: 'call', name, arguments: args, status: 'ok', result })
const failed = (name, result, args = {}) => ({ ...ok(name, result, args), status: 'error' })
const bash = (command, result, make = failed) => make('Bash', result, { command })
const run = (steps, text?) => ({
  showsCalls: true,
  rounds: [{ message: 'Why?', steps, ...(text && { answer: { text } }) }],
})
const findings = (steps, text?) => detect(run(steps, text), { off: [], required: [], scripted: false })
const titles = (steps, text?) => findings(steps, text).map(({ title }) => title)
const entries = (p) => readRegistry(p.root).map(({ title, found_in }) => [title, found_in])

async function postmortem(p, id, steps, text = `Looked at ${id}. A tool call failed.`) {
  const { code, stderr } = await p.cli(['postmortem', p.outside(`${id}.json`, run(steps, text)), '--case', id])
  expect(code, stderr).toBe(0)
}

const ECHOES = ['echo one > a.txt', 'python3 -c pass', 'openssl x509 -in a.pem'].map((command) =>
  bash(command, `sandbox-exec: execvp() of '${command}' failed: Operation not permitted`),
)
const CLOSED = 'MCP error -32000: Connection closed'

describe('one fault is one finding', () => {
  test.for([
    ['an error that echoes its command', ECHOES],
    ["a server's tools", ['logs', 'metrics', 'traces'].map((tool) => failed(`mcp__obs__${tool}`, CLOSED))],
    ['tools behind one address', ['a', 'b', 'c'].map((tool) => failed(tool, 'dial tcp gw:443: connection refused'))],
    ['IDs that the calls gave', ['db101', 'db102', 'db103'].map((id) => failed('t', `${id} is locked`, { id }))],
  ])('%s', ([, steps]) => {
    expect(findings(steps)).toMatchObject([{ origin: 'D1', cites: 'calls 1, 2 and 3' }])
  })

  test.for([
    ['two servers', failed('mcp__obs__logs', CLOSED), failed('mcp__jira__search', CLOSED)],
    ['two addresses', failed('a', 'dial tcp gw:443: refused'), failed('b', 'dial tcp db:4000: refused')],
    ['a bare status', failed('a', 'HTTP 500'), failed('b', 'HTTP 500')],
    ['two columns', ...['c100', 'c200'].map((name) => failed('t', `Unknown column ${name}`, { name }))],
  ])('but %s are two', ([, ...steps]) => {
    expect(findings(steps)).toHaveLength(2)
  })

  test('a Codex script fails with its call, or by itself', () => {
    const script = failed('exec', 'Script failed\nError: HTTP 410', { input: 'await tools.mcp__jira__search({})' })
    expect(findings([script, failed('mcp__jira__search', 'HTTP 410')])).toMatchObject([{ cites: 'call 2' }])
    expect(findings([script, ok('mcp__jira__search')])).toMatchObject([{ cites: 'call 1' }])
  })
})

describe('what failed', () => {
  test.for([
    [ok('mcp__obs__query', 'Error: invalid token'), 'mcp__obs__query'],
    [bash('python3 scripts/jira.py OPS-1 | head', 'Error: HTTP 410', ok), 'jira.py'],
    [bash('./scripts/top.sh', 'Exit code 3'), 'top.sh'],
    [bash('./scripts/top.sh', "./scripts/top.sh: line 4: syntax error near unexpected token `fi'"), 'top.sh'],
    [bash('python3 top.py --help', 'Traceback (most recent call last):\nFile "top.py", line 1\nKeyError: 1'), 'top.py'],
  ])('an MCP tool or a script is never a slip, and never missed: %#', ([call, tool]) => {
    const [found, ...others] = findings([call, { ...call, status: 'ok', result: 'fine' }])
    expect([found.title.split(' ')[0], found.isSlip, others]).toEqual([tool, undefined, []])
  })

  test.for([
    ok('mcp__obs__pod_logs', 'Error: connection refused'),
    bash('git commit -m x', 'husky - pre-commit script failed (code 1)'),
    bash('uv run pyright', 'a.py:1:1 - error: Type is unknown'),
    { ...bash('cp ~/.claude/projects/app/1.jsonl .'), status: 'stuck' },
  ])('a log, a verdict or the copying of the session is no fault: %#', (call) => {
    expect(titles([call])).toEqual([])
  })

  test('a refusal by the system under diagnosis is P1, and P2 where other calls work', () => {
    const refused = bash('kubectl get secrets', 'Error from server (Forbidden): secrets is forbidden')
    const graded = (steps) => findings(steps).map(({ severity, isSlip }) => [severity, isSlip])
    expect(graded([refused])).toEqual([['P1-high', undefined]])
    expect(graded([refused, bash('kubectl get pods', 'api', ok)])).toEqual([['P2-medium', undefined]])
  })

  test("a subagent's failure is found, and not held against the answer", () => {
    const origins = (call) => findings([ok('metrics'), call], 'Done.').map(({ origin }) => origin)
    expect(origins(failed('logs', 'HTTP 500'))).toEqual(['D1', 'D4'])
    expect(origins({ ...failed('logs', 'HTTP 500'), subagent: 'explore' })).toEqual(['D1'])
  })

  test('only a TLS certificate is blamed on the connection', () => {
    const cause = (error) => findings([failed('t', error)])[0].plan.cause
    expect(cause('certificate has expired')).toMatch(/could not reach/)
    expect(cause('a gift certificate cannot be used')).not.toMatch(/could not reach/)
  })

  test('numbers that a comma joins each need a source', () => {
    expect(titles([ok('rows', '102 103 104')], 'The rows are 102,103,104.')).toEqual([])
    expect(titles([ok('rows', '102 103')], 'The rows are 102,103,104.')).toHaveLength(1)
  })
})

describe('the registry', () => {
  const SLIP = [failed('Read', 'File does not exist.', { file_path: 'runbook.md' }), ok('Read')]

  test('a slip stays in the postmortem until a second case shows it', async () => {
    const p = project()
    await postmortem(p, 'A', SLIP)
    const noted = p.tree('issues')
    await postmortem(p, 'A', SLIP)
    expect([entries(p), p.tree('issues')]).toEqual([[], noted])
    expect(p.read('cases/A/postmortem.md')).toContain('| none: a slip | D2: Read fails')
    await postmortem(p, 'B', SLIP)
    await postmortem(p, 'C', SLIP)
    expect(entries(p)).toEqual([['Read fails: File does not exist.', ['A', 'B', 'C']]])
  })

  test('what was put right late, or never, is no slip', () => {
    const others = Array.from({ length: 5 }, (_, index) => ok('metrics', 'ok', { index }))
    const isSlip = (steps) => findings(steps)[0].isSlip
    expect([SLIP, [SLIP[0], ...others, SLIP[1]], [SLIP[0]]].map(isSlip)).toEqual([true, undefined, undefined])
  })

  test("an MCP server's fault is one issue, whichever tool a case called", async () => {
    const p = project()
    await postmortem(p, 'A', [failed('mcp__obs__logs', CLOSED)])
    await postmortem(p, 'B', [failed('mcp__obs__metrics', CLOSED)])
    expect(entries(p)).toEqual([[expect.stringContaining('Connection closed'), ['A', 'B']]])
  })

  test('a fingerprint that 0.1.0 made from an echo still matches', async () => {
    const p = project({ 'issues/issues.yaml': '- { id: ISS-0007, title: Sandbox, fingerprint: "c07d67f3abb56d59" }\n' })
    await postmortem(p, 'A', ECHOES)
    expect(entries(p)).toEqual([['Sandbox', ['A']]])
  })

  test('redaction does not register a known fault again', async () => {
    const p = project()
    await postmortem(p, 'A', [failed('sql', 'tenant acme-blue is locked')])
    p.write({ 'replayer.yaml': { redact: ['acme-\\w+'] } })
    expect((await p.cli(['redact'])).code).toBe(0)
    fs.writeFileSync(p.at('issues/issues.yaml'), p.read('issues/issues.yaml').replace(/title: .*/, 'title: Locked'))
    await postmortem(p, 'B', [failed('sql', 'tenant acme-blue is locked')])
    expect(entries(p)).toEqual([['Locked', ['A', 'B']]])
  })

  test('two identical complaints are one issue, and a similar one is another', async () => {
    const p = project()
    const texts = ['The export button does nothing', 'the export button does nothing.', 'The export button is slow']
    for (const [n, text] of texts.entries()) {
      const issue = { source: `acme/agent#${n}`, url: `https://example.com/${n}` }
      await registerComplaint(p.root, { text, issue, details: '', case: `issue-${n}` })
    }
    expect(entries(p).map(([, cases]) => cases)).toEqual([['issue-0', 'issue-1'], ['issue-2']])
  })
})
