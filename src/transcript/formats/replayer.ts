import { type Fields, listed, onlyRow, type Row, read } from '../reading/rows.ts'
import { transcriptSchema } from '../schema.ts'
import type { Transcript } from '../transcript.ts'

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
  return read(transcriptSchema, onlyRow(rows))
}
