import path from 'node:path'
import { z } from 'zod'
import { readText, shown } from '../system/files/read.ts'
import { type ListFile, readList } from '../system/files/yaml-list.ts'
import { caseSettings } from './settings.ts'

const entry = z.looseObject({
  id: z.string().min(1),
  title: z.string().optional(),
  workspace: z.string().optional(),
  tags: z.union([z.array(z.string()), z.string().transform((tag) => [tag])]).optional(),
  ...caseSettings,
})

const bare = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, '')
/** An entry may have fields of the user's own, so only another spelling of a setting counts as a mistake. */
const SETTINGS = new Map(Object.keys(caseSettings).map((key) => [bare(key), key]))

const entries = z
  .array(entry, { error: 'expected a list of cases, at the top or under "cases:"' })
  .superRefine((list, context) => {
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
  })
  .default([])

export type CaseEntry = z.infer<typeof entry>

export function caseListPath(root: string): string {
  return path.join(root, 'cases', 'cases.yaml')
}

export function caseListFile(root: string, text: string): ListFile<CaseEntry> {
  const textKeys = ['id', 'title', 'workspace', 'tags', 'command']
  return { name: shown(caseListPath(root)), text, textKeys, key: 'cases', schema: entries }
}

export function readCaseList(root: string): Map<string, CaseEntry> {
  const text = readText(caseListPath(root))
  return new Map(text ? readList(caseListFile(root, text)).map((listed) => [listed.id, listed]) : [])
}
