import type { Json } from '../transcript.ts'
import { contentText } from './content.ts'
import type { ResultEntry } from './rounds.ts'
import { type Fields, fieldsOf, isFields, textOf, unpack } from './rows.ts'

const ERROR_OPENING =
  /^(?:(?:\w*Error|\w*Exception|error|ERROR):|Error (?:executing|calling|running|invoking|from server)\b|MCP error -?\d+:|Tool (?:execution|call) failed|Traceback \(most recent call last\)|An error occurred while running the tool|<tool_use_error>)/
const EXIT_CODE = /^(?:Process exited with code|Exit code:?) (-?\d+)$/m

/** Whether fields that describe a call or its result flag it as failed. */
export function flagsFailure(fields: Fields): boolean {
  const code = fields.exit_code ?? fields.exitCode ?? fields.return_code ?? fields.returncode
  return (
    fields.is_error === true ||
    fields.isError === true ||
    fields.success === false ||
    fields.ok === false ||
    (typeof code === 'number' && code !== 0) ||
    fields.status === 'error' ||
    (typeof fields.type === 'string' && /tool_result_error$/.test(fields.type))
  )
}

/** The lines that Codex puts before a command's output. */
export function headerOf(output: string): string {
  if (!/^(?:Chunk ID|Wall time|Exit code|Process exited|Command:)/.test(output)) return ''
  return output.slice(0, 2000).split(/^Output:/m, 1)[0] ?? ''
}

const ENVELOPE_KEYS = new Set([
  'error',
  'message',
  'code',
  'status',
  'status_code',
  'type',
  'detail',
  'details',
  'hint',
  'suggestion',
  'retryable',
  'error_type',
  'error_code',
  'traceback',
  'tool',
  'tool_name',
])

/** A record of something else that failed, such as a log line or a job, has fields of its own beside `error`. */
function envelopeFails(fields: Fields): boolean {
  if (flagsFailure(fields) || flagsFailure(fieldsOf(fields.metadata))) return true
  const hasError = isFields(fields.error)
    ? Object.keys(fields.error).length > 0
    : typeof fields.error === 'string'
      ? fields.error !== ''
      : fields.error === true
  if (!hasError || fields.status === 'success' || fields.status === 'ok') return false
  return Object.entries(fields).every(([key, value]) => ENVELOPE_KEYS.has(key) || !value)
}

/** For formats with no error flag. Only the output's opening or envelope counts, never what it goes on to mention. */
function readsAsFailure(output: string): boolean {
  let body = output.trimStart()
  // HolmesGPT puts the parameters and metadata first, then any error, which it ends with a colon and a blank line.
  const holmes =
    /^(?:Params used for the tool call: [^\n]*\n)?(?:tool_call_metadata=(\{[^\n]*?"tool_call_id": ?"[^"\n]*"[^{}\n]{0,500}\}))?/.exec(
      body.slice(0, 20_000),
    )
  if (holmes?.[0]) {
    body = body.slice(holmes[0].length).trimStart()
    if (flagsFailure(fieldsOf(unpack(holmes[1])))) return true
    const opening = body.slice(0, 2000).split('\n\n', 1)[0] ?? ''
    if (
      opening.endsWith(':') &&
      /\b(?:error|failed|not found|denied|refus|invalid|timed out|unable)/i.test(opening.split('\n', 1)[0] ?? '')
    )
      return true
  }
  const code = EXIT_CODE.exec(headerOf(body))?.[1]
  if (code) return Number(code) !== 0
  if (ERROR_OPENING.test(body.slice(0, 200)) || wrapsFailure(body)) return true
  return body.startsWith('{') && envelopeFails(fieldsOf(unpack(body)))
}

/** An MCP result as Python prints it. */
const PRINTED_PARTS =
  /^(?:meta=None content=|CallToolResult\(.{0,20}content=)?\[(?:TextContent\(type='text', text=|\{'type': 'text', 'text': )['"]/

/** Whether an output is content parts that were stored as a string, and those tell of a failure. */
export function wrapsFailure(output: string): boolean {
  const header = headerOf(output)
  const body = (header ? output.slice(header.length + 'Output:'.length) : output).trim()
  const printed = PRINTED_PARTS.exec(body)?.[0]
  if (printed) return /\bis_?error=True\)?$/i.test(body.slice(-20)) || ERROR_OPENING.test(body.slice(printed.length))
  // Any JSON may be in a list, which also unpacks a string that was encoded twice.
  const listed = /^[[{"]/.test(body) && /"(?:text|is_?error)\\*"|^"/i.test(body) ? unpack(`[${body}]`) : undefined
  const [value] = Array.isArray(listed) ? listed : []
  if (typeof value === 'string') return readsAsFailure(value)
  const result = isFields(fieldsOf(value).result) ? fieldsOf(value).result : value
  const { content = result, isError, is_error } = fieldsOf(result)
  const { type, text } = fieldsOf(Array.isArray(content) ? content[0] : content)
  if (typeof text !== 'string' || !textOf(type)?.endsWith('text')) return false
  return isError === true || is_error === true || readsAsFailure(text)
}

/** A result in a format that has no error flag of its own. */
export function resultOf(id: string | null | undefined, content: Json | undefined, flagged = false): ResultEntry {
  const text = contentText(content)
  return { kind: 'result', id, text, failed: flagged || readsAsFailure(text) }
}
