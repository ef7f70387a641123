import { dialectOf } from '../reading/message-list.ts'
import type { Row } from '../reading/rows.ts'

export { readMessages as readTranscript } from '../reading/message-list.ts'

export const marks = [
  /"role"\s*:\s*"(?:assistant|tool)"/,
  /"role"\s*:\s*"(?:user|system)"\s*,\s*"(?:content|parts)"/,
  /^\s*\[\s*\{\s*"role"\s*:\s*"(?:user|system)"\s*(?:,\s*)?$/,
  /"type"\s*:\s*"function_call"/,
  /"tool_call_id"\s*:/,
  /"object"\s*:\s*"chat\.completion/,
]

export function guess(rows: Row[]): boolean {
  return dialectOf(rows) === 'openai-chat'
}
