import path from 'node:path'
import { z } from 'zod'
import { ReplayerError } from '../system/errors.ts'
import { digest, sha256 } from '../system/files/hash.ts'
import { filesBelow, relativeTo, statOf } from '../system/files/walk.ts'
import { yaml } from '../system/files/yaml.ts'
import { contentOf, ignoredBelow } from './tracked-files.ts'

/** A folder with a SKILL.md. */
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

/** All that the `skills` setting covers, in one copy of the project. */
export interface SkillSet {
  /** The copy's folder, to which the paths are relative. */
  root: string
  files: SkillFile[]
  skills: Skill[]
  /** The files and folders among them that are left out because git ignores them. */
  ignored: string[]
  /** Skills of the project that this set lacks on purpose. A check may still name them. */
  withheld?: Skill[]
}

/** The skills that a check may name. */
export function nameableSkills(set: SkillSet | undefined): Skill[] | undefined {
  return set && [...set.skills, ...(set.withheld ?? [])]
}

export const DEFAULT_SKILLS = ['skills']

function filesAt(root: string, configured: string, required: boolean, ignored: string[]): string[] {
  const location = path.resolve(root, configured)
  if (statOf(location)?.isFile()) return [location]
  const isIgnored = ignoredBelow(location)
  const below = filesBelow(location, (name) => {
    if (isIgnored(name)) ignored.push(relativeTo(root, path.join(location, name)).normalize('NFC'))
    return isIgnored(name)
  })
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
  const ignored: string[] = []
  const found = (configured ?? DEFAULT_SKILLS).flatMap((entry) =>
    filesAt(root, entry, configured !== undefined, ignored),
  )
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
  return { root, files, skills: [...byFolder.values()], ignored }
}

/** What a bundled agent reports of the project's skills: each file's SHA-256, by its path. */
export function skillHashes({ root, files }: SkillSet): Record<string, string> {
  return Object.fromEntries(files.map((file) => [file.path, sha256(contentOf(path.resolve(root, file.path)))]))
}

const headerSchema = z.object({ name: z.string(), description: z.string() })

export type SkillHeader = z.infer<typeof headerSchema> & { body: string }

/** The front matter of a SKILL.md in the Agent Skills format, or undefined where it has none that is valid. */
export function readSkillHeader(text: string): SkillHeader | undefined {
  const match = /^---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/.exec(text)
  if (!match) return undefined
  try {
    const fields = headerSchema.parse(yaml().parse(match[1] ?? '', { logLevel: 'error' }))
    return { ...fields, body: text.slice(match[0].length).trim() }
  } catch {
    return undefined
  }
}

export function skillNamed(skills: readonly Skill[], name: string): Skill[] {
  return skills.filter((skill) => skill.name === name || path.posix.basename(skill.folder) === name)
}
