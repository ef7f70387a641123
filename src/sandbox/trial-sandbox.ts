import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Project } from '../config/project.ts'
import type { SandboxSettings } from '../config/tools-settings.ts'
import type { SkillSet } from '../recording/skills.ts'
import { isFolder, relativeTo } from '../system/files/walk.ts'
import { type CommandOptions, type CommandResult, runCommand } from '../system/process/run-command.ts'
import { leftOut } from './copy.ts'
import { type Toolset, variablesOf } from './toolset.ts'
import { removeTree } from './tree.ts'

/** What a target asks of its sandbox. */
export interface SandboxWish extends SandboxSettings {
  /** Links node_modules in. */
  linksModules?: boolean
}

export interface SandboxPlan extends SandboxWish {
  project: Project
  /** They stand in for the project's own, and may be another copy's. */
  skills: SkillSet
  /** The folder of the case, whose `inputs/` is copied in. */
  caseFolder?: string
  tools: Toolset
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
  /** PATH, HOME, the variables that the target lists, and those of the tools. */
  env: Record<string, string>
  tools: Toolset
  /** Whether commands run under bubblewrap, which hides the checkout and the real home. */
  isConfined: boolean
  run(command: readonly string[], call: SandboxCall): Promise<CommandResult>
  close(): Promise<void>
}

export async function openTrialSandbox(plan: SandboxPlan): Promise<TrialSandbox> {
  const { project, tools, caseFolder } = plan
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-trial-')))
  const [folder, home, scratch] = [path.join(top, 'project'), path.join(top, 'home'), path.join(top, 'scratch')]
  const isLeftOut = leftOut(['cases', 'fixtures', 'issues', 'node_modules'])
  fs.cpSync(project.root, folder, { recursive: true, filter: (file) => !isLeftOut(relativeTo(project.root, file)) })
  const inputs = caseFolder && path.join(caseFolder, 'inputs')
  if (inputs && isFolder(inputs)) fs.cpSync(inputs, path.join(folder, 'inputs'), { recursive: true })
  for (const empty of [home, scratch]) fs.mkdirSync(empty)
  const PATH = [...tools.path, project.env.PATH ?? ''].join(path.delimiter)
  const env = { ...variablesOf(project.env, plan.env), PATH, HOME: home, ...tools.env }
  return {
    folder,
    home,
    scratch,
    env,
    tools,
    isConfined: false,
    run: (command, call) => runCommand(command, { ...call, cwd: folder, env: { ...env, ...call.env } }),
    close: async () => removeTree(top),
  }
}
