import type { Json } from '../transcript.ts'
import { unwrapped } from './gemini-part.ts'
import type { Span } from './otel-spans.ts'
import { type Fields, fieldsOf, textOf, unpack, withSnakeKeys } from './rows.ts'

/** What Google's ADK writes for the id and the response of a tool that raised or has yet to respond. */
export const UNSPECIFIED = '<not specified>'

/** ADK sets no attributes on a model call that raised. */
export function isAdkModelCall({ name, attributes, failed }: Span): boolean {
  return name === 'call_llm' && (failed || 'gcp.vertex.agent.llm_request' in attributes)
}

export function adkInput(attributes: Fields): Json | undefined {
  return fieldsOf(unpack(attributes['gcp.vertex.agent.llm_request'])).contents
}

export function adkOutput(attributes: Fields): Json | undefined {
  const { content, finish_reason, partial, interrupted, error_code } = withSnakeKeys(
    unpack(attributes['gcp.vertex.agent.llm_response']),
  )
  if (!content) return undefined
  // A streamed reply rewrites the attribute with each chunk, so a stream that broke leaves its last one.
  const cut = partial || interrupted || error_code || /^(?:OTHER|SPII|LANGUAGE)$/i.test(textOf(finish_reason) ?? '')
  return [{ ...fieldsOf(content), finish_reason: cut ? 'incomplete' : (finish_reason ?? null) }]
}

export function adkToolResponse(attributes: Fields): Json | undefined {
  const written = attributes['gcp.vertex.agent.tool_response']
  return textOf(unwrapped(unpack(written))) ?? written
}

/** ADK shows an agent what the others said and did in the user's name. Such a message starts no round. */
export function retellsAnotherAgent(message: Fields): boolean {
  const parts = Array.isArray(message.parts) ? message.parts.map(fieldsOf) : []
  const [opening = '', next] = parts.map((part) => textOf(part.text ?? part.content) ?? '')
  if (next === undefined || !opening.startsWith('For context:')) return false
  return opening === 'For context:' || /^\[[^\]\n]+\] /.test(next)
}
