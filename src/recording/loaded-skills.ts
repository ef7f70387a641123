import path from 'node:path'
import { namesSkill, skillsLoadedBy, skillsLoadedIn, whyCallsMayBeMissing } from '../transcript/skill-loads.ts'
import { callsOf, flatten, type Transcript } from '../transcript/transcript.ts'
import { SkillSigns } from './skill-signs.ts'
import { type Skill, type SkillSet, skillNamed } from './skills.ts'

/** What a transcript shows of the skills that its agent saw. */
export interface Loads {
  /** How each skill shows, by its folder. */
  seen: Map<string, string>
  /** Why any other skill may have been loaded too, if one may. */
  doubt?: string
}

function doubtIn(transcript: Transcript, names: readonly string[], skills: readonly Skill[]): string | undefined {
  if (transcript.skillsLoaded) return undefined
  if (!names.length) return 'no skill is seen to load'
  // The clients' streams show neither the message nor what its `/name` or `$name` loaded.
  if (transcript.rounds.some(({ message }) => !message)) return 'a message is not shown, and may have named a skill'
  // It may be a tracked skill under another name.
  const stranger = names.find((name) => !skillNamed(skills, name).length)
  return stranger === undefined ? whyCallsMayBeMissing(transcript) : `"${stranger}" fits no tracked skill`
}

/** It errs towards seeing: a skill that counts needlessly costs a new run, and one that is missed lets a harmful edit pass. */
export function loadsOf(transcript: Transcript, set: SkillSet, targetTexts: readonly string[] = []): Loads {
  const { skills } = set
  const signs = SkillSigns.of(set)
  const seen = new Map<string, string>()
  const see = (found: readonly Skill[], how: string): void => {
    for (const { folder } of found) if (!seen.has(folder)) seen.set(folder, how)
  }
  const names = skillsLoadedIn(transcript)
  for (const name of names) see(skillNamed(skills, name), 'the agent loaded it')
  const quoted: [owners: Skill[], how: string][] = []
  const namedIn = (text: string): Skill[] =>
    /[/$]/.test(text)
      ? skills.filter(({ name, folder }) => namesSkill(text, name) || namesSkill(text, path.posix.basename(folder)))
      : []
  // A command may add to the prompt, as `claude -p "/triage $(cat)"` does.
  for (const text of targetTexts) see([...namedIn(text), ...signs.pathsIn(text)], 'the target names it')
  for (const { message } of transcript.rounds) {
    see(namedIn(message), 'a message names it')
    see(signs.pathsIn(message), 'a message shows its path')
    for (const owners of signs.linesIn(message)) quoted.push([owners, 'a message shows its text'])
  }
  let doubt = doubtIn(transcript, names, skills)
  callsOf(transcript.rounds).forEach((call, index) => {
    const [args, result = ''] = [flatten(call.arguments), call.result]
    const [named, shown, lines] = [signs.foldersIn(args), signs.pathsIn(result), signs.linesIn(result)]
    see(named, `call ${index + 1} names its folder`)
    see(shown, `call ${index + 1} shows its path`)
    for (const owners of lines) quoted.push([owners, `call ${index + 1} shows its text`])
    const isUntraced = !named.length && !shown.length && !lines.length && !skillsLoadedBy(call).length
    const readsAny = (isUntraced && signs.areReachedBy(args)) || (!shown.length && signs.areGlobbedBy(args))
    if (readsAny && call.status === 'ok' && !signs.isListing(result))
      doubt ??= `call ${index + 1} read among the skills, and does not show which`
  })
  // A line that skills share is explained by one that is known to have loaded.
  const known = new Set(seen.keys())
  for (const [owners, how] of quoted) if (!owners.some(({ folder }) => known.has(folder))) see(owners, how)
  return { seen, doubt }
}
