import type { ReplayerMeta } from '../../reporters/meta.ts'
import type { CaseResult } from '../grade/graded-case.ts'
import { explain, remarksOn } from '../report/terminal.ts'
import type { TestReport } from './worker/protocol.ts'

/** What each test of a case reports. Its meta is plain JSON, so that it survives `--merge-reports`. */
export function testReports(run: CaseResult, live: boolean): TestReport[] {
  const graded = !run.fault && !run.changes.length
  const flags = [
    live && 'live',
    graded && run.tracksSkills && !run.skillsVerified && 'unverified',
    !run.tracksSkills && 'untracked',
  ].filter((flag) => typeof flag === 'string')
  return run.items.map((result, index) => {
    const { item, outcome, shown } = result
    const quote = outcome === 'pass' || outcome === 'assisted' ? shown.quote : undefined
    const notes = [
      ...remarksOn(result).map((remark) => ({ line: item.line, message: `${item.title}: ${remark}` })),
      ...(index === 0 ? run.warnings : []),
    ]
    const meta: ReplayerMeta = {
      replayer: { case: run.id, line: item.line, outcome, ...(quote && { quote }) },
      ...(flags.length > 0 && { replayerFlags: flags }),
      ...(notes.length > 0 && { replayerNotes: notes }),
    }
    const failure = result.green ? undefined : { name: outcome.toUpperCase(), message: explain(result, run) }
    return { line: item.line, meta, failure }
  })
}
