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

export function addOverride(testCase: Case, added: Override): void {
  withFixtureLock(fileOf(testCase), () => {
    const others = readOverrides(testCase).filter(
      ({ item, transcript }) => item !== added.item || transcript !== added.transcript,
    )
    writeFile(fileOf(testCase), versionedJson(FORMAT, { overrides: [...others, added] }))
  })
}
