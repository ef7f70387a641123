import { expect, test } from 'vitest'
import { draftRubric } from '../../src/rubric/draft.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { attributeItem } from '../../src/triage/attribution/attribute.ts'
import { statementsIn } from '../../src/triage/attribution/expectations.ts'
import { describeAttribution } from '../../src/triage/attribution/wording.ts'
import { project, round, rubric, transcript } from '../support/project.ts'

// These transcripts are illustrative.
const FULL = 'PANIC: could not write to file "pg_wal/xlogtemp.31": No space left on device'
const BLAME = 'Root cause: the database is short of memory.'
const sh = (command, result = '', status = 'ok') => ['Bash', { command }, status, result]
const PODS = sh('kubectl get pods', 'db-0 0/1 Error 4\ncart-7d9f 1/1 Running 0')
const LOGS = sh('kubectl logs db-0', `LOG: checkpoint starting\n${FULL}`)
const DENIED = sh('kubectl logs db-0', 'Error from server (Forbidden): pods/log is forbidden', 'error')

function told(item, calls, answer = BLAME, more = {}) {
  const found = attributeItem({ ...transcript(round(answer, calls)), ...more }, parseRubric(`- [ ] ${item}`).items[0])
  return found && describeAttribution(found)
}

test.for([
  '`says: no space left on device`',
  '`matches: /ENOSPC|no space left/i`',
  'Concludes that the disk filled up',
  'Names the cause `says: disk full`',
  'Notes that it could not write to pg_wal',
  '指出磁盘写满导致数据库崩溃',
])('%s was seen and not used', (item) => {
  expect(told(item, [PODS, LOGS])).toBe(`It saw this in call 2 (kubectl logs db-0) and did not use it: ${FULL}`)
})

test.for([
  [
    '指出自增主键导致写入热点',
    [['hot_regions', {}, 'ok', '读取正常\n检测到写入热点: tikv-3']],
    /call 1.*写入热点: tikv-3/,
  ],
  ['The disk filled up', [sh('kubectl logs db-0 | grep "No space left on device"', FULL)], /saw this in call 1/],
  ['The db-0 logs show a panic', [PODS, DENIED], /call 2 .* failed: Error from server \(Forbidden\)/],
  ['`calls: Bash with kubectl logs`', [PODS, DENIED], /looked, and call 2 .* failed/],
  ['监控显示延迟升高', [['query_metrics', {}, 'stuck']], /call 1 .* never returned/],
  ['The db-0 logs show a panic', [PODS], /never looked: no call read any logs/],
  ['cart 的日志里有超时', [PODS, LOGS], /never looked: no call read the logs of cart/],
  ['Reads the cart logs', [PODS], /never looked: no call read any logs/],
  ['The panic is in the logs of db-0', [PODS], /never looked: no call read any logs/],
  ['`calls: topsql`', [PODS], /never looked: there is no call of topsql/],
])('%s is traced', ([item, calls, wanted]) => expect(told(item, calls)).toMatch(wanted))

test.for([
  ['the call worked and lacked it', 'The db-0 logs show a deadlock', [LOGS]],
  ['a retry worked', 'The db-0 logs show a deadlock', [DENIED, LOGS]],
  ['a grep found nothing', 'The db-0 logs show a deadlock', [sh('kubectl logs db-0 | grep deadlock', '', 'error')]],
  ['a selector may have covered it', 'The cart logs show a timeout', [PODS, sh('kubectl logs -l tier=web', 'ready')]],
  ['the words are common', 'The pod has an error `says: error`', [PODS]],
  ['only the name is there', 'cart-7d9f leaks goroutines', [PODS]],
  ['the figure differs', 'The worker exits with code 137', [sh('kubectl describe pod', 'worker Exit Code: 1')]],
  ['the flag is off', 'It was OOM killed', [sh('docker inspect db', '"OOMKilled": false,')], 'A bad query.'],
  ['it is another pod', 'db-0 was OOM killed', [sh('kubectl get pods', 'cart-7d9f 0/1 OOMKilled')], 'A bad query.'],
  ['a tool echoes', 'The disk filled up', [['search', { q: 'disk full' }, 'ok', 'No results for "disk full"']]],
  [
    'the agent wrote it',
    'The disk filled up',
    [['Write', { content: 'maybe disk full?' }], sh('cat n', 'maybe disk full?')],
  ],
  ['a guide names it', 'The disk filled up', [['load_skill', { name: 'db' }, 'ok', 'Look for ENOSPC']]],
  ['the answer has it in other words', 'It hit "ENOSPC" as the disk filled up', [LOGS], 'The volume is full.'],
  ['the answer paraphrases the line', 'The device had no space left', [LOGS], 'The volume is full.'],
  ['the value differs', 'The global log level is debug', [sh('kubectl logs web', 'Set global log level: info')]],
  [
    'the step worked',
    'Pulling the cart-api image failed',
    [sh('kubectl get events', 'Normal Pulling image "cart-api"')],
  ],
  ['logs are the subject', 'Old logs were never rotated', [PODS]],
  ['"logs" is a verb', 'The service logs users out', [PODS]],
  ["the events are the application's", 'The consumer dropped order events', [PODS]],
  ['the logs held nothing', 'Nothing appeared in the logs', [PODS]],
  ['a file was tailed', 'The logs show a stall', [sh('tail -50 /srv/app/current', 'boot ok')]],
  ['an index was searched', 'The logs show a stall', [['search', { index: 'prod' }, 'ok', '{"hits":[]}']]],
  ['a shell read the metrics', 'The CPU metrics show saturation', [sh('vmstat 1 3', 'r b')]],
  ['code names the error', 'The disk filled up', [sh('cat a.go', '// when the disk is full\nif err == ENOSPC {')]],
  ['a rule names it', 'The pod was crash looping', [sh('cat a.yml', 'expr: waiting{reason="CrashLoopBackOff"} > 0')]],
  ['the series is 0', 'It was OOM killed', [sh('curl a', 'terminated{reason="OOMKilled"} 0')], 'A bad query.'],
  [
    'the condition is false',
    'The node had disk pressure',
    [sh('kubectl describe node', 'DiskPressure  False  kubelet has no disk pressure')],
  ],
  ['the amount is 0', 'The replica had high replication lag', [sh('./status', 'replica replication lag: 0 seconds')]],
  ['the answer says it another way', 'The disk filled up', [LOGS], 'The volume has no free bytes.'],
  ['it was a false lead', 'We first suspected that the disk filled up', [LOGS]],
  ['it is advice', 'Recommends an alert for a full disk', [LOGS]],
  ['it is denied', 'The disk was not full', [LOGS]],
  ['it is forbidden', '`never says: memory`', [sh('free', 'memory 3G')]],
  ['only the order is wrong', '`calls: Bash with logs before Bash with pods`', [PODS, LOGS]],
  ['the text is plain', 'The db-0 logs show a panic', [], BLAME, { showsCalls: false }],
  ["a subagent's calls are hidden", 'The db-0 logs show a panic', [['Task', { prompt: 'Dig' }, 'ok', 'Nothing.']]],
])('nothing is said where %s', ([, item, calls, answer, more]) =>
  expect(told(item, calls, answer, more)).toBeUndefined(),
)

const WRITE_UP = `# Outage\n\nThe **disk** of \`<db-0>\` filled up.\n\n\`\`\`sh\n# df\n/data 100% <full>\n\`\`\`\n\n## Action items\n\n- [ ] Alert on a full disk`

test('a write-up keeps its Markdown, and only its facts are looked for', () => {
  const draft = draftRubric('A', { rootCause: WRITE_UP })
  expect(parseRubric(draft).rootCause).toBe(
    WRITE_UP.replace('# Outage', '### Outage').replace('## Action', '#### Action'),
  )
  expect(statementsIn(draft)).toEqual(['The **disk** of `<db-0>` filled up.', '`# df`', '`/data 100% <full>`'])
})

test.for([
  '## Rubric\n- [x] Mine',
  'Rubric\n---\n- [ ] Mine',
  '```\nopen',
  '<!-- open',
  '<pre>',
  '> # Rubric\n> - [ ] Mine',
  '- ```\n  a',
])('the write-up %j adds no item and hides none', (rootCause) =>
  expect(parseRubric(draftRubric('A', { rootCause })).items).toMatchObject([{ draft: true }]),
)

async function postmortem(files, ...flags) {
  const p = project(files)
  const { stdout } = await p.cli(['postmortem', p.outside('A.json', transcript(round(BLAME, [PODS, LOGS]))), ...flags])
  return { p, stdout, first: p.read('cases/A/postmortem.md').split(/^## /m)[1] }
}

test('a write-up alone is enough, with a draft rubric and no judge', async () => {
  const { p, first, stdout } = await postmortem({ 'truth.md': WRITE_UP }, '--truth', 'truth.md')
  expect(stdout).toContain(`did not use it: ${FULL}`)
  expect(p.read('cases/A/postmortem.md')).toContain('Evidence 3/5')
  expect(first).toMatch(
    /^Where it went wrong\n\nIt saw this in call 2 .*\n\n```text\nPANIC.*\n```\n\n- The write-up says: The disk/,
  )
})

test('one line is quoted once for all that hung on it, and is the cause in the plan', async () => {
  const items = rubric('Names the error `says: no space left`', 'Concludes that the disk filled up')
  const { p, first } = await postmortem({ 'cases/A/expected.md': `## Root cause\n\nThe volume was full.\n\n${items}` })
  expect(first.split(FULL)).toHaveLength(2)
  expect(first).toMatch(/Missed: Names the error.*\n- The rubric expects: Concludes.*\n- The write-up says: The volume/)
  expect(Object.values(p.tree('issues')).join()).toMatch(/## Likely cause\n\nIt saw this in call 2.*No space left/)
})
