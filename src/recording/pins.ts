import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import type { Checkout } from './checkout.ts'
import type { SkillSet } from './skills.ts'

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
