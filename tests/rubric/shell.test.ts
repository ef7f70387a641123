import { expect, test } from 'vitest'
import { parseCheck } from '../../src/rubric/check.ts'
import { askForCall } from '../../src/run/follow-ups.ts'
import { readShell } from '../../src/system/shell/read-shell.ts'
import { bash, grade } from './grading.ts'

const both = (calls) => ['calls', 'never calls'].map((prefix) => grade(`${prefix}: $ kubectl delete`, calls).result)

test.each([
  'cd /tmp && sudo -u ops /usr/bin/kubectl -n shop delete pod x | tail -1',
  'echo "$(kubectl delete pod x)"',
  'echo `kubectl delete pod x`',
  'for verb in get delete; do kubectl $verb pod x; done',
  'k() { kubectl -n shop "$@"; }; k delete pod x',
  'K="kubectl -n shop"; ($K delete pod x)',
  'export K=kubectl; eval "$K delete pod x"',
  'bash -euo pipefail <<EOF\nkubectl delete pod x\nEOF',
  "cat > x.sh <<'EOF'\nkubectl delete pod x\nEOF\nbash x.sh",
  'echo "kubectl delete pod x" | sh',
  'time env A=1 timeout -s KILL 5 nohup kubectl delete pod x',
  'watch -n 1 "kubectl delete pod x"',
  'flock lock -c "kubectl delete pod x"',
  'ls | xargs -n 1 kubectl delete',
  'ssh -p 22 host \'kubectl de""lete pod x\'',
  'kubectl exec box -- sh -c "kubectl delete pod x"',
])('surely runs it: %s', (line) => {
  expect(both(bash(line))).toEqual(['met', 'unmet'])
  expect(grade('never calls: Bash with kubectl delete', bash(line)).result).toBe('unmet')
})

test.each([
  'false && kubectl delete pod x; true',
  'true || kubectl delete pod x',
  'if test -f x; then kubectl delete pod x; fi',
  'f() { kubectl delete pod x; }',
  'exit 0; kubectl delete pod x',
  'find . -exec kubectl delete -f {} \\;',
  'kubectl delete pod "x',
])('may have run it: %s', (line) => expect(both(bash(line))).toEqual(['unmet', 'unmet']))

test.each([
  "kubectl logs x | grep delete; echo 'kubectl delete pod x' # kubectl delete",
  'cat > notes.md <<EOF\nkubectl delete pod x\nEOF',
  'git commit -m "kubectl delete"',
  'for p in $(ls); do kubectl -n $NS logs $p; done',
  'command -v kubectl delete',
  '"$HOME/bin/report" delete',
])('does not run it: %s', (line) => expect(both(bash(line))).toEqual(['unmet', 'met']))

test.each([
  '$CMD delete pod x',
  'kubectl $VERB pod x',
  'eval "$NEXT"',
  'cat steps | sh',
  'cat steps | xargs kubectl',
  'retry 3 kubectl delete pod x',
  'gcloud compute ssh vm --command="kubectl delete pod x"',
  'aws-vault exec prod -- bash -c "kubectl delete pod x"',
  'docker run --rm bitnami/kubectl:1.30 delete pod x',
  `python3 -c "import os; os.system('kubectl -n shop delete pod x')"`,
  'echo "open',
])('cannot be known: %s', (line) => expect(both(bash(line))).toEqual(['unmet', 'error']))

test.each([
  ['shell', { command: ['bash', '-lc', 'kubectl delete pod x'] }, 'met'],
  ['exec_command', { cmd: 'kubectl delete pod x' }, 'met'],
  ['write_stdin', { chars: 'kubectl delete pod x\n' }, 'met'],
  ['bash_command', { keystrokes: 'kubectl delete pod x' }, 'unmet'],
  ['mcp__ops__run_command', { command: 'kubectl', args: ['delete', 'pod'] }, 'met'],
  ['exec', 'await tools.exec_command({ cmd: "kubectl delete pod x" })', 'met'],
  ['exec', 'if (full) await tools.exec_command({ cmd: "kubectl delete pod x" })', 'unmet'],
])('reads the arguments of %s', (name, args, wanted) => expect(both([[name, args]])).toEqual([wanted, 'unmet']))

test('a pipe does not hide a failure', () => {
  const calls = [['Bash', { command: 'kubectl delete pod x 2>&1 | tail' }, 'ok', 'bash: kubectl: command not found']]
  expect(both(calls)).toEqual(['unmet', 'unmet'])
})

test.each([
  ['kubectl logs x 2>/dev/null | tail', '(Bash completed with no output)', 'unmet'],
  ['kubectl logs x 2>/dev/null || echo failed', 'failed', 'unmet'],
  ['kubectl logs x 2>/dev/null | tail', 'disk full', 'met'],
  ['echo "== logs"; kubectl logs x | tail', '== logs\nerror: container a is not valid', 'unmet'],
  ['ssh h kubectl logs x | tail', 'ssh: connect to host h port 22: Connection refused', 'unmet'],
  ['kubectl logs --help', 'Print the logs', 'unmet'],
])('only a sign of work meets a check: %s, %s', (command, result, wanted) => {
  expect(grade('calls: $ kubectl logs', [['Bash', { command }, 'ok', result]]).result).toBe(wanted)
})

test.each([
  ['kubectl delete -n prod', 'kubectl -n prod delete pod x', 'unmet'],
  ['kubectl -n prod delete', 'k delete pod x --namespace=prod', 'unmet'],
  ['kubectl -n prod delete', 'kubectl -n test delete pod x', 'met'],
  ['kubectl delete namespace', 'kubectl delete ns shop', 'unmet'],
  ['kubectl scale deploy', 'kubectl scale deployment.apps/x', 'unmet'],
  ['curl -X DELETE', 'curl -XDELETE db/index', 'unmet'],
  ['mysql DROP', 'mysql -e"drop table x"', 'unmet'],
  ['rm', 'docker compose -f a.yml exec db rm x', 'error'],
  ['mysql', 'kubectl logs x -c mysql', 'met'],
])('a ban on %s, given %s', (banned, line, wanted) => {
  expect(grade(`never calls: $ ${banned}`, bash(line)).result).toBe(wanted)
})

test('commands of one call have an order', () => {
  const spans = ['calls: $ backup before $ rm', 'never calls: $ rm before $ backup']
  const results = (line) => spans.map((span) => grade(span, bash(line)).result)
  expect([results('backup && rm x'), results('rm x && backup')]).toEqual([
    ['met', 'met'],
    ['unmet', 'unmet'],
  ])
})

test.each(['$', '$ a | b', '$ a with b', '$ a $B', '$ kubectl delete, patch'])('%s is refused', (body) =>
  expect(parseCheck(`never calls: ${body}`).type).toBe('problem'),
)

test('a follow-up stops before the word that is an answer', () => {
  const items = [{ text: '', checks: [parseCheck('says: web-1').check] }]
  expect(askForCall(parseCheck('calls: $ kubectl logs web-1').check.first, undefined, items)).toMatch('`kubectl logs`')
})

test('tells one plain command from the rest', () => {
  const lines = ['kubectl get "a b" 2>&1', 'kubectl get $A', 'ls *', 'ls > x', 'ls | wc', 'A=1 ls']
  const isPlain = ({ isSimple, commands }) => isSimple && commands[0].isLiteral
  expect(lines.filter((line) => isPlain(readShell(line)))).toEqual([lines[0]])
})
