import type {} from 'vitest'
import type { TestModule } from 'vitest/node'
import { isExampleCase } from '../config/cases.ts'
import { type GradedCase, isFresh, isUnverified, type Outcome } from '../grade/graded-case.ts'
import { describeStaleness, explain, remarksOn } from '../report/terminal.ts'
import { forTerminal } from '../system/text/escape.ts'
import type { TestResult } from './worker/protocol.ts'

/** What a case's tests carry in `task.meta`. Only `replayer` is for users; the rest is how shards talk to the merge. */
export interface ReplayerMeta {
  replayer?: { case: string; line: number; outcome: Outcome; quote?: string }
  replayerFlags?: string[]
  replayerNotes?: { line: number; message: string }[]
}

declare module 'vitest' {
  interface TaskMeta extends ReplayerMeta {}
}

export function metasOf(modules: readonly TestModule[]): ReplayerMeta[] {
  return modules.flatMap((module) => [...module.children.allTests()]).map((test) => test.meta())
}

/** One edit makes many cases stale, and is said once for all of them. So the remedy must serve them all too. */
function staleFailure(graded: GradedCase): TestResult['failure'] {
  const lines = describeStaleness(graded).map(forTerminal)
  const canRecord = graded.testCase.settings.target && !isExampleCase(graded.testCase)
  const all = canRecord ? ['Or all that are stale: npx replayer record --stale'] : []
  return {
    name: 'STALE',
    message: [...lines, ...all].join('\n  '),
    cause: [...lines.slice(0, -1), ...all].join('\n  '),
  }
}

/** What each test of a case reports. Its meta is plain JSON, so that it survives `--merge-reports`. */
export function testResults(graded: GradedCase, live: boolean): TestResult<ReplayerMeta>[] {
  const isUntracked = graded.skills?.files.length === 0
  const flags = [
    live && 'live',
    isFresh(graded) && !isUntracked && isUnverified(graded) && 'unverified',
    isUntracked && 'untracked',
  ].filter((flag) => typeof flag === 'string')
  const stale = graded.changes.length ? staleFailure(graded) : undefined
  return graded.items.map((one, index) => {
    const { item, outcome, shown } = one
    const quote = outcome === 'pass' || outcome === 'assisted' ? shown.quote : undefined
    const notes = [
      ...remarksOn(one).map((remark) => ({ line: item.line, message: `${item.title}: ${remark}` })),
      ...(index === 0 ? graded.warnings : []),
    ]
    const meta: ReplayerMeta = {
      replayer: { case: graded.testCase.id, line: item.line, outcome, ...(quote && { quote }) },
      ...(flags.length > 0 && { replayerFlags: flags }),
      ...(notes.length > 0 && { replayerNotes: notes }),
    }
    if (one.green || outcome === 'stale') return { line: item.line, meta, failure: one.green ? undefined : stale }
    const message = explain(one, graded)
    const cause = graded.fault && !item.problem ? message : undefined
    return { line: item.line, meta, failure: { name: outcome.toUpperCase(), message, cause } }
  })
}
