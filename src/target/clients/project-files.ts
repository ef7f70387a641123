import fs from 'node:fs'
import path from 'node:path'
import type { Skill, SkillSet } from '../../recording/skills.ts'
import { ReplayerError } from '../../system/errors.ts'
import { statOf } from '../../system/files/walk.ts'
import type { Driver } from './driver.ts'

/** The name of the folder that the client finds a skill in. */
export function placedName({ folder, name }: Skill): string {
  return /^\.+$/.test(path.posix.basename(folder))
    ? name.replace(/[^\p{L}\p{N}_-]/gu, '-')
    : path.posix.basename(folder)
}

export function refuseTwins({ skills }: SkillSet): void {
  for (const skill of skills) {
    const twin = skills.find((other) => placedName(other) === placedName(skill))
    if (twin && twin !== skill) {
      const remedy = 'Rename one, or list only one under "skills" in replayer.yaml.'
      throw new ReplayerError(`${twin.folder} and ${skill.folder} would be one skill to the client. ${remedy}`)
    }
  }
}

/** Clients also read such files in the folders below. No link is followed. */
function removeNamed(folder: string, names: readonly string[]): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const location = path.join(folder, entry.name)
    if (names.includes(entry.name)) fs.rmSync(location, { recursive: true, force: true })
    else if (entry.isDirectory() && entry.name !== 'node_modules') removeNamed(location, names)
  }
}

/**
 * Leaves the client only what a recording pins: the tracked files, and those in `named`, which the target names.
 * Each tracked skill is put where the client looks.
 */
export function arrangeProject(
  folder: string,
  { root, files }: SkillSet,
  driver: Driver,
  { named, instructions }: { named: readonly string[]; instructions: readonly string[] },
): void {
  const put = (name: string, content: string | Buffer, mode?: number): void => {
    const file = path.join(folder, name)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.rmSync(file, { force: true })
    fs.writeFileSync(file, content, { mode })
  }
  const isOwn = (name: string): boolean => name.split('/').some((part) => driver.ownFiles.includes(part))
  const tracked = new Set(files.map((file) => file.path))
  const contents = (from: string, names: string[]): { name: string; content: Buffer; mode?: number }[] =>
    names
      .filter((name) => isOwn(name) && !name.startsWith('../') && !driver.settingsFiles.test(name))
      .map((name) => ({ name, file: path.resolve(from, name) }))
      .filter(({ file }) => statOf(file)?.isFile())
      .map(({ name, file }) => ({ name, content: fs.readFileSync(file), mode: statOf(file)?.mode }))
  const words = [...instructions, ...named].map((word) => path.posix.normalize(word.replace(/^-[\w-]*=/, '')))
  const loose = files.filter(({ skill }) => !skill).map((file) => file.path)
  const kept = [
    ...contents(
      folder,
      words.filter((word) => !tracked.has(word) && !path.isAbsolute(word)),
    ),
    ...contents(root, loose),
  ]
  removeNamed(folder, [...driver.ownFiles, ...driver.skillsFolder.split('/', 1)])
  for (const { name, content, mode } of kept)
    put(name, name.endsWith('.md') && driver.adaptGuide ? driver.adaptGuide(content.toString()) : content, mode)

  for (const { path: name, skill } of files) {
    if (!skill) continue
    const source = path.resolve(root, name)
    const bytes = fs.readFileSync(source)
    const content = name === skill.guide && driver.adaptGuide ? driver.adaptGuide(bytes.toString()) : bytes
    const inside = path.relative(path.resolve(root, skill.folder), source)
    put(path.join(driver.skillsFolder, placedName(skill), inside), content, statOf(source)?.mode)
  }

  // The sandbox has nothing above it, so a repository's instructions go before the project's own.
  const [usual = ''] = instructions
  const above = loose.filter((name) => name.startsWith('../') && instructions.includes(name.replace(/^(\.\.\/)+/, '')))
  if (!above.length) return
  const parts = [...above.map((name) => path.resolve(root, name)), path.join(folder, usual)].filter((file) =>
    statOf(file),
  )
  put(usual, parts.map((file) => fs.readFileSync(file, 'utf8')).join('\n\n'))
}
