import fs from 'node:fs'
import path from 'node:path'
import type { Env, Project } from '../config/project.ts'
import type { SandboxSettings } from '../config/tools-settings.ts'
import type { SkillSet } from '../recording/skills.ts'
import { contentHash } from '../recording/tracked-files.ts'
import { attempt } from '../system/deadline.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { isWithin, relativeTo, statOf } from '../system/files/walk.ts'
import { findProgram } from '../system/process/programs.ts'
import { type CommandOptions, type CommandResult, runCommand } from '../system/process/run-command.ts'
import { oneLine } from '../system/text/shorten.ts'
import { mirror } from './mirror.ts'
import { envWith, INTERPRETERS, type Toolset, variablesOf, writeProfiles } from './toolset.ts'
import { realOf, trialFiles } from './trial-files.ts'
import { keepSpare, newFolder, removeFolder, sweepBeside, takeSpare } from './trial-folders.ts'
import { CONFINEMENT, hiddenPlaces, linksIn, mountsOf, onPath, withInstallation } from './trial-view.ts'

/** What a target asks of its sandbox. */
export interface SandboxWish extends SandboxSettings {
  /** Links node_modules in. */
  linksModules?: boolean
  /** The agent runs in this process, where nothing can be hidden from it. */
  isInProcess?: boolean
  /** The agent did not ask to be isolated, or cannot be, so it keeps the user's variables. */
  inheritsEnv?: boolean
}

export interface SandboxPlan extends SandboxWish {
  project: Project
  /** They stand in for the project's own, and may be another copy's. */
  skills: SkillSet
  /** The case's `skills` setting, where it is not the project's. Only `skills` supplies what it covers. */
  tracked?: readonly string[]
  /** The folder of the case, whose `inputs/` is copied in. */
  caseFolder?: string
  /** Words that may name something which git ignores, such as `.venv/bin/python`. That is linked in. */
  named?: readonly string[]
  tools: Toolset
  /** The working tree, where `project` is another copy. It is hidden too. */
  origin?: string
}

export interface SandboxCall extends Omit<CommandOptions, 'cwd' | 'env'> {
  /** Over the sandbox's own variables. */
  env?: Record<string, string | undefined>
  /** Files and folders of this machine that the command must be able to read, though they lie in a hidden place. */
  shows?: readonly string[]
}

/** A disposable folder, home and environment for one trial. */
export interface TrialSandbox {
  /** The copy of the project, where commands run. */
  folder: string
  /** Empty at the start. */
  home: string
  /** For files that belong in neither, such as a client's settings. */
  scratch: string
  /** PATH, HOME, TMPDIR, the variables that the target lists, and those of the tools. */
  env: Record<string, string>
  tools: Toolset
  /** Whether commands run under bubblewrap, which hides the checkout and the real home. */
  isConfined: boolean
  /** Whether `folder` began with every file of the plan's skills, as it was hashed. */
  holdsSkills: boolean
  run(command: readonly string[], call: SandboxCall): Promise<CommandResult>
  close(): Promise<void>
}

const NOT_HIDDEN =
  'the checkout, with its answers, and your home folder are not hidden from the agent. It works in a copy, but can read and change whatever you can.'

/** What has been found out and said in one run. All copies of its project share one `env`. */
const runs = new WeakMap<Env, { bubblewrap?: Promise<string | undefined>; said: Set<string> }>()

function runOf(env: Env): NonNullable<ReturnType<typeof runs.get>> {
  const run = runs.get(env) ?? { said: new Set() }
  runs.set(env, run)
  return run
}

export function sayOnce(env: Env, message: string, page = 'sandbox'): void {
  const { said } = runOf(env)
  if (!said.has(message)) process.stderr.write(`${message} See docs/${page}.md.\n`)
  said.add(message)
}

async function tryBubblewrap(env: Env): Promise<string | undefined> {
  const found = findProgram('bwrap', env)
  const program = found && path.resolve(found)
  const options = { cwd: '/', env: {}, timeoutSeconds: 30, mostBytes: 1024 }
  const probe = program ? await runCommand([program, ...CONFINEMENT, '/bin/sh', '-c', ':'], options) : undefined
  if (probe && !probe.failure) return program
  const cause = probe ? `does not work here (${oneLine(probe.stderr) || probe.failure})` : 'is not installed'
  sayOnce(env, `bubblewrap ${process.platform === 'linux' ? cause : 'runs only on Linux'}, so ${NOT_HIDDEN}`)
  return undefined
}

function bubblewrapFor({
  project: { env },
  isInProcess,
  inheritsEnv,
  tools,
}: SandboxPlan): Promise<string | undefined> | undefined {
  // The real tools of an agent that is not isolated sign in from the user's home.
  if (inheritsEnv && tools.frozen?.isCapturing) return undefined
  if (isInProcess) {
    sayOnce(env, `A module target runs in replayer's own process, with all its variables, so ${NOT_HIDDEN}`)
    return undefined
  }
  const run = runOf(env)
  run.bubblewrap ??= tryBubblewrap(env)
  return run.bubblewrap
}

/** The listed variables. One that names a file which the copy lacks, relative to the project, gets its full path. */
function passedOn({ project, env: names }: SandboxPlan, folder: string): Record<string, string> {
  const located = (value: string): string => {
    const file = path.resolve(project.root, value)
    return statOf(file)?.isFile() && !statOf(path.resolve(folder, value)) ? file : value
  }
  const listed = Object.entries(variablesOf(project.env, names))
  return Object.fromEntries(
    listed.map(([name, value]) => [name, value.split(path.delimiter).map(located).join(path.delimiter)]),
  )
}

function filesNamedBy(variables: Env): string[] {
  return Object.values(variables).flatMap((value) => value?.split(path.delimiter).filter(path.isAbsolute) ?? [])
}

/** Node also looks for packages above a project, where a monorepo installs them. */
function modulesAbove(folder: string): string[] {
  const above = path.dirname(folder)
  return above === folder ? [] : [realOf(path.join(above, 'node_modules')) ?? [], modulesAbove(above)].flat()
}

async function fill(plan: SandboxPlan, top: string): Promise<TrialSandbox> {
  const { project, tools, skills } = plan
  const root = fs.realpathSync.native(project.root)
  const [copy, home, scratch] = [path.join(top, 'project'), path.join(top, 'home'), path.join(top, 'scratch')]
  const temporary = path.join(top, 'tmp')
  for (const empty of [home, scratch, temporary]) fs.mkdirSync(empty)
  const probing = bubblewrapFor(plan)
  const { entries, modules, barred } = await trialFiles(plan, path.join(top, 'git'))

  // Skills may lie above the project, which then lies as deep in the copy.
  const climbs = skills.files.map((file) => /^(\.\.\/)*/.exec(file.path)?.[0] ?? '')
  const depth = relativeTo(path.resolve(root, climbs.sort().at(-1) ?? ''), root)
  const placed = depth ? new Map([...entries].map(([name, entry]) => [path.posix.join(depth, name), entry])) : entries
  const ledger = await mirror(copy, placed, takeSpare(copy))
  const folder = path.join(copy, depth)
  fs.mkdirSync(folder, { recursive: true })
  const hoisted = plan.linksModules ? modulesAbove(root).slice(0, 1) : []
  for (const real of hoisted) fs.symlinkSync(real, path.join(top, 'node_modules'))

  const lacking = skills.files.find(({ path: name, hash }) => {
    return !entries.has(name) || contentHash(path.join(folder, name)) !== hash
  })
  if (lacking) {
    const why = entries.has(lacking.path)
      ? 'changed during this run'
      : 'may hold credentials or answers, and is left out'
    sayOnce(project.env, `${lacking.path} ${why}, so the sandbox's skills are unverified.`)
  }

  const listed = passedOn(plan, folder)
  const inherited = plan.inheritsEnv ? { ...project.env, PWD: folder } : { HOME: home }
  const env = envWith({ ...inherited, TMPDIR: temporary, ...listed, PATH: project.env.PATH }, home, tools)
  const { PATH = '' } = env
  if (tools.frozen) writeProfiles(home, env)
  const bubblewrap = await probing
  const view = {
    top,
    root,
    folder,
    barred,
    hidden: hiddenPlaces(project.env, [project.root, skills.root, plan.origin ?? []].flat()),
  }

  function confined(program: string, command: readonly string[], call: SandboxCall): string[] {
    const servers = Object.values(tools.mcp).flatMap((server) => ('command' in server ? server : []))
    const words = [process.execPath, ...command, ...servers.flatMap((server) => [server.command, ...server.args])]
    // The agent can make links in its own folder, so nothing there decides what is shown.
    const isOutside = (location: string): boolean => path.isAbsolute(location) && !isWithin(top, location)
    const needed = [
      ...onPath([PATH, call.env?.PATH ?? ''].flatMap((one) => one.split(path.delimiter)).filter(isOutside)),
      ...words.filter((word) => isOutside(word) && statOf(word)?.isFile()).flatMap(withInstallation),
      ...[listed, tools.env, ...servers.map((server) => server.env)].flatMap(filesNamedBy).filter(isOutside),
      ...[...modules, ...hoisted].flatMap((real) => [real, ...linksIn(real)]),
    ]
    const mounts = mountsOf(view, needed, [tools.frozen?.folder ?? [], call.shows ?? []].flat().filter(isOutside))
    const masks = Object.entries(tools.frozen?.masks ?? {}).flatMap(([real, mask]) => {
      const copied = entries.has(relativeTo(root, real)) ? [path.join(folder, relativeTo(root, real))] : []
      return [real, ...copied].flatMap((file) => ['--ro-bind', mask, file])
    })
    return [program, ...CONFINEMENT, ...mounts, ...masks, '--chdir', folder, '--', ...command]
  }

  return {
    folder,
    home,
    scratch,
    env,
    tools,
    isConfined: bubblewrap !== undefined,
    holdsSkills: !lacking,
    async run([program = '', ...args], call): Promise<CommandResult> {
      const command = [
        (tools.frozen && INTERPRETERS.test(program) && findProgram(program, project.env)) || program,
        ...args,
      ]
      const words = bubblewrap ? confined(bubblewrap, command, call) : command
      const result = await runCommand(words, { ...call, cwd: folder, env: { ...env, ...call.env } })
      const isMissing = result.failure && /^bwrap: execvp .*: No such file or directory\n$/.test(result.stderr)
      return isMissing ? { ...result, stderr: '', failure: 'was not found' } : result
    },
    async close(): Promise<void> {
      await attempt(async () => keepSpare(copy, ledger))
      await removeFolder(top)
    },
  }
}

/** If it fails, nothing is left behind. */
export async function openTrialSandbox(plan: SandboxPlan): Promise<TrialSandbox> {
  const top = newFolder()
  try {
    await sweepBeside(top)
    return await fill(plan, top)
  } catch (error) {
    await removeFolder(top)
    if (error instanceof ReplayerError) throw error
    throw new ReplayerError(
      `Cannot copy the project for the sandbox: ${messageOf(error)}. Check that it can be read and that the temporary folder has room, or narrow the target's "files".`,
      { cause: error },
    )
  }
}
