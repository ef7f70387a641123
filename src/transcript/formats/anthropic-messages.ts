import { dialectOf } from '../reading/message-list.ts'
import type { Row } from '../reading/rows.ts'

export { readMessages as readTranscript } from '../reading/message-list.ts'

export const marks = [/"type"\s*:\s*"(?:tool_use|tool_result|message_start)"/, /"tool_use_id"\s*:/]

export function guess(rows: Row[]): boolean {
  return dialectOf(rows) === 'anthropic-messages'
}
