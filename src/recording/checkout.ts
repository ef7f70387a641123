import fs from 'node:fs'
import path from 'node:path'
import type { Case } from '../config/cases.ts'
import { filesBelow, isCredential } from '../system/files/walk.ts'
import type { Hashes } from './pins.ts'
import { readSkills, type SkillSet } from './skills.ts'
import { NO_SNAPSHOT, readSnapshotFiles, type SnapshotFiles } from './snapshot-pin.ts'
import { findTargetFiles, type TargetFiles, targetFileHash, writeStamp } from './target-files.ts'
import { contentHash, ignoredBelow } from './tracked-files.ts'

/** In place of a hash, for a file that the agent writes. It is not compared. */
export const OUTPUT = 'output'

/** A target's files as they were when a run first looked. */
interface Seen extends TargetFiles {
  hashes: Map<string, string | undefined>
  stamps?: Map<string, string>
}

/** The files that recordings depend on, as they are now. Each is hashed once, however many cases share it. */
export class Checkout {
  readonly #root: string
  /** Those hashed so far, by their `skills` setting. */
  readonly skillSets: Map<string, SkillSet>
  readonly #targets = new Map<string, Seen>()
  readonly #snapshots = new Map<string, SnapshotFiles>()
  readonly #ignoredInCases: (relative: string) => boolean

  constructor(root: string, skillSets = new Map<string, SkillSet>()) {
    this.#root = root
    this.skillSets = skillSets
    this.#ignoredInCases = ignoredBelow(path.join(root, 'cases'))
  }

  skillsOf({ settings }: Pick<Case, 'settings'>): SkillSet {
    const key = JSON.stringify(settings.skills ?? null)
    const set = this.skillSets.get(key) ?? readSkills(this.#root, settings.skills)
    this.skillSets.set(key, set)
    return set
  }

  /** The paths in a case's folder of its prompt and inputs, with those that git ignores apart. */
  caseFileNames({ id, folder }: Case): { kept: string[]; ignored: string[] } {
    const inputs = filesBelow(path.join(folder, 'inputs')).map((input) => `inputs/${input}`)
    const isIgnored = (name: string): boolean =>
      name !== '.' && (isIgnored(path.posix.dirname(name)) || this.#ignoredInCases(`${id}/${name}`))
    const prompt = fs.existsSync(path.join(folder, 'prompt.md')) ? ['prompt.md'] : []
    return {
      kept: [...prompt, ...inputs.filter((name) => !isIgnored(name))],
      ignored: inputs.filter((name) => isIgnored(name) && !isCredential(name)),
    }
  }

  /** The hashes of those files. */
  casePins(testCase: Case): { case: Hashes; ignored: Hashes } {
    const { kept, ignored } = this.caseFileNames(testCase)
    const hashed = (names: string[]): Hashes =>
      Object.fromEntries(names.map((name) => [name.normalize('NFC'), contentHash(path.join(testCase.folder, name))]))
    return { case: hashed(kept), ignored: hashed(ignored) }
  }

  /** It is hashed again only where one of its files has been touched. */
  snapshotOf(testCase: Case): SnapshotFiles | undefined {
    const files = readSnapshotFiles(testCase, this.#snapshots.get(testCase.id))
    if (files) this.#snapshots.set(testCase.id, files)
    return files
  }

  snapshotPin(testCase: Case): string {
    return this.snapshotOf(testCase)?.pin ?? NO_SNAPSHOT
  }

  /** The files that a target's words name. */
  targetFiles(owner: Pick<Case, 'settings'>, words: readonly string[]): Seen {
    const key = JSON.stringify([words, owner.settings.skills])
    const seen = this.#targets.get(key) ?? { ...findTargetFiles(this.#root, words), hashes: new Map() }
    this.#targets.set(key, seen)
    return seen
  }

  /** The hashes of those files, and of `more`, where they exist. */
  targetHashes(owner: Pick<Case, 'settings'>, words: readonly string[], more: readonly string[] = []): Hashes {
    const { names, hashes } = this.targetFiles(owner, words)
    return Object.fromEntries(
      [...names, ...more].flatMap((name) => {
        if (!hashes.has(name)) hashes.set(name, targetFileHash(name, words, this.skillsOf(owner)))
        const hash = hashes.get(name)
        return hash ? [[name.normalize('NFC'), hash]] : []
      }),
    )
  }

  /**
   * Hashes a target's files before its agent runs. The function that it returns gives their pins afterwards, when it
   * shows which of them the agent writes, such as the file of `--log=run.log`.
   */
  pinTarget(owner: Pick<Case, 'settings'>, words: readonly string[]): () => Hashes {
    const [seen, skills] = [this.targetFiles(owner, words), this.skillsOf(owner)]
    const before = this.targetHashes(owner, words)
    seen.stamps ??= new Map(seen.names.map((name) => [name, writeStamp(name, skills)]))
    const { stamps } = seen
    return () => {
      const { names } = findTargetFiles(this.#root, words)
      const written = names.filter((name) => writeStamp(name, skills) !== (stamps.get(name) ?? ''))
      return { ...before, ...Object.fromEntries(written.map((name) => [name.normalize('NFC'), OUTPUT])) }
    }
  }
}
