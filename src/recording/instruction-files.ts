import fs from 'node:fs'
import path from 'node:path'
import { relativeTo, statOf } from '../system/files/walk.ts'
import type { SkillSet } from './skills.ts'
import { ignoredAmong, repositoryOf } from './tracked-files.ts'

const NAMES = ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md', 'GEMINI.md', '.mcp.json']

/** The files that agent clients read at every start, in the project and above it in its repository, less what git ignores. */
export function instructionFiles(root: string): string[] {
  const top = repositoryOf(root)
  const above = (folder: string): string[] => (folder === top ? [folder] : [folder, ...above(path.dirname(folder))])
  const names = above(root)
    .flatMap((folder) => NAMES.map((name) => path.join(folder, name)))
    .filter((file) => statOf(file)?.isFile())
    .map((file) => relativeTo(root, file))
  const ignored = ignoredAmong(root, names)
  return names.filter((name) => !ignored.has(name))
}

/** Those that none of these sets tracks, by their own name or through a link. */
export function untrackedInstructions(root: string, sets: readonly SkillSet[]): string[] {
  const real = (name: string): string => fs.realpathSync(path.resolve(root, name))
  const names = instructionFiles(root)
  const loose = names.length ? sets.flatMap(({ files }) => files.filter(({ skill }) => !skill)) : []
  const tracked = new Set(loose.map((file) => real(file.path)))
  return names.filter((name) => !tracked.has(real(name)))
}

export function describeUntracked(name: string): string {
  return `${name} is not tracked, so an edit to it makes no recording stale. If the agent reads it, add it to "skills" in replayer.yaml.`
}
