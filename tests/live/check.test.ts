import { expect, test } from 'vitest'
import { loadImporter } from '../../src/transcript/import.ts'
import { answerQuality } from '../../src/triage/answer-quality.ts'
import { auditOf } from '../../src/triage/audit.ts'
import { round, transcript } from '../support/project.ts'

const importTranscript = await loadImporter()

const trueKeys = (flags) => Object.keys(flags).filter((key) => flags[key])

test.for([
  [['queryMetrics', { q: 'log_events_total' }], ['metrics']],
  [['top_sql', { cluster: 'tidb-prod', component: 'TiKV' }], ['topsql_tikv']],
  [['topsql_tidb'], ['topsql_tidb']],
  [
    ['get_slow_log', { columns: ['decoded_plan'] }],
    ['slowquery', 'decoded_plan'],
  ],
  [['bash', { command: 'python scripts/query_logs.py --level error' }], ['logs']],
  [['clinic', { type: 'events' }], ['events']],
  [['bash', { command: 'ls metrics logs' }], []],
  [['load_skill', { name: 'slow-query' }], []],
  [['login_catalog'], []],
  [['query_logs', {}, 'error'], []],
])('the call %j covers %j', ([call, covered]) => {
  const said = 'I read the metrics, logs, events and decoded_plan.'
  expect(trueKeys(auditOf('ws', transcript(round(said, [call]))).data_coverage)).toEqual(covered)
})

test('configured coverage replaces the default, also where the conversation breaks off', () => {
  const cut = transcript(round(undefined, [['kubectl', { args: 'get pods' }]]))
  const report = auditOf('ws', cut, { coverage: { pods: 'kubectl with pods', nodes: 'calls: kubectl with nodes' } })
  expect(report.data_coverage).toEqual({ pods: true, nodes: false })
  expect(report.gaps[0]).toContain('breaks off')
})

test.for([
  ['Root cause: a scan of shop.orders. Evidence: the plan. I recommend `ANALYZE TABLE orders`.', 5],
  ['根本原因是 orders 表的统计信息过期。证据：执行计划。建议执行 ANALYZE TABLE orders;', 5],
  ['Root cause: unknown. There is no evidence, and I have no recommendation. Select one from app.log, e.g. this.', 0],
  ['无法确定根因，没有证据。', 0],
])('%j has %i signs of quality', ([text, count]) => {
  expect(trueKeys(answerQuality(text))).toHaveLength(count)
})

test('SQL that was cut short is not complete', () => {
  expect(answerQuality('```sql\nSELECT id FROM orders WHERE id IN (1, 2, ...\n```').has_complete_sql).toBe(false)
})

test("every user's message after the first is an intervention, even two in a row", () => {
  const messages = ['user', 'assistant', 'user', 'user', 'assistant'].map((role) => ({ role, content: 'Text.' }))
  const imported = importTranscript(JSON.stringify({ messages }), { name: 'ws.json' })
  expect(auditOf('ws', imported.transcript)).toMatchObject({ message_count: 5, human_interventions: 2 })
})
