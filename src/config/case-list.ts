import path from 'node:path'
import { z } from 'zod'
import { editFile } from '../system/files/edit.ts'
import { readText, shown } from '../system/files/read.ts'
import { editList, type ListFile, readList } from '../system/files/yaml-list.ts'
import { caseSettings, type TypeSchemas } from './settings.ts'

const entry = z.looseObject({
  id: z.string().min(1),
  title: z.string().optional(),
  workspace: z.string().optional(),
  tags: z.union([z.array(z.string()), z.string().transform((tag) => [tag])]).optional(),
  /** The ID that the case's recording was made under. The key may be one of the user's own, with another shape. */
  renamedFrom: z.unknown().optional(),
  ...caseSettings,
})

const bare = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, '')
/** An entry may have fields of the user's own, so only another spelling of a setting counts as a mistake. */
const SETTINGS = new Map(Object.keys(caseSettings).map((key) => [bare(key), key]))

function requireSound(list: readonly CaseEntry[], context: z.RefinementCtx): void {
  const seen = new Set<string>()
  list.forEach(({ id, ...fields }, index) => {
    for (const key of Object.keys(fields)) {
      const meant = SETTINGS.get(bare(key)) ?? key
      if (meant !== key) context.addIssue({ code: 'custom', path: [index, key], message: `Did you mean "${meant}"?` })
    }
    if (seen.has(id))
      context.addIssue({ code: 'custom', path: [index, 'id'], message: `${id} is listed twice. Keep one.` })
    seen.add(id)
  })
}

export type CaseEntry = z.infer<typeof entry>

export function caseListPath(root: string): string {
  return path.join(root, 'cases', 'cases.yaml')
}

/** Without `types`, a target's keys are taken as they are. */
export function caseListFile(root: string, text: string, types?: TypeSchemas): ListFile<CaseEntry> {
  const checked = types ? entry.extend({ target: types.target.optional() }) : entry
  const error = 'expected a list of cases, at the top or under "cases:"'
  const schema = z.array(checked, { error }).superRefine(requireSound).default([])
  const textKeys = ['id', 'title', 'workspace', 'tags', 'renamedFrom', 'command']
  return { name: shown(caseListPath(root)), text, textKeys, key: 'cases', schema }
}

export function readCaseList(root: string, types: TypeSchemas): Map<string, CaseEntry> {
  const text = readText(caseListPath(root))
  return new Map(text ? readList(caseListFile(root, text, types)).map((listed) => [listed.id, listed]) : [])
}

/** Adds a case to cases.yaml. An entry that is there only gains what it lacks. */
export async function listCase(
  project: { root: string; entries: Map<string, CaseEntry> },
  added: CaseEntry,
): Promise<void> {
  await editFile(project.root, caseListPath(project.root), (text = '') =>
    editList(caseListFile(project.root, text), (entries) => {
      const listed = entries.find(({ id }) => id === added.id)
      if (listed) for (const [key, value] of Object.entries(added)) listed[key] ??= value
      else entries.push(added)
    }),
  )
  project.entries.set(added.id, { ...added, ...project.entries.get(added.id) })
}
