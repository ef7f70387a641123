import { printable } from '../system/text/escape.ts'
import type { Transcript } from './transcript.ts'

/** What clients and editors put in the user's message. A client adds its own again when the question is resent. */
const CONTEXT =
  /^[ \t]*<(system[-_]reminder|environment_(?:context|details)|(?:session|editor)_context|user_(?:instructions|info)|additional_data|ide_\w+|local-command-\w+)>[\s\S]*?<\/\1>/gm
const REFERENCED_FILES = /^--- Content from referenced files ---$[\s\S]*?^--- End of content ---$/gm
const EDITOR_PREAMBLE =
  /^# (?:Context from my IDE setup|Files mentioned by the user):[\s\S]*?^## My request for Codex:/m
const WRAPPED = /^<(task|user_query|user_message)>([\s\S]*)<\/\1>$/
/** Said before the work begins, by a person or by the client. */
const OPENER =
  /^(?:(?:hi|hello|hey|warmup|你好|您好|在吗)[\s\p{P}]*$|\/(?:clear|model|login|status|effort|mcp|permissions)(?: \S+)?$|This is the Gemini CLI\. We are setting up the context)/iu
/** The question is lost, and a summary of the work in its place would give the answer away. */
const RESUMED =
  /^(?:This session is being continued from a previous conversation|Another language model started to solve this problem|<state_snapshot>)/

function typedPart(message: string): string {
  const text = printable(message).replace(CONTEXT, '').replace(REFERENCED_FILES, '').replace(EDITOR_PREAMBLE, '').trim()
  return text.replace(WRAPPED, '$2').trim()
}

/** What the person first asked, in their own words. Undefined where the transcript does not show it. */
export function questionOf({ rounds }: Transcript): string | undefined {
  for (const { message, steps } of rounds) {
    const text = typedPart(message)
    if (RESUMED.test(text)) return undefined
    if (text && !OPENER.test(text)) return text
    // A stream may leave the first message out. What comes after that is a follow-up, which may hold a hint.
    if (!message.trim() || steps.some(({ type }) => type === 'call')) return undefined
  }
  return undefined
}
