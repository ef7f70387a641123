import type { GateReport } from '../gate/gate-report.ts'
import { printable } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import { STATUS_WORDS } from './gate-summary.ts'

/** A step shows no more than this many of a level. */
const MOST = 10

const data = (text: string): string => printable(text).replace(/[%\n]/g, encodeURIComponent).replaceAll('##[', '## [')
const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent)

/** Workflow commands that mark what blocks on its line of expected.md. `prefix` is the project's folder in the repository. */
export function annotations({ cases }: GateReport, prefix: string): string[] {
  const marks = cases.flatMap(({ id, items, notes }) => {
    const blocking = items.filter(({ blocks }) => blocks)
    const isWholeCase = notes.length > 0 && blocking.every(({ status }) => status === 'stale' || status === 'error')
    return (isWholeCase ? blocking.slice(0, 1) : blocking).map(
      ({ line = 1, title, status, before: recorded, control, after, underBaseRubric, withHelp }) => {
        const before = control ?? recorded
        const now = underBaseRubric ?? after
        const tally = now?.of
          ? `Met ${withHelp ? 'with help' : 'unaided'} in ${now.count}/${now.of} trials${before?.of ? `, and in ${before.count}/${before.of} on the base` : ''}.`
          : ''
        const message = isWholeCase
          ? notes.join('\n')
          : [title, tally, oneLine(now?.words ?? '', 300)].filter(Boolean).join('\n')
        const place = `file=${property(`${prefix}cases/${id}/expected.md`)},line=${line}`
        return `::error ${place},title=${property(`${id}: ${STATUS_WORDS[status]}`)}::${data(message)}`
      },
    )
  })
  return marks.slice(0, MOST)
}
