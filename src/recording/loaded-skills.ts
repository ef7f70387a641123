import path from 'node:path'
import { type Call, callsOf, flatten, type Transcript } from '../transcript/transcript.ts'
import type { Skill } from './skills.ts'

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
