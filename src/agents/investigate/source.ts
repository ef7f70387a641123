import path from 'node:path'
import { caseIds } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import { ReplayerError } from '../../system/errors.ts'
import { shown } from '../../system/files/read.ts'
import { isWithin, relativeTo } from '../../system/files/walk.ts'
import { git } from '../../system/process/git.ts'

/** HEAD of the configured repository, less the project's own cases and fixtures, which hold the expected answers. */
export function checkoutSource({ root, settings }: Project): {
  source: { folder: string; commit: string }
  omit: string[]
} {
  const folder = path.resolve(root, settings.investigate.repository)
  const commit = git(folder, ['rev-parse', '--verify', '--quiet', 'HEAD']).stdout.trim()
  if (!commit)
    throw new ReplayerError(
      `${shown(folder)} is not a git checkout with a commit. Commit it, or set investigate.repository.`,
    )
  const own = caseIds(root).flatMap((id) => [path.join(root, 'cases', id), path.join(root, 'fixtures', id)])
  return {
    source: { folder, commit },
    omit: own.filter((one) => isWithin(folder, one)).map((one) => relativeTo(folder, one)),
  }
}
