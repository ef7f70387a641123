import { REDACTED, type Redact } from '../system/redact/redact.ts'
import { redactTranscript } from '../transcript/redact-transcript.ts'
import { answerText, callsOf, flatten, type Round, type Transcript } from '../transcript/transcript.ts'

// No digest of the imported file is kept: beside the rest of its text, that would let a removed password be guessed.
// So a run is known by its words.

/** Whether a text, whose every [REDACTED] may stand for anything, is `other`, or with `isPart`, a part of it. */
function covers(marked: string, other: string, isPart: boolean): boolean {
  const pieces = marked.split(REDACTED)
  if (pieces.length === 1) return isPart ? other.includes(marked) : marked === other
  if (!isPart && !(other.startsWith(pieces[0] ?? '') && other.endsWith(pieces.at(-1) ?? ''))) return false
  let at = 0
  return pieces.every((piece) => {
    const found = other.indexOf(piece, at)
    at = found + piece.length
    return found >= 0
  })
}

const tight = (text: string): string => text.replace(/\s+/g, '')

/** Whether two texts differ only in spacing, and in what was redacted. */
function isSameText(one: string, other: string | undefined): boolean {
  if (one === other || other === undefined) return one === other
  const [a, b] = [tight(one), tight(other)]
  return covers(a, b, false) || covers(b, a, false)
}

function textsOf(round: Round): string[] {
  const steps = round.steps.flatMap((step) => {
    if (step.type === 'remark') return step.text
    return step.subagent ? [] : [step.name, flatten(step.arguments)]
  })
  return [round.message, ...steps, answerText(round)]
}

const resultsOf = ({ steps }: Round): string[] =>
  steps.flatMap((step) => (step.type === 'call' && !step.subagent ? (step.result ?? '') : []))

/** Claude Code leaves only the start of a large result, and its side file may have been at hand for one import alone. */
const isCut = (text: string): boolean => text.includes('<persisted-output>')

/** `forms` are one round, as it was stored and as it would be redacted today. */
function isSameRound(forms: readonly Round[], now: Round): boolean {
  const agree = (read: (round: Round) => string[], isSame: (old: string, text: string) => boolean): boolean => {
    const [olds, texts] = [forms.map(read), read(now)]
    return (
      texts.length === olds[0]?.length && texts.every((text, at) => olds.some((old) => isSame(old[at] ?? '', text)))
    )
  }
  return (
    agree(textsOf, isSameText) && agree(resultsOf, (old, text) => isSameText(old, text) || isCut(old) || isCut(text))
  )
}

function wordsOf({ rounds }: Transcript): string[] {
  return rounds
    .flatMap((round) => [
      ...round.steps.flatMap((step) => (step.type === 'remark' ? step.text : [])),
      answerText(round),
    ])
    .filter((text) => text.trim())
}

/**
 * Whether two readers could have made these transcripts of one file. They may differ in which calls and messages they
 * see, and in what they take for the answer. They cannot differ in the agent's last words, or in a call that both see.
 */
function isRereading(old: Transcript, now: Transcript): boolean {
  const [then, today] = [wordsOf(old), wordsOf(now)]
  const paragraphs = (texts: string[]): string[] => texts.flatMap((text) => [text, ...text.split(/\n\n|<\/think\w*>/)])
  const endsAmong = (texts: string[], others: string[]): boolean =>
    paragraphs(others).some((other) => isSameText(other, paragraphs(texts).at(-1)))
  const [whole = '', last = ''] = [then.at(-1), today.at(-1)]
  // A transcript that was saved as .txt was taken for one long answer.
  const wasWhole = !old.showsCalls && now.showsCalls && /^\s*[[{]/.test(whole)
  if (wasWhole) return last !== '' && covers(tight(JSON.stringify(last).slice(1, -1)), tight(whole), true)
  if (!old.showsCalls && !now.showsCalls) return false
  const calls = callsOf(now.rounds)
  const agrees = callsOf(old.rounds).every(({ name, arguments: args }) => {
    const namesakes = calls.filter((call) => call.name === name)
    return !namesakes.length || namesakes.some((call) => isSameText(flatten(args), flatten(call.arguments)))
  })
  return agrees && (endsAmong(then, today) || endsAmong(today, then))
}

/** Whether a transcript is of the same run as a stored one, or carries that conversation on. */
export function isSameRun(old: Transcript, now: Transcript, redact: Redact, wasReadOtherwise: boolean): boolean {
  const redacted = redactTranscript(old, redact)
  const isRepeated = (round: Round, index: number): boolean => {
    const again = now.rounds[index]
    return again !== undefined && isSameRound([round, redacted.rounds[index] ?? round], again)
  }
  if (old.rounds.length > 0 && old.rounds.every(isRepeated)) return true
  return wasReadOtherwise && (isRereading(old, now) || isRereading(redacted, now))
}
