import { type Entry, readPlan } from '../registry/entries.ts'

export interface Selection {
  chosen: { entry: Entry; plan: string }[]
  /** The IDs of the open, unfiled issues that are not for GitHub, by reason. */
  skipped: Map<string, string[]>
}

const DIAGNOSIS_QUALITY = ['REASONING', 'KNOWLEDGE', 'CROSS-REF']

export function selectUnfiled(root: string, entries: readonly Entry[]): Selection {
  const selection: Selection = { chosen: [], skipped: new Map() }
  const skip = ({ id }: Entry, reason: string): void => {
    selection.skipped.set(reason, [...(selection.skipped.get(reason) ?? []), id])
  }
  for (const entry of entries) {
    if (entry.status?.toLowerCase() !== 'open' || entry.github_issue) continue
    if (DIAGNOSIS_QUALITY.includes(entry.type?.toUpperCase() ?? '') && entry.code_fix !== true) {
      skip(entry, 'about diagnosis quality (add `code_fix: true` to file one)')
      continue
    }
    const plan = readPlan(root, entry)
    if (plan?.trim()) selection.chosen.push({ entry, plan })
    else skip(entry, entry.fix_plan ? 'whose fix_plan names no plan under issues/' : 'with no fix_plan')
  }
  return selection
}
