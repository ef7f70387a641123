// Signs of a call in what no reader understands. They never make a call: they refuse a file, or note a part as unread.
import type { Json } from '../transcript.ts'
import { unfenced } from './json-text.ts'
import { CODE } from './reasoning.ts'
import { type Fields, fieldsOf, isFields, type Row, snakeCase, textOf, unpack, withSnakeKeys } from './rows.ts'
import { type UnreadEntry, unread } from './unread.ts'

const CALL_KIND =
  /(?:^|_)(?:tools?|function|mcp)_?(?:call|use|result|response|return|output|invocation|execution|request|start|end|message)s?(?:_|$)|^(?:(?:action|observation)_event|command_execution|intermediate_steps|executed_tools)$/
const SPEAKER = /^(?:user|human|assistant|ai|model|gpt|gemini|agent|tool|function|environment)(?:_?message)?$/
const NAME_KEYS = ['tool', 'tool_name', 'function_name']
const GIVEN_KEYS = ['arguments', 'args', 'input', 'tool_input', 'tool_args', 'parameters', 'params']
const OUTPUT_KEYS = ['output', 'result', 'observation', 'response', 'stdout', 'content']
const ID_KEYS = ['tool_call_id', 'tool_use_id', 'call_id', 'id']

/** Tools that are offered, counted or configured were not thereby called. */
const HARMLESS_KEY =
  /^(?:tools|functions|tool_(?:choice|config|definitions)|usage|stats|(?:final_)?metrics|response_format|logprobs)$/

const has = (fields: Fields, keys: string[]): boolean => keys.some((key) => (fields[key] ?? null) !== null)
const isKind = (value: Json | undefined, kinds: RegExp): boolean =>
  typeof value === 'string' && value.length < 60 && kinds.test(snakeCase(value))

function isCall(fields: Fields): boolean {
  return (
    [fields.type, fields.kind, fields.part_kind, fields.event, fields.role].some((kind) => isKind(kind, CALL_KIND)) ||
    (NAME_KEYS.some((key) => textOf(fields[key])) && has(fields, [...GIVEN_KEYS, ...OUTPUT_KEYS, 'state'])) ||
    (has(fields, ['name']) && (has(fields, ['arguments']) || isFields(fields.args) || isFields(fields.input))) ||
    (isKind(fields.type, /_call$|^tool$|^function$/) &&
      has(fields, ['call_id', 'action', 'function', 'output', 'data', ...GIVEN_KEYS])) ||
    (has(fields, ['action']) && (has(fields, ['observation', 'action_input']) || fields.source === 'agent'))
  )
}

/** A message, a model's raw reply, a span, or a step with its output. */
function isPartOfRun(fields: Fields, key: string): boolean {
  const speaks = [fields.role, fields.from, fields.speaker, fields.sender, fields.author, fields.who].some((who) =>
    isKind(who, SPEAKER),
  )
  const isTyped = [fields.type, fields.kind, fields.source].some((who) => isKind(who, SPEAKER))
  return (
    (speaks && has(fields, ['content', 'parts', 'message', 'text', 'value'])) ||
    (isTyped && (has(fields, ['content', 'llm_message']) || 'content' in fieldsOf(fields.data))) ||
    (has(fields, ['finish_reason']) && has(fields, ['content'])) ||
    (has(fields, ['thinking', 'reasoning_content']) && has(fields, ['response', 'content'])) ||
    (has(fields, ['span_id']) && has(fields, ['tags', 'attributes']) && key === 'spans') ||
    (/^(?:steps|trace|events|calls|history|trajectory|tools|commands|log)$/.test(key) &&
      has(fields, ['output', 'observation', 'observations', 'stdout', 'result'])) ||
    Object.entries(fields).some(
      ([name, field]) => /^tool_(?:output|result|response)s?$/.test(name) && /\w/.test(JSON.stringify(field || '')),
    ) ||
    (fields.lc === 1 && 'kwargs' in fields) ||
    (has(fields, ['ts']) && has(fields, ['say', 'ask']))
  )
}

/** The outermost objects that look like calls, or that fit `also`. Nothing under a key that fits `skip` counts. */
function signsIn(
  value: Json | undefined,
  key: string,
  skip: RegExp,
  also?: (fields: Fields, key: string) => boolean,
): Fields[] {
  if (typeof value !== 'object' || value === null || skip.test(key)) return []
  if (Array.isArray(value)) return value.flatMap((element) => signsIn(element, key, skip, also))
  const fields = withSnakeKeys(value)
  const isNamedCall = CALL_KIND.test(key) && Object.values(fields).some((field) => field && typeof field !== 'number')
  if (isNamedCall || isCall(fields) || also?.(fields, key)) return [fields]
  return Object.entries(fields).flatMap(([name, field]) => signsIn(field, name, skip, also))
}

export function holdsCall(value: Json | undefined): boolean {
  return signsIn(value, '', HARMLESS_KEY).length > 0
}

/** Notes each field of an object, apart from those that its reader takes, that holds something like a call. */
export function strayCalls(row: Row, taken: readonly string[]): UnreadEntry[] {
  return Object.entries(fieldsOf(row.value)).flatMap(([key, field]) => {
    if (typeof field !== 'object' || field === null || taken.includes(snakeCase(key))) return []
    return signsIn(field, snakeCase(key), HARMLESS_KEY).map((call) => ({
      ...unread('a call in a field', row.at, key),
      copyOf: ID_KEYS.map((name) => textOf(call[name])).find(Boolean),
    }))
  })
}

/** What a tool was given or returned is data, whatever it looks like. */
const TOOLS_OWN = /^(?:args|input|parameters|output|response|result_display|structured)$/

/** Notes every call, at any depth, that lacks the shape of the format's own calls and results. */
export function foreignCalls(rows: readonly Row[], isOwn: (fields: Fields, key: string) => boolean): UnreadEntry[] {
  const holdsOne = (value: Json | undefined, key: string): boolean => {
    if (typeof value !== 'object' || value === null || HARMLESS_KEY.test(key) || TOOLS_OWN.test(key)) return false
    if (Array.isArray(value)) return value.some((element) => holdsOne(element, key))
    const fields = withSnakeKeys(value)
    if (!isOwn(fields, key) && (isCall(fields) || CALL_KIND.test(key))) return true
    return Object.entries(fields).some(([name, field]) => holdsOne(field, name))
  }
  return rows.flatMap(({ value, at }) => (holdsOne(value, '') ? unread('a call of an unknown shape', at) : []))
}

/** Under such a key, an answer cites a tool or proposes one. */
const ANSWERS_OWN =
  /evidence|source|citation|reference|finding|recommend|remediat|mitigat|suggest|propos|next_|fix|plan|^tools_used$|^(?:usage|stats)$/

/** Whether JSON in no known format is the record of a run, where an agent's own JSON answer is not. */
export function recordsRun(value: Json | undefined): boolean {
  // An answer may itself be about a tool, or name an action and its arguments.
  const { tool: _, action: __, name: ___, ...rest } = fieldsOf(value)
  const isEvent = has(fieldsOf(value), OUTPUT_KEYS) || has(fieldsOf(value), ['source'])
  return signsIn(isFields(value) && !isEvent ? rest : value, '', ANSWERS_OWN, isPartOfRun).length > 0
}

/** The markup in which models ask for a tool, where no server has turned it into a call. */
const WRITTEN_CALL = new RegExp(
  [
    /<(?:\w{1,10}:)?(?:tool_calls?|tool_use|tool_code|function_calls?|toolcall)>(?=\s*(?:[{[<]|$|[\w.-]+\s*[<({\n]))/,
    /<(?:\w{1,10}:)?invoke name="|<function(?:=| name=")[\w.-]+"?>|<tool_(?:call|use) (?:name|id)="/,
    /<[|｜]{1,2}(?:tool[_▁]calls?[\w▁]{0,20}|python_tag|START_ACTION|DSML)[|｜>]{1,3}(?! [a-z])/,
    /\[TOOL_(?:CALLS?|REQUEST)\](?! [a-z])|\bto=(?:functions|browser|container)\.\w+ ?(?:<\||json|\{)/,
    /<(?:use_mcp_tool|execute_command|read_file|write_to_file|replace_in_file|apply_diff|search_files|list_files)>\s*<\w+>/,
    /(?:^|\n)<execute_(?:bash|ipython|browse)>|(?:^|\n)Calling tools:\n\[|<end_code>/,
    /(?:^|\n)Action ?\d*: *[\w.-]+(?:\[.*\])?\s*\n(?:Action Input|Observation) ?\d*:/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
)
const CALL_FENCE = /^```(?:tool_(?:code|call|use)|mswea_bash_command)\b/m
const QUOTED = new RegExp(CODE.source, 'gm')

export function withoutCode(text: string): string {
  return text.includes('`') ? text.replace(QUOTED, '…') : text
}

/** Whether a message asks for a tool in its text. Markup that it quotes as code does not. */
export function writesCall(text: string): boolean {
  if (CALL_FENCE.test(text) || WRITTEN_CALL.test(withoutCode(text))) return true
  const whole = unpack(unfenced(text))
  if (Array.isArray(whole) && whole.some((part) => /^tool[-_](?:use|call)$/.test(textOf(fieldsOf(part).type) ?? '')))
    return true
  const { id: _, type: __, ...fields } = fieldsOf(Array.isArray(whole) ? whole[0] : whole)
  return /^(?:arguments name|name parameters|args tool|action action_input|arguments tool|tool_calls)$/.test(
    Object.keys(fields).sort().join(' '),
  )
}

/** How harnesses that take calls as text send back the result, in the user's name. */
export const WRITTEN_RESULT =
  /^\s*(?:<(?:tool_(?:response|result|output)|function_results?|returncode|observation)[ >]|\[\w+(?: for [^\n]{1,500})?\] Result:|EXECUTION RESULT of |OBSERVATION:|Observation:\n)/
