import fs from 'node:fs'
import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { filesBelow } from '../system/files/walk.ts'
import { readSkills, type SkillSet } from './skills.ts'
import { contentHash, ignoredBelow } from './tracked-files.ts'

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
