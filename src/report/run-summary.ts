import { countOutcomes, type Outcome } from '../grade/graded-case.ts'
import { byText } from '../system/text/compare.ts'
import { plural } from '../system/text/shorten.ts'

export interface RanTest {
  case: string
  outcome: Outcome
  flags: string[]
  notes: { line: number; message: string }[]
}

const MOST_NOTES = 40

export function named(ids: readonly string[]): string {
  return ids.length > 5 ? `${ids.slice(0, 5).join(', ')} and ${ids.length - 5} more` : ids.join(', ')
}

/** The closing lines of a run. */
export function summarise(tests: readonly RanTest[]): string[] {
  const casesWith = (flag: string): string[] =>
    [...new Set(tests.filter(({ flags }) => flags.includes(flag)).map((test) => test.case))].sort(byText)
  const cases = new Set(tests.map((test) => test.case)).size
  const [unverified, untracked] = [casesWith('unverified'), casesWith('untracked')]
  const notes = tests
    .filter((test) => test.notes.length)
    .sort((a, b) => byText(a.case, b.case))
    .flatMap((test) => test.notes.map(({ line, message }) => `  cases/${test.case}/expected.md:${line}  ${message}`))
  return [
    `replayer: ${plural(cases, 'case')}: ${countOutcomes(tests)}`,
    ...notes.slice(0, MOST_NOTES),
    ...(notes.length > MOST_NOTES ? [`  and ${notes.length - MOST_NOTES} more notes`] : []),
    ...(unverified.length ? [`  skill version unverified: ${named(unverified)}`] : []),
    ...(untracked.length
      ? [
          '  No skill is tracked (skill version unverified), so no edit makes a recording stale. Set "skills" in replayer.yaml.',
        ]
      : []),
  ]
}
