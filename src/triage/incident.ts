import { type Case, caseOf, requireCaseId } from '../config/cases.ts'
import { listCase } from '../config/list-case.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { concludeRun } from '../grade/grade-case.ts'
import { importedTrial } from '../recording/imported-trial.ts'
import { incidentFile, readIncident, salvageRecording, writeIncident } from '../recording/recording.ts'
import type { Complaint, Trial } from '../recording/trial-file.ts'
import { draftRubric, type Truth } from '../rubric/draft.ts'
import { runCase } from '../run/run-case.ts'
import { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { withLock } from '../system/files/lock.ts'
import { createFile } from '../system/files/write.ts'
import { printable } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import type { Imported } from '../transcript/import.ts'
import { readTemplate } from './postmortem/template.ts'
import { writePostmortem } from './postmortem/write.ts'
import { register } from './registry/register.ts'
import { type Review, reviewOf } from './review.ts'
import { suggest } from './suggestions.ts'

export interface Incident {
  id: string
  imported: Imported
  title?: string
  complaint?: Complaint
  workspaceUrl?: string
  truth?: Truth
}

export interface TakenIncident {
  issueIds: string[]
  overall?: number
  /** Relative to the project. */
  postmortem: string
  warnings: string[]
  /** Whether expected.md was written now. */
  drafted: boolean
  review: Review
}

function store(session: Session, testCase: Case, { imported, complaint, workspaceUrl }: Incident): Trial {
  const trial = importedTrial(testCase, imported, session.checkout, salvageRecording(testCase))
  const earlier = readIncident(testCase)?.complaints ?? []
  const added = complaint && { ...complaint, text: session.redact(complaint.text) }
  const complaints = [
    ...new Map([...earlier, ...(added ? [added] : [])].map((one) => [one.url ?? one.text, one])).values(),
  ]
  const source = { ...trial.source, ...(workspaceUrl && { workspaceUrl: session.redact(workspaceUrl) }) }
  const incident = { ...trial, source, ...(complaints.length > 0 && { complaints }) }
  writeIncident(testCase, incident)
  return incident
}

function list({ project, redact }: Session, { id, title, imported }: Incident): Promise<void> {
  const { workspace } = imported
  return listCase(project, {
    id,
    ...(title && { title: oneLine(printable(redact(title))) }),
    ...(workspace && { workspace }),
  })
}

async function take(session: Session, incident: Incident): Promise<TakenIncident> {
  const { project } = session
  const { id } = incident
  const template = readTemplate(project.root)
  const trial = store(session, caseOf(project, id), incident)
  await list(session, incident)
  const testCase = caseOf(project, id)
  const drafted = createFile(testCase.rubricFile, draftRubric(id, incident.truth))
  // The recording is only replayed. The incident is new, so the judge is asked about it.
  const replayed = await runCase(new Session(project, 'replay'), id)
  const run = await concludeRun(
    session,
    { ...replayed, incident: undefined, result: { ...replayed.result, warnings: [] } },
    new CaseVerdicts(session, testCase, true),
    !replayed.result.fault,
  )
  const warnings = run.result.warnings.map(({ line, message }) => `cases/${id}/expected.md:${line}: ${message}`)
  await suggest(session, testCase, trial, run.rubric.rootCause).catch((error: unknown) =>
    warnings.push(`No suggestions were added. ${messageOf(error)}`),
  )
  const review = reviewOf(session, run)
  if (!review) throw new ReplayerError(run.result.fault ?? `The incident of ${id} cannot be read back.`)
  const ids = await register(project.root, review.sightings)
  const postmortem = `cases/${id}/postmortem.md`
  if (!writePostmortem(project.root, template, review, ids))
    warnings.push(`${postmortem} was written by a person, so it is kept. Move it away to get a new one.`)
  const issueIds = [...new Set(review.sightings.flatMap(({ finding }) => ids.get(finding.fingerprint) ?? []))]
  return { issueIds, overall: review.subject.scores.at(-1)?.value, postmortem, warnings, drafted, review }
}

/** Stores a diagnosis as a case's incident, and writes its postmortem, its issues and, where there is none, a draft rubric. */
export async function takeIncident(session: Session, incident: Incident): Promise<TakenIncident> {
  const { project } = session
  const id = requireCaseId(incident.id)
  if (!incident.imported.transcript.rounds.length)
    throw new ReplayerError('The conversation is empty, so there is no diagnosis to review.')
  // The incident is read back to be reviewed. If another run replaced it first, its issues would be lost.
  return withLock(project.root, incidentFile(caseOf(project, id)), () => take(session, { ...incident, id }))
}
