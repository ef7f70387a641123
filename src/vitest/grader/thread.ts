import { parentPort } from 'node:worker_threads'
import { caseOf } from '../../config/cases.ts'
import { readRubric } from '../../rubric/rubric.ts'
import { Session } from '../../run/session.ts'
import { orNone } from '../../system/errors.ts'
import { readTemplate } from '../../triage/postmortem/template.ts'
import { isWrittenUp } from '../../triage/postmortem/write.ts'
import { type Kept, runAndKeep } from '../suite.ts'
import type { Assignment, Delivery } from './grader.ts'

async function grade({ project, skillSets, ids, batchSize }: Assignment): Promise<void> {
  const session = new Session(project, 'replay', { skillSets })
  const template = orNone(() => readTemplate(project.root))

  /** Most postmortems are unchanged. Finding that out here spares the main thread, which would do it last and alone. */
  function withoutWritten(kept: Kept): Kept {
    const { postmortem, ...rest } = kept
    const [isDone] =
      postmortem && template.length ? orNone(() => [isWrittenUp(project.root, template, postmortem)]) : []
    return isDone ? rest : kept
  }

  for (let start = 0; start < ids.length; start += batchSize) {
    const rubrics = ids.slice(start, start + batchSize).map((id) => [id, readRubric(caseOf(project, id))] as const)
    const graded: Delivery[] = []
    for (const [id, rubric] of rubrics)
      graded.push({ id, rubric, kept: withoutWritten(await runAndKeep(session, id, rubric)) })
    parentPort?.postMessage(graded)
  }
}

parentPort?.once('message', grade)
