import path from 'node:path'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { withFixtureLock } from '../recording/swap.ts'
import { readVersioned, versionedJson } from '../system/files/versioned-json.ts'
import { writeFile } from '../system/files/write.ts'

const override = z.object({
  item: z.string(),
  /** The digest of the rounds that it settles. It says nothing about any other transcript. */
  transcript: z.string(),
  result: z.enum(['met', 'unmet']),
  reason: z.string().trim().min(1),
})

/** A verdict that a person gave. It wins over any judge's, and is never pruned. */
export type Override = z.infer<typeof override>

const FORMAT = { version: 1, schema: z.object({ overrides: z.array(override) }) } as const

function fileOf({ fixtures }: Case): string {
  return path.join(fixtures, 'overrides.json')
}

export function readOverrides(testCase: Case): Override[] {
  return readVersioned(fileOf(testCase), FORMAT, 'Restore it from git, or mend it by hand.')?.overrides ?? []
}

/** `check` is shown the override that this one would replace, while no other run can change it, and may refuse. */
export function addOverride(testCase: Case, added: Override, check?: (old: Override | undefined) => void): void {
  withFixtureLock(fileOf(testCase), () => {
    const all = readOverrides(testCase)
    const isSame = ({ item, transcript }: Override): boolean => item === added.item && transcript === added.transcript
    check?.(all.findLast(isSame))
    writeFile(fileOf(testCase), versionedJson(FORMAT, { overrides: [...all.filter((one) => !isSame(one)), added] }))
  })
}
