import fs from 'node:fs'
import path from 'node:path'
import { CREDENTIALS, isWithin, relativeTo } from '../../system/files/walk.ts'

/** Where a path really leads, even if its last parts do not exist yet. A dangling link is followed too. */
function realLocation(location: string, hops = 0): string {
  if (fs.existsSync(location)) return fs.realpathSync(location)
  const folder = realLocation(path.dirname(location), hops)
  const last = path.join(folder, path.basename(location))
  const isLink =
    fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() &&
    fs.lstatSync(last, { throwIfNoEntry: false })?.isSymbolicLink()
  if (isLink && hops > 20) throw new Error('That path is a loop of links.')
  return isLink ? realLocation(path.resolve(folder, fs.readlinkSync(last)), hops + 1) : last
}

/**
 * The folders that an agent may reach. Paths are relative to the first; any other is reached through its own name.
 * A path counts by where it really leads, so a link cannot get out, or get at a hidden file.
 */
export class FileAccess {
  readonly roots: string[]
  readonly #hidden: string[]

  constructor(roots: readonly string[], hidden: readonly string[] = []) {
    this.roots = roots.map((root) => realLocation(path.resolve(root)))
    this.#hidden = hidden.map((location) => realLocation(path.resolve(location)))
  }

  allows(location: string): boolean {
    return [location, realLocation(location)].every((one) => {
      const root = this.#rootOf(one)
      if (!root || this.#hidden.some((hidden) => isWithin(hidden, one) && isWithin(root, hidden))) return false
      return !relativeTo(root, one)
        .split('/')
        .some((name) => CREDENTIALS.test(name))
    })
  }

  /** The real location of a path that an agent gave. */
  locate(given: string): string {
    const [first = '', ...others] = this.roots
    const [head, ...rest] = path.posix.normalize(given).split('/')
    const named = others.find((root) => path.basename(root) === head)
    const location = named ? path.resolve(named, ...rest) : path.resolve(first, given)
    if (this.allows(location)) return realLocation(location)
    throw new Error(`${given} is outside the folders that you may use, or is hidden.`)
  }

  /** A location as the agent should spell it. It shows nothing of this machine. */
  nameOf(location: string): string {
    const root = this.#rootOf(location) ?? ''
    return path.posix.join(root === this.roots[0] ? '' : path.basename(root), relativeTo(root, location))
  }

  /** The innermost root that holds a location. */
  #rootOf(location: string): string | undefined {
    return this.roots.filter((root) => isWithin(root, location)).sort((a, b) => b.length - a.length)[0]
  }
}
