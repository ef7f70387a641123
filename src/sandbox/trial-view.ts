import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import { repositoryOf } from '../recording/tracked-files.ts'
import { isFolder, isWithin, relativeTo, statOf } from '../system/files/walk.ts'
import { realOf } from './trial-files.ts'

/** What bubblewrap shows a trial of this machine, which is otherwise all there, read-only. */
export interface View {
  /** The trial's own folder. */
  top: string
  /** The real project, and its copy. */
  root: string
  folder: string
  hidden: readonly string[]
  /** Shown from the copy, or not at all. */
  barred: readonly string[]
}

export const CONFINEMENT = [
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--unshare-pid', '--proc', '/proc'],
  ...['--cap-drop', 'ALL', '--die-with-parent'],
]
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'pyvenv.cfg']
const MOST_LINKS = 40

/** A folder's repository. For a worktree or a submodule, also the real .git, and the checkout that it lies in. */
function checkoutsOf(folder: string): string[] {
  const top = repositoryOf(folder)
  const pointer = path.join(top, '.git')
  const named = statOf(pointer)?.isFile() && /^gitdir: (.+)/.exec(fs.readFileSync(pointer, 'utf8'))?.[1]
  if (!named) return [top, pointer]
  const common = path.resolve(top, named.trim()).replace(/\/worktrees\/[^/]+$/, '')
  return [top, common, common.replace(/\/\.git(\/.*)?$/, '')]
}

/** The homes, and all that holds these copies of the project or their answers. */
export function hiddenPlaces(env: Env, roots: readonly string[]): string[] {
  const answers = roots.flatMap((root) => ['cases', 'fixtures', 'issues'].map((name) => path.join(root, name)))
  const checkouts = roots.flatMap((root) => [root, ...checkoutsOf(realOf(root) ?? root)])
  const places = [env.HOME, os.homedir(), ...checkouts, ...answers].flatMap((one) => (one && realOf(one)) || [])
  return [...new Set(places)].filter((place) => place !== '/' && isFolder(place))
}

/** The links in a folder, and in its npm scopes. */
export function linksIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const location = path.join(folder, entry.name)
      if (entry.isSymbolicLink()) return location
      return entry.name.startsWith('@') ? linksIn(location) : []
    })
  } catch {
    return []
  }
}

/** A program or a folder of them, with what it was installed with. */
export function withInstallation(location: string): string[] {
  const real = realOf(location)
  if (!real) return []
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0]
  if (modules) return [location, modules]
  const folder = isFolder(real) ? real : path.dirname(real)
  const above = path.dirname(folder)
  if (path.basename(folder) === 'shims') return [location, above]
  if (path.basename(folder) !== 'bin') return [location]
  return [location, folder, ...BESIDE_BIN.map((name) => path.join(above, name))]
}

/** What the programs on a PATH need. The system's own folders link to nothing private. */
export function onPath(PATH: readonly string[]): string[] {
  const folders = PATH.filter((one) => path.isAbsolute(one) && !/^(\/usr)?\/s?bin$/.test(one))
  return [...new Set(folders)].flatMap((folder) => [folder, ...linksIn(folder)]).flatMap(withInstallation)
}

/** Every link that is followed on the way to a file. */
function linksTo(location: string, found = new Map<string, string>()): Map<string, string> {
  let here = '/'
  for (const part of location.split('/')) {
    const next = path.join(here, part)
    if (found.size < MOST_LINKS && !found.has(next) && fs.lstatSync(next).isSymbolicLink()) {
      const target = fs.readlinkSync(next)
      linksTo(path.isAbsolute(target) ? target : `${here}/${target}`, found.set(next, target))
    }
    here = realOf(next) ?? next
  }
  return found
}

/**
 * Arguments for bubblewrap. `needed` is what programs seem to need: it never uncovers a whole hidden place or the
 * answers, and a part of the project is shown from the copy. `shows` is taken as it is. Both are read-only.
 */
export function mountsOf(
  { top, root, folder, hidden, barred }: View,
  needed: readonly string[],
  shows: readonly string[],
): string[] {
  const mounts = new Map<string, string[]>()
  const links = new Map<string, string>()
  const shared = ['/tmp', os.tmpdir()].flatMap((one) => realOf(one) ?? [])
  for (const place of shared) mounts.set(place, ['--bind', place])
  for (const place of [...hidden, path.dirname(top)]) mounts.set(place, ['--tmpfs'])
  mounts.set(top, ['--bind', top])
  const covers = [...hidden, path.dirname(top), ...shared]

  for (const location of new Set([...shows, ...needed])) {
    const real = realOf(location)
    if (!real || isWithin(top, real)) continue
    const [name, isAsked] = [relativeTo(root, real), shows.includes(location)]
    if (!isAsked && real.split('/').includes('.git')) continue
    if (real !== location) for (const [link, target] of linksTo(path.resolve(location))) links.set(link, target)
    if (mounts.has(real) || !covers.some((place) => isWithin(place, real))) continue
    // The agent may have made a link of its copy, which must not bring in what it leads to.
    const copy = path.join(folder, name)
    const isCopied = !isAsked && isWithin(root, real) && realOf(copy) === copy
    if (!isAsked && !isCopied && barred.some((place) => isWithin(place, real))) continue
    mounts.set(real, ['--ro-bind', isCopied ? copy : real])
  }
  for (const [link, target] of links) mounts.set(link, ['--symlink', target])

  const placed: [location: string, how: string[]][] = []
  for (const [location, how] of [...mounts].sort(([a], [b]) => a.length - b.length)) {
    const [around] = placed.findLast(([above]) => location.startsWith(`${above}/`))?.[1] ?? ['--ro-bind']
    if (how[0] === around || (how[0] === '--symlink' && around !== '--tmpfs')) continue
    placed.push([location, how])
  }
  return placed.flatMap(([location, how]) => [...how, location])
}
