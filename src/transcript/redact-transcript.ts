import type { Finding } from '../system/redact/finding.ts'
import type { Redact } from '../system/redact/redact.ts'
import { Redaction } from '../system/redact/redact-json.ts'
import { printedSecrets } from '../system/redact/secret-commands.ts'
import { type Call, flatten, type Round, type Step, type Transcript } from './transcript.ts'

export { redactJson } from '../system/redact/redact-json.ts'

/**
 * A copy with no secret in any text. The transcript's own keys and statuses are structure, and no pattern touches them.
 * `earlier` are rounds of the same conversation, not yet redacted, whose secrets these may repeat.
 */
export function redactTranscript(transcript: Transcript, redact: Redact, earlier: readonly Round[] = []): Transcript {
  const redaction = new Redaction(redact)
  for (const round of [...earlier, ...transcript.rounds]) readRound(round, redaction)
  const copy = { ...transcript, rounds: transcript.rounds.map((round) => redactRound(round, redaction)) }
  if (copy.model) copy.model = redaction.text(copy.model)
  for (const list of ['skillsLoaded', 'skillsInjected', 'unread'] as const) {
    if (copy[list]) copy[list] = copy[list].map((text) => redaction.text(text))
  }
  return copy
}

/** A result may be a bare password, which only the command shows to be one. */
function printedBy(call: Call): Finding[] {
  return call.result ? printedSecrets(flatten(call.arguments).replace(/\n(?:\w+: )?/g, ' '), call.result) : []
}

function readRound({ message, steps, answer }: Round, redaction: Redaction): void {
  for (const part of [message, answer?.text, answer?.data]) redaction.read(part ?? null)
  for (const step of steps) {
    for (const part of step.type === 'call' ? [step.arguments, step.result] : [step.text]) redaction.read(part ?? null)
    if (step.type === 'call') redaction.learn(printedBy(step))
  }
}

function redactRound(round: Round, redaction: Redaction): Round {
  const steps = round.steps.map((step) => redactStep(step, redaction))
  const copy = { ...round, message: redaction.text(round.message), steps }
  if (copy.answer) copy.answer = { ...copy.answer, text: redaction.text(copy.answer.text) }
  if (copy.answer?.data !== undefined) copy.answer.data = redaction.json(copy.answer.data)
  return copy
}

function redactStep(step: Step, redaction: Redaction): Step {
  if (step.type === 'remark') return { ...step, text: redaction.text(step.text) }
  const copy = { ...step, name: redaction.text(step.name), arguments: redaction.json(step.arguments) }
  if (copy.result) copy.result = redaction.text(copy.result, printedBy(step))
  return copy
}
