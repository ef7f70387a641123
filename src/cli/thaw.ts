import { once } from 'node:events'
import os from 'node:os'
import path from 'node:path'
import { caseOf, requireCaseId } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import type { Env } from '../config/project.ts'
import { readSnapshotFiles } from '../recording/snapshot-pin.ts'
import { describeUse } from '../recording/snapshot-use.ts'
import { envWith, requireTools, writeProfiles } from '../sandbox/toolset.ts'
import { Capture } from '../snapshot/calls/capture.ts'
import { openSnapshot } from '../snapshot/store.ts'
import { ServedSnapshot, type World } from '../snapshot/world.ts'
import { ReplayerError } from '../system/errors.ts'
import { launcher } from '../system/process/programs.ts'
import { forShell } from '../system/text/escape.ts'
import { currentProject } from './context.ts'
import { describeChange } from './freeze.ts'
import { redactOutput, tell } from './output.ts'

/** The home is an empty one, since the user's own holds a kubeconfig, and files that would put the real PATH back. */
function envFor(id: string, own: Env, { tools, visit }: World): Env {
  const home = path.dirname(
    visit.write('home/.bashrc', `PS1=${forShell(`(${id.replace(/[^\w.-]/g, '')}, frozen) \\W \\$ `)}\n`),
  )
  visit.write('home/.zshrc', `PS1=${forShell(`(${id.replace(/[^\w.-]/g, '')}, frozen) %1~ %# `)}\n`)
  const env = envWith({ ...own, ZDOTDIR: undefined, BASH_ENV: undefined, ENV: undefined }, home, tools)
  writeProfiles(home, env)
  return env
}

/** Runs a program on this terminal, and gives its exit code. Ctrl-C reaches it by itself, and is for it alone. */
async function runInside([program = '', ...args]: readonly string[], env: Env): Promise<number> {
  const child = launcher().spawn(program, args, { stdio: 'inherit', env })
  const pass = (signal: NodeJS.Signals): void =>
    void (signal === 'SIGINT' && process.stdin.isTTY ? undefined : child.kill(signal))
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
  for (const signal of signals) process.on(signal, pass)
  try {
    await once(child, 'close')
    return child.signalCode ? 128 + os.constants.signals[child.signalCode] : (child.exitCode ?? 1)
  } catch {
    throw new ReplayerError(
      `${program} cannot be started. Check that it is installed. For a line of shell, use: -- sh -c '…'`,
    )
  } finally {
    for (const signal of signals) process.off(signal, pass)
  }
}

export async function run(id: string, command: string[], options: { capture?: boolean }): Promise<number> {
  const project = currentProject()
  const context = { project, testCase: caseOf(project, requireCaseId(id)), redact: redactorOf(project) }
  const { testCase } = context
  redactOutput(context.redact)
  if (options.capture) requireTools(project.settings.tools)
  const capture = options.capture ? new Capture({ keepsHeld: false }) : undefined
  const snapshot = openSnapshot(readSnapshotFiles(testCase))
  if (!snapshot && !capture)
    throw new ReplayerError(
      `${id} has no snapshot. Make one: npx replayer freeze ${forShell(id)} --kubernetes, or see docs/snapshots.md.`,
    )
  const served = new ServedSnapshot(snapshot, context)
  const world = await served.enter({ capture, realEnv: project.env })
  const { visit } = world
  if (!command.length)
    tell(
      `${capture ? `Calls of "tools" are real, and are added to ${id}` : `This is ${id}, as of ${snapshot?.frozenAt}`}. Type exit to leave.`,
    )
  const code = await runInside(
    command.length ? command : [project.env.SHELL ?? 'sh'],
    envFor(id, project.env, world),
  ).finally(async () => {
    await visit.close()
    served.close()
  })
  if (capture) tell(describeChange(testCase, await capture.save(context)))
  if (visit.fault) throw new ReplayerError(visit.fault)
  if (visit.use.missed) tell(describeUse(visit.use).join('\n'))
  return code
}
