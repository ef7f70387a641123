import fs from 'node:fs'
import path from 'node:path'
import { type Case, caseOf } from '../config/cases.ts'
import { SETTINGS_FILE } from '../config/project.ts'
import { isCode } from '../recording/target-files.ts'
import type { Trial } from '../recording/trial-file.ts'
import { Session } from '../run/session.ts'
import { hasSamePins } from '../run/store-trials.ts'
import { realOf } from '../sandbox/trial-files.ts'
import { linksIn } from '../sandbox/trial-view.ts'
import { messageOf } from '../system/errors.ts'
import { isWithin, placesAbove, relativeTo, statOf } from '../system/files/walk.ts'
import { runsOtherSkills, targetWords } from '../target/target-types.ts'
import type { Base } from './base.ts'
import type { SkillChange } from './skill-changes.ts'

/** How a case is run on the base: with its skills, target, files, prompt and inputs, in today's snapshot. */
export interface Control {
  session: Session
  testCase: Case
}

const LOCKFILE =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|bun|uv|poetry|pdm|Pipfile)\.lock|requirements.*\.txt)$/

/** The base, made ready to run. Nothing is copied until a case needs a control. */
export class Controls {
  readonly #head: Session
  readonly #base: Base
  /** The changed files that are neither skills nor tests, and so may be part of the agent. */
  readonly #changed: string[]
  readonly #edited: Set<string>
  readonly #obstacles = new Map<string, string | undefined>()
  #session?: Session

  constructor(head: Session, base: Base, skills: readonly SkillChange[]) {
    const { root } = head.project
    const isSkill = new Set(skills.map(({ location }) => location))
    this.#head = head
    this.#base = base
    this.#edited = new Set(skills.map(({ file }) => file))
    this.#changed = base.changedFiles.filter((file) => {
      const name = relativeTo(root, file)
      return !isSkill.has(file) && name !== SETTINGS_FILE && !/^(cases|fixtures|issues)\//.test(name)
    })
  }

  /** Why a case can have no control, as far as its settings show. */
  lack(today: Case): string | undefined {
    const { id } = today
    const { ids, note, project } = this.#base
    if (!ids.includes(id)) return 'the case is new'
    const { target } = caseOf(project, id).settings
    if (note || !target) return `the base has no ${note ? 'settings that can be read' : 'target'}`
    if (runsOtherSkills(target, this.#head.checkout.snapshotOf(today) !== undefined)) return undefined
    const remedy = ['command', 'module'].includes(target.type) ? '. Add "isolate: true" to it' : ''
    return `the base's ${target.type} target does not run in a sandbox${remedy}`
  }

  /** Whether today's target can be run on other skills, as `blame` needs. */
  canVarySkills(today: Case): boolean {
    const { target } = today.settings
    return target !== undefined && runsOtherSkills(target, this.#head.checkout.snapshotOf(today) !== undefined)
  }

  #place(today: Case): Control {
    const session = this.#open()
    const testCase = { ...caseOf(session.project, today.id), fixtures: today.fixtures }
    this.#lendInputs(today, testCase)
    return { session, testCase }
  }

  /** A case's control, or why it can have none. */
  of(today: Case): Control | string {
    try {
      const lack = this.lack(today)
      if (lack) return lack
      const { session, testCase } = this.#place(today)
      const key = JSON.stringify([testCase.settings.target, testCase.settings.skills, today.settings.skills])
      if (!this.#obstacles.has(key)) this.#obstacles.set(key, this.#obstacle(today, testCase, session))
      return this.#obstacles.get(key) ?? { session, testCase }
    } catch (error) {
      return `the base cannot be set up (${this.#base.relative(messageOf(error))})`
    }
  }

  /** Whether stored controls ran what the base holds now, in today's snapshot. They may, though no more can be run. */
  areFresh(today: Case, controls: readonly Trial[]): boolean {
    if (this.lack(today)) return false
    const { session, testCase } = this.#place(today)
    return hasSamePins(session.checkout, testCase, controls)
  }

  #open(): Session {
    if (this.#session) return this.#session
    const { project, top } = this.#base
    const { root } = this.#head.project
    this.#base.fetchAll()
    const packages = this.#base.files.filter((file) => path.basename(file) === 'package.json').map(path.dirname)
    for (const folder of new Set([...packages, ...placesAbove(root)])) this.#lend(path.join(folder, 'node_modules'))
    const repository = path.resolve(root, project.settings.investigate.repository)
    const investigate = { ...project.settings.investigate, ...(!isWithin(top, repository) && { repository }) }
    const settings = { ...project.settings, investigate }
    this.#session = new Session({ ...project, settings, env: this.#head.project.env }, 'live', { origin: this.#head })
    return this.#session
  }

  /** Links what is installed or built, and so is not in git, into the copy. */
  #lend(location: string): void {
    const copy = this.#base.inCopy(location)
    if (!isWithin(this.#base.top, location) || !statOf(location) || !statOf(path.dirname(copy))) return
    if (!fs.lstatSync(copy, { throwIfNoEntry: false })) fs.symlinkSync(location, copy)
  }

  /** Inputs that git ignores belong to the incident, and to neither side. */
  #lendInputs(today: Case, onBase: Case): void {
    for (const name of this.#head.checkout.caseFileNames(today).ignored) {
      const copy = path.join(onBase.folder, name)
      if (!statOf(copy)) fs.cpSync(path.join(today.folder, name), copy, { dereference: true })
    }
  }

  /** What would make the base's run share the change, or lack something that the base had. Either could excuse a harm. */
  #obstacle(today: Case, onBase: Case, { checkout }: Session): string | undefined {
    const { root } = this.#head.project
    const { top, inCopy } = this.#base
    const named = (file: string): string => relativeTo(root, file)
    const isChanged = new Set(this.#base.changedFiles)
    const words = targetWords(onBase.settings)

    const lockfile = this.#changed.find(
      (file) => LOCKFILE.test(path.basename(file)) && (isWithin(path.dirname(file), root) || isWithin(root, file)),
    )
    if (lockfile) return `${named(lockfile)} changed, and it would run with today's packages`

    const { names, ignored } = this.#head.checkout.targetFiles(onBase, words)
    const built = ignored.find((name) => isCode(name) || !path.extname(name))
    if (built && this.#changed[0])
      return `git ignores the target's ${built}, which may be built from ${named(this.#changed[0])}`
    for (const word of [...words, ...ignored]) {
      const missing = placesAbove(path.resolve(root, word)).findLast(
        (place) => isWithin(top, place) && !statOf(inCopy(place)),
      )
      if (missing && !this.#base.changedBelow(missing).length) this.#lend(missing)
    }

    const skills = checkout.skillsOf(onBase).files.map((file) => path.resolve(inCopy(root), file.path))
    const packages = [root, top].flatMap((folder) => linksIn(path.join(folder, 'node_modules')))
    const absolute = words.flatMap((word) => word.split(/[\s=]/)).filter(path.isAbsolute)
    for (const real of [...skills, ...packages, ...absolute].flatMap((place) => realOf(place) ?? [])) {
      if (!isWithin(top, real) || (isWithin(real, root) && !absolute.includes(real))) continue
      const shared = isChanged.has(real) ? real : this.#changed.find((file) => isWithin(real, file))
      if (shared) return `it would reach today's ${named(shared)}, through a link or an absolute path`
    }

    const needed = [...this.#head.checkout.skillsOf(today).files.map((file) => file.path), ...names]
    const lacking = needed.find((name) => {
      const location = path.resolve(root, name)
      const isNew = this.#edited.has(name) || isChanged.has(realOf(location) ?? location) || name.endsWith('/')
      return !isNew && statOf(location) && !statOf(inCopy(location))
    })
    return lacking && `${lacking} is in a submodule or outside the repository, so the base's copy lacks it`
  }
}
