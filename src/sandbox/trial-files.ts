import fs from 'node:fs'
import path from 'node:path'
import picomatch from 'picomatch'
import { DEFAULT_SKILLS } from '../recording/skills.ts'
import { ReplayerError } from '../system/errors.ts'
import { filesBelow, isCredential, isFolder, isWithin, relativeTo, statOf } from '../system/files/walk.ts'
import { launcher } from '../system/process/programs.ts'
import { type CommandResult, describeFailure, runCommand } from '../system/process/run-command.ts'
import { breather, type Entry, foldersOf, stampOf } from './mirror.ts'
import type { SandboxPlan } from './trial-sandbox.ts'

const ANSWERS = /^(cases|fixtures|issues|\.vitest|\.vitest-reports)(\/|$)/
const LIST = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--exclude=node_modules']

/** What a trial's sandbox holds, by paths from the project's root. */
export interface TrialFiles {
  entries: Map<string, Entry>
  /** The real node_modules folders that are linked in. */
  modules: string[]
  /** Where the answers and the working tree's skills really are. Only the copy may stand for these. */
  barred: string[]
}

const isWithheld = (name: string): boolean =>
  ANSWERS.test(name) || isCredential(name) || /(^|\/)node_modules(\/|$)/.test(name)

export function realOf(file: string): string | undefined {
  return statOf(file) && fs.realpathSync.native(file)
}

/** What git does not ignore in a folder. Where no repository answers for it, an empty one at `spare` does. */
async function listed(folder: string, spare: string): Promise<string[]> {
  // In a git hook these name the repository that is being committed to.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined }
  const ask = (...args: string[]): Promise<CommandResult> =>
    runCommand(['git', ...args, ...LIST], { cwd: folder, env, mostBytes: 1 << 29 })
  let result = await ask()
  if (result.failure || !result.stdout.length) {
    launcher().sync('git', ['init', '--quiet', '--bare', '--template=', spare], { env })
    result = await ask(`--git-dir=${spare}`, '--work-tree=.')
  }
  if (!result.failure) return result.stdout.toString().split('\0').filter(Boolean)
  throw new ReplayerError(
    `A sandbox leaves out what git ignores, so it needs a working git. ${describeFailure('git', result, String)}`,
  )
}

/** The project's files, and its links with where they really lead. */
async function projectFiles(root: string, spare: string): Promise<[Map<string, Entry>, Map<string, string>]> {
  const [files, links, breathe] = [new Map<string, Entry>(), new Map<string, string>(), breather()]
  // git's index may still name files in a folder that has since become a link.
  const plain = new Map<string, boolean>()
  const names = await listed(root, spare)
  for (const listedName of names) {
    const name = listedName.replace(/\/$/, '')
    if (isWithheld(name)) continue
    const [from, above] = [`${root}/${name}`, path.posix.dirname(name)]
    if (!plain.has(above)) plain.set(above, realOf(path.join(root, above)) === path.join(root, above))
    const stat = plain.get(above) ? fs.lstatSync(from, { throwIfNoEntry: false }) : undefined
    if (stat?.isFile()) files.set(name, { from, stamp: stampOf(stat) })
    else if (stat?.isSymbolicLink()) links.set(name, relativeTo(root, realOf(from) ?? path.dirname(root)))
    else if (stat && fs.existsSync(`${from}/.git`))
      for (const inner of await listed(from, spare)) names.push(`${name}/${inner}`)
    if (breathe.isDue()) await breathe()
  }
  return [files, links]
}

function narrowing(patterns: readonly string[] | undefined, names: readonly string[]): (name: string) => boolean {
  if (!patterns) return () => true
  const matchers = patterns.map((given) => {
    const pattern = path.posix.normalize(given).replace(/\/$/, '')
    const isGlobbed = picomatch([pattern, `${pattern}/**`], { dot: true })
    const matches = (name: string): boolean =>
      pattern === '.' || `${name}/`.startsWith(`${pattern}/`) || isGlobbed(name)
    if (pattern === 'inputs' || names.some(matches)) return matches
    throw new ReplayerError(
      `The target's "files" names ${given}, which matches no file that a sandbox may hold. List paths inside the project, relative to replayer.yaml. What git ignores, credential files, cases/, fixtures/ and issues/ are always left out.`,
    )
  })
  return (name) => matchers.some((matches) => matches(name))
}

/** Each file that the working tree tracks as a skill, with the path that it really has. */
function ownSkills(root: string, configured: readonly string[]): Map<string, string> {
  const files = configured.flatMap((entry) => {
    const location = path.resolve(root, entry)
    return isFolder(location) ? filesBelow(location).map((name) => path.join(location, name)) : location
  })
  return new Map(files.map((file) => [relativeTo(root, file), relativeTo(root, realOf(file) ?? file)]))
}

/** Decides what a sandbox holds. `spare` is a path that it may use meanwhile. */
export async function trialFiles(plan: SandboxPlan, spare: string): Promise<TrialFiles> {
  const { project, skills, caseFolder } = plan
  const root = fs.realpathSync.native(project.root)
  const [all, links] = await projectFiles(root, spare)
  // Any of these may be a link to another folder of the project.
  const answers = ['cases', 'fixtures', 'issues', caseFolder ?? []]
    .flat()
    .flatMap((name) => realOf(path.resolve(root, name)) ?? [])
  for (const real of answers.map((one) => relativeTo(root, one)).filter((one) => !ANSWERS.test(one)))
    for (const name of all.keys()) if (name.startsWith(`${real}/`)) all.delete(name)
  const isWanted = narrowing(plan.files, [...all.keys(), ...links.keys(), ...skills.files.map((file) => file.path)])

  const tracked = plan.tracked ?? project.settings.skills ?? DEFAULT_SKILLS
  const own = ownSkills(root, tracked)
  for (const name of [...own].flat()) all.delete(name)
  const entries = plan.files ? new Map([...all].filter(([name]) => isWanted(name))) : all

  /** Skills and inputs are read through their links, unless one leads to the answers or to a credential. */
  function place(name: string, file: string, home: string): void {
    const from = realOf(file)
    if (!from || isCredential(name)) return
    const isInput = caseFolder !== undefined && name.startsWith('inputs/')
    const isBarred = [root, realOf(home) ?? home].some((top) => {
      const real = relativeTo(top, from)
      return isCredential(real) || (ANSWERS.test(real) && !(isInput && /^cases\/[^/]+\/inputs\//.test(real)))
    })
    if (!isBarred) entries.set(name, { from, stamp: stampOf(fs.statSync(from)) })
  }
  for (const { path: name } of skills.files) {
    const [file, real] = [path.resolve(skills.root, name), own.get(name) ?? name]
    place(name, file, skills.root)
    if (real !== name && !real.startsWith('../') && !isWithheld(real) && isWanted(real)) place(real, file, skills.root)
  }
  const inputs = caseFolder && path.join(caseFolder, 'inputs')
  if (inputs) {
    for (const name of filesBelow(inputs))
      place(`inputs/${name}`, path.join(inputs, name), path.join(caseFolder, '../..'))
  }

  // A link is made anew, and only to what is in the copy, so that nothing can be read or written through it.
  const folders = foldersOf(entries.keys())
  for (const [name, real] of links) {
    if (!isWanted(name) || entries.has(name) || folders.has(name) || real.startsWith('..')) continue
    const narrowedAway = all.get(real)
    if (entries.has(real) || folders.has(real))
      entries.set(name, { link: path.posix.relative(path.posix.dirname(`/${name}`), `/${real}`) || '.' })
    else if (narrowedAway) entries.set(name, narrowedAway)
  }

  const modules: string[] = []
  const packages = [...folders].filter((folder) => isWithin(root, path.join(root, folder)))
  for (const folder of plan.linksModules
    ? ['.', ...packages.filter((one) => entries.has(`${one}/package.json`))]
    : []) {
    const real = realOf(path.join(root, folder, 'node_modules'))
    const name = path.posix.join(folder, 'node_modules')
    if (!real || folders.has(name)) continue
    entries.set(name, { link: real })
    modules.push(real)
  }
  for (const word of plan.named ?? []) {
    const parts = statOf(path.resolve(root, word)) ? relativeTo(root, path.resolve(root, word)).split('/') : []
    const name = parts.map((_, at) => parts.slice(0, at + 1).join('/')).find((above) => !folders.has(above))
    const real =
      name &&
      !name.startsWith('..') &&
      !entries.has(name) &&
      !isWithheld(name) &&
      !own.has(name) &&
      realOf(path.join(root, name))
    if (!real || answers.some((place) => isWithin(real, place) || isWithin(place, real))) continue
    entries.set(name, { link: real })
    modules.push(real)
  }
  const barred = [...answers, ...tracked.flatMap((entry) => realOf(path.resolve(root, entry)) ?? [])]
  return { entries, modules, barred }
}
