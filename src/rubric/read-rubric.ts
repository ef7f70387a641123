import { type Case, caseIdProblem } from '../config/cases.ts'
import { messageOf } from '../system/errors.ts'
import { readText, shown } from '../system/files/read.ts'
import { MOST_RUBRIC_BYTES, parseRubric } from './parse-rubric.ts'
import type { Rubric } from './rubric.ts'

function unusable(problem: string): Rubric {
  const title = 'The rubric can be read'
  return { items: [{ line: 1, title, text: title, checks: [], problem }], warnings: [] }
}

/** A case's rubric. One that cannot be read becomes a single red item, so that it stops no other case. */
export function readRubric({ id, rubricFile }: Pick<Case, 'id' | 'rubricFile'>): Rubric {
  const badId = caseIdProblem(id)
  if (badId) return unusable(`${badId} Rename its folders in cases/ and fixtures/.`)
  try {
    const text = readText(rubricFile, MOST_RUBRIC_BYTES)
    if (text !== undefined) return parseRubric(text)
    return unusable(`${shown(rubricFile)} does not exist. Write it, with that exact name, or remove the case's folder.`)
  } catch (error) {
    return unusable(messageOf(error))
  }
}
