import path from 'node:path'
import { z } from 'zod'
import { ReplayerError } from '../system/errors.ts'
import { digest, sha256 } from '../system/files/hash.ts'
import { filesBelow, isFolder, relativeTo, statOf } from '../system/files/walk.ts'
import { yaml } from '../system/files/yaml.ts'
import { type Call, callsOf, flatten, type Transcript } from '../transcript/transcript.ts'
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
  return { root, files, skills: [...byFolder.values()] }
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

const SKILL_TOOL = /(^|__|\.)((load|use|activate|read)_)?skill$/i
const GUIDE_PATH = /([^\s"'/\\]{1,100})[/\\]SKILL\.md/g

/** The names of the skills that a call loaded, with a skill tool or by reading a SKILL.md. */
export function skillsLoadedBy(call: Call): string[] {
  if (call.status !== 'ok') return []
  const args = call.arguments
  if (SKILL_TOOL.test(call.name)) {
    const fields = args !== null && typeof args === 'object' && !Array.isArray(args) ? args : { name: args }
    const name = fields.name ?? fields.skill ?? fields.skill_name ?? fields.command
    return [typeof name === 'string' ? name.replace(/^(\/|[^:]*:)/, '') : '']
  }
  const text = flatten(args)
  return text.includes('SKILL.md') ? [...text.matchAll(GUIDE_PATH)].map((match) => match[1] ?? '') : []
}

export function skillNamed(skills: readonly Skill[], name: string): Skill[] {
  return skills.filter((skill) => skill.name === name || path.posix.basename(skill.folder) === name)
}

/**
 * The folders of the skills that a transcript shows to have been loaded, or undefined where it does not show that.
 * Any doubt gives undefined, so that every skill counts: a name that fits no tracked skill may be one under another name.
 */
export function loadedSkillFolders(transcript: Transcript, skills: readonly Skill[]): string[] | undefined {
  const calls = callsOf(transcript.rounds)
  const names = transcript.skillsLoaded ?? calls.flatMap(skillsLoadedBy)
  const isShown = transcript.skillsLoaded || (names.length && names.every((name) => skillNamed(skills, name).length))
  if (!isShown) return undefined
  const loaded = new Set(names.flatMap((name) => skillNamed(skills, name)))
  const everyArgument = calls.map((call) => flatten(call.arguments)).join('\n')
  const wasRead = ({ folder }: Skill): boolean =>
    everyArgument.includes(folder) || everyArgument.includes(`${path.posix.basename(folder)}/`)
  return skills.filter((skill) => loaded.has(skill) || wasRead(skill)).map(({ folder }) => folder)
}
