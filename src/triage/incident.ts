import { z } from 'zod'
import { caseIds, caseOf, requireCaseId, twinOf } from '../config/cases.ts'
import type { GradedCase } from '../grade/graded-case.ts'
import { consult } from '../judge/consult.ts'
import { incidentFile } from '../recording/recording.ts'
import type { Truth } from '../rubric/draft.ts'
import { addIncident, type Incident } from '../run/incident.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { withLock } from '../system/files/lock.ts'
import { type Postmortem, postmortemOf } from './postmortem/postmortem.ts'
import { readTemplate } from './postmortem/template.ts'
import { registerFindings, writePostmortem } from './postmortem/write.ts'
import { suggest } from './suggestions.ts'

const truthSchema = z.strictObject({
  rootCause: z.string(),
  evidence: z.string(),
  causality: z.string(),
  recommendations: z.string(),
  items: z.array(z.string()),
})

const TASK = `Below is a person's write-up of an incident. Using only what it says, and in its language, state the root cause,
the evidence, the chain of cause and effect, and the recommendations. Leave a part empty where the write-up is silent.
In "items", list three to seven things that a right diagnosis must conclude. Each is one checkable sentence, such as
"Concludes that an expired certificate broke the handshake".`

/** A write-up as the parts of a rubric. The model never sees the agent's answer. With none, the text is kept whole. */
export async function truthFrom(session: Session, writeUp: string): Promise<Truth> {
  const sorted = await consult(
    session.project,
    session.judgeUsage,
    { task: TASK, data: { writeUp }, schema: truthSchema },
    session.signal,
  )
  return sorted ?? { rootCause: writeUp }
}

export interface TakenIncident {
  postmortem: Postmortem
  /** The postmortem's, relative to the project. */
  file: string
  issueIds: string[]
  warnings: string[]
  /** Whether expected.md was written now. */
  drafted?: boolean
  /** What there is to say of prompt.md, if it was written now. */
  prompted?: string
}

/** Writes a graded case's postmortem, and enters its findings in the registry. */
export async function writeFindings(
  { project: { root } }: Session,
  graded: GradedCase,
  template = readTemplate(root),
): Promise<TakenIncident> {
  const { id } = graded.testCase
  const postmortem = postmortemOf(graded)
  if (!postmortem) throw new ReplayerError(graded.fault ?? `The incident of ${id} cannot be read back.`)
  const ids = await registerFindings(root, [postmortem])
  const file = `cases/${id}/postmortem.md`
  const warnings = graded.warnings.map(({ line, message }) => `cases/${id}/expected.md:${line}: ${message}`)
  if (!writePostmortem(root, template, postmortem, ids))
    warnings.push(`${file} was written by a person, so it is kept. Move it away to get a new one.`)
  const issueIds = [...new Set(postmortem.sightings.flatMap(({ finding }) => ids.get(finding.fingerprint) ?? []))]
  return { postmortem, file, issueIds, warnings }
}

async function take(session: Session, incident: Incident): Promise<TakenIncident> {
  const template = readTemplate(session.project.root)
  const { graded, drafted, prompted } = await addIncident(session, incident)
  const warnings: string[] = []
  for (const trial of graded.incident?.trials ?? []) {
    await suggest(session, graded.testCase, trial, graded.rubric.rootCause).catch((error: unknown) =>
      warnings.push(`No suggestions were added. ${messageOf(error)}`),
    )
  }
  const written = await writeFindings(session, graded, template)
  return { ...written, warnings: [...written.warnings, ...warnings], drafted, prompted }
}

/** Makes a diagnosis a case's incident, and writes its postmortem and its issues. */
export async function takeIncident(session: Session, incident: Incident): Promise<TakenIncident> {
  const { project } = session
  const id = requireCaseId(incident.id)
  if (!incident.imported.transcript.rounds.length)
    throw new ReplayerError('The conversation is empty, so there is no diagnosis to review.')
  // The incident is read back to be graded. If another run replaced it first, its issues would be lost.
  const taken = await withLock(project.root, incidentFile(caseOf(project, id)), () =>
    take(session, { ...incident, id }),
  )
  const twin = twinOf(id, caseIds(project.root))
  return twin ? { ...taken, warnings: [...taken.warnings, twin] } : taken
}
