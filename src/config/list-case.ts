import { editFile } from '../system/files/edit.ts'
import { editList } from '../system/files/yaml-list.ts'
import { type CaseEntry, caseListFile, caseListPath } from './case-list.ts'
import type { Project } from './project.ts'

/** Adds a case to cases.yaml. An entry that is there only gains what it lacks. */
export async function listCase(project: Project, added: CaseEntry): Promise<void> {
  await editFile(project.root, caseListPath(project.root), (text = '') =>
    editList(caseListFile(project.root, text), (entries) => {
      const entry = entries.find(({ id }) => id === added.id)
      if (entry) for (const [key, value] of Object.entries(added)) entry[key] ??= value
      else entries.push(added)
      project.entries.set(added.id, entry ?? added)
    }),
  )
}
