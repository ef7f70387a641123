import { strayCalls } from '../reading/call-signs.ts'
import { buildTranscript } from '../reading/rounds.ts'
import { child, elementsAt, type Fields, listed, onlyRow, type Row, read } from '../reading/rows.ts'
import { describeUnread } from '../reading/unread.ts'
import { transcriptSchema } from '../schema.ts'
import type { Round, Transcript } from '../transcript.ts'

export const marks = [/"showsCalls"\s*:/, /"rounds"\s*:\s*\[\s*\{\s*"message"/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    (row) =>
      'rounds' in row &&
      ('showsCalls' in row || listed(row, 'rounds').some((round) => 'steps' in round && 'message' in round)),
  )
}

/** The product's own transcript type, as JSON. */
export function readTranscript(rows: Row[]): Transcript {
  const row = onlyRow(rows)
  const transcript = read(transcriptSchema, row)
  const strays = elementsAt(row, 'rounds').flatMap((round) => [
    ...strayCalls(round, ['steps', 'answer']),
    ...strayCalls(child(round, 'answer'), ['data']),
    ...elementsAt(round, 'steps').flatMap((step) => strayCalls(step, ['arguments'])),
  ])
  const unread = [...(transcript.unread ?? []), ...describeUnread([...strayCalls(row, ['rounds']), ...strays])]
  return { ...transcript, rounds: transcript.rounds.map(withTrueAnswer), ...(unread.length > 0 && { unread }) }
}

/** A program that builds this type passes on whatever its model said, so that is read as in any other format. */
function withTrueAnswer({ answer, ...round }: Round): Round {
  if (!answer?.text.trim()) return { ...round, ...(answer && { answer }) }
  const [said] = buildTranscript([{ kind: 'text', text: answer.text }]).rounds
  const text = said?.answer?.text ?? ''
  return {
    ...round,
    steps: [...round.steps, ...(said?.steps ?? [])],
    ...((text || answer.data !== undefined) && { answer: { ...answer, text } }),
  }
}
