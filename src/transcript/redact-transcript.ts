import type { Redact } from '../system/redact/redact.ts'
import { REDACTED } from '../system/redact/redact.ts'
import { holdsSecret, namesSecret } from '../system/redact/secret-assignments.ts'
import type { Json, Round, Step, Transcript } from './transcript.ts'

/** A copy with no secret in any text. The transcript's own keys and statuses are structure, and no pattern touches them. */
export function redactTranscript(transcript: Transcript, redact: Redact): Transcript {
  const copy = { ...transcript, rounds: transcript.rounds.map((round) => redactRound(round, redact)) }
  if (copy.model) copy.model = redact(copy.model)
  if (copy.skillsLoaded) copy.skillsLoaded = copy.skillsLoaded.map((name) => redact(name))
  return copy
}

function redactRound(round: Round, redact: Redact): Round {
  const copy = { ...round, message: redact(round.message), steps: round.steps.map((step) => redactStep(step, redact)) }
  if (copy.answer) copy.answer = { ...copy.answer, text: redact(copy.answer.text) }
  if (copy.answer?.data !== undefined) copy.answer.data = redactJson(copy.answer.data, redact)
  return copy
}

function redactStep(step: Step, redact: Redact): Step {
  if (step.type === 'remark') return { ...step, text: redact(step.text) }
  const copy = { ...step, name: redact(step.name), arguments: redactJson(step.arguments, redact) }
  if (copy.result) copy.result = redact(copy.result)
  return copy
}

/** `name` is what the value is stored under: its key, the `name` field beside it, or the flag before it. */
export function redactJson(value: Json, redact: Redact, name = ''): Json {
  if (typeof value === 'string') return holdsSecret(name, value) ? REDACTED : redact(value)
  if (typeof value === 'number') {
    const text = String(value)
    return holdsSecret(name, text) || redact(text) !== text ? REDACTED : value
  }
  if (value === null || typeof value === 'boolean') return value
  if (Array.isArray(value)) return redactList(value, redact, name)
  const label = [value.name, value.Name, value.key, value.Key].find((field) => typeof field === 'string')
  const fields = new Map<string, Json>()
  const clashes = new Map<string, number>()
  for (const [key, field] of Object.entries(value)) {
    const redacted = redact(key)
    // Two keys may redact to the same text, and neither's value may be lost.
    let free = redacted
    while (fields.has(free)) {
      clashes.set(redacted, (clashes.get(redacted) ?? 1) + 1)
      free = `${redacted} ${clashes.get(redacted)}`
    }
    fields.set(free, redactJson(field, redact, /^value$/i.test(key) ? (label ?? name) : key))
  }
  return Object.fromEntries(fields)
}

/** A list may be a command's arguments, where only the words before a password give it away. */
function redactList(list: readonly Json[], redact: Redact, name: string): Json[] {
  const [program] = list
  return list.map((element, i) => {
    const before = list[i - 1]
    if (typeof element !== 'string' || typeof before !== 'string') return redactJson(element, redact, name)
    if (before.startsWith('--') && namesSecret(before) && !element.startsWith('-'))
      return redactJson(element, redact, before)
    const isOption = element.startsWith('-') || /^-[\w-]{1,20}$/.test(before)
    if (!isOption || typeof program !== 'string') return redactJson(element, redact, name)
    const lead = `${program.slice(-40)} ${element.startsWith('-') ? '' : `${before} `}`
    const command = redact(lead + element)
    return redactJson(command.startsWith(lead) ? command.slice(lead.length) : element, redact, name)
  })
}
