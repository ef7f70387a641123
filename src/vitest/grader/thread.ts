import { parentPort, workerData } from 'node:worker_threads'
import { caseOf } from '../../config/cases.ts'
import { readRubric } from '../../rubric/rubric.ts'
import { Session } from '../../run/session.ts'
import { reportOn } from '../../triage/suite.ts'
import type { Assignment, GradedCase } from './protocol.ts'

const { project, skillSets, ids, batchSize }: Assignment = workerData
const session = new Session(project, 'replay', { skillSets })

for (let start = 0; start < ids.length; start += batchSize) {
  const rubrics = ids.slice(start, start + batchSize).map((id) => [id, readRubric(caseOf(project, id))] as const)
  const graded: GradedCase[] = []
  for (const [id, rubric] of rubrics) graded.push({ id, rubric, report: await reportOn(session, id, { rubric }) })
  parentPort?.postMessage(graded)
}
