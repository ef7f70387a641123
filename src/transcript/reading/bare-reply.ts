import type { Json } from '../transcript.ts'
import { recordsRun } from './call-signs.ts'
import { roleOf } from './message.ts'
import { stopEntries } from './rounds.ts'
import { Damage, fieldsOf, isFields, snakeCase, textOf, unpack } from './rows.ts'

const REASONING_KEY = /^(?:thinking|reasoning_content)$/
const STOP_KEY = /^(?:finish|stop|done)_reason$/
const WORDS_KEY = /^(?:text|content|response)$/

function isReasoning(part: Json): boolean {
  const { thought, type } = fieldsOf(part)
  return thought === true || type === 'thinking' || type === 'reasoning'
}

/** A copy with no reasoning in it. */
function spoken(value: Json): Json {
  if (Array.isArray(value)) return value.filter((part) => !isReasoning(part)).map(spoken)
  if (!isFields(value)) return value
  const kept = Object.entries(value).filter(([key, field]) => !(field && REASONING_KEY.test(snakeCase(key))))
  return Object.fromEntries(kept.map(([key, field]) => [key, spoken(field)]))
}

/**
 * One reply of a model that called no tool, as Gemini's API, Ollama or LangChain gives it. It is graded as the JSON that
 * it is, less its reasoning, so that `field:` can reach into it. Undefined for anything more than that.
 */
export function bareReply(text: string): string | undefined {
  const whole = unpack(text)
  if (!isFields(whole)) return undefined
  const reply = spoken(whole)
  let [speakers, hasWords, ranCode] = [0, false, false]
  let stop: string | undefined
  const unmarked = JSON.stringify(reply, (name, field: Json) => {
    const key = snakeCase(name)
    hasWords ||= WORDS_KEY.test(key) && Boolean(textOf(field)?.trim())
    ranCode ||= /^(?:executable_code|code_execution_result)$/.test(key) && field !== null
    if (key === 'done' && field === false) stop = 'incomplete'
    if (STOP_KEY.test(key)) {
      if (stopEntries(textOf(field)).length) stop = textOf(field)
      return undefined
    }
    if ((key !== 'role' && key !== 'type') || roleOf({ role: field }) !== 'assistant') return field
    speakers++
    return undefined
  })
  if (speakers > 1 || ranCode || recordsRun(unpack(unmarked))) return undefined
  if (stop !== undefined || !hasWords) throw new Damage("it is a model's reply that is empty, or was cut short")
  const kept = JSON.stringify(reply)
  return kept === JSON.stringify(whole) ? text : kept
}
