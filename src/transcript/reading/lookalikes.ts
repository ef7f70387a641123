import { recordsRun, withoutCode } from './call-signs.ts'
import { unfenced } from './json-text.ts'
import { type Fields, fieldsOf, unpack } from './rows.ts'

/** Clients that copy a supported format's outline, and write calls or results in their own way. */
const LOOKALIKES: Record<string, (line: Fields) => boolean> = {
  'a session of Qwen Code': (line) => 'parentUuid' in line && Array.isArray(fieldsOf(line.message).parts),
  "a stream of Cursor's agent": (line) => line.type === 'tool_call' && 'subtype' in line && 'tool_call' in line,
}

export function lookalikeOf(objects: Fields[]): string | undefined {
  return Object.entries(LOOKALIKES).find(([, fits]) => objects.some(fits))?.[0]
}

/** A run as Python prints it. */
const PRINTED_RUN =
  /\b(?:Tool|AI)Message\(content=|\b(?:ThinkingBlock|ToolUseBlock|ChatCompletionMessage)\(\w+=|\bToolReturnPart\(tool_name=|\{'role': '(?:tool|assistant)', '|^=+ Tool Message =+$/m

/** Whether text in no known format holds an agent's messages or calls, and so more than its answer. */
export function holdsRun(text: string): boolean {
  const whole = unpack(unfenced(text))
  if (typeof whole !== 'string') return recordsRun(whole)
  const unquoted = withoutCode(text)
  // JSON among log lines: each value on a line, or one that is indented over several.
  const values = [
    ...(unquoted.match(/(?<=^(?:data: )?)[{[].*[}\]]/gm) ?? []),
    unquoted.slice(unquoted.search(/^[{[]$/m), unquoted.search(/^[}\]]$/m) + 1),
  ]
  return PRINTED_RUN.test(unquoted) || values.some((value) => recordsRun(unpack(value)))
}
