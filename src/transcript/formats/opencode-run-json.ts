import { z } from 'zod'
import { unknownKind } from '../reading/client-lines.ts'
import { errorIn, finishEntries, foreignParts, partEntries, startsSubagent, usageOf } from '../reading/opencode-part.ts'
import { buildTranscript, type Entry } from '../reading/rounds.ts'
import { child, Damage, type Fields, fieldsOf, isFields, type Row, read, textOf } from '../reading/rows.ts'
import { unread } from '../reading/unread.ts'
import type { Transcript } from '../transcript.ts'

const eventSchema = z.object({ type: z.string() })
const PART_EVENTS = ['step_start', 'step_finish', 'text', 'reasoning', 'tool_use']
/** The outline that a compaction asks for, by which a summary is known where the stream ends with it. */
const SUMMARY =
  /^\s*(?:---\s*)?## (?:Objective\n[\s\S]*\n## Work State|Goal\n[\s\S]*\n## (?:Critical Context|Accomplished))\n/

export const marks = [/"type"\s*:\s*"step_(?:start|finish)"/, /"timestamp"\s*:\s*\d+\s*,\s*"sessionID"\s*:\s*"ses_/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    ({ type, sessionID, part, error }) =>
      textOf(sessionID) &&
      (type === 'error' ? isFields(error) : PART_EVENTS.includes(textOf(type) ?? '') && isFields(part)),
  )
}

/** An error that a later step follows was got over, as an overflow is by a compaction. */
export function faultIn(objects: Fields[]): string | undefined {
  const last = objects.findLast(({ type }) => type === 'error' || type === 'step_finish')
  // One with a `ref` only points to the log, which says more.
  return last && !fieldsOf(fieldsOf(last.error).data).ref ? errorIn(last) : undefined
}

/** One request to the model, with the calls that it asked for. */
interface Step {
  message?: string
  entries: Entry[]
  finish?: Fields
  error?: string
  /** It wrote the summary of a compaction, which the stream prints like any answer. */
  summary?: boolean
  /** A person, or nobody, was asked to allow a call and did not. That ends the run. */
  rejected?: boolean
}

export function readTranscript(rows: Row[]): Transcript {
  if (new Set(rows.flatMap(({ value }) => textOf(fieldsOf(value).sessionID) ?? [])).size > 1)
    throw new Damage('it holds several sessions, where one is needed')
  const runs = runsOf(stepsOf(rows))
  const finishes = runs.flat().flatMap(({ finish }) => (finish ? [finish] : []))
  // A subagent's tokens are not printed, and a part must not pass for the whole.
  const isWhole = !rows.some(({ value }) => startsSubagent(fieldsOf(fieldsOf(value).part)))
  // It gives no seconds: the first line is printed only when the model has begun to reply.
  return {
    ...buildTranscript([...runs.flatMap(runEntries), ...foreignParts(rows)]),
    showsCalls: true,
    ...(isWhole && usageOf(finishes)),
  }
}

function stepsOf(rows: Row[]): Step[] {
  const steps: Step[] = []
  for (const row of rows) {
    const { type } = read(eventSchema, row)
    const { error } = fieldsOf(row.value)
    const part = fieldsOf(child(row, 'part').value)
    let step = steps.at(-1)
    if (type === 'text' && part.synthetic) {
      if (
        step &&
        (fieldsOf(part.metadata).compaction_continue || /Continue if you have next steps/.test(textOf(part.text) ?? ''))
      )
        step.summary = true
      continue
    }
    const isLate = step?.finish && part.messageID !== step.message && ['text', 'tool_use', 'error'].includes(type)
    if (!step || type === 'step_start' || isLate) {
      step = { message: textOf(part.messageID), entries: [], summary: overflowed(step) }
      steps.push(step)
    }
    if (type === 'error') step.error = textOf(fieldsOf(error).name) ?? type
    else if (type === 'step_finish') step.finish = part
    else if (!PART_EVENTS.includes(type)) step.entries.push(...unknownKind('a line', row, type))
    else if (type === 'text' || type === 'tool_use') step.entries.push(...partEntries(child(row, 'part')))
    if (type === 'text' && SUMMARY.test(textOf(part.text) ?? '')) step.summary = true
    if (startsSubagent(part)) step.entries.push(unread('a subagent, whose calls the stream leaves out', row.at))
    if (textOf(fieldsOf(part.state).error)?.startsWith('The user rejected permission')) step.rejected = true
  }
  return steps
}

const overflowed = (step: Step | undefined): boolean => step?.error === 'ContextOverflowError'

/** The stream shows no message of the user's, so a new round is known by the end of the run before it. */
function endsRun(step: Step, next: Step): boolean {
  const reason = textOf(step.finish?.reason)
  const calls = step.entries.some(({ kind }) => kind === 'call')
  const stopped = reason !== undefined && reason !== 'tool-calls' && reason !== 'unknown' && !calls
  if (overflowed(step)) return false
  if (step.error || step.rejected) return true
  if (step.summary || next.summary) return false
  // A request that is tried again keeps its message.
  return step.finish ? stopped : step.message !== next.message
}

function runsOf(steps: Step[]): Step[][] {
  const runs: Step[][] = []
  steps.forEach((step, index) => {
    const before = steps[index - 1]
    if (!before || endsRun(before, step)) runs.push([])
    runs.at(-1)?.push(step)
  })
  return runs
}

function runEntries(run: Step[]): Entry[] {
  const work = run.flatMap(({ entries, finish, error, summary }): Entry[] => {
    if (summary) return [{ kind: 'wake' }, { kind: 'unfinished' }]
    return [{ kind: 'unfinished' }, ...entries, ...finishEntries(error ? undefined : textOf(finish?.reason))]
  })
  return [{ kind: 'user', text: '' }, ...work]
}
