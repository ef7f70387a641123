import { type Call, callsOf, flatten, type Transcript } from './transcript.ts'

const SKILL_TOOL = /(^|__|\.)((load|use|activate|read)_)?skill$/i
const GUIDE_PATH = /([^\s"'/\\]{1,100})[/\\]{1,2}SKILL\.md/g
/** `/name`, `$name` or `/plugin:name`, and not a part of a path, an address or a closing tag. */
const MENTION = /(?<![\w/.<-])[/$](?:[\w-]{1,64}:)?([\p{L}\p{N}][\p{L}\p{N}_.-]{0,200})/gu
const SUBAGENT_TOOL = /^(task|agent|spawn_agent|delegate_to_agent|transfer_to_agent)$/i

export const isSkillTool = (name: string): boolean => SKILL_TOOL.test(name)

export const withoutPrefix = (name: string): string => name.replace(/^[/$]?([^:]*:)?/, '')

/** The names of the skills that a call loaded, with a skill tool or by reading a SKILL.md. */
export function skillsLoadedBy(call: Call): string[] {
  if (call.status !== 'ok') return []
  const args = call.arguments
  if (SKILL_TOOL.test(call.name)) {
    const fields = args !== null && typeof args === 'object' && !Array.isArray(args) ? args : { name: args }
    const name = fields.name ?? fields.skill ?? fields.skill_name ?? fields.command
    return [typeof name === 'string' ? withoutPrefix(name) : '']
  }
  const text = flatten(args)
  return text.includes('SKILL.md') ? [...text.matchAll(GUIDE_PATH)].map((match) => match[1] ?? '') : []
}

/** The names of the skills that a call loaded or read, that the agent reported, or that the client injected. */
export function skillsLoadedIn({ rounds, skillsLoaded, skillsInjected = [] }: Transcript): string[] {
  const byAgent = skillsLoaded ?? callsOf(rounds).flatMap(skillsLoadedBy)
  return [...new Set([...byAgent, ...skillsInjected.map(withoutPrefix)])]
}

/** Whether a message names a skill as `/NAME` or `$NAME`. Some clients then load it, and leave no other trace. */
export function namesSkill(message: string, name: string): boolean {
  return [...message.matchAll(MENTION)].some(
    // Chinese runs on with no space, so only a Latin letter or a digit makes it another name.
    ([, word = '']) => word.toLowerCase().startsWith(name.toLowerCase()) && !/^[\w-]/.test(word.slice(name.length)),
  )
}

/** Why a transcript may lack some of the calls that were made, if it may. */
export function whyCallsMayBeMissing({ rounds, showsCalls, unread }: Transcript): string | undefined {
  if (!showsCalls) return 'not all of the transcript shows calls'
  if (unread?.length) return 'a part of the transcript was not understood'
  const calls = callsOf(rounds)
  const delegates = calls.some(({ name, status }) => status !== 'error' && SUBAGENT_TOOL.test(name))
  return delegates && !calls.some(({ subagent }) => subagent) ? "a subagent's calls are not shown" : undefined
}
