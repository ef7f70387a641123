import path from 'node:path'
import { z } from 'zod'
import { type Case, promptOf } from '../config/cases.ts'
import { digest } from '../system/files/hash.ts'
import { groupBy } from '../system/group.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { type Checkout, OUTPUT } from './checkout.ts'
import { loadsOf } from './loaded-skills.ts'
import type { SkillSet } from './skills.ts'
import { NO_SNAPSHOT, pinsFitting } from './snapshot-pin.ts'
import { contentHash } from './tracked-files.ts'

const hashes = z.record(z.string(), z.string())

/** A kind of pin that an older trial lacks is not compared. */
export const pinsSchema = z.object({
  /** The folders of the skills that were loaded, where the transcript shows them. */
  loaded: z.array(z.string()).optional(),
  skills: hashes,
  /** The name and description of each skill that was not loaded, by its SKILL.md. */
  summaries: hashes.optional(),
  /** All the files of each of those, by its folder. They count only if a later reading of the transcript sees it load. */
  unloaded: hashes.optional(),
  /** prompt.md and inputs/, relative to the case's folder. */
  case: hashes,
  /** The inputs that git ignores. A clone lacks them, so each counts only where it is present. */
  ignored: hashes.optional(),
  /** The case's snapshot, or `none`. */
  snapshot: z.string().optional(),
  /** This and the rest are only for a live run: its first message, which need not come from prompt.md. */
  prompt: z.string().optional(),
  /** Hashed like the rest, because a command line can hold a secret. */
  target: hashes.optional(),
  targetFiles: hashes.optional(),
})

/** Content hashes of all that a transcript depends on. */
export type Pins = z.infer<typeof pinsSchema>
export type Hashes = Record<string, string>
type SkillPins = Pick<Pins, 'loaded' | 'skills' | 'summaries' | 'unloaded'>

/** Most of a run's cases load the same few skills. */
const pinned = new WeakMap<SkillSet, Map<string, SkillPins>>()

function pinsOfLoaded(set: SkillSet, loaded?: string[]): SkillPins {
  const [known = new Map<string, SkillPins>(), key] = [pinned.get(set), JSON.stringify(loaded ?? null)]
  const pins = known.get(key) ?? hashesOf(set, loaded)
  pinned.set(set, known.set(key, pins))
  return pins
}

function hashesOf({ files, skills }: SkillSet, loaded?: string[]): SkillPins {
  const counted = files.filter(({ skill }) => !loaded || !skill || loaded.includes(skill.folder))
  const own = Object.fromEntries(counted.map((file) => [file.path, file.hash]))
  if (!loaded) return { skills: own }
  const others = skills.filter(({ folder }) => !loaded.includes(folder))
  const bySkill = groupBy(files, ({ skill }) => skill?.folder)
  const whole = (folder: string): string =>
    digest((bySkill.get(folder) ?? []).map((file) => `${file.path} ${file.hash}`).join('\n'))
  return {
    loaded,
    skills: own,
    summaries: Object.fromEntries(others.map(({ guide, summary }) => [guide, summary])),
    unloaded: Object.fromEntries(others.map(({ folder }) => [folder, whole(folder)])),
  }
}

/** Pins the skills that a transcript shows to have been loaded. In doubt, every skill counts. */
export function skillPins(set: SkillSet, transcript: Transcript, targetTexts?: readonly string[]): SkillPins {
  const { seen, doubt } = loadsOf(transcript, set, targetTexts)
  return pinsOfLoaded(set, doubt ? undefined : set.skills.map(({ folder }) => folder).filter((one) => seen.has(one)))
}

/** Something that differs between a recording and the checkout. */
export interface Change {
  kind: 'skill' | 'case' | 'target' | 'trials' | 'seal'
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

function without(all: Hashes, isLeftOut: (key: string, hash: string) => boolean): Hashes {
  return Object.fromEntries(Object.entries(all).filter(([key, hash]) => !isLeftOut(key, hash)))
}

/** What a recording is compared with. */
export interface Today {
  checkout: Checkout
  /** The pins of the case's target, and the words of its settings that may name files. */
  target(): { pins: Hashes; words: readonly string[] }
  /** Skill files that are known to have been edited, as the gate knows from git. */
  edited?: readonly string[]
}

/** Skills that the pins take as not loaded, and that today's reading of the transcript does not. */
function overlookedSkills(pins: Pins, transcript: Transcript, set: SkillSet, edited: readonly string[]): Change[] {
  const { unloaded: now = {} } = pinsOfLoaded(set, pins.loaded)
  // A skill that is new since the recording is reported as that.
  const open = Object.keys(now).filter(
    (folder) => pins.summaries?.[`${folder}/SKILL.md`] && pins.unloaded?.[folder] !== now[folder],
  )
  if (!open.length) return []
  const { seen, doubt } = loadsOf(transcript, set)
  return open.flatMap((folder): Change[] => {
    const hasChanged = pins.unloaded !== undefined || edited.some((file) => file.startsWith(`${folder}/`))
    const how = seen.get(folder) ?? (hasChanged && doubt ? `it may have been loaded, since ${doubt}` : undefined)
    if (!how) return []
    const message = pins.unloaded
      ? `${folder}/ changed after this recording, and ${how}`
      : `${folder}/ counts, because ${how}. This older recording holds no hash of it, so it cannot be known to be fresh`
    return [{ kind: 'skill', message }]
  })
}

function skillChanges(pins: Pins, set: SkillSet): Change[] {
  const now = pinsOfLoaded(set, pins.loaded)
  // An older trial may have pinned a file that git ignores.
  const isIgnoredAndSame = (file: string, hash: string): boolean =>
    set.ignored.some((name) => `${file}/`.startsWith(`${name}/`)) && contentHash(path.resolve(set.root, file)) === hash
  const then = set.ignored.length ? without(pins.skills, isIgnoredAndSame) : pins.skills
  return [
    ...differences('skill', then, now.skills, (file) => file),
    ...differences('skill', pins.summaries ?? {}, now.summaries ?? {}, (file) => `the name or description in ${file}`),
  ]
}

function caseChanges(pins: Pins, testCase: Case, checkout: Checkout): Change[] {
  const today = checkout.casePins(testCase)
  const now = { ...today.case, ...without(today.ignored, (file) => !pins.ignored && !(file in pins.case)) }
  const then = { ...without(pins.ignored ?? {}, (file) => !(file in now)), ...pins.case }
  const changes = differences('case', then, now, (file) => `cases/${testCase.id}/${file}`)
  if (pins.prompt && then['prompt.md'] === now['prompt.md'] && pins.prompt !== digest(promptOf(testCase)))
    changes.push({ kind: 'case', message: `the prompt is now "${promptOf(testCase)}", and this recording had another` })
  return changes
}

function snapshotChanges({ snapshot: then }: Pins, testCase: Case, checkout: Checkout): Change[] {
  if (!then) return []
  const now = checkout.snapshotOf(testCase)
  if (pinsFitting(now).includes(then)) return []
  const verb = then === NO_SNAPSHOT ? 'was added' : now ? 'changed' : 'was removed'
  return [{ kind: 'case', message: `fixtures/${testCase.id}/snapshot ${verb} after this recording` }]
}

function targetChanges({ target: then, targetFiles }: Pins, testCase: Case, { checkout, target }: Today): Change[] {
  if (!then) return []
  const { pins, words } = target()
  const changes = differences('target', then, pins, (key) => `the target's ${key}`)
  if (!targetFiles || changes.length) return changes
  const isOutput = (file: string): boolean => targetFiles[file] === OUTPUT
  const files = without(targetFiles, isOutput)
  const now = without(checkout.targetHashes(testCase, words, Object.keys(files)), isOutput)
  return differences('target', files, now, (file) => `the target's ${file}`)
}

export function changesSince(trial: { pins: Pins; transcript: Transcript }, testCase: Case, today: Today): Change[] {
  const { pins, transcript } = trial
  const set = today.checkout.skillsOf(testCase)
  return [
    ...skillChanges(pins, set),
    ...overlookedSkills(pins, transcript, set, today.edited ?? []),
    ...caseChanges(pins, testCase, today.checkout),
    ...snapshotChanges(pins, testCase, today.checkout),
    ...targetChanges(pins, testCase, today),
  ]
}
