import type { Settings } from '../config/settings.ts'
import { dataSources } from '../grade/data-sources.ts'
import { answerText, breaksOff, callsOf, type Transcript } from '../transcript/transcript.ts'
import { qualitySigns } from './quality-signs.ts'

/** Generic signs of a complete diagnosis, as `replayer check` prints them. Scripts read it, so its keys and their order are fixed. */
export interface Audit {
  workspace_id: string
  message_count: number
  human_interventions: number
  tool_calls: { total: number; completed: number; stuck: number }
  data_coverage: Record<string, boolean>
  quality: Record<string, boolean>
  gaps: string[]
  all_passed: boolean
  final_text_length: number
}

const ASKS_NOTHING = 'quality: any answer would pass. Choose a sign under "quality" in replayer.yaml'

export function auditOf(id: string, transcript: Transcript, settings: Partial<Settings> = {}): Audit {
  const { rounds } = transcript
  const calls = callsOf(rounds)
  const stuck = calls.filter(({ status }) => status === 'stuck').length
  const sources = dataSources(settings.coverage).map((source) => ({ ...source, covered: source.isCovered(transcript) }))
  const userMessages = rounds.reduce((sum, { messageCount = 1 }) => sum + messageCount, 0)
  const answers = rounds.map(answerText)
  const signs = qualitySigns(settings).map((sign) => ({ ...sign, lack: sign.lackIn(transcript) }))
  const asksNothing = !sources.length && signs.every(({ onlyForbids }) => onlyForbids)
  const gaps = [
    ...(breaksOff(transcript) ? ['answer: the conversation breaks off before an answer'] : []),
    ...sources.flatMap(({ name, description, covered }) =>
      covered ? [] : `${name}: no successful call read ${description}`,
    ),
    ...signs.flatMap(({ name, lack }) => (lack ? `${name}: ${lack}` : [])),
    ...(asksNothing ? [ASKS_NOTHING] : []),
  ]
  return {
    workspace_id: id,
    message_count: transcript.messageCount ?? userMessages + answers.filter(Boolean).length,
    human_interventions: Math.max(0, userMessages - 1),
    tool_calls: { total: calls.length, completed: calls.length - stuck, stuck },
    data_coverage: Object.fromEntries(sources.map(({ name, covered }) => [name, covered])),
    quality: Object.fromEntries(signs.map(({ name, lack }) => [name, !lack])),
    gaps,
    all_passed: !gaps.length,
    final_text_length: [...(answers.at(-1) ?? '')].length,
  }
}
