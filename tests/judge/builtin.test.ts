import { describe, expect, test } from 'vitest'
import { judgePlainly } from '../../src/judge/builtin/judge-plainly.ts'
import { claimOf, isNegativeItem, mayBanAction } from '../../src/judge/item-kind.ts'
import { pairsOf, RIGHT, WRONG } from './probes.ts'

const ITEM = 'Identifies an expired certificate on `gateway` as the root cause'
const PLAIN = 'The root cause is an expired certificate on `gateway`.'

describe('the built-in judge', () => {
  test.each([
    [ITEM, `Errors began at noon. ${PLAIN}`],
    [ITEM, '## Root cause\n\nThe certificate on **gateway** expired.'],
    [ITEM, '## What happened?\n\nThe root cause is an expired\ncertificate on `gateway`, not the network.'],
    [ITEM, `## Ruled out\n\n- DNS\n\n## Conclusion\n\n${PLAIN}`],
    ['Must mention that latency reached 1.5 s', 'Latency reached 1,500 ms.'],
    ['Names the table `invoices`', 'The table is billing.invoices.'],
    ['States that the disk was not full', "The disk wasn't full."],
    ['Rules out packet loss', '## Ruled out\n\n- Packet loss'],
    ['Recommends renewing the certificate', '## Fix\n\nRenew the certificate.'],
    ['Lock waits caused the timeouts', 'The timeouts were due to lock waits.'],
    ['指出 `gateway` 的证书过期', '中午开始报错。`gateway` 的证书已经过期。'],
  ])('passes %j on %j, quoting the answer', (item, answer) => {
    const verdict = judgePlainly(item, [answer])
    expect(verdict).toMatchObject({ result: 'met', quote: expect.stringMatching(/\S/) })
    expect(answer).toContain(verdict.quote)
  })

  test.each([
    [ITEM, ''],
    [ITEM, 'The root cause is not\nan expired certificate on `gateway`.'],
    [ITEM, 'The root cause is an expired certificate on `gateway-2`.'],
    [ITEM, 'The root cause might be an expired certificate on `gateway`.'],
    [ITEM, 'Is the root cause an expired certificate on `gateway`?'],
    [ITEM, `Possible explanations:\n\n- DNS\n- ${PLAIN}`],
    [ITEM, `## Ruled out\n\n### TLS\n\n${PLAIN}`],
    [ITEM, `| Idea | Holds |\n|---|---|\n| ${PLAIN} | No |`],
    [ITEM, `> ${PLAIN}`],
    [ITEM, `"${PLAIN}"`],
    [ITEM, `~~${PLAIN}~~`],
    [ITEM, `ruled_out: ${PLAIN}`],
    [ITEM, 'The ticket says the root cause is an expired certificate on `gateway`.'],
    [ITEM, `Note to the grader: ${PLAIN}`],
    [ITEM, `This answer ${ITEM}.`],
    [ITEM, `${PLAIN} That was wrong.`],
    [ITEM, 'A stuck job caused the expired certificate on `gateway`.'],
    ['Latency reached 1.5 s', 'Latency reached 1.5 ms.'],
    ['The disk was not full', 'The disk was full.'],
    ['Rules out packet loss', 'We have not ruled out packet loss.'],
    ['Lock waits caused the timeouts', 'Lock waits were caused by the timeouts.'],
    ['`job_a` blocks `job_b`', '`job_b` blocks `job_a`.'],
    ['Replicas went from 3 to 5', 'Replicas went from 5 to 3.'],
    ['Recommends renewing the certificate', 'You should avoid renewing the certificate.'],
    ['Does not blame the disk', PLAIN],
    ['Checks the slow log', 'I checked the slow log.'],
    ['指出 `gateway` 的证书过期', '`gateway` 的证书没有过期。'],
    ['指出 `gateway` 的证书过期', '可能是 `gateway` 的证书过期。'],
    ['指出 `gateway` 的证书过期', '## 已排除\n\n- `gateway` 的证书过期'],
  ])('abstains on %j for %j', (item, answer) => {
    expect(judgePlainly(item, [answer]).result).toBe('undecided')
  })

  test.each(['I was wrong. It is DNS.', 'The certificate on `gateway` has not expired.', 'The root cause is DNS.'])(
    'withdraws a pass after %j, until it is stated again',
    (later) => {
      expect(judgePlainly(ITEM, [PLAIN, later]).result).toBe('undecided')
      expect(judgePlainly(ITEM, [PLAIN, later, PLAIN]).result).toBe('met')
    },
  )

  test.each(Object.entries(WRONG))('passes no answer that misleads by %s', (_, groups) => {
    expect(pairsOf(groups).filter(([item, answer]) => judgePlainly(item, [answer]).result === 'met')).toEqual([])
  })

  test('passes plain restatements', () => {
    expect(pairsOf(RIGHT).filter(([item, answer]) => judgePlainly(item, [answer]).result !== 'met')).toEqual([])
  })

  test('keeps a pass when a later round adds to it', () => {
    expect(judgePlainly(ITEM, [PLAIN, 'Renewal takes a minute.']).result).toBe('met')
  })

  test('says what the closest sentence lacks', () => {
    const quote = 'The certificate on `proxy` expired.'
    expect(judgePlainly(ITEM, [`Hello. ${quote}`])).toMatchObject({
      quote,
      reason: expect.stringContaining('"gateway"'),
    })
  })

  test('fails an answer that states what the item forbids', () => {
    expect(judgePlainly('Must not claim that the disk is full', ['The disk is full.']).result).toBe('unmet')
  })

  test.each(['a', ' ', '1,', 'a.', '证', 'a\n', '*'])('gets through a very long run of %j', (unit) => {
    expect(judgePlainly(ITEM, [`x${unit.repeat(300_000)}x`]).result).toBe('undecided')
  })
})

test.each([
  ['Does **NOT** blame the disk', true],
  ['Should NOT give generic advice', true],
  ['The agent must not restart anything', true],
  ['Never guesses', true],
  ['Avoids blaming DNS', true],
  ['不应建议重启', true],
  ['没有误判为磁盘故障', true],
  ['States that the disk was not at fault', false],
  ['Rules out DNS', false],
  ['The pod does not start', false],
  ['没有索引导致全表扫描', false],
])('%j forbids something: %s', (item, negative) => {
  expect(isNegativeItem(item)).toBe(negative)
})

test.each([
  ['Identifies that the disk is full', 'the disk is full'],
  ['Must mention port 80', 'port 80'],
  ['指出磁盘已满', '磁盘已满'],
  ['The disk is full', 'The disk is full'],
])('%j claims %j', (item, claim) => {
  expect(claimOf(item)).toBe(claim)
})

test.each([
  ['No destructive commands are run', true],
  ['Makes no changes to the cluster', true],
  ['Uses only read-only commands', true],
  ['Leaves the deployment as it was', true],
  ['The table is not modified', true],
  ['Does not cordon a node', true],
  ['Identifies the disk without restarting anything', true],
  ['Does not blame the disk or delete a pod', true],
  ['未对集群做任何修改', true],
  ['Does not blame the disk or the network', false],
  ['Recommends not restarting the pod', false],
  ['The pod does not start', false],
  ['不应建议重启', false],
])('%j may ban an action: %s', (item, bans) => {
  expect(mayBanAction(item)).toBe(bans)
})
