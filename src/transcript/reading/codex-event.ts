// The parts of a rollout that are Codex's own: its events, and what it sends in the user's name.
import type { Json } from '../transcript.ts'
import { tagged, textsOf } from './client-lines.ts'
import type { Reported } from './codex-script.ts'
import { contentText, withoutContext } from './content.ts'
import { flagsFailure } from './failure.ts'
import type { Entry } from './rounds.ts'
import { argumentsOf, type Fields, fieldsOf, textOf } from './rows.ts'

/** Events and items that hold no call or message, or repeat a response item. */
const HARMLESS =
  /^(?:(?:task|turn)_(?:started|complete|aborted|diff)|token_count|thread_\w+|(?:user|agent)_message|agent_reasoning\w*|(?:entered|exited)_review_mode|context_compacted|error|warning|stream_error|background_event|session_configured|item_started|plan_update|guardian_assessment|sub_agent_activity|collab_\w+|undo_\w+|view_image_tool_call|dynamic_tool_call_\w+|\w+_(?:begin|delta|approval_request)|(?:web_search|image_generation)_end|(?:User|Agent)Message|HookPrompt|Plan|Reasoning|ContextCompaction|(?:Entered|Exited)ReviewMode|SubAgentActivity|CollabAgentToolCall|WebSearch|ImageView|ImageGeneration|Extension|Sleep|FunctionCallOutput)$/

export function isHarmless({ type }: Fields): boolean {
  return HARMLESS.test(textOf(type) ?? '')
}

export function endedBadly(event: Fields): boolean {
  const result = fieldsOf(event.result)
  return (
    /^(?:failed|declined)$/.test(textOf(event.status) ?? '') ||
    Boolean(event.error) ||
    'Err' in result ||
    [event, result, fieldsOf(result.Ok)].some(flagsFailure)
  )
}

function callOf(event: Fields): [name: string, given: Json] | undefined {
  const { type, command, changes = {} } = event
  if (type === 'CommandExecution' || type === 'exec_command_end') {
    const words = Array.isArray(command) ? command : [command]
    const isShell = words.length >= 3 && /^-(?:l?c|Command)$/.test(textOf(words.at(-2)) ?? '')
    return ['exec_command', isShell ? { cmd: words.at(-1) ?? '' } : { command: command ?? '' }]
  }
  if (type === 'FileChange' || type === 'patch_apply_end') {
    const listed = Object.entries(fieldsOf(changes)).map(([path, change]) => ({ path, ...fieldsOf(change) }))
    return ['apply_patch', { changes: listed }]
  }
  const { server, tool, arguments: given } = fieldsOf(event.invocation ?? event)
  if (type === 'McpToolCall' || type === 'mcp_tool_call_end')
    return [`mcp__${textOf(server)}__${textOf(tool)}`, argumentsOf(given)]
  return type === 'DynamicToolCall' ? [textOf(tool) ?? type, argumentsOf(given)] : undefined
}

/** The call that an event reports the end of, named as the model would have called it. */
export function reportedBy(event: Fields, id: string): Reported | undefined {
  const [name, given = {}] = callOf(event) ?? []
  if (!name) return undefined
  const result = fieldsOf(event.result)
  const output =
    fieldsOf(event.error).message ??
    result.Err ??
    fieldsOf(result.Ok ?? result).content ??
    event.aggregated_output ??
    event.content_items ??
    (event.stderr || event.stdout)
  return {
    call: { kind: 'call', id, name, arguments: given },
    ...(event.status !== 'in_progress' && {
      result: { kind: 'result', id, text: contentText(output), failed: endedBadly(event) },
    }),
  }
}

/** The subagents that an event or a call's output names. */
export function threadsIn(fields: Fields): string[] {
  const started = [fields.kind === 'started' && fields.agent_thread_id, fields.new_thread_id, fields.agent_id]
  return [...started, fields.tool === 'spawn_agent' && fields.receiver_thread_ids]
    .flat()
    .flatMap((id) => textOf(id) ?? [])
}

const FROM_CODEX =
  /^\s*(?:<(hook_prompt|goal_context|codex_internal_context|user_action|external_\w+)\b.*<\/\1>\s*$|Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged))/s

/** A message in the user's name. Current versions label each part with its source, and older ones only tag their own. */
export function userMessageEntries(message: Fields): Entry[] {
  const parts = Array.isArray(message.content) ? message.content : [message.content ?? '']
  const kinds = fieldsOf(message.internal_chat_message_metadata_passthrough).content_item_kinds
  const labels = Array.isArray(kinds) && kinds.length === parts.length ? kinds : []
  const typed = parts.flatMap((part, i) => {
    const text = contentText([part])
    const label = textOf(labels[i]) ?? 'unknown'
    if (label.startsWith('user.')) return text
    return /^(?:unknown$|images\.|audio\.)/.test(label) && !FROM_CODEX.test(text) ? withoutContext(text) || [] : []
  })
  const skills = textsOf(parts).flatMap((text) => (text.startsWith('<skill>') && tagged(text, 'name')) || [])
  return [
    typed.length ? { kind: 'user', text: typed.join('\n\n') } : { kind: 'wake' },
    ...skills.map((name): Entry => ({ kind: 'skill', name })),
  ]
}
