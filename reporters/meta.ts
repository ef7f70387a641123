import type {} from 'vitest'
import type { TestCase } from 'vitest/node'
import type { Outcome } from '../src/grade/graded-case.ts'

/** What a case's tests carry in `task.meta`. Only `replayer` is for users; the rest is how shards talk to the merge. */
export interface ReplayerMeta {
  replayer?: { case: string; line: number; outcome: Outcome; quote?: string }
  replayerFlags?: string[]
  replayerNotes?: { line: number; message: string }[]
}

declare module 'vitest' {
  interface TaskMeta extends ReplayerMeta {}
}

export function metaOf(test: TestCase): ReplayerMeta {
  return test.meta()
}
