// evals/evals.json, as the skill-creator skill of anthropics/skills writes it: many cases in one file.

import path from 'node:path'
import { z } from 'zod'
import { shown } from '../../system/files/read.ts'
import { statOf } from '../../system/files/walk.ts'
import { type Assertion, asText, type CaseFormat, type ForeignCase, isEmpty, lostKeys } from '../foreign-case.ts'
import { checked, readJson } from '../source-files.ts'

const FILE = z.preprocess(
  (value) => (Array.isArray(value) ? { evals: value } : value),
  z.looseObject({ skill_name: z.string().nullish(), evals: z.array(z.unknown()).min(1, 'the list is empty') }),
)

const EVAL = z.looseObject({
  id: z.union([z.number(), z.string()]).nullish(),
  name: z.string().nullish(),
  eval_name: z.string().nullish(),
  prompt: z.string(),
  expected_output: z.unknown().optional(),
  description: z.unknown().optional(),
  files: z.array(z.unknown()).nullish(),
  // The skill's schema says `expectations`, and its instructions say `assertions`. Files have either.
  expectations: z.array(z.unknown()).nullish(),
  assertions: z.array(z.unknown()).nullish(),
})

/** An assertion that is only a sentence. Any other key or type may turn its meaning round, as `not_contains` does. */
const SENTENCE = z.strictObject({
  id: z.unknown().optional(),
  name: z.string().optional(),
  text: z.string().optional(),
  description: z.string().optional(),
  type: z.enum(['qualitative', 'semantic', 'llm', 'llm_judge', 'behavior', 'behavioral']).optional(),
})

const HARMLESS = ['$schema', 'version', 'description', 'notes', 'tags', 'category']

function assertionOf(value: unknown): Assertion {
  if (typeof value === 'string') return { text: value }
  const { text, description } = SENTENCE.safeParse(value).data ?? {}
  const sentence = [text, description].filter(Boolean).join(': ')
  return sentence ? { text: sentence } : { text: asText(value), todo: 'skill-creator defines no such assertion' }
}

function read(file: string): (ForeignCase | Error)[] {
  const { skill_name, evals, ...others } = readJson(file, FILE)
  const folder = path.dirname(file)
  const home = path.basename(folder) === 'evals' ? path.dirname(folder) : folder
  // Paths start at the skill, but many files start them beside evals.json.
  const locate = (name: string): string =>
    !statOf(path.resolve(home, name)) && statOf(path.resolve(folder, name))
      ? path.relative(home, path.resolve(folder, name))
      : name

  const caseOf = (value: unknown, index: number): ForeignCase => {
    const one = checked(`${shown(file)}, eval ${index + 1}`, value, EVAL)
    const { id, name, eval_name, prompt, expected_output, description, files, expectations, assertions, ...rest } = one
    const graded = [...(expectations ?? []), ...(assertions ?? [])].map(assertionOf)
    const summary = isEmpty(expected_output) ? [] : [asText(expected_output)]
    const paths = (files ?? []).filter((entry) => typeof entry === 'string')
    const inline = (files ?? []).filter((entry) => typeof entry !== 'string')
    return {
      name: `${skill_name || path.basename(home)}-${name || eval_name || (id ?? index + 1)}`,
      prompt,
      assertions: graded.length ? graded : summary.map((text) => ({ text, todo: 'the eval has no expectations' })),
      background: [...(isEmpty(description) ? [] : [asText(description)]), ...(graded.length ? summary : [])],
      home,
      inputs: paths.map((entry) => locate(entry.replaceAll('\\', '/'))),
      answers: [path.relative(home, file)],
      losses: lostKeys({ ...others, ...rest, files: inline }, HARMLESS, { files: 'inputs that are not paths' }),
    }
  }

  return evals.map((value, index) => {
    try {
      return caseOf(value, index)
    } catch (error) {
      if (error instanceof Error) return error
      throw error
    }
  })
}

export const skillCreator: CaseFormat = {
  name: 'skill-creator',
  defines: (file, isNamed) => path.basename(file) === 'evals.json' || (isNamed && /\.json$/i.test(file)),
  ownsFolder: false,
  read,
}
