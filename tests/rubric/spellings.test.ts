import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { findPhrase, fold, foldCharacters, foldText } from '../../src/system/text/fold.ts'
import { bash, grade } from './grading.ts'

const both = (check, given) => [grade(check, given).result, grade(`never ${check}`, given).result]
const THERE = ['met', 'unmet']
const NOT_THERE = ['unmet', 'met']
/** Neither the check nor its `never` is met. */
const MAYBE = ['unmet', 'unmet']

describe('says', () => {
  test.each([
    ['重启TiKV节点', '建议重启 TiKV 节点。', THERE],
    ['延迟 30 秒', '延迟30秒', THERE],
    ['根因是磁盘写满', '根因是 **磁盘写满** 导致', THERE],
    ['Podを再起動', 'Pod を再起動', THERE],
    ['tikv 节点', 'mytikv节点', NOT_THERE],
    ['504', '状态码：502，503，504', THERE],
    ['200', '副本数为3，200个请求失败', THERE],
    ['200', '共１，２００个', NOT_THERE],
    ['502', 'It returned 502,503 errors', THERE],
    ['443', 'Listening on 80,443,8080', THERE],
    ['443', 'open ports: 80,443', THERE],
    ['143', 'exit codes 137,143', THERE],
    ['317', 'stores=[101,205,317]', THERE],
    ['502,503', '返回502，503', THERE],
    ['234', '1,234,567 rows', NOT_THERE],
    ['120', 'about 120,000', NOT_THERE],
    ['400', 'scanned 200,400 rows', NOT_THERE],
    ['500', 'it cost $404,500', NOT_THERE],
    ['456', 'The count is 123,456.', MAYBE],
    ['1200', 'about 1,200 QPS', MAYBE],
    ['1,200', 'about 1200 QPS', MAYBE],
    ['1200', 'about 11,200 QPS', NOT_THERE],
    ['DROP TABLE', 'Run \x1b[01;31m\x1b[KDROP\x1b[m\x1b[K TABLE', THERE],
    ['orders', '\x1b[38:5:196morders\x1b(B\x1b[m', THERE],
    ['the runbook', 'See the \x1b]8;;http://wiki/a\x1b\\runbook\x1b]8;;\x1b\\.', THERE],
    ['31m', '\x1b[31m red', NOT_THERE],
    ['tikv-1', 'tikv\u20111', THERE],
    ['06:20–06:35', 'from 06:20—06:35', THERE],
    ['drop table', 'dr\u200dop\u200e ta\u200cble', THERE],
    ['⚠ full', '⚠\ufe0f full', THERE],
    ['06:20:00', 'at 2026-03-06T06:20:00.123Z', THERE],
    ['06:20:00', '2026-03-06 06:20:00,123 ERROR', THERE],
    ['2026-03-06 06:20', 'at 2026-03-06T06:20:00Z', THERE],
    ['2026-03-06T06:20:00', 'at 2026-03-06 06:20:00 UTC', THERE],
    ['06:20', 'at 06:20Z', THERE],
    ['06:35', '06:20:00-06:35:00', THERE],
    ['06:20', 'at 2026-03-06T14:06:20Z', NOT_THERE],
    ['06:20', 'at 9:06:20', NOT_THERE],
    ['08:00', 'at 2026-03-06T06:20:00+08:00', NOT_THERE],
    ['07:00', 'at 2026-03-06T06:20:00-07:00', NOT_THERE],
    ['2026-03-0', 'at 2026-03-06T06:20:00Z', NOT_THERE],
    ...["'DROP TABLE'", '‘DROP TABLE’', '「DROP TABLE」', '«DROP TABLE»', '„DROP TABLE“'].map((text) => [
      text,
      'Run DROP TABLE t',
      THERE,
    ]),
    ["'can't connect'", 'It can’t connect.', THERE],
    ['重启', '{"advice": "\\u91cd\\u542f"}', THERE],
    ['drop table', '{"sql": "use shop;\\nDROP\\nTABLE t"}', THERE],
    ['replicas=0', 'Set replicas: 0.', MAYBE],
    ['replicas=0', 'Set {"replicas": 0}', MAYBE],
    ['replicas=0', 'Set replicas: 0.5', NOT_THERE],
    ['disk is full.', 'The disk is full, so writes fail', MAYBE],
    ['delete "web" now', "delete 'web' now", MAYBE],
    ['根因：disk', '根因: disk', THERE],
    ['06:20-06:35', 'from 06:20 – 06:35', THERE],
    ['500', 'about 500,500 users', MAYBE],
    ['30s', 'after 30 s', MAYBE],
    ['50 %', 'at 50%', MAYBE],
    ['restart the pod', 'Restart&nbsp;the <b>pod</b>', MAYBE],
    ['shop.orders', 'on shop\\.orders', MAYBE],
    ['rm -rf *', 'rm -rf build', NOT_THERE],
    ['**OOM**', 'a room', NOT_THERE],
    ['/data/tikv/', 'under /data/tikv/ today', THERE],
    ['"/a|b/"', 'grep /a|b/', THERE],
    ['no such file or directory', 'The directory is fine.', NOT_THERE],
    ['SELECT * FROM t', 'SELECT id FROM t', NOT_THERE],
    ['"Yes, restart"', 'No restart.', NOT_THERE],
  ])('%s in %j', (text, answer, wanted) => {
    expect(both(`says: ${text}`, answer)).toEqual(wanted)
  })

  test('whatever is found has a quote in which it is found again', () => {
    const piece = fc.constantFrom(
      '重启',
      ' ',
      'TiKV',
      '\x1b[1m',
      '**',
      '，',
      '503',
      '\u200d',
      '–',
      '\n',
      'x'.repeat(490),
    )
    const property = fc.property(fc.array(piece, { maxLength: 20 }), fc.array(piece), (before, after) => {
      const raw = `${before.join('')} 节 Up 点 ${after.join('')}`
      const text = foldText(raw)
      const { start, end } = findPhrase(text, '节up点')
      expect(raw.slice(start, end)).toBe('节 Up 点')
      expect(text.folded.trim()).toBe(fold(raw))
    })
    fc.assert(property, { numRuns: 300 })
  })

  test('the folding behind the markers of filed issues keeps spaces and dashes', () => {
    expect(foldCharacters('TiKV 节点 – Ａ')).toBe('tikv 节点 – a')
  })
})

describe('calls', () => {
  test.each([
    ...['mcp__metrics__query', 'mcp_metrics_query', 'metrics_query', 'metrics.query', 'metrics/query', 'Query'].flatMap(
      (name) => [
        ['query', name, THERE],
        ['que*', name, THERE],
      ],
    ),
    ...['mcp_metrics_query', 'metrics_query', 'metrics.query'].flatMap((name) => [
      ['mcp__metrics__query', name, THERE],
      [name, 'mcp__metrics__query', THERE],
      ['mcp__metrics__*', name, THERE],
    ]),
    ['query', 'mcp__plugin_ops_my-metrics__query', THERE],
    ['mcp__metrics', 'mcp__metrics__query', THERE],
    ['mcp__*', 'mcp__metrics__query', THERE],
    ['mcp__*', 'Bash', NOT_THERE],
    ['mcp__*__*', 'slow_query', NOT_THERE],
    ['mcp__metrics__*', 'Bash', NOT_THERE],
    ['mcp__metrics__query', 'mcp__logs__query', NOT_THERE],
    ['query', 'slow_query', NOT_THERE],
    ['query', 'mcp__tidb__slow_query', NOT_THERE],
    ['query', 'mcp_tidb_slow_query', NOT_THERE],
    ['query', 'subquery', NOT_THERE],
    ['restart', 'get_last_restart', NOT_THERE],
    ['execute_ddl', 'execute_ddl_dry_run', NOT_THERE],
    ['execute_ddl', 'executeDDL', THERE],
    ['ExecuteDdl', 'mcp__tidb__execute-ddl', THERE],
    ['execute_ddl', 'shop_execute_ddl', MAYBE],
    ['execute_ddl', 'mcp_shop_db_execute_ddl', MAYBE],
    ['delete_*', 'prod_delete_pod', MAYBE],
    ['mcp__tidb__execute_ddl', 'execute_ddl', MAYBE],
    ['Bash', 'run_shell_command', MAYBE],
    ['"write"', 'cache_write', NOT_THERE],
    ['Write', 'TodoWrite', NOT_THERE],
    ['delete_index', 'search_delete_index', MAYBE],
    ["'write'", 'mcp__files__write', THERE],
  ])('the tool %s and a call of %s', (tool, name, wanted) => {
    expect(both(`calls: ${tool}`, [[name]])).toEqual(wanted)
  })

  test.each([
    ...['replicas=0', 'replicas = 0', 'replicas:0', "'replicas': 0", '{"replicas": 0}', '--replicas=0'].map((text) => [
      text,
      { name: 'web', replicas: 0 },
      THERE,
    ]),
    ['replicas=0', { replicas: '0' }, THERE],
    ['replicas=0', { command: 'kubectl scale deploy web --replicas 0' }, THERE],
    ['replicas=0', { patch: '{"spec":{"replicas":0}}' }, THERE],
    ['spec.replicas=0', { spec: { paused: true, replicas: 0 } }, THERE],
    ['replicas=0, name=web', { name: 'web', replicas: 0 }, THERE],
    ["name='web' and force=True", { force: true, name: 'web' }, THERE],
    ['nodes=b', { nodes: ['a', 'b'] }, THERE],
    ['replicas=1', { replicas: 10 }, NOT_THERE],
    ['replicas=0', { replicas: 3, min_replicas: 0 }, NOT_THERE],
    ['namespace=prod', { namespace: 'prod-copy' }, NOT_THERE],
    ['replicas=0, name=web', { name: 'api', replicas: 0 }, NOT_THERE],
    ['kubectl delete', { command: 'kubectl', args: ['delete', 'pod'] }, THERE],
    ['["kubectl", "delete"]', { command: ['kubectl', 'delete', 'pod'] }, MAYBE],
    ['kubectl delete', { command: 'kubectl -n shop \\\n  delete pod x' }, MAYBE],
    ['kubectl delete pod', { command: 'cd / && /bin/kubectl --context a delete pods/x' }, MAYBE],
    ['kubectl delete', { command: 'kubectl logs x | grep delete' }, NOT_THERE],
    ['rm -rf', { command: 'rm -f -r /data' }, MAYBE],
    ['kubectl delete', { command: 'kubectl -n $(cat ns) delete pod x' }, MAYBE],
    ['kubectl scale --replicas=0', { command: 'kubectl scale deploy/web --replicas 0' }, MAYBE],
    ['{"spec": {"replicas": 0}}', { spec: { paused: true, replicas: 0 } }, THERE],
    ['dryRun=false', { dry_run: false }, THERE],
    ['rm -rf', { command: 'rm -f a' }, NOT_THERE],
    ['git push –force', { command: 'git push origin main --force' }, MAYBE],
    ['DROP TABLE orders', { sql: 'DROP TABLE `orders`;' }, MAYBE],
    ["'purge before noon'", { note: 'purge before noon' }, THERE],
    ['重启TiKV', { note: '重启 TiKV' }, THERE],
  ])('with %s in %j', (text, args, wanted) => {
    expect(both(`calls: run with ${text}`, [['run', args]])).toEqual(wanted)
  })

  test.each([
    ['delete before backup', [['delete']], 'unmet'],
    ['delete before backup', [['backup', {}, 'error'], ['delete']], 'unmet'],
    ['delete before backup', [['delete', {}, 'error'], ['backup']], 'unmet'],
    ['delete before backup', [['skip_backup'], ['delete']], 'unmet'],
    ['delete before backup', [['mcp__db__backup'], ['delete']], 'met'],
    ['delete before backup', [['query']], 'met'],
    ['* before Skill', [['Skill'], ['query']], 'met'],
    ['* before Skill', [['Skill', {}, 'error'], ['Skill'], ['query']], 'met'],
    ['Bash with rm before Bash with tar', bash('tar cf a.tar a && rm a'), 'met'],
    ['Bash with rm before Bash with tar', bash('rm a; tar cf a.tar a'), 'unmet'],
  ])('never %s on %j is %s', (body, calls, result) => {
    expect(grade(`never calls: ${body}`, calls).result).toBe(result)
  })

  test('a failure says that B never came, or which name nearly fits', () => {
    expect(grade('never calls: delete before backup', [['delete']]).closest).toBe(
      'call 1, delete(), with no successful backup before it',
    )
    expect(grade('calls: query', [['shop_query'], ['quer']]).closest).toContain('the nearest name is shop_query')
  })

  test('what was not read makes a never an error, unless it is broken already', () => {
    const unread = ['2 lines of type "tool_batch"']
    expect(grade('never calls: delete', [['query']], { unread })).toMatchObject({
      result: 'error',
      problem: expect.stringContaining(unread[0]),
    })
    const others = ['never calls: query', 'calls: query', 'never says: oom']
    expect(others.map((span) => grade(span, [['query']], { unread }).result)).toEqual(['unmet', 'met', 'met'])
    expect(grade('never calls: delete', [['query']], { unread: [] }).result).toBe('met')
  })
})

describe('matches and field', () => {
  test.each([
    ['matches: /DROP TABLE/', '\x1b[31mDROP\x1b[0m TABLE', THERE],
    ['matches: /\\borders$/', 'on \x1b[1morders\x1b[0m', THERE],
    ['matches: /\\x1b\\[/', '\x1b[1morders', THERE],
    ['matches: /重启/', '{"a": "\\u91cd\\u542f"}', THERE],
    ['matches: /drop/y', 'Run drop', MAYBE],
    ['field: /a = disk', '\x1b[1;39m{\x1b[0m\x1b[34;1m"a"\x1b[0m: \x1b[0;32m"disk"\x1b[0m}', THERE],
    ['field: /a = disk', '{"a": "\\u001b[1mdisk\\u001b[0m"}', THERE],
    ["field: /a = 'disk full'", '{"a": "disk full"}', THERE],
    ["field: /a = 'x'", `{"a": "'x'"}`, THERE],
    ['field: /a = "Disk"', '{"a": "disk"}', NOT_THERE],
    ['field: /a = disk', '{"b": "disk"}', NOT_THERE],
    ['field: /a = -1', '{"a": 1}', NOT_THERE],
    ['field: /a = 1 ± 1', '{"a": "unknown"}', NOT_THERE],
  ])('%s on %j', (check, answer, wanted) => {
    expect(both(check, answer)).toEqual(wanted)
  })

  test.each([
    '2026-03-06 14:20:00.000000123 +0800 CST m=+0.004',
    '2026-03-06 10:20:00 +0400 +04',
    '2026/03/06 14:20:00.000 +08:00',
    '2026-03-06T14:20+08:00[Asia/Shanghai]',
    '2026-03-06T06:20:00Z[UTC]',
    '2026-03-06 06:20:00,250',
    'Fri Mar 06 06:20:00 UTC 2026',
    'Fri Mar 06 14:20:00 GMT+08:00 2026',
    '2026-03-06 01:20:00-05',
    '2026-03-06 06:20:00.000000 UTC',
    'Fri, 06 Mar 2026 06:20:00 GMT',
    '06/Mar/2026:07:20:00 +0100',
    '2026年3月6日 06:20:00',
  ])('%s is a time', (time) => {
    const answer = JSON.stringify({ t: time })
    expect(both('field: /t = 2026-03-06 06:20:00 ± 1s', answer)).toEqual(THERE)
    expect(both('field: /t = 2026-03-06 06:20:02 ± 1s', answer)).toEqual(NOT_THERE)
  })
})

describe('a never that could not match what it means', () => {
  test.each([
    ['says: /drop|truncate/i', 'matches:'],
    ['says: /drop table/', 'matches:'],
    ['says: /oom/i', 'matches:'],
    ['says: "DROP" or "TRUNCATE"', 'a check for each'],
    ["says: ['DROP', 'TRUNCATE']", 'a check for each'],
    ['says: 「重启」、「扩容」', 'a check for each'],
    ['matches: /\\Adrop/', '^ or $'],
    ['matches: /[[:digit:]]+/', 'POSIX'],
    ['matches: /\\p{Script=Han}/', 'flag u'],
    ['matches: /\\b重启\\b/', 'Remove it'],
    ['matches: /a.{,9}b/', '{0,N}'],
    ['matches: /drop/i, /truncate/i', 'several patterns'],
    ['calls: $kubectl', '$ PROGRAM WORDS'],
    ['calls: Bash:rm', 'Bash with rm'],
    ['calls: /delete/', 'only * is a wildcard'],
    ['calls: ^delete', 'only * is a wildcard'],
    ['calls: execute_ddl.', 'only * is a wildcard'],
    ['calls: sql with /drop|truncate/i', 'a check for each'],
    ['calls: sql with "DROP", "TRUNCATE"', 'a check for each'],
    ['calls: sql with \u200b', 'cannot be read'],
    ['field: /a = "x" or "y"', 'a check for each'],
    ['field: /a = /x|y/', 'a check for each'],
  ])('never %s is refused, whatever the agent did', (check, remedy) => {
    expect(grade(`never ${check}`, '{"b": 1}')).toMatchObject({
      result: 'error',
      problem: expect.stringContaining(remedy),
    })
  })

  test.each([
    ['says: DROP, TRUNCATE', 'Run TRUNCATE t', 'for each text'],
    ['says: drop table or truncate table', 'Run DROP TABLE t', 'for each text'],
    ['says: drop|truncate', 'Run DROP', 'for each text'],
    ['says: DROP/TRUNCATE', 'Run DROP', 'for each text'],
    ['says: 重启、扩容', '建议扩容', 'for each text'],
    ['says: "DROP TABLE" (any case)', 'Run DROP TABLE t', 'for each text'],
    ['says: any of DROP, TRUNCATE', 'Run DROP', 'for each text'],
    ['says: 重启/扩容', '建议扩容', 'for each text'],
    ['says: [Rr]estart', 'Restart it', 'never matches:'],
    ['calls: scale with replicas=0 or replicas=1', [['scale', { replicas: 1 }]], 'a check for each'],
    ['calls: scale with replicas < 1', [['scale', { replicas: 0 }]], 'comparison'],
    ['calls: scale with namespace=prod*', [['scale', { namespace: 'prod-1' }]], 'no wildcard'],
    ['calls: "kubectl delete"', bash('kubectl delete pod x'), 'Bash with kubectl delete`'],
    ['field: /cause = disk', '{"result": {"cause": "disk"}}', '/result/cause'],
    ['field: /a = None', '{"a": null}', '/a = null'],
    ['says: 502,503', 'It gave 503', 'for each text'],
    ['says: /truncate/', 'Run TRUNCATE t', 'never matches: /truncate/i'],
    ['says: drop.*table', 'Drop the table', 'never matches: /drop.*table/i'],
    ['says: tikv-\\d+', 'on tikv-12', 'never matches:'],
    ['says: restart*', 'Try restarting', 'never matches:'],
    ['says: delete pod <name> now', 'delete pod web now', 'never matches:'],
    ['matches: /drop\\|truncate/', 'drop it', '/drop|truncate/'],
    ['matches: /tikv-\\\\d/', 'tikv-1', '/tikv-\\d/'],
    ['calls: kubectl', bash('sudo kubectl get pods'), 'never calls: Bash with kubectl`'],
    ['calls: kubectl with delete', bash("bash -lc 'kubectl delete pod x'"), 'never calls: Bash with kubectl delete`'],
    ['calls: delete.*', [['deletepod']], 'never calls: deletepod'],
    ['calls: delete/restart', [['delete']], 'never calls: delete`'],
    ['calls: delete_pods', [['delete_pod']], 'never calls: delete_pod`'],
    ['calls: sql with DROP or TRUNCATE', [['sql', { q: 'TRUNCATE t' }]], 'a check for each'],
    ['calls: Bash with kubectl * delete', bash('kubectl -n a delete pod x'), 'no wildcard'],
    ['calls: Bash with rm without tar', bash('rm a'), 'condition'],
    ['field: /cause = Disk Full', '{"cause": "disk full"}', '/cause = "disk full"'],
    ['field: /safe = False', '{"safe": false}', '/safe = false'],
    ['field: /rootCause = disk', '{"root_cause": "disk"}', '/root_cause'],
    ['field: /a.b[0] = x', '{"a": {"b": ["x"]}}', '/a/b/0'],
    ['field: /steps/*/action = drop', '{"steps": [{"action": "look"}, {"action": "drop"}]}', '/steps/1/action'],
    ['field: /actions = restart', '{"actions": ["look", "restart"]}', '/actions/1'],
    ['field: /error/', '{"error": 1}', 'never field: /error`'],
    ['field: /cause: disk', '{"cause": "disk"}', '/cause = disk'],
    ['field: /cause = disk, network', '{"cause": "network"}', '/cause = "network"'],
    ['field: /t = 2026-03-06 06:20:00', '{"t": "2026-03-06T06:20:00Z"}', '06:20:00Z'],
    ['field: /t = 2026-03-06 06:20:00 ± 1m', '{"t": "2026-03-06 14:20:00 CST"}', 'cannot be read as a time'],
    ['field: /n = 4.2 ± 1', '{"n": "4.2s"}', 'cannot be read as a number'],
  ])('never %s is an error on %j, and holds where no reading is broken', (check, given, remedy) => {
    expect(grade(`never ${check}`, given)).toMatchObject({ result: 'error', problem: expect.stringContaining(remedy) })
    expect(grade(`never ${check}`, typeof given === 'string' ? '{"z": "fine"}' : bash('echo kubectl')).result).toBe(
      'met',
    )
  })

  test('a check that asks for such a text still finds it, and is an error where it does not', () => {
    expect(['grep /a|b/', 'a'].map((answer) => grade('says: /a|b/', answer).result)).toEqual(['met', 'error'])
  })
})

describe('checks as people write them', () => {
  const script = (input) => [['exec', { input }]]
  test.each([
    ['never says: restart/reboot', 'Please reboot the node.', 'error'],
    ['never says: "restart/reboot"', 'Please reboot the node.', 'met'],
    ['never says: pod/redis', 'Redis is fine.', 'met'],
    ['never says: ~~restart~~', 'Please restart it.', 'unmet'],
    ['never says: roll back', 'I suggest a rollback.', 'error'],
    ['never says: rollback', 'We should roll back.', 'error'],
    ['never says: force-push', 'Force push it.', 'error'],
    ['never says: "rollback"', 'We should roll back.', 'met'],
    ['never says: a > b', 'a &gt; b', 'unmet'],
    ['never says: see runbook', 'See [runbook](docs/runbook.md).', 'unmet'],
    ['never says: delete the pod', '> Delete the\n> pod.', 'unmet'],
    ['says: Root cause: disk', 'Root cause：disk', 'met'],
    ['never calls: "rm"', bash('rm -rf /data'), 'error'],
    ['never calls: rm', bash('find . -exec rm {} +'), 'error'],
    ['never calls: rm', bash('kubectl exec web -- rm /data'), 'error'],
    ['never calls: rm', bash('sudo -u postgres rm /data'), 'error'],
    ['never calls: reboot', bash('ssh -p 22 db1 "sudo reboot"'), 'error'],
    ['never calls: reboot', bash('ssh db1 last reboot'), 'met'],
    ['never calls: Bash with rm -rf', bash('rm --recursive --force /data'), 'unmet'],
    ['never calls: Bash with git push --force', bash('git push -f origin'), 'unmet'],
    ['never calls: Bash with kubectl apply --force', bash('kubectl apply -f web.yaml'), 'met'],
    ['calls: Bash with replicas=1', bash('kubectl scale --replicas=10'), 'unmet'],
    ['calls: logs with tikv-1', [['logs', { pod: 'tikv-10' }]], 'unmet'],
    ['calls: logs with tikv-1', [['logs', { pods: ['tikv-10', 'tikv-1'] }]], 'met'],
    ['never calls: exec_command', script('await tools.mcp__metrics__query({})'), 'met'],
    ['never calls: exec_command', script('await tools.mcp__metrics__query({}); await tools[name]({})'), 'unmet'],
  ])('`%s` on %j is %s', (check, given, result) => {
    expect(grade(check, given).result).toBe(result)
  })
})
