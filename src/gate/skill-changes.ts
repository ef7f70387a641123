import fs from 'node:fs'
import path from 'node:path'
import type { Settings } from '../config/settings.ts'
import type { Pins } from '../recording/pins.ts'
import { DEFAULT_SKILLS, readSkillHeader, type SkillSet } from '../recording/skills.ts'
import { contentHash, contentOf } from '../recording/tracked-files.ts'
import { isLitter, isWithin, placesAbove, relativeTo, statOf } from '../system/files/walk.ts'
import { groupBy } from '../system/group.ts'
import type { Base } from './base.ts'

export interface SkillChange {
  /** Relative to the project, as pins spell it. */
  file: string
  /** Whether every agent sees the change, loaded or not: a skill's name or description, or a skill added or removed. */
  isSeenByAll: boolean
  exists: boolean
  /** Where it really is, in the working tree and in the base's copy. */
  location: string
  onBase: string
}

function summaryOf(file: string): string | undefined {
  if (!statOf(file)?.isFile()) return undefined
  const content = contentOf(file).toString()
  const header = readSkillHeader(content)
  return header ? `${header.name}\n${header.description}` : content
}

/** The skill files that differ from the base in more than their line ends, under the `skills` of either side. */
export function skillChanges(
  root: string,
  base: Base,
  settings: readonly Settings[],
  tracked: readonly SkillSet[],
): SkillChange[] {
  const folders = [...new Set(settings.flatMap(({ skills }) => skills ?? DEFAULT_SKILLS))].map((entry) =>
    path.resolve(root, entry),
  )
  // git knows a linked file by where it really is, and a submodule as one path.
  const names = [...new Set(tracked.flatMap(({ files }) => files.map((file) => file.path)))]
  const within = groupBy(
    names.flatMap((name) => placesAbove(fs.realpathSync(path.join(root, name))).map((place) => ({ name, place }))),
    ({ place }) => place,
  )
  const changed = base.changedFiles.flatMap((location) => {
    const linked = (within.get(location) ?? []).map(({ name }) => ({ location, file: name }))
    const isUnder = folders.some((folder) => isWithin(folder, location)) && !isLitter(location)
    return linked.length || !isUnder ? linked : [{ location, file: relativeTo(root, location) }]
  })
  const inBase = base.inCopy
  base.fetch(changed.map(({ location }) => location))
  const hashOf = (file: string): string | undefined => (statOf(file)?.isFile() ? contentHash(file) : undefined)
  return changed
    .filter(({ location }) => statOf(location)?.isDirectory() || hashOf(location) !== hashOf(inBase(location)))
    .map(({ location, file }) => ({
      file,
      location,
      onBase: inBase(location),
      exists: statOf(location) !== undefined,
      isSeenByAll: path.basename(file) === 'SKILL.md' && summaryOf(location) !== summaryOf(inBase(location)),
    }))
}

/** Whether a transcript with these pins depends on a change. `skills` is the case's `skills` setting. */
export function dependsOn({ file, isSeenByAll }: SkillChange, pins: Pins, skills: Settings['skills']): boolean {
  if (file in pins.skills) return true
  if (!(skills ?? DEFAULT_SKILLS).some((entry) => isWithin(path.resolve(entry), path.resolve(file)))) return false
  return isSeenByAll || !placesAbove(path.posix.dirname(file)).some((folder) => pins.summaries?.[`${folder}/SKILL.md`])
}
