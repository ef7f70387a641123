import type { GradedItem, Outcome, TrialGrades } from '../../grade/graded-case.ts'
import type { Trial } from '../../recording/trial-file.ts'
import { clip } from '../../system/text/shorten.ts'
import { redactJson } from '../../transcript/redact-transcript.ts'
import { answerText, type Call, callsOf, describeCall, flatten, type Usage } from '../../transcript/transcript.ts'
import { describeUsage } from '../../transcript/usage.ts'
import { clipped, type Mark, type Passage, passagesOf, type Quote } from './passages.ts'

/** Makes text fit to show, without its secrets. It runs before any clipping, which could cut a secret in two. */
export type Clean = (text: string) => string

interface CallEntry {
  number: number
  call: string
  status: Call['status']
  /** Only where `call` cannot show them all. */
  arguments?: Passage[]
  result?: Passage[]
  marks?: Mark[]
}

export interface Timeline {
  name: string
  source: string
  usage?: Usage
  showsCalls: boolean
  /** How each item did in this trial. */
  results: Outcome[]
  rounds: { message: Passage[]; steps: (CallEntry | { remark: Passage[] })[]; answer?: Passage[] }[]
}

const STEP_ROOM = { least: 160, most: 8000 }
const LEAST_ANSWER_ROOM = 6000

/** The quotes behind the grades that were given after a round. */
function quotesAfter(grades: readonly (TrialGrades | undefined)[], when: keyof TrialGrades, clean: Clean): Quote[] {
  return grades.flatMap((trial, item) => {
    const grade = trial?.[when]
    const text = grade?.quote ?? grade?.closest
    return text ? { item, text: clean(text), met: grade?.result === 'met' } : []
  })
}

/** A check names a call by its number or its description. A judge may quote a part of its arguments. */
function callQuoted(calls: readonly Call[], quote: string, isInAnswer: boolean): Call | undefined {
  const number = /^call (\d+), /.exec(quote)?.[1]
  if (number) return calls[Number(number) - 1]
  const spellings = (call: Call): string[] =>
    isInAnswer ? [] : [describeCall(call, Infinity), flatten(call.arguments), JSON.stringify(call.arguments)]
  const quoted = calls.filter(
    (call) => describeCall(call) === quote || spellings(call).some((text) => text.includes(quote)),
  )
  return quoted.find(({ status }) => status === 'ok') ?? quoted[0]
}

/** A trial as the page shows it. Its steps share about `room` characters. */
export function timelineOf(
  name: string,
  { source, transcript }: Trial,
  grades: readonly (GradedItem['trials'][number] | undefined)[],
  room: number,
  clean: Clean,
): Timeline {
  const { rounds, showsCalls, model, usage } = transcript
  const calls = callsOf(rounds)
  const numbers = new Map(calls.map((call, index) => [call, index + 1]))
  const stepCount = rounds.reduce((sum, { steps }) => sum + steps.length, 0)
  const stepRoom = Math.min(STEP_ROOM.most, Math.max(STEP_ROOM.least, room / stepCount))
  const answerRoom = Math.max(LEAST_ANSWER_ROOM, room / rounds.length / 2)
  const answers = rounds.map((round) => clean(answerText(round)))
  const [firsts, lasts] = [quotesAfter(grades, 'first', clean), quotesAfter(grades, 'last', clean)]
  const quotes = [...lasts, ...firsts.filter((a) => !lasts.some((b) => a.item === b.item && a.text === b.text))]

  const callMarks = new Map<Call, Mark[]>()
  for (const { text, ...mark } of quotes) {
    const isInAnswer = answers.some((answer) => answer.includes(text))
    const call = callQuoted(calls, text, isInAnswer)
    if (call) callMarks.set(call, [...(callMarks.get(call) ?? []), mark])
  }

  const entryOf = (call: Call): CallEntry => {
    const args = redactJson(call.arguments, clean)
    const line = describeCall({ ...call, name: clean(call.name), arguments: args })
    return {
      number: numbers.get(call) ?? 0,
      call: line,
      status: call.status,
      arguments: line.endsWith('…)') ? clipped(flatten(args), stepRoom) : undefined,
      result: call.result ? clipped(clean(call.result), stepRoom) : undefined,
      marks: callMarks.get(call),
    }
  }

  const origin = [
    source.kind === 'live' ? 'live run' : 'imported',
    model,
    source.workspace,
    source.recordedAt,
    describeUsage(usage),
  ]
  return {
    name,
    source: clip(clean(origin.filter(Boolean).join(' · ')), 300),
    usage,
    showsCalls,
    results: grades.map((grade) => grade?.outcome ?? 'error'),
    rounds: rounds.map(({ message, steps }, index) => {
      const answer = answers[index] ?? ''
      return {
        message: clipped(clean(message), answerRoom / 2),
        steps: steps.map((step) =>
          step.type === 'call' ? entryOf(step) : { remark: clipped(clean(step.text), stepRoom) },
        ),
        answer: answer.trim() ? passagesOf(answer, index ? lasts : quotes, answerRoom) : undefined,
      }
    }),
  }
}
