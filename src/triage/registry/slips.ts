import path from 'node:path'
import { z } from 'zod'
import { editFile } from '../../system/files/edit.ts'
import { readText, shown } from '../../system/files/read.ts'
import { editList, type ListFile, readList } from '../../system/files/yaml-list.ts'
import { groupBy } from '../../system/group.ts'
import type { Sighting } from '../finding.ts'
import { fingerprintsOf } from './same.ts'

const slip = z.looseObject({ fingerprint: z.string(), case: z.string(), seen_in: z.string() })

/** A recording that showed a slip which was no issue yet. It holds no text, so it needs no redaction. */
export type Slip = z.infer<typeof slip>

const SLIPS_PATH = 'issues/slips.yaml'
const HEADER = '# Slips that agents put right. One becomes an issue when a second case shows it. Commit this file.\n'

function listFile(file: string, text: string): ListFile<Slip> {
  const schema = z.array(slip).default([])
  return { name: shown(file), text, key: 'slips', schema, textKeys: ['fingerprint', 'case', 'seen_in'] }
}

const keyOf = (one: Slip): string => `${one.fingerprint}\n${one.case}\n${one.seen_in}`

/** One recording under two names, as after a case is renamed, is still one. */
export const isRepeated = (slips: readonly Slip[]): boolean =>
  new Set(slips.map((one) => one.case)).size > 1 && new Set(slips.map(({ seen_in }) => seen_in)).size > 1

/** Notes these slips, and returns all that were ever noted, by fingerprint. Nothing is removed, so a kill loses none. */
export async function noteSlips(root: string, sightings: readonly Sighting[]): Promise<ReadonlyMap<string, Slip[]>> {
  const file = path.join(root, SLIPS_PATH)
  const seen = sightings.flatMap(({ finding, case: id, seenIn }) =>
    fingerprintsOf(finding).map((fingerprint) => ({ fingerprint, case: id, seen_in: seenIn })),
  )
  const add = (slips: Slip[]): void => {
    const noted = new Set(slips.map(keyOf))
    for (const [key, [one]] of groupBy(seen, keyOf)) if (!noted.has(key)) slips.push(one)
  }
  if (seen.length) await editFile(root, file, (text) => editList(listFile(file, text ?? HEADER), add))
  const text = readText(file)
  return groupBy(text === undefined ? [] : readList(listFile(file, text)), ({ fingerprint }) => fingerprint)
}
