import type { Json } from '../transcript.ts'
import { contentText } from './content.ts'
import type { Entry } from './rounds.ts'
import { type Fields, fieldsOf, invalid, isFields, type Row, textOf } from './rows.ts'

const CODE_TOOL = 'code_execution'
const KINDS = [
  'function_call',
  'function_response',
  'executable_code',
  'code_execution_result',
  'text',
  'inline_data',
  'file_data',
]

/** Gemini's parts, which Google's ADK writes into spans, have no type and are told apart by their key. */
export function geminiType({ value, at }: Row): string {
  const keys = Object.entries(fieldsOf(value)).flatMap(([key, field]) => (field === null ? [] : key))
  const type = KINDS.find((kind) => keys.includes(kind))
  if (type) return type
  // Any other key beside a thought's may be a kind of call.
  if (keys.length && keys.every((key) => key.startsWith('thought'))) return 'thought'
  throw invalid(at)
}

/** A response must be an object, so a tool's text comes wrapped. Unwrapped, its opening can show a failure. */
export function unwrapped(response: Json | undefined): Json | undefined {
  const lone = isFields(response) && Object.keys(response).length === 1
  return (lone && textOf(response.result)) || response
}

/** Code that the model ran itself, or its outcome. */
export function codeEntry(type: string, { executable_code, code_execution_result }: Fields): Entry {
  if (type === 'executable_code') return { kind: 'call', name: CODE_TOOL, arguments: executable_code ?? {} }
  const { outcome, output } = fieldsOf(code_execution_result)
  return { kind: 'result', name: CODE_TOOL, text: contentText(output), failed: outcome !== 'OUTCOME_OK' }
}
