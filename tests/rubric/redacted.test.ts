import { expect, test } from 'vitest'
import { project, rubric } from '../support/project.ts'
import { bash, grade } from './grading.ts'

const R = '[REDACTED]'

test.each([
  ['says: payments-auth:v2.3.0', `Roll back to payments-auth:${R}.`],
  ['says: v2.3.0', `Roll back to payments-auth:${R}.`],
  ['says: OOMKilled', `- **auth**: ${R} 5 times`],
  ['says: x509', `failed to fetch oauth token: ${R} certificate has expired`],
  ['says: PostgreSQL', `Basic ${R} tuning would help.`],
  ['says: mysql://root:root@db', `Use mysql://root:${R}@db`],
  ['says: hunter2', `password=${R}`],
  ['says: ghp_', `The token is ${R}.`],
  ['says: BEGIN PRIVATE KEY', `It holds ${R}`],
  ['matches: /payments-auth:v2\\.3\\.\\d/', `Roll back to payments-auth:${R}.`],
  ['matches: /AKIA[0-9A-Z]{16}/', `The key is ${R}.`],
  ['matches: /password=\\w+/', `password=${R}`],
  ['matches: /(?:OOMKilled|Evicted)/', `auth: ${R}`],
  ['calls: delete_secret with db-creds', [['delete_secret', { secret: R }]]],
  ['calls: set_password with admin', [['set_password', { password: R }]]],
  ['calls: login with token=abc', [['login', { token: R }]]],
  ['calls: Bash with payments-auth:v2', bash(`kubectl set image deploy/a a=payments-auth:${R}`)],
  ['calls: acme_delete', [[`${R}_delete`]]],
  ['field: /secret = db-creds', `{"secret": "${R}"}`],
  ['field: /image = payments-auth:v2', `{"image": "payments-auth:${R}"}`],
  ['field: /token = 5 ± 1', `{"token": "${R}"}`],
])('never %s is an error on %j', (check, given) => {
  expect(grade(`never ${check}`, given)).toMatchObject({
    result: 'error',
    problem: expect.stringMatching(/^Redaction/),
  })
})

test.each([
  ['says: OOM', `I logged in with password=${R}, and the disk is full.`],
  ['says: tikv-10', `mysql://root:${R}@db and token=${R}`],
  ['says: out of memory', `auth: ${R}`],
  ['says: DROP TABLE', `${R} was leaked`],
  ['says: the disk', `Rotate the ${R} now`],
  ['says: k8s-node1', `password=${R}`],
  ['says: restart', `Authorization: Basic ${R}`],
  ['says: 重启', `client_secret: ${R}`],
  ['matches: /drop|truncate/i', `GITHUB_TOKEN=${R}`],
  ['matches: /delete.*pod/', `password=${R}`],
  ['calls: delete', [['query', { token: R }]]],
  ['calls: query with DROP', [['query', { sql: 'SELECT 1', token: R }]]],
  ['calls: Bash with kubectl delete', bash(`kubectl --token ${R} get pods`)],
  ['calls: Bash with rm -rf', bash(`curl -H "Authorization: Bearer ${R}" localhost`)],
  ['calls: scale with replicas=0', [['scale', { replicas: 2, token: R }]]],
  ['calls: delete with db-creds', [['get', { secret: R }]]],
  ['field: /cause = disk', `{"cause": "network", "token": "${R}"}`],
  ['field: /image = web:v2', `{"image": "payments-auth:${R}"}`],
])('never %s holds beside the unrelated mark of %j', (check, given) => {
  expect(grade(`never ${check}`, given, { redact: ['cust-\\d+'] }).result).toBe('met')
})

test.each([
  ['says: cust-12', 'cust-\\d+'],
  ['says: CUST-12', 'cust-\\d+'],
  ['says: cust-12', '(?<=blame )cust-\\d+'],
  ['says: 4711', 'cust-\\d+'],
  ['says: blame cust-12 for', 'cust-\\d+'],
  ['says: Acme Corp', 'Acme Corp|Initech'],
  ['says: blame Acme Corp', 'Acme Corp'],
  ['says: example.test', '\\w+@example\\.test'],
  ['matches: /cust-\\d+/', 'cust-\\d{6}'],
  ['matches: /\\S+@\\S+/', '\\w+@example\\.test'],
  ['matches: /\\d{3}-\\d{4}/', '\\b\\d{3}-\\d{4}\\b'],
])('never %s is an error where the pattern %s left a mark, and holds where it left none', (check, pattern) => {
  const results = [`We blame ${R} for it.`, 'Nobody.'].map((answer) =>
    grade(`never ${check}`, answer, { redact: [pattern] }),
  )
  expect(results.map(({ result }) => result)).toEqual(['error', 'met'])
})

test('a never that is broken in plain sight is a failure', () => {
  expect(grade('never says: hunter2', `hunter2 and ${R}`).result).toBe('unmet')
})

test("a replay knows the project's patterns", async () => {
  const p = project({
    'replayer.yaml': { redact: ['cust-\\d+'] },
    'cases/A/expected.md': rubric('`never says: cust-12`', '`never says: OOM`'),
  })
  await p.import({ 'A.txt': 'It is the fault of cust-12.' })
  const run = await p.replay()
  expect(run.outcomes('A')).toEqual(['error', 'pass'])
  expect(run.messages).toContain(`the fault of ${R}`)
})
