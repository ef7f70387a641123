import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { byText } from '../text/compare.ts'

/** What editors, interpreters and desktops leave behind, and no agent reads. */
const LITTER =
  /^(\.git|node_modules|__pycache__|\.DS_Store|Thumbs\.db|desktop\.ini|\._.*|\.#.*|.*~|\..*\.sw[a-p]|.*\.replayer-tmp)$/

/** The names of files and folders that may hold credentials, which no agent reads. */
export const CREDENTIALS =
  /^(\.env(rc|\..*)?|.*\.env|\.git|\.github_token|\.git-credentials|\.(npm|net|pypi|yarn)rc(\.yml)?|\.pgpass|\.my\.cnf|\.(ssh|aws|kube|gnupg|docker|azure|investibook|replayer)|kubeconfig|credentials(\.\w+)?(?<!\.(ts|js|py|go|rs|rb|md|java))|id_(rsa|dsa|ecdsa|ed25519).*|.*\.(pem|key|p12|pfx|jks|keystore|tfstate|tfvars))$/i

export function isLitter(file: string): boolean {
  return file
    .split(path.sep)
    .slice(-2)
    .some((name) => LITTER.test(name))
}

export function isFolder(file: string): boolean {
  return statOf(file)?.isDirectory() ?? false
}

/** Follows links. A dangling or circular one is nothing. */
export function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder).sort(byText)
  } catch (error) {
    if (isFolder(folder)) throw error
    return []
  }
}

/** Every file below a folder, through links, as sorted relative paths with forward slashes. */
export function filesBelow(folder: string, skip: (relative: string) => boolean = () => false): string[] {
  const visit = (relative: string, above: string[]): string[] => {
    const here = path.join(folder, relative)
    const real = fs.realpathSync(here)
    if (above.includes(real)) return []
    return namesIn(here).flatMap((name) => {
      const child = relative ? `${relative}/${name}` : name
      const stat = LITTER.test(name) || skip(child) ? undefined : statOf(path.join(here, name))
      if (stat?.isDirectory()) return visit(child, [...above, real])
      return stat?.isFile() ? [child] : []
    })
  }
  return isFolder(folder) ? visit('', []) : []
}

/** A path relative to a folder, with forward slashes, as stored files and messages spell it. */
export function relativeTo(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, '/')
}

/** Whether any part of a path with forward slashes is one of `CREDENTIALS`. */
export function isCredential(relative: string): boolean {
  return relative.split('/').some((name) => CREDENTIALS.test(name))
}

/** A path, and each folder above it, as far as it names them. */
export function placesAbove(file: string): string[] {
  const above = path.dirname(file)
  return above === file || above === '.' ? [file] : [file, ...placesAbove(above)]
}

export function isWithin(folder: string, file: string): boolean {
  const relative = path.relative(folder, file)
  return relative !== '..' && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative)
}

/** The path of something that ships with this package. */
export function packageFile(...parts: string[]): string {
  return path.join(path.dirname(createRequire(import.meta.url).resolve('vitest-replayer/package.json')), ...parts)
}
