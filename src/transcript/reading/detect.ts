import type { Format } from '../formats.ts'
import { openBrackets } from './json-text.ts'
import { holdsMessages, messagesOf } from './message-list.ts'
import { type Fields, fieldsOf, isFields, type Row, textOf } from './rows.ts'

function listed(fields: Fields, key: string): Fields[] {
  const list = fields[key]
  return Array.isArray(list) ? list.map(fieldsOf) : []
}

function isClaudeMessage({ type, message }: Fields): boolean {
  return (type === 'user' || type === 'assistant') && isFields(message)
}

function isPydanticMessage({ kind, parts }: Fields): boolean {
  return (kind === 'request' || kind === 'response') && Array.isArray(parts)
}

/** Early Codex rollouts open with an untyped header, and not all of them hold a state row. */
function isBareRollout([first, ...rest]: Row[]): boolean {
  const header = fieldsOf(first?.value)
  if (!first || !textOf(header.id) || !textOf(header.timestamp) || 'type' in header || holdsMessages(first))
    return false
  return rest.some((row) => 'type' in fieldsOf(row.value) && holdsMessages(row))
}

type Structured = Exclude<Format, 'text'>

/** In order: the first format that any row shows a sign of. */
const SIGNS: [Structured, (row: Fields) => boolean][] = [
  [
    'replayer',
    (row) =>
      'rounds' in row &&
      ('showsCalls' in row || listed(row, 'rounds').some((round) => 'steps' in round && 'message' in round)),
  ],
  [
    'atif',
    (row) =>
      /^ATIF/i.test(textOf(row.schema_version) ?? '') ||
      ('agent' in row && listed(row, 'steps').some((step) => 'source' in step && 'step_id' in step)),
  ],
  [
    'otel-genai',
    (row) =>
      [row, fieldsOf(row.trace)].some(
        (top) =>
          'resourceSpans' in top ||
          'resource_spans' in top ||
          listed(top, 'batches').some((batch) => 'scopeSpans' in batch || 'instrumentationLibrarySpans' in batch),
      ),
  ],
  ['pydantic-ai', (row) => isPydanticMessage(row) || listed(row, 'messages').some(isPydanticMessage)],
  [
    'codex-exec-json',
    (row) =>
      /^(?:thread\.started|turn\.(?:started|completed|failed)|item\.(?:started|completed))$/.test(
        textOf(row.type) ?? '',
      ),
  ],
  [
    'codex-rollout',
    (row) =>
      row.record_type === 'state' ||
      ('payload' in row && /^(?:session_meta|response_item|event_msg|turn_context)$/.test(textOf(row.type) ?? '')),
  ],
  ['claude-code-session', (row) => isClaudeMessage(row) && ('parentUuid' in row || 'sessionId' in row)],
  [
    'claude-code-stream-json',
    (row) =>
      (row.type === 'system' && row.subtype === 'init') ||
      (row.type === 'result' && ('subtype' in row || 'is_error' in row)) ||
      (isClaudeMessage(row) && ('session_id' in row || 'parent_tool_use_id' in row)),
  ],
  ['claude-code-session', isClaudeMessage],
]

export function detectFormat(rows: Row[]): Structured | undefined {
  const objects = rows.map(({ value }) => fieldsOf(value))
  const signed = SIGNS.find(([, shows]) => objects.some(shows))
  if (signed) return signed[0]
  if (isBareRollout(rows)) return 'codex-rollout'
  if (!rows.some(holdsMessages)) return undefined
  const messages = messagesOf(rows).map(({ value }) => fieldsOf(value))
  const calls = messages.flatMap((message) => listed(message, 'tool_calls'))
  const hasToolRole = messages.some(({ role }) => role === 'tool' || role === 'function')
  if (!hasToolRole && calls.some((call) => !call.function && !call.custom)) return 'workspace'
  if (calls.length || hasToolRole) return 'openai-chat'
  const blocks = messages.flatMap((message) => listed(message, 'content'))
  if (
    blocks.some(({ type }) => /tool_use$|tool_result$|thinking$/.test(textOf(type) ?? '')) ||
    [...objects, ...messages].some(
      (fields) =>
        'system' in fields ||
        ('stop_reason' in fields && fields.type !== 'stop') ||
        textOf(fields.model)?.startsWith('claude'),
    )
  ) {
    return 'anthropic-messages'
  }
  const bare = objects.every((row) => 'messages' in row && !('model' in row))
  return bare && messages.every((message) => message.role && !message.function_call) ? 'workspace' : 'openai-chat'
}

const MARKS = [
  /"role"\s*:\s*"(?:assistant|tool)"/,
  /"role"\s*:\s*"(?:user|system)"\s*,\s*"(?:content|parts)"/,
  /"messages"\s*:\s*(?:\[\s*)?(?:$|\{\s*(?:$|"(?:role|content)))/,
  /"type"\s*:\s*"(?:assistant|tool_use|tool_result|queue-operation|file-history-snapshot|session_meta|response_item|event_msg|function_call|message_start)"/,
  /"type"\s*:\s*"(?:system|result|user)"\s*,\s*"(?:subtype|message|is_error)/,
  /"type"\s*:\s*"(?:thread|turn|item)\.(?:started|completed|failed)/,
  /"(?:parentUuid|leafUuid|part_kind|resourceSpans|scopeSpans|instrumentationLibrarySpans|showsCalls|tool_call_id|tool_use_id)"\s*:/,
  /"(?:batches"\s*:\s*\[\s*\{\s*"resource|rounds"\s*:\s*\[\s*\{\s*"message|tool_calls"\s*:\s*\[\s*\{\s*"id)"/,
  /"schema_version"\s*:\s*"ATIF|"object"\s*:\s*"chat\.completion|^\s*\[\s*\{\s*"(?:parts"|role"\s*:\s*"(?:user|system)"\s*(?:,\s*)?$)/,
]

/** Whether text that could not be read as a transcript is part of one all the same. An answer may quote one as code. */
export function resemblesTranscript(text: string): boolean {
  const startsAsJson = /^\s*(?:\[\s*)?\{/.test(text)
  // Cut before any mark, a transcript is known only by the brackets that it leaves open.
  if (/^\s*(?:\[\s*)?(?:\{\s*(?:"|$)|$)/.test(text) && openBrackets(text, Infinity) > 0) return true
  const unquoted = startsAsJson ? text : text.replace(/^```[\s\S]*?^```/gm, '').replace(/`[^`\n]*`/g, '')
  return MARKS.some((mark) => mark.test(unquoted))
}
