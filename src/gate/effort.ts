import { type SnapshotUse, totalUse } from '../recording/snapshot-use.ts'
import type { Trial } from '../recording/trial-file.ts'
import { callsOf, type Usage } from '../transcript/transcript.ts'
import { sumUsage } from '../transcript/usage.ts'

/** What some trials took, in all. A figure that one of them lacks is absent. */
export interface Effort {
  trials: number
  calls?: number
  usage?: Usage
  snapshot?: SnapshotUse
}

export function sumEfforts(parts: readonly (Effort | undefined)[]): Effort | undefined {
  const all = parts.filter((part) => part !== undefined)
  if (!all.length) return undefined
  const sum = (key: 'trials' | 'calls'): number => all.reduce((total, part) => total + (part[key] ?? 0), 0)
  return {
    trials: sum('trials'),
    calls: all.every(({ calls }) => calls !== undefined) ? sum('calls') : undefined,
    usage: sumUsage(all.map(({ usage }) => usage)),
    snapshot: totalUse(all.map((source) => ({ source }))),
  }
}

export function effortOf(trials: readonly Trial[]): Effort | undefined {
  return sumEfforts(
    trials.map(({ transcript: { showsCalls, rounds, usage }, source }) => ({
      trials: 1,
      calls: showsCalls ? callsOf(rounds).length : undefined,
      usage,
      snapshot: source.snapshot,
    })),
  )
}

/** Whether the change asked for more that the snapshot lacks, trial for trial, than the base did. */
export function missesMore(change: Effort | undefined, base: Effort | undefined): boolean {
  if (!change?.snapshot || !base?.snapshot) return false
  return change.snapshot.missed / change.trials > base.snapshot.missed / base.trials
}
