import fs from 'node:fs'
import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { readSkills, type SkillSet } from '../recording/skills.ts'
import type { Session } from '../run/session.ts'
import { newFolder, removeFolder } from '../sandbox/trial-folders.ts'
import { ReplayerError } from '../system/errors.ts'
import { runsOtherSkills } from '../target/target-types.ts'

/** `blame` and `compare` change no file, so the agent must take its skills from where it is told. */
export function requireOtherSkills({ checkout }: Session, testCase: Case, command: string): void {
  const { target } = testCase.settings
  if (!target) throw new ReplayerError(`${command} needs an agent to run. Set "target" in replayer.yaml.`)
  if (runsOtherSkills(target, checkout.snapshotOf(testCase) !== undefined)) return
  const remedy = ['command', 'module'].includes(target.type)
    ? 'Add "isolate: true" to the target.'
    : 'Use a client, or a command or module with "isolate: true".'
  throw new ReplayerError(
    `${command} runs ${testCase.id} on other skills than the working tree's, which a ${target.type} target outside a sandbox cannot be given. ${remedy}`,
  )
}

/** Where a skill file comes from, and its text where that is not the file's own. */
export interface SkillSource {
  from: string
  text?: string
}

/** Runs `work` on a temporary set of skills. The keys of `files` are paths relative to the project. */
export async function withSkills<T>(
  root: string,
  files: ReadonlyMap<string, SkillSource>,
  work: (skills: SkillSet) => Promise<T>,
): Promise<T> {
  const folder = newFolder()
  try {
    // As deep as the project, since a skill may lie above it.
    const copy = path.join(folder, path.relative(path.parse(root).root, root))
    fs.mkdirSync(copy, { recursive: true })
    for (const [name, { from, text }] of files) {
      const file = path.join(copy, name)
      fs.mkdirSync(path.dirname(file), { recursive: true })
      fs.writeFileSync(file, text ?? fs.readFileSync(from), { mode: fs.statSync(from).mode })
    }
    return await work(readSkills(copy, [...files.keys()]))
  } finally {
    await removeFolder(folder)
  }
}
