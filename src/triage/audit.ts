import type { Settings } from '../config/settings.ts'
import { dataSources } from '../grade/data-sources.ts'
import { answerText, breaksOff, callsOf, type Transcript } from '../transcript/transcript.ts'
import { type AnswerQuality, answerQuality } from './answer-quality.ts'

/** Generic signs of a complete diagnosis, as `replayer check` prints them. Scripts read it, so its keys and their order are fixed. */
export interface Audit {
  workspace_id: string
  message_count: number
  human_interventions: number
  tool_calls: { total: number; completed: number; stuck: number }
  data_coverage: Record<string, boolean>
  quality: AnswerQuality & { no_stuck_tools: boolean }
  gaps: string[]
  all_passed: boolean
  final_text_length: number
}

const LACKS: Record<string, string> = {
  has_root_cause: 'the answer states no root cause',
  has_evidence: 'the answer gives no evidence',
  has_recommendation: 'the answer recommends nothing',
  has_specific_table: 'the answer names no table',
  has_complete_sql: 'the answer holds no complete SQL statement',
  no_stuck_tools: 'a tool call never returned',
}

export function auditOf(id: string, transcript: Transcript, coverage: Settings['coverage']): Audit {
  const { rounds } = transcript
  const calls = callsOf(rounds)
  const stuck = calls.filter(({ status }) => status === 'stuck').length
  const sources = dataSources(coverage).map((source) => ({ ...source, covered: source.isCovered(transcript) }))
  const userMessages = rounds.reduce((sum, { messageCount = 1 }) => sum + messageCount, 0)
  const answers = rounds.map(answerText)
  const quality = { ...answerQuality(answers.join('\n\n')), no_stuck_tools: !stuck }
  const gaps = [
    ...(breaksOff(transcript) ? ['answer: the conversation breaks off before an answer'] : []),
    ...sources.flatMap(({ name, description, covered }) =>
      covered ? [] : `${name}: no successful call read ${description}`,
    ),
    ...Object.entries(quality).flatMap(([flag, holds]) => (holds ? [] : `${flag}: ${LACKS[flag]}`)),
  ]
  return {
    workspace_id: id,
    message_count: transcript.messageCount ?? userMessages + answers.filter(Boolean).length,
    human_interventions: Math.max(0, userMessages - 1),
    tool_calls: { total: calls.length, completed: calls.length - stuck, stuck },
    data_coverage: Object.fromEntries(sources.map(({ name, covered }) => [name, covered])),
    quality,
    gaps,
    all_passed: !gaps.length,
    final_text_length: [...(answers.at(-1) ?? '')].length,
  }
}
