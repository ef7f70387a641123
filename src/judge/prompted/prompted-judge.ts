import { z } from 'zod'
import { seconds } from '../../config/schema-parts.ts'
import { ReplayerError } from '../../system/errors.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { redactTranscript } from '../../transcript/redact-transcript.ts'
import { breaksOff } from '../../transcript/transcript.ts'
import type { Judge, Verdict } from '../judge.ts'
import { quoteFinder } from './evidence.ts'
import { buildPrompt } from './prompt.ts'
import { type Question, questionOf } from './question.ts'
import { type Ruling, readReply } from './reply.ts'

/** The settings that every prompted judge has. */
export const LIMITS = { timeout: seconds.default(300), maxInputChars: z.int().min(1000).default(200_000) }

/** Sends a prompt about `count` items and returns the whole reply, or throws. */
export type Ask = (prompt: string, count: number, signal?: AbortSignal) => Promise<string>

const UNPROVEN = "Asked twice, the judge gave no quote that stands in the agent's own words."
const CALLS_UNSEEN =
  'The judge could not see all of the calls, so it cannot tell that this was not done. A `never calls:` check needs no judge.'

/** Undefined where the ruling needs a quote and has none. */
function settle(question: Question, ruling: Ruling, quote: string | undefined, sawCalls: boolean): Verdict | undefined {
  const { verdict: result, reason } = ruling
  if (result === 'undecided') return { result, reason }
  if (question.forbids && result === 'met') {
    return question.aboutCalls && !sawCalls ? { result: 'undecided', reason: CALLS_UNSEEN } : { result, reason }
  }
  if (quote) return { result, quote, reason }
  return question.forbids || result === 'met' ? undefined : { result, reason }
}

/** A judge that puts the prompt to something which reads, and believes only what the quotes bear out. */
export function promptedJudge(ask: Ask, maxInputChars: number, redact: Redact): Judge {
  return async (items, given, signal) => {
    if (!items.length) return []
    if (breaksOff(given)) throw new ReplayerError('The transcript has no answer to judge. Record it again.')
    // Before anything is clipped, since half a secret is no longer recognised.
    const transcript = redactTranscript(given, redact)
    const findQuote = quoteFinder(transcript)
    const questions = items.map(questionOf)
    const verdicts = new Map<Question, Verdict>()

    for (const again of [false, true]) {
      const open = questions.filter((question) => !verdicts.has(question))
      if (!open.length) break
      const prompt = buildPrompt(open, transcript, { maxInputChars, redact, again })
      const reply = await ask(prompt.text, open.length, signal)
      for (const ruling of readReply(reply, prompt.text, open.length, redact)) {
        const question = open[ruling.item - 1]
        if (!question) continue
        const reason = oneLine(redact(ruling.reason), 400) || 'The judge gave no reason.'
        const verdict = settle(question, { ...ruling, reason }, findQuote(ruling.quote, question), prompt.showsAllCalls)
        if (verdict) verdicts.set(question, verdict)
      }
    }
    return questions.map((question) => verdicts.get(question) ?? { result: 'undecided', reason: UNPROVEN })
  }
}
