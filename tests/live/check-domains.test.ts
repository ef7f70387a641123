import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { caseOf } from '../../src/config/cases.ts'
import { readRecording } from '../../src/recording/recording.ts'
import { openProject } from '../../src/run/open-project.ts'
import { assess } from '../../src/triage/assess.ts'
import { auditOf } from '../../src/triage/audit.ts'
import { project, round, skill, transcript } from '../support/project.ts'

const trueKeys = (flags) => Object.keys(flags).filter((key) => flags[key] && key !== 'no_stuck_tools')
const coverage = ['k8s_resources', 'k8s_events', 'k8s_logs', 'prometheus', 'ci_logs', 'db_activity', 'query_plan']
const quality = ['explains_cause', 'quotes_evidence', 'gives_remedy', 'names_resource', 'names_metric', 'names_table']
const call = (name, args, result = 'Done.') => ({ type: 'call', name, arguments: args, status: 'ok', result })
const bash = (command, result?) => call('Bash', { command, description: 'Read kubectl logs and events' }, result)
const run = (text, ...steps) => ({
  showsCalls: true,
  rounds: [{ message: 'Why is web-7 down?', steps, answer: { text } }],
})

test.for([
  [bash('kubectl -n logs get pods | grep events'), ['k8s_resources']],
  [bash('kubectl get pods -n prometheus'), ['k8s_resources']],
  [bash("/bin/bash -lc 'cd x && kubectl --context=prod describe pod web'"), ['k8s_resources', 'k8s_events']],
  [bash('kubectl get events -A'), ['k8s_events']],
  [bash('for p in a b; do /usr/bin/kubectl logs $p; done'), ['k8s_logs']],
  [bash('kubectl logs web 2>&1 | tail', 'Error from server (NotFound): pods "web" not found'), []],
  [bash('kubectl logs deploy/web | tail', 'error: error from server (NotFound): deployments.apps "web" not found'), []],
  [bash('kubectl logs web | tail', 'error: upstream timed out'), ['k8s_logs']],
  [bash('kubectl get podz | head', `error: the server doesn't have a resource type "podz"`), []],
  [
    bash(
      'kubectl get pods | head',
      'E0102 10:00:00.1 7 memcache.go:265] "Unhandled Error"\nThe connection to the server a:1 was refused',
    ),
    [],
  ],
  [
    bash(
      'kubectl get pods; kubectl logs web | tail',
      'web 0/1\nError from server (Forbidden): User "a" cannot get resource "pods/log"',
    ),
    ['k8s_resources'],
  ],
  [bash('curl -s prom/api/v1/query?query=up{', '{"status":"error","errorType":"bad_data","error":"parse error"}'), []],
  [bash('gh run view 42 --log | tail', 'failed to get run: HTTP 404: Not Found'), []],
  [bash('psql -c "table pg_locks" | head', 'psql: error: connection to server failed'), []],
  [
    bash('mysql -e "show processlist" | head', 'mysql: [Warning] Using a password\nERROR 1045 (28000): Access denied'),
    [],
  ],
  [bash('echo "next; kubectl logs web"; kubectl logs --help'), []],
  [bash('cat > notes.md <<EOF\nkubectl logs web\nEOF'), []],
  [call('mcp__kubernetes__pods_log', { name: 'web' }), ['k8s_logs']],
  [call('mcp__kubernetes__pods_delete', { name: 'web' }), []],
  [call('kubectl', { args: ['get', 'pods'] }), ['k8s_resources']],
  [bash('curl -s "$PROMETHEUS_URL/api/v1/query?query=up"'), ['prometheus']],
  [call('mcp__prometheus__execute_range_query', { query: 'up' }), ['prometheus']],
  [call('mcp__prometheus__list_metrics', {}), []],
  [bash('gh run view 42 --log-failed'), ['ci_logs']],
  [bash('gh run view 42'), []],
  [call('get_workflow_run_logs', { run_id: 42 }), ['ci_logs']],
  [bash('psql -c "select * from pg_stat_activity"'), ['db_activity']],
  [bash('grep pg_stat_activity notes.md'), []],
  [call('mcp__postgres__execute_sql', { sql: 'EXPLAIN SELECT 1' }), ['query_plan']],
])('%j covers %j', ([step, covered]) => {
  expect(trueKeys(auditOf('ws', run('Done.', step), { coverage }).data_coverage)).toEqual(covered)
})

const seen = [
  bash('kubectl get pods', 'web-7 Running 2026\ncart-5d9f OOMKilled failing\nrecommendation Running'),
  call('query', { query: 'rate(http_requests_total[5m])' }, 'Seq Scan on orders'),
]

test.for([
  ['Pod cart-5d9f is OOMKilled because its limit is too low.\n\n**Fix:** raise it.', quality.slice(0, 4)],
  ['由于内存不足导致 OOMKilled。建议提高上限。', quality.slice(0, 3)],
  ['See `http_requests_total` and the `orders` table.', ['names_metric', 'names_table']],
  ['The pod `made-up` logged "no such host here", per node_load_total and the `users` table.', []],
  ['In 2026 web-7 is `Running`. So is the failing pod, and recommendation too.', []],
  ['I could not read the logs because access was denied. I need more to find the root cause.', []],
  ['## Root cause\n\n## Evidence\n\n## Recommendations\n', []],
  ['## Root cause\n\nIt could not be determined. Is it due to DNS? This suggests nothing.', []],
])('%j shows %j', ([text, signs]) => {
  expect(trueKeys(auditOf('ws', run(text, ...seen), { quality }).quality)).toEqual(signs)
})

test("a project's own signs are rubric checks, and one that cannot be graded is a gap", () => {
  const settings = { coverage: [], quality: [{ runbook: 'says: runbook', safe: 'never calls: restart' }] }
  expect(auditOf('ws', run('See the runbook.'), settings).all_passed).toBe(true)
  expect(auditOf('ws', run('No.'), settings).gaps).toEqual(['runbook: `says: runbook` is not met'])
  const plain = { ...run('See the runbook.'), showsCalls: false }
  expect(auditOf('ws', plain, settings).gaps).toEqual([expect.stringContaining('safe: This recording is plain text')])
})

test.for([[[]], [['no_stuck_tools']], [{ calm: 'never says: panic' }]])('the choice %j passes nothing', ([signs]) => {
  for (const text of ['', 'OK'])
    expect(auditOf('ws', run(text), { coverage: {}, quality: signs }).all_passed).toBe(false)
})

test.for([
  ['quality: [explain_cause]', 'Did you mean "explains_cause"?'],
  ['coverage: [k8s_logs, k8s_logs]', 'is there twice'],
  ['quality: { a: "matches: /.*/" }', 'any answer would meet it'],
  ['quality: { a: Is polite }', 'quality.a: it is not a check'],
  ['quality: { no_stuck_tools: "says: x" }', 'a built-in sign has this name'],
  ['quality: [{ a: { says: x } }]', 'Put a check in quotes'],
])('%s is refused', async ([settings, cause]) => {
  const { code, stderr } = await project({ 'replayer.yaml': settings, 'a.txt': 'x' }).cli(['check', 'a.txt'])
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)])
})

test('findings and scores follow the choice', () => {
  const trial = {
    source: { kind: 'import', workspace: 'ws' },
    transcript: run('It logs `SELECT a FROM b WHERE ...`.', ...seen),
  }
  const said = (choice) => {
    const { findings, scores } = assess({ settings: { evaluation: { off: [] }, ...choice } }, [trial])
    return [...findings.map(({ description }) => description), ...scores.map(({ basis }) => basis)].join('\n')
  }
  expect(said({})).toMatch(/TiKV[\s\S]*SQL that is cut/)
  const chosen = said({ coverage: ['k8s_logs'], quality: ['gives_remedy'] })
  expect(chosen).not.toMatch(/TiKV|SQL/)
  expect(chosen).toMatch(/containers' logs[\s\S]*without gives_remedy/)
})

const guide = (text) => ({ 'skills/a/SKILL.md': skill('a', text) })

test.for([
  [guide('Run kubectl get, then kubectl logs. We deploy from GitHub Actions.'), 'k8s_resources k8s_events k8s_logs'],
  [
    { 'AGENTS.md': 'Use kubectl on k8s.', '.mcp.json': { mcpServers: { prometheus: {} } } },
    'k8s_resources k8s_events k8s_logs prometheus',
  ],
  [guide('Ask Prometheus, in PromQL.'), 'prometheus'],
  [{ 'CLAUDE.md': 'For GitHub Actions, use gh run view.' }, 'ci_logs'],
  [{ '.codex/config.toml': '[mcp_servers.postgres]' }, 'db_activity'],
  [
    guide('TiDB speaks MySQL. Read the slow query log with mysql, then TiKV.'),
    'metrics topsql_tidb topsql_tikv slowquery decoded_plan logs events',
  ],
  [guide('Read the ticket. It may mention MySQL.'), ''],
])('init on %j chooses "%s", which its example covers', async ([files, sources]) => {
  const p = project(files)
  await p.cli(['init'])
  const settings = parse(p.read('replayer.yaml'))
  expect(settings.coverage.join(' ')).toBe(sources)
  const [trial] = readRecording(caseOf(openProject(p.root), 'example'))
  expect(trueKeys(auditOf('ws', trial.transcript, settings).data_coverage)).toEqual(settings.coverage)
  expect(auditOf('ws', transcript(round('I do not know.')), settings).all_passed).toBe(false)
})

test('init prints the lines that kept settings lack', async () => {
  const p = project({ ...guide('kubectl on k8s'), 'replayer.yaml': 'coverage: {}' })
  const { stdout } = await p.cli(['init'])
  expect(stdout).toContain('quality: [explains_cause')
  expect(stdout).not.toContain('coverage: [')
})
