import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { filesBelow } from '../system/files/walk.ts'
import { readSkills, type SkillSet } from './skills.ts'
import { contentHash, ignoredBelow } from './tracked-files.ts'

const hashes = z.record(z.string(), z.string())

export const pinsSchema = z.object({
  /** The folders of the skills that were loaded, where the transcript shows them. */
  loaded: z.array(z.string()).optional(),
  skills: hashes,
  /** The name and description of each skill that was not loaded, by its SKILL.md. */
  summaries: hashes.optional(),
  /** prompt.md and inputs/, relative to the case's folder. */
  case: hashes,
  /** Only for a live run. Hashed like the rest, because a command line can hold a secret. */
  target: hashes.optional(),
})

/** Content hashes of all that a transcript depends on. */
export type Pins = z.infer<typeof pinsSchema>
export type Hashes = Record<string, string>

export function skillPins(
  { files, skills }: SkillSet,
  loaded?: string[],
): Pick<Pins, 'loaded' | 'skills' | 'summaries'> {
  const counted = files.filter(({ skill }) => !loaded || !skill || loaded.includes(skill.folder))
  const pinned = Object.fromEntries(counted.map((file) => [file.path, file.hash]))
  if (!loaded) return { skills: pinned }
  const others = skills.filter(({ folder }) => !loaded.includes(folder))
  return { loaded, skills: pinned, summaries: Object.fromEntries(others.map(({ guide, summary }) => [guide, summary])) }
}

/** Something that differs between a recording and the checkout. */
export interface Change {
  kind: 'skill' | 'case' | 'target' | 'trials'
  /** As in "skills/slow-query/SKILL.md changed after this recording". */
  message: string
}

function differences(kind: Change['kind'], then: Hashes, now: Hashes, name: (key: string) => string): Change[] {
  return [...new Set([...Object.keys(then), ...Object.keys(now)])]
    .filter((key) => then[key] !== now[key])
    .map((key) => {
      const verb = key in then ? (key in now ? 'changed' : 'was removed') : 'was added'
      return { kind, message: `${name(key)} ${verb} after this recording` }
    })
}

/** `target` is today's pins of the case's target. */
export function changesSince(pins: Pins, testCase: Case, checkout: Checkout, target: Hashes): Change[] {
  const now = skillPins(checkout.skillsOf(testCase), pins.loaded)
  return [
    ...differences('skill', pins.skills, now.skills, (file) => file),
    ...differences('skill', pins.summaries ?? {}, now.summaries ?? {}, (file) => `the name or description in ${file}`),
    ...differences('case', pins.case, checkout.caseFiles(testCase), (file) => `cases/${testCase.id}/${file}`),
    ...(pins.target ? differences('target', pins.target, target, (key) => `the target's ${key}`) : []),
  ]
}

/** The files that recordings depend on, as they are now. Each skill is hashed once, however many cases share it. */
export class Checkout {
  readonly #root: string
  /** Those hashed so far, by their `skills` setting. */
  readonly skillSets: Map<string, SkillSet>
  #ignoredInCases?: (relative: string) => boolean

  constructor(root: string, skillSets = new Map<string, SkillSet>()) {
    this.#root = root
    this.skillSets = skillSets
  }

  skillsOf({ settings }: Pick<Case, 'settings'>): SkillSet {
    const key = JSON.stringify(settings.skills ?? null)
    const set = this.skillSets.get(key) ?? readSkills(this.#root, settings.skills)
    this.skillSets.set(key, set)
    return set
  }

  /** The hashes of a case's prompt and inputs, by their paths in its folder. */
  caseFiles({ id, folder }: Case): Record<string, string> {
    const isIgnored = (input: string): boolean => {
      this.#ignoredInCases ??= ignoredBelow(path.dirname(folder))
      return this.#ignoredInCases(`${id}/inputs`) || this.#ignoredInCases(`${id}/inputs/${input}`)
    }
    const inputs = filesBelow(path.join(folder, 'inputs'), isIgnored).map((input) => `inputs/${input}`)
    const names = [...(fs.existsSync(path.join(folder, 'prompt.md')) ? ['prompt.md'] : []), ...inputs]
    return Object.fromEntries(names.map((name) => [name.normalize('NFC'), contentHash(path.join(folder, name))]))
  }
}
