import { z } from 'zod'
import { plural } from '../system/text/shorten.ts'

/** The words with which every miss fails. */
export const NOT_HELD = 'not in this snapshot'
const MOST_SHOWN = 5

const miss = z.object({
  call: z.string(),
  /** The command that would add it, where one would. */
  add: z.string().optional(),
})

/** What a trial asked of its snapshot. `misses` names each call once, and may stop short of `missed`. */
export const snapshotUse = z.object({ answered: z.int(), missed: z.int(), misses: z.array(miss) })

export type Miss = z.infer<typeof miss>
export type SnapshotUse = z.infer<typeof snapshotUse>

/** The uses of several trials as one. Undefined where none of them ran in a snapshot. */
export function totalUse(trials: readonly { source: { snapshot?: SnapshotUse } }[]): SnapshotUse | undefined {
  const uses = trials.flatMap(({ source }) => source.snapshot ?? [])
  if (!uses.length) return undefined
  const sum = (key: 'answered' | 'missed'): number => uses.reduce((total, use) => total + use[key], 0)
  const misses = new Map(uses.flatMap((use) => use.misses).map((one) => [one.call, one]))
  return { answered: sum('answered'), missed: sum('missed'), misses: [...misses.values()] }
}

/** How many calls the snapshot answered, then the others, each with the command that would add it. */
export function describeUse(use: SnapshotUse | undefined): string[] {
  if (!use) return []
  const { answered, missed, misses } = use
  const shown = misses.slice(0, MOST_SHOWN)
  return [
    `The snapshot answered ${answered} of ${plural(answered + missed, 'call')}.`,
    ...shown.flatMap(({ call, add }, index) => [
      `missed   ${call}`,
      ...(add && add !== shown[index + 1]?.add ? [`add it   ${add}`] : []),
    ]),
    ...(misses.length > MOST_SHOWN ? [`And ${misses.length - MOST_SHOWN} more, which the trials' files name.`] : []),
  ]
}
