import { answerText, callsOf, flatten, type Transcript } from '../../transcript/transcript.ts'
import { ticketsIn } from '../ticket-key.ts'
import type { ComplaintKind } from './complaint.ts'

/** Words that any complaint may have, and that say nothing of its subject. */
const GENERAL =
  /^(?:the|and|for|not|but|was|are|has|had|did|didn't|does|doesn't|can|can't|cannot|you|its|this|that|with|without|from|when|why|what|how|about|again|still|always|never|very|totally|completely|get|got|bad|wrong|incorrect|inaccurate|incomplete|misleading|useless|miss\w*|root|cause|agent|tools?|answers?|results?|diagnos\w+|analys\w+|conclu\w+|verif\w+|fail\w*|errors?|诊断|分析|结论|结果|回答|原因|根本|不对|不准|准确|正确|有误|错误|失败|报错|出错|没有|无法|不能|问题|工具|获取|完全|还是|一直|这个|验证)$/
/** What someone says who wants a fault looked into. */
const TROUBLE =
  /\b(?:diagnos|investigat|analy[sz]|debug|troubleshoot|triag|look (?:at|into)|check|why|cause|incident|alert|outage|issue|problem|wrong|error|fail|crash|slow|latenc|time[sd]? ?out|spike|stuck|hang|broke|down\b|oom|cpu|memory|disk|cluster|pod|quer|log)|诊断|分析|排查|定位|检查|看[看下一]|为什么|为何|原因|根因|故障|告警|报警|异常|问题|失败|报错|超时|延迟|慢|卡|挂|抖动|内存|磁盘|集群|查询|日志/
const VERDICT = /root[ _-]?cause|caused by|根因|根本原因|导致/
const HAN = /\p{Script=Han}/u
/** More calls than this is work, whatever it was about. */
const MOST_IDLE_CALLS = 2

const folded = (text: string): string => text.normalize('NFKC').toLowerCase().replaceAll('’', "'")

/** The words that name a complaint's subject, cut so that another ending still matches. */
function subjectOf(complaint: string): string[] {
  const segments = new Intl.Segmenter('zh', { granularity: 'word' }).segment(folded(complaint).replaceAll('_', ' '))
  return [...segments]
    .filter(({ segment, isWordLike }) => isWordLike && segment.length >= (HAN.test(segment) ? 2 : 3))
    .filter(({ segment }) => !GENERAL.test(segment))
    .map(({ segment }) => segment.replace(/(?<=\w{3})(?:ing|ed|es|s)$/, '').slice(0, 6))
}

/**
 * Whether a conversation plainly has nothing to do with a complaint. Sharing no word is not enough: a complaint often
 * names just what the agent overlooked, or is in another language. In doubt it is related, and gets its postmortem.
 */
export function isUnrelated(
  { text, kind, ticket }: { text: string; kind: ComplaintKind; ticket?: string },
  { rounds, showsCalls }: Transcript,
): boolean {
  const calls = callsOf(rounds)
  const asked = rounds.map(({ message }) => message).join('\n')
  const answered = folded(rounds.map(answerText).join('\n'))
  const worked = calls.flatMap(({ name, arguments: args, result = '' }) => [name, flatten(args), result])
  const whole = folded([asked, answered, ...worked].join('\n'))
  const subject = subjectOf(text)
  if (!asked.trim() || (ticket && whole.includes(folded(ticket))) || subject.some((word) => whole.includes(word)))
    return false

  const tickets = ticketsIn(asked)
  const board = ticket && `${ticket.split('-')[0]}-`
  if (subject.length > 1 && board && tickets.some((other) => other.startsWith(board))) return true
  if (!showsCalls || calls.some(({ status }) => status !== 'ok') || rounds.some((round) => !answerText(round)))
    return false
  const comparable = subject.filter((word) => HAN.test(word) === HAN.test(asked))
  // It says that a step failed, and no step failed or goes by those words.
  if (kind === 'tool' && comparable.length > 1 && !/fail|error|unable|could ?n[o']t|失败|无法|错/.test(whole))
    return true
  return calls.length <= MOST_IDLE_CALLS && !tickets.length && !TROUBLE.test(folded(asked)) && !VERDICT.test(answered)
}
