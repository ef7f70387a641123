import { oneLine } from '../../system/text/shorten.ts'
import type { Finding } from '../finding.ts'
import { statusOf } from './error-text.ts'
import { observedIn } from './failed-calls.ts'
import type { Failure } from './failures.ts'
import { cite, finding, listed, sequenceAround, type Timeline } from './timeline.ts'

const ADMITS =
  /\b(?:I|we)(?: was| were| am| are)? (?:could ?n[o'’]t|can ?not|can['’]t|unable|not able|failed to|wasn['’]t able|(?:have|had) no access|do ?n[o'’]t have)|(?:could ?n[o'’]t|can ?not|can['’]t|unable to|failed to) (?:be )?(?:retriev|fetch|quer|search|check|verif|access)|\b(?:tool|call|lookup|search|command)s? (?:\w+ )?(?:failed|errored)|\bthat (?:failed|did ?n[o'’]t work)|(?:无法|未能|没能)(?:获取|查询|访问|读取|检索|搜索|验证|确认)|(?:调用|工具|搜索|获取|检索)[^，。]{0,8}(?:失败|报错|出错)/i
const SPEAKS_OF_FAILURE =
  /fail|error|unavailable|not (?:available|accessible|found)|could ?n[o'’]t|can ?not|unable|denied|forbidden|timed out|\bdown\b|removed|broken|\b[45]\d\d\b|失败|报错|错误|不可用|无法|超时|权限/i
const SAYS_NOTHING = /^(?:get|list|run|query|fetch|read|mcp|tool|exec|execute|by|in|py|sh|.)$/

function wordsOf(text: string): string[] {
  const words =
    text
      .toLowerCase()
      .replaceAll('日志', ' log ')
      .replaceAll('指标', ' metric ')
      .match(/[a-z\d]+/g) ?? []
  return words.map((word) => word.replace(/s$/, ''))
}

/** Tells whether the agent spoke of a failure after it happened. */
function mentions({ remarks, answers }: Timeline): (failure: Failure) => boolean {
  let lastAdmission = 0
  const lastUse = new Map<string, number>()
  for (const { text, after } of [...remarks, ...answers]) {
    if (ADMITS.test(text)) lastAdmission = Math.max(lastAdmission, after)
    for (const sentence of text.split(/\.\s|[\n。]/)) {
      if (!SPEAKS_OF_FAILURE.test(sentence)) continue
      const words = wordsOf(sentence)
      for (const [index, word] of words.entries()) {
        for (const term of [word, word + (words[index + 1] ?? '')])
          lastUse.set(term, Math.max(lastUse.get(term) ?? 0, after))
      }
    }
  }
  return ({ tool, gist, number }) => {
    const words = wordsOf(tool)
    const terms = [...words.filter((word) => !SAYS_NOTHING.test(word)), words.join(''), String(statusOf(gist) ?? '')]
    return lastAdmission >= number || terms.some((term) => (lastUse.get(term) ?? 0) >= number)
  }
}

/** D4. It is one habit of the agent's whichever tool failed, so it is one fault. It never saw a subagent's. */
export function untoldFailures(timeline: Timeline, failures: readonly Failure[]): Finding[] {
  const answered = new Set(timeline.answers.map(({ round }) => round))
  const lasting = failures.filter(
    ({ recovery, isSlip, call, severity, round }) =>
      !recovery && !isSlip && !call.subagent && severity !== 'P3-low' && answered.has(round),
  )
  if (!lasting.length) return []
  const isMentioned = mentions(timeline)
  const untold = lasting.filter((failure) => !isMentioned(failure))
  const [first] = untold
  if (!first) return []
  const tools = listed([...new Set(untold.map(({ tool }) => oneLine(tool, 60)))], 5)
  return [
    finding('D4', '', {
      type: 'UX',
      severity: 'P2-medium',
      title: 'The agent answers without saying that a tool failed',
      description: `${tools} failed and did not work later in the run, and the agent never said so.`,
      ...cite('call', untold),
      plan: {
        observed: observedIn(first),
        sequence: sequenceAround(timeline, first.number),
        cause: 'The agent is not made to report what it could not read, so a partial diagnosis looks complete.',
        steps: [
          'Require the answer to name each source that could not be read, its error, and what that leaves unchecked.',
        ],
      },
    }),
  ]
}
