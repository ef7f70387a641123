import { diffArrays } from 'diff'
import { contentOf } from '../recording/tracked-files.ts'
import { statOf } from '../system/files/walk.ts'
import type { SkillChange } from './skill-changes.ts'

/** Neighbouring lines that were changed together. A file that was added or deleted, or is not text, is one hunk. */
export interface Hunk {
  change: SkillChange
  /** Its first changed line in today's file, from 1. */
  line: number
  removed: string[]
  added: string[]
  /** Where it starts among the base's lines, from 0. Absent where it is the whole file. */
  at?: number
}

/** Beyond this many changed lines, a file counts as rewritten. Comparing takes time with the square of it. */
const MOST_EDITS = 4000

/** A text file's lines, each with its end. */
export function linesOf(file: string): string[] | undefined {
  const content = statOf(file)?.isFile() ? contentOf(file) : undefined
  return typeof content === 'string' ? (content.match(/[^\n]*\n|[^\n]+/g) ?? []) : undefined
}

export function hunksOf(change: SkillChange): Hunk[] {
  const [before, after] = [linesOf(change.onBase), linesOf(change.location)]
  const parts = before && after && diffArrays(before, after, { maxEditLength: MOST_EDITS })
  if (!parts) return [{ change, line: 1, removed: before ?? [], added: after ?? [] }]
  const hunks: Hunk[] = []
  let [at, line] = [0, 1]
  let open: Hunk | undefined
  for (const { added, removed, value } of parts) {
    if (added || removed) {
      if (!open) hunks.push({ change, line, at, removed: [], added: [] })
      open = hunks.at(-1)
      open?.[added ? 'added' : 'removed'].push(...value)
    } else open = undefined
    if (!added) at += value.length
    if (!removed) line += value.length
  }
  return hunks
}

/** As in a diff, with a sign before each line. */
export function describeHunk({ change, removed, added }: Hunk): string {
  const signed = (sign: string, lines: readonly string[]): string[] => lines.map((line) => sign + line.trimEnd())
  return [...signed('-', removed), ...signed('+', added)].join('\n') || `${change.file} is empty, or is not text.`
}
