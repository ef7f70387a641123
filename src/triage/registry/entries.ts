import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import { ReplayerError } from '../../system/errors.ts'
import { editFile } from '../../system/files/edit.ts'
import { readText, shown } from '../../system/files/read.ts'
import { isWithin, statOf } from '../../system/files/walk.ts'
import { editList, type ListFile, readList } from '../../system/files/yaml-list.ts'

// People write entries too, so a field of an unexpected shape reads as absent, and keeps its bytes.
const text = z.string().optional().catch(undefined)
const listOf = <T>(element: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .unknown()
    .optional()
    .transform((value) => [value ?? []].flat().flatMap((item) => element.safeParse(item).data ?? []))

const place = z.union([
  z.object({ skill: z.string().catch(''), file: z.string().catch('') }),
  z.string().transform((skill) => ({ skill, file: '' })),
])

/** Whatever was written here, the issue counts as filed. */
const ticket = z.union([
  z.string(),
  z.object({ url: z.string() }).transform(({ url }) => url),
  z.unknown().transform((value) => (value ? JSON.stringify(value) : undefined)),
])

const entry = z.looseObject({
  id: z.string().catch(''),
  title: z.string().catch(''),
  type: text,
  severity: text,
  status: text,
  affects: listOf(place),
  description: text,
  fix_plan: text,
  found_in: listOf(z.string()),
  fingerprint: text,
  also_matches: listOf(z.string()),
  seen_in: listOf(z.string()),
  workspace: text,
  possible_duplicates: listOf(z.string()),
  github_issue: ticket.optional(),
})

/** An issue in issues.yaml. A list that the file leaves out is empty. */
export type Entry = z.infer<typeof entry>

const schema = z
  .array(
    z.preprocess((value) => value ?? {}, entry),
    { error: 'expected a list of issues, at the top or under "issues:"' },
  )
  .default([])

const NAMES = [
  'id',
  'title',
  'description',
  'skill',
  'file',
  'found_in',
  'fingerprint',
  'also_matches',
  'seen_in',
  'workspace',
]

export const REGISTRY_PATH = 'issues/issues.yaml'

function listFile(name: string, text: string): ListFile<Entry> {
  return { name, text, key: 'issues', schema, textKeys: NAMES }
}

/** The entries of a registry's text. One with no ID is a note, and no issue yet. */
export function parseRegistry(name: string, text: string): Entry[] {
  return readList(listFile(name, text)).filter(({ id }) => id)
}

export function readRegistry(root: string): Entry[] {
  const file = path.join(root, REGISTRY_PATH)
  const text = readText(file)
  return text === undefined ? [] : parseRegistry(shown(file), text)
}

/** Splices in what `change` sets or appends. It runs again if another run edits the file first. */
export async function editRegistry(root: string, change: (entries: Entry[]) => void): Promise<void> {
  const file = path.join(root, REGISTRY_PATH)
  const edit = (entries: Entry[]): void => {
    const count = entries.length
    change(entries)
    for (const added of entries.slice(count)) {
      for (const key of ['also_matches', 'possible_duplicates'] as const)
        if (!added[key].length) Reflect.deleteProperty(added, key)
    }
  }
  await editFile(root, file, (text) => editList(listFile(shown(file), text ?? ''), edit) || text)
}

export function updateEntry(root: string, id: string, change: (entry: Entry) => void): Promise<void> {
  return editRegistry(root, (entries) => {
    const [found, twin] = entries.filter((other) => other.id === id)
    if (!found) throw new ReplayerError(`${REGISTRY_PATH} has no ${id}. Restore it, then run again.`)
    if (twin) throw new ReplayerError(`${REGISTRY_PATH} has ${id} twice. Run: npx replayer renumber`)
    change(found)
  })
}

/** Where an entry's plan is, or would be. Undefined if `fix_plan` leaves issues/, through `..` or a link. */
export function planFile(root: string, { fix_plan }: Pick<Entry, 'fix_plan'>): string | undefined {
  if (!fix_plan || fix_plan.includes('\0')) return undefined
  const folder = path.resolve(root, 'issues')
  const file = path.resolve(folder, fix_plan.replaceAll('\\', '/').replace(/^(\.\/)?issues\//, ''))
  if (!isWithin(folder, file) || !statOf(folder)) return undefined
  let existing = file
  while (!statOf(existing)) existing = path.dirname(existing)
  return isWithin(fs.realpathSync(folder), fs.realpathSync(existing)) ? file : undefined
}

export function readPlan(root: string, entry: Pick<Entry, 'fix_plan'>): string | undefined {
  const file = planFile(root, entry)
  return file && statOf(file)?.isFile() ? readText(file) : undefined
}
