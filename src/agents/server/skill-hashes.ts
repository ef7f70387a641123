import path from 'node:path'
import type { Project } from '../../config/project.ts'
import { readSkills } from '../../recording/skills.ts'
import { sha256 } from '../../system/files/hash.ts'
import { readBytes } from '../../system/files/read.ts'
import { Refusal } from './request.ts'

/** The SHA-256 of each tracked skill file as it is on disk now, by its path in the project. */
export function skillHashes({ root, settings }: Project): Record<string, string> {
  const { files } = readSkills(root, settings.skills)
  return Object.fromEntries(files.map((file) => [file.path, sha256(readBytes(path.join(root, file.path)) ?? '')]))
}

/** A client takes the hashes that it was given as the skills behind every answer, so no others may be used. */
export function requireSameSkills(project: Project, reported: Record<string, string> | undefined): void {
  if (!reported) return
  const now = skillHashes(project)
  const changed = Object.keys({ ...reported, ...now }).find((file) => reported[file] !== now[file])
  if (!changed) return
  throw new Refusal(412, `${changed} changed after this workspace was made. Make a new workspace, or clear this one.`)
}
