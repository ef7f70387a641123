import path from 'node:path'
import { caseListPath } from '../config/case-list.ts'
import { type Case, caseIds, caseOf } from '../config/cases.ts'
import { openProject, SETTINGS_FILE } from '../config/project.ts'
import { isWithin, relativeTo } from '../files/walk.ts'
import { DEFAULT_SKILLS } from '../recording/skills.ts'

/** Empty where the settings cannot be read; the run itself says why. */
function readableCases(root: string): Case[] {
  try {
    const project = openProject(root)
    return caseIds(root).map((id) => caseOf(project, id))
  } catch {
    return []
  }
}

function skillPaths(root: string, { settings }: Case): string[] {
  return (settings.skills ?? DEFAULT_SKILLS).map((entry) => path.resolve(root, entry))
}

/** Skill paths may lie outside the project, where nothing else would watch them. */
export function watchedPaths(root: string): string[] {
  return [...new Set(readableCases(root).flatMap((testCase) => skillPaths(root, testCase)))]
}

/** The cases whose result may change with these files, which may have been edited, added or deleted. */
export function casesAffectedBy(root: string, files: readonly string[]): string[] {
  if (files.some((file) => file === path.join(root, SETTINGS_FILE) || file === caseListPath(root))) return caseIds(root)
  const owned = /^(?:fixtures\/([^/]+)\/|cases\/([^/]+)\/(?:expected\.md$|prompt\.md$|inputs\/))/
  const owners = new Set(files.flatMap((file) => owned.exec(relativeTo(root, file))?.slice(1) ?? []))
  const touched = new Map<string, boolean>()
  const isTouched = (location: string): boolean => {
    if (!touched.has(location))
      touched.set(
        location,
        files.some((file) => isWithin(location, file)),
      )
    return touched.get(location) === true
  }
  const affected = (testCase: Case): boolean => owners.has(testCase.id) || skillPaths(root, testCase).some(isTouched)
  return readableCases(root).flatMap((testCase) => (affected(testCase) ? testCase.id : []))
}
