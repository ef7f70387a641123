import { readSnapshotFiles } from '../recording/snapshot-pin.ts'
import { redactCalls } from './calls/book.ts'
import { redactCluster } from './kubernetes/redact.ts'
import { redactSamples } from './prometheus/samples.ts'
import { changeSnapshot } from './store.ts'
import type { SnapshotContext } from './visit.ts'

/** Applies today's redaction to a case's snapshot, and returns whether that changed it. Recordings stay as fresh as they were. */
export async function redactSnapshot(context: SnapshotContext): Promise<boolean> {
  if (!readSnapshotFiles(context.testCase)) return false
  const { isChanged } = await changeSnapshot(context.testCase, (draft) => {
    const { before, frozenAt } = draft
    draft.isRedaction = true
    if (before && frozenAt.kubernetes) redactCluster(before, draft, context.redact)
    if (before && frozenAt.prometheus) redactSamples(before, draft, context.redact)
    if (before && frozenAt.calls) redactCalls(before, draft, context)
    return []
  })
  return isChanged
}
