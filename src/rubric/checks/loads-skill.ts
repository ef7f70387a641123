import path from 'node:path'
import { programName, type ShellWord } from '../../system/shell/words.ts'
import { nearest } from '../../system/text/compare.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { mayRunShell } from '../../transcript/shell-calls.ts'
import {
  isSkillTool,
  namesSkill,
  skillsLoadedBy,
  whyCallsMayBeMissing,
  withoutPrefix,
} from '../../transcript/skill-loads.ts'
import { type Call, callsOf, describeCall, flatten, type Transcript } from '../../transcript/transcript.ts'
import { commandsOf, hasWorked } from '../calls/shell.ts'
import { fitsWildcards } from '../calls/tool-name.ts'
import { hasMark } from '../hidden.ts'
import type { Kind, Search, TrackedSkill } from '../kind.ts'
import { unquote } from '../readings.ts'

export interface LoadsSkill {
  kind: 'loads skill'
  name: string
}

export const loadsSkill: Kind<LoadsSkill> = {
  prefix: 'loads skill',
  about: 'calls',
  ordinaryWords: '',
  isSlip: (word) => /^loads?skil+s?$/.test(word),
  read(body): LoadsSkill | string {
    const name = unquote(body)
    return name && !/[,，、|*]/.test(name)
      ? { kind: 'loads skill', name }
      : 'takes the name of one skill. Write `loads skill: NAME`, and a check for each other skill.'
  },
  problemWith: ({ name }, skills) => (namesOf(name, skills) ? undefined : untracked(name, skills)),
  search: ({ name }, transcript, skills) => search(namesOf(name, skills) ?? [name.toLowerCase()], transcript),
  doubt: ({ name }, transcript, _, skills) => doubt(namesOf(name, skills) ?? [name.toLowerCase()], transcript),
}

const READS_FILE =
  /(?:^|[_.:/])(?:(?:read|view|open|cat)(?:_?(?:text|many|multiple))?(?:_?files?)?|get_file_contents?)$/i
const PRINTS_FILE = /^(?:cat|sed|head|tail|less|more|bat|nl|get-content)$/i
const ONLY_NAMES =
  /^(?:ls|find|fd|stat|test|\[|wc|file|tree|du|echo|printf|realpath|dirname|basename|cd|rm|touch|chmod)$/

/** A skill goes by the name in its header, and by its folder's. */
function namesOf(name: string, skills: readonly TrackedSkill[] = []): string[] | undefined {
  const all = skills.map((skill) => [skill.name, path.posix.basename(skill.folder)].map((one) => one.toLowerCase()))
  return all.find(([own]) => own === name.toLowerCase()) ?? all.find((names) => names.includes(name.toLowerCase()))
}

function untracked(name: string, skills: readonly TrackedSkill[]): string {
  const likeliest = nearest(
    name,
    skills.map((skill) => skill.name),
  )
  const hint = likeliest ? `The nearest is "${likeliest}".` : 'The project tracks none.'
  return `No tracked skill is named "${oneLine(name, 80)}". ${hint} Mend the name, or add its folder to the "skills" setting.`
}

/** The folder's name, if this is the path of a SKILL.md. */
function folderOf(file: string): string | undefined {
  return /(?:^(?:\w+: )?|[/\\])([^/\\]+)[/\\]+skill\.md$/.exec(file.toLowerCase())?.[1]
}

/** Whether a result holds the header of this skill. */
function showsHeader({ result = '' }: Call, names: readonly string[]): boolean {
  return [...result.matchAll(/(?:^|[\s:→|])name: *["']?([^\s"']+)/g)].some(([, name = '']) =>
    names.includes(name.toLowerCase()),
  )
}

function shellReads(call: Call, names: readonly string[]): boolean {
  let folder = /^(?:workdir|cwd|directory|dir_path): (.+)$/m.exec(flatten(call.arguments))?.[1] ?? '.'
  return commandsOf(call).some((command) => {
    const [program, args] = [programName(command.words[0]), command.words.slice(1).map(({ text }) => text)]
    if (program === 'cd') folder = path.posix.join(folder, args[0] ?? '')
    if (!PRINTS_FILE.test(program) || args.some((arg) => /^(?:-i|--in-place)/.test(arg))) return false
    const folders = args.flatMap((arg) => folderOf(path.posix.join(folder, arg)) ?? [])
    const isNamed = folders.some((one) => names.includes(one))
    if (isNamed && call.status === 'ok' && command.output === 'shown' && hasWorked(call, command)) return true
    // Behind a wildcard, a filter or another command's failure, only the output shows what was read.
    const isWhole = program === 'cat' || isNamed
    return isWhole && (isNamed || folders.some((one) => /[*?${]/.test(one))) && showsHeader(call, names)
  })
}

function loads(call: Call, names: readonly string[]): boolean {
  if (isSkillTool(call.name)) return skillsLoadedBy(call).some((name) => names.includes(name.toLowerCase()))
  const args = flatten(call.arguments)
  if (!/skill\.md/i.test(args)) return false
  if (mayRunShell(call.name)) return shellReads(call, names)
  const reads = READS_FILE.test(call.name) || /^command: view$/m.test(args)
  return reads && call.status === 'ok' && args.split('\n').some((line) => names.includes(folderOf(line) ?? ''))
}

function search(names: readonly string[], { rounds, skillsLoaded = [], skillsInjected = [] }: Transcript): Search {
  const calls = callsOf(rounds)
  const call = calls.find((one) => loads(one, names))
  if (call) {
    const quote = describeCall(call)
    return { state: 'found', shown: () => `call ${calls.indexOf(call) + 1}, ${quote}`, quote }
  }
  const given = [...skillsLoaded, ...skillsInjected].map((name) => withoutPrefix(name).toLowerCase())
  if (given.some((name) => names.includes(name))) return { state: 'found', shown: () => 'the client loaded it' }
  const closest = (): string => {
    const near = calls.findLast((one) => isSkillTool(one.name) || /skill\.md/i.test(flatten(one.arguments)))
    if (!near) return given.length ? `the client loaded only ${oneLine(given.join(', '))}` : 'no skill was loaded'
    return `call ${calls.indexOf(near) + 1}, ${describeCall(near)}${near.status === 'ok' ? '' : ', which failed'}`
  }
  return { state: 'absent', closest }
}

/** Whether a call that is no plain read may still have shown the skill's text. */
function mayLoad(call: Call, names: readonly string[]): boolean {
  const args = flatten(call.arguments).toLowerCase()
  if (isSkillTool(call.name)) {
    if (call.status === 'stuck') return names.some((name) => args.includes(name))
    return skillsLoadedBy(call).some((name) => !name || hasMark(name))
  }
  if (!args.includes('skill')) return false
  if (showsHeader(call, names) && /\bdescription:/.test(call.result ?? '')) return true
  if (call.status === 'error' || !args.includes('skill.md')) return false
  return commandsOf(call).some((command) => {
    const { words, handsOn, output } = command
    const program = programName(words[0])
    const isListing = /grep$|^rg$/.test(program) && words.some(({ text }) => /^-[a-zA-Z]*[lLcq]|^--files/.test(text))
    if (handsOn || isListing || output === 'redirected' || ONLY_NAMES.test(program)) return false
    if (command.reach === 'ran' && !hasWorked(call, command)) return false
    const isOwn = (text: string): boolean => names.some((name) => text.toLowerCase().includes(`${name}/skill.md`))
    const isOpen = ({ text, isKnown }: ShellWord): boolean =>
      (!isKnown && !folderOf(text)) || names.some((name) => fitsWildcards(name, folderOf(text) ?? ''))
    return words.some((word) => isOwn(word.text) || (PRINTS_FILE.test(program) && isOpen(word)))
  })
}

function doubt(names: readonly string[], transcript: Transcript): Search | undefined {
  if (transcript.skillsLoaded) return undefined
  const { rounds } = transcript
  const unsure = (why: string, remedy: string): Search => ({
    state: 'error',
    problem: `The transcript cannot show that this skill was not loaded: ${why}.\n${remedy}`,
  })
  const missing = whyCallsMayBeMissing(transcript)
  if (missing) return unsure(missing, 'Import the run in a format that shows every call.')
  if (rounds.some(({ message }) => names.some((name) => namesSkill(message, name)))) {
    return unsure('the prompt names it, and a client may then load it with no trace', 'Reword the prompt.')
  }
  const call = callsOf(rounds).find((one) => mayLoad(one, names))
  return call && unsure(`${describeCall(call)} may have read it`, 'Look at that call, and record the case again.')
}
