import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { digest, sha256 } from '../system/files/hash.ts'
import { filesBelow, isFolder, relativeTo, statOf } from '../system/files/walk.ts'
import { readSkillHeader } from './skill-header.ts'
import { contentOf, ignoredBelow } from './tracked-files.ts'

/** A folder with a SKILL.md. Paths are relative to the project. */
export interface Skill {
  name: string
  folder: string
  guide: string
  /** A hash of the name and description, which an agent sees even when it does not load the skill. */
  summary: string
}

export interface SkillFile {
  path: string
  hash: string
  /** Absent for a file outside every skill, such as a system prompt, which always counts. */
  skill?: Skill
}

/** All that the `skills` setting covers. */
export interface SkillSet {
  files: SkillFile[]
  skills: Skill[]
}

export const DEFAULT_SKILLS = ['skills']

function filesAt(root: string, configured: string, required: boolean): string[] {
  const location = path.resolve(root, configured)
  if (statOf(location)?.isFile()) return [location]
  const below = isFolder(location) ? filesBelow(location, ignoredBelow(location)) : []
  const files = below.map((name) => path.join(location, name))
  if (files.length || !required) return files
  const remedy = 'List files or folders, relative to replayer.yaml, that exist and that git does not ignore.'
  throw new ReplayerError(`The "skills" setting names ${configured}, which matches no file. ${remedy}`)
}

function skillAt(guide: string, content: string | Buffer): Skill {
  const folder = path.posix.dirname(guide)
  const header = typeof content === 'string' ? readSkillHeader(content) : undefined
  // Without a header there is no telling what the agent is shown at the start, so all of the guide counts.
  const summary = digest(header ? JSON.stringify([header.name, header.description]) : content)
  return { name: header?.name ?? path.posix.basename(folder), folder, guide, summary }
}

export function readSkills(root: string, configured: readonly string[] | undefined): SkillSet {
  const found = (configured ?? DEFAULT_SKILLS).flatMap((entry) => filesAt(root, entry, configured !== undefined))
  const byFolder = new Map<string, Skill>()
  const files: SkillFile[] = [...new Set(found)].sort().map((file) => {
    const [name, content] = [relativeTo(root, file).normalize('NFC'), contentOf(file)]
    if (path.basename(file) === 'SKILL.md') byFolder.set(path.posix.dirname(name), skillAt(name, content))
    return { path: name, hash: digest(content) }
  })
  for (const file of files) {
    const parts = file.path.split('/')
    while (!file.skill && parts.pop()) file.skill = byFolder.get(parts.join('/'))
  }
  return { files, skills: [...byFolder.values()] }
}

/** What a bundled agent reports of the project's skills: each file's SHA-256, by its path. */
export function skillHashes(root: string, { files }: SkillSet): Record<string, string> {
  return Object.fromEntries(files.map((file) => [file.path, sha256(contentOf(path.resolve(root, file.path)))]))
}
