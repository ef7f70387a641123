import { parentPort, workerData } from 'node:worker_threads'
import { caseOf } from '../../config/cases.ts'
import { readRubric } from '../../rubric/rubric.ts'
import { Session } from '../../run/session.ts'
import { runAndKeep } from '../suite.ts'
import type { Assignment, Delivery } from './grader.ts'

const { project, skillSets, ids, batchSize }: Assignment = workerData
const session = new Session(project, 'replay', { skillSets })

for (let start = 0; start < ids.length; start += batchSize) {
  const rubrics = ids.slice(start, start + batchSize).map((id) => [id, readRubric(caseOf(project, id))] as const)
  const graded: Delivery[] = []
  for (const [id, rubric] of rubrics) graded.push({ id, rubric, kept: await runAndKeep(session, id, rubric) })
  parentPort?.postMessage(graded)
}
