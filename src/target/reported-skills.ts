import path from 'node:path'
import type { SkillSet } from '../recording/skills.ts'
import { contentOf } from '../recording/tracked-files.ts'
import { ReplayerError } from '../system/errors.ts'
import { sha256 } from '../system/files/hash.ts'
import { readBytes } from '../system/files/read.ts'

/** A backend may spell a path from the project's root, from its skills folder, or from its own disk's root. */
function isSameFile(tracked: string, reported: string): boolean {
  return `/${tracked}`.endsWith(`/${reported}`) || reported.endsWith(`/${tracked}`)
}

function hasHash(file: string, hash: string): boolean {
  const wanted = hash.toLowerCase().replace(/^sha256[:-]/, '')
  const content = contentOf(file)
  const crlf = typeof content === 'string' ? content.replaceAll('\n', '\r\n') : content
  return [readBytes(file) ?? '', content, crlf].some((form) => sha256(form) === wanted)
}

/**
 * Compares the skills that a target says it has with the checkout, and refuses a mismatch.
 * Returns whether every tracked file is vouched for.
 */
export function verifySkills({ root, files, skills }: SkillSet, report: Record<string, string> = {}): boolean {
  const reported = Object.entries(report).map(([name, hash]) => ({
    name: path.posix.normalize(name.replaceAll('\\', '/')),
    hash,
  }))
  if (!reported.length || !files.length) return false
  const vouched = new Set<string>()
  const homes = skills.map(({ folder }) => `${path.posix.dirname(folder)}/`)
  const mismatches = reported.flatMap(({ name, hash }) => {
    const candidates = files.filter((file) => isSameFile(file.path, name))
    const equal = candidates.filter((file) => hasHash(path.join(root, file.path), hash))
    for (const file of equal.length ? equal : candidates) vouched.add(file.path)
    if (candidates.length) return equal.length ? [] : `its ${candidates[0]?.path} differs`
    return homes.some((home) => name.startsWith(home)) ? `it has ${name}, which the checkout does not` : []
  })
  mismatches.push(...skills.filter(({ guide }) => !vouched.has(guide)).map(({ guide }) => `it lacks ${guide}`))
  if (!mismatches.length) return files.every((file) => vouched.has(file.path))
  const remedy = "Deploy this checkout's skills to it, or restart it, then run again."
  throw new ReplayerError(
    `The agent is not running this checkout's skills: ${mismatches.slice(0, 5).join('; ')}.\n${remedy}`,
  )
}
