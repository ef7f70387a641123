import type { GradedItem } from '../../grade/graded-case.ts'
import { NOT_HELD } from '../../recording/snapshot-use.ts'
import type { Trial } from '../../recording/trial-file.ts'
import type { TrackedSkill } from '../../rubric/kind.ts'
import { clip } from '../../system/text/shorten.ts'
import { redactJson } from '../../transcript/redact-transcript.ts'
import type { Call } from '../../transcript/transcript.ts'
import { clipAround, clipFailure, clipJson } from './clip.ts'
import { answerMarkdown, type Clean, evidenceOf } from './evidence.ts'
import type { ShownCall, Timeline } from './page-data.ts'

const STEP_ROOM = { least: 160, most: 8000 }
const LEAST_ANSWER_ROOM = 12_000
const LEAST_FAILURE_ROOM = 600

export interface Showing {
  clean: Clean
  /** About how many characters a trial's steps may take. */
  room: number
  skills?: readonly TrackedSkill[]
}

/** A trial as the page shows it. It is number `index` among the trials of each of `items`. */
export function timelineOf(
  name: string,
  { source, transcript }: Trial,
  items: readonly (GradedItem | undefined)[],
  index: number,
  { clean, room, skills }: Showing,
): Timeline {
  const { rounds, showsCalls, model, usage } = transcript
  const stepCount = rounds.reduce((sum, { steps }) => sum + steps.length, 0)
  const stepRoom = Math.min(STEP_ROOM.most, Math.max(STEP_ROOM.least, room / stepCount))
  const answerRoom = Math.max(LEAST_ANSWER_ROOM, room / rounds.length / 2)
  const answers = rounds.map((round) => clean(answerMarkdown(round)))
  const evidence = items.map((item) => evidenceOf(item, index, { transcript, answers, clean, skills }))
  const spans = evidence.flatMap((one) => one?.marks ?? []).filter((mark) => 'round' in mark)
  const clipped = answers.map((answer, round) => {
    const own = spans.filter((span) => span.round === round)
    const { text, moved } = clipAround(answer, answerRoom, own)
    for (const span of own) Object.assign(span, { start: moved(span.start), end: moved(span.end) })
    return text
  })

  let number = 0
  const shownCall = (call: Call): ShownCall => {
    const result = call.result && clean(call.result)
    const missed = source.snapshot !== undefined && result?.includes(NOT_HELD)
    const hasFailed = call.status === 'error' || missed
    return {
      type: 'call',
      number: ++number,
      name: clip(clean(call.name), 200),
      arguments: clipJson(redactJson(call.arguments, clean), stepRoom),
      status: call.status,
      result:
        result &&
        (hasFailed ? clipFailure(result, Math.max(LEAST_FAILURE_ROOM, stepRoom)) : clipAround(result, stepRoom).text),
      missed: missed || undefined,
    }
  }

  const origin = [
    source.kind === 'live' ? 'live run' : 'imported',
    model,
    source.workspace,
    source.recordedAt?.slice(0, 16).replace('T', ' '),
  ]
  return {
    name,
    source: clip(clean(origin.filter(Boolean).join(' · ')), 300),
    usage,
    showsCalls,
    evidence,
    rounds: rounds.map(({ message, steps }, round) => ({
      message: clipAround(clean(message), answerRoom / 2).text,
      steps: steps.map((step) =>
        step.type === 'call' ? shownCall(step) : { type: 'remark', text: clipAround(clean(step.text), stepRoom).text },
      ),
      answer: clipped[round]?.trim() ? clipped[round] : undefined,
    })),
  }
}
